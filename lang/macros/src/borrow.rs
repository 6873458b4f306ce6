//! What the syntax tells about references. Looking through one takes code, which the twin has only where it may be needed.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, Type, UnOp};

use crate::call::is_primitive;
use crate::expression::strip_parens;
use crate::signature;
use crate::translator::Translator;

/// Whether a value is a reference.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Borrow {
    None,
    Possible,
    Certain,
    /// It is, and to something that is not.
    Direct,
}

impl Borrow {
    /// For a value of type `ty`.
    pub(crate) fn of(ty: &Type) -> Self {
        match signature::strip_parens(ty) {
            Type::Reference(reference) => Self::of(&reference.elem).behind_reference(),
            Type::Tuple(_) | Type::Array(_) | Type::Slice(_) | Type::ImplTrait(_) => Self::None,
            Type::Path(ty) if ty.path.get_ident().is_some_and(|name| is_primitive(&name.to_string())) => Self::None,
            _ => Self::Possible,
        }
    }

    /// For a reference to such a value.
    fn behind_reference(self) -> Self {
        if self == Self::None { Self::Direct } else { Self::Certain }
    }

    pub(crate) fn is_possible(self) -> bool {
        self != Self::None
    }

    pub(crate) fn is_certain(self) -> bool {
        matches!(self, Self::Certain | Self::Direct)
    }

    /// The place that `value` refers to if it is a reference, through up to three of them, and otherwise `value`.
    pub(crate) fn pointee(self, span: Span, value: TokenStream) -> TokenStream {
        match self {
            Self::None => value,
            Self::Direct => tracer!(span=> deref(#value)),
            Self::Possible | Self::Certain => {
                let reference = collapsed(span, &value);
                quote_spanned!(span=> #reference.pointee())
            }
        }
    }
}

/// `value`, with up to three references around it joined in one.
pub(crate) fn collapsed(span: Span, value: &TokenStream) -> TokenStream {
    // The braces make a temporary, which the method may borrow mutably.
    quote_spanned!(span=> ({ #value }).collapsed().collapsed())
}

/// How a place is used, or a method takes `self`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Value,
    Shared,
    Mutable,
}

impl Mode {
    /// For a `self` of type `ty`.
    pub(crate) fn of(ty: &Type) -> Self {
        match signature::strip_parens(ty) {
            Type::Reference(reference) if reference.mutability.is_some() => Self::Mutable,
            Type::Reference(_) => Self::Shared,
            _ => Self::Value,
        }
    }

    /// The tracer's type for it.
    pub(crate) fn ty(self) -> TokenStream {
        match self {
            Self::Value => quote!(::vulp::__private::ByValue),
            Self::Shared => quote!(::vulp::__private::ByReference),
            Self::Mutable => quote!(::vulp::__private::ByMutable),
        }
    }

    /// A `PhantomData` of that.
    pub(crate) fn marker(self) -> TokenStream {
        let ty = self.ty();
        quote!(::core::marker::PhantomData::<#ty>)
    }
}

impl Translator {
    /// Whether `expression` is a reference.
    pub(crate) fn borrow(&self, expression: &Expr) -> Borrow {
        match strip_parens(expression) {
            Expr::Reference(reference) => self.borrow(&reference.expr).behind_reference(),
            Expr::Path(path) => self.local(path).map_or(Borrow::Possible, |local| local.borrow),
            Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => Borrow::None,
            Expr::Index(index) if matches!(strip_parens(&index.index), Expr::Range(_)) => Borrow::None,
            Expr::Lit(_) | Expr::Binary(_) | Expr::Cast(_) | Expr::Range(_) | Expr::Closure(_) => Borrow::None,
            Expr::Tuple(_) | Expr::Array(_) | Expr::Repeat(_) | Expr::Struct(_) => Borrow::None,
            _ => Borrow::Possible,
        }
    }
}
