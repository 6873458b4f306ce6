use super::{Attr, Class, Form, Function, Module, Op, Region, Span, Type, Value};
use crate::{Error, Result};

/// Checks that each op fits its row of the op table, and that each value is defined before it is used.
pub fn verify(module: &Module) -> Result<()> {
    module.functions.iter().try_for_each(|function| verify_function(module, function))
}

fn verify_function(module: &Module, function: &Function) -> Result<()> {
    let mut verifier = Verifier { module, function, visible: vec![false; function.value_count()] };
    verifier.region(&function.body, &Span::default())?;
    let problem = if function.is_kernel && !function.body.yields.is_empty() {
        "is a kernel, so it cannot return values"
    } else if !function.types(&function.body.yields).iter().all(|ty| ty.is_scalar()) {
        "can return only scalars"
    } else if function.is_kernel
        && function.types(&function.body.arguments).iter().any(|ty| matches!(ty, Type::MemRef(_, Some(_))))
    {
        "is a kernel, so the lengths of its buffers must be `?`"
    } else {
        return Ok(());
    };
    Err(Error::invalid(&Span::default(), format!("`@{}` {problem}", function.name)))
}

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    visible: Vec<bool>,
}

impl Verifier<'_> {
    fn show(&mut self, values: &[Value], visible: bool) {
        values.iter().for_each(|value| self.visible[value.index()] = visible);
    }

    fn check_visible(&self, values: &[Value], span: &Span) -> Result<()> {
        if values.iter().all(|value| self.visible.get(value.index()) == Some(&true)) {
            return Ok(());
        }
        Err(Error::invalid(span, "a value is used outside the region that defines it"))
    }

    fn region(&mut self, region: &Region, span: &Span) -> Result<()> {
        let function = self.function;
        self.show(&region.arguments, true);
        for op in function.ops_in(region) {
            self.check_visible(&op.operands, &op.span)?;
            op.regions.iter().try_for_each(|region| self.region(region, &op.span))?;
            if let Err(expected) = self.check_types(op) {
                let list = |values| function.types(values).iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
                let (name, operands, results) = (op.kind.name(), list(&op.operands), list(&op.results));
                let message = format!("`{name}` needs {expected}, but has the type `({operands}) -> ({results})`");
                return Err(Error::invalid(&op.span, message));
            }
            self.show(&op.results, true);
        }
        self.check_visible(&region.yields, span)?;
        self.show(&region.arguments, false);
        function.ops_in(region).for_each(|op| self.show(&op.results, false));
        Ok(())
    }

    /// The error says what the op needs.
    fn check_types(&self, op: &Op) -> Result<(), String> {
        use Type::{I1, I32, I64, Index, MemRef};
        let function = self.function;
        let (operands, results) = (&function.types(&op.operands)[..], &function.types(&op.results)[..]);
        let require = |holds: bool, expected: &str| if holds { Ok(()) } else { Err(expected.to_owned()) };
        let region_is = |index: usize, arguments: &[Type], yields: &[Type]| {
            op.regions.get(index).is_some_and(|region| {
                function.types(&region.arguments)[..] == *arguments && function.types(&region.yields)[..] == *yields
            })
        };
        let all_of = |count: usize, class: Class, result: Option<Type>| {
            let first = operands.first().copied().filter(|&ty| class.contains(ty));
            if first.is_some_and(|ty| operands == &[ty; 3][..count] && results == [result.unwrap_or(ty)]) {
                return Ok(());
            }
            let noun = if class == Class::Float { "float" } else { "integer" };
            Err(if count == 1 { format!("one {noun}") } else { format!("{count} {noun}s of one type") })
        };

        if !op.regions.is_empty() {
            require(operands.iter().chain(results).all(|ty| ty.is_scalar()), "scalar operands and results")?;
        }
        match op.kind.form() {
            Form::Uniform(count, class) => all_of(count, class, None),
            Form::Inexact(count) => all_of(count, Class::Float, None),
            Form::Test => all_of(1, Class::Float, Some(I1)),
            Form::Compare(class) => {
                let fits = matches!((class, &op.attr), (Class::Int, Attr::Int(_)) | (Class::Float, Attr::Float(_)));
                require(fits, "a predicate").and(all_of(2, class, Some(I1)))
            }
            Form::Convert(cast) => require(
                matches!((operands, results), (&[from], &[to]) if cast.allows(from, to)),
                "two types that it converts between",
            ),
            Form::Query => require(matches!((operands, results), ([], [I32 | I64])), "an `i32` or `i64` result alone"),
            Form::Select => require(
                matches!((operands, results), ([I1, a, b], [ty]) if a == ty && b == ty && ty.is_scalar()),
                "an `i1` and two scalars of one type",
            ),
            Form::Constant => require(
                matches!((operands, results, &op.attr), ([], [ty], Attr::Bits(_)) if ty.is_scalar()),
                "a scalar value",
            ),
            Form::GetGlobal => require(
                matches!((operands, results, &op.attr), ([], [ty], Attr::Table(table)) if *ty == table.ty()),
                "the type of its global",
            ),
            Form::Dim => require(
                matches!((operands, results), ([MemRef(..), Index], [Index]))
                    && function.constant_bits(op.operands[1]) == Some(0),
                "a memref and the constant dimension 0",
            ),
            Form::Load => require(
                matches!((operands, results), ([MemRef(element, _), Index], [ty]) if element.ty() == *ty),
                "a memref and an index",
            ),
            Form::Store => require(
                matches!((operands, results), ([ty, MemRef(element, None), Index], []) if element.ty() == *ty),
                "a value, a buffer of such values and an index",
            ),
            Form::Assert => {
                require(matches!((operands, results, &op.attr), ([I1], [], Attr::Message(_))), "an `i1` and a message")
            }
            Form::Call => {
                let callee = match op.attr {
                    Attr::Callee(id) => self.module.functions.get(id.0 as usize).filter(|callee| !callee.is_kernel),
                    _ => None,
                };
                let fits = |callee: &Function| {
                    callee.types(&callee.body.arguments)[..] == *operands
                        && callee.types(&callee.body.yields)[..] == *results
                };
                require(callee.is_some_and(fits), "the type of the function that it calls, which cannot be a kernel")
            }
            Form::If => require(
                operands == [I1] && region_is(0, &[], results) && region_is(1, &[], results),
                "an `i1`, and two arms that yield its results",
            ),
            Form::For => require(
                matches!(operands, [start, end, step, state @ ..]
                    if Class::Int.contains(*start) && !start.is_short() && start == end && end == step && state == results
                        && region_is(0, &operands[2..], results)),
                "three integers of one type, of 32 bits or more, and a body that yields its results",
            ),
            Form::While => require(
                region_is(0, operands, &[&[I1], results].concat()) && region_is(1, results, operands),
                "a first region that passes on a condition and its results, and a second that yields its operands",
            ),
        }
    }
}
