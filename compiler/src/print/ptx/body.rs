//! A kernel's body as PTX.
//!
//! Values are in registers named `%t` and a number, or after an operand with `_` and a number.

use super::instruction::{groups, lines, literal, spell};
use crate::analysis::power_of_two;
use crate::ir::{
    Array, ArrayId, Entry, Hint, Index, IndexOp, Instruction, Program, Statement, Value, Word,
    values, walk,
};
use std::collections::{BTreeSet, HashMap};

/// How many of each kind of name have been given out.
#[derive(Default)]
pub struct Counts {
    indices: usize,
    addresses: usize,
    predicates: usize,
    pub labels: usize,
}

pub struct Printer<'a> {
    pub entry: &'a Entry,
    program: &'a Program,
    names: Vec<String>,
    pub lines: Vec<String>,
    depth: usize,
    step: u32,
    /// By the limb that is defined last.
    hints: HashMap<Value, Vec<Hint>>,
    arrays: BTreeSet<ArrayId>,
    /// The declarations of shared memory.
    pub shared: Vec<String>,
    /// The address registers that the current body has computed.
    addresses: Vec<(ArrayId, Index, String)>,
    /// The column that `%pointer` is in, and how far past its current row.
    pub pointer: Option<(usize, Word)>,
    /// The comparison that `%within` holds.
    pub guard: Option<[Word; 2]>,
    pub counts: Counts,
}

pub fn next(prefix: &str, count: &mut usize) -> String {
    *count += 1;
    format!("{prefix}{}", *count - 1)
}

/// A name for each value, by its number: `a_0` for a word of the operand `a`, and `t0`, `t1` and so
/// on for the rest, in the order of their definitions. Dead values have empty names.
fn names(program: &Program) -> Vec<String> {
    let (mut names, mut count) = (vec![String::new(); program.value_count as usize], 0);
    for operand in &program.operands {
        for (index, value) in operand.storage.words().iter().enumerate() {
            names[value.0 as usize] = format!("{}_{index}", operand.name);
        }
    }
    for value in walk(&program.body).flat_map(Statement::defines) {
        if names[value.0 as usize].is_empty() {
            names[value.0 as usize] = next("t", &mut count);
        }
    }
    names
}

impl<'a> Printer<'a> {
    /// The tables that stand before `entry`, and the lines between its braces.
    pub fn print(entry: &'a Entry, hints: bool) -> (Vec<String>, Vec<String>) {
        let mut printer = Self {
            entry,
            program: &entry.program,
            names: names(&entry.program),
            lines: Vec::new(),
            depth: 1,
            step: 0,
            hints: HashMap::new(),
            arrays: BTreeSet::new(),
            shared: Vec::new(),
            addresses: Vec::new(),
            pointer: None,
            guard: None,
            counts: Counts::default(),
        };
        if hints {
            printer.file_hints();
        }
        printer.block(&entry.program.body);
        printer.finish()
    }

    fn file_hints(&mut self) {
        for hint in &self.program.hints {
            let is_live = |value: Value| !self.names[value.0 as usize].is_empty();
            let mut hint = hint.clone();
            if let Some(live) = (hint.limbs.iter()).position(|x| !x.value().is_none_or(is_live)) {
                // Its low limbs are a number too, of which no more is known.
                hint.limbs.truncate(live);
                (hint.low, hint.high) = (0.into(), power_of_two(32 * live) - 1);
            }
            if let Some(last) = values(&hint.limbs).max() {
                self.hints.entry(last).or_default().push(hint);
            }
        }
    }

    fn finish(self) -> (Vec<String>, Vec<String>) {
        let (program, mut tables, mut declarations) = (self.program, Vec::new(), Vec::new());
        let mut declare = |kind: &str, prefix: &str, count: usize| {
            if count > 0 {
                declarations.push(format!(".reg .{kind} %{prefix}<{count}>;"));
            }
        };
        let mut named = self.names.iter().filter(|name| !name.is_empty()).count();
        for operand in &program.operands {
            let words = operand.storage.words().len();
            declare("u32", &format!("{}_", operand.name), words);
            named -= words;
        }
        declare("u32", "t", named);
        declare("u32", "v", program.variable_count as usize);
        declare("u32", "i", self.counts.indices);
        declare("u64", "at", self.counts.addresses);
        declare("pred", "go", self.counts.predicates);
        declarations.push(".reg .u32 %block, %threads, %thread;".to_owned());
        declarations.push(".reg .u64 %row, %count, %pointer, %offset;".to_owned());
        declarations.push(".reg .pred %past, %within;".to_owned());
        declarations.extend(self.shared);
        for &ArrayId(id) in &self.arrays {
            match &program.arrays[id as usize] {
                Array::Scratch(length) => {
                    let length = length.constant().expect("a kernel's lengths are known");
                    declarations.push(format!(".local .align 16 .u32 $array{id}[{length}];"));
                }
                Array::Constant(words) => {
                    let list: Vec<String> = words.iter().copied().map(literal).collect();
                    let (length, list) = (words.len(), list.join(", "));
                    let table = format!(".global .align 16 .u32 $array{id}[{length}]");
                    tables.push(format!("{table} = {{{list}}};"));
                }
            }
        }
        let declarations = declarations.into_iter().map(|line| format!("    {line}"));
        let lines = declarations.chain([String::new()]).chain(self.lines);
        (tables, lines.collect())
    }

    fn block(&mut self, body: &[Statement]) {
        let known = self.addresses.len();
        (self.pointer, self.guard) = (None, None);
        for (at, statement) in body.iter().enumerate() {
            if matches!(body[..=at], [.., Statement::Run(_), Statement::Run(_)]) {
                self.lines.push(String::new());
            }
            self.statement(statement);
        }
        self.addresses.truncate(known);
        (self.pointer, self.guard) = (None, None);
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Run(run) => groups(run).for_each(|group| self.instructions(group)),
            Statement::Device(device) => self.device(device),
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
            Statement::Loop(looped) => {
                let (counter, limit) = (self.value(looped.counter), self.index(&looped.count));
                let top = next("$loop", &mut self.counts.labels);
                let exit = format!("{top}_end");
                self.line(format!("mov.u32 {counter}, 0;"));
                if looped.count.constant().is_none_or(|count| count == 0) {
                    self.branch("eq", &limit, "0", &exit);
                }
                self.line(format!("{top}:"));
                self.depth += 1;
                if !looped.unroll {
                    self.line(".pragma \"nounroll\";".to_owned());
                }
                self.block(&looped.body);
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

    fn instructions(&mut self, group: &[Instruction]) {
        let line = &group[0];
        if std::mem::replace(&mut self.step, line.step) != line.step && line.step != 0 {
            self.line(format!("// {}", self.program.steps[line.step as usize - 1]));
        }
        (lines(group, &|value| self.value(value)).into_iter()).for_each(|text| self.line(text));
        let defined = group.iter().flat_map(Instruction::defines);
        let hints = defined.filter_map(|value| self.hints.remove(&value));
        for hint in hints.flatten().collect::<Vec<_>>() {
            let limbs: Vec<String> = hint.limbs.iter().map(|&word| self.word(word)).collect();
            let (limbs, low, high) = (limbs.join(" "), &hint.low, &hint.high);
            let text = format!("// number {limbs} in {low:#x}..={high:#x}");
            if (self.lines.last()).is_none_or(|last| last.trim_start() != text) {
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
            IndexOp::Add => "add.u32",
            IndexOp::Subtract => "sub.s32",
            IndexOp::Multiply => "mul.lo.u32",
            IndexOp::Divide => "div.u32",
            IndexOp::Remainder => "rem.u32",
            IndexOp::Min => "min.u32",
            IndexOp::Max => "max.u32",
        };
        let register = next("%i", &mut self.counts.indices);
        self.line(format!("{opcode} {register}, {x}, {y};"));
        register
    }

    /// `word`, where an instruction takes no constant.
    pub fn register(&mut self, word: Word) -> String {
        let Word::Constant(constant) = word else {
            return self.word(word);
        };
        let register = next("%i", &mut self.counts.indices);
        self.line(format!("mov.u32 {register}, {};", literal(constant)));
        register
    }

    pub fn value(&self, value: Value) -> String {
        format!("%{}", self.names[value.0 as usize])
    }

    pub fn word(&self, word: Word) -> String {
        spell(word, &|value| self.value(value))
    }

    pub fn line(&mut self, text: String) {
        self.lines.push("    ".repeat(self.depth) + &text);
    }
}
