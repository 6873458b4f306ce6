//! `vulp eval`.

use std::io::Write;
use std::path::PathBuf;

use vulp::{Buffer, Device, DeviceOptions, Operation};

use crate::Failure;
use crate::array::{Array, Input};
use crate::number::{ElementType, Number, Output};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A C library name such as `sin` or `pow`, or an op's full name such as `arith.remf`
    #[arg(value_name = "OP")]
    operation: Operation,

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
    let (name, arity) = (arguments.operation.name(), arguments.operation.arity());
    if let Some(flag) = texts.iter().find(|text| text.starts_with("--")) {
        return Err(Failure::Usage(format!("unexpected argument `{flag}`; see `vulp eval --help`")));
    }
    if texts.len() != arity {
        let inputs = if arity == 1 { "input" } else { "inputs" };
        return Err(Failure::Usage(format!("`{name}` takes {arity} {inputs}, not {}", texts.len())));
    }
    let inputs = texts.into_iter().map(|text| Input::read(text)).collect::<Result<Vec<_>, _>>()?;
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
    apply(options, arguments, &inputs, ty, out)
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
    inputs: &[Input<'_>],
    ty: ElementType,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let mut arrays = inputs.iter().map(|input| input.to_array::<T>(ty)).collect::<Result<Vec<_>, _>>()?;
    let shape = common_shape(&arrays)?;
    let count = shape.iter().product::<u64>() as usize;
    for array in arrays.iter_mut().filter(|array| array.values.len() == 1) {
        array.values.resize(count, array.values[0]);
    }

    let device = options.open()?;
    let buffers = arrays.iter().map(|array| device.upload(&array.values)).collect::<Result<Vec<_>, _>>()?;
    if arguments.operation.is_test() {
        finish::<T, bool>(&device, arguments, &buffers, shape, out)
    } else {
        finish::<T, T>(&device, arguments, &buffers, shape, out)
    }
}

fn common_shape<T>(arrays: &[Array<T>]) -> Result<Vec<u64>, Failure> {
    let mut shapes = arrays.iter().filter(|array| array.values.len() != 1).map(|array| &array.shape);
    let shape = shapes.next().unwrap_or(&arrays[0].shape);
    match shapes.find(|other| *other != shape) {
        Some(other) => Err(Failure::Work(format!("the inputs must have one shape, but have {shape:?} and {other:?}"))),
        None => Ok(shape.clone()),
    }
}

fn finish<T: Number, R: Output>(
    device: &Device,
    arguments: &Arguments,
    inputs: &[Buffer<T>],
    shape: Vec<u64>,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let mut results = device.zeros::<R>(inputs[0].len())?;
    device.launch(results.len(), arguments.operation.call(&inputs.iter().collect::<Vec<_>>(), &mut results)?)?;
    let results = Array { shape, values: results.to_vec()? };
    match &arguments.output {
        Some(path) => results.save(path),
        None => Ok(results.print(out)?),
    }
}
