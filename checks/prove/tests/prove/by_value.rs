//! Device functions that take limbs by value, and that are overloaded.

use carry_chain_prove::{Options, Verdict, prove};

/// `void add(u64* r, const u64* a, u64 b)`, and a namesake with one parameter.
const OVERLOADS: &str = "
.version 6.0
.target sm_50
.address_size 64
.visible .func _Z3addPm(.param .b64 r) { ret; }
.visible .func _Z3addPmPKmm(.param .b64 r, .param .b64 a, .param .b64 b) {
    .reg .b64 %out, %in, %x, %y;
    ld.param.u64 %out, [r];
    ld.param.u64 %in, [a];
    ld.param.u64 %y, [b];
    ld.u64 %x, [%in];
    add.u64 %x, %x, %y;
    st.u64 [%out], %x;
    ret;
}";

#[test]
fn the_overload_that_fits_is_judged_with_its_own_way_of_passing() {
    let spec = carry_chain_syntax::parse("a + b over 1 u64 limbs").unwrap();
    let judge = |ptx: &str| {
        let options = Options {
            function: Some("add"),
            ..Options::default()
        };
        prove(&spec, ptx, options).unwrap().verdict
    };
    assert!(matches!(judge(OVERLOADS), Verdict::Proved(_)));
    let halves = "{ .reg .b32 %l, %h; ld.param.v2.u32 {%l, %h}, [b]; mov.b64 %y, {%l, %h}; }";
    let in_halves = judge(&OVERLOADS.replace("ld.param.u64 %y, [b];", halves));
    assert!(matches!(in_halves, Verdict::Proved(_)), "{in_halves:?}");
    let passed_on = OVERLOADS
        .replace("add.u64 %x, %x, %y;", "call (%x), sum, (%x, %y);")
        .replacen(
            ".visible",
            ".func (.reg .b64 s) sum(.reg .b64 u, .reg .b64 v) { add.u64 s, u, v; ret; } .visible",
            1,
        );
    assert!(matches!(judge(&passed_on), Verdict::Proved(_)));
    let wrong = judge(&OVERLOADS.replace("add.u64", "sub.u64"));
    assert!(matches!(wrong, Verdict::Wrong(_)), "{wrong:?}");
}
