//! The statements of a type's convolutions, as the text of one asm statement.

use super::memory::{Speller, WARP_BARRIER};
use crate::ir::{Device, Scope, Value, Word};

struct Text<'a> {
    name: &'a dyn Fn(Value) -> String,
    lines: Vec<String>,
}

/// The lines of `statements`, in which each value has its `name`. They declare any other register that they use.
pub fn device_lines(statements: &[&Device], name: &dyn Fn(Value) -> String) -> Vec<String> {
    let mut text = Text {
        name,
        lines: Vec::new(),
    };
    for statement in statements {
        let line = match statement {
            Device::Load(values, access) => text.load(values, *access),
            Device::Store(access, words) => text.store(*access, words),
            Device::Barrier(Scope::Warp) => WARP_BARRIER.to_owned(),
            Device::LoadMatrices(values, access) => text.load_matrices(values, *access),
            Device::WarpProduct(product) => text.warp_product(product),
            _ => unreachable!("only whole kernels have these"),
        };
        text.line(line);
    }
    text.lines
}

impl Speller for Text<'_> {
    fn value(&self, value: Value) -> String {
        (self.name)(value)
    }

    fn line(&mut self, text: String) {
        self.lines.push(text);
    }

    fn register(&mut self, word: Word) -> String {
        let Word::Constant(constant) = word else {
            return self.word(word);
        };
        let register = format!("literal{constant}");
        let definition = format!(
            ".reg .u32 {register}; mov.u32 {register}, {};",
            self.word(word)
        );
        if !self.lines.contains(&definition) {
            self.line(definition);
        }
        register
    }

    fn less(&mut self, pair: [Word; 2]) -> String {
        let guard = format!("guard{}", self.lines.len());
        let [x, y] = pair.map(|word| self.word(word));
        self.line(format!(
            ".reg .pred {guard}; setp.lt.s32 {guard}, {x}, {y};"
        ));
        guard
    }
}
