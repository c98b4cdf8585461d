//! Judges a spec by interval arithmetic: what each step can be, and how much of it is needed.
//!
//! A symbolic length counts as its greatest value, so each range holds whatever the lengths.

mod demand;
pub mod limits;
mod range;
pub mod secrets;
pub mod uses;
mod width;

pub use range::{Range, capped, power_of_two, words_in, words_of};
pub use width::{Needed, Width};

use carry_chain_syntax::{
    Binary, Error, Kind, MAX_LIMBS, Modulus, Node, NodeId, Op, Shape, Spec, Unary,
};
use num_bigint::BigInt;

/// The most words in one step, after trimming.
pub const WIDEST_STEP: usize = 4096;

/// Beside a symbolic length, a range of more words than this is taken to depend on the length.
const WIDEST_OWN_RANGE: usize = 64;

/// The most words in the ranges of all steps together, which is 256 MiB for their two ends.
const MOST_RANGE_WORDS: usize = 1 << 25;

/// What is known of an integer.
#[derive(Clone, Debug)]
enum Interval {
    Bounded(Range),
    /// Too wide to write down. Its low words can still be computed.
    Huge,
    /// Comes from the `<<` or the power at this node, whose count is known only at run time.
    Unbounded(NodeId),
    /// It is a `bool` or a residue.
    NoInteger,
}

/// Facts about each node, by its index.
pub struct Analysis<'a> {
    spec: &'a Spec,
    intervals: Vec<Interval>,
    /// How many of an integer's low words its users read, or `None` for all.
    needed: Vec<Option<Width>>,
    /// N
    pub width: Width,
    is_symbolic: bool,
}

impl<'a> Analysis<'a> {
    /// Checks signs and widths.
    pub fn new(spec: &'a Spec) -> Result<Self, Error> {
        let mut analysis = Self {
            spec,
            intervals: Vec::new(),
            needed: vec![Some(0.into()); spec.nodes.len()],
            width: Width::of(spec, &spec.limbs),
            is_symbolic: !spec.symbols.is_empty(),
        };
        // Room for eight factors of the greatest symbolic length.
        let widest = if analysis.is_symbolic {
            8 * MAX_LIMBS as usize * (spec.limb_bits as usize / 32)
        } else {
            2 * WIDEST_STEP
        };
        let mut range_words = 0;
        for (index, node) in spec.nodes.iter().enumerate() {
            let id = NodeId(index);
            let interval = match analysis.interval(id)? {
                _ if node.kind != Kind::Integer => Interval::NoInteger,
                Interval::Bounded(range) if range.words() > widest => Interval::Huge,
                interval => interval,
            };
            analysis.intervals.push(interval);
            range_words += analysis.range(id).map_or(0, Range::words);
            if range_words > MOST_RANGE_WORDS {
                let advice = "wrap them with `let mut`, or use a `for` loop";
                let message =
                    format!("the steps up to here are too many for their width: {advice}");
                return Err(analysis.error(id, message));
            }
        }
        if spec.carry_out {
            analysis.check_carry(spec.results[0])?;
        }
        analysis.find_demands()?;
        Ok(analysis)
    }

    /// Refuses a `carry_out` that can never be true because a `let mut` has dropped the carry.
    fn check_carry(&self, result: NodeId) -> Result<(), Error> {
        self.finite(result, "`carry_out`")?;
        let all = Self::all_of(&self.width, self.spec.signed);
        let fits = |id| self.range(id).is_some_and(|range| range.union(&all) == all);
        let drops_carry = |node: &&Node| matches!(node.op, Op::Unary(Unary::Wrap, x) if !fits(x));
        match self.spec.nodes.iter().find(drops_carry) {
            Some(wrap) if fits(result) => Err(Error::new(
                wrap.span,
                "a `let mut` wraps to N limbs here, so `carry_out` can never be true: build the \
                 result with `let`, which is exact, or raise N and compare the result",
            )),
            _ => Ok(()),
        }
    }

    pub fn needed(&self, id: NodeId) -> Needed<'_> {
        self.needed[id.0].as_ref()
    }

    /// How many words to compute of an integer that wraps to N limbs.
    pub fn wrapped_width(&self, id: NodeId) -> Width {
        let fewer = self
            .needed(id)
            .filter(|needed| needed.is_at_most(&self.width));
        fewer.unwrap_or(&self.width).max(&1.into())
    }

    /// The range of an integer whose width does not grow with a symbolic length.
    pub fn own_range(&self, id: NodeId) -> Option<&Range> {
        (self.range(id)).filter(|range| !self.is_symbolic || range.words() <= WIDEST_OWN_RANGE)
    }

    /// Refuses a value that `user` cannot have whole. A symbolic one needs no range for that.
    fn finite(&self, id: NodeId, user: &str) -> Result<(), Error> {
        match self.intervals[id.0] {
            Interval::Huge if self.is_symbolic => Ok(()),
            _ => self.bounded(id, user).map(drop),
        }
    }

    /// Everything that `width` can hold.
    fn all_of(width: &Width, signed: bool) -> Range {
        let bits = 32 * width.at(MAX_LIMBS as usize);
        Range::of_integer(bits, signed)
    }

    /// The range of `x` wrapped to N limbs.
    fn wrap(&self, x: &Range, signed: bool) -> Range {
        let least = 32 * self.width.at(1);
        let all = Self::all_of(&self.width, signed);
        let fits = x.magnitude_bits() + usize::from(signed) <= least && (signed || !x.is_signed());
        match self.width.known() {
            Some(_) if !signed => x.wrap(least),
            _ if fits => x.clone(),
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
    fn bounded(&self, id: NodeId, user: &str) -> Result<&Range, Error> {
        match &self.intervals[id.0] {
            Interval::Bounded(range) => Ok(range),
            Interval::Huge => Err(too_wide(self.spec, id)),
            Interval::NoInteger => unreachable!("{user} takes an integer"),
            Interval::Unbounded(source) => {
                let what = match self.spec.node(*source).op {
                    Op::Binary(Binary::ShiftLeft, ..) => "a run-time `<<`",
                    _ => "a power by a run-time exponent",
                };
                let advice = "mask it with `&`, or wrap it to N limbs with `let mut`";
                let message = format!("{what} has no bound, so it cannot feed {user}");
                Err(self.error(*source, format!("{message}; {advice}")))
            }
        }
    }

    fn error(&self, id: NodeId, message: impl Into<String>) -> Error {
        Error::new(self.spec.node(id).span, message)
    }

    /// The range of an argument of `user` that may not be negative.
    fn unsigned(&self, id: NodeId, user: &str) -> Result<&Range, Error> {
        let message = || format!("this can be negative, which {user} does not take; use `.max(0)`");
        let range = Some(self.bounded(id, user)?).filter(|range| !range.is_signed());
        range.ok_or_else(|| self.error(id, message()))
    }

    fn interval(&self, id: NodeId) -> Result<Interval, Error> {
        let spec = self.spec;
        let node = self.spec.node(id);
        let any = || Self::all_of(&self.width, spec.signed);
        Ok(Interval::Bounded(match node.op {
            Op::Unary(op, x) => return self.unary(op, x),
            Op::Binary(op, x, y) if spec.node(y).kind == Kind::Integer => {
                return self.binary(id, op, x, y);
            }
            Op::AfterLoop(looped, _) => {
                let count = spec.loops[looped.0].count;
                let message = "a loop's count must be below 2^32; use a `u32` operand or `.min()`";
                if self.unsigned(count, "a loop's count")?.words() > 1 {
                    return Err(self.error(count, message));
                }
                any()
            }
            _ if node.kind != Kind::Integer => any(),
            Op::Literal(ref value) => Range::point(value.clone()),
            Op::Operand(index) | Op::Element(index, _) => operand_range(spec, index),
            Op::Lookup(table, _) => Range::of(&spec.tables[table]),
            Op::LoopIndex(looped) => match self.intervals.get(spec.loops[looped.0].count.0) {
                Some(Interval::Bounded(count)) => Range::new(0, (&count.high - 1u8).max(0.into())),
                _ => Range::of_bits(32),
            },
            Op::Select(_, x, y) => return Ok(self.combine(x, y, Range::union)),
            Op::InLoop(..) | Op::Binary(..) => any(),
            Op::Member(_) | Op::Coefficient(..) => unreachable!("these give no integer"),
            Op::Entry { table, .. } => operand_range(spec, table),
            Op::Length(_) => Range::of_bits(32),
        }))
    }

    fn combine(&self, x: NodeId, y: NodeId, op: impl FnOnce(&Range, &Range) -> Range) -> Interval {
        match (&self.intervals[x.0], &self.intervals[y.0]) {
            (Interval::Bounded(x), Interval::Bounded(y)) => Interval::Bounded(op(x, y)),
            (Interval::Unbounded(source), _) | (_, Interval::Unbounded(source)) => {
                Interval::Unbounded(*source)
            }
            _ => Interval::Huge,
        }
    }

    fn unary(&self, op: Unary, x: NodeId) -> Result<Interval, Error> {
        let bits = |user| Ok(Range::new(0, self.unsigned(x, user)?.magnitude_bits()));
        let spec = self.spec;
        let any = Self::all_of(&self.width, self.spec.signed);
        Ok(Interval::Bounded(match op {
            Unary::FromBool => Range::new(0, 1),
            Unary::Integer => Range::new(0, greatest_modulus(spec) - 1),
            _ if spec.node(x).kind != Kind::Integer => any,
            Unary::Negate => return Ok(self.combine(x, x, |x, _| x.negate())),
            Unary::Not => return Ok(self.combine(x, x, |x, _| x.not())),
            Unary::Wrap => self.range(x).map_or(any, |x| self.wrap(x, spec.signed)),
            Unary::BitLen => bits("`.bit_len()`")?,
            Unary::CountOnes => bits("`.count_ones()`")?,
            Unary::TrailingZeros => bits("`.trailing_zeros()`")?,
            Unary::Isqrt => {
                let x = self.unsigned(x, "`.isqrt()`")?;
                Range::new(x.low.sqrt(), x.high.sqrt())
            }
            _ => self.bounded(x, "`residue()`").map(|_| any)?,
        }))
    }

    fn binary(&self, id: NodeId, op: Binary, x: NodeId, y: NodeId) -> Result<Interval, Error> {
        let whole = |user| Ok((self.bounded(x, user)?, self.bounded(y, user)?));
        let unsigned = |user| Ok((self.unsigned(x, user)?, self.unsigned(y, user)?));
        let count = || self.unsigned(y, "a shift's count");
        // A value that is not negative bounds anything that it is `&`-ed with.
        let mask = |id| self.range(id).filter(|range| !range.is_signed());
        Ok(Interval::Bounded(match op {
            Binary::Add => return Ok(self.combine(x, y, Range::add)),
            Binary::Subtract => return Ok(self.combine(x, y, |x, y| x.add(&y.negate()))),
            Binary::Multiply if x == y => return Ok(self.combine(x, y, |x, _| x.square())),
            Binary::Multiply => return Ok(self.combine(x, y, Range::multiply)),
            Binary::Or => return Ok(self.combine(x, y, Range::or)),
            Binary::Xor => return Ok(self.combine(x, y, Range::xor)),
            Binary::And => match (self.combine(x, y, Range::and), mask(x).or(mask(y))) {
                (Interval::Bounded(range), _) => range,
                (_, Some(mask)) => Range::new(0, mask.high.clone()),
                (unbounded, None) => return Ok(unbounded),
            },
            Binary::ShiftLeft => {
                // Past this cap the range is `Huge` or 0, whatever the count.
                let bits = (count()?.constant()).map(|bits| capped(bits).min(128 * WIDEST_STEP));
                let shifted = |bits| self.combine(x, x, |x, _| x.shift_left(bits));
                return Ok(bits.map_or(Interval::Unbounded(id), shifted));
            }
            Binary::ShiftRight => match (count()?.constant(), &self.intervals[x.0]) {
                (Some(_), Interval::Huge) => return Ok(Interval::Huge),
                _ => self.bounded(x, "`>>`")?.shift_right_by(count()?),
            },
            Binary::Equal | Binary::Less => {
                self.finite(x, "a comparison")?;
                self.finite(y, "a comparison").map(|()| Range::new(0, 1))?
            }
            Binary::Min => whole("`.min()`").map(|(x, y)| x.min(y))?,
            Binary::Max => whole("`.max()`").map(|(x, y)| x.max(y))?,
            Binary::Divide => unsigned("`/`").map(|(x, y)| x.quotient(y))?,
            Binary::Remainder => unsigned("`%`").map(|(x, y)| x.remainder(y))?,
            Binary::Gcd => unsigned("`.gcd()`").map(|(x, y)| Range::new(0, x.union(y).high))?,
            Binary::WrappingPower => {
                self.unsigned(y, "an exponent")?;
                return Ok(Interval::Unbounded(id));
            }
            Binary::Power => self.unsigned(y, "an exponent")?.clone(),
        }))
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
    let all = match operand.bits {
        Some(bits) => Range::of_bits(bits as usize),
        None => all,
    };
    if spec.modulus == Some(Modulus::Operand(index)) {
        Range::new(1, all.high)
    } else {
        all
    }
}

fn greatest_modulus(spec: &Spec) -> BigInt {
    match &spec.modulus {
        Some(Modulus::Constant(modulus)) => modulus.clone().into(),
        Some(Modulus::Operand(index)) => operand_range(spec, *index).high,
        None => unreachable!("only a spec with a modulus has residues"),
    }
}

pub fn too_wide(spec: &Spec, id: NodeId) -> Error {
    let message = format!(
        "this step is wider than {WIDEST_STEP} limbs; declare narrower operands, or mask it with `&`"
    );
    Error::new(spec.node(id).span, message)
}
