//! The custom forms of `scf`'s branches and loops. Each op has been verified, and so has the parts that it should.

use vulp_ir::{Attribute, Dictionary, Name, Operation, Span, Type, list};

use super::attributes::optional;
use super::{Printer, RegionStyle, signature};
use crate::generic::types_of;

/// ` -> (t, u)`, or nothing for an op without results.
fn result_types(operation: &Operation) -> String {
    if operation.results.is_empty() { String::new() } else { format!(" -> ({})", list(types_of(&operation.results))) }
}

impl Printer {
    pub(super) fn scf_if(&mut self, operation: &Operation) {
        let Operation { operands, regions, attributes, .. } = operation;
        self.text += &format!("scf.if {}{} ", self.name(&operands[0]), result_types(operation));
        self.region(&regions[0], RegionStyle::Yielding);
        if !regions[1].is_empty() {
            self.text += " else ";
            self.region(&regions[1], RegionStyle::Yielding);
        }
        self.text += &optional(" ", attributes);
    }

    pub(super) fn scf_for(&mut self, operation: &Operation, mut attributes: Dictionary) {
        let Operation { operands, regions, .. } = operation;
        let arguments = &regions[0][0].arguments;
        let counter = self.name(&arguments[0].0);
        let [start, end, step] = [0, 1, 2].map(|index| self.name(&operands[index]));
        let unsigned = if attributes.take("unsignedCmp").is_some() { " unsigned" } else { "" };
        self.text += &format!("scf.for{unsigned} {counter} = {start} to {end} step {step} ");
        if arguments.len() > 1 {
            let state = self.assignments(&arguments[1..], &operands[3..]);
            self.text += &format!("iter_args({state}){} ", result_types(operation));
        }
        if operands[0].ty != Type::Index {
            self.text += &format!(": {} ", operands[0].ty);
        }
        self.region(&regions[0], RegionStyle::Yielding);
        self.text += &optional(" ", &attributes);
    }

    pub(super) fn scf_while(&mut self, operation: &Operation) {
        let Operation { operands, regions, attributes, .. } = operation;
        self.text += "scf.while";
        if !operands.is_empty() {
            self.text += &format!(" ({})", self.assignments(&regions[0][0].arguments, operands));
        }
        self.text += &format!(" : {} ", signature(operation));
        self.region(&regions[0], RegionStyle::Declared);
        self.text += " do ";
        self.region(&regions[1], RegionStyle::Labelled);
        self.text += &optional(" attributes ", attributes);
    }

    pub(super) fn scf_index_switch(&mut self, operation: &Operation, mut attributes: Dictionary) {
        let Operation { operands, results, regions, .. } = operation;
        let mut labels = Vec::new();
        if let Some(Attribute::DenseArray(_, cases)) = attributes.take("cases") {
            labels.extend(cases.iter().map(|&case| format!("case {} ", case as i64)));
        }
        labels.push("default ".to_owned());

        self.text += &format!("scf.index_switch {}{}", self.name(&operands[0]), optional(" ", &attributes));
        if !results.is_empty() {
            self.text += &format!(" -> {}", list(types_of(results)));
        }
        // The default is the first region, but is written last.
        for (label, region) in labels.iter().zip(regions[1..].iter().chain(&regions[..1])) {
            self.text += "\n";
            self.indent();
            self.text += label;
            self.region(region, RegionStyle::Declared);
        }
    }

    /// `%a = %x, %b = %y`.
    fn assignments(&self, arguments: &[(Name, Span)], values: &[Name]) -> String {
        let pairs = arguments.iter().zip(values);
        list(pairs.map(|((argument, _), value)| format!("{} = {}", self.name(argument), self.name(value))))
    }
}
