//! The custom forms that are written out by hand: `scf`'s ops, modules, functions and globals.
//!
//! But for a global, each comes from the IR, and so has the parts that it should.

use vulp_ir::{Attribute, Container, Definer, Dictionary, Name, Operation, Shaped, Span, Type, list};

use super::attributes::{attribute, optional, untyped, word};
use super::{Entry, Printer, signature};
use crate::text::syntax::GLOBAL;

fn symbol_name(attributes: &mut Dictionary) -> Option<String> {
    let Attribute::String(name) = attributes.take("sym_name")? else { return None };
    Some(format!(" @{}", word(&name)))
}

/// `None` if the syntax cannot express the op.
pub(super) fn global(operation: &Operation) -> Option<String> {
    let mut attributes = operation.attributes.clone();
    let mut line = GLOBAL.to_owned();
    line.extend(attributes.take("sym_visibility").map(|visibility| format!(" {}", attribute(&visibility))));
    line.extend(attributes.take("constant").map(|_| " constant"));
    line += &symbol_name(&mut attributes)?;
    let Attribute::Type(ty) = attributes.take("type")? else { return None };
    let memref =
        ty.as_a(Container::MemRef).filter(|_| operation.operands.is_empty() && operation.results.is_empty())?;
    line += &format!(" : {ty}");
    match attributes.take("initial_value") {
        Some(Attribute::Unit) => line += " = uninitialized",
        Some(value) => {
            let tensor = Shaped::new(Container::Tensor, memref.sizes(), memref.element).into();
            line += &(value.ty() == Some(tensor)).then(|| format!(" = {}", untyped(&value)))?;
        }
        None => {}
    }
    Some(line + &optional(" ", &attributes))
}

/// Takes the attributes of `count` arguments or results, each as it is printed.
fn take_each(attributes: &mut Dictionary, key: &str, count: usize) -> Vec<String> {
    let text = |item: &Attribute| if let Attribute::Dictionary(own) = item { Some(optional(" ", own)) } else { None };
    let texts = match attributes.get(key) {
        Some(Attribute::Array(items)) if items.len() == count => items.iter().map(text).collect(),
        _ => None,
    };
    texts.inspect(|_| _ = attributes.take(key)).unwrap_or_else(|| vec![String::new(); count])
}

impl Printer {
    pub(super) fn structured(&mut self, operation: &Operation) {
        let Operation { name, operands, regions, .. } = operation;
        let mut attributes = operation.attributes.clone();
        let results = list(signature(operation).results);
        let arrow = if results.is_empty() { String::new() } else { format!(" -> ({results})") };
        match name.as_str() {
            "scf.if" => {
                self.text += &format!("{name} {}{arrow} ", self.name(&operands[0]));
                self.region(&regions[0], Entry::Yielding);
                if !regions[1].is_empty() {
                    self.text += " else ";
                    self.region(&regions[1], Entry::Yielding);
                }
                self.text += &optional(" ", &attributes);
            }
            "scf.for" => {
                let (counter, state) = regions[0][0].arguments.split_at(1);
                let unsigned = attributes.take("unsignedCmp").map_or("", |_| " unsigned");
                let [counter, start, end, step] =
                    [&counter[0].0, &operands[0], &operands[1], &operands[2]].map(|value| self.name(value));
                let mut line = format!("{name}{unsigned} {counter} = {start} to {end} step {step}");
                line.extend(
                    (!state.is_empty())
                        .then(|| format!(" iter_args{}{arrow}", self.assignments(state, &operands[3..]))),
                );
                line.extend((operands[0].ty != Type::Index).then(|| format!(" : {}", operands[0].ty)));
                self.text += &(line + " ");
                self.region(&regions[0], Entry::Yielding);
                self.text += &optional(" ", &attributes);
            }
            "scf.while" => {
                let state = (!operands.is_empty())
                    .then(|| format!(" {}", self.assignments(&regions[0][0].arguments, operands)));
                self.text += &format!("{name}{} : {} ", state.unwrap_or_default(), signature(operation));
                self.region(&regions[0], Entry::Declared);
                self.text += " do ";
                self.region(&regions[1], Entry::Labelled);
                self.text += &optional(" attributes ", &attributes);
            }
            "scf.index_switch" => {
                let cases = if let Some(Attribute::DenseArray(_, cases)) = attributes.take("cases") {
                    cases
                } else {
                    [].into()
                };
                let arrow = if results.is_empty() { results } else { format!(" -> {results}") };
                self.text += &format!("{name} {}{}{arrow}", self.name(&operands[0]), optional(" ", &attributes));
                let labels = cases.iter().map(|&case| format!("case {} ", case as i64)).chain(["default ".to_owned()]);
                for (label, region) in labels.zip(regions[1..].iter().chain(&regions[..1])) {
                    self.text += "\n";
                    self.indent();
                    self.text += &label;
                    self.region(region, Entry::Declared);
                }
            }
            "func.func" | "gpu.func" => self.function(operation, attributes),
            _ => {
                self.text += name.trim_start_matches("builtin.");
                self.text.extend(symbol_name(&mut attributes));
                self.text += &(optional(" attributes ", &attributes) + " ");
                self.region(&regions[0], Entry::Declared);
            }
        }
    }

    fn assignments(&self, arguments: &[(Name, Span)], values: &[Name]) -> String {
        let pairs = arguments
            .iter()
            .zip(values)
            .map(|((argument, _), value)| format!("{} = {}", self.name(argument), self.name(value)));
        format!("({})", list(pairs))
    }

    fn parameters(&self, arguments: &[(Name, Span)], attributes: &mut Dictionary, key: &str) -> String {
        let own = take_each(attributes, key, arguments.len());
        format!("({})", list(arguments.iter().zip(own).map(|(argument, own)| self.argument(argument, &own))))
    }

    fn function(&mut self, operation: &Operation, mut attributes: Dictionary) {
        let Some(Attribute::Type(Type::Function(signature))) = attributes.take("function_type") else {
            return self.generic(operation);
        };
        let blocks = &operation.regions[0];
        let is_gpu = operation.name == Definer::GpuFunc.name();
        let mut line = operation.name.clone();
        if let (Some(Attribute::String(visibility)), false) = (attributes.get("sym_visibility").cloned(), is_gpu) {
            attributes.take("sym_visibility");
            line += &format!(" {visibility}");
        }
        line.extend(symbol_name(&mut attributes));

        let typed = |attributes: &mut Dictionary, key: &str, types: &[Type]| {
            list(types.iter().zip(take_each(attributes, key, types.len())).map(|(ty, own)| format!("{ty}{own}")))
        };
        let (parameters, memory) =
            blocks.first().map_or((&[][..], &[][..]), |entry| entry.arguments.split_at(signature.parameters.len()));
        line += &match blocks.is_empty() {
            true => format!("({})", typed(&mut attributes, "arg_attrs", &signature.parameters)),
            false => self.parameters(parameters, &mut attributes, "arg_attrs"),
        };
        match typed(&mut attributes, "res_attrs", &signature.results) {
            results if results.is_empty() => {}
            results if signature.results.len() > 1 || results.contains(['(', '{']) => {
                line += &format!(" -> ({results})")
            }
            result => line += &format!(" -> {result}"),
        }

        if is_gpu {
            let shared = if let Some(Attribute::Number(_, count)) = attributes.take("workgroup_attributions") {
                count
            } else {
                0
            };
            let (shared, private) = memory.split_at(shared as usize);
            for (keyword, part) in
                [("workgroup", shared), ("private", private)].into_iter().filter(|part| !part.1.is_empty())
            {
                line += &format!(
                    " {keyword}{}",
                    self.parameters(part, &mut attributes, &format!("{keyword}_attrib_attrs"))
                );
            }
            line.extend(attributes.take("gpu.kernel").map(|_| " kernel"));
        }
        self.text += &(line + &optional(" attributes ", &attributes));
        self.text += if blocks.is_empty() { "" } else { " " };
        match blocks.len() {
            0 => {}
            1 => self.region(blocks, Entry::Declared),
            _ => self.unverified(|this| this.region(blocks, Entry::Declared)),
        }
    }
}
