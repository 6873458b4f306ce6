//! What a physical device is and can do.

use std::ffi::{CStr, FromBytesUntilNulError};

use ash::{ext, khr, vk};

use crate::batch::MAX_DESCRIPTORS;
use crate::error::{Error, failed};
use crate::instance::has_extension;
use crate::memory::MemoryTypes;

/// What sort of hardware a device is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DeviceKind {
    /// A GPU with memory of its own.
    Discrete,
    /// A GPU that shares the host's memory.
    Integrated,
    /// A GPU seen through a virtual machine.
    Virtual,
    /// A driver that runs on the CPU.
    Software,
    /// None of the above.
    Other,
}

/// A device's identity, features and limits.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The device's name.
    pub name: String,
    /// The driver's name and version.
    pub driver: String,
    /// What sort of hardware it is.
    pub kind: DeviceKind,
    /// The Vulkan version, such as `1.3.230`.
    pub api_version: String,
    /// Text that changes whenever the device or the driver's build does; for cache keys.
    pub build_id: String,
    /// Modules may use `Float64`.
    pub float64: bool,
    /// Modules may use `Int64`.
    pub int64: bool,
    /// Modules may use `Int64Atomics`, in buffers and in workgroup memory.
    pub int64_atomics: bool,
    /// Modules may use `AtomicFloat32AddEXT`, in both too.
    pub float_atomics: bool,
    /// Modules may use `GroupNonUniformArithmetic`, `GroupNonUniformBallot` and `GroupNonUniformShuffle`.
    pub subgroups: bool,
    /// Modules may set `SignedZeroInfNanPreserve` for 32 bits.
    pub preserves_specials_f32: bool,
    /// Modules may set `SignedZeroInfNanPreserve` for 64 bits.
    pub preserves_specials_f64: bool,
    /// Modules may set `RoundingModeRTE` for 32 bits, whatever they set for other widths.
    pub rounds_to_nearest_f32: bool,
    /// Modules may set `RoundingModeRTE` for 64 bits, whatever they set for other widths.
    pub rounds_to_nearest_f64: bool,
    /// Modules may set `DenormPreserve` for 32 bits, whatever they set for other widths.
    pub preserves_subnormals_f32: bool,
    /// Modules may set `DenormPreserve` for 64 bits, whatever they set for other widths.
    pub preserves_subnormals_f64: bool,
    /// Modules may use `PhysicalStorageBufferAddresses`, and buffers too large to bind have an
    /// [address](crate::Buffer::address).
    pub addresses: bool,
    /// [`Context::timestamp`](crate::Context::timestamp) works.
    pub timestamps: bool,
    /// The host reaches the device's memory directly.
    pub unified_memory: bool,
    /// Invocations in a subgroup.
    pub subgroup_size: u32,
    /// The most invocations in a one-dimensional workgroup.
    pub max_group_size: u32,
    /// The most memory that a workgroup may share.
    pub max_shared_bytes: u32,
    /// The most workgroups in a dispatch.
    pub max_groups: u32,
    /// The most parameter bytes that can travel as push constants.
    pub max_push_constant_bytes: u32,
    /// The most storage buffers that a pipeline may bind, those for parameters and status included.
    pub max_buffer_bindings: u32,
    /// The largest buffer that a dispatch may bind.
    pub max_binding_bytes: u64,
    /// The largest buffer that can be allocated.
    pub max_buffer_bytes: u64,
    /// The largest buffer that can be bound as a uniform buffer.
    pub max_uniform_bytes: u32,
    /// The size of the largest device-local heap.
    pub memory_bytes: u64,
}

/// All that is needed to open a device.
#[derive(Clone)]
pub(crate) struct Capabilities {
    pub(crate) physical: vk::PhysicalDevice,
    /// The lower of the device's and the instance's.
    pub(crate) api_version: u32,
    pub(crate) info: DeviceInfo,
    /// The optional extensions that the device has and we use.
    pub(crate) extensions: Vec<&'static CStr>,
    pub(crate) memory: MemoryTypes,
    pub(crate) queue_family: u32,
    pub(crate) timestamp_bits: u32,
    pub(crate) nanoseconds_per_tick: f64,
    pub(crate) max_push_descriptors: u32,
    pub(crate) binding_alignment: u64,
}

impl Capabilities {
    /// Gives `None` for a device older than Vulkan 1.1, or without a compute queue in the `wanted` family, if any.
    pub(crate) fn query(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        instance_version: u32,
        wanted: Option<u32>,
    ) -> Result<Option<Self>, Error> {
        // SAFETY: `physical` came from this instance, and these only read.
        let (core, features, families, memory, available) = unsafe {
            (
                instance.get_physical_device_properties(physical),
                instance.get_physical_device_features(physical),
                instance.get_physical_device_queue_family_properties(physical),
                instance.get_physical_device_memory_properties(physical),
                instance.enumerate_device_extension_properties(physical),
            )
        };
        let family = (0u32..)
            .zip(families)
            .filter(|(_, family)| family.queue_flags.contains(vk::QueueFlags::COMPUTE))
            .filter(|&(index, _)| wanted.is_none_or(|wanted| wanted == index))
            .min_by_key(|(_, family)| family.timestamp_valid_bits == 0);
        let api_version = core.api_version.min(instance_version);
        let Some((queue_family, family)) = family.filter(|_| api_version >= vk::API_VERSION_1_1) else {
            return Ok(None);
        };
        let available = available.map_err(failed("vkEnumerateDeviceExtensionProperties"))?;
        let has = |name| has_extension(&available, name);

        // What the device lacks is left out of the chain, and so reads as zero.
        let mut ids = vk::PhysicalDeviceIDProperties::default();
        let mut subgroup = vk::PhysicalDeviceSubgroupProperties::default();
        let mut allocations = vk::PhysicalDeviceMaintenance3Properties::default();
        let mut buffers = vk::PhysicalDeviceMaintenance4Properties::default().max_buffer_size(u64::MAX);
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut floats = vk::PhysicalDeviceFloatControlsProperties::default();
        let mut push = vk::PhysicalDevicePushDescriptorPropertiesKHR::default();
        let mut chain = vk::PhysicalDeviceProperties2::default()
            .push_next(&mut ids)
            .push_next(&mut subgroup)
            .push_next(&mut allocations);
        if api_version >= vk::API_VERSION_1_2 || has(khr::driver_properties::NAME) {
            chain = chain.push_next(&mut driver);
        }
        if api_version >= vk::API_VERSION_1_2 || has(khr::shader_float_controls::NAME) {
            chain = chain.push_next(&mut floats);
        }
        if api_version >= vk::API_VERSION_1_3 || has(khr::maintenance4::NAME) {
            chain = chain.push_next(&mut buffers);
        }
        if has(khr::push_descriptor::NAME) {
            chain = chain.push_next(&mut push);
        }
        // SAFETY: the device supports Vulkan 1.1 and every structure in the chain.
        unsafe { instance.get_physical_device_properties2(physical, &mut chain) };

        let mut atomics = vk::PhysicalDeviceShaderAtomicInt64Features::default();
        let mut float_atomics = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default();
        let mut addresses = vk::PhysicalDeviceBufferDeviceAddressFeatures::default();
        let mut chain = vk::PhysicalDeviceFeatures2::default();
        if api_version >= vk::API_VERSION_1_2 || has(khr::shader_atomic_int64::NAME) {
            chain = chain.push_next(&mut atomics);
        }
        if has(ext::shader_atomic_float::NAME) {
            chain = chain.push_next(&mut float_atomics);
        }
        if api_version >= vk::API_VERSION_1_2 {
            chain = chain.push_next(&mut addresses);
        }
        // SAFETY: as above.
        unsafe { instance.get_physical_device_features2(physical, &mut chain) };

        let name = text(core.device_name_as_c_str());
        let driver = describe_driver(&core, &driver);
        let kind = kind(core.device_type);
        let memory = MemoryTypes::new(memory, kind);
        let limits = &core.limits;
        let float64 = features.shader_float64 == vk::TRUE;
        let int64 = features.shader_int64 == vk::TRUE;
        let [rounds_to_nearest_f32, rounds_to_nearest_f64] = independent_modes(
            floats.rounding_mode_independence,
            [floats.shader_rounding_mode_rte_float32, floats.shader_rounding_mode_rte_float64],
        );
        let [preserves_subnormals_f32, preserves_subnormals_f64] = independent_modes(
            floats.denorm_behavior_independence,
            [floats.shader_denorm_preserve_float32, floats.shader_denorm_preserve_float64],
        );
        let info = DeviceInfo {
            build_id: format!(
                "{:04x}:{:04x} {:08x} {:032x} {:032x} {name} {driver}",
                core.vendor_id,
                core.device_id,
                core.driver_version,
                u128::from_be_bytes(ids.driver_uuid),
                u128::from_be_bytes(core.pipeline_cache_uuid),
            ),
            name,
            driver,
            kind,
            api_version: version(core.api_version),
            float64,
            int64,
            int64_atomics: int64
                && [atomics.shader_buffer_int64_atomics, atomics.shader_shared_int64_atomics] == [vk::TRUE; 2],
            float_atomics: float_atomics.shader_buffer_float32_atomic_add == vk::TRUE
                && float_atomics.shader_shared_float32_atomic_add == vk::TRUE,
            subgroups: subgroup.supported_stages.contains(vk::ShaderStageFlags::COMPUTE)
                && subgroup.supported_operations.contains(
                    vk::SubgroupFeatureFlags::ARITHMETIC
                        | vk::SubgroupFeatureFlags::BALLOT
                        | vk::SubgroupFeatureFlags::SHUFFLE,
                ),
            preserves_specials_f32: floats.shader_signed_zero_inf_nan_preserve_float32 == vk::TRUE,
            preserves_specials_f64: float64 && floats.shader_signed_zero_inf_nan_preserve_float64 == vk::TRUE,
            rounds_to_nearest_f32,
            rounds_to_nearest_f64: float64 && rounds_to_nearest_f64,
            preserves_subnormals_f32,
            preserves_subnormals_f64: float64 && preserves_subnormals_f64,
            addresses: addresses.buffer_device_address == vk::TRUE,
            timestamps: family.timestamp_valid_bits > 0 && limits.timestamp_period > 0.0,
            unified_memory: memory.unified(),
            subgroup_size: subgroup.subgroup_size,
            max_group_size: limits.max_compute_work_group_invocations.min(limits.max_compute_work_group_size[0]),
            max_shared_bytes: limits.max_compute_shared_memory_size,
            max_groups: limits.max_compute_work_group_count[0],
            max_push_constant_bytes: limits.max_push_constants_size,
            max_buffer_bindings: MAX_DESCRIPTORS
                .min(limits.max_per_stage_descriptor_storage_buffers)
                .min(limits.max_descriptor_set_storage_buffers)
                .min(limits.max_per_stage_resources)
                .min(allocations.max_per_set_descriptors),
            max_binding_bytes: limits.max_storage_buffer_range.into(),
            max_buffer_bytes: allocations
                .max_memory_allocation_size
                .min(buffers.max_buffer_size)
                .min(memory.largest_buffer()),
            max_uniform_bytes: limits.max_uniform_buffer_range,
            memory_bytes: memory.device_bytes(),
        };
        let used = [
            khr::portability_subset::NAME,
            khr::push_descriptor::NAME,
            khr::shader_float_controls::NAME,
            khr::shader_atomic_int64::NAME,
            ext::shader_atomic_float::NAME,
        ];
        Ok(Some(Self {
            physical,
            api_version,
            info,
            extensions: used.into_iter().filter(|name| has(name)).collect(),
            memory,
            queue_family,
            timestamp_bits: family.timestamp_valid_bits,
            nanoseconds_per_tick: limits.timestamp_period.into(),
            max_push_descriptors: push.max_push_descriptors,
            binding_alignment: limits.min_storage_buffer_offset_alignment.max(1),
        }))
    }
}

/// Whether a float mode that is `offered` for f32 and f64 can be set for each alone. Modules set no mode for f16, so a
/// width whose mode is tied to that of f16 cannot have one.
fn independent_modes(independence: vk::ShaderFloatControlsIndependence, offered: [vk::Bool32; 2]) -> [bool; 2] {
    let [single, double] = offered.map(|offered| offered == vk::TRUE);
    match independence {
        vk::ShaderFloatControlsIndependence::ALL => [single, double],
        vk::ShaderFloatControlsIndependence::TYPE_32_ONLY => [single, false],
        _ => [false, false],
    }
}

fn kind(device_type: vk::PhysicalDeviceType) -> DeviceKind {
    match device_type {
        vk::PhysicalDeviceType::DISCRETE_GPU => DeviceKind::Discrete,
        vk::PhysicalDeviceType::INTEGRATED_GPU => DeviceKind::Integrated,
        vk::PhysicalDeviceType::VIRTUAL_GPU => DeviceKind::Virtual,
        vk::PhysicalDeviceType::CPU => DeviceKind::Software,
        _ => DeviceKind::Other,
    }
}

fn describe_driver(core: &vk::PhysicalDeviceProperties, driver: &vk::PhysicalDeviceDriverProperties) -> String {
    let both = format!("{} {}", text(driver.driver_name_as_c_str()), text(driver.driver_info_as_c_str()));
    match both.trim() {
        "" => format!("version {:#x}", core.driver_version),
        both => both.into(),
    }
}

fn version(packed: u32) -> String {
    format!("{}.{}.{}", vk::api_version_major(packed), vk::api_version_minor(packed), vk::api_version_patch(packed))
}

fn text(field: Result<&CStr, FromBytesUntilNulError>) -> String {
    field.unwrap_or_default().to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use vk::ShaderFloatControlsIndependence as Independence;

    use super::*;

    #[test]
    fn a_mode_that_is_tied_to_f16_is_not_used() {
        let both = [Independence::ALL, Independence::TYPE_32_ONLY, Independence::NONE];
        let usable = both.map(|independence| independent_modes(independence, [vk::TRUE; 2]));
        assert_eq!(usable, [[true, true], [true, false], [false, false]]);
        assert_eq!(independent_modes(Independence::ALL, [vk::FALSE, vk::TRUE]), [false, true]);
    }
}
