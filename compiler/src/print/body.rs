//! A program as statements of Rust or C++: read every operand, compute, then give the results.

use super::code::Code;
use super::piece::{Piece, Sort, cut, is_open};
use super::spell::Scope;
use crate::ir::{ArrayId, Index, Instruction, Statement, Storage, Value, walk};
use crate::target::printing::{INNER_PASSES, OUTER_PASSES};
use std::collections::{BTreeSet, HashMap};

/// The fewest chains of a step that is worth a routine.
const ROUTINE: usize = 3;

/// What differs between the languages by more than spelling.
pub trait Backend {
    /// What starts a comment on a piece.
    fn comment(&self) -> &'static str;
    fn declare_array(&mut self, scope: &Scope, array: ArrayId, code: &mut Code);
    /// Makes `values` ready to be given their words, where the language needs that.
    fn declare(&self, _names: &[&str], _code: &mut Code) {}
    /// An asm statement for the GPU, or what stands for it on the host.
    fn assembly(&mut self, scope: &Scope, piece: &Piece, code: &mut Code);
    /// Starts a loop of which up to `unroll` passes are written out, and gives what ends it.
    fn open_loop(&mut self, head: Loop, code: &mut Code) -> &'static str;
    /// Defines the function `name`, which is `body` from the inputs to the outputs.
    fn routine(&self, name: &str, ends: [&[&str]; 2], body: Code, code: &mut Code);
    fn call(&self, name: &str, ends: [&[&str]; 2], code: &mut Code);
}

pub struct Loop<'a> {
    pub counter: &'a str,
    pub count: &'a str,
    /// Whether the count is a literal.
    pub is_known: bool,
    pub unroll: usize,
}

/// Functions that the formulas of a type share: one for each shape of chain, and of step.
#[derive(Default)]
pub struct Routines {
    names: HashMap<String, String>,
    pub code: Code,
}

pub struct Printer<'a, B> {
    pub scope: &'a Scope<'a>,
    pub backend: &'a mut B,
    pub code: Code,
    routines: Option<&'a mut Routines>,
    /// The outputs of the routine that is being printed, which are declared already.
    given: Vec<Value>,
    step: u32,
    is_open: bool,
}

impl<'a, B: Backend> Printer<'a, B> {
    pub fn new(scope: &'a Scope, backend: &'a mut B, routines: Option<&'a mut Routines>) -> Self {
        Self {
            scope,
            backend,
            code: Code::default(),
            routines,
            given: Vec::new(),
            step: 0,
            is_open: is_open(scope),
        }
    }

    /// Declares the variables, and the arrays for which `is_wanted` holds.
    pub fn declare(&mut self, is_wanted: impl Fn(ArrayId) -> bool) {
        let (scope, program) = (self.scope, self.scope.program);
        let (mut variables, mut arrays) = (BTreeSet::new(), BTreeSet::new());
        walk(&program.body).for_each(|statement| match statement {
            Statement::Write(variable, _) => _ = variables.insert(variable.0),
            Statement::Load(_, array, _) | Statement::Store(array, ..) => _ = arrays.insert(*array),
            _ => {}
        });
        arrays.extend(program.operands.iter().filter_map(|x| x.storage.array()));
        arrays.extend(program.results.iter().filter_map(Storage::array));
        for array in arrays.into_iter().filter(|&array| is_wanted(array)) {
            self.backend.declare_array(scope, array, &mut self.code);
        }
        for name in variables.iter().map(|at| scope.local(&format!("v{at}"))) {
            (self.code).line(scope.spell(["let mut $0 = 0u32;", "unsigned $0 = 0;"], &[&name]));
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
            count: &self.scope.index(count),
            is_known: count.constant().is_some(),
            unroll: if count.values().is_empty() { unroll } else { 1 },
        };
        let end = self.backend.open_loop(head, &mut self.code);
        pass(self);
        self.code.close(end);
    }

    pub fn define(&mut self, value: Value, source: &str) {
        let parts = [self.scope.name(value), source];
        (self.code).line((self.scope).spell(["let $0 = $1;", "unsigned $0 = $1;"], &parts));
    }

    pub fn block(&mut self, body: &[Statement]) {
        let scope = self.scope;
        let element = |array, index| format!("{}[{}]", scope.array(array), scope.index(index));
        let variable = |number: u32| scope.local(&format!("v{number}"));
        for statement in body {
            match statement {
                Statement::Run(run) => self.run(run),
                Statement::Device(_) => unreachable!("only whole kernels have these"),
                Statement::Read(value, from) => self.define(*value, &variable(from.0)),
                Statement::Load(value, array, at) => self.define(*value, &element(*array, at)),
                Statement::Write(to, word) => {
                    (self.code).line(format!("{} = {};", variable(to.0), scope.word(*word)));
                }
                Statement::Store(array, at, word) => {
                    (self.code).line(format!("{} = {};", element(*array, at), scope.word(*word)));
                }
                Statement::Loop(looped) => {
                    let passes = match walk(&looped.body).any(|x| matches!(x, Statement::Loop(_))) {
                        _ if !looped.unroll => 1,
                        true => OUTER_PASSES,
                        false => INNER_PASSES,
                    };
                    let pass = |this: &mut Self| this.block(&looped.body);
                    self.repeat(scope.name(looped.counter), &looped.count, passes, pass);
                }
                Statement::IfLess(x, y, body) => {
                    let condition = scope.less(&scope.index(x), &scope.index(y));
                    (self.code).open(scope.spell(["if $0 {", "if ($0) {"], &[&condition]));
                    self.block(body);
                    self.code.close("}");
                }
            }
        }
    }

    fn run(&mut self, run: &[Instruction]) {
        let (scope, cuts) = (self.scope, cut(run, self.is_open));
        for step in cuts.chunk_by(|x, y| run[x.1.start].step == run[y.1.start].step) {
            let lines = &run[step[0].1.start..step[step.len() - 1].1.end];
            if std::mem::replace(&mut self.step, lines[0].step) != self.step && self.step != 0 {
                let label = &scope.program.steps[self.step as usize - 1];
                (self.code).line(format!("{} {label}:", self.backend.comment()));
            }
            let pieces = |this: &mut Self| {
                for (sort, range) in step {
                    this.piece(*sort, &Piece::new(&run[range.clone()], scope));
                }
            };
            let chains = step.iter().filter(|cut| cut.0 == Sort::Chain).count();
            if self.routines.is_some() && chains >= ROUTINE {
                self.outline("step", &Piece::new(lines, scope), pieces);
            } else {
                pieces(self);
            }
        }
    }

    fn piece(&mut self, sort: Sort, piece: &Piece) {
        let scope = self.scope;
        if piece.outputs.is_empty() {
            return;
        } else if sort == Sort::Plain {
            self.declare_values(piece.lines.iter().map(|line| line.destination));
            return (piece.lines.iter()).for_each(|line| self.code.line(scope.plain(line, true)));
        }
        let assembly = |this: &mut Self| {
            if let Some(text) = piece.describe(scope) {
                (this.code).line(format!("{} {text}", this.backend.comment()));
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
        (self.backend).declare(&self.scope.names(&values), &mut self.code);
    }

    /// Calls the routine for the shape of `piece`. If there is none yet, `print` gives its body.
    fn outline(&mut self, stem: &str, piece: &Piece, print: impl FnOnce(&mut Self)) {
        let [outputs, inputs] = [&piece.outputs, &piece.inputs].map(|x| self.scope.names(x));
        let (shape, ends) = (piece.shape(), [&outputs[..], &inputs]);
        let routines = self.routines.as_ref().expect("there are routines");
        let name = routines.names.get(&shape).cloned().unwrap_or_else(|| {
            let caller = std::mem::take(&mut self.code);
            let given = std::mem::replace(&mut self.given, piece.outputs.clone());
            print(self);
            self.given = given;
            let body = std::mem::replace(&mut self.code, caller);
            let routines = self.routines.as_mut().expect("there are routines");
            let name = format!("_{stem}{}", routines.names.len());
            self.backend.routine(&name, ends, body, &mut routines.code);
            routines.names.insert(shape, name.clone());
            name
        });
        self.declare_values(piece.outputs.iter().copied());
        self.backend.call(&name, ends, &mut self.code);
    }
}
