//! Takes a set of worlds through one function.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::plan::Plan;
use super::scope::Scope;
use super::world::{self, Doubt, Flag, Origin, Trace, Values, World};
use super::{Analysis, Reading, Sighting};
use crate::expression::{self, Term};
use crate::graph::{Condition, Effect, Point, Step, Test};

/// How many passes of a loop are told apart, if its count is known and if it is not.
const KNOWN_PASSES: usize = 160;
const UNKNOWN_PASSES: usize = 3;
/// After so many steps for each node, a walk gives up its values and facts to finish soon.
const STEPS_A_NODE: usize = 2000;
/// How many sightings of one flag a reader keeps.
const MAX_SIGHTINGS: usize = 8;

pub struct Walk<'a, 's, 'w> {
    pub analysis: &'w mut Analysis<'a, 's>,
    pub scope: Scope<'a, 's>,
    pub function: usize,
    pub plan: Rc<Plan<'a>>,
    /// By the node here and the instruction that it leads to.
    pub readings: BTreeMap<(usize, Point), Reading<'a>>,
    /// By each loop's first node.
    pub passes: HashMap<usize, Passes>,
}

#[derive(Default)]
pub struct Passes {
    count: usize,
    /// The last that may have been a link in a longer chain.
    last_link: usize,
    /// Whether the flag has been read in this one.
    has_read: bool,
}

impl<'a> Walk<'a, '_, '_> {
    /// The worlds that reach the end.
    pub fn run(&mut self, values: Values<'a>) -> Vec<World<'a>> {
        let nodes = &self.scope.function.nodes;
        let flag = Flag {
            crosses_statements: true,
            ..Flag::default()
        };
        let start = World {
            flag,
            values,
            ..World::default()
        };
        // In the order of the text, a loop is done with before the code after it starts.
        let mut waiting = BTreeMap::from([((0, 0), vec![start])]);
        let (mut seen, mut exits, mut steps) = (HashSet::new(), Vec::new(), 0);
        while let Some(((_, index), mut worlds)) = waiting.pop_first() {
            let node = &nodes[index];
            let cost: usize = worlds.iter().map(|it| 1 + it.values.len() / 8).sum();
            steps += cost;
            self.analysis.steps += cost;
            let is_spent = steps > STEPS_A_NODE * nodes.len() || self.analysis.is_spent();
            if node.previous.len() > 1 || index == nodes.len() - 1 {
                let is_live = self.analysis.is_live[self.function][index];
                for world in worlds.iter_mut().filter(|_| !is_live) {
                    world.flag = Flag::new(Origin::Unknown, (self.function, index));
                }
                worlds = world::merge(worlds);
                worlds
                    .iter_mut()
                    .for_each(|world| self.expire(index, is_spent, world));
                worlds = world::merge(worlds);
                worlds.retain(|world| seen.insert((index, world.clone())));
            }
            worlds = self.step(index, worlds);
            if index == nodes.len() - 1 {
                exits.append(&mut worlds);
            }
            if !worlds.is_empty() {
                for (&next, worlds) in node
                    .next
                    .iter()
                    .zip(std::iter::repeat_n(worlds, node.next.len()))
                {
                    waiting
                        .entry((self.scope.function.position(next), next))
                        .or_default()
                        .extend(worlds);
                }
            }
        }
        exits
    }

    /// Drops what no later node asks after, which lets more worlds be joined.
    fn expire(&self, index: usize, is_spent: bool, world: &mut World<'a>) {
        let is_dead = |name| {
            self.plan
                .tracked
                .get(name)
                .is_some_and(|&last| last < index)
        };
        let is_template = |name| {
            self.scope
                .function
                .templates
                .iter()
                .any(|it| it.name == name)
        };
        // A class's constants may be defined by any of its template's parameters.
        let is_own = |name| self.scope.function.declares(name) && !is_template(name);
        world
            .values
            .retain(|slot, _| !(is_spent || (is_dead(slot.0) && is_own(slot.0))));
        world.lose(|subject| {
            let mut variables = subject.0.names().flat_map(expression::variables).peekable();
            is_spent
                || (variables.peek().is_some()
                    && !super::call::is_shared(subject)
                    && variables.all(is_dead))
        });
        if is_spent {
            world.doubt = world.doubt.max(Doubt::Grave);
        }
    }

    fn step(&mut self, index: usize, mut worlds: Vec<World<'a>>) -> Vec<World<'a>> {
        let at = (self.function, index);
        match &self.scope.function.nodes[index].step {
            Step::Nothing => {}
            Step::Boundary => {
                for world in &mut worlds {
                    world.flag.cross(Flag {
                        crosses_statements: true,
                        ..Flag::default()
                    });
                }
            }
            Step::Unknown => worlds
                .iter_mut()
                .for_each(|it| it.flag = Flag::new(Origin::Unknown, at)),
            Step::Compute(effect) => {
                worlds
                    .iter_mut()
                    .for_each(|world| self.compute(at, effect, world));
                if effect
                    .arithmetic
                    .as_ref()
                    .is_some_and(|it| it.role.touches_flag())
                {
                    return world::merge(worlds);
                }
            }
            Step::Call(call) => return self.call(at, call, worlds),
            Step::Assume(condition) => return self.branch(index, condition, worlds),
            Step::EnterLoop => drop(self.passes.remove(&(index + 1))),
            Step::BackEdge(bound) => self.go_round(index, bound.as_deref(), &mut worlds),
        }
        worlds
    }

    fn compute(&mut self, at: Point, effect: &'a Effect, world: &mut World<'a>) {
        match &effect.arithmetic {
            Some(arithmetic) if arithmetic.role.touches_flag() => {
                let function = self.scope.function;
                let operands = effect.reads.iter().map(|read| function.source(read, at.1));
                let terms = Vec::from_iter(
                    operands
                        .clone()
                        .map(|it| self.scope.fold(it, &world.values)),
                );
                let is_capture = arithmetic.role.reads_flag
                    && (terms.iter().all(|term| *term == Term::Number(0))
                        || function.is_capture(at.1));
                let is_trick = is_capture
                    || terms.iter().all(|term| matches!(term, Term::Number(_)))
                    || terms
                        .iter()
                        .any(|term| matches!(term, Term::Number(-1 | 0xffff_ffff)))
                    || operands.clone().any(|operand| operand.starts_with('~'));
                if arithmetic.role.reads_flag {
                    // `addc q, q, q` shifts the flag in, as a division does.
                    let is_shift = matches!(&terms[..], [one, other] if one == other)
                        && !arithmetic.role.sets_flag;
                    let mut seen = world.clone();
                    seen.flag.is_trick |= is_trick || is_shift;
                    self.see(Trace::new(at), Sighting::new(seen));
                }
                let kind = Some((arithmetic.role.family, arithmetic.is_volatile));
                if arithmetic.role.sets_flag {
                    world.flag = Flag {
                        is_trick,
                        kind,
                        ..Flag::new(Origin::Producer, at)
                    };
                    world.start_afresh();
                } else if is_capture {
                    world.flag.cross(Flag {
                        is_captured: true,
                        ..Flag::default()
                    });
                } else {
                    world.flag = Flag {
                        kind,
                        ..Flag::new(Origin::Spent, at)
                    };
                }
            }
            Some(arithmetic) if arithmetic.is_hand_written => world.flag.cross(Flag {
                plain: Some(Trace::new(at)),
                ..Flag::default()
            }),
            _ => {}
        }
        for written in &effect.writes {
            if expression::variables(written)
                .next()
                .is_some_and(|it| self.plan.tracked.contains_key(it))
            {
                let is_plain =
                    effect.is_copy && !effect.is_guarded && !written.contains(['[', '*', '(']);
                let value = is_plain.then(|| self.scope.value(&effect.reads[0], &world.values));
                world.forget(written);
                world
                    .values
                    .extend(value.flatten().map(|value| (world::slot(written), value)));
            } else {
                world.values.remove(&(written, ""));
            }
        }
    }

    /// Notes that the instruction at the end of `reader` takes a flag.
    pub fn see(&mut self, reader: Trace, mut sighting: Sighting<'a>) {
        let key = (reader.0[0].1, reader.end());
        self.passes
            .values_mut()
            .for_each(|passes| passes.has_read = true);
        let reading = self.readings.entry(key).or_insert(Reading {
            reader,
            sightings: Vec::new(),
        });
        sighting.world.values.clear();
        let alike = reading.sightings.iter().filter(|it| {
            (&it.world.flag, it.world.doubt, it.floor)
                == (&sighting.world.flag, sighting.world.doubt, sighting.floor)
        });
        if alike.clone().count() < MAX_SIGHTINGS
            && alike
                .clone()
                .all(|it| it.world.facts != sighting.world.facts)
        {
            reading.sightings.push(sighting);
        }
    }

    fn branch(
        &self,
        index: usize,
        condition: &'a Condition,
        worlds: Vec<World<'a>>,
    ) -> Vec<World<'a>> {
        let mut taken = Vec::new();
        let is_deciding = self.plan.deciding.contains(&index);
        for mut world in worlds {
            let term = self.scope.fold(&condition.text, &world.values);
            let is_settled = matches!(term, Term::Number(_));
            if is_deciding && !is_settled && condition.test == Test::Skip {
                world.doubt = Doubt::Remote;
            }
            // A loop's test says nothing that lasts, unless it is of constants.
            let is_lasting = condition.test == Test::Branch || term.names().next().is_none();
            match is_settled || (is_deciding && is_lasting) {
                true => self.scope.assume(&term, condition.holds, world, &mut taken),
                false => taken.push(world),
            }
        }
        taken
    }

    fn go_round(&mut self, index: usize, bound: Option<&'a str>, worlds: &mut [World<'a>]) {
        let nodes = &self.scope.function.nodes;
        let passes = self.passes.entry(nodes[index].next[0]).or_default();
        let is_open = |it: &World| {
            matches!(it.flag.origin, Origin::Producer | Origin::Caller) && !it.flag.is_captured
        };
        passes.count += 1;
        if (std::mem::take(&mut passes.has_read) || passes.count == 1) && worlds.iter().any(is_open)
        {
            passes.last_link = passes.count;
        }
        for world in worlds {
            let bound = bound.map(|bound| self.scope.fold(bound, &world.values));
            let is_rolled = bound
                .as_ref()
                .is_none_or(|it| self.scope.is_run_time(it, &world.values));
            let back_edge = Some((Trace::new((self.function, index)), is_rolled));
            world.flag.cross(Flag {
                back_edge,
                ..Flag::default()
            });
            let is_known = matches!(&nodes[index - 1].step, Step::Assume(test)
                if matches!(self.scope.fold(&test.text, &world.values), Term::Number(_)));
            let limit = if is_known {
                KNOWN_PASSES
            } else {
                UNKNOWN_PASSES
            };
            let repeated = &self.plan.loops[&index];
            let has_object = world.values.keys().any(|slot| !slot.1.is_empty());
            let is_live = self.analysis.is_live[self.function][index];
            let is_counted = repeated.is_counted
                && (is_live || has_object)
                && passes.count < passes.last_link + 2;
            if is_counted && passes.count >= limit {
                world.doubt = Doubt::Remote;
            }
            if !is_counted || passes.count >= limit {
                repeated
                    .changed
                    .iter()
                    .for_each(|variable| world.forget(variable));
            }
        }
    }
}
