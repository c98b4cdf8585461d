//! Runs one thread of a kernel on symbols. Whatever is not understood exactly stops the run.

mod arithmetic;
mod bits;
mod branch;
mod compare;
mod control;
mod hint;
mod landmarks;
mod memory;
mod place;
mod regions;
mod registers;
mod rows;

pub use hint::has_hints;
pub use landmarks::Landmarks;
pub use rows::Walk;

use crate::algebra::Poly;
use crate::core::Facts;
use crate::flow::{Code, Program};
use carry_chain_ptx::ast::{Instruction, Operand};
use regions::Regions;
use registers::{Slot, Slots};
use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};

/// The instructions by which threads work together.
pub const COLLECTIVE: [&str; 10] = [
    "shfl",
    "vote",
    "match",
    "redux",
    "bar",
    "barrier",
    "mma",
    "wgmma",
    "ldmatrix",
    "movmatrix",
];

/// A step's result, or what stands in its way.
type Step<T> = Result<T, String>;

/// What a register or a cell of memory holds.
#[derive(Clone, PartialEq)]
enum Value {
    /// A function of the operands: the bits as an unsigned integer.
    Data(Poly),
    /// A function of the launch, modulo 2^(the width).
    Place(Poly),
    /// A predicate that has this value exactly when this row is past the count.
    IsPast(bool, Poly),
}

/// One run of a function.
#[derive(Clone, Copy)]
struct Frame<'a> {
    code: &'a Code<'a>,
    /// 0 for the function that is judged.
    number: usize,
    /// The statement that is being run.
    position: usize,
}

struct Thread<'a> {
    facts: &'a mut Facts,
    program: &'a Program<'a>,
    regions: &'a mut Regions,
    landmarks: Landmarks,
    frame: Frame<'a>,
    frame_count: usize,
    slots: Slots,
    /// The row in hand, once the threads for which it is past the count have left.
    row: Option<Poly>,
    /// The lines of the branches on data and of the calls that are not finished.
    open: Vec<u32>,
    branches: Vec<branch::Branch>,
    /// The bits that are set on the sides of those branches that are being run.
    path: Vec<Poly>,
    /// For each region, the last line that stored to it.
    store_lines: HashMap<usize, u32>,
    steps: usize,
    /// How many jumps have gone back. The last, if it is to be checked: its frame, target and state.
    rounds: usize,
    last_round: Option<(usize, usize, BTreeMap<Slot, Value>)>,
    thread_bits: u32,
    /// The line in hand. It outlives a run that the time limit ends.
    line: &'a Cell<u32>,
}

impl Thread<'_> {
    /// Runs an instruction that goes on to the next, whatever its guard.
    fn execute(&mut self, instruction: &Instruction) -> Step<()> {
        let mut sources = instruction.operands.iter().skip(1).flat_map(Operand::names);
        let reads_place = sources.any(|name| self.is_place(name));
        let mut written = instruction
            .operands
            .first()
            .map(Operand::names)
            .unwrap_or_default();
        written.retain(|&name| name != "_");
        self.announce_use(instruction);
        match instruction.opcode.as_str() {
            _ if (1..written.len()).any(|index| written[..index].contains(&written[index])) => {
                Err("this sets one register twice".to_owned())
            }
            opcode if COLLECTIVE.contains(&opcode) => Err(not_covered(instruction)),
            "call" => self.call(instruction),
            "ld" | "ldu" | "st" => self.access(instruction),
            _ if reads_place => self.compute_place(instruction),
            _ => self.compute(instruction),
        }
    }
}

/// The bits of an integer type or a predicate.
fn type_bits(name: &str) -> Option<i64> {
    match name.split_at_checked(1)? {
        ("p", "red") => Some(1),
        ("u" | "s" | "b", bits @ ("8" | "16" | "32" | "64")) => bits.parse().ok(),
        _ => None,
    }
}

/// An integer type.
#[derive(Clone, Copy)]
struct Type {
    bits: i64,
    is_signed: bool,
}

/// An instruction's modifiers that are not types, and those that are. Every pattern that matches
/// them names all of both, so that no modifier can be overlooked.
fn modifiers(instruction: &Instruction) -> (Vec<&str>, Vec<Type>) {
    let all = instruction.modifiers.iter().map(String::as_str);
    let as_type = |name: &str| {
        Some(Type {
            bits: type_bits(name)?,
            is_signed: name.starts_with('s'),
        })
    };
    (
        all.clone()
            .filter(|name| type_bits(name).is_none())
            .collect(),
        all.filter_map(as_type).collect(),
    )
}

fn not_covered(instruction: &Instruction) -> String {
    let mnemonic = instruction.mnemonic();
    match instruction.opcode.as_str() {
        opcode if COLLECTIVE.contains(&opcode) => format!(
            "`{mnemonic}` joins threads, and only one number per thread is covered; prove the code \
             of one thread with `--function`, or test this with `run --ptx`"
        ),
        "trap" => "`trap` is not shown to be out of reach; compile without assertions".to_owned(),
        _ => format!(
            "this use of `{mnemonic}` is not covered; write it with sums, products, constant shifts \
             and selects, or test it with `run --ptx`"
        ),
    }
}
