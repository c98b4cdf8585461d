//! What a PTX instruction does to the carry flag and to registers.

use carry_chain_ptx::ast::{Instruction, Operand};

/// Which way an instruction understands the flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    Add,
    Subtract,
}

/// The part that an integer addition, subtraction or multiply-add plays in a chain.
#[derive(Clone, Copy, Debug)]
pub struct Role {
    pub family: Family,
    pub reads_flag: bool,
    pub sets_flag: bool,
}

impl Role {
    pub fn of(instruction: &Instruction) -> Option<Self> {
        let (family, reads_flag) = match instruction.opcode.as_str() {
            "add" | "mad" => (Family::Add, false),
            "addc" | "madc" => (Family::Add, true),
            "sub" => (Family::Subtract, false),
            "subc" => (Family::Subtract, true),
            _ => return None,
        };
        let sets_flag = instruction.has("cc");
        let is_word = ["u32", "s32", "u64", "s64"]
            .iter()
            .any(|ty| instruction.has(ty));
        let could_chain = is_word && !instruction.has("wide") && !instruction.has("sat");
        (reads_flag || sets_flag || could_chain).then_some(Self {
            family,
            reads_flag,
            sets_flag,
        })
    }

    pub fn touches_flag(self) -> bool {
        self.reads_flag || self.sets_flag
    }
}

/// The operands that it writes, and those that it reads.
pub fn split_operands(instruction: &Instruction) -> (&[Operand], &[Operand]) {
    let has_destination = match (instruction.opcode.as_str(), instruction.operands.first()) {
        (_, None | Some(Operand::Address { .. } | Operand::Other { .. })) => false,
        ("call", Some(first)) => matches!(first, Operand::List(_)),
        ("bar" | "barrier", _) => instruction.has("red"),
        ("tcgen05", _) => instruction.has("ld"),
        ("bra" | "brx" | "nanosleep" | "stackrestore" | "setmaxnreg" | "pmevent", _) => false,
        _ => true,
    };
    instruction.operands.split_at(usize::from(has_destination))
}

/// The names in some operands.
pub fn names(operands: &[Operand]) -> impl Iterator<Item = &str> {
    operands.iter().flat_map(Operand::names)
}

/// Whether control never goes on to the next instruction, unless a guard stops it.
pub fn leaves(instruction: &Instruction) -> bool {
    matches!(
        instruction.opcode.as_str(),
        "bra" | "brx" | "ret" | "exit" | "trap"
    )
}

/// Whether text, which need not parse, names an instruction that reads or sets the flag.
pub fn mentions_flag(text: &str) -> bool {
    [".cc.", "addc.", "subc.", "madc."]
        .iter()
        .any(|word| text.contains(word))
}
