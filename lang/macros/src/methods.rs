//! `#[device]` on a trait or an `impl`. Each function gets a twin beside it, and the selectors that find the twin.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;
use syn::{
    Attribute, Block, GenericArgument, Generics, ImplItem, ImplItemFn, ItemFn, ItemImpl, ItemTrait, PathArguments,
    ReceiverKind, Result, Signature, TraitItem, Type, Visibility,
};

use crate::borrow::Borrow;
use crate::bounds;
use crate::operators::is_operator;
use crate::pattern::holds_reference;
use crate::proof;
use crate::selector::{Owner, selectors, twin_name};
use crate::signature::{
    self, TwinSignature, allow_deprecated, bare, is_deprecated, original_lints, twin_lints, unsupported,
};
use crate::twin::{Twin, hidden, tracer};

/// The standard library's traits that have no twin.
const HOST_TRAITS: [&str; 16] = [
    "Clone",
    "Debug",
    "Deref",
    "DerefMut",
    "Display",
    "Drop",
    "Hash",
    "Index",
    "IndexMut",
    "Into",
    "IntoIterator",
    "Iterator",
    "Ord",
    "PartialOrd",
    "Sum",
    "TryFrom",
];

/// A method as a free function, whose first parameter is `__self`.
struct Method {
    function: ItemFn,
    /// How it takes `self`, if it does.
    receiver: Option<Borrow>,
}

impl Method {
    fn new(attributes: &[Attribute], signature: &Signature, body: Option<&Block>) -> Result<Self> {
        let mut function: ItemFn = syn::parse_quote!(
            fn method() {}
        );
        let is_kept = |attribute: &&Attribute| ["cfg", "allow"].iter().any(|name| attribute.path().is_ident(name));
        (function.attrs, function.sig) = (attributes.iter().filter(is_kept).cloned().collect(), signature.clone());
        function.attrs.extend(allow_deprecated(attributes));
        function.block.stmts = body.map(|body| body.stmts.clone()).unwrap_or_default();
        let mut borrow = None;
        if let Some(receiver) = signature.receiver() {
            let ty: Type = match &receiver.kind {
                ReceiverKind::Value => syn::parse_quote_spanned!(receiver.span()=> Self),
                ReceiverKind::Reference(_, _, mutable) => syn::parse_quote_spanned!(receiver.span()=> &#mutable Self),
                ReceiverKind::Typed(_, ty) => (**ty).clone(),
                _ => return unsupported(receiver, "this kind of `self`"),
            };
            borrow = Some(Borrow::of(&ty));
            let mutable = &receiver.mutability;
            let name = hidden("self");
            function.sig.inputs[0] = syn::parse_quote!(#mutable #name: #ty);
        }
        signature::check(&function).map(|()| Self { function, receiver: borrow })
    }

    fn of(method: &ImplItemFn) -> Result<Self> {
        Self::new(&method.attrs, &method.sig, Some(&method.block))
    }

    /// The twin's body, given the code for its arguments.
    fn body(&self, mut arguments: Vec<TokenStream>) -> Result<TokenStream> {
        // The receiver may be a temporary, which has nowhere to be written yet.
        if self.receiver == Some(Borrow::Mutable) {
            arguments[0] = tracer(self.function.sig.ident.span(), "writable", &[&arguments[0]]);
        }
        Twin::default().function(&self.function, &arguments)
    }

    fn twin_generics(&self) -> Generics {
        let mut generics = bounds::for_function(&self.function.sig);
        generics.make_where_clause().predicates.push(syn::parse_quote!(Self: ::core::marker::Sized));
        generics
    }

    fn twin(&self, visibility: &Visibility, has_body: bool) -> Result<TokenStream> {
        let ItemFn { attrs, sig, .. } = &self.function;
        let TwinSignature { names, parameters, result, .. } = TwinSignature::of(&self.function)?;
        let name = twin_name(&sig.ident);
        let generics = self.twin_generics();
        let conditions = &generics.where_clause;
        let lints = twin_lints();
        let body = if has_body { self.body(names)? } else { quote!(;) };
        Ok(quote! {
            #[doc(hidden)]
            #lints
            #(#attrs)*
            #visibility fn #name #generics (#parameters) -> #result #conditions #body
        })
    }

    fn selectors(&self, owner: &Owner<'_>) -> Result<TokenStream> {
        selectors(&self.function, &self.twin_generics(), self.receiver, owner)
    }
}

/// Each `impl` of a `#[device]` trait must have this. Without it, one that overrides a method would keep the default's twin.
fn marker() -> TokenStream {
    quote!(#[doc(hidden)] fn __device_attribute_on_this_impl() where Self: ::core::marker::Sized)
}

pub(crate) fn declaration(original: &ItemTrait) -> Result<TokenStream> {
    let mut item = original.clone();
    let marker = marker();
    bounds::add_twins(&mut item.supertraits);
    item.supertraits.push(bounds::data());
    let mut twins = quote!(#marker;);
    let needs: Vec<_> = original.generics.type_params().map(|parameter| &parameter.ident).collect();
    let name = &original.ident;
    let arguments = original.generics.split_for_impl().1;
    let name = &quote!(#name #arguments);
    for member in &mut item.items {
        match member {
            TraitItem::Fn(function) => {
                let mut method = Method::new(&function.attrs, &function.sig, function.default.as_ref())?;
                let conditions = method.function.sig.generics.make_where_clause();
                conditions.predicates.extend(
                    needs
                        .iter()
                        .map(|name| -> syn::WherePredicate { syn::parse_quote!(#name: ::vulp::__private::Data) }),
                );
                twins.extend(method.twin(&Visibility::Inherited, function.default.is_some())?);
                // An item cannot be deprecated twice.
                let is_marked = !is_deprecated(&original.attrs) && !is_deprecated(&function.attrs);
                twins.extend(method.selectors(&Owner::Trait { name, is_marked })?);
                function.attrs.extend(is_marked.then(proof::mark));
            }
            TraitItem::Type(ty) => {
                bounds::add_twins(&mut ty.bounds);
                ty.bounds.push(bounds::data());
            }
            TraitItem::Const(_) => {}
            _ => return unsupported(member, "a macro among a trait's items; put the whole trait in the macro"),
        }
    }
    item.items.push(TraitItem::Verbatim(twins));
    let lints = original_lints();
    Ok(quote!(#lints #item))
}

pub(crate) fn implementation(item: &ItemImpl) -> Result<TokenStream> {
    let mut functions = Vec::new();
    for member in &item.items {
        match member {
            ImplItem::Fn(function) => functions.push(function),
            ImplItem::Const(_) | ImplItem::Type(_) => {}
            _ => return unsupported(member, "a macro among an `impl`'s items; put the whole `impl` in the macro"),
        }
    }
    let ty = &item.self_ty;
    let path = item.trait_.as_ref().map(|(path, _)| path);
    let name = path.and_then(|path| path.segments.last());
    if holds_reference(ty) || matches!(bare(ty), Type::Slice(_)) {
        return unsupported(ty, "an `impl` for a reference or a slice; write it for the value, or as a function");
    }
    let generics = bounds::extended(&item.generics, &quote!(#ty, #name));
    let (parameters, _, conditions) = generics.split_for_impl();
    let twins = || -> Result<TokenStream> {
        functions.iter().map(|function| Method::of(function)?.twin(&function.vis, true)).collect()
    };
    let original_lints = original_lints();
    let lints = twin_lints();
    let Some((path, name)) = path.zip(name) else {
        let mut twins = twins()?;
        for function in &functions {
            twins.extend(Method::of(function)?.selectors(&Owner::Impl(&function.vis))?);
        }
        return Ok(quote!(#original_lints #item #lints impl #parameters #ty #conditions { #twins }));
    };

    let text = name.ident.to_string();
    if is_operator(&text) || text == "From" || text == "PartialEq" {
        if let PathArguments::AngleBracketed(list) = &name.arguments
            && let Some(GenericArgument::Type(other)) = list.args.first()
            && (holds_reference(other) || text == "PartialEq")
        {
            return unsupported(
                other,
                &format!("`{text}` with this type; write it for values, of one type to compare"),
            );
        }
        let types = item.items.iter().filter(|member| matches!(member, ImplItem::Type(_)));
        let twin = |function: &&ImplItemFn| standard_twin(function, &proof::standard_trait(path, &function.sig.ident));
        let twins = functions.iter().map(twin).collect::<Result<TokenStream>>()?;
        let twin = bounds::twin_of(name);
        return Ok(
            quote!(#original_lints #item #lints impl #parameters #twin for #ty #conditions { #(#types)* #twins }),
        );
    }
    if text == "Default" {
        return Ok(item.to_token_stream());
    }
    if HOST_TRAITS.contains(&text.as_str()) {
        return unsupported(name, &format!("`{text}`; without `#[device]`, this `impl` serves the host"));
    }
    let marker = marker();
    let twins = twins()?;
    let mut whole = ItemImpl { generics: generics.clone(), ..item.clone() };
    whole.items.push(ImplItem::Verbatim(quote!(#marker {} #twins)));
    Ok(quote!(#original_lints #whole))
}

/// A method of an operator's twin trait, of `From`'s or of `PartialEq`'s.
fn standard_twin(function: &ImplItemFn, proof: &TokenStream) -> Result<TokenStream> {
    let method = Method::of(function)?;
    let name = &function.sig.ident;
    let TwinSignature { names, parameters, result, .. } = TwinSignature::of(&method.function)?;
    let attributes = &method.function.attrs;
    if name == "eq" || name == "ne" {
        let name = format_ident!("__{}", if name == "eq" { "equal" } else { "not_equal" }, span = name.span());
        let body = method.body(names.iter().map(|side| tracer(name.span(), "refer", &[side])).collect())?;
        return Ok(
            quote!(#(#attributes)* fn #name(#(#names: ::vulp::__private::Val<Self>),*) -> #result { #proof #body }),
        );
    }
    let body = method.body(names)?;
    Ok(quote!(#(#attributes)* fn #name(#parameters) -> #result { #proof #body }))
}
