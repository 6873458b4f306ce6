//! `vulp eval`.

mod input;

use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use vulp::pointwise::{Expr, Operator};
use vulp::{Device, DeviceOptions, ErrorKind, Operation};

use self::input::{Input, Source};
use crate::npy::{self, Dtype};
use crate::number::{ElementType, Number, with_type};
use crate::{Failure, output};

/// How many elements go to the device at a time. Only the input files are ever held whole.
const CHUNK: usize = 1 << 20;

#[derive(Clone, Copy)]
enum Op {
    Plain(Operation),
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
    /// Whether it takes the top bit of an integer for a sign, whatever the integer's type.
    fn reads_signs(self) -> bool {
        let Self::Plain(operation) = self else { return false };
        operation.name().ends_with("si") || operation.name() == "math.ipowi"
    }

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

pub(crate) fn run(options: DeviceOptions, arguments: &Arguments, out: &mut dyn Write) -> Result<(), Failure> {
    let texts: Vec<&String> = [&arguments.first].into_iter().chain(&arguments.second).chain(&arguments.third).collect();
    let (name, arity) = match arguments.operation {
        Op::Plain(operation) => (operation.name().to_owned(), operation.arity()),
        Op::Pointwise(operator) => (operator.to_string(), operator.arity()),
    };
    if let Some(flag) = texts.iter().find(|text| text.starts_with("--")) {
        return Err(Failure::Usage(format!("unexpected argument `{flag}`; see `vulp eval --help`")));
    }
    if texts.len() != arity {
        let inputs = if arity == 1 { "input" } else { "inputs" };
        return Err(Failure::Usage(format!("`{name}` takes {arity} {inputs}, not {}", texts.len())));
    }
    if let Some(path) = &arguments.output {
        output::check_distinct(path, texts.iter().filter(|text| npy::is_file(text)).map(Path::new))?;
    }

    let operation = arguments.operation;
    let mut sources = texts.into_iter().map(|text| Source::read(text)).collect::<Result<Vec<_>, _>>()?;
    let has_condition = matches!(operation, Op::Pointwise(Operator::Where));
    let condition = has_condition.then(|| sources.remove(0).into_condition()).transpose()?;
    let ty = match arguments.ty {
        Some(ty) if ty.is_unsigned() && operation.reads_signs() => {
            return Err(Failure::Usage(format!("`{name}` takes signed integers, not {ty}")));
        }
        Some(ty) => ty,
        None if operation.reads_signs() => signed(common_type(&sources)?),
        None => common_type(&sources)?,
    };
    let inputs = sources.into_iter().map(|source| source.with_type(ty)).collect::<Result<Vec<_>, _>>()?;
    let shape = common_shape(&condition.iter().chain(&inputs).collect::<Vec<_>>())?;

    let job = Job { device: options.open()?, arguments, condition, inputs, shape };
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

fn common_type(sources: &[Source<'_>]) -> Result<ElementType, Failure> {
    let mut files = sources.iter().filter_map(|source| match source {
        Source::File { path, file } => Some((path, file.dtype)),
        Source::List(_) => None,
    });
    let Some((first, dtype)) = files.next() else { return Ok(ElementType::F64) };
    match (files.find(|file| file.1 != dtype), dtype) {
        (Some((path, other)), _) => {
            Err(Failure::Work(format!("{first} holds {dtype} but {path} holds {other}. Choose one with --type")))
        }
        (None, Dtype::Element(ty)) => Ok(ty),
        (None, Dtype::LongDouble) => Ok(ElementType::F64),
    }
}

fn common_shape(inputs: &[&Input]) -> Result<Vec<u64>, Failure> {
    let mut of_arrays = inputs.iter().filter(|input| !input.is_single()).map(|input| &input.shape);
    let shape = of_arrays.next().unwrap_or(&inputs[0].shape);
    match of_arrays.find(|other| *other != shape) {
        Some(other) => Err(Failure::Work(format!("the inputs must have one shape, but have {shape:?} and {other:?}"))),
        None => Ok(shape.clone()),
    }
}

struct Job<'a> {
    device: Device,
    arguments: &'a Arguments,
    condition: Option<Input>,
    inputs: Vec<Input>,
    shape: Vec<u64>,
}

impl Job<'_> {
    /// `T` is the type of the inputs, and `R` that of the results.
    fn run<T: Number, R: Number>(&self, out: &mut dyn Write) -> Result<(), Failure> {
        let count = npy::count(&self.shape) as usize;
        // An empty array is one empty chunk, so that its type is still checked.
        let starts = (0..count.max(1)).step_by(CHUNK);
        let chunks = starts.map(|start| self.compute::<T, R>(start..count.min(start + CHUNK)));
        output::write_chunks(&self.shape, chunks, self.arguments.output.as_deref(), out)
    }

    fn compute<T: Number, R: Number>(&self, range: Range<usize>) -> Result<Vec<R>, Failure> {
        let device = &self.device;
        let condition = self.condition.as_ref().map(|input| device.upload(&input.chunk::<bool>(range.clone())));
        let condition = condition.transpose()?;
        let inputs = self.inputs.iter().map(|input| device.upload(&input.chunk::<T>(range.clone())));
        let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
        let mut results = device.zeros::<R>(range.len())?;
        let call = match self.arguments.operation {
            Op::Plain(operation) => operation.call(&inputs.iter().collect::<Vec<_>>(), &mut results),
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
