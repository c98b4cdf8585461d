//! Follows each carry from the instruction that produces it to those that consume it.
//!
//! A flag's producer is the last instruction before it in the listing that wrote that flag.

use std::collections::HashMap;

use crate::meaning::Meaning;

/// The most chains that are drawn side by side. Others are still named in the text.
const MOST_COLUMNS: usize = 8;

#[derive(Default)]
pub struct Chains {
    /// The instructions of each chain, in order, with the chains in the order that they start.
    pub members: Vec<Vec<usize>>,
    /// For each instruction, each carry that it reads, and the producer if there is one.
    pub sources: Vec<Vec<(String, Option<usize>)>>,
}

pub fn find(meanings: &[Meaning]) -> Chains {
    let mut chains = Chains::default();
    let mut producers = HashMap::<&str, usize>::new();
    // The chain that each instruction's carry belongs to.
    let mut owners = vec![None; meanings.len()];
    for (index, meaning) in meanings.iter().enumerate() {
        // A select or a guard ends a chain only if what it reads really is a carry.
        let holds_carry = |flag: &&String| {
            producers
                .get(flag.as_str())
                .is_some_and(|&producer| meanings[producer].carries_out.contains(flag))
        };
        let mut sources = Vec::new();
        for flag in meaning
            .carries_in
            .iter()
            .chain(meaning.flags_read.iter().filter(holds_carry))
        {
            let producer = producers.get(flag.as_str()).copied();
            sources.push((flag.clone(), producer));
            let Some(producer) = producer else { continue };
            let chain = *owners[producer].get_or_insert_with(|| {
                chains.members.push(vec![producer]);
                chains.members.len() - 1
            });
            if chains.members[chain].last() != Some(&index) {
                chains.members[chain].push(index);
            }
            if meaning.carries_in.contains(flag) {
                owners[index].get_or_insert(chain);
            }
        }
        chains.sources.push(sources);
        let written = meaning.carries_out.iter().chain(&meaning.flags_written);
        producers.extend(written.map(|flag| (flag.as_str(), index)));
    }
    chains.members.sort();
    chains
}

impl Chains {
    /// For each instruction, the lines that join the members of chains.
    pub fn draw(&self) -> Vec<String> {
        let mut columns: Vec<(Vec<char>, usize)> = Vec::new();
        for members in &self.members {
            let (first, last) = (members[0], members[members.len() - 1]);
            let free = columns
                .iter()
                .position(|column| column.1 < first)
                .unwrap_or(columns.len());
            if free == MOST_COLUMNS {
                continue;
            }
            if free == columns.len() {
                columns.push((vec![' '; self.sources.len()], 0));
            }
            let (cells, end) = &mut columns[free];
            cells[first..last].fill('│');
            members.iter().for_each(|&member| cells[member] = '├');
            (cells[first], cells[last], *end) = ('┌', '└', last);
        }
        let row = |index: usize| columns.iter().map(|column| column.0[index]).collect();
        (0..self.sources.len()).map(row).collect()
    }
}
