//! The table of opcodes, which serves both the explanations and the proofs.

use super::Class::{self, Alu, LocalLoad, LocalStore, Multiply, Other, ShortMultiply};
use super::{Explainer, compare, control, float, integer, logic, matrix, memory, shift};
use How::{Exact, Function, Template, Title};

#[derive(Clone, Copy)]
pub(super) enum How {
    /// As `Function`, and it gives effects that a proof can rely on if there are no suffixes but these.
    Exact(fn(&mut Explainer) -> Option<String>, &'static str),
    /// Gives `None` for operands that it does not understand.
    Function(fn(&mut Explainer) -> Option<String>),
    /// What the first operand gets, in terms of the others.
    Template(&'static str),
    /// The title says it all.
    Title,
}

pub(super) struct Opcode {
    pub name: &'static str,
    pub class: Class,
    pub title: &'static str,
    pub how: How,
}

/// The entry for an opcode, and whether this is its uniform twin, as `UIADD3` is of `IADD3`.
/// `32I` marks a long immediate, and on sm_1x `32` a short encoding.
pub(super) fn find(name: &str) -> Option<(&'static Opcode, bool)> {
    let exact = |name: &str| OPCODES.iter().find(|opcode| opcode.name == name);
    let name = name
        .strip_suffix("32I")
        .or(name.strip_suffix("32"))
        .unwrap_or(name)
        .trim_end_matches('_');
    let name = match name {
        "UP2UR" => "UP2R",
        "UR2UP" => "UR2P",
        _ => name,
    };
    let twin = || exact(name.strip_prefix('U').or(name.strip_suffix('U'))?);
    exact(name)
        .map(|opcode| (opcode, false))
        .or_else(|| Some((twin()?, true)))
}

macro_rules! opcodes {
    ($($($name:ident)|+: $class:expr, $title:literal, $how:expr;)*) => {
        &[$($(Opcode { name: stringify!($name), class: $class, title: $title, how: $how },)+)*]
    };
}

/// The widths of an access, and the hints and scopes that one thread cannot tell apart.
const ACCESS: &str = "E U8 S8 U16 S16 32 64 128 CONSTANT STRONG SYS GPU SM CTA EF EL LU EU NA";
const COMPARISON: &str = "EQ NE LT LE GT GE U32 U64 S64 AND OR XOR EX";

const OPCODES: &[Opcode] = opcodes! {
    MOV: Alu, "a move", Exact(integer::mov, "64");
    MVI | MVC: Alu, "a move", Function(integer::mov);
    S2R | S2UR | R2UR: Other, "a move between register files", Exact(integer::mov, "");
    CS2R: Other, "a move between register files", Exact(integer::mov, "32");
    A2R | C2R | R2C: Other, "a move between register files", Function(integer::mov);
    IADD | IADD3 | VIADD: Alu, "an integer addition", Exact(integer::add, "X 64");
    ADA: Alu, "an integer addition", Function(integer::add);
    IMAD: Multiply, "an integer multiplication", Exact(integer::multiply, "U32 X WIDE HI MOV IADD SHL");
    IMUL: Multiply, "an integer multiplication", Function(integer::multiply);
    XMAD: ShortMultiply, "a 16-bit multiply-add", Function(integer::short_multiply);
    LEA: Alu, "a shift and an addition", Exact(shift::shift_and_add, "HI X SX32");
    ISCADD: Alu, "a shift and an addition", Function(shift::shift_and_add);
    IABS: Alu, "an absolute value", Exact(integer::absolute, "");
    ISAD | VABSDIFF: Alu, "a sum of absolute differences", Template("|$1 - $2| + $3");
    IMIN | FMIN | DMIN: Alu, "a minimum", Template("min($1, $2)");
    IMAX | FMAX | DMAX: Alu, "a maximum", Template("max($1, $2)");
    IMNMX: Alu, "a minimum or maximum", Exact(compare::minimum_or_maximum, "U32 U64 S64");
    VIMNMX | VIMNMX3 | VIADDMNMX: Alu, "a minimum or maximum", Exact(compare::minimum_or_maximum, "U32 S32");
    FMNMX | DMNMX | FMNMX3: Alu, "a minimum or maximum", Function(compare::minimum_or_maximum);
    VMNMX: Alu, "a minimum or maximum", Function(compare::video_extreme);
    IDP | IDP4A: Other, "a dot product of bytes", Function(integer::dot_product);

    LOP3: Alu, "a bitwise operation", Exact(logic::bitwise, "LUT PAND");
    LOP: Alu, "a bitwise operation", Function(logic::bitwise);
    PLOP3: Alu, "logic on predicates", Exact(logic::predicate_logic, "LUT");
    PSETP: Alu, "logic on predicates", Function(logic::predicate_logic);
    SHL: Alu, "a left shift", Template("$1 << $2");
    SHR: Alu, "a right shift", Template("$1 >> $2");
    SHF: Alu, "a funnel shift", Exact(shift::funnel, "L R W U32 S32 U64 S64 HI");
    BFE | BFI: Alu, "a bit-field operation", Function(logic::bit_field);
    SGXT: Alu, "an extension", Exact(shift::extend, "U32 W");
    BMSK: Alu, "a bit mask", Exact(shift::mask, "W");
    PRMT: Alu, "a permutation of bytes", Exact(logic::permute, "");
    POPC: Other, "a count of one bits", Exact(logic::of_bits, "");
    FLO: Other, "a search for the leading one", Exact(logic::of_bits, "U32 SH");
    BREV: Other, "a bit reversal", Exact(logic::of_bits, "");
    ISETP: Alu, "an integer comparison", Exact(compare::compare, COMPARISON);
    ISET: Alu, "an integer comparison", Function(compare::compare);
    CSETP: Alu, "a test of the flags", Function(compare::test_flags);
    SEL | FSEL: Alu, "a selection", Exact(compare::select, "64");
    ICMP | FCMP: Alu, "a selection", Function(compare::select_by_sign);
    P2R: Alu, "a copy of predicates to a register", Exact(logic::pack_predicates, "B1 B2 B3");
    R2P: Alu, "a copy of a register to predicates", Exact(logic::unpack_predicates, "");
    R2A: Other, "a move to an address register", Template("$1 << $2");

    FADD | FMUL: Other, "single-precision float", Function(float::arithmetic);
    FFMA: Other, "single-precision float, fused: rounded once", Function(float::arithmetic);
    FMAD: Other, "single-precision float on sm_1x, not fused: the product is truncated", Function(float::arithmetic);
    DADD | DMUL: Other, "double precision", Function(float::arithmetic);
    DFMA: Other, "double precision, fused: rounded once", Function(float::arithmetic);
    HADD2 | HMUL2: Other, "two half-precision floats", Function(float::arithmetic);
    HFMA2: Other, "two half-precision floats, fused", Exact(float::half_multiply_add, "MMA");
    FSETP | FSET | DSETP | DSET | HSETP2 | HSET2: Other, "a floating-point comparison", Function(compare::compare);
    MUFU | RCP | RSQ | EX2 | LG2 | SIN | COS: Other, "an approximate function", Function(float::function);
    I2F | I2FP | F2I | F2F | I2I: Other, "a conversion", Function(float::convert);
    F2FP: Other, "a conversion of two floats", Function(float::pack);
    FRND: Other, "a rounding", Template("$1 rounded to a whole number");
    RRO: Other, "a reduction of range", Template("$1, reduced to the range of the next function");
    FCHK: Other, "checks whether a division needs the slow path", Title;

    IMMA: Other, "a matrix multiply-add across the warp", Function(matrix::product);
    HMMA | DMMA | BMMA | QMMA: Other, "a matrix multiply-add across the warp", Title;
    IGMMA: Other, "starts a matrix multiply-add across four warps", Function(matrix::warpgroup_product);
    HGMMA | QGMMA | BGMMA: Other, "starts a matrix multiply-add across four warps", Title;
    WARPGROUP: Other, "orders the matrix multiplies of four warps with other work", Title;
    LDSM: Other, "a load of matrices from shared memory", Function(matrix::load);
    STSM: Other, "a store of matrices to shared memory", Function(matrix::store);
    MOVM: Other, "a move of a matrix", Template("$1, as a matrix of 8 by 8 halfwords across the warp");

    LDG | GLD: Other, "a load from global memory", Exact(memory::load, ACCESS);
    LD: Other, "a load from generic memory", Exact(memory::load, ACCESS);
    LDS | G2R: Other, "a load from shared memory", Function(memory::load);
    LDL | LLD: LocalLoad, "a load from local memory", Exact(memory::load, ACCESS);
    LDC: Other, "a load from constant memory", Exact(memory::load, ACCESS);
    STG | GST: Other, "a store to global memory", Exact(memory::store, ACCESS);
    ST: Other, "a store to generic memory", Exact(memory::store, ACCESS);
    STS | R2G: Other, "a store to shared memory", Function(memory::store);
    STL | LST: LocalStore, "a store to local memory", Exact(memory::store, ACCESS);
    RED | REDG | ATOM | ATOMG: Other, "an atomic operation on global memory", Function(memory::atomic);
    ATOMS: Other, "an atomic operation on shared memory", Function(memory::atomic);
    LDGSTS: Other, "starts a copy to shared memory from global memory", Function(memory::copy);
    QSPC: Other, "a test of an address's space", Function(memory::test_space);
    MEMBAR | FENCE: Other, "orders this thread's memory accesses", Title;
    CCTL | CCTLL: Other, "controls the cache", Title;
    TEX | TEXS | TLD | TLDS | TLD4: Other, "a load through the texture unit", Title;

    BRA | JMP: Other, "jumps to", Exact(control::jump, "U");
    BRX | JMX: Other, "jumps to an address in a register", Title;
    CAL | CALL | JCAL: Other, "calls", Exact(control::jump, "REL ABS NOINC");
    RET: Other, "returns", Exact(control::go_back, "REL ABS NODEC");
    EXIT: Other, "ends the thread", Exact(control::exit, "");
    BPT | TRAP: Other, "stops the kernel", Title;
    SSY | BSSY: Other, "lanes that diverge from here will join again at", Exact(control::with_target, "RECONVERGENT RELIABLE");
    SYNC | BSYNC: Other, "waits for the lanes that diverged", Exact(control::effect, "RECONVERGENT RELIABLE");
    PBK: Other, "the next BRK will go to", Function(control::with_target);
    PCNT: Other, "the next CONT will go to", Function(control::with_target);
    BRK: Other, "leaves a loop", Title;
    BREAK: Other, "no longer holds up the lanes that wait to join", Exact(control::effect, "RELIABLE");
    CONT: Other, "continues a loop", Title;
    BMOV: Other, "saves or restores the state of divergence", Exact(control::move_barrier, "32 CLEAR");
    BAR: Other, "a barrier for the threads of the block", Function(control::effect);
    B2R: Other, "a read of a barrier's state", Function(control::barrier_result);
    WARPSYNC: Other, "waits for the other lanes of the warp", Exact(control::effect, "ALL");
    ENDCOLLECTIVE: Other, "ends a step that the lanes take together", Title;
    DEPBAR | TEXDEPBAR | LDGDEPBAR | ERRBAR | CGAERRBAR: Other, "waits for earlier operations to finish", Title;
    SHFL: Other, "a shuffle between lanes", Function(control::shuffle);
    VOTE: Other, "a vote among lanes", Function(control::vote);
    REDUX | CREDUX: Other, "a reduction over lanes", Function(control::reduce);
    MATCH: Other, "a search for lanes with the same value", Function(control::matching_lanes);
    YIELD | NANOSLEEP: Other, "lets other threads run", Exact(control::effect, "");
    NOP: Other, "does nothing", Exact(control::effect, "");
};
