//! The state of one function's translation into its twin, and the pieces of code that every construct needs.
//!
//! The other modules add [`Translator`]'s methods, one for each kind of syntax.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprBlock, Ident, ItemFn, Lifetime, Path, Result, ReturnType, Type};

use crate::borrow::Borrow;
use crate::bounds::is_closure;
use crate::gate::Gates;
use crate::lifetimes::has_impl_trait;
use crate::reassigned::reassigned;
use crate::selector::{Selection, last_resorts};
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
#[derive(Clone)]
pub(crate) struct Local {
    pub name: Ident,
    pub borrow: Borrow,
    pub is_mutable: bool,
}

/// The function or closure whose body is being translated.
#[derive(Default)]
pub(crate) struct Enclosing {
    /// The loops and labelled blocks around the current expression, the innermost last.
    pub targets: Vec<JumpTarget>,
    /// A `Val` of its result's type, if what it returns may need a coercion.
    pub expected: Option<Ident>,
    /// Whether it has a `return` or a `?`.
    pub has_exit: bool,
}

/// Translates the body of one function.
#[derive(Default)]
pub(crate) struct Translator {
    /// The variables in scope, the innermost last. Any other path is a constant.
    pub locals: Vec<Local>,
    pub enclosing: Enclosing,
    /// The variables that the function may assign, whole or by a field.
    pub reassigned: Vec<Ident>,
    /// The names of the const parameters.
    pub constants: Vec<Ident>,
    /// The device functions that the body calls.
    pub callees: Vec<Path>,
    /// Whether the body has a `use`, without which `callees` may not resolve.
    pub has_imports: bool,
    /// The names of the methods that the body calls.
    pub methods: Vec<Ident>,
    /// The selectors that it calls.
    pub selections: Vec<Selection>,
    /// The lowercase names that the body uses as values, and that are not its own variables.
    pub free_names: Vec<Ident>,
    /// `None` where the signature needs no gates: in the library, and where the caller has put them in.
    pub gates: Option<Gates>,
    temporaries: usize,
}

/// A variable's name that cannot clash with any of the user's.
pub(crate) fn hygienic(name: &str) -> Ident {
    Ident::new(&format!("__{name}"), Span::mixed_site())
}

/// Such a name, without its hygiene. An error in an expression that starts with it then points at `span`.
pub(crate) fn located(mut name: Ident, span: Span) -> Ident {
    name.set_span(span);
    name
}

pub(crate) fn is_capitalised(name: &Ident) -> bool {
    name.to_string().starts_with(char::is_uppercase)
}

/// A statement whose `code` rustc checks for types and not for borrows, and that never runs.
pub(crate) fn never_run(code: &TokenStream) -> TokenStream {
    quote!(if false { loop {}; #code })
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
pub(crate) fn noting_call(name: &Ident, body: TokenStream, is_library: bool) -> TokenStream {
    let name = name.unraw().to_string();
    let call = hygienic("active_call");
    let enter = if is_library { quote!(enter_library()) } else { quote!(enter(#name)) };
    quote!({ let #call = ::vulp::__private::#enter; #body })
}

impl Translator {
    /// A name that no other variable of the twin has.
    pub(crate) fn temporary(&mut self, name: &str) -> Ident {
        self.temporaries += 1;
        hygienic(&format!("{name}{}", self.temporaries))
    }

    /// Notes that the body uses `name`, which is none of its variables.
    pub(crate) fn note_free(&mut self, name: &Ident) {
        if !is_capitalised(name) && !self.free_names.contains(name) {
            self.free_names.push(name.clone());
        }
    }

    /// Adds a statement to `code` that puts `value` in a temporary, and returns its name.
    pub(crate) fn save(&mut self, value: TokenStream, code: &mut TokenStream) -> TokenStream {
        let name = self.temporary("saved");
        code.extend(quote!(let #name = #value;));
        quote!(#name)
    }

    /// The body of `function`'s twin, given the code for each of its arguments.
    pub(crate) fn function(&mut self, function: &ItemFn, arguments: &[TokenStream]) -> Result<TokenStream> {
        let signature = &function.sig;
        self.reassigned = reassigned(function.block.to_token_stream());
        self.constants.extend(signature.generics.const_params().map(|parameter| parameter.ident.clone()));
        let mut bindings = TokenStream::new();
        for (parameter, argument) in parameters(function).zip(arguments) {
            let argument = self.behind_gate(&parameter.ty, argument.clone());
            bindings.extend(self.bind(&parameter.pat, argument, Borrow::of(&parameter.ty))?);
        }

        let result = hygienic("result");
        let mut setup = quote!(let #result = ::vulp::__private::unknown(););
        let mut returns_closure = false;
        if let ReturnType::Type(_, ty) = &signature.output {
            returns_closure = is_closure(ty, &signature.generics);
            if Borrow::of(ty).is_certain() || has_impl_trait(ty) {
                setup.extend(quote!(if false { return #result; }));
                self.enclosing.expected = Some(result.clone());
            }
        }

        let body = Expr::Block(ExprBlock { attrs: Vec::new(), label: None, block: (*function.block).clone() });
        let mut body = self.body(signature.ident.span(), &bindings, &body, &result, returns_closure)?;
        if let ReturnType::Type(_, ty) = &signature.output {
            body = self.behind_gate(ty, body);
        }
        let decoys = self.decoy_traits();
        let last_resorts = last_resorts(&self.selections);
        Ok(quote!({ use ::vulp::__private::implicit::*; #decoys #last_resorts #setup #body }))
    }

    fn behind_gate(&mut self, ty: &Type, value: TokenStream) -> TokenStream {
        match &mut self.gates {
            Some(gates) => gates.guard(ty, value),
            None => value,
        }
    }

    /// The call that traces the `body` of the enclosing function or closure. That returns the type of `result`.
    pub(crate) fn body(
        &mut self,
        span: Span,
        bindings: &TokenStream,
        body: &Expr,
        result: &Ident,
        returns_closure: bool,
    ) -> Result<TokenStream> {
        let body = self.returned(body)?.code;
        let form = if returns_closure {
            tracer!(span=> returns_closure(#result))
        } else {
            tracer!(span=> returns_value(#result))
        };
        let exit = hygienic("return");
        Ok(if self.enclosing.has_exit {
            tracer!(span=> function_with_exit(#form, |#exit| { #bindings (#body) }))
        } else {
            tracer!(span=> function(#form, || { #bindings (#body) }))
        })
    }

    /// `value`, as what the enclosing function or closure returns.
    pub(crate) fn returned(&mut self, value: &Expr) -> Result<Translated> {
        match self.enclosing.expected.clone() {
            Some(expected) => self.expecting(&expected, value),
            None => self.expression(value),
        }
    }

    /// Code that mentions a constant of each callee. If a function reaches itself, rustc finds a cycle among those.
    pub(crate) fn recursion_check(&self) -> TokenStream {
        if self.has_imports {
            return TokenStream::new();
        }
        let mention = |callee: &Path| {
            crate::call::with_holder(
                callee,
                |holder| quote_spanned!(callee.span()=> let () = #holder::KERNELS_CANNOT_RECURSE;),
            )
        };
        self.callees.iter().map(mention).collect()
    }
}
