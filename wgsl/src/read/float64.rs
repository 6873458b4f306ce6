//! Gives f64 the transcendental built-ins, which naga has only for the other floats.
//!
//! naga infers types while it parses, and stops at the first such call. So a text that has one is parsed twice more:
//!
//! 1. To learn the types. Each call that may be on f64 becomes one of a *stand-in*: a built-in that takes every float in
//!    the same shapes, and that naga never evaluates. `sin(x)` becomes `modf(x).fract`, and `pow(x, y)` becomes
//!    `mix(x, y, 0)`. Nothing but the types of their arguments is kept from that module.
//! 2. For good. The calls that are on f64 go to *stubs*, which are functions declared after the text, and which the
//!    lowering replaces. Every other call is as the user wrote it, so naga folds it as ever.
//!
//! A stand-in is never constant, and seldom abstract. So a call keeps its name in a constant statement, and wherever
//! [`Scopes`] shows that it cannot be on f64. If the first parse fails even so, it is tried once more, and the calls on
//! named constants alone keep their names too.

use std::collections::BTreeMap;

use naga::front::Typifier;
use naga::proc::ResolveContext;
use naga::{Expression, MathFunction, Module, Scalar};
use rustc_hash::{FxHashMap, FxHashSet};

use super::scopes::{Chance, Scopes, Statement, statements};
use super::tokens::Token;
use crate::source_map::{Patch, SourceMap};

/// The built-in that each stub stands for, by the stub's name.
pub(crate) type Stubs = FxHashMap<String, MathFunction>;

/// The stand-ins for the built-ins of one argument, and of two.
const UNARY: &str = "modf";
const BINARY: &str = "mix";

/// The built-in `name`, if naga lacks it for f64.
fn transcendental(name: &str) -> Option<MathFunction> {
    use MathFunction::*;
    Some(match name {
        "sin" => Sin,
        "cos" => Cos,
        "tan" => Tan,
        "asin" => Asin,
        "acos" => Acos,
        "atan" => Atan,
        "atan2" => Atan2,
        "sinh" => Sinh,
        "cosh" => Cosh,
        "tanh" => Tanh,
        "asinh" => Asinh,
        "acosh" => Acosh,
        "atanh" => Atanh,
        "radians" => Radians,
        "degrees" => Degrees,
        "exp" => Exp,
        "exp2" => Exp2,
        "log" => Log,
        "log2" => Log2,
        "pow" => Pow,
        _ => return None,
    })
}

/// A call of a transcendental built-in that may be on f64.
struct Call<'a> {
    function: MathFunction,
    name: Token<'a>,
    /// Its closing bracket.
    end: Token<'a>,
    chance: Chance,
    /// Whether it is a whole statement, whose value is not used.
    is_statement: bool,
    /// Whether it is in a statement that naga must evaluate, where no stand-in can go.
    is_constant: bool,
}

impl Call<'_> {
    fn is_binary(&self) -> bool {
        self.function.argument_count() == 2
    }

    fn stand_in(&self) -> &'static str {
        if self.is_binary() { BINARY } else { UNARY }
    }
}

/// A bracket that is open, and what has been seen inside it.
struct Bracket {
    /// The index of its token in the statement.
    index: usize,
    arguments: usize,
    chance: Chance,
}

/// The calls in a text that may need a stub.
pub(super) struct Calls<'a> {
    /// By the offset of the built-in's name.
    calls: BTreeMap<usize, Call<'a>>,
    /// Where the user's own names are those of the stand-ins, which they would hide.
    collisions: Vec<Token<'a>>,
    /// No word of the text ends with this, so a name that does is new.
    suffix: String,
}

impl<'a> Calls<'a> {
    pub(super) fn find(tokens: &'a [Token<'a>]) -> Self {
        let endings: FxHashSet<_> = tokens.iter().filter_map(|token| token.text.rsplit('_').next()).collect();
        let mut number = 0;
        while endings.contains(&format!("vulp{number}")[..]) {
            number += 1;
        }
        let mut found = Self { calls: BTreeMap::new(), collisions: Vec::new(), suffix: format!("_vulp{number}") };

        let statements = statements(tokens);
        let mut scopes = Scopes::of_module(&statements);
        for statement in &statements {
            scopes.enter(statement);
            for token in statement.tokens.iter().filter(|token| matches!(token.text, UNARY | BINARY)) {
                if token.next != "(" || scopes.is_declared(token.text) {
                    found.collisions.push(*token);
                }
            }
            found.add_calls(statement, &scopes);
            scopes.leave(statement);
        }
        found
    }

    fn add_calls(&mut self, statement: &Statement<'a>, scopes: &Scopes<'a>) {
        let mut open = Vec::<Bracket>::new();
        // An array's template holds its size, which is constant. This counts the brackets that are open in one.
        let mut template = Vec::new();
        for (index, token) in statement.tokens.iter().enumerate() {
            if let Some(bracket) = open.last_mut() {
                bracket.chance = bracket.chance.max(scopes.chance_of_f64(token));
            }

            match (token.text, template.last()) {
                ("<", None) if token.previous == "array" && !scopes.is_declared("array") => template.push("<"),
                ("<", Some(&"<")) | ("(" | "[", Some(_)) => template.push(token.text),
                (">", Some(&"<")) | (")" | "]", Some(_)) => _ = template.pop(),
                ("(", None) => open.push(Bracket { index, arguments: 1, chance: Chance::Never }),
                (",", None) if !matches!(token.next, ")" | ">") => {
                    if let Some(bracket) = open.last_mut() {
                        bracket.arguments += 1;
                    }
                }
                (")", None) => {
                    let Some(closed) = open.pop().filter(|closed| closed.chance != Chance::Never) else { continue };
                    if let Some(outer) = open.last_mut() {
                        outer.chance = outer.chance.max(closed.chance);
                    }
                    // naga refuses a wrong number of arguments before it looks at their types.
                    if let Some(&name) = statement.tokens[..closed.index].last()
                        && let Some(function) = transcendental(name.text)
                        && function.argument_count() == closed.arguments
                        && !scopes.is_declared(name.text)
                    {
                        let is_statement = closed.index == 1 && matches!(token.next, ";" | ")");
                        let is_constant = statement.is_constant();
                        let call =
                            Call { function, name, end: *token, chance: closed.chance, is_statement, is_constant };
                        self.calls.insert(name.start, call);
                    }
                }
                _ => {}
            }
        }
    }

    fn at(&self, span: naga::Span, map: &SourceMap) -> Option<&Call<'a>> {
        self.calls.get(&map.bytes(span)?.start)
    }

    /// Whether one of them starts where `span` does.
    pub(super) fn contains(&self, span: naga::Span, map: &SourceMap) -> bool {
        self.at(span, map).is_some()
    }

    /// Turns each call with at least this `chance` of being on f64 into one of its stand-in.
    pub(super) fn stand_ins(&self, chance: Chance) -> Vec<Patch> {
        let mut patches = Vec::new();
        for token in &self.collisions {
            patches.push((token.bytes(), format!("{}{}", token.text, self.suffix)));
        }
        for call in self.calls.values().filter(|call| call.chance >= chance && !call.is_constant) {
            // A statement cannot be a built-in's value, but it can discard one.
            let discard = if call.is_statement { "_ = " } else { "" };
            let end = match call.end.previous {
                _ if !call.is_binary() => ").fract",
                "," => "0)",
                _ => ", 0)",
            };
            patches.push((call.name.bytes(), format!("{discard}{}", call.stand_in())));
            patches.push((call.end.bytes(), end.to_owned()));
        }
        patches
    }

    /// Puts the user's names back in a message about the text with stand-ins. `span` is what it is about.
    pub(super) fn with_original_names(&self, mut message: String, span: naga::Span, map: &SourceMap) -> String {
        if let Some(call) = self.at(span, map) {
            message = message.replace(&format!("`{}`", call.stand_in()), &format!("`{}`", call.name.text));
            if call.is_constant {
                message += &format!(". On f64, `{}` runs only on the device, and is not constant", call.name.text);
            }
        }
        message.replace(&self.suffix, "")
    }

    /// The calls that are on f64, with the number of lanes of each. `module` is the text with stand-ins.
    fn on_f64(&self, module: &Module, map: &SourceMap) -> Vec<(&Call<'a>, u8)> {
        let mut found = Vec::new();
        let functions = module.functions.iter().map(|(_, function)| function);
        for function in functions.chain(module.entry_points.iter().map(|entry| &entry.function)) {
            let context = ResolveContext::with_locals(module, &function.local_variables, &function.arguments);
            let mut types = Typifier::new();
            for (handle, expression) in function.expressions.iter() {
                if let Expression::Math { fun: MathFunction::Modf | MathFunction::Mix, arg, .. } = *expression
                    && let Some(call) = self.at(function.expressions.get_span(handle), map)
                    && types.grow(arg, &function.expressions, &context).is_ok()
                    && let Some((size, Scalar::F64)) = types.get(arg, &module.types).vector_size_and_scalar()
                {
                    found.push((call, size.map_or(1, u8::from)));
                }
            }
        }
        found
    }

    /// Points each call on f64 at a stub, and declares those at the offset `end`. `module` is the text with stand-ins.
    pub(super) fn stubs(&self, module: &Module, map: &SourceMap, end: usize) -> (Vec<Patch>, Stubs) {
        let mut patches = Vec::new();
        let mut stubs = Stubs::default();
        for (call, lanes) in self.on_f64(module, map) {
            let name = format!("{}_{lanes}{}", call.name.text, self.suffix);
            if stubs.insert(name.clone(), call.function).is_none() {
                let ty = if lanes == 1 { "f64".to_owned() } else { format!("vec{lanes}<f64>") };
                let second = if call.is_binary() { format!("y: {ty}") } else { String::new() };
                patches.push((end..end, format!("\nfn {name}(x: {ty}, {second}) -> {ty} {{ return x; }}")));
            }
            patches.push((call.name.bytes(), name));
        }
        (patches, stubs)
    }
}
