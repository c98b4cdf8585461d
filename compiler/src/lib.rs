//! Internal to carry-chain: turns a spec into PTX, Rust and CUDA C++.
