//! Closures, and calls of them. The tracer's module of this name says how they work.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprClosure, Ident, Pat, Result, ReturnType};

use crate::borrow::Borrow;
use crate::coercion::ends_in_closure;
use crate::lifetimes::has_token;
use crate::signature::unsupported;
use crate::translator::{Enclosing, Local, Translator, hygienic, never_run};

/// Whether `body` may use the variable `name`, as a format string can too.
fn may_use(body: &Expr, name: &Ident) -> bool {
    let name = if *name == hygienic("self") { "self".to_owned() } else { name.unraw().to_string() };
    has_token(body.to_token_stream(), &|token| match token {
        TokenTree::Ident(own) => own.unraw() == name,
        TokenTree::Literal(text) => text.to_string().starts_with(['"', 'r']) && text.to_string().contains(&name),
        _ => false,
    })
}

impl Translator {
    /// A closure that is no argument of a call.
    pub(crate) fn closure(&mut self, closure: &ExprClosure) -> Result<TokenStream> {
        self.closure_like(closure, &quote!(::vulp::__private::unknown()))
    }

    /// The same, where rustc expects the type of the `Val` that `expected` gives.
    pub(crate) fn closure_like(&mut self, closure: &ExprClosure, expected: &TokenStream) -> Result<TokenStream> {
        let name = self.temporary("closure");
        let (creation, definition) = self.closure_parts(closure, &name)?;
        Ok(quote!({ let #name = ::vulp::__private::alike(#expected, #creation); #definition #name }))
    }

    /// The expression that makes `closure`, and the statement that defines it once that is in the variable `name`.
    pub(crate) fn closure_parts(&mut self, closure: &ExprClosure, name: &Ident) -> Result<(TokenStream, TokenStream)> {
        if let Some(keyword) = &closure.asyncness {
            return unsupported(keyword, "`async`");
        }
        let span = closure.inputs_begin.span;
        let frame = hygienic("frame");
        let (captures, mut bindings) = self.captures(closure, &frame);

        // The stand-in ties a `Val` to the type of each parameter, and one to that of the result.
        let outer_locals = self.locals.len();
        let result = self.temporary("result");
        let mut types = Vec::new();
        let mut host_parameters = Vec::new();
        let mut ties = TokenStream::new();
        for (index, pattern) in closure.inputs.iter().enumerate() {
            let ty = self.temporary("parameter");
            let host = self.temporary("host");
            let annotation = if let Pat::Type(typed) = pattern { Some(&typed.ty) } else { None };
            host_parameters.push(annotation.map_or(quote!(#host), |annotation| quote!(#host: #annotation)));
            ties.extend(tracer!(pattern.span()=> expect(#ty, #host);));
            bindings.extend(self.bind(pattern, quote!(#frame.argument(#index, #ty)), Borrow::Possible)?);
            types.push(ty);
        }
        let output = &closure.output;
        let stand_in = quote_spanned!(span=> move |#(#host_parameters),*| #output {
            loop {};
            #ties
            ::vulp::__private::typed(#result)
        });

        let returns_reference = match output {
            ReturnType::Type(_, ty) => Borrow::of(ty).is_certain(),
            ReturnType::Default => self.borrow(&closure.body).is_certain(),
        };
        let returns_closure = ends_in_closure(&closure.body);
        let own = Enclosing { expected: returns_reference.then(|| result.clone()), ..Enclosing::default() };
        let outer = std::mem::replace(&mut self.enclosing, own);
        let body = self.body(span, &bindings, &closure.body, &result, returns_closure)?;
        self.enclosing = outer;
        self.locals.truncate(outer_locals);

        let define = tracer!(span=> define(#name, #stand_in, move |#frame| #body.id()));
        let definition = quote!({
            #(let #types = ::vulp::__private::unknown();)*
            let #result = ::vulp::__private::unknown();
            #define;
        });
        let is_move = closure.capture.is_some();
        Ok((tracer!(span=> closure(&[#(#captures),*], #is_move)), definition))
    }

    /// What `closure` captures, and the statements that give its body those variables from `frame`.
    fn captures(&self, closure: &ExprClosure, frame: &Ident) -> (Vec<TokenStream>, TokenStream) {
        let span = closure.inputs_begin.span;
        let mut captures = Vec::new();
        let mut bindings = TokenStream::new();
        for Local { name, is_mutable, .. } in self.locals.iter().filter(|local| may_use(&closure.body, &local.name)) {
            let index = captures.len();
            let place = if closure.capture.is_none() {
                let is_reassigned = self.reassigned.contains(name) || *name == hygienic("self") && *is_mutable;
                captures.push(tracer!(span=> borrow_for_closure(#name, #is_reassigned)));
                quote!(#frame.borrowed(#index, #name))
            } else {
                captures.push(tracer!(span=> read(#name).id()));
                let owned = quote!(#frame.owned(#index, #name));
                if *is_mutable { tracer!(span=> writable(#owned)) } else { owned }
            };
            bindings.extend(quote!(let #name = #place;));
        }
        (captures, bindings)
    }

    /// A call of what is not the path of a function.
    pub(crate) fn closure_call(&mut self, call: &ExprCall) -> Result<TokenStream> {
        let span = call.func.span();
        let place = self.place(&call.func)?;
        let callee = self.temporary("callee");
        let result = self.temporary("result");
        let arguments = self.arguments(&call.args, None)?;
        let on_host = arguments.on_host();
        let passed = &arguments.passed;

        let inference = never_run(&tracer!(span=> expect(#result, ::vulp::__private::typed(#callee)(#(#on_host),*));));
        let [types, target] = ["types", "target"].map(|name| self.temporary(name));
        let passed = tracer!(span=> tuple((#(#passed,)*)));
        let value = arguments.around(&inference, &tracer!(span=> call_callee(#target, #types, #passed, #result)));
        Ok(quote_spanned!(span=> {
            let #callee = #place;
            let #types = ::core::marker::PhantomData;
            let #target = #callee.callee(#types);
            let #result = ::vulp::__private::unknown();
            #value
        }))
    }
}
