//! The inside of a function, for one target.

use std::collections::BTreeSet;

use carry_chain_syntax::Spec;

use super::names::Names;
use super::storage::Arrays;
use super::{Target, asm, checks, helpers, indent, plain};
use crate::ir::{Index, Instruction, Program, Statement, walk};

/// The most passes that are written out, of an innermost loop and of one that holds others. Past
/// these, the numbers would not fit in registers anyway.
const UNROLL_INNER: usize = 255;
const UNROLL_OUTER: usize = 64;

pub fn print(spec: &Spec, program: &Program, names: &Names, target: Target) -> Vec<String> {
    let (arrays, escapes) = (Arrays::new(spec, program, names), asm::escaping(program));
    let mut code = match target {
        Target::Host => checks::residues(spec, names),
        Target::Gpu => Vec::new(),
    };
    code.extend(arrays.unpack(&escapes));
    code.extend(arrays.declare());
    let mut variables = BTreeSet::new();
    walk(&program.body, &mut |statement| {
        if let Statement::Write(variable, _) = statement {
            variables.insert(variable.0);
        }
    });
    code.extend(
        variables
            .iter()
            .map(|variable| format!("let mut v{variable} = 0u32;")),
    );
    let mut printer = Printer {
        program,
        names,
        arrays,
        escapes,
        target,
        step: 0,
    };
    code.extend(printer.block(&program.body));
    code.push(printer.arrays.results());
    let mut lines = helpers::needed_by(&code);
    lines.append(&mut code);
    lines
}

/// A comment that names the part of the algorithm that `line` starts, if it starts one.
pub fn label(line: &Instruction, program: &Program, step: &mut u32) -> Option<String> {
    let is_new = std::mem::replace(step, line.step) != line.step && line.step != 0;
    is_new.then(|| format!("// {}", program.steps[line.step as usize]))
}

struct Printer<'a> {
    program: &'a Program,
    names: &'a Names,
    arrays: Arrays<'a>,
    escapes: Vec<bool>,
    target: Target,
    step: u32,
}

impl Printer<'_> {
    fn block(&mut self, body: &[Statement]) -> Vec<String> {
        body.iter()
            .flat_map(|statement| self.statement(statement))
            .collect()
    }

    fn statement(&mut self, statement: &Statement) -> Vec<String> {
        let names = self.names;
        vec![match statement {
            Statement::Run(run) => {
                return match self.target {
                    Target::Host => plain::print(run, self.program, names, &mut self.step),
                    Target::Gpu => {
                        asm::print(run, self.program, names, &self.escapes, &mut self.step)
                    }
                };
            }
            Statement::Read(value, variable) => {
                format!("let {} = v{};", names.value(*value), variable.0)
            }
            Statement::Write(variable, word) => {
                format!("v{} = {};", variable.0, names.bare_word(*word))
            }
            Statement::Load(value, array, index) => format!(
                "let {} = {};",
                names.value(*value),
                self.arrays.load(*array, index)
            ),
            Statement::Store(array, index, word) => self.arrays.store(*array, index, *word),
            Statement::Device(_) => unreachable!("only in whole kernels"),
            Statement::IfLess(x, y, body) => {
                return self.nest(
                    format!("if {} < {} {{", names.term(x, 1), names.index(y)),
                    body,
                    "}",
                );
            }
            Statement::Loop {
                counter,
                count,
                unroll,
                body,
            } => {
                let (counter, passes) = (names.value(*counter), names.index(count));
                if self.target == Target::Host || !unroll || !is_known_at_compile_time(count) {
                    return self.nest(format!("for {counter} in 0usize..{passes} {{"), body, "}");
                }
                let mut limit = UNROLL_INNER;
                walk(body, &mut |inner| {
                    if matches!(inner, Statement::Loop { .. }) {
                        limit = UNROLL_OUTER;
                    }
                });
                return self.nest(
                    format!("unrolled!({passes}, {limit}, #[inline(always)] |{counter}| {{"),
                    body,
                    "});",
                );
            }
        }]
    }

    fn nest(&mut self, open: String, body: &[Statement], close: &str) -> Vec<String> {
        let mut lines = vec![open];
        lines.extend(indent(self.block(body)));
        lines.push(close.to_owned());
        lines
    }
}

fn is_known_at_compile_time(count: &Index) -> bool {
    let mut is_known = true;
    count.for_each_value(&mut |_| is_known = false);
    is_known
}
