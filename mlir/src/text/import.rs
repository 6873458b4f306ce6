//! Turns MLIR's generic form into the IR.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use vulp_ir::{
    Attr, Attribute, Block, Builder, Definer, Dictionary, Error, Foreign, Function, FunctionId, Header, MAX_OPS,
    Module, Name, Notes, OpKind, Operation, Region, RegionNotes, Result, Signature, Span, Table, Type, Value, Values,
    list,
};

use super::parse::Document;
use super::properties::{self, Symbol};
use super::syntax::GLOBAL;

pub(super) const KERNEL: &str = "vulp.kernel";
pub(super) const GROUP_SIZE: &str = "vulp.group_size";

const TERMINATORS: [&str; 4] = ["func.return", "gpu.return", "scf.yield", "scf.condition"];

/// The op that ends region number `place` of an op named `owner`.
pub(super) fn terminator(owner: &str, place: usize) -> &'static str {
    match (owner, place) {
        ("func.func", _) => "func.return",
        ("gpu.func", _) => "gpu.return",
        ("scf.while", 0) => "scf.condition",
        _ => "scf.yield",
    }
}

pub(super) fn module(document: Document) -> Result<Module> {
    let Document { mut operations, start, mentions, preamble, postamble } = document;
    let root = match &operations[..] {
        [only] if only.name == Definer::Module.name() => operations.remove(0),
        _ => {
            let regions = vec![vec![Block { arguments: Vec::new(), operations }]];
            Operation { name: Definer::Module.name().to_owned(), regions, span: start, ..Operation::default() }
        }
    };
    let module = Module { preamble, postamble, ..Module::default() };
    let mut importer = Importer { module, mentions, symbols: FxHashMap::default(), values: FxHashMap::default() };
    let root = Some(importer.definition(Definer::Module, root)?);
    let mentioned = importer.mentions.into_iter().filter(|mention| mention.1 > 0).map(|mention| mention.0).collect();
    Ok(Module { root, mentioned, ..importer.module })
}

struct Importer {
    module: Module,
    mentions: FxHashMap<Arc<str>, usize>,
    /// Those of the innermost module.
    symbols: FxHashMap<Arc<str>, Symbol>,
    values: FxHashMap<u32, Value>,
}

fn definer(operation: &Operation) -> Option<Definer> {
    Definer::ALL.into_iter().find(|definer| definer.name() == operation.name)
}

/// vulp has every op of these dialects.
fn is_misspelled(name: &str) -> bool {
    (name.starts_with("math.") || name.starts_with("index.")) && OpKind::from_name(name).is_none()
}

fn symbol_name(operation: &Operation) -> Option<Arc<str>> {
    match operation.attributes.get("sym_name").or(operation.properties.get("sym_name")) {
        Some(Attribute::String(name)) if !name.is_empty() => Some(name.clone()),
        _ => None,
    }
}

/// A global that kernels can read: a constant list of what memory holds.
fn table(attributes: &Dictionary) -> Option<Table> {
    let (Attribute::Type(ty), Attribute::Dense(tensor, bits)) =
        (attributes.get("type")?, attributes.get("initial_value")?)
    else {
        return None;
    };
    let element = ty.stored();
    let count = ty.count()?;
    let fits =
        *ty == Type::array(element, count, false) && tensor.lane() == element.ty() && tensor.count() == Some(count);
    let is_small = bits.len() > 1 || (1..=MAX_OPS as u64).contains(&count);
    (fits && is_small && attributes.get("constant").is_some())
        .then(|| Table { element, bits: bits.iter().copied().cycle().take(count as usize).collect() })
}

impl Importer {
    /// Gives each function of a module its id, since it may be called before it is defined.
    fn declare(&mut self, operations: &[Operation]) -> Result<FxHashMap<Arc<str>, Symbol>> {
        let mut symbols = FxHashMap::default();
        for (operation, name) in operations.iter().filter_map(|operation| Some((operation, symbol_name(operation)?))) {
            let symbol = match definer(operation) {
                Some(definer) if !definer.is_module() => Symbol::Function(self.add(Function::default()), definer),
                None if operation.name == GLOBAL => table(&operation.attributes).map_or(Symbol::Other, |table| {
                    let table = Arc::new(table);
                    self.module.globals.push((name.clone(), table.clone()));
                    Symbol::Table(table)
                }),
                _ => Symbol::Other,
            };
            if symbols.insert(name.clone(), symbol).is_some() {
                return Err(Error::invalid(&operation.span, format!("`@{name}` is defined twice")));
            }
        }
        Ok(symbols)
    }

    fn add(&mut self, function: Function) -> FunctionId {
        self.module.functions.push(function);
        FunctionId(self.module.functions.len() as u32 - 1)
    }

    fn definition(&mut self, definer: Definer, mut operation: Operation) -> Result<FunctionId> {
        let name = symbol_name(&operation);
        let span = operation.span.clone();
        let malformed = |needs: &str| Error::invalid(&span, format!("`{}` needs {needs}", definer.name()));
        let has_values =
            !(operation.operands.is_empty() && operation.results.is_empty() && operation.successors.is_empty());
        let Some(mut blocks) = operation.regions.pop().filter(|_| operation.regions.is_empty() && !has_values) else {
            return Err(malformed("one region, and no operands or results"));
        };
        let mut attributes = operation.attributes;
        if attributes.take("sym_name").is_some() != name.is_some() || (name.is_none() && definer != Definer::Module) {
            return Err(malformed("a name"));
        }
        let is_visibility = |word: &str| ["public", "private", "nested"].contains(&word);
        if !attributes
            .get("sym_visibility")
            .is_none_or(|word| matches!(word, Attribute::String(word) if is_visibility(word)))
        {
            return Err(malformed("a visibility of `public`, `private` or `nested`"));
        }
        let name = name.unwrap_or_default();
        let mut header = Header { definer, span: span.clone(), attributes, ..Header::default() };
        if !definer.is_module() {
            let Some(Attribute::Type(Type::Function(signature))) = header.attributes.take("function_type") else {
                return Err(malformed("a `function_type`"));
            };
            header.signature = signature.clone();
            return self.function(&name, header, blocks);
        }

        let Some(body) = blocks.pop().filter(|body| blocks.is_empty() && body.arguments.is_empty()) else {
            return Err(malformed("one block without arguments"));
        };
        let symbols = self.declare(&body.operations)?;
        let outer = std::mem::replace(&mut self.symbols, symbols);
        let mut b = Builder::new(&name, false);
        for operation in body.operations {
            let Some(definer) = self::definer(&operation) else {
                self.operation(&mut b, operation)?;
                continue;
            };
            let id = self.definition(definer, operation)?;
            b.push(OpKind::Define, &[], Attr::Callee(id), &[], Vec::new());
        }
        self.symbols = outer;
        let mut function = b.finish(&[]);
        function.header = Some(Arc::new(header));
        Ok(self.add(function))
    }

    fn function(&mut self, name: &str, mut header: Header, mut blocks: Vec<Block>) -> Result<FunctionId> {
        let Signature { parameters, results } = header.signature.clone();
        let span = header.span.clone();
        let fails = |problem: &str| Err(Error::invalid(&span, format!("`@{name}` {problem}")));
        let arguments: Vec<Type> =
            blocks.iter().take(1).flat_map(|entry| &entry.arguments).map(|argument| argument.0.ty).collect();
        let memory = arguments.strip_prefix(&parameters[..]).filter(|memory| match header.attributes.get("workgroup_attributions") {
            _ if header.definer == Definer::Func => memory.is_empty(),
            shared => {
                let fits = |shared: &Attribute| matches!(shared, Attribute::Number(_, count) if *count <= memory.len() as u64);
                memory.iter().all(|ty| ty.is_memref()) && shared.is_none_or(fits)
            }
        });
        match (blocks.is_empty(), memory) {
            (true, _) if header.is_public() => return fails("has no body, so it must be `private`"),
            (false, None) => return fails("has a body whose arguments are not those that it declares"),
            _ => {}
        }
        let is_triple =
            |sizes: &Attribute| matches!(sizes, Attribute::DenseArray(Type::I32, sizes) if sizes.len() == 3);
        for key in ["known_block_size", "gpu.known_block_size", "known_grid_size", "gpu.known_grid_size"] {
            if !header.attributes.get(key).is_none_or(is_triple) {
                return fails(&format!("needs three sizes for `{key}`, as in `array<i32: 64, 1, 1>`"));
            }
        }

        let mut b = Builder::new(name, header.attributes.take(KERNEL).is_some());
        let mut function = if blocks.len() == 1 {
            let values: Values = arguments.iter().map(|&ty| b.parameter(ty)).collect();
            let (yields, notes) =
                self.block(&mut b, blocks.remove(0), &values, terminator(header.definer.name(), 0), &span)?;
            if b.types(&yields)[..] != results {
                let message =
                    format!("`@{name}` returns `({})`, but declares `({})`", list(b.types(&yields)), list(results));
                return Err(Error::invalid(&notes.terminator, message));
            }
            let mut function = b.finish(&yields);
            function.body.notes = Some(notes);
            function
        } else {
            header.blocks = Some(blocks);
            b.finish(&[])
        };
        if let Some(Attribute::Number(_, size)) = header.attributes.take(GROUP_SIZE) {
            function.group_size = size.try_into().ok();
        }
        function.header = Some(Arc::new(header));
        let Some(&Symbol::Function(id, _)) = self.symbols.get(name) else { unreachable!("`declare` gave it an id") };
        self.module.functions[id.index()] = function;
        Ok(id)
    }

    /// Imports a block that must end in `terminator`, and returns that op's operands.
    fn block(
        &mut self,
        b: &mut Builder,
        mut block: Block,
        arguments: &[Value],
        terminator: &str,
        owner: &Span,
    ) -> Result<(Values, Arc<RegionNotes>)> {
        let (names, spans): (Vec<Name>, _) = block.arguments.into_iter().unzip();
        self.bind(&names, arguments);
        let is_terminator = |last: &mut Operation| {
            last.name == terminator && last.results.is_empty() && last.regions.is_empty() && last.successors.is_empty()
        };
        let last = block.operations.pop_if(is_terminator);
        super::reports::join(block.operations).into_iter().try_for_each(|operation| self.operation(b, operation))?;
        let last =
            last.ok_or_else(|| Error::invalid(owner, format!("a region of this op must end in `{terminator}`")))?;
        let yields = self.get(&last.operands, &last.span)?;
        Ok((yields, Arc::new(RegionNotes { arguments: spans, terminator: last.span, attributes: last.attributes })))
    }

    fn region(&mut self, b: &mut Builder, mut blocks: Vec<Block>, terminator: &str, owner: &Span) -> Result<Region> {
        let Some(block) = blocks.pop().filter(|_| blocks.is_empty()) else {
            return Err(Error::invalid(owner, "each region of this op must have one block"));
        };
        let types: Vec<Type> = block.arguments.iter().map(|argument| argument.0.ty).collect();
        let mut notes = None;
        b.span = owner.clone();
        let region = b.region(&types, |b, arguments| {
            let (yields, own) = self.block(b, block, arguments, terminator, owner)?;
            notes = Some(own);
            Ok(yields)
        })?;
        Ok(Region { notes, ..region })
    }

    fn bind(&mut self, names: &[Name], values: &[Value]) {
        self.values.extend(names.iter().map(|name| name.id).zip(values.iter().copied()));
    }

    fn get(&self, names: &[Name], user: &Span) -> Result<Values> {
        let values: Option<Values> = names.iter().map(|name| self.values.get(&name.id).copied()).collect();
        values.ok_or_else(|| Error::invalid(user, "this op uses a value before it is defined"))
    }

    fn operation(&mut self, b: &mut Builder, mut operation: Operation) -> Result<()> {
        let span = operation.span.clone();
        b.span = span.clone();
        b.check_size_with(0)?;
        if TERMINATORS.contains(&operation.name.as_str()) || definer(&operation).is_some() {
            return Err(Error::invalid(&span, format!("`{}` cannot stand here", operation.name)));
        }
        let mut operands = self.get(&operation.operands, &span)?;
        let names = operation.results.clone();

        let mut regions = Vec::new();
        let (kind, attr, notes) = match properties::read(&operation, &self.symbols)? {
            Some((kind, attr, notes)) => {
                for (place, blocks) in operation.regions.into_iter().enumerate() {
                    let is_missing_else = kind == OpKind::If && place == 1 && blocks.is_empty();
                    let terminator = terminator(kind.name(), place);
                    regions.push(if is_missing_else {
                        Region::default()
                    } else {
                        self.region(b, blocks, terminator, &span)?
                    });
                }
                if let (OpKind::Call, Some(Attribute::Symbol(callee))) = (kind, operation.attributes.get("callee")) {
                    self.mentions.entry(callee.clone()).and_modify(|count| *count = count.saturating_sub(1));
                }
                (kind, attr, notes)
            }
            None if is_misspelled(&operation.name) => {
                return Err(Error::invalid(&span, format!("there is no op `{}`", operation.name)));
            }
            None if operation.successors.is_empty() => {
                let captured = free_names(&mut operation);
                operands.extend(self.get(&captured, &span)?);
                (OpKind::Foreign, Attr::Foreign(Arc::new(Foreign { operation, captured })), Notes::default())
            }
            None => return Err(Error::invalid(&span, "an op cannot jump to the start of its own region")),
        };
        b.span = span;
        let results = b.push(kind, &operands, attr, &names.iter().map(|name| name.ty).collect::<Vec<_>>(), regions);
        b.annotate(notes);
        self.bind(&names, &results);
        Ok(())
    }
}

/// The values that an op's regions use and do not define.
fn free_names(operation: &mut Operation) -> Vec<Name> {
    let mut seen = FxHashSet::default();
    let mut used = Vec::new();
    operation.visit_inner_names(&mut |name, defines| if defines { _ = seen.insert(name.id) } else { used.push(*name) });
    used.retain(|name| seen.insert(name.id));
    used
}
