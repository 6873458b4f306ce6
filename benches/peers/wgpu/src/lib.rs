//! Runs a compute shader under wgpu, on the Vulkan driver that the environment selects.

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
    device: wgpu::Device,
    queue: wgpu::Queue,
}

impl Gpu {
    /// Opens the first device, with whichever of the optional number types and subgroups it has.
    pub fn open() -> Result<Self> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            flags: wgpu::InstanceFlags::empty(),
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        });
        let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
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

    /// What each buffer holds afterwards. wgpu panics if the shader or its buffers are wrong.
    pub fn run(&self, job: &Job<'_>) -> Result<Vec<Vec<u8>>> {
        let source = wgpu::ShaderSource::Wgsl(job.wgsl.into());
        let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: None,
            compilation_options: wgpu::PipelineCompilationOptions { constants: job.overrides, ..Default::default() },
            cache: None,
        });
        let upload = |usage| -> Vec<_> {
            let describe = |buffer: &Buffer| {
                self.device.create_buffer_init(&BufferInitDescriptor { label: None, contents: &buffer.bytes, usage })
            };
            job.buffers.iter().map(describe).collect()
        };
        let bound = upload(BufferUsages::STORAGE | BufferUsages::UNIFORM | BufferUsages::COPY_SRC);
        let copies = upload(BufferUsages::MAP_READ | BufferUsages::COPY_DST);

        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        for group in 0..job.buffers.iter().map(|buffer| buffer.group + 1).max().unwrap_or(0) {
            let own = job.buffers.iter().zip(&bound).filter(|(buffer, _)| buffer.group == group);
            let entries: Vec<_> = own
                .map(|(buffer, bound)| wgpu::BindGroupEntry { binding: buffer.binding, resource: bound.as_entire_binding() })
                .collect();
            let layout = &pipeline.get_bind_group_layout(group);
            pass.set_bind_group(group, &self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries }), &[]);
        }
        pass.dispatch_workgroups(job.groups[0], job.groups[1], job.groups[2]);
        drop(pass);
        bound.iter().zip(&copies).for_each(|(bound, copy)| encoder.copy_buffer_to_buffer(bound, 0, copy, 0, None));
        self.queue.submit([encoder.finish()]);

        copies.iter().for_each(|copy| copy.map_async(wgpu::MapMode::Read, .., |mapped| mapped.expect("it can be read")));
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        copies.iter().map(|copy| Ok(copy.get_mapped_range(..)?.to_vec())).collect()
    }
}
