//! Which tables go in the GPU's constant memory.

use crate::ir::{Array, ArrayId, Program, Statement, Value, walk};
use crate::target::printing::CONSTANT_BYTES;
use std::collections::{BTreeSet, HashSet};

/// Those that a whole warp reads at one address, since that memory serves one address at a time.
pub fn in_constant_memory(program: &Program) -> BTreeSet<ArrayId> {
    // What depends on loop counters alone.
    let mut uniform = HashSet::<Value>::new();
    let (mut read, mut scattered) = (BTreeSet::new(), BTreeSet::new());
    for statement in walk(&program.body) {
        for line in statement.lines().iter().filter(|x| x.flag_in.is_none()) {
            if !line.reads().is_empty() && line.read_values().all(|x| uniform.contains(&x)) {
                uniform.extend(line.defines());
            }
        }
        if let Statement::Loop(looped) = statement {
            uniform.insert(looped.counter);
        } else if let Statement::Load(_, array, index) = statement {
            read.insert(*array);
            scattered
                .extend((index.values().iter().any(|x| !uniform.contains(x))).then_some(*array));
        }
    }
    let mut room = CONSTANT_BYTES;
    let fits = |array: &ArrayId| match &program.arrays[array.0 as usize] {
        Array::Constant(words) => room
            .checked_sub(4 * words.len())
            .map(|rest| room = rest)
            .is_some(),
        Array::Scratch(_) => false,
    };
    read.difference(&scattered).copied().filter(fits).collect()
}
