//! `map!`, which becomes a call of `vulp::__map` or `__map_into` with the arguments, and a closure that calls the twin.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprCall, Result, Token};

use crate::arguments::Arguments;
use crate::expression::strip_parens;
use crate::signature::{last_segment, twin_lints};
use crate::translator::{Translator, hygienic};

pub(crate) fn expand(input: TokenStream) -> Result<TokenStream> {
    let parse = |input: ParseStream<'_>| {
        let call: Expr = input.parse()?;
        let arrow: Option<Token![=>]> = input.parse()?;
        let output: Option<Expr> = if arrow.is_some() { Some(input.parse()?) } else { None };
        Ok((call, output))
    };
    let (call, output) = parse.parse2(input)?;
    let not_a_call =
        || Error::new_spanned(&call, "`map!` takes a call of a `#[device]` function, such as `f(&x, 0.25)`");
    let Expr::Call(ExprCall { func, args, .. }) = strip_parens(&call) else { return Err(not_a_call()) };
    let Expr::Path(function) = strip_parens(func) else { return Err(not_a_call()) };

    // The arguments are pairs within pairs, and so are the twin's parameters.
    let mut values = quote!(());
    let mut names = quote!(_);
    let mut traced = Vec::new();
    let old = hygienic("old");
    for (index, argument) in args.iter().enumerate() {
        if let Expr::Infer(_) = argument {
            if output.is_none() {
                return Err(Error::new_spanned(argument, "`_` is the output's own element, so it needs `=> &mut y`"));
            }
            traced.push(tracer!(argument.span()=> read(#old)));
            continue;
        }
        let name = hygienic(&format!("argument{index}"));
        values = quote!(::vulp::__Arguments(#values, #argument));
        names = quote!((#names, #name));
        traced.push(quote!(#name));
    }

    let name = last_segment(&function.path).ident.to_string();
    let call = Translator::default().call_by_path(function, &Arguments::plain(&traced));
    let lints = twin_lints();
    let result = hygienic("result");
    let twin = quote!(|#names, #old| { #lints let #result = { use ::vulp::__private::implicit::*; #call }; #result });
    Ok(match output {
        Some(output) => quote!(::vulp::__map_into(#name, #values, #output, #twin)),
        None => quote!(::vulp::__map(#name, #values, #twin)),
    })
}
