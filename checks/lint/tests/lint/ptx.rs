//! Whole modules, and the source that their line information names.

use crate::{assert_marked, findings, marked};
use carry_chain_testkit::tools;
use std::process::Command;

#[test]
fn the_flag_is_followed_through_branches_loops_and_calls() {
    assert_marked(
        "x.ptx",
        "
.version 6.0
.target sm_50
.address_size 64
.func other() { ret; }
.entry both_paths() {
    .reg .u32 x; .reg .pred p;
    @p bra second;
    add.cc.u32 x, x, 1;
    bra join;
second:
    add.cc.u32 x, x, 2;
join:
    addc.u32 x, x, 0;
}
.entry one_path() {
    .reg .u32 x; .reg .pred p;
    @p bra join;
    add.cc.u32 x, x, 1;
join:
    addc.u32 x, x, 0; //~ error no-producer
}
.entry looped() {
    .reg .u32 x; .reg .pred p;
    add.cc.u32 x, x, 1;
again:
    addc.cc.u32 x, x, 0; //~ error flag-across-loop
    @p bra again;
}
.entry called() {
    .reg .u32 x;
    add.cc.u32 x, x, 1;
    call other;
    addc.u32 x, x, 0; //~ error flag-across-call
}",
    );
}

#[test]
fn what_is_not_ptx_is_reported() {
    assert_marked(
        "x.ptx",
        ".version 6.0\n.entry k() { addc.u32 ] } //~ error not-analysed",
    );
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_findings_in_compiled_templates_are_placed_in_the_source() {
    let source = r#"
template <bool Carries> __device__ void step(unsigned& x) {
    if (Carries) asm volatile("add.cc.u32 %0, %0, 1;" : "+r"(x));
    else asm volatile("add.u32 %0, %0, 1;" : "+r"(x));
}
template <bool Carries> __global__ void k(unsigned* x) {
    step<Carries>(x[0]); //~ error missing-cc
    asm volatile("addc.u32 %0, %0, 0;" : "+r"(x[1]));
}
template __global__ void k<false>(unsigned*);
"#;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.cu"), source).unwrap();
    tools::run(
        Command::new(tools::path("cuda/bin/nvcc"))
            .args(["-ptx", "-lineinfo", "k.cu"])
            .current_dir(&folder),
    );
    let path = folder.path().join("k.ptx");
    assert_eq!(
        findings(&path, &std::fs::read_to_string(&path).unwrap()),
        marked("k.cu", source)
    );
}
