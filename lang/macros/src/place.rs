//! Places, references and assignment. A place is what Rust can assign to or borrow: `x`, `a[i]`, `s.field` or `*p`.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprPath, ExprReference, Ident, Member, Result, UnOp};

use crate::borrow::Mode;
use crate::expression::strip_parens;
use crate::reassigned::reassigned;
use crate::signature::unsupported;
use crate::translator::{Local, Translator, hygienic};

/// Stands for a field in the tracer's `Fields`: its number, or the FNV-1a hash of its name.
pub(crate) fn member_key(member: &Member) -> Literal {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    Literal::u64_unsuffixed(match member {
        Member::Named(name) => name.unraw().to_string().bytes().fold(0xcbf2_9ce4_8422_2325, mix),
        Member::Unnamed(number) => number.index.into(),
    })
}

/// The place of a struct's or tuple's field.
pub(crate) fn member_of(whole: &TokenStream, member: &Member) -> TokenStream {
    let key = member_key(member);
    let name = hygienic("whole");
    tracer!(member.span()=> member::<#key, _, _>(#whole, |#name| &raw const #name.#member))
}

/// The variable that `place` starts from.
pub(crate) fn root(place: &Expr) -> Option<&Ident> {
    match strip_parens(place) {
        Expr::Path(path) => path.path.get_ident(),
        Expr::Field(field) => root(&field.base),
        Expr::Index(index) => root(&index.expr),
        Expr::Unary(unary) => root(&unary.expr),
        _ => None,
    }
}

impl Translator {
    /// The variable that `path` names, if any. The twin has the original's `self` under another name.
    pub(crate) fn local(&self, path: &ExprPath) -> Option<Local> {
        if path.qself.is_some() {
            return None;
        }
        self.variable_named(path.path.get_ident()?)
    }

    /// The same for a bare name.
    pub(crate) fn variable_named(&self, name: &Ident) -> Option<Local> {
        let name = if name == "self" { hygienic("self") } else { name.clone() };
        let local = self.locals.iter().rfind(|local| local.name == name)?;
        // The name is the one at the use, whose span tells variables apart that a macro has spelled alike.
        Some(Local { name, ..*local })
    }

    /// The value of `expression`, or the place that it refers to.
    pub(crate) fn operand(&mut self, expression: &Expr) -> Result<TokenStream> {
        let value = self.value(expression)?;
        Ok(self.borrow(expression).pointee(expression.span(), value))
    }

    pub(crate) fn reference(&mut self, ExprReference { mutability, expr, .. }: &ExprReference) -> Result<TokenStream> {
        let (mode, refer) =
            if mutability.is_some() { (Mode::Mutable, quote!(refer_mut)) } else { (Mode::Shared, quote!(refer)) };
        let place = match self.function_value(expr) {
            Some(function) => function,
            None => self.place_for(expr, &mode.marker())?,
        };
        Ok(tracer!(expr.span()=> #refer(#place)))
    }

    /// The place that `expression` names, without reading it. Any other expression gives its value.
    pub(crate) fn place(&mut self, expression: &Expr) -> Result<TokenStream> {
        self.place_for(expression, &Mode::Shared.marker())
    }

    /// The same, for a place that is written.
    pub(crate) fn mutable_place(&mut self, expression: &Expr) -> Result<TokenStream> {
        self.place_for(expression, &Mode::Mutable.marker())
    }

    /// The same, for the use that `mode` is a [marker](Mode::marker) of. That decides between `Index` and `IndexMut`.
    pub(crate) fn place_for(&mut self, expression: &Expr, mode: &TokenStream) -> Result<TokenStream> {
        match strip_parens(expression) {
            Expr::Path(path) => match self.local(path) {
                Some(Local { name, .. }) => Ok(quote!(#name)),
                None => self.value(expression),
            },
            Expr::Index(index) => {
                // Rust may follow the container's references before the index or after it, as its type has it.
                let changed = reassigned(index.index.to_token_stream());
                if root(&index.expr).is_some_and(|name| changed.contains(name))
                    && self.borrow(&index.expr).is_possible()
                {
                    return unsupported(&index.index, "an index that assigns what it indexes; compute it first");
                }
                let container = self.dereferenced(&index.expr, mode)?;
                let position = self.value(&index.index)?;
                Ok(tracer!(expression.span()=> indexed(#mode, #container, #position)))
            }
            Expr::Field(field) => Ok(member_of(&self.dereferenced(&field.base, mode)?, &field.member)),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                let reference = self.place_for(&unary.expr, mode)?;
                Ok(tracer!(expression.span()=> deref(#reference)))
            }
            _ => self.value(expression),
        }
    }

    /// The place that `expression` refers to if it is a reference, or else the one that it names.
    fn dereferenced(&mut self, expression: &Expr, mode: &TokenStream) -> Result<TokenStream> {
        let place = self.place_for(expression, mode)?;
        Ok(self.borrow(expression).pointee(expression.span(), place))
    }

    /// Statements that store `value` in a place, or its parts in a tuple or array of places.
    pub(crate) fn assign(&mut self, target: &Expr, value: TokenStream) -> Result<TokenStream> {
        let mut code = TokenStream::new();
        match strip_parens(target) {
            Expr::Infer(_) => code = quote!(let _ = #value;),
            Expr::Tuple(tuple) => {
                for (index, part) in tuple.elems.iter().enumerate() {
                    code.extend(self.assign(part, tracer!(part.span()=> field::<#index, _>(#value)))?);
                }
            }
            Expr::Array(array) => {
                for (index, part) in array.elems.iter().enumerate() {
                    code.extend(self.assign(part, tracer!(part.span()=> Listed::item(#value, #index, false)))?);
                }
            }
            Expr::Struct(_) | Expr::Call(_) => return unsupported(target, "assigning to a struct pattern; use `let`"),
            _ => {
                let place = self.mutable_place(target)?;
                let write = tracer!(target.span()=> write(#place, #value));
                // With the user's span, the `;` would set off `unused_results`.
                code = quote!(#write;);
            }
        }
        Ok(code)
    }
}
