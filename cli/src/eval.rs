//! `vulp eval`.

use std::io::Write;
use std::path::PathBuf;
use std::str::FromStr;

use vulp::pointwise::{Expr, Operator};
use vulp::{Buffer, Device, DeviceOptions, Operation};

use crate::array::{Array, Input};
use crate::number::{ElementType, Number, Output, Stored};
use crate::{Failure, npy};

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
    let has_condition = matches!(arguments.operation, Op::Pointwise(Operator::Where));
    let condition = has_condition.then(|| read_condition(texts[0])).transpose()?;
    let inputs =
        texts.into_iter().skip(has_condition.into()).map(|text| Input::read(text)).collect::<Result<Vec<_>, _>>()?;
    let ty = arguments.ty.map_or_else(|| common_type(&inputs), Ok)?;
    let apply = match ty {
        ElementType::F16 => apply::<half::f16>,
        ElementType::Bf16 => apply::<half::bf16>,
        ElementType::F32 => apply::<f32>,
        ElementType::F64 => apply::<f64>,
        ElementType::I8 => apply::<i8>,
        ElementType::I16 => apply::<i16>,
        ElementType::I32 => apply::<i32>,
        ElementType::I64 => apply::<i64>,
    };
    apply(options, arguments, condition, &inputs, ty, out)
}

/// A file of any type, or a list of `true`, `false` and numbers. Only zero is false.
fn read_condition(argument: &str) -> Result<Array<bool>, Failure> {
    if npy::is_file(argument) {
        let Array { shape, values } = npy::read(argument)?.1;
        let is_true = |value: &Stored| f64::convert(*value) != Some(0.0);
        return Ok(Array { shape, values: values.iter().map(is_true).collect() });
    }
    let parse = |item: &str| {
        let truth = item.parse().ok().or_else(|| item.parse().ok().map(|number: f64| number != 0.0));
        truth.ok_or_else(|| Failure::Usage(format!("the condition has {item:?}, which is not true, false or a number")))
    };
    let values: Vec<bool> = argument.split(',').map(str::trim).map(parse).collect::<Result<_, _>>()?;
    Ok(Array { shape: vec![values.len() as u64], values })
}

fn common_type(inputs: &[Input<'_>]) -> Result<ElementType, Failure> {
    let mut files = inputs.iter().filter_map(|input| match input {
        Input::File { path, ty, .. } => Some((path, *ty)),
        Input::List(_) => None,
    });
    let Some((first, ty)) = files.next() else { return Ok(ElementType::F64) };
    match files.find(|file| file.1 != ty) {
        Some((path, other)) => {
            Err(Failure::Work(format!("{first} holds {ty} but {path} holds {other}. Choose one with --type")))
        }
        None => Ok(ty),
    }
}

fn apply<T: Number>(
    options: DeviceOptions,
    arguments: &Arguments,
    condition: Option<Array<bool>>,
    inputs: &[Input<'_>],
    ty: ElementType,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let arrays = inputs.iter().map(|input| input.to_array::<T>(ty)).collect::<Result<Vec<_>, _>>()?;
    let shapes = condition.iter().map(|array| &array.shape).chain(arrays.iter().map(|array| &array.shape));
    let shape = common_shape(&shapes.collect::<Vec<_>>())?;
    let count = shape.iter().product::<u64>() as usize;

    let device = options.open()?;
    let condition = condition.map(|array| upload(&device, array, count)).transpose()?;
    let buffers = arrays.into_iter().map(|array| upload(&device, array, count)).collect::<Result<Vec<_>, _>>()?;
    let is_test = match arguments.operation {
        Op::Plain(operation) => operation.is_test(),
        Op::Pointwise(operator) => operator.is_test(),
    };
    let finish = if is_test { finish::<T, bool> } else { finish::<T, T> };
    finish(&device, arguments, condition.as_ref(), &buffers, shape, out)
}

fn common_shape(shapes: &[&Vec<u64>]) -> Result<Vec<u64>, Failure> {
    let mut of_arrays = shapes.iter().filter(|shape| shape.iter().any(|&side| side != 1));
    let shape = of_arrays.next().unwrap_or(&shapes[0]);
    match of_arrays.find(|other| *other != shape) {
        Some(other) => Err(Failure::Work(format!("the inputs must have one shape, but have {shape:?} and {other:?}"))),
        None => Ok(shape.to_vec()),
    }
}

/// A single number goes with each of the `count` elements.
fn upload<T: vulp::Element>(device: &Device, mut array: Array<T>, count: usize) -> Result<Buffer<T>, vulp::Error> {
    if let [single] = array.values[..] {
        array.values.resize(count, single);
    }
    device.upload(&array.values)
}

fn finish<T: Number, R: Output>(
    device: &Device,
    arguments: &Arguments,
    condition: Option<&Buffer<bool>>,
    inputs: &[Buffer<T>],
    shape: Vec<u64>,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let mut results = device.zeros::<R>(inputs[0].len())?;
    let call = match arguments.operation {
        Op::Plain(operation) => operation.call(&inputs.iter().collect::<Vec<_>>(), &mut results),
        Op::Pointwise(operator) => {
            let operands = condition.map(Expr::from).into_iter().chain(inputs.iter().map(Expr::from));
            operator.apply(operands).call(&mut results)
        }
    };
    // Only the choice of a type can be wrong by now.
    device.launch(inputs[0].len(), call.map_err(|error| Failure::Usage(error.to_string()))?)?;
    let results = Array { shape, values: results.to_vec()? };
    match &arguments.output {
        Some(path) => results.save(path),
        None => Ok(results.print(out)?),
    }
}
