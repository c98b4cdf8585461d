//! CUDA C++.

use crate::{assert_marked, findings};
use std::path::Path;

#[test]
fn the_flag_inside_a_statement() {
    assert_marked(
        "x.cu",
        r#"
__global__ void right(unsigned* x, unsigned* y) {
    asm("add.cc.u32 %0, %0, %3; addc.cc.u32 %1, %1, %4; addc.u32 %2, %2, %5;"
        : "+r"(x[0]), "+r"(x[1]), "+r"(x[2]) : "r"(y[0]), "r"(y[1]), "r"(y[2]));
}
__global__ void unset(unsigned* x) {
    asm("addc.u32 %0, %0, 0;" : "+r"(x[0])); //~ error no-producer
}
__global__ void broken(unsigned* x, unsigned* y) {
    asm("add.cc.u32 %0, %0, %3;"
        "addc.u32 %1, %1, %4;" //~ error missing-cc
        "addc.u32 %2, %2, %5;"
        : "+r"(x[0]), "+r"(x[1]), "+r"(x[2]) : "r"(y[0]), "r"(y[1]), "r"(y[2]));
}
__global__ void mixed(unsigned* x, unsigned* y) {
    asm("sub.cc.u32 %0, %0, %2;"
        "addc.u32 %1, %1, 0;" //~ error mixed-flag
        : "+r"(x[0]), "+r"(x[1]) : "r"(y[0]));
}"#,
    );
}

#[test]
fn the_flag_between_statements() {
    assert_marked(
        "x.cu",
        r#"
__device__ __noinline__ void other(unsigned* x);
__global__ void plain(unsigned* x) {
    asm("add.cc.u32 %0, %0, 1;" : "+r"(x[0]));
    asm("addc.u32 %0, %0, 0;" : "+r"(x[1])); //~ error flag-across-statements
}
__global__ void ordered(unsigned* x) {
    asm volatile("add.cc.u32 %0, %0, 1;" : "+r"(x[0]));
    asm volatile("addc.u32 %0, %0, 0;" : "+r"(x[1])); //~ note volatile-chain
}
__global__ void called(unsigned* x) {
    asm volatile("add.cc.u32 %0, %0, 1;" : "+r"(x[0]));
    other(x);
    asm volatile("addc.u32 %0, %0, 0;" : "+r"(x[1])); //~ error flag-across-call
}
__global__ void looped(unsigned* x, int count) {
    asm volatile("add.cc.u32 %0, %0, 1;" : "+r"(x[0]));
    for (int i = 1; i < count; i++)
        asm volatile("addc.cc.u32 %0, %0, 0;" : "+r"(x[i])); //~ error flag-across-loop
}
template <int N> __device__ void unrolled(unsigned* x) {
    asm volatile("add.cc.u32 %0, %0, 1;" : "+r"(x[0]));
    for (int i = 1; i < N; i++)
        asm volatile("addc.cc.u32 %0, %0, 0;" : "+r"(x[i]));
}
#define asm asm volatile
__global__ void redefined(unsigned* x) {
    asm("add.cc.u32 %0, %0, 1;" : "+r"(x[0]));
    asm("addc.u32 %0, %0, 0;" : "+r"(x[1]));
}"#,
    );
}

#[test]
fn a_captured_borrow_is_not_one() {
    assert_marked(
        "x.cu",
        r#"
__global__ void wrong(unsigned* x, unsigned* y) {
    unsigned borrow;
    asm("sub.cc.u32 %0, %0, %2; subc.u32 %1, 0, 0;" : "+r"(x[0]), "=r"(borrow) : "r"(y[0]));
    asm("sub.u32 %0, %0, %1;" : "+r"(x[1]) : "r"(borrow)); //~ warning borrow-mask
    asm("sub.cc.u32 %0, %0, %2; subc.u32 %1, %1, 0;" : "+r"(x[2]), "+r"(x[3]) : "r"(borrow)); //~ error borrow-mask
}
__global__ void recreated(unsigned* x, unsigned* y) {
    unsigned borrow;
    asm("sub.cc.u32 %0, %0, %2; subc.u32 %1, 0, 0;" : "+r"(x[0]), "=r"(borrow) : "r"(y[0]));
    asm("{ .reg .u32 t; sub.cc.u32 t, 0, %1; subc.u32 %0, %0, 0; }" : "+r"(x[1]) : "r"(borrow));
    x[2] -= borrow & 1;
}
__global__ void corrected(unsigned* x, unsigned* y) {
    unsigned low, mask;
    asm("sub.cc.u32 %0, %0, %2; subc.u32 %1, 0, 0;" : "+r"(x[0]), "=r"(low) : "r"(y[0]));
    asm("{ .reg .u32 t; sub.cc.u32 t, 0, %2; subc.cc.u32 %0, %0, 0; subc.u32 %1, 0, 0; }" : "+r"(x[1]), "=r"(mask) : "r"(low));
    asm("sub.cc.u32 %0, %0, %2; subc.u32 %1, %1, 0;" : "+r"(x[0]), "+r"(x[1]) : "r"(mask));
}"#,
    );
}

#[test]
fn operands_and_names() {
    assert_marked(
        "x.cu",
        r#"
__global__ void k(unsigned* x, unsigned a, unsigned b) {
    asm("mul.lo.u32 %0, %2, %3; mul.hi.u32 %1, %2, %3;" : "=r"(x[0]), "=r"(x[1]) : "r"(a), "r"(b)); //~ warning early-clobber
    asm("add.u32 %0, %0, %1;" : "=r"(x[2]) : "r"(a)); //~ error output-read
    asm("{ .reg .pred p; setp.eq.u32 p, %1, 0; @p mov.u32 %0, 1; }" : "=r"(x[3]) : "r"(a)); //~ error output-unwritten
    asm("{ .reg .pred p; setp.eq.u32 p, %1, 0; @p mov.u32 %0, 1; @!p mov.u32 %0, 2; }" : "=r"(x[4]) : "r"(a));
    asm("add.u32 %0, %1, %2;" : "=r"(x[5]) : "r"(a)); //~ error operand-number
    asm(".reg .u32 t; mov.u32 t, %1; mov.u32 %0, t;" : "=r"(x[6]) : "r"(a)); //~ warning unscoped-name
    asm("again: sub.u32 %0, %0, 1;" : "+r"(x[7])); //~ warning unscoped-name
}"#,
    );
}

#[test]
fn a_comment_silences_one_rule_in_one_place() {
    assert_marked(
        "x.cu",
        r#"
__global__ void k(unsigned* x, unsigned a) {
    // carry-chain: allow(output-read)
    asm("add.u32 %0, %0, %1;" : "=r"(x[0]) : "r"(a));
    asm("add.u32 %0, %0, %1;" : "=r"(x[1]) : "r"(a)); //~ error output-read
    x[2] = 0; /* carry-chain: allow(everything) */ //~ warning unknown-rule
    // asm("addc.u32 %0, %0, 0;" : "+r"(x[0]));
}"#,
    );
}

#[test]
fn what_cannot_be_analysed_is_reported() {
    let deep = format!(
        "void f() {}asm(\"addc.u32 %0, 0, 0;\" : \"=r\"(x));{}",
        "{".repeat(20_000),
        "}".repeat(20_000)
    );
    for text in [
        r#"__global__ void k(unsigned x) { asm(TEXT : "+r"(x)); }"#,
        r#"void f() { asm("addc.u32 %0, ; }"#,
        &deep,
    ] {
        let found = findings(Path::new("x.cu"), text);
        assert!(
            found
                .iter()
                .any(|finding| finding.2.ends_with("not-analysed")),
            "{text:.80}: {found:?}"
        );
    }
}

#[test]
fn macros_that_double_their_text_are_refused() {
    for body in ["x##x", "#x"] {
        let nest = format!("{}a{}", "OUTER(".repeat(40), ")".repeat(40));
        let text = format!(
            "#define INNER(x) {body}\n#define OUTER(x) INNER(x)\nvoid f() {{ asm({nest}); }} //~ error not-analysed"
        );
        assert_eq!(
            findings(Path::new("x.cu"), &text),
            crate::marked("x.cu", &text)
        );
    }
}

#[test]
fn an_operand_with_no_value_is_only_an_output() {
    // Each `<<t>>` becomes a statement that writes `t` before its last read of `x`.
    let source = r#"
__global__ void unset(unsigned x, unsigned k) {
    unsigned t, row[4], looped[4], sum;
    uint2 pair;
    <<t>>; //~ warning early-clobber
    row[0] = 0;
    <<row[1]>>; //~ warning early-clobber
    for (int i = 0; i < 4; i++) <<looped[i]>>; //~ warning early-clobber
    pair.x = 0;
    <<pair.y>>; //~ warning early-clobber
    asm("add.u32 %0, %0, %1;" : "+r"(sum) : "r"(x)); //~ warning unset-operand
}
__global__ void set(unsigned x, unsigned k, unsigned* out) {
    unsigned t = 0, row[4] = {}, filled[4], other[2], later, mask, apart, &alias = *out;
    __shared__ unsigned tile[4];
    Number number;
    { unsigned t; }
    load(&filled[0]);
    other[k] = 0;
    <<t>>; <<row[1]>>; <<filled[1]>>; <<other[1]>>;
    <<alias>>; <<tile[0]>>; <<number.low>>; <<out[0]>>;
    for (int i = 0; i < 4; i++) { if (i > 0) <<later>>; later = x; }
    asm("sub.cc.u32 %1, %1, 1; subc.u32 %0, %0, %0;" : "+r"(mask), "+r"(x));
    asm("mul.lo.u32 %0, %1, %2; add.u32 %0, %0, %1;" : "=&r"(apart) : "r"(x), "r"(k));
}"#;
    let two_steps = r#"asm("mul.lo.u32 %0, %1, %2; add.u32 %0, %0, %1;" : "+r""#;
    let source = source.replace("<<", &format!("{two_steps}("));
    assert_marked("x.cu", &source.replace(">>", r#") : "r"(x), "r"(k))"#));
}
