//! Selectors: the functions by which Rust's own search finds a method's twin. See the tracer's module `dispatch`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{GenericArgument, Generics, Ident, ItemFn, Result, Visibility};

use crate::borrow::Mode;
use crate::bounds;
use crate::signature::{TwinSignature, twin_lints};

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
    receiver: Option<Mode>,
    owner: &Owner<'_>,
) -> Result<TokenStream> {
    let name = &function.sig.ident;
    let signature = TwinSignature::of(function)?;
    let TwinSignature { names, parameters: declared, returned, accepts, .. } = &signature;
    let passed = bounds::arguments(generics);
    let conditions = &generics.where_clause;
    let (visibility, path) = match owner {
        Owner::Impl(visibility) => (Some(visibility), quote!(Self)),
        Owner::Trait { name, .. } => (None, quote!(<Self as #name>)),
    };
    let twin = twin_name(name);
    let result = quote!(#path::#twin::<#(#passed),*>(#(#names),*));

    let mode = receiver.unwrap_or(Mode::Value).ty();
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
            let name_original = signature.name_original(&quote!(Self::#name::<#(#passed),*>));
            let called = quote!(#name_original ::vulp::__private::Called::instead_of(__host, __original, #result));
            (quote!(impl ::core::marker::Sized), called)
        }
        Owner::Trait { .. } => (quote!(()), quote!(::vulp::__private::Called::new(#result))),
    };
    let selector = path_selector(name);
    let mut code = quote! {
        #start #selector #generics (&self, __host: impl ::core::marker::Sized, #declared)
            -> ::vulp::__private::Called<#returned, #accepts, #origin, #proof>
        #conditions
        {
            #called
        }
    };

    if let Some(receiver) = receiver {
        let selector = method_selector(name);
        let receiver = match receiver {
            Mode::Value => quote!(&self),
            Mode::Mutable => quote!(self: &mut &Self),
            Mode::Shared => quote!(self: &&Self),
        };
        code.extend(quote! {
            #start #selector #generics (#receiver, #declared)
                -> ::vulp::__private::Called<#returned, #accepts, #origin>
            #conditions
            {
                ::vulp::__private::Called::new(#result)
            }
        });
    }
    Ok(code)
}

/// A call of a selector, which may turn out to have none.
pub(crate) struct Selection {
    pub selector: Ident,
    /// How many arguments it has, and what follows its `::`.
    pub argument_count: usize,
    pub generics: Vec<GenericArgument>,
}

/// A trait with a last resort for each of `selections`, whose result has the error.
pub(crate) fn last_resorts(selections: &[Selection]) -> Option<TokenStream> {
    let mut functions = TokenStream::new();
    for Selection { selector, argument_count, generics } in selections {
        let parameters = generics.iter().enumerate().map(|(index, argument)| {
            let name = format_ident!("P{index}");
            if let GenericArgument::Const(_) = argument { quote!(const #name: usize) } else { quote!(#name) }
        });
        let arguments = (0..*argument_count).map(|_| quote!(_: impl ::core::marker::Sized));
        functions.extend(quote! {
            fn #selector<#(#parameters),*>(&mut self, #(#arguments),*) -> ::vulp::__private::HostMethod<Self, R>
            {
                loop {}
            }
        });
    }
    (!functions.is_empty()).then(|| {
        quote! {
            trait __LastResorts<R> { #functions }
            impl<T: ::vulp::__private::Unselected + ?::core::marker::Sized, R> __LastResorts<R> for T {}
        }
    })
}
