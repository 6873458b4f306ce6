//! Asks RADV what it makes of a module, through `VK_KHR_pipeline_executable_properties`.

#![expect(unsafe_code, reason = "it calls Vulkan")]

use std::ffi::CStr;

use vulp::vulkan::Handles;
use vulp::vulkan::ash::khr::pipeline_executable_properties as reports;
use vulp::vulkan::ash::vk;

use crate::Result;
use crate::vulkan::{self, Pipeline};

/// What RADV reports of a kernel's machine code.
#[derive(Clone, Copy)]
pub struct Statistics {
    /// Its estimate of the cycles that 64 invocations take on a busy GPU. It guesses at branches and trip counts, and
    /// knows nothing of caches.
    pub cost: u64,
    pub instructions: u64,
    /// The vector registers of each invocation. The more there are, the fewer invocations run at once.
    pub registers: u64,
    /// The vector and scalar registers that did not fit.
    pub spills: u64,
    /// The memory of a subgroup for spills and for local arrays.
    pub scratch_bytes: u64,
}

/// RADV, opened as a compiler.
pub struct Radv {
    handles: Handles,
    reports: reports::Device,
    /// The device's name and the driver's version.
    pub description: String,
}

impl Radv {
    /// The environment must select RADV alone, and name a family.
    pub fn open() -> Result<Self> {
        let handles = vulkan::open(&[reports::NAME]).map_err(|error| format!("cannot open RADV: {error}"))?;
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
        // SAFETY: the device is this instance's, and has Vulkan 1.2.
        unsafe { handles.instance.get_physical_device_properties2(handles.physical_device, &mut properties) };
        let name = properties.properties.device_name_as_c_str()?.to_string_lossy().into_owned();
        if driver.driver_id != vk::DriverId::MESA_RADV {
            return Err(format!("the driver of {name} is not RADV").into());
        }

        let description = format!("{name}, {}", driver.driver_info_as_c_str()?.to_string_lossy());
        Ok(Self { reports: reports::Device::new(&handles.instance, &handles.device), handles, description })
    }

    /// Compiles a module, and gives RADV's figures for it.
    pub fn statistics(&self, words: &[u32]) -> Result<Statistics> {
        let pipeline = Pipeline::new(&self.handles.device, words, vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR)?;
        let executable = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline.raw);
        // SAFETY: the pipeline was made to capture statistics, and has one executable.
        let all = unsafe { self.reports.get_pipeline_executable_statistics(&executable) }?;

        let named = |name: &CStr| {
            let is_count = |own: &&vk::PipelineExecutableStatisticKHR<'_>| {
                own.name_as_c_str() == Ok(name) && own.format == vk::PipelineExecutableStatisticFormatKHR::UINT64
            };
            let statistic = all.iter().find(is_count).ok_or_else(|| format!("this RADV does not report {name:?}"))?;
            // SAFETY: its format says that it is a `u64`.
            Ok::<_, String>(unsafe { statistic.value.u64 })
        };
        Ok(Statistics {
            cost: named(c"Inverse Throughput")?,
            instructions: named(c"Instructions")?,
            registers: named(c"VGPRs")?,
            spills: named(c"Spilled VGPRs")? + named(c"Spilled SGPRs")?,
            scratch_bytes: named(c"Scratch size")?,
        })
    }

    /// Compiles a module, and gives its machine code as text.
    pub fn assembly(&self, words: &[u32]) -> Result<String> {
        let flags = vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR;
        let pipeline = Pipeline::new(&self.handles.device, words, flags)?;
        let executable = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline.raw);
        // SAFETY: the pipeline was made to capture them. With no room for their texts, this gives only their sizes.
        let mut stages = unsafe { self.reports.get_pipeline_executable_internal_representations(&executable) }?;

        let is_assembly =
            |stage: &&mut vk::PipelineExecutableInternalRepresentationKHR<'_>| stage.name_as_c_str() == Ok(c"Assembly");
        let stage = stages.iter_mut().find(is_assembly).ok_or("this RADV has no disassembler")?;
        let mut text = vec![0_u8; stage.data_size];
        stage.p_data = text.as_mut_ptr().cast();
        let mut count = stages.len() as u32;
        let fill = self.reports.fp().get_pipeline_executable_internal_representations_khr;
        // SAFETY: there are `count` stages, and the one that points at `text` has its size.
        unsafe { fill(self.reports.device(), &executable, &mut count, stages.as_mut_ptr()) }.result()?;
        Ok(CStr::from_bytes_until_nul(&text)?.to_string_lossy().into_owned())
    }
}
