//! The layout in which several rows share one inversion, by Montgomery's trick (Speeding the Pollard and
//! elliptic curve methods of factorization, 1987).
//!
//! A holder goes up its rows and multiplies all that they invert, keeping each product so far. It
//! inverts the last. Then it goes back down: the inverse of a product, times the product before it, is
//! the inverse of the last factor. That is three products for each inverse. A zero is left out, and
//! gives 0. An extension has been taken apart by then, so what is shared is the inverse of a norm.

use super::column::Column;
use super::frame::{Failure, Frame};
use super::inputs::{Operands, row_past};
use super::seat::Seat;
use crate::analysis::power_of_two;
use crate::function::{Function, Own};
use crate::ir::{Array, Builder, Index, Scope, Special, Word};
use crate::limbs::lanes::{self, Share};
use crate::limbs::{Integer, Number, Parts};
use crate::machine::BLOCK;
use crate::machine::tuned::across::{MOST_PREFIX_WORDS, MOST_SHARING_ROWS};
use crate::schedule::{Holder, Refusal, Schedule, Staging};
use carry_chain_syntax::modular::is_prime;
use carry_chain_syntax::{Binary, Error, Kind, Modulus, NodeId, Nodes, Op, Spec, Splice, Unary};
use num_bigint::BigInt;

const WAY: &str = "one inversion for several rows";

/// The parts of the trick. Each has the spec's operands, and then those that are named here.
struct Formulas {
    /// 1.
    one: Spec,
    /// From the product so far, that with this row's factors.
    up: Spec,
    /// From a product, its inverse.
    invert: Spec,
    /// From the product before this row and the inverse of that after it: the row's results, with the
    /// inverse of the product before it after them.
    down: Spec,
}

/// For each node, whether it is an inverse that rows can share: one outside all loops, of a value
/// that is made from no other.
fn shared_inverses(spec: &Spec) -> Vec<bool> {
    let follows_one = spec.dependents(|node| matches!(node.op, Op::Unary(Unary::Inverse, _)));
    let nodes = spec.nodes.iter();
    let is_shared = nodes.map(|node| match node.op {
        Op::Unary(Unary::Inverse, x) => node.scope.is_none() && !follows_one[x.0],
        _ => false,
    });
    is_shared.collect()
}

fn refusal(spec: &Spec) -> Option<Refusal> {
    match &spec.modulus {
        Some(Modulus::Constant(modulus)) if is_prime(modulus) => None,
        _ => Some(Refusal::new(WAY, "the modulus is not a constant prime")),
    }
}

/// The schedules that share inversions, each made from one of the `others`.
pub fn offered(
    spec: &Spec,
    others: &[Result<Schedule, Refusal>],
) -> Vec<Result<Schedule, Refusal>> {
    if !shared_inverses(spec).contains(&true) {
        return Vec::new();
    } else if let Some(refusal) = refusal(spec) {
        return vec![Err(refusal)];
    }
    let radix = spec.words(&spec.limbs).expect("its lengths are literals");
    let mut offered = Vec::new();
    for other in others.iter().flatten() {
        if other.uses_tensor_cores() || !matches!(other.staging, Staging::Direct { .. }) {
            continue;
        }
        let own_words = match other.holder {
            Holder::Thread => radix,
            Holder::Lanes { count, words } => {
                let share = Share::of(radix, count as usize * words);
                share.blocks * words + share.common
            }
        };
        // Fewer rows leave more blocks, for a batch that would not fill the GPU.
        let most = (MOST_PREFIX_WORDS / own_words).min(MOST_SHARING_ROWS) as u32;
        for rows in [most / 4, most].into_iter().filter(|&rows| rows >= 2) {
            let staging = Staging::SharedInverse { rows };
            offered.push(Ok(Schedule { staging, ..*other }));
        }
    }
    offered
}

/// Runs `spec` on `rows` rows in each holder, which lie a block's holders apart.
pub fn lay_out(
    frame: &Frame,
    spec: &Spec,
    operands: &Operands,
    schedule: &Schedule,
    rows: u32,
) -> Result<(), Failure> {
    if let Some(refusal) = refusal(spec) {
        return Err(Failure::Schedule(refusal));
    }
    // The spec may compile where these do not, as when an inverse is public and others are secret.
    let refuse = |error: Error| Failure::Schedule(Refusal::new(WAY, error.message));
    let formulas = Formulas::of(spec).map_err(refuse)?;
    share(frame, &formulas, operands, schedule, rows).map_err(refuse)
}

fn share(
    frame: &Frame,
    formulas: &Formulas,
    operands: &Operands,
    schedule: &Schedule,
    rows: u32,
) -> Result<(), Error> {
    let b = frame.b;
    let holders = BLOCK / schedule.lanes();
    let thread = b.special(Special::Thread, BLOCK - 1);
    let holder = b.shift_right(thread, schedule.lanes().ilog2());
    let seat = Seat::new(b, schedule.holder, thread);
    let first = frame.row_or_exit((rows * holders).into(), Word::ZERO);
    let count = frame.rows_from(first, rows * holders);
    let passes = b.shift_right(b.past(count, holders as usize - 1), holders.ilog2());

    operands.offer_tables(b, schedule.holder, None);
    let run = operands.run(b, seat, first);
    let set_up = Function::set_up(b, &formulas.down, schedule, &run.fixed())?;
    let apply = |formula: &Spec, row: &[Own], residues: &[&[Word]]| {
        let mut operands = run.complete(row);
        operands.extend(residues.iter().map(|words| vec![words.to_vec()]));
        set_up.beside(b, formula, schedule)?.apply(b, &operands)
    };
    let load = |pass: Word| {
        let offset = b.element(holder, pass, holders as usize);
        let exists = b.less(offset, count);
        let row = run.load(offset, exists);
        let row = in_range(b, &formulas.one, &operands.columns, schedule.holder, row);
        (row, offset, exists)
    };

    let one = apply(&formulas.one, &[], &[])?.remove(0).remove(0);
    let words = one.len();
    let products = b.array(Array::Scratch((rows as usize * words).into()));
    let running = Vec::from_iter(one.iter().map(|&word| b.variable(word)));
    let read = || Vec::from_iter(running.iter().map(|&variable| b.read(variable)));
    let write = |residue: &Own| {
        for (&variable, &word) in running.iter().zip(&residue[0]) {
            b.write(variable, word);
        }
    };
    b.repeat_about(rows as usize, passes, |pass| {
        let (row, ..) = load(pass);
        let before = read();
        b.store_all(products, Index::from(pass) * words, &before);
        apply(&formulas.up, &row, &[&before]).map(|results| write(&results[0]))
    })?;
    write(&apply(&formulas.invert, &[], &[&read()])?[0]);

    let starts = Vec::from_iter(frame.results.iter().map(|x| frame.pointer(x, first)));
    b.repeat_about(rows as usize, passes, |done| {
        let pass = b.wrapping_subtract(passes, b.past(done, 1));
        let (row, offset, exists) = load(pass);
        let before = b.load_all(products, Index::from(pass) * words, words);
        let mut results = apply(&formulas.down, &row, &[&before, &read()])?;
        write(&results.remove(formulas.down.outputs.len() - 1));
        if schedule.holder != Holder::Thread {
            // A result may be the array of an operand, which all lanes must have read.
            b.barrier(Scope::Warp);
        }
        let storing = seat.only_if(b, exists);
        for ((column, &start), own) in frame.results.iter().zip(&starts).zip(&results) {
            storing.store(b, column, row_past(b, column, start, offset), own);
        }
        Ok(())
    })
}

/// `row`, with 0 for each number that is out of range. Unchecked, one would spoil the other rows.
fn in_range(
    b: &Builder,
    spec: &Spec,
    columns: &[Column],
    holder: Holder,
    mut row: Vec<Own>,
) -> Vec<Own> {
    let Some(Modulus::Constant(prime)) = &spec.modulus else {
        unreachable!("no other modulus shares inversions");
    };
    for ((operand, column), own) in spec.operands.iter().zip(columns).zip(&mut row) {
        let of_residue =
            (operand.is_residue).then(|| BigInt::from(prime << u8::from(operand.lazy)));
        let of_bits = operand.bits.map(|bits| power_of_two(bits as usize));
        let Some(bound) = of_residue.into_iter().chain(of_bits).min() else {
            continue;
        };
        for words in own {
            let is_valid = match holder {
                Holder::Thread => is_below::<Number>(b, words, column, &bound),
                Holder::Lanes { .. } => is_below::<lanes::Number>(b, words, column, &bound),
            };
            for word in words {
                *word = b.and(*word, is_valid);
            }
        }
    }
    row
}

fn is_below<N: Integer>(b: &Builder, own: &[Word], column: &Column, bound: &BigInt) -> Word {
    let limbs = Parts::from_own(b, &own.to_vec().into(), &column.words.into());
    N::from_limbs(b, &limbs).is_less(b, &N::literal(bound.clone()))
}

impl Formulas {
    fn of(spec: &Spec) -> Result<Self, Error> {
        let is_shared = &shared_inverses(spec);

        let mut one = Splice::of(spec);
        let literal = one.nodes.literal(1, Kind::Residue);

        let mut up = Splice::of(spec);
        let mut product = up.residue_operand("product");
        for x in inverted(&mut up, is_shared)? {
            let factor = unless_zero(&mut up.nodes, x, 1, x);
            product = up.nodes.binary(Binary::Multiply, product, factor);
        }

        let mut invert = Splice::of(spec);
        let last = invert.residue_operand("product");
        let inverse = invert.nodes.unary(Unary::Inverse, last);

        Ok(Self {
            one: one.finish(None, &[literal]),
            up: up.finish(None, &[product]),
            invert: invert.finish(None, &[inverse]),
            down: Self::down(spec, is_shared)?,
        })
    }

    fn down(spec: &Spec, is_shared: &[bool]) -> Result<Spec, Error> {
        let mut down = Splice::of(spec);
        let mut product = down.residue_operand("product");
        let mut inverse = down.residue_operand("inverse");
        let values = inverted(&mut down, is_shared)?;
        let nodes = &mut down.nodes;
        let mut steps = Vec::new();
        for x in values {
            let factor = unless_zero(nodes, x, 1, x);
            steps.push((x, factor, product));
            product = nodes.binary(Binary::Multiply, product, factor);
        }
        // The last of them comes first.
        let mut inverses = Vec::new();
        for (x, factor, before) in steps.into_iter().rev() {
            let own = nodes.binary(Binary::Multiply, inverse, before);
            inverses.push(unless_zero(nodes, x, 0, own));
            inverse = nodes.binary(Binary::Multiply, inverse, factor);
        }
        let results = down.copy(&mut |_, id, _| is_shared[id.0].then(|| inverses.pop())?)?;
        Ok(down.finish(Some(&results), &[inverse]))
    }
}

/// Copies the old formula, and gives the argument of each inverse that `is_shared`.
fn inverted(splice: &mut Splice, is_shared: &[bool]) -> Result<Vec<NodeId>, Error> {
    let mut values = Vec::new();
    splice.copy(&mut |_, id, op| {
        if let (true, &Op::Unary(_, x)) = (is_shared[id.0], op) {
            values.push(x);
        }
        None
    })?;
    Ok(values)
}

/// `if x == 0 { constant } else { otherwise }`
fn unless_zero(nodes: &mut Nodes, x: NodeId, constant: u32, otherwise: NodeId) -> NodeId {
    let zero = nodes.literal(0, Kind::Residue);
    let is_zero = nodes.binary(Binary::Equal, x, zero);
    let constant = nodes.literal(constant, Kind::Residue);
    nodes.select(is_zero, constant, otherwise)
}
