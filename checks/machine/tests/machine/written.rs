//! Kernels written by hand: the faults of ptxas, each instruction of PTX, and control flow.

use carry_chain_machine::{Line, Options, Verdict};
use carry_chain_testkit::expand;
use rayon::prelude::*;

use crate::{Case, assert_same, build, describe};

/// A kernel that loads the words x, y, z and w, runs `body`, and stores r and s. It also has the
/// pairs a and b of those words, `d` for a 64-bit result, t, e, p and q to spare, and `%in`.
pub fn kernel(declarations: &str, body: &str) -> Case {
    let ptx = format!(
        ".version 7.0\n.target sm_75\n.address_size 64\n{declarations}
        .visible .entry k(.param .u64 out, .param .u64 in, .param .u64 count) {{
            .reg .u32 x, y, z, w, r, s, t, %block, %threads;
            .reg .u64 a, b, d, e, %row, %count, %in, %out;
            .reg .u16 h;
            .reg .pred p, q;
            mov.u32 %block, %ctaid.x;
            mov.u32 %threads, %ntid.x;
            mov.u32 t, %tid.x;
            cvt.u64.u32 %row, t;
            mad.wide.u32 %row, %block, %threads, %row;
            ld.param.u64 %count, [count];
            setp.ge.u64 p, %row, %count;
            @p ret;
        next_row:
            ld.param.u64 %in, [in];
            mad.lo.u64 %in, %row, 16, %in;
            ld.param.u64 %out, [out];
            mad.lo.u64 %out, %row, 8, %out;
            ld.global.v4.u32 {{x, y, z, w}}, [%in];
            mov.b64 a, {{x, y}};
            mov.b64 b, {{z, w}};
            mov.u32 r, 0;
            mov.u32 s, 0;
            {body}
            st.global.v2.u32 [%out], {{r, s}};
            ret;
        }}\n"
    );
    let spec = "a over 2 limbs, a: 4".into();
    let title = body.into();
    Case { title, spec, ptx }
}

/// Each with the instruction that gives it away. `sub.s32` is the cure.
const NEGATIONS: [(&str, &str); 3] = [
    (
        "sub.u32 t, 0, x; shl.b32 t, t, 3; add.cc.u32 r, z, t; addc.u32 s, w, 0;",
        "LEA",
    ),
    (
        "sub.u32 t, 0, x; shf.l.wrap.b32 t, t, y, 1; add.u32 r, z, t;",
        "LEA.HI",
    ),
    (
        "set.eq.u32.u32 s, x, y; sub.u32 t, 0, z; xor.b32 r, s, t; mov.u32 s, 0;",
        "LOP3",
    ),
];

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_each_miscompiled_negation_is_shown_with_its_instruction() {
    let build = build::Build {
        toolkit: "cuda",
        target: 90,
    };
    let cases = NEGATIONS.map(|(body, _)| kernel("", body));
    for (verdict, (body, opcode)) in build
        .judge(&cases, Options::default())
        .iter()
        .zip(NEGATIONS)
    {
        let Verdict::Differs(difference) = verdict else {
            panic!("{body}: {}", describe(verdict));
        };
        assert_ne!(difference.found.as_ref(), Ok(&difference.expected));
        let is_named =
            matches!(&difference.lines[0], Line::Sass { text, .. } if text.contains(opcode));
        assert!(is_named, "{body}: {}", describe(verdict));
    }
    let cured = NEGATIONS.map(|(body, _)| kernel("", &body.replace("sub.u32", "sub.s32")));
    assert_same(&build::all(), &cured);
}

/// `<a b>` is each of its choices, and `~` is none.
const INSTRUCTIONS: &str = "
    <add sub min max mul.lo mul.hi>.<u32 s32> r, x, <y 0xfffffff0>;
    <add sub min max mul.lo mul.hi>.<u64 s64> d, a, b;
    mad.<lo hi>.<u32 s32> r, x, y, z;
    mad.wide.<u32 s32> d, x, y, b;
    mad.lo.u64 d, a, <b 12>, a;
    <add sub>.cc.s32 t, x, z; <addc subc>.cc.u32 r, y, w; <addc subc>.u32 s, 0, 0;
    <add sub>.cc.s64 d, a, b; addc.u64 d, d, a;
    mad.<lo hi>.cc.u32 r, x, y, z; madc.<lo hi>.cc.u32 s, x, y, w; addc.u32 r, r, 0;
    add.u64 d, a, b; <add sub>.s64 d, d, 0x123456789; add.u64 d, d, a;
    <neg.s abs.s not.b clz.b popc.b brev.b cnot.b bfind.u bfind.s bfind.shiftamt.u>32 r, x;
    <neg.s abs.s not.b>64 d, a;
    <and or xor>.b32 r, x, <y 0xff00 0x55555555>;
    <and or xor>.b64 d, a, b;
    lop3.b32 r, x, y, z, <0xca 0x17 0x96>;
    <shl.b shr.u shr.s>32 r, x, <y 5>;
    <shl.b shr.u shr.s>64 d, a, <z 5 37>;
    shf.<l r>.<wrap clamp>.b32 r, x, y, <z 9>;
    prmt.b32 r, x, y, <0x0123 0x7604 0xb830>;
    bfe.<u s>32 r, x, 5, 9;
    bfi.b32 r, x, y, 8, 12;
    setp.<eq ne lt le gt ge>.<u32 s32> p, x, y; selp.u32 r, z, w, p;
    setp.<eq ne lt le gt ge>.<u64 s64> p, a, b; selp.u64 d, a, 7, p;
    setp.lo.u32 q, z, w; setp.hs.<and or xor>.u32 p|q, x, y, <q !q>; selp.u32 r, 3, 4, p; selp.u32 s, x, y, q;
    setp.lt.s32 p, x, 0; setp.eq.u32 q, y, z; <and or xor>.pred p, p, q; not.pred p, p; @p mov.u32 r, w;
    set.lt.u32.<u32 s32> r, x, y;
    slct.u32.s32 r, x, y, z;
    cvt.<s32.s8 u32.u16 s32.s16 u32.u8> r, x;
    cvt.<s64.s32 u64.u32> d, x;
    cvt.u16.u32 h, x; add.u16 h, h, 300; mul.wide.u16 r, h, h;
    ld.global.<u8 s8 u16 s16> r, [%in+6];
    ld<~ .global .global.nc>.u64 d, [%in+8];
";

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_each_instruction_of_ptx_means_what_ptxas_and_the_emulator_take_it_to() {
    let bodies = INSTRUCTIONS.trim().lines().flat_map(expand);
    let case = |body: String| match body.contains(" d,") {
        true => kernel("", &(body + " mov.b64 {r, s}, d;")),
        false => kernel("", &body),
    };
    let cases = Vec::from_iter(bodies.map(case));
    let builds = [75, 90, 120].map(|target| build::Build {
        toolkit: "cuda",
        target,
    });
    assert_same(&builds, &cases);
}

/// Kernels with branches, loops, calls and memory of their own.
pub fn control() -> Vec<Case> {
    let table = ".const .align 4 .u32 table[4] = {2, 3, 5, 0x9e3779b9};";
    let global = table.replace(".const", ".global");
    let function = ".func (.param .b32 out) mix(.param .b32 in, .param .b64 by) {
        .reg .u32 v; .reg .u64 f; ld.param.u32 v, [in]; ld.param.u64 f, [by];
        mad.wide.u32 f, v, v, f; shr.u64 f, f, 7; cvt.u32.u64 v, f; st.param.u32 [out], v; ret; }";
    let call =
        "{ .param .b32 i; .param .b64 j; .param .b32 o; st.param.u32 [i], r; st.param.u64 [j], b;
        call (o), mix, (i, j); ld.param.u32 r, [o]; }";
    let index = "and.b32 t, x, 3; mad.wide.u32 e, t, 4, e;";
    vec![
        // A comparison that stops at the first limbs that differ.
        kernel("", "setp.ne.u32 p, y, w; setp.lt.u32 q, y, w; @p bra known; setp.lt.u32 q, x, z;
            known: @q bra kept; sub.cc.s32 x, x, z; subc.u32 y, y, w; kept: mov.u32 r, x; mov.u32 s, y;"),
        // A guarded chain, load and store.
        kernel("", "setp.gt.u32 p, x, z; @p add.cc.u32 r, x, z; @p addc.u32 s, y, w; @!p ld.global.u32 r, [%in+12];
            setp.eq.u32 q, w, 0; @q st.global.u32 [%out+4], y; @q ret;"),
        // A loop that constants end.
        kernel("", "mov.u32 t, 0; again: mad.lo.u32 r, r, y, x; xor.b32 s, s, r; add.u32 t, t, 1; setp.lt.u32 p, t, 11; @p bra again;"),
        // One with too many trips to unroll.
        kernel("", "mov.u32 t, 0; again: .pragma \"nounroll\"; mad.lo.u32 r, r, y, x; add.u32 t, t, 1; setp.lt.u32 p, t, 300; @p bra again;"),
        // One that data ends, inside another.
        kernel("", "and.b32 z, z, 7; setp.eq.u32 p, z, 0; @p bra done;
            outer: .pragma \"nounroll\"; mov.u32 t, w;
            inner: .pragma \"nounroll\"; mad.lo.cc.u32 r, r, x, t; madc.hi.u32 s, s, y, z; shr.u32 t, t, 9; setp.ne.u32 p, t, 0; @p bra inner;
            add.s32 z, z, -1; setp.ne.u32 p, z, 0; @p bra outer; done:"),
        // One that can run only twice, which ptxas unrolls for any count.
        kernel("", "shr.u32 t, x, 31; shr.u32 z, z, 31; add.u32 t, t, z; setp.eq.u32 p, t, 0; @p bra done;
            again: add.cc.u32 r, r, y; addc.u32 s, s, w; add.s32 t, t, -1; setp.ne.u32 p, t, 0; @p bra again; done:"),
        // A grid-stride loop.
        kernel("", "sub.cc.s32 r, x, z; subc.u32 s, y, w; st.global.v2.u32 [%out], {r, s};
            mov.u32 t, %nctaid.x; mad.wide.u32 %row, t, %threads, %row; setp.lt.u64 p, %row, %count; @p bra next_row; ret;"),
        kernel(table, &format!("mov.u64 e, table; {index} ld.const.u32 r, [e]; ld.const.u32 s, [table+12];")),
        kernel(&global, &format!("mov.u64 e, table; {index} ld.global.u32 r, [e];")),
        kernel("", &format!(".local .align 16 .u32 own[4]; st.local.v4.u32 [own], {{x, y, z, w}}; mov.u64 e, own; {index}
            ld.local.u32 r, [e]; st.local.u32 [e], 7; ld.local.u32 s, [own+8];")),
        // ptxas keeps this array in registers, and only the loop's count keeps the index inside it.
        kernel("", ".local .align 16 .u32 own[2]; st.local.v2.u32 [own], {x, y}; and.b32 z, z, 1;
            again: .pragma \"nounroll\"; mov.u64 e, own; mad.wide.u32 e, z, 4, e; ld.local.u32 t, [e];
            mad.lo.u32 r, r, w, t; add.s32 z, z, -1; setp.ge.s32 p, z, 0; @p bra again;"),
        // Only the loop's count keeps the index among the words that have been written.
        kernel("", ".local .align 16 .u32 own[64]; st.local.v4.u32 [own], {x, y, z, w}; and.b32 z, z, 3;
            again: .pragma \"nounroll\"; mov.u64 e, own; mad.wide.u32 e, z, 4, e; ld.local.u32 t, [e];
            mad.lo.u32 r, r, w, t; add.s32 z, z, -1; setp.ge.s32 p, z, 0; @p bra again;"),
        kernel(function, &format!("mov.u32 r, x; {call} mov.u32 s, r; setp.lt.u32 p, y, r; @p bra done; {call} done:")),
    ]
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_branches_loops_calls_and_tables_are_followed() {
    let mut builds = build::all();
    // sm_87 starts each kernel in a way of its own.
    builds.extend([87, 121].map(|target| build::Build {
        toolkit: "cuda",
        target,
    }));
    assert_same(&builds, &control());
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_what_is_not_covered_is_undecided_and_named() {
    let rows = [
        ("div.u32 r, x, y;", "`div.u32` is not covered"),
        (
            "shfl.sync.idx.b32 r, x, 0, 31, -1;",
            "`shfl.sync.idx.b32` is not covered",
        ),
        (
            "ld.global.u32 r, [%out];",
            "a result that has not been stored",
        ),
        ("st.global.u32 [%in], r;", "stores to an operand"),
        (
            "and.b32 t, x, 255; again: mad.lo.u32 r, r, y, t; add.s32 t, t, -1; setp.gt.s32 p, t, 0; @p bra again;",
            "loop",
        ),
    ];
    let build = build::Build {
        toolkit: "cuda",
        target: 90,
    };
    let options = Options {
        search_rows: 64,
        efforts: 2,
        ..Options::default()
    };
    let verdicts = build.judge(&rows.map(|(body, _)| kernel("", body)), options);
    verdicts.par_iter().zip(rows).for_each(|(verdict, (body, part))| {
        let is_named = matches!(verdict, Verdict::Undecided { reason, lines } if reason.contains(part) && !lines.is_empty());
        assert!(is_named, "{body}: {}", describe(verdict));
    });
}
