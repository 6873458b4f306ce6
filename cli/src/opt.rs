//! `vulp opt`: runs passes on MLIR text, as `mlir-opt` does.

use std::io::Write;
use std::path::PathBuf;

use crate::program::Input;
use crate::{DeviceFlags, Result, output};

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

    /// Give each op that has no location its line and column in FILE
    #[arg(long = "mlir-print-debuginfo")]
    debug_info: bool,

    /// Changes nothing: other dialects' ops are always kept, and every pass is right for both widths of `index`
    #[arg(long, alias = "use-64bit-index", hide = true, action = clap::ArgAction::Count)]
    allow_unregistered_dialect: u8,
}

pub(crate) fn run(flags: &DeviceFlags, arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    // As with `mlir-opt`, the output may replace the program itself.
    if let Some(path) = &arguments.output {
        output::check_distinct(path, arguments.input.rule_files())?;
    }

    let module = arguments.input.module(&flags.options())?;
    let text = module.printed().generic(arguments.generic).debug_info(arguments.debug_info).to_string();
    output::write_bytes(text.as_bytes(), arguments.output.as_deref(), out)
}
