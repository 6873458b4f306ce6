//! The state of one function's translation into its twin, and the pieces of code that every construct needs.
//!
//! The other modules add [`Translator`]'s methods, one for each kind of syntax.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Ident, ItemFn, Lifetime, Path, Result};

use crate::borrow::Borrow;
use crate::pattern::coerced;
use crate::signature::parameters;

/// Like `quote_spanned!`, for code that starts with one of the tracer's items.
///
/// For a call, the span becomes the location of the ops that it makes.
macro_rules! tracer {
    ($span:expr=> $($code:tt)*) => { quote::quote_spanned!($span=> ::vulp::__private::$($code)*) };
}

/// The twin's code for an expression.
pub(crate) struct Translated {
    pub code: TokenStream,
    /// Whether Rust knows that its end is never reached.
    pub diverges: bool,
}

impl From<TokenStream> for Translated {
    fn from(code: TokenStream) -> Self {
        Self { code, diverges: false }
    }
}

impl Translated {
    /// Runs `action`, and then stops tracing the enclosing closure. To rustc this diverges, as the original does.
    pub(crate) fn diverging(span: Span, action: TokenStream) -> Self {
        Self { code: quote_spanned!(span=> { #action; return ::vulp::__private::never(); }), diverges: true }
    }

    /// An `if`, a `match`, a loop or a block. If it `diverges`, nothing decides its type, so it is given `()`.
    pub(crate) fn control_flow(span: Span, code: TokenStream, diverges: bool) -> Self {
        if diverges { Self::diverging(span, quote!(let _: ::vulp::__private::Val<()> = #code)) } else { code.into() }
    }
}

/// A loop or a labelled block. The twin has a variable for each way to jump out of it, which holds the tracer's `Exit`.
pub(crate) struct JumpTarget {
    pub label: Option<Lifetime>,
    pub break_exit: Ident,
    /// `None` for a block.
    pub continue_exit: Option<Ident>,
    pub has_break: bool,
}

/// A variable of the original function.
pub(crate) struct Local {
    pub name: Ident,
    pub borrow: Borrow,
}

/// Translates the body of one function.
#[derive(Default)]
pub(crate) struct Translator {
    /// The variables in scope, the innermost last. Any other path is a constant.
    pub locals: Vec<Local>,
    /// The loops and labelled blocks around the current expression, the innermost last.
    pub targets: Vec<JumpTarget>,
    /// The device functions that the body calls.
    pub callees: Vec<Path>,
    /// Whether the body has a `use`, without which `callees` may not resolve.
    pub has_imports: bool,
    /// The names of the methods that the body calls.
    pub methods: Vec<Ident>,
    temporaries: usize,
}

/// A variable's name that cannot clash with any of the user's.
pub(crate) fn hygienic(name: &str) -> Ident {
    Ident::new(&format!("__{name}"), Span::mixed_site())
}

pub(crate) fn is_capitalised(name: &Ident) -> bool {
    name.to_string().starts_with(char::is_uppercase)
}

/// The twin of `()`.
pub(crate) fn unit(span: Span) -> TokenStream {
    tracer!(span=> unit())
}

/// The twin of a literal.
pub(crate) fn literal(span: Span, value: impl ToTokens) -> TokenStream {
    tracer!(span=> literal(#value))
}

/// The `body` of a twin that is `#[track_caller]`, so that a failure in it shows the call of the function `name`.
pub(crate) fn noting_call(name: &Ident, body: TokenStream) -> TokenStream {
    let name = name.unraw().to_string();
    let call = hygienic("active_call");
    quote!({ let #call = ::vulp::__private::enter(#name); #body })
}

impl Translator {
    /// A name that no other variable of the twin has.
    pub(crate) fn temporary(&mut self, name: &str) -> Ident {
        self.temporaries += 1;
        hygienic(&format!("{name}{}", self.temporaries))
    }

    /// Adds a statement to `code` that puts `value` in a temporary, and returns its name.
    pub(crate) fn save(&mut self, value: TokenStream, code: &mut TokenStream) -> TokenStream {
        let name = self.temporary("saved");
        code.extend(quote!(let #name = #value;));
        quote!(#name)
    }

    /// The body of `function`'s twin, given the code for each of its arguments.
    pub(crate) fn function(&mut self, function: &ItemFn, arguments: &[TokenStream]) -> Result<TokenStream> {
        let mut bindings = TokenStream::new();
        for (parameter, argument) in parameters(function).zip(arguments) {
            let argument = coerced(&parameter.ty, argument.clone());
            bindings.extend(self.bind(&parameter.pat, argument, Borrow::of(&parameter.ty))?);
        }
        let body = self.block(&function.block)?.code;

        let exit = hygienic("return");
        let body = tracer!(function.sig.ident.span()=> function(|#exit| { #bindings #body }));
        let decoys = self.decoy_trait();
        Ok(quote!({ use ::vulp::__private::implicit::*; #decoys #body }))
    }

    /// Code that mentions a constant of each callee. If a function reaches itself, rustc finds a cycle among those.
    pub(crate) fn recursion_check(&self) -> TokenStream {
        if self.has_imports {
            return TokenStream::new();
        }
        let mention = |callee: &Path| quote_spanned!(callee.span()=> let () = #callee::KERNELS_CANNOT_RECURSE;);
        self.callees.iter().map(mention).collect()
    }
}
