//! The faults that ptxas 12.9 and 13.0 have after an unsigned subtraction from zero. See
//! docs/carry-flag.md. Each is written twice: as those compilers get it wrong, and as we spell it.
//!
//! Only `doctor` runs these. Generated code avoids the faults, and `flag_free` is no cure for them.

use super::probe::Question;

/// The group of the answers that a compiler may get wrong with no harm to generated code.
pub(super) const AVOIDED: &str = "sub.u32 0, x";

/// Each group, with its ways to set `%t0` to `-%a0`. The second also sets the flag.
const SPELLINGS: [(&str, [&str; 2]); 2] = [
    (AVOIDED, ["sub.u32 %t0, 0, %a0", "sub.cc.u32 %t0, 0, %a0"]),
    ("neg.s32", ["neg.s32 %t0, %a0", "sub.cc.s32 %t0, 0, %a0"]),
];

struct Case {
    name: &'static str,
    /// Computes `%r0`, from `%t0` and the other operands.
    instructions: &'static str,
    /// `%a0` to `%a3`.
    operands: [u32; 4],
    answer: u32,
}

const CASES: [Case; 3] = [
    Case {
        name: "the carry of a2 + (-a0 << 3)",
        instructions: "shl.b32 %t0, %t0, 3; add.cc.u32 %r0, %a2, %t0; addc.u32 %r0, %a3, 0;",
        operands: [0, 0, 0, 0],
        answer: 0,
    },
    Case {
        name: "a2 + the high word of (a1, -a0) << 1",
        instructions: "shf.l.wrap.b32 %t0, %t0, %a1, 1; add.u32 %r0, %a2, %t0;",
        operands: [1, 1, 0, 0],
        answer: 3,
    },
    Case {
        name: "a choice by (a1 == a2) ^ -a0",
        instructions: "xor.b32 %t1, %a1, %a2; set.eq.u32.u32 %t1, %t1, 0; xor.b32 %t1, %t1, %t0; \
                       add.u32 %r0, %a1, 1; slct.u32.s32 %r0, %a2, %r0, %t1;",
        operands: [0, 5, 5, 0],
        answer: 6,
    },
];

/// Each case after each negation, with its instructions.
pub(super) fn rows() -> Vec<(Question, String)> {
    let mut rows = Vec::new();
    for (group, negations) in SPELLINGS {
        for negation in negations {
            rows.extend(CASES.iter().map(|case| row(group, negation, case)));
        }
    }
    rows
}

fn row(group: &'static str, negation: &str, case: &Case) -> (Question, String) {
    let question = Question {
        group,
        name: format!("{} after `{}`", case.name, negation.replace('%', "")),
        operands: [bytemuck::cast(case.operands), 0, 0],
        answer: case.answer.into(),
    };
    let load = "ld.global.v4.u32 {%a0, %a1, %a2, %a3}, [%in];";
    let store = "st.global.u32 [%out], %r0;";
    (
        question,
        format!(
            "    {load}\n    {negation};\n    {}\n    {store}\n",
            case.instructions
        ),
    )
}
