use std::fmt::Write;
use std::sync::Arc;

use crate::ir::{Attr, Form, Function, Module, Op, OpKind, Region, Table, Type, Value};

pub fn print(module: &Module) -> String {
    let mut tables: Vec<Arc<Table>> = Vec::new();
    let mut text = String::new();
    for op in module.functions.iter().flat_map(|function| function.walk(&function.body)) {
        if let Attr::Table(table) = &op.attr
            && !tables.contains(table)
        {
            let hex = table.bytes().fold(String::new(), |mut hex, byte| {
                let _ = write!(hex, "{byte:02X}");
                hex
            });
            text += &format!(
                "memref.global \"private\" constant @table{} : {} = dense<\"0x{hex}\">\n",
                tables.len(),
                table.ty()
            );
            tables.push(table.clone());
        }
    }
    for function in &module.functions {
        let names = vec![String::new(); function.value_count()];
        Printer { module, tables: &tables, function, names, counts: [0; 2], depth: 0, text: &mut text }.function();
    }
    text
}

struct Printer<'a> {
    module: &'a Module,
    tables: &'a [Arc<Table>],
    function: &'a Function,
    names: Vec<String>,
    /// How many results and how many arguments have been named.
    counts: [usize; 2],
    depth: usize,
    text: &'a mut String,
}

fn join(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().collect::<Vec<_>>().join(", ")
}

fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

fn symbol(name: &str) -> String {
    let bare = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_$.".contains(c));
    format!("@{}", if bare { name.to_owned() } else { quoted(name) })
}

fn literal(ty: Type, bits: u64) -> String {
    match ty {
        Type::I1 => (bits == 1).to_string(),
        _ if !ty.is_float() => format!("{} : {ty}", ty.signed(bits)),
        _ if !ty.float(bits).is_finite() => format!("0x{bits:X} : {ty}"),
        // MLIR reads a decimal as an f64 first, and wants a point in it.
        _ => {
            let short = format!("{:?}", f32::from_bits(bits as u32));
            let exact = ty == Type::F32 && short.parse().is_ok_and(|wide| ty.float_bits(wide) == bits);
            let digits = if exact { short } else { format!("{:?}", ty.float(bits)) };
            format!("{} : {ty}", if digits.contains('.') { digits } else { digits.replace('e', ".0e") })
        }
    }
}

impl Printer<'_> {
    fn line(&mut self, line: &str) {
        self.text.extend(std::iter::repeat_n("  ", self.depth).chain([line, "\n"]));
    }

    fn name_arguments(&mut self, arguments: &[Value]) {
        for argument in arguments {
            self.names[argument.index()] = format!("%arg{}", self.counts[1]);
            self.counts[1] += 1;
        }
    }

    /// Names an op's results, and returns the text that defines them.
    fn name_results(&mut self, results: &[Value]) -> String {
        if results.is_empty() {
            return String::new();
        }
        let name = format!("%{}", self.counts[0]);
        self.counts[0] += 1;
        if let [result] = results {
            self.names[result.index()].clone_from(&name);
            return format!("{name} = ");
        }
        results.iter().enumerate().for_each(|(k, result)| self.names[result.index()] = format!("{name}#{k}"));
        format!("{name}:{} = ", results.len())
    }

    fn values(&self, values: &[Value]) -> String {
        join(values.iter().map(|value| self.names[value.index()].clone()))
    }

    fn types(&self, values: &[Value]) -> String {
        join(values.iter().map(|&value| self.function.ty(value).to_string()))
    }

    fn declarations(&self, values: &[Value]) -> String {
        join(values.iter().map(|&value| format!("{}: {}", self.values(&[value]), self.types(&[value]))))
    }

    fn assignments(&self, arguments: &[Value], values: &[Value]) -> String {
        join(arguments.iter().zip(values).map(|(&a, &v)| format!("{} = {}", self.values(&[a]), self.values(&[v]))))
    }

    fn signature(&self, op: &Op) -> String {
        let results = self.types(&op.results);
        let results = if op.results.len() == 1 { results } else { format!("({results})") };
        format!("({}) -> {results}", self.types(&op.operands))
    }

    fn arrow(&self, values: &[Value]) -> String {
        if values.is_empty() { String::new() } else { format!(" -> ({})", self.types(values)) }
    }

    fn function(&mut self) {
        let Function { name, is_kernel, body, .. } = self.function;
        self.name_arguments(&body.arguments);
        let attributes = if *is_kernel { " attributes {vulp.kernel}" } else { "" };
        let (parameters, results) = (self.declarations(&body.arguments), self.arrow(&body.yields));
        self.line(&format!("func.func {}({parameters}){results}{attributes} {{", symbol(name)));
        self.region(body, "return");
        self.line("}");
    }

    fn region(&mut self, region: &Region, terminator: &str) {
        self.depth += 1;
        self.function.ops_in(region).for_each(|op| self.op(op));
        let (line, yields) = match terminator {
            "scf.condition" => (format!("{terminator}({})", self.values(&region.yields[..1])), &region.yields[1..]),
            _ => (terminator.to_owned(), &region.yields[..]),
        };
        self.line(&if yields.is_empty() {
            line
        } else {
            format!("{line} {} : {}", self.values(yields), self.types(yields))
        });
        self.depth -= 1;
    }

    fn op(&mut self, op: &Op) {
        let (results, name) = (self.name_results(&op.results), op.kind.name());
        if name.starts_with("vulp.") {
            return self.line(&format!("{results}\"{name}\"({}) : {}", self.values(&op.operands), self.signature(op)));
        }
        op.regions.iter().for_each(|region| self.name_arguments(&region.arguments));
        self.line(&format!("{results}{name} {}", self.syntax(op)));
        match (op.kind.form(), &op.regions[..]) {
            (Form::If, [then, otherwise]) => {
                self.region(then, "scf.yield");
                if !otherwise.ops.is_empty() || !otherwise.yields.is_empty() {
                    self.line("} else {");
                    self.region(otherwise, "scf.yield");
                }
            }
            (Form::While, [before, after]) => {
                self.region(before, "scf.condition");
                self.line("} do {");
                if !after.arguments.is_empty() {
                    self.line(&format!("^bb0({}):", self.declarations(&after.arguments)));
                }
                self.region(after, "scf.yield");
            }
            (_, [body]) => self.region(body, "scf.yield"),
            _ => return,
        }
        self.line("}");
    }

    /// What follows an op's name on its first line.
    fn syntax(&self, op: &Op) -> String {
        let all = self.values(&op.operands);
        let (value, ty) = (|k: usize| self.values(&op.operands[k..=k]), |k: usize| self.types(&op.operands[k..=k]));
        match (op.kind.form(), &op.attr) {
            (_, &Attr::Bits(bits)) => literal(self.function.ty(op.results[0]), bits),
            (_, Attr::Int(predicate)) => format!("{}, {all} : {}", predicate.name(), ty(0)),
            (_, Attr::Float(predicate)) => format!("{}, {all} : {}", predicate.name(), ty(0)),
            (_, Attr::Message(message)) => format!("{all}, {}", quoted(message)),
            (_, Attr::Table(table)) => {
                format!("@table{} : {}", self.tables.iter().take_while(|other| *other != table).count(), table.ty())
            }
            (_, &Attr::Callee(id)) => {
                format!("{}({all}) : {}", symbol(&self.module.function(id).name), self.signature(op))
            }
            _ if op.kind == OpKind::ClampF => format!("{} to [{}, {}] : {}", value(0), value(1), value(2), ty(0)),
            (Form::Convert(_), _) => format!("{all} : {} to {}", ty(0), self.types(&op.results)),
            (Form::Select, _) => format!("{all} : {}", ty(1)),
            (Form::Load, _) => format!("{}[{}] : {}", value(0), value(1), ty(0)),
            (Form::Store, _) => format!("{}, {}[{}] : {}", value(0), value(1), value(2), ty(1)),
            (Form::If, _) => format!("{all}{} {{", self.arrow(&op.results)),
            (Form::For, attr) => {
                let (counter, state) = op.regions[0].arguments.split_at(1);
                let unsigned = if *attr == Attr::Unsigned { "unsigned " } else { "" };
                let mut text =
                    format!("{unsigned}{} = {} to {} step {}", self.values(counter), value(0), value(1), value(2));
                if !state.is_empty() {
                    text += &format!(" iter_args({}){}", self.assignments(state, &op.operands[3..]), self.arrow(state));
                }
                if self.function.ty(counter[0]) != Type::Index {
                    text += &format!(" : {}", ty(0));
                }
                text + " {"
            }
            (Form::While, _) if op.operands.is_empty() => format!(": {} {{", self.signature(op)),
            (Form::While, _) => {
                format!("({}) : {} {{", self.assignments(&op.regions[0].arguments, &op.operands), self.signature(op))
            }
            _ => format!("{all} : {}", ty(0)),
        }
    }
}
