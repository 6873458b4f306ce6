//! `#[library]`: the twins of items whose originals another crate has.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::{Error, Ident, Item, ItemFn, ItemImpl, Result, Token, Type};

use crate::borrow::Mode;
use crate::lifetimes::with_stream;
use crate::methods::{self, Method, for_twins, functions};
use crate::selector::{method_selector, path_selector, twin_name};
use crate::signature::{TwinSignature, twin_lints};
use crate::{bounds, data, device, proof};

pub(crate) fn expand(arguments: TokenStream, item: &Item) -> Result<TokenStream> {
    let is_own = arguments.to_string() == "own";
    match item {
        // A helper of the library's own. The host needs only its name and type.
        Item::Fn(function) if arguments.is_empty() => {
            let ItemFn { attrs, vis, sig, .. } = function;
            let twin = device::twin(function, &sig.ident.to_token_stream(), true)?;
            Ok(quote!(#(#attrs)* #[allow(unused)] #vis #sig { ::core::unreachable!("only its twin is called") } #twin))
        }
        Item::Struct(structure) if is_own => {
            let implementations = data::foreign(item, &structure.ident.clone().into())?;
            Ok(quote!(#item #implementations))
        }
        Item::Impl(block) if is_own => methods::of_own_library(block),
        Item::Impl(block) if block.trait_.is_some() => methods::of_foreign_operator(block),
        Item::Fn(function) => device::twin(function, &arguments, true),
        Item::Impl(block) => {
            let parse = |input: ParseStream<'_>| Ok((input.parse()?, input.parse()?, input.parse()?));
            let (name, _, origin): (Ident, Token![,], TokenStream) = parse.parse2(arguments)?;
            methods(&for_twins(block), &name, &origin)
        }
        _ => data::foreign(item, &syn::parse2(arguments)?),
    }
}

/// `tokens`, with `replacement` for each `name`.
fn replaced(tokens: TokenStream, name: &str, replacement: &TokenStream) -> TokenStream {
    let replace = |token| match token {
        TokenTree::Ident(own) if own == name => Group::new(Delimiter::None, replacement.clone()).into(),
        TokenTree::Group(group) => with_stream(&group, replaced(group.stream(), name, replacement)),
        token => token,
    };
    tokens.into_iter().map(replace).collect()
}

/// The trait `name`, with the twins and the selectors of the functions of `item`.
///
/// A slice has the trait itself. Any other type has it through a `Holder`, as if its methods were inherent.
fn methods(item: &ItemImpl, name: &Ident, origin: &TokenStream) -> Result<TokenStream> {
    let ty = &item.self_ty;
    let is_slice = matches!(**ty, Type::Slice(_));
    let (parameters, arguments, conditions) = item.generics.split_for_impl();
    let mut members = TokenStream::new();
    for function in functions(item)? {
        if is_slice && !proof::is_of_slices(&function.sig.ident) {
            return Err(Error::new_spanned(&function.sig.ident, "add this to the macros' `SLICE_METHODS`"));
        }
        let mut method = Method::of(function, &item.generics)?;
        method.is_library = true;
        method.function = syn::parse2(replaced(method.function.to_token_stream(), "Self", &quote!(#ty)))?;
        members.extend(twin_and_selectors(method, &quote!(#name #arguments), origin)?);
    }

    let lints = twin_lints();
    let own = item.generics.params.iter();
    let implementation = if is_slice {
        quote!(impl #parameters #name #arguments for #ty #conditions {})
    } else {
        quote!(impl<#(#own,)* __H: ::vulp::__private::Holder<Held = #ty>> #name #arguments for __H #conditions {})
    };
    Ok(quote!(#lints pub trait #name #parameters #conditions { #members } #implementation))
}

fn twin_and_selectors(mut method: Method, owner: &TokenStream, origin: &TokenStream) -> Result<TokenStream> {
    let receiver = method.receiver;
    // An iterator that is only a temporary is consumed in a faster loop, so its methods leave it as it is.
    if origin.to_string().starts_with("OfIterator") {
        method.receiver = None;
    }
    let origin = replaced(origin.clone(), "_", &receiver.unwrap_or(Mode::Value).ty());
    let TwinSignature { names, parameters, result, returned, accepts, .. } = TwinSignature::of(&method.function)?;
    let name = &method.function.sig.ident;
    let generics = bounds::for_function(&method.function.sig);
    let arguments = bounds::arguments(&generics);
    let conditions = &generics.where_clause;
    let twin = twin_name(name);
    let body = method.body(names.clone())?;

    let rest = quote! {
        -> ::vulp::__private::Called<#returned, #accepts, #origin> #conditions {
            ::vulp::__private::Called::new(<Self as #owner>::#twin::<#(#arguments),*>(#(#names),*))
        }
    };
    let by_path = path_selector(name);
    let mut code = quote! {
        #[track_caller]
        fn #twin #generics (#parameters) -> #result #conditions #body

        #[track_caller]
        fn #by_path #generics (&self, _: impl ::core::marker::Sized, #parameters) #rest
    };
    if receiver.is_some() {
        let selector = method_selector(name);
        code.extend(quote!(#[track_caller] fn #selector #generics (&self, #parameters) #rest));
    }
    Ok(code)
}
