//! Checks that a template treats each operand as its constraint promises.

use std::collections::{BTreeSet, HashMap};

use carry_chain_ptx::ast::{self, Guard, Instruction, StatementKind};

use super::{Operand, Parsed, Sharing};
use crate::graph::Context;
use crate::instruction::{self, Role};
use crate::{Finding, Language, Level, Rule};

/// A predicate register, and the value for which an instruction runs.
type When<'a> = Option<(&'a str, bool)>;

/// What has been written on the way to an instruction.
#[derive(Clone, Default)]
struct Written<'a> {
    /// Operands, on every path.
    surely: BTreeSet<(usize, When<'a>)>,
    /// Instructions and the outputs that they write, on some path. Only outputs that can be shared.
    maybe: BTreeSet<(usize, usize, When<'a>)>,
}

impl<'a> Written<'a> {
    fn has(&self, operand: usize, when: When<'a>) -> bool {
        self.surely.contains(&(operand, None)) || self.surely.contains(&(operand, when))
    }

    fn meet(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        let (Some(one), Some(other)) = (&one, &other) else {
            return one.or(other);
        };
        Some(Self {
            surely: &one.surely & &other.surely,
            maybe: &one.maybe | &other.maybe,
        })
    }

    fn forget(&mut self, predicate: &str) {
        let is_stale = |when: When| when.is_some_and(|when| when.0 == predicate);
        self.surely.retain(|write| !is_stale(write.1));
        let fresh =
            |(index, operand, when)| (index, operand, if is_stale(when) { None } else { when });
        self.maybe = std::mem::take(&mut self.maybe)
            .into_iter()
            .map(fresh)
            .collect();
    }
}

fn opposite(when: When) -> When {
    when.map(|(predicate, holds)| (predicate, !holds))
}

struct Check<'a> {
    parsed: &'a Parsed<'a>,
    operands: &'a [Operand],
    /// The registers that guard some instruction.
    predicates: BTreeSet<&'a str>,
    /// The last instruction that writes each operand.
    writers: HashMap<usize, usize>,
    findings: &'a mut Vec<Finding>,
    has_clobber: bool,
}

pub fn check(parsed: &Parsed, findings: &mut Vec<Finding>) {
    let instructions: Vec<_> = (parsed.body.iter().enumerate())
        .filter_map(|(index, statement)| match &statement.kind {
            StatementKind::Instruction(instruction) => Some((index, instruction)),
            _ => None,
        })
        .collect();
    let guards = instructions
        .iter()
        .filter_map(|(_, instruction)| instruction.guard.as_ref());
    let mut check = Check {
        parsed,
        operands: &parsed.statement.operands,
        predicates: guards.map(|guard| guard.predicate.as_str()).collect(),
        writers: HashMap::new(),
        findings,
        has_clobber: false,
    };
    // The second pass sees what comes round a loop.
    let mut at_labels = HashMap::new();
    let mut at_end = check.pass(&mut at_labels);
    if !at_labels.is_empty() {
        at_end = check.pass(&mut at_labels);
    }
    // An empty template is a way to get an undefined value, or to hide one from the optimiser.
    if let Some(written) = at_end.filter(|_| !instructions.is_empty()) {
        check.outputs(&written);
    }
    instructions
        .windows(3)
        .for_each(|limbs| check.middle_limb(limbs));
}

impl<'a> Check<'a> {
    fn number(&self, name: &str) -> Option<usize> {
        name.strip_prefix('%')?
            .parse()
            .ok()
            .filter(|&number| number < self.operands.len())
    }

    /// As the user's template would refer to it.
    fn name(&self, number: usize) -> String {
        match (self.parsed.statement.language, &self.operands[number].name) {
            (Language::Rust, Some(name)) => format!("`{{{name}}}`"),
            (Language::Rust, None) => format!("`{{{number}}}`"),
            _ => format!("`%{number}`"),
        }
    }

    fn report(&mut self, rule: Rule, index: usize, message: String, operand: usize, label: &str) {
        let (site, declared) = (self.parsed.site(index), &self.operands[operand].site);
        self.findings.push(Finding::between(
            (rule, Level::Error),
            &site,
            message,
            declared,
            label,
        ));
    }

    fn pass(
        &mut self,
        at_labels: &mut HashMap<&'a str, Option<Written<'a>>>,
    ) -> Option<Written<'a>> {
        let mut state = Some(Written::default());
        for (index, statement) in self.parsed.body.iter().enumerate() {
            match (&statement.kind, &mut state) {
                (StatementKind::Label(name), _) => {
                    state = Written::meet(state, at_labels.get(name.as_str()).cloned().flatten())
                }
                (StatementKind::Instruction(instruction), Some(written)) => {
                    self.step(index, instruction, written);
                    if let ("bra", [ast::Operand::Name(label)]) =
                        (instruction.opcode.as_str(), &instruction.operands[..])
                    {
                        let arriving = at_labels.entry(label).or_default();
                        *arriving = Written::meet(arriving.take(), state.clone());
                    }
                    if instruction::leaves(instruction) && instruction.guard.is_none() {
                        state = None;
                    }
                }
                _ => {}
            }
        }
        state
    }

    fn step(&mut self, index: usize, instruction: &'a Instruction, written: &mut Written<'a>) {
        let when = instruction
            .guard
            .as_ref()
            .map(|Guard { predicate, negated }| (predicate.as_str(), !negated));
        let (destinations, sources) = instruction::split_operands(instruction);
        for name in instruction::names(sources) {
            let Some(number) = self.number(name) else {
                continue;
            };
            if written.has(number, when) {
                continue;
            } else if self.operands[number].is_unset {
                self.read_unset(index, number, instruction);
            } else if self.operands[number].input.is_some() {
                self.clobber(index, number, when, written);
            } else {
                let message = format!(
                    "{} is write-only, but is read before it is written",
                    self.name(number)
                );
                self.report(
                    Rule::OutputRead,
                    index,
                    message,
                    number,
                    "declared write-only here",
                );
            }
        }
        for name in instruction::names(destinations) {
            if self.predicates.contains(name) {
                written.forget(name);
            }
            let Some(number) = self.number(name) else {
                continue;
            };
            if self.operands[number].output.is_none() {
                let message = format!("{} is an input, but is written", self.name(number));
                self.report(
                    Rule::OperandNumber,
                    index,
                    message,
                    number,
                    "declared as an input here",
                );
            }
            let completes = written.surely.contains(&(number, opposite(when)));
            written.surely.insert((number, when.filter(|_| !completes)));
            if self.operands[number].sharing != Sharing::None {
                written.maybe.insert((index, number, when));
            }
            self.writers.insert(number, index);
        }
    }

    fn read_unset(&mut self, index: usize, number: usize, instruction: &Instruction) {
        // `subc t, t, t` makes a mask, whatever `t` was.
        let cancels = matches!(&instruction.operands[..], [_, x, y] if x == y)
            && ["sub", "subc", "xor"].contains(&instruction.opcode.as_str());
        if !cancels {
            self.findings.push(Finding::between(
                (Rule::UnsetOperand, Level::Warning),
                &self.parsed.site(index),
                format!("{} is read, but has no value yet", self.name(number)),
                &self.operands[number].site,
                "nothing has set this since its declaration",
            ));
        }
    }

    /// Reports, once a statement, an output that was written before this read of an input.
    fn clobber(&mut self, index: usize, number: usize, when: When, written: &Written) {
        let input = &self.operands[number];
        let is_harmful = |&&(writer, output, guard): &&(usize, usize, When)| {
            let may_share = match self.operands[output].sharing {
                Sharing::SameExpression => {
                    self.operands[output].is_unset || self.operands[output].input == input.input
                }
                _ => true,
            };
            may_share
                && self.operands[output].class == input.class
                && (when.is_none() || guard != opposite(when))
                && !self.is_copy_of(writer, number)
        };
        // An input that is also an output has a register of its own.
        if self.has_clobber || input.output.is_some() {
            return;
        }
        let Some(&(writer, output, _)) = written.maybe.iter().find(is_harmful) else {
            return;
        };
        self.has_clobber = true;
        // Rust's reference forbids it outright. CUDA's guide is silent, and nvcc seldom shares.
        let is_forbidden = self.parsed.statement.language == Language::Rust
            && self.operands[output].sharing == Sharing::Any;
        let kind = (
            Rule::EarlyClobber,
            if is_forbidden {
                Level::Error
            } else {
                Level::Warning
            },
        );
        let mut message = format!(
            "the output {} is written before the last read of the input {}",
            self.name(output),
            self.name(number)
        );
        if self.operands[output].is_unset {
            message += ", and its `+` does not keep them apart, as it has no value yet";
        }
        let (site, read) = (self.parsed.site(writer), self.parsed.site(index));
        self.findings.push(Finding::between(
            kind,
            &site,
            message,
            &read,
            "the input is read here",
        ));
    }

    fn is_copy_of(&self, index: usize, input: usize) -> bool {
        let StatementKind::Instruction(instruction) = &self.parsed.body[index].kind else {
            return false;
        };
        let source = instruction.operands.get(1).and_then(ast::Operand::as_name);
        instruction.opcode == "mov"
            && instruction.operands[0].as_name().is_some()
            && source.and_then(|name| self.number(name)) == Some(input)
    }

    fn outputs(&mut self, written: &Written) {
        for (number, operand) in self.operands.iter().enumerate() {
            let is_kept = operand.output.as_ref().is_some_and(|output| output != "_");
            if !is_kept || operand.input.is_some() || written.has(number, None) {
                continue;
            }
            let name = self.name(number);
            if let Some(&writer) = self.writers.get(&number) {
                let message = format!("{name} is write-only, but is written only conditionally");
                self.report(
                    Rule::OutputUnwritten,
                    writer,
                    message,
                    number,
                    "declared write-only here",
                );
            } else {
                let message = format!("{name} is write-only, but is never written");
                self.findings.push(Finding::new(
                    Rule::OutputUnwritten,
                    Level::Error,
                    &operand.site,
                    message,
                ));
            }
        }
    }

    /// An `add` or `sub` that ignores the flag, though the operands on both sides of its own are a chain.
    fn middle_limb(&mut self, limbs: &[(usize, &Instruction)]) {
        let limb = |position: usize| {
            let instruction = limbs[position].1;
            let number = self.number(instruction.operands.first()?.as_name()?)?;
            Some((
                number,
                Role::of(instruction).filter(|_| !instruction.opcode.starts_with("mad"))?,
            ))
        };
        let (Some((low, first)), Some((middle, second)), Some((high, third))) =
            (limb(0), limb(1), limb(2))
        else {
            return;
        };
        let is_one_number =
            (low + 1, middle + 1) == (middle, high) && first.family == second.family;
        if is_one_number && first.sets_flag && !second.reads_flag && third.reads_flag {
            let message = format!(
                "`{}` is in the middle of a chain, but does not take the flag",
                limbs[1].1.mnemonic()
            );
            let (site, before) = (self.parsed.site(limbs[1].0), self.parsed.site(limbs[0].0));
            self.findings.push(Finding::between(
                (Rule::MissingCc, Level::Warning),
                &site,
                message,
                &before,
                "the flag is set here",
            ));
        }
    }
}
