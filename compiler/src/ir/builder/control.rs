//! Variables, arrays, loops, branches and calls.

use super::Builder;
use crate::ir::{
    Array, ArrayId, Branch, Call, Index, Loop, Routine, RoutineId, Statement, Variable, Word,
};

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
        self.counted_loop(count.into(), false, None, pass)
    }

    /// [`Self::repeat`], for a run-time count that is most often about `usual`.
    pub fn repeat_about<T>(&self, usual: usize, count: Word, pass: impl FnOnce(Word) -> T) -> T {
        self.counted_loop(count.into(), false, Some(usual), pass)
    }

    /// A loop that is written out once its count is known.
    pub fn unrolled(&self, count: impl Into<Index>, pass: impl FnOnce(Word)) {
        let count = count.into();
        if count.constant() != Some(0) {
            self.counted_loop(count, true, None, pass);
        }
    }

    /// Code that runs only if `x < y`.
    pub fn if_less(&self, x: impl Into<Index>, y: impl Into<Index>, then: impl FnOnce()) {
        self.branch(x.into(), y.into(), false, then);
    }

    /// Code that runs only if `condition` is not 0, as it hardly ever is.
    pub fn if_rare(&self, condition: Word, then: impl FnOnce()) {
        self.branch(0.into(), condition.into(), true, || self.seldom(then));
    }

    /// Builds code that takes little of a kernel's time, and so should be short rather than fast.
    pub fn seldom<T>(&self, build: impl FnOnce() -> T) -> T {
        let before = self.prefers_calls.replace(true);
        let outcome = build();
        self.prefers_calls.set(before);
        outcome
    }

    /// Whether long code that is needed more than once should be a routine here.
    pub fn prefers_calls(&self) -> bool {
        self.may_call && self.prefers_calls.get()
    }

    /// Defines a routine of `parameters` words. It is written out in full, with no calls of its own.
    pub fn routine(
        &self,
        name: &str,
        parameters: usize,
        results: impl FnOnce(&[Word]) -> Vec<Word>,
    ) -> RoutineId {
        let first = self.size();
        let parameters = self.new_values(parameters, u32::MAX);
        let words = Vec::from_iter(parameters.iter().copied().map(Word::Value));
        let before = self.prefers_calls.replace(false);
        let (body, results) = self.nested(first, || results(&words));
        self.prefers_calls.set(before);
        let routines = &mut self.program.borrow_mut().routines;
        routines.push(Routine {
            name: name.to_owned(),
            is_inner: false,
            parameters,
            body,
            results,
        });
        RoutineId(routines.len() - 1)
    }

    /// [`Self::routine`], unless there is one of this `name`. What it reads must be visible everywhere.
    pub fn routine_named(
        &self,
        name: &str,
        parameters: usize,
        results: impl FnOnce(&[Word]) -> Vec<Word>,
    ) -> RoutineId {
        let known = self.inspect(|program| program.routines.iter().position(|x| x.name == name));
        known.map_or_else(|| self.routine(name, parameters, results), RoutineId)
    }

    /// [`Self::routine`], for one that stands inside the kernel, which reaches it by a jump.
    pub fn inner_routine(
        &self,
        name: &str,
        parameters: usize,
        results: impl FnOnce(&[Word]) -> Vec<Word>,
    ) -> RoutineId {
        let before = self.is_in_routine.replace(true);
        let routine = self.routine(name, parameters, results);
        self.is_in_routine.set(before);
        self.program.borrow_mut().routines[routine.0].is_inner = true;
        routine
    }

    /// Whether this is the body of an inner routine.
    pub fn is_in_routine(&self) -> bool {
        self.is_in_routine.get()
    }

    /// The results of `routine`.
    pub fn call(&self, routine: RoutineId, arguments: &[Word]) -> Vec<Word> {
        let count = self.program.borrow().routines[routine.0].results.len();
        let results = self.new_values(count, u32::MAX);
        self.push(Statement::Call(Call {
            routine,
            arguments: arguments.to_vec(),
            results: results.clone(),
        }));
        results.into_iter().map(Word::Value).collect()
    }

    /// The statements that `fill` makes, which the caller will put in place itself.
    pub fn detached<T>(&self, fill: impl FnOnce() -> T) -> (Vec<Statement>, T) {
        let outer = std::mem::take(&mut self.program.borrow_mut().body);
        let outcome = fill();
        let body = std::mem::replace(&mut self.program.borrow_mut().body, outer);
        (body, outcome)
    }

    fn branch(&self, x: Index, y: Index, is_rare: bool, then: impl FnOnce()) {
        match x.constant().zip(y.constant()) {
            Some((x, y)) if x < y => then(),
            Some(_) => {}
            None => {
                let (body, ()) = self.nested(self.size(), then);
                self.push(Statement::Branch(Branch {
                    x,
                    y,
                    is_rare,
                    body,
                }));
            }
        }
    }

    fn counted_loop<T>(
        &self,
        count: Index,
        unroll: bool,
        usual_count: Option<usize>,
        pass: impl FnOnce(Word) -> T,
    ) -> T {
        let counter = self.value(count.constant().unwrap_or(u32::MAX).saturating_sub(1));
        let (body, outcome) = self.nested(counter.0 as usize, || pass(Word::Value(counter)));
        self.push(Statement::Loop(Loop {
            counter,
            count,
            unroll,
            usual_count,
            body,
        }));
        outcome
    }

    /// The statements that `fill` makes. The values from the `first` on are hidden after them.
    fn nested<T>(&self, first: usize, fill: impl FnOnce() -> T) -> (Vec<Statement>, T) {
        let made = self.detached(fill);
        for facts in &mut self.facts.borrow_mut()[first..] {
            facts.is_hidden = true;
        }
        made
    }
}
