//! The validation layer: collecting its errors, and keeping it from crashing.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use ash::{ext, vk};

use crate::error::{Error, failed};
use crate::lock;

/// Every call through the layer looks its device up in one table, which version 1.3.239 changes without a lock when
/// any instance or device is made or destroyed. So with validation on, those changes wait for all other calls.
static LAYER_TABLE: RwLock<()> = RwLock::new(());

thread_local! {
    /// Whether this thread holds `LAYER_TABLE` for reading. Taking it twice could deadlock.
    static CALLING: Cell<bool> = const { Cell::new(false) };
    static REJECTING: Cell<bool> = const { Cell::new(false) };
}

/// Hold this while making or destroying an instance or a device.
pub(crate) fn exclusive(validate: bool) -> Option<RwLockWriteGuard<'static, ()>> {
    validate.then(|| LAYER_TABLE.write().unwrap_or_else(PoisonError::into_inner))
}

/// Hold this around any other Vulkan calls. It is taken before every other lock.
pub(crate) fn shared(validate: bool) -> LayerGuard {
    let outermost = validate && !CALLING.replace(true);
    LayerGuard(outermost.then(|| LAYER_TABLE.read().unwrap_or_else(PoisonError::into_inner)))
}

/// Keeps the layer's table from changing while it lives.
#[must_use]
pub(crate) struct LayerGuard(Option<RwLockReadGuard<'static, ()>>);

impl Drop for LayerGuard {
    fn drop(&mut self) {
        if self.0.is_some() {
            CALLING.set(false);
        }
    }
}

/// Has the layer fail the invalid Vulkan calls in `calls`. It would otherwise carry on, and crash on a bad module.
pub(crate) fn rejecting<T>(calls: impl FnOnce() -> T) -> T {
    REJECTING.set(true);
    let result = calls();
    REJECTING.set(false);
    result
}

/// Errors not yet returned. Later ones mostly follow from the first, so they are only counted and logged.
#[derive(Default)]
struct Reports {
    first: String,
    count: u64,
}

/// Hears the layer's messages.
pub(crate) struct Messenger {
    functions: ext::debug_utils::Instance,
    raw: vk::DebugUtilsMessengerEXT,
    /// The layer points at this, so it needs an address that stays put.
    reports: Arc<Mutex<Reports>>,
}

impl Messenger {
    /// The instance must have `VK_EXT_debug_utils`, and outlive the result.
    pub(crate) fn new(entry: &ash::Entry, instance: &ash::Instance) -> Result<Self, Error> {
        use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
        let functions = ext::debug_utils::Instance::new(entry, instance);
        let reports = Arc::<Mutex<Reports>>::default();
        let create = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::ERROR | Severity::WARNING)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(on_message))
            .user_data(Arc::as_ptr(&reports).cast_mut().cast());
        // SAFETY: the extension is enabled, and `drop` destroys the messenger before `reports`.
        let raw = unsafe { functions.create_debug_utils_messenger(&create, None) }
            .map_err(failed("vkCreateDebugUtilsMessengerEXT"))?;
        Ok(Self { functions, raw, reports })
    }

    /// Returns the errors since the last call.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let Reports { first, count } = std::mem::take(&mut *lock(&self.reports));
        match count {
            0 => Ok(()),
            1 => Err(Error::Validation(first)),
            _ => Err(Error::Validation(format!("{first} (and {} more)", count - 1))),
        }
    }
}

impl Drop for Messenger {
    fn drop(&mut self) {
        // SAFETY: the instance is alive, and no other thread is using it.
        unsafe { self.functions.destroy_debug_utils_messenger(self.raw, None) };
    }
}

unsafe extern "system" fn on_message(
    severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    reports: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes data that is valid during this call, and the pointer given in `Messenger::new`.
    let (message, reports) = unsafe { ((*data).message_as_c_str(), &*reports.cast::<Mutex<Reports>>()) };
    let message = message.unwrap_or_default().to_string_lossy();
    if severity.contains(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR) {
        log::error!("{message}");
        let mut reports = lock(reports);
        if reports.count == 0 {
            reports.first = message.into_owned();
        }
        reports.count += 1;
        REJECTING.get().into()
    } else {
        log::warn!("{message}");
        vk::FALSE
    }
}
