//! Makes Vulkan calls fail on purpose, since no driver that tests can use runs out of memory, hangs or is lost.

use std::sync::Mutex;

use ash::prelude::VkResult;
use ash::vk;

use crate::context::Context;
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

/// Holds a device's pending injection.
#[derive(Default)]
pub(crate) struct Injector(Mutex<Option<Injection>>);

impl Injector {
    /// Fails if it is the turn of this `call`.
    pub(crate) fn check(&self, call: &str) -> VkResult<()> {
        let mut pending = lock(&self.0);
        let Some(injection) = &mut *pending else { return Ok(()) };
        if injection.call.is_some_and(|wanted| wanted != call) {
            return Ok(());
        }
        if injection.after > 0 {
            injection.after -= 1;
            return Ok(());
        }
        let result = injection.result;
        *pending = None;
        Err(result)
    }
}

impl Context {
    /// Replaces the pending injection, and gives back the last one if its turn never came.
    pub fn inject(&self, injection: Option<Injection>) -> Option<Injection> {
        std::mem::replace(&mut lock(&self.device().injector.0), injection)
    }
}
