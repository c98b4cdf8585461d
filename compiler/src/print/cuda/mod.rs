//! C++'s statements: each asm statement for the device, beside plain C++ for the host.

mod plain;

use super::body::{Backend, Loop, Routine};
use super::code::Code;
use super::piece::{Choices, Piece};
use super::ptx;
use super::scope::Scope;
use super::tables::in_constant_memory;
use crate::ir::{Array, ArrayId, Instruction, Value};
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
    /// On lines of its own that only the device's compiler sees.
    Device,
    /// On lines of its own that only the host's compiler sees.
    Host,
}

impl Cpp {
    /// Adds what only the device's compiler may see, and what only the host's may.
    fn sides(self, device: Code, host: Code, code: &mut Code) {
        let [before, between, after] = match self {
            Self::Device => return code.append(device),
            Self::Host => return code.append(host),
            Self::Lines => ["#ifdef __CUDA_ARCH__", "#else", "#endif"],
            _ => ["CARRY_CHAIN_DEVICE(", ") CARRY_CHAIN_HOST(", ")"],
        };
        code.line(before);
        code.append(device);
        code.line(between);
        code.append(host);
        code.line(after);
    }
}

impl Backend for Cpp {
    fn comment(&self, text: &str, code: &mut Code) {
        code.line(format!("// {text}"));
    }

    fn define(&self, names: &[&str], sources: &[String], code: &mut Code) {
        for (name, source) in names.iter().zip(sources) {
            code.line(format!("unsigned {name} = {source};"));
        }
    }

    /// They have no initialisers: nvcc and NVRTC follow each use back through those, in exponential
    /// time.
    fn declare(&self, names: &[&str], code: &mut Code) {
        if *self == Self::Statement {
            for name in names {
                code.line(format!("unsigned {name};"));
            }
        } else if !names.is_empty() {
            code.list("unsigned ", names, ";");
        }
    }

    fn declare_variable(&self, name: &str, code: &mut Code) {
        code.line(format!("unsigned {name} = 0;"));
    }

    fn declare_array(&mut self, scope: &Scope, array: ArrayId, code: &mut Code) {
        let name = scope.array(array);
        match &scope.program.arrays[array.0 as usize] {
            // Zeros quiet the host's warnings. On the device they could cost real stores.
            Array::Scratch(length) => {
                let declaration = format!("unsigned {name}[{}]", scope.index(length));
                let mut device = Code::default();
                let mut host = Code::default();
                device.line(format!("{declaration};"));
                host.line(format!("{declaration} = {{}};"));
                self.sides(device, host, code);
            }
            Array::Constant(words) => {
                if in_constant_memory(scope.program).contains(&array) {
                    code.lines(match self {
                        Self::Lines => {
                            "#if defined(__CUDA_ARCH__) && defined(__CUDACC__)\n__constant__\n#endif"
                        }
                        _ => "CARRY_CHAIN_CONSTANT",
                    });
                }
                let start = format!("static const unsigned {name}[] = {{");
                code.list(&start, words.iter().copied().map(ptx::literal), "};");
            }
        }
    }

    fn operator(&self, scope: &Scope, line: &Instruction, code: &mut Code) {
        plain::statement(scope, line, Choices::MayBranch, code);
    }

    fn assembly(&mut self, scope: &Scope, piece: &Piece, code: &mut Code) {
        if *self == Self::Device {
            return code.append(asm(scope, piece));
        }
        let mut start = "{".to_owned();
        for name in plain::temporaries(scope, piece.lines) {
            start += &format!(" unsigned long long {name};");
        }
        let mut host = Code::default();
        host.open(start);
        let mut inner = piece.inner.clone();
        inner.retain(|&value| scope.reads(value) > 0);
        self.declare(&scope.names(&inner), &mut host);
        for line in piece.lines {
            plain::statement(scope, line, Choices::ByMasks, &mut host);
        }
        host.close("}");
        self.sides(asm(scope, piece), host, code);
    }

    fn open_if(&self, condition: &str, code: &mut Code) {
        code.open(format!("if ({condition}) {{"));
    }

    fn open_loop(&mut self, scope: &Scope, head: Loop, code: &mut Code) -> &'static str {
        let counter = head.counter;
        let count = scope.factor(head.count);
        let pragma = match head.unroll {
            1 => "unroll 1".to_owned(),
            _ if head.count.constant().is_some() => "unroll".to_owned(),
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

    /// It is a member of a struct that has the type `word`.
    fn routine(&self, routine: &Routine, body: Code, code: &mut Code) {
        let outputs = routine.outputs.iter().map(|name| format!("word& {name}"));
        let inputs = routine.inputs.iter().map(|name| format!("word {name}"));
        let start = format!("CARRY_CHAIN_INLINE static void {}(", routine.name);
        code.list(&start, outputs.chain(inputs), ")");
        code.open("{");
        code.append(body);
        code.close("}");
    }

    fn call(&self, routine: &Routine, code: &mut Code) {
        let arguments = routine.outputs.iter().chain(routine.inputs);
        code.list(&format!("{}(", routine.name), arguments, ");");
    }
}

/// nvcc may give an output the register of an input. So the statement works on registers of its own,
/// and moves to the outputs last. ptxas removes the moves.
///
/// It names no memory: only such statements use the warp's, and `volatile` keeps them in order.
fn asm(scope: &Scope, piece: &Piece) -> Code {
    let inputs: HashMap<_, _> = piece.inputs.iter().zip(piece.outputs.len()..).collect();
    let register = |value: Value| match inputs.get(&value) {
        Some(number) => format!("%{number}"),
        None => scope.bare_name(value).to_owned(),
    };
    let own = piece.outputs.iter().chain(&piece.inner);
    let own = Vec::from_iter(own.map(|&value| register(value)));
    let moves = (0..piece.outputs.len()).map(|at| format!("mov.u32 %{at}, {};", own[at]));
    let moves = Vec::from_iter(moves);

    let mut text = Vec::new();
    text.extend(
        own.chunks(8)
            .map(|x| format!(".reg .u32 {};", x.join(", "))),
    );
    text.extend(piece.text(&register));
    text.extend(moves.chunks(4).map(|moves| moves.join(" ")));

    let mut code = Code::default();
    let qualifier = if piece.is_collective() {
        " volatile"
    } else {
        ""
    };
    code.open(format!(r#"asm{qualifier}("{{""#));
    for line in text {
        let line = line.replace("%laneid", "%%laneid");
        code.line(format!(r#""{line}\n""#));
    }
    let bind = |constraint, &value| format!(r#""{constraint}"({})"#, scope.name(value));
    code.list(r#""}" : "#, piece.outputs.iter().map(|x| bind("=r", x)), "");
    if !inputs.is_empty() {
        code.list(": ", piece.inputs.iter().map(|value| bind("r", value)), "");
    }
    code.close(");");
    code
}
