//! What one instruction does: in words, as the facts that the other analyses need, and exactly.

mod compare;
mod control;
mod float;
mod formulas;
mod integer;
mod logic;
mod matrix;
mod memory;
mod opcodes;
mod shift;
mod suffixes;
mod text;

use self::opcodes::{How, Opcode};
use crate::exact::{Action, Effect, Formula};
use crate::instruction::{Instruction, Kind, Operand, Register};

/// What an instruction is counted as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Class {
    /// `IMAD.WIDE` and `IMAD.HI`.
    WideMultiply,
    Multiply,
    /// The 16-bit `XMAD` of Maxwell and Pascal.
    ShortMultiply,
    Alu,
    LocalLoad,
    LocalStore,
    #[default]
    Other,
    Unknown,
}

/// One half of a 32-bit product.
pub struct Half {
    pub factors: [Operand; 2],
    pub is_high: bool,
}

#[derive(Default)]
pub struct Meaning {
    pub text: String,
    pub notes: Vec<String>,
    pub class: Class,
    /// Predicates, `CC`, and the `C0` to `C3` of sm_1x. A carry is not also in the plain lists.
    pub carries_in: Vec<String>,
    pub carries_out: Vec<String>,
    pub flags_read: Vec<String>,
    pub flags_written: Vec<String>,
    pub reads: Vec<Register>,
    pub writes: Vec<Register>,
    /// One more than the highest general register that it touches.
    pub registers: u32,
    /// The low registers of the doubles that it reads.
    pub doubles: Vec<Register>,
    /// What it writes, if that is a constant.
    pub constant: Option<u64>,
    pub half: Option<Half>,
    pub is_guarded: bool,
    /// All that it does, if that is known exactly.
    pub action: Option<Action>,
}

impl Meaning {
    pub fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}

/// Gathers a [`Meaning`] while its text is put together.
struct Explainer<'a> {
    instruction: &'a Instruction,
    opcode: &'static Opcode,
    /// Whether the code is for a GPU before Volta.
    is_old: bool,
    meaning: Meaning,
    effects: Vec<Effect>,
    /// Whether `effects` leave something out, or rest on a form that no GPU has confirmed.
    is_approximate: bool,
}

/// Most instructions have the shape `d, predicates written, values, predicates read`.
struct Shape<'a> {
    d: &'a Operand,
    written: &'a [Operand],
    values: &'a [Operand],
    read: &'a [Operand],
}

pub fn is_known(opcode: &str) -> bool {
    opcodes::find(opcode).is_some()
}

pub fn of(instruction: &Instruction, is_old: bool) -> Meaning {
    let Some((opcode, is_uniform)) = opcodes::find(&instruction.opcode) else {
        let text = format!("unknown opcode {}: not explained", instruction.opcode);
        return Meaning {
            text,
            class: Class::Unknown,
            ..guess(instruction)
        };
    };
    let mut explainer = Explainer {
        instruction,
        opcode,
        is_old,
        meaning: Meaning::default(),
        effects: Vec::new(),
        is_approximate: false,
    };
    explainer.meaning.class = opcode.class;
    explainer.implicit_carries();
    let text = match opcode.how {
        How::Exact(explain, _) | How::Function(explain) => explain(&mut explainer),
        How::Template(template) => explainer.fill_in(template),
        How::Title => None,
    };
    let text = text.unwrap_or_else(|| {
        explainer.is_approximate = true;
        explainer.meaning = Meaning {
            class: explainer.meaning.class,
            ..guess(instruction)
        };
        explainer.implicit_carries();
        match opcode.how {
            How::Title => opcode.title.to_owned(),
            _ => format!("{}, with operands in an unknown form", opcode.title),
        }
    });
    let (guard, condition) = explainer.guard();
    explainer.meaning.is_guarded = !condition.is_empty();
    explainer.meaning.text = condition + &text;
    explainer.meaning.action = explainer.action(guard);
    explainer.note_suffixes();
    if instruction.opcode.ends_with("32I") || opcode.name == "MVI" {
        explainer.meaning.note("32-bit immediate");
    }
    if is_uniform {
        explainer.meaning.note("once for the whole warp");
        explainer.meaning.class = Class::Other;
    }
    explainer.meaning
}

/// Whether `formula` has a value, and not only a description.
fn is_exact(formula: &Formula) -> bool {
    !matches!(formula, Formula::Words(_)) && formula.parts().iter().all(is_exact)
}

impl Explainer<'_> {
    /// The effects that have been gathered, if every part of the instruction is accounted for.
    fn action(&mut self, guard: Formula) -> Option<Action> {
        let How::Exact(_, allowed) = self.opcode.how else {
            return None;
        };
        let is_allowed = |suffix: &String| allowed.split(' ').any(|name| name == suffix);
        let effects = std::mem::take(&mut self.effects);
        let is_whole = !self.is_old
            && !self.is_approximate
            && self.instruction.condition.is_none()
            && self.instruction.suffixes.iter().all(is_allowed)
            && is_exact(&guard)
            && effects.iter().flat_map(Effect::formulas).all(is_exact);
        is_whole.then_some(Action { guard, effects })
    }
}

/// The facts about an instruction that is not understood: it may write its first operands.
fn guess(instruction: &Instruction) -> Meaning {
    let operands = &instruction.operands;
    let general = operands
        .iter()
        .filter_map(Operand::register)
        .filter(|register| !register.is_uniform);
    let predicates = operands
        .iter()
        .take(2)
        .filter(|operand| operand.kind == Kind::Predicate);
    Meaning {
        writes: operands
            .iter()
            .take(1)
            .filter_map(Operand::register)
            .collect(),
        flags_written: predicates.map(|predicate| predicate.name.clone()).collect(),
        registers: general
            .map(|register| register.index + 1)
            .max()
            .unwrap_or(0),
        ..Meaning::default()
    }
}
