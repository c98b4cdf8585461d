//! Values that nothing has set.
//!
//! Compilers copy such values freely, on paths where they are never used. So a copy passes the
//! lack of a value on, and the error comes at the first real use, naming the line it started from.

use super::rows::Lanes;
use super::warp::Warp;
use crate::emulator::code::{FLAG, Kind, Op, Row};
use crate::emulator::{Error, ErrorKind};

/// The operation at which a missing value was first read or made.
#[derive(Clone, Copy)]
pub enum Origin {
    Row(u32, Row),
    Shuffle(u32),
    Division(u32),
    /// An accumulator that a `wgmma` had not finished with.
    Early(u32, Row),
}

impl Warp<'_> {
    /// Fails unless every active lane has a value in each of `rows`.
    #[inline(always)]
    pub fn require(&self, rows: &[Row]) -> Result<(), Error> {
        match rows.iter().find(|&&row| self.rows.unset(row) != 0) {
            Some(&row) => Err(self.unset_error(row)),
            None => Ok(()),
        }
    }

    pub fn origin(&self, row: Row) -> Origin {
        if self.is_accumulating(row) {
            return Origin::Early(self.at, row);
        }
        self.origins
            .get(&row)
            .copied()
            .unwrap_or(Origin::Row(self.at, row))
    }

    #[cold]
    fn unset_error(&self, row: Row) -> Error {
        let lanes = self.rows.unset(row);
        if row == FLAG {
            let message = "the carry flag is read, but no `.cc` instruction has set it since the start or the last call";
            return self.fail(ErrorKind::UnsetFlag, lanes, message);
        }
        let origin = self.origin(row);
        let kind = match origin {
            Origin::Early(..) => ErrorKind::Race,
            _ => ErrorKind::UnsetRegister,
        };
        let (at, mut message) = match origin {
            Origin::Early(at, row) => (
                at,
                format!(
                    "{} is read before a `wgmma.wait_group` has waited for it",
                    self.describe(row)
                ),
            ),
            Origin::Row(at, row) => (
                at,
                format!("{} is read, but nothing has set it", self.describe(row)),
            ),
            Origin::Shuffle(at) => (
                at,
                "this shuffle reads a lane that does not take part".into(),
            ),
            Origin::Division(at) => (at, "a division by zero has no specified result".into()),
        };
        let (first, used) = (
            self.code.lines[at as usize],
            self.code.lines[self.at as usize],
        );
        if first != used {
            message += &format!(", and line {used} uses the value");
        }
        self.fail(kind, lanes, message).at(first)
    }

    pub fn describe(&self, row: Row) -> String {
        for (region, first) in &self.code.locals {
            if let Some(offset) = row.checked_sub(*first).map(|word| 4 * word as usize)
                && offset < region.size
            {
                return format!("byte {offset} of `{}`", region.name);
            }
        }
        let register = self
            .code
            .registers
            .iter()
            .rfind(|register| register.0 <= row);
        format!(
            "register `{}`",
            register.map_or("?", |register| &register.1)
        )
    }

    #[inline]
    pub fn leave_unset(&mut self, row: Row, lanes: u32, origin: Origin) {
        if lanes != 0 {
            self.rows.set[row as usize] &= !lanes;
            self.origins.insert(row, origin);
        }
    }

    /// Copies a row in the active lanes, set or not.
    #[inline(always)]
    pub fn copy(&mut self, to: Row, from: Row) {
        let (value, unset) = (*self.rows.get(from), self.rows.unset(from));
        self.rows.write(to, &value);
        if unset != 0 {
            self.leave_unset(to, unset, self.origin(from));
        }
    }

    /// A move or a select with an unset source.
    pub fn copy_unset(&mut self, op: &Op) {
        let ([d, _], [a, b, c, _]) = (op.results, op.sources);
        if op.kind == Kind::Move {
            return self.copy(d, a);
        }
        let chooses_a = self.rows.get(c).mask();
        let chosen = |lane: usize| if chooses_a >> lane & 1 != 0 { a } else { b };
        let value = Lanes::from_fn(|lane| self.rows.get(chosen(lane)).0[lane]);
        let missing = [(a, chooses_a), (b, !chooses_a)]
            .map(|(row, lanes)| (self.rows.unset(row) & lanes, self.origin(row)));
        self.rows.write(d, &value);
        for (lanes, origin) in missing {
            self.leave_unset(d, lanes, origin);
        }
    }

    /// Gives the active lanes a fresh frame.
    pub fn forget(&mut self, [start, end]: [Row; 2]) {
        let (rows, others) = (start as usize..end as usize, !self.rows.active);
        for (set, given) in self.rows.set[rows.clone()]
            .iter_mut()
            .zip(&self.code.initially_set[rows])
        {
            *set &= others | given;
        }
    }
}
