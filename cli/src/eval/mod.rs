//! `vulp eval`: applies one elementwise operation to arrays.
//!
//! It settles one type and one shape for the inputs, and then uploads, computes and writes a chunk at a time.

mod input;

use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::str::FromStr;

use vulp::pointwise::{Expr, Operator};
use vulp::{Device, ErrorKind, Operation};

use self::input::{Input, Source};
use crate::number::{ElementType, Number, with_type};
use crate::{DeviceFlags, Failure, Result, npy, output};

/// How many elements go to the device at a time. Only the input files are ever held whole.
const CHUNK: usize = 1 << 20;

/// What to apply.
#[derive(Clone, Copy)]
enum Op {
    /// One of the C library's or of MLIR's.
    Plain(Operation),
    /// One of PyTorch's.
    Pointwise(Operator),
}

impl FromStr for Op {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if name.starts_with("aten") {
            return name.parse().map(Self::Pointwise).map_err(|error| error.to_string());
        }
        name.parse().map(Self::Plain).map_err(|error| format!("{error}, and PyTorch's, which `aten` lists"))
    }
}

impl Op {
    fn name(self) -> String {
        match self {
            Self::Plain(operation) => operation.name().to_owned(),
            Self::Pointwise(operator) => operator.to_string(),
        }
    }

    fn arity(self) -> usize {
        match self {
            Self::Plain(operation) => operation.arity(),
            Self::Pointwise(operator) => operator.arity(),
        }
    }

    /// Whether it takes the top bit of an integer for a sign, whatever the integer's type.
    fn reads_signs(self) -> bool {
        let Self::Plain(operation) = self else { return false };
        operation.name().ends_with("si") || operation.name() == "math.ipowi"
    }

    /// Whether its results are `bool`s.
    fn is_test(self) -> bool {
        match self {
            Self::Plain(operation) => operation.is_test(),
            Self::Pointwise(operator) => operator.is_test(),
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A C library name such as `sin` or `pow`, an op's full name such as `arith.remf`, or a PyTorch operator such
    /// as `aten.gelu`
    #[arg(value_name = "OP")]
    operation: Op,

    // Three arguments and not a list, which would swallow the flags after it once it allowed a leading `-`.
    /// A .npy file, or a list such as `-2,0.5,inf`. A single number goes with every element of the other inputs
    #[arg(value_name = "IN", allow_hyphen_values = true)]
    first: String,
    /// The second input, if OP takes one
    #[arg(value_name = "IN", allow_hyphen_values = true)]
    second: Option<String>,
    /// The third input, if OP takes one
    #[arg(value_name = "IN", allow_hyphen_values = true)]
    third: Option<String>,

    /// The type to compute in [default: the files' type, or else f64]
    #[arg(long = "type", value_name = "T")]
    ty: Option<ElementType>,

    /// Save the results instead of printing them
    #[arg(short, value_name = "OUT.npy")]
    output: Option<PathBuf>,
}

impl Arguments {
    /// The text of each input, once it is checked that the operation takes them and that none would be saved over.
    fn inputs(&self) -> Result<Vec<&String>> {
        let texts: Vec<_> = [&self.first].into_iter().chain(&self.second).chain(&self.third).collect();
        if let Some(flag) = texts.iter().find(|text| text.starts_with("--")) {
            return Err(Failure::Usage(format!("unexpected argument `{flag}`; see `vulp eval --help`")));
        }
        let arity = self.operation.arity();
        if texts.len() != arity {
            let inputs = if arity == 1 { "input" } else { "inputs" };
            return Err(Failure::Usage(format!(
                "`{}` takes {arity} {inputs}, not {}",
                self.operation.name(),
                texts.len()
            )));
        }
        if let Some(path) = &self.output {
            output::check_distinct(path, texts.iter().filter(|text| npy::is_file(text)))?;
        }
        Ok(texts)
    }

    /// The type to compute in.
    fn element_type(&self, sources: &[Source<'_>]) -> Result<ElementType> {
        let operation = self.operation;
        match self.ty {
            Some(ty) if ty.is_unsigned() && operation.reads_signs() => {
                Err(Failure::Usage(format!("`{}` takes signed integers, not {ty}", operation.name())))
            }
            Some(ty) => Ok(ty),
            None if operation.reads_signs() => common_type(sources).map(signed),
            None => common_type(sources),
        }
    }
}

pub(crate) fn run(flags: &DeviceFlags, arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let operation = arguments.operation;
    let mut sources = arguments.inputs()?.into_iter().map(|text| Source::read(text)).collect::<Result<Vec<_>>>()?;
    let condition = match operation {
        Op::Pointwise(Operator::Where) => Some(sources.remove(0).into_condition()?),
        _ => None,
    };

    let ty = arguments.element_type(&sources)?;
    let inputs = sources.into_iter().map(|source| source.with_type(ty)).collect::<Result<Vec<_>>>()?;
    let shape = common_shape(&Vec::from_iter(condition.iter().chain(&inputs)))?;

    let job = Job { device: flags.options().open()?, arguments, condition, inputs, shape };
    with_type!(ty, T => if operation.is_test() { job.run::<T, bool>(out) } else { job.run::<T, T>(out) })
}

/// A signed type for the values of `ty`. Those of a `u64` may not fit.
fn signed(ty: ElementType) -> ElementType {
    match ty {
        ElementType::U8 => ElementType::I16,
        ElementType::U16 => ElementType::I32,
        ElementType::U32 | ElementType::U64 => ElementType::I64,
        _ => ty,
    }
}

/// The one type of the files. It is `f64` if there are none, or if they hold `longdouble`.
fn common_type(sources: &[Source<'_>]) -> Result<ElementType> {
    let mut files = sources.iter().filter_map(|source| match source {
        Source::File { path, file } => Some((path, file.dtype)),
        Source::List(_) => None,
    });
    let Some((first, dtype)) = files.next() else { return Ok(ElementType::F64) };
    match files.find(|&(_, other)| other != dtype) {
        Some((path, other)) => {
            Err(Failure::Work(format!("{first} holds {dtype} but {path} holds {other}. Choose one with --type")))
        }
        None => Ok(dtype.element().unwrap_or(ElementType::F64)),
    }
}

/// The one shape of the inputs that are more than a single number.
fn common_shape(inputs: &[&Input]) -> Result<Vec<u64>> {
    let mut shapes = inputs.iter().filter(|input| !input.is_single()).map(|input| &input.shape);
    let shape = shapes.next().unwrap_or(&inputs[0].shape);
    match shapes.find(|other| *other != shape) {
        Some(other) => Err(Failure::Work(format!("the inputs must have one shape, but have {shape:?} and {other:?}"))),
        None => Ok(shape.clone()),
    }
}

/// An operation with its inputs, ready to run.
struct Job<'a> {
    device: Device,
    arguments: &'a Arguments,
    /// The first input of `aten.where`, which has a type of its own.
    condition: Option<Input>,
    inputs: Vec<Input>,
    shape: Vec<u64>,
}

impl Job<'_> {
    /// `T` is the type of the inputs, and `R` that of the results.
    fn run<T: Number, R: Number>(&self, out: &mut dyn Write) -> Result<()> {
        let count = npy::count(&self.shape) as usize;
        // An empty array is one empty chunk, so that its type is still checked.
        let starts = (0..count.max(1)).step_by(CHUNK);
        let chunks = starts.map(|start| self.compute::<T, R>(start..count.min(start + CHUNK)));
        output::write_chunks(&self.shape, chunks, self.arguments.output.as_deref(), out)
    }

    /// The results for the elements in `range`.
    fn compute<T: Number, R: Number>(&self, range: Range<usize>) -> Result<Vec<R>> {
        let device = &self.device;
        let condition = match &self.condition {
            Some(input) => Some(device.upload(&input.chunk::<bool>(range.clone()))?),
            None => None,
        };
        let inputs = self.inputs.iter().map(|input| device.upload(&input.chunk::<T>(range.clone())));
        let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
        let mut results = device.zeros::<R>(range.len())?;

        let call = match self.arguments.operation {
            Op::Plain(operation) => operation.call(&Vec::from_iter(&inputs), &mut results),
            Op::Pointwise(operator) => {
                let operands = condition.iter().map(Expr::from).chain(inputs.iter().map(Expr::from));
                operator.apply(operands).call(&mut results)
            }
        };
        // Only the choice of a type can be wrong by now.
        let call = call.map_err(|error| Failure::Usage(format!("{error}. Choose another type with --type")))?;
        device.launch(range.len(), call)?;

        results.to_vec().map_err(|error| match error.kind() {
            ErrorKind::KernelFailed if range.start > 0 => {
                Failure::Work(format!("{error}. Invocation 0 of that launch had element {}", range.start))
            }
            _ => error.into(),
        })
    }
}
