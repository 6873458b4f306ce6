//! Finding devices and opening them.

use std::fmt;
use std::sync::Arc;

use ash::vk;

use crate::context::Context;
use crate::device::Device;
use crate::error::{Error, failed};
use crate::info::{Capabilities, DeviceInfo};
use crate::instance::{INSTALL_A_DRIVER, Instance};

/// A device that can be opened.
#[derive(Clone)]
pub struct Adapter {
    instance: Arc<Instance>,
    capabilities: Capabilities,
}

/// Switches that let tests reach the paths which other devices take.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Move data through the staging rings even on unified memory.
    pub force_staging: bool,
    /// Allocate descriptor sets even where they could be pushed.
    pub force_descriptor_pools: bool,
}

/// Lists the devices with Vulkan 1.1 and a compute queue, in the loader's order. Finding none is an error.
///
/// `validate` turns on the validation layer, with its synchronisation checks. An error that it finds is returned by the
/// next [`Context::pipeline`], [`Context::read`] or [`Context::sync`] on any of these adapters.
pub fn adapters(validate: bool) -> Result<Vec<Adapter>, Error> {
    let instance = Arc::new(Instance::new(validate)?);
    let _calling = instance.enter();
    // SAFETY: the instance is alive.
    let devices = match unsafe { instance.raw.enumerate_physical_devices() } {
        // The loader's answer when drivers are installed but none finds its hardware.
        Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Vec::new(),
        result => result.map_err(failed("vkEnumeratePhysicalDevices"))?,
    };
    let mut adapters = Vec::new();
    for &physical in &devices {
        match Capabilities::query(&instance.raw, physical) {
            Ok(Some(capabilities)) => adapters.push(Adapter { instance: instance.clone(), capabilities }),
            Ok(None) => {}
            // One broken driver should not hide the others.
            Err(error) => log::warn!("skipping a Vulkan device: {error}"),
        }
    }
    if adapters.is_empty() {
        let problem = if devices.is_empty() { "was found" } else { "has both Vulkan 1.1 and a compute queue" };
        return Err(Error::NoDriver(format!("no Vulkan device {problem}: {INSTALL_A_DRIVER}")));
    }
    Ok(adapters)
}

impl Adapter {
    /// The device's identity, features and limits.
    pub fn info(&self) -> &DeviceInfo {
        &self.capabilities.info
    }

    /// Opens the device. Each call gives a separate context, with buffers and pipelines of its own.
    pub fn open(&self, options: Options) -> Result<Context, Error> {
        Context::new(Device::new(self.instance.clone(), self.capabilities.clone(), options)?)
    }
}

impl fmt::Debug for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Adapter").field(&self.info().name).finish()
    }
}
