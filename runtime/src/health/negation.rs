//! The faults that ptxas 12.9 and 13.0 have after an unsigned subtraction from zero. See
//! docs/carry-flag.md. Each is written twice: as those compilers get it wrong, and as we spell it.
//!
//! Only `doctor` runs these. Generated code avoids the faults, and `flag_free` is no cure for them.

use bytemuck::{cast_slice, cast_slice_mut};

use super::probe::{Answer, Loaded};
use crate::Error;

const ENTRY: &str = "negations";

/// The group of the answers that a compiler may get wrong with no harm to generated code.
pub(super) const AVOIDED: &str = "sub.u32 0, x";

/// Each group, with its ways to set `%t` to `-%x`. The second also sets the flag.
const SPELLINGS: [(&str, [&str; 2]); 2] = [
    (AVOIDED, ["sub.u32 %t, 0, %x;", "sub.cc.u32 %t, 0, %x;"]),
    ("neg.s32", ["neg.s32 %t, %x;", "sub.cc.s32 %t, 0, %x;"]),
];

struct Case {
    name: &'static str,
    /// Computes `%r`, from `%t` and the other operands.
    instructions: &'static str,
    /// `%x`, `%y`, `%z` and `%w`.
    operands: [u32; 4],
    answer: u32,
}

const CASES: [Case; 3] = [
    Case {
        name: "the carry of z + (-x << 3)",
        instructions: "shl.b32 %t, %t, 3; add.cc.u32 %r, %z, %t; addc.u32 %r, %w, 0;",
        operands: [0, 0, 0, 0],
        answer: 0,
    },
    Case {
        name: "z + the high word of (y, -x) << 1",
        instructions: "shf.l.wrap.b32 %t, %t, %y, 1; add.u32 %r, %z, %t;",
        operands: [1, 1, 0, 0],
        answer: 3,
    },
    Case {
        name: "a choice by (y == z) ^ -x",
        instructions: "xor.b32 %m, %y, %z; set.eq.u32.u32 %m, %m, 0; xor.b32 %m, %m, %t; \
                       add.u32 %r, %y, 1; slct.u32.s32 %r, %z, %r, %m;",
        operands: [0, 5, 5, 0],
        answer: 6,
    },
];

/// Each row's group, negation and case.
fn rows() -> impl Iterator<Item = (&'static str, &'static str, &'static Case)> {
    let spellings = SPELLINGS.into_iter();
    let negations = spellings.flat_map(|(group, ways)| ways.map(|negation| (group, negation)));
    negations.flat_map(|(group, negation)| CASES.iter().map(move |case| (group, negation, case)))
}

/// A kernel for one thread. It takes a `u32` for each row's result, and four for its operands.
pub(super) fn module() -> String {
    let body = rows().enumerate().map(|(row, (_, negation, case))| {
        format!(
            "    ld.global.v4.u32 {{%x, %y, %z, %w}}, [%in+{}];
    {negation}
    {}
    st.global.u32 [%out+{}], %r;
",
            16 * row,
            case.instructions,
            4 * row
        )
    });
    format!(
        "\
.version 4.3
.target sm_50
.address_size 64

.visible .entry {ENTRY}(.param .u64 results, .param .u64 operands, .param .u64 count)
{{
    .reg .u32 %x, %y, %z, %w, %t, %m, %r;
    .reg .u64 %in, %out;
    ld.param.u64 %out, [results];
    ld.param.u64 %in, [operands];
    cvta.to.global.u64 %out, %out;
    cvta.to.global.u64 %in, %in;
{}    ret;
}}
",
        body.collect::<String>()
    )
}

pub(super) fn run(loaded: Loaded<'_>) -> Result<Vec<Answer>, Error> {
    let operands = Vec::from_iter(rows().map(|(_, _, case)| case.operands));
    let mut results = vec![0u32; operands.len()];
    // SAFETY: these are the parameters and the lengths that `module` was written for.
    unsafe { loaded.launch_once(ENTRY, cast_slice_mut(&mut results), cast_slice(&operands)) }?;
    let answers = rows()
        .zip(results)
        .map(|((group, negation, case), got)| Answer {
            group,
            chain: format!("{} after `{}`", case.name, negation.replace(['%', ';'], "")),
            got: got.into(),
            want: case.answer.into(),
        });
    Ok(answers.collect())
}
