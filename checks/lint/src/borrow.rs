//! Follows each captured borrow, which is 0 or all ones, to see whether it is subtracted.
//!
//! Subtracting the mask on purpose is common: `(d ^ m) - m` negates, and a field such as
//! Goldilocks corrects `d` by 2^32 - 1. What those have in common is that the other side comes
//! from the subtraction that borrowed. A borrow that is meant as 1 goes to a limb that does not.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::expression;
use crate::graph::{Effect, Function, Node};
use crate::instruction::Family;
use crate::{Finding, Level, Rule};

pub fn check(function: &Function, findings: &mut Vec<Finding>) {
    let subtracted = subtracted(function);
    for (index, node) in function.nodes.iter().enumerate() {
        if let Some((effect, _, _)) = subtraction(node)
            && effect
                .writes
                .iter()
                .any(|mask| subtracted.contains(mask.as_str()))
            && function.is_capture(index)
        {
            follow(function, index, &subtracted, findings);
        }
    }
}

fn subtraction(node: &Node) -> Option<(&Effect, &str, &str)> {
    let effect = node.effect()?;
    let [minuend, subtrahend] = &effect.reads[..] else {
        return None;
    };
    (node.arithmetic()?.role.family == Family::Subtract).then_some((effect, minuend, subtrahend))
}

/// What is ever taken from a variable, and what is copied to that.
fn subtracted(function: &Function) -> HashSet<&str> {
    let mut copied_from: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut waiting = Vec::new();
    for node in &function.nodes {
        if let Some((_, minuend, subtrahend)) = subtraction(node) {
            waiting.extend(expression::variables(minuend).next().map(|_| subtrahend));
        } else if let Some(copy) = node.effect().filter(|effect| effect.is_copy) {
            copied_from
                .entry(&copy.writes[0])
                .or_default()
                .push(&copy.reads[0]);
        }
    }
    let mut subtracted = HashSet::new();
    while let Some(variable) = waiting.pop() {
        subtracted.insert(variable);
        waiting.extend(copied_from.remove(variable).unwrap_or_default());
    }
    subtracted
}

#[derive(Clone, Default)]
struct Values<'a> {
    masks: BTreeSet<&'a str>,
    /// The masks, the limbs of the difference, and whatever is computed from those.
    related: BTreeSet<&'a str>,
}

impl<'a> Values<'a> {
    fn is_related(&self, text: &str) -> bool {
        self.related.contains(text)
            || (text.contains(' ')
                && self
                    .related
                    .iter()
                    .any(|part| expression::mentions(text, part)))
    }

    fn apply(&mut self, effect: &'a Effect) {
        let is_mask = effect.is_copy && self.masks.contains(effect.reads[0].as_str());
        let is_related = effect.reads.iter().any(|read| self.is_related(read));
        for written in &effect.writes {
            for (set, joins) in [(&mut self.masks, is_mask), (&mut self.related, is_related)] {
                if written.starts_with('%') && !effect.is_guarded {
                    set.remove(written.as_str());
                } else if !effect.is_guarded {
                    // A new `i` makes `a[i]` another variable.
                    set.retain(|variable| !expression::mentions(variable, written));
                }
                set.extend(joins.then_some(written.as_str()));
            }
        }
    }

    /// Adds `other`, and says whether that added anything.
    fn merge(&mut self, other: &Self) -> bool {
        let before = self.masks.len() + self.related.len();
        self.masks.extend(&other.masks);
        self.related.extend(&other.related);
        self.masks.len() + self.related.len() > before
    }
}

/// The limbs of the subtraction whose borrow `capture` takes.
fn difference(function: &Function, capture: usize) -> Values<'_> {
    let (mut chain, mut waiting) = (BTreeSet::from([capture]), vec![capture]);
    while let Some(node) = waiting.pop() {
        for &previous in &function.nodes[node].previous {
            let role = function.nodes[previous].arithmetic().map(|it| it.role);
            // `sub.cc t, 0, borrow` takes up a difference that was split.
            let resumes = |it: (_, &str, _)| function.is_zero(it.1, previous);
            let starts_chain = role.is_some_and(|role| role.sets_flag && !role.reads_flag)
                && !subtraction(&function.nodes[previous]).is_some_and(resumes);
            if previous < capture && chain.insert(previous) && !starts_chain {
                waiting.push(previous);
            }
        }
    }
    let mut values = Values::default();
    for node in chain.iter().map(|&node| &function.nodes[node]) {
        if let Some(effect) = node.effect() {
            values.apply(effect);
            if node.touches_flag() {
                values
                    .related
                    .extend(effect.writes.iter().map(String::as_str));
            }
        }
    }
    let mask = function.nodes[capture]
        .effect()
        .into_iter()
        .flat_map(|effect| &effect.writes);
    values.masks.extend(mask.map(String::as_str));
    values
}

fn follow(
    function: &Function,
    capture: usize,
    subtracted: &HashSet<&str>,
    findings: &mut Vec<Finding>,
) {
    let nodes = &function.nodes;
    // A mask that outlives a second run of the capture belongs to an older difference.
    let mut merged: HashMap<(usize, bool), Values> = HashMap::new();
    let mut waiting = vec![(capture, false, difference(function, capture))];
    while let Some((from, is_older, mut values)) = waiting.pop() {
        values.masks.retain(|mask| subtracted.contains(mask));
        if values.masks.is_empty() {
            continue;
        }
        let arrivals = std::iter::repeat_n(values, nodes[from].next.len());
        for (&index, mut values) in nodes[from].next.iter().zip(arrivals) {
            let (node, is_older) = (&nodes[index], is_older || index == capture);
            if node.previous.len() > 1 {
                let known = merged.entry((index, is_older)).or_default();
                if !known.merge(&values) {
                    continue;
                }
                values = known.clone();
            }
            if let Some((_, minuend, subtrahend)) = subtraction(node)
                && values.masks.contains(subtrahend)
                && expression::variables(minuend).next().is_some()
                && !values.is_related(minuend)
                && !function.is_zero(minuend, index)
            {
                // Outside a chain, it may be a way to count borrows.
                let level = if node.touches_flag() {
                    Level::Error
                } else {
                    Level::Warning
                };
                let message = "a captured borrow is subtracted as though it were 1";
                let label = "this gives 0, or all ones for a borrow";
                findings.push(Finding::between(
                    (Rule::BorrowMask, level),
                    &node.site,
                    message,
                    &nodes[capture].site,
                    label,
                ));
            }
            node.effect()
                .into_iter()
                .for_each(|effect| values.apply(effect));
            waiting.push((index, is_older, values));
        }
    }
}
