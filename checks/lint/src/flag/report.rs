//! Says what is wrong with one flag at one reader, and which line to blame.

use super::scope::Scope;
use super::world::{Flag, Origin, Trace};
use crate::finding::Site;
use crate::graph::{Arithmetic, Function, Linkage, Program, Step};
use crate::instruction::Family;
use crate::{Finding, Level, Rule};

pub struct Reader<'a> {
    pub program: &'a Program,
    /// The function in which the flag and the reader come together.
    pub function: &'a Function,
    pub at: Trace,
    pub arithmetic: &'a Arithmetic,
}

impl<'a> Reader<'a> {
    pub fn new(
        Scope {
            program, function, ..
        }: Scope<'a, '_>,
        at: Trace,
    ) -> Self {
        let arithmetic = program
            .node(at.end())
            .arithmetic()
            .expect("a reader is arithmetic");
        Self {
            program,
            function,
            at,
            arithmetic,
        }
    }

    fn instruction(&self, trace: &Trace) -> &'a Arithmetic {
        self.program
            .node(trace.end())
            .arithmetic()
            .expect("the flag was noted at arithmetic")
    }

    pub fn is_same_family(&self, trace: &Trace) -> bool {
        self.instruction(trace).role.family == self.arithmetic.role.family
    }

    fn plain<'f>(&self, flag: &'f Flag) -> Option<&'f Trace> {
        flag.plain
            .as_ref()
            .filter(|plain| self.is_same_family(plain))
    }

    /// Whether the flag is one that was meant for this reader, or may be.
    pub fn is_supplied(&self, flag: &Flag, is_root: bool) -> bool {
        match flag.origin {
            Origin::Unknown => true,
            Origin::Caller if !is_root => self
                .plain(flag)
                .is_none_or(|plain| !self.follows_on(plain, flag)),
            Origin::Call => false,
            _ if flag.unseen_call.is_some() => true,
            Origin::Caller => self.plain(flag).is_none() && self.is_helper(),
            Origin::Producer => self.is_same_family(&flag.at) || self.is_deliberate(flag),
            Origin::Spent => false,
        }
    }

    /// Whether the function, which nothing here calls, may be meant to take its caller's flag.
    fn is_helper(&self) -> bool {
        match self.function.linkage {
            Linkage::Inlined => true,
            Linkage::Ordinary => self.arithmetic.is_volatile,
            Linkage::Outlined | Linkage::Kernel => false,
        }
    }

    fn site(&self, trace: &Trace) -> Site {
        let calls = trace.0[..trace.0.len() - 1].iter();
        self.program
            .node(trace.end())
            .site
            .through(calls.map(|&call| &self.program.node(call).site))
    }

    /// A finding on the reader, with a label on `other`.
    fn report(&self, kind: (Rule, Level), fault: &str, other: &Trace, label: &str) -> Finding {
        let message = format!("`{}` {fault}", self.arithmetic.mnemonic);
        Finding::between(
            kind,
            &self.site(&self.at),
            message,
            &self.site(other),
            label,
        )
    }

    /// What may befall a flag that is supplied.
    pub fn hazard(&self, flag: &Flag) -> Option<Finding> {
        let is_matched = flag.origin == Origin::Producer && self.is_same_family(&flag.at);
        let is_volatile = self.arithmetic.is_volatile
            && (flag.origin != Origin::Producer || self.instruction(&flag.at).is_volatile);
        let loose = (Rule::FlagAcrossStatements, Level::Error);
        let on_producer = |kind, fault| self.report(kind, fault, &flag.at, "the flag is set here");
        match (flag.origin, &flag.unseen_call) {
            (Origin::Unknown, _) => return None,
            (_, Some(call)) if !is_matched && self.arithmetic.is_volatile => {
                let fault = format!(
                    "may take the flag from `{:.80}`, whose body is not in sight",
                    self.callee(call)
                );
                return Some(self.report((Rule::Undecided, Level::Note), &fault, call, "the call"));
            }
            (_, Some(call)) if !is_matched => {
                return Some(self.report(
                    loose,
                    "takes the flag from a call, in a statement that is not volatile",
                    call,
                    "the call",
                ));
            }
            (Origin::Caller, _) if is_volatile => {
                return Some(self.on_entry(
                    (Rule::VolatileChain, Level::Note),
                    "takes the flag from the code that calls it",
                ));
            }
            (Origin::Caller, _) => {
                return Some(self.on_entry(loose, "takes the flag from the code that calls it, in a statement that is not volatile"));
            }
            _ => {}
        }
        let is_loose = flag.crosses_statements && !is_volatile;
        Some(match (&flag.back_edge, &flag.unseen_call, &flag.call) {
            (Some((back_edge, is_rolled)), ..) if *is_rolled || is_loose => {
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
                    fault,
                    back_edge,
                    "this loop",
                )
            }
            _ if is_loose => on_producer(
                loose,
                "takes the flag from another asm statement, and they are not both volatile",
            ),
            _ if !is_matched => self.mixed(flag, Level::Warning),
            _ if let Some(plain) = self.plain(flag)
                && self.follows_on(plain, flag) =>
            {
                Finding {
                    level: Level::Warning,
                    ..self.missing_cc(plain)
                }
            }
            (_, Some(call), _) => {
                self.across_call(call, Level::Warning, ", whose body is not in sight")
            }
            (.., Some(call)) => {
                self.across_call(call, Level::Warning, ", which is not declared inline")
            }
            _ if flag.crosses_statements => on_producer(
                (Rule::VolatileChain, Level::Note),
                "takes the flag from another volatile statement",
            ),
            _ => return None,
        })
    }

    /// What is wrong with a flag that is not supplied.
    pub fn fault(&self, flag: &Flag) -> Finding {
        match (flag.origin, self.plain(flag)) {
            (Origin::Call, _) => self.across_call(&flag.at, Level::Error, ""),
            (Origin::Producer, _) if flag.is_captured && self.arithmetic.role.sets_flag => {
                self.stale(&flag.at)
            }
            (Origin::Producer, _) => self.mixed(flag, Level::Error),
            (_, Some(plain)) => self.missing_cc(plain),
            (Origin::Spent, _) if self.opens_chain(&flag.at) => self.stale(&flag.at),
            (Origin::Spent, _) => self.missing_cc(&flag.at),
            _ => self.unset(),
        }
    }

    pub fn unset(&self) -> Finding {
        self.on_entry(
            (Rule::NoProducer, Level::Error),
            "reads a carry flag that nothing has set",
        )
    }

    /// In place of a fault that only the compiler's choices could rule out.
    pub fn undecided(&self, fault: &Finding) -> Finding {
        let mut finding = fault.clone();
        finding.message = format!(
            "the source does not settle whether this can happen: {}",
            fault.message
        );
        (finding.rule, finding.level) = (Rule::Undecided, Level::Note);
        finding
    }

    fn mixed(&self, flag: &Flag, level: Level) -> Finding {
        let Arithmetic { role, mnemonic, .. } = self.instruction(&flag.at);
        let fault = match (role.family, level) {
            (Family::Add, Level::Error) => format!("takes the carry of `{mnemonic}` for a borrow"),
            (Family::Subtract, Level::Error) => {
                format!("takes the borrow of `{mnemonic}` for a carry")
            }
            (Family::Add, _) => {
                format!("subtracts 1 if `{mnemonic}` did not carry, which PTX does not promise")
            }
            (Family::Subtract, _) => {
                format!("adds 1 if `{mnemonic}` did not borrow, which PTX does not promise")
            }
        };
        self.report(
            (Rule::MixedFlag, level),
            &fault,
            &flag.at,
            "the flag is set here",
        )
    }

    fn callee(&self, call: &Trace) -> &'a str {
        match &self.program.node(call.end()).step {
            Step::Call(call) => &call.name,
            _ => unreachable!("the flag was noted at a call"),
        }
    }

    fn across_call(&self, call: &Trace, level: Level, remark: &str) -> Finding {
        let fault = format!(
            "needs the flag to survive a call to `{:.80}`{remark}",
            self.callee(call)
        );
        self.report((Rule::FlagAcrossCall, level), &fault, call, "the call")
    }

    fn missing_cc(&self, culprit: &Trace) -> Finding {
        let (culprit_name, reader) = (
            &self.instruction(culprit).mnemonic,
            &self.arithmetic.mnemonic,
        );
        let message =
            format!("`{culprit_name}` has no `.cc`, but `{reader}` reads the flag after it");
        let kind = (Rule::MissingCc, Level::Error);
        Finding::between(
            kind,
            &self.site(culprit),
            message,
            &self.site(&self.at),
            "the flag is read here",
        )
    }

    fn stale(&self, earlier: &Trace) -> Finding {
        let fix = self.arithmetic.mnemonic.replacen("c.", ".", 1);
        let fault =
            format!("opens a chain with the flag of one that has ended, so it should be `{fix}`");
        self.report(
            (Rule::NoProducer, Level::Error),
            &fault,
            earlier,
            "the chain before",
        )
    }

    fn on_entry(&self, kind: (Rule, Level), fault: &str) -> Finding {
        let (site, message) = (
            self.site(&self.at),
            format!("`{}` {fault}", self.arithmetic.mnemonic),
        );
        match self.function.site.frames.is_empty() {
            true => Finding::new(kind.0, kind.1, &site, message),
            false => Finding::between(
                kind,
                &site,
                message,
                &self.function.site,
                "coming from the start of this",
            ),
        }
    }
}
