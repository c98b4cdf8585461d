//! Operations on rows that are written once, as routines, where the builder prefers calls.

use crate::analysis::Width;
use crate::ir::{Builder, RoutineId, Word};
use crate::limbs::{Parts, Whole};
use crate::machine::tuned::ring::CALLED_FROM;
use std::cell::RefCell;

/// The routines of one ring. They may read whatever is visible wherever that ring is.
#[derive(Default)]
pub struct Calls(RefCell<Vec<(Key, RoutineId)>>);

/// What tells one routine from another.
#[derive(PartialEq)]
struct Key {
    name: String,
    widths: Vec<Width>,
}

impl Calls {
    /// The row of `width` that `operation` makes of `rows`. Operations of one `name` must be the same,
    /// and that name an identifier.
    pub fn apply<L: Parts>(
        &self,
        b: &Builder,
        name: &str,
        rows: &[&L],
        width: &Width,
        operation: impl FnOnce(&[L]) -> L,
    ) -> L {
        let is_long = width.known().is_some_and(|words| words >= CALLED_FROM);
        if !b.prefers_calls() || !is_long {
            return operation(&Vec::from_iter(rows.iter().copied().cloned()));
        }
        let words = |row: &L| row.own(b).known().expect("a kernel's lengths are known");
        let arguments: Vec<Word> = rows.iter().copied().flat_map(words).collect();
        let key = Key {
            name: name.to_owned(),
            widths: rows.iter().map(|row| row.width()).collect(),
        };
        let known = self
            .0
            .borrow()
            .iter()
            .find(|each| each.0 == key)
            .map(|each| each.1);
        let routine = known.unwrap_or_else(|| {
            let routine = b.routine(name, arguments.len(), |mut parameters| {
                let row = |width: &Width| {
                    let own = parameters.split_off(..L::own_width(b, width).at(0));
                    L::from_own(b, &own.expect("a word for each").to_vec().into(), width)
                };
                words(&operation(&Vec::from_iter(key.widths.iter().map(row))).resized(b, width))
            });
            self.0.borrow_mut().push((key, routine));
            routine
        });
        L::from_own(b, &b.call(routine, &arguments).into(), width)
    }
}
