//! `map!`, which becomes a call of `vulp::__map` or `__map_into` with the arguments, and a closure that is the twin.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprCall, ExprClosure, ItemFn, Result, ReturnType, Token};

use crate::arguments::Arguments;
use crate::expression::strip_parens;
use crate::signature::{last_segment, original_lints, twin_lints, twin_type, unsupported};
use crate::translator::{Translator, hygienic};

/// `function(arguments) => output`, or `closure, arguments => output`.
struct Input {
    first: Expr,
    others: Vec<Expr>,
    output: Option<Expr>,
}

impl Parse for Input {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let first = input.parse()?;
        let mut others = Vec::new();
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() && !input.peek(Token![=>]) {
            others.push(input.parse()?);
        }
        let arrow: Option<Token![=>]> = input.parse()?;
        let output = if arrow.is_some() { Some(input.parse()?) } else { None };
        Ok(Self { first, others, output })
    }
}

/// What the launch is given, as pairs within pairs, and the pattern in which the twin takes that.
struct Parameters {
    values: TokenStream,
    names: TokenStream,
    has_output: bool,
}

impl Parameters {
    fn add(&mut self, value: TokenStream, name: &syn::Ident) {
        let Self { values, names, .. } = self;
        *values = quote!(::vulp::MapArguments(#values, #value));
        *names = quote!((#names, #name));
    }

    /// Adds `arguments`, and gives the twin's code for each.
    fn add_each<'a>(&mut self, arguments: impl IntoIterator<Item = &'a Expr>) -> Result<Vec<TokenStream>> {
        let old = hygienic("old");
        let mut traced = Vec::new();
        for (index, argument) in arguments.into_iter().enumerate() {
            if !matches!(argument, Expr::Infer(_)) {
                let name = hygienic(&format!("argument{index}"));
                self.add(quote_spanned!(argument.span()=> ::vulp::map_gates::Given(#argument).usable().0), &name);
                traced.push(quote!(#name));
            } else if self.has_output {
                traced.push(tracer!(argument.span()=> read(#old)));
            } else {
                return Err(Error::new_spanned(argument, "`_` is the output's own element, so it needs `=> &mut y`"));
            }
        }
        Ok(traced)
    }
}

pub(crate) fn expand(input: TokenStream) -> Result<TokenStream> {
    let Input { first, others, output } = syn::parse2(input)?;
    let mut parameters = Parameters { values: quote!(()), names: quote!(_), has_output: output.is_some() };
    let misused = || {
        let usage = "`map!` takes a call of a `#[device]` function, such as `f(&x, 0.25)`, or a closure and its \
                     arguments, such as `|x| 2.0 * x, &x`";
        Error::new_spanned(&first, usage)
    };

    let (name, body) = match strip_parens(&first) {
        Expr::Call(ExprCall { func, args, .. }) if others.is_empty() => {
            let Expr::Path(function) = strip_parens(func) else { return Err(misused()) };
            let traced = parameters.add_each(args)?;
            let call = Translator::default().call_by_path(function, &Arguments::plain(&traced));
            (last_segment(&function.path).ident.to_string(), quote!({ use ::vulp::__private::implicit::*; #call }))
        }
        Expr::Closure(closure) => {
            let traced = parameters.add_each(&others)?;
            ("closure".to_owned(), closure_body(closure, &traced, &mut parameters)?)
        }
        _ => return Err(misused()),
    };

    let Parameters { values, names, .. } = parameters;
    let lints = twin_lints();
    let [old, result] = ["old", "result"].map(hygienic);
    let twin = quote!(|#names, #old| { #lints let #result = #body; #result });
    let launch = match output {
        Some(output) => quote!(::vulp::__map_into(#name, #values, #output, #twin)),
        None => quote!(::vulp::__map(#name, #values, #twin)),
    };
    Ok(quote!({
        #[allow(unused_imports)]
        use ::vulp::map_gates::{NoArgument as _, NoCapture as _};
        #launch
    }))
}

/// The twin of a call of `closure` on `arguments`. Each variable that it captures is added to `parameters`.
fn closure_body(closure: &ExprClosure, arguments: &[TokenStream], parameters: &mut Parameters) -> Result<TokenStream> {
    if let Some(keyword) = &closure.asyncness {
        return unsupported(keyword, "`async`");
    }
    if closure.inputs.len() != arguments.len() {
        let why =
            format!("the closure takes {} arguments, and `map!` is given {}", closure.inputs.len(), arguments.len());
        return Err(Error::new_spanned(&closure.inputs, why));
    }

    // It is translated as a function, twice. The first time only finds what it captures.
    let body = &closure.body;
    let mut function: ItemFn = syn::parse_quote_spanned!(closure.inputs_begin.span=> fn closure() { #body });
    for pattern in &closure.inputs {
        add_parameter(&mut function, pattern.clone());
    }
    let mut search = Translator::default();
    search.function(&function, arguments)?;
    let captured = search.free_names;

    let mut all = arguments.to_vec();
    let mut on_host = TokenStream::new();
    for (index, name) in captured.iter().enumerate() {
        if name == "self" {
            return Err(Error::new(name.span(), "`map!` cannot capture `self`; copy the field to a variable first"));
        }
        let traced = hygienic(&format!("captured{index}"));
        parameters.add(quote_spanned!(name.span()=> ::vulp::__capture(&#name).usable().0), &traced);
        function.sig.inputs.push(syn::parse_quote!(#name: _));
        // With `mut`, the error for a write to it names the cause, which is that the closure is an `Fn`.
        on_host.extend(quote!(#[allow(unused_mut)] let mut #name = ::vulp::__private::typed(#traced);));
        all.push(quote!(#traced));
    }

    let twin = Translator::default().function(&function, &all)?;
    let ty = match &closure.output {
        ReturnType::Type(_, ty) => twin_type(ty)?,
        ReturnType::Default => quote!(_),
    };
    let [value, check] = ["value", "check"].map(hygienic);
    let types = Vec::from_iter((0..arguments.len()).map(|index| format_ident!("__P{index}")));
    let lints = original_lints();
    // rustc checks the closure as it is written too, which settles the types of literals as on the host.
    Ok(quote!({
        fn #check<#(#types,)* __R>(#(_: ::vulp::__private::Val<#types>,)* _: impl ::core::ops::Fn(#(#types),*) -> __R)
            -> ::vulp::__private::Val<__R>
        {
            ::core::unreachable!()
        }
        #lints
        let #value: #ty = if false { #on_host #check(#(#arguments,)* #closure) } else { #twin };
        #value
    }))
}

fn add_parameter(function: &mut ItemFn, pattern: syn::Pat) {
    let mut parameter: syn::PatType = syn::parse_quote!(_: _);
    *parameter.pat = pattern;
    function.sig.inputs.push(syn::FnArg::Typed(parameter));
}
