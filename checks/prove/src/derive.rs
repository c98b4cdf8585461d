//! The proof itself: attempts of growing effort, each of which runs the code and checks the claim.
//!
//! An attempt tries rewriting alone, with the formula's values looked for in the code and without,
//! and then with the solver.

use crate::algebra::{Dyadic, Interval, Poly, clock};
use crate::core::Facts;
use crate::counts::{Case, Counts};
use crate::flow::Program;
use crate::interface::Interface;
use crate::kernel::{self, Landmarks, Walk};
use crate::search::Inputs;
use crate::{Launch, Obligation, claim, formula};
use carry_chain_syntax::Spec;
use num_bigint::BigUint;
use std::cell::Cell;
use std::time::Instant;

const OUT_OF_TIME: &str =
    "the time limit was reached here; raise `--time-limit`, or prove the formula in parts";

/// The inputs that steer a proof away from what is plainly false.
const GUIDES: usize = 12;

/// How many terms each bound may rewrite in the first attempt.
const FIRST_EFFORT: usize = 20_000;

/// The solver may compute this many times as many, in all.
const SOLVER_SHARE: usize = 2000;

/// Each has 8 times the effort of the last, so no time limit lets more than this many run out of it.
const MAX_ATTEMPTS: u32 = 8;

struct Proof<'a> {
    spec: &'a Spec,
    interface: &'a Interface,
    program: &'a Program<'a>,
    /// The counts of shifts that it is about.
    case: Option<Case>,
    guides: Vec<Vec<BigUint>>,
    line: &'a Cell<u32>,
    /// Some bound was left unfinished, so more effort might prove more.
    gave_up: Cell<bool>,
    /// Operands on which the solver could not rule out that the code is wrong.
    suspect: Cell<Vec<BigUint>>,
}

/// Shows that `program` computes `spec`, which has no loops. It stops early if `is_refuted_by` a row
/// of operands that it suspects.
pub fn derive(
    spec: &Spec,
    interface: &Interface,
    program: &Program,
    attempts: u32,
    deadline: Instant,
    mut is_refuted_by: impl FnMut(Vec<BigUint>) -> bool,
) -> Result<Launch, Obligation> {
    let line = Cell::new(program.codes[0].function.line);
    let guides = Inputs::new(interface, spec.montgomery).guides(GUIDES);
    let cases = match Counts::of(spec).map_err(|reason| Obligation::new(line.get(), reason))? {
        Some(counts) => {
            let limit = interface.operands[counts.operand].limit(&interface.greatest_modulus);
            counts.cases(limit).map(Some).collect()
        }
        None => vec![None],
    };
    let mut prove = |case: Option<Case>| {
        let mut guides = guides.clone();
        if let Some(case) = case {
            for guide in &mut guides {
                guide[case.operand] = case.near(&guide[case.operand]);
            }
        }
        let proof = Proof {
            spec,
            interface,
            program,
            case,
            guides,
            line: &line,
            gave_up: Cell::new(false),
            suspect: Cell::default(),
        };
        proof.persist(attempts, &mut is_refuted_by)
    };
    let outcome = clock::until(deadline, || {
        let launch = prove(cases[0])?;
        for &case in &cases[1..] {
            if prove(case)? != launch {
                let reason = "the launches that are right depend on a shift's count";
                return Err(Obligation::new(line.get(), reason.to_owned()));
            }
        }
        Ok(launch)
    });
    outcome.unwrap_or_else(|| Err(Obligation::new(line.get(), OUT_OF_TIME.to_owned())))
}

impl Proof<'_> {
    fn persist(
        &self,
        attempts: u32,
        mut is_refuted_by: impl FnMut(Vec<BigUint>) -> bool,
    ) -> Result<Launch, Obligation> {
        let has_hints = kernel::has_hints(self.program);
        // Most of a large effort goes into bounds that are false or not needed, so it starts small.
        let mut effort = FIRST_EFFORT;
        let mut retries = 1..attempts.min(MAX_ATTEMPTS);
        loop {
            let outcome = self
                .attempt(effort, 0, !has_hints)
                .or_else(|_| self.attempt(effort, 0, has_hints))
                .or_else(|_| {
                    self.attempt(
                        FIRST_EFFORT,
                        effort.saturating_mul(SOLVER_SHARE),
                        !has_hints,
                    )
                });
            if outcome.is_ok()
                || is_refuted_by(self.suspect.take())
                || !self.gave_up.take()
                || retries.next().is_none()
            {
                return outcome;
            }
            effort = effort.saturating_mul(8);
        }
    }

    fn attempt(
        &self,
        effort: usize,
        solver_effort: usize,
        finds_landmarks: bool,
    ) -> Result<Launch, Obligation> {
        let mut walk = Walk::new(self.program, self.interface, self.line);
        loop {
            let mut facts = Facts::new(self.guides.len(), effort, solver_effort);
            let (cells, numbers) = self.operands(&mut facts);
            let landmarks = match finds_landmarks {
                true => {
                    formula::landmarks(self.spec, self.interface, &self.guides, facts.is_thorough())
                }
                false => Landmarks::default(),
            };
            let outcome = walk
                .run(&mut facts, landmarks, &cells)
                .map_err(|reason| Obligation::new(self.line.get(), reason))
                .and_then(|results| {
                    claim::check(&mut facts, self.spec, self.interface, &numbers, &results)
                });
            self.gave_up.update(|before| before || facts.gave_up());
            if outcome.is_err() {
                let word =
                    |cell: &Poly| u32::try_from(facts.suspect_value(cell).integer()).unwrap_or(0);
                let operand = |cells: &Vec<Poly>| BigUint::new(cells.iter().map(word).collect());
                self.suspect.set(cells.iter().map(operand).collect());
            }
            outcome?;
            if let Some(launch) = walk.launch() {
                return Ok(launch);
            }
        }
    }

    /// Each operand's cells, and its numbers.
    fn operands(&self, facts: &mut Facts) -> (Vec<Vec<Poly>>, Vec<Vec<Poly>>) {
        let interface = self.interface;
        let (mut cells, mut numbers) = (Vec::new(), Vec::new());
        for (index, column) in interface.operands.iter().enumerate() {
            let greatest = Dyadic::from(column.limit(&interface.greatest_modulus) - 1u32);
            let samples = Vec::from_iter(
                self.guides
                    .iter()
                    .map(|guide| column.numbers(&guide[index])),
            );
            let (mut own_cells, mut own_numbers) = (Vec::new(), Vec::new());
            for element in 0..column.count {
                let word = |cell: i64| {
                    let above = |value: &Dyadic| value.divide(32 * cell).0;
                    let samples = samples
                        .iter()
                        .map(|row| above(&row[element].clone().into()).divide(32).1);
                    facts.input(
                        Interval::new(0, above(&greatest).min(Dyadic::ones(32))),
                        samples.collect(),
                    )
                };
                let mut words: Vec<Poly> =
                    (0..column.bits().div_ceil(32) as i64).map(word).collect();
                own_numbers.push(match column.bytes {
                    _ if let Some(case) = self.case.filter(|case| case.operand == index) => {
                        case.number(facts, &mut words, greatest.clone())
                    }
                    1 => words[0].clone(),
                    _ if interface.modulus_operand == Some(index) => {
                        facts.input_modulus(&words, greatest.clone(), interface.is_modulus_odd)
                    }
                    _ if column.is_signed => {
                        facts.input_number(&words, Interval::signed(column.bits() as i64))
                    }
                    _ => facts.input_number(&words, Interval::new(0, greatest.clone())),
                });
                own_cells.extend(words);
            }
            if let Some(multiple) = column.multiple {
                own_numbers
                    .iter()
                    .for_each(|number| facts.promise_below(number, multiple));
            }
            cells.push(own_cells);
            numbers.push(own_numbers);
        }
        (cells, numbers)
    }
}
