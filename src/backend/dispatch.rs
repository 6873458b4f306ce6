//! Turns a launch into dispatches, and its buffers into bindings.

use std::hash::Hasher;
use std::sync::Arc;

use rustc_hash::FxHasher;
use smallvec::SmallVec;
use vulp_compiler::spirv::{Fault, Field, STATUS_WORDS, Source};
use vulp_ir::{Addressing, Formatters, Function};
use vulp_runtime::{Buffer, Context, Cost, DeviceInfo, Dispatch, Explain, Pipeline, Recorder};

use super::Portion;
use super::blocks::{Block, Blocks, Cutter};
use super::pace::Pace;
use super::pacer::Pacer;
use crate::kernel::{LoopInputs, Outputs, magnitude};
use crate::{Error, ErrorKind, Result};

/// How a kernel must be compiled to take these buffers.
pub(super) fn addressing<'a>(buffers: impl Iterator<Item = &'a Buffer> + Clone, device: &DeviceInfo) -> Addressing {
    let mut addressing = Addressing::default();
    for (index, buffer) in buffers.clone().enumerate() {
        addressing.has_offsets |= buffer.binding_offset() > 0;
        if buffer.binding_bytes() > device.max_binding_bytes {
            addressing.oversized |= Addressing::bit(index);
        }
    }
    if addressing.oversized == 0 {
        return addressing;
    }

    let oversized = buffers.enumerate().filter(move |&(index, _)| addressing.is_oversized(index));
    if oversized.clone().any(|(_, buffer)| buffer.address().is_none()) {
        let longest = oversized.map(|(_, buffer)| buffer.binding_bytes()).max().unwrap_or(0);
        addressing.window_bits = device.max_binding_bytes.ilog2();
        addressing.windows = longest.div_ceil(1 << addressing.window_bits) as u32;
    }
    addressing
}

/// Refuses a kernel whose large buffers alone take more bindings than there are, before time goes into compiling it.
pub(super) fn check_windows(kernel: &Function, device: &DeviceInfo) -> Result<()> {
    let Addressing { oversized, windows, window_bits, .. } = kernel.addressing;
    let needed = u64::from(oversized.count_ones()) * u64::from(windows);
    if needed <= device.max_buffer_bindings.into() {
        return Ok(());
    }
    let name = &kernel.name;
    let bytes = 1_u64 << window_bits;
    let allowed = device.max_buffer_bindings;
    let message = format!(
        "kernel `{name}` needs {needed} bindings of {bytes} bytes for its large buffers, but {} allows {allowed}. \
         Pass slices of them",
        device.name
    );
    Err(Error::new(ErrorKind::Unsupported, message))
}

/// A dispatch's notes are the id of its first invocation, the grid's sides, its own width and height, and then the
/// buffers' lengths.
const GRID: usize = 1;
const BLOCK: usize = 4;
const LENGTHS: usize = 6;

/// The id of a point of `grid`.
fn id_of([x, y, z]: [u64; 3], grid: [u64; 3]) -> u64 {
    x + grid[0] * (y + grid[1] * z)
}

/// The message for a `fault` in a dispatch with these `notes`.
fn describe(fault: &Fault, status: &[u32; STATUS_WORDS], notes: &[u64], formatters: &Formatters) -> String {
    let grid = [notes[GRID], notes[GRID + 1], notes[GRID + 2]];
    let width = notes[BLOCK];
    let height = notes[BLOCK + 1];
    let index = u64::from(status[1]);
    let in_block = [index % width, index / width % height, index / width / height];
    fault.describe(status, notes[0] + id_of(in_block, grid), grid, &notes[LENGTHS..], formatters)
}

/// What makes the message for a failed dispatch. A kernel that cannot fail has none.
pub(super) fn explainer(kernel: &str, faults: Vec<Fault>, formatters: Formatters) -> Option<Explain> {
    if faults.is_empty() {
        return None;
    }
    let name = kernel.to_owned();
    Some(Arc::new(move |status, notes| match faults.get(status[0] as usize - 1) {
        Some(fault) => describe(fault, status, notes, &formatters),
        None => format!("kernel `{name}` failed with the unknown code {}", status[0]),
    }))
}

/// A kernel that a Vulkan driver has compiled, with what its dispatches need.
pub(crate) struct Program {
    pub context: Context,
    pub pipeline: Pipeline,
    pub tables: Option<Arc<Buffer>>,
    pub fields: Vec<Field>,
    /// How many 32-bit words the fields take.
    pub field_words: usize,
    pub writes: Vec<bool>,
    pub outputs: Outputs,
    pub addressing: Addressing,
    /// Whether its workgroups are boxes of the grid. Otherwise all its invocations run as one line.
    pub is_tiled: bool,
    pub cutter: Cutter,
    pub pacer: Pacer,
    pub loop_inputs: LoopInputs,
    pub coarsening: u64,
}

impl Program {
    /// Queues the dispatches of a launch, whose `arguments` are buffers with their lengths.
    ///
    /// With a `recorder`, the dispatches go there and not to the queue, and are not cut by their time.
    pub(super) fn launch<'a>(
        &self,
        portion: Portion,
        arguments: impl Iterator<Item = (&'a Buffer, u64)> + Clone,
        scalars: &[u64],
        mut recorder: Option<&mut Recorder>,
    ) -> Result<()> {
        let Portion { grid, mut replaced, .. } = portion;
        let mut buffers = SmallVec::<[&Buffer; 12]>::new();
        buffers.extend(arguments.clone().map(|(buffer, _)| buffer));
        if let Some(tables) = &self.tables {
            buffers.push(tables);
        }
        let mut notes = SmallVec::<[u64; 16]>::from_slice(&[0, grid[0], grid[1], grid[2], 0, 0]);
        notes.extend(arguments.clone().map(|(_, length)| length));
        let mut parameters = SmallVec::<[u32; 32]>::from_elem(0, self.field_words);

        let windows;
        let rebound: Vec<&Buffer>;
        let mut bindings = &buffers[..];
        if self.addressing.oversized != 0 {
            windows = self.windows(&buffers);
            rebound = windows.iter().collect();
            bindings = &rebound;
        }

        let is_recorded = recorder.is_some();
        let queue = |block: Block, cost: Cost| {
            notes[0] = id_of(block.first, grid);
            notes[BLOCK..LENGTHS].copy_from_slice(&block.sides[..2]);
            self.write_fields(&mut parameters, &block, &notes, &buffers, scalars);
            let dispatch = Dispatch {
                pipeline: &self.pipeline,
                buffers: bindings,
                parameters: bytemuck::cast_slice(&parameters),
                groups: block.groups,
                notes: &notes,
                continues: notes[0] > 0,
                replaced,
            };
            let outcome = match &mut recorder {
                Some(recorder) => recorder.dispatch(&dispatch, cost.load),
                None => self.context.enqueue_with(&dispatch, cost),
            };
            // A later dispatch must not lift the mark of a failure in this one.
            replaced = 0;
            outcome.map_err(Error::runtime)
        };

        let blocks = self.blocks(portion);
        if is_recorded {
            return self.pacer.record(blocks, queue);
        }
        let likeness = || self.likeness(grid, arguments.map(|(_, length)| length), scalars);
        self.pacer.launch(&self.context, &self.pipeline, blocks, likeness, queue)
    }

    /// What is known of a launch's time, with its number of workgroups. `None` if it is surely short.
    pub(super) fn pace(
        &self,
        portion: Portion,
        lengths: impl Iterator<Item = u64>,
        scalars: &[u64],
    ) -> Option<(Arc<Pace>, u64)> {
        let groups = self.blocks(portion).groups_left();
        let pace = self.pacer.pace(groups, || self.likeness(portion.grid, lengths, scalars))?;
        Some((pace, groups))
    }

    #[inline]
    fn blocks(&self, Portion { grid, first, .. }: Portion) -> Blocks {
        let dispatched = if self.is_tiled { grid } else { [grid.iter().product(), 1, 1] };
        self.cutter.blocks(dispatched, first)
    }

    /// A hash that launches share if their workgroups should take about as long.
    fn likeness(&self, grid: [u64; 3], lengths: impl Iterator<Item = u64>, scalars: &[u64]) -> u64 {
        let mut hasher = FxHasher::default();
        grid.into_iter().chain(lengths).for_each(|count| hasher.write_u64(magnitude(count)));
        self.loop_inputs.hash_magnitudes(scalars, &mut hasher);
        hasher.finish()
    }

    /// Writes the fields of the dispatch that runs `block`, and has these `notes`.
    #[inline]
    fn write_fields(&self, words: &mut [u32], block: &Block, notes: &[u64], buffers: &[&Buffer], scalars: &[u64]) {
        for field in &self.fields {
            let bits = match field.source {
                Source::FirstId => block.first[0],
                Source::Count => block.sides[0],
                Source::FirstCoordinate(axis) => block.first[axis],
                Source::FirstGroup(axis) => self.cutter.groups_along(axis, block.first[axis]),
                Source::DispatchSide(axis) => block.sides[axis],
                Source::Side(axis) => notes[GRID + axis],
                Source::Zero => 0,
                Source::Length(buffer) => notes[LENGTHS + buffer as usize],
                Source::BindingOffset(buffer) => buffers[buffer as usize].binding_offset(),
                Source::Address { buffer, high } => {
                    let buffer = buffers[buffer as usize];
                    let address = buffer.address().expect("`addressing` chose windows otherwise");
                    (address - buffer.binding_offset()) >> (32 * u32::from(high))
                }
                Source::Scalar(scalar) => scalars[scalar as usize],
            };
            let word = field.offset as usize / 4;
            words[word] = bits as u32;
            if field.bytes == 8 {
                words[word + 1] = (bits >> 32) as u32;
            }
        }
    }

    /// What to bind instead of `bindings` when some buffers are oversized: each buffer's first window, then the further
    /// windows, and then any tables.
    ///
    /// A buffer that is reached by its address has an empty binding, through which the runtime still orders its uses.
    fn windows(&self, bindings: &[&Buffer]) -> Vec<Buffer> {
        let Addressing { windows, window_bits, .. } = self.addressing;
        let (buffers, tables) = bindings.split_at(self.writes.len());
        let mut firsts = Vec::new();
        let mut others = Vec::new();
        for (index, &buffer) in buffers.iter().enumerate() {
            if !self.addressing.is_oversized(index) {
                firsts.push(buffer.clone());
                continue;
            }
            let start =
                |window: u32| (u64::from(window.min(windows)) << window_bits).saturating_sub(buffer.binding_offset());
            let slice = |window: u32| buffer.slice(start(window)..start(window + 1));
            firsts.push(slice(0));
            others.extend((1..windows).map(slice));
        }
        firsts.into_iter().chain(others).chain(tables.iter().copied().cloned()).collect()
    }
}
