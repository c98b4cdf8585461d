//! Variables, arrays, loops and guards.

use super::Builder;
use crate::ir::{Array, ArrayId, Index, Loop, Statement, Variable, Word};

impl Builder {
    /// A variable that starts as `initial`.
    pub fn variable(&self, initial: Word) -> Variable {
        let variable = Variable(self.program.borrow().variable_count);
        self.program.borrow_mut().variable_count += 1;
        self.write(variable, initial);
        variable
    }

    /// What `variable` holds now.
    pub fn read(&self, variable: Variable) -> Word {
        let value = self.value(u32::MAX);
        self.push(Statement::Read(value, variable));
        Word::Value(value)
    }

    /// Assigns to `variable`.
    pub fn write(&self, variable: Variable, word: Word) {
        self.push(Statement::Write(variable, word));
    }

    /// Declares an array.
    pub fn array(&self, array: Array) -> ArrayId {
        self.program.borrow_mut().arrays.push(array);
        ArrayId(self.program.borrow().arrays.len() as u32 - 1)
    }

    /// Declares an array that carries nothing from one pass to the next of a loop around all of its
    /// accesses, and so can share its memory.
    pub fn temporary(&self, length: usize) -> ArrayId {
        let array = self.array(Array::Scratch(length.into()));
        self.program.borrow_mut().temporaries.push(array);
        array
    }

    /// How many words `array` has.
    pub fn array_length(&self, array: ArrayId) -> Index {
        self.program.borrow().arrays[array.0 as usize].length()
    }

    /// `array[index]`
    pub fn load(&self, array: ArrayId, index: impl Into<Index>) -> Word {
        let value = self.value(u32::MAX);
        self.push(Statement::Load(value, array, index.into()));
        Word::Value(value)
    }

    /// `array[index] = word`
    pub fn store(&self, array: ArrayId, index: impl Into<Index>, word: Word) {
        self.push(Statement::Store(array, index.into(), word));
    }

    /// `array[start..start + count]`
    pub fn load_all(&self, array: ArrayId, start: impl Into<Index>, count: usize) -> Vec<Word> {
        let start = start.into();
        (0..count).map(|at| self.load(array, &start + at)).collect()
    }

    /// Copies `words` into `array` from `start` on.
    pub fn store_all(&self, array: ArrayId, start: impl Into<Index>, words: &[Word]) {
        let start = start.into();
        (0..words.len()).for_each(|at| self.store(array, &start + at, words[at]));
    }

    /// A loop that stays a loop. `pass` gets the counter.
    pub fn repeat<T>(&self, count: impl Into<Index>, pass: impl FnOnce(Word) -> T) -> T {
        self.counted_loop(count.into(), false, pass)
    }

    /// A loop that is written out once its count is known.
    pub fn unrolled(&self, count: impl Into<Index>, pass: impl FnOnce(Word)) {
        let count = count.into();
        if count.constant() != Some(0) {
            self.counted_loop(count, true, pass);
        }
    }

    /// Code that runs only if `x < y`.
    pub fn if_less(&self, x: impl Into<Index>, y: impl Into<Index>, then: impl FnOnce()) {
        let (x, y) = (x.into(), y.into());
        match x.constant().zip(y.constant()) {
            Some((x, y)) if x < y => then(),
            Some(_) => {}
            None => self.push(Statement::IfLess(x, y, self.nested(self.size(), then).0)),
        }
    }

    fn counted_loop<T>(&self, count: Index, unroll: bool, pass: impl FnOnce(Word) -> T) -> T {
        let counter = self.value(count.constant().unwrap_or(u32::MAX).saturating_sub(1));
        let (body, outcome) = self.nested(counter.0 as usize, || pass(Word::Value(counter)));
        self.push(Statement::Loop(Loop {
            counter,
            count,
            unroll,
            body,
        }));
        outcome
    }

    /// The statements that `fill` makes. The values from the `first` on are hidden after them.
    fn nested<T>(&self, first: usize, fill: impl FnOnce() -> T) -> (Vec<Statement>, T) {
        let outer = std::mem::take(&mut self.program.borrow_mut().body);
        let outcome = fill();
        (self.facts.borrow_mut()[first..].iter_mut()).for_each(|facts| facts.is_hidden = true);
        let body = std::mem::replace(&mut self.program.borrow_mut().body, outer);
        (body, outcome)
    }
}
