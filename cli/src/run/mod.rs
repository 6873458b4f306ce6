//! `vulp run`: launches one function of a file, and prints or saves its buffers and results.
//!
//! Each argument becomes an array of its parameter's type, by MLIR's rules or by WGSL's. The form that it was given in is
//! kept, so that it comes back in the same one.

mod argument;
mod mlir;
mod reading;
mod wgsl;

use std::io::Write;
use std::path::PathBuf;

use vulp::DeviceOptions;
use vulp::mlir::{Array, Grid, Kernel};
use vulp::wgsl::Binding;

use crate::number::ElementType;
use crate::output::check_distinct;
use crate::program::{Input, KernelFlags, Program, parse_xyz};
use crate::{DeviceFlags, Failure, Result};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    input: Input,

    /// One for each parameter or binding: a number, a list such as `1,2,3`, a .npy file, or `zeros:TYPE:SHAPE` such as `zeros:f32:4x8`
    #[arg(value_name = "ARG")]
    values: Vec<String>,

    #[command(flatten)]
    kernel_flags: KernelFlags,

    /// Run a kernel with exactly this many invocations
    #[arg(long, value_name = "N", conflicts_with = "groups")]
    threads: Option<usize>,

    /// Run a kernel with this many workgroups
    #[arg(long, value_name = "X[,Y,Z]", value_parser = parse_groups)]
    groups: Option<[usize; 3]>,

    /// Save buffer N as DIR/argN.npy and result N as DIR/resultN.npy, instead of printing them
    #[arg(short, value_name = "DIR")]
    output: Option<PathBuf>,
}

fn parse_groups(text: &str) -> Result<[usize; 3], &'static str> {
    let counts = parse_xyz(text)?;
    if counts.contains(&0) { Err("a count of 0 would run nothing. An unused axis is 1") } else { Ok(counts) }
}

/// The function, kernel or shader that is to run.
struct Entry {
    /// As its language writes it.
    name: String,
    kernel: Kernel,
    /// For WGSL, that of each parameter. MLIR has none.
    bindings: Vec<Binding>,
}

/// How an array was given, which is how it is printed or saved.
enum Form {
    Wgsl(wgsl::Form),
    /// With its type, if that was unsigned.
    Mlir(Option<ElementType>),
}

impl Arguments {
    fn entry(&self, options: &DeviceOptions) -> Result<Entry> {
        let program = self.kernel_flags.load(&self.input, options)?;
        let kernel = self.kernel_flags.kernel(&program)?;
        let Program::Wgsl(module) = program else {
            return Ok(Entry { name: format!("@{}", kernel.name()), kernel, bindings: Vec::new() });
        };

        // A shader takes the bindings that it uses, or all that its file declares.
        let name = kernel.name().to_owned();
        if self.values.len() != kernel.parameters().len() {
            let with_unused = module.clone().with_unused_bindings(true);
            let bindings = with_unused.bindings(&name)?;
            if self.values.len() == bindings.len() {
                return Ok(Entry { kernel: self.kernel_flags.kernel(&Program::Wgsl(with_unused))?, name, bindings });
            }
        }
        Ok(Entry { bindings: module.bindings(&name)?, name, kernel })
    }

    /// Refuses to save over any file that is read.
    fn check_outputs(&self, paths: &[PathBuf]) -> Result<()> {
        for path in paths {
            check_distinct(path, self.values.iter().map(|text| text.trim_start()))?;
            check_distinct(path, self.input.files())?;
        }
        Ok(())
    }
}

impl Entry {
    /// Checks that there is a value for each parameter, and a grid if one is needed.
    fn check(&self, values: &[String], grid: Option<Grid>) -> Result<()> {
        let Self { name, kernel, .. } = self;
        let types: Vec<_> = kernel.parameters().map(|parameter| parameter.to_string()).collect();
        if values.len() != types.len() {
            let message =
                format!("`{name}({})` takes {} arguments, not {}", types.join(", "), types.len(), values.len());
            return Err(Failure::Usage(message));
        }
        if kernel.needs_grid() && grid.is_none() {
            let message = format!("`{name}` is a kernel. Say how many invocations it has with --threads or --groups");
            return Err(Failure::Usage(message));
        }
        Ok(())
    }

    /// Converts each value to its parameter's type.
    fn read(&self, values: &[String]) -> Result<(Vec<Array>, Vec<Form>)> {
        let mut arrays = Vec::new();
        let mut forms = Vec::new();
        for (index, parameter) in self.kernel.parameters().enumerate() {
            let text = values[index].trim_start();
            let what = format!("argument {index} of `{}`", self.name);
            if let Some(binding) = self.bindings.get(index) {
                let (array, form) = wgsl::read(text, binding.clone(), parameter, &what)?;
                arrays.push(array);
                forms.push(Form::Wgsl(form));
            } else {
                let (array, unsigned) = mlir::read(text, parameter, &what)?;
                arrays.push(array);
                forms.push(Form::Mlir(unsigned));
            }
        }
        Ok((arrays, forms))
    }
}

pub(crate) fn run(flags: &DeviceFlags, arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let options = arguments.input.with_shader_rules(flags.options())?;
    let entry = arguments.entry(&options)?;
    let grid = arguments.threads.map(Grid::Threads).or(arguments.groups.map(Grid::Groups));
    entry.check(&arguments.values, grid)?;

    // The outputs are the arguments that are buffers, and then the results.
    let parameters = entry.kernel.parameters().enumerate();
    let buffers: Vec<_> = parameters.filter(|(_, parameter)| parameter.is_memref()).map(|(index, _)| index).collect();
    let mut paths = Vec::new();
    if let Some(folder) = &arguments.output {
        paths.extend(buffers.iter().map(|index| folder.join(format!("arg{index}.npy"))));
        paths.extend((0..entry.kernel.result_count()).map(|index| folder.join(format!("result{index}.npy"))));
    }
    arguments.check_outputs(&paths)?;

    let (mut arrays, forms) = entry.read(&arguments.values)?;
    let results = entry.kernel.run(&options.open()?, &mut arrays, grid)?;

    if let Some(folder) = &arguments.output {
        std::fs::create_dir_all(folder)
            .map_err(|error| Failure::Work(format!("cannot create {}: {error}", folder.display())))?;
        // A path such as `new/..` leads somewhere only now.
        arguments.check_outputs(&paths)?;
    }
    let buffers = buffers.into_iter().map(|index| (&arrays[index], &forms[index]));
    let results = results.iter().map(|result| (result, &Form::Mlir(None)));
    for (index, (array, form)) in buffers.chain(results).enumerate() {
        let path = paths.get(index).map(PathBuf::as_path);
        match form {
            Form::Wgsl(form) => form.write(array, path, out)?,
            Form::Mlir(unsigned) => mlir::write(array, *unsigned, arguments.kernel_flags.wide_index, path, out)?,
        }
    }
    Ok(())
}
