//! Calls of functions, methods and tuple structs.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprMethodCall, ExprPath, Path, PathArguments, Result};

use crate::expression::bare;
use crate::signature::unsupported;
use crate::twin::{Twin, is_capitalised, tracer, twin_name};

/// The traits whose methods the tracer has twins for by itself.
const BUILT_IN_TRAITS: [&str; 7] = ["Float", "Number", "From", "Into", "Ord", "Clone", "Default"];

impl Twin {
    pub(crate) fn method_call(&mut self, call: &ExprMethodCall) -> Result<TokenStream> {
        let (place, arguments) = (self.dereferenced(&call.receiver)?, self.values(&call.args)?);
        let (span, method, generics) = (call.method.span(), twin_name(&call.method), &call.turbofish);
        let name = self.temporary("receiver");
        let [methods, receiver] = ["methods", "receiver"].map(|function| tracer(span, function, &[&quote!(#name)]));
        Ok(quote_spanned!(span=> { let #name = #place; #methods.#method #generics(#receiver, #(#arguments),*) }))
    }

    pub(crate) fn call(&mut self, call: &ExprCall) -> Result<TokenStream> {
        let Expr::Path(function) = bare(&call.func) else {
            return unsupported(&call.func, "calling anything but a `#[device]` function by its name");
        };
        let (code, callee) = call_by_path(function, &self.values(&call.args)?);
        self.callees.extend(callee);
        Ok(code)
    }
}

/// The call of `function`'s twin, and its path if it is sure to be a free function.
pub(crate) fn call_by_path(function: &ExprPath, arguments: &[TokenStream]) -> (TokenStream, Option<Path>) {
    let (span, mut path) = (function.span(), function.path.clone());
    let last = path.segments.last_mut().expect("a path has a segment");
    let (name, generics) = (last.ident.clone(), std::mem::replace(&mut last.arguments, PathArguments::None));
    let owner: Vec<_> = path.segments.iter().take(path.segments.len() - 1).collect();
    let owner_name = owner.last().map(|segment| segment.ident.to_string()).unwrap_or_default();
    let (colon, twin) = (&path.leading_colon, twin_name(&name));
    let owner = quote!(#colon #(#owner)::*);

    let methods = match (&function.qself, owner_name.as_str()) {
        (Some(qself), _) if qself.as_token.is_some() && !BUILT_IN_TRAITS.contains(&owner_name.as_str()) => {
            let (ty, blank) = (&qself.ty, tracer(span, "blank", &[]));
            return (quote_spanned!(span=> <#ty as #owner>::#twin #generics(&#blank, #(#arguments),*)), None);
        }
        (Some(syn::QSelf { ty, .. }), _) => quote_spanned!(span=> <#ty>::__methods()),
        (None, "Default") => return (tracer(span, "default", &[]), None),
        (None, "Float" | "Number") => {
            return (quote_spanned!(span=> ::vulp::__private::Val::#name(#(#arguments),*)), None);
        }
        // A type is told from a module by how it is spelled.
        (None, ty) if is_primitive(ty) => quote_spanned!(span=> <#owner>::__methods()),
        (None, ty) if ty.starts_with(char::is_uppercase) => quote_spanned!(span=> #owner::__methods()),
        _ if is_capitalised(&name) => {
            return (quote_spanned!(span=> #path::__call #generics(#(#arguments),*)), None);
        }
        _ => return (quote_spanned!(span=> #path::trace #generics(#(#arguments),*)), Some(path)),
    };
    (quote_spanned!(span=> #methods.#twin #generics(#(#arguments),*)), None)
}

fn is_primitive(name: &str) -> bool {
    matches!(name, "bf16" | "bool")
        || matches!(name.strip_prefix(['f', 'i', 'u']), Some("8" | "16" | "32" | "64" | "128" | "size"))
}
