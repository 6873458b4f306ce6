//! A kernel's code, for reading.

use vulp_compiler::{LaunchShape, compile, spirv};
use vulp_ir::{Function, passes};
use vulp_mlir::text;

use crate::call::{Callee, Kernel};
use crate::{Call, Device, Error, Result};

/// A kernel at three stages, from [`Device::inspect`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    /// As MLIR, in the form in which [rules](crate::DeviceOptions::rules) meet it.
    pub mlir: String,
    /// The same, after the device's rules.
    pub rewritten_mlir: String,
    /// As SPIR-V assembly, with the math library and the workarounds, and with every bounds check.
    pub spirv: String,
}

impl Device {
    /// Shows what a call's kernel is compiled to. It launches nothing.
    ///
    /// # Errors
    ///
    /// If the kernel cannot be compiled for this device, or is from a bundle.
    pub fn inspect(&self, call: Call<'_>) -> Result<Listing> {
        let kernel = match call.callee {
            Callee::Plain(kernel) => kernel,
            Callee::Mlir(bound) => Kernel::Mlir(bound.for_any_grid()?),
            Callee::Bundled(bound) => {
                return Err(Error::invalid(format!("kernel `{}` is from a bundle, which holds no MLIR", bound.name())));
            }
        };
        let failed = |error| kernel.explain(Error::compiling(kernel.name(), error));
        let (canonical, rewritten) = (passes::canonical(&kernel.build()?).map_err(failed)?, self.rewritten(&kernel)?);
        let words = compile(&rewritten, LaunchShape::default(), &self.target()?, self.library()).map_err(failed)?.words;
        let print = |function: Function| text::print(&function.into());
        Ok(Listing {
            rewritten_mlir: print(passes::canonical(&rewritten).map_err(failed)?),
            mlir: print(canonical),
            spirv: spirv::disassemble(&words),
        })
    }
}
