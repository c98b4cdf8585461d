//! Finds the functions and instructions among everything else that a disassembler prints.

use std::collections::HashMap;

use crate::instruction::{Instruction, Kind, integer};
use crate::meaning;

/// Longer than any instruction. It keeps a stray binary file from being read as one.
const LONGEST_INSTRUCTION: usize = 4096;

/// An instruction and what is printed around it.
pub struct Entry {
    pub instruction: Instruction,
    /// Counted from 1.
    pub line: usize,
    pub address: Option<u64>,
    pub labels: Vec<String>,
    /// Whether it is inside the braces of a dual issue.
    pub is_paired: bool,
    /// Whether nvdisasm says that it spills or refills a register.
    pub is_spill: bool,
}

/// One function, or a paste that names none.
#[derive(Default)]
pub struct Section {
    pub name: Option<String>,
    /// The 90 of sm_90.
    pub target: Option<u32>,
    pub registers: Option<u32>,
    pub entries: Vec<Entry>,
}

impl Section {
    /// sm_1x has no `RZ`: its R124 reads as zero.
    fn name_the_zero_of_sm_1x(&mut self) {
        let gives_away = |entry: &Entry| {
            matches!(
                entry.instruction.opcode.as_str(),
                "GLD" | "GST" | "G2R" | "R2G" | "FMAD" | "MVI" | "MVC"
            )
        };
        if self
            .target
            .map_or_else(|| self.entries.iter().any(gives_away), |target| target < 20)
        {
            let operands = self
                .entries
                .iter_mut()
                .flat_map(|entry| &mut entry.instruction.operands);
            operands
                .filter(|operand| operand.name == "R124")
                .for_each(|operand| operand.kind = Kind::Zero);
        }
    }

    /// Whether it is for a GPU before Volta, where a few opcodes mean something else.
    pub fn is_old(&self) -> bool {
        let gives_away = |entry: &Entry| {
            let Instruction {
                opcode,
                suffixes,
                operands,
                ..
            } = &entry.instruction;
            entry.address.is_some_and(|address| address % 16 != 0)
                || matches!(
                    opcode.as_str(),
                    "XMAD" | "ISCADD" | "SSY" | "MOV32I" | "IADD32I"
                )
                || operands.iter().any(|operand| operand.has("CC"))
                || opcode == "IMAD"
                    && suffixes
                        .iter()
                        .filter(|suffix| suffix.ends_with("32"))
                        .count()
                        == 2
        };
        self.target
            .map_or_else(|| self.entries.iter().any(gives_away), |target| target < 70)
    }
}

#[derive(Default)]
struct Reader {
    sections: Vec<Section>,
    current: Section,
    labels: Vec<String>,
    is_paired: bool,
    /// Register counts, which come before the code, by target and function.
    registers: HashMap<(Option<u32>, String), u32>,
    /// Whether the `.word`s that follow are a function and its register count.
    in_register_count: bool,
    counted: Option<String>,
}

/// The sections that have instructions.
pub fn sections(text: &str) -> Vec<Section> {
    let mut reader = Reader::default();
    for (line, text) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        reader.line(line, text.trim());
    }
    reader.start(None);
    reader.sections
}

/// The number that follows `prefix`, wherever that is in `text`.
fn number_after(text: &str, prefix: &str) -> Option<u32> {
    let rest = text.split_once(prefix)?.1;
    rest.split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

/// A line without its comments, and the address that the first of them may be.
pub fn strip_comments(text: &str) -> (String, Option<u64>) {
    let address = text
        .strip_prefix("/*")
        .and_then(|rest| rest.split_once("*/"));
    let address = address.and_then(|(digits, _)| u64::from_str_radix(digits, 16).ok());
    let mut code = text.to_owned();
    for (open, close) in [("/*", "*/"), ("(*", "*)")] {
        let mut pieces = code.split(open);
        let first = pieces.next().unwrap_or_default().to_owned();
        code = pieces.fold(first, |code, piece| {
            code + " " + piece.split_once(close).map_or("", |halves| halves.1)
        });
    }
    code.truncate(code.find("//").unwrap_or(code.len()));
    (code, address)
}

impl Reader {
    fn start(&mut self, name: Option<&str>) {
        let (name, target) = (name.map(str::to_owned), self.current.target);
        let registers = name
            .clone()
            .and_then(|name| self.registers.get(&(target, name)).copied());
        let next = Section {
            name,
            target,
            registers,
            entries: Vec::new(),
        };
        let mut finished = std::mem::replace(&mut self.current, next);
        finished.name_the_zero_of_sm_1x();
        self.sections
            .extend((!finished.entries.is_empty()).then_some(finished));
        self.labels.clear();
    }

    fn line(&mut self, line: usize, text: &str) {
        if text.contains("EIATTR_") {
            self.in_register_count = text.contains("EIATTR_REGCOUNT");
        }
        let (code, mut address) = strip_comments(text);
        let words: Vec<_> = code.split_whitespace().collect();
        match words[..] {
            [] => {}
            ["Function", ":", name] => self.start(Some(name)),
            [".section", section, ..] => {
                let name = section
                    .split(',')
                    .next()
                    .and_then(|name| name.strip_prefix(".text."));
                self.start(name);
            }
            ["code", "for", target] | [".target", target, ..] => {
                self.retarget(number_after(target, "sm_"))
            }
            [".headerflags", ..] => self.retarget(number_after(&code, "EF_CUDA_SM")),
            [".sectioninfo", ..] => {
                self.current.registers =
                    number_after(&code, "SHI_REGISTERS=").or(self.current.registers)
            }
            [".word", word] if self.in_register_count => self.register_count(word),
            [label] if label.ends_with(':') => {
                self.labels.push(label.trim_end_matches(':').to_owned())
            }
            [first, ..] if !first.starts_with('.') || first.ends_with(':') => {
                // A profiler or a debugger puts the address first, and a paste may put a label there.
                let is_prefix = |word: &&&str| {
                    word.starts_with("0x") || word.ends_with(':') && word.starts_with(['.', '<'])
                };
                let skipped = words.iter().take_while(is_prefix).count();
                address = address
                    .or(integer(first.trim_end_matches(':'))
                        .and_then(|value| value.try_into().ok()));
                self.labels.extend(
                    first
                        .strip_suffix(':')
                        .filter(|label| label.starts_with('.'))
                        .map(String::from),
                );
                self.instructions(
                    &words[skipped..].join(" "),
                    line,
                    address,
                    text.contains("SpillRefill"),
                );
            }
            _ => {}
        }
    }

    fn retarget(&mut self, target: Option<u32>) {
        if target.is_some() && target != self.current.target {
            if !self.current.entries.is_empty() {
                self.start(None);
            }
            self.current.target = target;
        }
    }

    fn register_count(&mut self, word: &str) {
        match word.strip_prefix("index@(") {
            Some(name) => self.counted = Some(name.trim_end_matches(')').to_owned()),
            None => {
                let key = self.counted.take().map(|name| (self.current.target, name));
                self.registers
                    .extend(key.zip(integer(word).and_then(|count| count.try_into().ok())));
            }
        }
    }

    fn instructions(&mut self, code: &str, line: usize, mut address: Option<u64>, is_spill: bool) {
        for piece in code
            .split_inclusive(';')
            .filter(|piece| piece.len() <= LONGEST_INSTRUCTION)
        {
            let is_ended = piece.ends_with(';');
            let mut text = piece.trim_end_matches(';').trim();
            if let Some(rest) = text.strip_prefix('{') {
                (text, self.is_paired) = (rest, true);
            }
            let is_paired = self.is_paired;
            // `DEPBAR {0}` has braces of its own.
            if text.matches('}').count() > text.matches('{').count() {
                (text, self.is_paired) = (text.strip_suffix('}').unwrap_or(text), false);
            }
            let Some(instruction) = Instruction::parse(text) else {
                continue;
            };
            // Without an address or a semicolon, a word in capitals may just be prose.
            let has_register = instruction.operands.iter().any(|operand| {
                matches!(
                    operand.kind,
                    Kind::Register(_) | Kind::Zero | Kind::Predicate
                )
            });
            if address.is_some()
                || is_ended
                || has_register
                || meaning::is_known(&instruction.opcode)
            {
                let labels = std::mem::take(&mut self.labels);
                self.current.entries.push(Entry {
                    instruction,
                    line,
                    address: address.take(),
                    labels,
                    is_paired,
                    is_spill,
                });
            }
        }
    }
}
