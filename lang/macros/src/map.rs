//! `map!`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprCall, Result, Token};

use crate::call::call_by_path;
use crate::expression::bare;
use crate::signature::twin_lints;
use crate::twin::hidden;

pub(crate) fn expand(input: TokenStream) -> Result<TokenStream> {
    let parse = |input: ParseStream<'_>| {
        let call: Expr = input.parse()?;
        let output = if input.parse::<Option<Token![=>]>>()?.is_some() { Some(input.parse::<Expr>()?) } else { None };
        Ok((call, output))
    };
    let (call, output) = parse.parse2(input)?;
    let not_a_call =
        || Error::new_spanned(&call, "`map!` takes a call of a `#[device]` function, such as `f(&x, 0.25)`");
    let Expr::Call(ExprCall { func, args, .. }) = bare(&call) else { return Err(not_a_call()) };
    let Expr::Path(function) = bare(func) else { return Err(not_a_call()) };

    // The arguments are pairs within pairs, and so are the twin's parameters.
    let mut values = quote!(());
    let mut names = quote!(_);
    let mut traced = Vec::new();
    let old = hidden("old");
    for (place, argument) in args.iter().enumerate() {
        if let Expr::Infer(_) = argument {
            if output.is_none() {
                return Err(Error::new_spanned(argument, "`_` is the output's own element, so it needs `=> &mut y`"));
            }
            traced.push(quote_spanned!(argument.span()=> ::vulp::__private::read(#old)));
            continue;
        }
        let name = hidden(&format!("argument{place}"));
        (values, names) = (quote!(::vulp::__Arguments(#values, #argument)), quote!((#names, #name)));
        traced.push(quote!(#name));
    }
    let name = function.path.segments.last().map(|last| last.ident.to_string());
    let call = call_by_path(function, &traced).0;
    let lints = twin_lints();
    let result = hidden("result");
    let twin = quote!(|#names, #old| { #lints let #result = { use ::vulp::__private::implicit::*; #call }; #result });
    Ok(match output {
        Some(output) => quote!(::vulp::__map_into(#name, #values, #output, #twin)),
        None => quote!(::vulp::__map(#name, #values, #twin)),
    })
}
