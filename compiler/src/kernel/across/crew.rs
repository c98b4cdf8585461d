//! What the holders of a block can do with states: make them, move them, and join them in order.
//!
//! Shuffles and matrix products need every thread, so all the threads of a block take the same branches.
//! A holder with nothing to do computes on zeros, and keeps its state.

use super::formulas::{Formulas, Items};
use crate::analysis::secrets::has_secrets;
use crate::function::{Function, Own, builder, rules};
use crate::ir::{Access, Builder, Entry, Long, LongOp, Parameter, Scope, Special, Variable, Word};
use crate::kernel::column::Column;
use crate::kernel::inputs::{Run, parameter, row_past};
use crate::kernel::seat::{At, Seat};
use crate::machine::{BLOCK, WARP};
use crate::passes::{self, Rules};
use crate::schedule::Holder;
use carry_chain_syntax::{Error, Spec};
use std::cell::RefCell;

/// The words that a thread holds of each value of a state.
pub type State = Vec<Own>;

/// A kernel before its passes.
pub struct Draft {
    pub b: Builder,
    parameters: RefCell<Vec<Parameter>>,
    /// Whether it applies the spec's formulas.
    has_formulas: bool,
}

/// The holders of a block, as one thread sees them.
pub struct Crew<'a> {
    pub b: &'a Builder,
    pub formulas: &'a Formulas,
    items: Items,
    /// How many items there are.
    pub count: Word,
    pub block: Word,
    /// The holder's place in its block.
    pub holder: Word,
    pub identity: State,
    thread: Word,
    seat: Seat,
    run: Run<'a>,
    set_up: Function<'a>,
}

/// A state that changes in loops and branches.
pub struct Cell<'a> {
    b: &'a Builder,
    variables: Vec<Variable>,
    /// Any state, for its shape.
    model: State,
}

impl Draft {
    /// A kernel with no parameters yet.
    pub fn plain(formulas: &Formulas) -> Self {
        Self {
            b: builder(&formulas.absorb),
            parameters: RefCell::default(),
            has_formulas: false,
        }
    }

    /// A kernel whose first parameters are those of a map.
    pub fn of(formulas: &Formulas) -> Self {
        let mut draft = Self::plain(formulas);
        draft.has_formulas = true;
        draft.b.may_call = true;
        draft.b.has_secrets |= has_secrets(&formulas.combine) || has_secrets(&formulas.finish);
        let parameters = draft.parameters.get_mut();
        let results = 0..formulas.results.len();
        parameters.extend(results.map(|index| Parameter::pointer(format!("out{index}"))));
        parameters.extend(formulas.operands.columns.iter().map(Column::as_parameter));
        parameters.push(Parameter::number("count"));
        parameters.extend(formulas.operands.length_names().map(Parameter::number));
        draft
    }

    /// Declares the next parameter, and reads it.
    pub fn pointer(&self, name: &str) -> Long {
        self.declare(Parameter::pointer(name))
    }

    /// The same for a number that fits in a word.
    pub fn number(&self, name: &str) -> Word {
        let word = self.b.low_word(self.declare(Parameter::number(name)));
        self.b.mark_uniform(word);
        word
    }

    fn declare(&self, parameter: Parameter) -> Long {
        let mut parameters = self.parameters.borrow_mut();
        parameters.push(parameter);
        self.b.long(LongOp::Parameter(parameters.len() - 1))
    }

    /// The verified kernel.
    pub fn finish(self, name: String, formulas: &Formulas) -> Result<Entry, Error> {
        let mut program = self.b.finish(Vec::new());
        let rules = Rules {
            is_kernel: true,
            ..rules(&formulas.absorb)
        };
        passes::finish(&mut program, rules);
        // The module's heading has the spec.
        program.header.remove(0);
        let least_blocks = match self.has_formulas {
            true => formulas.least_blocks(&program)?,
            false => None,
        };
        Ok(Entry {
            name,
            parameters: self.parameters.take(),
            block: Some(BLOCK),
            least_blocks,
            program,
        })
    }
}

impl<'a> Crew<'a> {
    /// Loads what all rows share, and sets up the formulas.
    pub fn new(draft: &'a Draft, formulas: &'a Formulas, items: Items) -> Result<Self, Error> {
        let b = &draft.b;
        let schedule = &formulas.schedule;
        let thread = b.special(Special::Thread, BLOCK - 1);
        let seat = Seat::new(b, schedule.holder, thread);
        formulas.operands.offer_tables(b, schedule.holder, None);
        let run = (formulas.operands).run(b, seat, b.long(LongOp::Widen(Word::ZERO)));
        let busiest = match items {
            Items::Rows => &formulas.absorb,
            Items::States => &formulas.combine,
        };
        let count = formulas.results.len() + formulas.operands.columns.len();
        let mut crew = Self {
            b,
            formulas,
            items,
            count: b.low_word(b.long(LongOp::Parameter(count))),
            block: b.special(Special::Block, u32::MAX),
            holder: b.shift_right(thread, schedule.lanes().ilog2()),
            identity: State::new(),
            thread,
            seat,
            set_up: Function::set_up(b, busiest, schedule, &run.fixed())?,
            run,
        };
        crew.identity = crew.apply(&formulas.identity, &[], &[])?;
        Ok(crew)
    }

    /// The holder's place in the grid.
    pub fn place(&self) -> Word {
        (self.b).element(self.holder, self.block, self.formulas.holders())
    }

    fn apply(&self, formula: &Spec, row: &[Own], states: &[&State]) -> Result<Vec<Own>, Error> {
        let mut operands = self.run.complete(row);
        operands.extend(states.iter().copied().flatten().cloned());
        let function = (self.set_up).beside(self.b, formula, &self.formulas.schedule)?;
        function.apply(self.b, &operands)
    }

    /// The state of an earlier and a later run of rows together.
    pub fn combine(&self, earlier: &State, later: &State) -> Result<State, Error> {
        self.apply(&self.formulas.combine, &[], &[earlier, later])
    }

    /// The item at `position`, or zeros unless it `exists`. If it is a state, it is among `states`.
    pub fn load_item(&self, states: Long, position: Word, exists: Word) -> Vec<Own> {
        match self.items {
            Items::Rows => self.run.load(position, exists),
            Items::States => self.load(states, position, exists),
        }
    }

    /// Takes `item` into `state`, if it `exists`.
    pub fn absorb(&self, state: &Cell, item: &[Own], exists: Word) -> Result<(), Error> {
        self.update_if(state, exists, |before| match self.items {
            Items::Rows => self.apply(&self.formulas.absorb, item, &[before]),
            Items::States => self.combine(before, &item.to_vec()),
        })
    }

    /// Stores the results of `state` in their row at `position`, if that `exists`. In a scan, `row` has
    /// the operands of that row.
    pub fn finish(
        &self,
        state: &State,
        row: &[Own],
        position: Word,
        exists: Word,
    ) -> Result<(), Error> {
        let b = self.b;
        let results = self.apply(&self.formulas.finish, row, &[state])?;
        self.wait_for_lanes();
        let seat = self.seat.only_if(b, exists);
        for (column, own) in self.formulas.results.iter().zip(&results) {
            let at = row_past(b, column, parameter(b, column), position);
            seat.store(b, column, at, own);
        }
        Ok(())
    }

    /// A store may be to what the other lanes of the holder have just read.
    fn wait_for_lanes(&self) {
        if self.formulas.schedule.holder != Holder::Thread {
            self.b.barrier(Scope::Warp);
        }
    }

    /// The state at `position` among `states`, or zeros unless it `exists`.
    pub fn load(&self, states: Long, position: Word, exists: Word) -> State {
        let b = self.b;
        let seat = self.seat.only_if(b, exists);
        let pointer = b.long_element(states, position, self.formulas.state_bytes);
        let values = self.formulas.state.iter();
        let load =
            |&(ref column, offset): &(Column, usize)| seat.load(b, column, At { pointer, offset });
        values.map(load).collect()
    }

    /// The same, with the identity in place of zeros.
    pub fn load_or_identity(&self, states: Long, position: Word, exists: Word) -> State {
        self.select(exists, &self.load(states, position, exists), &self.identity)
    }

    /// Puts `state` at `position` among `states`, if that `exists`.
    pub fn store(&self, states: Long, position: Word, exists: Word, state: &State) {
        let b = self.b;
        self.wait_for_lanes();
        let seat = self.seat.only_if(b, exists);
        let pointer = b.long_element(states, position, self.formulas.state_bytes);
        for (&(ref column, offset), own) in self.formulas.state.iter().zip(state) {
            seat.store(b, column, At { pointer, offset }, own);
        }
    }

    /// `x` where `mask` is set, else `y`.
    pub fn select(&self, mask: Word, x: &State, y: &State) -> State {
        let pairs = words(x).into_iter().zip(words(y));
        shaped_like(x, pairs.map(|(x, y)| self.b.select(mask, x, y)))
    }

    /// Where `mask` is set, replaces `state` with what `next` makes of it.
    pub fn update_if(
        &self,
        state: &Cell,
        mask: Word,
        next: impl FnOnce(&State) -> Result<State, Error>,
    ) -> Result<(), Error> {
        let schedule = &self.formulas.schedule;
        if schedule.holder != Holder::Thread || schedule.uses_tensor_cores() {
            let before = state.read();
            state.write(&self.select(mask, &next(&before)?, &before));
            return Ok(());
        }
        // A thread that needs no other may branch, and then need not keep the old state.
        let mut outcome = Ok(());
        self.b.if_less(0, mask, || {
            outcome = next(&state.read()).map(|after| state.write(&after));
        });
        outcome
    }

    /// The `state` of the holder with the place `source` in the block, which is in the same warp.
    pub fn shuffle(&self, state: &State, source: Word) -> State {
        let b = self.b;
        let lanes = self.formulas.schedule.lanes();
        let own_lane = b.and(self.thread, (lanes - 1).into());
        let lane = b.element(own_lane, source, lanes as usize);
        let moved = words(state).into_iter();
        shaped_like(state, moved.map(|word| b.shuffle(word, lane, WARP as u32)))
    }

    /// Gives each holder the state of its team of `size`, up to and including itself. A team is within
    /// a warp.
    pub fn scan_team(&self, state: &Cell, size: usize) -> Result<(), Error> {
        for step in 0..size.ilog2() {
            let (source, is_upper) = self.partner(step.into());
            let earlier = self.shuffle(&state.read(), source);
            self.update_if(state, is_upper, |own| self.combine(&earlier, own))?;
        }
        Ok(())
    }

    /// The same for the whole block, in a loop.
    pub fn scan_block(&self, state: &Cell) -> Result<(), Error> {
        let b = self.b;
        let lanes = self.formulas.schedule.lanes() as usize;
        let steps_in_warp = (WARP / lanes).ilog2() as usize;
        let slot_bytes = 4 * lanes * state.variables.len();
        // Of four warps, first each pair has a slot, and then all have the first.
        let slots = b.reserve(2 * slot_bytes);
        let own_words = b.element(slots, b.digit(self.thread, 1, lanes), 4);
        let earlier = Cell::new(b, &self.identity);
        b.repeat(self.formulas.holders().ilog2() as usize, |step| {
            let (source, is_upper) = self.partner(step);
            b.if_less(step, steps_in_warp, || {
                earlier.write(&self.shuffle(&state.read(), source));
            });
            b.if_less(steps_in_warp, b.past(step, 1), || {
                let pair = b.shift_right(self.holder, b.past(step, 1));
                let slot = b.element(own_words, pair, slot_bytes);
                let at = |place: usize| Access::shared(slot, 4 * lanes * place);
                let is_source = b.equal(self.holder, source);
                for (place, word) in words(&state.read()).into_iter().enumerate() {
                    b.put(at(place).if_less(is_source, 0), &[word]);
                }
                b.barrier(Scope::Block);
                let fetched = (0..state.variables.len()).flat_map(|place| b.fetch(at(place), 1));
                earlier.write(&shaped_like(&self.identity, fetched));
                b.barrier(Scope::Block);
            });
            self.update_if(state, is_upper, |own| self.combine(&earlier.read(), own))
        })
    }

    /// In this `step` of Sklansky's scan (Conditional-sum addition logic, 1960), the upper half of each
    /// group of holders takes in the last state of the lower half. Gives that holder, and a mask that
    /// says whether this one is in the upper half.
    fn partner(&self, step: Word) -> (Word, Word) {
        let b = self.b;
        let half = b.shift_left(Word::ONE, step);
        let lower = b.and(self.holder, b.not(half));
        let source = b.or(lower, b.wrapping_subtract(half, Word::ONE));
        (source, b.less(lower, self.holder))
    }
}

impl<'a> Cell<'a> {
    pub fn new(b: &'a Builder, state: &State) -> Self {
        Self {
            b,
            variables: words(state).into_iter().map(|x| b.variable(x)).collect(),
            model: state.clone(),
        }
    }

    pub fn read(&self) -> State {
        let read = self.variables.iter().map(|&variable| self.b.read(variable));
        shaped_like(&self.model, read)
    }

    pub fn write(&self, state: &State) {
        let words = words(state);
        assert_eq!(words.len(), self.variables.len(), "states are alike");
        for (&variable, word) in self.variables.iter().zip(words) {
            self.b.write(variable, word);
        }
    }
}

fn words(state: &State) -> Vec<Word> {
    state.iter().flatten().flatten().copied().collect()
}

fn shaped_like(model: &State, words: impl IntoIterator<Item = Word>) -> State {
    let mut state = model.clone();
    for (place, word) in state.iter_mut().flatten().flatten().zip(words) {
        *place = word;
    }
    state
}

/// How many of `count` items are left from `first` on, up to `most`.
pub fn items_from(b: &Builder, first: Word, count: Word, most: Word) -> Word {
    b.min(b.wrapping_subtract(count, b.min(first, count)), most)
}

/// `count / divisor`, rounded up, for a power of two.
pub fn passes(b: &Builder, count: Word, divisor: usize) -> Word {
    b.shift_right(b.past(count, divisor - 1), divisor.ilog2())
}

/// Enough for each of some workers to have an equal share of `count`, as a multiple of `unit`.
/// `reciprocal` is 2^32 - 1 over how many they are, rounded up.
pub fn share_of(b: &Builder, count: Word, reciprocal: Word, unit: usize) -> Word {
    let share = b.multiply_high(count, reciprocal, Word::ONE);
    b.element(Word::ZERO, passes(b, share, unit), unit)
}
