//! For vulp itself: the selectors and twins of the methods that numbers have on the host.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::parse::{ParseStream, Parser};
use syn::{
    Error, FnArg, Generics, Ident, ImplItem, ItemImpl, ItemTrait, PathArguments, Result, ReturnType, Signature, Token,
    TraitItem, Type,
};

use crate::selector::{method_selector, path_selector, twin_name};
use crate::signature::{last_segment, strip_parens};

/// The types of a function's parameters, with `Self` for its `self`, and the type of its result.
fn parameter_and_result_types(signature: &Signature) -> (Vec<Type>, Type) {
    let parameter = |input: &FnArg| match input {
        FnArg::Receiver(_) => syn::parse_quote!(Self),
        FnArg::Typed(typed) => (*typed.ty).clone(),
    };
    let result = match &signature.output {
        ReturnType::Type(_, ty) => (**ty).clone(),
        ReturnType::Default => syn::parse_quote!(()),
    };
    (signature.inputs.iter().map(parameter).collect(), result)
}

fn argument_names(signature: &Signature) -> Vec<Ident> {
    (0..signature.inputs.len()).map(|position| format_ident!("argument{position}")).collect()
}

/// The `X` of `Val<X>`. `Self` is `Val<T>`.
fn host_type(ty: &Type) -> Result<TokenStream> {
    let arguments = if let Type::Path(ty) = strip_parens(ty) { Some(&last_segment(&ty.path).arguments) } else { None };
    match arguments {
        Some(PathArguments::None) => Ok(quote!(T)),
        Some(PathArguments::AngleBracketed(list)) => Ok(list.args.to_token_stream()),
        _ => Err(Error::new_spanned(ty, "expected `Self` or `Val<…>`")),
    }
}

/// Adds a trait of selectors for the functions of `item`. Those named `from_…` take no `self` on the host.
pub(crate) fn selectors(arguments: TokenStream, item: &ItemImpl) -> Result<TokenStream> {
    let parse = |input: ParseStream<'_>| Ok((input.parse()?, input.parse()?, input.parse()?, input.parse()?));
    let (name, generics, _, origin): (Ident, Generics, Token![,], Type) = parse.parse2(arguments)?;

    let owner = &item.self_ty;
    let mut selectors = TokenStream::new();
    for member in &item.items {
        let ImplItem::Fn(function) = member else { continue };
        let function = &function.sig;
        let (parameters, result) = parameter_and_result_types(function);
        let parameters = parameters.iter().map(host_type).collect::<Result<Vec<_>>>()?;
        let result = host_type(&result)?;
        let names = argument_names(function);
        let declared = quote!(#(#names: Val<#parameters>),*);
        let twin = &function.ident;
        let body = quote!({ ::vulp::__private::Called::new(<#owner>::#twin(#(#names),*)) });

        let selector = path_selector(twin);
        selectors.extend(quote! {
            #[track_caller]
            fn #selector(&self, _: impl Sized, #declared)
                -> ::vulp::__private::Called<#result, (), #origin> #body
        });
        if !twin.to_string().starts_with("from_") {
            let selector = method_selector(twin);
            selectors.extend(quote! {
                #[track_caller]
                fn #selector(&self, #declared) -> ::vulp::__private::Called<#result, (), #origin> #body
            });
        }
    }

    let parameter = &generics.params;
    Ok(quote! {
        #item

        #[allow(clippy::wrong_self_convention, clippy::type_complexity)]
        pub trait #name #generics { #selectors }

        impl<#parameter, H: ::vulp::__private::Holder<Held = T>> #name<T> for H {}
    })
}

/// Gives each required function of `item` a twin, which is the function of `Val<Self>` with its name.
pub(crate) fn twins(mut item: ItemTrait) -> TokenStream {
    let mut twins = TokenStream::new();
    for member in &item.items {
        let TraitItem::Fn(function) = member else { continue };
        if function.default.is_some() {
            continue;
        }
        let (parameters, result) = parameter_and_result_types(&function.sig);
        let names = argument_names(&function.sig);
        let name = &function.sig.ident;
        let twin = twin_name(name);
        twins.extend(quote! {
            #[doc(hidden)]
            #[track_caller]
            fn #twin(#(#names: Val<#parameters>),*) -> Val<#result> { Val::<Self>::#name(#(#names),*) }
        });
    }
    item.items.push(TraitItem::Verbatim(twins));
    quote!(#item)
}
