use super::{
    Attr, Cast, Class, Container, Flags, Form, Function, Module, Op, OpKind, Region, Shaped, Size, Span, Type, Value,
    list,
};
use crate::{Error, Result, STATUS_WORDS, VECTOR_BYTES};

/// Checks that each op fits its row of the op table, and that each value is defined before it is used.
pub fn verify(module: &Module) -> Result<()> {
    module.functions.iter().try_for_each(|function| verify_function(module, function))
}

/// The same, for a function that makes no calls.
pub fn verify_kernel(kernel: &Function) -> Result<()> {
    verify_function(&Module::default(), kernel)
}

fn verify_function(module: &Module, function: &Function) -> Result<()> {
    let mut verifier = Verifier { module, function, visible: vec![false; function.value_count()] };
    verifier.region(&function.body, &function.span())?;
    let is_kernel = function.is_kernel || function.header.as_ref().is_some_and(|header| header.is_gpu_kernel());
    if is_kernel && !function.body.yields.is_empty() {
        let message = format!("`@{}` is a kernel, so it cannot return values", function.name);
        return Err(Error::invalid(&function.span(), message));
    }
    Ok(())
}

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    visible: Vec<bool>,
}

/// The error says what the op needs.
type Verdict = Result<(), String>;

fn require(holds: bool, expected: &str) -> Verdict {
    if holds { Ok(()) } else { Err(expected.to_owned()) }
}

fn all_indices(types: &[Type], count: usize) -> bool {
    types.len() == count && types.iter().all(|&ty| ty == Type::Index)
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
            let operands = function.types(&op.operands);
            let results = function.types(&op.results);
            if let Err(expected) = self.check(op, &operands, &results) {
                let name = op.spelled(function);
                let message = format!(
                    "`{name}` needs {expected}, but has the type `({}) -> ({})`",
                    list(operands),
                    list(results)
                );
                return Err(Error::invalid(&op.span, message));
            }
            self.show(&op.results, true);
        }
        self.check_visible(&region.yields, span)?;
        self.show(&region.arguments, false);
        function.ops_in(region).for_each(|op| self.show(&op.results, false));
        Ok(())
    }

    fn check(&self, op: &Op, operands: &[Type], results: &[Type]) -> Verdict {
        use Form::*;
        let spelled_rightly =
            !op.notes.flags.has(Flags::INDEX_DIALECT) || op.kind.index_name(operands, results).is_some();
        require(spelled_rightly, "scalars of type `index`")?;
        let form = op.kind.form();
        require(op.regions.is_empty() || matches!(form, If | For | While | Switch), "no regions")?;
        match form {
            _ if op.kind.is_lanewise() => lanewise(op, operands, results),
            Broadcast | Extract | Insert | FromElements | Reduction => on_vectors(op, operands, results),
            GetGlobal | Dim | Alloca | Load | Store | Atomic | CompareExchange => on_memory(op, operands, results),
            If | For | While | Switch => self.control(op, operands, results),
            Words => {
                use Type::{I32, I64};
                let (takes, gives, expected) = match op.kind {
                    OpKind::FromWords => (&[I32, I32][..], I64, "two `i32`s and an `i64`"),
                    OpKind::MulHigh => (&[I32, I32][..], I32, "three `i32`s"),
                    _ => (&[I64][..], I32, "an `i64` and an `i32`"),
                };
                require(operands == takes && results == [gives], expected)
            }
            Query => {
                require(matches!((operands, results), ([], [Type::I32 | Type::I64])), "an `i32` or `i64` result alone")
            }
            Count | Axis => require(matches!((operands, results), ([], [Type::Index])), "an `index` result alone"),
            Barrier | Marker => require(operands.is_empty() && results.is_empty(), "no operands or results"),
            Subgroup => on_subgroup(op, operands, results),
            Constant => {
                let fits = match (operands, results, &op.attr) {
                    ([], [ty], Attr::Bits(_)) => ty.has_constants(),
                    ([], [ty], Attr::Elements(elements)) => ty.count() == Some(elements.len() as u64),
                    ([], [ty], Attr::Opaque(value)) => value.ty() == Some(*ty),
                    _ => false,
                };
                require(fits, "a value of its type")
            }
            VectorAccess => on_vector_in_memory(op, operands, results),
            BindingOffset => {
                require(matches!((operands, results), ([ty], [Type::I32]) if ty.is_memref()), "a memref and an `i32`")
            }
            Fail => {
                let are_words = operands.iter().all(|&ty| ty == Type::I32);
                require(are_words && (1..STATUS_WORDS).contains(&operands.len()) && results.is_empty(), "a few `i32`s")
            }
            Assert | FailureCode => {
                let reported = if let Attr::Report(report) = &op.attr { report.captions.len() } else { 0 };
                let fit = |values: &[Type]| {
                    values.len() == reported && values.iter().all(|ty| matches!(ty, Type::I32 | Type::I64))
                };
                if form == FailureCode {
                    return require(fit(operands) && results == [Type::I32], "a value for each caption, and an `i32`");
                }
                require(matches!((operands, results), ([Type::I1, values @ ..], []) if fit(values)), "an `i1`")
            }
            Call => {
                let callee = if let Attr::Callee(id) = op.attr { self.module.functions.get(id.index()) } else { None };
                let fits = |callee: &Function| {
                    let signature = callee.signature();
                    !callee.is_kernel && signature.parameters == operands && signature.results == results
                };
                require(callee.is_some_and(fits), "the type of the function that it calls, which cannot be a kernel")
            }
            _ => Ok(()),
        }
    }

    fn control(&self, op: &Op, operands: &[Type], results: &[Type]) -> Verdict {
        let function = self.function;
        let is = |region: &Region, arguments: &[Type], yields: &[Type]| {
            function.types(&region.arguments)[..] == *arguments && function.types(&region.yields)[..] == *yields
        };
        let arms = |count| op.regions.len() == count && op.regions.iter().all(|arm| is(arm, &[], results));
        match op.kind {
            OpKind::If => require(operands == [Type::I1] && arms(2), "an `i1`, and two arms that yield its results"),
            OpKind::Switch => {
                let mut cases = op.attr.integers().to_vec();
                cases.sort_unstable();
                require(cases.windows(2).all(|pair| pair[0] != pair[1]), "cases that all differ")?;
                require(
                    operands == [Type::Index] && arms(cases.len() + 1),
                    "an `index`, and arms that yield its results",
                )
            }
            OpKind::For => require(
                matches!((operands, &op.regions[..]), ([start, end, step, state @ ..], [body])
                    if start.is_integer() && start.is_scalar() && start == end && end == step && state == results
                        && is(body, &operands[2..], results)),
                "three integers of one type, and a body that yields its results",
            ),
            _ => require(
                matches!(&op.regions[..], [before, after]
                    if is(before, operands, &[&[Type::I1], results].concat()) && is(after, results, operands)),
                "a first region that passes on a condition and its results, and a second that yields its operands",
            ),
        }
    }
}

fn lanewise(op: &Op, operands: &[Type], results: &[Type]) -> Verdict {
    let ty = operands.first().copied().unwrap_or(Type::I1);
    let all_of = |count: usize, class: Class, right_results: &[Type]| {
        if class.contains(ty) && operands == &[ty; 3][..count] && results == right_results {
            return Ok(());
        }
        let noun = if class == Class::Float { "float" } else { "integer" };
        Err(if count == 1 { format!("one {noun}") } else { format!("{count} {noun}s of one type") })
    };
    match op.kind.form() {
        Form::Uniform(count, class) => all_of(count, class, &[ty]),
        Form::Inexact(count) => all_of(count, Class::Float, &[ty]),
        Form::Pair(count, class) => all_of(count, class, &[ty, ty]),
        Form::Carry => all_of(2, Class::Int, &[ty, ty.like(Type::I1)]),
        Form::Test => all_of(1, Class::Float, &[ty.like(Type::I1)]),
        Form::Compare(class) => {
            let fits = matches!((class, &op.attr), (Class::Int, Attr::Int(_)) | (Class::Float, Attr::Float(_)));
            require(fits, "a predicate").and(all_of(2, class, &[ty.like(Type::I1)]))
        }
        Form::Convert(cast) => require(
            matches!((operands, results), (&[from], &[to]) if cast.allows(from, to)),
            match cast {
                Cast::Widen(Class::Int) => "an integer and a wider one, of one shape",
                Cast::Widen(Class::Float) => "a float and a wider one, of one shape",
                Cast::Narrow(Class::Int) => "an integer and a narrower one, of one shape",
                Cast::Narrow(Class::Float) => "a float and a narrower one, of one shape",
                Cast::IntToFloat => "an integer other than `index` and a float, of one shape",
                Cast::FloatToInt => "a float and an integer other than `index`, of one shape",
                Cast::SameWidth => "two numbers of one width and shape",
                Cast::ToOrFromIndex => "an `index` and another integer, of one shape",
            },
        ),
        Form::Power => require(
            ty.is_float() && results == [ty] && matches!(operands, [_, n] if n.is_integer() && ty.like(n.lane()) == *n),
            "a float and an integer of one shape",
        ),
        _ => require(
            matches!((operands, results), (&[condition, a, b], &[ty])
                if a == ty && b == ty && (condition == Type::I1 || condition == ty.like(Type::I1))),
            "a condition and two values of one type",
        ),
    }
}

fn on_vectors(op: &Op, operands: &[Type], results: &[Type]) -> Verdict {
    let vector = |ty: &Type| ty.as_a(Container::Vector);
    let is_part = |part: Type, whole: &Shaped, indices: &[Type]| {
        let position = op.attr.integers();
        let sizes = whole.sizes();
        // −1 is MLIR's way to say that the result does not matter.
        let inside = |(&at, size): (&u64, &Size)| match *size {
            Size::Fixed(size) | Size::Scalable(size) => at < size || at == Attr::DYNAMIC || at == u64::MAX,
            Size::Dynamic => false,
        };
        sizes.get(position.len()..).is_some_and(|rest| {
            let fits = vector(&part).map_or(rest.is_empty(), |part| part.sizes() == rest);
            let dynamic = position.iter().filter(|&&at| at == Attr::DYNAMIC).count();
            fits && part.lane() == whole.element
                && position.iter().zip(sizes).all(inside)
                && all_indices(indices, dynamic)
        })
    };
    match op.kind {
        OpKind::Broadcast => {
            let stretches = |from: Type, to: &Shaped| {
                let sizes = vector(&from).map_or(&[][..], Shaped::sizes);
                let fits = |(from, to): (&Size, &Size)| from == to || *from == Size::Fixed(1);
                vector(&from).map_or(from, |from| from.element) == to.element
                    && sizes.len() <= to.sizes().len()
                    && sizes.iter().rev().zip(to.sizes().iter().rev()).all(fits)
            };
            require(
                matches!((operands, results), (&[from], [to]) if vector(to).is_some_and(|to| stretches(from, to))),
                "a vector whose last sizes are its operand's, other than sizes of 1",
            )
        }
        OpKind::Extract => require(
            matches!((operands, results), ([whole, indices @ ..], &[part])
                if vector(whole).is_some_and(|whole| is_part(part, whole, indices))),
            "a position inside a vector, and the type of what is there",
        ),
        OpKind::Insert => require(
            matches!((operands, results), ([part, whole, indices @ ..], [result])
                if whole == result && vector(whole).is_some_and(|whole| is_part(*part, whole, indices))),
            "a position inside a vector, and a value of the type that is there",
        ),
        OpKind::FromElements => require(
            matches!(results, [ty] if vector(ty).is_some() && ty.count() == Some(operands.len() as u64)
                && operands.iter().all(|&operand| operand == ty.lane())),
            "one operand for each element",
        ),
        _ => require(
            matches!((operands, results), ([whole, start @ ..], [ty])
                if vector(whole).is_some_and(|whole| whole.sizes().len() <= 1 && whole.element == *ty)
                    && (start.is_empty() || start == [*ty]) && combines(op, *ty)),
            "a vector of one dimension, whose elements its kind can combine",
        ),
    }
}

fn on_vector_in_memory(op: &Op, operands: &[Type], results: &[Type]) -> Verdict {
    let expected = "a memref of one dimension, an `index`, and 16 bytes of its 32- or 64-bit elements";
    let [memref, Type::Index, stored @ ..] = operands else { return require(false, expected) };
    let (lanes, rest) = if op.kind == OpKind::LoadVector { (results, stored) } else { (stored, results) };
    let element = memref.stored();
    let is_buffer =
        memref.as_a(Container::MemRef).is_some_and(|own| own.sizes().len() == 1 && own.element == element.ty());
    let is_whole = lanes.len() * element.bytes() == VECTOR_BYTES as usize;
    require(is_buffer && is_whole && rest.is_empty() && lanes.iter().all(|&lane| lane == element.ty()), expected)
}

fn on_subgroup(op: &Op, operands: &[Type], results: &[Type]) -> Verdict {
    use Type::{I1, I32};
    let keeps = |ty: &Type| ty.is_scalar() && ty.is_computable() && !ty.is_index() && results == [*ty];
    match op.kind {
        OpKind::SubgroupReduce | OpKind::SubgroupScan => {
            require(matches!(operands, [ty] if keeps(ty) && combines(op, *ty)), "a number that its kind can combine")
        }
        OpKind::SubgroupShuffle => require(matches!(operands, [ty, I32] if keeps(ty)), "a number and an `i32`"),
        OpKind::SubgroupBallot => require(operands == [I1, I32] && results == [I32], "an `i1` and two `i32`s"),
        _ => require(operands.is_empty() && results == [I32], "an `i32` result alone"),
    }
}

fn combines(op: &Op, ty: Type) -> bool {
    match op.attr {
        Attr::Combine(Some(kind)) => kind.elementwise().is_some_and(|(_, class)| class.contains(ty)),
        Attr::Combine(None) => ty.is_float() || ty.is_integer(),
        _ => false,
    }
}

fn on_memory(op: &Op, operands: &[Type], results: &[Type]) -> Verdict {
    let memref = |ty: &Type| ty.as_a(Container::MemRef).filter(|memref| memref.shape.is_some());
    let holds = |place: &[Type], ty: &Type| {
        matches!(place, [first, indices @ ..]
            if memref(first).is_some_and(|memref| memref.element == *ty && all_indices(indices, memref.sizes().len())))
    };
    match op.kind {
        OpKind::GetGlobal => require(
            matches!((operands, results, &op.attr), ([], [ty], Attr::Table(table)) if *ty == table.ty()),
            "the type of its global",
        ),
        OpKind::Dim => require(
            matches!((operands, results), ([ty, Type::Index], [Type::Index])
                if ty.is_memref() && memref(ty).is_none_or(|memref| !memref.sizes().is_empty())),
            "a memref that has dimensions, and an `index`",
        ),
        OpKind::Alloca => {
            let dynamic = |memref: &Shaped| memref.sizes().iter().filter(|&&size| size == Size::Dynamic).count();
            require(
                matches!(results, [ty] if memref(ty).is_some_and(|memref| all_indices(operands, dynamic(memref)))),
                "an `index` for each `?` of a memref",
            )
        }
        OpKind::Load => {
            require(matches!(results, [ty] if holds(operands, ty)), "a memref, and an `index` for each dimension")
        }
        OpKind::Store => require(
            matches!((operands, results), ([ty, place @ ..], []) if holds(place, ty)),
            "a value, a memref of such values, and an `index` for each dimension",
        ),
        OpKind::AtomicRmw => require(
            matches!((operands, results), ([ty, place @ ..], [old])
                if ty == old && ty.is_scalar() && holds(place, ty) && combines(op, *ty)),
            "a value that its kind can combine, a memref of such values, and an `index` for each dimension",
        ),
        _ => require(
            matches!((operands, results), ([ty @ (Type::I32 | Type::I64), place @ .., expected], [old])
                if ty == old && ty == expected && holds(place, ty)),
            "an `i32` or `i64`, a memref of them, an `index` for each dimension, and the value to expect",
        ),
    }
}
