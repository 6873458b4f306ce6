//! vulp's Vulkan runtime: devices, memory, pipelines and submission.
