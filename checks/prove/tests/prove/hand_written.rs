//! Kernels that the generator did not write, and hints that lie.

use crate::kernels::{Written, written};
use crate::{emitted, is_proved, judge, obligation, parse};
use carry_chain_compiler::kernel;
use carry_chain_prove::{Options, Verdict, prove};
use carry_chain_testkit::tools;
use std::process::Command;
use std::time::Duration;

const REDUCE: &str = "residue(a) mod secp256k1::Fq over 8 limbs, a: 16";
const FAULTY: &str = include_str!("../../../../examples/secp256k1-proof/faulty.ptx");
const REPAIRED: &str = include_str!("../../../../examples/secp256k1-proof/repaired.ptx");

#[test]
fn a_dropped_carry_is_blamed_on_its_line() {
    assert!(is_proved(&judge(REDUCE, REPAIRED)));
    let left = obligation(REDUCE, FAULTY);
    let line = FAULTY.lines().nth(left.line as usize - 1).unwrap();
    assert_eq!(line.trim(), "addc.u32 %s7, %s7, 0;", "{left:?}");
}

#[test]
fn a_fault_that_no_sample_finds_is_found_by_the_solver() {
    let text = "a + b over 2 limbs";
    let trap =
        "addc.u32 %t4, %a_1, %b_1; setp.eq.u32 %p0, %t3, 0x9e3779b9; @%p0 add.u32 %t4, %t4, 1;";
    let ptx = emitted(text).replace("addc.u32 %t4, %a_1, %b_1;", trap);
    let Verdict::Wrong(found) = judge(text, &ptx) else {
        panic!("no fault was found");
    };
    assert_eq!(found.expected[0].iter_u32_digits().next(), Some(0x9e3779b9));
}

#[test]
fn hints_are_not_trusted() {
    let Written { spec, ptx } = written("lazy");
    let hinted = |ptx: &str, high: &str| {
        ptx.replace(
            "st.global",
            &format!("// number %r2 in 0x0..={high}\nst.global"),
        )
    };
    obligation(
        spec,
        &hinted(&ptx.replace("%r0, %r1;", "%r0, 0;"), "0x78dde6e5"),
    );
    assert!(is_proved(&judge(spec, &hinted(&ptx, "0x0"))));
}

#[test]
fn memory_is_part_of_the_proof() {
    let text = "a - b over 2 limbs";
    for (right, wrong, reason) in [
        ("{%a_0, %a_1}", "{%a_1, %a_0}", "equals the formula"),
        ("[k_in_b]", "[k_in_a]", "equals the formula"),
        ("[k_out0]", "[k_in_a]", "own row of a result"),
        ("%d1, 8,", "%d1, 16,", "own row of an operand"),
        (
            "st.global.v2.u32 [%d8+0], {%t3, %t4}",
            "st.global.u32 [%d8+0], %t3",
            "limb 1 of the result is never stored",
        ),
        (
            "@%p0 ret;",
            "",
            "before the threads past the count have left",
        ),
        ("setp.ge", "setp.gt", "this is not the test"),
    ] {
        let left = obligation(text, &emitted(text).replace(right, wrong));
        assert!(left.reason.contains(reason), "{wrong}: {left:?}");
    }
}

#[test]
fn a_pointer_to_scratch_memory_is_not_the_count() {
    let text = "a - b over 2 limbs";
    let ptx = emitted(text).replacen("k_count", "k_count, .param .u64 k_scratch", 1);
    let left = obligation(text, &ptx.replace("[k_count]", "[k_scratch]"));
    assert!(left.reason.contains("scratch memory"), "{left:?}");
}

#[test]
fn a_warp_wide_kernel_is_left_open() {
    let text = "a - b over 64 limbs";
    let kernel = kernel::launcher(&parse(text), "k", &Default::default(), 1 << 30).unwrap();
    assert!(matches!(judge(text, &kernel.ptx), Verdict::Undecided(_)));
}

#[test]
fn the_time_limit_ends_a_proof() {
    let text = "a * b over 8 limbs";
    let options = Options {
        time_limit: Duration::ZERO,
        ..Options::default()
    };
    let verdict = prove(&parse(text), &emitted(text), options)
        .unwrap()
        .verdict;
    assert!(
        matches!(&verdict, Verdict::Undecided(left) if left.reason.contains("time limit")),
        "{verdict:?}"
    );
}

#[test]
fn the_time_limit_ends_one_huge_product() {
    // No number of the code is a step of this formula, so its last product has millions of terms.
    let formula = "{ let x = (a + b + c + d + e + f).pow(40); x * x } over 1 limb";
    let ptx = emitted("a ^ b ^ c ^ d ^ e ^ f over 1 limb");
    let options = Options {
        time_limit: Duration::from_millis(20),
        search_batches: 0,
        ..Options::default()
    };
    let verdict = prove(&parse(formula), &ptx, options).unwrap().verdict;
    assert!(
        matches!(&verdict, Verdict::Undecided(left) if left.reason.contains("raise `--time-limit`")),
        "{verdict:?}"
    );
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_a_chain_compiled_by_nvcc_is_proved() {
    let source = r#"
        extern "C" __global__ void k(uint4* d, const uint4* a, const uint4* b, unsigned long long count) {
            const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
            if (row >= count) return;
            uint4 x = a[row];
            const uint4 y = b[row];
            asm("sub.cc.u32 %0, %0, %4; subc.cc.u32 %1, %1, %5; subc.cc.u32 %2, %2, %6; subc.u32 %3, %3, %7;"
                : "+r"(x.x), "+r"(x.y), "+r"(x.z), "+r"(x.w) : "r"(y.x), "r"(y.y), "r"(y.z), "r"(y.w));
            d[row] = x;
        }"#;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.cu"), source).unwrap();
    tools::run(
        Command::new(tools::path("cuda/bin/nvcc"))
            .args(["-ptx", "k.cu"])
            .current_dir(&folder),
    );
    let ptx = std::fs::read_to_string(folder.path().join("k.ptx")).unwrap();
    assert!(is_proved(&judge("a - b over 4 limbs", &ptx)));
    for ptx in [FAULTY, REPAIRED] {
        tools::assemble(ptx, "sm_90");
    }
}
