//! Many ops on the same operands, in one function, so that a driver compiles them at once.

use std::fmt;
use std::sync::Arc;

use fastrand::Rng;
use vulp::Device;
use vulp::mlir::{Array, Module};

use super::numbers::Ty;
use super::{list, parse};
use crate::samples;

/// The bits of the operands `%a`, `%b` and `%c`, as far as there are any.
pub(super) type Row = Vec<u64>;

type OnRow<T> = Arc<dyn Fn(&[u64]) -> T + Send + Sync>;

#[derive(Clone)]
pub(super) enum Judge {
    /// `mlir-runner`, on this text.
    Runner(String),
    Host(OnRow<u64>),
}

#[derive(Clone)]
pub(super) struct Case {
    /// Defines `%r`. `$A`, `$B` and `$R` stand for the types of `%a`, `%b` and `%r`, and `$P` for `i1`.
    pub text: String,
    pub result: Ty,
    pub ulp: u64,
    pub judge: Judge,
    /// Whether the judge has an answer, which it lacks where MLIR leaves the result undefined.
    pub is_judged: OnRow<bool>,
}

impl Case {
    pub(super) fn new(text: impl Into<String>, result: Ty) -> Self {
        let text: String = text.into();
        let text = if text.starts_with('%') { text } else { format!("%r = {text}") };
        Self { judge: Judge::Runner(text.clone()), text, result, ulp: 0, is_judged: Arc::new(|_| true) }
    }

    pub(super) fn within(self, ulp: u64) -> Self {
        Self { ulp, ..self }
    }

    pub(super) fn judged_as(self, text: &str) -> Self {
        Self { judge: Self::new(text, self.result).judge, ..self }
    }

    pub(super) fn judged_by(self, right: impl Fn(&[u64]) -> u64 + Send + Sync + 'static) -> Self {
        Self { judge: Judge::Host(Arc::new(right)), ..self }
    }

    pub(super) fn judged_if(self, holds: impl Fn(&[u64]) -> bool + Send + Sync + 'static) -> Self {
        let before = self.is_judged;
        Self { is_judged: Arc::new(move |row| before(row) && holds(row)), ..self }
    }
}

pub(super) struct Batch {
    pub operands: Vec<Ty>,
    pub cases: Vec<Case>,
}

/// What holds the operands: the start of a type, or nothing for scalars, and the shape that each row of four makes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape(pub &'static str, pub &'static [u64]);

impl Shape {
    pub(super) const SCALAR: Self = Self("", &[4]);

    fn of(self, ty: Ty) -> String {
        if self.0.is_empty() { ty.to_string() } else { format!("{}{ty}>", self.0) }
    }
}

impl Batch {
    pub(super) fn new(operands: &[Ty], cases: impl IntoIterator<Item = Case>) -> Self {
        Self { operands: operands.into(), cases: cases.into_iter().collect() }
    }

    pub(super) fn types(&self) -> impl Iterator<Item = Ty> {
        self.operands.iter().copied().chain(self.cases.iter().map(|case| case.result))
    }

    pub(super) fn index_width(&self) -> Option<u32> {
        self.types().find_map(|ty| if let Ty::Index(bits) = ty { Some(bits) } else { None })
    }

    /// Every row if there are few enough. If not, edge values and then random ones. Their number divides by four.
    pub(super) fn rows(&self) -> Vec<Row> {
        let bits: u32 = self.operands.iter().map(|ty| ty.bits()).sum();
        let is_exhaustive = bits <= samples::count().ilog2();
        let mut rows = self.operands.iter().fold(vec![Row::new()], |rows, ty| {
            let values = if is_exhaustive { (0..=ty.mask()).collect() } else { ty.edges() };
            rows.iter().flat_map(|row| values.iter().map(move |&value| [&row[..], &[value]].concat())).collect()
        });
        let mut rng = Rng::with_seed(bits.into());
        let random = samples::count() / 40;
        rng.shuffle(&mut rows);
        if !is_exhaustive && self.operands.len() > 2 {
            rows.truncate(4 * random);
        }
        let count = (rows.len() + if is_exhaustive { 0 } else { random }).next_multiple_of(4);
        rows.resize_with(count, || self.random_row(&mut rng));
        rows
    }

    fn random_row(&self, rng: &mut Rng) -> Row {
        let mut row: Row = self.operands.iter().map(|ty| ty.random(rng)).collect();
        if let [ty @ Ty::Float { .. }, _, _] = self.operands[..]
            && rng.bool()
        {
            // An addend that cancels the product.
            row[2] = ty.nearest(-ty.value(row[0]) * ty.value(row[1])) ^ rng.u64(..2);
        }
        row
    }

    fn parameters(&self, shape: Shape) -> String {
        list(self.operands.iter().zip('a'..).map(|(&ty, name)| format!("%{name}: {}", shape.of(ty))))
    }

    /// A function `@name` that does `text` for `case`.
    pub(super) fn function(&self, name: impl fmt::Display, case: &Case, text: &str, shape: Shape) -> String {
        let types = [self.operands[0], self.operands[self.operands.len() - 1], case.result, Ty::Int(1)];
        let text =
            format!("func.func private @{name}({}) -> $R {{\n{text}\nreturn %r : $R\n}}\n", self.parameters(shape));
        ["$A", "$B", "$R", "$P"].iter().zip(types).fold(text, |text, (mark, ty)| text.replace(mark, &shape.of(ty)))
    }

    /// A call of such a function, on the operands whose names end in `suffix`.
    pub(super) fn call(&self, name: impl fmt::Display, case: &Case, suffix: &str, shape: Shape) -> String {
        let names = list(('a'..).take(self.operands.len()).map(|name| format!("%{name}{suffix}")));
        let types = list(self.operands.iter().map(|&ty| shape.of(ty)));
        format!("func.call @{name}({names}) : ({types}) -> {}\n", shape.of(case.result))
    }

    /// `@main` does `prelude`, and returns the result of each case in `calls` on the operands with its suffix.
    pub(super) fn module(&self, parameters: &str, prelude: &str, calls: &[(usize, String)], shape: Shape) -> Module {
        let function = |(k, case): (usize, &Case)| self.function(format_args!("case{k}"), case, &case.text, shape);
        let mut text: String = self.cases.iter().enumerate().map(function).collect();
        let types = list(calls.iter().map(|(k, _)| shape.of(self.cases[*k].result)));
        text += &format!("func.func @main({parameters}) -> ({types}) {{\n{prelude}");
        for (k, suffix) in calls {
            text += &format!("%r{k}{suffix} = {}", self.call(format_args!("case{k}"), &self.cases[*k], suffix, shape));
        }
        parse(&format!("{text}return {} : {types}\n}}", list(calls.iter().map(|(k, suffix)| format!("%r{k}{suffix}")))))
    }

    pub(super) fn launch(&self, device: &Device, module: &Module, arguments: &mut [Array]) -> Vec<Array> {
        let kernel = module.kernel("main").map(|kernel| kernel.use_64bit_index(self.index_width() == Some(64)));
        kernel.and_then(|kernel| kernel.run(device, arguments, None)).unwrap_or_else(|error| panic!("{self}: {error}"))
    }

    /// Each case's result for each row.
    pub(super) fn run(&self, device: &Device, rows: &[Row], shape: Shape) -> Vec<Vec<u64>> {
        let calls: Vec<_> = (0..self.cases.len()).map(|k| (k, String::new())).collect();
        let module = self.module(&self.parameters(shape), "", &calls, shape);
        let sizes = [&[rows.len() as u64 / 4], shape.1].concat();
        let column = |(place, ty): (usize, &Ty)| ty.array(&sizes, rows.iter().map(|row| row[place]));
        let results =
            self.launch(device, &module, &mut self.operands.iter().enumerate().map(column).collect::<Vec<_>>());
        assert!(results.iter().all(|result| result.shape() == sizes), "{self} in {shape:?}");
        let bits = |(array, case): (&Array, &Case)| array.bits().iter().map(|bits| bits & case.result.mask()).collect();
        results.iter().zip(&self.cases).map(bits).collect()
    }

    /// Describes the first of a case's rows, results and right results in which the last two disagree.
    pub(super) fn mismatch<'a>(
        &self,
        case: &Case,
        ulp: u64,
        outcomes: impl Iterator<Item = (&'a Row, u64, u64)>,
    ) -> Option<String> {
        let mut wrong = outcomes.filter(|&(_, got, right)| !case.result.agree(got, right, ulp));
        let (row, got, right) = wrong.next()?;
        let ty = case.result;
        let operands = list(self.operands.iter().zip(row).map(|(ty, &bits)| ty.show(bits)));
        let text = &case.text;
        let got = ty.show(got);
        let right = ty.show(right);
        let others = wrong.count();
        Some(format!("{self} -> {ty}: `{text}` of {operands} is {got}, not {right}; and {others} more"))
    }
}

impl fmt::Display for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({})", list(&self.operands))?;
        self.index_width().map_or(Ok(()), |width| write!(f, " with a {width}-bit index"))
    }
}
