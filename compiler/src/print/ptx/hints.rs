//! Comments that claim ranges. The prover and the emulator check them, and neither trusts them.

use super::registers::Registers;
use crate::analysis::power_of_two;
use crate::ir::{Device, Hint, Program, Statement, Value, Word, values, walk};
use std::collections::HashMap;

/// Which claims a module has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hints {
    /// None.
    #[default]
    None,
    /// Those on whole numbers, which guide the prover.
    Numbers,
    /// Also each bound on a word that the compiler relied on, for tests.
    All,
}

/// The text of each comment, by the value whose definition it follows.
pub fn comments(
    program: &Program,
    registers: &Registers,
    wanted: Hints,
) -> HashMap<Value, Vec<String>> {
    let hints = match wanted {
        Hints::None => Vec::new(),
        Hints::Numbers => program.hints.clone(),
        Hints::All => [program.hints.clone(), bounds(program)].concat(),
    };
    let mut comments: HashMap<Value, Vec<String>> = HashMap::new();
    for mut hint in hints {
        let is_dead = |limb: &Word| limb.value().is_some_and(|value| !registers.is_live(value));
        if let Some(live) = hint.limbs.iter().position(is_dead) {
            // Its low limbs are a number too, of which no more is known.
            hint.limbs.truncate(live);
            hint.low = 0.into();
            hint.high = power_of_two(32 * live) - 1;
        }
        let Some(last) = values(&hint.limbs).max() else {
            continue;
        };
        let limbs = Vec::from_iter(hint.limbs.iter().map(|&word| registers.word(word))).join(" ");
        let text = format!("// number {limbs} in {:#x}..={:#x}", hint.low, hint.high);
        let own = comments.entry(last).or_default();
        if own.last() != Some(&text) {
            own.push(text);
        }
    }
    comments
}

fn bounds(program: &Program) -> Vec<Hint> {
    let is_of_words =
        |statement: &&Statement| !matches!(statement, Statement::Device(Device::Long(..)));
    let statements = program.bodies().flat_map(walk).filter(is_of_words);
    let bound = |value: Value| {
        let max = *program.bounds.get(value.0 as usize)?;
        (max < u32::MAX).then(|| Hint {
            limbs: vec![Word::Value(value)],
            low: 0.into(),
            high: max.into(),
        })
    };
    statements
        .flat_map(Statement::defines)
        .filter_map(bound)
        .collect()
}
