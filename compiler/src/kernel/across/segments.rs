//! The kernels that make a state for each key, once the rows are sorted by it.
//!
//! Each holder takes an equal share of the items, whatever their keys, so skew costs nothing. When the
//! key changes, it stores its state as that group's. But the first key of a share may also be in earlier
//! shares. That state becomes the holder's *head*, and the same code then goes through the heads, adding
//! to the groups, until one holder is left. So in each launch one holder at most writes each group.
//!
//! One array of `states` has those of the groups, and then the heads of each launch.

use super::crew::{Cell, Crew, Draft, items_from, passes, share_of};
use super::formulas::{Formulas, Items};
use crate::ir::{Access, Builder, Long, Word};
use crate::machine::tuned::across::USUAL_PASSES;
use carry_chain_syntax::Error;

/// The key of no item, and the place of no state. Every other is below 2^31.
const NONE: Word = Word::ONES;

/// The sorted items.
struct Sorted<'a> {
    b: &'a Builder,
    keys: Long,
    /// The row that each key is from. Heads are in order already.
    rows: Option<Long>,
    /// The position after the holder's last.
    end: Word,
    /// How many are read at once. Both arrays have room for a whole number of those.
    unit: usize,
}

/// Gives each of `count` groups the identity.
pub fn clear(draft: &Draft, formulas: &Formulas) -> Result<(), Error> {
    let crew = &Crew::new(draft, formulas, Items::States)?;
    let group = crew.place();
    let exists = crew.b.less(group, crew.count);
    crew.store(draft.pointer("states"), group, exists, &crew.identity);
    Ok(())
}

/// Goes through the sorted items. The count of rows is the word at `live`, and heads are the `count`
/// states from `first_item` on. New heads go from `first_head` on, with their keys in `head_keys`,
/// unless it `is_last`.
pub fn group(draft: &Draft, formulas: &Formulas, items: Items) -> Result<(), Error> {
    let crew = &Crew::new(draft, formulas, items)?;
    let b = crew.b;
    let unit = formulas.teams(items).rows;
    let states = draft.pointer("states");
    let keys = draft.pointer("keys");
    let head_keys = draft.pointer("head_keys");
    let first_head = draft.number("first_head");
    let is_last = b.less(Word::ZERO, draft.number("is_last"));
    let (count, share, rows, first_item) = match items {
        Items::Rows => {
            let rows = draft.pointer("rows");
            let count = b.fetch(Access::global(draft.pointer("live"), 0), 1)[0];
            let share = share_of(b, count, draft.number("reciprocal"), unit);
            (count, share, Some(rows), Word::ZERO)
        }
        Items::States => {
            let share = draft.number("share");
            (crew.count, share, None, draft.number("first_item"))
        }
    };
    let holder = crew.place();
    let first = b.wrapping_multiply(holder, share);
    let sorted = Sorted {
        b,
        keys,
        rows,
        end: b.min(b.wrapping_add(first, share), count),
        unit,
    };

    let ahead = sorted.load(first);
    let first_key = ahead[0][0];
    let head_key = Access::global(b.long_element(head_keys, holder, 4), 0);
    b.put(head_key.if_less(b.not(is_last), 0), &[first_key]);
    let key = b.variable(b.or(first_key, is_last));
    let destination = b.variable(b.or(b.wrapping_add(first_head, holder), is_last));
    let ahead = Vec::from_iter(ahead.iter().map(|pair| pair.map(|word| b.variable(word))));
    let state = Cell::new(b, &crew.identity);
    let store_if = |mask: Word| {
        let place = b.read(destination);
        crew.store(states, place, b.and(mask, is_some(b, place)), &state.read());
    };

    let first_holder = b.element(Word::ZERO, crew.block, formulas.holders());
    let longest = items_from(b, b.wrapping_multiply(first_holder, share), count, share);
    b.repeat_about(USUAL_PASSES, passes(b, longest, unit), |pass| {
        let now = Vec::from_iter(ahead.iter().map(|pair| pair.map(|word| b.read(word))));
        // Keys are read a pass early, since the loads of the items must wait for them.
        let next = sorted.load(b.element(first, b.past(pass, 1), unit));
        for (&variable, &word) in ahead.as_flattened().iter().zip(next.as_flattened()) {
            b.write(variable, word);
        }
        let load = |&[key, position]: &[Word; 2]| {
            crew.load_item(
                states,
                b.wrapping_add(first_item, position),
                is_some(b, key),
            )
        };
        let loaded = Vec::from_iter(now.iter().map(load));
        for (&[own_key, _], item) in now.iter().zip(&loaded) {
            let exists = is_some(b, own_key);
            let changes = b.and(exists, b.not(b.equal(own_key, b.read(key))));
            store_if(changes);
            let start = match items {
                Items::Rows => crew.identity.clone(),
                Items::States => crew.load(states, own_key, changes),
            };
            state.write(&crew.select(changes, &start, &state.read()));
            b.write(destination, b.select(changes, own_key, b.read(destination)));
            b.write(key, own_key);
            crew.absorb(&state, item, exists)?;
        }
        Ok::<(), Error>(())
    })?;
    store_if(Word::ONES);
    Ok(())
}

/// Joins the states that each of `count` groups has in `layers` arrays, which are one after another. It
/// stores the results if it `finishes`, and else the states in `joined`.
pub fn finish(draft: &Draft, formulas: &Formulas) -> Result<(), Error> {
    let crew = &Crew::new(draft, formulas, Items::States)?;
    let b = crew.b;
    let states = draft.pointer("states");
    let layers = draft.number("layers");
    let joined = draft.pointer("joined");
    let finishes = b.less(Word::ZERO, draft.number("finishes"));

    let group = crew.place();
    let exists = b.less(group, crew.count);
    let state = Cell::new(b, &crew.load(states, group, exists));
    b.repeat(b.wrapping_subtract(layers, Word::ONE), |done| {
        let position = b.wrapping_multiply_add(b.past(done, 1), crew.count, group);
        crew.absorb(&state, &crew.load(states, position, exists), exists)
    })?;
    let state = state.read();
    crew.store(joined, group, b.and(exists, b.not(finishes)), &state);
    crew.finish(&state, &[], group, b.and(exists, finishes))?;
    Ok(())
}

impl Sorted<'_> {
    /// The key and the position of each item of a unit, from `first` on.
    fn load(&self, first: Word) -> Vec<[Word; 2]> {
        let b = self.b;
        let fetch = |array: Long| {
            let access = Access::global(b.long_element(array, first, 4), 0);
            b.fetch(access.if_less(first, self.end), self.unit)
        };
        let keys = fetch(self.keys);
        let rows = self.rows.map(fetch);
        let item = |index: usize| {
            let place = b.past(first, index);
            let key = b.select(b.less(place, self.end), keys[index], NONE);
            [key, rows.as_ref().map_or(place, |rows| rows[index])]
        };
        (0..self.unit).map(item).collect()
    }
}

/// A mask that says whether `word` is other than [`NONE`].
fn is_some(b: &Builder, word: Word) -> Word {
    b.not(b.sign_mask(word))
}
