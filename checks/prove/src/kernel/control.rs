//! Jumps and calls.
//!
//! A constant condition is simply followed, which unrolls a loop with a constant count. One on data
//! is left to `branch`.

use super::branch::NO_BOUND;
use super::registers::{Changes, Slot, Slots};
use super::{Frame, Step, Thread, Value, not_covered, place};
use crate::algebra::{Poly, clock};
use crate::flow::Call;
use carry_chain_ptx::ast::{Instruction, Operand, StatementKind};

/// Twice the most instructions that a spec may have.
const MAX_STEPS: usize = 4_000_000;
const FIRST_CHECKED_ROUND: usize = 64;

/// Where a run ended.
#[derive(PartialEq)]
pub enum Stop {
    Arrived,
    /// The thread has finished a row, and goes on from its position if it has another.
    NextRow,
    /// Every thread has gone round a loop on data, and waits at its start.
    Waiting,
}

fn is_jump(instruction: &Instruction) -> bool {
    ["bra", "ret", "exit"].contains(&instruction.opcode.as_str())
}

impl Thread<'_> {
    /// Runs up to the position `goal`.
    pub(super) fn run_to(&mut self, goal: usize) -> Step<Stop> {
        let code = self.frame.code;
        while self.frame.position != goal {
            if self.waits_here() {
                return Ok(Stop::Waiting);
            }
            let statement = code.scoped.statements.get(self.frame.position);
            let statement =
                statement.ok_or("the sides of a branch on data do not join; use a select")?;
            self.line.set(statement.line);
            clock::tick(1);
            match &statement.kind {
                StatementKind::Instruction(instruction) => match self.step(instruction)? {
                    Stop::Arrived => continue,
                    stop => return Ok(stop),
                },
                StatementKind::Comment(text) => self.take_hint(text),
                _ => {}
            }
            self.frame.position += 1;
        }
        Ok(Stop::Arrived)
    }

    /// Runs `instruction`, and moves on.
    fn step(&mut self, instruction: &Instruction) -> Step<Stop> {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return Err(format!(
                "a loop has not ended after {MAX_STEPS} instructions; prove its body with `--function`"
            ));
        }
        let guard = match &instruction.guard {
            Some(guard) => self.predicate(&guard.predicate, guard.negated)?,
            None => Value::Data(Poly::constant(1)),
        };
        let (code, here) = (self.frame.code, self.frame.position);
        let is_constant = matches!(&guard, Value::Data(bit) if bit.as_constant().is_some());
        let target = code
            .target(instruction)
            .filter(|_| match &instruction.modifiers[..] {
                _ if instruction.opcode == "exit"
                    && (self.frame.number > 0 || !code.function.is_entry) =>
                {
                    false
                }
                // `.uni` promises that no threads part here.
                [only] => only == "uni" && is_constant,
                modifiers => modifiers.is_empty(),
            });
        self.frame.position = match (guard, target) {
            (Value::Data(bit), _) if bit.is_zero() => here + 1,
            (_, None) if is_jump(instruction) => return Err(not_covered(instruction)),
            (_, Some(target)) if is_constant && target < here => self.go_round(target)?,
            (_, Some(target)) if is_constant => target,
            (_, None) if is_constant => self.execute(instruction).map(|()| here + 1)?,
            (Value::Data(bit), None) => {
                let run =
                    |thread: &mut Self| thread.execute_guarded(instruction).map(|()| Stop::Arrived);
                let taken = self.apart(run)?;
                self.merge(&bit, [taken, Some(Changes::new())], self.frame.position + 1);
                self.frame.position + 1
            }
            (Value::Data(bit), Some(target)) => return self.branch(&bit, [target, here + 1]),
            (Value::IsPast(true, row), Some(target)) => {
                return self.test_row(row, here + 1, target);
            }
            (Value::IsPast(false, row), Some(target)) => {
                return self.test_row(row, target, here + 1);
            }
            _ => return Err("threads past the count must leave by a branch or `ret`".to_owned()),
        };
        Ok(Stop::Arrived)
    }

    /// Counts a jump back to `target`. Now and then it checks that two passes differ in some constant.
    fn go_round(&mut self, target: usize) -> Step<usize> {
        self.rounds += 1;
        let earlier = self.last_round.take();
        if earlier.is_some() || self.rounds >= FIRST_CHECKED_ROUND && self.rounds.is_power_of_two()
        {
            let round = Some((
                self.frame.number,
                target,
                Slots::without_data(&self.slots.values),
            ));
            if round == earlier {
                return Err(match self.path.is_empty() {
                    true => "this loop never ends, as no pass changes a counter; give it a constant count",
                    false => NO_BOUND,
                }
                .to_owned());
            }
            self.last_round = round.filter(|_| earlier.is_none());
        }
        Ok(target)
    }

    /// Runs `first` and the instructions after it that have its guard, so that a chain stays whole.
    fn execute_guarded(&mut self, first: &Instruction) -> Step<()> {
        let code = self.frame.code;
        let predicate = first.guard.as_ref().map(|guard| guard.predicate.as_str());
        let is_alike = |instruction: &Instruction| {
            let mut written = instruction.operands.iter().take(1).flat_map(Operand::names);
            instruction.guard == first.guard
                && !is_jump(instruction)
                && written.all(|name| Some(name) != predicate)
        };
        self.execute(first)?;
        while let Some(next) = code
            .instruction(self.frame.position + 1)
            .filter(|next| is_alike(first) && is_alike(next))
        {
            self.frame.position += 1;
            self.line.set(code.line(self.frame.position));
            self.execute(next)?;
        }
        Ok(())
    }

    /// Follows the threads that have `row`. The others may only leave.
    fn test_row(&mut self, row: Poly, with_row: usize, without: usize) -> Step<Stop> {
        self.frame.position = with_row;
        let (expected, stop) = match &self.row {
            Some(own) if *own == row => return Ok(Stop::Arrived),
            Some(own) => (own + place::stride(), Stop::NextRow),
            None => (place::first_row(), Stop::Arrived),
        };
        if row != expected {
            return Err(place::NOT_THE_TEST.to_owned());
        }
        if !self.open.is_empty() {
            return Err(
                "the count is tested in a call or under a branch on data; test it first".to_owned(),
            );
        }
        if !self.only_leaves(without) {
            return Err("threads past the count must do nothing but leave".to_owned());
        }
        self.row = Some(row);
        Ok(stop)
    }

    fn only_leaves(&self, mut position: usize) -> bool {
        let code = self.frame.code;
        for _ in 0..=code.end() {
            match code.instructions_from(position).next() {
                None => return true,
                Some((_, instruction)) => match code.target(instruction) {
                    Some(target) if instruction.guard.is_none() => position = target,
                    _ => return false,
                },
            }
        }
        false
    }

    /// Runs the callee in a frame of its own. The flag survives neither the call nor the return.
    pub(super) fn call(&mut self, instruction: &Instruction) -> Step<()> {
        let is_plain = instruction
            .modifiers
            .iter()
            .all(|modifier| modifier == "uni");
        let call = Call::of(instruction).filter(|_| is_plain);
        let call =
            call.ok_or("a call through a pointer is not covered; call the function by name")?;
        let is_shadowed = self.frame.code.scoped.variable(call.callee).is_some();
        let index = self
            .program
            .callee(&call)
            .filter(|_| !is_shadowed)
            .ok_or_else(|| {
                format!(
                    "`{}` has no body here; compile it in the same file, without assertions",
                    call.callee
                )
            })?;
        let code = &self.program.codes[index];
        let (parameters, returns) = (&code.function.parameters, &code.function.returns);
        if code.function.is_entry
            || (parameters.len(), returns.len()) != (call.arguments.len(), call.results.len())
        {
            return Err(not_covered(instruction));
        }
        self.frame_count += 1;
        let (caller, line, first_region) = (self.frame, self.line.get(), self.regions.all.len());
        let callee = Frame {
            code,
            number: self.frame_count,
            position: 0,
        };
        for (argument, parameter) in call.arguments.iter().zip(parameters) {
            self.pass(
                (caller, argument),
                (callee, &Operand::Name(parameter.name.clone())),
            )?;
        }
        self.slots.set(Slot::Flag, None);
        self.frame = callee;
        self.nested(|thread| thread.run_to(code.end()))?;
        self.line.set(line);
        for (result, returned) in call.results.iter().zip(returns) {
            self.pass(
                (callee, &Operand::Name(returned.name.clone())),
                (caller, result),
            )?;
        }
        self.slots.set(Slot::Flag, None);
        self.frame = caller;
        self.forget(callee.number, first_region);
        Ok(())
    }
}
