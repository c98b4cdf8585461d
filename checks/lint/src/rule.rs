//! The kinds of finding: their names, what can go wrong, and the fix.

use crate::Language;

/// A kind of finding. docs/lint.md has an example of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "`danger` describes each")]
pub enum Rule {
    NoProducer,
    MissingCc,
    MixedFlag,
    FlagAcrossCall,
    FlagAcrossLoop,
    FlagAcrossStatements,
    VolatileChain,
    BorrowMask,
    EarlyClobber,
    OutputRead,
    OutputUnwritten,
    OperandNumber,
    UnscopedName,
    NotAnalysed,
    UnknownRule,
    Undecided,
    UnsetOperand,
}

impl Rule {
    /// Each rule with the name that is printed and that silences it.
    pub const ALL: [(Self, &'static str); 17] = [
        (Self::NoProducer, "no-producer"),
        (Self::MissingCc, "missing-cc"),
        (Self::MixedFlag, "mixed-flag"),
        (Self::FlagAcrossCall, "flag-across-call"),
        (Self::FlagAcrossLoop, "flag-across-loop"),
        (Self::FlagAcrossStatements, "flag-across-statements"),
        (Self::VolatileChain, "volatile-chain"),
        (Self::BorrowMask, "borrow-mask"),
        (Self::EarlyClobber, "early-clobber"),
        (Self::OutputRead, "output-read"),
        (Self::OutputUnwritten, "output-unwritten"),
        (Self::OperandNumber, "operand-number"),
        (Self::UnscopedName, "unscoped-name"),
        (Self::NotAnalysed, "not-analysed"),
        (Self::UnknownRule, "unknown-rule"),
        (Self::Undecided, "undecided"),
        (Self::UnsetOperand, "unset-operand"),
    ];

    /// As in [`Self::ALL`].
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    /// What it finds.
    pub fn summary(self) -> &'static str {
        match self {
            Self::NoProducer => "The carry flag is read where nothing has set it",
            Self::MissingCc => "A link in a chain does not pass the flag on",
            Self::MixedFlag => "A sum's flag is read by a difference, or the reverse",
            Self::FlagAcrossCall => "The carry flag must survive a call",
            Self::FlagAcrossLoop => "The carry flag must survive a loop's back edge",
            Self::FlagAcrossStatements => "The carry flag crosses a statement that is not volatile",
            Self::VolatileChain => "Chains run over volatile statements",
            Self::BorrowMask => "A captured borrow is subtracted as though it were 1",
            Self::EarlyClobber => "An output is written before an input's last read",
            Self::OutputRead => "A write-only output is read",
            Self::OutputUnwritten => "A write-only output is not always written",
            Self::OperandNumber => "An operand is missing or unused, or an input is written",
            Self::UnscopedName => "A register or label is declared outside braces",
            Self::NotAnalysed => "The linter could not follow this code",
            Self::UnknownRule => "A comment silences no rule",
            Self::Undecided => "The source alone does not show whether the flag is right",
            Self::UnsetOperand => "An operand is read before it has a value",
        }
    }

    /// What can go wrong.
    pub fn danger(self) -> &'static str {
        match self {
            Self::NoProducer => "the flag's value is undefined, or left over from another chain",
            Self::MissingCc => {
                "the carry out of this limb is lost, and the next limb takes an older flag in its place"
            }
            Self::MixedFlag => {
                "the flag is 1 after a subtraction that did not borrow, so the other family reads it inverted"
            }
            Self::FlagAcrossCall => "the carry flag does not survive a call that is not inlined",
            Self::FlagAcrossLoop => {
                "the flag is meant for straight-line code, and nothing promises that it lasts from one pass to the next"
            }
            Self::FlagAcrossStatements => {
                "the compiler knows nothing of the flag, so it may reorder, merge or delete either statement"
            }
            Self::VolatileChain => {
                "volatile statements keep their order, but the compiler may still put a call or another chain between them"
            }
            Self::BorrowMask => "a captured borrow is 0 or all ones, so subtracting it adds 1",
            Self::EarlyClobber => {
                "the compiler may give both operands one register, and the input is then overwritten before it is read"
            }
            Self::OutputRead => "a write-only operand does not start with the variable's value",
            Self::OutputUnwritten => {
                "the variable loses its old value all the same, and is left undefined"
            }
            Self::OperandNumber => {
                "an instruction then works on another value than was meant, or overwrites one that is still in use"
            }
            Self::UnscopedName => {
                "the name is declared twice when the statement is inlined or unrolled twice, and ptxas refuses that"
            }
            Self::NotAnalysed => "a fault in this code would go unreported",
            Self::UnknownRule => "the comment silences nothing",
            Self::UnsetOperand => "it holds whatever was left in the register that it is given",
            Self::Undecided => {
                "it depends on what the compiler knows and the linter does not, and may well be right"
            }
        }
    }

    /// How to mend it.
    pub fn fix(self, language: Language) -> &'static str {
        let is_rust = language == Language::Rust;
        match self {
            Self::NoProducer => {
                "start the chain with `add.cc`, `sub.cc` or `mad.lo.cc`, on every path"
            }
            Self::MissingCc => {
                "every limb but the last needs `.cc`, and every limb but the first needs `addc`, `subc` or `madc`"
            }
            Self::MixedFlag => {
                "keep a chain to one family; to change family, capture the flag in a register and re-create it"
            }
            Self::FlagAcrossCall | Self::FlagAcrossLoop => {
                "carry it in a register: `addc.u32 c, 0, 0` then `add.cc.u32 t, c, 0xffffffff` for a carry, \
                 `subc.u32 c, 0, 0` then `sub.cc.s32 t, 0, c` for a borrow"
            }
            Self::FlagAcrossStatements if is_rust => {
                "put the whole chain in one `asm!`, or let `carry_chain!` write it; at the least, remove `pure`"
            }
            Self::FlagAcrossStatements => {
                "put the whole chain in one statement, or let `carry_chain!< >` write it; at the least, write `asm volatile`"
            }
            Self::VolatileChain => {
                "put the whole chain in one statement, or lint the PTX to check what this compiler made of it"
            }
            Self::BorrowMask => {
                "re-create the flag with `sub.cc.s32 t, 0, borrow` and go on with `subc`, or subtract `borrow & 1`"
            }
            Self::EarlyClobber if is_rust => {
                "use `out` or `inout`, which never share a register with an input"
            }
            Self::EarlyClobber => {
                "write `\"=&r\"`, which never shares a register with an input; or compute into a `.reg` declared in \
                 braces, and `mov` it to the output after the last read of an input"
            }
            Self::OutputRead | Self::OutputUnwritten if is_rust => {
                "use `inout`, or write the operand first and unconditionally"
            }
            Self::OutputRead | Self::OutputUnwritten => {
                "use `\"+\"` in place of `\"=\"`, or write the operand first and unconditionally"
            }
            Self::OperandNumber if is_rust => {
                "operands count from 0 in the order written; one that is written must be `out` or `inout`"
            }
            Self::OperandNumber => {
                "operands count from %0, outputs first and then inputs; one that is written must be an output"
            }
            Self::UnscopedName if is_rust => "put the template between `{{` and `}}`",
            Self::UnscopedName => "put the template between `{` and `}`",
            Self::NotAnalysed if language == Language::Ptx => "check that ptxas accepts the file",
            Self::Undecided if language == Language::Ptx => "keep the chain in straight-line code",
            Self::NotAnalysed | Self::Undecided if is_rust => {
                "compile it to PTX with `-C debuginfo=line-tables-only`, and lint that"
            }
            Self::NotAnalysed => {
                "pass the build's `-D` and `-I`, or compile it with `nvcc -ptx -lineinfo` and lint the PTX"
            }
            Self::Undecided => "compile it with `nvcc -ptx -lineinfo`, and lint the PTX",
            Self::UnsetOperand => "give the variable a value first",
            Self::UnknownRule => {
                "use the name that a finding shows in brackets, as in `carry-chain: allow(early-clobber)`"
            }
        }
    }
}
