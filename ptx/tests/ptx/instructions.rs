//! Every instruction on edge values. Rust's integers judge them here, and the GPU in `gpu.rs`.
//!
//! An instruction reads `x0` to `x3`, their low words `w0`..., their low halves `h0`..., the
//! predicate `p` and the flag. It writes `dx`, `dw`, `dh`, `dp`, `dq`, the flag, or memory at `at`.

use carry_chain_ptx::emulator::{Argument, Buffer, Kernel, Launch};
use carry_chain_testkit::{Random, expand, tools};

pub const THREADS: usize = 1024;
pub const OUTCOME_BYTES: usize = 32;

/// Four values for each thread.
pub fn inputs() -> Vec<[u64; 4]> {
    let mut random = Random::new(7);
    let mut word = move || match random.below(8) {
        0 | 1 => random.below(70) as u32,
        2 => random.pick(&[
            0x7f, 0x80, 0xff, 0x100, 0x7fff, 0x8000, 0xffff, 0x80_0000, 0x181f, 0x1c00,
        ]),
        3 | 4 => random.uniform(),
        _ => random.word(),
    };
    (0..THREADS)
        .map(|_| [(); 4].map(|()| u64::from(word()) << 32 | u64::from(word())))
        .collect()
}

pub fn input_bytes() -> Vec<u8> {
    inputs()
        .as_flattened()
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect()
}

/// A kernel that stores the outcome of each of `instructions`, a thread after a thread.
pub fn module(instructions: &[String]) -> String {
    let target = crate::least_target(&instructions.concat());
    let mut ptx = format!(
        ".version 7.0\n.target sm_{target}\n.address_size 64\n.entry k(.param .u64 output, .param .u64 input) {{
        .reg .b64 x<4>, dx, at, from; .reg .b32 w<4>, dw, t, f; .reg .b16 h<4>, dh; .reg .pred p, dp, dq;
        mov.u32 t, %tid.x; mov.u32 f, %ctaid.x; mad.lo.u32 t, f, 128, t;
        ld.param.u64 at, [output]; mad.wide.u32 at, t, {OUTCOME_BYTES}, at;
        ld.param.u64 from, [input]; mad.wide.u32 from, t, 32, from;\n"
    );
    for index in 0..4 {
        ptx += &format!(
            "ld.u64 x{index}, [from+{}]; cvt.u32.u64 w{index}, x{index}; cvt.u16.u64 h{index}, x{index};\n",
            8 * index
        );
    }
    for instruction in instructions {
        ptx += &format!(
            "mov.b64 dx, 0; mov.b32 dw, 0; mov.b16 dh, 0; mov.pred dp, 0; mov.pred dq, 0; st.u64 [at], x0;
            setp.lt.s32 p, w3, 0; add.cc.u32 f, w3, w3;
            {instruction};
            addc.u32 f, 0, 0; @dp or.b32 f, f, 2; @dq or.b32 f, f, 4;
            st.u64 [at+8], dx; st.u32 [at+16], dw; st.u16 [at+20], dh; st.u8 [at+22], f; add.u64 at, at, {};\n",
            THREADS * OUTCOME_BYTES
        );
    }
    ptx + "}"
}

pub fn emulate(instructions: &[String]) -> Vec<u8> {
    let output = Buffer::zeroed(instructions.len() * THREADS * OUTCOME_BYTES).unwrap();
    let input = Buffer::from_bytes(&input_bytes()).unwrap();
    let kernel = Kernel::load(&module(instructions), "k").unwrap();
    let arguments = [Argument::Buffer(&output), Argument::Buffer(&input)];
    kernel
        .launch(Launch::linear(THREADS as u32 / 128, 128), &arguments)
        .unwrap();
    output.to_vec()
}

/// `N` is the width, `$` a register of that width, and `W$` one of twice the width.
const PATTERNS: &[(&[u32], &str)] = &[
    (
        &[16, 32, 64],
        "<add sub min max mul.lo mul.hi>.<u s>N d$, $0, $1",
    ),
    (
        &[16, 32, 64],
        "setp.ne.uN dp, $1, 0; @dp <div rem>.<u s>N d$, $0, $1",
    ),
    (&[16, 32, 64], "<mad.lo mad.hi sad>.<u s>N d$, $0, $1, $2"),
    (&[16, 32, 64], "<neg.s abs.s not.b cnot.b mov.b>N d$, $0"),
    (&[16, 32, 64], "<and or xor>.bN d$, $0, <$1 -2>"),
    (&[16, 32, 64], "<shl.b shr.u shr.s>N d$, $0, <w1 5>"),
    (&[16, 32, 64], "setp.<eq ne lt le gt ge>.<u s>N dp, $0, $1"),
    (&[16, 32, 64], "setp.<lo ls hi hs>.uN dp|dq, $0, $1"),
    (
        &[16, 32, 64],
        "setp.lt.<and or xor>.sN dp|dq, $0, -1, <p !p>",
    ),
    (&[16, 32, 64], "set.<eq gt>.u32.<u s>N dw, $0, $1"),
    (&[16, 32, 64], "selp.bN d$, $0, $1, p"),
    (&[16, 32, 64], "slct.bN.s32 d$, $0, $1, w2"),
    (&[16, 32, 64], "cvt.<u s><8 16>.<u s><8 16> d$, $0"),
    (&[16, 32, 64], "cvt.<u s>32.<u s>N <dw dx>, $0"),
    (&[16, 32, 64], "cvt.<u s>64.<u s>N dx, $0"),
    (&[32, 64], "cvt.sat.<u s><8 16>.<u s>N dw, $0"),
    (&[32, 64], "cvt.sat.<u32.s s32.u>N dw, $0"),
    (&[16, 32], "mul.wide.<u s>N dW$, $0, $1"),
    (&[16, 32], "mad.wide.<u s>N dW$, $0, $1, W$2"),
    (
        &[32, 64],
        "<add.cc addc addc.cc sub.cc subc subc.cc>.<u s>N d$, $0, $1",
    ),
    (
        &[32, 64],
        "<mad.lo.cc mad.hi.cc madc.lo madc.hi madc.lo.cc madc.hi.cc>.<u s>N d$, $0, $1, $2",
    ),
    (
        &[32, 64],
        "<clz.b popc.b bfind.u bfind.s bfind.shiftamt.u bfind.shiftamt.s>N dw, $0",
    ),
    (&[32, 64], "brev.bN d$, $0"),
    (
        &[32, 64],
        "and.b32 t, w1, 255; and.b32 f, w2, 255; bfe.<u s>N d$, $0, t, f",
    ),
    (
        &[32, 64],
        "and.b32 t, w2, 255; and.b32 f, w3, 255; bfi.bN d$, $0, $1, t, f",
    ),
    (
        &[32, 64],
        "atom.<add.u min.u min.s max.u max.s and.b or.b xor.b exch.b>N d$, [at], $1",
    ),
    (&[32, 64], "atom.cas.bN d$, [at], <$0 $1>, $2"),
    (&[16, 32, 64], "ld.<u s><8 16> d$, [at+2]"),
    (&[16, 32, 64], "st.u<8 16> [at+2], $1"),
    (&[32], "ld.<u s>32 dx, [at+4]"),
    (&[32], "atom.<inc dec>.u32 dw, [at], w1"),
    (&[32], "<add sub>.sat.s32 dw, w0, w1"),
    (&[32], "mul24.<lo hi>.<u s>32 dw, w0, w1"),
    (&[32], "mad24.<lo hi>.<u s>32 dw, w0, w1, w2"),
    (
        &[32],
        "<mad madc>.lo.cc.u32 t, w0, w1, w2; madc.hi<~ .cc>.u32 dw, w0, w1, <w3 t>; cvt.u64.u32 dx, t",
    ),
    (
        &[32],
        "shf.<l r>.<clamp wrap>.b32 dw, w0, w1, <w2 0 7 32 40>",
    ),
    (
        &[32],
        "<dp4a dp2a.lo dp2a.hi>.<u s>32.<u s>32 dw, w0, w1, w2",
    ),
    (&[32], "lop3.b32 dw, w0, w1, w2, <0x01 0x96 0xca 0xe8 0x1b>"),
    (
        &[32],
        "prmt.b32<~ .f4e .b4e .rc8 .ecl .ecr .rc16> dw, w0, w1, w2",
    ),
    (
        &[32],
        "mov.b32 dw, {h0, h1}; mov.b64 dx, <{w0,w1} {h0,h1,h2,h3}>",
    ),
    (&[32], "mov.b64 <{dw,_} {_,dw} {_,_,dh,_} {_,_,_,dh}>, x0"),
    (&[32], "mov.b32 <{dh,_} {_,dh}>, w0"),
    (
        &[32],
        "setp.lt.s32 dq, w0, 0; <and or xor>.pred dp, p, dq; not.pred dq, dq",
    ),
    (
        &[32],
        "shfl.sync.<up down bfly idx>.b32 dw|dp, w0, <w1 3>, <w2 0 31 0x1800 0x181f>, -1",
    ),
    (&[32], "vote.sync.ballot.b32 dw, <p !p>, -1"),
    (&[32], "redux.sync.<add min max>.<u s>32 dw, w0, -1"),
    (&[32], "redux.sync.<and or xor>.b32 dw, w0, -1"),
    (
        &[32],
        "mov.u32 dw, <%laneid %lanemask_eq %lanemask_lt %lanemask_le %lanemask_gt %lanemask_ge>",
    ),
];

pub fn all() -> Vec<String> {
    let at_width = |pattern: &str, bits: u32| {
        let letter = |bits: u32| ["h", "w", "x", ""][bits.ilog2() as usize - 4];
        let texts = expand(pattern).into_iter();
        texts.map(move |text| {
            text.replace('N', &bits.to_string())
                .replace("W$", letter(2 * bits))
                .replace('$', letter(bits))
        })
    };
    let widths = |&(widths, pattern): &(&'static [u32], &'static str)| {
        widths.iter().flat_map(move |&bits| at_width(pattern, bits))
    };
    PATTERNS.iter().flat_map(widths).collect()
}

#[test]
fn every_form_runs() {
    let all = all();

    assert_eq!(emulate(&all).len(), all.len() * THREADS * OUTCOME_BYTES);
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_ptxas_accepts_every_form() {
    assert!(tools::assemble(&module(&all()), "sm_90").cubin().exists());
}

/// From `x0` to `x2`, `w0` to `w2` and the flag, to whichever of `dx`, `dw` and `dh` is written.
type Meaning = fn([u64; 3], [u32; 3], u32) -> u64;

#[rustfmt::skip]
const MEANINGS: &[(&str, Meaning)] = &[
    ("add.u16 dh, h0, h1", |_, [a, b, _], _| (a as u16).wrapping_add(b as u16).into()),
    ("subc.u64 dx, x0, x1", |[a, b, _], _, flag| a.wrapping_sub(b).wrapping_sub(1 - u64::from(flag))),
    ("neg.s64 dx, x0", |[a, ..], _, _| a.wrapping_neg()),
    ("mul.lo.u64 dx, x0, x1", |[a, b, _], _, _| a.wrapping_mul(b)),
    ("madc.hi.u64 dx, x0, x1, x2", |[a, b, c], _, flag| a.carrying_mul(b, 0).1.wrapping_add(c).wrapping_add(flag.into())),
    ("mul.hi.s64 dx, x0, x1", |[a, b, _], _, _| ((i128::from(a as i64) * i128::from(b as i64)) >> 64) as u64),
    ("mul.hi.s32 dw, w0, w1", |_, [a, b, _], _| (i64::from(a as i32) * i64::from(b as i32)) as u64 >> 32),
    ("mad.wide.s32 dx, w0, w1, x2", |[.., c], [a, b, _], _| c.wrapping_add_signed(i64::from(a as i32) * i64::from(b as i32))),
    ("mul.wide.s16 dw, h0, h1", |_, [a, b, _], _| ((i32::from(a as i16) * i32::from(b as i16)) as u32).into()),
    ("mov.b64 {t, dw}, x2; madc.lo.cc.u32 t, w0, w1, t; madc.hi.u32 dw, w0, w1, dw; mov.b64 dx, {t, dw}; mov.b32 dw, 0",
        |[.., c], [a, b, _], flag| c.wrapping_add(u64::from(a) * u64::from(b) + u64::from(flag))),
    ("or.b64 dx, x1, 1; div.s64 dx, x0, dx", |[a, b, _], _, _| (a as i64).wrapping_div(b as i64 | 1) as u64),
    ("or.b32 dw, w1, 1; rem.s32 dw, w0, dw", |_, [a, b, _], _| ((a as i32).wrapping_rem(b as i32 | 1) as u32).into()),
    ("min.s16 dh, h0, h1", |_, [a, b, _], _| ((a as i16).min(b as i16) as u16).into()),
    ("max.u64 dx, x0, x1", |[a, b, _], _, _| a.max(b)),
    ("abs.s32 dw, w0", |_, [a, ..], _| (a as i32).unsigned_abs().into()),
    ("sub.sat.s32 dw, w0, w1", |_, [a, b, _], _| ((a as i32).saturating_sub(b as i32) as u32).into()),
    ("shl.b32 dw, w0, w1", |_, [a, b, _], _| a.unbounded_shl(b).into()),
    ("shr.u64 dx, x0, w1", |[a, ..], [_, b, _], _| a.unbounded_shr(b)),
    ("shr.s32 dw, w0, w1", |_, [a, b, _], _| ((a as i32).unbounded_shr(b) as u32).into()),
    ("shr.s16 dh, h0, w1", |_, [a, b, _], _| ((a as i16).unbounded_shr(b) as u16).into()),
    ("shf.l.wrap.b32 dw, w0, w0, w1", |_, [a, b, _], _| a.rotate_left(b).into()),
    ("shf.r.clamp.b32 dw, w0, w1, w2", |_, [a, b, c], _| if c < 32 { a >> c | b.unbounded_shl(32 - c) } else { b }.into()),
    ("lop3.b32 dw, w0, w1, w2, 0xca", |_, [a, b, c], _| (a & b | !a & c).into()),
    ("prmt.b32 dw, w0, w1, 0x0123", |_, [a, ..], _| a.swap_bytes().into()),
    ("prmt.b32 dw, w0, w1, 0xcc54", |_, [_, b, _], _| (b & 0xffff | if b & 0x80 == 0 { 0 } else { 0xffff_0000 }).into()),
    ("prmt.b32.f4e dw, w0, w1, w2", |_, [a, b, c], _| (u64::from(b) << 32 | u64::from(a)) >> (c % 4 * 8) & 0xffff_ffff),
    ("dp4a.u32.s32 dw, w0, w1, w2", |_, [a, b, c], _| (0..4).fold(c, |sum, i| sum.wrapping_add_signed(i32::from(a.to_le_bytes()[i]) * i32::from(b.to_le_bytes()[i] as i8))).into()),
    ("dp2a.hi.s32.u32 dw, w0, w1, w2", |_, [a, b, c], _| c.wrapping_add_signed(i32::from(a as i16) * i32::from((b >> 16) as u8) + (a as i32 >> 16) * (b >> 24) as i32).into()),
    ("mov.b64 {t, dw}, x2; mad.lo.cc.s32 t, w0, w1, t; madc.hi.s32 dw, w0, w1, dw; mov.b64 dx, {t, dw}; mov.b32 dw, 0",
        |[.., c], [a, b, _], _| c.wrapping_add_signed(i64::from(a as i32) * i64::from(b as i32))),
    ("min.u32 dw, w0, w1", |_, [a, b, _], _| a.min(b).into()),
    ("max.s64 dx, x0, x1", |[a, b, _], _, _| (a as i64).max(b as i64) as u64),
    ("bfe.s32 dw, w0, 8, 8", |_, [a, ..], _| ((a >> 8) as i8 as u32).into()),
    ("bfe.u64 dx, x0, 60, 8", |[a, ..], _, _| a >> 60),
    ("bfi.b32 dw, w0, w1, 28, 8", |_, [a, b, _], _| (a << 28 | b & 0x0fff_ffff).into()),
    ("clz.b32 dw, w0", |_, [a, ..], _| a.leading_zeros().into()),
    ("popc.b64 dw, x0", |[a, ..], _, _| a.count_ones().into()),
    ("brev.b32 dw, w0", |_, [a, ..], _| a.reverse_bits().into()),
    ("bfind.u64 dw, x0", |[a, ..], _, _| a.checked_ilog2().unwrap_or(u32::MAX).into()),
    ("cnot.b64 dx, x0", |[a, ..], _, _| (a == 0).into()),
    ("set.le.u32.s64 dw, x0, x1", |[a, b, _], _, _| if a as i64 <= b as i64 { u32::MAX.into() } else { 0 }),
    ("setp.gt.u64 dp, x0, x1; selp.u32 dw, 1, 0, dp", |[a, b, _], _, _| (a > b).into()),
    ("setp.ne.u64 dp, x0, x1; selp.u32 dw, 1, 0, dp", |[a, b, _], _, _| (a != b).into()),
    ("setp.lt.s16 dp|dq, h0, h1; selp.u32 dw, 1, 0, dq", |_, [a, b, _], _| (a as i16 >= b as i16).into()),
    ("slct.b64.s32 dx, x0, x1, w2", |[a, b, _], [.., c], _| if c as i32 >= 0 { a } else { b }),
    ("cvt.s64.s8 dx, x0", |[a, ..], _, _| a as i8 as u64),
    ("cvt.u16.s8 dw, w0", |_, [a, ..], _| (a as i8 as u16).into()),
    ("cvt.sat.u8.s32 dw, w0", |_, [a, ..], _| (a as i32).clamp(0, 255) as u64),
    ("ld.s32 dx, [at+4]", |[a, ..], _, _| (a as i64 >> 32) as u64),
    ("mov.b64 dx, {h0, h1, h2, 0}", |[a, b, c], _, _| a & 0xffff | (b & 0xffff) << 16 | (c & 0xffff) << 32),
    ("red.min.s64 [at], x1; ld.u64 dx, [at]", |[a, b, _], _, _| (a as i64).min(b as i64) as u64),
];

#[test]
fn instructions_agree_with_rust() {
    for (instruction, meaning) in MEANINGS {
        let outcomes = emulate(&[instruction.to_string()]);
        for (&[a, b, c, last], outcome) in inputs().iter().zip(outcomes.chunks(OUTCOME_BYTES)) {
            let number = |bytes: &[u8]| {
                bytes
                    .iter()
                    .rfold(0, |sum, &byte| sum << 8 | u64::from(byte))
            };
            let result =
                number(&outcome[8..16]) | number(&outcome[16..20]) | number(&outcome[20..22]);
            let expected = meaning(
                [a, b, c],
                [a, b, c].map(|value| value as u32),
                last as u32 >> 31,
            );
            assert_eq!(result, expected, "{instruction} of {:x?}", [a, b, c, last]);
        }
    }
}
