//! Has naga parse and validate the text.
//!
//! Where vulp takes more than naga does, the text is patched first. No patch moves anything, so naga's spans hold.

use std::collections::hash_map::Entry;
use std::fmt::Write;

use naga::front::wgsl::{ParseError, parse_str};
use naga::valid::{Capabilities, ValidationError, ValidationFlags, Validator};
use naga::{MathFunction, Module, WithSpan};
use rustc_hash::FxHashMap;

use crate::limits::{self, MAX_TEXT_BYTES};
use crate::text::{PREAMBLE, Text};
use crate::tokens::{Token, tokens};
use crate::{Error, Result, Shader};

/// The built-in that each declared function stands for, by the function's name.
pub(crate) type Doubles = FxHashMap<String, MathFunction>;

/// The built-ins that naga has for every float but f64.
const TRANSCENDENTALS: [(&str, MathFunction); 20] = {
    use MathFunction::*;
    [
        ("sin", Sin),
        ("cos", Cos),
        ("tan", Tan),
        ("asin", Asin),
        ("acos", Acos),
        ("atan", Atan),
        ("atan2", Atan2),
        ("sinh", Sinh),
        ("cosh", Cosh),
        ("tanh", Tanh),
        ("asinh", Asinh),
        ("acosh", Acosh),
        ("atanh", Atanh),
        ("radians", Radians),
        ("degrees", Degrees),
        ("exp", Exp),
        ("exp2", Exp2),
        ("log", Log),
        ("log2", Log2),
        ("pow", Pow),
    ]
};

/// Each call of one on f64 costs another parse. This is the most text that they may come to.
const MAX_REREAD_BYTES: usize = 16 << 20;

pub(crate) fn read(source: &str, name: &str) -> Result<Shader> {
    let source = source.trim_start_matches('\u{feff}');
    if source.len() > MAX_TEXT_BYTES {
        let message = format!("the text is over {} MiB", MAX_TEXT_BYTES >> 20);
        return Err(Text::new("", name).error(naga::Span::UNDEFINED, message));
    }
    let text = Text::new(source, name);
    let tokens = tokens(source);
    limits::check(&tokens, &text)?;
    let (module, doubles) = parse([PREAMBLE, &without_subgroups_directive(source, &tokens)].concat(), &text)?;
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let info = validator.validate(&module).map_err(|error| invalid(&error, &text))?;
    Ok(Shader { module, info, text, doubles })
}

/// naga has the subgroup built-ins, but refuses the directive that WGSL asks for with them.
fn without_subgroups_directive(source: &str, tokens: &[Token<'_>]) -> String {
    let mut patched = source.to_owned();
    let mut is_in_directive = false;
    for token in tokens {
        is_in_directive = token.text == "enable" || (is_in_directive && token.text != ";");
        if is_in_directive && token.text == "subgroups" {
            // As long as the word that it replaces, and enabled already.
            patched.replace_range(token.bytes(), "wgpu_f64 ");
        }
    }
    patched
}

/// naga infers the types, so only its refusal tells that a call is on f64. That call is then pointed at a function
/// that is declared after the text, and the text is parsed again.
fn parse(mut source: String, text: &Text) -> Result<(Module, Doubles)> {
    let mut declared = FxHashMap::default();
    let mut reread = 0;
    // Each of these letters is as long as `sin`.
    let mut letters = '\u{4e00}'..='\u{9fa5}';
    loop {
        let error = match parse_str(&source) {
            Ok(module) => {
                return Ok((module, declared.into_iter().map(|((function, _), name)| (name, function)).collect()));
            }
            Err(error) => error,
        };
        let Some((call, (name, function), ty)) = refused_double(&error, &source) else {
            return Err(malformed(&error, text));
        };
        reread += source.len();
        if reread > MAX_REREAD_BYTES {
            let message =
                format!("a text of this length has too many calls on f64. Call `{name}` from one function of your own");
            return Err(text.error(call, message));
        }
        if let Entry::Vacant(entry) = declared.entry((function, ty)) {
            let letter = letters.find(|&letter| !source.contains(letter)).ok_or_else(|| malformed(&error, text))?;
            let second = if function.argument_count() == 2 { format!("y: {ty}") } else { String::new() };
            _ = write!(source, "\nfn {letter}(x: {ty}, {second}) -> {ty} {{ return x; }}");
            entry.insert(letter.to_string());
        }
        let start = call.to_range().unwrap_or_default().start;
        let letter = &declared[&(function, ty)];
        source.replace_range(start..start + name.len(), &format!("{letter}{}", " ".repeat(name.len() - letter.len())));
    }
}

/// The call, its built-in and its type, if the error is that a transcendental is given f64.
fn refused_double(
    error: &ParseError,
    source: &str,
) -> Option<(naga::Span, (&'static str, MathFunction), &'static str)> {
    let [(call, _), (_, argument)] = error.labels().collect::<Vec<_>>()[..] else { return None };
    let mut types = ["f64", "vec2<f64>", "vec3<f64>", "vec4<f64>"].into_iter();
    let ty = types.find(|ty| argument.ends_with(&format!("has type `{ty}`")))?;
    let is_called = |(name, _): &(&str, _)| {
        error.message().starts_with("wrong type passed")
            && error.message().ends_with(&format!("`{name}`"))
            && source[call].starts_with(name)
    };
    Some((call, TRANSCENDENTALS.into_iter().find(is_called)?, ty))
}

fn malformed(error: &ParseError, text: &Text) -> Error {
    let labelled = error.labels().find(|(_, label)| !label.is_empty());
    let (span, label) = labelled.or(error.labels().next()).unwrap_or_default();
    let mut message = error.message().to_owned();
    // Past two, the notes are a list of overloads.
    let notes = error.notes().filter(|_| error.notes().len() <= 2);
    for addition in [label].into_iter().chain(notes) {
        if !message.contains(addition) {
            _ = write!(message, "; {addition}");
        }
    }
    text.error(span, message)
}

pub(crate) fn invalid(error: &WithSpan<ValidationError>, text: &Text) -> Error {
    let outermost: &dyn std::error::Error = error.as_inner();
    let mut causes: Vec<_> =
        std::iter::successors(Some(outermost), |cause| cause.source()).map(ToString::to_string).collect();
    // The outer ones only say where it is, by naga's own numbers.
    let last = causes.pop();
    causes.retain(|cause| !cause.ends_with("is invalid"));
    causes.extend(last);
    let spans = error.spans().map(|(span, _)| *span).filter(naga::Span::is_defined);
    text.error(spans.last().unwrap_or_default(), causes.join(": "))
}
