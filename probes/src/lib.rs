//! Finds what a Vulkan driver computes wrongly.
