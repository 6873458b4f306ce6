//! Calls of functions, methods and tuple structs. The tracer's modules `dispatch` and `proof` say how they work.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprMethodCall, ExprPath, PathArguments, QSelf, Result};

use crate::expression::strip_parens;
use crate::proof;
use crate::selector::{method_selector, path_selector, twin_name};
use crate::signature::unsupported;
use crate::translator::{Translator, hygienic, is_capitalised};

/// The functions of the standard library's traits that the tracer has selectors for.
const STANDARD_FUNCTIONS: [&str; 7] =
    ["From::from", "Into::into", "Clone::clone", "Default::default", "Ord::min", "Ord::max", "Ord::clamp"];

impl Translator {
    pub(crate) fn method_call(&mut self, call: &ExprMethodCall) -> Result<TokenStream> {
        let span = call.method.span();
        let place = self.place(&call.receiver)?;
        let borrow = self.borrow(&call.receiver);
        let arguments = self.values(&call.args)?;
        let receiver = self.temporary("receiver");
        let lookup = self.temporary("lookup");
        let called = self.temporary("called");

        let mode = borrow.mode();
        let (new_lookup, pointee) = if borrow.is_possible() {
            (quote_spanned!(span=> #receiver.into_lookup::<#mode>()), quote_spanned!(span=> #receiver.pointee()))
        } else {
            (tracer!(span=> lookup::<_, #mode>(#receiver)), quote!(#receiver))
        };
        let selector = method_selector(&call.method);
        let generics = &call.turbofish;
        let proof = self.prove_method(call, &lookup, &called);
        Ok(quote_spanned!(span=> {
            let #receiver = #place;
            let mut #lookup = #new_lookup;
            let #called = #lookup.dummy().#selector #generics(::vulp::__private::receiver(#pointee), #(#arguments),*);
            #proof
            ::vulp::__private::result(#called)
        }))
    }

    pub(crate) fn call(&mut self, call: &ExprCall) -> Result<TokenStream> {
        let Expr::Path(function) = strip_parens(&call.func) else {
            return unsupported(&call.func, "calling anything but a `#[device]` function by its name");
        };
        let arguments = self.values(&call.args)?;
        Ok(self.call_by_path(function, &arguments))
    }

    /// The call of `function`'s twin.
    ///
    /// The function's *owner* is its path without the last segment. Whether that is a type, a trait or a module is told
    /// by how it is spelled. Where that is wrong, the call does not compile.
    pub(crate) fn call_by_path(&mut self, function: &ExprPath, arguments: &[TokenStream]) -> TokenStream {
        let span = function.span();
        let mut path = function.path.clone();
        let last = path.segments.last_mut().expect("a path has a segment");
        let name = last.ident.clone();
        let generics = std::mem::replace(&mut last.arguments, PathArguments::None);

        let owner: Vec<_> = path.segments.iter().take(path.segments.len() - 1).collect();
        let owner_name = owner.last().map(|segment| segment.ident.to_string()).unwrap_or_default();
        let colon = &path.leading_colon;
        let owner = quote!(#colon #(#owner)::*);

        // The function that the twin stands for, and the value that has its selector.
        let mut original = quote!(#function);
        let methods = match &function.qself {
            _ if STANDARD_FUNCTIONS.contains(&format!("{owner_name}::{name}").as_str()) => tracer!(span=> any_type()),
            Some(QSelf { ty, as_token: Some(_), .. }) => {
                let twin = twin_name(&name);
                return quote_spanned!(span=> <#ty as #owner>::#twin #generics(#(#arguments),*));
            }
            Some(QSelf { ty, .. }) => quote_spanned!(span=> <#ty>::__methods()),
            None if owner_name == "Float" => {
                quote_spanned!(span=> ({ use ::vulp::__private::Float as _; #owner::__float_methods() }))
            }
            None if is_primitive(&owner_name) => {
                // A module may have this name too, and then the host looks there first.
                original = quote_spanned!(span=> <#owner>::#name #generics);
                quote_spanned!(span=> <#owner>::__methods())
            }
            None if owner_name.starts_with(char::is_uppercase) => quote_spanned!(span=> #owner::__methods()),
            // A free function, or a tuple struct if it is capitalised.
            None => {
                if !is_capitalised(&name) {
                    self.callees.push(path.clone());
                }
                return tracer!(span=> result(#path::__call #generics(#function, #(#arguments),*)));
            }
        };

        let [host, receiver, called] = ["host", "owner", "called"].map(hygienic);
        let selector = path_selector(&name);
        let proof = proof::associated_function(function, &host, &called, arguments.len());
        quote_spanned!(span=> {
            let #host = #original;
            let mut #receiver = #methods;
            let #called = #receiver.#selector #generics(#host, #(#arguments),*);
            #proof
            ::vulp::__private::result(#called)
        })
    }
}

fn is_primitive(name: &str) -> bool {
    matches!(name, "bf16" | "bool")
        || matches!(name.strip_prefix(['f', 'i', 'u']), Some("8" | "16" | "32" | "64" | "128" | "size"))
}
