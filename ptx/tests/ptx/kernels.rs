//! Control flow, memory and cooperation. Each case also runs on the GPU, where there is one.

use carry_chain_ptx::emulator::{Buffer, Launch, Options};
use carry_chain_testkit::tools;

use crate::{module, run_with};

pub const LAUNCH: Launch = Launch {
    grid: [3, 1, 1],
    block: [96, 1, 1],
    shared_bytes: 384,
};

pub const DECLARATIONS: &str = "
    .global .align 8 .u16 table[2][4] = {{1, 2, 3, 4}, {-5, 6}};
    .global .u64 pointer = generic(table)+8;
    .const .align 4 .b8 bytes[] = {1, 0, 0, 0, 2, 1, 0, 0};
    .const .align 16 .u32 rounds[8] = {2, 3, 5, 8, -5, 6, 7, 8};
    .extern .shared .align 4 .b8 dynamic[];
    .func (.param .b32 out) triangle(.param .b32 n) {
        .reg .u32 i, s; .reg .pred p;
        ld.param.u32 i, [n]; mov.u32 s, 0;
        next: setp.eq.u32 p, i, 0; @p bra done; add.u32 s, s, i; sub.u32 i, i, 1; bra next;
        done: st.param.u32 [out], s; ret;
    }
    .func (.reg .u32 r) twice(.reg .u64 at) { ld.u32 r, [at]; add.u32 r, r, r; ret; }";

/// A body, and the answer of each thread.
pub type Case = (&'static str, fn(u32) -> u32);

pub const CASES: &[Case] = &[
    (
        "mov.u32 d, 0; and.b32 c, t, 7; top: setp.eq.u32 p, c, 0; @p bra end;
         and.b32 a, c, 1; setp.eq.u32 q, a, 0; @q bra even; add.u32 d, d, 100; bra join;
         even: add.u32 d, d, 1; join: sub.u32 c, c, 1; bra top; end:",
        |t| (t % 8).div_ceil(2) * 100 + t % 8 / 2,
    ),
    (
        "mov.u32 d, 1; { .reg .u32 d; mov.u32 d, 2; bra L; L: } { bra L; mov.u32 d, 3; L: }",
        |_| 1,
    ),
    (
        "and.b32 c, t, 1; setp.eq.u32 p, c, 0; @p bra other;
         { .param .b32 n; .param .b32 r; st.param.b32 [n], t; call (r), triangle, (n); ld.param.b32 d, [r]; } bra end;
         other: { .param .b32 n; .param .b32 r; st.param.b32 [n], 3; call (r), triangle, (n); ld.param.b32 d, [r]; } end:",
        |t| if t % 2 == 0 { 6 } else { t * (t + 1) / 2 },
    ),
    (
        ".local .u32 w; st.local.u32 [w], t; cvta.local.u64 x, w; call (d), twice, (x);",
        |t| 2 * t,
    ),
    (
        "rem.u32 c, t, 3; cases: .branchtargets zero, one, two; brx.idx c, cases;
         zero: mov.u32 d, 7; bra end; one: mov.u32 d, 8; bra end; two: mov.u32 d, 9; end:",
        |t| 7 + t % 3,
    ),
    ("ld.global.u64 x, [pointer]; ld.s16 d, [x]; ld.global.u16 c, [table+6]; add.u32 d, d, c;", |_| u32::MAX),
    ("and.b32 c, t, 1; mov.u64 x, bytes; mad.wide.u32 x, c, 4, x; ld.const.u32 d, [x];", |t| [1, 258][t as usize % 2]),
    (
        ".local .align 16 .b8 w[16]; st.local.v4.u32 [w], {0x03020100, t, 0x0b0a0908, 0x8f8e8d8c};
         st.local.u8 [w+1], t; and.b32 c, t, 3; mov.u64 x, w; cvt.u64.u32 y, c; add.u64 x, x, y;
         ld.local.u8 d, [x]; ld.local.s8 y, [x+12]; mov.b64 {a, b}, y; add.u32 d, d, b;",
        |t| [0, t % 256, 2, 3][t as usize % 4].wrapping_sub(1),
    ),
    (
        ".local .align 16 .u32 w[8]; st.local.v4.u32 [w], {1, 2, 3, 4}; st.local.v4.u32 [w+16], {5, 6, 7, t};
         not.b32 c, t; and.b32 c, c, 3; mov.u64 x, w; mad.wide.u32 x, c, 8, x;
         ld.local.v2.u32 {a, b}, [x]; mad.lo.u32 d, a, 1000, b;",
        |t| [7000 + t, 5006, 3004, 1002][t as usize % 4],
    ),
    (
        // Neighbouring lanes point into different spaces.
        ".local .u32 w; st.local.u32 [w], 9; st.global.u32 [out], t; cvta.local.u64 x, w;
         and.b32 c, t, 1; setp.eq.u32 p, c, 0; selp.u64 x, x, out, p; ld.u32 d, [x];",
        |t| if t % 2 == 0 { 9 } else { t },
    ),
    (
        ".reg .v2 .u32 v; mov.v2.u32 v, {t, 5}; mov.v2.u32 v, {v.y, v.x}; sub.u32 d, v.y, v.x;",
        |t| t.wrapping_sub(5),
    ),
    (
        "mov.u32 c, %tid.x; mov.u32 b, dynamic; mad.lo.u32 a, c, 4, b; st.shared.u32 [a], t; bar.sync 0;
         mad.lo.u32 a, c, -4, b; ld.shared.u32 d, [a+380];",
        |t| t / 96 * 96 + 95 - t % 96,
    ),
    (
        ".shared .u64 sum; st.shared.u64 [sum], 0xffffffff; bar.sync 0; red.shared.add.u64 [sum], 0x100000001;
         bar.sync 0; cvta.shared.u64 x, sum; ld.volatile.u32 d, [x+4]; isspacep.shared p, x; @!p trap;",
        |_| 97,
    ),
    ("and.b32 c, t, 3; setp.eq.u32 p, c, 0; bar.red.popc.u32 d, 0, !p;", |_| 72),
    ("setp.eq.u32 p, t, 100; bar.red.or.pred q, 0, p; selp.u32 d, 1, 0, q;", |t| u32::from(t / 96 == 1)),
    (
        "mov.u32 d, t; mov.u32 c, 1; top: shfl.sync.up.b32 a|p, d, c, 0x1800, -1; @p add.u32 d, d, a;
         add.u32 c, c, c; setp.lt.u32 q, c, 8; @q bra top;",
        |t| (t / 8 * 8..=t).sum(),
    ),
    (
        // The odd lanes arrive late, from code that lies after the vote.
        "and.b32 c, t, 1; setp.eq.u32 p, c, 1; @p bra detour; back: vote.sync.ballot.b32 d, p, -1; bra end;
         detour: bra back; end:",
        |_| 0xaaaa_aaaa,
    ),
    (
        "and.b32 c, t, 24; shl.b32 c, 0xff, c; setp.gt.u32 p, t, 10; vote.sync.all.pred q, p, c; selp.u32 d, 1, 0, q;
         vote.sync.any.pred q, p, c; @q add.u32 d, d, 2; vote.sync.uni.pred q, p, c; @q add.u32 d, d, 4;",
        |t| [4, 2, 7][(t as usize / 8).min(2)],
    ),
    (
        "and.b32 c, t, 24; shl.b32 c, 0xff, c; redux.sync.add.u32 d, t, c;",
        |t| (t / 8 * 8..).take(8).sum(),
    ),
    (
        "sub.u32 a, t, 5; redux.sync.min.s32 b, a, -1; redux.sync.min.u32 c, a, -1; redux.sync.or.b32 d, t, -1;
         mad.lo.u32 d, b, 1000, d; mad.lo.u32 d, c, 1000000, d;",
        |t| match t / 32 * 32 {
            0 => 31u32.wrapping_sub(5000),
            first => first + 31 + (first - 5) * 1001000,
        },
    ),
    (
        ".shared .u32 s[96]; mov.u32 c, %tid.x; shl.b32 c, c, 2; mov.u32 b, s; add.u32 a, b, c; xor.b32 c, c, 4; add.u32 b, b, c;
         and.b32 c, t, 1; setp.eq.u32 p, c, 0; @p bra even;
         st.shared.u32 [a], t; bar.warp.sync -1; ld.shared.u32 d, [b]; bra end;
         even: st.shared.u32 [a], 7; bar.warp.sync -1; ld.shared.u32 d, [b]; end:",
        |t| if t % 2 == 0 { t + 1 } else { 7 },
    ),
    (
        // Each branch brings its own operands to one shuffle.
        "and.b32 c, t, 1; setp.eq.u32 p, c, 0; @p bra even;
         add.u32 a, t, 1000; shfl.sync.bfly.b32 d, a, 1, 31, -1; bra end;
         even: mul.lo.u32 b, t, 3; shfl.sync.bfly.b32 c, b, 3, 31, -1; add.u32 d, c, 5; end:",
        |t| if t % 2 == 0 { (t ^ 3) + 1005 } else { 3 * (t ^ 1) },
    ),
    (
        "and.b32 c, t, 16; setp.eq.u32 p, c, 0; @p bra low;
         and.b32 a, t, 1; setp.eq.u32 q, a, 0; vote.sync.ballot.b32 d, q, -1; bra end;
         low: vote.sync.ballot.b32 b, p, -1; not.b32 d, b; end:",
        |t| if t % 32 < 16 { 0xaaaa_0000 } else { 0x5555_ffff },
    ),
    (
        // The high lanes wait at the last shuffle, and must not be taken for partners of the first.
        "mov.u32 a, t; and.b32 c, t, 16; setp.eq.u32 p, c, 0; @p bra low;
         back: shfl.sync.bfly.b32 d, a, 16, 31, -1; bra end;
         low: shfl.sync.bfly.b32 a, t, 1, 31, 0xffff; bra back; end:",
        |t| if t % 32 < 16 { t ^ 16 } else { t ^ 17 },
    ),
    (
        "and.b32 c, t, 1; mov.u32 a, bytes; mad.lo.u32 a, c, 4, a; ld.const.u8 d, [a];",
        |t| 1 + t % 2,
    ),
    (
        "and.b32 c, t, 1; mov.u64 x, rounds; mad.wide.u32 x, c, 16, x; ld.const.v4.u32 {a, b, c, d}, [x];
         mad.lo.u32 d, a, b, d; ld.const.v2.u32 {a, b}, [rounds+24]; sub.u32 d, d, b;",
        |t| [6, 0xffff_ffe2][t as usize % 2],
    ),
    (
        "mov.u32 a, %lanemask_lt; popc.b32 a, a; mov.u32 b, %nctaid.x; mov.u32 c, %dynamic_smem_size; mad.lo.u32 d, b, c, a;",
        |t| 3 * 384 + t % 32,
    ),
];

#[test]
fn each_case_gives_its_answers() {
    for (body, answer) in CASES {
        let answers = run_with(&module(DECLARATIONS, body), LAUNCH, Options::default());
        assert_eq!(answers, Ok((0..288).map(answer).collect()), "{body}");
    }
}

#[test]
fn atomics_lose_nothing_between_host_threads() {
    let ptx = module(
        ".global .u64 n = 0xfffffff0;",
        "atom.global.add.u64 x, [n], 1; sub.u64 x, x, 0xfffffff0; cvt.u32.u64 d, x;",
    );
    let mut tickets = run_with(&ptx, Launch::linear(500, 50), Options::default()).unwrap();
    tickets.sort_unstable();
    assert!(tickets.into_iter().eq(0..25_000));
}

#[test]
fn buffers_copy_any_range() {
    let bytes: Vec<u8> = (1..=11).collect();
    for (start, end) in (0..=11).flat_map(|start| (start..=11).map(move |end| (start, end))) {
        let (buffer, mut expected) = (Buffer::zeroed(11).unwrap(), [0; 11]);
        buffer.write(start, &bytes[start..end]);
        expected[start..end].copy_from_slice(&bytes[start..end]);
        assert_eq!(buffer.to_vec(), expected);
        let mut part = vec![0; end - start];
        buffer.read(start, &mut part);
        assert_eq!(part, bytes[start..end]);
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_ptxas_accepts_each_case() {
    for (body, _) in CASES {
        assert!(
            tools::assemble(&module(DECLARATIONS, body), "sm_90")
                .cubin()
                .exists()
        );
    }
}
