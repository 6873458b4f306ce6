//! What a host must bind and pass to an exported kernel. It displays as a comment.

use std::fmt;

use serde::Serialize;
use vulp_compiler::spirv::{EntryPoint, Fault, Source};

use super::Language;
use crate::definition::Resolved;
use crate::signature::{Launch, Parameter, Scalar};

/// A uniform buffer's size is a multiple of this.
const UNIFORM_ALIGNMENT: u32 = 16;

#[derive(Clone, Serialize)]
pub(super) struct Layout {
    version: u32,
    language: Language,
    name: String,
    pub entry_point: String,
    pub features: Vec<&'static str>,
    group_size: u32,
    launch: Launch,
    parameters: Vec<Parameter>,
    pub bindings: Vec<Binding>,
    fields: Vec<Field>,
    /// The message for each status code, from 1 up.
    failures: Vec<String>,
}

#[derive(Clone, Serialize)]
pub(super) struct Binding {
    pub binding: u32,
    #[serde(flatten)]
    pub holds: Holds,
}

#[derive(Clone, Serialize)]
#[serde(tag = "holds", rename_all = "snake_case")]
pub(super) enum Holds {
    Parameter { number: usize, written: bool },
    Tables { bytes: Vec<u8> },
    Fields { size: u32 },
    Status,
}

#[derive(Clone, Serialize)]
struct Field {
    offset: u32,
    bytes: u32,
    #[serde(flatten)]
    holds: Number,
}

#[derive(Clone, Serialize)]
#[serde(tag = "holds", rename_all = "snake_case")]
enum Number {
    FirstInvocation,
    Invocations,
    Zero,
    Length {
        parameter: usize,
    },
    #[serde(untagged)]
    Own(Scalar),
}

impl Holds {
    pub(super) fn variable(&self) -> String {
        match self {
            Self::Parameter { number, .. } => format!("parameter{number}"),
            Self::Tables { .. } => "tables".to_owned(),
            Self::Fields { .. } => "fields".to_owned(),
            Self::Status => "status".to_owned(),
        }
    }
}

impl Layout {
    pub(super) fn new(language: Language, kernel: &Resolved, (mut layout, faults): EntryPoint) -> Self {
        // A struct ends at a multiple of its widest scalar.
        layout.tables.resize(layout.tables.len().next_multiple_of(8), 0);
        let signature = kernel.signature.clone();
        let buffers = Vec::from_iter((0..signature.parameters.len()).filter(|&k| signature.parameters[k].is_buffer()));
        let parameters =
            buffers.iter().zip(layout.writes).map(|(&number, written)| Holds::Parameter { number, written });
        let others = [
            (!layout.tables.is_empty()).then_some(Holds::Tables { bytes: layout.tables }),
            Some(Holds::Fields { size: layout.field_bytes.next_multiple_of(UNIFORM_ALIGNMENT) }),
            (!faults.is_empty()).then_some(Holds::Status),
        ];
        let bindings = (0..).zip(parameters.chain(others.into_iter().flatten()));
        let holds = |source| match source {
            Source::FirstId => Number::FirstInvocation,
            Source::Count => Number::Invocations,
            Source::Zero => Number::Zero,
            Source::Length(buffer) => Number::Length { parameter: buffers[buffer as usize] },
            Source::Scalar(place) => Number::Own(signature.scalars[place as usize]),
            Source::Lead(_) | Source::Address { .. } => unreachable!("each buffer of such a module is one binding"),
        };
        let fields =
            layout.fields.iter().map(|own| Field { offset: own.offset, bytes: own.bytes, holds: holds(own.source) });
        Self {
            version: 1,
            language,
            name: kernel.name.clone(),
            entry_point: String::new(),
            features: Vec::new(),
            group_size: layout.group_size,
            bindings: bindings.map(|(binding, holds)| Binding { binding, holds }).collect(),
            fields: fields.collect(),
            failures: faults.iter().map(Fault::summary).collect(),
            launch: signature.launch,
            parameters: signature.parameters,
        }
    }

    fn describe(&self, number: &Number) -> String {
        match *number {
            Number::FirstInvocation => "the number of this dispatch's first invocation".to_owned(),
            Number::Invocations => "how many invocations this dispatch runs".to_owned(),
            Number::Zero => "0".to_owned(),
            Number::Length { parameter } => format!("the number of scalars in parameter {parameter}"),
            Number::Own(Scalar::Parameter { number, part }) => match &self.parameters[number].types[..] {
                [only] => format!("parameter {number}, `{only}`"),
                types => format!("part {part} of parameter {number}, `{}`", types[part]),
            },
            Number::Own(Scalar::Size { parameter, dimension }) => format!("size {dimension} of parameter {parameter}"),
            Number::Own(Scalar::Groups { axis }) => format!("the number of workgroups along axis {axis} of the grid"),
            Number::Own(Scalar::Side { axis }) => format!("the number of invocations along axis {axis} of the grid"),
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A name or a message must not end its comment.
        let line = |text: &str| text.replace(|letter: char| letter != ' ' && !letter.is_ascii_graphic(), "?");
        let Self { name, entry_point, group_size, .. } = self;
        let parameters = Vec::from_iter(self.parameters.iter().map(Parameter::to_string)).join(", ");
        writeln!(f, "// {}({parameters}), from vulp {}.", line(name), env!("CARGO_PKG_VERSION"))?;
        writeln!(f, "// Dispatch `{entry_point}` along x, in workgroups of {group_size}.\n//")?;
        for Binding { binding, holds } in &self.bindings {
            match holds {
                Holds::Parameter { number, .. } => {
                    writeln!(f, "// Binding {binding}: parameter {number}, `{}`.", self.parameters[*number])?;
                }
                Holds::Tables { bytes } => {
                    writeln!(f, "// Binding {binding}: the {} bytes of tables that the layout has.", bytes.len())?;
                }
                Holds::Fields { size } => {
                    writeln!(f, "// Binding {binding}: a uniform buffer of {size} bytes, with")?;
                    for Field { offset, bytes, holds } in &self.fields {
                        writeln!(f, "//     at {offset}, in {bytes} bytes: {}.", self.describe(holds))?;
                    }
                }
                Holds::Status => {
                    writeln!(f, "// Binding {binding}: a word that starts as 0. A failure sets it to")?;
                    for (code, failure) in (1..).zip(&self.failures) {
                        writeln!(f, "//     {code}: {}.", line(failure))?;
                    }
                }
            }
        }
        Ok(())
    }
}
