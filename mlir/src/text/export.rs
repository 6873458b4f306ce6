//! Turns the IR into MLIR's generic form.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use vulp_ir::{
    Attr, Attribute, Block, Container, Dictionary, Foreign, Function, Header, Module, Name, Op, OpKind, Operation,
    Region, RegionNotes, Shaped, Size, Table, Type, Value,
};

use super::import::{GROUP_SIZE, KERNEL, terminator};
use super::syntax::GLOBAL;
use super::{properties, reports};

pub(crate) fn module(module: &Module) -> Vec<Operation> {
    let globals = module.globals.iter().map(|(name, table)| (Arc::as_ptr(table), name.clone())).collect();
    let mut exporter = Exporter { module, globals, unnamed: Vec::new(), names: 0 };
    let roots = module.root.map_or_else(|| module.ids().collect(), |root| vec![root]);
    let definitions: Vec<_> = roots.into_iter().map(|id| exporter.definition(module.function(id))).collect();
    (0..).zip(&exporter.unnamed).map(|(place, table)| global(place, table)).chain(definitions).collect()
}

struct Exporter<'a> {
    module: &'a Module,
    globals: FxHashMap<*const Table, Arc<str>>,
    /// The tables of the math library and of Rust kernels, which need definitions.
    unnamed: Vec<Arc<Table>>,
    /// How many ids are taken.
    names: u32,
}

/// A function's values, with ids from `first` on.
#[derive(Clone, Copy)]
struct Names<'a> {
    function: &'a Function,
    first: u32,
}

impl Names<'_> {
    fn of(self, values: &[Value]) -> Vec<Name> {
        values
            .iter()
            .map(|&value| Name { id: self.first + value.index() as u32, ty: self.function.ty(value) })
            .collect()
    }
}

fn table_name(place: usize) -> Arc<str> {
    format!("table{place}").into()
}

fn global(place: usize, table: &Table) -> Operation {
    let tensor = Shaped::new(Container::Tensor, &[Size::Fixed(table.bits.len() as u64)], table.element.ty()).into();
    let mut attributes = Dictionary::default();
    attributes.set("sym_name", Attribute::String(table_name(place)));
    attributes.set("sym_visibility", Attribute::String("private".into()));
    attributes.set("constant", Attribute::Unit);
    attributes.set("type", Attribute::Type(table.ty()));
    attributes.set("initial_value", Attribute::Dense(tensor, table.bits[..].into()));
    Operation { name: GLOBAL.to_owned(), attributes, ..Operation::default() }
}

impl Exporter<'_> {
    fn definition(&mut self, function: &Function) -> Operation {
        let Header { definer, span, mut attributes, blocks, .. } =
            function.header.as_deref().cloned().unwrap_or_default();
        if !function.name.is_empty() {
            attributes.set("sym_name", Attribute::String(function.name[..].into()));
        }
        if !definer.is_module() {
            attributes.set("function_type", Attribute::Type(function.signature().into()));
        }
        if function.is_kernel {
            attributes.set(KERNEL, Attribute::Unit);
        }
        function
            .group_size
            .into_iter()
            .for_each(|size| attributes.set(GROUP_SIZE, Attribute::Number(Type::I64, size.into())));

        let mut operation = Operation { name: definer.name().to_owned(), attributes, span, ..Operation::default() };
        if let Some(blocks) = blocks {
            operation.regions.push(blocks);
            self.renumber(&mut operation, FxHashMap::default());
            return operation;
        }
        let names = Names { function, first: self.names };
        self.names += function.value_count() as u32;
        let terminator = (!definer.is_module()).then(|| terminator(definer.name(), 0));
        operation.regions.push(vec![self.block(names, &function.body, terminator)]);
        operation
    }

    /// Gives new ids to the values in an op's regions, but for those in `renamed`.
    fn renumber(&mut self, operation: &mut Operation, mut renamed: FxHashMap<u32, u32>) {
        operation.visit_inner_names(&mut |name, _| {
            name.id = *renamed.entry(name.id).or_insert_with(|| {
                self.names += 1;
                self.names - 1
            });
        });
    }

    fn block(&mut self, names: Names<'_>, region: &Region, terminator: Option<&str>) -> Block {
        let none = RegionNotes::default();
        let notes = region.notes.as_deref().unwrap_or(&none);
        let spans = notes.arguments.iter().cloned().chain(std::iter::repeat_with(Default::default));
        let mut operations = Vec::with_capacity(region.ops.len() + 1);
        for op in names.function.ops_in(region) {
            let mut operation = self.operation(names, op);
            operations.extend(reports::split(&mut operation, &op.attr));
            operations.push(operation);
        }
        operations.extend(terminator.map(|name| Operation {
            name: name.to_owned(),
            operands: names.of(&region.yields),
            attributes: notes.attributes.clone(),
            span: notes.terminator.clone(),
            ..Operation::default()
        }));
        Block { arguments: names.of(&region.arguments).into_iter().zip(spans).collect(), operations }
    }

    fn operation(&mut self, names: Names<'_>, op: &Op) -> Operation {
        let mut operands = names.of(&op.operands);
        let results = names.of(&op.results);
        match &op.attr {
            &Attr::Callee(id) if op.kind == OpKind::Define => return self.definition(self.module.function(id)),
            Attr::Foreign(foreign) => {
                let Foreign { operation, captured } = &**foreign;
                let outer = operands.split_off(operation.operands.len());
                let mut operation = Operation { operands, results, ..operation.clone() };
                self.renumber(&mut operation, captured.iter().zip(outer).map(|(old, new)| (old.id, new.id)).collect());
                return operation;
            }
            _ => {}
        }

        let region = |(place, region): (usize, &Region)| {
            let is_empty = region.ops.is_empty() && region.yields.is_empty() && region.notes.is_none();
            match (op.kind, place) {
                (OpKind::If, 1) if is_empty => Vec::new(),
                _ => vec![self.block(names, region, Some(terminator(op.kind.name(), place)))],
            }
        };
        Operation {
            name: op.spelled(names.function).to_owned(),
            regions: op.regions.iter().enumerate().map(region).collect(),
            attributes: properties::write(names.function, op, || self.symbol(&op.attr)),
            operands,
            results,
            span: op.span.clone(),
            ..Operation::default()
        }
    }

    fn symbol(&mut self, attr: &Attr) -> Arc<str> {
        match attr {
            &Attr::Callee(id) => self.module.function(id).name[..].into(),
            Attr::Table(table) => self.globals.get(&Arc::as_ptr(table)).cloned().unwrap_or_else(|| {
                let place = self.unnamed.iter().take_while(|other| *other != table).count();
                self.unnamed.extend((place == self.unnamed.len()).then(|| table.clone()));
                table_name(place)
            }),
            _ => Arc::default(),
        }
    }
}
