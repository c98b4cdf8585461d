//! What generated Rust is built on: the traits of declared types, and the unroller.
//!
//! `carry-chain emit rust` prints code that needs no crate, and so prints these files with it. They
//! may therefore use only `core` and each other, name no feature, and must suit every edition.

pub mod constant;
pub mod field;
pub mod formulas;
pub mod group;
mod grouped;
pub mod integer;
pub mod limbs;
mod members;
pub mod number;
mod operators;
pub mod power;
pub mod shortcuts;
pub mod text;
pub mod unroll;

pub use crate::features::{Extras, FieldExtras, IntegerExtras};

/// Each file by the name of its module, for `emit rust`.
pub const SOURCES: &[(&str, &str)] = &[
    ("constant", include_str!("constant.rs")),
    ("field", include_str!("field.rs")),
    ("formulas", include_str!("formulas.rs")),
    ("group", include_str!("group.rs")),
    ("grouped", include_str!("grouped.rs")),
    ("integer", include_str!("integer.rs")),
    ("limbs", include_str!("limbs.rs")),
    ("members", include_str!("members.rs")),
    ("number", include_str!("number.rs")),
    ("operators", include_str!("operators.rs")),
    ("power", include_str!("power.rs")),
    ("shortcuts", include_str!("shortcuts.rs")),
    ("text", include_str!("text.rs")),
    ("unroll", include_str!("unroll.rs")),
];
