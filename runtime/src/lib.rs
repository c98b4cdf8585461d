//! Internal to carry-chain: devices, buffers and launches.

pub mod tools;
