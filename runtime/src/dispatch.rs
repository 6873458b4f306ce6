//! Launching a pipeline.

use ash::vk;

use crate::batch::Needs;
use crate::buffer::{Buffer, MIN_BINDING_BYTES};
use crate::context::Context;
use crate::error::Error;
use crate::hazards::Access;
use crate::pipeline::{Layout, Pipeline, Program};

/// One dispatch's descriptors, kept between dispatches so that they allocate nothing.
#[derive(Default)]
pub(crate) struct Descriptors {
    buffers: Vec<vk::DescriptorBufferInfo>,
    writes: Vec<vk::WriteDescriptorSet<'static>>,
}

impl Descriptors {
    /// One write for each of `buffers`, which the result points into.
    fn writes(&mut self, layout: &Layout, set: vk::DescriptorSet) -> &[vk::WriteDescriptorSet<'_>] {
        self.writes.clear();
        self.writes.extend((0..).zip(&self.buffers).map(|(binding, buffer)| vk::WriteDescriptorSet {
            dst_set: set,
            dst_binding: binding,
            descriptor_count: 1,
            descriptor_type: layout.descriptor_type(binding),
            p_buffer_info: buffer,
            ..Default::default()
        }));
        &self.writes
    }
}

impl Context {
    /// Queues `groups` workgroups of a pipeline, which may be none, and returns without waiting for them.
    ///
    /// `buffers` and `parameters` must match the pipeline's [`Layout`]. Large launches start at once;
    /// small ones start when enough have gathered or someone waits.
    pub fn dispatch(
        &self,
        pipeline: &Pipeline,
        buffers: &[&Buffer],
        parameters: &[u8],
        groups: u32,
    ) -> Result<(), Error> {
        let _calling = self.enter();
        let (device, program) = (self.device(), &pipeline.0);
        let layout = &program.layout;
        self.check_dispatch(program, buffers, parameters, groups)?;
        if groups == 0 {
            return Ok(());
        }
        let mut needs = Needs::default();
        if !program.pushes_descriptors {
            needs.descriptors = layout.bindings() as u32;
        }
        if layout.parameters_in_buffer {
            let bytes = MIN_BINDING_BYTES.max(parameters.len() as u64);
            needs.parameter_bytes = bytes.next_multiple_of(device.capabilities.binding_alignment);
        }
        let arguments = buffers.iter().copied().zip(layout.writes.iter().copied());

        let queue = &mut *self.record(needs)?;
        queue.access(
            arguments.clone().map(|(buffer, writes)| (buffer, if writes { Access::Write } else { Access::Read })),
        );
        let (batch, descriptors) = (&mut queue.open, &mut queue.descriptors);
        batch.bind(program);

        descriptors.buffers.clear();
        let blocks = buffers.iter().map(|buffer| &buffer.storage.block);
        descriptors.buffers.extend(blocks.map(|block| block.binding(0, block.bytes)));
        if layout.parameters_in_buffer {
            descriptors.buffers.push(batch.store_parameters(parameters, needs.parameter_bytes)?);
        }
        if !layout.faults.is_empty() {
            let written = arguments.filter_map(|(buffer, writes)| writes.then_some(buffer));
            descriptors.buffers.push(batch.watch_launch(written)?);
        }

        let (commands, pipeline_layout) = (batch.commands, program.pipeline_layout);
        let compute = vk::PipelineBindPoint::COMPUTE;
        match &device.push_descriptors {
            _ if descriptors.buffers.is_empty() => {}
            Some(extension) if program.pushes_descriptors => {
                let writes = descriptors.writes(layout, vk::DescriptorSet::null());
                // SAFETY: the batch is recording and keeps the buffers alive, and the writes match the set's layout.
                unsafe { extension.cmd_push_descriptor_set(commands, compute, pipeline_layout, 0, writes) };
            }
            _ => {
                let set = batch.allocate_set(program)?;
                // SAFETY: as above, and no command uses the new set yet.
                unsafe {
                    device.raw.update_descriptor_sets(descriptors.writes(layout, set), &[]);
                    device.raw.cmd_bind_descriptor_sets(commands, compute, pipeline_layout, 0, &[set], &[]);
                }
            }
        }
        // SAFETY: the batch is recording, the pipeline and its set are bound, and both sizes have been checked.
        unsafe {
            if layout.pushes_constants() {
                device.raw.cmd_push_constants(commands, pipeline_layout, vk::ShaderStageFlags::COMPUTE, 0, parameters);
            }
            device.raw.cmd_dispatch(commands, groups, 1, 1);
        }
        queue.recorded(groups.into())
    }

    fn check_dispatch(
        &self,
        program: &Program,
        buffers: &[&Buffer],
        parameters: &[u8],
        groups: u32,
    ) -> Result<(), Error> {
        let (device, info, layout) = (self.device(), self.info(), &program.layout);
        let name = &layout.name;
        device.check_owns(&program.device, "pipeline")?;
        for (what, expected, given) in [
            ("buffers", layout.writes.len(), buffers.len()),
            ("bytes of parameters", layout.parameter_bytes as usize, parameters.len()),
        ] {
            if given != expected {
                return Err(Error::InvalidArgument(format!(
                    "kernel `{name}` takes {expected} {what}, but got {given}"
                )));
            }
        }
        if groups > info.max_groups {
            return Err(Error::Limit(format!(
                "kernel `{name}` was launched with {groups} workgroups, but {} allows {}",
                info.name, info.max_groups
            )));
        }
        for (index, buffer) in buffers.iter().enumerate() {
            device.check_owns(&buffer.storage.block.device, "buffer")?;
            let limit = if layout.uniform == Some(index as u32) {
                info.max_uniform_bytes.into()
            } else {
                info.max_binding_bytes
            };
            if buffer.bytes() > limit {
                return Err(Error::Limit(format!(
                    "buffer {index} of kernel `{name}` has {} bytes, but {} binds at most {limit}",
                    buffer.bytes(),
                    info.name,
                )));
            }
        }
        Ok(())
    }
}
