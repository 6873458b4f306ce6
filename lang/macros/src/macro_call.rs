//! The standard library's macros that kernels can call. `assertion` and `print` have most of them.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprMatch, Macro, Pat, Result, Token};

use crate::proof;
use crate::signature::{last_segment, unsupported};
use crate::translator::{Translated, Translator, literal};

/// The arguments of a macro that takes expressions.
pub(crate) fn arguments(call: &Macro) -> Result<Vec<Expr>> {
    Ok(call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?.into_iter().collect())
}

/// The code for the text of the argument at `position`. Only the tokens as they came still have the user's spacing.
pub(crate) fn argument_text(call: &Macro, position: usize) -> TokenStream {
    let earlier = std::iter::repeat_n(quote!(_), position);
    let tokens = &call.tokens;
    quote!(::vulp::__private::argument_text!([#(#earlier)*] #tokens))
}

/// What `matches!` expands to.
fn desugar_matches(call: &Macro) -> Result<ExprMatch> {
    call.parse_body_with(|input: ParseStream<'_>| {
        let value: Expr = input.parse()?;
        let _: Token![,] = input.parse()?;
        let pattern = Pat::parse_multi_with_leading_vert(input)?;
        let keyword: Option<Token![if]> = input.parse()?;
        let guard: Option<Expr> = if keyword.is_some() { Some(input.parse()?) } else { None };
        let _: Option<Token![,]> = input.parse()?;
        syn::parse2(quote_spanned!(call.path.span()=> match (#value) { #pattern #keyword #guard => true, _ => false }))
    })
}

impl Translator {
    pub(crate) fn macro_call(&mut self, call: &Macro) -> Result<Translated> {
        let name = last_segment(&call.path).ident.to_string();
        let standard = |arguments| proof::standard_macro(&call.path, &arguments);
        let (Translated { code, diverges }, proof) = match name.as_str() {
            "matches" => (self.match_expression(&desugar_matches(call)?)?, standard(quote!((), ()))),
            "cfg" => (literal(call.path.span(), call).into(), standard(quote!(all()))),
            "dbg" => (self.dbg(call)?, standard(quote!())),
            "print" | "println" | "eprint" | "eprintln" => (self.print(call, &name)?.into(), standard(quote!(""))),
            "panic" | "unreachable" | "todo" | "unimplemented" => {
                (self.assertion(call, &name, 0)?, proof::never_returns(call))
            }
            "assert" | "debug_assert" => (self.assertion(call, &name, 1)?, standard(quote!(true))),
            "assert_eq" | "assert_ne" | "debug_assert_eq" | "debug_assert_ne" => {
                (self.assertion(call, &name, 2)?, standard(quote!((), ())))
            }
            _ => {
                let what = format!(
                    "`{name}!`; their only macros are assertions, panics, `println!`, `dbg!`, `matches!` and `cfg!`"
                );
                return unsupported(&call.path, &what);
            }
        };
        Ok(Translated { code: quote!({ #proof; #code }), diverges })
    }
}
