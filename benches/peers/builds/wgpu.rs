//! The README's program under wgpu, in f32.

use wgpu::BufferUsages as Usage;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

const WGSL: &str = "
    @group(0) @binding(0) var<storage, read_write> t: array<f32>;
    @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
        t[id.x] = exp(-0.25 * t[id.x]) * sin(t[id.x]);
    }";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let source = wgpu::ShaderSource::Wgsl(WGSL.into());
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let contents = &[0.0_f32, 0.5, 1.0e3].map(f32::to_le_bytes).concat();
    let [t, copy] = [Usage::STORAGE | Usage::COPY_SRC, Usage::MAP_READ | Usage::COPY_DST]
        .map(|usage| device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage }));
    let entries = &[wgpu::BindGroupEntry { binding: 0, resource: t.as_entire_binding() }];
    let layout = &pipeline.get_bind_group_layout(0);

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries }), &[]);
    pass.dispatch_workgroups(3, 1, 1);
    drop(pass);
    encoder.copy_buffer_to_buffer(&t, 0, &copy, 0, None);
    queue.submit([encoder.finish()]);
    copy.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    println!("{:?}", Vec::from_iter(copy.get_mapped_range(..)?.as_chunks().0.iter().map(|&y| f32::from_le_bytes(y))));
    Ok(())
}
