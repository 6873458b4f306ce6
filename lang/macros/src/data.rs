//! `#[device]` on a struct or a fieldless enum, which makes it `Data`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, ConstParam, Fields, GenericParam, Generics, ItemEnum, ItemStruct, Path, Result, Token};

use crate::borrow::Borrow;
use crate::bounds;
use crate::place::member_key;
use crate::proof;
use crate::signature::{last_segment, refuse_cfg, twin_lints, unsupported};

/// The path of `PartialEq`, if it is derived.
fn derived_equality(attributes: &[Attribute]) -> Option<Path> {
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("derive")) {
        for path in attribute.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated).unwrap_or_default() {
            if last_segment(&path).ident == "PartialEq" {
                return Some(path);
            }
        }
    }
    None
}

/// `#[device]` on a struct.
pub(crate) fn structure(item: &ItemStruct) -> Result<TokenStream> {
    refuse_cfg(item.fields.to_token_stream())?;
    if let Some(field) = item.fields.iter().find(|field| Borrow::of(&field.ty).is_possible()) {
        return unsupported(&field.ty, "a reference in a struct; pass it beside the struct");
    }

    let name = &item.ident;
    let mut generics = item.generics.clone();
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(bounds::data());
    }
    let (parameters, arguments, conditions) = generics.split_for_impl();
    let members: Vec<_> = item.fields.members().collect();
    let types: Vec<_> = item.fields.iter().map(|field| &field.ty).collect();
    let data: Vec<_> = types.iter().map(|ty| quote_spanned!(ty.span()=> <#ty as ::vulp::__private::Data>)).collect();
    let keys = members.iter().map(member_key);
    let indices: Vec<_> = (0..members.len()).collect();

    let constructor = if let Fields::Unnamed(_) = item.fields { constructor(item, &generics) } else { quote!() };
    let equality = derived_equality(&item.attrs).map(|derive| {
        let proof = proof::standard_derive(&derive);
        // rustc rejects a bound that is plainly false, unless it has a `for<…>`. With that, a field that kernels cannot
        // compare matters only if they try.
        let own = conditions.iter().flat_map(|clause| &clause.predicates);
        quote! {
            #proof

            impl #parameters ::vulp::__private::ops::Equal for #name #arguments
            where
                #(#own,)*
                #(for<'any> #types: ::vulp::__private::ops::Equal,)*
            {
                fn __equal(__left: ::vulp::__private::Val<Self>, __right: ::vulp::__private::Val<Self>) -> ::vulp::__private::Val<::core::primitive::bool> {
                    let __so_far = ::vulp::__private::literal(true);
                    #(let __so_far = ::vulp::__private::ops::and_equal::<Self, #types>(__so_far, __left, __right, #indices);)*
                    __so_far
                }
            }
        }
    });
    let lints = twin_lints();
    let code = quote! {
        impl #parameters ::vulp::__private::Data for #name #arguments #conditions {
            fn __shape() -> ::vulp::__private::Shape {
                const { ::core::assert!(!::core::mem::needs_drop::<Self>(), "kernels do not support `Drop`") };
                ::vulp::__private::Shape::Aggregate(::std::vec![#(#data::__shape()),*])
            }

            fn __flatten(&self, __sink: &mut impl ::core::ops::FnMut(::core::primitive::u64)) {
                #(#data::__flatten(&self.#members, __sink);)*
            }

            fn __unflatten(__source: &mut impl ::core::ops::FnMut() -> ::core::primitive::u64) -> Self {
                Self { #(#members: #data::__unflatten(__source)),* }
            }
        }

        #(impl #parameters ::vulp::__private::Member<#keys> for #name #arguments #conditions {
            const INDEX: ::core::primitive::usize = #indices;
        })*

        impl #parameters ::vulp::__private::NotFloat for #name #arguments #conditions {}

        #constructor
        #equality
    };
    Ok(quote!(#item #lints const _: () = { #code };))
}

/// The twin of `Name(a, b)`.
///
/// The caller cannot tell a tuple struct from a function, so it puts the `::<…>` on `__call`. That therefore has
/// generic parameters of its own, which a bound equates with the struct's.
fn constructor(ItemStruct { ident, fields, .. }: &ItemStruct, generics: &Generics) -> TokenStream {
    let (parameters, arguments, conditions) = generics.split_for_impl();
    let mut declared = Vec::new();
    let mut names = Vec::new();
    // A struct must use its type parameters.
    let mut held = Vec::new();
    for (index, parameter) in generics.params.iter().enumerate() {
        let name = format_ident!("__P{index}");
        if let GenericParam::Const(ConstParam { ty, .. }) = parameter {
            declared.push(quote!(const #name: #ty));
        } else {
            declared.push(quote!(#name));
            held.push(name.clone());
        }
        names.push(name);
    }

    let types = fields.iter().map(|field| &field.ty);
    let keys = fields.members().map(|member| member_key(&member));
    let values: Vec<_> = (0..fields.len()).map(|index| format_ident!("__field{index}")).collect();
    quote! {
        pub struct __Arguments<#(#declared),*>(#(#held),*);

        impl #parameters #ident #arguments #conditions {
            #[doc(hidden)]
            pub fn __call<#(#declared),*>(__host: impl ::core::marker::Sized, #(#values: ::vulp::__private::Val<#types>),*)
                -> ::vulp::__private::Called<Self, (), (), impl ::core::marker::Sized>
            where
                __Arguments<#(#names),*>: ::vulp::__private::Same<__Arguments #arguments>,
            {
                let __whole = ::vulp::__private::never();
                #(let __whole = ::vulp::__private::with_member::<#keys, Self, _>(__whole, #values);)*
                ::vulp::__private::Called::instead_of(__host, Self, __whole)
            }
        }
    }
}

/// `#[device]` on an enum. A kernel has it as the variant's index, in a `u32`.
pub(crate) fn enumeration(item: &ItemEnum) -> Result<TokenStream> {
    refuse_cfg(item.variants.to_token_stream())?;
    if let Some(variant) = item.variants.iter().find(|variant| !matches!(variant.fields, Fields::Unit)) {
        return unsupported(&variant.fields, "enums with fields; put a fieldless one in a struct");
    }
    let name = &item.ident;
    let variants: Vec<_> = item.variants.iter().map(|variant| &variant.ident).collect();
    let Some(last) = variants.last() else { return unsupported(name, "an enum without variants") };
    let numbers: Vec<_> = (0_u64..).take(variants.len()).collect();
    let lints = twin_lints();
    Ok(quote! {
        #item

        #lints
        const _: () = {
            impl ::vulp::__private::Data for #name {
                fn __shape() -> ::vulp::__private::Shape {
                    <::core::primitive::u32 as ::vulp::__private::Data>::__shape()
                }

                fn __flatten(&self, __sink: &mut impl ::core::ops::FnMut(::core::primitive::u64)) {
                    __sink(match self { #(Self::#variants => #numbers),* });
                }

                fn __unflatten(__source: &mut impl ::core::ops::FnMut() -> ::core::primitive::u64) -> Self {
                    match __source() { #(#numbers => Self::#variants,)* _ => Self::#last }
                }
            }

            impl ::vulp::__private::Cast for #name {
                fn cast<__To: ::vulp::__private::Scalar>(__value: ::vulp::__private::Val<Self>) -> ::vulp::__private::Val<__To> {
                    ::vulp::__private::discriminant(__value, &[#(Self::#variants as ::core::primitive::i64),*])
                }
            }

            // With `for<…>`, it is no error if the enum has no `PartialEq`.
            impl ::vulp::__private::ops::Equal for #name where for<'any> #name: ::core::cmp::PartialEq {
                fn __equal(__left: ::vulp::__private::Val<Self>, __right: ::vulp::__private::Val<Self>) -> ::vulp::__private::Val<::core::primitive::bool> {
                    ::vulp::__private::equal_variants(__left, __right, &[#(Self::#variants),*])
                }
            }
        };
    })
}
