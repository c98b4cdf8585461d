//! Bulk copies into shared memory, and mbarriers.

use super::{Decoded, Decoder, Form, Refusal};
use crate::ast::Operand;
use crate::emulator::address::Space;
use crate::emulator::code::{Kind, Paced, Place, Signal, ZERO};
use crate::emulator::scalar::Type;

impl Decoder<'_, '_> {
    fn place(&mut self, space: Space, address: &Operand) -> Decoded<Place> {
        let (base, access) = self.matrix_row(Some(space), address)?;
        Ok(Place { base, access })
    }

    pub(super) fn mbarrier(&mut self, form: &mut Form) -> Decoded {
        form.ignore(|modifier| matches!(modifier, "release" | "acquire" | "cta"));
        if !form.take("b64") || form.one_of(&["shared", "shared::cta"]).is_none() {
            return Err(Refusal::Unknown);
        }
        let action = form.one_of(&["init", "inval", "arrive", "try_wait"]);
        let operands = &form.instruction.operands[..];
        let is_dropped = |state: &Operand| state.as_name() == Some("_");
        let (signal, barrier, number) = match (action, operands) {
            (Some("init"), [barrier, arrivals]) => (Signal::Open, barrier, self.word(arrivals)?),
            (Some("inval"), [barrier]) => (Signal::Close, barrier, ZERO),
            (Some("arrive"), [state, barrier]) if is_dropped(state) => {
                (Signal::Arrive, barrier, ZERO)
            }
            (Some("arrive"), [state, barrier, bytes])
                if is_dropped(state) && form.take("expect_tx") =>
            {
                self.needs(form, 90)?;
                (Signal::Arrive, barrier, self.word(bytes)?)
            }
            (Some("try_wait"), [is_over, barrier, parity]) if form.take("parity") => {
                self.needs(form, 90)?;
                let is_over = self.destination(is_over, Type::PREDICATE)?[0];
                (Signal::Await { is_over }, barrier, self.word(parity)?)
            }
            _ => return Err(Refusal::Unknown),
        };
        self.needs(form, 80)?;
        self.push_paced(signal, barrier, number)
    }

    pub(super) fn bulk_copy(&mut self, form: &mut Form) -> Decoded {
        let expected = [
            "async",
            "bulk",
            "shared::cluster",
            "global",
            "mbarrier::complete_tx::bytes",
        ];
        if form.instruction.modifiers != expected {
            return Err(Refusal::Unknown);
        }
        form.ignore(|_| true);
        self.needs(form, 90)?;
        let [to, from, bytes, barrier] = form.operands()?;
        let signal = Signal::Copy {
            to: self.place(Space::Shared, to)?.into(),
            from: self.place(Space::Global, from)?.into(),
        };
        let bytes = self.word(bytes)?;
        self.push_paced(signal, barrier, bytes)
    }

    fn push_paced(&mut self, signal: Signal, barrier: &Operand, number: u32) -> Decoded {
        let barrier = self.place(Space::Shared, barrier)?;
        let [low, high] = barrier.base;
        let code = &mut self.builder.code;
        code.paced.push(Paced { signal, barrier });
        let index = code.paced.len() as u32 - 1;
        self.push(Kind::Paced(index), [], [low, high, number]);
        Ok(())
    }
}
