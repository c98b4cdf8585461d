//! What suffixes mean. One that is in no table is said to be unknown.

use super::{Explainer, compare, control, float, logic, matrix, memory};

/// Each with the opcodes that it is for, where none means any, and its meaning. An empty meaning
/// is already plain from the formula. The first match counts.
#[rustfmt::skip]
const GLOSSARY: &[(&str, &[&str], &str)] = &[
    ("E", &[], "64-bit address"),
    ("X", &[], "consumes a carry"),
    ("EX", &[], "extends a comparison"),
    ("WIDE", &[], "64-bit product, in a register pair"),
    ("2A 4A LO HI", &["IDP"], ""),
    ("XHI", &["IMNMX"], "the high words of a 64-bit one"),
    ("XMED XLO", &["IMNMX"], "lower words, chosen as the flags say"),
    ("G L S D", &["QSPC"], ""),
    ("VIEW ASYNC S G", &["FENCE"], ""),
    ("HI", &["IMAD", "IMUL"], "high half of the product"),
    ("HI", &[], "high word"),
    ("FTZ", &[], "subnormals flushed to zero"),
    ("FMZ", &[], "subnormals flushed to zero, and 0 times anything is 0"),
    ("SAT ISAT", &[], "saturates"),
    ("RN ROUND", &[], "rounds to nearest"),
    ("RZ TRUNC", &[], "rounds towards zero"),
    ("RM FLOOR", &[], "rounds down"),
    ("RP CEIL", &[], "rounds up"),
    ("NTZ", &[], "NaN gives 0"),
    ("EQU NEU LTU LEU GTU GEU", &[], "also true for NaN"),
    ("MOV", &["IMAD"], "a move, on the multiplier"),
    ("IADD", &["IMAD"], "an addition, on the multiplier"),
    ("CLEAR", &["BMOV"], "and resets the barrier"),
    ("SHL", &["IMAD"], "a shift, on the multiplier"),
    ("W", &["SHF", "SHL", "SHR", "SGXT", "BMSK"], "the count wraps"),
    ("SH", &["FLO"], "counted from the top"),
    ("BREV", &["BFE"], "of the reversed bits"),
    ("CONSTANT CI", &[], "through the read-only cache"),
    ("CA CG CS CV LU WB WT EF EL EU NA LTC64B LTC128B LTC256B", &[], "a cache hint"),
    ("STRONG", &[], "ordered with other threads"),
    ("SYS", &[], "system scope"),
    ("GPU GL", &[], "device scope"),
    ("CTA SM", &[], "block scope"),
    ("U", &["LDS", "BRA", "LDG", "LD"], "expected to be the same in all lanes"),
    ("S", &[], "then diverged lanes join"),
    ("ARV", &["BAR"], "arrives without waiting"),
    ("RED", &["BAR"], "also reduces a predicate"),
    ("DIV CONV", &["BRA"], "depending on whether the warp has diverged"),
    ("F64", &["RED", "REDG", "ATOM", "ATOMG", "ATOMS"], "double precision"),
    ("U8 U16 U24 U32 U64 S8 S16 S24 S32 S64 F16 F32 F64", &["I2F", "I2FP", "F2I", "F2F", "I2I"], ""),
    ("U8 U16 U24 U32 U64", &[], "unsigned"),
    ("S8 S16 S24 S32 S64", &[], "signed"),
    ("32 64 128 256 F32 F64 LUT PASS_B PO BF SX32 C0 C1 C2 C3 CARRY0 CARRY1 CARRY2 CARRY3", &[], ""),
    ("L R", &["SHF"], ""),
    ("RS LS", &["IADD3"], ""),
    ("PSL MRG CHI CLO CBCC", &["XMAD"], ""),
    ("Z NZ PAND", &["LOP", "LOP3"], ""),
    ("B0 B1 B2 B3", &["P2R"], ""),
    ("MMA", &["HFMA2"], ""),
    ("REL ABS NOINC NODEC", &["CALL", "CAL", "RET"], ""),
    ("SYNC DEFER_BLOCKING POPC WAIT", &["BAR"], ""),
    ("RECONVERGENT RELIABLE", &["BSSY", "BSYNC", "BREAK"], ""),
    ("ALL COLLECTIVE", &["WARPSYNC"], ""),
    ("SC ALL", &["MEMBAR"], ""),
    ("TRAP", &["BPT"], ""),
    ("IVALL IVALLD", &["CCTL", "MEMBAR"], "invalidates the data cache"),
    ("BYPASS", &["LDGSTS"], "not through the L1 cache"),
    ("S16x2 U16x2", &[], "on each half apart"),
    ("CSFU", &["XMAD"], "with a correction for the signs"),
    ("MT88", &["LDSM", "STSM", "MOVM"], "transposed"),
    ("ARRIVE", &["WARPGROUP"], "a fence for their registers"),
    ("DEPBAR", &["WARPGROUP"], "waits for them"),
    ("16 M88 2 4", &["LDSM", "STSM", "MOVM"], ""),
    ("8816 16816 16832", &["IMMA"], ""),
    ("ACC", &["VABSDIFF"], ""),
    ("UD SD MX", &["VMNMX"], ""),
    ("SINCOS", &["RRO"], ""),
    ("SPIN", &["ATOM", "ATOMS"], "in a loop that retries"),
    ("F16 BF16 PACK_AB", &["F2FP"], ""),
    ("H_AND", &["HSETP2"], ""),
    ("RESULT", &["B2R"], ""),
    ("SFT", &["CSETP"], "the sign flag is set"),
];

/// Whether `suffix` chooses an operation, which the formula then shows.
fn chooses_operation(suffix: &str) -> bool {
    let described: [&[(&str, &str)]; 7] = [
        &compare::FLOAT_TESTS,
        &logic::PERMUTATIONS,
        &float::FUNCTIONS,
        &memory::ATOMICS,
        &control::SHUFFLES,
        &control::VOTES,
        &control::REDUCTIONS,
    ];
    let mut names = (described.into_iter().flatten().map(|row| row.0))
        .chain(logic::OPERATORS.map(|row| row.0))
        .chain(compare::RELATIONS.map(|row| row.0));
    names.any(|name| name == suffix)
}

impl Explainer<'_> {
    pub(super) fn note_suffixes(&mut self) {
        let (instruction, opcode) = (self.instruction, self.opcode.name);
        if instruction.operands.iter().any(|operand| operand.has("CC")) {
            self.meaning.note(".CC sets the flag");
        }
        for suffix in &instruction.suffixes {
            let applies = |(names, opcodes, _): &&(&str, &[&str], &str)| {
                names.split(' ').any(|name| name == suffix)
                    && (opcodes.is_empty() || opcodes.contains(&opcode))
            };
            match GLOSSARY.iter().find(applies) {
                Some((_, _, "")) => {}
                Some((_, _, meaning)) => self.meaning.note(format!(".{suffix} {meaning}")),
                None if opcode == "IGMMA" && matrix::dimensions(suffix).is_some() => {}
                None if chooses_operation(suffix) => {}
                None => self.meaning.note(format!("unknown suffix .{suffix}")),
            }
        }
    }
}
