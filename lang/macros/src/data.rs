//! `#[device]` on a struct or an enum, which makes it a `Value`, and `Data` too unless it holds references or closures.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{ConstParam, Data, DeriveInput, Fields, GenericParam, Generics, Ident, Item, Member, Path, Result, Type};

use crate::lifetimes::{self, shows_lifetime};
use crate::place::member_key;
use crate::selector::path_selector;
use crate::signature::{check_type, refuse_cfg, twin_lints, unsupported};
use crate::{bounds, comparisons, parameter};

/// A struct or an enum, with each lifetime `'static`.
pub(crate) struct Definition {
    pub input: DeriveInput,
    /// With its generic arguments.
    pub ty: TokenStream,
    /// A struct has one.
    pub variants: Vec<Variant>,
    /// Whether it is known to have no `Clone` that is written by hand.
    clones_by_fields: bool,
}

pub(crate) struct Variant {
    /// `Self` or `Self::Name`.
    pub path: TokenStream,
    pub fields: Vec<Field>,
    /// Its name, if it is called to make a value.
    constructor: Option<Ident>,
}

pub(crate) struct Field {
    pub member: Member,
    pub ty: Type,
    /// Its variable in [`Variant::pattern`].
    variable: Ident,
}

impl Variant {
    fn new(path: TokenStream, name: &Ident, fields: &Fields) -> Result<Self> {
        refuse_cfg(fields.to_token_stream())?;
        let mut own = Vec::new();
        for (index, (member, field)) in fields.members().zip(fields).enumerate() {
            check_type(&field.ty)?;
            own.push(Field { member, ty: field.ty.clone(), variable: format_ident!("__field{index}") });
        }
        Ok(Self { path, fields: own, constructor: matches!(fields, Fields::Unnamed(_)).then(|| name.clone()) })
    }

    /// What `code` gives for each field.
    fn each(&self, code: impl Fn(&Field) -> TokenStream) -> Vec<TokenStream> {
        self.fields.iter().map(code).collect()
    }

    /// A literal or a pattern, with what `code` gives for each field.
    fn with(&self, code: impl Fn(&Field) -> TokenStream) -> TokenStream {
        let path = &self.path;
        let members = self.fields.iter().map(|field| &field.member);
        let values = self.each(code);
        quote!(#path { #(#members: #values),* })
    }

    fn pattern(&self) -> TokenStream {
        self.with(|field| field.variable.to_token_stream())
    }
}

impl Field {
    /// The start of a call of a function that its type has from the tracer's trait `name`.
    fn via(&self, name: &str) -> TokenStream {
        let ty = &self.ty;
        let name = Ident::new(name, ty.span());
        quote_spanned!(ty.span()=> <#ty as ::vulp::__private::#name>)
    }
}

/// `#[device]` on a struct or an enum.
pub(crate) fn expand(item: &Item) -> Result<TokenStream> {
    let original: DeriveInput = syn::parse2(item.to_token_stream())?;
    let definition = Definition::new(&original, &original.ident.clone().into())?;
    let implementations = definition.implementations();
    let constructors = definition.constructors();
    let on_device = parameter::on_device(&original, &definition);
    let lints = twin_lints();
    Ok(quote!(#item #on_device #lints const _: () = { #implementations #constructors };))
}

/// The same for the type at `path`, which another crate has, and which `item` describes.
pub(crate) fn foreign(item: &Item, path: &Path) -> Result<TokenStream> {
    let definition = Definition::new(&syn::parse2(item.to_token_stream())?, path)?;
    let implementations = Definition { clones_by_fields: true, ..definition }.implementations();
    let lints = twin_lints();
    Ok(quote!(#lints const _: () = { #implementations };))
}

impl Definition {
    fn new(original: &DeriveInput, path: &Path) -> Result<Self> {
        let input = lifetimes::without_parameters(original, |input| &mut input.generics);
        let variants = match &input.data {
            Data::Struct(structure) => vec![Variant::new(quote!(Self), &input.ident, &structure.fields)?],
            Data::Enum(enumeration) if !enumeration.variants.is_empty() => {
                refuse_cfg(enumeration.variants.to_token_stream())?;
                let variant = |syn::Variant { ident, fields, .. }: &syn::Variant| {
                    Variant::new(quote!(Self::#ident), ident, fields)
                };
                enumeration.variants.iter().map(variant).collect::<Result<_>>()?
            }
            _ => return unsupported(&input.ident, "an enum without variants"),
        };
        let lifetimes = original.generics.lifetimes().map(|_| quote!('static));
        let arguments = bounds::arguments(&input.generics);
        let clones_by_fields = comparisons::derive_of(&input.attrs, "Clone").is_some();
        Ok(Self { ty: quote!(#path<#(#lifetimes,)* #(#arguments),*>), input, variants, clones_by_fields })
    }

    pub(crate) fn is_enum(&self) -> bool {
        matches!(self.input.data, Data::Enum(_))
    }

    /// Whether it is an enum without fields, which a kernel has as the variant's index.
    pub(crate) fn is_bare(&self) -> bool {
        self.is_enum() && self.fields().next().is_none()
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = &Field> {
        self.variants.iter().flat_map(|variant| &variant.fields)
    }

    fn is_closure(&self, ty: &Type) -> bool {
        bounds::is_closure(ty, &self.input.generics)
    }

    /// Its generics, with `bound` on each type parameter that is no closure.
    pub(crate) fn generics(&self, bound: &syn::TypeParamBound) -> Generics {
        let mut generics = self.input.generics.clone();
        for parameter in generics.type_params_mut() {
            let name = &parameter.ident;
            let is_closure = self.is_closure(&syn::parse_quote!(#name));
            parameter.bounds.push(if is_closure { syn::parse_quote!('static) } else { bound.clone() });
        }
        generics
    }

    fn implementations(&self) -> TokenStream {
        let is_data = !self.fields().any(|field| shows_lifetime(&field.ty) || self.is_closure(&field.ty));
        let data = is_data.then(|| self.data());
        let cast = self.is_bare().then(|| self.cast());
        let value = self.value();
        let comparisons = comparisons::derived(self);
        let members = (!self.is_enum()).then(|| self.members());
        quote!(#value #members #data #cast #comparisons)
    }

    /// Lets kernels take a struct's fields.
    fn members(&self) -> TokenStream {
        let ty = &self.ty;
        let (parameters, _, conditions) = self.input.generics.split_for_impl();
        let keys = self.fields().map(|field| member_key(&field.member));
        let positions = 0_usize..;
        let member = |(key, position)| {
            quote!(impl #parameters ::vulp::__private::HasField<#key> for #ty #conditions {
                const POSITION: ::core::primitive::usize = #position;
            })
        };
        keys.zip(positions).map(member).collect()
    }

    /// The code `form`, which also tells the tracer's module `cloning` of a `Clone` that may be written by hand.
    fn noting_clone(&self, form: TokenStream) -> TokenStream {
        if self.clones_by_fields {
            return form;
        }
        // Only some arguments may give a generic type a `Clone`.
        let is_generic = !self.input.generics.params.is_empty();
        quote!({
            use ::vulp::__private::{Known as __Known, NotKnown as _};
            let __may_have_own = !<__Known<Self>>::IS_COPY && (#is_generic || <__Known<Self>>::IS_CLONE);
            ::vulp::__private::noting_clone::<Self>(#form, __may_have_own)
        })
    }

    fn value(&self) -> TokenStream {
        let form = |field: &Field| {
            let ty = field.via("Value");
            if self.is_closure(&field.ty) { quote!(__Form::closure()) } else { quote!(#ty::__form()) }
        };
        let constant = |field: &Field| {
            let Field { variable, .. } = field;
            let ty = field.via("Value");
            if self.is_closure(&field.ty) {
                quote!(__Constant::refused(&__Form::closure()))
            } else {
                quote!(#ty::__constant(#variable))
            }
        };
        let dummy = |field: &Field| {
            let ty = field.via("Value");
            if self.is_closure(&field.ty) { quote!(::vulp::__private::dummy_closure()) } else { quote!(#ty::__dummy()) }
        };

        let mut forms = Vec::new();
        let mut constants = Vec::new();
        for (index, variant) in self.variants.iter().enumerate() {
            let fields = variant.each(form);
            forms.push(quote!(__Form::of_fields(::std::vec![#(#fields),*])));
            let fields = variant.each(constant);
            constants.push(match (self.is_enum(), self.is_bare()) {
                (false, _) => quote!(__Constant::of_fields(::std::vec![#(#fields),*])),
                (true, false) => quote!(__Constant::of_variant::<Self>(#index, ::std::vec![#(#fields),*])),
                (true, true) => quote!(::vulp::__private::Value::__constant(&(#index as ::core::primitive::u32))),
            });
        }
        let tag = quote!(<::core::primitive::u32 as ::vulp::__private::Value>::__form());
        let form = match (self.is_enum(), self.is_bare()) {
            (false, _) => forms[0].clone(),
            (true, false) => quote!(__Form::of_fields(::std::vec![#tag, #(#forms),*])),
            (true, true) => tag,
        };
        let form = self.noting_clone(form);
        let note = (!self.clones_by_fields).then(|| quote!(let _ = <Self as ::vulp::__private::Value>::__form();));

        let patterns: Vec<_> = self.variants.iter().map(Variant::pattern).collect();
        let is_unit =
            self.variants.iter().map(|variant| variant.fields.is_empty() && self.is_enum() && !self.is_bare());
        let dummies: Vec<_> = self.variants.iter().map(|variant| variant.with(dummy)).collect();
        // A dummy of a variant that refers to another of its kind would never be finished.
        let is_own = |field: &Field| {
            ["Self", &self.input.ident.to_string()]
                .iter()
                .any(|name| lifetimes::has_token(field.ty.to_token_stream(), &|token| token.to_string() == *name))
        };
        let first = &dummies[self.variants.iter().position(|variant| !variant.fields.iter().any(is_own)).unwrap_or(0)];
        let indices = 0..dummies.len();
        let keys =
            self.variants.iter().map(|variant| variant.each(|field| member_key(&field.member).to_token_stream()));
        let keys = keys.map(|keys| quote!(&[#(#keys),*]));
        let types = self.variants.iter().map(|Variant { path, constructor, .. }| match constructor {
            Some(_) => quote!(::core::option::Option::Some(::core::any::Any::type_id(&#path))),
            None => quote!(::core::option::Option::None),
        });
        let constructors = self.variants.iter().any(|variant| variant.constructor.is_some()).then(|| {
            quote!(
                fn __constructors() -> ::std::vec::Vec<::core::option::Option<::core::any::TypeId>> {
                    ::std::vec![#(#types),*]
                }
            )
        });
        let is_enum = self.is_enum();
        let ty = &self.ty;
        let generics = self.generics(&bounds::value());
        let (parameters, _, conditions) = generics.split_for_impl();
        let (unbound, _, own_conditions) = self.input.generics.split_for_impl();
        quote! {
            use ::vulp::__private::{Constant as __Constant, Form as __Form};

            impl #unbound ::vulp::__private::Owned for #ty #own_conditions {}
            impl #unbound ::vulp::__private::NotFloat for #ty #own_conditions {}

            impl #parameters ::vulp::__private::Value for #ty #conditions {
                fn __form() -> __Form {
                    const { ::core::assert!(!::core::mem::needs_drop::<Self>(), "kernels do not support `Drop`") };
                    #form
                }

                fn __constant(&self) -> __Constant {
                    #note
                    match self { #(#patterns => #constants),* }
                }

                fn __is_unit_variant(&self) -> ::core::primitive::bool {
                    match self { #(#patterns => #is_unit),* }
                }

                fn __dummy() -> Self {
                    #first
                }
            }

            impl #parameters ::vulp::__private::Fields for #ty #conditions {
                const KEYS: &'static [&'static [::core::primitive::u64]] = &[#(#keys),*];
                const IS_ENUM: ::core::primitive::bool = #is_enum;

                fn __variant(__index: ::core::primitive::usize) -> Self {
                    match __index { #(#indices => #dummies,)* _ => <Self as ::vulp::__private::Value>::__dummy() }
                }

                #constructors
            }
        }
    }

    /// In an enum, the index comes first, and the fields of all other variants are zeros.
    fn data(&self) -> TokenStream {
        let mut flatten = TokenStream::new();
        let mut unflatten = TokenStream::new();
        let numbers: Vec<_> = (0_u64..).take(self.variants.len()).collect();
        if self.is_enum() {
            let paths = self.variants.iter().map(|variant| &variant.path);
            flatten = quote!(__sink(match self { #(#paths { .. } => #numbers),* }););
            unflatten = quote!(let __tag = __source(););
        }

        let values: Vec<_> = numbers.iter().map(|number| format_ident!("__variant{number}")).collect();
        for (variant, name) in self.variants.iter().zip(&values) {
            let types = variant.each(|field| field.via("Data"));
            let variables = variant.each(|field| field.variable.to_token_stream());
            let dummies = variant.each(|field| field.via("Value"));
            let pattern = variant.pattern();
            let zeros = self
                .is_enum()
                .then(|| quote!(_ => { #(#types::__flatten(&#dummies::__dummy(), &mut |_| __sink(0));)* }));
            flatten.extend(quote!(match self { #pattern => { #(#types::__flatten(#variables, __sink);)* } #zeros }));
            let value = variant.with(|field| {
                let ty = field.via("Data");
                quote!(#ty::__unflatten(__source))
            });
            unflatten.extend(quote!(let #name = #value;));
        }
        let (last, others) = values.split_last().expect("there is a variant");
        unflatten.extend(if self.is_enum() {
            quote!(match __tag { #(#numbers => #others,)* _ => #last })
        } else {
            quote!(#last)
        });

        let ty = &self.ty;
        let generics = self.generics(&bounds::data());
        let (parameters, _, conditions) = generics.split_for_impl();
        quote! {
            impl #parameters ::vulp::__private::Data for #ty #conditions {
                fn __flatten(&self, __sink: &mut impl ::core::ops::FnMut(::core::primitive::u64)) {
                    #flatten
                }

                fn __unflatten(__source: &mut impl ::core::ops::FnMut() -> ::core::primitive::u64) -> Self {
                    #unflatten
                }
            }
        }
    }

    /// `as`, on an enum without fields.
    fn cast(&self) -> Option<TokenStream> {
        let Data::Enum(enumeration) = &self.input.data else { return None };
        if !enumeration.variants.iter().all(|variant| matches!(variant.fields, Fields::Unit)) {
            return None;
        }
        let ty = &self.ty;
        let (parameters, _, conditions) = self.input.generics.split_for_impl();
        let paths = self.variants.iter().map(|variant| &variant.path);
        Some(quote! {
            impl #parameters ::vulp::__private::Cast for #ty #conditions {
                fn cast<__To: ::vulp::__private::Scalar>(__value: ::vulp::__private::Val<Self>) -> ::vulp::__private::Val<__To> {
                    ::vulp::__private::discriminant(__value, &[#(#paths as ::core::primitive::i64),*])
                }
            }
        })
    }

    /// The twins of `Name(a, b)` and of `Name::Variant(a, b)`.
    fn constructors(&self) -> TokenStream {
        let mut items = TokenStream::new();
        let mut functions = TokenStream::new();
        for (index, variant) in self.variants.iter().enumerate() {
            let Some(name) = &variant.constructor else { continue };
            let declared = variant.each(|Field { variable, ty, .. }| quote!(#variable: ::vulp::__private::Val<#ty>));
            let keys = variant.each(|field| member_key(&field.member).to_token_stream());
            let values = variant.each(|field| field.variable.to_token_stream());
            let fields = quote!(&[#((#keys, #values.id())),*]);
            let whole = quote!(::vulp::__private::Variant::at(#index).build(#fields, ::core::option::Option::None));
            if self.is_enum() {
                let selector = path_selector(name);
                functions.extend(quote! {
                    #[doc(hidden)]
                    pub fn #selector(&self, _: impl ::core::marker::Sized, #(#declared),*)
                        -> ::vulp::__private::Called<Self, (), ::vulp::__private::Preferred<::vulp::__private::ByValue>>
                    {
                        ::vulp::__private::Called::new(#whole)
                    }
                });
            } else {
                (items, functions) = self.struct_constructor(&declared, &whole);
            }
        }
        let ty = &self.ty;
        let generics = self.generics(&bounds::value());
        let (parameters, _, conditions) = generics.split_for_impl();
        quote!(#items impl #parameters #ty #conditions { #functions })
    }

    /// A helper type, and the function `__call`, which has these parameters and gives `whole`.
    ///
    /// It serves the calls that the tracer's `constructor` does not, such as `Self(a)` and `Name::<T>(a)`. The caller
    /// cannot tell a tuple struct from a function, so it puts the `::<…>` on `__call`. That therefore has generic
    /// parameters of its own, which a bound equates with the struct's.
    fn struct_constructor(&self, parameters: &[TokenStream], whole: &TokenStream) -> (TokenStream, TokenStream) {
        let mut declared = Vec::new();
        let mut names = Vec::new();
        // A struct must use its type parameters.
        let mut held = Vec::new();
        for (index, parameter) in self.input.generics.params.iter().enumerate() {
            let name = format_ident!("__P{index}");
            if let GenericParam::Const(ConstParam { ty, .. }) = parameter {
                declared.push(quote!(const #name: #ty));
            } else {
                declared.push(quote!(#name));
                held.push(name.clone());
            }
            names.push(name);
        }

        let arguments = bounds::arguments(&self.input.generics);
        let function = quote! {
            #[doc(hidden)]
            pub fn __call<#(#declared),*>(__host: impl ::core::marker::Sized, #(#parameters),*)
                -> ::vulp::__private::Called<Self, (), (), impl ::core::marker::Sized>
            where
                __Arguments<#(#names),*>: ::vulp::__private::Same<__Arguments<#(#arguments),*>>,
            {
                ::vulp::__private::Called::instead_of(__host, Self, #whole)
            }
        };
        (quote!(pub struct __Arguments<#(#declared),*>(#(#held),*);), function)
    }
}
