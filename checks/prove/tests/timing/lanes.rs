//! Secrets that pass between threads.

use crate::{BRANCH_ON_D, carries, is_clean, judge, leaks, leaks_with};
use carry_chain_prove::Timing;

const MEMBERS: &str = "the choice of threads";
const MMA: &str = "mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {c, d}";
const WGMMA: &str = "wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 {a, b, c, d}";

fn shuffle(destination: &str, source: &str) -> String {
    format!("shfl.sync.bfly.b32 {destination}, {source}, 16, 31, -1;")
}

#[test]
fn exchanges_carry_a_secret() {
    carries(&shuffle("d", "$"));
    carries("shfl.sync.idx.b32 d, lane, $, 31, -1;");
    carries("setp.eq.u32 p, $, 0; vote.sync.ballot.b32 d, !p, -1;");
    carries("redux.sync.add.u32 d, $, -1;");
    carries("setp.eq.u32 p, $, 0; bar.red.popc.u32 d, 0, p;");
    carries("movmatrix.sync.aligned.m8n8.trans.b16 d, $;");
    carries(&format!("{MMA}, {{open}}, {{$}}, {{0, 0}};"));
    carries(
        "stmatrix.sync.aligned.m8n8.x1.shared.b16 [tile], {$}; \
         ldmatrix.sync.aligned.m8n8.x1.shared.b16 {d}, [tile];",
    );
}

#[test]
fn a_warpgroups_product_reads_shared_memory() {
    let product = format!("{WGMMA}, {{open, open, open, open}}, x, 0;");
    leaks(&format!("cvt.u64.u32 x, $;\n{product}"), "this descriptor");
    let body = format!("st.shared.u32 [tile], key; mov.u64 x, 0; {product} {BRANCH_ON_D}");
    assert!(matches!(judge("", &body), Timing::Leaks(_)));
}

#[test]
fn a_secret_may_not_choose_who_waits() {
    for body in [
        "shfl.sync.idx.b32 a, open, 0, 31, $;",
        "vote.sync.any.pred p, low, $;",
        "redux.sync.add.u32 a, open, $;",
        "bar.warp.sync $;",
        "bar.sync $;",
        "barrier.arrive 0, $;",
        "bar.red.popc.u32 a, $, low;",
        "barrier.red.or.pred p, 0, $, low;",
    ] {
        leaks(body, MEMBERS);
    }
    for guarded in [&shuffle("a", "open"), "bar.sync 0;", "membar.gl;"] {
        leaks(&format!("setp.eq.u32 p, $, 0;\n@p {guarded}"), "this guard");
    }
}

#[test]
fn exchanges_meet_across_branches() {
    let (gives, takes) = (shuffle("a", "$"), shuffle("d", "lane"));
    for parting in [
        "mov.pred p, low;",
        "setp.eq.u32 p, open, 0;",
        "mov.u32 i, 0; @low mov.u32 i, 1; setp.eq.u32 p, i, 0;",
        "mov.u32 i, 0; @low bra same; mov.u32 i, 1; same: setp.eq.u32 p, i, 0;",
        "add.cc.u32 i, lane, -16; addc.u32 i, 0, 0; setp.eq.u32 p, i, 0;",
        "shfl.sync.idx.b32 i, lane, 0, 0x101f, -1; setp.eq.u32 p, i, 0;",
    ] {
        carries(&format!(
            "{parting} @p bra here; {gives} bra end; here: {takes}"
        ));
    }
    carries(&format!("@low {gives} @!low {takes}"));
    // Lanes that skip one exchange, or leave a loop early, are one ahead from then on.
    let skip = shuffle("b", "lane");
    carries(&format!("@low bra on; {skip} on: {gives} {takes}"));
    carries(&format!(
        "mov.u32 i, 0; top: {skip} add.u32 i, i, 1; setp.lt.u32 p, i, lane; @p bra top; {gives} {takes}"
    ));
    carries(&format!(
        "selp.u32 i, 0xffff, -1, low; shfl.sync.bfly.b32 b, lane, 1, 31, i; {gives} {takes}"
    ));
    carries(
        "setp.eq.u32 p, $, 0; @low bra here; vote.sync.ballot.b32 a, p, -1; bra end; \
         here: vote.sync.ballot.b32 d, low, -1;",
    );
    carries("setp.eq.u32 p, $, 0; bar.red.popc.u32 a, 0, p; bar.red.popc.u32 d, 0, low;");
    let function = format!(".func give(.reg .u32 v) {{ {} ret; }}", shuffle("v", "v"));
    let body = format!("@low call give, ($); {takes} {BRANCH_ON_D}");
    leaks_with(&function, &body, "this branch");
}

#[test]
fn exchanges_in_functions_meet_if_only_some_lanes_call() {
    let takes = format!("{} {BRANCH_ON_D}", shuffle("d", "lane"));
    let functions = format!(
        ".func give(.reg .u32 v) {{ {gives} ret; }} \
         .func pass_on(.reg .u32 v) {{ call give, (v); ret; }} \
         .func unless_low(.reg .u32 v) {{ .reg .pred p; setp.lt.u32 p, %laneid, 16; @p ret; {gives} ret; }}",
        gives = shuffle("v", "v")
    );
    for calls in [
        "@low call pass_on, ($);",
        "@low bra on; call give, ($); on:",
        "@low bra on; call pass_on, ($); on:",
        "call unless_low, ($);",
        "mov.u32 i, 0; top: call give, ($); add.u32 i, i, 1; setp.lt.u32 p, i, lane; @p bra top;",
    ] {
        leaks_with(&functions, &format!("{calls} {takes}"), "this branch");
    }
    for calls in ["call give, (key);", "@low ret; call pass_on, (key);"] {
        let found = judge(&functions, &format!("{calls} {takes}"));
        assert_eq!(found, Timing::Constant, "{calls}");
    }
}

#[test]
fn exchanges_that_all_lanes_run_in_step_stay_apart() {
    let both = shuffle("a", "key") + &shuffle("d", "lane");
    is_clean(&both);
    is_clean(&format!("@low ret; {both}"));
    is_clean(&format!("@low bra end; {both}"));
    is_clean(&format!("@low bra on; st.u32 [out], key; on: {both}"));
    for count in [
        "mov.u32 c, 9;",
        "ld.param.u32 c, [count];",
        "vote.sync.ballot.b32 c, low, -1;",
        "shfl.sync.idx.b32 c, open, 0, 31, -1;",
    ] {
        is_clean(&format!(
            "{count} mov.u32 i, 0; top: {both} add.u32 i, i, 1; setp.lt.u32 p, i, c; @p bra top;"
        ));
    }
}
