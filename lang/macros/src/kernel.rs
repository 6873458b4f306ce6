//! `#[kernel]`: a function that collects the arguments of a launch, and holds the original and its twin.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{Ident, ItemFn, LifetimeParam, Pat, Result, ReturnType, Visibility};

use crate::parameter::{Parameter, lifetime};
use crate::signature::{self, original_lints, parameters, twin_lints, unsupported};
use crate::translator::{Translator, hygienic};

/// Each parameter, with its name in the launch function.
fn launch_parameters(function: &ItemFn) -> Result<Vec<(Ident, Parameter)>> {
    let mut all = Vec::new();
    for (index, typed) in parameters(function).enumerate() {
        let name = match &*typed.pat {
            Pat::Ident(pattern) => pattern.ident.clone(),
            _ => hygienic(&format!("argument{index}")),
        };
        all.push((name, Parameter::new(&typed.ty, &function.sig.generics)?));
    }
    Ok(all)
}

/// The calls to the tracer that stand for the attribute's arguments.
fn settings(arguments: TokenStream) -> Result<TokenStream> {
    let mut calls = TokenStream::new();
    let mut has_size = false;
    let mut has_shape = false;
    let setting = |argument: syn::meta::ParseNestedMeta<'_>| {
        let span = argument.path.span();
        if argument.path.is_ident("group_size") {
            has_size = true;
            let size: syn::Expr = argument.value()?.parse()?;
            calls.extend(tracer!(span=> set_group_size(const { #size });));
        } else if argument.path.is_ident("group_shape") {
            has_shape = true;
            let shape: syn::Expr = argument.value()?.parse()?;
            calls.extend(tracer!(span=> set_group_shape(const { #shape });));
        } else if argument.path.is_ident("fast_math") {
            calls.extend(tracer!(span=> set_fast_math();));
        } else {
            return Err(argument.error("`#[kernel]` takes `group_size = N`, `group_shape = [W, H]` and `fast_math`"));
        }
        if has_size && has_shape {
            return Err(argument.error("a `group_shape` settles the `group_size`, so give only one of them"));
        }
        Ok(())
    };
    syn::meta::parser(setting).parse2(arguments)?;
    Ok(calls)
}

pub(crate) fn expand(arguments: TokenStream, function: &ItemFn) -> Result<TokenStream> {
    signature::check(function)?;
    let settings = settings(arguments)?;
    if let ReturnType::Type(_, ty) = &function.sig.output {
        return unsupported(ty, "a return value; write results to a `&mut [T]` parameter");
    }
    let parameters = launch_parameters(function)?;
    let arguments: Vec<_> = parameters.iter().map(|(_, parameter)| parameter.traced(true)).collect();
    let checks: TokenStream = parameters.iter().map(|(_, parameter)| parameter.check()).collect();
    let twin = signature::without_lifetimes(function);
    let body = Translator::default().function(&twin, &arguments)?;

    let generics = &twin.sig.generics;
    let generic_arguments = crate::bounds::arguments(generics);
    let mut original = ItemFn { attrs: Vec::new(), vis: Visibility::Inherited, ..function.clone() };
    original.sig.ident = Ident::new("__original", function.sig.ident.span());
    let name = function.sig.ident.unraw().to_string();
    let bounds = &generics.where_clause;
    let call = hygienic("call");
    let bindings = parameters.iter().map(|(name, parameter)| parameter.bind(&quote!(&mut #call), &quote!(#name), true));
    let original_lints = original_lints();
    let twin_lints = twin_lints();
    let launch = quote! {
        #original_lints
        #[allow(dead_code, clippy::too_many_arguments)]
        #original

        #twin_lints
        fn __twin #generics () #bounds {
            #checks
            #settings
            let _: ::vulp::__private::Val<()> = #body;
        }

        let mut #call = ::vulp::Call::__new(#name, __twin::<#(#generic_arguments),*>);
        #twin_lints
        {
            use ::vulp::__private::AlreadyRefused as _;
            #checks
            #(#bindings)*
        }
        #call
    };
    Ok(launch_function(function, &parameters, launch))
}

/// An empty launch function, if the parameters allow one.
pub(crate) fn stand_in(function: &ItemFn) -> TokenStream {
    let Ok(parameters) = launch_parameters(function) else { return TokenStream::new() };
    let launch = launch_function(function, &parameters, quote!(loop {}));
    quote!(#[allow(unused)] #launch)
}

/// The function that takes the kernel's name, and returns a `Call`.
fn launch_function(function: &ItemFn, parameters: &[(Ident, Parameter)], body: TokenStream) -> TokenStream {
    let attributes = &function.attrs;
    let visibility = &function.vis;
    let name = &function.sig.ident;
    let lifetime = lifetime();
    let mut generics = function.sig.generics.clone();
    generics.params.insert(0, syn::GenericParam::Lifetime(LifetimeParam::new(lifetime.clone())));
    let declarations = parameters.iter().map(|(name, Parameter { argument, .. })| quote!(#name: #argument));
    let bounds = &generics.where_clause;
    quote! {
        #(#attributes)*
        #[allow(clippy::needless_lifetimes, clippy::too_many_arguments, clippy::used_underscore_binding)]
        #visibility fn #name #generics (#(#declarations),*) -> ::vulp::Call<#lifetime> #bounds {
            #body
        }
    }
}
