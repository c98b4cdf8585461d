//! Internal to carry-chain: says what SASS means.
//!
//! [`read`] takes what cuobjdump or nvdisasm prints, or a few lines of it, for any target from
//! sm_10 on. Each [`Function`] displays as its annotated listing, and has a [`Summary`].
//!
//! [`decode`] gives the same instructions as [`exact`] effects, from the same table of opcodes.
//!
//! NVIDIA does not document SASS. What is said here follows from what ptxas makes of known PTX and
//! from running single instructions on a GPU, and an opcode, form or suffix that is not in the tables is reported as unknown.

mod chains;
mod code;
mod data;
pub mod exact;
mod instruction;
mod listing;
mod meaning;
mod report;
mod summary;
mod values;

pub use code::{Code, Routine, Step};
pub use data::Data;
pub use report::{Function, Line};
pub use summary::Summary;

/// The longest listing that is read.
pub const MAX_BYTES: usize = 256 << 20;

/// Why a text has no explanation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It is longer than [`MAX_BYTES`].
    #[error("the listing is over the limit of {} MiB", MAX_BYTES >> 20)]
    TooLong,
    /// It is PTX.
    #[error(
        "this is PTX, not SASS: assemble it first, as in `ptxas -arch sm_90 FILE -o FILE.cubin`"
    )]
    Ptx,
    /// No line of it is an instruction.
    #[error(
        "there is no SASS instruction here: give a cubin, or what `cuobjdump -sass` or `nvdisasm` prints"
    )]
    Empty,
}

/// Explains each function of a listing.
pub fn read(text: &str) -> Result<Vec<Function>, Error> {
    Ok(sections(text)?.into_iter().map(Function::explain).collect())
}

/// The exact effects of a listing's instructions, and the data that nvdisasm prints beside them.
pub fn decode(text: &str) -> Result<Code, Error> {
    Ok(Code {
        routines: sections(text)?.into_iter().map(Routine::decode).collect(),
        data: data::sections(text),
    })
}

fn sections(text: &str) -> Result<Vec<listing::Section>, Error> {
    if text.len() > MAX_BYTES {
        return Err(Error::TooLong);
    }
    let sections = listing::sections(text);
    if sections.is_empty() {
        let is_ptx = text
            .lines()
            .any(|line| line.trim_start().starts_with(".version"));
        return Err(if is_ptx { Error::Ptx } else { Error::Empty });
    }
    Ok(sections)
}
