//! Branches and calls.

use super::operands::misplaced;
use super::{Decoded, Decoder, Form, Refusal};
use crate::ast::{Operand, StatementKind};
use crate::emulator::code::{FLAG, Kind, ONES, Row, ZERO};
use crate::{MAX_NESTING, Scoped};

impl Decoder<'_, '_> {
    fn label(&self, name: &str) -> Decoded<usize> {
        let missing = || Refusal::Invalid(format!("there is no label `{}`", Scoped::written(name)));
        self.scoped.label(name).ok_or_else(missing)
    }

    fn jump(&mut self, label: &str, condition: [Row; 2]) -> Decoded {
        self.branches
            .push((self.here() as usize, self.label(label)?));
        self.push(Kind::Branch(0), [], condition);
        Ok(())
    }

    pub(super) fn branch(&mut self, form: &mut Form, condition: [Row; 2]) -> Decoded {
        form.take("uni");
        let [target] = form.operands()?;
        self.jump(
            target
                .as_name()
                .ok_or_else(|| misplaced(target, "a label"))?,
            condition,
        )
    }

    pub(super) fn indexed_branch(&mut self, form: &mut Form) -> Decoded {
        form.ignore(|modifier| matches!(modifier, "idx" | "uni"));
        let [index, list] = form.operands()?;
        let not_a_list = || misplaced(list, "the label of a `.branchtargets` list");
        let (index, label) = (
            self.word(index)?,
            self.label(list.as_name().ok_or_else(not_a_list)?)?,
        );
        let mut following = self.scoped.statements[label + 1..].iter();
        let next = following.find(|next| !matches!(next.kind, StatementKind::Comment(_)));
        let targets = next.and_then(|statement| match &statement.kind {
            StatementKind::Directive(directive) if directive.name == "branchtargets" => {
                Some(directive)
            }
            _ => None,
        });
        let is_chosen = self.temporary();
        for (case, target) in (0..).zip(&targets.ok_or_else(not_a_list)?.arguments) {
            let case = self.literal(case);
            self.push(Kind::Equal, [is_chosen], [index, case]);
            self.jump(target, [is_chosen, ZERO])?;
        }
        self.push(Kind::Trap, [], []);
        Ok(())
    }

    pub(super) fn call(&mut self, form: &mut Form) -> Decoded {
        form.take("uni");
        let (results, name, arguments): (&[_], _, &[_]) = match &form.instruction.operands[..] {
            [
                Operand::List(results),
                Operand::Name(name),
                Operand::List(arguments),
                ..,
            ] => (results, name, arguments),
            [Operand::List(results), Operand::Name(name), ..] => (results, name, &[]),
            [Operand::Name(name), Operand::List(arguments), ..] => (&[], name, arguments),
            [Operand::Name(name), ..] => (&[], name, &[]),
            _ => return Err(Refusal::Invalid("this `call` names no function".into())),
        };
        let Some(callee) = self.builder.callees.get(name.as_str()).cloned() else {
            return Err(self.uncallable(name));
        };
        if (results.len(), arguments.len()) != (callee.returns.len(), callee.parameters.len()) {
            return Err(Refusal::Invalid(format!(
                "this call does not match the parameters of `{name}`"
            )));
        }
        self.push(Kind::Forget, [callee.frame.start, callee.frame.end], []);
        for (argument, parameter) in arguments.iter().zip(&callee.parameters) {
            let argument = match argument {
                Operand::Name(name) => self.rows_of(name)?,
                Operand::Integer(bits) => self.wide_literal(*bits).to_vec(),
                _ => return Err(misplaced(argument, "a parameter, a register or a literal")),
            };
            self.copy_rows(parameter, &argument);
        }
        // The flag survives neither the call nor the return.
        self.push(Kind::Forget, [FLAG, FLAG + 1], []);
        let back = self.literal(self.here() + 2);
        self.push(Kind::Move, [callee.return_address], [back]);
        self.push(Kind::Branch(callee.start), [], [ONES, ZERO]);
        self.push(Kind::Forget, [FLAG, FLAG + 1], []);
        for (result, returned) in results.iter().zip(&callee.returns) {
            let name = result
                .as_name()
                .ok_or_else(|| misplaced(result, "a parameter or a register"))?;
            let result = self.rows_of(name)?;
            self.copy_rows(&result, returned);
        }
        Ok(())
    }

    fn copy_rows(&mut self, to: &[Row], from: &[Row]) {
        for (&to, &from) in to.iter().zip(from) {
            self.push(Kind::Move, [to], [from]);
        }
    }

    fn uncallable(&self, name: &str) -> Refusal {
        let why = if self.register_bits(name).is_some() {
            "the call is through a pointer".to_owned()
        } else if self.builder.functions.contains_key(name) {
            format!("the call is recursive, or more than {MAX_NESTING} deep")
        } else {
            "the module does not define it".to_owned()
        };
        Refusal::Unsupported(format!(
            "the emulator cannot call `{}`: {why}",
            Scoped::written(name)
        ))
    }

    pub(super) fn end(&mut self, form: &mut Form) -> Decoded {
        form.take("uni");
        form.counted(0)?;
        match form.opcode {
            "ret" => self.leave(),
            "exit" => self.push(Kind::Exit, [], []),
            _ => self.push(Kind::Trap, [], []),
        }
        Ok(())
    }

    pub(super) fn leave(&mut self) {
        match self.function.is_entry {
            true => self.push(Kind::Exit, [], []),
            false => self.push(Kind::Return, [], [self.return_address]),
        }
    }
}
