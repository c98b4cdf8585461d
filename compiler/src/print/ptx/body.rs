//! A program's body as the middle of a PTX kernel.

use super::{lines, literal};
use crate::ir::{
    Array, ArrayId, Hint, Index, IndexOp, Instruction, Program, Statement, Value, Word,
};
use std::collections::{BTreeSet, HashMap};

/// A program's text, for a kernel to put between its loads and its stores.
pub struct Body {
    /// What must stand at the top of the kernel, the operands' registers included.
    pub declarations: Vec<String>,
    /// The code, indented for its own loops only.
    pub lines: Vec<String>,
    /// The registers that must hold each operand's words before the code runs.
    pub operands: Vec<Vec<String>>,
    /// The registers that hold each result's words after it.
    pub results: Vec<Vec<String>>,
}

/// Prints `program`, whose lengths are all known. With `hints`, the prover's comments are included.
///
/// Its registers are `%t`, `%v`, `%i`, `%at` or `%go` and a number, or end in `_` and a number.
pub fn body(program: &Program, hints: bool) -> Body {
    let mut printer = Printer {
        program,
        names: program.value_names(),
        lines: Vec::new(),
        depth: 0,
        step: 0,
        hints: HashMap::new(),
        arrays: BTreeSet::new(),
        addresses: Vec::new(),
        counts: Counts::default(),
    };
    if hints {
        printer.file_hints();
    }
    printer.block(&program.body);
    printer.finish()
}

/// How many of each kind of name have been given out.
#[derive(Default)]
struct Counts {
    indices: usize,
    addresses: usize,
    predicates: usize,
    labels: usize,
}

struct Printer<'a> {
    program: &'a Program,
    names: Vec<String>,
    lines: Vec<String>,
    depth: usize,
    step: u32,
    /// By the limb that is defined last.
    hints: HashMap<Value, Vec<&'a Hint>>,
    arrays: BTreeSet<ArrayId>,
    /// The address registers that the current body has computed.
    addresses: Vec<(ArrayId, Index, String)>,
    counts: Counts,
}

fn next(prefix: &str, count: &mut usize) -> String {
    *count += 1;
    format!("{prefix}{}", *count - 1)
}

impl Printer<'_> {
    fn file_hints(&mut self) {
        for hint in &self.program.hints {
            let values = || hint.limbs.iter().filter_map(|word| word.value());
            let is_whole = values().all(|value| !self.names[value.0 as usize].is_empty());
            if let Some(last) = values().max().filter(|_| is_whole) {
                self.hints.entry(last).or_default().push(hint);
            }
        }
    }

    fn finish(mut self) -> Body {
        let program = self.program;
        let mut result = |&word: &Word| match word {
            Word::Value(_) => self.word(word),
            Word::Constant(_) => {
                let register = next("%i", &mut self.counts.indices);
                self.line(format!("mov.u32 {register}, {};", self.word(word)));
                register
            }
        };
        let results = (program.results.iter())
            .map(|each| each.words().iter().map(&mut result).collect())
            .collect();
        let operands: Vec<Vec<String>> = (program.operands.iter())
            .map(|each| {
                each.storage
                    .words()
                    .iter()
                    .map(|&value| self.value(value))
                    .collect()
            })
            .collect();

        let mut declarations = Vec::new();
        let operand_words: usize = operands.iter().map(Vec::len).sum();
        let named = self.names.iter().filter(|name| !name.is_empty()).count();
        let mut declare = |kind: &str, prefix: &str, count: usize| {
            if count > 0 {
                declarations.push(format!(".reg .{kind} %{prefix}<{count}>;"));
            }
        };
        for (operand, words) in program.operands.iter().zip(&operands) {
            declare("u32", &format!("{}_", operand.name), words.len());
        }
        declare("u32", "t", named - operand_words);
        declare("u32", "v", program.variable_count as usize);
        declare("u32", "i", self.counts.indices);
        declare("u64", "at", self.counts.addresses);
        declare("pred", "go", self.counts.predicates);
        for &ArrayId(id) in &self.arrays {
            declarations.push(match &program.arrays[id as usize] {
                Array::Scratch(length) => {
                    let length = length.constant().expect("a kernel's lengths are known");
                    format!(".local .align 16 .u32 $array{id}[{length}];")
                }
                Array::Constant(words) => {
                    let list: Vec<String> = words.iter().copied().map(literal).collect();
                    let (length, list) = (words.len(), list.join(", "));
                    format!(".global .align 16 .u32 $array{id}[{length}] = {{{list}}};")
                }
            });
        }
        Body {
            declarations,
            lines: self.lines,
            operands,
            results,
        }
    }

    fn block(&mut self, body: &[Statement]) {
        let known = self.addresses.len();
        let is_split = |pair: &[Statement]| matches!(pair, [Statement::Run(_), Statement::Run(_)]);
        for (position, statement) in body.iter().enumerate() {
            if position > 0 && is_split(&body[position - 1..=position]) {
                self.lines.push(String::new());
            }
            self.statement(statement);
        }
        self.addresses.truncate(known);
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Run(run) => {
                run.iter().for_each(|line| self.instruction(line));
            }
            Statement::Read(value, variable) => {
                self.line(format!("mov.u32 {}, %v{};", self.value(*value), variable.0));
            }
            Statement::Write(variable, word) => {
                self.line(format!("mov.u32 %v{}, {};", variable.0, self.word(*word)));
            }
            Statement::Load(value, array, index) => {
                let (space, address) = self.address(*array, index);
                self.line(format!("ld.{space}.u32 {}, {address};", self.value(*value)));
            }
            Statement::Store(array, index, word) => {
                let (space, address) = self.address(*array, index);
                self.line(format!("st.{space}.u32 {address}, {};", self.word(*word)));
            }
            Statement::Loop {
                counter,
                count,
                unroll,
                body,
            } => {
                let (counter, limit) = (self.value(*counter), self.index(count));
                let top = next("$loop", &mut self.counts.labels);
                let exit = format!("{top}_end");
                self.line(format!("mov.u32 {counter}, 0;"));
                if count.constant().is_none_or(|count| count == 0) {
                    self.branch("eq", &limit, "0", &exit);
                }
                self.line(format!("{top}:"));
                self.depth += 1;
                if !unroll {
                    self.line(".pragma \"nounroll\";".to_owned());
                }
                self.block(body);
                self.line(format!("add.u32 {counter}, {counter}, 1;"));
                self.branch("lt", &counter, &limit, &top);
                self.depth -= 1;
                self.line(format!("{exit}:"));
            }
            Statement::IfLess(x, y, body) => {
                let (x, y) = (self.index(x), self.index(y));
                let skip = next("$skip", &mut self.counts.labels);
                self.branch("ge", &x, &y, &skip);
                self.depth += 1;
                self.block(body);
                self.depth -= 1;
                self.line(format!("{skip}:"));
            }
        }
    }

    fn instruction(&mut self, line: &Instruction) {
        if std::mem::replace(&mut self.step, line.step) != line.step && line.step != 0 {
            self.line(format!("// {}", self.program.steps[line.step as usize]));
        }
        for (_, text) in lines(std::slice::from_ref(line), &|value| self.value(value)) {
            self.line(text);
        }
        let hints = line.defines().filter_map(|value| self.hints.remove(&value));
        for hint in hints.flatten().collect::<Vec<_>>() {
            let limbs: Vec<String> = hint.limbs.iter().map(|&word| self.word(word)).collect();
            let (limbs, low, high) = (limbs.join(" "), &hint.low, &hint.high);
            let text = format!("// number {limbs} in {low:#x}..={high:#x}");
            if self
                .lines
                .last()
                .is_none_or(|last| last.trim_start() != text)
            {
                self.line(text);
            }
        }
    }

    fn branch(&mut self, comparison: &str, x: &str, y: &str, label: &str) {
        let predicate = next("%go", &mut self.counts.predicates);
        self.line(format!("setp.{comparison}.u32 {predicate}, {x}, {y};"));
        self.line(format!("@{predicate} bra {label};"));
    }

    /// The state space and the address of `array[index]`.
    fn address(&mut self, array: ArrayId, index: &Index) -> (&'static str, String) {
        self.arrays.insert(array);
        let space = match self.program.arrays[array.0 as usize] {
            Array::Scratch(_) => "local",
            Array::Constant(_) => "global",
        };
        let name = format!("$array{}", array.0);
        let (base, offset) = match (index, index.constant()) {
            (_, Some(offset)) => return (space, format!("[{name}+{}]", 4 * offset)),
            (Index::Binary(IndexOp::Add, base, offset), _) if offset.constant().is_some() => {
                (&**base, offset.constant().unwrap_or(0))
            }
            _ => (index, 0),
        };
        let mut known = self.addresses.iter().rev();
        let register = match known.find(|known| known.0 == array && known.1 == *base) {
            Some(known) => known.2.clone(),
            None => {
                let position = self.index(base);
                let register = next("%at", &mut self.counts.addresses);
                self.line(format!("mov.u64 {register}, {name};"));
                self.line(format!(
                    "mad.wide.u32 {register}, {position}, 4, {register};"
                ));
                self.addresses.push((array, base.clone(), register.clone()));
                register
            }
        };
        (space, format!("[{register}+{}]", 4 * offset))
    }

    fn index(&mut self, index: &Index) -> String {
        let (op, x, y) = match index {
            Index::Word(word) => return self.word(*word),
            Index::Symbol(_) => unreachable!("a kernel's lengths are known"),
            Index::Binary(op, x, y) => (op, self.index(x), self.index(y)),
        };
        let opcode = match op {
            IndexOp::Add => "add",
            IndexOp::Subtract => "sub",
            IndexOp::Multiply => "mul.lo",
            IndexOp::Divide => "div",
            IndexOp::Remainder => "rem",
            IndexOp::Min => "min",
            IndexOp::Max => "max",
        };
        let register = next("%i", &mut self.counts.indices);
        self.line(format!("{opcode}.u32 {register}, {x}, {y};"));
        register
    }

    fn value(&self, value: Value) -> String {
        format!("%{}", self.names[value.0 as usize])
    }

    fn word(&self, word: Word) -> String {
        match word {
            Word::Value(value) => self.value(value),
            Word::Constant(constant) => literal(constant),
        }
    }

    fn line(&mut self, text: String) {
        self.lines
            .push(format!("{}{text}", "    ".repeat(self.depth)));
    }
}
