//! Modules, and what MLIR text says of a function besides its body.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::{Attribute, Block, Dictionary, Function, FunctionType, Result, Span, Table};

/// Names a function of a [`Module`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FunctionId(pub u32);

impl FunctionId {
    /// Its index in [`Module::functions`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The MLIR op that a [`Function`] was read from.
///
/// A module's body is held as a function too, so that passes reach the ops that are outside any function.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Definer {
    /// `func.func`.
    #[default]
    Func,
    /// `gpu.func`.
    GpuFunc,
    /// `builtin.module`.
    Module,
    /// `gpu.module`.
    GpuModule,
}

impl Definer {
    /// Every one of them.
    pub const ALL: [Self; 4] = [Self::Func, Self::GpuFunc, Self::Module, Self::GpuModule];

    /// The op's name in MLIR text.
    pub fn name(self) -> &'static str {
        ["func.func", "gpu.func", "builtin.module", "gpu.module"][self as usize]
    }

    /// Whether it defines a module, not a function.
    pub fn is_module(self) -> bool {
        matches!(self, Self::Module | Self::GpuModule)
    }
}

/// What MLIR text says of a function besides its body.
#[derive(Clone, Default, Hash)]
pub struct Header {
    /// The op that defines it.
    pub definer: Definer,
    /// Where that op is.
    pub span: Span,
    /// Its declared type. A `gpu.func`'s body has more arguments: its workgroup's memory, and then its private memory.
    pub signature: FunctionType,
    /// That op's attributes.
    pub attributes: Dictionary,
    /// The blocks of a function that has none, or several. Its body is then empty, and no pass changes it.
    pub blocks: Option<Vec<Block>>,
}

impl Header {
    /// Whether its symbol is visible outside the module, as it is by default.
    pub fn is_public(&self) -> bool {
        !matches!(self.attributes.get("sym_visibility"), Some(Attribute::String(word)) if **word != *"public")
    }

    /// Whether it is marked as a kernel of the `gpu` dialect.
    pub fn is_gpu_kernel(&self) -> bool {
        self.attributes.get("gpu.kernel").is_some()
    }

    /// The size of its workgroups, if an attribute gives it.
    pub fn group_size(&self) -> Option<[u64; 3]> {
        let known = self.attributes.get("known_block_size").or(self.attributes.get("gpu.known_block_size"));
        let sizes = match (known, self.attributes.get("spirv.entry_point_abi")) {
            (Some(Attribute::DenseArray(_, sizes)), _) => sizes.to_vec(),
            (_, Some(Attribute::Verbatim(abi, _))) => {
                // As in `#spirv.entry_point_abi<workgroup_size = [64, 1, 1]>`.
                let (_, rest) = abi.split_once("workgroup_size")?;
                let sizes = rest.split(['[', ']']).nth(1)?;
                sizes.split(',').map(|size| size.trim().parse().ok()).collect::<Option<_>>()?
            }
            _ => return None,
        };
        sizes.try_into().ok()
    }
}

/// Functions that may call each other, and the rest of the MLIR file that they came from.
#[derive(Clone, Default)]
pub struct Module {
    /// Every function, and the body of every module, by its [`FunctionId`].
    pub functions: Vec<Function>,
    /// The body of the outermost module, whose `vulp.define` ops say where each other function stands in the text.
    /// Without one, they stand in their order.
    pub root: Option<FunctionId>,
    /// The tables that the module defines by name.
    pub globals: Vec<(Arc<str>, Arc<Table>)>,
    /// The symbols that something other than a call refers to.
    pub mentioned: FxHashSet<Arc<str>>,
    /// The text before the module: the definitions of the aliases that verbatim attributes refer to.
    pub preamble: String,
    /// The text after it: the file's metadata.
    pub postamble: String,
}

impl Module {
    /// The function that `id` names.
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }

    /// The id of each function, in order.
    pub fn ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.functions.len() as u32).map(FunctionId)
    }

    /// The module with `pass` applied to each function.
    pub fn map(&self, pass: impl FnMut(&Function) -> Result<Function>) -> Result<Self> {
        Ok(Self {
            functions: self.functions.iter().map(pass).collect::<Result<_>>()?,
            root: self.root,
            globals: self.globals.clone(),
            mentioned: self.mentioned.clone(),
            preamble: self.preamble.clone(),
            postamble: self.postamble.clone(),
        })
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.functions.fmt(f)
    }
}

impl FromIterator<Function> for Module {
    fn from_iter<I: IntoIterator<Item = Function>>(functions: I) -> Self {
        Self { functions: functions.into_iter().collect(), ..Self::default() }
    }
}

impl From<Function> for Module {
    fn from(function: Function) -> Self {
        [function].into_iter().collect()
    }
}
