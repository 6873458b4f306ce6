//! Makes Vulkan calls fail on purpose, since no driver that tests can use runs out of memory, hangs or is lost.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ash::prelude::VkResult;
use ash::vk;

use crate::context::Context;
use crate::device::Device;
use crate::error::{Error, failed};
use crate::lock;

/// One Vulkan call that is to fail without being made.
#[derive(Clone, Copy, Debug)]
pub struct Injection {
    /// The function's name, or `None` for any that can fail.
    pub call: Option<&'static str>,
    /// How many such calls succeed first.
    pub after: u32,
    /// What it returns.
    pub result: vk::Result,
}

#[derive(Default)]
pub(crate) struct Injector {
    /// Spares ordinary calls the lock.
    is_armed: AtomicBool,
    pending: Mutex<Option<Injection>>,
}

impl Injector {
    pub(crate) fn check(&self, call: &str) -> VkResult<()> {
        if !self.is_armed.load(Relaxed) {
            return Ok(());
        }
        let is_due = |injection: &mut Injection| {
            injection.call.is_none_or(|wanted| wanted == call)
                && injection.after.checked_sub(1).map(|left| injection.after = left).is_none()
        };
        lock(&self.pending).take_if(is_due).map_or(Ok(()), |injection| Err(injection.result))
    }
}

impl Device {
    /// Makes the Vulkan call `name`, unless a test wants it to fail.
    pub(crate) fn call<T>(&self, name: &'static str, call: impl FnOnce() -> VkResult<T>) -> Result<T, Error> {
        self.injector.check(name).and_then(|()| call()).map_err(failed(name))
    }
}

impl Context {
    /// Replaces the pending injection, and gives back the last one if its turn never came.
    pub fn inject(&self, injection: Option<Injection>) -> Option<Injection> {
        let injector = &self.device().injector;
        injector.is_armed.store(injection.is_some(), Relaxed);
        std::mem::replace(&mut lock(&injector.pending), injection)
    }
}
