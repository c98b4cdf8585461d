//! Tries for a proof with more and more effort, and looks for a difference.

use std::time::Instant;

use carry_chain_prove::Trial;
use carry_chain_sass::Code;
use num_bigint::BigUint;

use crate::compare::{self, Gap, GapKind, Loops, Method, Side};
use crate::program::{self, NOWHERE, Program, Refusal};
use crate::search::{self, Stop};
use crate::{Difference, Line, Options, Verdict};

/// The rows that are run together.
const BATCH: usize = 32;
/// What the machine code finds in a register that it has not written.
const GARBAGE: u32 = 0x6b8b_4567;

/// This suits most code: ptxas unrolls only short loops, and long ones are dear to follow.
const USUAL_LOOPS: Loops = Loops::Counted(32);

/// One level of effort. See [`Method`].
struct Effort {
    windows: usize,
    sweeps_ptx: bool,
    treatments: &'static [Loops],
}

const EFFORTS: [Effort; 3] = [
    Effort {
        windows: 0,
        sweeps_ptx: false,
        treatments: &[USUAL_LOOPS, Loops::Counted(0)],
    },
    Effort {
        windows: 3,
        sweeps_ptx: false,
        treatments: &[USUAL_LOOPS, Loops::Counted(0), Loops::All(32)],
    },
    Effort {
        windows: 5,
        sweeps_ptx: true,
        treatments: &[USUAL_LOOPS, Loops::Counted(0), Loops::All(u32::MAX)],
    },
];

pub struct Judge<'a, 'b> {
    trial: &'a mut Trial<'b>,
    code: &'a Code,
    machine: Program,
    options: Options<'a>,
    deadline: Instant,
}

fn refused(side: Side, Refusal { source, reason }: Refusal) -> Gap {
    Gap::new(GapKind::Coverage, reason, [(side, source)])
}

fn lines(sources: &[(Side, u32)], code: &Code) -> Vec<Line> {
    let mut lines = Vec::new();
    for &(side, source) in sources.iter().filter(|(_, source)| *source != NOWHERE) {
        let mut steps = code.routines.iter().flat_map(|routine| &routine.steps);
        let line = match side {
            Side::Ptx => Some(Line::Ptx(source)),
            Side::Machine => steps.nth(source as usize).map(|step| Line::Sass {
                address: step.address.unwrap_or_default(),
                text: step.text.clone(),
            }),
        };
        lines.extend(line.filter(|line| !lines.contains(line)));
    }
    lines
}

fn undecided(gap: Gap, code: &Code) -> Verdict {
    Verdict::Undecided {
        lines: lines(&gap.sources, code),
        reason: gap.reason,
    }
}

impl<'a, 'b> Judge<'a, 'b> {
    /// The verdict on the routine of `code` with this index.
    pub fn decide(
        trial: &'a mut Trial<'b>,
        code: &'a Code,
        routine: usize,
        options: Options<'a>,
        deadline: Instant,
    ) -> Verdict {
        match program::sass::lower(code, routine, trial.function()) {
            Ok(machine) => Self {
                trial,
                code,
                machine,
                options,
                deadline,
            }
            .verdict(),
            Err(refusal) => undecided(refused(Side::Machine, refusal), code),
        }
    }

    fn verdict(mut self) -> Verdict {
        // Most faults show at once, and then a quick comparison is enough to say where they are.
        let first_rows = self.options.search_rows.min(BATCH);
        let early = self.search(first_rows);
        let efforts = if early.is_some() { 2 } else { EFFORTS.len() };
        let proof = self.prove(efforts.min(self.options.efforts));
        let found = match proof {
            Ok(()) => early,
            Err(_) => early.or_else(|| self.search(self.options.search_rows - first_rows)),
        };
        match (found, proof) {
            (None, Ok(())) => Verdict::Same,
            (None, Err(gap)) => undecided(gap, self.code),
            (Some(difference), Err(gap))
                if difference.found.is_ok() && gap.kind == GapKind::Value =>
            {
                let lines = lines(&gap.sources, self.code);
                Verdict::Differs(Difference {
                    lines,
                    ..difference
                })
            }
            (Some(difference), _) => Verdict::Differs(difference),
        }
    }

    fn prove(&self, efforts: usize) -> Result<(), Gap> {
        let ptx = program::ptx::lower(self.trial.module(), self.trial.function());
        let ptx = ptx.map_err(|refusal| refused(Side::Ptx, refusal))?;
        // The search gets the last tenth of the time at least.
        let deadline = self.deadline - self.deadline.saturating_duration_since(Instant::now()) / 10;

        let mut gaps = Vec::<(Loops, Gap)>::new();
        for Effort {
            windows,
            sweeps_ptx,
            treatments,
        } in EFFORTS.into_iter().take(efforts)
        {
            // Whichever made the smallest graph before goes first, and any that is new goes last.
            let mut treatments = treatments.to_vec();
            treatments.sort_by_key(|loops| {
                let earlier = gaps.iter().find(|(tried, _)| tried == loops);
                earlier.map_or(usize::MAX, |(_, gap)| gap.nodes)
            });
            for loops in treatments {
                let has_no_loops = gaps
                    .iter()
                    .any(|(_, gap)| !gap.saw_loop && gap.kind == GapKind::Value);
                let is_too_long = gaps
                    .iter()
                    .any(|(tried, gap)| *tried == loops && gap.kind == GapKind::Limit);
                if is_too_long || has_no_loops && loops != USUAL_LOOPS {
                    continue;
                }
                let method = Method {
                    loops,
                    windows,
                    sweeps_ptx,
                };
                match compare::prove(
                    [&ptx, &self.machine],
                    self.trial.parameters(),
                    method,
                    deadline,
                ) {
                    Ok(()) => return Ok(()),
                    Err(gap) => gaps.push((loops, gap)),
                }
            }
        }
        // What goes wrong once loops are treated in a way that does not suit them says little.
        let telling = gaps
            .into_iter()
            .max_by_key(|(loops, gap)| (gap.kind != GapKind::Limit, *loops == USUAL_LOOPS));
        Err(telling.map_or(
            Gap::new(GapKind::Limit, "no proof was tried", []),
            |(_, gap)| gap,
        ))
    }

    fn search(&mut self, rows: usize) -> Option<Difference> {
        for _ in 0..rows.div_ceil(BATCH) {
            let rows = self.trial.rows(BATCH);
            let found = self.first_difference(&rows)?;
            if let Some(found) = found {
                // One row is what a user can run again most easily.
                let alone = self
                    .first_difference(std::slice::from_ref(&found.operands))
                    .flatten();
                return alone.or(Some(Difference {
                    batch: Some(BATCH),
                    ..found
                }));
            }
            if Instant::now() > self.deadline {
                break;
            }
        }
        None
    }

    /// `None` if the two cannot be run.
    fn first_difference(&self, rows: &[Vec<BigUint>]) -> Option<Option<Difference>> {
        let expected = self.trial.run(rows)?;
        let run = |garbage| search::run(&self.machine, self.trial.parameters(), rows, garbage);
        let outcome = run(GARBAGE);
        let (row, found, source) = match &outcome {
            Ok(results) => {
                let values = |row: usize| {
                    Vec::from_iter(results[row].iter().map(|stored| stored.value.clone()))
                };
                let Some(row) = (0..rows.len()).find(|&row| values(row) != expected[row]) else {
                    return Some(None);
                };
                let mut pairs = results[row].iter().zip(&expected[row]);
                (
                    row,
                    Ok(values(row)),
                    pairs.find_map(|(stored, expected)| stored.culprit(expected)),
                )
            }
            Err((row, Stop::Fault { source, what })) => (*row, Err(what.clone()), Some(*source)),
            Err((_, Stop::Unknown)) => return None,
        };
        // What looks like garbage here may be something that a GPU is given, and the listing does not show.
        (run(!GARBAGE) == outcome).then(|| {
            Some(Difference {
                operands: rows[row].clone(),
                expected: expected[row].clone(),
                found,
                batch: None,
                lines: lines(
                    source.map(|source| (Side::Machine, source)).as_slice(),
                    self.code,
                ),
            })
        })
    }
}
