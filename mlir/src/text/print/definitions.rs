//! The custom forms of modules, functions and globals. The first two have been verified, but a global has not.

use vulp_ir::{Attribute, Container, Definer, Dictionary, Name, Operation, Shaped, Span, Type, list};

use super::attributes::{attribute, optional, untyped, word};
use super::{Printer, RegionStyle};
use crate::generic::as_string;
use crate::text::syntax::GLOBAL;

/// Takes `sym_name`, and returns it as it is printed, after a space.
fn take_name(attributes: &mut Dictionary) -> Option<String> {
    let name = as_string(&attributes.take("sym_name")?)?;
    Some(format!(" @{}", word(&name)))
}

/// The text of a `memref.global`. `None` if the syntax cannot express it.
pub(super) fn global(operation: &Operation) -> Option<String> {
    if !operation.operands.is_empty() || !operation.results.is_empty() {
        return None;
    }
    let mut attributes = operation.attributes.clone();
    let mut line = GLOBAL.to_owned();
    if let Some(visibility) = attributes.take("sym_visibility") {
        line += &format!(" {}", attribute(&visibility));
    }
    if attributes.take("constant").is_some() {
        line += " constant";
    }
    line += &take_name(&mut attributes)?;

    let Attribute::Type(ty) = attributes.take("type")? else { return None };
    let memref = ty.as_a(Container::MemRef)?;
    let tensor = Shaped::new(Container::Tensor, memref.sizes(), memref.element).into();
    line += &format!(" : {ty}");
    match attributes.take("initial_value") {
        Some(Attribute::Unit) => line += " = uninitialized",
        Some(value) if value.ty() == Some(tensor) => line += &format!(" = {}", untyped(&value)),
        Some(_) => return None,
        None => {}
    }
    Some(line + &optional(" ", &attributes))
}

/// Takes the list `key` of the attributes of `count` arguments or results, and returns each one's text. A list that
/// does not fit them stays among the op's attributes.
fn take_each(attributes: &mut Dictionary, key: &str, count: usize) -> Vec<String> {
    let text = |item: &Attribute| if let Attribute::Dictionary(own) = item { Some(optional(" ", own)) } else { None };
    if let Some(Attribute::Array(items)) = attributes.get(key)
        && items.len() == count
        && let Some(texts) = items.iter().map(text).collect()
    {
        attributes.take(key);
        return texts;
    }
    vec![String::new(); count]
}

/// Types, each with its attributes from the list `key`.
fn attributed_types(types: &[Type], attributes: &mut Dictionary, key: &str) -> String {
    let own = take_each(attributes, key, types.len());
    list(types.iter().zip(own).map(|(ty, own)| format!("{ty}{own}")))
}

impl Printer {
    pub(super) fn module(&mut self, operation: &Operation, mut attributes: Dictionary) {
        self.text += operation.name.trim_start_matches("builtin.");
        self.text.extend(take_name(&mut attributes));
        self.text += &optional(" attributes ", &attributes);
        self.text += " ";
        self.region(&operation.regions[0], RegionStyle::Declared);
    }

    /// Prints nothing and gives `None` if the function has no type.
    pub(super) fn function(&mut self, operation: &Operation, mut attributes: Dictionary) -> Option<()> {
        let Attribute::Type(Type::Function(signature)) = attributes.take("function_type")? else { return None };
        let blocks = &operation.regions[0];
        let is_gpu = operation.name == Definer::GpuFunc.name();
        let mut line = operation.name.clone();
        if !is_gpu && let Some(Attribute::String(visibility)) = attributes.take("sym_visibility") {
            line += &format!(" {visibility}");
        }
        line.extend(take_name(&mut attributes));

        let (parameters, attributions) = match blocks.first() {
            Some(entry) => {
                let (parameters, attributions) = entry.arguments.split_at(signature.parameters.len());
                (self.attributed_arguments(parameters, &mut attributes, "arg_attrs"), attributions)
            }
            None => (attributed_types(&signature.parameters, &mut attributes, "arg_attrs"), &[][..]),
        };
        line += &format!("({parameters})");

        let results = attributed_types(&signature.results, &mut attributes, "res_attrs");
        if signature.results.len() > 1 || results.contains(['(', '{']) {
            line += &format!(" -> ({results})");
        } else if !results.is_empty() {
            line += &format!(" -> {results}");
        }
        if is_gpu {
            line += &self.gpu_clauses(attributions, &mut attributes);
        }
        self.text += &line;
        self.text += &optional(" attributes ", &attributes);

        if !blocks.is_empty() {
            self.text += " ";
        }
        match blocks.len() {
            0 => {}
            1 => self.region(blocks, RegionStyle::Declared),
            _ => self.unverified_region(blocks, RegionStyle::Declared),
        }
        Some(())
    }

    /// What follows the type of a `gpu.func`: its workgroup and private attributions, and whether it is a kernel.
    fn gpu_clauses(&self, attributions: &[(Name, Span)], attributes: &mut Dictionary) -> String {
        let shared_count = match attributes.take("workgroup_attributions") {
            Some(Attribute::Number(_, count)) => count as usize,
            _ => 0,
        };
        let (shared, private) = attributions.split_at(shared_count);

        let mut text = String::new();
        for (keyword, arguments) in [("workgroup", shared), ("private", private)] {
            if !arguments.is_empty() {
                let key = format!("{keyword}_attrib_attrs");
                text += &format!(" {keyword}({})", self.attributed_arguments(arguments, attributes, &key));
            }
        }
        if attributes.take("gpu.kernel").is_some() {
            text += " kernel";
        }
        text
    }

    /// Block arguments, each with its attributes from the list `key`.
    fn attributed_arguments(&self, arguments: &[(Name, Span)], attributes: &mut Dictionary, key: &str) -> String {
        let own = take_each(attributes, key, arguments.len());
        list(arguments.iter().zip(own).map(|(argument, own)| self.argument(argument, &own)))
    }
}
