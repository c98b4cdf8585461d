//! Functions as control-flow graphs, the same for every language.

mod builder;
mod finish;
mod instructions;
mod program;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

pub use builder::{Builder, Target};
pub use instructions::Context;
pub use program::{Class, Classes, Point, Program, Type, Variable};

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
    /// The classes that it sees.
    pub classes: Rc<Classes>,
    pub linkage: Linkage,
    pub site: Site,
    pub templates: Vec<Variable>,
    pub parameters: Vec<Variable>,
    pub is_host_only: bool,
    /// Whether it sees the variables of the function that it is in.
    pub is_closure: bool,
    /// The variables that its body declares.
    pub locals: HashSet<String>,
    /// The variables and parameters that may be of a class.
    pub objects: HashMap<String, Type>,
    /// The first thing in it that could not be parsed.
    pub unparsed: Option<Site>,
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
    /// Where an asm statement starts or ends.
    Boundary,
    /// An asm statement that could not be read.
    Unknown,
    Call(Box<Call>),
    /// One arm of a branch.
    Assume(Condition),
    EnterLoop,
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

#[derive(Default)]
pub struct Call {
    pub name: String,
    pub kind: CallKind,
    /// The object whose method it is.
    pub receiver: Option<String>,
    /// The class of that, or what stands before `::`.
    pub class: Type,
    pub templates: Vec<String>,
    pub arguments: Vec<String>,
}

impl Call {
    pub fn new(name: &str, kind: CallKind) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum CallKind {
    #[default]
    Function,
    Method,
    /// The declaration of an object.
    Constructor,
    /// A cast, an intrinsic or a macro, unless the program defines a function of that name.
    Builtin,
    /// A `call` in PTX, or something like `printf` that always becomes one.
    Instruction,
}

pub struct Condition {
    pub text: String,
    pub holds: bool,
    pub test: Test,
    /// The whole branch or loop.
    pub nodes: Range<usize>,
    /// Whether control may jump out of that.
    pub leaves: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Test {
    Branch,
    Loop,
    /// The way round a loop that runs no times.
    Skip,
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

    /// One that is written inside this.
    pub fn closure(&self, name: &str, site: Site) -> Self {
        Self {
            is_closure: true,
            classes: self.classes.clone(),
            templates: self.templates.clone(),
            ..Self::new(name, &self.scope, Linkage::Inlined, site)
        }
    }

    pub fn is_run_time(&self, text: &str) -> bool {
        expression::variables(text).any(|variable| self.run_time.contains(variable))
    }

    /// Where a node stands in the text. The back edge of a loop of jumps is added later than that.
    pub fn position(&self, node: usize) -> usize {
        match (&self.nodes[node].step, &self.nodes[node].previous[..]) {
            (Step::BackEdge(None), &[jump]) => jump,
            _ => node,
        }
    }

    /// The nodes that write a variable.
    pub fn writers(&self, variable: &str) -> &[usize] {
        self.writers.get(variable).map_or(&[], Vec::as_slice)
    }

    /// Whether a name is its own, and hides those of its class.
    pub fn declares(&self, name: &str) -> bool {
        let mut inputs = self.templates.iter().chain(&self.parameters);
        self.locals.contains(name) || inputs.any(|input| input.name == name)
    }

    /// The expression that an operand of an asm statement still holds at a node, or else the operand.
    pub fn source<'a>(&'a self, operand: &'a str, node: usize) -> &'a str {
        match *self.writers(operand) {
            [first, ref later @ ..]
                if operand.contains('@')
                    && first < node
                    && later.first().is_none_or(|&it| it >= node) =>
            {
                let copy = self.nodes[first].effect().filter(|effect| effect.is_copy);
                copy.map_or(operand, |copy| &copy.reads[0])
            }
            _ => operand,
        }
    }

    /// The expression that receives an operand of an asm statement, or else the operand.
    pub fn destination<'a>(&'a self, operand: &'a str) -> &'a str {
        let last = self
            .writers(operand)
            .last()
            .filter(|_| operand.contains('@'));
        let later = self.nodes[last.copied().unwrap_or(self.nodes.len())..].iter();
        let mut effects = later
            .take_while(|it| !matches!(it.step, Step::Boundary))
            .filter_map(Node::effect);
        let copy =
            effects.find(|it| it.is_copy && it.reads[0] == operand && !it.writes[0].contains('@'));
        copy.map_or(operand, |copy| &copy.writes[0])
    }

    /// Whether nothing reads what a node writes.
    pub fn is_discarded(&self, node: usize) -> bool {
        let written = self.nodes[node]
            .effect()
            .and_then(|effect| effect.writes.first());
        let mut reads = self.nodes[node + 1..]
            .iter()
            .filter_map(Node::effect)
            .flat_map(|it| &it.reads);
        written.is_some_and(|written| !reads.any(|read| expression::mentions(read, written)))
    }

    /// Whether it is one asm statement and no call or loop, which every compiler inlines.
    pub fn is_one_step(&self) -> bool {
        let count = |is_counted: fn(&Step) -> bool| {
            self.nodes.iter().filter(|it| is_counted(&it.step)).count()
        };
        count(|step| matches!(step, Step::Boundary)) == 2
            && count(|step| matches!(step, Step::Call(_) | Step::BackEdge(_))) == 0
            && count(|step| {
                matches!(
                    step,
                    Step::Compute(Effect {
                        arithmetic: Some(_),
                        ..
                    })
                )
            }) <= 2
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
