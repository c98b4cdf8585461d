//! Checks, on every compilation, the promises that back ends rely on.
//!
//! It replays the program as a machine with one flag would: the flag is lost at the end of each
//! statement and replaced by each instruction that sets it. It shares nothing with the pass that
//! placed the flags.

use crate::ir::{Flag, Instruction, Program, Statement, Value, values};

/// What a program is held to.
#[derive(Clone, Copy, Default)]
pub struct Rules {
    /// The most links that a flag may pass in one statement.
    pub split: Option<usize>,
    pub flag_free: bool,
    /// Whether it loads its operands itself.
    pub is_kernel: bool,
}

impl Rules {
    /// Whether a flag from before `statement` can be read in it or after it. A kernel is printed as
    /// one text, so there a flag outlives its run and the accesses that follow, unless chains are split.
    pub fn keeps_flag_across(self, statement: &Statement) -> bool {
        let is_straight = matches!(statement, Statement::Run(_) | Statement::Device(_));
        is_straight && self.is_kernel && self.split.is_none()
    }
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
    /// See [`Program::captures`].
    captures: Vec<Vec<Value>>,
    rules: Rules,
}

/// The first broken promise, if there is one.
pub fn verify(program: &Program, rules: Rules) -> Result<(), Fault> {
    let mut verifier = Verifier {
        visible: vec![false; program.value_count as usize],
        ever_defined: vec![false; program.value_count as usize],
        captures: program.captures(),
        rules,
    };
    for (index, routine) in program.routines.iter().enumerate() {
        // Each call is checked for these.
        for value in &verifier.captures[index] {
            verifier.visible[value.0 as usize] = true;
        }
        verifier.define(routine.parameters.iter().copied(), &mut Vec::new())?;
        verifier.body(&routine.body, &mut Vec::new())?;
        verifier.read(values(&routine.results))?;
        verifier.visible.fill(false);
    }
    let mut defined = Vec::new();
    for operand in program.operands.iter().filter(|_| !rules.is_kernel) {
        verifier.define(operand.storage.words().iter().copied(), &mut defined)?;
    }
    verifier.body(&program.body, &mut defined)?;
    verifier.read(program.result_values())
}

impl Verifier {
    fn body(&mut self, body: &[Statement], defined: &mut Vec<Value>) -> Result<(), Fault> {
        let mut flag = None;
        for statement in body {
            flag = flag.filter(|_| self.rules.keeps_flag_across(statement));
            if let Statement::Run(run) = statement {
                flag = self.run(run, flag, defined)?;
                continue;
            }
            self.read(statement.reads())?;
            if let Statement::Call(call) = statement {
                self.read(self.captures[call.routine.0].iter().copied())?;
            }
            let mut inner = Vec::new();
            let is_loop = matches!(statement, Statement::Loop(_));
            let scope = if is_loop { &mut inner } else { &mut *defined };
            self.define(statement.defines(), scope)?;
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
            let links_halves = line.links_halves();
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
            links += usize::from(links_halves);
            if self.rules.split.is_some_and(|limit| links > limit) {
                return Err(Fault::PastTheSplit(line));
            }
            self.read(line.read_values())?;
            self.define(line.defines(), defined)?;
            // The flag between the halves of a product replaces any other.
            flag = line.flag_out().or(flag.filter(|_| !links_halves));
        }
        Ok(flag)
    }

    fn read(&self, values: impl IntoIterator<Item = Value>) -> Result<(), Fault> {
        let hidden = values.into_iter().find(|x| !self.visible[x.0 as usize]);
        hidden.map_or(Ok(()), |value| Err(Fault::Undefined(value)))
    }

    fn define(
        &mut self,
        values: impl IntoIterator<Item = Value>,
        defined: &mut Vec<Value>,
    ) -> Result<(), Fault> {
        for value in values {
            if std::mem::replace(&mut self.ever_defined[value.0 as usize], true) {
                return Err(Fault::DefinedTwice(value));
            }
            self.visible[value.0 as usize] = true;
            defined.push(value);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::{Fault, Rules, verify};
    use crate::ir::{Builder, Program, Storage, Word};

    /// The fault in a program that `build` makes from four operand words.
    fn fault(build: impl FnOnce(&Builder, &[Word]) -> Word) -> Fault {
        verify(&program(build), Rules::default()).unwrap_err()
    }

    fn program(build: impl FnOnce(&Builder, &[Word]) -> Word) -> Program {
        let b = Builder::default();
        b.finish(vec![Storage::Words(vec![build(
            &b,
            &b.operand_words("x", 4),
        )])])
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
        let escaped = fault(|b, x| b.repeat(x[0], |_| b.not(x[1])));
        assert!(matches!(escaped, Fault::Undefined(_)));
    }

    #[test]
    fn refuses_a_call_of_a_routine_that_reads_a_hidden_value() {
        let escaped = fault(|b, x| {
            let routine = b.repeat(x[0], |pass| b.routine("f", 1, |y| vec![b.xor(y[0], pass)]));
            b.call(routine, &x[1..2])[0]
        });
        assert!(matches!(escaped, Fault::Undefined(_)));
    }

    #[test]
    fn holds_a_chain_to_its_options() {
        let chain = program(|b, x| b.add_limbs(x, x, None).0[3]);
        let broken = |split, flag_free, is_kernel| {
            let rules = Rules {
                split,
                flag_free,
                is_kernel,
            };
            verify(&chain, rules).err()
        };
        assert_eq!(broken(None, false, false), None);
        let split = broken(Some(2), false, false);
        let free = broken(None, true, false);
        assert!(matches!(split, Some(Fault::PastTheSplit(_))));
        assert!(matches!(free, Some(Fault::FlagForbidden(_))));
        // A kernel that does not load its operands.
        let kernel = broken(None, false, true);
        assert!(matches!(kernel, Some(Fault::Undefined(_))));
    }
}
