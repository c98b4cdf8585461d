//! The kernel that finds the first row which reads outside a table.
//!
//! It is the row's formula with no results, so all that is left of it is what the indices need.

use super::build::Design;
use super::column::Source;
use super::frame::{Job, Place};
use super::map::Map;
use super::{Hints, Kernel};
use crate::function::Own;
use crate::ir::{Access, Builder, Device, Long, LongOp, Word};
use crate::machine::Arch;
use crate::schedule::{Batch, Schedule, Staging, candidates};
use carry_chain_syntax::{Binary, Error, Modulus, NodeId, Op, Reach, Spec, Unary};

struct IndexCheck<'a> {
    maps: &'a [Map<'a>],
    operands: usize,
    /// For each operand that is an array, whether it may be read.
    is_read: Vec<bool>,
}

/// The kernel that checks the indices of `spec`.
///
/// It takes a pointer to a `u64`, and then the operands and the counts of the spec's own kernel. For
/// each fault it lowers that to the row times the count of operands, plus the table's place among them.
/// It reads only the [`operands_of_indices`].
pub fn index_check(spec: &Spec, name: &str, batch: &Batch) -> Result<Kernel, Error> {
    let batch = &batch.suited_to(spec);
    let offered = candidates(spec, batch)?.offered().into_iter().flatten();
    // The most lanes have the shortest code.
    let schedule = offered.rev().find(|schedule| !schedule.uses_tensor_cores());
    let schedule = Schedule {
        staging: Staging::Direct { rows: 1 },
        ..schedule.expect("one thread or 32 lanes can run any spec")
    };
    let formulas = formulas_of_a_row(spec);
    let maps = (formulas.iter()).map(|formula| Map::after(1, formula, batch, schedule));
    let maps = &maps.collect::<Result<Vec<_>, _>>()?;
    let first = maps[0].design(false);
    let is_read = first.operands.iter().zip(operands_of_indices(spec));
    let is_read = is_read.filter(|(column, _)| column.source == Source::Array);
    let design = Design {
        job: &IndexCheck {
            maps,
            operands: spec.operands.len(),
            is_read: is_read.map(|(_, is_read)| is_read).collect(),
        },
        outputs: vec!["first".to_owned()],
        results: Vec::new(),
        ..first
    };
    let built = design.entry(name, &["the check of its indices".to_owned()])?;
    Ok(design.module(built, Arch::OLDEST, Hints::None))
}

/// Formulas of one row that between them read all the entries that a row of `spec` does.
fn formulas_of_a_row(spec: &Spec) -> Vec<Spec> {
    let mut formulas = Vec::from_iter(spec.across.iter().map(|across| across.start.clone()));
    // Beside a scan there may be results that depend on the row alone.
    if spec.reach() == Reach::EachRow {
        formulas.push(Spec {
            across: None,
            ..spec.clone()
        });
    }
    // A read that stands outside a rare branch counts, even if only the branch uses it.
    for node in formulas.iter_mut().flat_map(|formula| &mut formula.nodes) {
        if let Op::Unary(Unary::Rare, condition) = node.op {
            node.op = Op::Binary(Binary::And, condition, condition);
        }
    }
    formulas
}

/// For each operand of `spec`, whether an index depends on its words.
pub fn operands_of_indices(spec: &Spec) -> Vec<bool> {
    let mut is_read = vec![false; spec.operands.len()];
    for formula in formulas_of_a_row(spec) {
        mark_operands_of_indices(&formula, &mut is_read);
    }
    if let Some(Modulus::Operand(modulus)) = spec.modulus {
        is_read[modulus] = true;
    }
    is_read
}

fn mark_operands_of_indices(formula: &Spec, is_read: &mut [bool]) {
    let mut pending = Vec::new();
    for (id, node) in formula.nodes.iter().enumerate() {
        if let Op::Entry { .. } = node.op {
            pending.extend(formula.arguments(NodeId(id)));
        }
    }
    // A count steers whatever is in its loop.
    pending.extend(formula.loops.iter().map(|each| each.count));
    let mut is_seen = vec![false; formula.nodes.len()];
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut is_seen[id.0], true) {
            continue;
        }
        match formula.node(id).op {
            Op::Length(_) => {}
            ref op if let Some(operand) = op.operand() => is_read[operand] = true,
            _ => {}
        }
        pending.extend(formula.sources(id));
    }
}

impl Job for IndexCheck<'_> {
    /// Its one result is the place of the first table that the row reads outside, or all ones.
    fn compute(&self, b: &Builder, row: Long, operands: &[Own]) -> Result<Vec<Own>, Error> {
        // With zeros in place of the others, their loads are dead whatever else the formula does.
        let mut operands = operands.to_vec();
        for (own, _) in operands
            .iter_mut()
            .zip(&self.is_read)
            .filter(|(_, is_read)| !**is_read)
        {
            own.iter_mut().for_each(|words| words.fill(Word::ZERO));
        }
        let outside = b.variable(Word::ONES);
        for map in self.maps {
            map.apply(b, row, &operands, Some(outside))?;
        }
        Ok(vec![vec![vec![b.read(outside)]]])
    }

    fn finish(&self, b: &Builder, place: Place, results: &[Own]) {
        let table = results[0][0][0];
        let fails = b.and(b.not(table), place.exists);
        let fault = b.long(LongOp::Multiple {
            x: place.row,
            factor: self.operands as u32,
            addend: b.long(LongOp::Widen(table)),
        });
        let first = Access::global(b.long(LongOp::Parameter(0)), 0);
        b.device(Device::AtomicMin(first.if_less(fails, 0), fault));
    }
}
