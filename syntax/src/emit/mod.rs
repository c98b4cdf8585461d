//! Writes each step of the graph as scalar nodes, once for each way in which it is wanted.

mod integers;
mod kinds;
mod nodes;
mod rules;
mod tower;
mod unroll;

use std::collections::{BTreeMap, HashSet};

use crate::expand::graph::{Form, Graph};
use crate::operations::{Action, MAX_CONSTANT_BITS, Takes, fits};
use crate::read::items::Adjoin;
use crate::{
    Binary, Error, Generator, Kind, LoopId, LoopVariable, MAX_STEPS, NodeId, Op, Spec, Unary,
};
use integers::Signs;
use kinds::{Demand, Domain, Way};
use nodes::Nodes;
use rules::Rules;
use tower::Tower;

/// The steps that a spec is made from.
pub(crate) struct Roots<'a> {
    pub adjoined: &'a [Adjoin<'a>],
    pub generators: &'a [NodeId],
    /// The scalars of each result.
    pub results: &'a [&'a [NodeId]],
}

/// Fills in the nodes, loops, tables, tower and results of `spec`, and says which operands are
/// residues. With a tower, a result that is a residue becomes all its coefficients.
pub(crate) fn emit(graph: &Graph, roots: Roots, spec: &mut Spec) -> Result<(), Error> {
    let domain = if graph.has_modulus {
        Domain::Residues
    } else {
        Domain::Integers
    };
    let mut results = vec![];
    for leaves in roots.results {
        // One integer makes integers of a whole array.
        let are_integers = leaves.iter().any(|&id| graph[id].is_integer);
        results.extend(leaves.iter().map(|&id| {
            if are_integers {
                kinds::as_integer(graph, id, domain)
            } else {
                (id, domain)
            }
        }));
    }
    let generators = roots.generators.iter().map(|&id| (id, domain));
    let demands = kinds::demands(graph, generators.chain(results.clone()).collect());
    let mut emitter = Emitter {
        graph,
        adjoined: roots.adjoined,
        degree: roots.adjoined.iter().map(|adjoin| adjoin.degree).product(),
        extended: match roots.generators {
            [] => HashSet::new(),
            _ => kinds::extended(graph, &demands, &spec.operands),
        },
        nodes: Nodes::new(spec, graph.tables.clone()),
        emitted: vec![[vec![], vec![]]; graph.steps.len()],
        slots: BTreeMap::new(),
        rules: Rules::default(),
        signs: Signs::default(),
        tower: Tower::default(),
        spec,
    };
    emitter.number_loops(&demands);
    for &demand in &demands {
        let span = graph[demand.0].span;
        emitter.nodes.span = span;
        let scalars = emitter
            .step(demand)
            .map_err(|message| Error::new(span, message))?;
        emitter.emitted[demand.0.0][demand.1 as usize] =
            emitter.widen(scalars, emitter.width(demand));
        emitter
            .nodes
            .check_size(MAX_STEPS + 2 * graph.steps.len())?;
    }
    emitter.fill_loops(&demands);
    rules::check_bits(graph, &demands, &emitter.nodes)?;
    emitter.finish(&results);
    check_constants(spec)
}

fn check_constants(spec: &Spec) -> Result<(), Error> {
    let mut integers = spec.nodes.iter().filter(|node| node.kind == Kind::Integer);
    let too_wide = integers.find(|node| match node.op {
        Op::Literal(ref value) => !fits(value),
        Op::Lookup(table, _) => !spec.tables[table].iter().all(fits),
        _ => false,
    });
    let message =
        format!("an integer constant has at most {MAX_CONSTANT_BITS} bits: mask it with `&`");
    too_wide.map_or(Ok(()), |node| Err(Error::new(node.span, message)))
}

struct Emitter<'a> {
    graph: &'a Graph,
    adjoined: &'a [Adjoin<'a>],
    degree: usize,
    extended: HashSet<Demand>,
    spec: &'a mut Spec,
    nodes: Nodes,
    /// For each step and domain, one node, or the coefficients in the tower's order.
    emitted: Vec<[Vec<NodeId>; 2]>,
    /// For each loop's variable that is needed, its first slot and how many it takes.
    slots: BTreeMap<(LoopId, usize, Domain), (usize, usize)>,
    rules: Rules,
    signs: Signs,
    tower: Tower,
}

impl Emitter<'_> {
    fn scalars(&self, (id, domain): Demand) -> Vec<NodeId> {
        self.emitted[id.0][domain as usize].clone()
    }

    fn width(&self, demand: Demand) -> usize {
        if self.extended.contains(&demand) {
            self.degree
        } else {
            1
        }
    }

    fn widen(&mut self, mut scalars: Vec<NodeId>, width: usize) -> Vec<NodeId> {
        scalars.resize_with(width, || self.nodes.literal(0, Kind::Residue));
        scalars
    }

    fn number_loops(&mut self, demands: &[Demand]) {
        for &demand in demands {
            if let Form::Leaf(Op::InLoop(id, slot) | Op::AfterLoop(id, slot)) =
                self.graph[demand.0].form
            {
                self.slots
                    .insert((id, slot, demand.1), (0, self.width(demand)));
            }
        }
        let mut taken = vec![0; self.graph.loops.len()];
        for (&(id, ..), (first, width)) in &mut self.slots {
            *first = taken[id.0];
            taken[id.0] += *width;
        }
        // The loops keep their numbers, and get their own nodes once those exist.
        self.nodes.loops = self.graph.loops.clone();
        self.nodes
            .loops
            .iter_mut()
            .for_each(|each| each.0.variables.clear());
    }

    fn fill_loops(&mut self, demands: &[Demand]) {
        let mut ends = BTreeMap::new();
        for &demand in demands {
            if let Form::Leaf(Op::InLoop(id, slot) | Op::AfterLoop(id, slot)) =
                self.graph[demand.0].form
            {
                ends.insert((id, slot, demand.1), kinds::needs(self.graph, demand));
            }
        }
        for (key @ (id, ..), needs) in ends {
            let (_, width) = self.slots[&key];
            let initial = self.widen(self.scalars(needs[0]), width);
            let next = self.widen(self.scalars(needs[1]), width);
            let count = self.scalars(needs[2])[0];
            let (typed, _) = &mut self.nodes.loops[id.0];
            let ends = initial.into_iter().zip(next);
            typed
                .variables
                .extend(ends.map(|(initial, next)| LoopVariable { initial, next }));
            typed.count = count;
        }
    }

    fn finish(mut self, demands: &[Demand]) {
        let mut results = vec![];
        for &demand in demands {
            let scalars = self.scalars(demand);
            let width = match self.nodes[scalars[0]].kind {
                Kind::Residue => self.degree,
                _ => 1,
            };
            let scalars = self.widen(scalars, width);
            results.extend(if width == 1 {
                scalars
            } else {
                self.tower.stored(&scalars)
            });
        }
        let integers = kinds::written_as_integers(self.graph);
        for index in 0..self.spec.operands.len() {
            // An operand that no result needs is what it would be if one did.
            self.spec.operands[index].is_residue = match self.rules.operand_domains.get(&index) {
                Some(&domain) => domain == Domain::Residues,
                None => !integers.contains(&index) && rules::can_be_residue(self.spec, index),
            };
        }
        let results = Vec::from_iter(results.into_iter().map(|id| self.signs.unclamped(id)));
        self.nodes.finish(&results, self.spec);
    }

    fn step(&mut self, demand: Demand) -> Result<Vec<NodeId>, String> {
        let step = &self.graph[demand.0];
        let domain = kinds::own_domain(self.graph, demand);
        let kind = match domain {
            _ if step.is_bool => Kind::Bool,
            Domain::Integers => Kind::Integer,
            Domain::Residues => Kind::Residue,
        };
        let needs = kinds::needs(self.graph, demand).into_iter();
        let arguments: Vec<_> = needs.map(|need| self.scalars(need)).collect();
        if let Some(user) = step.needs_residue()
            && self.graph[step.arguments[0]].is_integer
        {
            return Err(format!(
                "{user} takes a residue, but this is made from `integer(..)`: put it inside `residue(..)`"
            ));
        }
        let op = match (kinds::way(self.graph, demand), &step.form) {
            (Way::Constant(value), _) => Op::Literal(value.clone()),
            (Way::FromInteger, _) if step.is_bool => return Ok(arguments[0].clone()),
            (Way::FromInteger, _) => Op::Unary(Unary::Residue, arguments[0][0]),
            (_, Form::Leaf(op)) => return self.leaf(op, demand, kind),
            (_, &Form::Apply(action)) => return self.apply(action, &arguments, domain, kind),
            (_, &Form::Lookup(table)) => Op::Lookup(table, arguments[0][0]),
            (_, Form::Select) => {
                let [x, y] = [1, 2].map(|at| self.widen(arguments[at].clone(), self.width(demand)));
                let select = |(x, y)| self.nodes.select(arguments[0][0], x, y);
                return Ok(x.into_iter().zip(y).map(select).collect());
            }
            (_, _) if domain == Domain::Integers => {
                return Err("this is a residue, but an exponent, a count or the inside of `residue(..)` is an integer: move it out".into());
            }
            (_, Form::Generator) => return Ok(arguments[0].clone()),
            (_, &Form::Adjoin(level)) => return self.generator(level, &arguments[0]),
            (_, &Form::Coefficient(place)) => {
                let x = self.widen(arguments[0].clone(), self.degree);
                return Ok(vec![self.tower.stored(&x)[place]]);
            }
        };
        Ok(vec![self.nodes.push(op, kind)])
    }

    fn leaf(&mut self, op: &Op, demand: Demand, kind: Kind) -> Result<Vec<NodeId>, String> {
        let slots = |id, slot| {
            let (first, width) = self.slots[&(id, slot, demand.1)];
            first..first + width
        };
        let ops: Vec<_> = match *op {
            Op::InLoop(id, slot) => slots(id, slot).map(|slot| Op::InLoop(id, slot)).collect(),
            Op::AfterLoop(id, slot) => slots(id, slot)
                .map(|slot| Op::AfterLoop(id, slot))
                .collect(),
            Op::Operand(index) => self.operand(op, index, 0, demand)?,
            Op::Element(index, place) => self.operand(op, index, place, demand)?,
            _ => vec![op.clone()],
        };
        Ok(ops
            .into_iter()
            .map(|op| self.nodes.push(op, kind))
            .collect())
    }

    fn operand(
        &mut self,
        op: &Op,
        index: usize,
        place: usize,
        demand: Demand,
    ) -> Result<Vec<Op>, String> {
        self.rules.operand(self.spec, index, demand.1)?;
        let coefficient = |offset| Op::Element(index, place * self.degree + offset);
        Ok(match self.width(demand) {
            1 => vec![op.clone()],
            _ => self.tower.order.iter().map(coefficient).collect(),
        })
    }

    fn generator(&mut self, level: usize, value: &[NodeId]) -> Result<Vec<NodeId>, String> {
        let Adjoin { name, degree, .. } = self.adjoined[level];
        let value = self.widen(value.to_vec(), self.tower.order.len());
        let constants = self
            .tower
            .stored(&value)
            .into_iter()
            .map(|id| self.nodes.constant(id));
        self.spec.tower.push(Generator {
            name: name.name().to_owned(),
            degree,
            value: constants.collect::<Option<_>>().ok_or(
                "`adjoin` takes a constant: write it with literals, earlier generators and `+ - *`",
            )?,
        });
        Ok(self
            .tower
            .adjoin(&mut self.nodes, name.name(), degree, value))
    }

    fn apply(
        &mut self,
        action: Action,
        arguments: &[Vec<NodeId>],
        domain: Domain,
        kind: Kind,
    ) -> Result<Vec<NodeId>, String> {
        if !(kind == Kind::Bool && action.operation().takes == Takes::Bits) {
            self.rules.operation(self.spec, action, domain)?;
        }
        if arguments.iter().any(|scalars| scalars.len() > 1) {
            return self.apply_in_tower(action, arguments);
        }
        let (nodes, x, y) = (
            &mut self.nodes,
            arguments[0][0],
            arguments[arguments.len() - 1][0],
        );
        Ok(vec![match action {
            Action::Unary(Unary::Wrap) if domain == Domain::Residues => x,
            Action::Bit => integers::bit(nodes, x, y),
            Action::Abs => self.signs.split(nodes, self.spec, x).1,
            Action::Binary(Binary::Power) if domain == Domain::Integers => {
                integers::power(nodes, x, y)?
            }
            Action::Binary(op @ (Binary::Divide | Binary::Remainder)) if self.graph.truncates => {
                self.signs.truncate(nodes, self.spec, op, [x, y])
            }
            Action::Unary(op) => nodes.push(Op::Unary(op, x), kind),
            Action::Binary(op) => nodes.binary(op, x, y),
        }])
    }

    fn apply_in_tower(
        &mut self,
        action: Action,
        arguments: &[Vec<NodeId>],
    ) -> Result<Vec<NodeId>, String> {
        use {Binary::*, Unary::*};
        let last = &arguments[arguments.len() - 1];
        let [x, y] = [&arguments[0], last].map(|scalars| self.widen(scalars.clone(), self.degree));
        let mut field = self.tower.over(&mut self.nodes);
        Ok(match action {
            Action::Unary(Wrap) => x,
            Action::Unary(op @ (Negate | Half | ToMontgomery | FromMontgomery)) => {
                field.each(op, &x)
            }
            Action::Binary(Add) => field.add(&x, &y),
            Action::Binary(Subtract) => field.subtract(&x, &y),
            Action::Binary(Multiply) => field.multiply(&x, &y),
            Action::Binary(Equal) => vec![field.equal(&x, &y)],
            Action::Binary(Power) => field.power(&x, last[0], self.spec)?,
            Action::Unary(Inverse) => {
                self.rules.prime(self.spec, "in an extension, `.inv()`")?;
                field.inverse(&x)?
            }
            _ => {
                let (name, advice) = (
                    action.operation().name,
                    "use it on a `base` operand, or on a coefficient such as `a[0]`",
                );
                return Err(format!("{name} works only in the prime field: {advice}"));
            }
        })
    }
}
