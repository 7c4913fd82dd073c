//! Runs shaders on Vulkan.
