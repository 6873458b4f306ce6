//! The twins of a derived `PartialEq`, `PartialOrd` and `Ord`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Attribute, Data, Path, Token};

use crate::data::Definition;
use crate::signature::last_segment;
use crate::{bounds, proof};

/// The path of the trait `name`, if it is derived.
pub(crate) fn derive_of(attributes: &[Attribute], name: &str) -> Option<Path> {
    let lists = attributes.iter().filter(|attribute| attribute.path().is_ident("derive"));
    let parse =
        |list: &Attribute| list.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated).unwrap_or_default();
    lists.flat_map(parse).find(|path| last_segment(path).ident == name)
}

/// A twin trait, and how it goes through the fields.
struct Comparison {
    name: TokenStream,
    method: TokenStream,
    result: TokenStream,
    /// What `Self` must have first.
    needs: TokenStream,
    /// The result for fields that are equal.
    neutral: TokenStream,
    /// How two enums compare, by their variants alone.
    of_variants: TokenStream,
    /// The function that goes on to the next field.
    join: TokenStream,
}

pub(crate) fn derived(definition: &Definition) -> TokenStream {
    let ops = quote!(::vulp::__private::ops);
    let ordering = quote!(::core::cmp::Ordering);
    let order = |name, method, result, needs| Comparison {
        name: quote!(#ops::#name),
        method,
        result,
        needs: quote!(#ops::#needs + ::core::cmp::PartialOrd),
        neutral: quote!(#ops::Outcome::equal()),
        of_variants: quote!(#ops::order_of_variants(__left, __right)),
        join: quote!(#ops::then),
    };
    let equality = Comparison {
        name: quote!(#ops::Equal),
        method: quote!(__equal),
        result: quote!(::core::primitive::bool),
        needs: quote!(::core::cmp::PartialEq),
        neutral: quote!(::vulp::__private::literal(true)),
        of_variants: if definition.is_bare() {
            quote!(::vulp::__private::equal_variants(__left, __right))
        } else {
            quote!(#ops::equal(::vulp::__private::tag(__left), ::vulp::__private::tag(__right)))
        },
        join: quote!(#ops::and),
    };

    // The host says how the variants of an enum without fields compare, whether or not that is derived.
    let mut code = if definition.is_bare() { implementation(definition, &equality) } else { TokenStream::new() };
    let mut derives = if definition.is_bare() { Vec::new() } else { vec![("PartialEq", equality)] };
    // Variants are ordered by their discriminants, which those with fields do not show.
    let has_discriminants = matches!(&definition.input.data, Data::Enum(own) if own.variants.iter().any(|variant| variant.discriminant.is_some()));
    if definition.is_bare() || !has_discriminants {
        let partial = quote!(::core::option::Option<#ordering>);
        derives.push(("PartialOrd", order(quote!(Order), quote!(__partial_cmp), partial, quote!(Equal))));
        derives.push(("Ord", order(quote!(TotalOrder), quote!(__cmp), ordering, quote!(Order))));
    }
    for (name, comparison) in derives {
        if let Some(path) = derive_of(&definition.input.attrs, name) {
            code.extend(proof::standard_derive(&path));
            code.extend(implementation(definition, &comparison));
        }
    }
    code
}

fn implementation(definition: &Definition, comparison: &Comparison) -> TokenStream {
    let Comparison { name, method, result, needs, neutral, of_variants, join } = comparison;
    let mut steps = TokenStream::new();
    for (index, variant) in definition.variants.iter().enumerate() {
        for (position, field) in variant.fields.iter().enumerate() {
            let ty = &field.ty;
            steps.extend(quote! {
                let __variant = ::vulp::__private::Variant::at(#index);
                let __compare = || <#ty as #name>::#method(__variant.part(__left, #position), __variant.part(__right, #position));
                let __so_far = #join(__so_far, || ::vulp::__private::ops::of_field(__variant.is(__left), __compare, #neutral));
            });
        }
    }

    let start = if definition.is_enum() { of_variants } else { neutral };
    let ty = &definition.ty;
    let types = definition.fields().map(|field| &field.ty);
    let generics = definition.generics(&bounds::value());
    let (parameters, _, conditions) = generics.split_for_impl();
    let own = conditions.iter().flat_map(|clause| &clause.predicates);
    // rustc rejects a bound that is plainly false, unless it has a `for<…>`. With that, a field that kernels cannot
    // compare matters only if they try.
    quote! {
        impl #parameters #name for #ty
        where
            #(#own,)*
            for<'any> #ty: #needs,
            #(for<'any> #types: #name,)*
        {
            fn #method(__left: ::vulp::__private::Val<Self>, __right: ::vulp::__private::Val<Self>) -> ::vulp::__private::Val<#result> {
                let __so_far = #start;
                #steps
                __so_far
            }
        }
    }
}
