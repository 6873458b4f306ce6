//! What the syntax tells about references. A twin's types do not tell `&` from `&mut`, but the choice of a method does.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Expr, Member, Stmt, Token, Type, UnOp};

use crate::expression::strip_parens;
use crate::signature::{self, last_segment};
use crate::translator::{Translator, is_capitalised};

/// Which references a value may be, or hold in a tuple.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Borrow {
    None,
    Shared,
    Mutable,
    Either,
}

impl Borrow {
    /// For a `&` that may be followed by `mut`.
    pub(crate) fn new(mutability: &Option<Token![mut]>) -> Self {
        if mutability.is_some() { Self::Mutable } else { Self::Shared }
    }

    /// For a value of type `ty`.
    pub(crate) fn of(ty: &Type) -> Self {
        match signature::strip_parens(ty) {
            Type::Reference(reference) => Self::new(&reference.mutability).or(Self::of(&reference.elem)),
            Type::Tuple(tuple) => tuple.elems.iter().map(Self::of).fold(Self::None, Self::or),
            _ => Self::None,
        }
    }

    /// What may be `self` or `other`.
    pub(crate) fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, either) | (either, Self::None) => either,
            _ if self == other => self,
            _ => Self::Either,
        }
    }

    /// Whether there may be a reference at all.
    pub(crate) fn is_possible(self) -> bool {
        self != Self::None
    }

    /// The tracer's `Mode` for it.
    pub(crate) fn mode(self) -> TokenStream {
        match self {
            Self::None => quote!(::vulp::__private::ByValue),
            Self::Shared => quote!(::vulp::__private::ByReference),
            Self::Mutable => quote!(::vulp::__private::ByMutable),
            Self::Either => quote!(::vulp::__private::ByEither),
        }
    }
}

impl Translator {
    /// Whether the syntax leaves it open that `expression` is a reference, or a tuple that holds one.
    ///
    /// Only then does the twin dereference it where Rust would. That is harmless for any other type that rustc knows
    /// by then, but would settle one that it has yet to infer.
    pub(crate) fn may_borrow(&self, expression: &Expr) -> bool {
        self.borrow(expression).is_possible()
    }

    /// Which references `expression` may be. A constant may be a `&[T]`, so it counts as a shared one.
    pub(crate) fn borrow(&self, expression: &Expr) -> Borrow {
        match strip_parens(expression) {
            Expr::Reference(reference) => Borrow::new(&reference.mutability).or(self.borrow(&reference.expr)),
            Expr::Const(_) => Borrow::Shared,
            Expr::Path(path) => match self.local(path) {
                Some(local) => local.borrow,
                None if is_capitalised(&last_segment(&path.path).ident) => Borrow::Shared,
                None => Borrow::None,
            },
            Expr::Field(field) if matches!(field.member, Member::Unnamed(_)) => self.borrow(&field.base),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => self.borrow(&unary.expr),
            Expr::Tuple(tuple) => {
                let fields = tuple.elems.iter().filter(|field| !self.is_constant(field));
                fields.map(|field| self.borrow(field)).fold(Borrow::None, Borrow::or)
            }
            Expr::Block(block) => match block.block.stmts.last() {
                Some(Stmt::Expr(value, None)) => self.borrow(value),
                _ => Borrow::None,
            },
            _ => Borrow::None,
        }
    }
}
