//! Multi-limb integer arithmetic for NVIDIA GPUs.
