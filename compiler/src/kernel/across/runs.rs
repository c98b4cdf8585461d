//! The kernels in which each team goes through a run of adjacent items, in order.
//!
//! A scan is Blelloch's two sweeps (Prefix sums and their applications, 1990): [`fold`] finds the state
//! of each run, and [`scan`] goes through it again from the state of all before it.

use super::crew::{Cell, Crew, Draft, items_from, passes};
use super::formulas::{Formulas, Items, Teams};
use crate::function::Own;
use crate::ir::{Long, Word};
use crate::machine::tuned::across::USUAL_PASSES;
use carry_chain_syntax::{Error, Reach};

/// A team's run. In each pass its members take adjacent items.
struct Walk<'a> {
    crew: &'a Crew<'a>,
    teams: Teams,
    /// The items, if they are states.
    states: Long,
    /// How many items a run has, which is a whole number of passes.
    share: Word,
    /// The team's place in the grid.
    team: Word,
    /// The holder's place in its team.
    member: Word,
}

/// One holder's item in one pass.
struct Item {
    position: Word,
    exists: Word,
    words: Vec<Own>,
}

/// Leaves the state of each block's items in `totals`. For a scan, it leaves in `partials` that of each
/// team with the earlier ones of its block. If it `finishes`, there is one block, and its state becomes
/// the results.
pub fn fold(draft: &Draft, formulas: &Formulas, items: Items) -> Result<(), Error> {
    let crew = &Crew::new(draft, formulas, items)?;
    let b = crew.b;
    let walk = Walk::new(draft, crew, items);
    let partials = draft.pointer("partials");
    let totals = draft.pointer("totals");
    let finishes = draft.number("finishes");

    let state = Cell::new(b, &crew.identity);
    walk.each(|item| {
        crew.absorb(&state, &item.words, item.exists)?;
        if !formulas.commutes {
            crew.scan_team(&state, walk.teams.size)?;
            walk.hand_on(&state);
        }
        Ok(())
    })?;
    crew.scan_block(&state)?;

    let state = state.read();
    if formulas.reach == Reach::EachRow {
        let ends_team = b.equal(walk.member, (walk.teams.size as u32 - 1).into());
        crew.store(partials, walk.team, ends_team, &state);
    }
    let ends_block = b.equal(crew.holder, (formulas.holders() as u32 - 1).into());
    let keeps_state = b.and(ends_block, b.equal(finishes, Word::ZERO));
    crew.store(totals, crew.block, keeps_state, &state);
    if formulas.reach == Reach::OneRow {
        let mut outcome = Ok(());
        b.if_rare(finishes, || {
            outcome = crew.finish(&state, &[], Word::ZERO, ends_block);
        });
        outcome?;
    }
    Ok(())
}

/// Stores each row's results, or replaces each state by that of all before it. `partials` are those of
/// [`fold`] on the same grid. If it `has_befores`, they are the states before each block's items.
pub fn scan(draft: &Draft, formulas: &Formulas, items: Items) -> Result<(), Error> {
    let crew = &Crew::new(draft, formulas, items)?;
    let b = crew.b;
    let walk = Walk::new(draft, crew, items);
    let partials = draft.pointer("partials");
    let befores = draft.pointer("befores");
    let has_befores = b.less(Word::ZERO, draft.number("has_befores"));

    let state = Cell::new(b, &crew.load_or_identity(befores, crew.block, has_befores));
    let follows_a_team = b.less((walk.teams.size as u32 - 1).into(), crew.holder);
    let previous = b.wrapping_subtract(walk.team, Word::ONE);
    let in_block = crew.load(partials, previous, follows_a_team);
    b.seldom(|| crew.update_if(&state, follows_a_team, |x| crew.combine(x, &in_block)))?;
    walk.hand_on(&state);

    walk.each(|item| {
        if items == Items::States {
            crew.store(walk.states, item.position, item.exists, &state.read());
        }
        crew.absorb(&state, &item.words, item.exists)?;
        crew.scan_team(&state, walk.teams.size)?;
        if items == Items::Rows {
            crew.finish(&state.read(), &item.words, item.position, item.exists)?;
        }
        walk.hand_on(&state);
        Ok(())
    })?;
    Ok(())
}

impl<'a> Walk<'a> {
    /// Declares the parameters `states` and `share`.
    fn new(draft: &Draft, crew: &'a Crew<'a>, items: Items) -> Self {
        let b = crew.b;
        let teams = crew.formulas.teams(items);
        Self {
            crew,
            teams,
            states: draft.pointer("states"),
            share: draft.number("share"),
            team: b.shift_right(crew.place(), teams.size.ilog2()),
            member: b.digit(crew.holder, 1, teams.size),
        }
    }

    /// Calls `visit` for each item that the holder may have.
    fn each(&self, visit: impl Fn(&Item) -> Result<(), Error>) -> Result<(), Error> {
        let crew = self.crew;
        let b = crew.b;
        let Teams { size, rows } = self.teams;
        let first_team = b.element(Word::ZERO, crew.block, crew.formulas.holders() / size);
        let first_of_block = b.wrapping_multiply(first_team, self.share);
        let longest = items_from(b, first_of_block, crew.count, self.share);
        let first = b.wrapping_multiply_add(self.team, self.share, self.member);
        b.repeat_about(USUAL_PASSES, passes(b, longest, size * rows), |pass| {
            let start = b.element(first, pass, size * rows);
            let load = |row: usize| {
                let position = b.past(start, row * size);
                let exists = b.less(position, crew.count);
                Item {
                    position,
                    exists,
                    words: crew.load_item(self.states, position, exists),
                }
            };
            // All the loads start before any is waited for.
            Vec::from_iter((0..rows).map(load))
                .iter()
                .try_for_each(visit)
        })
    }

    /// Moves the state of the team's last member to its first, and leaves the others with the identity.
    fn hand_on(&self, state: &Cell) {
        let crew = self.crew;
        let b = crew.b;
        if self.teams.size > 1 {
            let last = b.or(crew.holder, (self.teams.size as u32 - 1).into());
            let so_far = crew.shuffle(&state.read(), last);
            let is_first = b.equal(self.member, Word::ZERO);
            state.write(&crew.select(is_first, &so_far, &crew.identity));
        }
    }
}
