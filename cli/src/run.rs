//! `vulp run`.

use std::io::Write;
use std::path::{Path, PathBuf};

use vulp::DeviceOptions;
use vulp::mlir::Grid;

use crate::mlir::{Input, triple};
use crate::number::ElementType;
use crate::output::check_distinct;
use crate::program::{Choice, Program};
use crate::{Failure, bindings, values};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    input: Input,

    /// One for each parameter or binding: a number, a list such as `1,2,3`, a .npy file, or `zeros:TYPE:SHAPE` such as `zeros:f32:4x8`
    #[arg(value_name = "ARG")]
    values: Vec<String>,

    #[command(flatten)]
    choice: Choice,

    /// Run a kernel with exactly this many invocations
    #[arg(long, value_name = "N", conflicts_with = "groups")]
    threads: Option<usize>,

    /// Run a kernel with this many workgroups
    #[arg(long, value_name = "X[,Y,Z]", value_parser = group_counts)]
    groups: Option<[usize; 3]>,

    /// Save buffer N as DIR/argN.npy and result N as DIR/resultN.npy, instead of printing them
    #[arg(short, value_name = "DIR")]
    output: Option<PathBuf>,
}

fn group_counts(text: &str) -> Result<[usize; 3], String> {
    let counts = triple(text)?;
    if counts.contains(&0) { Err("a count of 0 would run nothing. An unused axis is 1".to_owned()) } else { Ok(counts) }
}

/// How an array was given, which is how it is printed or saved.
enum Form {
    Binding(bindings::Form),
    /// With its type, if that was unsigned.
    Plain(Option<ElementType>),
}

pub(crate) fn run(options: DeviceOptions, arguments: &Arguments, out: &mut dyn Write) -> Result<(), Failure> {
    let Arguments { input, values, choice, .. } = arguments;
    let options = input.with_shader_rules(options)?;
    let mut program = choice.load(input, &options)?;
    let mut kernel = choice.kernel(&program)?;
    // A shader takes the bindings that it uses, or all that its file declares.
    if let Program::Wgsl(module) = &program {
        let with_all = module.clone().with_unused_bindings(true);
        if values.len() != kernel.parameters().len() && values.len() == with_all.bindings(kernel.name())?.len() {
            program = Program::Wgsl(with_all);
            kernel = choice.kernel(&program)?;
        }
    }
    let (name, bindings) = match &program {
        Program::Mlir(_) => (format!("@{}", kernel.name()), Vec::new()),
        Program::Wgsl(module) => (kernel.name().to_owned(), module.bindings(kernel.name())?),
    };
    let grid = arguments.threads.map(Grid::Threads).or(arguments.groups.map(Grid::Groups));
    if values.len() != kernel.parameters().len() {
        let types: Vec<_> = kernel.parameters().map(|parameter| parameter.to_string()).collect();
        return Err(Failure::Usage(format!(
            "`{name}({})` takes {} arguments, not {}",
            types.join(", "),
            types.len(),
            values.len()
        )));
    }
    if kernel.needs_grid() && grid.is_none() {
        return Err(Failure::Usage(format!(
            "`{name}` is a kernel. Say how many invocations it has with --threads or --groups"
        )));
    }

    let memrefs: Vec<usize> = kernel
        .parameters()
        .enumerate()
        .filter(|(_, parameter)| parameter.is_memref())
        .map(|(place, _)| place)
        .collect();
    let names = memrefs
        .iter()
        .map(|place| format!("arg{place}.npy"))
        .chain((0..kernel.result_count()).map(|place| format!("result{place}.npy")));
    let paths: Option<Vec<_>> = arguments.output.as_ref().map(|folder| names.map(|name| folder.join(name)).collect());
    let check_paths = || {
        let files = values.iter().map(|text| Path::new(text.trim_start())).chain(input.rules());
        let files: Vec<_> = files.chain([input.file.as_path()]).collect();
        paths.iter().flatten().try_for_each(|path| check_distinct(path, files.iter().copied()))
    };
    check_paths()?;

    let mut arrays = Vec::new();
    let mut forms = Vec::new();
    let mut bindings = bindings.into_iter();
    for (place, (text, parameter)) in values.iter().zip(kernel.parameters()).enumerate() {
        let text = text.trim_start();
        let what = format!("argument {place} of `{name}`");
        let (array, form) = match bindings.next() {
            Some(binding) => {
                bindings::read(text, binding, parameter, &what).map(|(array, form)| (array, Form::Binding(form)))?
            }
            None => values::read(text, parameter, &what).map(|(array, unsigned)| (array, Form::Plain(unsigned)))?,
        };
        arrays.push(array);
        forms.push(form);
    }
    let results = kernel.run(&options.open()?, &mut arrays, grid)?;

    if let Some(folder) = &arguments.output {
        std::fs::create_dir_all(folder)
            .map_err(|error| Failure::Work(format!("cannot create {}: {error}", folder.display())))?;
        // A path such as `new/..` leads somewhere only now.
        check_paths()?;
    }
    let outputs = memrefs.iter().map(|&place| (&arrays[place], &forms[place]));
    let outputs = outputs.chain(results.iter().map(|result| (result, &Form::Plain(None))));
    outputs.enumerate().try_for_each(|(place, (array, form))| {
        let path = paths.as_ref().map(|paths| paths[place].as_path());
        match form {
            Form::Binding(form) => bindings::write(array, form, path, out),
            Form::Plain(unsigned) => values::write(array, *unsigned, choice.wide_index, path, out),
        }
    })
}
