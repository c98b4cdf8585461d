//! Functions together: what they declare, and whom each call means.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};
use std::rc::Rc;

use super::{Call, CallKind, Function, Node, Step};
use crate::expression;

/// A node of a program, as function and node.
pub type Point = (usize, usize);

/// A class as a declaration names it.
#[derive(Clone, Default, PartialEq)]
pub struct Type {
    pub name: String,
    /// `None` without angle brackets.
    pub arguments: Option<Vec<String>>,
}

impl Type {
    /// The name of every array of Rust.
    pub const ARRAY: &str = "[]";

    pub fn may_be_class(&self) -> bool {
        // A class's name may end in `_t` too, but seldom starts as the integers' do.
        let is_integer = ["int", "uint", "size_"]
            .iter()
            .any(|it| self.name.starts_with(it))
            || !self.name.ends_with("_t");
        !(self.name.is_empty() || (is_integer && expression::is_integer_type(&self.name)))
    }
}

/// A parameter of a function or template, a field, or a constant.
#[derive(Clone, Default, PartialEq)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    /// Its default or initial value.
    pub value: Option<String>,
    /// Whether a write to it reaches the caller.
    pub is_reference: bool,
}

#[derive(Default)]
pub struct Class {
    /// The class that it is nested in.
    pub outer: Option<String>,
    pub templates: Vec<Variable>,
    pub fields: Vec<Variable>,
    /// `None` where two definitions disagree.
    pub constants: HashMap<String, Option<String>>,
}

/// By name. The one without a name has the constants that are in no class.
pub type Classes = HashMap<String, Class>;

/// Functions with their calls resolved. One that several units share, with all that it calls, is here once.
#[derive(Default)]
pub struct Program {
    pub functions: Vec<Rc<Function>>,
    /// What each call may mean. There are several where a name is overloaded.
    callees: HashMap<Point, Vec<usize>>,
    /// For each function, whether another may call it.
    pub is_called: Vec<bool>,
    /// For each function, whether it or something that it calls reads or sets the flag.
    pub touches_flag: Vec<bool>,
    /// By a hash of the function and of all that it calls.
    numbers: HashMap<u64, usize>,
}

/// The calls in one function, each with its node and its callees.
type Calls = Vec<(usize, Vec<usize>)>;

impl Program {
    /// Functions that have nothing in common with any others.
    pub fn new(functions: Vec<Function>) -> Self {
        let mut program = Self::default();
        program.add(&Vec::from_iter(
            (0..).zip(functions.into_iter().map(Rc::new)),
        ));
        program
    }

    /// Adds the functions of one unit, each with a hash of its text.
    pub fn add(&mut self, unit: &[(u64, Rc<Function>)]) {
        let mut named: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, (_, function)) in unit.iter().enumerate() {
            named.entry(&function.name).or_default().push(index);
        }
        let calls = Vec::from_iter(unit.iter().map(|(_, caller)| {
            Calls::from_iter(caller.nodes.iter().enumerate().filter_map(|(index, node)| {
                let Step::Call(call) = &node.step else {
                    return None;
                };
                let named = named.get(&*call.name).cloned().unwrap_or_default();
                Some((index, resolve(call, caller, named, unit)))
            }))
        }));
        let (mut hashes, first) = (vec![None; unit.len()], self.functions.len());
        let numbers = Vec::from_iter((0..unit.len()).map(|index| {
            let hash = deep_hash(index, unit, &calls, &mut hashes);
            *self.numbers.entry(hash).or_insert_with(|| {
                self.functions.push(unit[index].1.clone());
                self.functions.len() - 1
            })
        }));
        self.is_called.resize(self.functions.len(), false);
        self.touches_flag.resize(self.functions.len(), false);
        let (mut callers, mut touching) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (&caller, calls) in numbers.iter().zip(calls).filter(|pair| *pair.0 >= first) {
            touching.extend(
                self.functions[caller]
                    .nodes
                    .iter()
                    .any(Node::touches_flag)
                    .then_some(caller),
            );
            for (node, callees) in calls {
                let callees = Vec::from_iter(callees.into_iter().map(|callee| numbers[callee]));
                for &callee in callees.iter().filter(|&&callee| callee != caller) {
                    self.is_called[callee] = true;
                    callers.entry(callee).or_default().push(caller);
                    touching.extend(self.touches_flag[callee].then_some(caller));
                }
                self.callees.insert((caller, node), callees);
            }
        }
        while let Some(function) = touching.pop() {
            self.touches_flag[function] = true;
            touching.extend(callers.remove(&function).unwrap_or_default());
        }
    }

    pub fn node(&self, (function, node): Point) -> &Node {
        &self.functions[function].nodes[node]
    }

    pub fn callees(&self, call: Point) -> &[usize] {
        &self.callees[&call]
    }
}

fn deep_hash(
    index: usize,
    unit: &[(u64, Rc<Function>)],
    calls: &[Calls],
    hashes: &mut [Option<u64>],
) -> u64 {
    if let Some(hash) = hashes[index] {
        return hash;
    }
    // This is what a cycle of calls sees.
    hashes[index] = Some(unit[index].0);
    let mut hasher = DefaultHasher::new();
    hasher.write_u64(unit[index].0);
    for &callee in calls[index].iter().flat_map(|call| &call.1) {
        hasher.write_u64(deep_hash(callee, unit, calls, hashes));
    }
    *hashes[index].insert(hasher.finish())
}

impl Function {
    /// Its class and those around that, innermost first.
    pub fn nest(&self) -> impl Iterator<Item = (&String, &Class)> {
        const MAX_DEPTH: usize = 8;
        let innermost = self
            .classes
            .get_key_value(&self.scope)
            .filter(|_| !self.scope.is_empty());
        let outer = |(_, class): &(_, &Class)| self.classes.get_key_value(class.outer.as_ref()?);
        std::iter::successors(innermost, outer).take(MAX_DEPTH)
    }

    /// Those of its class.
    pub fn fields(&self) -> &[Variable] {
        self.nest().next().map_or(&[], |class| &class.1.fields)
    }
}

/// Narrows the functions of a call's name, by each test that some of them pass.
fn resolve(
    call: &Call,
    caller: &Function,
    mut candidates: Vec<usize>,
    unit: &[(u64, Rc<Function>)],
) -> Vec<usize> {
    let class = &call.class.name;
    match call.kind {
        CallKind::Method => candidates.retain(|&callee| !unit[callee].1.scope.is_empty()),
        CallKind::Constructor => candidates.retain(|&callee| unit[callee].1.scope == *class),
        _ => {}
    }
    let count = call.arguments.len();
    let outer = caller.nest().nth(1).map(|class| class.0);
    let is_plain = call.receiver.is_none() && class.is_empty();
    let tests: [&dyn Fn(&Function) -> bool; 7] = [
        &|callee| !class.is_empty() && callee.scope == *class,
        &|callee| callee.parameters.len() >= count,
        &|callee| {
            callee
                .parameters
                .iter()
                .skip(count)
                .all(|it| it.value.is_some())
        },
        &|callee| !callee.is_host_only,
        &|callee| is_plain && callee.scope == caller.scope,
        &|callee| is_plain && Some(&callee.scope) == outer,
        &|callee| call.receiver.is_some() == callee.nest().next().is_some(),
    ];
    for test in tests {
        if candidates.iter().any(|&callee| test(&unit[callee].1)) {
            candidates.retain(|&callee| test(&unit[callee].1));
        }
    }
    candidates
}
