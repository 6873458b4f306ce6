//! `#[device]` on a trait or an `impl`. Each function gets a twin beside it, and the selectors that find the twin.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{
    Attribute, Block, GenericArgument, Generics, Ident, ImplItem, ImplItemFn, ItemFn, ItemImpl, ItemTrait, Path,
    PathArguments, ReceiverKind, Result, Signature, TraitItem, Type, Visibility,
};

use crate::borrow::Mode;
use crate::bounds::{self, Demand};
use crate::gate::Gates;
use crate::lifetimes::{self, make_path_static, make_static};
use crate::proof;
use crate::selector::{Owner, selectors, twin_name};
use crate::signature::{
    self, TwinSignature, allow_deprecated, is_deprecated, last_segment, original_lints, strip_parens, twin_lints,
    unsupported,
};
use crate::translator::{Translator, hygienic, noting_call};

/// The standard library's traits that have no twin.
const HOST_TRAITS: [&str; 11] =
    ["Clone", "Debug", "Deref", "DerefMut", "Display", "Drop", "Hash", "Into", "IntoIterator", "Iterator", "TryFrom"];

/// The standard library's comparisons. Their twins have other names, and take places where they take references.
const COMPARISONS: [(&str, &str); 8] = [
    ("eq", "__equal"),
    ("ne", "__not_equal"),
    ("partial_cmp", "__partial_cmp"),
    ("lt", "__lt"),
    ("le", "__le"),
    ("gt", "__gt"),
    ("ge", "__ge"),
    ("cmp", "__cmp"),
];

/// A trait's or an `impl`'s function as a free one. Its `self` has become a parameter `__self`.
pub(crate) struct Method {
    pub function: ItemFn,
    /// How it takes `self`, if it does.
    pub receiver: Option<Mode>,
    has_body: bool,
    /// Whether it stands for a function of the standard library.
    pub is_library: bool,
    /// The generics of the trait or `impl`.
    outer: Generics,
}

impl Method {
    /// `outer` are the generics of the trait or `impl`.
    fn new(attributes: &[Attribute], signature: &Signature, body: Option<&Block>, outer: &Generics) -> Result<Self> {
        let is_kept = |attribute: &&Attribute| ["cfg", "allow"].iter().any(|name| attribute.path().is_ident(name));
        let mut function: ItemFn = syn::parse_quote!(
            fn method() {}
        );
        function.attrs.extend(attributes.iter().filter(is_kept).cloned());
        function.attrs.extend(allow_deprecated(attributes));
        function.sig = signature.clone();
        function.block.stmts = body.map(|body| body.stmts.clone()).unwrap_or_default();

        let mut mode = None;
        if let Some(receiver) = signature.receiver() {
            let ty: Type = match &receiver.kind {
                ReceiverKind::Value => syn::parse_quote_spanned!(receiver.span()=> Self),
                ReceiverKind::Reference(_, _, mutable) => syn::parse_quote_spanned!(receiver.span()=> &#mutable Self),
                ReceiverKind::Typed(_, ty) => (**ty).clone(),
                _ => return unsupported(receiver, "this kind of `self`"),
            };
            mode = Some(Mode::of(&ty));
            let mutable = &receiver.mutability;
            let name = hygienic("self");
            function.sig.inputs[0] = syn::parse_quote!(#mutable #name: #ty);
        }
        signature::check(&function)?;
        Ok(Self {
            function: signature::without_lifetimes(&function),
            receiver: mode,
            has_body: body.is_some(),
            is_library: false,
            outer: outer.clone(),
        })
    }

    pub(crate) fn of(method: &ImplItemFn, outer: &Generics) -> Result<Self> {
        Self::new(&method.attrs, &method.sig, Some(&method.block), outer)
    }

    /// The twin's body, given the code for its arguments.
    pub(crate) fn body(&self, mut arguments: Vec<TokenStream>) -> Result<TokenStream> {
        // The receiver may be a temporary, which has nowhere to be written yet.
        if self.receiver == Some(Mode::Mutable) {
            let receiver = &arguments[0];
            arguments[0] = tracer!(self.function.sig.ident.span()=> refer_mut(::vulp::__private::deref(#receiver)));
        }
        let mut translator = Translator::default();
        translator.constants.extend(self.outer.const_params().map(|parameter| parameter.ident.clone()));
        translator.gates = (!self.is_library).then(|| Gates::new(&self.function.sig.generics, &self.outer));
        let body = translator.function(&self.function, &arguments)?;
        Ok(noting_call(&self.function.sig.ident, body, self.is_library))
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
        let body = if self.has_body {
            self.body(names)?
        } else if lifetimes::has_impl_trait(&sig.output) {
            quote!(;)
        } else {
            // With a default, an `impl` that has no `#[device]` lacks only the marker, whose name says so.
            quote!({ ::core::unreachable!("each `impl` has its own twin") })
        };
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
/// would keep the default's twin. rustc shows its name where either attribute is missing.
fn marker() -> TokenStream {
    quote!(#[doc(hidden)] fn put_device_on_both_the_trait_and_its_impl() where Self: ::core::marker::Sized)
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
                let mut method =
                    Method::new(&function.attrs, &function.sig, function.default.as_ref(), &original.generics)?;
                let conditions = method.function.sig.generics.make_where_clause();
                for syn::TypeParam { ident, .. } in original.generics.type_params() {
                    conditions.predicates.push(syn::parse_quote!(#ident: ::vulp::__private::Value));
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

/// The functions of an `impl`.
pub(crate) fn functions(item: &ItemImpl) -> Result<Vec<&ImplItemFn>> {
    let mut functions = Vec::new();
    for member in &item.items {
        match member {
            ImplItem::Fn(function) => functions.push(function),
            ImplItem::Const(_) | ImplItem::Type(_) => {}
            _ => return unsupported(member, "a macro among an `impl`'s items; put the whole `impl` in the macro"),
        }
    }
    Ok(functions)
}

/// What the twins of `original` are made from: the same `impl`, with no lifetimes and with the bounds that they need.
pub(crate) fn for_twins(original: &ItemImpl) -> ItemImpl {
    let mut item = lifetimes::without_parameters(original, |item| &mut item.generics);
    make_static(&mut item.self_ty);
    if let Some((path, _)) = &mut item.trait_ {
        make_path_static(path);
    }
    item.generics = bounds::extended(&item.generics, &header_types(&item), Demand::Value);
    item
}

/// The type of an `impl`, and the arguments of its trait.
fn header_types(item: &ItemImpl) -> TokenStream {
    let ty = &item.self_ty;
    let segment = item.trait_.as_ref().map(|(path, _)| last_segment(path));
    quote!(#ty, #segment)
}

/// `#[device]` on an `impl`.
pub(crate) fn implementation(original: &ItemImpl) -> Result<TokenStream> {
    let original_lints = original_lints();
    let lints = twin_lints();
    let Some((path, _)) = &original.trait_ else {
        let twins = inherent_twins(&for_twins(original), false)?;
        return Ok(quote!(#original_lints #original #lints #twins));
    };

    let segment = last_segment(path);
    match segment.ident.to_string().as_str() {
        // The host computes a default while it traces, and `Eq` has no functions.
        "Default" | "Eq" => Ok(original.to_token_stream()),
        name if HOST_TRAITS.contains(&name) || name.ends_with("Iterator") && bounds::twin_of(segment).is_some() => {
            unsupported(segment, &format!("`{name}`; without `#[device]`, this `impl` serves the host"))
        }
        name @ ("PartialEq" | "PartialOrd") if !segment.arguments.is_none() => {
            unsupported(&segment.arguments, &format!("`{name}` with a type argument; compare values of one type"))
        }
        _ if bounds::twin_of(segment).is_some() => {
            let twins = standard_twins(&for_twins(original), false)?;
            Ok(quote!(#original_lints #original #lints const _: () = { #twins };))
        }
        // A `#[device]` trait declares the twins, and has the selectors.
        _ => {
            let ty = &original.self_ty;
            if lifetimes::shows_lifetime(ty) || matches!(strip_parens(ty), Type::Slice(_)) {
                return unsupported(
                    ty,
                    "a trait of your own on what borrows; use an `impl` without a trait, or a function",
                );
            }
            let mut twins = TokenStream::new();
            for function in functions(original)? {
                twins.extend(Method::of(function, &original.generics)?.twin(&function.vis)?);
            }
            let marker = marker();
            let generics = bounds::extended(&original.generics, &header_types(original), Demand::Data);
            let mut whole = ItemImpl { generics, ..original.clone() };
            whole.items.push(ImplItem::Verbatim(quote!(#marker {} #twins)));
            Ok(quote!(#original_lints #whole))
        }
    }
}

/// The same for an `impl` of vulp's own, whose failures are shown at the user's call.
pub(crate) fn of_own_library(original: &ItemImpl) -> Result<TokenStream> {
    let original_lints = original_lints();
    let twins = if original.trait_.is_some() {
        of_foreign_operator(original)?
    } else {
        let twins = inherent_twins(&for_twins(original), true)?;
        let lints = twin_lints();
        quote!(#lints #twins)
    };
    Ok(quote!(#original_lints #original #twins))
}

/// Only the twin of an `impl` of a standard trait.
pub(crate) fn of_foreign_operator(original: &ItemImpl) -> Result<TokenStream> {
    let twins = standard_twins(&for_twins(original), true)?;
    let lints = twin_lints();
    Ok(quote!(#lints const _: () = { #twins };))
}

/// Inherent functions get their twins and selectors in a second `impl`, which may need more bounds.
fn inherent_twins(item: &ItemImpl, is_library: bool) -> Result<TokenStream> {
    let mut twins = TokenStream::new();
    for function in functions(item)? {
        let method = Method { is_library, ..Method::of(function, &item.generics)? };
        twins.extend(method.twin(&function.vis)?);
        twins.extend(method.selectors(&Owner::Impl(&function.vis))?);
    }
    let ty = &item.self_ty;
    let (parameters, _, conditions) = item.generics.split_for_impl();
    Ok(quote!(impl #parameters #ty #conditions { #twins }))
}

/// The tracer has a twin of some of the standard library's traits, which gets an `impl` too.
fn standard_twins(item: &ItemImpl, is_library: bool) -> Result<TokenStream> {
    let (path, _) = item.trait_.as_ref().expect("the caller has looked at the trait");
    let mut members = TokenStream::new();
    for member in &item.items {
        if let ImplItem::Type(ty) = member {
            let mut ty = ty.clone();
            make_static(&mut ty.ty);
            ty.to_tokens(&mut members);
        }
    }
    for function in functions(item)? {
        let method = Method { is_library, ..Method::of(function, &item.generics)? };
        members.extend(standard_twin(&method, path)?);
    }

    let ty = &item.self_ty;
    let segment = last_segment(path);
    let twin = bounds::twin_of(segment);
    let (parameters, _, conditions) = item.generics.split_for_impl();
    let mut code = quote!(impl #parameters #twin for #ty #conditions { #members });
    if let PathArguments::AngleBracketed(list) = &segment.arguments
        && let Some(GenericArgument::Type(source)) = list.args.first()
        && segment.ident == "From"
    {
        code.extend(quote! {
            impl #parameters ::vulp::__private::ops::FromError<#source> for #ty #conditions {
                fn __from_error(__error: ::vulp::__private::Val<#source>) -> ::vulp::__private::Val<Self> {
                    <Self as #twin>::from(__error)
                }
            }
        });
    }
    Ok(code)
}

/// The twin of a function of the standard library's trait at `path`.
fn standard_twin(method: &Method, path: &Path) -> Result<TokenStream> {
    let ItemFn { attrs, sig, .. } = &method.function;
    let mut name = sig.ident.clone();
    let span = name.span();
    let generics = bounds::for_function(sig);
    let arguments = bounds::arguments(&generics);
    let proof = (!method.is_library).then(|| proof::standard_trait(path, &quote!(#name::<#(#arguments),*>)));
    let TwinSignature { mut names, mut parameters, result, .. } = TwinSignature::of(&method.function)?;

    if let Some((_, twin)) = COMPARISONS.iter().find(|(original, _)| name == original) {
        name = Ident::new(twin, span);
        parameters = quote!(#(#names: ::vulp::__private::Val<Self>),*);
        names = names.iter().map(|side| tracer!(span=> refer(#side))).collect();
    } else if last_segment(path).ident == "Ord" {
        return unsupported(&name, "this function in an `impl Ord`; leave it to `cmp`");
    }

    let conditions = &generics.where_clause;
    let body = method.body(names)?;
    Ok(quote!(#(#attrs)* fn #name #generics (#parameters) -> #result #conditions { #proof #body }))
}
