//! Writes each step of the graph as a typed node, once for each way in which it is wanted.

mod adjoin;
mod integers;
mod loops;
mod operands;
mod rules;

use std::collections::{HashMap, HashSet};

use crate::expand::graph::{Form, Graph};
use crate::kinds::{self, Demand, Domain, Way};
use crate::operations::{Action, MAX_CONSTANT_BITS, Takes, fits};
use crate::read::items::Adjoin;
use crate::{Binary, Error, Kind, MAX_STEPS, NodeId, Nodes, Op, Spec, Unary};
use integers::Signs;
use loops::Slots;
use rules::Rules;

/// The steps that a spec is made from.
pub(crate) struct Roots<'a> {
    pub adjoined: &'a [Adjoin<'a>],
    /// The [`Form::Adjoin`] of each.
    pub generators: &'a [NodeId],
    /// The results of each formula.
    pub formulas: &'a [Vec<Demand>],
    /// What is checked, though no result may need it.
    pub others: Vec<Demand>,
}

/// The nodes of some formulas, which share what they can.
pub(crate) struct Emitted {
    pub nodes: Nodes,
    /// The scalars that each formula gives. With a tower, a residue is all its coefficients.
    pub results: Vec<Vec<NodeId>>,
}

/// Also gives `spec` its tower, and says which of its operands are residues.
pub(crate) fn emit(graph: &Graph, roots: Roots, spec: &mut Spec) -> Result<Emitted, Error> {
    let mut wanted = roots.others;
    wanted.extend(roots.generators.iter().map(|&id| (id, Domain::Residues)));
    wanted.extend(roots.formulas.iter().flatten());
    let demands = kinds::demands(graph, wanted);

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

    emitter.mark_residues();
    let scalars = |formula: &Vec<Demand>| {
        formula
            .iter()
            .flat_map(|&demand| emitter.scalars(demand))
            .collect()
    };
    let results = roots.formulas.iter().map(scalars).collect();
    let nodes = emitter.nodes;
    Ok(Emitted { nodes, results })
}

/// Refuses an integer constant that is too wide, if a result needs it.
pub(crate) fn check_constants(spec: &Spec) -> Result<(), Error> {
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
            Form::Entry {
                table,
                place,
                guard,
            } => {
                let index = self.guarded(arguments[0], guard);
                return self.entry(table, index, place, demand);
            }
            Form::Table(table) => {
                let name = &self.spec.operands[table].name;
                return Err(format!(
                    "`{name}` is a table: read an entry with `{name}[i]`, or take `{name}.len()`"
                ));
            }
            Form::State | Form::Across(_) => return Err(rules::ONLY_A_RESULT.into()),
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
            Op::Operand(index) => return self.operand(index, None, demand),
            Op::Element(index, place) => return self.operand(index, Some(place), demand),
            _ => op.clone(),
        };
        Ok(self.nodes.push(op, self.kind(demand)))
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
            Action::Binary(Binary::Power) if kind == Kind::Integer => integers::power(nodes, x, y),
            Action::Binary(op @ (Binary::Divide | Binary::Remainder)) if self.graph.truncates => {
                self.signs.truncate(nodes, self.spec, op, [x, y])
            }
            Action::Unary(op) => nodes.push(Op::Unary(op, x), kind),
            Action::Binary(op) => nodes.binary(op, x, y),
        })
    }
}
