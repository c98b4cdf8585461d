//! Puts the analyses together, and lays them out beside the listing.

use std::collections::{BTreeSet, HashSet};
use std::fmt::{self, Display};

use crate::chains::{self, Chains};
use crate::instruction::{Kind, Register};
use crate::listing::{Entry, Section};
use crate::meaning::{self, Class, Meaning};
use crate::{Summary, values};

/// A longer instruction pushes its own explanation to the right, and no other.
const WIDEST_COLUMN: usize = 52;

/// Spellings that are explained once, below a listing that has them.
const NOTATION: [(&str, &str); 10] = [
    ("RZ", "RZ is zero, and a result written to it is discarded."),
    ("PT", "PT is true, and !PT is false."),
    (
        "@",
        "@P0 is a predicate: the instruction runs only where P0 holds, and @!P0 where it does not.",
    ),
    (
        "-R",
        "A minus before a source negates it. The destination comes first.",
    ),
    ("|R", "Bars take the absolute value."),
    ("UR", "A UR register is uniform: the warp shares one."),
    ("desc[", "desc[UR4] names the cache policy of an access."),
    (
        ".reuse",
        ".reuse keeps an operand at hand for the next instruction, and changes no value.",
    ),
    ("SR_TID", "SR_TID is threadIdx."),
    ("SR_CTAID", "SR_CTAID is blockIdx."),
];

/// An instruction and what it does.
#[derive(Clone, Debug)]
pub struct Line {
    /// If the listing gives one.
    pub address: Option<u64>,
    /// As the listing has it.
    pub instruction: String,
    /// A formula, then notes in parentheses, then its part in carry chains in brackets.
    pub explanation: String,
    /// The registers and predicates that the explanation has it read.
    pub reads: BTreeSet<String>,
    /// Those that it has it write.
    pub writes: BTreeSet<String>,
    labels: Vec<String>,
    drawing: String,
}

/// An explained function. It displays as its listing, and then its summary.
#[derive(Clone, Debug)]
pub struct Function {
    /// A paste may have none.
    pub name: Option<String>,
    /// The 90 of sm_90, if the listing says.
    pub target: Option<u32>,
    /// One for each instruction.
    pub lines: Vec<Line>,
    /// What it costs.
    pub summary: Summary,
}

/// How one instruction is named in another's explanation.
fn place(entry: &Entry) -> String {
    entry
        .address
        .map_or(format!("line {}", entry.line), |address| {
            format!("{address:04x}")
        })
}

/// Whether this is a branch whose label, or whose target and own address, pass a test.
fn branches_to(
    entry: &Entry,
    has_label: impl Fn(&String) -> bool,
    has_address: impl Fn(i128, i128) -> bool,
) -> bool {
    let target = entry
        .instruction
        .operands
        .last()
        .filter(|_| entry.instruction.opcode == "BRA");
    target.is_some_and(|target| match (&target.kind, entry.address) {
        (Kind::Integer(target), Some(own)) => has_address(*target, own.into()),
        _ => has_label(&target.name),
    })
}

/// The instructions before the branch to itself and the `NOP`s with which ptxas ends a function.
fn unpadded(entries: &[Entry]) -> usize {
    let last = entries
        .iter()
        .rposition(|entry| entry.instruction.opcode != "NOP");
    let is_stop = |&last: &usize| {
        let entry = &entries[last];
        last > 0
            && branches_to(
                entry,
                |label| entry.labels.contains(label),
                |target, own| target == own,
            )
    };
    last.filter(is_stop).unwrap_or(entries.len())
}

fn loops(entries: &[Entry]) -> usize {
    let mut passed = HashSet::new();
    let goes_back = |entry: &&Entry| {
        passed.extend(entry.labels.iter().cloned());
        branches_to(
            entry,
            |label| passed.contains(label),
            |target, own| target <= own,
        )
    };
    entries.iter().filter(goes_back).count()
}

/// For each instruction, its part in carry chains.
fn chain_marks(chains: &Chains, entries: &[Entry]) -> Vec<Vec<String>> {
    let mut marks = vec![Vec::new(); entries.len()];
    for (number, members) in (1..).zip(&chains.members) {
        for (step, &member) in members.iter().enumerate() {
            let part = if step == 0 {
                "starts"
            } else if step + 1 == members.len() {
                "ends"
            } else {
                "continues"
            };
            marks[member].push(format!("chain {number} {part}"));
        }
    }
    for (marks, sources) in marks.iter_mut().zip(&chains.sources) {
        marks.extend(sources.iter().map(|(flag, producer)| match producer {
            Some(producer) => format!("{flag} from {}", place(&entries[*producer])),
            None => format!("nothing above sets {flag}"),
        }));
    }
    marks
}

impl Function {
    pub(crate) fn explain(section: Section) -> Self {
        let (is_old, entries) = (section.is_old(), &section.entries[..]);
        let mut meanings: Vec<_> = entries
            .iter()
            .map(|entry| meaning::of(&entry.instruction, is_old))
            .collect();
        values::note_constants(&mut meanings);
        // Before Volta there was nothing to fuse them into.
        let unfused = if is_old {
            Vec::new()
        } else {
            values::unfused_products(&meanings)
        };
        for &[first, second] in &unfused {
            meanings[first].note(format!(
                "unfused: the other half is at {}",
                place(&entries[second])
            ));
            meanings[second].note(format!(
                "unfused: the other half is at {}",
                place(&entries[first])
            ));
        }
        let (chains, instructions) = (chains::find(&meanings), unpadded(entries));
        let count = |class| {
            meanings
                .iter()
                .filter(|meaning| meaning.class == class)
                .count()
        };
        let touched = meanings.iter().map(|meaning| meaning.registers).max();
        let summary = Summary {
            instructions,
            wide_multiplies: count(Class::WideMultiply),
            other_multiplies: count(Class::Multiply),
            short_multiplies: count(Class::ShortMultiply),
            alu: count(Class::Alu),
            unknown: count(Class::Unknown),
            registers: section.registers.or(touched).unwrap_or(0),
            states_registers: section.registers.is_some(),
            local_stores: count(Class::LocalStore),
            local_loads: count(Class::LocalLoad),
            unfused_products: unfused.len(),
            chains: chains.members.len(),
            longest_chain: chains.members.iter().map(Vec::len).max().unwrap_or(0),
            loops: loops(&entries[..instructions]),
        };
        meanings[instructions..]
            .iter_mut()
            .for_each(|meaning| meaning.note("padding, never reached"));
        let chains = chain_marks(&chains, entries).into_iter().zip(chains.draw());
        let lines = entries.iter().zip(meanings).zip(chains);
        let lines = lines
            .map(|((entry, meaning), (marks, drawing))| Line::new(entry, meaning, &marks, drawing))
            .collect();
        Self {
            name: section.name,
            target: section.target,
            lines,
            summary,
        }
    }
}

/// The flags of older GPUs, such as `CC`, are no predicates.
fn names(registers: &[Register], flags: [&Vec<String>; 2]) -> BTreeSet<String> {
    let predicates = flags
        .into_iter()
        .flatten()
        .filter(|flag| !flag.starts_with('C'));
    let registers = registers.iter().map(Register::to_string);
    registers.chain(predicates.cloned()).collect()
}

impl Line {
    fn new(entry: &Entry, mut meaning: Meaning, marks: &[String], drawing: String) -> Self {
        if entry.is_paired {
            meaning.note("in braces: dual issue");
        }
        if entry.is_spill {
            meaning.note("a spill");
        }
        let reads = names(&meaning.reads, [&meaning.flags_read, &meaning.carries_in]);
        let writes = names(
            &meaning.writes,
            [&meaning.flags_written, &meaning.carries_out],
        );
        let mut explanation = meaning.text;
        if !meaning.notes.is_empty() {
            explanation += &format!("  ({})", meaning.notes.join("; "));
        }
        if !marks.is_empty() {
            explanation += &format!("  [{}]", marks.join(", "));
        }
        let (instruction, labels) = (entry.instruction.text.clone(), entry.labels.clone());
        Self {
            address: entry.address,
            instruction,
            explanation,
            reads,
            writes,
            labels,
            drawing,
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let target = self.target.map(|target| format!("sm_{target}"));
        let title = self
            .name
            .iter()
            .cloned()
            .chain(target)
            .collect::<Vec<_>>()
            .join(", ");
        if !title.is_empty() {
            writeln!(f, "{title}\n")?;
        }
        let margin = if self.lines.iter().any(|line| line.address.is_some()) {
            4
        } else {
            0
        };
        let widths = self.lines.iter().map(|line| line.instruction.len());
        let width = widths
            .filter(|&width| width <= WIDEST_COLUMN)
            .max()
            .unwrap_or(0);
        for Line {
            address,
            instruction,
            explanation,
            labels,
            drawing,
            ..
        } in &self.lines
        {
            let is_title =
                |label: &str| Some(label.trim_start_matches(".text.")) == self.name.as_deref();
            for label in labels.iter().filter(|label| !is_title(label)) {
                writeln!(f, "{label}:")?;
            }
            let address = address
                .map(|address| format!("{address:04x}"))
                .unwrap_or_default();
            writeln!(
                f,
                "{address:margin$}  {instruction:width$} {drawing} {explanation}"
            )?;
        }
        let is_used = |row: &&(&str, &str)| {
            self.lines
                .iter()
                .any(|line| line.instruction.contains(row.0))
        };
        for (index, (_, meaning)) in NOTATION.iter().filter(is_used).enumerate() {
            writeln!(
                f,
                "{}  {meaning}",
                if index == 0 { "\nNotation\n" } else { "" }
            )?;
        }
        write!(f, "\nSummary\n{}", self.summary)
    }
}
