//! Calls of functions, methods and tuple structs. The tracer's modules `dispatch` and `proof` say how they work.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprMethodCall, ExprPath, Path, PathArguments, Result};

use crate::expression::bare;
use crate::proof;
use crate::selector::{method_selector, path_selector, twin_name};
use crate::signature::unsupported;
use crate::twin::{Twin, hidden, is_capitalised, tracer};

/// The functions of the standard library's traits that the tracer has selectors for.
const STANDARD_FUNCTIONS: [(&str, &str); 7] = [
    ("From", "from"),
    ("Into", "into"),
    ("Clone", "clone"),
    ("Default", "default"),
    ("Ord", "min"),
    ("Ord", "max"),
    ("Ord", "clamp"),
];

impl Twin {
    pub(crate) fn method_call(&mut self, call: &ExprMethodCall) -> Result<TokenStream> {
        let span = call.method.span();
        let place = self.place(&call.receiver)?;
        let borrow = self.borrow(&call.receiver);
        let arguments = self.values(&call.args)?;
        let [name, subject, called] = ["receiver", "subject", "called"].map(|name| self.temporary(name));

        let mode = borrow.mode();
        let (start, pointee) = if borrow.is_possible() {
            (quote_spanned!(span=> #name.into_subject::<#mode>()), quote_spanned!(span=> #name.pointee()))
        } else {
            (quote_spanned!(span=> ::vulp::__private::subject::<_, #mode>(#name)), quote!(#name))
        };
        let receiver = tracer(span, "receiver", &[&pointee]);
        let selector = method_selector(&call.method);
        let generics = &call.turbofish;
        let proof = self.prove_method(call, &subject, &called);
        Ok(quote_spanned!(span=> {
            let #name = #place;
            let mut #subject = #start;
            let #called = #subject.selecting().#selector #generics(#receiver, #(#arguments),*);
            #proof
            ::vulp::__private::result(#called)
        }))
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
///
/// A type is told from a module or a trait by how it is spelled. Where that is wrong, the call does not compile.
pub(crate) fn call_by_path(function: &ExprPath, arguments: &[TokenStream]) -> (TokenStream, Option<Path>) {
    let span = function.span();
    let mut path = function.path.clone();
    let last = path.segments.last_mut().expect("a path has a segment");
    let name = last.ident.clone();
    let generics = std::mem::replace(&mut last.arguments, PathArguments::None);
    let owner: Vec<_> = path.segments.iter().take(path.segments.len() - 1).collect();
    let owner_name = owner.last().map(|segment| segment.ident.to_string()).unwrap_or_default();
    let colon = &path.leading_colon;
    let owner = quote!(#colon #(#owner)::*);

    let mut chosen = quote!(#function);
    let methods = match (&function.qself, owner_name.as_str()) {
        (_, owner) if STANDARD_FUNCTIONS.contains(&(owner, &name.to_string())) => tracer(span, "any_type", &[]),
        (Some(qself), _) if qself.as_token.is_some() => {
            let ty = &qself.ty;
            let twin = twin_name(&name);
            return (quote_spanned!(span=> <#ty as #owner>::#twin #generics(#(#arguments),*)), None);
        }
        (Some(syn::QSelf { ty, .. }), _) => quote_spanned!(span=> <#ty>::__methods()),
        (None, "Float") => quote_spanned!(span=> ({ use ::vulp::__private::Float as _; #owner::__float_methods() })),
        (None, ty) if is_primitive(ty) => {
            // A module may have this name too, and then the host looks there first.
            chosen = quote_spanned!(span=> <#owner>::#name #generics);
            quote_spanned!(span=> <#owner>::__methods())
        }
        (None, ty) if ty.starts_with(char::is_uppercase) => quote_spanned!(span=> #owner::__methods()),
        _ => {
            let called = quote_spanned!(span=> #path::__call #generics(#function, #(#arguments),*));
            return (tracer(span, "result", &[&called]), Some(path).filter(|_| !is_capitalised(&name)));
        }
    };
    let [host, owner, called] = ["host", "owner", "called"].map(hidden);
    let selector = path_selector(&name);
    let proof = proof::associated_function(function, &host, &called, arguments.len());
    let code = quote_spanned!(span=> {
        let #host = #chosen;
        let mut #owner = #methods;
        let #called = #owner.#selector #generics(#host, #(#arguments),*);
        #proof
        ::vulp::__private::result(#called)
    });
    (code, None)
}

fn is_primitive(name: &str) -> bool {
    matches!(name, "bf16" | "bool")
        || matches!(name.strip_prefix(['f', 'i', 'u']), Some("8" | "16" | "32" | "64" | "128" | "size"))
}
