//! One command buffer, with all that its commands need until they finish. Batches are reused, and keep their capacity.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use ash::vk::{self, AccessFlags, PipelineStageFlags as Stages};

use crate::buffer::{Buffer, MIN_BINDING_BYTES, Storage};
use crate::device::Device;
use crate::error::{Error, failed};
use crate::failures::{Failures, Identity};
use crate::memory::{Block, Purpose};
use crate::pipeline::Program;

/// Enough that a submission's cost vanishes among them.
pub(crate) const MAX_COMMANDS: u32 = 256;
pub(crate) const MAX_DESCRIPTORS: u32 = 4096;
pub(crate) const PARAMETER_BYTES: u64 = 64 << 10;
const STATUS_BYTES: usize = 16;

/// What a command takes from its batch, beside a place.
#[derive(Clone, Copy, Default)]
pub(crate) struct Needs {
    pub(crate) descriptors: u32,
    pub(crate) parameter_bytes: u64,
}

/// Shared with the threads that wait on it outside the queue's lock.
pub(crate) struct Fence {
    device: Arc<Device>,
    pub(crate) raw: vk::Fence,
}

impl Drop for Fence {
    fn drop(&mut self) {
        let _calling = self.device.instance.enter();
        // SAFETY: the batch that signals it has finished or was never submitted, and no waiter is left.
        unsafe { self.device.raw.destroy_fence(self.raw, None) };
    }
}

/// A command that can make or move a failure.
enum Event {
    /// Indexes `programs` and `written`. The nth launch owns the nth status slot.
    Launch {
        program: usize,
        thread: Identity,
        written: Range<usize>,
    },
    Copy {
        from: Identity,
        to: Identity,
    },
}

pub(crate) struct Batch {
    device: Arc<Device>,
    pub(crate) fence: Arc<Fence>,
    command_pool: vk::CommandPool,
    pub(crate) commands: vk::CommandBuffer,
    /// Commands recorded.
    pub(crate) length: u32,
    /// A guess at how long they run, in workgroups.
    pub(crate) work: u64,
    used: Needs,

    pub(crate) storages: Vec<Arc<Storage>>,
    /// The last is the one bound.
    programs: Vec<Arc<Program>>,
    events: Vec<Event>,
    written: Vec<Identity>,
    status_slots: u64,
    timestamps: Vec<Arc<OnceLock<u64>>>,

    // Each of these is made on first use.
    descriptor_pool: vk::DescriptorPool,
    query_pool: vk::QueryPool,
    parameters: Option<Block>,
    status: Option<Block>,
}

impl Batch {
    pub(crate) fn new(device: &Arc<Device>) -> Result<Box<Self>, Error> {
        // SAFETY: the device is alive.
        let fence = unsafe { device.raw.create_fence(&vk::FenceCreateInfo::default(), None) }
            .map_err(failed("vkCreateFence"))?;
        let commands = MAX_COMMANDS as usize;
        let mut batch = Box::new(Self {
            device: device.clone(),
            fence: Arc::new(Fence { device: device.clone(), raw: fence }),
            command_pool: vk::CommandPool::null(),
            commands: vk::CommandBuffer::null(),
            length: 0,
            work: 0,
            used: Needs::default(),
            storages: Vec::with_capacity(commands),
            programs: Vec::with_capacity(commands),
            events: Vec::with_capacity(commands),
            written: Vec::with_capacity(commands),
            status_slots: 0,
            timestamps: Vec::new(),
            descriptor_pool: vk::DescriptorPool::null(),
            query_pool: vk::QueryPool::null(),
            parameters: None,
            status: None,
        });
        let create = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::TRANSIENT)
            .queue_family_index(device.capabilities.queue_family);
        // SAFETY: the device was opened with this queue family.
        batch.command_pool =
            unsafe { device.raw.create_command_pool(&create, None) }.map_err(failed("vkCreateCommandPool"))?;
        let allocate =
            vk::CommandBufferAllocateInfo::default().command_pool(batch.command_pool).command_buffer_count(1);
        // SAFETY: no other thread knows the pool.
        batch.commands =
            unsafe { device.raw.allocate_command_buffers(&allocate) }.map_err(failed("vkAllocateCommandBuffers"))?[0];
        Ok(batch)
    }

    /// Starts recording. The batch must have finished, and no thread may be waiting on its fence.
    pub(crate) fn begin(&mut self) -> Result<(), Error> {
        let device = &self.device.raw;
        let begin = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: neither the device nor another thread is using any of these.
        unsafe {
            device.reset_fences(&[self.fence.raw]).map_err(failed("vkResetFences"))?;
            device
                .reset_command_pool(self.command_pool, vk::CommandPoolResetFlags::empty())
                .map_err(failed("vkResetCommandPool"))?;
            if self.used.descriptors > 0 {
                device
                    .reset_descriptor_pool(self.descriptor_pool, vk::DescriptorPoolResetFlags::empty())
                    .map_err(failed("vkResetDescriptorPool"))?;
            }
            device.begin_command_buffer(self.commands, &begin).map_err(failed("vkBeginCommandBuffer"))?;
        }
        (self.length, self.work, self.used) = (0, 0, Needs::default());
        Ok(())
    }

    pub(crate) fn has_room(&self, needs: Needs) -> bool {
        self.length < MAX_COMMANDS
            && self.used.descriptors + needs.descriptors <= MAX_DESCRIPTORS
            && self.used.parameter_bytes + needs.parameter_bytes <= PARAMETER_BYTES
    }

    /// Orders all later commands after all earlier ones, in this batch or another.
    pub(crate) fn barrier(&mut self) {
        let accesses = AccessFlags::SHADER_READ
            | AccessFlags::SHADER_WRITE
            | AccessFlags::UNIFORM_READ
            | AccessFlags::TRANSFER_READ
            | AccessFlags::TRANSFER_WRITE;
        self.publish_writes(Stages::COMPUTE_SHADER | Stages::TRANSFER, accesses);
    }

    fn publish_writes(&mut self, to_stages: Stages, to_accesses: AccessFlags) {
        let from_stages = Stages::COMPUTE_SHADER | Stages::TRANSFER;
        let barrier = [vk::MemoryBarrier::default()
            .src_access_mask(AccessFlags::SHADER_WRITE | AccessFlags::TRANSFER_WRITE)
            .dst_access_mask(to_accesses)];
        let flags = vk::DependencyFlags::empty();
        // SAFETY: the batch is recording.
        unsafe {
            self.device.raw.cmd_pipeline_barrier(self.commands, from_stages, to_stages, flags, &barrier, &[], &[])
        };
    }

    /// Stops recording.
    pub(crate) fn end(&mut self) -> Result<(), Error> {
        // A fence alone does not make the device's writes visible to the host.
        self.publish_writes(Stages::HOST, AccessFlags::HOST_READ | AccessFlags::HOST_WRITE);
        // SAFETY: the batch is recording.
        unsafe { self.device.raw.end_command_buffer(self.commands) }.map_err(failed("vkEndCommandBuffer"))
    }

    /// Records a copy of a nonempty region that lies within both blocks and does not overlap itself.
    pub(crate) fn copy(&mut self, from: &Block, to: &Block, region: vk::BufferCopy) {
        // SAFETY: the batch is recording. Callers check the region, and keep both blocks until the batch finishes.
        unsafe { self.device.raw.cmd_copy_buffer(self.commands, from.raw, to.raw, &[region]) };
    }

    pub(crate) fn bind(&mut self, program: &Arc<Program>) {
        if !self.programs.last().is_some_and(|bound| Arc::ptr_eq(bound, program)) {
            self.programs.push(program.clone());
            // SAFETY: the batch is recording, and now keeps the pipeline alive.
            unsafe { self.device.raw.cmd_bind_pipeline(self.commands, vk::PipelineBindPoint::COMPUTE, program.raw) };
        }
    }

    pub(crate) fn allocate_set(&mut self, program: &Program) -> Result<vk::DescriptorSet, Error> {
        let device = &self.device.raw;
        if self.descriptor_pool == vk::DescriptorPool::null() {
            let sizes = [
                vk::DescriptorPoolSize { ty: vk::DescriptorType::STORAGE_BUFFER, descriptor_count: MAX_DESCRIPTORS },
                vk::DescriptorPoolSize { ty: vk::DescriptorType::UNIFORM_BUFFER, descriptor_count: MAX_COMMANDS },
            ];
            let create = vk::DescriptorPoolCreateInfo::default().max_sets(MAX_COMMANDS).pool_sizes(&sizes);
            // SAFETY: the device is alive.
            self.descriptor_pool =
                unsafe { device.create_descriptor_pool(&create, None) }.map_err(failed("vkCreateDescriptorPool"))?;
        }
        self.used.descriptors += program.layout.bindings() as u32;
        let layouts = [program.set_layout];
        let allocate =
            vk::DescriptorSetAllocateInfo::default().descriptor_pool(self.descriptor_pool).set_layouts(&layouts);
        let mut set = vk::DescriptorSet::null();
        // SAFETY: one layout gives one set, and only this batch uses the pool. ash's wrapper would allocate a `Vec`.
        unsafe { (device.fp_v1_0().allocate_descriptor_sets)(device.handle(), &allocate, &mut set) }
            .result_with_success(set)
            .map_err(failed("vkAllocateDescriptorSets"))
    }

    /// Copies parameters into the `room` bytes that `has_room` found for them.
    pub(crate) fn store_parameters(&mut self, data: &[u8], room: u64) -> Result<vk::DescriptorBufferInfo, Error> {
        let block = match &mut self.parameters {
            Some(block) => block,
            none => none.insert(Block::new(&self.device, PARAMETER_BYTES, Purpose::Parameters)?),
        };
        let offset = self.used.parameter_bytes;
        self.used.parameter_bytes += room;
        block.mapped()[offset as usize..][..data.len()].copy_from_slice(data);
        Ok(block.binding(offset, MIN_BINDING_BYTES.max(data.len() as u64)))
    }

    fn status_stride(&self) -> u64 {
        self.device.capabilities.binding_alignment.max(STATUS_BYTES as u64)
    }

    /// Gives this thread's launch of the bound program a status slot. It is in host memory, so success costs no copy.
    pub(crate) fn watch_launch<'a>(
        &mut self,
        written: impl Iterator<Item = &'a Buffer>,
    ) -> Result<vk::DescriptorBufferInfo, Error> {
        let stride = self.status_stride();
        let block = match &mut self.status {
            Some(block) => block,
            none => none.insert(Block::new(&self.device, stride * u64::from(MAX_COMMANDS), Purpose::Download)?),
        };
        let offset = self.status_slots * stride;
        self.status_slots += 1;
        block.mapped()[offset as usize..][..STATUS_BYTES].fill(0);

        let start = self.written.len();
        self.written.extend(written.map(|buffer| buffer.identity.clone()));
        self.events.push(Event::Launch {
            program: self.programs.len() - 1,
            thread: Identity::this_thread(),
            written: start..self.written.len(),
        });
        Ok(block.binding(offset, STATUS_BYTES as u64))
    }

    pub(crate) fn watch_copy(&mut self, from: &Buffer, to: &Buffer) {
        self.events.push(Event::Copy { from: from.identity.clone(), to: to.identity.clone() });
    }

    /// Records a timestamp. The cell is filled when the batch is retired.
    pub(crate) fn write_timestamp(&mut self) -> Result<Arc<OnceLock<u64>>, Error> {
        let device = &self.device.raw;
        if self.query_pool == vk::QueryPool::null() {
            let create =
                vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(MAX_COMMANDS);
            // SAFETY: the device is alive.
            self.query_pool =
                unsafe { device.create_query_pool(&create, None) }.map_err(failed("vkCreateQueryPool"))?;
        }
        let query = self.timestamps.len() as u32;
        // SAFETY: the batch is recording, its queue has timestamps, and the pool has a query for every command.
        unsafe {
            device.cmd_reset_query_pool(self.commands, self.query_pool, query, 1);
            device.cmd_write_timestamp(self.commands, Stages::BOTTOM_OF_PIPE, self.query_pool, query);
        }
        let ticks = Arc::new(OnceLock::new());
        self.timestamps.push(ticks.clone());
        Ok(ticks)
    }

    /// Collects the results of a batch that has finished, and lets go of what it kept alive.
    pub(crate) fn retire(&mut self, failures: &mut Failures) -> Result<(), Error> {
        let stride = self.status_stride() as usize;
        let mut slots = self.status.as_mut().map(Block::mapped).unwrap_or_default().chunks_exact(stride);
        for event in self.events.drain(..) {
            match event {
                Event::Launch { program, thread, written } => {
                    let code = slots.next().and_then(<[u8]>::first_chunk).map_or(0, |word| u32::from_ne_bytes(*word));
                    if code != 0 {
                        failures.add(self.programs[program].layout.fault(code), &thread, &self.written[written]);
                    }
                }
                Event::Copy { from, to } => failures.spread(&from, &to),
            }
        }
        self.status_slots = 0;
        self.written.clear();
        self.programs.clear();
        self.storages.clear();
        self.collect_timestamps()
    }

    fn collect_timestamps(&mut self) -> Result<(), Error> {
        if self.timestamps.is_empty() {
            return Ok(());
        }
        let mut values = vec![0u64; self.timestamps.len()];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: the finished batch wrote these queries, and `values` has 64 bits for each.
        unsafe { self.device.raw.get_query_pool_results(self.query_pool, 0, &mut values, flags) }
            .map_err(failed("vkGetQueryPoolResults"))?;
        for (cell, value) in self.timestamps.drain(..).zip(values) {
            cell.get_or_init(|| value);
        }
        Ok(())
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        let _calling = self.device.instance.enter();
        // SAFETY: the queue drops batches only once it is idle. Handles not yet made are null, which Vulkan ignores.
        unsafe {
            self.device.raw.destroy_command_pool(self.command_pool, None);
            self.device.raw.destroy_descriptor_pool(self.descriptor_pool, None);
            self.device.raw.destroy_query_pool(self.query_pool, None);
        }
    }
}
