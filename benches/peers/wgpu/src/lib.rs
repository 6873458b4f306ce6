//! Runs compute shaders under wgpu, on the Vulkan driver that the environment selects.

use std::error::Error;

use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferUsages, Features};

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The first contents of the buffer at `@group(group) @binding(binding)`. It may be a storage or a uniform buffer.
pub struct Buffer {
    pub group: u32,
    pub binding: u32,
    pub bytes: Vec<u8>,
}

/// One dispatch of a text's only entry point. It must use each of `buffers`, and no other.
pub struct Job<'a> {
    pub wgsl: &'a str,
    pub overrides: &'a [(&'a str, f64)],
    pub buffers: &'a [Buffer],
    pub groups: [u32; 3],
}

pub struct Gpu {
    pub info: wgpu::AdapterInfo,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

impl Gpu {
    /// Opens the best device, with whichever of the optional number types and subgroups it has.
    pub fn open() -> Result<Self> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            flags: wgpu::InstanceFlags::empty(),
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        });
        let adapter = pollster::block_on(instance.request_adapter(&wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        }))?;
        let wanted = Features::SHADER_F16
            | Features::SHADER_F64
            | Features::SHADER_INT64
            | Features::SHADER_FLOAT32_ATOMIC
            | Features::SUBGROUP;
        let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
            required_features: adapter.features() & wanted,
            required_limits: adapter.limits(),
            ..Default::default()
        }))?;
        Ok(Self { info: adapter.get_info(), device, queue })
    }

    pub fn pipeline(
        &self,
        module: &wgpu::ShaderModule,
        entry_point: Option<&str>,
        constants: &[(&str, f64)],
        zero_initialize_workgroup_memory: bool,
    ) -> wgpu::ComputePipeline {
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module,
            entry_point,
            compilation_options: wgpu::PipelineCompilationOptions { constants, zero_initialize_workgroup_memory },
            cache: None,
        })
    }

    pub fn upload(&self, contents: &[u8], usage: BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    }

    /// Each buffer comes with its binding in `group`.
    pub fn bind<'a>(
        &self,
        pipeline: &wgpu::ComputePipeline,
        group: u32,
        buffers: impl Iterator<Item = (u32, &'a wgpu::Buffer)>,
    ) -> wgpu::BindGroup {
        let entry = |(binding, buffer): (u32, &'a wgpu::Buffer)| wgpu::BindGroupEntry {
            binding,
            resource: buffer.as_entire_binding(),
        };
        let layout = &pipeline.get_bind_group_layout(group);
        let entries = &Vec::from_iter(buffers.map(entry));
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
    }

    pub fn read(&self, buffer: &wgpu::Buffer) -> Result<Vec<u8>> {
        let copy = self.upload(&vec![0; buffer.size() as usize], BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(buffer, 0, &copy, 0, None);
        self.queue.submit([encoder.finish()]);
        copy.map_async(wgpu::MapMode::Read, .., |mapped| mapped.expect("it can be read"));
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(copy.get_mapped_range(..)?.to_vec())
    }

    /// What each buffer holds afterwards. wgpu panics if the shader or its buffers are wrong.
    pub fn run(&self, job: &Job<'_>) -> Result<Vec<Vec<u8>>> {
        let source = wgpu::ShaderSource::Wgsl(job.wgsl.into());
        let module = self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let pipeline = self.pipeline(&module, None, job.overrides, true);
        let usage = BufferUsages::STORAGE | BufferUsages::UNIFORM | BufferUsages::COPY_SRC;
        let bound = Vec::from_iter(job.buffers.iter().map(|buffer| self.upload(&buffer.bytes, usage)));

        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        for group in 0..job.buffers.iter().map(|buffer| buffer.group + 1).max().unwrap_or(0) {
            let own = job.buffers.iter().zip(&bound).filter(|(buffer, _)| buffer.group == group);
            pass.set_bind_group(
                group,
                &self.bind(&pipeline, group, own.map(|(buffer, bound)| (buffer.binding, bound))),
                &[],
            );
        }
        pass.dispatch_workgroups(job.groups[0], job.groups[1], job.groups[2]);
        drop(pass);
        self.queue.submit([encoder.finish()]);
        bound.iter().map(|buffer| self.read(buffer)).collect()
    }
}
