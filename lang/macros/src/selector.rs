//! Selectors: the functions by which Rust's own search finds a method's twin. See the tracer's module `dispatch`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Generics, Ident, ItemFn, Result, Type, Visibility};

use crate::borrow::Borrow;
use crate::bounds;
use crate::signature::{TwinSignature, parameters, strip_parens, twin_lints};

/// The name of the twin of a trait's or an `impl`'s function.
pub(crate) fn twin_name(function: &Ident) -> Ident {
    format_ident!("__twin_of_{}", function, span = function.span())
}

/// The name of the selector for `x.function()`.
pub(crate) fn method_selector(function: &Ident) -> Ident {
    format_ident!("{}_in_kernel", function, span = function.span())
}

/// The name of the selector for `T::function()`.
pub(crate) fn path_selector(function: &Ident) -> Ident {
    format_ident!("{}_in_kernel_by_path", function, span = function.span())
}

/// `ty` with every lifetime `'static`, so that a selector can return it.
fn with_static_lifetimes(ty: &Type) -> TokenStream {
    match strip_parens(ty) {
        Type::Reference(reference) => {
            let mutability = &reference.mutability;
            let pointee = with_static_lifetimes(&reference.elem);
            quote!(&'static #mutability #pointee)
        }
        Type::Tuple(tuple) => {
            let fields = tuple.elems.iter().map(with_static_lifetimes);
            quote!((#(#fields,)*))
        }
        ty => quote!(#ty),
    }
}

/// Where a function is declared.
pub(crate) enum Owner<'a> {
    Impl(&'a Visibility),
    Trait {
        /// With the trait's generic arguments.
        name: &'a TokenStream,
        /// Whether the function has the attribute `proof::mark`.
        is_marked: bool,
    },
}

/// The selectors of `function`, whose twin has `generics`. If it has a `receiver`, that is its first parameter.
pub(crate) fn selectors(
    function: &ItemFn,
    generics: &Generics,
    receiver: Option<Borrow>,
    owner: &Owner<'_>,
) -> Result<TokenStream> {
    let name = &function.sig.ident;
    let TwinSignature { names, parameters: declared, returned, .. } = TwinSignature::of(function)?;
    let host_types: Vec<_> = parameters(function).map(|parameter| with_static_lifetimes(&parameter.ty)).collect();
    let passed = bounds::arguments(generics);
    let conditions = &generics.where_clause;
    let (visibility, path) = match owner {
        Owner::Impl(visibility) => (Some(visibility), quote!(Self)),
        Owner::Trait { name, .. } => (None, quote!(<Self as #name>)),
    };
    let twin = twin_name(name);
    let result = quote!(#path::#twin::<#(#passed),*>(#(#names),*));

    let mode = receiver.unwrap_or(Borrow::None).mode();
    let origin = match owner {
        Owner::Trait { is_marked: true, .. } => quote!(::vulp::__private::OfTrait<#mode>),
        _ => quote!(::vulp::__private::Preferred<#mode>),
    };
    let lints = twin_lints();
    let attributes = &function.attrs;
    let start = quote!(#[doc(hidden)] #[track_caller] #lints #(#attributes)* #visibility fn);

    // A trait's function cannot return the proof, since generic callers would not see through its `impl Sized`.
    let (proof, called) = match owner {
        Owner::Impl(_) => {
            (quote!(impl ::core::marker::Sized), quote!(instead_of(__host, Self::#name::<#(#passed),*>, #result)))
        }
        Owner::Trait { .. } => (quote!(()), quote!(new(#result))),
    };
    let selector = path_selector(name);
    let mut code = quote! {
        #start #selector #generics (&self, __host: impl ::core::marker::Sized, #declared)
            -> ::vulp::__private::Called<#returned, (#(#host_types,)*), #origin, #proof>
        #conditions
        {
            ::vulp::__private::Called::#called
        }
    };

    if let Some(receiver) = receiver {
        let selector = method_selector(name);
        let further_types = &host_types[1..];
        let receiver = match receiver {
            Borrow::None => quote!(self),
            Borrow::Mutable => quote!(&mut self),
            Borrow::Shared | Borrow::Either => quote!(&self),
        };
        code.extend(quote! {
            #start #selector #generics (#receiver, #declared)
                -> ::vulp::__private::Called<#returned, (#(#further_types,)*), #origin>
            #conditions
            {
                ::vulp::__private::Called::new(#result)
            }
        });
    }
    Ok(code)
}
