//! Sends each kind of expression to its module, and translates literals, constants, tuples, arrays and structs.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprStruct, FieldValue, Lit, Result, Stmt, UnOp};

use crate::place::member_key;
use crate::signature::unsupported;
use crate::translator::{Translated, Translator, literal, unit};

/// `expression` without its parentheses, and the invisible ones that `macro_rules!` adds.
pub(crate) fn strip_parens(expression: &Expr) -> &Expr {
    match expression {
        Expr::Paren(inner) => strip_parens(&inner.expr),
        Expr::Group(inner) => strip_parens(&inner.expr),
        _ => expression,
    }
}

/// A literal, perhaps under `-` or `!`. It is left whole, since its type and range depend on what is next to it.
pub(crate) fn is_literal(expression: &Expr) -> bool {
    match strip_parens(expression) {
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

impl Translator {
    /// The code for `expression`, where it does not matter whether that diverges.
    pub(crate) fn value(&mut self, expression: &Expr) -> Result<TokenStream> {
        Ok(self.expression(expression)?.code)
    }

    pub(crate) fn values<'a>(&mut self, expressions: impl IntoIterator<Item = &'a Expr>) -> Result<Vec<TokenStream>> {
        expressions.into_iter().map(|expression| self.value(expression)).collect()
    }

    pub(crate) fn expression(&mut self, expression: &Expr) -> Result<Translated> {
        let expression = strip_parens(expression);
        // syn prints a whole expression to find its span, so asking at each level would take quadratic time.
        let span = || expression.span();
        let constant = || tracer!(span()=> constant(&#expression));
        let code = match expression {
            _ if is_literal(expression) => literal(span(), expression),
            Expr::Cast(cast) => self.cast(cast)?,
            // `cast` has replaced a literal with the twin's code for it.
            Expr::Verbatim(code) => code.clone(),
            Expr::Path(path) if self.local(path).is_none() => constant(),
            Expr::Const(_) => constant(),
            Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => self.unary(unary)?,
            Expr::Path(_) | Expr::Index(_) | Expr::Field(_) | Expr::Unary(_) => {
                let place = self.place(expression)?;
                tracer!(span()=> read(#place))
            }
            Expr::Reference(reference) => self.reference(reference)?,
            // Without fields, it may be a variant.
            Expr::Struct(structure) if structure.fields.is_empty() && structure.rest.is_none() => constant(),
            Expr::Struct(structure) => self.structure(structure)?,
            Expr::Binary(binary) => self.binary(binary)?,
            Expr::Assign(assign) => {
                let mut code = TokenStream::new();
                let value = self.value(&assign.right)?;
                let value = self.save(value, &mut code);
                let writes = self.assign(&assign.left, value)?;
                let unit = unit(assign.left.span());
                quote!({ #code #writes #unit })
            }
            Expr::Tuple(tuple) => {
                let fields = self.values(&tuple.elems)?;
                tracer!(span()=> tuple((#(#fields,)*)))
            }
            Expr::Array(array) => {
                let items = self.values(&array.elems)?;
                tracer!(span()=> array([#(#items),*]))
            }
            Expr::Repeat(repeat) => {
                let item = self.value(&repeat.expr)?;
                let length = &repeat.len;
                tracer!(span()=> filled(#item, [(); #length]))
            }
            Expr::MethodCall(call) => self.method_call(call)?,
            Expr::Call(call) => self.call(call)?,
            Expr::Macro(call) => return self.macro_call(&call.mac),
            Expr::Match(choice) => return self.match_expression(choice),
            Expr::Block(block) => return self.labelled_block(block),
            Expr::If(branch) => return self.if_expression(branch),
            Expr::Loop(repeat) => return self.endless_loop(repeat),
            Expr::While(repeat) => return self.while_loop(repeat),
            Expr::ForLoop(repeat) => return self.for_loop(repeat),
            Expr::Break(jump) => return self.break_expression(jump),
            Expr::Continue(jump) => return self.continue_expression(jump),
            Expr::Return(jump) => return self.return_expression(jump),
            _ => return unsupported(expression, describe_unsupported(expression)),
        };
        Ok(code.into())
    }

    /// `Name { a: x, ..base }`. The fields are evaluated as they are written, and the base last.
    ///
    /// The twin starts from the base or from zeros, and replaces each field. It also has the literal in a closure that
    /// is never called, from which rustc infers the types.
    fn structure(&mut self, ExprStruct { path, fields, rest, .. }: &ExprStruct) -> Result<TokenStream> {
        let span = path.span();
        let mut code = TokenStream::new();
        let mut host_fields = TokenStream::new();
        let mut values = Vec::new();
        for FieldValue { member, expr, .. } in fields {
            let value = self.value(expr)?;
            let value = self.save(value, &mut code);
            host_fields.extend(quote_spanned!(expr.span()=> #member: ::vulp::__private::typed(#value),));
            values.push((member_key(member), value));
        }

        let mut base = quote!(None);
        if let Some(rest) = rest {
            let value = self.value(rest)?;
            let value = self.save(value, &mut code);
            host_fields.extend(quote!(..::vulp::__private::typed(#value)));
            base = quote!(Some(#value));
        }

        let mut whole = tracer!(span=> structure(::core::option::Option::#base, || #path { #host_fields }));
        for (key, value) in values {
            whole = tracer!(span=> with_member::<#key, _, _>(#whole, #value));
        }
        Ok(quote!({ #code #whole }))
    }
}
