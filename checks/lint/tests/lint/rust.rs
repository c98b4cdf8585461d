//! Rust with `asm!`.

use crate::assert_marked;

#[test]
fn the_flag() {
    assert_marked(
        "x.rs",
        r#"
pub unsafe extern "ptx-kernel" fn pure(mut x: u32, mut y: u32) {
    asm!("add.cc.u32 {0}, {0}, 1;", inout(reg32) x, options(pure, nomem));
    asm!("addc.u32 {0}, {0}, 0;", inout(reg32) y, options(pure, nomem)); //~ error flag-across-statements
}
pub unsafe extern "ptx-kernel" fn ordered(mut x: u32, mut y: u32) {
    asm!("add.cc.u32 {0}, {0}, 1;", inout(reg32) x);
    asm!("addc.u32 {0}, {0}, 0;", inout(reg32) y); //~ note volatile-chain
}
pub unsafe extern "ptx-kernel" fn unset(mut x: u32) {
    asm!("subc.u32 {x}, {x}, 0;", x = inout(reg32) x); //~ error no-producer
}"#,
    );
}

#[test]
fn operands() {
    assert_marked(
        "x.rs",
        r#"
unsafe fn f(a: u32, b: u32) {
    let (low, high): (u32, u32);
    asm!("mul.lo.u32 {0}, {2}, {3}; mul.hi.u32 {1}, {2}, {3};", out(reg32) low, out(reg32) high, in(reg32) a, in(reg32) b);
    asm!("mul.lo.u32 {0}, {2}, {3};", //~ error early-clobber
         "mul.hi.u32 {1}, {2}, {3};", lateout(reg32) low, lateout(reg32) high, in(reg32) a, in(reg32) b);
    asm!("add.u32 {0}, {0}, {1};", out(reg32) low, in(reg32) a); //~ error output-read
    asm!("{{ .reg .u32 t; mov.u32 t, {1}; mov.u32 {0}, t; }}", out(reg32) low, in(reg32) a);
}"#,
    );
}

#[test]
fn what_is_not_rust_is_reported() {
    assert_marked(
        "x.rs",
        "fn f( { asm!(\"addc.u32 {0}, 0, 0;\") //~ error not-analysed",
    );
}

#[test]
fn constants_and_counters_choose_the_instruction() {
    crate::assert_faults(
        "x.rs",
        r#"
#[inline]
unsafe fn limb<const FIRST: bool>(x: &mut u32) {
    if FIRST { asm!("add.cc.u32 {0}, {0}, 1;", inout(reg32) *x) } else { asm!("addc.cc.u32 {0}, {0}, 1;", inout(reg32) *x) }
}
pub unsafe extern "ptx-kernel" fn right(x: &mut [u32; 4]) {
    for i in 0..4 { if i == 0 { limb::<true>(&mut x[i]) } else { limb::<false>(&mut x[i]) } }
}
pub unsafe extern "ptx-kernel" fn wrong(x: &mut [u32; 4]) {
    for i in 0..4 { limb::<false>(&mut x[i]) } //~ error no-producer
}"#,
    );
}
