//! `sass`: a spec, machine code and listings from the real tools.

use crate::{Outcome, carry_chain, command, finish};
use carry_chain_testkit::tools;
use std::process::Command;

fn with_tools(arguments: &[&str]) -> Outcome {
    let outcome = finish(command(arguments).env("PATH", tools::path("cuda/bin")));
    assert_eq!(outcome.status, 0, "{outcome:?}");
    outcome
}

#[test]
fn a_file_with_no_machine_code_is_refused_by_name() {
    let outcome = carry_chain(&["sass", "--file", "Cargo.toml"]);
    assert_eq!(outcome.status, 2);
    assert!(
        outcome.stderr.contains("Cargo.toml: there is no SASS"),
        "{outcome:?}"
    );
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_all_that_the_generator_emits_is_understood() {
    for spec in [
        "a * b mod bn254::Fq over 8 limbs, montgomery",
        "(a / b, a.gcd(b), a << k, a.count_ones()) over 3 limbs, k: u32",
        "a.pow(e) mod m over 2 limbs",
    ] {
        for target in ["sm_75", "sm_90", "sm_120"] {
            let text = with_tools(&["sass", spec, "--arch", target]).stdout;
            let unknown = text
                .lines()
                .find(|line| line.contains("unknown") || line.contains("nothing above sets"));
            assert_eq!(unknown, None, "{spec} on {target}");
            assert!(text.contains("unfused products:") && text.contains("chain 1 starts"));
        }
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_a_cubin_and_its_listings_agree() {
    let assembled = tools::assemble(
        &carry_chain(&["emit", "ptx", "a * b over 9 limbs"]).stdout,
        "sm_90",
    );
    let (cubin, listing) = (assembled.cubin(), assembled.cubin().with_extension("txt"));
    let counts = |path: &std::path::Path| {
        let text = with_tools(&["sass", "--file", path.to_str().unwrap()]).stdout;
        let summary = text.split_once("\nSummary\n").unwrap().1.lines();
        Vec::from_iter(
            summary
                .filter(|line| !line.contains("registers"))
                .map(str::to_owned),
        )
    };
    let wanted = counts(&cubin);
    assert!(wanted[0].ends_with(
        &format!(" {}", assembled.sass().iter().rposition(|line| line == "EXIT").unwrap() + 1)
    ));
    for (tool, options) in [
        ("nvdisasm", &[][..]),
        ("nvdisasm", &["-hex"]),
        ("cuobjdump", &["-sass"]),
    ] {
        let folder = tools::path("cuda/bin");
        let (text, _) = tools::run(
            Command::new(folder.join(tool))
                .args(options)
                .arg(&cubin)
                .env("PATH", folder),
        );
        std::fs::write(&listing, text).unwrap();
        assert_eq!(counts(&listing), wanted, "{tool} {options:?}");
    }
}
