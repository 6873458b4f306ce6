//! `println!`, `dbg!` and their like. The kernel logs the values, and the host formats them after the launch.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Macro, Result};

use crate::format::Formatting;
use crate::macro_call::{argument_text, arguments};
use crate::translator::{Translated, Translator};

impl Translator {
    /// The macro `name`, which is `print`, `println`, `eprint` or `eprintln`.
    pub(crate) fn print(&mut self, call: &Macro, name: &str) -> Result<TokenStream> {
        let span = call.path.span();
        let stream = if name.starts_with('e') { quote!(Error) } else { quote!(Output) };
        let ending = if name.ends_with("ln") { "\n" } else { "" };
        let Formatting { values, closure, .. } = self.formatting(call, 0, ending)?;
        Ok(tracer!(span=> print(::vulp::__private::Stream::#stream, #values, #closure)))
    }

    /// `dbg!`, as a block that prints each argument and has it for its value.
    pub(crate) fn dbg(&mut self, call: &Macro) -> Result<Translated> {
        let span = call.path.span();
        let location = quote_spanned!(span=> ::core::file!(), ::core::line!(), ::core::column!());
        let mut statements = TokenStream::new();
        let mut values = Vec::new();
        for (position, argument) in arguments(call)?.iter().enumerate() {
            let value = self.temporary("shown");
            let text = argument_text(call, position);
            statements.extend(quote_spanned! {span=>
                let #value = #argument;
                ::std::eprintln!("[{}:{}:{}] {} = {:#?}", #location, #text, #value);
            });
            values.push(value);
        }
        if values.is_empty() {
            statements = quote_spanned!(span=> ::std::eprintln!("[{}:{}:{}]", #location););
        }
        // One value in parentheses is no tuple.
        self.expression(&syn::parse2(quote_spanned!(span=> { #statements (#(#values),*) }))?)
    }
}
