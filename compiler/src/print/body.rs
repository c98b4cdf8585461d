//! A program's statements in Rust or C++.

use super::code::Code;
use super::piece::{Piece, Sort, Stretch, cut};
use super::scope::Scope;
use crate::ir::{
    ArrayId, Branch, Device, Index, Instruction, Statement, Storage, Value, Word, walk,
};
use crate::machine::tuned::printing::{INNER_PASSES, OUTER_PASSES};
use std::collections::{BTreeSet, HashMap};

/// The fewest chains of a step that is worth a routine.
const FEWEST_CHAINS: usize = 3;

/// What differs between the languages.
pub trait Backend {
    fn comment(&self, text: &str, code: &mut Code);
    /// Gives each of `names` its word among `sources`.
    fn define(&self, names: &[&str], sources: &[String], code: &mut Code);
    /// Makes `names` ready to be given their words, where the language needs that.
    fn declare(&self, _names: &[&str], _code: &mut Code) {}
    fn declare_variable(&self, name: &str, code: &mut Code);
    fn declare_array(&mut self, scope: &Scope, array: ArrayId, code: &mut Code);
    /// An instruction with no flags, as the language's operator on every target.
    fn operator(&self, scope: &Scope, line: &Instruction, code: &mut Code);
    /// An asm statement for the GPU, or what stands for it on the host.
    fn assembly(&mut self, scope: &Scope, piece: &Piece, code: &mut Code);
    fn open_if(&self, condition: &str, code: &mut Code);
    /// Starts a loop, and gives what ends it.
    fn open_loop(&mut self, scope: &Scope, head: Loop, code: &mut Code) -> &'static str;
    /// Defines `routine`, whose `body` goes from its inputs to its outputs.
    fn routine(&self, routine: &Routine, body: Code, code: &mut Code);
    fn call(&self, routine: &Routine, code: &mut Code);
}

pub struct Loop<'a> {
    pub counter: &'a str,
    pub count: &'a Index,
    /// The most passes that are written out. It is 1 unless the host's compiler knows the count.
    pub unroll: usize,
}

/// A function on words, as it is defined or called.
pub struct Routine<'a> {
    pub name: &'a str,
    pub outputs: &'a [&'a str],
    pub inputs: &'a [&'a str],
}

/// Functions that the formulas of a type share: one for each shape of chain, and of step.
#[derive(Default)]
pub struct Routines {
    names_by_shape: HashMap<String, String>,
    pub code: Code,
}

pub struct Printer<'a, B> {
    pub scope: &'a Scope<'a>,
    pub backend: &'a mut B,
    pub code: Code,
    /// Whether the host's compiler may see into the instructions that it has operators for.
    pub uses_operators: bool,
    pub routines: Option<&'a mut Routines>,
    /// The outputs of the routine that is being printed, which are declared already.
    given: Vec<Value>,
    step: u32,
}

impl<'a, B: Backend> Printer<'a, B> {
    pub fn new(scope: &'a Scope, backend: &'a mut B) -> Self {
        Self {
            scope,
            backend,
            code: Code::default(),
            uses_operators: false,
            routines: None,
            given: Vec::new(),
            step: 0,
        }
    }

    /// Declares the variables, and the arrays that the host does not give.
    pub fn declare(&mut self) {
        let program = self.scope.program;
        let mut variables = BTreeSet::new();
        let mut arrays = BTreeSet::new();
        for statement in walk(&program.body) {
            if let Statement::Write(variable, _) = statement {
                variables.insert(*variable);
            } else if let Statement::Load(_, array, _) | Statement::Store(array, ..) = statement {
                arrays.insert(*array);
            }
        }
        arrays.extend(program.operands.iter().filter_map(|x| x.storage.array()));
        arrays.extend(program.results.iter().filter_map(Storage::array));
        for array in arrays {
            if !self.scope.is_given(array) {
                self.backend
                    .declare_array(self.scope, array, &mut self.code);
            }
        }
        for variable in variables {
            let name = self.scope.variable(variable);
            self.backend.declare_variable(&name, &mut self.code);
        }
    }

    /// A loop of which up to `unroll` passes are written out, if the host's compiler knows its count.
    pub fn repeat(
        &mut self,
        counter: &str,
        count: &Index,
        unroll: usize,
        pass: impl FnOnce(&mut Self),
    ) {
        let head = Loop {
            counter,
            count,
            unroll: if count.values().is_empty() { unroll } else { 1 },
        };
        let end = self.backend.open_loop(self.scope, head, &mut self.code);
        pass(self);
        self.code.close(end);
    }

    pub fn define(&mut self, value: Value, source: String) {
        let name = self.scope.name(value);
        self.backend.define(&[name], &[source], &mut self.code);
    }

    pub fn block(&mut self, body: &[Statement]) {
        let go_together = |last: &Statement, next: &Statement| {
            are_loads_of_one_chunk(last, next) || as_assembly(last).and(as_assembly(next)).is_some()
        };
        for group in body.chunk_by(go_together) {
            match group {
                [first, ..] if as_assembly(first).is_some() => {
                    let statements = group.iter().filter_map(as_assembly).collect();
                    let piece = Piece::of_device(statements, self.scope);
                    self.declare_values(piece.outputs.iter().copied());
                    self.backend.assembly(self.scope, &piece, &mut self.code);
                }
                [only] => self.statement(only),
                loads => self.loads(loads),
            }
        }
    }

    fn statement(&mut self, statement: &Statement) {
        let scope = self.scope;
        match statement {
            Statement::Run(run) => self.run(run),
            // The type's library has this function.
            Statement::Device(Device::SharedMemory(value, _)) => {
                self.define(*value, "warp_memory()".to_owned())
            }
            Statement::Device(_) => unreachable!("these are printed together"),
            Statement::Call(call) => {
                let name = &scope.program.routines[call.routine.0].name;
                self.call(&format!("_{name}"), &call.results, &call.arguments);
            }
            Statement::Read(value, variable) => self.define(*value, scope.variable(*variable)),
            Statement::Load(value, array, at) => self.define(*value, scope.element(*array, at)),
            Statement::Write(variable, word) => {
                let target = scope.variable(*variable);
                self.code.line(format!("{target} = {};", scope.word(*word)));
            }
            Statement::Store(array, at, word) => {
                let target = scope.element(*array, at);
                self.code.line(format!("{target} = {};", scope.word(*word)));
            }
            Statement::Loop(looped) => {
                let passes = if !looped.unroll {
                    1
                } else if walk(&looped.body).any(|inner| matches!(inner, Statement::Loop(_))) {
                    OUTER_PASSES
                } else {
                    INNER_PASSES
                };
                let pass = |this: &mut Self| this.block(&looped.body);
                self.repeat(scope.name(looped.counter), &looped.count, passes, pass);
            }
            Statement::Branch(Branch { x, y, body, .. }) => {
                self.backend.open_if(&scope.less(x, y), &mut self.code);
                self.block(body);
                self.code.close("}");
            }
        }
    }

    fn loads(&mut self, loads: &[Statement]) {
        let mut names = Vec::new();
        let mut sources = Vec::new();
        for load in loads {
            if let Statement::Load(value, array, at) = load {
                names.push(self.scope.name(*value));
                sources.push(self.scope.element(*array, at));
            }
        }
        self.backend.define(&names, &sources, &mut self.code);
    }

    fn run(&mut self, run: &[Instruction]) {
        let stretches = cut(run, self.uses_operators);
        let step_of = |stretch: &Stretch| run[stretch.lines.start].step;
        for step in stretches.chunk_by(|x, y| step_of(x) == step_of(y)) {
            self.enter_step(step_of(&step[0]));
            let pieces = |this: &mut Self| {
                for Stretch { sort, lines } in step {
                    this.piece(*sort, &Piece::new(&run[lines.clone()], this.scope));
                }
            };
            let chains = step.iter().filter(|stretch| stretch.sort == Sort::Chain);
            if self.routines.is_some() && chains.count() >= FEWEST_CHAINS {
                let lines = step[0].lines.start..step[step.len() - 1].lines.end;
                self.outline("step", &Piece::new(&run[lines], self.scope), pieces);
            } else {
                pieces(self);
            }
        }
    }

    /// Says which step begins, unless it goes on or has no label.
    fn enter_step(&mut self, step: u32) {
        if step != self.step && step != 0 {
            let label = &self.scope.program.steps[step as usize - 1];
            self.backend.comment(&format!("{label}:"), &mut self.code);
        }
        self.step = step;
    }

    fn piece(&mut self, sort: Sort, piece: &Piece) {
        let scope = self.scope;
        if piece.outputs.is_empty() {
            return;
        }
        if sort == Sort::Plain {
            self.declare_values(piece.lines.iter().map(|line| line.destination));
            for line in piece.lines {
                self.backend.operator(scope, line, &mut self.code);
            }
            return;
        }
        let assembly = |this: &mut Self| {
            if let Some(text) = piece.describe(scope) {
                this.backend.comment(&text, &mut this.code);
            }
            this.declare_values(piece.outputs.iter().copied());
            this.backend.assembly(scope, piece, &mut this.code);
        };
        if self.routines.is_some() && piece.outputs.len() > 1 {
            self.outline("chain", piece, assembly);
        } else {
            assembly(self);
        }
    }

    fn declare_values(&mut self, values: impl Iterator<Item = Value>) {
        let values = Vec::from_iter(values.filter(|value| !self.given.contains(value)));
        let names = self.scope.names(&values);
        self.backend.declare(&names, &mut self.code);
    }

    /// Calls the routine for the shape of `piece`. If there is none yet, `print` gives its body.
    fn outline(&mut self, stem: &str, piece: &Piece, print: impl FnOnce(&mut Self)) {
        let outputs = &self.scope.names(&piece.outputs);
        let inputs = &self.scope.names(&piece.inputs);
        let shape = piece.shape();
        if !self.routines().names_by_shape.contains_key(&shape) {
            let caller = std::mem::take(&mut self.code);
            let given = std::mem::replace(&mut self.given, piece.outputs.clone());
            print(self);
            self.given = given;
            let body = std::mem::replace(&mut self.code, caller);

            let name = format!("_{stem}{}", self.routines().names_by_shape.len());
            let routine = Routine {
                name: &name,
                outputs,
                inputs,
            };
            let mut definition = Code::default();
            self.backend.routine(&routine, body, &mut definition);
            self.routines().code.append(definition);
            self.routines().names_by_shape.insert(shape.clone(), name);
        }
        let name = self.routines().names_by_shape[&shape].clone();
        let arguments = Vec::from_iter(piece.inputs.iter().copied().map(Word::Value));
        self.call(&name, &piece.outputs, &arguments);
    }

    /// Calls a function on words. If that is a routine of the program, the host's code defines it.
    fn call(&mut self, name: &str, outputs: &[Value], arguments: &[Word]) {
        let arguments = Vec::from_iter(arguments.iter().map(|&word| self.scope.word(word)));
        let routine = Routine {
            name,
            outputs: &self.scope.names(outputs),
            inputs: &Vec::from_iter(arguments.iter().map(String::as_str)),
        };
        self.declare_values(outputs.iter().copied());
        self.backend.call(&routine, &mut self.code);
    }

    fn routines(&mut self) -> &mut Routines {
        self.routines.as_mut().expect("only a type has routines")
    }
}

/// The statement for the GPU that this is, if it is written in asm.
fn as_assembly(statement: &Statement) -> Option<&Device> {
    match statement {
        Statement::Device(Device::SharedMemory(..)) => None,
        Statement::Device(device) => Some(device),
        _ => None,
    }
}

/// Whether both are loads from one array, at places that depend on the same values.
fn are_loads_of_one_chunk(last: &Statement, next: &Statement) -> bool {
    match (last, next) {
        (Statement::Load(_, array, at), Statement::Load(_, next_array, next_at)) => {
            array == next_array && at.values() == next_at.values()
        }
        _ => false,
    }
}
