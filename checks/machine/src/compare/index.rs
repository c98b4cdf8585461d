//! An address in a program's own memory that depends on data: a choice between the words it can mean.
//!
//! The PTX is taken to stay inside its variables, which bounds an index that its range does not.
//! The machine code has no variables, but where it uses the same index, it has the same bounds.
//! That holds too where ptxas keeps a short array in registers, and compares the index with each offset.

use std::collections::BTreeSet;
use std::ops::Range;

use carry_chain_sass::exact::Operation::{Low, Select, Subtract};
use carry_chain_sass::exact::{Access, Domain};
use rustc_hash::FxHashMap;

use super::memory::Target;
use super::thread::{Location, Turn};
use super::{Gap, Side};
use crate::graph::{self, Node};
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
    /// For each load whose index can also choose words that were never written.
    blanks: FxHashMap<Choices, Blank>,
}

/// An index, and for each of its values the word that it chooses, if that has been written.
#[derive(PartialEq, Eq, Hash)]
struct Choices {
    index: Node,
    contents: Vec<(u64, Option<Node>)>,
}

/// What such a load gives for any of the other words. PTX allows any value, so it may as well be
/// what one load of the machine code finds.
struct Blank {
    value: Node,
    /// The first of the words that the machine code reads, once a load of it has taken the value.
    owner: Option<Location>,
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

    /// The one of `words` that `index` chooses.
    pub fn load_indexed(&mut self, index: Node, words: &[(u64, Location)]) -> Node {
        let mut contents = Vec::new();
        for &(value, location) in words {
            let is_written = self
                .comparison
                .has_content(self.thread, self.side, location);
            contents.push((value, is_written.then(|| self.get(location))));
        }
        let has_blanks = contents.iter().any(|(_, word)| word.is_none());
        let blank = has_blanks.then(|| self.blank(index, &contents, words[0].1));
        let or_blank = |word: Option<Node>| word.or(blank).expect("a word is written or blank");

        let mut chosen = or_blank(contents[0].1);
        for &(value, word) in &contents[1..] {
            let is_chosen = self.has_value(index, value);
            chosen = self.apply(Select(is_chosen, or_blank(word), chosen));
        }
        chosen
    }

    fn blank(&mut self, index: Node, contents: &[(u64, Option<Node>)], first: Location) -> Node {
        let choices = Choices {
            index,
            contents: contents.to_vec(),
        };
        let fresh = self.comparison.sweep.graph.unknown(graph::Range::WORD, 0);
        let blanks = &mut self.comparison.indices.blanks;
        let blank = blanks.entry(choices).or_insert(Blank {
            value: fresh,
            owner: None,
        });
        if self.side == Side::Ptx || *blank.owner.get_or_insert(first) == first {
            blank.value
        } else {
            fresh
        }
    }

    /// Whether `a` equals `b`, if that asks which of its values an index of the PTX has.
    pub fn test_index(&mut self, a: Node, b: Node) -> Option<Node> {
        if self.side == Side::Ptx || self.comparison.indices.values.is_empty() {
            return None;
        }
        let difference = self.apply(Subtract(a, b));
        let graph = &self.comparison.sweep.graph;
        let range = graph.range(difference);
        // Then the difference is 0 just where its low word is.
        if range.most.max(-range.least) >= 1 << 32 {
            return None;
        }
        let constant = graph.form(difference).constant as u32;
        let asked = u64::from(constant.wrapping_neg());
        let constant = self.constant(constant.into());
        let index = self.apply(Subtract(difference, constant));
        let index = self.apply(Low(index, 32));
        let key = [index, self.reached()];

        let values = self.comparison.indices.values.get(&key)?.clone();
        // None are known where it is not clear which variable the PTX means.
        let first = *values.first()?;
        if !values.contains(&asked) {
            return Some(self.constant(0));
        }
        // A load takes its first word unless the index chooses another.
        (asked == first).then(|| {
            let mut is_not_chosen = Vec::new();
            for &other in values.iter().skip(1) {
                let is_chosen = self.has_value(index, other);
                is_not_chosen.push(self.comparison.not(is_chosen));
            }
            self.comparison.all(&is_not_chosen)
        })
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
