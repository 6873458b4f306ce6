//! Prints MLIR's generic form as text, with the custom syntax of each op that has one.

mod attributes;
mod custom;
mod handles;
mod structured;

use rustc_hash::FxHashMap;
use vulp_ir::{Block, Name, Operation, Signature, Span, list};

pub(crate) use self::attributes::attribute;
use self::attributes::{optional, quoted};
use super::handles::Form;
use super::syntax::{GLOBAL, Syntax, is_isolated, is_structured};

#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// Print every op in the generic form.
    pub generic: bool,
    /// Give each op that has no `loc(…)` its place in the source.
    pub places: bool,
}

pub(super) fn operations(operations: &[Operation], style: Style) -> String {
    let mut printer = Printer {
        style,
        is_verified: true,
        names: FxHashMap::default(),
        counts: [0; 2],
        depth: 0,
        text: String::new(),
    };
    printer.name_operations(operations);
    operations.iter().for_each(|operation| printer.operation(operation));
    printer.text
}

struct Printer {
    style: Style,
    /// Whether the ops being printed have been through the IR.
    is_verified: bool,
    names: FxHashMap<u32, String>,
    /// How many results and how many arguments have been named.
    counts: [usize; 2],
    depth: usize,
    text: String,
}

fn signature(operation: &Operation) -> Signature {
    let types = |names: &[Name]| names.iter().map(|name| name.ty).collect();
    Signature { parameters: types(&operation.operands), results: types(&operation.results) }
}

impl Printer {
    /// Values are named before any is printed, since a use may come before its definition.
    fn name_operations(&mut self, operations: &[Operation]) {
        for operation in operations {
            for (number, result) in operation.results.iter().enumerate() {
                let suffix = if operation.results.len() > 1 { format!("#{number}") } else { String::new() };
                self.names.insert(result.id, format!("%{}{suffix}", self.counts[0]));
            }
            self.counts[0] += usize::from(!operation.results.is_empty());
            if !is_isolated(&operation.name) {
                self.name_regions(operation);
            }
        }
    }

    fn name_regions(&mut self, operation: &Operation) {
        for block in operation.regions.iter().flatten() {
            for (argument, _) in &block.arguments {
                self.names.insert(argument.id, format!("%arg{}", self.counts[1]));
                self.counts[1] += 1;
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

    fn location(&self, span: &Span) -> String {
        match (&span.location, &span.file) {
            (Some(location), _) => format!(" {location}"),
            (None, Some(file)) if self.style.places => format!(" loc({}:{}:{})", quoted(file), span.line, span.column),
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
        let counts = is_isolated(&operation.name).then_some(self.counts).inspect(|_| self.name_regions(operation));

        let is_simple = operation.regions.is_empty() && operation.successors.is_empty();
        let custom = match operation.name.as_str() {
            _ if self.style.generic || !is_simple => None,
            GLOBAL => structured::global(operation),
            name => Syntax::of(name).and_then(|syntax| self.custom(operation, &syntax)),
        };
        match custom {
            Some(line) => self.text += &line,
            None if self.style.generic => self.generic(operation),
            None if self.is_verified && is_structured(&operation.name) => self.structured(operation),
            None => Form::of(&operation.name)
                .and_then(|form| self.handles(operation, &form))
                .unwrap_or_else(|| self.generic(operation)),
        }
        self.text += &(self.location(&operation.span) + "\n");
        self.counts = counts.unwrap_or(self.counts);
    }

    fn generic(&mut self, operation: &Operation) {
        self.text += &format!("{}({})", quoted(&operation.name), self.names(&operation.operands));
        if !operation.successors.is_empty() {
            self.text += &format!("[{}]", list(operation.successors.iter().map(|place| format!("^bb{place}"))));
        }
        let (properties, attributes) = custom::split_properties(operation);
        if !properties.is_empty() {
            self.text += &(optional(" <", &properties) + ">");
        }
        for (place, region) in operation.regions.iter().enumerate() {
            self.text += if place == 0 { " (" } else { ", " };
            self.unverified(|this| this.region(region, Entry::Labelled));
            self.text += if place + 1 == operation.regions.len() { ")" } else { "" };
        }
        self.text += &format!("{} : {}", optional(" ", &attributes), signature(operation));
    }

    fn unverified(&mut self, print: impl FnOnce(&mut Self)) {
        let was = std::mem::replace(&mut self.is_verified, false);
        print(self);
        self.is_verified = was;
    }

    fn argument(&self, (name, span): &(Name, Span), attributes: &str) -> String {
        format!("{}: {}{attributes}{}", self.name(name), name.ty, self.location(span))
    }

    fn region(&mut self, blocks: &[Block], entry: Entry) {
        self.text += "{\n";
        for (place, block) in blocks.iter().enumerate() {
            let needs_label = !block.arguments.is_empty() || block.operations.is_empty();
            if place > 0 || (entry == Entry::Labelled && needs_label) {
                let arguments = list(block.arguments.iter().map(|argument| self.argument(argument, "")));
                self.indent();
                self.text += &if arguments.is_empty() {
                    format!("^bb{place}:\n")
                } else {
                    format!("^bb{place}({arguments}):\n")
                };
            }
            let is_implied = |last: &Operation| {
                entry == Entry::Yielding
                    && last.operands.is_empty()
                    && last.attributes.is_empty()
                    && last.span.location.is_none()
            };
            let count = block.operations.len() - usize::from(block.operations.last().is_some_and(is_implied));
            self.depth += 1;
            block.operations[..count].iter().for_each(|operation| self.operation(operation));
            self.depth -= 1;
        }
        self.indent();
        self.text += "}";
    }
}

/// How a region's first block is printed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Entry {
    Labelled,
    /// The op's syntax has shown its arguments.
    Declared,
    /// That, and an `scf.yield` of nothing is left out.
    Yielding,
}
