//! Chains that constants, counters and calls put together.

use crate::assert_faults;

const STEPS: &str = r#"
#define STEP(name, op) static __device__ unsigned name(unsigned x, unsigned y) { \
    asm volatile(op ".u32 %0, %0, %1;" : "+r"(x) : "r"(y)); return x; }
STEP(add_cc, "add.cc") STEP(addc_cc, "addc.cc") STEP(addc, "addc")
STEP(sub_cc, "sub.cc") STEP(subc_cc, "subc.cc") STEP(subc, "subc")
"#;

#[track_caller]
fn assert_with_steps(text: &str) {
    assert_faults("x.cu", &format!("{STEPS}{text}"));
}

#[test]
fn a_reader_under_a_constant_condition_still_needs_its_flag() {
    assert_with_steps(
        r#"
template <int WIDTH> struct Word {
    static constexpr bool is_full = WIDTH % 32 == 0;
    __device__ unsigned top() { return is_full ? addc(0, 0) : 0; }
    __device__ unsigned wrong(unsigned* x) {
        x[0] = add_cc(x[0], 1);
        x[1] = addc(x[1], 2); //~ error missing-cc
        return top();
    }
    __device__ unsigned chosen(unsigned* x) {
        x[0] = add_cc(x[0], 1);
        if constexpr (WIDTH % 32) x[1] = addc(x[1], 2); else x[1] = addc_cc(x[1], 2);
        return top();
    }
    __device__ unsigned kept_away(unsigned* x) {
        if (WIDTH == 32 || WIDTH == 64 || is_full) return 0;
        x[0] = add_cc(x[0], 1);
        x[1] = addc(x[1], 2);
        return top();
    }
    __device__ unsigned sometimes(unsigned* x) {
        x[0] = add_cc(x[0], 1);
        if (WIDTH == 64) x[1] = addc(x[1], 2); //~ warning missing-cc
        else x[1] = addc_cc(x[1], 2);
        return addc(0, 0);
    }
};
template <class Field> struct Element {
    __device__ unsigned top() { return Field::bits == 64 && sizeof(Field) > 4 ? addc(0, 0) : 0; }
    __device__ unsigned wrong(unsigned* x) {
        x[0] = add_cc(x[0], 1);
        x[1] = addc(x[1], 2); //~ error missing-cc
        return top();
    }
};"#,
    );
}

#[test]
fn arguments_decide_whether_the_flag_is_read() {
    assert_with_steps(
        r#"
template <bool TAKES = false> __device__ void bump(unsigned& x) { x = TAKES ? addc_cc(x, 1) : add_cc(x, 1); }
inline __device__ void limb(unsigned& x, int place) { if (place == 0) x = add_cc(x, 1); else x = addc_cc(x, 1); }
__global__ void right(unsigned* x) {
    bump(x[0]); bump<true>(x[1]);
    for (int i = 0; i < 4; i++) limb(x[i], i);
}
__global__ void by_template(unsigned* x) { bump<true>(x[0]); } //~ error no-producer
__global__ void by_loop(unsigned* x) { for (int i = 1; i < 4; i++) limb(x[i], i); } //~ error no-producer
"#,
    );
}

#[test]
fn an_object_that_counts_its_limbs_is_followed() {
    assert_with_steps(
        r#"
template <unsigned LENGTH, bool OPEN = false> class Row {
    unsigned place;
  public:
    __device__ Row();
    __device__ unsigned add(unsigned x, unsigned y) {
        if (place++ == 0) return add_cc(x, y);
        return place < LENGTH || OPEN ? addc_cc(x, y) : addc(x, y);
    }
};
template <unsigned LENGTH, bool OPEN> __device__ __forceinline__ Row<LENGTH, OPEN>::Row() : place(0) {}
template <unsigned N> __device__ unsigned any_length(unsigned* x) {
    Row<N + 1> row;
    for (unsigned i = 0; i < N; i++) x[i] = row.add(x[i], 1);
    return row.add(0, 0);
}
inline __device__ void two(Row<4, true>& row, unsigned* x) { x[0] = row.add(x[0], 1); x[1] = row.add(x[1], 1); }
__global__ void handed_on(unsigned* x) {
    auto row = Row<4, true>();
    two(row, x); two(row, x + 2);
    x[4] = addc(0, 0);
}
__global__ void closed(unsigned* x) {
    Row<4> row;
    for (int i = 0; i < 4; i++) x[i] = row.add(x[i], 1); //~ error missing-cc
    x[4] = addc(0, 0);
}"#,
    );
}

#[test]
fn what_the_source_does_not_settle_is_no_error() {
    assert_with_steps(
        r#"
template <class Options> __device__ unsigned sum(unsigned* x) {
    x[0] = add_cc(x[0], 1);
    x[1] = Options::wraps ? addc(x[1], 2) : addc_cc(x[1], 2); //~ note undecided
    return Options::widens ? addc(0, 0) : 0;
}"#,
    );
}

#[test]
fn a_tree_of_calls_is_not_walked_path_by_path() {
    let mut text = "template <int N> struct Sum { int place = 0;
        __device__ void level0(unsigned* x) { *x = place ? addc_cc(*x, 1) : add_cc(*x, 1); place += 1; }"
        .to_owned();
    for level in 0..24 {
        let (next, width) = (level + 1, 1 << level);
        text += &format!(
            "__device__ void level{next}(unsigned* x) {{ level{level}(x); if (N > {width}) level{level}(x + {width}); }}\n"
        );
    }
    text += "};\n__global__ void five(unsigned* x) { Sum<5> sum; sum.level24(x); x[5] = addc(0, 0); }
        template <int N> __global__ void any(unsigned* x) { Sum<N> sum; sum.level24(x); *x = addc(0, 0); }";
    assert_with_steps(&text);
}

#[test]
fn a_template_may_unroll_by_calling_itself() {
    assert_with_steps(
        r#"
template <int I, int N> __device__ void rest(unsigned* x) {
    if constexpr (I < N) { x[I] = addc_cc(x[I], 0); rest<I + 1, N>(x); }
}
template <int N> __global__ void right(unsigned* x) { x[0] = add_cc(x[0], 1); rest<1, N>(x); }
__global__ void wrong(unsigned* x) { rest<0, 3>(x); } //~ error no-producer
"#,
    );
}

#[test]
fn a_chain_that_opens_on_a_stale_flag_is_blamed_itself() {
    assert_with_steps(
        r#"
__global__ void other_family(unsigned* x, unsigned* y) {
    x[0] = add_cc(x[0], y[0]); x[1] = addc(x[1], y[1]);
    x[2] = subc_cc(x[2], y[2]); //~ error no-producer
}
__global__ void other_number(unsigned* x, unsigned* y) {
    x[0] = add_cc(x[0], y[0]); x[1] = addc(x[1], y[1]);
    y[0] = addc_cc(y[0], 1); //~ error no-producer
}
__global__ void after_a_capture(unsigned* x, unsigned* y) {
    x[0] = sub_cc(x[0], y[0]); x[1] = subc(0, 0);
    y[0] = addc_cc(y[0], 1); //~ error no-producer
}
__global__ void same_limbs_again(unsigned a, unsigned b, unsigned c) {
    asm("add.cc.u32 %0, %0, %2; addc.u32 %1, %1, 0;"
        "addc.cc.u32 %0, %0, %2;" //~ error no-producer
        "addc.u32 %1, %1, 0;" : "+r"(a), "+r"(b) : "r"(c));
}
__global__ void top_limb_first(unsigned* x, unsigned* y) {
    x[3] = add_cc(x[3], y[3]);
    x[2] = addc(x[2], y[2]); //~ error missing-cc
    x[1] = addc_cc(x[1], y[1]);
}
__global__ void next_limb(unsigned* x, unsigned* y) {
    x[0] = add_cc(x[0], y[0]);
    x[1] = addc(x[1], y[1]); //~ error missing-cc
    x[2] = addc_cc(x[2], y[2]);
}"#,
    );
}

#[test]
fn a_mix_of_families_that_looks_meant_is_a_warning() {
    assert_with_steps(
        r#"
__global__ void meant(unsigned* x, unsigned* y) {
    sub_cc(x[0], y[0]);
    x[1] = addc(0, 0); //~ warning mixed-flag
    add_cc(y[1], 0xffffffff);
    x[2] = subc(x[2], y[2]); //~ warning mixed-flag
    asm("{ .reg .u32 t; sub.cc.u32 t, %1, %2; addc.u32 %0, %0, 0; }" : "+r"(x[3]) : "r"(x[4]), "r"(y[4])); //~ warning mixed-flag
}
__global__ void slip(unsigned* x, unsigned* y) {
    x[0] = sub_cc(x[0], y[0]);
    x[1] = addc(x[1], y[1]); //~ error mixed-flag
}"#,
    );
}

#[test]
fn a_function_without_a_caller_may_take_its_callers_flag() {
    assert_faults(
        "x.cu",
        r#"
__device__ void step(unsigned& x) { asm volatile("addc.u32 %0, %0, 0;" : "+r"(x)); }
__device__ void loose(unsigned& x) { asm("addc.u32 %0, %0, 0;" : "+r"(x)); } //~ error flag-across-statements
__device__ __noinline__ void apart(unsigned& x) { asm volatile("addc.u32 %0, %0, 0;" : "+r"(x)); } //~ error no-producer
"#,
    );
}

#[test]
fn attributes_and_local_classes_are_read() {
    assert_with_steps(
        r#"
#define UNROLL #pragma unroll
__global__ void k(unsigned* x) {
    struct __align__(8) Halves { unsigned word[2]; __device__ unsigned carry() { return addc(0, 0); } };
    typedef union alignas(16) { Halves halves[2]; } Quad;
    __align__(16) unsigned spare[4];
    ALIGNED(8) Halves halves;
    x[0] = add_cc(x[0], 1);
    UNROLL
    for (int i = 1; i < 3; i++) x[i] = addc_cc(x[i], 0);
    x[3] = addc(x[3], 1); //~ error missing-cc
    x[4] = halves.carry();
}"#,
    );
}

#[test]
fn a_condition_tested_twice_has_one_outcome() {
    assert_with_steps(
        r#"
__global__ void right(unsigned* x, int n, bool wide) {
    if (n > 0 && wide) x[0] = add_cc(x[0], 1);
    if (wide && n > 1) x[1] = addc(x[1], 1);
}
__global__ void wrong(unsigned* x, int n) {
    if (n > 1) x[0] = add_cc(x[0], 1);
    if (n > 0) x[1] = addc(x[1], 1); //~ error no-producer
}
__global__ void guarded(unsigned* x) {
    asm("{ .reg .pred p; setp.lt.s32 p, %2, 0; @p add.cc.u32 %0, %0, 5; @p addc.u32 %1, %1, 7; }"
        : "+r"(x[0]), "+r"(x[1]) : "r"(x[2]));
}"#,
    );
}

#[test]
fn an_older_flag_does_not_hide_a_first_limb_without_cc() {
    assert_with_steps(
        r#"
STEP(add, "add")
inline __device__ void pair(unsigned* x) {
    x[0] = add(x[0], 1); //~ error missing-cc
    for (int i = 1; i < WORDS; i++) x[i] = addc_cc(x[i], 0);
}
__global__ void k(unsigned* x, unsigned* y, unsigned count) {
    add_cc(count, 1);
    pair(y);
    x[0] = add_cc(x[0], 1);
    asm volatile("add.u32 %0, %0, 1;" : "+r"(count));
    x[1] = addc_cc(x[1], 0);
    asm volatile("add.u32 %0, %0, 1;" : "+r"(y[0])); //~ warning missing-cc
    y[1] = addc_cc(y[1], 0);
    asm volatile("mad.lo.u32 %0, %2, %2, %0;" //~ warning missing-cc
                 "madc.hi.u32 %1, %2, %2, %1;" : "+r"(x[4]), "+r"(count) : "r"(y[2]));
}"#,
    );
}
