//! An address in a program's own memory that depends on data: a choice between the words it can mean.
//!
//! The PTX is taken to stay inside its variables, which bounds an index that its range does not.
//! The machine code has no variables, but where it uses the same index, it has the same bounds.

use std::collections::BTreeSet;
use std::ops::Range;

use carry_chain_sass::exact::Operation::{Low, Subtract};
use carry_chain_sass::exact::{Access, Domain};
use rustc_hash::FxHashMap;

use super::memory::Target;
use super::thread::Turn;
use super::{Gap, Side};
use crate::graph::Node;
use crate::program::memory;
use crate::program::ptx::MARGIN;

/// The most words that one index may choose between.
const MOST_CHOICES: usize = 4096;

/// What the PTX's accesses have shown.
#[derive(Default)]
pub struct Indices {
    /// By an index and a truth, the values that the index can have where that holds.
    values: FxHashMap<[Node; 2], BTreeSet<u64>>,
    /// Whether some of them have been ruled out since an access last used them.
    pub have_narrowed: bool,
}

impl Turn<'_, '_> {
    /// The words that `address` can mean. It is `constant` and an index, which wrap as its space does.
    pub fn locate_indexed(
        &mut self,
        access: &Access,
        address: Node,
        constant: u64,
        is_store: bool,
    ) -> Result<Target, Gap> {
        let (window, bits) = memory::window(access.space);
        let wrap = |number: u64| number & u64::MAX >> (64 - bits);
        let start = self.constant(constant.into());
        let index = self.apply(Subtract(address, start));
        let index = self.apply(Low(index, bits));
        let index = if bits == 32 { self.hold(index) } else { index };
        let key = [index, self.reached()];

        let graph = &self.comparison.sweep.graph;
        let range = graph.range(index);
        let stride = 1_u64 << graph.zeros(index).min(31);
        if stride < 4 || access.bytes < 4 {
            return Err(self.refuse("an index that picks single bytes is not covered"));
        }
        if self.side == Side::Ptx {
            let words = self.variable(window, address, constant).step_by(4);
            let values = words.map(|word| wrap(word.wrapping_sub(window + constant)));
            let is_possible =
                |value: &u64| value.is_multiple_of(stride) && range.contains((*value).into());
            let inside = BTreeSet::from_iter(values.filter(is_possible));
            let indices = &mut self.comparison.indices;
            let known = indices.values.entry(key).or_insert_with(|| inside.clone());
            indices.have_narrowed |= !known.is_subset(&inside);
            known.retain(|value| inside.contains(value));
        }

        let values = match self.comparison.indices.values.get(&key) {
            Some(values) => Vec::from_iter(values.iter().copied()),
            None => {
                let first = (range.least as u64).next_multiple_of(stride);
                let values = (first..=range.most as u64).step_by(stride as usize);
                values.take(MOST_CHOICES + 1).collect()
            }
        };
        if !(1..=MOST_CHOICES).contains(&values.len()) {
            return Err(self.refuse("it is not clear which words this index can choose"));
        }
        let word = |value: u64| {
            let address = window + wrap(constant.wrapping_add(value));
            Ok((value, self.own_word(access, address, is_store)?))
        };
        let words = values.into_iter().map(word).collect::<Result<_, Gap>>()?;
        Ok(Target::Indexed(index, words))
    }

    /// The variable of the PTX that an address starts from, or no addresses if that is not clear.
    fn variable(&self, window: u64, address: Node, constant: u64) -> Range<u64> {
        let least = self.comparison.sweep.graph.range(address).least as u64;
        let near = |start: u64| {
            let start = window.wrapping_add(start);
            let regions = self.comparison.program(Side::Ptx).regions.iter();
            let mut variables = regions.map(|region| region.addresses.clone());
            variables.find(|own| (own.start - MARGIN..own.end + MARGIN).contains(&start))
        };
        // An index with a sign hides the start in the range, and one that wraps hides it in the form.
        let from_range = (least >= MARGIN).then(|| near(least)).flatten();
        from_range.or_else(|| near(constant)).unwrap_or_default()
    }
}
