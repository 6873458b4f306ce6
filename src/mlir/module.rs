//! MLIR text that has been read, the passes on it, and the choice of its kernels.

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use vulp_compiler::passes::InterpreterLinker;
use vulp_ir::{Attr, FunctionId, OpKind, list};
use vulp_mlir::entry;
use vulp_mlir::text::{self, MAX_TEXT_BYTES, Style};

use super::Kernel;
use crate::pdl::Rules;
use crate::source::Source;
use crate::{DeviceOptions, Error, ErrorKind, Result};

/// MLIR text that has been read and verified. It displays as MLIR text.
#[derive(Clone)]
pub struct Module {
    pub(super) ir: Arc<vulp_ir::Module>,
    pub(super) source: Source,
}

/// One pass or more, parsed from a name and options as `mlir-opt` spells them.
///
/// That is `cse` or `math-expand-ops=ops=tan,tanh`, or a pipeline such as `builtin.module(cse, canonicalize{…})`.
/// [`Rules`] make one too, with `into()`.
#[derive(Clone, Debug)]
pub struct Pass(Steps);

/// What a [`Pass`] runs.
#[derive(Clone, Debug)]
enum Steps {
    Named(Vec<vulp_mlir::Pass>),
    Rules(Rules),
}

impl From<Rules> for Pass {
    fn from(rules: Rules) -> Self {
        Self(Steps::Rules(rules))
    }
}

impl Pass {
    /// The name of each pass.
    pub fn names() -> impl Iterator<Item = &'static str> {
        vulp_mlir::Pass::NAMES.into_iter()
    }
}

impl FromStr for Pass {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let passes = match text.split_once('=') {
            Some((name, options)) if !name.contains(['(', '{', ',']) => {
                vulp_mlir::Pass::new(name, options).map(|pass| vec![pass])
            }
            _ => vulp_mlir::Pass::pipeline(text),
        };
        Ok(Self(Steps::Named(passes.map_err(Error::invalid)?)))
    }
}

impl Module {
    /// Reads `text`. Errors call it `name`.
    ///
    /// # Errors
    ///
    /// If it is malformed or past a limit. The error underlines where.
    pub fn parse(text: &str, name: &str) -> Result<Self> {
        Self::new(Source { name: name.into(), text: text.into() })
    }

    fn new(source: Source) -> Result<Self> {
        let ir = vulp_mlir::parse(&source.text, &source.name).map_err(|error| source.error(error))?;
        Ok(Self { ir: Arc::new(ir), source })
    }

    /// Reads a file.
    ///
    /// # Errors
    ///
    /// If it cannot be read, or as [`parse`](Self::parse).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(Source::open(path.as_ref(), MAX_TEXT_BYTES)?)
    }

    /// Reads a stream to its end. Errors call it `name`.
    ///
    /// # Errors
    ///
    /// If it cannot be read or is not UTF-8, or as [`parse`](Self::parse).
    pub fn read(reader: impl Read, name: &str) -> Result<Self> {
        Self::new(Source::read(reader, name, MAX_TEXT_BYTES)?)
    }

    /// The module after `passes`, in order. Inexact ops are folded by the math library that `options` choose; no device
    /// is opened.
    ///
    /// # Errors
    ///
    /// If the options are wrong, `inline` meets recursion or a limit, or rules fail.
    pub fn optimized(&self, passes: &[Pass], options: &DeviceOptions) -> Result<Self> {
        let library = options.clone().with_environment()?.library()?;
        let linker = InterpreterLinker(&library);
        let mut ir = self.ir.clone();
        for Pass(steps) in passes {
            match steps {
                Steps::Named(passes) => {
                    for pass in passes {
                        ir = Arc::new(pass.run(&ir, &linker).map_err(|error| self.source.error(error))?);
                    }
                }
                Steps::Rules(rules) => ir = Arc::new(rules.apply(&ir).map_err(|error| self.source.explain(error))?),
            }
        }
        Ok(Self { ir, source: self.source.clone() })
    }

    /// Its text, with choices of how it is printed.
    pub fn printed(&self) -> Printed<'_> {
        Printed { module: self, style: Style::default() }
    }

    /// The function or kernel `name`. Where several have that name, `module::name` tells them apart.
    ///
    /// # Errors
    ///
    /// If there is none, or it has something that vulp cannot compile.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let name = name.replace('@', "");
        let all = self.named(entry::functions(&self.ir).collect());
        let has_name = |(id, full): &&(FunctionId, String)| *full == name || self.ir.function(*id).name == name;
        match all.iter().filter(has_name).collect::<Vec<_>>()[..] {
            [(id, name)] => Kernel::new(&self.ir, *id, name, &self.source),
            _ => Err(self.choose_among(&all, &format!("has no one function `{name}`"))),
        }
    }

    /// Its kernels if it has any, or else its public functions, or else all its functions.
    ///
    /// # Errors
    ///
    /// If there are none, or one has something that vulp cannot compile.
    pub fn kernels(&self) -> Result<Vec<Kernel>> {
        let all = self.named(entry::candidates(&self.ir));
        if all.is_empty() {
            return Err(self.choose_among(&all, ""));
        }
        all.iter().map(|(id, name)| Kernel::new(&self.ir, *id, name, &self.source)).collect()
    }

    /// The only one of [`kernels`](Self::kernels), or the only one that nothing calls, or the one named `main`.
    ///
    /// # Errors
    ///
    /// If that does not settle it, or as `kernels`.
    pub fn main_kernel(&self) -> Result<Kernel> {
        let candidates = entry::candidates(&self.ir);
        let uncalled = entry::uncalled(&self.ir, &candidates);
        let mains: Vec<_> = candidates.iter().copied().filter(|&id| self.ir.function(id).name == "main").collect();
        for ids in [&candidates, &uncalled, &mains] {
            if let [only] = ids[..] {
                return Kernel::new(&self.ir, only, &self.ir.function(only).name, &self.source);
            }
        }
        Err(self.choose_among(&self.named(candidates), "has several functions"))
    }

    /// Each function with its name, after that of its module if another function shares it.
    fn named(&self, ids: Vec<FunctionId>) -> Vec<(FunctionId, String)> {
        let mut modules = vec![""; self.ir.functions.len()];
        for function in &self.ir.functions {
            for op in function.ops_in(&function.body) {
                if let (OpKind::Define, Attr::Callee(id)) = (op.kind, &op.attr) {
                    modules[id.index()] = &function.name;
                }
            }
        }
        let mut counts = FxHashMap::<&str, usize>::default();
        for id in entry::functions(&self.ir) {
            *counts.entry(&self.ir.function(id).name).or_default() += 1;
        }

        let name = |id: FunctionId| match &self.ir.function(id).name[..] {
            name if counts[name] > 1 => (id, format!("{}::{name}", modules[id.index()])),
            name => (id, name.to_owned()),
        };
        ids.into_iter().map(name).collect()
    }

    /// The error that the file has this `problem`, with the names of the `functions` to choose from.
    fn choose_among(&self, functions: &[(FunctionId, String)], problem: &str) -> Error {
        let file = &self.source.name;
        if functions.is_empty() {
            return Error::new(ErrorKind::Compile, format!("{file} has no function with a body"));
        }
        let names = list(functions.iter().take(20).map(|(_, name)| name));
        let more = if functions.len() > 20 { ", …" } else { "" };
        Error::invalid(format!("{file} {problem}. Name one of: {names}{more}"))
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.printed().fmt(f)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module").field("name", &self.source.name).finish_non_exhaustive()
    }
}

/// Displays a [`Module`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Printed<'a> {
    module: &'a Module,
    style: Style,
}

impl Printed<'_> {
    /// Whether to print every op in MLIR's generic form.
    pub fn generic(self, on: bool) -> Self {
        Self { style: Style { generic: on, ..self.style }, ..self }
    }

    /// Whether to give each op that has no `loc(…)` its location in the text that was read.
    pub fn debug_info(self, on: bool) -> Self {
        Self { style: Style { locations: on, ..self.style }, ..self }
    }
}

impl fmt::Display for Printed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&text::print_in(&self.module.ir, self.style))
    }
}
