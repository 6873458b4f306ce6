//! Calls of functions, methods and tuple structs. The tracer's modules `dispatch` and `proof` say how they work.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    AngleBracketedGenericArguments, Expr, ExprCall, ExprClosure, ExprMethodCall, ExprPath, Ident, Path, PathArguments,
    QSelf, Result,
};

use crate::arguments::Arguments;
use crate::borrow::{Borrow, collapsed};
use crate::declarations::{can_import, has_host_function};
use crate::expression::strip_parens;
use crate::proof;
use crate::selector::{Selection, method_selector, path_selector, twin_name};
use crate::signature::last_segment;
use crate::translator::{Translator, hygienic, is_capitalised, located, never_run};

/// The functions of the standard library's traits that the tracer has selectors for.
const STANDARD_FUNCTIONS: &[&str] = &[
    "From::from",
    "Into::into",
    "Clone::clone",
    "Default::default",
    "Ord::min",
    "Ord::max",
    "Ord::clamp",
    "Ord::cmp",
    "PartialOrd::partial_cmp",
];

/// Those of `Float` are beside them.
const FLOAT_CONVERSIONS: [&str; 4] = ["from_f32", "from_f64", "to_f32", "to_f64"];

/// Its free functions that have twins, in the tracer's `standard_functions`.
const FREE_FUNCTIONS: &str =
    "swap replace take min max min_by max_by min_by_key max_by_key from_fn zip empty once repeat repeat_n successors";

/// The modules that have those.
const MODULES: [&str; 4] = ["mem", "cmp", "array", "iter"];

/// The variants that the prelude has.
const VARIANTS: [&str; 3] = ["Some", "Ok", "Err"];

/// The methods that give a closure two arguments.
const TAKE_PAIRS: [&str; 8] = ["fold", "rfold", "try_fold", "reduce", "scan", "max_by", "min_by", "is_sorted_by"];

/// The functions that take two.
const BINARY_FUNCTIONS: &[&str] =
    &["min", "max", "cmp", "partial_cmp", "total_cmp", "powf", "atan2", "hypot", "add", "sub", "mul", "div"];

/// The most fields of a tuple that the tracer takes.
const MAX_FIELDS: usize = 12;

/// Whether a call of `name` may make an enum's variant, whose name is no type's.
fn may_be_variant(name: &Ident) -> bool {
    is_capitalised(name) && name != "Self" && !has_host_function(name)
}

/// Whether a reference has `method` itself, so that on a reference to one, Rust looks no further.
fn is_comparison(method: &Ident) -> bool {
    method == "cmp" || method == "partial_cmp"
}

/// The name of what a path's last segment is in, if it has several.
fn owner_name(path: &Path) -> String {
    path.segments.iter().rev().nth(1).map(|segment| segment.ident.to_string()).unwrap_or_default()
}

/// The name of the twin in `standard_functions` that `path` may mean. A device function at that path comes first.
fn free_function(path: &Path) -> Option<Ident> {
    let name = &last_segment(path).ident;
    if name == "from_fn" && owner_name(path) == "iter" {
        return Some(Ident::new("iter_from_fn", name.span()));
    }
    FREE_FUNCTIONS.split_whitespace().any(|own| name == own).then(|| name.clone())
}

/// Whether the spelling says that `function` belongs to a type or a trait, and not to a module.
fn is_associated(function: &ExprPath) -> bool {
    let owner = owner_name(&function.path);
    function.qself.is_some() || is_primitive(&owner) || owner.starts_with(char::is_uppercase)
}

/// `path` without the generic arguments of its last segment, and those.
fn split_generics(path: &Path) -> (Path, PathArguments) {
    let mut path = path.clone();
    let last = path.segments.last_mut().expect("a path has a segment");
    let generics = std::mem::replace(&mut last.arguments, PathArguments::None);
    (path, generics)
}

/// `code`, where `__callee` is the type that holds the twin of the function at `path`. If that has none, it is `fallback`.
fn with_callee(path: &Path, fallback: &TokenStream, code: &TokenStream) -> TokenStream {
    quote_spanned!(path.span()=> { use #fallback as __callee; { use #path as __callee; #code } })
}

/// The `code` for the type that holds the twin of the free function at `path`.
pub(crate) fn with_holder(path: &Path, code: impl FnOnce(TokenStream) -> TokenStream) -> TokenStream {
    let fallback = match free_function(path) {
        Some(standard) => quote!(::vulp::__private::standard_functions::#standard),
        None if !path.is_ident("Self") && can_import(path) => quote!(::vulp::__private::HostFunction),
        None => return code(quote!(#path)),
    };
    with_callee(path, &fallback, &code(quote_spanned!(path.span()=> __callee)))
}

/// A closure that calls `function`, if that is passed on as an argument of `method` and its twin has no path.
///
/// The names say how many arguments it gets. Where they mislead, the closure does not compile.
pub(crate) fn as_closure(function: &ExprPath, method: Option<&Ident>) -> Option<ExprClosure> {
    let name = &last_segment(&function.path).ident;
    let is_among = |name: &Ident, names: &[&str]| names.iter().any(|own| name == own);
    let is_standard_variant =
        is_among(name, &VARIANTS) && ["", "Option", "Result"].contains(&&*owner_name(&function.path));
    let gets_pairs = method.is_some_and(|method| is_among(method, &TAKE_PAIRS));
    // A bare `max` or `repeat` may be the user's own, with any number of parameters.
    let is_standard = free_function(&function.path).is_some()
        && (gets_pairs || MODULES.contains(&owner_name(&function.path).as_str()));
    let is_of_type = name.to_string().starts_with(char::is_lowercase) && is_associated(function);
    if !(is_standard_variant || is_standard || is_of_type) {
        return None;
    }
    let takes_two = is_among(name, BINARY_FUNCTIONS) || gets_pairs;
    let count = if name == "default" { 0 } else { 1 + usize::from(takes_two) };
    let parameters: Vec<_> = ["first", "second"][..count].iter().map(|name| hygienic(name)).collect();
    Some(syn::parse_quote_spanned!(function.span()=> |#(#parameters),*| #function(#(#parameters),*)))
}

impl Translator {
    pub(crate) fn method_call(&mut self, call: &ExprMethodCall) -> Result<TokenStream> {
        let span = call.method.span();
        if call.method == "into_iter" && call.args.is_empty() {
            return self.call_of_into_iter(call);
        }
        let mode = self.temporary("mode");
        let place = self.place_for(&call.receiver, &quote!(#mode))?;
        let arguments = self.arguments(&call.args, Some(&call.method))?;
        let receiver = self.temporary("receiver");
        let lookup = located(self.temporary("lookup"), span);
        let called = self.temporary("called");

        let outer = self.temporary("outer");
        let borrow = self.borrow(&call.receiver);
        let may_be_nested = matches!(borrow, Borrow::Possible | Borrow::Certain) && !is_comparison(&call.method);
        let search = if may_be_nested {
            let reference = collapsed(span, &quote!(#outer));
            quote_spanned!(span=> #reference.start_search())
        } else if borrow.is_possible() {
            quote_spanned!(span=> #outer.start_search())
        } else {
            quote_spanned!(span=> #outer.search_by_value())
        };
        let selector = method_selector(&call.method);
        let generics = &call.turbofish;
        // The search reaches the methods of slices only after an array's last resort.
        if !proof::is_of_slices(&call.method) {
            self.note_selection(&selector, call.args.len(), generics.as_ref());
        }
        let passed = &arguments.passed;
        let select = quote_spanned!(span=> let #called = #lookup.dummy(&mut ::core::option::Option::None).#selector #generics(#receiver, #(#passed),*).selected().0;);
        let mut proof = self.prove_method(call, &lookup, &called, &arguments);
        if may_be_nested {
            proof.extend(proof::outer_references(&call.method, &outer));
        }
        let value = arguments.around(&select, &quote_spanned!(span=> { #proof #called.result() }));
        Ok(quote_spanned!(span=> {
            let #mode = ::core::marker::PhantomData;
            let #outer = (#place).decided().0;
            let (mut #lookup, #receiver) = #search;
            let #receiver = ::vulp::__private::receiver(#mode, #receiver);
            #value
        }))
    }

    /// Notes a call of `selector`, which takes its receiver or the host's function, and then `count` arguments.
    fn note_selection(&mut self, selector: &Ident, count: usize, generics: Option<&AngleBracketedGenericArguments>) {
        if !self.selections.iter().any(|known| known.selector == *selector) {
            let generics = generics.iter().flat_map(|list| list.args.clone()).collect();
            self.selections.push(Selection { selector: selector.clone(), argument_count: 1 + count, generics });
        }
    }

    /// `values.into_iter()`, which is another function for a reference than for what that refers to.
    fn call_of_into_iter(&mut self, call: &ExprMethodCall) -> Result<TokenStream> {
        let ExprMethodCall { receiver, method, .. } = call;
        let span = method.span();
        let value = self.value(receiver)?;
        let [values, items] = ["values", "items"].map(hygienic);
        let proof = never_run(&tracer!(span=> expect(#items, ::vulp::__private::typed(#values).#method());));
        Ok(
            quote_spanned!(span=> { let #values = #value; let #items = ::vulp::__private::into_iter(#values); #proof #items }),
        )
    }

    pub(crate) fn call(&mut self, call: &ExprCall) -> Result<TokenStream> {
        let function = match strip_parens(&call.func) {
            Expr::Path(function) if self.local(function).is_none() => function,
            _ => return self.closure_call(call),
        };
        if VARIANTS.iter().any(|name| last_segment(&function.path).ident == name) {
            let fields: Vec<_> = call.args.iter().enumerate().map(|(index, field)| (index.into(), field)).collect();
            return self.structure(&function.path, &fields, None);
        }
        let arguments = self.arguments(&call.args, None)?;
        Ok(self.call_by_path(function, &arguments))
    }

    /// The value of `expression`, where a function may be passed on or named.
    pub(crate) fn value_or_function(&mut self, expression: &Expr) -> Result<TokenStream> {
        self.function_value(expression).map_or_else(|| self.value(expression), Ok)
    }

    /// The value of `expression`, if by its spelling it may be a free function. It may still be a constant.
    pub(crate) fn function_value(&mut self, expression: &Expr) -> Option<TokenStream> {
        let Expr::Path(path) = strip_parens(expression) else { return None };
        let name = &last_segment(&path.path).ident;
        if self.local(path).is_some()
            || !name.to_string().starts_with(char::is_lowercase)
            || is_associated(path)
            || self.constants.contains(name)
        {
            return None;
        }
        if let Some(name) = path.path.get_ident() {
            self.note_free(name);
        }
        let value = tracer!(path.span()=> named(&#path, __callee::__call));
        Some(with_callee(&split_generics(&path.path).0, &quote!(::vulp::__private::NoTwin), &value))
    }

    /// The call of `function`'s twin.
    ///
    /// The function's *owner* is its path without the last segment. Whether that is a type, a trait or a module is told
    /// by how it is spelled. Where that is wrong, the call does not compile.
    pub(crate) fn call_by_path(&mut self, function: &ExprPath, arguments: &Arguments) -> TokenStream {
        let span = function.span();
        let (path, generics) = split_generics(&function.path);
        let name = last_segment(&path).ident.clone();
        let owner_name = owner_name(&path);
        let owner = path.segments.iter().take(path.segments.len() - 1);
        let colon = &path.leading_colon;
        let owner = quote!(#colon #(#owner)::*);
        let [host, receiver, called] = ["host", "owner", "called"].map(|name| located(hygienic(name), span));
        let passed = &arguments.passed;

        // The function that the twin stands for, and the value that has its selector.
        let mut original = quote!(#function);
        let methods = match &function.qself {
            _ if STANDARD_FUNCTIONS.contains(&format!("{owner_name}::{name}").as_str()) => tracer!(span=> any_type()),
            Some(QSelf { ty, as_token: Some(_), .. }) => {
                let twin = twin_name(&name);
                let call = quote_spanned!(span=> let #called = <#ty as #owner>::#twin #generics(#(#passed),*););
                return arguments.around(&call, &quote!(#called));
            }
            Some(QSelf { ty, .. }) => quote_spanned!(span=> <#ty>::__methods().usable().0),
            None if owner_name == "Float" => {
                quote_spanned!(span=> ({ use ::vulp::__private::Float as _; #owner::__float_methods() }))
            }
            None if is_primitive(&owner_name) => {
                // A module may have this name too, and then the host looks there first.
                original = quote_spanned!(span=> <#owner>::#name #generics);
                quote_spanned!(span=> <#owner>::__methods().usable().0)
            }
            None if owner_name.starts_with(char::is_uppercase) => quote_spanned!(span=> #owner::__methods().usable().0),
            None if generics.is_none() && passed.len() <= MAX_FIELDS && may_be_variant(&name) => {
                let call = quote_spanned! {span=>
                    let #called = ::vulp::__private::capitalised(|#host| match #host { #path { .. } => (), _ => () })
                        .constructor().0.__construct(#function, (#(#passed,)*));
                };
                return arguments.around(&call, &quote_spanned!(span=> #called.result()));
            }
            // A free function, or a tuple struct if it is capitalised.
            None => {
                if !is_capitalised(&name) {
                    self.callees.push(path.clone());
                }
                let entry = Ident::new("__call", name.span());
                let call = with_holder(
                    &path,
                    |holder| quote_spanned!(span=> #holder::#entry #generics(#function, #(#passed),*)),
                );
                return arguments.around(&quote!(let #called = #call;), &quote_spanned!(span=> #called.result()));
            }
        };

        let selector = path_selector(&name);
        // The selectors of the standard library's traits are found in the same turn as a last resort.
        if !STANDARD_FUNCTIONS.iter().any(|standard| standard.ends_with(&format!("::{name}")))
            && !FLOAT_CONVERSIONS.iter().any(|own| name == own)
        {
            let list = if let PathArguments::AngleBracketed(list) = &generics { Some(list) } else { None };
            self.note_selection(&selector, passed.len(), list);
        }
        let selected = Ident::new("selected", name.span());
        let proof = proof::associated_function(function, &host, &called, arguments);
        let call = quote_spanned! {span=>
            let #host = #original;
            let mut #receiver = #methods;
            let #called = #receiver.#selector #generics(#host, #(#passed),*).#selected().0;
        };
        arguments.around(&call, &quote_spanned!(span=> { #proof #called.result() }))
    }
}

pub(crate) fn is_primitive(name: &str) -> bool {
    matches!(name, "bf16" | "bool")
        || matches!(name.strip_prefix(['f', 'i', 'u']), Some("8" | "16" | "32" | "64" | "128" | "size"))
}
