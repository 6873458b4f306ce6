//! Choosing memory types, and Vulkan buffers with memory bound to them.

use std::sync::{Arc, PoisonError, RwLock};

use ash::vk::{self, MemoryPropertyFlags as Flags};
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};
use gpu_allocator::{AllocationError, MemoryLocation};

use crate::device::Device;
use crate::error::Error;
use crate::info::DeviceKind;
use crate::lock;

/// The host only touches coherent memory, which every device has, so nothing needs flushing or invalidating.
const MAPPABLE: Flags = Flags::from_raw(Flags::HOST_VISIBLE.as_raw() | Flags::HOST_COHERENT.as_raw());

/// The largest pools, of memory that the host cannot map and of memory that it can.
pub(crate) const MAX_POOL_BYTES: u64 = 256 << 20;
pub(crate) const MAX_HOST_POOL_BYTES: u64 = 128 << 20;

/// What a block is for, which decides its type of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// A user's buffer.
    Storage,
    /// The host writes it, and the device copies it once.
    Upload,
    /// The host writes it, and every invocation reads it.
    Parameters,
    /// The device writes it, and the host reads it.
    Download,
}

/// A physical device's types of memory, and their heaps.
#[derive(Clone)]
pub(crate) struct MemoryTypes {
    properties: vk::PhysicalDeviceMemoryProperties,
    kind: DeviceKind,
}

impl MemoryTypes {
    pub(crate) fn new(properties: vk::PhysicalDeviceMemoryProperties, kind: DeviceKind) -> Self {
        Self { properties, kind }
    }

    /// The size of the largest device-local heap.
    pub(crate) fn device_bytes(&self) -> u64 {
        let local = self.usable().filter(|(_, flags, _)| flags.contains(Flags::DEVICE_LOCAL));
        local.map(|(_, _, heap_bytes)| heap_bytes).max().unwrap_or(0)
    }

    pub(crate) fn largest_buffer(&self) -> u64 {
        self.ranked(Purpose::Storage).into_iter().map(|index| self.heap_bytes(index)).max().unwrap_or(0)
    }

    fn heap_bytes(&self, index: u32) -> u64 {
        self.properties.memory_heaps[self.properties.memory_types[index as usize].heap_index as usize].size
    }

    /// Whether the heap of a type can hold `bytes` in a pool. Asking for more than a heap has is invalid, and not a failure.
    fn holds_pool(&self, index: u32, bytes: u64) -> bool {
        let is_mapped = self.properties.memory_types[index as usize].property_flags.contains(Flags::HOST_VISIBLE);
        let pool = if is_mapped { MAX_HOST_POOL_BYTES } else { MAX_POOL_BYTES };
        self.holds(index, bytes.max(pool))
    }

    /// Whether it can hold `bytes` alone.
    fn holds(&self, index: u32, bytes: u64) -> bool {
        bytes <= self.heap_bytes(index)
    }

    /// Whether the host should map buffers, and not stage their data.
    ///
    /// A discrete GPU may let the host map all its memory too, but across a bus, where the copy engine is faster.
    pub(crate) fn unified(&self) -> bool {
        let bytes = self.device_bytes();
        self.kind != DeviceKind::Discrete
            && self.usable().any(|(_, flags, heap)| flags.contains(Flags::DEVICE_LOCAL | MAPPABLE) && heap == bytes)
    }

    /// The index, flags and heap size of each type that needs no special feature.
    fn usable(&self) -> impl Iterator<Item = (u32, Flags, u64)> {
        let ordinary = Flags::DEVICE_LOCAL | MAPPABLE | Flags::HOST_CACHED;
        let heaps = &self.properties.memory_heaps;
        (0..)
            .zip(self.properties.memory_types_as_slice())
            .map(|(index, kind)| (index, kind.property_flags, heaps[kind.heap_index as usize].size))
            .filter(move |(_, flags, _)| ordinary.contains(*flags))
    }

    /// The types that serve `purpose`, best first. Ties keep the driver's order, which is by speed.
    fn ranked(&self, purpose: Purpose) -> Vec<u32> {
        let unified = self.unified();
        let rank = |flags: Flags| {
            let local = flags.contains(Flags::DEVICE_LOCAL);
            let mappable = flags.contains(MAPPABLE);
            let cached = flags.contains(Flags::HOST_CACHED);
            // `false` sorts first.
            match purpose {
                // An integrated GPU's own heap may be small, and the rest of memory is hardly slower.
                Purpose::Storage if unified => Some([!local, !mappable, !cached]),
                Purpose::Storage => local.then_some([mappable, false, false]),
                Purpose::Upload => mappable.then_some([local, false, false]),
                Purpose::Parameters => mappable.then_some([!local, false, false]),
                Purpose::Download => mappable.then_some([!cached, local, false]),
            }
        };
        let mut types: Vec<_> = self.usable().filter_map(|(index, flags, _)| Some((rank(flags)?, index))).collect();
        types.sort_unstable();
        types.into_iter().map(|(_, index)| index).collect()
    }
}

/// The memory types to try for each purpose.
pub(crate) struct Preferences([Vec<u32>; 4]);

impl Preferences {
    pub(crate) fn new(types: &MemoryTypes) -> Self {
        Self([Purpose::Storage, Purpose::Upload, Purpose::Parameters, Purpose::Download].map(|p| types.ranked(p)))
    }
}

/// A Vulkan buffer and its memory. Its owner keeps it alive while queued work uses it.
pub(crate) struct Block {
    pub(crate) device: Arc<Device>,
    pub(crate) raw: vk::Buffer,
    pub(crate) bytes: u64,
    /// Locked so that host threads never race on the mapping.
    allocation: RwLock<Allocation>,
    flags: Flags,
    /// Its device address, if it is too large to bind and the device has those.
    pub(crate) address: Option<u64>,
    /// Otherwise it is an application's.
    pub(crate) is_owned: bool,
}

impl Block {
    pub(crate) fn new(device: &Arc<Device>, bytes: u64, purpose: Purpose) -> Result<Self, Error> {
        use vk::BufferUsageFlags as Usage;
        let info = &device.capabilities.info;
        let mut usage = Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        if purpose == Purpose::Storage {
            // Tables may be uniform, and an application may draw from a buffer that it is handed.
            usage |= Usage::UNIFORM_BUFFER | Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER | Usage::INDIRECT_BUFFER;
        }
        let is_addressed = purpose == Purpose::Storage && info.addresses && bytes > info.max_binding_bytes;
        if is_addressed {
            usage |= Usage::SHADER_DEVICE_ADDRESS;
        }
        let create = vk::BufferCreateInfo::default().size(bytes).usage(usage);
        // SAFETY: callers pass a size above zero and within the device's limit.
        let raw = device.call("vkCreateBuffer", || unsafe { device.raw.create_buffer(&create, None) })?;
        let mut block = Self::borrowed(device, raw, bytes);
        block.is_owned = true;

        let allocation = block.find_memory(purpose)?;
        // SAFETY: the allocation meets this buffer's requirements, and nothing else is bound there.
        let bound = device.call("vkBindBufferMemory", || unsafe {
            device.raw.bind_buffer_memory(raw, allocation.memory(), allocation.offset())
        });
        block.flags = allocation.memory_properties();
        block.allocation = RwLock::new(allocation);
        bound?;
        let which = vk::BufferDeviceAddressInfo::default().buffer(raw);
        // SAFETY: the feature is enabled, and the buffer has the usage and memory that was allocated for it.
        block.address = is_addressed.then(|| unsafe { device.raw.get_buffer_device_address(&which) });
        Ok(block)
    }

    /// The first `bytes` of an application's buffer, which the host cannot map.
    pub(crate) fn borrowed(device: &Arc<Device>, raw: vk::Buffer, bytes: u64) -> Self {
        Self {
            device: device.clone(),
            raw,
            bytes,
            allocation: RwLock::default(),
            flags: Flags::empty(),
            address: None,
            is_owned: false,
        }
    }

    fn find_memory(&self, purpose: Purpose) -> Result<Allocation, Error> {
        let device = &self.device;
        // SAFETY: the buffer is alive.
        let requirements = unsafe { device.raw.get_buffer_memory_requirements(self.raw) };
        let memory = &device.capabilities.memory;
        let mut attempts = Vec::new();
        for &index in &device.memory_preferences.0[purpose as usize] {
            if requirements.memory_type_bits >> index & 1 == 0 {
                continue;
            }
            if memory.holds_pool(index, requirements.size) {
                attempts.push((index, AllocationScheme::GpuAllocatorManaged));
            }
            // A heap with no room for another pool may still have room for this buffer alone.
            if memory.holds(index, requirements.size) {
                attempts.push((index, AllocationScheme::DedicatedBuffer(self.raw)));
            }
        }
        #[cfg(feature = "fault-injection")]
        if device.injector.check("vkAllocateMemory").is_err() {
            attempts.clear();
        }

        let mut allocator = lock(&device.allocator);
        let mut cause = AllocationError::NoCompatibleMemoryTypeFound;
        for (index, allocation_scheme) in attempts {
            let request = AllocationCreateDesc {
                name: "",
                requirements: requirements.memory_type_bits(1 << index),
                location: MemoryLocation::Unknown,
                linear: true,
                allocation_scheme,
            };
            match allocator.allocate(&request) {
                Ok(allocation) => return Ok(allocation),
                Err(error) => cause = error,
            }
        }
        log::debug!("no memory for {} bytes ({purpose:?}): {cause}", self.bytes);
        let info = &device.capabilities.info;
        Err(Error::OutOfMemory(format!(
            "cannot allocate {} bytes: {} has {} bytes of memory, and this program already holds {}",
            self.bytes,
            info.name,
            info.memory_bytes,
            allocator.capacity(),
        )))
    }

    pub(crate) fn host_can_write(&self) -> bool {
        self.flags.contains(MAPPABLE)
    }

    /// Uncached memory can be read too, but far more slowly than a copy through cached memory.
    pub(crate) fn host_reads_quickly(&self) -> bool {
        self.flags.contains(MAPPABLE | Flags::HOST_CACHED)
    }

    /// Copies into the block, which must be mappable, at a range that the device is not using.
    pub(crate) fn write(&self, offset: u64, data: &[u8]) {
        let mut allocation = self.allocation.write().unwrap_or_else(PoisonError::into_inner);
        let mapped = allocation.mapped_slice_mut().expect("the block is mapped");
        mapped[offset as usize..][..data.len()].copy_from_slice(data);
    }

    /// Copies out of the block, which must be mappable, at a range that the device is not writing.
    pub(crate) fn read(&self, offset: u64, out: &mut [u8]) {
        let allocation = self.allocation.read().unwrap_or_else(PoisonError::into_inner);
        let mapped = allocation.mapped_slice().expect("the block is mapped");
        out.copy_from_slice(&mapped[offset as usize..][..out.len()]);
    }

    /// The whole mapping of a mappable block, without the cost of the lock.
    pub(crate) fn mapped(&mut self) -> &mut [u8] {
        let allocation = self.allocation.get_mut().unwrap_or_else(PoisonError::into_inner);
        allocation.mapped_slice_mut().expect("the block is mapped")
    }

    pub(crate) fn binding(&self, offset: u64, range: u64) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo { buffer: self.raw, offset, range }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if !self.is_owned {
            return;
        }
        let _layer = self.device.instance.enter();
        // SAFETY: owners keep a block until the work that uses it has finished.
        unsafe { self.device.raw.destroy_buffer(self.raw, None) };
        let allocation = std::mem::take(self.allocation.get_mut().unwrap_or_else(PoisonError::into_inner));
        if let Err(error) = lock(&self.device.allocator).free(allocation) {
            log::error!("device memory could not be freed: {error}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Takes heap sizes in MiB, and each type's heap and flags as letters: Local, Mappable, Cached, Uncoherent, AMD's.
    fn device(kind: DeviceKind, heaps: &[u64], types: &[(u32, &str)]) -> MemoryTypes {
        let flag = |letter| match letter {
            'L' => Flags::DEVICE_LOCAL,
            'M' => MAPPABLE,
            'C' => Flags::HOST_CACHED,
            'U' => Flags::HOST_VISIBLE,
            _ => Flags::DEVICE_COHERENT_AMD,
        };
        let heaps: Vec<_> = heaps.iter().map(|size| vk::MemoryHeap::default().size(size << 20)).collect();
        let types: Vec<_> = types
            .iter()
            .map(|&(heap_index, letters)| vk::MemoryType {
                heap_index,
                property_flags: letters.chars().map(flag).fold(Flags::empty(), |all, one| all | one),
            })
            .collect();
        MemoryTypes::new(vk::PhysicalDeviceMemoryProperties::default().memory_heaps(&heaps).memory_types(&types), kind)
    }

    #[test]
    fn a_discrete_gpu_keeps_buffers_local_and_stages_in_host_memory() {
        let types = [(1, ""), (0, "L"), (1, "M"), (1, "MC"), (2, "LM"), (0, "LA")];
        let gpu = device(DeviceKind::Discrete, &[8192, 32768, 256], &types);
        assert!(!gpu.unified());
        assert_eq!(gpu.device_bytes(), 8 << 30);
        assert_eq!(gpu.ranked(Purpose::Storage), [1, 4]);
        assert_eq!(gpu.ranked(Purpose::Upload), [2, 3, 4]);
        assert_eq!(gpu.ranked(Purpose::Parameters), [4, 2, 3]);
        assert_eq!(gpu.ranked(Purpose::Download), [3, 2, 4]);
    }

    #[test]
    fn no_heap_is_asked_for_more_than_it_has() {
        let gpu = device(DeviceKind::Discrete, &[8192, 214, 64], &[(0, "L"), (1, "LM"), (2, "LM")]);
        let holds = |index, bytes| [gpu.holds_pool(index, bytes), gpu.holds(index, bytes)];
        assert_eq!([0, 1, 2].map(|index| holds(index, 1 << 20)), [[true; 2], [true; 2], [false, true]]);
        assert_eq!([0, 1, 2].map(|index| holds(index, 1 << 30)), [[true; 2], [false; 2], [false; 2]]);
        assert_eq!(gpu.largest_buffer(), 8 << 30);
    }

    #[test]
    fn a_fully_mappable_discrete_gpu_is_not_unified() {
        assert!(!device(DeviceKind::Discrete, &[8192, 32768], &[(0, "L"), (0, "LM"), (1, "MC")]).unified());
    }

    #[test]
    fn an_integrated_gpu_maps_its_buffers_and_spills_to_host_memory() {
        let gpu = device(DeviceKind::Integrated, &[512, 8192], &[(0, "L"), (1, "M"), (0, "LM"), (1, "MC"), (1, "UC")]);
        assert!(gpu.unified());
        assert_eq!(gpu.ranked(Purpose::Storage), [2, 0, 3, 1, 4]);
        assert_eq!(gpu.ranked(Purpose::Download), [3, 1, 2]);
    }
}
