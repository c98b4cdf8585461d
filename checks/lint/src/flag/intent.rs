//! Guesses from the operands what a chain's author meant, to blame the right line.

use super::report::Reader;
use super::world::{Flag, Origin, Trace};
use crate::expression;
use crate::graph::{Node, Step};

impl<'a> Reader<'a> {
    /// Whether the other family's flag is taken for what it is on the hardware: `x >= y`, say.
    pub fn is_deliberate(&self, flag: &Flag) -> bool {
        let sets_flag = self.arithmetic.role.sets_flag;
        let is_other_number = self
            .array(&flag.at)
            .is_some_and(|before| Some(before) != self.array(&self.at));
        let is_by_object = matches!(&self.function.nodes[start(&self.at)].step, Step::Call(call) if call.receiver.is_some());
        let (function, node) = flag.at.end();
        let is_discarded = self.program.functions[function].is_discarded(node);
        let is_new_chain = flag.is_captured && sets_flag;
        !is_new_chain
            && (flag.is_trick || is_discarded || is_by_object || (is_other_number && !sets_flag))
    }

    /// Whether the reader goes on from `plain`, which has no `.cc`, though an older flag may be set.
    pub fn follows_on(&self, plain: &Trace, flag: &Flag) -> bool {
        let (function, node) = plain.end();
        let is_next_in_statement = (function, node + 1) == self.at.end() && flag.crosses_statements;
        let is_below_reader = |trace| match (self.limb(start(trace)), self.limb(start(&self.at))) {
            (Some((number, lower)), Some((own_number, place))) => {
                number == own_number && lower.abs_diff(place) == 1
            }
            _ => self
                .array(trace)
                .is_some_and(|array| Some(array) == self.array(&self.at)),
        };
        flag.is_captured
            || is_next_in_statement
            || (is_below_reader(plain)
                && (flag.origin == Origin::Caller || !is_below_reader(&flag.at)))
    }

    /// Whether the reader starts another number, rather than going on with the one that `last` is in.
    pub fn opens_chain(&self, last: &Trace) -> bool {
        if !self.is_same_family(last) || !self.arithmetic.role.sets_flag {
            return !self.is_same_family(last);
        }
        let (nodes, own) = (&self.function.nodes, start(&self.at));
        let is_link = |&node: &usize| match nodes[node].step {
            Step::Call(_) => self
                .program
                .callees((self.at.0[0].0, node))
                .iter()
                .any(|&it| self.program.touches_flag[it]),
            _ => nodes[node].touches_flag(),
        };
        let mut earlier = (0..start(last)).rev().filter(is_link);
        if let (Some((number, top)), Some((own_number, place))) =
            (self.limb(start(last)), self.limb(own))
        {
            // Some keep the most significant limb first.
            let below = earlier
                .next()
                .and_then(|node| self.limb(node))
                .filter(|it| it.0 == number);
            return match below.map(|it| it.1.cmp(&top)) {
                Some(std::cmp::Ordering::Greater) => number == own_number && place > top,
                Some(_) => place < top && (number == own_number || place == 0),
                None => false,
            };
        }
        // Or it adds to a limb that the chain before has already finished.
        let reads_flag = |node: usize| {
            nodes[node]
                .arithmetic()
                .is_some_and(|it| it.role.reads_flag)
        };
        let mut is_in_chain = true;
        let mut chain =
            earlier.take_while(|&node| std::mem::replace(&mut is_in_chain, reads_flag(node)));
        let (written, reads) = (
            self.destination(own),
            nodes[own].effect().map_or(&[][..], |it| &it.reads),
        );
        reads
            .iter()
            .any(|read| self.function.destination(read) == written)
            && !written.contains('[')
            && chain.any(|node| self.destination(node) == written)
    }

    /// What an instruction, or a call that stands for one, writes.
    fn destination(&self, node: usize) -> &'a str {
        let nodes = &self.function.nodes;
        let Step::Call(call) = &nodes[node].step else {
            let register = nodes[node]
                .effect()
                .and_then(|effect| effect.writes.first());
            return register.map_or("", |register| self.function.destination(register));
        };
        let next = nodes.get(node + 1).and_then(Node::effect);
        let assignment = next.filter(|it| {
            it.reads
                .iter()
                .any(|read| expression::mentions(read, &call.name))
        });
        let result = assignment.and_then(|it| it.writes.first());
        result.or(call.arguments.first()).map_or("", String::as_str)
    }

    fn array(&self, trace: &Trace) -> Option<&'a str> {
        Some(self.destination(start(trace)).split_once(" [")?.0)
    }

    /// The number that a node writes and the place in it, for `x [ 2 ]`, `x2` or `x_hi`.
    fn limb(&self, node: usize) -> Option<(&'a str, u64)> {
        let text = self.destination(node).trim_end_matches(" ]");
        let mut halves = [("lo", 0), ("low", 0), ("hi", 1), ("high", 1)].into_iter();
        halves
            .find_map(|(word, place)| Some((text.strip_suffix(word)?, place)))
            .or_else(|| {
                let stem = text.trim_end_matches(|c: char| c.is_ascii_digit());
                let is_limb = stem.ends_with("[ ") || !stem.contains([' ', '%']);
                Some((stem, text[stem.len()..].parse().ok().filter(|_| is_limb)?))
            })
    }
}

/// The node of the reader's function that leads to a trace's end.
fn start(trace: &Trace) -> usize {
    trace.0[0].1
}
