//! Which tables go in the GPU's constant memory.

use std::collections::{BTreeSet, HashSet};

use crate::ir::{Array, ArrayId, Program, Statement, Value, walk};
use crate::target::printing::CONSTANT_BYTES;

/// Those that a whole warp reads at one address, since that memory serves one address at a time.
pub fn in_constant_memory(program: &Program) -> BTreeSet<ArrayId> {
    // What depends on loop counters alone.
    let mut uniform = HashSet::<Value>::new();
    let (mut read, mut scattered) = (BTreeSet::new(), BTreeSet::new());
    walk(&program.body, &mut |statement| match statement {
        Statement::Loop { counter, .. } => _ = uniform.insert(*counter),
        Statement::Run(run) => run
            .iter()
            .filter(|line| line.flag_in.is_none())
            .for_each(|line| {
                let mut values = line.reads().iter().filter_map(|word| word.value());
                if !line.reads().is_empty() && values.all(|value| uniform.contains(&value)) {
                    uniform.extend(line.defines());
                }
            }),
        Statement::Load(_, array, index) => {
            read.insert(*array);
            index.for_each_value(&mut |value| {
                scattered.extend((!uniform.contains(&value)).then_some(*array))
            });
        }
        _ => {}
    });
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
