//! `vulp opt`.

use std::io::Write;
use std::path::PathBuf;

use vulp::DeviceOptions;

use crate::Failure;
use crate::mlir::{Input, emit};
use crate::output::check_distinct;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    input: Input,

    /// Save the text instead of printing it
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,

    /// Print every op in the generic form
    #[arg(long = "mlir-print-op-generic")]
    generic: bool,

    /// Give each op that has no location its place in FILE
    #[arg(long = "mlir-print-debuginfo")]
    debug_info: bool,

    /// Changes nothing: other dialects' ops are always kept, and every pass is right for both widths of `index`
    #[arg(long, alias = "use-64bit-index", hide = true, action = clap::ArgAction::Count)]
    allow_unregistered_dialect: u8,
}

pub(crate) fn run(options: &DeviceOptions, arguments: &Arguments, out: &mut dyn Write) -> Result<(), Failure> {
    // As with `mlir-opt`, the output may replace the program itself.
    arguments.output.iter().try_for_each(|output| check_distinct(output, arguments.input.rules()))?;
    let module = arguments.input.load(options)?;
    let text = module.printed().generic(arguments.generic).debug_info(arguments.debug_info).to_string();
    emit(text.as_bytes(), arguments.output.as_deref(), out)
}
