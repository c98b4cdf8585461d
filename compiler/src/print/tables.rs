//! Which tables go in the GPU's constant memory.

use crate::ir::{Array, ArrayId, Instruction, Program, Statement, Value, walk};
use crate::machine::tuned::printing::CONSTANT_BYTES;
use std::collections::{BTreeSet, HashSet};

/// Those that a whole warp reads at one address, since that memory serves one address at a time.
pub fn in_constant_memory(program: &Program) -> BTreeSet<ArrayId> {
    // What depends on loop counters alone.
    let mut uniform = HashSet::<Value>::new();
    let mut read = BTreeSet::new();
    let mut scattered = BTreeSet::new();
    for statement in walk(&program.body) {
        for line in statement.lines() {
            if is_made_of(line, &uniform) {
                uniform.extend(line.defines());
            }
        }
        if let Statement::Loop(looped) = statement {
            uniform.insert(looped.counter);
        } else if let Statement::Load(_, array, index) = statement {
            read.insert(*array);
            if !index.values().iter().all(|value| uniform.contains(value)) {
                scattered.insert(*array);
            }
        }
    }

    let mut chosen = BTreeSet::new();
    let mut room = CONSTANT_BYTES;
    for &array in read.difference(&scattered) {
        if let Array::Constant(words) = &program.arrays[array.0 as usize]
            && 4 * words.len() <= room
        {
            room -= 4 * words.len();
            chosen.insert(array);
        }
    }
    chosen
}

fn is_made_of(line: &Instruction, values: &HashSet<Value>) -> bool {
    let has_only_words = line.flag_in.is_none() && !line.reads().is_empty();
    has_only_words && line.read_values().all(|value| values.contains(&value))
}
