//! Where a secret must not go, and the ways by which one thread can take it there.

use crate::{BRANCH_ON_D, carries, is_clean, judge, leaks, leaks_with, parse, timing};
use carry_chain_prove::Timing;

#[test]
fn a_secret_may_not_steer_control() {
    for jump in ["bra end", "ret", "exit", "trap", "call nothing"] {
        let body = format!("setp.eq.u32 p, $, 0;\n@!p {jump};");
        leaks_with(".func nothing() { ret; }", &body, "this branch");
    }
    leaks("ways: .branchtargets end;\nbrx.idx $, ways;", "this branch");
}

#[test]
fn a_secret_may_not_choose_or_guard_an_access() {
    for access in [
        "ld.u32 a, [x]",
        "ldu.global.u32 a, [x+4]",
        "st.u32 [x], 0",
        "atom.add.u32 a, [x], 1",
        "red.add.u32 [x], 1",
        "ld.global.L2::cache_hint.u32 a, [far], x",
        "st.global.L2::cache_hint.u32 [far], 0, x",
    ] {
        let (chosen, guarded) = (
            format!("mad.wide.u32 x, $, 4, far;\n{access};"),
            format!("mov.u64 x, far; setp.eq.u32 p, $, 0;\n@p {access};"),
        );
        leaks(&chosen, "this address");
        leaks(&guarded, "this guard");
    }
}

#[test]
fn divisions_and_atomics_take_no_secret() {
    leaks("div.u32 a, $, 7;", "this division");
    leaks("rem.u32 a, 7, $;", "this division");
    leaks("setp.eq.u32 p, $, 0;\n@p div.u32 a, open, 7;", "this guard");
    leaks("atom.shared.cas.b32 a, [tile], 0, $;", "this atomic");
    leaks(
        "st.shared.u32 [tile], $;\nred.shared.max.u32 [tile], 1;",
        "this atomic",
    );
}

#[test]
fn registers_and_predicates_carry_a_secret() {
    carries("setp.eq.u32 p, $, 0; selp.u32 d, 1, 2, p;");
    carries("setp.eq.u32 p, $, 0; mov.u32 d, 0; @p mov.u32 d, 1;");
    carries("setp.eq.u32 p|q, $, 0; setp.eq.and.u32 p, open, 0, !q; selp.u32 d, 1, 2, p;");
    carries("mov.u32 d, $; @low mov.u32 d, 0;");
    carries("mov.u32 d, $; @low bra over; mov.u32 d, 0; over:");
    carries("mov.b64 x, {open, $}; mov.b64 {a, d}, x;");
    carries("mov.u32 d, $; { .reg .u32 d; mov.u32 d, 0; }");
    carries(
        ".reg .v2 .u32 v; mov.v2.u32 v, {0, 0}; mov.v2.u32 v, {$, $}; mov.u32 v.y, 0; mov.u32 d, v.x;",
    );
    is_clean("mov.u32 d, key; mov.u32 d, open;");
    is_clean("setp.eq.u32 p, key, 0; @p add.u32 key, key, 1; st.u32 [out], key; mov.u32 d, open;");
}

#[test]
fn the_flag_carries_a_secret() {
    carries("add.cc.u32 a, $, 1; addc.u32 d, 0, 0;");
    carries("sub.cc.u32 a, $, 1; subc.cc.u32 a, 0, 0; subc.u32 d, 0, 0;");
    carries("mad.lo.cc.u32 a, $, 3, 1; madc.hi.u32 d, 0, 0, 0;");
    carries("add.cc.u32 a, $, 1; @low add.cc.u32 a, 0, 0; addc.u32 d, 0, 0;");
    carries("add.cc.u32 a, 0, 0; setp.eq.u32 p, $, 0; @p add.cc.u32 a, -1, 1; addc.u32 d, 0, 0;");
    carries("add.cc.u32 a, 0, 0; top: addc.u32 d, 0, 0; add.cc.u32 a, $, 1; @low bra top;");
    is_clean("add.cc.u32 a, key, 1; add.cc.u32 a, open, 1; addc.u32 d, 0, 0;");
    for unset in ["", "add.cc.u32 a, 0, 0; call nothing;"] {
        let body = format!("{unset} addc.u32 d, 0, 0; {BRANCH_ON_D}");
        let found = judge(".func nothing() { ret; }", &body);
        assert!(matches!(found, Timing::Leaks(_)), "{body}: {found:?}");
    }
}

#[test]
fn a_loop_carries_a_secret_to_a_later_pass() {
    let start = "mov.u32 b, 0; mov.u32 c, 0; mov.u32 i, 0; st.local.u32 [own], 0; top:";
    let close = "add.u32 i, i, 1; setp.lt.u32 p, i, open; @p bra top;";
    for pass in [
        "mov.u32 d, c; mov.u32 c, b; mov.u32 b, $;",
        "ld.local.u32 d, [own]; st.local.u32 [own], c; mov.u32 c, $;",
    ] {
        carries(&format!("{start} {pass} {close}"));
    }
    is_clean(&format!(
        "{start} mov.u32 c, i; mov.u32 d, c; mov.u32 c, key; {close}"
    ));
    // The text has each use before what it reads.
    carries("bra set; use: mov.u32 d, a; bra done; set: mov.u32 a, $; bra use; done:");
    is_clean(
        "bra set; use: st.u32 [x], key; bra done; set: mov.u64 x, out; bra use; done: ld.u32 d, [opens];",
    );
}

#[test]
fn memory_carries_a_secret() {
    carries("st.local.v2.u32 [own], {0, $}; ld.local.u32 d, [own+4];");
    carries("st.shared.u32 [tile], $; bar.sync 0; ld.shared.u32 d, [tile];");
    carries("st.shared.u32 [one], $; ld.shared.u32 d, [other];");
    carries("st.u32 [far], $; ld.global.u32 d, [table];");
    carries("cvta.local.u64 x, own; st.u32 [x+4], $; ld.local.u32 d, [own+4];");
    carries("st.local.u64 [own], $s; ld.local.u64 x, [own]; ld.u32 d, [x];");
    carries("selp.u64 x, far, $s, low; ld.u32 d, [x];");
    is_clean("st.local.u32 [own], key; st.local.u32 [spare], open; ld.local.u32 d, [spare];");
    is_clean(
        "mov.u64 x, own; and.b64 x, x, -8; or.b64 x, x, 4; mad.wide.u32 x, open, 4, x; \
         sub.u64 x, x, 4; st.local.u32 [x], key; ld.u32 d, [opens];",
    );
    let stale = judge("", &format!("ld.u32 d, [out]; {BRANCH_ON_D}"));
    assert!(
        matches!(stale, Timing::Leaks(_)),
        "a result may be an operand's array"
    );
}

#[test]
fn a_pointer_of_unknown_origin_may_be_to_anything() {
    for merge in [
        "mov.u64 x, y;",
        "selp.u64 x, out, y, low;",
        "mov.u64 x, out; @low mov.u64 x, y;",
        "mov.u64 x, out; @low bra over; mov.u64 x, y; over:",
        "max.u64 x, out, y;",
        "sub.u64 x, y, out; add.u64 x, out, x;",
        "selp.u64 x, -1, 0, low; and.b64 y, y, x; not.b64 x, x; and.b64 x, out, x; or.b64 x, x, y;",
    ] {
        let body = format!(
            "ld.const.u64 y, [fixed]; {merge} st.global.u32 [x], $; ld.global.u32 d, [table]; {BRANCH_ON_D}"
        );
        leaks_with(".const .u64 fixed = table;", &body, "this branch");
    }
    let load = "st.global.u32 [table], key; ld.global.u64 y, [handle]; \
        selp.u64 x, opens, y, low; ld.global.u32 d, [x];";
    let found = judge("", &format!("{load} {BRANCH_ON_D}"));
    assert!(matches!(found, Timing::Leaks(_)), "{found:?}");
}

#[test]
fn calls_carry_a_secret() {
    let functions = ".func (.reg .u32 r) copy(.reg .u32 v) { mov.u32 r, 0; mov.u32 r, v; ret; } \
        .func (.param .u32 r) relay(.param .u32 v) { .reg .u32 t; ld.param.u32 t, [v]; \
        call (t), copy, (t); st.param.u32 [r], t; ret; } \
        .func put(.reg .u64 at, .reg .u32 v) { st.u32 [at], v; ret; } \
        .func (.reg .u32 r) swap(.reg .u32 v, .reg .u32 w) { .reg .pred again; mov.u32 r, v; \
        .reg .u32 t; mov.u32 t, %clock; setp.eq.u32 again, t, 0; @again call (r), swap, (w, v); ret; }";
    for call in [
        "call (d), copy, ($);",
        "{ .param .u32 v, r; st.param.u32 [v], $; call (r), relay, (v); ld.param.u32 d, [r]; }",
        "cvta.local.u64 x, own; call put, (x, $); ld.local.u32 d, [own];",
        "call (d), swap, (open, $);",
    ] {
        leaks_with(functions, &format!("{call} {BRANCH_ON_D}"), "this branch");
    }
    let tests = ".func test(.reg .u32 v) { .reg .pred p; setp.eq.u32 p, v, 0; @p ret; ret; }";
    leaks_with(tests, "call test, ($);", "this branch");
}

#[test]
fn a_device_function_has_secrets_by_value_too() {
    let ptx = ".version 7.0 .target sm_75 .address_size 64 \
        .func f(.param .u64 out, .param .u64 limbs, .param .u32 word) { .reg .u32 w; .reg .pred p; \
        .reg .u64 x; ld.param.u64 x, [limbs]; ld.u32 w, [x]; \
        ld.param.u32 w, [word]; setp.eq.u32 p, w, 0;\n@p ret; ret; }";
    let judge = |ty| {
        let spec = parse(&format!("a + k over 2 limbs, constant_time, k: {ty}"));
        timing(&spec, ptx, Some("f"))
    };
    assert!(
        matches!(judge("u32"), Timing::Leaks(leak) if leak.line == 2 && leak.reason.starts_with("`k`"))
    );
    assert_eq!(judge("public u32"), Timing::Constant);

    // Nothing says whether these 64 bits are `a`, or point to it.
    let spilled = "st.local.u64 [own], x; ld.local.u32 w, [own]; setp.eq.u32 p, w, 0; @p ret;";
    let ptx = ptx.replace(
        "ld.u32 w, [x];",
        &format!(".local .u64 own; ld.u32 w, [x]; {spilled}"),
    );
    let spec = parse("a + k over 2 limbs, constant_time, k: public u32");
    let found = timing(&spec, &ptx, Some("f"));
    assert!(
        matches!(&found, Timing::Undecided(left) if left.reason.contains("by value")),
        "{found:?}"
    );
}

#[test]
fn a_secret_of_64_bits_is_not_taken_for_a_pointer() {
    let spec = parse("-e over 2 limbs, constant_time");
    let judge = |body: &str| {
        let ptx = format!(
            ".version 7.0 .target sm_75 .address_size 64 .global .u8 table[256]; \
            .func (.reg .u64 same) copy(.reg .u64 given) {{ mov.u64 same, given; ret; }} \
            .func f(.param .u64 out, .param .u64 secret) {{ .reg .u64 e, t, x; .reg .u32 w; .reg .pred p; \
            .local .u64 own; ld.param.u64 e, [secret]; mov.u64 t, table; {body} ret; }}"
        );
        timing(&spec, &ptx, Some("f"))
    };
    let look_up = "and.b64 x, e, 255; add.u64 x, t, x; ld.u8 w, [x];";
    let branch = "setp.eq.u64 p, e, 0; @p ret;";
    for before in [
        "",
        "call (e), copy, (e);",
        "st.local.u64 [own], e; ld.local.u64 e, [own];",
        "add.u64 e, e, 1;",
    ] {
        for leak in [look_up, branch] {
            let found = judge(&format!("{before} {leak}"));
            assert_ne!(found, Timing::Constant, "{before} {leak}");
        }
    }
    let fresh =
        ".reg .u64 y; call (y), copy, (e); and.b64 x, y, 255; add.u64 x, t, x; ld.u8 w, [x];";
    assert!(matches!(judge(fresh), Timing::Leaks(_)));
    assert_ne!(judge("add.u64 x, t, e; ld.u8 w, [x];"), Timing::Constant);
    let by_pointer = "call (x), copy, (e); add.u64 x, x, 4; ld.u32 w, [x];";
    assert_eq!(judge(by_pointer), Timing::Constant);
}

#[test]
fn what_is_not_understood_is_refused() {
    for (body, words) in [
        ("match.any.sync.b32 d, key, -1;", "`match.any.sync.b32`"),
        ("nanosleep.u32 key;", "`nanosleep.u32`"),
        ("fns.b32 d, key, 0, 1;", "`fns.b32`"),
        ("cp.async.ca.shared.global [tile], [keys], 4;", "`cp.async"),
        ("ld.global.u32 d, table[open];", "`ld.global.u32`"),
        ("call elsewhere, (key);", "`call`"),
        (
            "form: .callprototype _ (.reg .u32 _); call far, (key), form;",
            "`call`",
        ),
        ("st.u32 [x], key;", "never set"),
    ] {
        let found = judge(
            ".extern .func elsewhere(.reg .u32 v);",
            &format!("\n{body}"),
        );
        let Timing::Undecided(left) = found else {
            panic!("{body}: {found:?}");
        };
        assert!(
            left.line == 2 && left.reason.contains(words),
            "{body}: {left:?}"
        );
    }
}

#[test]
fn the_words_of_a_parameter_are_told_apart_unless_an_access_spans_them() {
    let functions = ".func (.param .align 8 .b8 out[8]) swap(.param .align 8 .b8 in[8]) { \
        .reg .u32 x, y; ld.param.u32 x, [in]; ld.param.u32 y, [in+4]; \
        st.param.u32 [out], y; st.param.u32 [out+4], x; ret; }";
    let called = |store: &str, load: &str| {
        format!(
            "{{ .reg .u32 other; .param .align 8 .b8 given[8]; .param .align 8 .b8 got[8]; \
             {store}; call (got), swap, (given); {load}; }} {BRANCH_ON_D}"
        )
    };
    let apart = "st.param.u32 [given], $; st.param.u32 [given+4], 7";
    for (store, load) in [
        (apart, "ld.param.u32 d, [got+4]"),
        (apart, "ld.param.u8 d, [got+5]"),
        (apart, "ld.param.v2.u32 {other, d}, [got]"),
        ("st.param.v2.u32 [given], {7, $}", "ld.param.u32 d, [got]"),
        ("st.param.u8 [given+5], $", "ld.param.u32 d, [got]"),
    ] {
        leaks_with(functions, &called(store, load), "this branch");
    }
    let public = called(apart, "ld.param.u32 d, [got]").replace('$', "key");
    assert_eq!(judge(functions, &public), Timing::Constant);
}
