//! Device functions that nvcc compiled.

use std::process::Command;

use carry_chain_machine::{Options, Verdict, compare};
use carry_chain_testkit::tools;
use rayon::prelude::*;

use crate::build::Build;
use crate::{describe, parse};

/// The specs give only the parameters, which is all that the comparison needs of them.
const LIBRARY: [(&str, &str); 9] = [
    ("add", "a + b over 4 limbs"),
    ("triple", "a over 4 limbs"),
    ("multiply", "a * b over 8 limbs"),
    ("least", "a + b over 4 limbs"),
    (
        "small",
        "k + a + f + b over 1 limb, k: u32, a: 2, f: bool, b: 3",
    ),
    (
        "large",
        "a + b + c + k over 1 limb, a: 8, b: 5, c: 8, k: u32",
    ),
    ("larger", "a + b + k over 1 limb, a: 10, b: 12, k: u32"),
    ("aligned", "a + k over 1 limb, a: 8, k: u32"),
    ("add_all", "a + b over 4 limbs"),
];

const GENERATED: [(&str, &str); 2] = [
    ("product", "a * b mod bn254::Fq over 8 limbs, montgomery"),
    (
        "choice",
        "if a < b { a * k } else { -b >> 3 } over 3 u64 limbs, k: u32, split 2",
    ),
];

fn compile(options: &[&str]) -> String {
    let mut source = include_str!("library.cu").to_owned();
    for (name, spec) in GENERATED {
        source +=
            &carry_chain_compiler::cuda::function(&parse(spec), &format!("{name}_inline")).unwrap();
    }
    source += "__device__ void product(uint32_t* out, const uint32_t* a, const uint32_t* b) { product_inline(out, a, b); }
        __device__ void choice(uint64_t* out, const uint64_t* a, const uint64_t* b, uint32_t k) { choice_inline(out, a, b, k); }";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("library.cu"), source).unwrap();
    let mut nvcc = Command::new(tools::path("cuda/bin/nvcc"));
    tools::run(
        nvcc.args(["-ptx", "library.cu"])
            .args(options)
            .current_dir(&folder),
    );
    std::fs::read_to_string(folder.path().join("library.ptx")).unwrap()
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_functions_are_the_same_and_must_keep_their_callers_registers() {
    let ptx = compile(&["-rdc=true"]);
    [75, 86, 90, 120].par_iter().for_each(|&target| {
        let listing = Build {
            toolkit: "cuda",
            target,
        }
        .listing(&ptx, &["-c"]);
        let judge = |listing: &str, (name, spec): (&str, &str)| {
            let code = carry_chain_sass::decode(listing).unwrap();
            let options = Options {
                function: Some(name),
                search_rows: 64,
                ..Options::default()
            };
            compare(&parse(spec), &ptx, &code, options).unwrap()
        };
        let mut failures = Vec::new();
        for function in LIBRARY.into_iter().chain(GENERATED) {
            let verdict = judge(&listing, function);
            if verdict != Verdict::Same {
                failures.push(format!(
                    "{} on sm_{target}: {}",
                    function.0,
                    describe(&verdict)
                ));
            }
        }
        assert!(failures.is_empty(), "{}", failures.join("\n"));

        let clobbering = listing.replace("RET.ABS", "MOV R17, RZ;\n/*fff0*/ RET.ABS");
        let verdict = describe(&judge(&clobbering, LIBRARY[4]));
        assert!(verdict.contains("may not restore R17"), "{verdict}");
    });
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_a_kernel_that_calls_its_own_copy_of_a_function_is_the_same() {
    let ptx = compile(&[]);
    let (name, spec) = LIBRARY[8];
    [75, 90, 120].par_iter().for_each(|&target| {
        let listing = Build {
            toolkit: "cuda",
            target,
        }
        .listing(&ptx, &[]);
        assert!(listing.contains("CALL.REL"), "{listing}");
        let code = carry_chain_sass::decode(&listing).unwrap();
        let options = Options {
            function: Some(name),
            ..Options::default()
        };
        let verdict = compare(&parse(spec), &ptx, &code, options).unwrap();
        assert!(
            verdict == Verdict::Same,
            "sm_{target}: {}",
            describe(&verdict)
        );
    });
}
