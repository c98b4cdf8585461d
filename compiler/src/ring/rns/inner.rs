//! The ring's inner routines, each written when it is first called.

use super::shape::Shape;
use crate::ir::{Builder, RoutineId, Word};
use std::cell::RefCell;
use std::collections::HashMap;

pub struct Inner {
    shape: Shape,
    routines: RefCell<HashMap<String, RoutineId>>,
}

impl Inner {
    pub fn new(shape: Shape) -> Self {
        Self {
            shape,
            routines: RefCell::default(),
        }
    }

    /// What `routine` makes of `arguments`. Routines of one `name` must be the same.
    pub fn call(
        &self,
        b: &Builder,
        name: &str,
        arguments: &[Word],
        routine: impl FnOnce(&[Word]) -> Vec<Word>,
    ) -> Vec<Word> {
        let known = self.routines.borrow().get(name).copied();
        let id = known.unwrap_or_else(|| {
            // It finds its lanes again, so that no register must keep them for it.
            let body = |words: &[Word]| b.in_group(2, self.shape.words / 2, |_| routine(words));
            b.inner_routine(name, arguments.len(), body)
        });
        self.routines.borrow_mut().insert(name.to_owned(), id);
        b.call(id, arguments)
    }
}
