//! Compute pipelines and the layout of their arguments.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use ash::vk;

use crate::batch::PARAMETER_BYTES;
use crate::context::Context;
use crate::device::Device;
use crate::error::Error;
use crate::info::DeviceInfo;
use crate::pipeline_cache::PipelineCache;
use crate::{subgroups, validation};

const SPIRV_MAGIC: u32 = 0x0723_0203;
pub(crate) const SPIRV_HEADER_WORDS: usize = 5;

/// How a module takes its arguments.
///
/// Set 0 holds storage buffers: the dispatch's buffers, then the parameters if they are in a buffer, then the status
/// slot if the kernel can fail.
#[derive(Clone, Default)]
pub struct Layout {
    /// The kernel's name, for messages.
    pub name: String,
    /// For each buffer, whether the kernel may write it.
    pub writes: Vec<bool>,
    /// The one buffer, if any, that is bound as a uniform buffer instead.
    pub uniform: Option<u32>,
    /// The size of the parameters, a multiple of 4.
    pub parameter_bytes: u32,
    /// The parameters are a read-only storage buffer, of at most 64 KiB, and not push constants.
    pub parameters_in_buffer: bool,
    /// For a kernel that can fail. Each dispatch then gets a status slot of zeros, and fails by setting its first word.
    pub explain: Option<Explain>,
}

/// The size of a status slot. It is a power of two, so that each slot is aligned for a binding.
pub const STATUS_WORDS: usize = 32;

/// Makes the message for a failed dispatch from its status and its [notes](crate::Dispatch::notes).
pub type Explain = Arc<dyn Fn(&[u32; STATUS_WORDS], &[u64]) -> String + Send + Sync + RefUnwindSafe>;

impl Layout {
    pub(crate) fn bindings(&self) -> usize {
        self.writes.len() + usize::from(self.parameters_in_buffer) + usize::from(self.explain.is_some())
    }

    pub(crate) fn descriptor_type(&self, binding: u32) -> vk::DescriptorType {
        if self.uniform == Some(binding) {
            vk::DescriptorType::UNIFORM_BUFFER
        } else {
            vk::DescriptorType::STORAGE_BUFFER
        }
    }

    pub(crate) fn pushes_constants(&self) -> bool {
        !self.parameters_in_buffer && self.parameter_bytes > 0
    }

    fn check(&self, info: &DeviceInfo) -> Result<(), Error> {
        let Self { name, parameter_bytes, .. } = self;
        if !parameter_bytes.is_multiple_of(4) {
            return Err(Error::InvalidArgument(format!(
                "kernel `{name}` has {parameter_bytes} bytes of parameters, which is not a multiple of 4"
            )));
        }
        let (room, carrier) = if self.parameters_in_buffer {
            (PARAMETER_BYTES as u32, "a buffer")
        } else {
            (info.max_push_constant_bytes, "push constants")
        };
        if *parameter_bytes > room {
            return Err(Error::Limit(format!(
                "kernel `{name}` has {parameter_bytes} bytes of parameters, but only {room} fit in {carrier}"
            )));
        }
        if self.bindings() > info.max_buffer_bindings as usize {
            return Err(Error::Limit(format!(
                "kernel `{name}` binds {} buffers, but {} allows {}",
                self.bindings(),
                info.name,
                info.max_buffer_bindings,
            )));
        }
        Ok(())
    }
}

/// A kernel that the driver has compiled. It may be dropped while queued work still uses it.
pub struct Pipeline(pub(crate) Arc<RawPipeline>);

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pipeline").field(&self.0.layout.name).finish()
    }
}

/// The part of a pipeline that batches keep alive.
pub(crate) struct RawPipeline {
    pub(crate) device: Arc<Device>,
    pub(crate) layout: Layout,
    /// Whether its descriptors are pushed, and not allocated from the batch's pool.
    pub(crate) pushes_descriptors: bool,
    pub(crate) set_layout: vk::DescriptorSetLayout,
    pub(crate) pipeline_layout: vk::PipelineLayout,
    pub(crate) raw: vk::Pipeline,
}

impl RawPipeline {
    /// Makes everything but the pipeline itself.
    pub(crate) fn new(device: &Arc<Device>, layout: Layout) -> Result<Self, Error> {
        let count = layout.bindings() as u32;
        let mut pipeline = Self {
            device: device.clone(),
            layout,
            pushes_descriptors: device.push_descriptors.is_some() && count <= device.capabilities.max_push_descriptors,
            set_layout: vk::DescriptorSetLayout::null(),
            pipeline_layout: vk::PipelineLayout::null(),
            raw: vk::Pipeline::null(),
        };

        let binding =
            vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(vk::ShaderStageFlags::COMPUTE);
        let bindings: Vec<_> = (0..count)
            .map(|index| binding.binding(index).descriptor_type(pipeline.layout.descriptor_type(index)))
            .collect();
        let mut create = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        if pipeline.pushes_descriptors {
            create = create.flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR);
        }
        // SAFETY: the number of bindings is within the device's limits.
        pipeline.set_layout = device.call("vkCreateDescriptorSetLayout", || unsafe {
            device.raw.create_descriptor_set_layout(&create, None)
        })?;

        let sets = [pipeline.set_layout];
        let constants = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::COMPUTE)
            .size(pipeline.layout.parameter_bytes)];
        let mut create = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        if pipeline.layout.pushes_constants() {
            create = create.push_constant_ranges(&constants);
        }
        // SAFETY: the set layout is alive, and the range is within the device's limit.
        pipeline.pipeline_layout =
            device.call("vkCreatePipelineLayout", || unsafe { device.raw.create_pipeline_layout(&create, None) })?;
        Ok(pipeline)
    }

    pub(crate) fn compile(&mut self, words: &[u32], cache: vk::PipelineCache) -> Result<(), Error> {
        let device = &self.device;
        // SAFETY: the caller vouches for the module.
        let module = device.call("vkCreateShaderModule", || unsafe {
            device.raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None)
        })?;
        let subgroups = subgroups::Request::for_module(words, &device.capabilities.description);
        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .flags(subgroups.flags)
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(c"main");
        let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        if let Some(size) = subgroups.size {
            required.required_subgroup_size = size;
            stage = stage.push_next(&mut required);
        }
        let create = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.pipeline_layout)];
        // SAFETY: the caller vouches that the module matches the layout.
        let made = device.call("vkCreateComputePipelines", || unsafe {
            device.raw.create_compute_pipelines(cache, &create, None).map_err(|(_, code)| code)
        });
        // SAFETY: a pipeline does not need its module once made.
        unsafe { device.raw.destroy_shader_module(module, None) };
        self.raw = made?[0];
        Ok(())
    }
}

impl Drop for RawPipeline {
    fn drop(&mut self) {
        let _layer = self.device.instance.enter();
        // SAFETY: batches hold the pipeline until they finish. Handles not yet made are null, which Vulkan ignores.
        unsafe {
            self.device.raw.destroy_pipeline(self.raw, None);
            self.device.raw.destroy_pipeline_layout(self.pipeline_layout, None);
            self.device.raw.destroy_descriptor_set_layout(self.set_layout, None);
        }
    }
}

impl Context {
    /// Has the driver compile the entry point `main` of a SPIR-V module. Other threads can launch meanwhile.
    ///
    /// The module must be valid and match `layout`. Only the validation layer checks that; a driver may crash.
    pub fn pipeline(&self, words: &[u32], layout: Layout) -> Result<Pipeline, Error> {
        self.compile(words, layout, vk::PipelineCache::null())
    }

    /// The same, with what the driver has `saved` from an earlier time, which may be empty. Also gives what to save for
    /// the next, if the driver has anything.
    ///
    /// Another driver's data is ignored. Damaged data must not get here, since a driver may crash on it.
    pub fn cached_pipeline(
        &self,
        words: &[u32],
        layout: Layout,
        saved: &[u8],
    ) -> Result<(Pipeline, Option<Vec<u8>>), Error> {
        let _layer = self.enter();
        let Some(cache) = PipelineCache::new(self.device(), saved) else {
            return Ok((self.pipeline(words, layout)?, None));
        };
        let pipeline = self.compile(words, layout, cache.raw)?;
        Ok((pipeline, cache.data()))
    }

    fn compile(&self, words: &[u32], layout: Layout, cache: vk::PipelineCache) -> Result<Pipeline, Error> {
        let _layer = self.enter();
        let device = self.device();
        if words.len() <= SPIRV_HEADER_WORDS || words[0] != SPIRV_MAGIC {
            return Err(Error::InvalidArgument(format!("the code of kernel `{}` is not SPIR-V", layout.name)));
        }
        layout.check(self.info())?;
        let name = layout.name.clone();
        let with_names = |mut error: Error| {
            *error.message_mut() += &format!(" for kernel `{name}`");
            self.queue().with_kernel_names(error)
        };
        let mut pipeline = RawPipeline::new(device, layout).map_err(with_names)?;

        let compiled = validation::rejecting(|| pipeline.compile(words, cache)).map_err(with_names);
        device.instance.check_validation().and(compiled)?;
        Ok(Pipeline(Arc::new(pipeline)))
    }
}
