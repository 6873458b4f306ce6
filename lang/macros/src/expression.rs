//! Expressions without control flow.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprStruct, FieldValue, Lit, Result, Stmt, Token, UnOp};

use crate::place::member_key;
use crate::signature::unsupported;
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
pub(crate) fn is_literal(expression: &Expr) -> bool {
    match bare(expression) {
        Expr::Lit(literal) => matches!(literal.lit, Lit::Int(_) | Lit::Float(_) | Lit::Bool(_) | Lit::Byte(_)),
        Expr::Block(block) => matches!(&block.block.stmts[..], [Stmt::Expr(value, None)] if is_literal(value)),
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && is_literal(&unary.expr),
        _ => false,
    }
}

fn describe_unsupported(expression: &Expr) -> &'static str {
    match expression {
        Expr::Closure(_) => "closures; write a `#[device]` function",
        Expr::Range(_) => "ranges, except in a `for`, an index or a pattern",
        Expr::Lit(_) => "strings or characters",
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

    pub(crate) fn expression(&mut self, expression: &Expr) -> Result<Traced> {
        let expression = bare(expression);
        let span = expression.span();
        let code = match expression {
            _ if is_literal(expression) => tracer(span, "literal", &[&quote!(#expression)]),
            Expr::Cast(cast) => self.cast(cast)?,
            // A cast has put the twin's code in the place of a literal.
            Expr::Verbatim(code) => code.clone(),
            Expr::Path(path) if self.local_name(path).is_none() => {
                tracer(span, "constant", &[&quote_spanned!(span=> &#path)])
            }
            Expr::Const(block) => tracer(span, "constant", &[&quote_spanned!(span=> &#block)]),
            Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => self.unary(unary)?,
            Expr::Path(_) | Expr::Index(_) | Expr::Field(_) | Expr::Unary(_) => {
                tracer(span, "read", &[&self.place(expression)?])
            }
            Expr::Reference(reference) => self.reference(&reference.expr, reference.mutability.is_some())?,
            // Without fields, it may be a variant.
            Expr::Struct(literal) if literal.fields.is_empty() && literal.rest.is_none() => {
                tracer(span, "constant", &[&quote_spanned!(span=> &#literal)])
            }
            Expr::Struct(literal) => self.structure(literal)?,
            Expr::Binary(binary) => self.binary(binary)?,
            Expr::Assign(assign) => {
                let value = self.value(&assign.right)?;
                let name = self.temporary("value");
                let writes = self.assign(&assign.left, quote!(#name))?;
                let unit = tracer(span, "unit", &[]);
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
                let item = self.value(&repeat.expr)?;
                let length = &repeat.len;
                tracer(span, "filled", &[&item, &quote!([(); #length])])
            }
            Expr::MethodCall(call) => self.method_call(call)?,
            Expr::Call(call) => self.call(call)?,
            Expr::Macro(call) => return self.any_macro(&call.mac),
            Expr::Match(choice) => return self.choose(choice),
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

    /// `Name { a: x, ..base }`. The fields are evaluated as they are written, and the base last.
    fn structure(&mut self, literal: &ExprStruct) -> Result<TokenStream> {
        let span = literal.path.span();
        let path = &literal.path;
        let mut code = TokenStream::new();
        let mut fields = TokenStream::new();
        let mut values = Vec::new();
        for FieldValue { member, expr, .. } in &literal.fields {
            let name = self.temporary("field");
            let value = self.value(expr)?;
            code.extend(quote!(let #name = #value;));
            fields.extend(quote_spanned!(expr.span()=> #member: ::vulp::__private::typed(#name),));
            values.push((member_key(member), name));
        }
        let mut base = quote!(::core::option::Option::None);
        if let Some(rest) = &literal.rest {
            let name = self.temporary("base");
            let value = self.value(rest)?;
            code.extend(quote!(let #name = #value;));
            fields.extend(quote!(..::vulp::__private::typed(#name)));
            base = quote!(::core::option::Option::Some(#name));
        }
        let start = tracer(span, "structure", &[&base, &quote_spanned!(span=> || #path { #fields })]);
        let whole = values.into_iter().fold(
            start,
            |whole, (key, value)| quote_spanned!(span=> ::vulp::__private::with_member::<#key, _, _>(#whole, #value)),
        );
        Ok(quote!({ #code #whole }))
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
