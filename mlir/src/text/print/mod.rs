//! Prints MLIR's generic form as text, with the custom syntax of each op that has one.

mod attributes;
mod custom;
mod definitions;
mod pdl_ops;
mod scf;

use rustc_hash::FxHashMap;
use vulp_ir::{Block, FunctionType, Name, Operation, Span, list};

pub(crate) use self::attributes::attribute;
use self::attributes::{optional, quoted};
use super::pdl_syntax::PdlSyntax;
use super::syntax::{GLOBAL, Syntax, is_isolated, is_structured};
use crate::generic::types_of;

/// How a module is printed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// Print every op in the generic form.
    pub generic: bool,
    /// Give each op that has no `loc(…)` its location in the source.
    pub locations: bool,
}

/// The text of the top-level ops of a verified module.
pub(super) fn operations(operations: &[Operation], style: Style) -> String {
    let mut printer = Printer { style, ..Printer::default() };
    printer.name_operations(operations);
    for operation in operations {
        printer.operation(operation);
    }
    printer.text
}

#[derive(Default)]
struct Printer {
    style: Style,
    /// Whether the ops being printed were kept in the generic form, and so have not been verified. Those may lack
    /// what the hand-written custom forms rely on.
    is_unverified: bool,
    /// The name of each value, by its id.
    names: FxHashMap<u32, String>,
    next: NextNames,
    /// The level of indentation.
    depth: usize,
    text: String,
}

/// The numbers in the next `%0` and `%arg0`.
#[derive(Clone, Copy, Default)]
struct NextNames {
    result: usize,
    argument: usize,
}

fn signature(operation: &Operation) -> FunctionType {
    FunctionType { parameters: types_of(&operation.operands), results: types_of(&operation.results) }
}

/// The labels of the blocks with these indices.
fn labels(blocks: &[usize]) -> String {
    list(blocks.iter().map(|block| format!("^bb{block}")))
}

impl Printer {
    /// Names the values of these ops before any is printed, since a use may come before its definition. Those inside an
    /// isolated op wait until it is printed.
    fn name_operations(&mut self, operations: &[Operation]) {
        for operation in operations {
            for (number, result) in operation.results.iter().enumerate() {
                let suffix = if operation.results.len() > 1 { format!("#{number}") } else { String::new() };
                self.names.insert(result.id, format!("%{}{suffix}", self.next.result));
            }
            if !operation.results.is_empty() {
                self.next.result += 1;
            }
            if !is_isolated(&operation.name) {
                self.name_regions(operation);
            }
        }
    }

    fn name_regions(&mut self, operation: &Operation) {
        for block in operation.regions.iter().flatten() {
            for (argument, _) in &block.arguments {
                self.names.insert(argument.id, format!("%arg{}", self.next.argument));
                self.next.argument += 1;
            }
            self.name_operations(&block.operations);
        }
    }

    fn name(&self, value: &Name) -> &str {
        &self.names[&value.id]
    }

    fn names(&self, values: &[Name]) -> String {
        list(values.iter().map(|value| self.name(value)))
    }

    /// A space and `loc(…)`, or nothing.
    fn location(&self, span: &Span) -> String {
        match (span.location(), &span.file) {
            (Some(location), _) => format!(" {location}"),
            (None, Some(file)) if self.style.locations => {
                format!(" loc({}:{}:{})", quoted(file), span.line, span.column)
            }
            _ => String::new(),
        }
    }

    fn indent(&mut self) {
        self.text.extend(std::iter::repeat_n("  ", self.depth));
    }

    fn operation(&mut self, operation: &Operation) {
        self.indent();
        if let [first, rest @ ..] = &operation.results[..] {
            let group = self.name(first).trim_end_matches("#0");
            self.text +=
                &if rest.is_empty() { format!("{group} = ") } else { format!("{group}:{} = ", rest.len() + 1) };
        }

        // The names inside an isolated op are free again after it.
        let outer_names = self.next;
        if is_isolated(&operation.name) {
            self.name_regions(operation);
        }
        if self.style.generic || self.custom(operation).is_none() {
            self.generic(operation);
        }
        self.text += &self.location(&operation.span);
        self.text += "\n";
        self.next = outer_names;
    }

    /// Prints an op in its custom form. If it has none that can express it, this prints nothing and gives `None`.
    fn custom(&mut self, operation: &Operation) -> Option<()> {
        let name = operation.name.as_str();
        if let Some(syntax) = PdlSyntax::of(name) {
            return self.pdl_op(operation, &syntax);
        }
        if !self.is_unverified && is_structured(name) {
            let attributes = operation.attributes.clone();
            match name {
                "scf.if" => self.scf_if(operation),
                "scf.for" => self.scf_for(operation, attributes),
                "scf.while" => self.scf_while(operation),
                "scf.index_switch" => self.scf_index_switch(operation, attributes),
                "func.func" | "gpu.func" => self.function(operation, attributes)?,
                _ => self.module(operation, attributes),
            }
            return Some(());
        }

        if !operation.regions.is_empty() || !operation.successors.is_empty() {
            return None;
        }
        let line =
            if name == GLOBAL { definitions::global(operation)? } else { self.pieces(operation, &Syntax::of(name)?)? };
        self.text += &line;
        Some(())
    }

    fn generic(&mut self, operation: &Operation) {
        self.text += &format!("{}({})", quoted(&operation.name), self.names(&operation.operands));
        if !operation.successors.is_empty() {
            self.text += &format!("[{}]", labels(&operation.successors));
        }
        let (properties, attributes) = custom::split_properties(operation);
        if !properties.is_empty() {
            self.text += &(optional(" <", &properties) + ">");
        }
        for (index, region) in operation.regions.iter().enumerate() {
            self.text += if index == 0 { " (" } else { ", " };
            self.unverified_region(region, RegionStyle::Labelled);
        }
        if !operation.regions.is_empty() {
            self.text += ")";
        }
        self.text += &format!("{} : {}", optional(" ", &attributes), signature(operation));
    }

    /// Prints a region that the IR kept in the generic form.
    fn unverified_region(&mut self, blocks: &[Block], style: RegionStyle) {
        let outer = std::mem::replace(&mut self.is_unverified, true);
        self.region(blocks, style);
        self.is_unverified = outer;
    }

    /// A block argument with its type, then the text `attributes`, then its location.
    fn argument(&self, (name, span): &(Name, Span), attributes: &str) -> String {
        format!("{}: {}{attributes}{}", self.name(name), name.ty, self.location(span))
    }

    /// The arguments of `block`, with commas between.
    fn arguments(&self, block: &Block) -> String {
        list(block.arguments.iter().map(|argument| self.argument(argument, "")))
    }

    fn region(&mut self, blocks: &[Block], style: RegionStyle) {
        self.text += "{\n";
        for (index, block) in blocks.iter().enumerate() {
            let needs_label = !block.arguments.is_empty() || block.operations.is_empty();
            if index > 0 || (style == RegionStyle::Labelled && needs_label) {
                let arguments = self.arguments(block);
                self.indent();
                self.text += &if arguments.is_empty() {
                    format!("^bb{index}:\n")
                } else {
                    format!("^bb{index}({arguments}):\n")
                };
            }

            let is_implied = |last: &Operation| {
                last.operands.is_empty() && last.attributes.is_empty() && last.span.location().is_none()
            };
            let shown = match block.operations.split_last() {
                Some((last, rest)) if style == RegionStyle::Yielding && is_implied(last) => rest,
                _ => &block.operations,
            };
            self.depth += 1;
            for operation in shown {
                self.operation(operation);
            }
            self.depth -= 1;
        }
        self.indent();
        self.text += "}";
    }
}

/// What is shown of a region's entry block.
#[derive(Clone, Copy, PartialEq)]
enum RegionStyle {
    /// It has a label, if it has arguments or is empty.
    Labelled,
    /// It has no label, since the op's syntax has shown its arguments.
    Declared,
    /// As `Declared`, and an `scf.yield` of nothing is left out.
    Yielding,
}
