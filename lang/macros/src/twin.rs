//! The state of one function's translation into its twin.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, ItemFn, Lifetime, Path, Result};

use crate::borrow::Borrow;
use crate::pattern::coerced;
use crate::signature::parameters;

/// The twin's code for an expression, and whether Rust knows that its end is never reached.
pub(crate) struct Traced {
    pub code: TokenStream,
    pub diverges: bool,
}

impl From<TokenStream> for Traced {
    fn from(code: TokenStream) -> Self {
        Self { code, diverges: false }
    }
}

impl Traced {
    /// The same code, with `statements` before it.
    pub(crate) fn after(self, statements: &TokenStream) -> Self {
        let code = self.code;
        Self { code: quote!({ #statements; #code }), ..self }
    }

    /// Runs `action`, and then stops tracing the enclosing closure. To rustc this diverges, as the original does.
    pub(crate) fn diverging(span: Span, action: TokenStream) -> Self {
        Self { code: quote_spanned!(span=> { #action; return ::vulp::__private::never(); }), diverges: true }
    }
}

/// A loop or a labelled block.
pub(crate) struct JumpTarget {
    pub label: Option<Lifetime>,
    pub exit: Ident,
    /// For a loop, the end of its body.
    pub next: Option<Ident>,
    pub is_left: bool,
}

#[derive(Default)]
pub(crate) struct Twin {
    /// The variables in scope. Any other path is a constant.
    pub locals: Vec<Ident>,
    /// Which references each of those may be.
    borrows: Vec<Borrow>,
    pub targets: Vec<JumpTarget>,
    /// The device functions that it calls.
    pub callees: Vec<Path>,
    /// Whether the body has a `use`, without which `callees` may not resolve.
    pub has_imports: bool,
    /// The names of the methods that it calls.
    pub probed: Vec<Ident>,
    temporaries: usize,
}

pub(crate) fn hidden(name: &str) -> Ident {
    Ident::new(&format!("__{name}"), Span::mixed_site())
}

pub(crate) fn is_capitalised(name: &Ident) -> bool {
    name.to_string().starts_with(char::is_uppercase)
}

/// A call to the tracer, which takes `span` for the place of the ops that it makes.
pub(crate) fn tracer(span: Span, function: &str, arguments: &[&TokenStream]) -> TokenStream {
    let function = Ident::new(function, span);
    quote_spanned!(span=> ::vulp::__private::#function(#(#arguments),*))
}

impl Twin {
    pub(crate) fn temporary(&mut self, name: &str) -> Ident {
        self.temporaries += 1;
        hidden(&format!("{name}{}", self.temporaries))
    }

    pub(crate) fn declare(&mut self, name: &Ident, borrow: Borrow) {
        self.borrows.resize(self.locals.len(), Borrow::None);
        self.borrows.push(borrow);
        self.locals.push(name.clone());
    }

    pub(crate) fn local_borrow(&self, name: &Ident) -> Borrow {
        self.locals.iter().rposition(|local| local == name).map_or(Borrow::None, |place| self.borrows[place])
    }

    /// The body of `function`, given the code for each of its arguments.
    pub(crate) fn function(&mut self, function: &ItemFn, arguments: &[TokenStream]) -> Result<TokenStream> {
        let bind = |(parameter, argument): (&syn::PatType, &TokenStream)| {
            self.bind(&parameter.pat, Some(coerced(&parameter.ty, argument.clone())), Borrow::of(&parameter.ty))
        };
        let bindings = parameters(function).zip(arguments).map(bind).collect::<Result<Vec<_>>>()?;
        let body = self.block(&function.block)?.code;
        let exit = hidden("return");
        let body = tracer(function.sig.ident.span(), "function", &[&quote!(|#exit| { #(#bindings)* #body })]);
        let probes = self.probes();
        Ok(quote!({ use ::vulp::__private::implicit::*; #probes #body }))
    }

    /// Code that mentions a constant of each callee. A function that reaches itself makes those a cycle.
    pub(crate) fn recursion_check(&self) -> TokenStream {
        let callees = self.callees.iter().filter(|_| !self.has_imports);
        callees.map(|callee| quote_spanned!(callee.span()=> let () = #callee::KERNELS_CANNOT_RECURSE;)).collect()
    }
}
