//! Text that ptxas reads in a way of its own. Each case has the answer that ptxas gives, or is
//! refused.

use carry_chain_ptx::emulator::{ErrorKind, Launch, Options};
use carry_chain_ptx::parse;

use crate::{module, run, run_with};

/// Bodies that start with `d` at 1, and what they leave there.
#[rustfmt::skip]
pub const READ: &[(&str, u32)] = &[
    ("mov.u32 d, ((5 % 4) - 2) >> 63;", 1),
    ("mov.u32 d, -7 % 4 + (-7 / 2 << 4);", -47_i32 as u32),
    ("mov.u32 d, (~0 >> 60) + ((.s64)~0 >> 60) + (-1 < 1U) + (2 && 3) + WARP_SZ;", 47),
    ("mov.u32 d, 0x1e+010 + 0b11U;", 41),
    ("add.u32 d, d+1<<4, 1;", 18),
    (".pragma \"a\\\"; mov.u32 d, 2; //\";\n", 2),
    (".pragma \"/*\", \"//\"; mov.u32 d, 2;", 2),
    ("// \\\nmov.u32 d, 2;", 2),
    ("/* /* */ mov.u32 d, 2; // */\n", 2),
    ("/*/ mov.u32 d, 2; /*/", 1),
    ("// a\r\nmov/**/ .u32\rd,\x0c2;", 2),
    ("{ mov.u32 d, 5; .reg .u32 d; mov.u32 d, 6; }", 5),
    (".reg .u32 r<20>; mov.u32 r11, 5; { .reg .u32 r1<3>; mov.u32 r11, 6; } mov.u32 d, r11;", 6),
    (".reg .u32 r<20>; mov.u32 r11, 5; { .reg .u32 r<3>; mov.u32 r11, 6; } mov.u32 d, r11;", 6),
    (".reg .u32 r1; mov.u32 r1, 5; { .reg .u32 r<3>; mov.u32 r1, 6; } mov.u32 d, r1;", 5),
    ("bra M; L: add.u32 d, d, 16; bra N; M: { bra L; mov.u32 d, 0; L: add.u32 d, d, 2; } N:", 3),
    ("{ { bra L; } mov.u32 d, 2; } { L: } mov.u32 d, 3; L:", 1),
    ("{ T: .branchtargets L, M; U: .branchtargets M, L; brx.idx d, U; L: mov.u32 d, 2; M: }", 2),
];

/// Bodies whose second line is refused, and part of the reason.
#[rustfmt::skip]
const REFUSED: &[(&str, &str)] = &[
    ("\n.target sm_50\nxor.b32 d, d, 1;", "`.target` is not a directive"),
    ("\n.align 4 .local .u32 d;", "`.align` is not a directive"),
    ("\n.pragma \"nounroll\" mov.u32 d, 2;", "expected `;`"),
    ("\n.pragma \"a\nb\";", "never closed"),
    ("\n.branchtargets L; L:", "needs a label"),
    ("T:\n.branchtargets L<2>; L0: L1:", "expected `;`"),
    ("\n// a\rmov.u32 d, 2;", "carriage return"),
    ("\n/* \0 */", "zero byte"),
    ("\n#line 3 \"a\"", "'#' has no meaning"),
    ("\nmul .hi.u32 d, d, d;", "must touch"),
    ("\nmov.u32 d, 2;;", "expected an instruction"),
    ("\nmov.u32 d, %%laneid;", "cannot read"),
    ("L: { {\nbra L; } L: }", "more than one of the blocks"),
    ("{\nmov.u32 d, 5; d: }", "both a label and a variable"),
    ("k:\nbra k;", "something of the module"),
    ("L:\nL:", "`L` is declared twice"),
    ("\n.reg .u32 d;", "`d` is declared twice"),
    ("\n.reg .u64 output;", "`output` is declared twice"),
    (".reg .u32 r<3>;\n.reg .u32 r1;", "`r1` is declared twice"),
    (".reg .u32 r1;\n.reg .u32 r<3>;", "`r` is declared twice"),
    (".reg .u32 r<3>;\nmov.u32 r01, 6;", "another spelling of `r1`"),
    (".reg .u32 r<3>;\nmov.u32 r4294967297, 6;", "another spelling of `r1`"),
    ("\nmov.u64 x, k; .reg .u64 k;", "used before it is declared"),
    ("\n.reg .u32 %laneid;", "PTX's own names"),
    ("\n.local .u32 w<2>;", "expected `;`"),
    ("\n.reg .u32 z = 5;", "expected `;`"),
    ("\nsetp.eq.u32 p|p, d, 1;", "one register for two"),
    ("\nmov.u32 d, (0 ? 1U : -1) >> 60;", "`?:`"),
    ("\nmov.u32 d, 1 << 64;", "0 to 63 bits"),
    ("\nmov.u32 d, 0x10000000000000002;", "64 bits"),
    ("\nld.u32 d, [out+0xfffffffc];", "32 signed bits"),
    ("\nld.u32 d, [out-4];", "`+-`"),
];

/// The same for what stands outside any function.
#[rustfmt::skip]
const REFUSED_OUTSIDE: &[(&str, &str)] = &[
    ("\n.const .u32 g[2][2] = {{1}, {3, 4}};", "only the last list may be short"),
    ("\n.const .u32 g[2] = {1, 2, 3};", "does not have its shape"),
    ("\n.const .u32 g[2] = 1;", "does not have its shape"),
    (".const .u32 g = 1;\n.const .u32 g = 2;", "`g` is declared twice"),
    (".func f() { ret; }\n.func f() { trap; }", "`f` is declared twice"),
    ("\n.func f() { call g; }\n.func g() { ret; }", "`g` is used before"),
    (".entry e() .maxntid 32\n.maxntid 64 { }", "given twice"),
    ("\n.target sm_52", "must come first"),
    ("\n.section .text { .b8 1 }", "debug information"),
    (".section .debug_str {\n.entry e() { } }", "expected a label, or data"),
    ("\n.file 1 \"a\\\"b\"", "never closed"),
];

#[test]
fn odd_forms_mean_what_they_mean_to_ptxas() {
    for &(body, answer) in READ {
        assert_eq!(
            run(1, &format!("mov.u32 d, 1; {body}")),
            Ok(vec![answer]),
            "{body}"
        );
    }
}

#[test]
fn the_rest_is_refused_with_its_line() {
    let inside = REFUSED.iter().map(|row| (module("", row.0), 3, row.1));
    let outside = REFUSED_OUTSIDE.iter();
    for (ptx, line, words) in inside.chain(outside.map(|row| (module(row.0, ""), 2, row.1))) {
        let error = parse(&ptx).expect_err(&ptx);
        let is_right = error.line == line && error.message.contains(words);
        assert!(is_right, "{error}\n{ptx}");
    }
}

#[test]
fn valid_forms_with_no_meaning_here_are_read_and_not_run() {
    for body in [
        ".local .u32 w[2]; ld.local.u32 d, w[1];",
        ".reg .v2 .u32 v; mov.v2.u32 v, {5, 6}; mov.u32 v.r, 7; mov.u32 d, v.x;",
        ".reg .v2 .u32 v; mov.v2.u32 v, {5, 6}; mov.u32 d, v.z;",
        "tex.1d.v4.u32.s32 {a, b, c, d}|p, [x, {t}];",
        "vmad.s32.s32.s32 d, -a.b0, b, c;",
        "call (d), x, (a), proto; proto: .callprototype (.reg .u32 _) _ (.reg .u32 _);",
        "mov.u64 x, bytes;",
    ] {
        let ptx = module(
            ".global .u32 g; .global .u8 bytes[1] = {0xff(generic(g)+4)};",
            body,
        );
        let error = run_with(&ptx, Launch::linear(1, 1), Options::default()).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Unsupported, "{body}: {error}");
    }
}

#[test]
fn a_bound_on_threads_is_read_in_any_base() {
    let module = parse(".entry k() .reqntid 0x20, 010 { }").unwrap();
    assert_eq!(module.functions[0].directives[0].arguments, ["32", "8"]);
}
