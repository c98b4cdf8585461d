//! Takes worlds through a call, by what the callee does with the values that it is given.

use super::Sighting;
use super::plan::is_followed;
use super::walk::Walk;
use super::world::{self, Doubt, Flag, Origin, Subject, Trace, Values, World};
use crate::expression::Term;
use crate::graph::{Call, CallKind, Linkage, Node, Point};

/// A call that may mean more functions than this says nothing of the flag.
const MAX_OVERLOADS: usize = 12;

/// Whether a fact means the same in every function: it is of constants, or of a register of the PTX.
pub fn is_shared(subject: &Subject) -> bool {
    subject
        .0
        .names()
        .all(|name| name.starts_with('%') && !name.contains('@'))
}

impl<'a> Walk<'a, '_, '_> {
    pub fn call(&mut self, at: Point, call: &'a Call, worlds: Vec<World<'a>>) -> Vec<World<'a>> {
        let callees = self.scope.program.callees(at);
        let is_live = |next: &usize| self.analysis.is_live[at.0][*next];
        let is_wanted = call.kind == CallKind::Constructor
            || self.scope.function.nodes[at.1].next.iter().any(is_live);
        let mut after = Vec::new();
        for mut world in worlds {
            if call.kind == CallKind::Constructor {
                self.initialise(call, callees.is_empty(), &mut world);
            }
            if callees.is_empty() || call.kind == CallKind::Instruction {
                match call.kind {
                    CallKind::Instruction => world.flag = Flag::new(Origin::Call, at),
                    CallKind::Function => world.flag.cross(Flag {
                        unseen_call: Some(Trace::new(at)),
                        ..Flag::default()
                    }),
                    _ => {}
                }
                if matches!(call.kind, CallKind::Function | CallKind::Method) {
                    self.pass_over(call, None, &mut world);
                }
                after.push(world);
                continue;
            }
            if callees.len() > MAX_OVERLOADS {
                self.pass_over(call, None, &mut world);
                world.flag = Flag::new(Origin::Unknown, at);
                after.push(world);
                continue;
            }
            let (mut outcomes, mut sightings, mut readers) = (Vec::new(), Vec::new(), 0);
            for &callee in callees {
                let before = sightings.len();
                self.enter(at, call, callee, &world, &mut outcomes, &mut sightings);
                readers += usize::from(sightings.len() > before);
            }
            // Overloads that agree leave no doubt.
            if callees.len() > 1
                && outcomes
                    .iter()
                    .any(|it| it.flag.origin != outcomes[0].flag.origin)
            {
                outcomes
                    .iter_mut()
                    .for_each(|it| it.doubt = it.doubt.max(Doubt::Grave));
            }
            for (reader, mut sighting) in sightings {
                if readers < callees.len() {
                    // The namesakes of a method may be of any class.
                    sighting.floor = sighting.floor.max(if call.receiver.is_some() {
                        Doubt::Remote
                    } else {
                        Doubt::Grave
                    });
                }
                self.see(reader, sighting);
            }
            outcomes
                .iter_mut()
                .filter(|_| !is_wanted)
                .for_each(|it| it.flag = Flag::new(Origin::Unknown, at));
            after.append(&mut world::merge(outcomes));
        }
        world::merge(after)
    }

    fn enter(
        &mut self,
        at: Point,
        call: &'a Call,
        callee: usize,
        world: &World<'a>,
        outcomes: &mut Vec<World<'a>>,
        sightings: &mut Vec<(Trace, Sighting<'a>)>,
    ) {
        let program = self.scope.program;
        let function = &program.functions[callee];
        let may_stay = function.linkage == Linkage::Ordinary;
        let mut passed = world.clone();
        self.pass_over(call, Some(callee), &mut passed);
        let has_state = self
            .receiver(call, callee)
            .is_some_and(|it| it.is_none_or(|it| self.plan.tracked.contains_key(it)));
        let is_outlined = function.linkage >= Linkage::Outlined;
        if !(program.touches_flag[callee] || (has_state && is_followed(program, callee))) {
            // A function of one instruction without `.cc` stands for that instruction.
            let is_one_step = !function.nodes.is_empty()
                && self
                    .analysis
                    .plans
                    .of(callee)
                    .is_some_and(|plan| plan.is_one_step);
            let is_plain = |node: &Node| node.arithmetic().is_some_and(|it| it.is_hand_written);
            let plain = is_one_step
                .then(|| function.nodes.iter().rposition(is_plain))
                .flatten();
            let inner = Flag {
                plain: plain.map(|node| Trace::new((callee, node))),
                ..Flag::default()
            };
            passed.flag = match is_outlined {
                true => Flag::new(Origin::Call, at),
                false => world.flag.then(&inner, at, may_stay),
            };
            return outcomes.push(passed);
        }
        let (context, is_foreign) = self.context(call, callee, &world.values);
        let is_untold = |subject: &Subject| {
            subject
                .0
                .leaves()
                .iter()
                .any(|it| matches!(it, Term::Symbol(name) if is_foreign(name)))
        };
        // Adds what holds inside to what holds here. Gives the doubt of the rest, unless they disagree.
        let learn = |world: &mut World<'a>, inner: &World<'a>| {
            let is_guessed = inner.facts.keys().any(is_untold);
            let told = inner
                .facts
                .iter()
                .filter(|fact| !is_guessed || !is_untold(fact.0));
            world.learn(told).then_some(if is_guessed {
                Doubt::Grave
            } else {
                Doubt::None
            })
        };
        let Some(summary) = self.analysis.summary(context) else {
            // A template that calls itself is a way to unroll, but a function that does is a real call.
            let is_template = !function.templates.is_empty() || !call.class.name.is_empty();
            passed.flag = Flag::new(
                if is_template {
                    Origin::Unknown
                } else {
                    Origin::Call
                },
                at,
            );
            return outcomes.push(passed);
        };
        for (reader, inner) in summary
            .demands
            .iter()
            .filter(|_| function.linkage != Linkage::Kernel)
        {
            let mut seen = World {
                values: Values::new(),
                facts: world.facts.clone(),
                flag: world.flag.clone(),
                ..*world
            };
            if let Some(doubt) = learn(&mut seen, &inner.world) {
                seen.flag = match is_outlined {
                    true => Flag::new(Origin::Call, at),
                    false => world.flag.then(&inner.world.flag, at, may_stay),
                };
                sightings.push((
                    reader.through(at),
                    Sighting {
                        world: seen,
                        floor: inner.floor.max(doubt),
                        ..*inner
                    },
                ));
            }
        }
        for exit in &summary.exits {
            let mut outcome = passed.clone();
            let Some(doubt) = learn(&mut outcome, exit) else {
                continue;
            };
            outcome.flag = match is_outlined {
                true => Flag::new(Origin::Call, at),
                false => world.flag.then(&exit.flag, at, may_stay),
            };
            self.take_back(call, callee, &exit.values, &mut outcome);
            if exit.flag.origin == Origin::Producer {
                outcome.start_afresh();
            }
            outcome.doubt = outcome.doubt.max(exit.doubt).max(doubt);
            outcomes.push(outcome);
        }
    }
}
