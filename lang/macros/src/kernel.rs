//! `#[kernel]`: a function that collects the arguments of a launch, and holds the original and its twin.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{Ident, ItemFn, Lifetime, LifetimeParam, Pat, Result, ReturnType, Type, Visibility};

use crate::signature::{bare, borrowed_element, original_lints, parameters, twin_lints, unsupported};
use crate::twin::{Twin, hidden};

struct Parameter {
    /// As the launch function declares it.
    declaration: TokenStream,
    /// The method call that adds it to the `Call`.
    binding: TokenStream,
    /// Its value in the twin.
    traced: TokenStream,
}

fn lifetime() -> Lifetime {
    Lifetime::new("'buffers", Span::call_site())
}

fn launch_parameters(function: &ItemFn) -> Result<Vec<Parameter>> {
    let describe = |(place, parameter): (usize, &syn::PatType)| {
        let name = match &*parameter.pat {
            Pat::Ident(pattern) => pattern.ident.clone(),
            _ => hidden(&format!("argument{place}")),
        };
        let ty = &parameter.ty;
        let span = parameter.ty.span();
        let lifetime = lifetime();
        match bare(ty) {
            Type::Reference(reference) if matches!(bare(&reference.elem), Type::Array(_)) => {
                unsupported(ty, "a borrowed array as a kernel's parameter; take a slice, or the array by value")
            }
            Type::Reference(reference) => {
                let element = borrowed_element(reference)?;
                let mutability = &reference.mutability;
                Ok(Parameter {
                    declaration: quote_spanned!(span=> #name: &#lifetime #mutability ::vulp::Buffer<#element>),
                    binding: quote_spanned!(span=> .__buffer(#name)),
                    traced: quote_spanned!(span=> ::vulp::__private::buffer_parameter::<#element>()),
                })
            }
            _ => crate::signature::traced(ty).map(|_| Parameter {
                declaration: quote!(#name: #ty),
                binding: quote_spanned!(span=> .__value::<#ty>(#name)),
                traced: quote_spanned!(span=> ::vulp::__private::parameter::<#ty>()),
            }),
        }
    };
    parameters(function).enumerate().map(describe).collect()
}

/// The calls to the tracer that stand for the attribute's arguments.
fn settings(arguments: TokenStream) -> Result<TokenStream> {
    let mut calls = TokenStream::new();
    let setting = |argument: syn::meta::ParseNestedMeta<'_>| {
        let span = argument.path.span();
        calls.extend(if argument.path.is_ident("group_size") {
            let size: syn::Expr = argument.value()?.parse()?;
            quote_spanned!(span=> ::vulp::__private::set_group_size(const { #size });)
        } else if argument.path.is_ident("fast_math") {
            quote_spanned!(span=> ::vulp::__private::set_fast_math();)
        } else {
            return Err(argument.error("`#[kernel]` takes `group_size = N` and `fast_math`"));
        });
        Ok(())
    };
    syn::meta::parser(setting).parse2(arguments)?;
    Ok(calls)
}

pub(crate) fn expand(arguments: TokenStream, function: &ItemFn) -> Result<TokenStream> {
    let settings = settings(arguments)?;
    if let ReturnType::Type(_, ty) = &function.sig.output {
        return unsupported(ty, "a return value; write results to a `&mut [T]` parameter");
    }
    let parameters = launch_parameters(function)?;
    let arguments: Vec<_> = parameters.iter().map(|parameter| parameter.traced.clone()).collect();
    let body = Twin::default().function(function, &arguments)?;

    let generics = &function.sig.generics;
    let generic_arguments = crate::bounds::arguments(generics);
    let mut original = ItemFn { attrs: Vec::new(), vis: Visibility::Inherited, ..function.clone() };
    original.sig.ident = Ident::new("__original", function.sig.ident.span());
    let name = function.sig.ident.unraw().to_string();
    let bounds = &generics.where_clause;
    let bindings = parameters.iter().map(|parameter| &parameter.binding);
    let original_lints = original_lints();
    let twin_lints = twin_lints();
    let launch = quote! {
        #original_lints
        #[allow(dead_code, clippy::too_many_arguments)]
        #original

        #twin_lints
        fn __twin #generics () #bounds {
            #settings
            let _: ::vulp::__private::Val<()> = #body;
        }

        ::vulp::Call::__new(#name, __twin::<#(#generic_arguments),*>) #(#bindings)*
    };
    Ok(launch_function(function, &parameters, launch))
}

pub(crate) fn stand_in(function: &ItemFn) -> TokenStream {
    let launch = launch_parameters(function).map(|parameters| launch_function(function, &parameters, quote!(loop {})));
    launch.map(|launch| quote!(#[allow(unused)] #launch)).unwrap_or_default()
}

fn launch_function(function: &ItemFn, parameters: &[Parameter], body: TokenStream) -> TokenStream {
    let attributes = &function.attrs;
    let visibility = &function.vis;
    let name = &function.sig.ident;
    let lifetime = lifetime();
    let mut generics = function.sig.generics.clone();
    generics.params.insert(0, syn::GenericParam::Lifetime(LifetimeParam::new(lifetime.clone())));
    let declarations = parameters.iter().map(|parameter| &parameter.declaration);
    let bounds = &generics.where_clause;
    quote! {
        #(#attributes)*
        #[allow(clippy::needless_lifetimes, clippy::too_many_arguments, clippy::used_underscore_binding)]
        #visibility fn #name #generics (#(#declarations),*) -> ::vulp::Call<#lifetime> #bounds {
            #body
        }
    }
}
