//! Rust's statements: `asm!` for nvptx64, and plain `no_std` code for every other target.

mod helpers;
mod plain;

pub use helpers::Helper;

use super::body::{Backend, Loop, Routine};
use super::code::Code;
use super::piece::{Choices, Piece};
use super::ptx;
use super::scope::Scope;
use crate::ir::{Array, ArrayId, Index, IndexOp, Instruction, Op, Value, Word};
use std::collections::BTreeSet;

/// What the code is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// Anything but nvptx64.
    Host,
    /// nvptx64.
    Gpu,
}

pub struct Rust {
    pub target: Target,
    /// It is for a macro, whose expansion keeps only doc comments.
    pub is_expansion: bool,
    pub helpers: BTreeSet<Helper>,
    /// Whether the code needs the library's module `unroll` in scope.
    pub unrolls: bool,
}

impl Rust {
    pub fn new(target: Target, is_expansion: bool) -> Self {
        Self {
            target,
            is_expansion,
            helpers: BTreeSet::new(),
            unrolls: false,
        }
    }
}

impl Backend for Rust {
    fn comment(&self, text: &str, code: &mut Code) {
        let mark = if self.is_expansion { "///" } else { "//" };
        code.line(format!("{mark} {text}"));
    }

    fn define(&self, names: &[&str], sources: &[String], code: &mut Code) {
        if let ([name], [source]) = (names, sources) {
            code.line(format!("let {name} = {source};"));
        } else {
            code.list(&format!("let [{}] = [", names.join(", ")), sources, "];");
        }
    }

    fn declare_variable(&self, name: &str, code: &mut Code) {
        code.line(format!("let mut {name} = 0u32;"));
    }

    fn declare_array(&mut self, scope: &Scope, array: ArrayId, code: &mut Code) {
        let name = scope.array(array);
        match &scope.program.arrays[array.0 as usize] {
            Array::Constant(words) => {
                let start = format!("let {name}: &[u32; {}] = &[", words.len());
                code.list(&start, words.iter().copied().map(ptx::literal), "];");
            }
            Array::Scratch(length @ Index::Binary(..)) => {
                self.helpers.insert(Helper::WordsOf);
                let room = room(scope, length, "u32");
                let zeroed = format!("::core::mem::MaybeUninit::<{room}>::zeroed()");
                code.line(format!("let mut {name} = {zeroed};"));
                code.line(format!("let {name} = words_of(&mut {name});"));
            }
            Array::Scratch(length) => {
                code.line(format!("let mut {name} = [0u32; {}];", scope.index(length)));
            }
        }
    }

    fn operator(&self, scope: &Scope, line: &Instruction, code: &mut Code) {
        plain::statement(scope, line, Choices::MayBranch, code);
    }

    fn assembly(&mut self, scope: &Scope, piece: &Piece, code: &mut Code) {
        if self.target == Target::Gpu {
            return asm(scope, piece, code);
        }
        for line in piece.lines {
            if line.op == Op::MultiplyWide {
                self.helpers.insert(Helper::MultiplyAdd);
            }
            plain::statement(scope, line, Choices::ByMasks, code);
        }
    }

    fn open_if(&self, condition: &str, code: &mut Code) {
        code.open(format!("if {condition} {{"));
    }

    fn open_loop(&mut self, scope: &Scope, head: Loop, code: &mut Code) -> &'static str {
        let counter = head.counter;
        if self.target == Target::Host || head.unroll == 1 {
            let count = scope.index(head.count);
            code.open(format!("for {counter} in 0usize..{count} {{"));
            return "}";
        }
        self.unrolls = true;
        let function = format!(
            "unrolled::<{}, {}>",
            count_type(scope, head.count),
            head.unroll
        );
        code.open(format!("{function}(#[inline(always)] |{counter}| {{"));
        "});"
    }

    fn routine(&self, routine: &Routine, body: Code, code: &mut Code) {
        if self.target == Target::Gpu {
            code.line("#[inline(always)]");
        } else {
            // Without optimisation, a copy in each caller would only slow the build.
            code.line("#[cfg_attr(debug_assertions, inline)]");
            code.line("#[cfg_attr(not(debug_assertions), inline(always))]");
        }
        let parameters = routine.inputs.iter().map(|input| format!("{input}: u32"));
        code.list(&format!("fn {}(", routine.name), parameters, ")");
        code.open(format!("-> [u32; {}] {{", routine.outputs.len()));
        code.append(body);
        code.list("[", routine.outputs, "]");
        code.close("}");
    }

    fn call(&self, routine: &Routine, code: &mut Code) {
        code.list("let [", routine.outputs, "] =");
        code.list(&format!("  {}(", routine.name), routine.inputs, ");");
    }
}

/// The flag never leaves the statement, so it can be `pure` unless other lanes take part. Outputs
/// are `out`, never `lateout`: they are written before the last input is read, and so may not share its register.
fn asm(scope: &Scope, piece: &Piece, code: &mut Code) {
    let outputs = scope.names(&piece.outputs);
    if !outputs.is_empty() {
        code.list("let [", &outputs, &format!("]: [u32; {}];", outputs.len()));
    }
    code.line(match piece.uses_memory() {
        true => "// SAFETY: the whole warp runs this, in shared memory that is its own and large enough.",
        false => "// SAFETY: this only computes on registers, and sets each flag that it reads.",
    });
    code.open("unsafe {");
    code.open("::core::arch::asm!(");
    for line in template(scope, piece) {
        code.line(format!("\"{line}\","));
    }
    for (direction, values) in [("out", &piece.outputs), ("in", &piece.inputs)] {
        let bind = |&value: &Value| {
            let word = scope.word(Word::Value(value));
            format!("{} = {direction}(reg32) {word}", scope.name(value))
        };
        if !values.is_empty() {
            code.list("", values.iter().map(bind), ",");
        }
    }
    code.line(match piece.is_collective() {
        true if piece.uses_memory() => "options(nostack),",
        true => "options(nomem, nostack),",
        false => "options(pure, nomem, nostack),",
    });
    code.close(");");
    code.close("}");
}

/// The lines of an `asm!`, with each operand in braces and those of the PTX doubled.
fn template(scope: &Scope, piece: &Piece) -> Vec<String> {
    // These stand for an operand's braces until the others have been doubled.
    const OPEN: &str = "\u{1}";
    const CLOSE: &str = "\u{2}";
    let inner = BTreeSet::from_iter(&piece.inner);
    let register = |value: Value| match scope.name(value) {
        name if inner.contains(&value) => name.to_owned(),
        name => format!("{OPEN}{name}{CLOSE}"),
    };
    let mut lines = Vec::new();
    for values in piece.inner.chunks(8) {
        lines.push(format!(".reg .u32 {};", scope.names(values).join(", ")));
    }
    lines.extend(piece.text(&register));
    if lines.iter().any(|line| line.starts_with(".reg")) {
        lines[0].insert_str(0, "{ ");
        lines.push("}".to_owned());
    }
    for line in &mut lines {
        let doubled = line.replace('{', "{{").replace('}', "}}");
        *line = doubled.replace(OPEN, "{").replace(CLOSE, "}");
    }
    lines
}

/// A type with room for `length` of `element`. Stable Rust has no `[u32; N + 1]`.
fn room(scope: &Scope, length: &Index, element: &str) -> String {
    let Index::Binary(op, x, y) = length else {
        return format!("[{element}; {}]", scope.index(length));
    };
    let first = room(scope, x, element);
    match op {
        IndexOp::Add | IndexOp::Max => format!("({first}, {})", room(scope, y, element)),
        IndexOp::Multiply => room(scope, y, &first),
        IndexOp::Subtract | IndexOp::Divide | IndexOp::Remainder | IndexOp::Min => first,
    }
}

/// `count` as a type of the library's `unroll`. Stable Rust has no `f::<{ N / 4 }>` either.
fn count_type(scope: &Scope, count: &Index) -> String {
    let Index::Binary(op, x, y) = count else {
        return format!("Is<{}>", scope.index(count));
    };
    let name = match op {
        IndexOp::Add => "Add",
        IndexOp::Subtract => "Sub",
        IndexOp::Multiply => "Mul",
        IndexOp::Divide => "Div",
        IndexOp::Remainder => "Rem",
        IndexOp::Min => "Min",
        IndexOp::Max => "Max",
    };
    format!("{name}<{}, {}>", count_type(scope, x), count_type(scope, y))
}
