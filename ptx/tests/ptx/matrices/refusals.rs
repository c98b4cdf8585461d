//! The uses of the tensor cores that the emulator refuses.

use super::{COMMIT, FENCE, Input, WAIT, emulate, module};
use carry_chain_ptx::emulator::ErrorKind::{self, *};
use carry_chain_ptx::emulator::{Error, Kernel};

#[test]
fn hopper_allows_a_large_static_table() {
    let body = ".shared .align 128 .b8 table[200000]; st.shared.u32 [table+199996], t; \
        ld.shared.u32 d0, [table+199996];";
    assert_eq!(outcome(1, body).unwrap(), [0; 4]);
    let refusal = Kernel::load(&module(body, 1).replace("sm_90a", "sm_90"), "k").unwrap_err();
    assert!(refusal.message.contains("49152 bytes"), "{refusal}");
}

const MMA: &str = "mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {d0, d1}, {r0}, {r1}, {0, 0};";
const PRODUCT: &str =
    "wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 {d0, d1, d2, d3}, {r0, r1, r2, r3}, desc, 0;";

fn outcome(threads: usize, body: &str) -> Result<Vec<u8>, Error> {
    emulate(&module(body, 1), threads, 4 * threads, &Input::all()[0])
}

#[track_caller]
pub fn check(threads: usize, body: &str, kind: ErrorKind, words: &str) {
    let error = outcome(threads, body).unwrap_err();
    assert_eq!((error.kind, error.line), (kind, Some(2)), "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

#[test]
fn an_aligned_instruction_needs_the_whole_warp() {
    check(
        40,
        MMA,
        Diverged,
        "lanes 0xffffff00 have exited or were never launched",
    );
    check(
        32,
        &format!("setp.eq.u32 p, t, 3; @p ret; {MMA}"),
        Diverged,
        "0x00000008",
    );
    check(
        32,
        &format!("setp.eq.u32 p, t, 3; @p {MMA} bar.sync 0;"),
        Diverged,
        "never reach it",
    );
    let branches = format!("setp.lt.u32 p, t, 16; @p bra other; {MMA} bra end; other: {MMA} end:");
    check(32, &branches, Diverged, "never reach it");
    let detour =
        format!("setp.lt.u32 p, t, 16; @p bra far; back: {MMA} bra end; far: bra back; end:");
    assert_eq!(outcome(32, &detour).unwrap(), outcome(32, MMA).unwrap());

    let whole = format!("{FENCE} {PRODUCT} {COMMIT} {WAIT}");
    check(96, &whole, Diverged, "warp 3 ran 0 and warp 0 ran 4");
    check(
        256,
        &format!("setp.ge.u32 p, t, 224; @p ret; {whole}"),
        Diverged,
        "warp 7 ran 0",
    );
    let shifted = |bits| format!("shr.u32 at, t, {bits}; mad.wide.u32 desc, at, 1, desc; {whole}");
    check(128, &shifted(5), Diverged, "same descriptors");
    check(
        128,
        &shifted(4),
        Diverged,
        "`desc` must be the same in every lane",
    );
    outcome(256, &shifted(7)).unwrap();
}

#[test]
fn a_wgmma_needs_its_fences_and_its_wait() {
    let store = "st.shared.u32 [base+16], 0;";
    let other = PRODUCT.replace("d3", "d4");
    for (body, words) in [
        (format!("{PRODUCT} {COMMIT} {WAIT}"), "before the first"),
        (
            format!("{FENCE} not.b32 r2, r2; {PRODUCT}"),
            "since the last `wgmma.fence`",
        ),
        (
            format!("{FENCE} mov.b32 d1, 1; {PRODUCT}"),
            "since the last `wgmma.fence`",
        ),
        (format!("{store} {FENCE} {PRODUCT}"), "`fence.proxy.async`"),
        (
            format!("{store} fence.proxy.async.global; {FENCE} {PRODUCT}"),
            "`fence.proxy.async`",
        ),
        (
            format!("{FENCE} {PRODUCT} {COMMIT} mov.b32 at, d0; {WAIT} mov.b32 d0, at;"),
            "`d0` is read before",
        ),
        (
            format!("{FENCE} {PRODUCT} {WAIT} not.b32 d0, d0;"),
            "`d0` is read before",
        ),
        (
            format!(
                "{FENCE} {PRODUCT} {COMMIT} {PRODUCT} {COMMIT} wgmma.wait_group.sync.aligned 1; not.b32 d0, d0;"
            ),
            "is read before",
        ),
        (
            format!("{FENCE} {PRODUCT} {COMMIT} mov.b32 d2, 0; {WAIT}"),
            "`d2` was written",
        ),
        (
            format!("{FENCE} {PRODUCT} {COMMIT} not.b32 r1, r1; {WAIT}"),
            "a factor",
        ),
        (
            format!("{FENCE} {PRODUCT} {COMMIT} {store} {WAIT}"),
            "a factor",
        ),
        (format!("{FENCE} {PRODUCT} {other}"), "other accumulators"),
    ] {
        check(128, &body, Race, words);
    }
    let adding = PRODUCT.replace("desc, 0", "desc, 1");
    let twice = format!("{FENCE} {PRODUCT} {adding} {adding}");
    check(128, &twice, Unsupported, "ptxas merges");
    let later = PRODUCT.replace("d0, d1, d2, d3", "d4, d5, d6, d7");
    let overlapped =
        format!("{FENCE} {PRODUCT} {COMMIT} {later} {COMMIT} wgmma.wait_group.sync.aligned 1;");
    assert_eq!(
        outcome(128, &overlapped).unwrap(),
        outcome(
            128,
            &format!("{FENCE} {PRODUCT} {COMMIT} {WAIT} {PRODUCT} {COMMIT} {WAIT}")
        )
        .unwrap()
    );
}

#[test]
fn matrices_that_are_misplaced_or_not_modelled_are_refused() {
    let load = "ldmatrix.sync.aligned.m8n8.x1";
    check(
        32,
        &format!("{load}.shared.b16 {{d0}}, [at+8];"),
        Misaligned,
        "`tile`",
    );
    check(
        32,
        &format!("{load}.shared.b16 {{d0}}, [base+16384];"),
        OutOfBounds,
        "`tile`",
    );
    check(
        32,
        &format!("{load}.b16 {{d0}}, [x];"),
        OutOfBounds,
        "must be in shared memory",
    );
    for (bits, kind, words) in [
        ("1 << 49", Unsupported, "base offset"),
        ("1 << 14", Unsupported, "reserved"),
        ("1 << 62 | 8", Unsupported, "pattern"),
        ("1020", OutOfBounds, "`tile`"),
    ] {
        check(
            128,
            &format!("add.u64 desc, desc, {bits}; {FENCE} {PRODUCT}"),
            kind,
            words,
        );
    }
    check(
        32,
        &MMA.replace("k16", "k32").replace("u8", "u4"),
        Unsupported,
        "does not know",
    );
    let for_ampere = module(FENCE, 0).replace("sm_90a", "sm_80");
    assert!(
        Kernel::load(&for_ampere, "k")
            .unwrap_err()
            .message
            .contains("sm_90a")
    );
    let for_volta = module(MMA, 0).replace("sm_90a", "sm_70");
    assert!(
        Kernel::load(&for_volta, "k")
            .unwrap_err()
            .message
            .contains("sm_75")
    );
}
