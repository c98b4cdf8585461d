//! Guesses how often a loop runs, by following one path through it with only the constants known.
//! The guess chooses between two sound methods, so no proof rests on it.

use carry_chain_sass::exact::{Access, Action, Domain, Effect, Operation, Place};
use rustc_hash::FxHashMap;

use super::{End, Program, StepKind};

const MOST_STEPS: usize = 2_000_000;

/// The registers whose values are known.
struct Constants(FxHashMap<Place, i128>);

impl Domain for Constants {
    type Value = Option<i128>;
    type Error = std::convert::Infallible;

    fn constant(&mut self, number: i128) -> Option<i128> {
        Some(number)
    }

    fn apply(&mut self, operation: Operation<Option<i128>>) -> Option<i128> {
        let is_known = operation.operands().all(|operand| operand.is_some());
        is_known.then(|| operation.map(Option::unwrap_or_default).value())
    }

    fn read(&mut self, place: Place) -> Option<i128> {
        self.0.get(&place).copied()
    }

    fn load(&mut self, _: &Access, _: Option<i128>) -> Result<Option<i128>, Self::Error> {
        Ok(None)
    }

    fn look_up(&mut self, _: &str) -> Result<Option<i128>, Self::Error> {
        Ok(None)
    }
}

impl Constants {
    fn act(&mut self, action: &Action) {
        let Ok(guard) = action.guard.evaluate(self);
        let mut writes = Vec::new();
        for effect in action.effects.iter().filter(|_| guard != Some(0)) {
            if let Effect::Assign(assignment) = effect {
                let Ok(()) = assignment.evaluate(self, &mut writes);
            }
        }
        for (place, value) in writes {
            match guard.and(value) {
                Some(value) => self.0.insert(place, value),
                None => self.0.remove(&place),
            };
        }
    }
}

impl Program {
    /// Whether constants end the loop at `header` within `most` trips, from these known registers.
    pub fn ends_within(&self, header: usize, known: FxHashMap<Place, i128>, most: u32) -> bool {
        let body = header..=self.latches[&header];
        let mut constants = Constants(known);
        let mut at = header;
        let mut trips = 1;
        let mut steps = 0;
        let mut is_counted = false;
        while body.contains(&at) && trips <= most && steps < MOST_STEPS {
            let block = &self.blocks[at];
            steps += 1 + block.steps.len();
            for step in &self.steps[block.steps.clone()] {
                if let StepKind::Act(action) = &step.kind {
                    constants.act(action);
                }
            }
            at = match &block.end {
                End::Goto(next) if *next == header => {
                    if !std::mem::take(&mut is_counted) {
                        return false;
                    }
                    trips += 1;
                    header
                }
                End::Goto(next) => *next,
                End::Branch(truth, both) => match truth.evaluate(&mut constants) {
                    Ok(Some(truth)) => {
                        is_counted |= both.iter().any(|next| !body.contains(next));
                        both[usize::from(truth == 0)]
                    }
                    // The later block leaves an inner loop, or skips a branch.
                    Ok(None) => {
                        let inside = both.iter().filter(|next| body.contains(next));
                        inside.max().copied().unwrap_or(both[0])
                    }
                },
                End::Exit | End::Unknown(_) => return false,
            };
        }
        !body.contains(&at)
    }
}
