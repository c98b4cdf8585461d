//! `carry_chain!` as a user calls it. The arithmetic itself is tested with the compiler.

#![deny(warnings, clippy::pedantic)]
#![forbid(unsafe_code)]

mod binding;
mod constants;
mod generic;
mod grouped;
mod hygiene;
mod laws;
mod misuse;
mod slices;
mod types;

fn number(limbs: &[u32]) -> num_bigint::BigUint {
    num_bigint::BigUint::from_slice(limbs)
}
