//! The kernel that finds the first row whose operands are out of range.

use super::build::Design;
use super::column::{Column, Source};
use super::frame::{Job, Place};
use super::map::suited;
use super::{Hints, Kernel};
use crate::analysis::power_of_two;
use crate::function::Own;
use crate::ir::{Access, Builder, Device, Long, LongOp, Word};
use crate::limbs::bits::odd_mask;
use crate::limbs::{Integer, Limbs, Number};
use crate::machine::Arch;
use crate::machine::tuned::rows;
use crate::schedule::{Batch, Holder, MultiplierKind, RingKind, Schedule, Staging};
use carry_chain_syntax::{Error, Modulus, Spec};

struct RangeCheck<'a> {
    spec: &'a Spec,
    checked: &'a [bool],
}

/// The kernel that checks the operands of `spec` for which `checked` is true: that a residue is below
/// the modulus, or a lazy one below twice that; that a modulus is not 0, and is odd if it must be; that
/// an operand with a count of bits has no more; and that a key is below the count of groups.
///
/// It takes a pointer to a `u64`, which it lowers to the number of each row that fails; then a pointer
/// for each operand; a `u64` count of rows; and under `by` one of groups. It reads only the operands that
/// it checks, and the modulus of a residue that it checks. To it, the entries of a table are rows.
pub fn range_check(
    spec: &Spec,
    name: &str,
    batch: &Batch,
    checked: &[bool],
) -> Result<Kernel, Error> {
    let spec = &*suited(spec, batch.machine)?;
    let mut operands = Column::of_operands(spec, batch, 1);
    for column in &mut operands {
        column.source = Source::Array;
    }
    let read = operands
        .iter()
        .zip(checked)
        .filter(|(_, is_checked)| **is_checked);
    let strides = Vec::from_iter(read.map(|(column, _)| column.stride()));
    let staging = match strides.iter().max() {
        Some(&widest) if widest > 4 * rows::NARROW => Staging::Tiles {
            words: rows::TILE_WORDS,
        },
        _ => Staging::for_short_rows(strides.iter().sum()),
    };
    let design = Design {
        spec,
        schedule: Schedule {
            holder: Holder::Thread,
            ring: RingKind::Integers,
            multiplier: MultiplierKind::Integer,
            staging,
        },
        machine: batch.machine,
        job: &RangeCheck { spec, checked },
        outputs: vec!["first".to_owned()],
        results: Vec::new(),
        operands,
        numbers: Vec::from_iter(spec.key().map(|_| "groups".to_owned())),
        may_use_scratch: false,
    };
    let built = design.entry(name, &["the check of its operands' ranges".to_owned()])?;
    Ok(design.module(built, Arch::OLDEST, Hints::None))
}

impl Job for RangeCheck<'_> {
    /// Its one result is a mask that says whether the row is in range.
    fn compute(&self, b: &Builder, _: Long, operands: &[Own]) -> Result<Vec<Own>, Error> {
        let spec = self.spec;
        let modulus = spec.modulus.as_ref().map(|modulus| match modulus {
            Modulus::Constant(modulus) => Number::constant(modulus.clone()),
            Modulus::Operand(index) => Number::unsigned(b, &operands[*index][0]),
        });
        let mut is_valid = Word::ONES;
        let mut require = |mask: Word| is_valid = b.and(is_valid, mask);
        for index in (0..operands.len()).filter(|&index| self.checked[index]) {
            let operand = &spec.operands[index];
            for words in &operands[index] {
                let x = Number::unsigned(b, words);
                if let Some(bits) = operand.bits {
                    require(x.is_less(b, &Number::constant(power_of_two(bits as usize))));
                }
                if let Some(modulus) = modulus.as_ref().filter(|_| operand.is_residue) {
                    require(x.high_bits(b, operand.lazy.into()).is_less(b, modulus));
                }
                if spec.key() == Some(index) {
                    let groups = b.long(LongOp::Parameter(operands.len() + 2));
                    require(b.less(words[0], b.low_word(groups)));
                }
                if spec.modulus == Some(Modulus::Operand(index)) {
                    require(match spec.needs_odd_modulus() {
                        true => odd_mask(b, words),
                        false => b.not(words.all_zero(b)),
                    });
                }
            }
        }
        Ok(vec![vec![vec![is_valid]]])
    }

    fn finish(&self, b: &Builder, place: Place, results: &[Own]) {
        let fails = b.and(b.not(results[0][0][0]), place.exists);
        let first = Access::global(b.long(LongOp::Parameter(0)), 0);
        b.device(Device::AtomicMin(first.if_less(fails, 0), place.row));
    }
}
