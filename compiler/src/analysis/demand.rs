//! How many of each integer's low words are read, from the results back.

use super::range::capped;
use super::width::Width;
use super::{Analysis, WIDEST_OWN_RANGE, WIDEST_STEP, too_wide};
use carry_chain_syntax::{Binary, Error, Kind, NodeId, Op, Shape, Unary};

/// A count of words, or `None` for all of them.
type Demand = Option<Width>;

/// Where both are enough, the smaller; or the first, if that depends on the lengths.
fn either(first: &Demand, second: Demand) -> Demand {
    match (first, &second) {
        (Some(x), Some(y)) if y.is_at_most(x) => second,
        _ => first.clone().or(second),
    }
}

impl Analysis<'_> {
    pub(super) fn find_demands(&mut self) -> Result<(), Error> {
        let spec = self.spec;
        for output in &spec.outputs {
            let stored = match spec.scalar_shape(output) {
                Shape::Limbs(length) => Width::of(spec, &length),
                _ => self.width.clone(),
            };
            for result in &spec.results[output.results.clone()] {
                self.needed[result.0] = (!spec.carry_out).then(|| stored.clone());
            }
        }
        let mut backwards = (0..spec.nodes.len()).rev();
        backwards.try_for_each(|index| self.pass_demand(NodeId(index)))
    }

    /// Tells the arguments of `id` how much of them it reads.
    fn pass_demand(&mut self, id: NodeId) -> Result<(), Error> {
        use Binary::*;
        let spec = self.spec;
        let node = self.spec.node(id);
        let passed = self.needed[id.0].clone();
        let own = either(&passed, self.range(id).map(|range| range.words().into()));
        let is_too_wide = own.is_none_or(|width| width.at(1) > WIDEST_STEP);
        let count = |y| self.constant(y).map(capped);
        // Most symbolic steps' widths are known only once they are lowered.
        let is_known = match node.op {
            Op::Binary(ShiftLeft, _, y) if count(y) > Some(32 * WIDEST_STEP) => true,
            _ => !self.is_symbolic,
        };
        if node.kind == Kind::Integer && is_too_wide && is_known {
            return Err(too_wide(spec, id));
        }
        let masked = |other| {
            let mask = self.own_range(other).filter(|range| !range.is_signed());
            either(&passed, mask.map(|mask| mask.words().into()))
        };
        let demands = match node.op {
            _ if node.kind != Kind::Integer => vec![],
            Op::Unary(Unary::Negate | Unary::Not, x) => vec![(x, passed)],
            Op::Unary(Unary::Wrap, x) => vec![(x, either(&Some(self.width.clone()), passed))],
            Op::Binary(WrappingPower, x, y) => vec![(x, Some(self.wrapped_width(id))), (y, None)],
            Op::Binary(And, x, y) => vec![(x, masked(y)), (y, masked(x))],
            Op::Select(_, x, y) | Op::Binary(Add | Subtract | Multiply | Or | Xor, x, y) => {
                vec![(x, passed.clone()), (y, passed)]
            }
            Op::Binary(ShiftLeft, x, y) => {
                let fewer = |words: usize| words.saturating_sub(count(y).unwrap_or(0) / 32).into();
                let read = passed.map(|all| all.known().map_or(all, fewer));
                vec![(x, read), (y, None)]
            }
            Op::Binary(ShiftRight, x, y) => {
                let below = count(y).map(|bits| bits.div_ceil(32));
                let below = below.filter(|&words| !self.is_symbolic || words <= WIDEST_OWN_RANGE);
                let read = passed.zip(below).map(|(all, below)| all.plus(below));
                vec![(x, read), (y, None)]
            }
            _ => vec![],
        };
        let exact = || spec.arguments(id).into_iter().map(|x| (x, None)).collect();
        for (x, demand) in if demands.is_empty() { exact() } else { demands } {
            self.needed[x.0] = self.needed(x).zip(demand).map(|(old, new)| old.max(&new));
        }
        Ok(())
    }
}
