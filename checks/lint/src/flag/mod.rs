//! Judges where each reader of the carry flag gets it from.

mod search;

use std::collections::HashSet;

use self::search::{Doubt, Origin, Path};
use crate::finding::Site;
use crate::graph::{Arithmetic, Linkage, Point, Program, Step};
use crate::instruction::Family;
use crate::{Finding, Level, Rule};

pub fn check(program: &Program, findings: &mut Vec<Finding>) {
    let mut noted = HashSet::new();
    for (function, body) in program.functions.iter().enumerate() {
        for (index, node) in body.nodes.iter().enumerate() {
            let Some(arithmetic) = node.arithmetic().filter(|it| it.role.reads_flag) else {
                continue;
            };
            let reader = Reader {
                program,
                at: (function, index),
                arithmetic,
            };
            let Some(origins) = search::origins(program, reader.at, arithmetic.role.family) else {
                findings.push(Finding::not_analysed(
                    &node.site,
                    "too many paths lead here to follow the flag along them",
                ));
                break;
            };
            let verdicts = origins
                .iter()
                .map(|(origin, path)| reader.judge(*origin, path));
            for verdict in weigh(verdicts.collect()) {
                // A function of volatile statements is one matter, however many it has.
                let is_new = |finding: &Finding| {
                    finding.level != Level::Note || noted.insert(verdict.function)
                };
                findings.extend(verdict.finding.filter(is_new));
            }
        }
    }
}

/// What one path says.
struct Verdict {
    finding: Option<Finding>,
    /// Whether it ends at a producer of the right family.
    is_supplied: bool,
    doubt: Doubt,
    has_branched: bool,
    /// The function in which the two ends are put together.
    function: usize,
}

impl Verdict {
    fn is_fault(&self) -> bool {
        self.finding
            .as_ref()
            .is_some_and(|finding| finding.level != Level::Note)
    }

    fn is(&self, rule: Rule) -> bool {
        self.finding
            .as_ref()
            .is_some_and(|finding| finding.rule == rule)
    }
}

/// Keeps the faults that some run must meet. A doubtful one counts only if no path is likelier.
fn weigh(verdicts: Vec<Verdict>) -> Vec<Verdict> {
    let (mut faults, sound): (Vec<_>, Vec<_>) = verdicts.into_iter().partition(Verdict::is_fault);
    let is_sound = sound.iter().any(|verdict| verdict.is_supplied);
    if is_sound {
        faults.retain(|fault| fault.doubt != Doubt::Grave);
        for fault in faults
            .iter_mut()
            .filter(|fault| fault.doubt == Doubt::Slight)
        {
            fault
                .finding
                .iter_mut()
                .for_each(|finding| finding.level = Level::Warning);
        }
    } else if faults
        .iter()
        .any(|fault| fault.is_supplied || fault.doubt != Doubt::Grave)
    {
        let least = faults
            .iter()
            .filter(|fault| fault.is_supplied)
            .map(|fault| fault.doubt)
            .min();
        faults.retain(|fault| {
            fault.doubt != Doubt::Grave || (fault.is_supplied && Some(fault.doubt) == least)
        });
    }
    if faults.iter().any(|fault| fault.is(Rule::FlagAcrossLoop)) {
        // One fix mends the first pass too, and a branch may be what starts the chain there.
        faults.retain(|fault| {
            let is_first_pass = fault.is(Rule::NoProducer) && fault.has_branched;
            !(fault.is(Rule::FlagAcrossStatements) || is_first_pass)
        });
    }
    if is_sound || faults.iter().any(|fault| fault.is_supplied) {
        for fault in faults.iter_mut().filter(|fault| fault.is(Rule::NoProducer)) {
            fault
                .finding
                .iter_mut()
                .for_each(|finding| finding.message += " on some path");
        }
    }
    if faults.is_empty() { sound } else { faults }
}

struct Reader<'a> {
    program: &'a Program,
    at: Point,
    arithmetic: &'a Arithmetic,
}

impl Reader<'_> {
    fn judge(&self, origin: Origin, path: &Path) -> Verdict {
        let source = self.program.node(path.at).arithmetic();
        let producer = source.filter(|_| origin == Origin::Producer);
        let is_matched = producer.is_some_and(|it| it.role.family == self.arithmetic.role.family);
        let finding = match (origin, producer) {
            (_, Some(producer)) if is_matched => self.survival(producer, path),
            (_, Some(producer)) => Some(self.mixed(producer, path)),
            (Origin::Spent, _) => Some(self.missing_cc(path)),
            (Origin::Entry, _) => Some(self.entry(path)),
            (Origin::Call, _) => Some(self.across_call(path.at, Level::Error, "", path)),
            (Origin::UnseenCall, _) => {
                let level = if self.arithmetic.is_volatile {
                    Level::Warning
                } else {
                    Level::Error
                };
                Some(self.across_call(path.at, level, ", whose body is not in sight", path))
            }
            _ => None,
        };
        Verdict {
            finding,
            is_supplied: is_matched || origin == Origin::Unknown,
            doubt: path.doubt,
            has_branched: path.has_branched,
            function: path.reader_calls.last().unwrap_or(&self.at).0,
        }
    }

    fn site(&self, point: Point, calls: impl Iterator<Item = Point>) -> Site {
        let calls = calls.map(|call| &self.program.node(call).site);
        self.program.node(point).site.through(calls)
    }

    fn own_site(&self, path: &Path) -> Site {
        self.site(self.at, path.reader_calls.iter().rev().copied())
    }

    /// A finding on the reader, with a label on `other`.
    fn report(
        &self,
        kind: (Rule, Level),
        path: &Path,
        fault: &str,
        other: Point,
        label: &str,
    ) -> Finding {
        let calls = if other == path.at {
            &path.origin_calls[..]
        } else {
            &[]
        };
        let message = format!("`{}` {fault}", self.arithmetic.mnemonic);
        Finding::between(
            kind,
            &self.own_site(path),
            message,
            &self.site(other, calls.iter().copied()),
            label,
        )
    }

    fn survival(&self, producer: &Arithmetic, path: &Path) -> Option<Finding> {
        let is_volatile = producer.is_volatile && self.arithmetic.is_volatile;
        let is_loose = path.crosses_statements && !is_volatile;
        let on_producer =
            |kind, fault| self.report(kind, path, fault, path.at, "the flag is set here");
        Some(match (path.back_edge, path.call) {
            (Some(back_edge), _) if path.is_loop_rolled || is_loose => {
                let fault = match is_loose {
                    true => {
                        "needs the flag to survive a loop's back edge, between statements that are not volatile"
                    }
                    false => {
                        "needs the flag to survive the back edge of a loop that is not unrolled"
                    }
                };
                self.report(
                    (Rule::FlagAcrossLoop, Level::Error),
                    path,
                    fault,
                    back_edge,
                    "this loop",
                )
            }
            _ if is_loose => on_producer(
                (Rule::FlagAcrossStatements, Level::Error),
                "takes the flag from another asm statement, and they are not both volatile",
            ),
            (_, Some(call)) => {
                self.across_call(call, Level::Warning, ", which is not declared inline", path)
            }
            _ if path.crosses_statements => on_producer(
                (Rule::VolatileChain, Level::Note),
                "takes the flag from another volatile statement",
            ),
            _ => return None,
        })
    }

    fn mixed(&self, producer: &Arithmetic, path: &Path) -> Finding {
        let fault = match producer.role.family {
            Family::Add => format!("takes the carry of `{}` for a borrow", producer.mnemonic),
            Family::Subtract => format!("takes the borrow of `{}` for a carry", producer.mnemonic),
        };
        self.report(
            (Rule::MixedFlag, Level::Error),
            path,
            &fault,
            path.at,
            "the flag is set here",
        )
    }

    fn across_call(&self, call: Point, level: Level, remark: &str, path: &Path) -> Finding {
        let Step::Call(callee) = &self.program.node(call).step else {
            unreachable!("the search stopped at a call")
        };
        let fault = format!(
            "needs the flag to survive a call to `{:.80}`{remark}",
            callee.name
        );
        self.report(
            (Rule::FlagAcrossCall, level),
            path,
            &fault,
            call,
            "the call",
        )
    }

    fn missing_cc(&self, path: &Path) -> Finding {
        let (at, calls) = path
            .plain
            .as_ref()
            .map_or((path.at, &path.origin_calls), |(at, calls)| (*at, calls));
        let culprit = self
            .program
            .node(at)
            .arithmetic()
            .map_or("", |it| &it.mnemonic);
        let message = format!(
            "`{culprit}` has no `.cc`, but `{}` reads the flag after it",
            self.arithmetic.mnemonic
        );
        let (site, kind) = (
            self.site(at, calls.iter().copied()),
            (Rule::MissingCc, Level::Error),
        );
        Finding::between(
            kind,
            &site,
            message,
            &self.own_site(path),
            "the flag is read here",
        )
    }

    fn entry(&self, path: &Path) -> Finding {
        let function = &self.program.functions[path.at.0];
        let is_called = !self.program.callers[path.at.0].is_empty();
        let is_helper = function.linkage == Linkage::Inlined
            || (function.linkage == Linkage::Ordinary && is_called);
        let (kind, fault) = match (is_helper, self.arithmetic.is_volatile) {
            _ if path.plain.is_some() && !(is_helper && is_called) => return self.missing_cc(path),
            (false, _) => (
                (Rule::NoProducer, Level::Error),
                "reads a carry flag that nothing has set",
            ),
            (true, true) => (
                (Rule::VolatileChain, Level::Note),
                "takes the flag from the code that calls it",
            ),
            (true, false) => (
                (Rule::FlagAcrossStatements, Level::Error),
                "takes the flag from the code that calls it, in a statement that is not volatile",
            ),
        };
        let (site, message) = (
            self.own_site(path),
            format!("`{}` {fault}", self.arithmetic.mnemonic),
        );
        match function.site.frames.is_empty() {
            true => Finding::new(kind.0, kind.1, &site, message),
            false => Finding::between(
                kind,
                &site,
                message,
                &function.site,
                "coming from the start of this",
            ),
        }
    }
}
