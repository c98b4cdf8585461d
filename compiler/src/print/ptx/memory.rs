//! Accesses to memory and a warp's products as PTX, for a whole kernel and for an asm statement alike.

use super::instruction::spell;
use crate::ir::{Access, Base, Value, WarpProduct, Word};

pub const WARP_BARRIER: &str = "bar.warp.sync 0xffffffff;";

/// What an instruction that touches memory is made of.
pub struct Spelled {
    /// A predicate and a space, or nothing.
    pub guard: String,
    /// The state space.
    pub space: &'static str,
    pub address: String,
}

/// Names registers. From that follows the text of each instruction, which the caller adds after any
/// lines that its operands need.
pub trait Speller {
    fn value(&self, value: Value) -> String;

    fn line(&mut self, text: String);

    /// A register that has `word`.
    fn register(&mut self, word: Word) -> String;

    /// A predicate that holds if the first word is less than the second, signed.
    fn less(&mut self, pair: [Word; 2]) -> String;

    /// A register or a literal.
    fn word(&self, word: Word) -> String {
        spell(word, &|value| self.value(value))
    }

    fn load(&mut self, values: &[Value], access: Access) -> String {
        let registers = self.values(values);
        for register in registers.iter().filter(|_| access.guard.is_some()) {
            self.line(format!("mov.u32 {register}, 0;"));
        }
        let at = self.access(access);
        let kind = kind(access, values.len());
        let words = vector(&registers);
        format!(
            "{}ld.{}.{kind} {words}, {};",
            at.guard, at.space, at.address
        )
    }

    fn access(&mut self, access: Access) -> Spelled {
        let (space, base) = match access.base {
            Base::Global(long) => ("global", self.value(long.0)),
            Base::Shared(word) => ("shared", self.word(word)),
        };
        Spelled {
            guard: (access.guard).map_or(String::new(), |pair| format!("@{} ", self.less(pair))),
            space,
            address: format!("[{base}+{}]", access.offset),
        }
    }

    fn store(&mut self, access: Access, words: &[Word]) -> String {
        let registers = self.registers(words);
        let at = self.access(access);
        let kind = kind(access, words.len());
        let words = vector(&registers);
        format!(
            "{}st.{}.{kind} {}, {words};",
            at.guard, at.space, at.address
        )
    }

    fn load_matrices(&mut self, values: &[Value], access: Access) -> String {
        let opcode = format!("ldmatrix.sync.aligned.m8n8.x{}.shared.b16", values.len());
        let address = self.access(access).address;
        format!("{opcode} {}, {address};", braced(&self.values(values)))
    }

    fn warp_product(&mut self, product: &WarpProduct) -> String {
        let depth = 16 * product.right.len();
        let operands = [
            self.values(&product.sums),
            self.registers(&product.left),
            self.registers(&product.right),
            self.registers(&product.addend),
        ];
        let operands = operands.map(|registers| braced(&registers)).join(", ");
        format!("mma.sync.aligned.m16n8k{depth}.row.col.s32.u8.u8.s32 {operands};")
    }

    fn values(&self, values: &[Value]) -> Vec<String> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn registers(&mut self, words: &[Word]) -> Vec<String> {
        words.iter().map(|&word| self.register(word)).collect()
    }
}

/// The type of an access to `count` words.
fn kind(access: Access, count: usize) -> String {
    match count {
        _ if access.is_byte => "u8".to_owned(),
        1 => "u32".to_owned(),
        _ => format!("v{count}.u32"),
    }
}

pub fn braced(registers: &[String]) -> String {
    format!("{{{}}}", registers.join(", "))
}

fn vector(registers: &[String]) -> String {
    match registers {
        [register] => register.clone(),
        _ => braced(registers),
    }
}
