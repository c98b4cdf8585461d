//! How large a spec may be. Each limit bounds the time and the memory that compiling takes.

use crate::{Error, Span};

/// The largest N, and the largest declared width.
pub const MAX_LIMBS: u32 = 1024;

/// The most limbs in an operand or a result that is an array.
pub const MAX_ROW_LIMBS: u32 = 4096;

/// The most values in an array or a table.
pub const MAX_ENTRIES: usize = 65_536;

/// The most coefficients in a member of an extension.
pub const MAX_DEGREE: usize = 12;

/// How deep brackets, operators and calls may nest.
pub const MAX_DEPTH: usize = 256;

/// The most steps that writing out loops, calls, arrays and extensions may add to a spec.
pub(crate) const MAX_STEPS: usize = 500_000;

/// The most memory for all the constants that are worked out for a spec.
const MAX_CONSTANT_MEBIBYTES: u64 = 64;

pub(crate) fn too_many_steps(span: Span) -> Error {
    let advice = "keep long loops by indexing only `const` tables in them, or use several formulas";
    let message = format!("written out, this takes more than {MAX_STEPS} steps: {advice}");
    Error::new(span, message)
}

/// Refuses constants that have this many `bits` in all, if that is too many.
pub(crate) fn check_constants(bits: u64, span: Span) -> Result<(), Error> {
    if bits <= MAX_CONSTANT_MEBIBYTES * (8 << 20) {
        return Ok(());
    }
    let message = format!(
        "written out, the constants here take more than {MAX_CONSTANT_MEBIBYTES} MiB: use fewer or narrower ones"
    );
    Err(Error::new(span, message))
}
