//! Judges a spec by interval arithmetic: what each step can be, and how much of it is needed.
//!
//! A symbolic length counts as its greatest value, so each range holds whatever the lengths.

mod demand;
pub mod limits;
pub mod range;
pub mod secrets;
pub mod uses;
pub mod width;

use carry_chain_syntax::{Binary, Error, Kind, MAX_LIMBS, Modulus, NodeId, Op, Shape, Spec, Unary};
use num_bigint::BigInt;
use range::{Range, capped};
use width::{Needed, Width};

/// The most words in one step, after trimming.
pub const WIDEST_STEP: usize = 4096;

/// Beside a symbolic length, a range of more words than this is taken to depend on the length.
const WIDEST_OWN_RANGE: usize = 64;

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
    /// How many of an integer's low words its users read, or `None` for all.
    needed: Vec<Option<Width>>,
    /// N
    pub width: Width,
    is_symbolic: bool,
}

impl Analysis {
    /// Checks signs and widths.
    pub fn new(spec: &Spec) -> Result<Self, Error> {
        let mut analysis = Self {
            intervals: Vec::new(),
            needed: vec![Some(0.into()); spec.nodes.len()],
            width: Width::of(spec, &spec.limbs),
            is_symbolic: !spec.symbols.is_empty(),
        };
        // Room for eight factors of the greatest symbolic length.
        let widest = match analysis.is_symbolic {
            true => 8 * MAX_LIMBS as usize * (spec.limb_bits as usize / 32),
            false => 2 * WIDEST_STEP,
        };
        for index in 0..spec.nodes.len() {
            let interval = match analysis.interval(spec, NodeId(index))? {
                Interval::Bounded(range) if range.words() > widest => Interval::Huge,
                interval => interval,
            };
            analysis.intervals.push(interval);
        }
        if spec.carry_out {
            analysis.finite(spec, spec.results[0], "`carry_out`")?;
        }
        analysis.find_demands(spec)?;
        Ok(analysis)
    }

    pub fn needed(&self, id: NodeId) -> Needed<'_> {
        self.needed[id.0].as_ref()
    }

    /// The range of an integer whose width does not grow with a symbolic length.
    pub fn own_range(&self, id: NodeId) -> Option<&Range> {
        (self.range(id)).filter(|range| !self.is_symbolic || range.words() <= WIDEST_OWN_RANGE)
    }

    /// Refuses a value that `user` cannot have whole. A symbolic one needs no range for that.
    fn finite(&self, spec: &Spec, id: NodeId, user: &str) -> Result<(), Error> {
        match self.intervals[id.0] {
            Interval::Huge if self.is_symbolic => Ok(()),
            _ => self.bounded(spec, id, user).map(drop),
        }
    }

    /// Everything that `width` can hold.
    fn all_of(width: &Width, signed: bool) -> Range {
        let bits = 32 * width.at(MAX_LIMBS as usize);
        [Range::of_bits, Range::of_signed_bits][usize::from(signed)](bits)
    }

    /// The range of `x` wrapped to N limbs.
    fn wrap(&self, x: &Range, signed: bool) -> Range {
        let (least, all) = (32 * self.width.at(1), Self::all_of(&self.width, signed));
        match self.width.known() {
            Some(_) if !signed => x.wrap(least),
            _ if x.magnitude_bits() + usize::from(signed) <= least
                && (signed || !x.is_signed()) =>
            {
                x.clone()
            }
            _ => all,
        }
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

    fn interval(&self, spec: &Spec, id: NodeId) -> Result<Interval, Error> {
        let (node, any) = (spec.node(id), || Self::all_of(&self.width, spec.signed));
        let range = match node.op {
            Op::Unary(op, x) => return self.unary(spec, op, x),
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
                any()
            }
            _ if node.kind != Kind::Integer => any(),
            Op::Literal(ref value) => Range::point(value.clone()),
            Op::Operand(index) | Op::Element(index, _) => operand_range(spec, index),
            Op::Lookup(table, _) => range_of(&spec.tables[table]),
            Op::LoopIndex(looped) => match self.intervals.get(spec.loops[looped.0].count.0) {
                Some(Interval::Bounded(count)) => {
                    Range::new(0, count.high.clone().max(1.into()) - 1)
                }
                _ => Range::of_bits(32),
            },
            Op::Select(_, x, y) => return Ok(self.combine(x, y, Range::union)),
            Op::InLoop(..) | Op::Binary(..) => any(),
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

    fn unary(&self, spec: &Spec, op: Unary, x: NodeId) -> Result<Interval, Error> {
        let bits = |user| {
            self.unsigned(spec, x, user)
                .map(|x| Range::new(0, x.magnitude_bits()))
        };
        let any = Self::all_of(&self.width, spec.signed);
        Ok(Interval::Bounded(match op {
            Unary::FromBool => Range::new(0, 1),
            _ if spec.node(x).kind != Kind::Integer => any,
            Unary::Negate => return Ok(self.combine(x, x, |x, _| x.negate())),
            Unary::Not => return Ok(self.combine(x, x, |x, _| x.not())),
            Unary::Wrap => self.range(x).map_or(any, |x| self.wrap(x, spec.signed)),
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
                self.bounded(spec, x, "`>>`")?.shift_right_by(count)
            }
            Binary::Equal | Binary::Less => {
                [x, y]
                    .into_iter()
                    .try_for_each(|x| self.finite(spec, x, "a comparison"))?;
                Range::new(0, 1)
            }
            Binary::Min => whole("`.min()`").map(|(x, y)| x.min(y))?,
            Binary::Max => whole("`.max()`").map(|(x, y)| x.max(y))?,
            Binary::Divide => unsigned("`/`").map(|(x, y)| x.quotient(y))?,
            Binary::Remainder => unsigned("`%`").map(|(x, y)| x.remainder(y))?,
            Binary::Gcd => unsigned("`.gcd()`").map(|(x, y)| Range::new(0, x.union(y).high))?,
            Binary::Power => self.unsigned(spec, y, "an exponent")?.clone(),
        }))
    }

    /// The range of a value that bounds anything that it is `&`-ed with.
    fn mask(&self, id: NodeId) -> Option<&Range> {
        self.range(id).filter(|range| !range.is_signed())
    }
}

/// The range of an integer operand, or of one element of it.
fn operand_range(spec: &Spec, index: usize) -> Range {
    let operand = &spec.operands[index];
    let all = match operand.element_shape() {
        Shape::Bool => Range::new(0, 1),
        Shape::Word => Analysis::all_of(&1.into(), operand.signed),
        Shape::Limbs(length) => Analysis::all_of(&Width::of(spec, &length), operand.signed),
        Shape::Prepared => Analysis::all_of(&Width::of(spec, &spec.limbs), false),
    };
    match spec.modulus == Some(Modulus::Operand(index)) {
        true => Range::new(1, all.high),
        false => all,
    }
}

/// The least range that holds all of `values`.
pub fn range_of(values: &[BigInt]) -> Range {
    let ends = [values.iter().min(), values.iter().max()];
    let [low, high] = ends.map(|end| end.cloned().unwrap_or_default());
    Range::new(low, high)
}

pub fn too_wide(spec: &Spec, id: NodeId) -> Error {
    let message = format!(
        "this step is wider than {WIDEST_STEP} limbs; declare narrower operands, or mask it with `&`"
    );
    Error::new(spec.node(id).span, message)
}
