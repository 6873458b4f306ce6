//! A Vulkan device with every feature that it has, and pipelines for modules that vulp did not load.

#![expect(unsafe_code, reason = "it calls Vulkan")]

use std::ffi::CStr;

use rspirv::dr::Operand;
use rspirv::spirv::Decoration;
use vulp::vulkan::Handles;
use vulp::vulkan::ash::{self, khr, vk};

use crate::Result;

/// What the instance asks for.
pub const API_VERSION: u32 = vk::API_VERSION_1_3;

/// Saved kernels take no more, and every device allows this many.
const PUSH_CONSTANT_BYTES: u32 = 128;
/// Every device that pushes descriptors allows this many.
const MAX_PUSH_DESCRIPTORS: u32 = 32;

/// Opens the first device, with push descriptors and `extensions`. It lives as long as the process.
pub fn open(extensions: &[&CStr]) -> Result<Handles> {
    // SAFETY: this loads the system's Vulkan loader, which is leaked, and so never unloaded.
    let entry = Box::leak(Box::new(unsafe { ash::Entry::load() }?));
    let application = vk::ApplicationInfo::default().api_version(API_VERSION);
    let create = vk::InstanceCreateInfo::default().application_info(&application);
    // SAFETY: `create` points only at locals.
    let instance = unsafe { entry.create_instance(&create, None) }?;
    // SAFETY: the instance is alive.
    let physical = *unsafe { instance.enumerate_physical_devices() }?.first().ok_or("the driver has no device")?;

    let mut of_1_1 = vk::PhysicalDeviceVulkan11Features::default();
    let mut of_1_2 = vk::PhysicalDeviceVulkan12Features::default();
    let mut reports = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default();
    let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut of_1_1).push_next(&mut of_1_2);
    if extensions.contains(&khr::pipeline_executable_properties::NAME) {
        features = features.push_next(&mut reports);
    }
    // SAFETY: the device is this instance's, and a driver passes over a structure that it does not know.
    unsafe { instance.get_physical_device_features2(physical, &mut features) };
    // vulp does not enable it, and it changes the code.
    features.features.robust_buffer_access = vk::FALSE;

    let mut names = vec![khr::push_descriptor::NAME.as_ptr()];
    names.extend(extensions.iter().map(|name| name.as_ptr()));
    // In Mesa's drivers, the first family has compute.
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let create = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&names)
        .push_next(&mut features);
    // SAFETY: the device reported these features, and a missing extension is an error.
    let device = unsafe { instance.create_device(physical, &create, None) }?;
    // SAFETY: the device was opened with this queue.
    let queue = unsafe { device.get_device_queue(0, 0) };
    Ok(Handles::new(instance, physical, device, 0, queue))
}

/// The entry point `main` of a module, compiled. As in vulp, its bindings are storage buffers in set 0.
pub struct Pipeline<'a> {
    device: &'a ash::Device,
    set_layout: vk::DescriptorSetLayout,
    module: vk::ShaderModule,
    pub layout: vk::PipelineLayout,
    pub raw: vk::Pipeline,
}

impl<'a> Pipeline<'a> {
    /// Has the driver compile `words`. It trusts them, and may crash on a module that is not valid.
    pub fn new(device: &'a ash::Device, words: &[u32], flags: vk::PipelineCreateFlags) -> Result<Self> {
        let count = count_bindings(words)?;
        let mut pipeline = Self {
            device,
            set_layout: vk::DescriptorSetLayout::null(),
            module: vk::ShaderModule::null(),
            layout: vk::PipelineLayout::null(),
            raw: vk::Pipeline::null(),
        };

        let compute = vk::ShaderStageFlags::COMPUTE;
        let binding = vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(vk::DescriptorType::STORAGE_BUFFER)
            .descriptor_count(1)
            .stage_flags(compute);
        let bindings = Vec::from_iter((0..count).map(|index| binding.binding(index)));
        let mut create = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        if count <= MAX_PUSH_DESCRIPTORS {
            create = create.flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR);
        }
        // SAFETY: `open` enabled push descriptors.
        pipeline.set_layout = unsafe { device.create_descriptor_set_layout(&create, None) }?;

        let sets = [pipeline.set_layout];
        let constants = [vk::PushConstantRange::default().stage_flags(compute).size(PUSH_CONSTANT_BYTES)];
        let create = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&constants);
        // SAFETY: the set's layout is alive, and the range is within every device's limit.
        pipeline.layout = unsafe { device.create_pipeline_layout(&create, None) }?;

        let create = vk::ShaderModuleCreateInfo::default().code(words);
        // SAFETY: every module is from `modules::read`, which validates it.
        pipeline.module = unsafe { device.create_shader_module(&create, None) }?;
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(compute).module(pipeline.module).name(c"main");
        let create = [vk::ComputePipelineCreateInfo::default().flags(flags).stage(stage).layout(pipeline.layout)];
        // SAFETY: the layout has each of the module's bindings.
        let made = unsafe { device.create_compute_pipelines(vk::PipelineCache::null(), &create, None) };
        pipeline.raw = made.map_err(|(_, code)| code)?[0];
        Ok(pipeline)
    }
}

impl Drop for Pipeline<'_> {
    fn drop(&mut self) {
        // SAFETY: whoever dispatches it waits. Handles not yet made are null, which Vulkan ignores.
        unsafe {
            self.device.destroy_pipeline(self.raw, None);
            self.device.destroy_shader_module(self.module, None);
            self.device.destroy_pipeline_layout(self.layout, None);
            self.device.destroy_descriptor_set_layout(self.set_layout, None);
        }
    }
}

/// One more than a module's highest binding.
fn count_bindings(words: &[u32]) -> Result<u32> {
    let module = rspirv::dr::load_words(words).map_err(|error| format!("it is not SPIR-V: {error}"))?;
    let mut count = 0;
    for annotation in &module.annotations {
        if let [_, Operand::Decoration(Decoration::Binding), Operand::LiteralBit32(binding)] = annotation.operands[..] {
            count = binding.saturating_add(1).max(count);
        }
    }
    Ok(count)
}
