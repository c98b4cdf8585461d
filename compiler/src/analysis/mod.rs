//! Judges a spec by interval arithmetic: what each step can be, and how much of it is needed.

pub mod limits;
pub mod range;
pub mod uses;

use crate::analysis::range::Range;
use crate::limbs::fixed::shift::{capped, right_range};
use carry_chain_syntax::{Binary, Error, Kind, Modulus, NodeId, Op, Shape, Spec, Unary};
use num_bigint::BigInt;
use num_traits::{Signed, Zero};

/// The most words in one step, after trimming.
const WIDEST_STEP: usize = 4096;

/// A demand for every word.
const EXACT: usize = usize::MAX;

/// What is known of an integer.
#[derive(Clone, Debug)]
enum Interval {
    Bounded(Range),
    /// Too wide to write down. Its low words can still be computed.
    Huge,
    /// Comes from the run-time `<<` at this node.
    Shifted(NodeId),
}

/// Facts about each node, by its index.
pub struct Analysis {
    intervals: Vec<Interval>,
    /// How many of an integer's low words its users read.
    pub needed: Vec<usize>,
}

impl Analysis {
    /// Checks signs and widths. `words` is N in 32-bit words.
    pub fn new(spec: &Spec, words: usize) -> Result<Self, Error> {
        let mut analysis = Self {
            intervals: Vec::new(),
            needed: vec![0; spec.nodes.len()],
        };
        for index in 0..spec.nodes.len() {
            let interval = match analysis.interval(spec, NodeId(index), words)? {
                Interval::Bounded(range) if range.words() > 2 * WIDEST_STEP => Interval::Huge,
                interval => interval,
            };
            analysis.intervals.push(interval);
        }
        for &result in &spec.results {
            if spec.carry_out {
                analysis.bounded(spec, result, "`carry_out`")?;
            }
            analysis.needed[result.0] = if spec.carry_out { EXACT } else { words };
        }
        for index in (0..spec.nodes.len()).rev() {
            analysis.pass_demand(spec, NodeId(index), words)?;
        }
        Ok(analysis)
    }

    /// The value of an integer that can have only one.
    pub fn constant(&self, id: NodeId) -> Option<&BigInt> {
        self.range(id)?.constant()
    }

    /// The range of an integer, unless it is too wide to have one.
    pub fn range(&self, id: NodeId) -> Option<&Range> {
        match &self.intervals[id.0] {
            Interval::Bounded(range) => Some(range),
            _ => None,
        }
    }

    /// The range of a value that `user` needs whole.
    fn bounded(&self, spec: &Spec, id: NodeId, user: &str) -> Result<&Range, Error> {
        match &self.intervals[id.0] {
            Interval::Bounded(range) => Ok(range),
            Interval::Huge => Err(too_wide(spec, id)),
            Interval::Shifted(shift) => Err(Error::new(
                spec.node(*shift).span,
                format!(
                    "a run-time `<<` has no bound, so it cannot feed {user}; \
                     mask it with `&`, or wrap it to N limbs with `let mut`"
                ),
            )),
        }
    }

    /// The range of an argument of `user` that may not be negative.
    fn unsigned(&self, spec: &Spec, id: NodeId, user: &str) -> Result<&Range, Error> {
        let range = self.bounded(spec, id, user)?;
        if range.is_signed() {
            let message =
                format!("this can be negative, which {user} does not take; use `.max(0)`");
            return Err(Error::new(spec.node(id).span, message));
        }
        Ok(range)
    }

    fn interval(&self, spec: &Spec, id: NodeId, words: usize) -> Result<Interval, Error> {
        let node = spec.node(id);
        let range = match node.op {
            Op::Unary(op, x) => return self.unary(spec, op, x, words),
            Op::Binary(op, x, y) if spec.node(y).kind == Kind::Integer => {
                return self.binary(spec, id, op, x, y);
            }
            Op::AfterLoop(looped, _) => {
                let count = spec.loops[looped.0].count;
                if self.unsigned(spec, count, "a loop's count")?.words() > 1 {
                    let message =
                        "a loop's count must be below 2^32; use a `u32` operand or `.min()`";
                    return Err(Error::new(spec.node(count).span, message));
                }
                Range::of_bits(32 * words)
            }
            _ if node.kind != Kind::Integer => Range::of_bits(32 * words),
            Op::Literal(ref value) => Range::point(value.clone()),
            Op::Operand(index) => operand_range(spec, index, words),
            Op::Select(_, x, y) => return Ok(self.combine(x, y, Range::union)),
            _ => Range::of_bits(32 * words),
        };
        Ok(Interval::Bounded(range))
    }

    fn combine(&self, x: NodeId, y: NodeId, op: impl FnOnce(&Range, &Range) -> Range) -> Interval {
        match (&self.intervals[x.0], &self.intervals[y.0]) {
            (Interval::Bounded(x), Interval::Bounded(y)) => Interval::Bounded(op(x, y)),
            (Interval::Shifted(shift), _) | (_, Interval::Shifted(shift)) => {
                Interval::Shifted(*shift)
            }
            _ => Interval::Huge,
        }
    }

    fn unary(&self, spec: &Spec, op: Unary, x: NodeId, words: usize) -> Result<Interval, Error> {
        let bits = |user| {
            self.unsigned(spec, x, user)
                .map(|x| Range::new(0, x.magnitude_bits()))
        };
        let any = Range::of_bits(32 * words);
        Ok(Interval::Bounded(match op {
            Unary::FromBool => Range::new(0, 1),
            _ if spec.node(x).kind != Kind::Integer => any,
            Unary::Negate => return Ok(self.combine(x, x, |x, _| x.negate())),
            Unary::Not => return Ok(self.combine(x, x, |x, _| x.not())),
            Unary::Wrap => self.range(x).map_or(any, |x| x.wrap(32 * words)),
            Unary::BitLen => bits("`.bit_len()`")?,
            Unary::CountOnes => bits("`.count_ones()`")?,
            Unary::TrailingZeros => bits("`.trailing_zeros()`")?,
            Unary::Isqrt => {
                let x = self.unsigned(spec, x, "`.isqrt()`")?;
                Range::new(x.low.sqrt(), x.high.sqrt())
            }
            _ => self.bounded(spec, x, "`residue()`").map(|_| any)?,
        }))
    }

    fn binary(
        &self,
        spec: &Spec,
        id: NodeId,
        op: Binary,
        x: NodeId,
        y: NodeId,
    ) -> Result<Interval, Error> {
        let whole = |user| Ok((self.bounded(spec, x, user)?, self.bounded(spec, y, user)?));
        let unsigned = |user| Ok((self.unsigned(spec, x, user)?, self.unsigned(spec, y, user)?));
        let mask = || {
            self.mask(x)
                .or(self.mask(y))
                .map(|mask| Range::new(0, mask.high.clone()))
        };
        Ok(Interval::Bounded(match op {
            Binary::Add => return Ok(self.combine(x, y, Range::add)),
            Binary::Subtract => return Ok(self.combine(x, y, |x, y| x.add(&y.negate()))),
            Binary::Multiply if x == y => return Ok(self.combine(x, y, |x, _| x.square())),
            Binary::Multiply => return Ok(self.combine(x, y, Range::multiply)),
            Binary::Or => return Ok(self.combine(x, y, Range::or)),
            Binary::Xor => return Ok(self.combine(x, y, Range::xor)),
            Binary::And => match (self.combine(x, y, Range::and), mask()) {
                (Interval::Bounded(range), _) | (_, Some(range)) => range,
                (unbounded, None) => return Ok(unbounded),
            },
            Binary::ShiftLeft => {
                return Ok(
                    match self
                        .unsigned(spec, y, "a shift's count")?
                        .constant()
                        .map(capped)
                    {
                        None => Interval::Shifted(id),
                        // Past this cap the range is `Huge` or 0, whatever the count.
                        Some(bits) => {
                            self.combine(x, x, |x, _| x.shift_left(bits.min(128 * WIDEST_STEP)))
                        }
                    },
                );
            }
            Binary::ShiftRight => {
                let count = self.unsigned(spec, y, "a shift's count")?;
                if count.constant().is_some() && matches!(self.intervals[x.0], Interval::Huge) {
                    return Ok(Interval::Huge);
                }
                right_range(self.bounded(spec, x, "`>>`")?, count)
            }
            Binary::Equal | Binary::Less => whole("a comparison").map(|_| Range::new(0, 1))?,
            Binary::Min => whole("`.min()`").map(|(x, y)| x.min(y))?,
            Binary::Max => whole("`.max()`").map(|(x, y)| x.max(y))?,
            Binary::Divide => unsigned("`/`").map(|(x, y)| quotient_range(x, y))?,
            Binary::Remainder => unsigned("`%`").map(|(x, y)| remainder_range(x, y))?,
            Binary::Gcd => unsigned("`.gcd()`").map(|(x, y)| Range::new(0, x.union(y).high))?,
            Binary::Power => self.unsigned(spec, y, "an exponent")?.clone(),
        }))
    }

    /// The range of a value that bounds anything that it is `&`-ed with.
    fn mask(&self, id: NodeId) -> Option<&Range> {
        self.range(id).filter(|range| !range.is_signed())
    }

    /// Tells the arguments of `id` how much of them it reads.
    fn pass_demand(&mut self, spec: &Spec, id: NodeId, words: usize) -> Result<(), Error> {
        let node = spec.node(id);
        let passed = self.needed[id.0];
        let width = passed.min(self.range(id).map_or(EXACT, Range::words));
        if node.kind == Kind::Integer && width > WIDEST_STEP {
            return Err(too_wide(spec, id));
        }
        let count = |y| self.constant(y).map(capped);
        let masked = |other| {
            self.mask(other)
                .map_or(passed, |mask| passed.min(mask.words()))
        };
        let demands = match node.op {
            _ if node.kind != Kind::Integer => vec![],
            Op::Unary(Unary::Negate | Unary::Not, x) => vec![(x, passed)],
            Op::Unary(Unary::Wrap, x) => vec![(x, passed.min(words))],
            Op::Binary(Binary::And, x, y) => vec![(x, masked(y)), (y, masked(x))],
            Op::Select(_, x, y)
            | Op::Binary(
                Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Or | Binary::Xor,
                x,
                y,
            ) => vec![(x, passed), (y, passed)],
            Op::Binary(Binary::ShiftLeft, x, y) if passed != EXACT => {
                vec![
                    (x, passed.saturating_sub(count(y).unwrap_or(0) / 32)),
                    (y, EXACT),
                ]
            }
            Op::Binary(Binary::ShiftRight, x, y) => {
                let below = count(y).map_or(EXACT, |bits| bits.div_ceil(32));
                vec![(x, passed.saturating_add(below)), (y, EXACT)]
            }
            _ => vec![],
        };
        let exact = || spec.arguments(id).into_iter().map(|x| (x, EXACT)).collect();
        for (x, demand) in if demands.is_empty() { exact() } else { demands } {
            self.needed[x.0] = self.needed[x.0].max(demand);
        }
        Ok(())
    }
}

/// The range of an integer operand. `words` is N in 32-bit words.
fn operand_range(spec: &Spec, index: usize, words: usize) -> Range {
    let words = match &spec.operands[index].shape {
        Shape::Bool => return Range::new(0, 1),
        Shape::Word => 1,
        Shape::Limbs(length) => spec.words(length).unwrap_or(words),
        Shape::Prepared => words,
    };
    let is_modulus = spec.modulus == Some(Modulus::Operand(index));
    Range::new(u32::from(is_modulus), Range::of_bits(32 * words).high)
}

/// The range of `x / y` for unsigned values, which is 0 if `y` is.
pub fn quotient_range(x: &Range, y: &Range) -> Range {
    if y.low.is_positive() {
        Range::new(&x.low / &y.high, &x.high / &y.low)
    } else {
        Range::new(
            0,
            if y.high.is_zero() {
                BigInt::zero()
            } else {
                x.high.clone()
            },
        )
    }
}

/// The range of `x % y` for unsigned values, which is `x` if `y` is 0.
pub fn remainder_range(x: &Range, y: &Range) -> Range {
    match x.constant().zip(y.constant()) {
        _ if y.low.is_zero() => Range::new(0, x.high.clone()),
        Some((x, y)) => Range::point(x % y),
        None => Range::new(0, x.high.clone().min(&y.high - 1)),
    }
}

fn too_wide(spec: &Spec, id: NodeId) -> Error {
    let message = format!(
        "this step is wider than {WIDEST_STEP} limbs; declare narrower operands, or mask it with `&`"
    );
    Error::new(spec.node(id).span, message)
}
