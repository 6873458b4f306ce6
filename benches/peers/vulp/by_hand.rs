//! Shaders written in GLSL and launched through vulp's runtime, and a launch with no runtime at all.

#![expect(unsafe_code, reason = "it calls Vulkan")]

use std::process::Command;
use std::rc::Rc;

use vulp::Device;
use vulp::vulkan::ash::vk;
use vulp_runtime::{Buffer, Context, Layout};

use crate::side::{FACTOR, Job, LAUNCHES, Way, timed};

fn spirv(statement: &str, ty: &str, group_size: usize) -> Vec<u32> {
    let text = format!(
        "#version 450
        layout(local_size_x = {group_size}) in;
        layout(binding = 0) restrict readonly buffer X {{ {ty} x[]; }};
        layout(binding = 1) restrict buffer Y {{ {ty} y[]; }};
        layout(push_constant) uniform Parameters {{ uint count; float a; }};
        void main() {{
            uint i = gl_GlobalInvocationID.x;
            if (i < count) {statement}
        }}"
    );
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.comp"), text).unwrap();
    let compiled = Command::new("glslangValidator").args(["-V", "in.comp"]).current_dir(&folder).output().unwrap();
    assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stdout));
    bytemuck::pod_collect_to_vec(&std::fs::read(folder.path().join("comp.spv")).unwrap())
}

/// `run` gets the two inputs, and leaves its result in the second.
fn way(context: &Context, job: &Job, label: String, run: impl Fn(&[Buffer; 2]) + 'static) -> Way {
    let buffers = Rc::new(job.inputs.each_ref().map(|bytes| {
        let buffer = context.allocate(bytes.len() as u64).unwrap();
        context.write(&buffer, 0, bytes).and_then(|()| context.sync()).map(|()| buffer).unwrap()
    }));
    let context = context.clone();
    let results = buffers.clone();
    let result = move || {
        let mut bytes = vec![0; results[1].bytes() as usize];
        context.read(&results[1], 0, &mut bytes).map(|()| bytes).unwrap()
    };
    Way { label, run: Box::new(move || timed(|| run(&buffers))), result: Box::new(result) }
}

const SAXPY: &str = "y[i] += a * x[i];";

pub(crate) fn load(gpu: &Device, job: &Job) -> Vec<Way> {
    let context = gpu.__context().unwrap();
    let statement = match &job.name[..] {
        "copy" => "y[i] = x[i];",
        "saxpy" => SAXPY,
        "wait" => return vec![bare(gpu, job)],
        _ => return Vec::new(),
    };
    let shader = |(ty, bytes): (&str, usize), group_size: usize| {
        let layout = Layout { writes: vec![false, true], parameter_bytes: 8, ..Layout::default() };
        let pipeline = context.pipeline(&spirv(statement, ty, group_size), layout).unwrap();
        let own = context.clone();
        let count = (job.inputs[0].len() / bytes) as u32;
        let parameters = [count.to_le_bytes(), FACTOR.to_le_bytes()].concat();
        let groups = count.div_ceil(group_size as u32);
        way(context, job, format!("{ty}, groups of {group_size}"), move |[x, y]| {
            own.dispatch(&pipeline, &[x, y], &parameters, groups).and_then(|()| own.sync()).unwrap();
        })
    };
    [("float", 4), ("vec4", 16)].into_iter().flat_map(|ty| [256, 1024].map(|size| shader(ty, size))).collect()
}

/// Records one dispatch once, and then only submits it and waits for its fence. It frees nothing.
fn bare(gpu: &Device, job: &Job) -> Way {
    let handles = gpu.handles().unwrap();
    let recorded = std::cell::OnceCell::new();
    way(gpu.__context().unwrap(), job, "vkQueueSubmit".to_owned(), move |buffers| {
        let (commands, fence) = *recorded.get_or_init(|| record(&handles, buffers).unwrap());
        let commands = [commands];
        let device = &handles.device;
        for _ in 0..LAUNCHES {
            // SAFETY: nothing else uses the queue meanwhile, and the commands finish before they are submitted again.
            unsafe {
                device
                    .queue_submit(handles.queue, &[vk::SubmitInfo::default().command_buffers(&commands)], fence)
                    .unwrap();
                device.wait_for_fences(&[fence], true, u64::MAX).and_then(|()| device.reset_fences(&[fence])).unwrap();
            }
        }
    })
}

fn record(
    handles: &vulp::vulkan::Handles,
    buffers: &[Buffer; 2],
) -> Result<(vk::CommandBuffer, vk::Fence), vk::Result> {
    let device = &handles.device;
    let code = spirv(SAXPY, "float", 1);
    let ty = vk::DescriptorType::STORAGE_BUFFER;
    let stage = vk::ShaderStageFlags::COMPUTE;
    let point = vk::PipelineBindPoint::COMPUTE;
    let binding = vk::DescriptorSetLayoutBinding::default().descriptor_type(ty).descriptor_count(1).stage_flags(stage);
    let bindings = [binding.binding(0), binding.binding(1)];
    let ranges = buffers.each_ref().map(Buffer::handle);
    let constants = [vk::PushConstantRange::default().stage_flags(stage).size(8)];
    let sizes = [vk::DescriptorPoolSize { ty, descriptor_count: 2 }];
    // SAFETY: each object is made from live ones of this device, and the layout is the shader's.
    unsafe {
        let create = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let set_layouts = [device.create_descriptor_set_layout(&create, None)?];
        let create = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts).push_constant_ranges(&constants);
        let layout = device.create_pipeline_layout(&create, None)?;
        let module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)?;
        let shader = vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main");
        let create = [vk::ComputePipelineCreateInfo::default().stage(shader).layout(layout)];
        let pipeline =
            device.create_compute_pipelines(vk::PipelineCache::null(), &create, None).map_err(|error| error.1)?;

        let pool = device
            .create_descriptor_pool(&vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes), None)?;
        let sets = device.allocate_descriptor_sets(
            &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&set_layouts),
        )?;
        let write = vk::WriteDescriptorSet::default().dst_set(sets[0]).descriptor_type(ty).buffer_info(&ranges);
        device.update_descriptor_sets(&[write], &[]);

        let pool = device.create_command_pool(
            &vk::CommandPoolCreateInfo::default().queue_family_index(handles.queue_family),
            None,
        )?;
        let commands = device.allocate_command_buffers(
            &vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1),
        )?[0];
        device.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default())?;
        device.cmd_bind_pipeline(commands, point, pipeline[0]);
        device.cmd_bind_descriptor_sets(commands, point, layout, 0, &sets, &[]);
        device.cmd_push_constants(commands, layout, stage, 0, &[1_u32.to_le_bytes(), 1_f32.to_le_bytes()].concat());
        device.cmd_dispatch(commands, 1, 1, 1);
        device.end_command_buffer(commands)?;
        Ok((commands, device.create_fence(&vk::FenceCreateInfo::default(), None)?))
    }
}
