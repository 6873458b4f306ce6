//! Sends each kind of expression to its module, and translates literals, constants, tuples, arrays and structs.

use proc_macro2::TokenStream;
use quote::quote;
use syn::spanned::Spanned;
use syn::{Expr, ExprAssign, ExprRange, ExprStruct, Ident, Lit, Member, Path, RangeLimits, Result, Stmt, UnOp};

use crate::coercion;
use crate::place::member_key;
use crate::signature::unsupported;
use crate::translator::{Translated, Translator, hygienic, literal, never_run, unit};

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
        Expr::Lit(_) => "strings or characters; use an enum or a number",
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
        let constant = || tracer!(span()=> OnHost(&#expression).usable().0);
        let code = match expression {
            _ if is_literal(expression) => literal(span(), expression),
            Expr::Cast(cast) => self.cast(cast)?,
            // `cast` has replaced a literal with the twin's code for it.
            Expr::Verbatim(code) => code.clone(),
            Expr::Path(path) if self.local(path).is_none() => {
                if let (None, Some(name)) = (&path.qself, path.path.get_ident()) {
                    self.note_free(name);
                }
                constant()
            }
            Expr::Const(_) => constant(),
            Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => self.unary(unary)?,
            Expr::Path(_) | Expr::Index(_) | Expr::Field(_) | Expr::Unary(_) => {
                let place = self.place(expression)?;
                tracer!(span()=> read(#place))
            }
            Expr::Reference(reference) => self.reference(reference)?,
            Expr::Struct(ExprStruct { path, fields, rest, .. }) => {
                let fields: Vec<_> = fields.iter().map(|field| (field.member.clone(), &field.expr)).collect();
                self.structure(path, &fields, rest.as_deref())?
            }
            Expr::Binary(binary) => self.binary(binary)?,
            Expr::Assign(assign) => self.assignment(assign)?,
            Expr::Range(range) => self.range_value(range)?,
            Expr::Closure(closure) => self.closure(closure)?,
            Expr::Try(question) => {
                let value = self.value(&question.expr)?;
                let exit = hygienic("return");
                self.enclosing.has_exit = true;
                tracer!(question.question_token.span=> question(#value, #exit))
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
            Expr::Call(call) => match coercion::marked(call) {
                Some((target, source)) => return self.coerced_leaf(&call.args[0], &target, &source),
                None => self.call(call)?,
            },
            Expr::If(_) | Expr::Match(_) if self.chooses_reference(expression) => {
                return self.chosen_reference(expression);
            }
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

    fn assignment(&mut self, ExprAssign { left, right, .. }: &ExprAssign) -> Result<TokenStream> {
        let unit = unit(left.span());
        if self.borrow(right).is_certain() || self.borrow(left).is_certain() {
            let value = self.arguments([&**right], None)?;
            let writes = self.assign(left, value.passed[0].clone())?;
            return Ok(value.around(&writes, &unit));
        }
        let mut code = TokenStream::new();
        let value = self.value(right)?;
        let value = self.save(value, &mut code);
        let writes = self.assign(left, value)?;
        Ok(quote!({ #code #writes #unit }))
    }

    fn range_value(&mut self, range: &ExprRange) -> Result<TokenStream> {
        let span = range.span();
        let name = match (&range.start, &range.end, range.limits) {
            (Some(_), Some(_), RangeLimits::HalfOpen(_)) => "range",
            (Some(_), Some(_), RangeLimits::Closed(_)) => "inclusive_range",
            (None, Some(_), RangeLimits::HalfOpen(_)) => "range_to",
            (None, Some(_), RangeLimits::Closed(_)) => "range_to_inclusive",
            (Some(_), None, _) => "range_from",
            (None, None, _) => "range_full",
        };
        let name = Ident::new(name, span);
        let bounds = self.values(range.start.iter().chain(&range.end).map(|bound| &**bound))?;
        Ok(tracer!(span=> #name(#(#bounds),*)))
    }

    /// `Name { a: x, ..base }`, of a struct or a variant. The fields are evaluated as they are written, and the base last.
    ///
    /// The twin also has the literal in code that never runs, from which rustc infers the types.
    pub(crate) fn structure(
        &mut self,
        path: &Path,
        fields: &[(Member, &Expr)],
        base: Option<&Expr>,
    ) -> Result<TokenStream> {
        let span = path.span();
        let whole = self.temporary("whole");
        let mut arguments = self.arguments(fields.iter().map(|field| field.1), None)?;
        arguments.setup.extend(quote!(let #whole = ::vulp::__private::unknown();));

        let members = fields.iter().map(|field| &field.0);
        let on_host = arguments.on_host();
        let mut host_fields = quote!(#(#members: #on_host,)*);
        let mut rest = quote!(::core::option::Option::None);
        if let Some(base) = base {
            let value = self.value(base)?;
            let value = self.save(value, &mut arguments.setup);
            host_fields.extend(quote!(..::vulp::__private::typed(#value)));
            rest = quote!(::core::option::Option::Some(#value));
        }

        let mut inference = tracer!(span=> expect(#whole, #path { #host_fields }););
        let own = hygienic("field");
        for ((member, value), ty) in fields.iter().zip(&arguments.types) {
            if let Expr::Closure(_) = strip_parens(value) {
                let pattern = quote!(#path { #member: #own, .. });
                let equate = tracer!(span=> equate(#ty, #own));
                inference.extend(quote!(if let #pattern = &mut ::vulp::__private::typed(#whole) { #equate }));
            }
        }
        let inference = never_run(&inference);
        let variant = crate::pattern::variant_of(&quote::quote_spanned!(span=> #whole.usable().0), path);
        let keys = fields.iter().map(|field| member_key(&field.0));
        let passed = &arguments.passed;
        let value = quote::quote_spanned!(span=> #variant.build(&[#((#keys, #passed.id())),*], #rest));
        Ok(arguments.around(&inference, &value))
    }
}
