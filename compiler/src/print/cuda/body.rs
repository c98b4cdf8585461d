//! A program as C++ statements: read every operand, compute, then write the results.

use super::code::{Code, Names, less};
use super::place::{Content, Place, Places};
use super::{assembly, portable};
use crate::ir::{
    Array, ArrayId, Index, Instruction, Program, Statement, Storage, Value, Word, walk,
};
use std::collections::BTreeSet;

/// The most passes written out of a loop over a symbolic length, if it holds other loops and if not.
/// Longer numbers cannot stay in registers anyway.
const OUTER_PASSES: usize = 64;
const INNER_PASSES: usize = 255;

/// Which of the two bodies to print.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Device,
    Host,
}

pub fn body(side: Side, program: &Program, places: &Places, names: &Names, code: &mut Code) {
    let mut printer = Printer {
        side,
        program,
        names,
        code,
        uses: uses(program),
    };
    printer.declare();
    for (operand, place) in program.operands.iter().zip(&places.operands) {
        printer.load(&operand.storage, place);
    }
    printer.block(&program.body);
    for (storage, place) in program.results.iter().zip(&places.results) {
        match place {
            Some(place) => printer.store(storage, place),
            None => printer.discard(storage),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Never,
    /// Only in the run that defines it.
    Inside,
    Outside,
}

/// How each value is read.
fn uses(program: &Program) -> Vec<Use> {
    let mut uses = vec![Use::Never; program.value_count as usize];
    walk(&program.body, &mut |statement| {
        let own: BTreeSet<Value> = match statement {
            Statement::Run(run) => run.iter().flat_map(Instruction::defines).collect(),
            _ => BTreeSet::new(),
        };
        statement.for_each_read(&mut |value| {
            let here = if own.contains(&value) {
                Use::Inside
            } else {
                Use::Outside
            };
            uses[value.0 as usize] = here.max(uses[value.0 as usize]);
        });
    });
    let results = program.results.iter().flat_map(Storage::words);
    for value in results.filter_map(|word| word.value()) {
        uses[value.0 as usize] = Use::Outside;
    }
    uses
}

struct Printer<'a> {
    side: Side,
    program: &'a Program,
    names: &'a Names<'a>,
    code: &'a mut Code,
    uses: Vec<Use>,
}

impl Printer<'_> {
    fn declare(&mut self) {
        let (program, names) = (self.program, self.names);
        let (mut variables, mut arrays, mut has_flag) = (BTreeSet::new(), BTreeSet::new(), false);
        walk(&program.body, &mut |statement| match statement {
            Statement::Write(variable, _) => _ = variables.insert(*variable),
            Statement::Load(_, array, _) | Statement::Store(array, ..) => _ = arrays.insert(*array),
            Statement::Run(run) => {
                has_flag |= run
                    .iter()
                    .any(|line| line.sets_flag || (line.high.is_some() && !line.is_bare()))
            }
            _ => {}
        });
        arrays.extend(program.operands.iter().filter_map(|x| array_of(&x.storage)));
        arrays.extend(program.results.iter().filter_map(array_of));

        if has_flag && self.side == Side::Host {
            let wide = names.local(portable::WIDE);
            self.code.line(format!("unsigned long long {wide};"));
        }
        if !variables.is_empty() {
            let variables = variables.into_iter().map(|v| names.variable(v) + " = 0");
            self.code.list("unsigned ", variables, ";");
        }
        for array in arrays {
            let name = names.array(array);
            match &program.arrays[array.0 as usize] {
                // Zeros quiet the host's warnings. On the device they could cost real stores.
                Array::Scratch(length) => {
                    let zeros = if self.side == Side::Host { " = {}" } else { "" };
                    let length = names.index(length);
                    self.code.line(format!("unsigned {name}[{length}]{zeros};"));
                }
                Array::Constant(words) => {
                    let words = words.iter().map(|&word| names.word(word.into()));
                    let start = format!("static const unsigned {name}[] = {{");
                    self.code.list(&start, words, "};");
                }
            }
        }
    }

    fn load(&mut self, storage: &Storage<Value>, Place { variable, content }: &Place) {
        let names = self.names;
        if let (Storage::Array(array), Content::Limbs(count, bytes)) = (storage, content) {
            let array = names.array(*array);
            return self.for_each_limb(count, |i| match bytes {
                4 => format!("{array}[{i}] = unsigned({variable}[{i}]);"),
                _ => format!(
                    "{array}[2 * {i}] = unsigned({variable}[{i}]); \
                     {array}[2 * {i} + 1] = unsigned({variable}[{i}] >> 32);"
                ),
            });
        }
        let word = |position: usize| match content {
            Content::Limbs(_, 4) => format!("{variable}[{position}]"),
            Content::Limbs(..) if position % 2 == 1 => {
                format!("{variable}[{}] >> 32", position / 2)
            }
            Content::Limbs(..) => format!("{variable}[{}]", position / 2),
            Content::Word => variable.clone(),
            Content::Bool => format!("{variable} ? 1 : 0"),
        };
        let loads: Vec<String> = (storage.words().iter().enumerate())
            .filter(|(_, value)| self.uses[value.0 as usize] != Use::Never)
            .map(|(position, &value)| {
                format!("{} = unsigned({})", names.value(value), word(position))
            })
            .collect();
        if loads.is_empty() {
            self.code.line(format!("(void){variable};"));
        } else {
            self.code.list("const unsigned ", loads, ";");
        }
    }

    fn store(&mut self, storage: &Storage<Word>, Place { variable, content }: &Place) {
        let words = Vec::from_iter(storage.words().iter().map(|&word| self.names.word(word)));
        match (storage, content) {
            (Storage::Array(array), Content::Limbs(count, bytes)) => {
                let array = self.names.array(*array);
                self.for_each_limb(count, |i| match bytes {
                    4 => format!("{variable}[{i}] = {array}[{i}];"),
                    _ => format!(
                        "{variable}[{i}] = 1ull * {array}[2 * {i} + 1] << 32 | {array}[2 * {i}];"
                    ),
                });
            }
            (_, Content::Limbs(_, bytes)) => {
                for (position, halves) in words.chunks(*bytes as usize / 4).enumerate() {
                    self.code.line(match halves {
                        [low, high] => {
                            format!("{variable}[{position}] = 1ull * {high} << 32 | {low};")
                        }
                        _ => format!("{variable}[{position}] = {};", halves[0]),
                    });
                }
            }
            (_, Content::Bool) => self.code.line(format!("{variable} = {} != 0;", words[0])),
            (_, Content::Word) => self.code.line(format!("{variable} = {};", words[0])),
        }
    }

    /// Marks a result as used. The compiler then drops what only it needs.
    fn discard(&mut self, storage: &Storage<Word>) {
        let words = storage.words().iter().map(|&word| self.names.word(word));
        for name in words.chain(array_of(storage).map(|array| self.names.array(array))) {
            // To nvcc, a cast alone is no use.
            self.code.line(format!("(void)({name} + 0);"));
        }
    }

    fn for_each_limb(&mut self, count: &Index, pass: impl Fn(&str) -> String) {
        let counter = self.names.local("limb");
        self.open_loop(&counter, count, INNER_PASSES);
        self.code.line(pass(&counter));
        self.code.close("}");
    }

    /// Up to `unroll` passes are written out.
    fn open_loop(&mut self, counter: &str, count: &Index, unroll: usize) {
        let (is_known, count) = (count.constant().is_some(), self.names.index(count));
        let pragma = match unroll {
            1 => "unroll 1".to_owned(),
            _ if is_known => "unroll".to_owned(),
            // clang warns of an argument that starts with a parenthesis.
            _ => format!("unroll {unroll}u > {count} - 1u ? {count} : 1u"),
        };
        if self.side == Side::Device {
            self.code.line(format!(r#"_Pragma("{pragma}")"#));
        }
        (self.code).open(format!(
            "for (unsigned {counter} = 0; {counter} != {count}; {counter}++) {{"
        ));
    }

    fn block(&mut self, body: &[Statement]) {
        body.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        let names = self.names;
        let element = |array, index| format!("{}[{}]", names.array(array), names.index(index));
        let define = |value, source| format!("const unsigned {} = {source};", names.value(value));
        let line = match statement {
            Statement::Run(run) => return self.run(run),
            Statement::Read(value, variable) => define(*value, names.variable(*variable)),
            Statement::Load(value, array, index) => define(*value, element(*array, index)),
            Statement::Write(variable, word) => {
                format!("{} = {};", names.variable(*variable), names.word(*word))
            }
            Statement::Store(array, index, word) => {
                format!("{} = {};", element(*array, index), names.word(*word))
            }
            Statement::Loop {
                counter,
                count,
                unroll,
                body,
            } => {
                let mut is_outer = false;
                walk(body, &mut |inner| {
                    is_outer |= matches!(inner, Statement::Loop { .. })
                });
                let passes = match (unroll, is_outer) {
                    (false, _) => 1,
                    (true, true) => OUTER_PASSES,
                    (true, false) => INNER_PASSES,
                };
                self.open_loop(&names.value(*counter), count, passes);
                self.block(body);
                return self.code.close("}");
            }
            Statement::Device(_) => unreachable!("only in whole kernels"),
            Statement::IfLess(x, y, body) => {
                let condition = less(&names.index(x), &names.index(y));
                self.code.open(format!("if ({condition}) {{"));
                self.block(body);
                return self.code.close("}");
            }
        };
        self.code.line(line);
    }

    fn run(&mut self, run: &[Instruction]) {
        let usage = |value: Value| self.uses[value.0 as usize];
        if self.side == Side::Device {
            let escapes = |value| usage(value) == Use::Outside;
            return assembly::statement(run, escapes, self.program, self.names, self.code);
        }
        let parts = |line: &Instruction| line.halves().map_or(vec![*line], Vec::from);
        for line in &run.iter().flat_map(parts).collect::<Vec<_>>() {
            let is_read = usage(line.destination) != Use::Never;
            (self.code).line(portable::instruction(line, is_read, self.names));
        }
    }
}

fn array_of<T>(storage: &Storage<T>) -> Option<ArrayId> {
    match storage {
        Storage::Array(array) => Some(*array),
        Storage::Words(_) => None,
    }
}
