//! Gives each step its [`Kind`], from the use that is made of it.
//!
//! Under `mod`, `x + 1` is a residue in a result and an integer in an exponent, and a `let` can be
//! both. So demands travel from the results down to the operands, and then each step is emitted
//! once for each way in which it is wanted. Neither pass recurses.

use std::collections::{BTreeMap, HashMap};

use crate::expression::{BINARY_METHODS, METHODS};
use crate::graph::Graph;
use crate::{
    Binary, Error, Kind, Loop, LoopId, LoopVariable, Modulus, Node, NodeId, Op, Shape, Spec, Unary,
    modular,
};

/// What the numbers of an expression are. A `bool` hands this on to what it compares.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Domain {
    Integers,
    Residues,
}

type Demand = (NodeId, Domain);

/// Fills in the nodes, loops and results of `spec`, and says which operands are residues.
pub(crate) fn resolve(graph: &Graph, results: &[NodeId], spec: &mut Spec) -> Result<(), Error> {
    let domain = if spec.modulus.is_some() {
        Domain::Residues
    } else {
        Domain::Integers
    };
    let mut wanted = vec![[false; 2]; graph.steps.len()];
    let mut pending: Vec<Demand> = results.iter().map(|&id| (id, domain)).collect();
    while let Some((id, domain)) = pending.pop() {
        if !std::mem::replace(&mut wanted[id.0][domain as usize], true) {
            pending.extend(needs(graph, (id, domain)));
        }
    }

    let mut emitter = Emitter {
        graph,
        spec,
        emitted: vec![[None; 2]; graph.steps.len()],
        distinct: HashMap::new(),
        variables: BTreeMap::new(),
        loop_ids: HashMap::new(),
        operand_domains: HashMap::new(),
        is_prime: None,
    };
    let demands = || {
        let both = (0..graph.steps.len()).flat_map(|index| {
            [Domain::Integers, Domain::Residues].map(|domain| (NodeId(index), domain))
        });
        both.filter(|&(id, domain)| wanted[id.0][domain as usize])
    };
    emitter.number_loops(demands());
    for demand in demands() {
        emitter.emit(demand)?;
    }
    emitter.spec.loops = emitter.loops();
    emitter.spec.results = results
        .iter()
        .map(|&id| emitter.node((id, domain)))
        .collect();
    Ok(())
}

/// The constant that stands for a step. Counts of bits stay, since they are stored as one word.
fn folded(graph: &Graph, (id, domain): Demand) -> Option<Op> {
    let is_folded = match graph[id].op {
        Op::Unary(Unary::BitLen | Unary::CountOnes | Unary::TrailingZeros, _) => false,
        // `1 << 64` is a way to write a literal.
        Op::Binary(Binary::ShiftLeft, x, _) if matches!(graph[x].op, Op::Literal(_)) => true,
        _ => domain == Domain::Integers,
    };
    graph[id]
        .constant
        .clone()
        .filter(|_| is_folded)
        .map(Op::Literal)
}

/// What a step reads, in the order of its arguments.
fn needs(graph: &Graph, (id, domain): Demand) -> Vec<Demand> {
    if folded(graph, (id, domain)).is_some() {
        return vec![];
    }
    match graph[id].op {
        Op::Operand(_) | Op::Element(..) | Op::Literal(_) | Op::LoopIndex(_) | Op::Lookup(..) => {
            vec![]
        }
        Op::Unary(Unary::Residue, x) => vec![(x, Domain::Integers)],
        Op::Unary(_, x) => vec![(x, domain)],
        Op::Binary(Binary::Power, x, y) => vec![(x, domain), (y, Domain::Integers)],
        Op::Binary(_, x, y) => vec![(x, domain), (y, domain)],
        Op::Select(condition, x, y) => vec![(condition, domain), (x, domain), (y, domain)],
        Op::InLoop(id, variable) | Op::AfterLoop(id, variable) => {
            let (Loop { count, variables }, _) = &graph.loops[id.0];
            let LoopVariable { initial, next } = variables[variable];
            vec![
                (initial, domain),
                (next, domain),
                (*count, Domain::Integers),
            ]
        }
    }
}

/// The only domain that has `op`, if both do not, and how a message names it.
fn home(op: &Op, is_bool: bool) -> Option<(Domain, String)> {
    use {Binary as B, Domain::*, Unary as U};
    let (domain, name) = match *op {
        Op::Unary(U::Not, _) if !is_bool => (Integers, "`!` on a number"),
        Op::Unary(U::Residue, _) => (Residues, "`residue()`"),
        Op::Unary(op, _) => {
            let (name, _) = METHODS.iter().find(|method| method.1 == op)?;
            let counts = matches!(op, U::BitLen | U::CountOnes | U::TrailingZeros | U::Isqrt);
            return Some((
                if counts { Integers } else { Residues },
                format!("`.{name}()`"),
            ));
        }
        Op::Binary(B::Less, ..) => (Integers, "comparing by size"),
        Op::Binary(B::Divide, ..) => (Integers, "`/`"),
        Op::Binary(B::Remainder, ..) => (Integers, "`%`"),
        Op::Binary(B::ShiftLeft | B::ShiftRight, ..) => (Integers, "shifting"),
        Op::Binary(B::And | B::Or | B::Xor, ..) if !is_bool => (Integers, "a bit operation"),
        Op::Binary(op, ..) => {
            let (name, _) = BINARY_METHODS.iter().find(|method| method.1 == op)?;
            return Some((
                if op == B::Power { Residues } else { Integers },
                format!("`.{name}()`"),
            ));
        }
        _ => return None,
    };
    Some((domain, name.to_owned()))
}

struct Emitter<'a> {
    graph: &'a Graph,
    spec: &'a mut Spec,
    emitted: Vec<[Option<NodeId>; 2]>,
    distinct: HashMap<(Op, Kind), NodeId>,
    /// For each loop as written, the variables that are needed, by their index as written.
    variables: BTreeMap<LoopId, Vec<(usize, Domain)>>,
    loop_ids: HashMap<LoopId, LoopId>,
    operand_domains: HashMap<usize, Domain>,
    is_prime: Option<bool>,
}

impl Emitter<'_> {
    fn node(&self, (id, domain): Demand) -> NodeId {
        self.emitted[id.0][domain as usize].expect("arguments come before their users")
    }

    fn number_loops(&mut self, demands: impl Iterator<Item = Demand>) {
        for (id, domain) in demands {
            if let Op::InLoop(id, variable) | Op::AfterLoop(id, variable) = self.graph[id].op {
                self.variables
                    .entry(id)
                    .or_default()
                    .push((variable, domain));
            }
        }
        for (index, (&id, variables)) in self.variables.iter_mut().enumerate() {
            variables.sort();
            variables.dedup();
            self.loop_ids.insert(id, LoopId(index));
        }
    }

    fn loops(&self) -> Vec<Loop> {
        let typed = |(id, needed): (&LoopId, &Vec<(usize, Domain)>)| {
            let (written, _) = &self.graph.loops[id.0];
            let variable = |&(index, domain): &(usize, Domain)| LoopVariable {
                initial: self.node((written.variables[index].initial, domain)),
                next: self.node((written.variables[index].next, domain)),
            };
            Loop {
                count: self.node((written.count, Domain::Integers)),
                variables: needed.iter().map(variable).collect(),
            }
        };
        self.variables.iter().map(typed).collect()
    }

    fn emit(&mut self, demand: Demand) -> Result<(), Error> {
        let (id, domain) = demand;
        let step = &self.graph[id];
        let written = folded(self.graph, demand).unwrap_or_else(|| step.op.clone());
        self.check(&written, demand)
            .map_err(|message| Error::new(step.span, message))?;
        let needs = needs(self.graph, demand);
        let argument = |index: usize| self.node(needs[index]);
        let inner = || {
            needs
                .iter()
                .filter_map(|&need| self.spec.node(self.node(need)).scope)
                .max()
        };
        let variable = |id, index| {
            self.variables[&id]
                .binary_search(&(index, domain))
                .expect("it was numbered")
        };
        let (op, scope) = match written {
            Op::Unary(Unary::Wrap, _) if domain == Domain::Residues => {
                self.emitted[id.0][domain as usize] = Some(argument(0));
                return Ok(());
            }
            Op::Operand(_)
            | Op::Element(..)
            | Op::Literal(_)
            | Op::LoopIndex(_)
            | Op::Lookup(..) => (written, None),
            Op::Unary(op, _) => (Op::Unary(op, argument(0)), inner()),
            Op::Binary(op, ..) => (Op::Binary(op, argument(0), argument(1)), inner()),
            Op::Select(..) => (Op::Select(argument(0), argument(1), argument(2)), inner()),
            Op::InLoop(id, index) => (
                Op::InLoop(self.loop_ids[&id], variable(id, index)),
                Some(self.loop_ids[&id]),
            ),
            Op::AfterLoop(id, index) => {
                let outer = self.graph.loops[id.0].1.map(|outer| self.loop_ids[&outer]);
                (
                    Op::AfterLoop(self.loop_ids[&id], variable(id, index)),
                    outer,
                )
            }
        };
        let kind = match domain {
            _ if step.is_bool => Kind::Bool,
            Domain::Integers => Kind::Integer,
            Domain::Residues => Kind::Residue,
        };
        let nodes = &mut self.spec.nodes;
        let node = self
            .distinct
            .entry((canonical(&op), kind))
            .or_insert_with(|| {
                nodes.push(Node {
                    op,
                    kind,
                    span: step.span,
                    scope,
                });
                NodeId(nodes.len() - 1)
            });
        self.emitted[id.0][domain as usize] = Some(*node);
        Ok(())
    }

    fn check(&mut self, op: &Op, (id, domain): Demand) -> Result<(), String> {
        if let Op::Operand(index) = *op {
            return self.check_operand(index, domain);
        }
        let Some((home, name)) = home(op, self.graph[id].is_bool) else {
            return Ok(());
        };
        let advice = match op {
            Op::Binary(Binary::Divide, ..) => {
                "multiply by `.inv()`, or divide integers inside `residue(..)`"
            }
            Op::Binary(Binary::Less, ..) => {
                "use `==` or `!=`, or compare integers inside `residue(..)`"
            }
            _ => "put an integer expression inside `residue(..)`",
        };
        let is_even = match (&self.spec.modulus, home) {
            (None, Domain::Residues) => {
                return Err(format!(
                    "{name} needs a modulus: add `mod MODULUS` before `over`"
                ));
            }
            (_, Domain::Integers) if home != domain => {
                return Err(format!("{name} has no meaning for residues: {advice}"));
            }
            (_, Domain::Residues) if home != domain => {
                return Err(format!(
                    "{name} works on residues, but an exponent, a count or the inside of `residue(..)` is an integer: move it out"
                ));
            }
            (Some(Modulus::Constant(modulus)), _) => !modulus.bit(0),
            _ => false,
        };
        match (op, &self.spec.modulus) {
            (Op::Unary(Unary::Half | Unary::FromMontgomery, _), _) if is_even => Err(format!(
                "{name} needs an odd modulus, since 2 has no inverse modulo an even one"
            )),
            (Op::Unary(Unary::Sqrt, _), Some(Modulus::Operand(_))) => Err(format!(
                "{name} needs a constant prime: write the modulus as a number or a path"
            )),
            (Op::Unary(Unary::Sqrt | Unary::IsSquare, _), Some(Modulus::Constant(modulus))) => {
                let is_prime = *self
                    .is_prime
                    .get_or_insert_with(|| modular::is_prime(modulus));
                if is_prime {
                    Ok(())
                } else {
                    Err(format!(
                        "{name} needs a prime modulus, and this one is composite"
                    ))
                }
            }
            _ => Ok(()),
        }
    }

    fn check_operand(&mut self, index: usize, domain: Domain) -> Result<(), String> {
        let operand = &mut self.spec.operands[index];
        let name = &operand.name;
        if operand.shape == Shape::Bool {
            return Ok(());
        }
        if domain == Domain::Residues && self.spec.modulus == Some(Modulus::Operand(index)) {
            return Err(format!(
                "`{name}` is the modulus, so it cannot be a residue too: write `0`, or use it inside `residue(..)`"
            ));
        }
        if *self.operand_domains.entry(index).or_insert(domain) != domain {
            return Err(format!(
                "`{name}` is used as both an integer and a residue: write `residue({name})` for the residue, or use two operands"
            ));
        }
        operand.is_residue = domain == Domain::Residues;
        Ok(())
    }
}

/// `op`, with the arguments in order if their order does not matter.
fn canonical(op: &Op) -> Op {
    use Binary::*;
    match *op {
        Op::Binary(op @ (Add | Multiply | And | Or | Xor | Equal | Min | Max | Gcd), x, y) => {
            Op::Binary(op, x.min(y), x.max(y))
        }
        _ => op.clone(),
    }
}
