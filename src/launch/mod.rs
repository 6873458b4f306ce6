//! The one path from a call to the device's queue, whichever front end or bundle its kernel is from.

mod argument;
mod bind;
mod call;
mod guess;
mod listing;
mod parameter;
mod precompile;
mod recording;

use std::sync::Arc;

use smallvec::SmallVec;
use vulp_compiler::LaunchShape;
use vulp_ir::LaunchSizes;
use vulp_lang::__private::{Printer, Stream};

pub use self::argument::Argument;
pub(crate) use self::argument::Content;
pub(crate) use self::bind::{Binder, bind};
pub use self::call::Call;
pub(crate) use self::call::{Adapter, Callee, Launchable, Launcher};
pub(crate) use self::guess::{guessed_list, guessed_parameter};
pub use self::listing::Listing;
pub use self::parameter::Parameter;
pub use self::precompile::Precompiling;
pub use self::recording::{Recorder, Recording};
use crate::backend::Program;
use crate::buffer::{Origin, RawBuffer};
use crate::device::{Loaded, Specialization};
use crate::kernel::{Extent, product};
use crate::{Buffer, Device, Error, Result};

/// What a launch runs.
struct Plan<'a> {
    /// The grid of invocations.
    sides: [u64; 3],
    program: &'a Program,
    /// The same kernel's coarse form, if the launch is to use one.
    coarse: Option<&'a Program>,
}

impl Device {
    /// Queues `invocations` runs of a kernel. They see `global_id()` count from 0.
    ///
    /// It returns without waiting, unless the queue is full, or it is a large launch of a kernel with loops and none like
    /// it has been timed. That waits for earlier work, and for its own pieces until about a second of it is left. Their
    /// times say how to cut it, so that no submission trips a watchdog.
    ///
    /// # Errors
    ///
    /// If the kernel cannot be compiled for this device, a buffer is another device's, a slice is not inside its
    /// buffer, every invocation stores to one place, or the kernel needs [whole workgroups](crate::group). A failure of
    /// the kernel itself, such as an index out of bounds, comes from whatever waits for it: [`sync`](Self::sync),
    /// [`Buffer::to_vec`](crate::Buffer::to_vec), or this if the kernel prints.
    #[inline]
    pub fn launch(&self, invocations: usize, mut call: Call<'_>) -> Result<()> {
        self.launch_over(Extent::grid([invocations]), &mut call)
    }

    /// Queues a run of a kernel for each point of a grid, whose `sides` are `[width, height]` or
    /// `[width, height, depth]`.
    ///
    /// [`global_id_2d`](crate::global_id_2d()) and [`global_id_3d`](crate::global_id_3d()) give the point, and
    /// `global_id()` its index when x counts fastest.
    ///
    /// # Errors
    ///
    /// If the grid has 2^64 points, if it has a side of 2^32 and the kernel asks for coordinates, or as
    /// [`launch`](Self::launch). A kernel from MLIR or WGSL takes [`launch_groups`](Self::launch_groups).
    pub fn launch_grid<const SIDES: usize>(&self, sides: [usize; SIDES], mut call: Call<'_>) -> Result<()> {
        self.launch_over(Extent::grid(sides), &mut call)
    }

    /// Queues this many workgroups along x, y and z of [a kernel from MLIR or WGSL](crate::mlir::Kernel), bundled or not.
    ///
    /// # Errors
    ///
    /// If it is any other kind of kernel, or as [`launch`](Self::launch).
    pub fn launch_groups(&self, groups: [usize; 3], mut call: Call<'_>) -> Result<()> {
        self.launch_over(Extent::groups(groups), &mut call)
    }

    /// Queues the launch, or adds it to the recording that this thread is making.
    ///
    /// It borrows the call, since copying one costs a warm launch time.
    pub(crate) fn launch_over(&self, extent: Extent, call: &mut Call<'_>) -> Result<()> {
        let outcome = match &call.adapter {
            Some(adapter) => adapter.launch(self, extent, call, Self::try_launch),
            None => self.try_launch(extent, call),
        };
        self.backend().queue().spoil_if_failed(outcome)
    }

    fn try_launch(&self, extent: Extent, call: &mut Call<'_>) -> Result<()> {
        let loaded = self.kernel_of(extent, call)?;
        let Plan { sides, program, coarse } = self.plan(&loaded, extent, call)?;
        let buffers = call.buffers.iter().map(|buffer| (&buffer.memory, buffer.len as u64));
        if let Some(coarse) = coarse {
            return program.launch_coarsely(coarse, product(sides), buffers, &call.scalars);
        }
        let Some(printer) = &loaded.printer else { return program.launch(sides, buffers, &call.scalars) };

        let name = call.kernel().name();
        if self.backend().queue().is_recording() {
            return Err(Error::invalid(format!("kernel `{name}` prints, so it cannot be recorded")));
        }
        let log = self.zeros::<u32>(Printer::LOG_WORDS)?;
        program.launch(sides, buffers.chain([(&log.raw.memory, log.len() as u64)]), &call.scalars)?;
        print(name, printer, &log)
    }

    /// The kernel of a call, which is loaded the first time. Only then is a Rust kernel's signature known.
    #[inline(always)]
    fn kernel_of(&self, extent: Extent, call: &Call<'_>) -> Result<Arc<Loaded>> {
        for buffer in &call.buffers {
            self.check_owns(buffer)?;
            buffer.check_inside()?;
        }
        let kernel = call.kernel();
        if let Some((index, length)) = call.not_single {
            let name = kernel.name();
            let why =
                format!("kernel `{name}` takes one value in buffer {index}, which has {length}; pass a `slice(k..=k)`");
            return Err(Error::invalid(why));
        }
        let sides = extent.sides(|| kernel.group_size());
        let specialization = Specialization {
            shape: LaunchShape::new(product(sides), extent.shape(sides)),
            addressing: self.backend().addressing(call.buffers.iter().map(|buffer| &buffer.memory)),
            is_line: extent.is_line(),
        };
        let key = (kernel.id(), specialization);
        match self.programs().get(&key) {
            Some(loaded) => Ok(loaded),
            None => self.programs().get_or_load(key, || kernel.load(self, specialization)),
        }
    }

    /// The rest of a launch but queueing it: checks the call, completes its scalars, and finds or compiles its programs.
    #[inline(always)]
    fn plan<'a>(&self, loaded: &'a Loaded, extent: Extent, call: &mut Call<'_>) -> Result<Plan<'a>> {
        let signature = &loaded.signature;
        let sides = extent.sides(|| signature.launch.group_size());
        let invocations = product(sides);
        let checked = signature.check_grid(extent, invocations, call.elements);
        checked.map_err(|refusal| refusal.of_kernel(call.kernel().name()))?;
        for bits in signature.grid_scalars(call.scalars.len(), extent, sides) {
            call.scalars.push(bits);
        }

        let lengths = SmallVec::<[u64; 8]>::from_iter(call.buffers.iter().map(|buffer| buffer.len as u64));
        let variant =
            loaded.variant(self, &LaunchSizes { sides, invocations, lengths: &lengths, scalars: &call.scalars })?;
        let program = &variant.program;
        if call.buffers.iter().any(|buffer| matches!(buffer.origin, Origin::Part)) {
            check_apart(call.kernel().name(), program, &call.buffers)?;
        }
        let mut coarse = None;
        if loaded.printer.is_none() && program.should_coarsen(invocations) {
            coarse = Some(loaded.coarse(self, variant)?);
        }

        // A bundle of format 1 counts through one workgroup after another, so its ids are no points of the grid.
        let counts_by_group = matches!(extent, Extent::Groups(_)) && program.runs_in_a_line();
        Ok(Plan { sides: if counts_by_group { [invocations, 1, 1] } else { sides }, program, coarse })
    }
}

/// Waits for the launch that writes `log`, and prints it, even if the kernel failed.
fn print(kernel: &str, printer: &Printer, log: &Buffer<u32>) -> Result<()> {
    let outcome = log.read(..1);
    let (texts, is_whole) = printer.text(&log.to_vec()?);
    for (stream, text) in texts {
        match stream {
            Stream::Output => print!("{text}"),
            Stream::Error => eprint!("{text}"),
        }
    }
    if !is_whole {
        eprintln!("vulp: kernel `{kernel}` printed more than a launch can hold, so some of it is left out");
    }
    outcome.map(drop)
}

/// Refuses slices that overlap. The compiler takes it that a buffer which a kernel writes has no other name.
fn check_apart(name: &str, program: &Program, buffers: &[&RawBuffer]) -> Result<()> {
    for (written, buffer) in buffers.iter().enumerate().filter(|&(index, _)| program.writes()[index]) {
        let overlaps = |&other: &usize| other != written && buffer.memory.overlaps(&buffers[other].memory);
        if let Some(other) = (0..buffers.len()).find(overlaps) {
            return Err(Error::invalid(format!(
                "kernel `{name}` writes buffer {written}, which overlaps buffer {other}"
            )));
        }
    }
    Ok(())
}
