//! The multiplication loop of `kernels/field_loop.cu`, written in Rust: a kernel for each field.
#![no_std]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(abi_ptx, asm_experimental_arch, stdarch_nvptx)
)]

#[cfg(target_arch = "nvptx64")]
mod kernels;
