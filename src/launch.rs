//! From a call and its size to a program's launch.

use vulp_compiler::LaunchShape;
use vulp_lang::__private::Printer;

use crate::backend::Program;
use crate::buffer::{Origin, RawBuffer};
use crate::call::{Callee, Kernel};
use crate::loaded::{self, Loaded};
use crate::mlir::Grid;
use crate::{Call, Device, Error, ErrorKind, Result};

#[derive(Clone, Copy)]
pub(crate) enum Extent {
    /// Invocations along x, y and z.
    Grid([u64; 3]),
    Groups([usize; 3]),
}

impl Extent {
    pub(crate) fn grid<const SIDES: usize>(sides: [usize; SIDES]) -> Self {
        const { assert!(matches!(SIDES, 1..=3), "a grid has one, two or three sides") };
        Self::Grid(std::array::from_fn(|axis| sides.get(axis).map_or(1, |&side| side as u64)))
    }
}

impl Device {
    /// Queues `invocations` runs of a kernel, and returns without waiting. They see `global_id()` count from 0.
    ///
    /// # Errors
    ///
    /// If the kernel cannot be compiled for this device, a buffer is another device's, a slice is not inside its
    /// buffer, every invocation stores to one place, or the kernel needs [whole workgroups](crate::group). A failure of
    /// the kernel itself, such as an index out of bounds, comes from whatever waits for it: [`sync`](Self::sync),
    /// [`Buffer::to_vec`](crate::Buffer::to_vec), or this if the kernel prints.
    pub fn launch(&self, invocations: usize, call: Call<'_>) -> Result<()> {
        self.launch_over(Extent::grid([invocations]), call)
    }

    /// Queues a run of a kernel for each point of a grid, whose `sides` are `[width, height]` or
    /// `[width, height, depth]`.
    ///
    /// [`global_id_2d`](crate::global_id_2d()) and [`global_id_3d`](crate::global_id_3d()) give the point, and
    /// `global_id()` its place when x counts fastest.
    ///
    /// # Errors
    ///
    /// If the grid has 2^64 points, if it has a side of 2^32 and the kernel asks for coordinates, or as
    /// [`launch`](Self::launch). A kernel from MLIR or WGSL takes [`launch_groups`](Self::launch_groups).
    pub fn launch_grid<const SIDES: usize>(&self, sides: [usize; SIDES], call: Call<'_>) -> Result<()> {
        self.launch_over(Extent::grid(sides), call)
    }

    /// Queues this many workgroups along x, y and z of [a kernel from MLIR or WGSL](crate::mlir::Kernel), bundled or not.
    ///
    /// # Errors
    ///
    /// If it is any other kind of kernel, or as [`launch`](Self::launch).
    pub fn launch_groups(&self, groups: [usize; 3], call: Call<'_>) -> Result<()> {
        self.launch_over(Extent::Groups(groups), call)
    }

    /// Queues the launch, or adds it to the recording that this thread is making.
    pub(crate) fn launch_over(&self, extent: Extent, call: Call<'_>) -> Result<()> {
        self.backend().queue().spoil_if_failed(self.try_launch(extent, call))
    }

    fn try_launch(&self, extent: Extent, call: Call<'_>) -> Result<()> {
        let Call { callee, buffers, mut scalars } = call;
        buffers.iter().try_for_each(|buffer| self.check_owns(buffer).and_then(|()| buffer.check_inside()))?;
        let (kernel, grid) = match (callee, extent) {
            (Callee::Bundled(bound), _) => return bound.launch(self, extent, &buffers, scalars),
            (Callee::Mlir(bound), _) => {
                let grid = match extent {
                    Extent::Grid([threads, 1, 1]) => Grid::Threads(threads as usize),
                    Extent::Grid(_) => {
                        let name = bound.name();
                        return Err(Error::invalid(format!("`@{name}` is from text; use `launch_groups`")));
                    }
                    Extent::Groups(groups) => Grid::Groups(groups),
                };
                bound.over(grid, &mut scalars).map(|(prepared, count)| (Kernel::Mlir(prepared), [count, 1, 1]))?
            }
            (Callee::Plain(kernel), Extent::Grid(grid)) => {
                if grid.iter().any(|&side| side > u32::MAX.into()) || grid[2] > 1 {
                    check_grid(&kernel, grid, scalars.len())?;
                }
                // A kernel that asks for coordinates has parameters for these after its own.
                scalars.extend_from_slice(&grid);
                (kernel, grid)
            }
            (Callee::Plain(kernel), Extent::Groups(_)) => {
                let name = kernel.name();
                return Err(Error::invalid(format!("kernel `{name}` is not from text; give `launch` its invocations")));
            }
        };
        let grid = if grid.contains(&0) { [0; 3] } else { grid };
        let arguments = buffers.iter().map(|buffer| (&buffer.memory, buffer.len as u64));
        let invocations = grid.iter().product();
        let shape = LaunchShape::new(invocations, arguments.clone().map(|(_, len)| len));
        let reach = self.backend().reach(buffers.iter().map(|buffer| &buffer.memory));
        let loaded = self.program(&kernel, shape, reach).map_err(|error| kernel.explain(error))?;
        let Loaded { program, demands } = &*loaded;
        demands.check(kernel.name(), invocations)?;
        if buffers.iter().any(|buffer| matches!(buffer.origin, Origin::Part)) {
            check_apart(kernel.name(), program, &buffers)?;
        }
        if demands.printer.is_none() && program.should_coarsen(invocations) {
            let coarse = self.program(&kernel, LaunchShape { coarse: true, ..shape }, reach)?;
            return program.launch_coarsely(&coarse.program, invocations, arguments, &scalars);
        }
        let Some(printer) = &demands.printer else { return program.launch(grid, arguments, &scalars) };
        if self.backend().queue().is_recording() {
            return Err(Error::invalid(format!("kernel `{}` prints, so it cannot be recorded", kernel.name())));
        }
        let log = self.zeros::<u32>(Printer::LOG_WORDS)?;
        program.launch(grid, arguments.chain([(&log.raw.memory, log.len() as u64)]), &scalars)?;
        loaded::print(kernel.name(), printer, &log)
    }
}

/// `scalars` is how many the call has.
fn check_grid(kernel: &Kernel, grid: [u64; 3], scalars: usize) -> Result<()> {
    let asks_for_sides = || {
        let function = kernel.build()?;
        Ok(function.body.arguments.iter().filter(|&&parameter| function.ty(parameter).is_scalar()).count() > scalars)
    };
    let problem = if grid.contains(&0) {
        return Ok(());
    } else if grid.into_iter().try_fold(1, u64::checked_mul).is_none() {
        "its invocations must number under 2^64"
    } else if grid.iter().any(|&side| side > u32::MAX.into()) && asks_for_sides()? {
        "it asks for coordinates, so each side must be under 2^32"
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::Unsupported, format!("kernel `{}` cannot run over {grid:?}: {problem}", kernel.name())))
}

/// The compiler takes it that a buffer which a kernel writes has no other name.
pub(crate) fn check_apart(name: &str, program: &Program, buffers: &[&RawBuffer]) -> Result<()> {
    for (written, buffer) in buffers.iter().enumerate().filter(|&(place, _)| program.writes()[place]) {
        let overlaps = |&other: &usize| other != written && buffer.memory.overlaps(&buffers[other].memory);
        if let Some(other) = (0..buffers.len()).find(overlaps) {
            return Err(Error::invalid(format!(
                "kernel `{name}` writes buffer {written}, which overlaps buffer {other}"
            )));
        }
    }
    Ok(())
}
