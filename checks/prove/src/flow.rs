//! Where control can go: within a function, and from one function to those that it calls.

use carry_chain_ptx::ast::{Function, Instruction, Operand, StatementKind};
use carry_chain_ptx::{Module, Scoped};
use std::collections::{HashMap, VecDeque};

/// A function whose names are resolved. A position is an index of a statement, or [`Self::end`].
pub struct Code<'a> {
    pub function: &'a Function,
    pub scoped: Scoped,
}

/// The function that is judged, and after it all that it can call.
pub struct Program<'a> {
    pub module: &'a Module,
    pub codes: Vec<Code<'a>>,
}

/// A direct call.
pub struct Call<'a> {
    pub results: &'a [Operand],
    pub callee: &'a str,
    pub arguments: &'a [Operand],
}

impl<'a> Call<'a> {
    pub fn of(instruction: &'a Instruction) -> Option<Self> {
        use Operand::{List, Name};
        let (results, callee, arguments) = match &instruction.operands[..] {
            _ if instruction.opcode != "call" => return None,
            [Name(callee)] => (&[][..], callee, &[][..]),
            [Name(callee), List(arguments)] => (&[][..], callee, &arguments[..]),
            [List(results), Name(callee)] => (&results[..], callee, &[][..]),
            [List(results), Name(callee), List(arguments)] => {
                (&results[..], callee, &arguments[..])
            }
            _ => return None,
        };
        Some(Self {
            results,
            callee,
            arguments,
        })
    }
}

impl<'a> Program<'a> {
    pub fn new(module: &'a Module, root: &'a Function) -> Self {
        let (mut functions, mut codes) = (vec![root], Vec::new());
        while let Some(&function) = functions.get(codes.len()) {
            let code = Code {
                function,
                scoped: Scoped::new(function),
            };
            for call in code
                .instructions_from(0)
                .filter_map(|each| Call::of(each.1))
            {
                if functions.iter().all(|known| known.name != call.callee) {
                    functions.extend(module.function(call.callee));
                }
            }
            codes.push(code);
        }
        Self { module, codes }
    }

    /// Which of the codes `call` runs, if the module has its body.
    pub fn callee(&self, call: &Call) -> Option<usize> {
        self.codes
            .iter()
            .position(|code| code.function.name == call.callee)
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        let all = self.codes.iter().flat_map(|code| code.instructions_from(0));
        all.map(|(_, instruction)| instruction)
    }
}

impl Code<'_> {
    /// The position of a thread that has left the function.
    pub fn end(&self) -> usize {
        self.scoped.statements.len()
    }

    pub fn line(&self, position: usize) -> u32 {
        let statements = &self.scoped.statements;
        let statement = statements.get(position).or(statements.last());
        statement.map_or(self.function.line, |statement| statement.line)
    }

    pub fn instruction(&self, position: usize) -> Option<&Instruction> {
        match &self.scoped.statements.get(position)?.kind {
            StatementKind::Instruction(instruction) => Some(instruction),
            _ => None,
        }
    }

    pub fn instructions_from(
        &self,
        position: usize,
    ) -> impl Iterator<Item = (usize, &Instruction)> {
        (position..self.end()).filter_map(|at| Some((at, self.instruction(at)?)))
    }

    /// Where a `bra`, a `ret` or an `exit` goes when it is taken.
    pub fn target(&self, instruction: &Instruction) -> Option<usize> {
        match (instruction.opcode.as_str(), &instruction.operands[..]) {
            ("ret" | "exit", []) => Some(self.end()),
            ("bra", [Operand::Name(label)]) => self.scoped.label(label),
            _ => None,
        }
    }

    /// Every position that can follow `position`.
    pub fn successors(&self, position: usize) -> Vec<usize> {
        let Some(instruction) = self.instruction(position) else {
            return Vec::from_iter((position < self.end()).then_some(position + 1));
        };
        let is_label =
            |&at: &usize| matches!(self.scoped.statements[at].kind, StatementKind::Label(_));
        let mut taken = match (self.target(instruction), instruction.opcode.as_str()) {
            (Some(target), _) => vec![target],
            (None, "trap") => vec![self.end()],
            (None, "bra" | "brx") => (0..self.end()).filter(is_label).collect(),
            (None, _) => return vec![position + 1],
        };
        taken.extend(instruction.guard.as_ref().map(|_| position + 1));
        taken
    }

    /// The first position after `branch` that every way from it to the end must pass.
    pub fn join(&self, branch: usize) -> usize {
        let path = self.way_out(branch);
        let order: HashMap<usize, usize> = path.iter().copied().zip(0..).collect();
        let (mut furthest, mut is_seen) = (0, vec![false; self.end() + 1]);
        for (index, &position) in path.iter().enumerate() {
            // No detour from earlier on the path comes back to it later than here.
            if index > 0 && furthest == index {
                return position;
            }
            let mut waiting = self.successors(position);
            while let Some(next) = waiting.pop() {
                match order.get(&next) {
                    Some(&place) => furthest = furthest.max(place),
                    None if std::mem::replace(&mut is_seen[next], true) => {}
                    None => waiting.extend(self.successors(next)),
                }
            }
        }
        self.end()
    }

    /// A shortest path from `start` to the end, or nothing if there is none.
    fn way_out(&self, start: usize) -> Vec<usize> {
        let (mut previous, mut waiting) = (vec![None; self.end() + 1], VecDeque::from([start]));
        while let Some(position) = waiting.pop_front() {
            for next in self.successors(position) {
                if next != start && previous[next].is_none() {
                    previous[next] = Some(position);
                    waiting.push_back(next);
                }
            }
        }
        let end = previous[self.end()].map(|_| self.end());
        let mut path = Vec::from_iter(std::iter::successors(end, |&at| previous[at]));
        path.reverse();
        path
    }
}
