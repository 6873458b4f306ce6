//! How a launch gives a kernel each kind of parameter.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Fields, Generics, Lifetime, Result, Type};

use crate::borrow::Borrow;
use crate::bounds;
use crate::data::Definition;
use crate::lifetimes::{has_impl_trait, make_static, shows_lifetime};
use crate::place::member_key;
use crate::signature::{check_type, last_segment, strip_parens, twin_lints, unsupported};

/// vulp's own types that hide a lifetime.
const BORROWING_TYPES: [&str; 2] = ["View", "ViewMut"];

/// For how long a `Call` borrows its buffers.
pub(crate) fn lifetime() -> Lifetime {
    Lifetime::new("'buffers", Span::call_site())
}

/// The code for one of a kernel's parameters, or for a field of one.
pub(crate) struct Parameter {
    /// The type that a launch is given.
    pub argument: TokenStream,
    /// The parameter's own, with each lifetime `'static`.
    plain: Type,
    kind: Kind,
    /// What must hold for its code to compile.
    condition: TokenStream,
}

enum Kind {
    /// A reference, with the `Call`'s function that takes its buffer, its value in the twin, and the buffer's type.
    Buffer {
        bind: TokenStream,
        traced: TokenStream,
        buffer: TokenStream,
    },
    /// What the trait `Parameter` must tell.
    MayBorrow,
    Data,
}

/// Whether `ty` may be a struct of references. A type that has one of `generics` in it must show that by a lifetime,
/// since rustc infers no type parameter through the trait that tells.
fn may_borrow(ty: &Type, generics: &Generics) -> bool {
    let Type::Path(path) = strip_parens(ty) else { return false };
    let is_generic = bounds::arguments(generics).iter().any(|name| bounds::mentions(ty.to_token_stream(), name));
    let is_known = shows_lifetime(ty) || BORROWING_TYPES.iter().any(|name| last_segment(&path.path).ident == name);
    let is_associated = path.qself.is_some() || bounds::arguments(generics).contains(&&path.path.segments[0].ident);
    is_known || !(is_generic || is_associated) && Borrow::of(ty).is_possible()
}

impl Parameter {
    /// For one of type `ty`, in an item that has `generics`.
    pub(crate) fn new(ty: &Type, generics: &Generics) -> Result<Self> {
        check_type(ty)?;
        if has_impl_trait(ty) {
            return unsupported(ty, "`impl Trait` as a kernel's parameter; name a type parameter, as in `<T: Float>`");
        }
        let span = ty.span();
        let lifetime = lifetime();
        let mut plain = strip_parens(ty).clone();
        make_static(&mut plain);
        if let Type::Reference(reference) = &plain {
            let mutability = &reference.mutability;
            let refer = if mutability.is_some() { quote!(refer_mut) } else { quote!(refer) };
            let (element, bind, place) = match strip_parens(&reference.elem) {
                Type::Slice(slice) => (&*slice.elem, quote!(__buffer), quote!(buffer_parameter)),
                element => (element, quote!(__element), quote!(element_parameter)),
            };
            let buffer = quote_spanned!(span=> ::vulp::Buffer<#element>);
            let traced = tracer!(span=> #refer(::vulp::__private::#place()));
            return Ok(Self {
                argument: quote_spanned!(span=> &#lifetime #mutability #buffer),
                condition: quote!(#element: ::vulp::__private::Data),
                kind: Kind::Buffer { bind, traced, buffer },
                plain,
            });
        }
        if may_borrow(ty, generics) {
            return Ok(Self {
                argument: quote_spanned!(span=> <#plain as ::vulp::KernelParameter>::Argument<#lifetime>),
                condition: quote!(#plain: ::vulp::KernelParameter<Traced = #plain>),
                kind: Kind::MayBorrow,
                plain,
            });
        }
        Ok(Self { argument: quote!(#ty), condition: quote!(#ty: ::vulp::__private::Data), kind: Kind::Data, plain })
    }

    /// A statement that has the error for a type which no kernel can take. Where the signature has one too, they are
    /// identical, so rustc shows it once.
    pub(crate) fn check(&self) -> TokenStream {
        let plain = &self.plain;
        let span = plain.span();
        match &self.kind {
            Kind::Buffer { buffer, .. } => quote_spanned!(span=> let _: &#buffer;),
            Kind::MayBorrow => quote_spanned!(span=> let _: <#plain as ::vulp::KernelParameter>::Argument<'_>;),
            Kind::Data => quote_spanned!(span=> let _ = ::vulp::__private::parameter::<#plain>;),
        }
    }

    /// The tracer's `Declared` for it. After a [`check`](Self::check), that may be behind its gate.
    fn declared(&self, is_checked: bool) -> TokenStream {
        let plain = &self.plain;
        let gate = is_checked.then(|| quote_spanned!(plain.span()=> .if_usable().0));
        tracer!(plain.span()=> declared::<#plain>() #gate)
    }

    /// A statement that adds `argument` to `call`, which is a `&mut Call`.
    pub(crate) fn bind(&self, call: &TokenStream, argument: &TokenStream, is_checked: bool) -> TokenStream {
        let declared = self.declared(is_checked);
        let span = self.plain.span();
        let added = match &self.kind {
            Kind::Buffer { bind, .. } => quote_spanned!(span=> ::vulp::Call::#bind(#call, #declared.pass(#argument))),
            Kind::MayBorrow => {
                quote_spanned!(span=> ::vulp::KernelParameter::bind_declared(#declared, #call, #argument))
            }
            Kind::Data => quote_spanned!(span=> ::vulp::Call::__value(#call, #declared.pass(#argument))),
        };
        quote!(#added;)
    }

    /// Its value in the twin.
    pub(crate) fn traced(&self, is_checked: bool) -> TokenStream {
        let declared = self.declared(is_checked);
        let span = self.plain.span();
        let value = match &self.kind {
            Kind::Buffer { traced, .. } => traced.clone(),
            Kind::MayBorrow => quote_spanned!(span=> ::vulp::KernelParameter::trace_declared(#declared)),
            Kind::Data => tracer!(span=> parameter()),
        };
        quote_spanned!(span=> #declared.traced(#value))
    }
}

/// For a struct `Name` that has a lifetime: `NameOnDevice`, which has a buffer for each of its references.
pub(crate) fn on_device(original: &DeriveInput, definition: &Definition) -> Option<TokenStream> {
    let Data::Struct(structure) = &definition.input.data else { return None };
    original.generics.lifetimes().next()?;
    let lifetime = lifetime();
    let generics = definition.generics(&bounds::value());
    let own = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let mut conditions = quote!(#(#own,)*);
    let mut declarations = Vec::new();
    let mut bindings = TokenStream::new();
    let mut traced = Vec::new();
    for (member, field) in structure.fields.members().zip(&structure.fields) {
        let parameter = Parameter::new(&field.ty, &generics).ok()?;
        let Parameter { argument, condition, .. } = &parameter;
        // With `for<…>`, a field that no launch can give matters only if one tries.
        conditions.extend(quote!(for<'any> #condition,));
        let documentation = field.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
        let syn::Field { vis, ident, colon_token, .. } = field;
        declarations.push(quote!(#(#documentation)* #vis #ident #colon_token #argument));
        bindings.extend(parameter.bind(&quote!(__call), &quote!(__argument.#member), false));
        let value = parameter.traced(false);
        let key = member_key(&member);
        traced.push(quote!((#key, #value.id())));
    }

    let DeriveInput { vis, ident, .. } = original;
    let name = format_ident!("{ident}OnDevice");
    let about =
        format!("What a launch takes for a kernel's [`{ident}`]: the same fields, with a buffer for each reference.");
    let parameters = &generics.params;
    let body = match structure.fields {
        Fields::Named(_) => quote!(where #conditions { #(#declarations),* }),
        _ => quote!((#(#declarations),*) where #conditions;),
    };
    let (parameters_without_defaults, _, _) = generics.split_for_impl();
    let arguments = bounds::arguments(&generics);
    let ty = &definition.ty;
    let elided = original.generics.lifetimes().map(|_| quote!('_));
    let lints = twin_lints();
    Some(quote! {
        #[doc = #about]
        #lints
        #vis struct #name<#lifetime, #parameters> #body

        #lints
        impl #parameters_without_defaults ::vulp::KernelParameter for #ident<#(#elided,)* #(#arguments),*> where #conditions {
            type Argument<#lifetime> = #name<#lifetime, #(#arguments),*>;
            type Traced = #ty;

            fn bind<#lifetime>(__call: &mut ::vulp::Call<#lifetime>, __argument: Self::Argument<#lifetime>) {
                #bindings
            }

            fn trace() -> ::vulp::__private::Val<#ty> {
                ::vulp::__private::Variant::at(0).build(&[#(#traced),*], ::core::option::Option::None)
            }
        }
    })
}
