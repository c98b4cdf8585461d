//! Lays down PTX: the body of a function, or the template of an asm statement.

use std::collections::HashSet;

use carry_chain_ptx::ast::{Instruction, Operand, Statement, StatementKind};

use super::{Arithmetic, Builder, Call, CallKind, Effect, Step, Target};
use crate::finding::Site;
use crate::instruction::{self, Role};

/// What the text around some PTX statements says of them.
pub trait Context {
    fn site(&self, index: usize) -> Site;
    fn is_volatile(&self) -> bool;
    fn is_hand_written(&self, index: usize) -> bool;
}

impl Builder {
    /// A name like `%0` means another register in each asm statement.
    pub fn names_for_statement(&self) -> impl Fn(&str) -> String + use<> {
        let number = self.function().nodes.len();
        move |name| match name.strip_prefix('%').map(str::parse::<usize>) {
            Some(Ok(_)) => format!("{name}@{number}"),
            _ => name.to_owned(),
        }
    }

    /// `own` names the registers. A branch goes to a label among `statements` if there is one.
    pub fn instructions(
        &mut self,
        statements: &[Statement],
        context: &impl Context,
        own: &impl Fn(&str) -> String,
    ) {
        let number = self.function().nodes.len();
        let mut labels = HashSet::new();
        let mut tables = Vec::new();
        for statement in statements {
            match &statement.kind {
                StatementKind::Label(name) => drop(labels.insert(name.as_str())),
                StatementKind::Directive(table) if table.name == "branchtargets" => {
                    tables.extend(&table.arguments)
                }
                _ => {}
            }
        }
        let label = |name: &str| match labels.contains(name) {
            true => format!("{name}@{number}"),
            false => format!("{name}@"),
        };
        for (index, statement) in statements.iter().enumerate() {
            let instruction = match &statement.kind {
                StatementKind::Instruction(instruction) => instruction,
                StatementKind::Label(name) => {
                    self.label(label(name), context.site(index));
                    self.label(format!("{name}@"), context.site(index));
                    continue;
                }
                _ => continue,
            };
            let target = || instruction::names(instruction::split_operands(instruction).1).next();
            let lay = |builder: &mut Self| match instruction.opcode.as_str() {
                "bra" => builder.jump(target().map(label), context.site(index)),
                "brx" => builder.jump(tables.iter().map(|name| label(name)), context.site(index)),
                "ret" => builder.leave(&[Target::Body], None),
                "exit" | "trap" => builder.jump([], Site::default()),
                "call" => builder.call(
                    Call::new(target().unwrap_or_default(), CallKind::Instruction),
                    context.site(index),
                ),
                _ => {
                    let effect = effect(instruction, own, context, index);
                    let site = effect.arithmetic.as_ref().map(|_| context.site(index));
                    builder.push(Step::Compute(effect), site.unwrap_or_default());
                }
            };
            let steers = instruction::leaves(instruction)
                || instruction.opcode == "call"
                || Role::of(instruction).is_some_and(Role::touches_flag);
            match &instruction.guard {
                Some(guard) if steers => self.guarded(&own(&guard.predicate), !guard.negated, lay),
                _ => lay(self),
            }
        }
    }
}

fn effect(
    instruction: &Instruction,
    own: impl Fn(&str) -> String,
    context: &impl Context,
    index: usize,
) -> Effect {
    let (destinations, sources) = instruction::split_operands(instruction);
    let spell = |operand: &Operand| match operand {
        Operand::Integer(value) => value.to_string(),
        _ => operand
            .names()
            .into_iter()
            .map(&own)
            .collect::<Vec<_>>()
            .join(" "),
    };
    let is_move = matches!(instruction.opcode.as_str(), "mov" | "cvt");
    let arithmetic = Role::of(instruction).map(|role| Arithmetic {
        role,
        mnemonic: instruction.mnemonic(),
        is_volatile: context.is_volatile(),
        is_hand_written: context.is_hand_written(index),
    });
    Effect {
        writes: instruction::names(destinations).map(&own).collect(),
        reads: sources.iter().map(spell).collect(),
        is_copy: is_move
            && matches!(
                instruction.operands[..],
                [Operand::Name(_), Operand::Name(_) | Operand::Integer(_)]
            ),
        is_guarded: instruction.guard.is_some(),
        arithmetic,
    }
}
