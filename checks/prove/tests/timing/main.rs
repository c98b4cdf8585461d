//! The check of `constant_time`: what leaks, what does not, and what is refused.

mod generated;
mod lanes;
mod leaks;

use carry_chain_prove::{Options, Timing, prove};
use carry_chain_syntax::Spec;
use std::time::Duration;

fn parse(text: &str) -> Spec {
    carry_chain_syntax::parse(text).unwrap_or_else(|errors| panic!("{text}: {errors:?}"))
}

/// The check alone, with no proof and no search.
fn timing(spec: &Spec, ptx: &str, function: Option<&str>) -> Timing {
    let options = Options {
        function,
        time_limit: Duration::ZERO,
        search_batches: 0,
        attempts: 0,
    };
    let report = prove(spec, ptx, options).unwrap_or_else(|error| panic!("{error}\n{ptx:.3000}"));
    report.timing.expect("the spec has `constant_time`")
}

/// A kernel around `body`, whose last line is the one of interest. `key` is secret and `open` is
/// public, and `keys` and `opens` point to them. `low` differs by lane, and `far` points to `table`.
fn module(functions: &str, body: &str) -> String {
    format!(
        ".version 8.4 .target sm_90a .address_size 64 .global .u32 table[64]; \
         .global .u64 handle = table; .extern .shared .align 4 .b8 one[]; \
         .extern .shared .align 4 .b8 other[]; {functions} \
         .entry k(.param .u64 result, .param .u64 first, .param .u64 second, .param .u64 count) {{ \
         .reg .u32 key, open, lane, a, b, c, d, i; .reg .u64 out, keys, opens, far, x, y; \
         .reg .pred p, q, low; .local .align 8 .u32 own[8], spare[8]; .shared .align 128 .u32 tile[64]; \
         ld.param.u64 out, [result]; ld.param.u64 keys, [first]; ld.param.u64 opens, [second]; \
         ld.u32 key, [keys]; ld.u32 open, [opens]; mov.u64 far, table; \
         mov.u32 lane, %laneid; setp.lt.u32 low, lane, 16; {body} end: ret; }}"
    )
}

fn judge(functions: &str, body: &str) -> Timing {
    let spec = parse("key + open over 1 limbs, constant_time, open: public");
    timing(&spec, &module(functions, body), None)
}

/// With `key` for each `$`, the last line of `body` leaks it at `place`. With `open`, nothing leaks.
#[track_caller]
fn leaks_with(functions: &str, body: &str, place: &str) {
    let Timing::Leaks(leak) = judge(functions, &body.replace('$', "key")) else {
        panic!("no leak was found in {body}");
    };
    let expected = format!("`key` reaches {place}");
    assert!(leak.reason.starts_with(&expected), "{body}: {leak:?}");
    assert_eq!(leak.line as usize, body.lines().count(), "{body}");
    let harmless = judge(functions, &body.replace('$', "open"));
    assert_eq!(harmless, Timing::Constant, "{body}");
}

#[track_caller]
fn leaks(body: &str, place: &str) {
    leaks_with("", body, place);
}

const BRANCH_ON_D: &str = "setp.eq.u32 q, d, 0;\n@q bra end;";

/// `body` takes `$` to `d`.
#[track_caller]
fn carries(body: &str) {
    leaks(&format!("{body} {BRANCH_ON_D}"), "this branch");
}

/// `body` leaves `d` public.
#[track_caller]
fn is_clean(body: &str) {
    let found = judge("", &format!("{body} {BRANCH_ON_D}"));
    assert_eq!(found, Timing::Constant, "{body}");
}
