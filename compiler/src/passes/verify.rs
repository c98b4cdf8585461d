//! Checks, on every compilation, the promises that back ends rely on.
//!
//! It replays the program as a machine with one flag would: the flag is lost at the end of each
//! statement and replaced by each instruction that sets it. It shares nothing with the pass that
//! placed the flags.

use crate::ir::{Instruction, Program, Statement, Value};

struct Verifier {
    visible: Vec<bool>,
    ever_defined: Vec<bool>,
    split: Option<u32>,
    flag_free: bool,
}

/// The first broken promise, if there is one.
pub fn verify(program: &Program, split: Option<u32>, flag_free: bool) -> Result<(), String> {
    let mut verifier = Verifier {
        visible: vec![false; program.value_count as usize],
        ever_defined: vec![false; program.value_count as usize],
        split,
        flag_free,
    };
    let mut defined = Vec::new();
    for &value in program
        .operands
        .iter()
        .flat_map(|each| each.storage.words())
    {
        verifier.define(value, &mut defined)?;
    }
    verifier.body(&program.body, &mut defined)?;
    let results = program.results.iter().flat_map(|result| result.words());
    results
        .filter_map(|word| word.value())
        .try_for_each(|value| verifier.read(value))
}

impl Verifier {
    fn body(&mut self, body: &[Statement], defined: &mut Vec<Value>) -> Result<(), String> {
        for statement in body {
            if let Statement::Run(run) = statement {
                self.run(run, defined)?;
                continue;
            }
            let mut outcome = Ok(());
            statement.for_each_read(&mut |value| outcome = outcome.clone().and(self.read(value)));
            outcome?;
            let mut inner = Vec::new();
            match statement {
                Statement::Read(value, _) | Statement::Load(value, ..) => {
                    self.define(*value, defined)?;
                }
                Statement::Loop { counter, .. } => self.define(*counter, &mut inner)?,
                _ => {}
            }
            self.body(statement.body(), &mut inner)?;
            for value in inner {
                self.visible[value.0 as usize] = false;
            }
        }
        Ok(())
    }

    fn run(&mut self, run: &[Instruction], defined: &mut Vec<Value>) -> Result<(), String> {
        let (mut flag, mut links) = (None, 0);
        for line in run {
            let links_halves = line.high.is_some() && !line.is_bare();
            let fault = |what: &str| Err(format!("{line:?} {what}"));
            let uses_flag = line.sets_flag || line.flag_in.is_some() || links_halves;
            if uses_flag && (self.flag_free || line.op.family().is_none()) {
                return fault("may not use the flag");
            }
            match line.flag_in {
                Some(wanted) if Some(wanted) != flag => return fault("reads a flag that is gone"),
                Some(wanted) if Some(wanted.family) != line.op.family() => {
                    return fault("mixes a carry with a borrow");
                }
                Some(_) if !line.is_capture() => links += 1,
                _ => {}
            }
            links += u32::from(links_halves);
            if self.split.is_some_and(|limit| links > limit) {
                return fault("is past the split");
            }
            for value in line.reads().iter().filter_map(|word| word.value()) {
                self.read(value)?;
            }
            line.defines()
                .try_for_each(|value| self.define(value, defined))?;
            // The flag between the halves of a product replaces any other.
            flag = line.flag_out().or(flag.filter(|_| !links_halves));
        }
        Ok(())
    }

    fn read(&self, value: Value) -> Result<(), String> {
        if self.visible[value.0 as usize] {
            return Ok(());
        }
        Err(format!("{value:?} is read where it is not defined"))
    }

    fn define(&mut self, value: Value, defined: &mut Vec<Value>) -> Result<(), String> {
        if std::mem::replace(&mut self.ever_defined[value.0 as usize], true) {
            return Err(format!("{value:?} is defined twice"));
        }
        self.visible[value.0 as usize] = true;
        defined.push(value);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::verify;
    use crate::ir::Builder;
    use crate::ir::{Program, Storage, Word};

    /// The fault in a program that `build` makes from four operand words.
    fn fault(build: impl FnOnce(&mut Builder, &[Word]) -> Word) -> String {
        verify(&program(build), None, false).unwrap_err()
    }

    fn program(build: impl FnOnce(&mut Builder, &[Word]) -> Word) -> Program {
        let mut builder = Builder::default();
        let x = builder.operand_words("x", 4);
        let result = build(&mut builder, &x);
        builder.finish(vec![Storage::Words(vec![result])])
    }

    #[test]
    fn refuses_a_flag_that_was_overwritten_or_crossed_a_statement() {
        let overwritten = fault(|b, x| {
            let (_, carry) = b.add(x[0], x[1], None);
            b.add(x[2], x[3], None);
            b.capture(carry)
        });
        assert!(overwritten.ends_with("reads a flag that is gone"));
        let crossed = fault(|b, x| {
            let (sum, carry) = b.add(x[0], x[1], None);
            b.variable(sum);
            b.capture(carry)
        });
        assert!(crossed.ends_with("reads a flag that is gone"));
    }

    #[test]
    fn refuses_a_carry_used_as_a_borrow() {
        let mixed = fault(|b, x| {
            let (_, carry) = b.add(x[0], x[1], None);
            b.subtract(x[2], x[3], carry).0
        });
        assert!(mixed.ends_with("mixes a carry with a borrow"));
    }

    #[test]
    fn refuses_a_value_that_escapes_its_loop() {
        let escaped = fault(|b, x| {
            let mut inner = Word::ZERO;
            b.repeat(x[0], |b, _| inner = b.not(x[1]));
            inner
        });
        assert!(escaped.ends_with("is read where it is not defined"));
    }

    #[test]
    fn holds_a_chain_to_its_options() {
        let chain = program(|b, x| b.add_limbs(x, x, None).0[3]);
        assert_eq!(verify(&chain, None, false), Ok(()));
        assert!(
            verify(&chain, Some(2), false)
                .unwrap_err()
                .ends_with("past the split")
        );
        assert!(
            verify(&chain, None, true)
                .unwrap_err()
                .ends_with("may not use the flag")
        );
    }
}
