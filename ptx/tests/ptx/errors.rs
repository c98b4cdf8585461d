use std::sync::Mutex;

use carry_chain_ptx::emulator::ErrorKind::{self, *};
use carry_chain_ptx::emulator::{Argument, Buffer, Kernel, Launch, Notice, Options};

use crate::{module, run, run_with};

const FUNCTIONS: &str = ".func f() { ret; } .func again() { call again; } .extern .func elsewhere(); \
    .func reads() { .reg .u32 r; addc.u32 r, 0, 0; } .func sets() { .reg .u32 r; add.cc.u32 r, 0, 0; } \
    .const .u32 fixed = 1;";

#[track_caller]
fn check(body: &str, kind: ErrorKind, line: u32, words: &str) {
    let options = Options {
        step_limit: Some(10_000),
        ..Options::default()
    };
    let error = run_with(&module(FUNCTIONS, body), Launch::linear(3, 64), options).unwrap_err();
    assert_eq!((error.kind, error.line), (kind, Some(line)), "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

#[test]
fn unknown_instructions_are_refused_by_name_when_reached() {
    check("fma.rn.f32 d, a, a, a;", Unsupported, 2, "`fma.rn.f32`");
    check("add.f32 d, a, a;", Unsupported, 2, "`add.f32`");
    check("min.relu.s32 d, a, a;", Unsupported, 2, "`min.relu.s32`");
    check("mov.u32 d, %clock;", Unsupported, 2, "`%clock`");
    check("call elsewhere;", Unsupported, 2, "`elsewhere`");
    check("call again;", Unsupported, 1, "recursive");
    assert_eq!(
        run(1, "mov.u32 d, 5; bra over; frobnicate.u32 d; over:").unwrap(),
        [5]
    );
}

#[test]
fn malformed_instructions_are_refused_even_if_never_reached() {
    check("ret; add.u32 d, a;", Invalid, 2, "takes 3 operands, not 2");
    check(
        "ret; add.u32 d, a, nothing;",
        Invalid,
        2,
        "`nothing` is not declared",
    );
    check(
        "ret; { .reg .u32 z; } mov.u32 z, 0;",
        Invalid,
        2,
        "`z` is not declared",
    );
    check(
        "ret; add.u32 d, a, x;",
        Invalid,
        2,
        "`x` is a 64-bit register",
    );
    check("ret; bra nowhere;", Invalid, 2, "no label `nowhere`");
    check(
        ".local .b8 big[0xffffffffffff]; mov.u64 x, big;",
        Invalid,
        2,
        "past its limit",
    );
    check(
        ".shared .b8 big[49153]; mov.u64 x, big;",
        Invalid,
        2,
        "past its limit",
    );
}

#[test]
fn an_unset_flag_is_reported() {
    check(
        "add.u32 c, a, a;\naddc.u32 d, 0, 0;",
        UnsetFlag,
        3,
        "carry flag",
    );
    check(
        "add.cc.u32 c, a, a; call f;\nsubc.u32 d, 0, 0;",
        UnsetFlag,
        3,
        "call",
    );
    check("call sets;\nmadc.lo.u32 d, 0, 0, 0;", UnsetFlag, 3, "call");
    check("add.cc.u32 c, a, a; call reads;", UnsetFlag, 1, "call");
    check(
        "setp.ne.u32 p, t, 70; @p add.cc.u32 c, a, a; addc.u32 d, 0, 0;",
        UnsetFlag,
        2,
        "(block 1, thread 6)",
    );
}

#[test]
fn an_unset_register_is_reported_where_it_was_first_read() {
    check("add.u32 d, a, c;", UnsetRegister, 2, "register `c`");
    check(
        "mov.u32 a, c;\nmov.u32 d, a;",
        UnsetRegister,
        2,
        "`c` is read, but nothing has set it, and line 4 uses",
    );
    check("@p mov.u32 d, 0;", UnsetRegister, 2, "`p`");
    check(
        "setp.ne.u32 p, t, 9; selp.u32 d, 0, c, p;",
        UnsetRegister,
        2,
        "thread 9",
    );
    check(
        ".local .u32 w[2]; st.local.u32 [w], 1; ld.local.u32 d, [w+4];",
        UnsetRegister,
        2,
        "byte 4 of `w`",
    );
    check("div.u32 d, 1, t;", UnsetRegister, 2, "division by zero");
    check(
        "setp.eq.u32 p, t, 0; @p ret; shfl.sync.idx.b32 d, t, 0, 31, -1;",
        UnsetRegister,
        2,
        "does not take part",
    );
    assert_eq!(
        run(1, "mov.u32 a, c; setp.eq.u32 p, t, 0; selp.u32 d, 3, a, p;").unwrap(),
        [3]
    );
}

#[test]
fn bad_accesses_are_reported() {
    check(
        "ld.global.u32 d, [out+4];",
        OutOfBounds,
        2,
        "offset 768 of `output` is out of bounds: it has 768 bytes (block 2, thread 63)",
    );
    check(
        "st.u32 [out+-4], t;",
        OutOfBounds,
        2,
        "offset -4 of `output`",
    );
    check("ld.u32 d, [0];", OutOfBounds, 2, "at 0x0");
    check("ld.global.v2.u32 {c, d}, [out];", Misaligned, 2, "thread 1");
    check(
        ".shared .u32 s[4]; st.shared.u32 [s+16], t;",
        OutOfBounds,
        2,
        "`s`",
    );
    check(
        ".shared .u32 s[4]; st.shared.v2.u32 [s], {t, t};",
        Misaligned,
        2,
        "`s`",
    );
    check(
        ".local .u32 w[4]; st.local.u8 [w+16], t;",
        OutOfBounds,
        2,
        "`w`",
    );
    check("ld.param.u32 d, [output+8];", OutOfBounds, 2, "`output`");
    check(
        "cvta.const.u64 x, fixed; st.u32 [x], t;",
        OutOfBounds,
        2,
        "only be read",
    );
}

#[test]
fn kernels_that_cannot_end_are_stopped() {
    check("trap;", Trap, 2, "trap");
    check("spin: bra spin;", StepLimit, 2, "10000 steps");
    check(
        "setp.lt.u32 p, t, 32; selp.u32 c, 0, 1, p; bar.sync c;",
        Deadlock,
        2,
        "barrier",
    );
    check(
        "setp.lt.u32 p, t, 5; @p bar.warp.sync -1; bar.sync 0;",
        Deadlock,
        2,
        "member mask",
    );
    let apart = |first, second| {
        format!("setp.lt.u32 p, t, 5; @p bra other; {first}; ret; other: {second};")
    };
    let shuffle = "shfl.sync.up.b32 d, t, 1, 0, -1";
    check(
        &apart(shuffle, "shfl.sync.down.b32 d, t, 1, 0, -1"),
        Deadlock,
        2,
        "same mode",
    );
    check(
        &apart(shuffle, "shfl.sync.up.b32 d, t, 1, 0, 63"),
        Deadlock,
        2,
        "and mask",
    );
    check(
        &apart("vote.sync.any.pred q, p, -1", "vote.sync.all.pred q, p, -1"),
        Deadlock,
        2,
        "same mode",
    );
    let for_pascal = module("", &apart(shuffle, shuffle)).replace("sm_75", "sm_61");
    let error = run_with(&for_pascal, Launch::linear(1, 32), Options::default()).unwrap_err();
    assert!(error.message.contains("sm_70"), "{error}");
    // With no limit, an error in one block must still stop those after it.
    let ptx = module("", "setp.eq.u32 p, t, 0; @p trap; spin: @!p bra spin;");
    assert_eq!(
        run_with(&ptx, Launch::linear(9, 1), Options::default())
            .unwrap_err()
            .kind,
        Trap
    );
}

#[test]
fn a_loop_with_no_way_out_is_stopped_without_a_limit() {
    for body in [
        "\nspin: bra spin;",
        "spin: add.u32 t, t, 1; setp.eq.u32 p, t, 9; @p bra over; st.u32 [out], t;\nover: bra spin;",
        "spin: bar.sync 0;\nbra spin;",
    ] {
        let error = run(64, body).unwrap_err();
        assert_eq!((error.kind, error.line), (StepLimit, Some(3)), "{error}");
        assert!(error.message.contains("endless"), "{error}");
    }
}

#[test]
fn a_long_loop_is_reported_once_and_goes_on() {
    static REPORTS: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let options = Options {
        notice: Some(Notice {
            steps: 1000,
            report: |error| REPORTS.lock().unwrap().push(error.to_string()),
        }),
        ..Options::default()
    };
    let body = "mov.u32 d, 0; top: add.u32 d, d, 1; setp.lt.u32 p, d, 50000; @p bra top;";
    let answers = run_with(&module("", body), Launch::linear(2, 1), options);
    assert_eq!(answers.unwrap(), [50_000; 2]);
    let reports = REPORTS.lock().unwrap();
    assert_eq!(reports.len(), 1);
    assert!(reports[0].starts_with("PTX line 2: the kernel is still running after 1000 steps"));
}

#[test]
fn bad_launches_are_refused() {
    let ptx = ".entry k(.param .u32 n) .maxntid 64 { }";
    assert!(
        Kernel::load(ptx, "other")
            .unwrap_err()
            .message
            .contains("[\"k\"]")
    );
    let kernel = Kernel::load(ptx, "k").unwrap();
    let refusal = |blocks, threads, arguments: &[_]| {
        kernel
            .launch(Launch::linear(blocks, threads), arguments)
            .unwrap_err()
            .message
    };
    assert_eq!(
        refusal(1, 1, &[]),
        "the kernel takes 1 arguments, but got 0"
    );
    assert_eq!(
        refusal(1, 1, &[Argument::U64(0)]),
        "parameter `n` has 4 bytes, but its argument has 8"
    );
    assert!(refusal(1, 65, &[Argument::U32(0)]).contains("1 to 64 threads"));
    assert!(refusal(0, 64, &[Argument::U32(0)]).contains("a grid must have"));
    assert_eq!(Buffer::zeroed(1 << 62).unwrap_err().kind, OutOfMemory);
}
