//! What can go wrong.

use ash::vk;

/// An error from the runtime. Each variant holds the complete message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The loader, a driver, a usable device or the validation layer is missing.
    #[error("{0}")]
    NoDriver(String),
    /// The device or the host has too little memory.
    #[error("{0}")]
    OutOfMemory(String),
    /// The request passes one of the device's limits.
    #[error("{0}")]
    Limit(String),
    /// A range outside a buffer, an object of another context, a wrong count.
    #[error("{0}")]
    InvalidArgument(String),
    /// A kernel reported a failure. The context stays usable.
    #[error("{0}")]
    KernelFailed(String),
    /// The validation layer reported an error.
    #[error("{0}")]
    Validation(String),
    /// A wait ended before the work did. The work goes on, and the context stays usable.
    #[error("{0}")]
    TimedOut(String),
    /// The device was lost.
    #[error("{0}")]
    DeviceLost(String),
    /// A Vulkan call failed in some other way.
    #[error("{0}")]
    Vulkan(String),
}

impl Error {
    pub(crate) fn message_mut(&mut self) -> &mut String {
        use Error::*;
        let (NoDriver(message)
        | OutOfMemory(message)
        | Limit(message)
        | InvalidArgument(message)
        | KernelFailed(message)
        | Validation(message)
        | TimedOut(message)
        | DeviceLost(message)
        | Vulkan(message)) = self;
        message
    }
}

/// Converts the error code of the Vulkan function `call`, for `map_err`.
pub(crate) fn failed(call: &'static str) -> impl Fn(vk::Result) -> Error {
    move |code| match code {
        vk::Result::ERROR_OUT_OF_HOST_MEMORY => Error::OutOfMemory(format!("{call} ran out of host memory")),
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => Error::OutOfMemory(format!("{call} ran out of device memory")),
        vk::Result::ERROR_DEVICE_LOST => Error::DeviceLost(format!(
            "{call} failed: the device was lost, perhaps because a kernel ran for too long; open it again"
        )),
        vk::Result::TIMEOUT => Error::TimedOut("the device did not finish in time".into()),
        _ => Error::Vulkan(format!("{call} failed with VK_{code:?}")),
    }
}
