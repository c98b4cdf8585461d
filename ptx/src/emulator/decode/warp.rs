//! Instructions in which threads meet.

use super::{Decoded, Decoder, Form, Refusal};
use crate::ast::Operand;
use crate::emulator::code::{Kind, ONES, Reduction, Row, Shuffle, Vote, ZERO};
use crate::emulator::scalar::Type;

const SHUFFLES: [(&str, Shuffle); 4] = [
    ("up", Shuffle::Up),
    ("down", Shuffle::Down),
    ("bfly", Shuffle::Butterfly),
    ("idx", Shuffle::Index),
];

const VOTES: [(&str, Vote); 4] = [
    ("ballot", Vote::Ballot),
    ("any", Vote::Any),
    ("all", Vote::All),
    ("uni", Vote::Uniform),
];

const REDUCTIONS: [(&str, Vote); 3] = [
    ("popc", Vote::Ballot),
    ("or", Vote::Any),
    ("and", Vote::All),
];

impl Decoder<'_, '_> {
    /// The lanes to wait for. The old forms without `.sync` wait for none.
    fn members(&mut self, mask: Option<&Operand>) -> Decoded<Row> {
        match mask {
            Some(mask) => self.word(mask),
            None => Ok(self.compute(Kind::ActiveMask, [])),
        }
    }

    pub(super) fn active_mask(&mut self, form: &mut Form) -> Decoded {
        let ty = form.integer(&[32])?;
        let [d] = form.operands()?;
        let d = self.destination(d, ty)?;
        self.push(Kind::ActiveMask, d, []);
        Ok(())
    }

    pub(super) fn shuffle(&mut self, form: &mut Form) -> Decoded {
        let (masks, mode) = (
            usize::from(form.take("sync")),
            form.look_up(&SHUFFLES).ok_or(Refusal::Unknown)?,
        );
        let ty = form.integer(&[32])?;
        let operands = form.counted(4 + masks)?;
        let results = self.destination_pair(&operands[0], ty)?;
        let (value, lane, clamp) = (
            self.word(&operands[1])?,
            self.word(&operands[2])?,
            self.word(&operands[3])?,
        );
        let members = self.members(operands.get(4))?;
        self.push(Kind::Shuffle(mode), results, [value, lane, clamp, members]);
        Ok(())
    }

    pub(super) fn vote(&mut self, form: &mut Form) -> Decoded {
        let masks = usize::from(form.take("sync"));
        let mode = form.look_up(&VOTES).ok_or(Refusal::Unknown)?;
        let ty = form.data()?;
        let operands = form.counted(2 + masks)?;
        let (d, predicate) = (
            self.destination(&operands[0], ty)?[0],
            self.predicate(&operands[1])?,
        );
        let members = self.members(operands.get(2))?;
        let votes = [self.temporary(), self.temporary()];
        self.push(Kind::Ballot(mode), votes, [predicate, ZERO, ZERO, members]);
        self.verdict(mode, d, votes);
        Ok(())
    }

    pub(super) fn reduce_over_lanes(&mut self, form: &mut Form) -> Decoded {
        let operation = form.one_of(&["add", "min", "max", "and", "or", "xor"]);
        let operation = operation.filter(|_| form.take("sync"));
        let ty = form.integer(&[32])?;
        let is_signed = ty.is_signed;
        let reduction = match operation.ok_or(Refusal::Unknown)? {
            "add" => Reduction::Add { is_signed },
            "min" => Reduction::Min { is_signed },
            "max" => Reduction::Max { is_signed },
            "and" => Reduction::And,
            "or" => Reduction::Or,
            _ => Reduction::Xor,
        };
        self.needs(form, 80)?;
        let [d, a, members] = form.operands()?;
        let d = self.destination(d, ty)?;
        let sources = [self.word(a)?, ZERO, ZERO, self.word(members)?];
        self.push(Kind::Reduce(reduction), d, sources);
        Ok(())
    }

    /// Draws a vote's result from the ayes and the voters, both as masks or both as counts.
    fn verdict(&mut self, mode: Vote, d: Row, [ayes, voters]: [Row; 2]) {
        match mode {
            Vote::Any => self.push(Kind::Equal, [d], [ayes, ZERO, ONES]),
            Vote::All => self.push(Kind::Equal, [d], [ayes, voters]),
            Vote::Uniform => {
                let either = [voters, ZERO].map(|other| self.compute(Kind::Equal, [ayes, other]));
                self.push(Kind::Or, [d], either);
            }
            Vote::Ballot => self.push(Kind::Move, [d], [ayes]),
        }
    }

    pub(super) fn barrier(&mut self, form: &mut Form) -> Decoded {
        form.ignore(|modifier| matches!(modifier, "cta" | "aligned"));
        let waits = form.take("sync");
        if waits && form.take("warp") {
            let [members] = form.operands()?;
            let members = self.word(members)?;
            self.push(Kind::WarpBarrier, [], [ZERO, ZERO, ZERO, members]);
            return Ok(());
        }
        let mut operands = &form.instruction.operands[..];
        let (mut predicate, mut reduction) = (ZERO, None);
        if !waits {
            let mode = form.look_up(&REDUCTIONS).filter(|_| form.take("red"));
            let (mode, ty) = (mode.ok_or(Refusal::Unknown)?, form.data()?);
            let [d, middle @ .., last] = operands else {
                return form.counted(3).map(drop);
            };
            reduction = Some((mode, self.destination(d, ty)?[0]));
            (predicate, operands) = (self.source(last, Type::PREDICATE)?[0], middle);
        }
        let (barrier, threads) = match operands {
            [barrier] => (self.word(barrier)?, ZERO),
            [barrier, threads] => (self.word(barrier)?, self.word(threads)?),
            _ => {
                return Err(Refusal::Invalid(
                    "a barrier takes its number, and perhaps a count of threads".into(),
                ));
            }
        };
        let votes = [self.temporary(), self.temporary()];
        self.push(Kind::BlockBarrier, votes, [barrier, threads, predicate]);
        self.builder.code.warps_meet = true;
        if let Some((mode, d)) = reduction {
            self.verdict(mode, d, votes);
        }
        Ok(())
    }
}
