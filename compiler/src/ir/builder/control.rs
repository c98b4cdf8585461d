//! Variables, arrays, loops and guards.

use super::Builder;
use crate::ir::{Array, ArrayId, Index, Statement, Variable, Word};

impl Builder {
    /// A variable that starts as `initial`.
    pub fn variable(&mut self, initial: Word) -> Variable {
        let variable = Variable(self.program.variable_count);
        self.program.variable_count += 1;
        self.write(variable, initial);
        variable
    }

    /// What `variable` holds now.
    pub fn read(&mut self, variable: Variable) -> Word {
        let value = self.value(u32::MAX);
        self.body().push(Statement::Read(value, variable));
        Word::Value(value)
    }

    /// Assigns to `variable`.
    pub fn write(&mut self, variable: Variable, word: Word) {
        self.body().push(Statement::Write(variable, word));
    }

    /// A variable for each of `initial`.
    pub fn variables(&mut self, initial: &[Word]) -> Vec<Variable> {
        initial.iter().map(|&word| self.variable(word)).collect()
    }

    /// What each of `variables` holds now.
    pub fn read_all(&mut self, variables: &[Variable]) -> Vec<Word> {
        variables.iter().map(|&each| self.read(each)).collect()
    }

    /// Assigns to each of `variables`.
    pub fn write_all(&mut self, variables: &[Variable], words: &[Word]) {
        assert_eq!(variables.len(), words.len(), "a word for each variable");
        for (&variable, &word) in variables.iter().zip(words) {
            self.write(variable, word);
        }
    }

    /// Declares an array.
    pub fn array(&mut self, array: Array) -> ArrayId {
        self.program.arrays.push(array);
        ArrayId(self.program.arrays.len() as u32 - 1)
    }

    /// Declares an array that carries nothing from one pass to the next of a loop around all of its
    /// accesses, and so can share its memory.
    pub fn temporary(&mut self, length: usize) -> ArrayId {
        let array = self.array(Array::Scratch(length.into()));
        self.program.temporaries.push(array);
        array
    }

    /// How many words `array` has.
    pub fn array_length(&self, array: ArrayId) -> Index {
        match &self.program.arrays[array.0 as usize] {
            Array::Scratch(length) => length.clone(),
            Array::Constant(words) => words.len().into(),
        }
    }

    /// `array[index]`
    pub fn load(&mut self, array: ArrayId, index: impl Into<Index>) -> Word {
        let value = self.value(u32::MAX);
        let load = Statement::Load(value, array, index.into());
        self.body().push(load);
        Word::Value(value)
    }

    /// `array[index] = word`
    pub fn store(&mut self, array: ArrayId, index: impl Into<Index>, word: Word) {
        let store = Statement::Store(array, index.into(), word);
        self.body().push(store);
    }

    /// `array[start..start + count]`
    pub fn load_all(&mut self, array: ArrayId, start: impl Into<Index>, count: usize) -> Vec<Word> {
        let start = start.into();
        let load = |offset| self.load(array, start.clone() + offset);
        (0..count).map(load).collect()
    }

    /// Copies `words` into `array` from `start` on.
    pub fn store_all(&mut self, array: ArrayId, start: impl Into<Index>, words: &[Word]) {
        let start = start.into();
        for (offset, &word) in words.iter().enumerate() {
            self.store(array, start.clone() + offset, word);
        }
    }

    /// A loop that stays a loop. `pass` gets the counter.
    pub fn repeat(&mut self, count: impl Into<Index>, pass: impl FnOnce(&mut Self, Word)) {
        self.counted_loop(count.into(), false, pass);
    }

    /// A loop that is written out once its count is known.
    pub fn unrolled(&mut self, count: impl Into<Index>, pass: impl FnOnce(&mut Self, Word)) {
        self.counted_loop(count.into(), true, pass);
    }

    /// Code that runs only if `x < y`.
    pub fn if_less(
        &mut self,
        x: impl Into<Index>,
        y: impl Into<Index>,
        then: impl FnOnce(&mut Self),
    ) {
        let body = self.nested(then);
        let guard = Statement::IfLess(x.into(), y.into(), body);
        self.body().push(guard);
    }

    fn counted_loop(&mut self, count: Index, unroll: bool, pass: impl FnOnce(&mut Self, Word)) {
        let max = count.constant().unwrap_or(u32::MAX).saturating_sub(1);
        let counter = self.value(max);
        let body = self.nested(|builder| pass(builder, Word::Value(counter)));
        self.hidden[counter.0 as usize] = true;
        self.body().push(Statement::Loop {
            counter,
            count,
            unroll,
            body,
        });
    }

    fn nested(&mut self, fill: impl FnOnce(&mut Self)) -> Vec<Statement> {
        let first = self.size();
        self.open.push(Vec::new());
        fill(self);
        self.hidden[first..].fill(true);
        self.open.pop().expect("the body that was just opened")
    }
}
