//! Expressions without control flow.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    BinOp, Block, Expr, ExprBinary, ExprBlock, ExprCall, ExprCast, ExprPath, Lit, Member, Path, PathArguments, Result,
    Stmt, Token, UnOp,
};

use crate::signature::unsupported;
use crate::statement::part_of;
use crate::twin::{Traced, Twin, tracer};

/// `expression` without the parentheses around it.
pub(crate) fn bare(expression: &Expr) -> &Expr {
    match expression {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Group(inner) => bare(&inner.expr),
        _ => expression,
    }
}

/// A literal, perhaps under `-` or `!`. It is left whole, since its type and range depend on what is next to it.
fn is_literal(expression: &Expr) -> bool {
    match bare(expression) {
        Expr::Lit(literal) => matches!(literal.lit, Lit::Int(_) | Lit::Float(_) | Lit::Bool(_)),
        Expr::Block(block) => matches!(&block.block.stmts[..], [Stmt::Expr(value, None)] if is_literal(value)),
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && is_literal(&unary.expr),
        _ => false,
    }
}

/// Turns `{ …; value } as T` into `{ …; value as T }`, since a literal there takes its type from the cast.
fn cast_inside(cast: &ExprCast) -> Option<Block> {
    let Expr::Block(ExprBlock { label: None, block, .. }) = bare(&cast.expr) else { return None };
    let mut block = block.clone();
    let Some(Stmt::Expr(value, None)) = block.stmts.last_mut() else { return None };
    *value = Expr::Cast(ExprCast { expr: Box::new(value.clone()), ..cast.clone() });
    Some(block)
}

fn describe_unsupported(expression: &Expr) -> &'static str {
    match expression {
        Expr::Match(_) => "`match`; use `if` and `else`",
        Expr::Let(_) => "`if let` or `while let`",
        Expr::Closure(_) => "closures; write a `#[device]` function",
        Expr::Struct(_) | Expr::Field(_) => "structs; use a tuple",
        Expr::Range(_) => "ranges, except as what a `for` goes over",
        Expr::Lit(_) => "strings, characters or bytes",
        Expr::Try(_) => "`?`",
        Expr::Unsafe(_) => "`unsafe`",
        _ => "this kind of expression",
    }
}

impl Twin {
    pub(crate) fn value(&mut self, expression: &Expr) -> Result<TokenStream> {
        self.expression(expression).map(|traced| traced.code)
    }

    pub(crate) fn values(&mut self, expressions: &Punctuated<Expr, Token![,]>) -> Result<Vec<TokenStream>> {
        expressions.iter().map(|expression| self.value(expression)).collect()
    }

    fn local_name<'a>(&self, path: &'a ExprPath) -> Option<&'a syn::Ident> {
        path.path.get_ident().filter(|name| path.qself.is_none() && self.locals.contains(name))
    }

    pub(crate) fn expression(&mut self, expression: &Expr) -> Result<Traced> {
        let expression = bare(expression);
        let span = expression.span();
        let code = match expression {
            _ if is_literal(expression) => tracer(span, "literal", &[&quote!(#expression)]),
            Expr::Cast(cast) if is_literal(&cast.expr) => tracer(span, "literal", &[&quote!(#expression)]),
            Expr::Cast(cast) => {
                if let Some(block) = cast_inside(cast) {
                    return self.block(&block);
                }
                let (value, ty) = (self.value(&cast.expr)?, &cast.ty);
                quote_spanned!(ty.span()=> (#value).cast_to::<#ty>())
            }
            Expr::Path(path) if self.local_name(path).is_none() => {
                tracer(span, "constant", &[&quote_spanned!(span=> &#path)])
            }
            Expr::Const(block) => tracer(span, "constant", &[&quote_spanned!(span=> &#block)]),
            Expr::Field(field) if matches!(field.member, Member::Named(_)) => {
                return unsupported(expression, describe_unsupported(expression));
            }
            Expr::Path(_) | Expr::Index(_) | Expr::Field(_) => tracer(span, "read", &[&self.place(expression)?]),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                return unsupported(expression, "reading through `*`");
            }
            Expr::Unary(unary) => {
                let (operator, value) = (&unary.op, self.value(&unary.expr)?);
                quote_spanned!(span=> #operator (#value))
            }
            Expr::Reference(reference) => tracer(span, "borrow", &[&self.place(&reference.expr)?]),
            Expr::Binary(binary) => self.binary(binary)?,
            Expr::Assign(assign) => {
                let (value, name) = (self.value(&assign.right)?, self.temporary("value"));
                let (writes, unit) = (self.assign(&assign.left, quote!(#name))?, tracer(span, "unit", &[]));
                quote!({ let #name = #value; #writes #unit })
            }
            Expr::Tuple(tuple) => {
                let fields = self.values(&tuple.elems)?;
                tracer(span, "tuple", &[&quote_spanned!(span=> (#(#fields,)*))])
            }
            Expr::Array(array) => {
                let items = self.values(&array.elems)?;
                tracer(span, "array", &[&quote!([#(#items),*])])
            }
            Expr::Repeat(repeat) => {
                let (item, length) = (self.value(&repeat.expr)?, &repeat.len);
                tracer(span, "filled", &[&item, &quote!([(); #length])])
            }
            Expr::MethodCall(call) => {
                let (receiver, arguments) = (self.value(&call.receiver)?, self.values(&call.args)?);
                let (method, generics) = (&call.method, &call.turbofish);
                quote_spanned!(method.span()=> (#receiver).#method #generics(#(#arguments),*))
            }
            Expr::Call(call) => self.call(call)?,
            Expr::Macro(call) => return self.macro_call(&call.mac),
            Expr::Block(block) => return self.labelled_block(block),
            Expr::If(branch) => return self.branch(branch),
            Expr::Loop(repeat) => return self.endless_loop(repeat),
            Expr::While(repeat) => return self.while_loop(repeat),
            Expr::ForLoop(repeat) => return self.for_loop(repeat),
            Expr::Break(jump) => return self.break_out(jump),
            Expr::Continue(jump) => return self.continue_loop(jump),
            Expr::Return(jump) => return self.return_early(jump),
            _ => return unsupported(expression, describe_unsupported(expression)),
        };
        Ok(code.into())
    }

    /// The place that `expression` names, without reading it.
    fn place(&mut self, expression: &Expr) -> Result<TokenStream> {
        let span = expression.span();
        Ok(match bare(expression) {
            Expr::Path(path) if self.local_name(path).is_some() => quote!(#path),
            Expr::Index(index) if matches!(bare(&index.index), Expr::Range(_)) => {
                return unsupported(&index.index, "sub-slices; pass the whole slice and an offset");
            }
            Expr::Index(index) => tracer(span, "index", &[&self.place(&index.expr)?, &self.value(&index.index)?]),
            Expr::Field(syn::ExprField { base, member: Member::Unnamed(member), .. }) => {
                part_of(&self.place(base)?, member.index as usize, true, span)
            }
            // The only references are to slices, and the twin does not tell those from the slices themselves.
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => self.place(&unary.expr)?,
            _ => self.value(expression)?,
        })
    }

    /// Statements that store `value` in a place, or its parts in a tuple or array of places.
    fn assign(&mut self, target: &Expr, value: TokenStream) -> Result<TokenStream> {
        let (parts, is_tuple) = match bare(target) {
            Expr::Infer(_) => return Ok(TokenStream::new()),
            Expr::Tuple(tuple) => (&tuple.elems, true),
            Expr::Array(array) => (&array.elems, false),
            _ => {
                return Ok([tracer(target.span(), "write", &[&self.place(target)?, &value]), quote!(;)]
                    .into_iter()
                    .collect());
            }
        };
        let part = |(place, part): (usize, &Expr)| self.assign(part, part_of(&value, place, is_tuple, part.span()));
        parts.iter().enumerate().map(part).collect()
    }

    fn binary(&mut self, binary: &ExprBinary) -> Result<TokenStream> {
        let (operator, span) = (&binary.op, binary.op.span());
        if let Some(operator) = assigning_operator(operator, span) {
            // On numbers, Rust evaluates the right side first.
            let (value, place) = (self.value(&binary.right)?, self.place(&binary.left)?);
            let (value_name, place_name) = (self.temporary("value"), self.temporary("place"));
            let old = tracer(span, "read", &[&quote!(#place_name)]);
            let write =
                tracer(span, "write", &[&quote!(#place_name), &quote_spanned!(span=> #old #operator (#value_name))]);
            return Ok(quote!({ let #value_name = #value; let #place_name = #place; #write }));
        }

        let (left, right) = (self.value(&binary.left)?, self.value(&binary.right)?);
        let constant = |value: bool| [quote!(||), tracer(span, "literal", &[&quote!(#value)])].into_iter().collect();
        Ok(match (operator, comparison(operator)) {
            (BinOp::And(_), _) => tracer(span, "branch", &[&left, &quote!(|| #right), &constant(false)]),
            (BinOp::Or(_), _) => tracer(span, "branch", &[&left, &constant(true), &quote!(|| #right)]),
            (_, Some(comparison)) => tracer(span, comparison, &[&left, &right]),
            _ => quote_spanned!(span=> (#left) #operator (#right)),
        })
    }

    fn call(&mut self, call: &ExprCall) -> Result<TokenStream> {
        let Expr::Path(function) = bare(&call.func) else {
            return unsupported(&call.func, "calling anything but a `#[device]` function by its name");
        };
        let (span, arguments) = (function.span(), self.values(&call.args)?);
        let mut path = function.path.clone();
        let last = path.segments.last_mut().expect("a path has a segment");
        let (name, generics) = (last.ident.clone(), std::mem::replace(&mut last.arguments, PathArguments::None));
        if let Some(owner) =
            function.qself.as_ref().map(|qself| qself.ty.to_token_stream()).or_else(|| owning_type(&path))
        {
            return Ok(quote_spanned!(span=> ::vulp::__private::Val::<#owner>::#name #generics(#(#arguments),*)));
        }
        let code = quote_spanned!(span=> #path::trace #generics(#(#arguments),*));
        self.callees.push(path);
        Ok(code)
    }
}

/// The type in a path such as `f64::from_bits` or `T::from_f64`. It is told from a module by how it is spelled.
fn owning_type(path: &Path) -> Option<TokenStream> {
    let owner: Vec<_> = path.segments.iter().take(path.segments.len() - 1).collect();
    let name = owner.last()?.ident.to_string();
    let is_primitive =
        name == "bf16" || matches!(name.strip_prefix(['f', 'i', 'u']), Some("8" | "16" | "32" | "64" | "128" | "size"));
    let leading_colon = &path.leading_colon;
    match name.as_str() {
        "Float" => Some(quote!(_)),
        _ if is_primitive || name.starts_with(char::is_uppercase) => Some(quote!(#leading_colon #(#owner)::*)),
        _ => None,
    }
}

/// The tracer's function for an operator that compares.
pub(crate) fn comparison(operator: &BinOp) -> Option<&'static str> {
    Some(match operator {
        BinOp::Eq(_) => "equal",
        BinOp::Ne(_) => "not_equal",
        BinOp::Lt(_) => "less",
        BinOp::Le(_) => "less_or_equal",
        BinOp::Gt(_) => "greater",
        BinOp::Ge(_) => "greater_or_equal",
        _ => return None,
    })
}

/// `+` for `+=`, and so on.
fn assigning_operator(operator: &BinOp, span: Span) -> Option<TokenStream> {
    Some(match operator {
        BinOp::AddAssign(_) => quote_spanned!(span=> +),
        BinOp::SubAssign(_) => quote_spanned!(span=> -),
        BinOp::MulAssign(_) => quote_spanned!(span=> *),
        BinOp::DivAssign(_) => quote_spanned!(span=> /),
        BinOp::RemAssign(_) => quote_spanned!(span=> %),
        BinOp::BitAndAssign(_) => quote_spanned!(span=> &),
        BinOp::BitOrAssign(_) => quote_spanned!(span=> |),
        BinOp::BitXorAssign(_) => quote_spanned!(span=> ^),
        BinOp::ShlAssign(_) => quote_spanned!(span=> <<),
        BinOp::ShrAssign(_) => quote_spanned!(span=> >>),
        _ => return None,
    })
}
