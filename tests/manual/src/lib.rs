//! Makes each page the documentation of an empty module, so that its Rust programs are doctests.
//! The command line's tests run the pages' shell sessions and CUDA C++.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));
