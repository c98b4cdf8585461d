//! Writes each step of the graph as a typed node, once for each way in which it is wanted.

mod adjoin;
mod integers;
mod kinds;
mod loops;
mod rules;

use std::collections::{HashMap, HashSet};

use crate::expand::graph::{Form, Graph};
use crate::operations::{Action, MAX_CONSTANT_BITS, Takes, fits};
use crate::read::items::Adjoin;
use crate::{Binary, Error, Kind, MAX_STEPS, NodeId, Nodes, Op, Spec, Unary};
use integers::Signs;
use kinds::{Demand, Domain, Way};
use loops::Slots;
use rules::Rules;

/// The steps that a spec is made from.
pub(crate) struct Roots<'a> {
    pub adjoined: &'a [Adjoin<'a>],
    /// The [`Form::Adjoin`] of each.
    pub generators: &'a [NodeId],
    /// The scalars of each result.
    pub results: &'a [&'a [NodeId]],
}

/// Fills in the nodes, loops, tables, tower and results of `spec`, and says which operands are
/// residues. With a tower, a result that is a residue becomes all its coefficients.
pub(crate) fn emit(graph: &Graph, roots: Roots, spec: &mut Spec) -> Result<(), Error> {
    let results = Vec::from_iter(
        roots
            .results
            .iter()
            .flat_map(|leaves| kinds::of_result(graph, leaves)),
    );
    let generators = roots.generators.iter().map(|&id| (id, Domain::Residues));
    let demands = kinds::demands(graph, generators.chain(results.clone()).collect());

    let most_nodes = MAX_STEPS + 2 * graph.steps.len();
    let mut emitter = Emitter {
        graph,
        adjoined: roots.adjoined,
        members: kinds::members(graph, &demands, &spec.operands),
        nodes: Nodes::new(spec, graph.tables.clone(), most_nodes),
        emitted: HashMap::new(),
        slots: Slots::new(graph, &demands),
        rules: Rules::default(),
        signs: Signs::default(),
        spec,
    };
    emitter.open_loops();
    emitter.open_level();
    for &demand in &demands {
        let span = graph[demand.0].span;
        emitter.nodes.span = span;
        let node = emitter
            .step(demand)
            .map_err(|message| Error::new(span, message))?;
        emitter.emitted.insert(demand, node);
        emitter.nodes.check_size()?;
    }
    rules::check_bits(graph, &demands, &emitter.nodes)?;

    let scalars = Vec::from_iter(
        results
            .into_iter()
            .flat_map(|demand| emitter.scalars(demand)),
    );
    emitter.mark_residues();
    emitter.nodes.finish(&scalars, emitter.spec);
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

/// Errors are messages for the step at hand.
struct Emitter<'a> {
    graph: &'a Graph,
    adjoined: &'a [Adjoin<'a>],
    /// The residues that can lie outside the prime field.
    members: HashSet<Demand>,
    spec: &'a mut Spec,
    nodes: Nodes,
    emitted: HashMap<Demand, NodeId>,
    slots: Slots,
    rules: Rules,
    signs: Signs,
}

impl Emitter<'_> {
    fn kind(&self, demand: Demand) -> Kind {
        match kinds::own_domain(self.graph, demand) {
            _ if self.graph[demand.0].is_bool => Kind::Bool,
            Domain::Integers => Kind::Integer,
            Domain::Residues if self.members.contains(&demand) => Kind::Member,
            Domain::Residues => Kind::Residue,
        }
    }

    /// `id` as a member if it is a residue, and anything else as it is.
    fn as_member(&mut self, id: NodeId) -> NodeId {
        match self.nodes[id].kind {
            Kind::Residue => self.nodes.push(Op::Member(vec![id]), Kind::Member),
            _ => id,
        }
    }

    /// What is stored for one value of a result.
    fn scalars(&mut self, demand: Demand) -> Vec<NodeId> {
        let id = self.emitted[&demand];
        if self.spec.tower.is_empty() || matches!(self.nodes[id].kind, Kind::Bool | Kind::Integer) {
            return vec![self.signs.unclamped(id)];
        }
        let member = self.as_member(id);
        let coefficient = |place| {
            self.nodes
                .push(Op::Coefficient(member, place), Kind::Residue)
        };
        (0..self.spec.degree()).map(coefficient).collect()
    }

    fn mark_residues(&mut self) {
        let integers = kinds::written_as_integers(self.graph);
        for index in 0..self.spec.operands.len() {
            // An operand that no result needs is what it would be if one did.
            self.spec.operands[index].is_residue = match self.rules.operand_domains.get(&index) {
                Some(&domain) => domain == Domain::Residues,
                None => !integers.contains(&index) && rules::can_be_residue(self.spec, index),
            };
        }
    }

    fn step(&mut self, demand: Demand) -> Result<NodeId, String> {
        let step = &self.graph[demand.0];
        let kind = self.kind(demand);
        match kinds::way(self.graph, demand) {
            Way::Constant(value) => return Ok(self.nodes.literal(value.clone(), kind)),
            Way::FromInteger => {
                let integer = self.emitted[&(demand.0, Domain::Integers)];
                if kind == Kind::Bool {
                    return Ok(integer);
                }
                return Ok(self.nodes.push(Op::Unary(Unary::Residue, integer), kind));
            }
            Way::AsWritten => {}
        }
        if let Form::Leaf(op) = &step.form {
            return self.leaf(op, demand);
        }
        rules::check_argument(self.graph, step)?;

        let needs = kinds::needs(self.graph, demand);
        let mut arguments = Vec::from_iter(needs.iter().map(|need| self.emitted[need]));
        if arguments
            .iter()
            .any(|&id| self.nodes[id].kind == Kind::Member)
        {
            arguments = arguments.into_iter().map(|id| self.as_member(id)).collect();
        }
        Ok(match step.form {
            Form::Leaf(_) => unreachable!("a leaf has been written"),
            Form::Apply(action) => return self.apply(action, &arguments, demand),
            Form::Select => self.nodes.select(arguments[0], arguments[1], arguments[2]),
            Form::Lookup(table) => self.nodes.push(Op::Lookup(table, arguments[0]), kind),
            _ if kind == Kind::Integer => return Err(rules::RESIDUE_AS_INTEGER.into()),
            Form::Generator(level) => self.generator(level),
            Form::Adjoin => self.close_level(arguments[0])?,
            Form::Coefficient(place) => {
                let member = self.as_member(arguments[0]);
                self.nodes.push(Op::Coefficient(member, place), kind)
            }
        })
    }

    fn leaf(&mut self, op: &Op, demand: Demand) -> Result<NodeId, String> {
        let op = match *op {
            Op::InLoop(id, slot) => Op::InLoop(id, self.slots.number(id, slot, demand.1)),
            Op::AfterLoop(id, slot) => {
                self.close_loop(id);
                Op::AfterLoop(id, self.slots.number(id, slot, demand.1))
            }
            Op::Operand(index) => self.operand(op, index, 0, demand)?,
            Op::Element(index, place) => self.operand(op, index, place, demand)?,
            _ => op.clone(),
        };
        Ok(self.nodes.push(op, self.kind(demand)))
    }

    /// `op`, which reads the value at `place` in an operand, or the member that is stored there.
    fn operand(
        &mut self,
        op: &Op,
        index: usize,
        place: usize,
        demand: Demand,
    ) -> Result<Op, String> {
        self.rules.operand(self.spec, index, demand.1)?;
        if self.kind(demand) != Kind::Member {
            return Ok(op.clone());
        }
        let degree = self.spec.degree();
        let element = |offset| {
            self.nodes
                .push(Op::Element(index, place * degree + offset), Kind::Residue)
        };
        Ok(Op::Member((0..degree).map(element).collect()))
    }

    fn apply(
        &mut self,
        action: Action,
        arguments: &[NodeId],
        demand: Demand,
    ) -> Result<NodeId, String> {
        let kind = self.kind(demand);
        let x = arguments[0];
        let y = arguments[arguments.len() - 1];
        let is_logical = kind == Kind::Bool && action.operation().takes == Takes::Bits;
        if !is_logical {
            self.rules
                .operation(self.spec, action, kinds::own_domain(self.graph, demand))?;
        }
        if self.nodes[x].kind == Kind::Member {
            self.rules.operation_on_members(self.spec, action)?;
        }
        let nodes = &mut self.nodes;
        Ok(match action {
            Action::Unary(Unary::Wrap) if kind != Kind::Integer => x,
            Action::Bit => integers::bit(nodes, x, y),
            Action::Abs => self.signs.split(nodes, self.spec, x).1,
            Action::Binary(Binary::Power) if kind == Kind::Integer => integers::power(nodes, x, y)?,
            Action::Binary(op @ (Binary::Divide | Binary::Remainder)) if self.graph.truncates => {
                self.signs.truncate(nodes, self.spec, op, [x, y])
            }
            Action::Unary(op) => nodes.push(Op::Unary(op, x), kind),
            Action::Binary(op) => nodes.binary(op, x, y),
        })
    }
}
