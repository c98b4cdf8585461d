//! The body of a kernel, or of one of its routines, as PTX.

use super::inner::Site;
use super::instruction::{groups, lines, literal};
use super::memory::Speller;
use super::registers::{Counter, Registers};
use crate::ir::{
    Array, ArrayId, Branch, Call, Entry, Index, IndexOp, Instruction, Loop, Statement, Value, Word,
    arrays_in,
};
use std::collections::{BTreeSet, HashMap};

/// What all the bodies of a module share.
pub struct Context<'a> {
    pub entry: &'a Entry,
    pub registers: Registers,
    /// For each routine, what it reads of its callers' values. Those are passed after its arguments.
    pub captures: Vec<Vec<Value>>,
    /// What follows the definition of a value.
    pub comments: HashMap<Value, Vec<String>>,
}

pub struct Printer<'a> {
    pub context: &'a Context<'a>,
    lines: Vec<String>,
    pub depth: usize,
    step: u32,
    /// The address registers that the current body has computed.
    addresses: Vec<(ArrayId, Index, String)>,
    /// The comparison that a predicate register holds, if it was made in the current body.
    pub guard: Option<([Word; 2], String)>,
    words: Counter,
    pub longs: Counter,
    pub predicates: Counter,
    loops: Counter,
    skips: Counter,
    pub waits: Counter,
    pub sites: Vec<Site>,
}

impl<'a> Printer<'a> {
    /// The kernel's body, with its braces.
    pub fn kernel(context: &'a Context<'a>) -> Vec<String> {
        let program = &context.entry.program;
        let mut printer = Self::new(context);
        printer.block(&program.body);
        printer.inner_routines();
        printer.finish(program.own_arrays())
    }

    /// The definition of a routine. Its words come and go in one array each, which ptxas keeps in
    /// registers.
    pub fn routine(context: &'a Context<'a>, index: usize) -> Vec<String> {
        let routine = &context.entry.program.routines[index];
        let mut printer = Self::new(context);
        let inputs = [&routine.parameters[..], &context.captures[index]].concat();
        printer.unpack("$in", &inputs);
        printer.block(&routine.body);
        printer.pack("$out", &routine.results);
        printer.line("ret;".to_owned());
        let head = format!(
            ".func ({}) ${}{index}({})",
            parameter("$out", routine.results.len()),
            routine.name,
            parameter("$in", inputs.len()),
        );
        [
            vec![head],
            printer.finish(arrays_in(&routine.body)),
            vec![String::new()],
        ]
        .concat()
    }

    fn new(context: &'a Context<'a>) -> Self {
        Self {
            context,
            lines: Vec::new(),
            depth: 1,
            step: 0,
            addresses: Vec::new(),
            guard: None,
            words: Counter::new("%i"),
            longs: Counter::new("%at"),
            predicates: Counter::new("%p"),
            loops: Counter::new("$loop"),
            skips: Counter::new("$skip"),
            waits: Counter::new("$wait"),
            sites: Vec::new(),
        }
    }

    fn finish(self, arrays: BTreeSet<ArrayId>) -> Vec<String> {
        let mut declarations = self.context.registers.declarations();
        declarations.extend(self.words.declaration("u32"));
        declarations.extend(self.longs.declaration("u64"));
        declarations.extend(self.predicates.declaration("pred"));
        declarations.extend((!self.sites.is_empty()).then(|| ".reg .u32 %call;".to_owned()));
        for ArrayId(id) in arrays {
            if let Array::Scratch(length) = &self.context.entry.program.arrays[id as usize] {
                let length = length.constant().expect("a kernel's lengths are known");
                declarations.push(format!(".local .align 16 .u32 $array{id}[{length}];"));
            }
        }
        let mut lines = vec!["{".to_owned()];
        lines.extend(declarations.into_iter().map(|line| format!("    {line}")));
        lines.push(String::new());
        lines.extend(self.lines);
        lines.push("}".to_owned());
        lines
    }

    pub fn block(&mut self, body: &[Statement]) {
        let known = self.addresses.len();
        self.guard = None;
        for (at, statement) in body.iter().enumerate() {
            if matches!(body[..=at], [.., Statement::Run(_), Statement::Run(_)]) {
                self.lines.push(String::new());
            }
            self.statement(statement);
        }
        self.addresses.truncate(known);
        self.guard = None;
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Run(run) => return groups(run).for_each(|group| self.instructions(group)),
            Statement::Loop(looped) => return self.repeat(looped),
            Statement::Branch(branch) => self.branch(branch),
            Statement::Call(call) => self.call(call),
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
        }
        self.comment_on(statement.defines());
    }

    fn repeat(&mut self, looped: &Loop) {
        let counter = self.value(looped.counter);
        let limit = self.index(&looped.count);
        let top = self.loops.next();
        let end = format!("{top}_end");
        self.line(format!("mov.u32 {counter}, 0;"));
        if looped.count.constant().is_none_or(|count| count == 0) {
            self.jump_if("eq", &limit, "0", &end);
        }
        self.line(format!("{top}:"));
        self.depth += 1;
        if !looped.unroll {
            self.line(".pragma \"nounroll\";".to_owned());
        }
        self.block(&looped.body);
        self.line(format!("add.u32 {counter}, {counter}, 1;"));
        self.jump_if("lt", &counter, &limit, &top);
        self.depth -= 1;
        self.line(format!("{end}:"));
    }

    fn branch(&mut self, branch: &Branch) {
        let x = self.index(&branch.x);
        let y = self.index(&branch.y);
        let end = self.skips.next();
        self.jump_if("ge", &x, &y, &end);
        self.depth += 1;
        self.block(&branch.body);
        self.depth -= 1;
        self.line(format!("{end}:"));
    }

    fn jump_if(&mut self, comparison: &str, x: &str, y: &str, label: &str) {
        let predicate = self.predicates.next();
        self.line(format!("setp.{comparison}.u32 {predicate}, {x}, {y};"));
        self.line(format!("@{predicate} bra {label};"));
    }

    fn call(&mut self, call: &Call) {
        let index = call.routine.0;
        if self.context.entry.program.routines[index].is_inner {
            return self.jump_to(call);
        }
        let captured = self.context.captures[index].iter().copied();
        let mut inputs = call.arguments.clone();
        inputs.extend(captured.map(Word::Value));
        let name = &self.context.entry.program.routines[index].name;
        let arguments = parameter("$arguments", inputs.len());
        let results = parameter("$results", call.results.len());
        self.line(format!("{{ {arguments}; {results};"));
        self.pack("$arguments", &inputs);
        self.line(format!("call ($results), ${name}{index}, ($arguments);"));
        self.unpack("$results", &call.results);
        self.line("}".to_owned());
    }

    /// Stores `words` in the parameter `name`.
    fn pack(&mut self, name: &str, words: &[Word]) {
        let store =
            |(index, &word)| format!("st.param.u32 [{name}+{}], {};", 4 * index, self.word(word));
        self.line(Vec::from_iter(words.iter().enumerate().map(store)).join(" "));
    }

    /// Loads `values` from the parameter `name`.
    fn unpack(&mut self, name: &str, values: &[Value]) {
        let load = |(index, &value)| {
            format!(
                "ld.param.u32 {}, [{name}+{}];",
                self.value(value),
                4 * index
            )
        };
        self.line(Vec::from_iter(values.iter().enumerate().map(load)).join(" "));
    }

    fn instructions(&mut self, group: &[Instruction]) {
        let step = group[0].step;
        if std::mem::replace(&mut self.step, step) != step && step != 0 {
            let label = &self.context.entry.program.steps[step as usize - 1];
            self.line(format!("// {label}"));
        }
        for text in lines(group, &|value| self.value(value)) {
            self.line(text);
        }
        self.comment_on(group.iter().flat_map(Instruction::defines));
    }

    fn comment_on(&mut self, defined: impl IntoIterator<Item = Value>) {
        for value in defined {
            for comment in self.context.comments.get(&value).into_iter().flatten() {
                self.line(comment.clone());
            }
        }
    }

    /// The state space and the address of `array[index]`.
    fn address(&mut self, array: ArrayId, index: &Index) -> (&'static str, String) {
        let space = match self.context.entry.program.arrays[array.0 as usize] {
            Array::Scratch(_) => "local",
            Array::Constant(_) => "global",
        };
        let name = format!("$array{}", array.0);
        let (base, offset) = match index {
            _ if let Some(offset) = index.constant() => {
                return (space, format!("[{name}+{}]", 4 * offset));
            }
            Index::Binary(IndexOp::Add, base, offset) if let Some(offset) = offset.constant() => {
                (&**base, offset)
            }
            _ => (index, 0),
        };
        let mut known = self.addresses.iter().rev();
        let register = match known.find(|known| known.0 == array && known.1 == *base) {
            Some(known) => known.2.clone(),
            None => {
                let position = self.index(base);
                let at = self.longs.next();
                self.line(format!("mov.u64 {at}, {name};"));
                self.line(format!("mad.wide.u32 {at}, {position}, 4, {at};"));
                self.addresses.push((array, base.clone(), at.clone()));
                at
            }
        };
        (space, format!("[{register}+{}]", 4 * offset))
    }

    fn index(&mut self, index: &Index) -> String {
        let (op, x, y) = match index {
            Index::Word(word) => return self.word(*word),
            Index::Symbol(_) => unreachable!("a kernel's lengths are known"),
            Index::Binary(op, x, y) => (op, x, y),
        };
        let power_of_two = y.constant().filter(|y| y.is_power_of_two());
        let x = self.index(x);
        let y = self.index(y);
        let (opcode, y) = match (op, power_of_two) {
            // ptxas would divide in floating point, even by these.
            (IndexOp::Divide, Some(divisor)) => ("shr.u32", literal(divisor.ilog2())),
            (IndexOp::Remainder, Some(divisor)) => ("and.b32", literal(divisor - 1)),
            (IndexOp::Divide, None) => ("div.u32", y),
            (IndexOp::Remainder, None) => ("rem.u32", y),
            (IndexOp::Add, _) => ("add.u32", y),
            (IndexOp::Subtract, _) => ("sub.s32", y),
            (IndexOp::Multiply, _) => ("mul.lo.u32", y),
            (IndexOp::Min, _) => ("min.u32", y),
            (IndexOp::Max, _) => ("max.u32", y),
        };
        let register = self.words.next();
        self.line(format!("{opcode} {register}, {x}, {y};"));
        register
    }
}

impl Speller for Printer<'_> {
    fn register(&mut self, word: Word) -> String {
        let Word::Constant(constant) = word else {
            return self.word(word);
        };
        let register = self.words.next();
        self.line(format!("mov.u32 {register}, {};", literal(constant)));
        register
    }

    fn value(&self, value: Value) -> String {
        self.context.registers.value(value)
    }

    /// With a new predicate for each of several stores, ptxas would branch round them.
    fn less(&mut self, pair: [Word; 2]) -> String {
        if let Some((_, predicate)) = self.guard.as_ref().filter(|guard| guard.0 == pair) {
            return predicate.clone();
        }
        let predicate = self.predicates.next();
        let [x, y] = pair.map(|word| self.word(word));
        self.line(format!("setp.lt.s32 {predicate}, {x}, {y};"));
        self.guard = Some((pair, predicate.clone()));
        predicate
    }

    fn line(&mut self, text: String) {
        self.lines.push("    ".repeat(self.depth) + &text);
    }
}

/// The declaration of a parameter that holds `words` words, or one if there are none.
fn parameter(name: &str, words: usize) -> String {
    format!(".param .align 4 .b8 {name}[{}]", 4 * words.max(1))
}
