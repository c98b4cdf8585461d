//! Rust's statements: `asm!` for nvptx64, and plain `no_std` code for every other target.

use super::Target;
use super::helpers::Helper;
use crate::ir::{Array, ArrayId, Index, IndexOp, Op, Value};
use crate::print::body::{Backend, Loop};
use crate::print::code::Code;
use crate::print::piece::Piece;
use crate::print::ptx;
use crate::print::spell::Scope;
use std::collections::BTreeSet;

pub struct Rust {
    pub target: Target,
    /// It is for a macro, whose expansion keeps only doc comments.
    pub is_expansion: bool,
    pub helpers: BTreeSet<Helper>,
}

impl Rust {
    pub fn new(target: Target, is_expansion: bool) -> Self {
        Self {
            target,
            is_expansion,
            helpers: BTreeSet::new(),
        }
    }

    /// The flag never leaves the statement, so it can be `pure`. Outputs are `out`, never `lateout`:
    /// they are written before the last input is read, and so may not share its register.
    fn asm(scope: &Scope, piece: &Piece, code: &mut Code) {
        // These marks stand for an operand's braces until those of the PTX have been doubled.
        let inner = BTreeSet::from_iter(&piece.inner);
        let register = |value: Value| match scope.name(value) {
            name if inner.contains(&value) => name.to_owned(),
            name => format!("\u{1}{name}\u{2}"),
        };
        let declare = |values| format!(".reg .u32 {};", scope.names(values).join(", "));
        let mut text = Vec::from_iter(piece.inner.chunks(8).map(declare));
        text.extend(ptx::lines(piece.lines, &register));
        if !inner.is_empty() {
            text = [vec!["{".to_owned()], text, vec!["}".to_owned()]].concat();
        }
        let outputs = scope.names(&piece.outputs);
        code.list("let [", &outputs, &format!("]: [u32; {}];", outputs.len()));
        code.line("// SAFETY: this only computes on registers, and sets each flag that it reads.");
        code.open("unsafe {");
        code.open("::core::arch::asm!(");
        for line in text {
            let line = line.replace('{', "{{").replace('}', "}}");
            let line = line.replace('\u{1}', "{").replace('\u{2}', "}");
            code.line(format!("\"{line}\","));
        }
        for (direction, values) in [("out", &piece.outputs), ("in", &piece.inputs)] {
            let bind = |&value: &Value| {
                let word = scope.word(crate::ir::Word::Value(value));
                format!("{} = {direction}(reg32) {word}", scope.name(value))
            };
            if !values.is_empty() {
                code.list("", values.iter().map(bind), ",");
            }
        }
        code.line("options(pure, nomem, nostack),");
        code.close(");");
        code.close("}");
    }
}

impl Backend for Rust {
    fn comment(&self) -> &'static str {
        if self.is_expansion { "///" } else { "//" }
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

    fn assembly(&mut self, scope: &Scope, piece: &Piece, code: &mut Code) {
        if self.target == Target::Gpu {
            return Self::asm(scope, piece, code);
        }
        for line in piece.lines {
            (self.helpers).extend((line.op == Op::MultiplyWide).then_some(Helper::MultiplyAdd));
            code.line(scope.plain(line, false));
        }
    }

    fn open_loop(&mut self, head: Loop, code: &mut Code) -> &'static str {
        let (counter, count, unroll) = (head.counter, head.count, head.unroll);
        if self.target == Target::Host || unroll == 1 {
            code.open(format!("for {counter} in 0usize..{count} {{"));
            return "}";
        }
        self.helpers.insert(Helper::Unrolled);
        let pass = format!("#[inline(always)] |{counter}| {{");
        code.open(format!("unrolled!({count}, {unroll}, {pass}"));
        "});"
    }

    fn routine(&self, name: &str, [outputs, inputs]: [&[&str]; 2], body: Code, code: &mut Code) {
        code.line(match self.target {
            Target::Gpu => "#[inline(always)]",
            Target::Host => {
                "#[cfg_attr(debug_assertions, inline)] #[cfg_attr(not(debug_assertions), inline(always))]"
            }
        });
        let parameters = inputs.iter().map(|input| format!("{input}: u32"));
        code.list(&format!("fn {name}("), parameters, ")");
        code.open(format!("-> [u32; {}] {{", outputs.len()));
        code.append(body);
        code.list("[", outputs, "]");
        code.close("}");
    }

    fn call(&self, name: &str, [outputs, inputs]: [&[&str]; 2], code: &mut Code) {
        code.list("let [", outputs, "] =");
        code.list(&format!("  {name}("), inputs, ");");
    }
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
