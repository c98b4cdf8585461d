//! Checks, on every compilation, the promises that back ends rely on.
//!
//! It replays the program as a machine with one flag would: the flag is lost at the end of each
//! statement and replaced by each instruction that sets it. It shares nothing with the pass that
//! placed the flags.

use crate::ir::{Flag, Instruction, Program, Statement, Value};

/// What a program is held to.
#[derive(Clone, Copy, Default)]
pub struct Rules {
    /// The most links that a flag may pass in one statement.
    pub split: Option<u32>,
    pub flag_free: bool,
    /// Whether it loads its operands itself. It is then printed as one text, in which a flag
    /// outlives a run and the accesses after it.
    pub is_kernel: bool,
}

/// A broken promise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    FlagForbidden(Instruction),
    FlagGone(Instruction),
    CarryMixedWithBorrow(Instruction),
    PastTheSplit(Instruction),
    Undefined(Value),
    DefinedTwice(Value),
}

struct Verifier {
    visible: Vec<bool>,
    ever_defined: Vec<bool>,
    rules: Rules,
}

/// The first broken promise, if there is one.
pub fn verify(program: &Program, rules: Rules) -> Result<(), Fault> {
    let mut verifier = Verifier {
        visible: vec![false; program.value_count as usize],
        ever_defined: vec![false; program.value_count as usize],
        rules,
    };
    let mut defined = Vec::new();
    for operand in program.operands.iter().filter(|_| !rules.is_kernel) {
        for &value in operand.storage.words() {
            verifier.define(value, &mut defined)?;
        }
    }
    verifier.body(&program.body, &mut defined)?;
    let results = program.results.iter().flat_map(|result| result.words());
    results
        .filter_map(|word| word.value())
        .try_for_each(|value| verifier.read(value))
}

impl Verifier {
    fn body(&mut self, body: &[Statement], defined: &mut Vec<Value>) -> Result<(), Fault> {
        let mut flag = None;
        for statement in body {
            let keeps_flag = matches!(statement, Statement::Run(_) | Statement::Device(_));
            flag = flag.filter(|_| keeps_flag && self.rules.is_kernel);
            if let Statement::Run(run) = statement {
                flag = self.run(run, flag, defined)?;
                continue;
            }
            let mut outcome = Ok(());
            statement.for_each_read(&mut |value| outcome = outcome.and(self.read(value)));
            outcome?;
            let mut inner = Vec::new();
            match statement {
                Statement::Read(value, _) | Statement::Load(value, ..) => {
                    self.define(*value, defined)?;
                }
                Statement::Device(device) => {
                    (device.defines.iter()).try_for_each(|&value| self.define(value, defined))?;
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

    /// Gives the flag that is left.
    fn run(
        &mut self,
        run: &[Instruction],
        mut flag: Option<Flag>,
        defined: &mut Vec<Value>,
    ) -> Result<Option<Flag>, Fault> {
        let mut links = 0;
        for &line in run {
            let links_halves = line.high.is_some() && !line.is_bare();
            let uses_flag = line.sets_flag || line.flag_in.is_some() || links_halves;
            if uses_flag && (self.rules.flag_free || line.op.family().is_none()) {
                return Err(Fault::FlagForbidden(line));
            }
            match line.flag_in {
                Some(wanted) if Some(wanted) != flag => return Err(Fault::FlagGone(line)),
                Some(wanted) if Some(wanted.family) != line.op.family() => {
                    return Err(Fault::CarryMixedWithBorrow(line));
                }
                Some(_) if !line.is_capture() => links += 1,
                _ => {}
            }
            links += u32::from(links_halves);
            if self.rules.split.is_some_and(|limit| links > limit) {
                return Err(Fault::PastTheSplit(line));
            }
            for value in line.reads().iter().filter_map(|word| word.value()) {
                self.read(value)?;
            }
            line.defines()
                .try_for_each(|value| self.define(value, defined))?;
            // The flag between the halves of a product replaces any other.
            flag = line.flag_out().or(flag.filter(|_| !links_halves));
        }
        Ok(flag)
    }

    fn read(&self, value: Value) -> Result<(), Fault> {
        let is_visible = self.visible[value.0 as usize];
        is_visible.then_some(()).ok_or(Fault::Undefined(value))
    }

    fn define(&mut self, value: Value, defined: &mut Vec<Value>) -> Result<(), Fault> {
        if std::mem::replace(&mut self.ever_defined[value.0 as usize], true) {
            return Err(Fault::DefinedTwice(value));
        }
        self.visible[value.0 as usize] = true;
        defined.push(value);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::{Fault, Rules, verify};
    use crate::ir::Builder;
    use crate::ir::{Program, Storage, Word};

    /// The fault in a program that `build` makes from four operand words.
    fn fault(build: impl FnOnce(&mut Builder, &[Word]) -> Word) -> Fault {
        verify(&program(build), Rules::default()).unwrap_err()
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
        assert!(matches!(overwritten, Fault::FlagGone(_)));
        let under_a_product = fault(|b, x| {
            let (_, carry) = b.add(x[0], x[1], None);
            b.multiply_add_wrapping(x[2], x[3], [x[0], x[1]], false);
            b.capture(carry)
        });
        assert!(matches!(under_a_product, Fault::FlagGone(_)));
        let crossed = fault(|b, x| {
            let (sum, carry) = b.add(x[0], x[1], None);
            b.variable(sum);
            b.capture(carry)
        });
        assert!(matches!(crossed, Fault::FlagGone(_)));
    }

    #[test]
    fn refuses_a_carry_used_as_a_borrow() {
        let mixed = fault(|b, x| {
            let (_, carry) = b.add(x[0], x[1], None);
            b.subtract(x[2], x[3], carry).0
        });
        assert!(matches!(mixed, Fault::CarryMixedWithBorrow(_)));
    }

    #[test]
    fn refuses_a_value_that_escapes_its_loop() {
        let escaped = fault(|b, x| {
            let mut inner = Word::ZERO;
            b.repeat(x[0], |b, _| inner = b.not(x[1]));
            inner
        });
        assert!(matches!(escaped, Fault::Undefined(_)));
    }

    #[test]
    fn holds_a_chain_to_its_options() {
        let chain = program(|b, x| b.add_limbs(x, x, None).0[3]);
        let held = |split, flag_free, is_kernel| {
            verify(
                &chain,
                Rules {
                    split,
                    flag_free,
                    is_kernel,
                },
            )
        };
        assert_eq!(held(None, false, false), Ok(()));
        assert!(matches!(
            held(Some(2), false, false),
            Err(Fault::PastTheSplit(_))
        ));
        assert!(matches!(
            held(None, true, false),
            Err(Fault::FlagForbidden(_))
        ));
        // A kernel that does not load its operands.
        assert!(matches!(held(None, false, true), Err(Fault::Undefined(_))));
    }
}
