//! Whether a 64-bit parameter is a pointer or a number, which PTX does not declare.
//!
//! This follows every copy of the parameter, through calls and memory and in any order of the
//! instructions, and sees what the copies can be used for.

use crate::flow::{Call, Program};
use carry_chain_ptx::ast::{Instruction, Operand};
use std::collections::HashSet;

/// How a function takes an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    /// It only copies the parameter, moves it by constants, and reads what is there.
    Pointer,
    /// The parameter cannot be the start of an address.
    Value,
    /// It may do both. A proof takes it for a pointer, and fails if it is none.
    Unclear,
}

/// What can hold a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder<'a> {
    /// A register or a `.param` of the code with this index.
    Name(usize, &'a str),
    /// Local memory, in which unoptimised code keeps even its pointers.
    Stack,
}

struct Trace<'a> {
    program: &'a Program<'a>,
    has_stack: bool,
    /// The holders that may have the parameter, plus or minus something.
    copies: HashSet<Holder<'a>>,
    /// The holders that may have something that is not made of constants alone.
    varying: HashSet<Holder<'a>>,
    is_address: bool,
    is_number: bool,
}

/// How the first function of `program` takes its parameter `name`.
pub fn of<'a>(program: &'a Program<'a>, name: &'a str) -> Passing {
    let mut variables = program.codes.iter().flat_map(|code| &code.scoped.variables);
    let mut trace = Trace {
        program,
        has_stack: variables.any(|variable| variable.space == "local"),
        copies: HashSet::from([Holder::Name(0, name)]),
        varying: HashSet::new(),
        is_address: false,
        is_number: false,
    };
    loop {
        let before = trace.copies.len() + trace.varying.len();
        for (index, code) in program.codes.iter().enumerate() {
            for (_, instruction) in code.instructions_from(0) {
                trace.follow(index, instruction);
            }
        }
        if before == trace.copies.len() + trace.varying.len() {
            break;
        }
    }
    match (trace.is_number, trace.is_address) {
        (false, _) => Passing::Pointer,
        (true, false) => Passing::Value,
        (true, true) => Passing::Unclear,
    }
}

impl<'a> Trace<'a> {
    fn follow(&mut self, code: usize, instruction: &'a Instruction) {
        let (first, rest) = match (Call::of(instruction), &instruction.operands[..]) {
            (Some(call), _) => return self.follow_call(code, &call),
            (None, [first, rest @ ..]) => (first, rest),
            (None, []) => return,
        };
        let is_whole = ["b64", "u64", "s64"].iter().any(|ty| instruction.has(ty));
        let reads_copy = rest.iter().any(|source| self.has_copy(code, source));
        let holders = |operand: &'a Operand| {
            let names = operand.names().into_iter();
            Vec::from_iter(names.map(|name| Holder::Name(code, name)))
        };
        let mut written = holders(first);
        let is_copied = match (instruction.opcode.as_str(), rest) {
            ("ld" | "ldu", [address, ..]) => {
                let holds_copy = match self.is_parameter(code, address) {
                    true => reads_copy,
                    false => {
                        self.is_address |= reads_copy;
                        self.has_stack && self.copies.contains(&Holder::Stack)
                    }
                };
                self.is_number |= holds_copy && !is_whole;
                holds_copy && is_whole
            }
            ("st", _) if self.is_parameter(code, first) => reads_copy,
            ("st", _) => {
                self.is_address |= self.has_copy(code, first);
                // It may be stored as a result.
                self.is_number |= reads_copy;
                written = vec![Holder::Stack];
                reads_copy
            }
            ("mov" | "cvta" | "selp", _) => {
                let mut operands = instruction.operands.iter();
                let is_in_halves = operands.any(|each| matches!(each, Operand::Vector(_)));
                self.is_number |= reads_copy && is_in_halves;
                reads_copy
            }
            ("add" | "sub", [x, y]) if is_whole => {
                self.is_number |= reads_copy && self.varies(code, x) && self.varies(code, y);
                reads_copy
            }
            _ => {
                self.is_number |= reads_copy;
                false
            }
        };
        if rest.iter().any(|source| self.varies(code, source)) {
            self.varying.extend(&written);
        }
        if is_copied {
            self.copies.extend(written);
        }
    }

    fn follow_call(&mut self, code: usize, call: &Call<'a>) {
        let Some(callee) = self.program.callee(call) else {
            // A function with no body here may do anything.
            let is_passed = call.arguments.iter().any(|each| self.has_copy(code, each));
            self.is_address |= is_passed;
            self.is_number |= is_passed;
            return;
        };
        let function = self.program.codes[callee].function;
        for (argument, parameter) in call.arguments.iter().zip(&function.parameters) {
            if self.has_copy(code, argument) {
                self.copies.insert(Holder::Name(callee, &parameter.name));
            }
            self.varying.insert(Holder::Name(callee, &parameter.name));
        }
        for (result, returned) in call.results.iter().zip(&function.returns) {
            let result = Holder::Name(code, result.as_name().unwrap_or_default());
            if self.copies.contains(&Holder::Name(callee, &returned.name)) {
                self.copies.insert(result);
            }
            self.varying.insert(result);
        }
    }

    /// Whether `address` names a `.param`.
    fn is_parameter(&self, code: usize, address: &Operand) -> bool {
        let scoped = &self.program.codes[code].scoped;
        let mut variables = address
            .names()
            .into_iter()
            .filter_map(|name| scoped.variable(name));
        variables.any(|variable| variable.space == "param")
    }

    fn has_copy(&self, code: usize, operand: &'a Operand) -> bool {
        let mut names = operand.names().into_iter();
        names.any(|name| self.copies.contains(&Holder::Name(code, name)))
    }

    fn varies(&self, code: usize, operand: &'a Operand) -> bool {
        let scoped = &self.program.codes[code].scoped;
        let is_register = |name| {
            scoped
                .variable(name)
                .is_some_and(|each| each.space == "reg")
        };
        matches!(operand, Operand::Address { .. })
            || operand
                .names()
                .into_iter()
                .any(|name| !is_register(name) || self.varying.contains(&Holder::Name(code, name)))
    }
}
