//! The tensor cores, and the loads and stores of their fragments.

use super::Explainer;
use crate::instruction::{Kind, Operand};

/// Each shape of `IMMA` on bytes, with its M, N and K.
const SHAPES: [(&str, [u32; 3]); 3] = [
    ("8816", [8, 8, 16]),
    ("16816", [16, 8, 16]),
    ("16832", [16, 8, 32]),
];

/// The M, N and K of a suffix such as `64x16x32`.
pub fn dimensions(suffix: &str) -> Option<[u32; 3]> {
    let lengths = suffix.split('x').map(|length| length.parse::<u16>().ok());
    let lengths: Vec<_> = lengths
        .map(|length| length.map(u32::from))
        .collect::<Option<_>>()?;
    lengths
        .try_into()
        .ok()
        .filter(|&[m, n, _]: &[u32; 3]| m == 64 && n <= 256)
}

impl Explainer<'_> {
    /// The registers of a matrix, without the layout that is written after them.
    fn fragment(&mut self, operand: &Operand, words: u32) -> String {
        let mut operand = operand.clone();
        operand.suffixes.clear();
        self.value(&operand, words)
    }

    /// How many 8 by 8 matrices `LDSM` or `STSM` moves, and that in words.
    fn matrices(&self) -> (u32, String) {
        let count = self.instruction.look_up(&[("2", 2), ("4", 4)]).unwrap_or(1);
        let noun = if count == 1 { "matrix" } else { "matrices" };
        (count, format!("{count} {noun} of 8 by 8 halfwords"))
    }
}

pub fn product(e: &mut Explainer) -> Option<String> {
    let [d, a, b, c] = &e.instruction.operands[..] else {
        return None;
    };
    let [m, n, k] = e
        .instruction
        .look_up(&SHAPES)
        .filter(|_| e.has("U8") || e.has("S8"))?;
    let (a, b) = (e.fragment(a, m * k / 128), e.fragment(b, n * k / 128));
    let value = super::text::sum([format!("{a} * {b}"), e.fragment(c, m * n / 32)]);
    let shape = format!(", as matrices across the warp: {m} by {k} bytes times {k} by {n}");
    Some(e.assign(d, m * n / 32, &value) + &shape)
}

/// `IGMMA`. A run of four uniform registers holds the descriptors of A and B.
pub fn warpgroup_product(e: &mut Explainer) -> Option<String> {
    let mut suffixes = e.instruction.suffixes.iter();
    let [m, n, k] = suffixes.find_map(|suffix| dimensions(suffix))?;
    let (d, sources) = e.instruction.operands.split_first()?;
    let (a, sources) = sources.split_at_checked(sources.first()?.register().is_some().into())?;
    let [descriptors, c, rest @ ..] = sources else {
        return None;
    };
    let Kind::Indexed { indices, .. } = &descriptors.kind else {
        return None;
    };
    let first = Operand::parse(indices.first()?).register()?;
    let mut described = |skipped: u32| {
        let pair = first.span(skipped + 1).next_back()?;
        Some(format!("(the matrix that {} describes)", e.read(pair, 2)))
    };
    let (b, described) = (described(2)?, described(0)?);
    let a = a.first().map_or(described, |a| e.fragment(a, 4));
    let addend = match rest.iter().find(|operand| operand.is_predicate()) {
        Some(adds) if adds.truth() == Some(false) => "0".into(),
        Some(adds) if adds.truth().is_none() => {
            format!("({} ? {} : 0)", e.value(adds, 1), e.fragment(c, n / 2))
        }
        _ => e.fragment(c, n / 2),
    };
    let sum = e.assign(d, n / 2, &super::text::sum([format!("{a} * {b}"), addend]));
    Some(format!(
        "starts {sum}, across four warps: {m} by {k} bytes times {k} by {n}"
    ))
}

pub fn load(e: &mut Explainer) -> Option<String> {
    let [d, address] = &e.instruction.operands[..] else {
        return None;
    };
    let ((words, matrices), place) = (e.matrices(), e.place(address)?);
    Some(e.assign(
        d,
        words,
        &format!("{matrices}, with a row for each lane's {place}"),
    ))
}

pub fn store(e: &mut Explainer) -> Option<String> {
    let [address, value] = &e.instruction.operands[..] else {
        return None;
    };
    let ((words, matrices), place) = (e.matrices(), e.place(address)?);
    let value = e.value(value, words);
    Some(format!(
        "stores {value} as {matrices}, with a row for each lane's {place}"
    ))
}
