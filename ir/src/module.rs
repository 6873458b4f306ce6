//! Modules, and what MLIR text says of a function besides its body.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Attribute, Block, Dictionary, Function, Signature, Span, Table};
use crate::Result;

/// A function's place in its module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(pub u32);

impl FunctionId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The op that defines a [`Function`]. A module's body is one too, so that passes reach the ops that lie loose in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Definer {
    #[default]
    Func,
    GpuFunc,
    Module,
    GpuModule,
}

impl Definer {
    pub const ALL: [Self; 4] = [Self::Func, Self::GpuFunc, Self::Module, Self::GpuModule];

    pub fn name(self) -> &'static str {
        ["func.func", "gpu.func", "builtin.module", "gpu.module"][self as usize]
    }

    pub fn is_module(self) -> bool {
        matches!(self, Self::Module | Self::GpuModule)
    }
}

#[derive(Clone, Debug, Default, Hash)]
pub struct Header {
    pub definer: Definer,
    pub span: Span,
    /// A `gpu.func`'s body has more arguments: its workgroup's memory, and then its own.
    pub signature: Signature,
    pub attributes: Dictionary,
    /// The blocks of a function that has not exactly one. Its body is then empty, and no pass changes it.
    pub blocks: Option<Vec<Block>>,
}

impl Header {
    pub fn is_public(&self) -> bool {
        !matches!(self.attributes.get("sym_visibility"), Some(Attribute::String(word)) if **word != *"public")
    }

    pub fn is_gpu_kernel(&self) -> bool {
        self.attributes.get("gpu.kernel").is_some()
    }

    /// The size of its workgroups, if an attribute gives it.
    pub fn group_size(&self) -> Option<[u64; 3]> {
        let known = ["known_block_size", "gpu.known_block_size"].iter().find_map(|name| self.attributes.get(name));
        let sizes = match (known, self.attributes.get("spirv.entry_point_abi")) {
            (Some(Attribute::DenseArray(_, sizes)), _) => sizes.to_vec(),
            (_, Some(Attribute::Verbatim(abi, _))) => {
                let sizes = abi.split_once("workgroup_size")?.1.split(['[', ']']).nth(1)?;
                sizes.split(',').map(|size| size.trim().parse().ok()).collect::<Option<_>>()?
            }
            _ => return None,
        };
        sizes.try_into().ok()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub functions: Vec<Function>,
    /// The body of the outermost module, which places the other functions. Without one they stand in their order.
    pub root: Option<FunctionId>,
    /// The tables that the module defines by name.
    pub globals: Vec<(Arc<str>, Arc<Table>)>,
    /// The symbols that something other than a call refers to.
    pub mentioned: FxHashSet<Arc<str>>,
    /// Definitions of aliases that verbatim attributes refer to, and the file's metadata.
    pub preamble: String,
    pub postamble: String,
}

impl Module {
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }

    pub fn ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.functions.len() as u32).map(FunctionId)
    }

    /// The module with `pass` applied to each function.
    pub fn map(&self, pass: impl FnMut(&Function) -> Result<Function>) -> Result<Self> {
        let Self { functions, root, globals, mentioned, preamble, postamble } = self;
        Ok(Self {
            functions: functions.iter().map(pass).collect::<Result<_>>()?,
            root: *root,
            globals: globals.clone(),
            mentioned: mentioned.clone(),
            preamble: preamble.clone(),
            postamble: postamble.clone(),
        })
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
