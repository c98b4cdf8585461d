//! Rows on which carries go wrong, and which a kernel accepts. They are the same on every run.

use carry_chain_syntax::{Binary, Kind, Modulus, NodeId, Op, Spec, Unary};
use fastrand::Rng;
use num_bigint::BigUint;

use crate::kernel::program::Layout;

/// Enough for several windows, and to cross from one limb to the next.
const EXPONENT_BITS: u64 = 64;

/// How the numbers of a row are drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Uniform,
    Largest,
    Zero,
    /// Most limbs are 0, 1 or all ones.
    Awkward,
    /// The same, and every operand starts with the same limbs.
    Equal,
    /// One limb is small, and the rest are 0.
    Sparse,
    /// Each number has a style of its own.
    Mixed,
}

/// There may be time for only a few rows, so the most telling come first.
const FIRST_STYLES: [Style; 4] = [Style::Uniform, Style::Largest, Style::Awkward, Style::Zero];
const LATER_STYLES: [Style; 5] = [
    Style::Equal,
    Style::Mixed,
    Style::Awkward,
    Style::Sparse,
    Style::Mixed,
];

/// A source of rows, each with a number for each operand, as [`Spec::evaluate`] takes them.
pub(crate) struct Draw<'a> {
    spec: &'a Spec,
    layout: &'a Layout,
    /// What each scalar of each operand is below, whatever the modulus.
    limits: Vec<BigUint>,
    /// Bits in each scalar of each operand.
    widths: Vec<usize>,
    rng: Rng,
    rows_drawn: usize,
}

impl<'a> Draw<'a> {
    /// Exponents are short, and the counts of loops are at most `most_passes`.
    pub fn new(spec: &'a Spec, layout: &'a Layout, most_passes: u32) -> Self {
        let widths = Vec::from_iter(
            spec.operand_columns()
                .iter()
                .map(|column| column.value.bits),
        );
        let exponents = spec.nodes.iter().filter_map(|node| match node.op {
            Op::Binary(Binary::Power, _, exponent) => Some(exponent),
            _ => None,
        });
        let is_exponent = operands_that_size(spec, exponents.collect());
        let is_count = operands_that_size(spec, spec.loops.iter().map(|each| each.count).collect());
        let limit = |index: usize| {
            let bits = spec.operands[index]
                .bits
                .map_or(widths[index] as u64, u64::from);
            let whole = power_of_two(bits);
            if spec.modulus == Some(Modulus::Operand(index)) {
                whole
            } else if is_count[index] {
                whole.min((most_passes + 1).into())
            } else if is_exponent[index] {
                whole.min(power_of_two(EXPONENT_BITS))
            } else {
                whole
            }
        };
        Self {
            spec,
            layout,
            limits: (0..spec.operands.len()).map(limit).collect(),
            widths,
            rng: Rng::with_seed(1),
            rows_drawn: 0,
        }
    }

    /// The next `count` rows, in which each shared operand has one value.
    pub fn group(&mut self, count: usize) -> Vec<Vec<BigUint>> {
        let styles = FIRST_STYLES
            .into_iter()
            .chain(LATER_STYLES.into_iter().cycle());
        let styles = Vec::from_iter(styles.skip(self.rows_drawn).take(count));
        self.rows_drawn += count;
        let mut moduli = Vec::from_iter(styles.iter().map(|&style| self.modulus(style)));
        if matches!(self.spec.modulus, Some(Modulus::Operand(index)) if self.layout.shared[index]) {
            moduli = vec![moduli[0].clone(); count];
        }
        let least = moduli.iter().min().expect("a group has rows");

        let operands = self.spec.operands.len();
        let mut rows: Vec<Vec<BigUint>> = Vec::new();
        for (style, modulus) in styles.into_iter().zip(&moduli) {
            let seed = self.rng.u64(..);
            let operand = |index: usize| match (self.layout.shared[index], rows.first()) {
                _ if self.spec.modulus == Some(Modulus::Operand(index)) => modulus.clone(),
                (true, Some(first)) => first[index].clone(),
                (true, None) => self.operand(index, style, seed, least),
                (false, _) => self.operand(index, style, seed, modulus),
            };
            let row = (0..operands).map(operand).collect();
            rows.push(row);
        }
        rows
    }

    /// 0 if the spec has none.
    fn modulus(&mut self, style: Style) -> BigUint {
        let index = match &self.spec.modulus {
            None => return BigUint::ZERO,
            Some(Modulus::Constant(modulus)) => return modulus.clone(),
            Some(Modulus::Operand(index)) => *index,
        };
        // Under a small modulus, zeros would say nothing.
        let style = if style == Style::Zero {
            Style::Awkward
        } else {
            style
        };
        let mut modulus = below(&self.limits[index], style, &mut self.rng);
        let must_be_odd = self.spec.needs_odd_modulus() || self.layout.odd_modulus;
        if must_be_odd || style == Style::Uniform || modulus == BigUint::ZERO {
            modulus.set_bit(0, true);
        }
        modulus
    }

    /// `seed` is the row's.
    fn operand(&mut self, index: usize, style: Style, seed: u64, modulus: &BigUint) -> BigUint {
        let operand = &self.spec.operands[index];
        let width = self.widths[index];
        let mut bound = self.limits[index].clone();
        if operand.is_residue {
            bound = bound.min(modulus << u8::from(operand.lazy));
        }
        let scalar = |place: usize| {
            let value = match style {
                // Equal operands should meet both values of a flag.
                Style::Equal if width > 1 => below(&bound, style, &mut Rng::with_seed(seed)),
                _ => below(&bound, style, &mut self.rng),
            };
            value << (width * place)
        };
        (0..operand.count()).map(scalar).sum()
    }
}

/// A number below `bound`, which is not 0.
fn below(bound: &BigUint, style: Style, rng: &mut Rng) -> BigUint {
    let largest = bound - 1u32;
    let words = largest.iter_u32_digits().len().max(1);
    let number = match style {
        Style::Largest => return largest,
        Style::Zero => BigUint::ZERO,
        Style::Uniform => BigUint::new((0..words).map(|_| rng.u32(..)).collect()),
        Style::Awkward | Style::Equal => {
            BigUint::new((0..words).map(|_| awkward_word(rng)).collect())
        }
        Style::Sparse => BigUint::from(rng.u32(1..8)) << (32 * rng.usize(..words)),
        Style::Mixed => {
            let styles = [
                Style::Uniform,
                Style::Largest,
                Style::Zero,
                Style::Awkward,
                Style::Sparse,
            ];
            return below(bound, styles[rng.usize(..styles.len())], rng);
        }
    };
    // The low limbs stay as they were drawn.
    let number = number % power_of_two(largest.bits());
    if number < *bound {
        number
    } else {
        number - power_of_two(largest.bits() - 1)
    }
}

fn awkward_word(rng: &mut Rng) -> u32 {
    match rng.u8(..8) {
        0 | 1 => 0,
        2 => 1,
        3 | 4 => u32::MAX,
        5 => 1 << 31,
        _ => rng.u32(..),
    }
}

fn power_of_two(exponent: u64) -> BigUint {
    BigUint::from(1u32) << exponent
}

/// For each operand, whether a large value of it can make one of `nodes` large.
fn operands_that_size(spec: &Spec, mut nodes: Vec<NodeId>) -> Vec<bool> {
    let mut sizes = vec![false; spec.operands.len()];
    let mut is_seen = vec![false; spec.nodes.len()];
    let is_small =
        |id: NodeId| matches!(&spec.node(id).op, Op::Literal(value) if u8::try_from(value).is_ok());
    while let Some(id) = nodes.pop() {
        if std::mem::replace(&mut is_seen[id.0], true) || spec.node(id).kind == Kind::Bool {
            continue;
        }
        match spec.node(id).op {
            Op::Operand(index) | Op::Element(index, _) => sizes[index] = true,
            Op::Unary(Unary::BitLen | Unary::CountOnes | Unary::TrailingZeros, _) => {}
            Op::Binary(Binary::And | Binary::Min, x, y) if is_small(x) || is_small(y) => {}
            Op::Binary(Binary::Remainder, _, divisor) if is_small(divisor) => {}
            Op::InLoop(repeated, variable) => {
                let variable = spec.loops[repeated.0].variables[variable];
                nodes.extend([variable.initial, variable.next]);
            }
            _ => nodes.extend(spec.arguments(id)),
        }
    }
    sizes
}
