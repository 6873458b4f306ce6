//! Has naga parse and validate the text.
//!
//! The text is first cut into tokens, by which it is checked against [`limits`]. Where vulp takes more than naga does,
//! naga then reads a patched copy.

mod float64;
mod limits;
mod scopes;
mod tokens;

use std::fmt::Write;

use naga::front::wgsl::{ParseError, parse_str};
use naga::valid::{Capabilities, ValidationError, ValidationFlags, Validator};
use naga::{Module, Span, WithSpan};

use self::float64::Calls;
pub(crate) use self::float64::Stubs;
pub use self::limits::MAX_TEXT_BYTES;
pub(crate) use self::limits::on_deep_stack;
use self::scopes::Chance;
use self::tokens::{Token, tokenize};
use crate::source_map::{Patch, SourceMap};
use crate::{Error, Result, Shader};

pub(crate) fn read(source: &str, name: &str) -> Result<Shader> {
    let source = source.trim_start_matches('\u{feff}');
    if source.len() > MAX_TEXT_BYTES {
        let message = format!("the text is over {} MiB", MAX_TEXT_BYTES >> 20);
        return Err(SourceMap::new("", name).error(Span::UNDEFINED, message));
    }
    let mut map = SourceMap::new(source, name);
    let tokens = tokenize(source);
    limits::check(&tokens, &map)?;

    let (module, stubs) = parse(source, &tokens, &mut map)?;
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let info = validator.validate(&module).map_err(|error| validation_error(&error, &map))?;
    Ok(Shader { module, info, map, stubs })
}

/// Enables f64. naga also has the subgroup built-ins, but refuses the directive that WGSL asks for with them.
fn directives(tokens: &[Token<'_>]) -> Vec<Patch> {
    let mut patches = vec![(0..0, "enable wgpu_f64;".to_owned())];
    let mut is_in_directive = false;
    for token in tokens {
        match token.text {
            "enable" => is_in_directive = true,
            ";" => is_in_directive = false,
            // The list may not be empty, so the word becomes one that is enabled already.
            "subgroups" if is_in_directive => patches.push((token.bytes(), "wgpu_f64".to_owned())),
            _ => {}
        }
    }
    patches
}

/// Parses the text once, or up to four times if naga stops at a call that may be on f64. [`float64`] says why.
fn parse(source: &str, tokens: &[Token<'_>], map: &mut SourceMap) -> Result<(Module, Stubs)> {
    let directives = directives(tokens);
    let parse_with = |mut patches: Vec<Patch>, map: &mut SourceMap| {
        patches.extend_from_slice(&directives);
        parse_str(&map.patch(source, patches)).map_err(|error| Refusal::new(&error))
    };

    let refusal = match parse_with(Vec::new(), map) {
        Ok(module) => return Ok((module, Stubs::default())),
        Err(refusal) => refusal,
    };
    let calls = Calls::find(tokens);
    if !calls.contains(refusal.subject, map) {
        return Err(map.error(refusal.span, refusal.message));
    }

    let typed = match parse_with(calls.stand_ins(Chance::ThroughConstant), map) {
        Ok(module) => module,
        Err(refusal) => {
            let error = map.error(refusal.span, calls.with_original_names(refusal.message, refusal.subject, map));
            parse_with(calls.stand_ins(Chance::Direct), map).map_err(|_| error)?
        }
    };
    let (patches, stubs) = calls.stubs(&typed, map, source.len());
    let module = parse_with(patches, map).map_err(|refusal| map.error(refusal.span, refusal.message))?;
    Ok((module, stubs))
}

/// One of naga's errors from parsing, on one line.
struct Refusal {
    message: String,
    /// What to underline: the first span that has a label, such as a wrong argument.
    span: Span,
    /// The first span of all, such as the name of the function that has that argument.
    subject: Span,
}

impl Refusal {
    fn new(error: &ParseError) -> Self {
        let first = error.labels().next().unwrap_or_default();
        let (span, label) = error.labels().find(|(_, label)| !label.is_empty()).unwrap_or(first);

        let mut additions = vec![label];
        // Past two, the notes are a list of overloads.
        if error.notes().len() <= 2 {
            additions.extend(error.notes());
        }
        let mut message = error.message().to_owned();
        for addition in additions {
            if !message.contains(addition) {
                _ = write!(message, "; {addition}");
            }
        }
        Self { message, span, subject: first.0 }
    }
}

/// One of naga's errors from validation, with its chain of causes on one line, at the innermost span.
pub(crate) fn validation_error(error: &WithSpan<ValidationError>, map: &SourceMap) -> Error {
    let mut message = String::new();
    let mut cause: &dyn std::error::Error = error.as_inner();
    while let Some(inner) = cause.source() {
        // Such an outer cause only says where the fault is, by naga's own numbers.
        if !cause.to_string().ends_with("is invalid") {
            _ = write!(message, "{cause}: ");
        }
        cause = inner;
    }

    let spans = error.spans().map(|(span, _)| *span).filter(Span::is_defined);
    map.error(spans.last().unwrap_or_default(), format!("{message}{cause}"))
}
