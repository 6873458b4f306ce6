//! From a call of a bundled kernel to a program's launch.

use smallvec::SmallVec;
use vulp_compiler::LaunchShape;
use vulp_ir::Reach;

use super::argument::{Argument, Checked, product};
use super::choose::Driver;
use super::format::Form;
use super::{Kernel, module};
use crate::backend::Program;
use crate::buffer::RawBuffer;
use crate::call::{Callee, KernelId};
use crate::launch::{Extent, check_apart};
use crate::loaded::{Demands, Loaded};
use crate::signature::{Launch, Scalar};
use crate::{Call, Device, Error, ErrorKind, Result};

/// A kernel that has its arguments, and lacks only a grid.
pub(crate) struct Bound {
    kernel: Kernel,
    /// How often it must run, if its arguments say.
    invocations: u64,
}

pub(super) fn call<'a>(kernel: &Kernel, arguments: &[Argument<'a>]) -> Result<Call<'a>> {
    let signature = &kernel.stored().signature;
    let checked = Checked::new(kernel, signature, arguments)?;
    let bits = |scalar: &Scalar| match *scalar {
        Scalar::Parameter { number, part } => checked.numbers[number][part],
        Scalar::Size { parameter, dimension } => checked.numbers[parameter][dimension],
        // Only the launch knows them.
        Scalar::Groups { .. } | Scalar::Side { .. } => 0,
    };
    let shapes = if let Launch::Elements { of_largest } = &signature.launch { &of_largest[..] } else { &[] };
    let counts = shapes.iter().map(|shape| product(shape.iter().filter_map(|size| checked.size(size))));
    let bound = Bound { kernel: kernel.clone(), invocations: counts.max().unwrap_or(0) };
    let scalars = signature.scalars.iter().map(bits).collect();
    Ok(Call { callee: Callee::Bundled(Box::new(bound)), buffers: checked.buffers, scalars })
}

impl Bound {
    pub(crate) fn name(&self) -> &str {
        self.kernel.name()
    }

    pub(crate) fn launch(
        &self,
        device: &Device,
        extent: Extent,
        buffers: &[&RawBuffer],
        mut scalars: SmallVec<[u64; 20]>,
    ) -> Result<()> {
        let name = self.name();
        let (grid, groups) =
            self.grid(extent).map_err(|problem| Error::invalid(format!("kernel `{name}` {problem}")))?;
        let (grid, invocations) = (if grid.contains(&0) { [0; 3] } else { grid }, product(grid));
        for (bits, scalar) in scalars.iter_mut().zip(&self.kernel.stored().signature.scalars) {
            match *scalar {
                Scalar::Groups { axis } => *bits = groups[axis],
                Scalar::Side { axis } => *bits = grid[axis],
                Scalar::Parameter { .. } | Scalar::Size { .. } => {}
            }
        }

        let arguments = buffers.iter().map(|buffer| (&buffer.memory, buffer.len as u64));
        let shape = LaunchShape::new(invocations, arguments.clone().map(|(_, len)| len));
        let reach = device.backend().reach(buffers.iter().map(|buffer| &buffer.memory));
        let key = (KernelId::Hash(self.kernel.id()), shape, reach);
        let load = || self.load(device, shape, reach).map(|program| Loaded { program, demands: Demands::default() });
        let loaded = device.remembered(key, load)?;
        check_apart(name, &loaded.program, buffers)?;
        loaded.program.launch(grid, arguments, &scalars)
    }

    /// The invocations and the workgroups along each axis.
    fn grid(&self, extent: Extent) -> Result<([u64; 3], [u64; 3]), String> {
        match (&self.kernel.stored().signature.launch, extent) {
            (Launch::Invocations { races_at: Some(place), .. }, Extent::Grid(grid)) if product(grid) > 1 => {
                Err(format!("has a data race at {place}: its {} invocations store to one place", product(grid)))
            }
            (&Launch::Invocations { multiple_of, .. }, Extent::Grid(grid))
                if product(grid).is_multiple_of(multiple_of) =>
            {
                Ok((grid, [0; 3]))
            }
            (Launch::Invocations { multiple_of, .. }, Extent::Grid(grid)) => {
                Err(format!("needs whole workgroups of {multiple_of} invocations, not {}", product(grid)))
            }
            (Launch::Invocations { .. }, Extent::Groups(_)) => Err("takes `launch`, not `launch_groups`".to_owned()),
            (Launch::Elements { .. }, Extent::Grid(grid)) if grid == [self.invocations, 1, 1] => Ok((grid, [0; 3])),
            (Launch::Elements { .. }, _) => {
                Err(format!("must be launched with {} invocations for these arguments", self.invocations))
            }
            (&Launch::Groups { size: [size, 1, 1], whole }, Extent::Grid([threads, 1, 1])) => {
                if whole && !threads.is_multiple_of(size) {
                    return Err(format!("needs whole workgroups of {size} threads, not {threads}"));
                }
                Ok(([threads, 1, 1], [threads.div_ceil(size), 1, 1]))
            }
            (Launch::Groups { size, .. }, Extent::Grid(_)) => {
                Err(format!("has workgroups of {size:?}, so this launch needs `launch_groups`"))
            }
            (&Launch::Groups { size, .. }, Extent::Groups(groups)) => {
                let groups = groups.map(|count| count as u64);
                Ok(([product(groups.into_iter().chain(size)), 1, 1], groups))
            }
        }
    }

    fn load(&self, device: &Device, shape: LaunchShape, reach: Reach) -> Result<Program> {
        let (kernel, bundle, name) = (self.kernel.stored(), &self.kernel.bundle.0, self.name());
        let refuse = |problem: String| Error::new(ErrorKind::Unsupported, format!("kernel `{name}` {problem}"));
        let driver = Driver::of(device)?;
        if shape.wide {
            return Err(refuse("is from a bundle, so a launch can have at most 2^31 invocations".to_owned()));
        }
        if let Some(context) = device.backend().context().filter(|_| reach.far != 0) {
            let (buffer, info) = (reach.far.trailing_zeros(), context.info());
            return Err(refuse(format!(
                "is from a bundle, so each buffer must fit one binding, which has {} bytes on {}. Pass slices of \
                 buffer {buffer}",
                info.max_binding_bytes, info.name
            )));
        }
        let fits = |form: &&Form| {
            (form.takes_leads || !reach.shifted) && form.covered.iter().all(|buffer| shape.covered >> buffer & 1 == 1)
        };
        let form = driver.choose(kernel)?.forms.iter().find(fits);
        let stored = &kernel.modules[form.ok_or_else(|| refuse("has no code for such a launch".to_owned()))?.module];
        driver.warn_of_later_probes(&bundle.manifest);
        let damaged =
            || Error::new(ErrorKind::Compile, format!("the bundle is damaged: kernel `{name}` is not SPIR-V"));
        let compiled = module::loaded(stored, bundle.data(), &driver.target).ok_or_else(damaged)?;
        device.backend().load(name, compiled, stored.loops)
    }
}
