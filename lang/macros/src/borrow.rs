//! What the syntax tells about references. A twin's types do not tell `&` from `&mut`, but the choice of a method does.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Expr, Member, Stmt, Type, UnOp};

use crate::twin::{Twin, is_capitalised};
use crate::{expression, signature};

/// Which references a value may be, or hold in a tuple.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Borrow {
    None,
    Shared,
    Mutable,
    Either,
}

impl Borrow {
    pub(crate) fn new(is_mutable: bool) -> Self {
        if is_mutable { Self::Mutable } else { Self::Shared }
    }

    pub(crate) fn of(ty: &Type) -> Self {
        match signature::bare(ty) {
            Type::Reference(reference) => Self::new(reference.mutability.is_some()).or(Self::of(&reference.elem)),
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

    pub(crate) fn is_possible(self) -> bool {
        self != Self::None
    }

    /// The tracer's type for it.
    pub(crate) fn mode(self) -> TokenStream {
        match self {
            Self::None => quote!(::vulp::__private::ByValue),
            Self::Shared => quote!(::vulp::__private::ByReference),
            Self::Mutable => quote!(::vulp::__private::ByMutable),
            Self::Either => quote!(::vulp::__private::ByEither),
        }
    }
}

impl Twin {
    /// Whether the syntax leaves it open that `expression` is a reference, or a tuple that holds one.
    ///
    /// Only then does the twin dereference it where Rust would. That is harmless for any other type that rustc knows
    /// by then, but would settle one that it has yet to infer.
    pub(crate) fn may_borrow(&self, expression: &Expr) -> bool {
        self.borrow(expression).is_possible()
    }

    pub(crate) fn borrow(&self, expression: &Expr) -> Borrow {
        match expression::bare(expression) {
            Expr::Reference(reference) => Borrow::new(reference.mutability.is_some()).or(self.borrow(&reference.expr)),
            Expr::Const(_) => Borrow::Shared,
            Expr::Path(path) => match self.local_name(path) {
                Some(name) => self.local_borrow(&name),
                None if path.path.segments.last().is_some_and(|last| is_capitalised(&last.ident)) => Borrow::Shared,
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
