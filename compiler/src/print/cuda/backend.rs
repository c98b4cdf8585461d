//! C++'s statements, for the device and for the host.

use crate::ir::{Array, ArrayId, Instruction, Op, Value};
use crate::print::body::{Backend, Loop, Printer, Routines};
use crate::print::code::Code;
use crate::print::piece::Piece;
use crate::print::place::Place;
use crate::print::ptx;
use crate::print::spell::Scope;
use crate::print::tables::in_constant_memory;
use std::collections::HashMap;

/// What code needs that has no lines of its own for directives, and what a type needs.
/// clang has `__CUDACC__` and the qualifiers only from CUDA's headers.
pub const PRELUDE: &str = "\
#ifndef CARRY_CHAIN_INLINE
#ifdef __CUDA_ARCH__
#define CARRY_CHAIN_DEVICE(...) __VA_ARGS__
#define CARRY_CHAIN_HOST(...)
#define CARRY_CHAIN_PRAGMA(text) _Pragma(text)
#else
#define CARRY_CHAIN_DEVICE(...)
#define CARRY_CHAIN_HOST(...) __VA_ARGS__
#define CARRY_CHAIN_PRAGMA(text)
#endif
#if defined(__CUDA_ARCH__) && defined(__CUDACC__)
#define CARRY_CHAIN_CONSTANT __constant__
#else
#define CARRY_CHAIN_CONSTANT
#endif
#if defined(__CUDACC__)
#define CARRY_CHAIN_INLINE __host__ __device__ CARRY_CHAIN_DEVICE(__forceinline__) CARRY_CHAIN_HOST(inline)
#elif defined(__CUDA__)
#define CARRY_CHAIN_INLINE __attribute__((host, device, always_inline)) inline
#else
#define CARRY_CHAIN_INLINE inline
#endif
#endif
";

/// Where the code will stand.
#[derive(Clone, Copy, PartialEq)]
pub enum Cpp {
    /// On lines of its own, so that it can have directives.
    Lines,
    /// Within a line of the user's, after [`PRELUDE`].
    Line,
    /// The same, but perhaps in a macro's argument, which a comma outside parentheses would end.
    Statement,
}

impl Cpp {
    /// Adds what only the device's compiler may see, and what only the host's may.
    fn sides(self, device: Code, host: Code, code: &mut Code) {
        let marks = match self {
            Self::Lines => ["#ifdef __CUDA_ARCH__", "#else", "#endif"],
            _ => ["CARRY_CHAIN_DEVICE(", ") CARRY_CHAIN_HOST(", ")"],
        };
        code.line(marks[0]);
        code.append(device);
        code.line(marks[1]);
        code.append(host);
        code.line(marks[2]);
    }

    /// Reads `operands`, computes, and writes each of `results` that is wanted.
    pub fn body(
        mut self,
        scope: &Scope,
        (operands, results): (&[Place], &[Option<Place>]),
        routines: Option<&mut Routines>,
    ) -> Code {
        let mut printer = Printer::new(scope, &mut self, routines);
        printer.declare(|_| true);
        for (operand, place) in scope.program.operands.iter().zip(operands) {
            printer.load(&operand.storage, std::slice::from_ref(place), false);
            let mut words = operand.storage.words().iter();
            if operand.storage.array().is_none() && words.all(|&x| scope.reads(x) == 0) {
                printer.code.line(format!("(void){};", place.variable));
            }
        }
        printer.block(&scope.program.body);
        for (storage, place) in scope.program.results.iter().zip(results) {
            if let Some(place) = place {
                printer.store(storage, std::slice::from_ref(place));
                continue;
            }
            // This marks it as used, which to nvcc a cast alone does not.
            let words = storage.words().iter().map(|&word| scope.word(word));
            for name in words.chain(storage.array().map(|array| scope.array(array))) {
                printer.code.line(format!("(void)({name} + 0);"));
            }
        }
        printer.code
    }
}

/// nvcc may give an output the register of an input. So the statement works on registers of its own,
/// and moves to the outputs last. ptxas removes the moves.
fn asm(scope: &Scope, piece: &Piece) -> Code {
    let inputs: HashMap<_, _> = piece.inputs.iter().zip(piece.outputs.len()..).collect();
    let register = |value: Value| match inputs.get(&value) {
        Some(number) => format!("%{number}"),
        None => scope.bare_name(value).to_owned(),
    };
    let own = piece.outputs.iter().chain(&piece.inner);
    let own = Vec::from_iter(own.map(|&value| register(value)));
    let moves = own.iter().zip(0..piece.outputs.len());
    let moves = Vec::from_iter(moves.map(|(name, number)| format!("mov.u32 %{number}, {name};")));
    let declare = |names: &[String]| format!(".reg .u32 {};", names.join(", "));
    let mut text = Vec::from_iter(own.chunks(8).map(declare));
    text.extend(ptx::lines(piece.lines, &register));
    text.extend(moves.chunks(4).map(|moves| moves.join(" ")));

    let mut code = Code::default();
    code.open(r#"asm("{""#);
    (text.iter()).for_each(|line| code.line(format!(r#""{line}\n""#)));
    let bind = |constraint, &value| format!(r#""{constraint}"({})"#, scope.name(value));
    code.list(r#""}" : "#, piece.outputs.iter().map(|x| bind("=r", x)), "");
    if !inputs.is_empty() {
        code.list(": ", piece.inputs.iter().map(|value| bind("r", value)), "");
    }
    code.close(");");
    code
}

impl Backend for Cpp {
    fn comment(&self) -> &'static str {
        "//"
    }

    fn declare_array(&mut self, scope: &Scope, array: ArrayId, code: &mut Code) {
        let (name, mut device, mut host) = (scope.array(array), Code::default(), Code::default());
        match &scope.program.arrays[array.0 as usize] {
            // Zeros quiet the host's warnings. On the device they could cost real stores.
            Array::Scratch(length) => {
                device.line(format!("unsigned {name}[{}];", scope.index(length)));
                host.line(format!("unsigned {name}[{}] = {{}};", scope.index(length)));
                self.sides(device, host, code);
            }
            Array::Constant(words) => {
                code.lines(match self {
                    _ if !in_constant_memory(scope.program).contains(&array) => "",
                    Self::Lines => {
                        "#if defined(__CUDA_ARCH__) && defined(__CUDACC__)\n__constant__\n#endif"
                    }
                    _ => "CARRY_CHAIN_CONSTANT",
                });
                let start = format!("static const unsigned {name}[] = {{");
                code.list(&start, words.iter().copied().map(ptx::literal), "};");
            }
        }
    }

    /// They have no initialisers: nvcc and NVRTC follow each use back through those, in exponential
    /// time.
    fn declare(&self, names: &[&str], code: &mut Code) {
        let together = [names.len().max(1), 1][usize::from(*self == Self::Statement)];
        (names.chunks(together)).for_each(|names| code.list("unsigned ", names, ";"));
    }

    fn assembly(&mut self, scope: &Scope, piece: &Piece, code: &mut Code) {
        let mut host = Code::default();
        let sets_flag = |line: &Instruction| line.sets_flag || line.links_halves();
        let is_bare = |line: &Instruction| line.op == Op::MultiplyWide && line.is_bare();
        let mut start = "{".to_owned();
        for (name, needs) in [("wide", &sets_flag as &dyn Fn(&_) -> _), ("both", &is_bare)] {
            if piece.lines.iter().any(needs) {
                start += &format!(" unsigned long long {};", scope.local(name));
            }
        }
        host.open(start);
        let read = Vec::from_iter(piece.inner.iter().copied().filter(|&x| scope.reads(x) > 0));
        self.declare(&scope.names(&read), &mut host);
        (piece.lines.iter()).for_each(|line| host.line(scope.plain(line, false)));
        host.close("}");
        self.sides(asm(scope, piece), host, code);
    }

    fn open_loop(&mut self, head: Loop, code: &mut Code) -> &'static str {
        let (counter, count) = (head.counter, head.count);
        let pragma = match head.unroll {
            1 => "unroll 1".to_owned(),
            _ if head.is_known => "unroll".to_owned(),
            // clang warns of an argument that starts with a parenthesis.
            most => format!("unroll {most}u > {count} - 1u ? {count} : 1u"),
        };
        code.lines(&match self {
            Self::Lines => format!("#ifdef __CUDA_ARCH__\n#pragma {pragma}\n#endif"),
            _ => format!(r#"CARRY_CHAIN_PRAGMA("{pragma}")"#),
        });
        let head = format!("unsigned {counter} = 0; {counter} != {count}; {counter}++");
        code.open(format!("for ({head}) {{"));
        "}"
    }

    fn routine(&self, name: &str, [outputs, inputs]: [&[&str]; 2], body: Code, code: &mut Code) {
        let outputs = outputs.iter().map(|output| format!("word& {output}"));
        let parameters = outputs.chain(inputs.iter().map(|input| format!("word {input}")));
        let start = format!("CARRY_CHAIN_INLINE static void {name}(");
        code.list(&start, parameters, ")");
        code.open("{");
        code.append(body);
        code.close("}");
    }

    fn call(&self, name: &str, ends: [&[&str]; 2], code: &mut Code) {
        code.list(&format!("{name}("), ends.concat(), ");");
    }
}
