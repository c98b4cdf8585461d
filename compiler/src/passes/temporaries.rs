//! Lets temporary arrays that are never in use together share their memory.
//!
//! The driver reserves a kernel's local memory for every thread that the GPU can hold, so a few
//! kilobytes here are gigabytes there.

use crate::ir::{Array, ArrayId, Program, Statement, walk, walk_mut};
use std::collections::{BTreeMap, BTreeSet};

/// Renames each temporary to an earlier one that is free, which grows if it must.
pub fn share(program: &mut Program) {
    let mut body = std::mem::take(&mut program.body);
    share_among(program, vec![&mut body]);
    program.body = body;
    // Inner routines have the kernel's frame, and no two of them run at once.
    let mut routines = std::mem::take(&mut program.routines);
    let inner = routines.iter_mut().filter(|routine| routine.is_inner);
    share_among(program, inner.map(|routine| &mut routine.body).collect());
    program.routines = routines;
}

/// For those of `bodies`, which run one after another.
fn share_among(program: &mut Program, bodies: Vec<&mut Vec<Statement>>) {
    let mut uses = BTreeMap::new();
    let mut count = 0;
    for body in &bodies {
        note_uses(body, &mut Vec::new(), &mut count, &mut uses);
    }
    // Each array that is kept, with the last statement that needs it so far.
    let mut kept: Vec<(ArrayId, usize)> = Vec::new();
    let mut names = BTreeMap::new();
    let mut spans: Vec<_> = (program.temporaries.iter())
        .filter_map(|&array| Some((uses.get(&array)?.span(), array)))
        .collect();
    spans.sort();
    for ((start, end), array) in spans {
        let wanted = length(program, array);
        let free = kept.iter_mut().filter(|kept| kept.1 < start);
        match free.min_by_key(|kept| length(program, kept.0).abs_diff(wanted)) {
            Some((shared, last)) => {
                let longer = length(program, *shared).max(wanted);
                program.arrays[shared.0 as usize] = Array::Scratch((longer as usize).into());
                names.insert(array, *shared);
                *last = end;
            }
            None => kept.push((array, end)),
        }
    }
    for body in bodies {
        walk_mut(body, &mut |statement| {
            if let Statement::Load(_, array, _) | Statement::Store(array, ..) = statement {
                *array = names.get(array).copied().unwrap_or(*array);
            }
        });
    }
}

/// Lengthens the temporaries that ptxas would keep in registers, and so reach at a run-time position by
/// a move for every word.
pub fn keep_in_memory(program: &mut Program) {
    /// For so few words, those moves cost no more than a load.
    const HARMLESS: u32 = 4;
    /// The least length that it leaves alone, if some store has a run-time position, and if none has.
    const LEAST_WRITTEN: u32 = 24;
    const LEAST_READ: u32 = 64;
    let written = |statement: &Statement| match statement {
        Statement::Store(array, at, _) if at.constant().is_none() => Some(*array),
        _ => None,
    };
    let written = BTreeSet::from_iter(program.bodies().flat_map(walk).filter_map(written));
    for array in program.temporaries.clone() {
        let least = if written.contains(&array) {
            LEAST_WRITTEN
        } else {
            LEAST_READ
        };
        if (HARMLESS + 1..least).contains(&length(program, array)) {
            program.arrays[array.0 as usize] = Array::Scratch((least as usize).into());
        }
    }
}

fn length(program: &Program, array: ArrayId) -> u32 {
    let length = program.arrays[array.0 as usize].length();
    length.constant().expect("a temporary's length is known")
}

/// The first and last numbers, in the order of the text, of a statement and of all inside it.
type Span = (usize, usize);

/// The statements around an array's first access and around its last, outermost first.
struct Uses {
    first: Vec<Span>,
    last: Vec<Span>,
}

impl Uses {
    /// What lies between the accesses, with the whole of any loop that holds only one of the two.
    fn span(&self) -> Span {
        let pairs = self.first.iter().zip(&self.last);
        let mut apart = pairs.filter(|(first, last)| first != last);
        let only = self.first[self.first.len() - 1];
        apart.next().map_or(only, |(first, last)| (first.0, last.1))
    }
}

fn note_uses(
    body: &[Statement],
    around: &mut Vec<Span>,
    count: &mut usize,
    uses: &mut BTreeMap<ArrayId, Uses>,
) {
    for statement in body {
        around.push((*count, *count + walk(statement.body()).count()));
        *count += 1;
        if let Statement::Load(_, array, _) | Statement::Store(array, ..) = statement {
            let first = || Uses {
                first: around.clone(),
                last: Vec::new(),
            };
            uses.entry(*array).or_insert_with(first).last = around.clone();
        }
        note_uses(statement.body(), around, count, uses);
        around.pop();
    }
}
