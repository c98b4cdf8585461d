//! The opcodes that are known.

use super::Class::{self, Alu, LocalLoad, LocalStore, Multiply, Other, ShortMultiply};
use super::{Explainer, compare, control, float, integer, logic, matrix, memory};
use How::{Formula, Function, Title};

#[derive(Clone, Copy)]
pub(super) enum How {
    /// Gives `None` for operands that it does not understand.
    Function(fn(&mut Explainer) -> Option<String>),
    /// What the first operand gets, in terms of the others.
    Formula(&'static str),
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

const OPCODES: &[Opcode] = opcodes! {
    MOV | MVI | MVC: Alu, "a move", Function(integer::mov);
    S2R | S2UR | CS2R | R2UR | A2R | C2R | R2C: Other, "a move between register files", Function(integer::mov);
    IADD | IADD3 | VIADD | ADA: Alu, "an integer addition", Function(integer::add);
    IMAD | IMUL: Multiply, "an integer multiplication", Function(integer::multiply);
    XMAD: ShortMultiply, "a 16-bit multiply-add", Function(integer::short_multiply);
    LEA | ISCADD: Alu, "a shift and an addition", Function(integer::shift_and_add);
    IABS: Alu, "an absolute value", Formula("|$1|");
    ISAD | VABSDIFF: Alu, "a sum of absolute differences", Formula("|$1 - $2| + $3");
    IMIN | FMIN | DMIN: Alu, "a minimum", Formula("min($1, $2)");
    IMAX | FMAX | DMAX: Alu, "a maximum", Formula("max($1, $2)");
    IMNMX | VIMNMX | FMNMX | DMNMX: Alu, "a minimum or maximum", Function(compare::minimum_or_maximum);
    VIMNMX3 | FMNMX3 | VIADDMNMX: Alu, "a minimum or maximum", Function(compare::minimum_or_maximum);
    VMNMX: Alu, "a minimum or maximum", Function(compare::video_extreme);
    IDP | IDP4A: Other, "a dot product of bytes", Function(integer::dot_product);

    LOP | LOP3: Alu, "a bitwise operation", Function(logic::bitwise);
    PLOP3 | PSETP: Alu, "logic on predicates", Function(logic::predicate_logic);
    SHL: Alu, "a left shift", Formula("$1 << $2");
    SHR: Alu, "a right shift", Formula("$1 >> $2");
    SHF: Alu, "a funnel shift", Function(logic::funnel_shift);
    BFE | BFI: Alu, "a bit-field operation", Function(logic::bit_field);
    SGXT: Alu, "an extension", Formula("the low $2 bits of $1, extended");
    BMSK: Alu, "a bit mask", Formula("a mask of $2 bits at bit $1");
    PRMT: Alu, "a permutation of bytes", Function(logic::permute);
    POPC: Other, "a count of one bits", Formula("the count of one bits in $1");
    FLO: Other, "a search for the leading one", Formula("the position of the leading one in $1");
    BREV: Other, "a bit reversal", Formula("$1 with its bits reversed");
    ISETP | ISET: Alu, "an integer comparison", Function(compare::compare);
    CSETP: Alu, "a test of the flags", Function(compare::test_flags);
    SEL | FSEL: Alu, "a selection", Formula("$3 ? $1 : $2");
    ICMP | FCMP: Alu, "a selection", Function(compare::select_by_sign);
    P2R: Alu, "a copy of predicates to a register", Formula("$2, with the predicates ($1) in the bits $3");
    R2P: Alu, "a copy of a register to predicates", Formula("the bits $2 of $1, one for each predicate");
    R2A: Other, "a move to an address register", Formula("$1 << $2");

    FADD | FMUL: Other, "single-precision float", Function(float::arithmetic);
    FFMA: Other, "single-precision float, fused: rounded once", Function(float::arithmetic);
    FMAD: Other, "single-precision float on sm_1x, not fused: the product is truncated", Function(float::arithmetic);
    DADD | DMUL: Other, "double precision", Function(float::arithmetic);
    DFMA: Other, "double precision, fused: rounded once", Function(float::arithmetic);
    HADD2 | HMUL2: Other, "two half-precision floats", Function(float::arithmetic);
    HFMA2: Other, "two half-precision floats, fused", Function(float::half_multiply_add);
    FSETP | FSET | DSETP | DSET | HSETP2 | HSET2: Other, "a floating-point comparison", Function(compare::compare);
    MUFU | RCP | RSQ | EX2 | LG2 | SIN | COS: Other, "an approximate function", Function(float::function);
    I2F | I2FP | F2I | F2F | I2I: Other, "a conversion", Function(float::convert);
    F2FP: Other, "a conversion of two floats", Function(float::pack);
    FRND: Other, "a rounding", Formula("$1 rounded to a whole number");
    RRO: Other, "a reduction of range", Formula("$1, reduced to the range of the next function");
    FCHK: Other, "checks whether a division needs the slow path", Title;

    IMMA: Other, "a matrix multiply-add across the warp", Function(matrix::product);
    HMMA | DMMA | BMMA | QMMA: Other, "a matrix multiply-add across the warp", Title;
    IGMMA: Other, "starts a matrix multiply-add across four warps", Function(matrix::warpgroup_product);
    HGMMA | QGMMA | BGMMA: Other, "starts a matrix multiply-add across four warps", Title;
    WARPGROUP: Other, "orders the matrix multiplies of four warps with other work", Title;
    LDSM: Other, "a load of matrices from shared memory", Function(matrix::load);
    STSM: Other, "a store of matrices to shared memory", Function(matrix::store);
    MOVM: Other, "a move of a matrix", Formula("$1, as a matrix of 8 by 8 halfwords across the warp");

    LDG | GLD: Other, "a load from global memory", Function(memory::load);
    LD: Other, "a load from generic memory", Function(memory::load);
    LDS | G2R: Other, "a load from shared memory", Function(memory::load);
    LDL | LLD: LocalLoad, "a load from local memory", Function(memory::load);
    LDC: Other, "a load from constant memory", Function(memory::load);
    STG | GST: Other, "a store to global memory", Function(memory::store);
    ST: Other, "a store to generic memory", Function(memory::store);
    STS | R2G: Other, "a store to shared memory", Function(memory::store);
    STL | LST: LocalStore, "a store to local memory", Function(memory::store);
    RED | REDG | ATOM | ATOMG: Other, "an atomic operation on global memory", Function(memory::atomic);
    ATOMS: Other, "an atomic operation on shared memory", Function(memory::atomic);
    LDGSTS: Other, "starts a copy to shared memory from global memory", Function(memory::copy);
    QSPC: Other, "a test of an address's space", Function(memory::test_space);
    MEMBAR | FENCE: Other, "orders this thread's memory accesses", Title;
    CCTL | CCTLL: Other, "controls the cache", Title;
    TEX | TEXS | TLD | TLDS | TLD4: Other, "a load through the texture unit", Title;

    BRA | JMP: Other, "jumps to", Function(control::with_target);
    BRX | JMX: Other, "jumps to an address in a register", Title;
    CAL | CALL | JCAL: Other, "calls", Function(control::with_target);
    RET: Other, "returns", Title;
    EXIT: Other, "ends the thread", Title;
    BPT | TRAP: Other, "stops the kernel", Title;
    SSY | BSSY: Other, "lanes that diverge from here will join again at", Function(control::with_target);
    SYNC | BSYNC: Other, "waits for the lanes that diverged", Title;
    PBK: Other, "the next BRK will go to", Function(control::with_target);
    PCNT: Other, "the next CONT will go to", Function(control::with_target);
    BRK | BREAK: Other, "leaves a loop", Title;
    CONT: Other, "continues a loop", Title;
    BMOV: Other, "saves or restores the state of divergence", Title;
    BAR: Other, "a barrier for the threads of the block", Function(control::effect);
    B2R: Other, "a read of a barrier's state", Function(control::barrier_result);
    WARPSYNC: Other, "waits for the other lanes of the warp", Function(control::effect);
    ENDCOLLECTIVE: Other, "ends a step that the lanes take together", Title;
    DEPBAR | TEXDEPBAR | LDGDEPBAR | ERRBAR | CGAERRBAR: Other, "waits for earlier operations to finish", Title;
    SHFL: Other, "a shuffle between lanes", Function(control::shuffle);
    VOTE: Other, "a vote among lanes", Function(control::vote);
    REDUX | CREDUX: Other, "a reduction over lanes", Function(control::reduce);
    MATCH: Other, "a search for lanes with the same value", Function(control::matching_lanes);
    YIELD | NANOSLEEP: Other, "lets other threads run", Function(control::effect);
    NOP: Other, "does nothing", Title;
};
