//! Functions as control-flow graphs, the same for every language.

mod builder;
mod instructions;

use std::collections::{HashMap, HashSet};

pub use builder::{Builder, Target};
pub use instructions::Context;

use crate::expression;
use crate::finding::Site;
use crate::instruction::{Family, Role};

/// What becomes of a call to a function, the likeliest to stay a call last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Linkage {
    /// A macro, a closure, or a function that is declared inline.
    Inlined,
    /// Up to the optimiser.
    #[default]
    Ordinary,
    /// Never inlined, or defined in another module.
    Outlined,
    Kernel,
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    /// The class or module that it is in, whose own names come first.
    pub scope: String,
    pub linkage: Linkage,
    pub site: Site,
    /// The entry is first and the exit last. Empty if the body plays no part in any chain.
    pub nodes: Vec<Node>,
    /// The variables that no inlining or unrolling can make constant.
    run_time: HashSet<String>,
    /// The nodes that write each variable.
    writers: HashMap<String, Vec<usize>>,
}

pub struct Node {
    pub step: Step,
    pub site: Site,
    pub previous: Vec<usize>,
    pub next: Vec<usize>,
}

pub enum Step {
    Nothing,
    Compute(Effect),
    /// Where an asm statement starts.
    Boundary,
    /// An asm statement that could not be read.
    Unknown,
    Call(Call),
    /// One arm of a branch.
    Assume(Condition),
    EnterLoop,
    /// The way round a loop that runs no times.
    SkipLoop,
    /// With what ends the loop, or `None` if it is never unrolled.
    BackEdge(Option<String>),
}

/// An instruction, or an assignment or a subtraction in the host language.
#[derive(Default)]
pub struct Effect {
    pub writes: Vec<String>,
    /// As [`expression`] spells them.
    pub reads: Vec<String>,
    /// Whether the result is the one thing that is read.
    pub is_copy: bool,
    /// Whether a guard may keep the old value.
    pub is_guarded: bool,
    pub arithmetic: Option<Arithmetic>,
}

pub struct Arithmetic {
    pub role: Role,
    pub mnemonic: String,
    pub is_volatile: bool,
    /// Whether a person wrote it as PTX, and so could have left out a `.cc`.
    pub is_hand_written: bool,
}

pub struct Call {
    pub name: String,
    pub kind: CallKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallKind {
    Function,
    Method,
    /// A cast, an intrinsic or a macro, unless the program defines a function of that name.
    Builtin,
    /// A `call` in PTX, or something like `printf` that always becomes one.
    Instruction,
}

pub struct Condition {
    pub text: String,
    pub holds: bool,
    pub is_in_loop: bool,
    /// Whether it is a register of the PTX.
    pub is_predicate: bool,
}

impl Node {
    pub fn effect(&self) -> Option<&Effect> {
        match &self.step {
            Step::Compute(effect) => Some(effect),
            _ => None,
        }
    }

    pub fn arithmetic(&self) -> Option<&Arithmetic> {
        self.effect()?.arithmetic.as_ref()
    }

    pub fn touches_flag(&self) -> bool {
        matches!(self.step, Step::Unknown)
            || self
                .arithmetic()
                .is_some_and(|arithmetic| arithmetic.role.touches_flag())
    }
}

impl Function {
    /// One without a body.
    pub fn new(name: &str, scope: &str, linkage: Linkage, site: Site) -> Self {
        let (name, scope) = (name.to_owned(), scope.to_owned());
        Self {
            name,
            scope,
            linkage,
            site,
            ..Self::default()
        }
    }

    pub fn is_run_time(&self, text: &str) -> bool {
        expression::variables(text).any(|variable| self.run_time.contains(variable))
    }

    /// Whether the node only turns the flag into a number, as `addc c, 0, 0` does.
    pub fn is_capture(&self, node: usize) -> bool {
        let Some(Effect {
            reads,
            arithmetic: Some(Arithmetic { role, .. }),
            ..
        }) = self.nodes[node].effect()
        else {
            return false;
        };
        let [first, second] = &reads[..] else {
            return false;
        };
        let cancels = role.family == Family::Subtract && first == second;
        role.reads_flag && (cancels || (self.is_zero(first, node) && self.is_zero(second, node)))
    }

    /// Whether an expression is plainly zero on the way into a node.
    pub fn is_zero(&self, text: &str, node: usize) -> bool {
        /// A zero is set near its use, or else only once.
        const REACH: usize = 256;
        let (mut waiting, mut seen) = (vec![(text, node)], HashSet::new());
        while let Some((text, node)) = waiting.pop() {
            if expression::integer(text) == Some(0) || !seen.insert((text, node)) {
                continue;
            }
            let earlier = match self.writers.get(text).map(Vec::as_slice) {
                _ if seen.len() > REACH || node == 0 => return false,
                None => return false,
                Some(only @ [writer]) if *writer < node => only,
                Some(_) => &self.nodes[node].previous,
            };
            for &earlier in earlier {
                let effect = self.nodes[earlier].effect();
                match effect.filter(|effect| effect.writes.iter().any(|name| name == text)) {
                    None => waiting.push((text, earlier)),
                    Some(copy) if copy.is_copy && !copy.is_guarded => {
                        waiting.push((&copy.reads[0], earlier))
                    }
                    Some(_) => return false,
                }
            }
        }
        true
    }
}

/// A node of a program, as function and node.
pub type Point = (usize, usize);

/// Functions with their calls resolved.
pub struct Program {
    pub functions: Vec<Function>,
    /// What each call may mean. There are several where a name is overloaded.
    callees: HashMap<Point, Vec<usize>>,
    /// For each function, the calls that can mean no other.
    pub callers: Vec<Vec<Point>>,
    /// For each function, whether it or something that it calls reads or sets the flag.
    pub touches_flag: Vec<bool>,
}

impl Program {
    pub fn new(functions: Vec<Function>) -> Self {
        let mut named: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, function) in functions.iter().enumerate() {
            named.entry(&function.name).or_default().push(index);
        }
        let mut callees = HashMap::new();
        let mut callers = vec![Vec::new(); functions.len()];
        let mut possible_callers = vec![Vec::new(); functions.len()];
        let mut touching = Vec::new();
        for (caller, function) in functions.iter().enumerate() {
            for (index, node) in function.nodes.iter().enumerate() {
                touching.extend(node.touches_flag().then_some(caller));
                let Step::Call(call) = &node.step else {
                    continue;
                };
                let mut candidates = named.get(call.name.as_str()).cloned().unwrap_or_default();
                let is_near = |&callee: &usize| functions[callee].scope == function.scope;
                if call.kind == CallKind::Method {
                    candidates.retain(|&callee| !functions[callee].scope.is_empty());
                } else if candidates.iter().any(is_near) {
                    candidates.retain(is_near);
                }
                if let [only] = candidates[..] {
                    callers[only].push((caller, index));
                }
                candidates
                    .iter()
                    .for_each(|&callee| possible_callers[callee].push(caller));
                callees.insert((caller, index), candidates);
            }
        }
        let mut touches_flag = vec![false; functions.len()];
        while let Some(function) = touching.pop() {
            if !std::mem::replace(&mut touches_flag[function], true) {
                touching.extend(&possible_callers[function]);
            }
        }
        Self {
            functions,
            callees,
            callers,
            touches_flag,
        }
    }

    pub fn node(&self, (function, node): Point) -> &Node {
        &self.functions[function].nodes[node]
    }

    pub fn callees(&self, call: Point) -> &[usize] {
        &self.callees[&call]
    }
}
