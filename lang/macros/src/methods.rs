//! `#[device]` on a trait or an `impl`. Each function gets a twin beside it, and the selectors that find the twin.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{
    Attribute, Block, GenericArgument, Generics, Ident, ImplItem, ImplItemFn, ItemFn, ItemImpl, ItemTrait, Path,
    PathArguments, ReceiverKind, Result, Signature, TraitItem, Type, Visibility,
};

use crate::borrow::Borrow;
use crate::bounds;
use crate::operators::is_operator;
use crate::proof;
use crate::selector::{Owner, selectors, twin_name};
use crate::signature::{
    self, TwinSignature, allow_deprecated, is_deprecated, last_segment, original_lints, strip_parens, twin_lints,
    unsupported,
};
use crate::translator::{Translator, hygienic, noting_call};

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

/// A trait's or an `impl`'s function as a free one. Its `self` has become a parameter `__self`.
struct Method {
    function: ItemFn,
    /// How it takes `self`, if it does.
    receiver: Option<Borrow>,
    has_body: bool,
}

impl Method {
    fn new(attributes: &[Attribute], signature: &Signature, body: Option<&Block>) -> Result<Self> {
        let is_kept = |attribute: &&Attribute| ["cfg", "allow"].iter().any(|name| attribute.path().is_ident(name));
        let mut function: ItemFn = syn::parse_quote!(
            fn method() {}
        );
        function.attrs.extend(attributes.iter().filter(is_kept).cloned());
        function.attrs.extend(allow_deprecated(attributes));
        function.sig = signature.clone();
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
            let name = hygienic("self");
            function.sig.inputs[0] = syn::parse_quote!(#mutable #name: #ty);
        }
        signature::check(&function)?;
        Ok(Self { function, receiver: borrow, has_body: body.is_some() })
    }

    fn of(method: &ImplItemFn) -> Result<Self> {
        Self::new(&method.attrs, &method.sig, Some(&method.block))
    }

    /// The twin's body, given the code for its arguments.
    fn body(&self, mut arguments: Vec<TokenStream>) -> Result<TokenStream> {
        // The receiver may be a temporary, which has nowhere to be written yet.
        if self.receiver == Some(Borrow::Mutable) {
            let receiver = &arguments[0];
            arguments[0] = tracer!(self.function.sig.ident.span()=> writable(#receiver));
        }
        let body = Translator::default().function(&self.function, &arguments)?;
        Ok(noting_call(&self.function.sig.ident, body))
    }

    /// `Self: Sized` keeps a trait usable as `dyn` on the host.
    fn twin_generics(&self) -> Generics {
        let mut generics = bounds::for_function(&self.function.sig);
        generics.make_where_clause().predicates.push(syn::parse_quote!(Self: ::core::marker::Sized));
        generics
    }

    fn twin(&self, visibility: &Visibility) -> Result<TokenStream> {
        let ItemFn { attrs, sig, .. } = &self.function;
        let TwinSignature { names, parameters, result, .. } = TwinSignature::of(&self.function)?;
        let name = twin_name(&sig.ident);
        let generics = self.twin_generics();
        let conditions = &generics.where_clause;
        let lints = twin_lints();
        let body = if self.has_body { self.body(names)? } else { quote!(;) };
        Ok(quote! {
            #[doc(hidden)]
            #[track_caller]
            #lints
            #(#attrs)*
            #visibility fn #name #generics (#parameters) -> #result #conditions #body
        })
    }

    fn selectors(&self, owner: &Owner<'_>) -> Result<TokenStream> {
        selectors(&self.function, &self.twin_generics(), self.receiver, owner)
    }
}

/// A required function of each `#[device]` trait, which only a `#[device]` `impl` has. Any other that overrode a method
/// would keep the default's twin.
fn marker() -> TokenStream {
    quote!(#[doc(hidden)] fn __device_attribute_on_this_impl() where Self: ::core::marker::Sized)
}

/// `#[device]` on a trait.
pub(crate) fn declaration(original: &ItemTrait) -> Result<TokenStream> {
    let mut item = original.clone();
    bounds::add_twins(&mut item.supertraits);
    item.supertraits.push(bounds::data());

    let name = &original.ident;
    let arguments = original.generics.split_for_impl().1;
    let name = &quote!(#name #arguments);
    let marker = marker();
    let mut twins = quote!(#marker;);
    for member in &mut item.items {
        match member {
            TraitItem::Fn(function) => {
                let mut method = Method::new(&function.attrs, &function.sig, function.default.as_ref())?;
                let conditions = method.function.sig.generics.make_where_clause();
                for syn::TypeParam { ident, .. } in original.generics.type_params() {
                    conditions.predicates.push(syn::parse_quote!(#ident: ::vulp::__private::Data));
                }
                // The mark is a deprecation, and an item cannot have two.
                let is_marked = !is_deprecated(&original.attrs) && !is_deprecated(&function.attrs);
                twins.extend(method.twin(&Visibility::Inherited)?);
                twins.extend(method.selectors(&Owner::Trait { name, is_marked })?);
                if is_marked {
                    function.attrs.push(proof::mark());
                }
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

/// `#[device]` on an `impl`.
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
    if Borrow::of(ty).is_possible() || matches!(strip_parens(ty), Type::Slice(_)) {
        return unsupported(ty, "an `impl` for a reference or a slice; write it for the value, or as a function");
    }

    let segment = item.trait_.as_ref().map(|(path, _)| last_segment(path));
    let generics = bounds::extended(&item.generics, &quote!(#ty, #segment));
    let (parameters, _, conditions) = generics.split_for_impl();
    let original_lints = original_lints();
    let lints = twin_lints();
    let mut twins = TokenStream::new();

    // Inherent functions get their twins and selectors in a second `impl`, which may need more bounds.
    let Some((path, _)) = &item.trait_ else {
        for function in functions {
            let method = Method::of(function)?;
            twins.extend(method.twin(&function.vis)?);
            twins.extend(method.selectors(&Owner::Impl(&function.vis))?);
        }
        return Ok(quote!(#original_lints #item #lints impl #parameters #ty #conditions { #twins }));
    };

    let segment = last_segment(path);
    match segment.ident.to_string().as_str() {
        // The tracer has a twin of each of these traits, which gets an `impl` too.
        name if is_operator(name) || name == "From" || name == "PartialEq" => {
            if let PathArguments::AngleBracketed(list) = &segment.arguments
                && let Some(GenericArgument::Type(other)) = list.args.first()
                && (Borrow::of(other).is_possible() || name == "PartialEq")
            {
                let what = format!("`{name}` with this type; write it for values, of one type to compare");
                return unsupported(other, &what);
            }
            for function in functions {
                twins.extend(standard_twin(function, path)?);
            }
            let types = item.items.iter().filter(|member| matches!(member, ImplItem::Type(_)));
            let twin = bounds::twin_of(segment);
            Ok(quote!(#original_lints #item #lints impl #parameters #twin for #ty #conditions { #(#types)* #twins }))
        }
        // The host computes a default while it traces.
        "Default" => Ok(item.to_token_stream()),
        name if HOST_TRAITS.contains(&name) => {
            unsupported(segment, &format!("`{name}`; without `#[device]`, this `impl` serves the host"))
        }
        // A `#[device]` trait declares the twins, and has the selectors.
        _ => {
            for function in functions {
                twins.extend(Method::of(function)?.twin(&function.vis)?);
            }
            let marker = marker();
            let mut whole = ItemImpl { generics, ..item.clone() };
            whole.items.push(ImplItem::Verbatim(quote!(#marker {} #twins)));
            Ok(quote!(#original_lints #whole))
        }
    }
}

/// The twin of a function of the standard library's trait at `path`: an operator, `From` or `PartialEq`.
fn standard_twin(function: &ImplItemFn, path: &Path) -> Result<TokenStream> {
    let method = Method::of(function)?;
    let mut name = function.sig.ident.clone();
    let span = name.span();
    let proof = proof::standard_trait(path, &name);
    let TwinSignature { mut names, mut parameters, result, .. } = TwinSignature::of(&method.function)?;

    // The tracer's `Equal` has other names than `PartialEq`, and takes values where that takes references.
    if name == "eq" || name == "ne" {
        name = Ident::new(if name == "eq" { "__equal" } else { "__not_equal" }, span);
        parameters = quote!(#(#names: ::vulp::__private::Val<Self>),*);
        names = names.iter().map(|side| tracer!(span=> refer(#side))).collect();
    }

    let attributes = &method.function.attrs;
    let body = method.body(names)?;
    Ok(quote!(#(#attributes)* fn #name(#parameters) -> #result { #proof #body }))
}
