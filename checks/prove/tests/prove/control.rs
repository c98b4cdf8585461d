//! Code as people and their compilers write it: branches, loops, calls, memory and functions.

use crate::kernels::{BODIES, Written, written};
use crate::{is_proved, judge, obligation, parse};
use carry_chain_prove::{Launch, Options, Reliance, Report, Verdict, prove};
use carry_chain_testkit::tools;
use std::process::Command;

pub const FUNCTION: (&str, &str) = (
    "a + k + c over 2 limbs, k: u32, c: bool",
    include_str!("function.ptx"),
);

fn report(Written { spec, ptx }: &Written) -> Report {
    prove(&parse(spec), ptx, Options::default()).unwrap()
}

fn changed(name: &str, from: &str, to: &str) -> Written {
    let Written { spec, ptx } = written(name);
    assert!(ptx.contains(from), "{name} has no `{from}`");
    Written {
        spec,
        ptx: ptx.replace(from, to),
    }
}

#[test]
fn each_construct_is_proved() {
    for (name, _) in BODIES {
        let verdict = report(&written(name)).verdict;
        assert!(is_proved(&verdict), "{name}: {verdict:?}");
    }
}

#[test]
fn a_grid_stride_proof_is_for_every_pass() {
    let verdict = report(&written("stride")).verdict;
    assert_eq!(verdict, Verdict::Proved(Launch::GridStride { bits: 41 }));
    // Each is right as long as there are as many threads as rows.
    for (from, to) in [
        ("add.u64 %row, %row, %d0;", "mad.lo.u64 %row, %d0, 2, %row;"),
        ("%d1, %d0, 3;", "%d1, %d0, 2;"),
        ("%r5, %r0, 0;", "%r5, %r0, 1;"),
    ] {
        let verdict = report(&changed("stride", from, to)).verdict;
        assert!(matches!(verdict, Verdict::Wrong(_)), "{to}: {verdict:?}");
    }
    // These go wrong only in a thread's third row, and in its hundredth.
    let counts = "add.u32 %r6, %r6, 1; setp.eq.u32 %p1, %r6, 99; selp.u32 %r5, 1, 0, %p1;";
    for (from, to) in [
        (
            "add.u64 %a, %a, %d1;",
            "add.u64 %a, %a, %d1; add.u64 %d1, %d1, %d1;",
        ),
        ("mul.lo.u32 %r5, %r0, 0;", counts),
    ] {
        let Written { spec, ptx } = changed("stride", from, to);
        obligation(spec, &ptx.replace("again:", "mov.u32 %r6, 0; again:"));
    }
}

#[test]
fn a_verdict_says_what_it_relies_on() {
    let names = ["LOW", "HIGH"].map(|name| Reliance::InitialValue(name.to_owned()));
    assert_eq!(report(&written("constant")).reliances, names);
    let mangled = changed("constant", "LOW", "__nv_static_5_file1__ZN5field3LOWE");
    assert_eq!(report(&mangled).reliances, names);
    assert_eq!(report(&written("branch")).reliances, []);

    // After a subtraction the flag is 1 for no borrow, so this is right, but only on the hardware.
    let mixed = changed(
        "fields",
        "subc.u32 %r2, %a1, %b1;",
        "not.b32 %b1, %b1; addc.u32 %r2, %a1, %b1;",
    );
    let line = 1 + mixed
        .ptx
        .lines()
        .position(|line| line.contains("addc"))
        .unwrap() as u32;
    let Report {
        verdict, reliances, ..
    } = report(&mixed);
    assert!(is_proved(&verdict), "{verdict:?}");
    assert_eq!(reliances, [Reliance::MixedFamilies { line }]);
}

#[test]
fn an_open_construct_is_named_with_what_to_try() {
    for (name, from, to, said) in [
        (
            "constant",
            " = {209, 130, 230, 173}",
            "",
            "`LOW` a value in integers; give it an initialiser",
        ),
        (
            "loop",
            "%p0, %r0, 3;",
            "%p0, %r0, %a0;",
            "check the order of the parameters",
        ),
        (
            "loop",
            "%d1, %r0, 4;",
            "%d1, %r0, 4; st.local.u32 [limbs+12], 0;",
            "at a fixed place in a variable",
        ),
        (
            "loop",
            "st.local.u32 [%d2], %d0;",
            "",
            "may be read before it is stored; store it first",
        ),
        (
            "signs",
            "abs.s32",
            "more: shr.u32 %a0, %a0, 1; xor.b32 %a0, %a0, %b0; setp.gt.u32 %p0, %a0, %b0; @%p0 bra more; abs.s32",
            "give it a constant count",
        ),
        ("loop", "add.u32 %r0, %r0, 1;", "", "never ends"),
        (
            "signs",
            "abs.s32",
            "cvt.u64.u32 %d0, %a0; add.u64 %d0, %d0, %a; abs.s32",
            "read every entry and select one",
        ),
        (
            "signs",
            "abs.s32",
            "shl.b32 %a1, %a0, %b0; abs.s32",
            "a shift's count that depends on the operands",
        ),
        (
            "signs",
            "abs.s32",
            "popc.b32 %a1, %a0; abs.s32",
            "`popc.b32` is not covered; write it with",
        ),
        (
            "lazy",
            "st.global",
            "@%p0 ret; st.global",
            "never stored, on some path",
        ),
        (
            "lazy",
            "selp.u32 %r1, 0x78dde6e6",
            "selp.u32 %r1, 0x3c6ef373",
            "is below twice the modulus",
        ),
    ] {
        let Written { spec, ptx } = changed(name, from, to);
        let left = obligation(spec, &ptx);
        assert!(left.reason.contains(said), "{to}: {left:?}");
    }
    // The host may fill the variable, so its zeros refute nothing.
    let unset = report(&changed("constant", " = {209, 130, 230, 173}", "")).verdict;
    assert!(matches!(unset, Verdict::Undecided(_)), "{unset:?}");
}

#[test]
fn a_device_function_is_found_by_its_name_in_the_source() {
    let (text, ptx) = FUNCTION;
    let judge = |name, ptx: &str| {
        let options = Options {
            function: Some(name),
            ..Options::default()
        };
        prove(&parse(text), ptx, options)
            .map(|report| report.verdict)
            .map_err(|error| error.to_string())
    };
    for name in ["field::add", "_ZN5field3addEPjPKjjb"] {
        assert_eq!(judge(name, ptx), Ok(Verdict::Proved(Launch::Function)));
    }
    let wrong = judge("field::add", &ptx.replace("addc.u32", "add.u32"));
    assert!(matches!(wrong, Ok(Verdict::Wrong(_))), "{wrong:?}");
    for (name, said) in [
        ("add", "names several"),
        ("sub", "no function `sub`; it has `_ZN5"),
        ("ring::add", "take 4 parameters"),
    ] {
        let error = judge(name, ptx).unwrap_err();
        assert!(error.contains(said), "{error}");
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_what_nvcc_makes_of_a_small_library_is_proved() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("library.cu"), include_str!("library.cu")).unwrap();
    let arguments = ["-ptx", "-rdc=true", "library.cu"];
    tools::run(
        Command::new(tools::path("cuda/bin/nvcc"))
            .args(arguments)
            .current_dir(&folder),
    );
    let ptx = std::fs::read_to_string(folder.path().join("library.ptx")).unwrap();
    for (function, formula) in [
        ("field::add", "a + b mod P"),
        ("field::mul", "a * b mod P, montgomery"),
        ("field::cube", "a * a * a mod P, montgomery"),
        ("add_wide", "a + b over 2 u64 limbs"),
        ("add_all", "a + b mod P"),
    ] {
        let text = formula.replace('P', "0x243f6a88_85a308d3_13198a2e_03707345 over 4 limbs");
        let options = Options {
            function: Some(function),
            ..Options::default()
        };
        let verdict = prove(&parse(&text), &ptx, options).unwrap().verdict;
        assert!(is_proved(&verdict), "{function}: {verdict:?}");
    }
    for (name, _) in BODIES {
        let Written { spec, ptx } = written(name);
        tools::assemble(&ptx, "sm_90");
        assert!(is_proved(&judge(spec, &ptx)));
    }
}
