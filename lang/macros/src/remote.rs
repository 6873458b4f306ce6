//! `#[device(remote = other::Point)]`, which makes a struct or an enum the mirror of another crate's.
//!
//! Only that crate or vulp may implement `Data` for the original. So kernels use the mirror, which converts both ways.
//! Each conversion names every variant and field, and so compiles only if the two have the same ones.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Fields, Item, Path, Result};

use crate::data;
use crate::signature::twin_lints;

pub(crate) fn expand(arguments: TokenStream, item: &Item) -> Result<TokenStream> {
    let original = original_path(arguments)?;
    let expanded = data::expand(item)?;

    let input: DeriveInput = syn::parse2(item.to_token_stream())?;
    let mirror = input.ident.clone().into();
    let there = conversion(&input, &mirror, &original);
    let back = conversion(&input, &original, &mirror);
    Ok(quote!(#expanded #there #back))
}

fn original_path(arguments: TokenStream) -> Result<Path> {
    let usage = "on a type, `#[device]` takes nothing, or `remote = other::Type`";
    let mut original = None;
    let setting = |argument: syn::meta::ParseNestedMeta<'_>| {
        if !argument.path.is_ident("remote") || original.is_some() {
            return Err(argument.error(usage));
        }
        let path = argument.value()?.call(Path::parse_mod_style);
        original = Some(path.map_err(|error| syn::Error::new(error.span(), usage))?);
        Ok(())
    };
    syn::meta::parser(setting).parse2(arguments.clone())?;
    original.ok_or_else(|| syn::Error::new_spanned(arguments, usage))
}

/// `impl From<source> for target`, where both have the generics, variants and fields of `input`.
fn conversion(input: &DeriveInput, source: &Path, target: &Path) -> TokenStream {
    let arms = match &input.data {
        Data::Enum(enumeration) => {
            let variant = |syn::Variant { ident, fields, .. }: &syn::Variant| {
                arm(&quote!(#source::#ident), &quote!(#target::#ident), fields)
            };
            enumeration.variants.iter().map(variant).collect()
        }
        Data::Struct(structure) => arm(&quote!(#source), &quote!(#target), &structure.fields),
        Data::Union(_) => unreachable!("`#[device]` is not for unions"),
    };
    let (parameters, arguments, conditions) = input.generics.split_for_impl();
    let lints = twin_lints();
    quote! {
        #lints
        impl #parameters ::core::convert::From<#source #arguments> for #target #arguments #conditions {
            fn from(__value: #source #arguments) -> Self {
                match __value { #arms }
            }
        }
    }
}

/// Each field goes through `From`, since it may be a mirror itself.
fn arm(source: &TokenStream, target: &TokenStream, fields: &Fields) -> TokenStream {
    let members = Vec::from_iter(fields.members());
    let variables = Vec::from_iter((0..fields.len()).map(|index| format_ident!("__field{index}")));
    let convert =
        |(field, variable): (&syn::Field, _)| quote_spanned!(field.ty.span()=> ::core::convert::From::from(#variable));
    let values = fields.iter().zip(&variables).map(convert);
    quote!(#source { #(#members: #variables),* } => #target { #(#members: #values),* },)
}
