//! What nvcc makes of the ways in which libraries write their arithmetic.

use crate::mutants::survivors;
use crate::parse;
use carry_chain_prove::{Options, Verdict, prove};
use carry_chain_testkit::tools;
use std::process::Command;
use std::time::Duration;

/// The moduli of `chains.cuh` that are not in the catalogue.
const MODULI: [(&str, &str); 3] = [
    ("SPARE", "0x6d1f3b5a9c8e70421b3d5f7986a4c2e1"),
    ("DENSE", "0xe43f6a8885a308d313198a2e03707345"),
    ("SPARSE", "(1 << 128) - (1 << 32) - 99"),
];

/// A line `// VERDICT: SPEC`, and the function below it.
struct Case {
    verdict: String,
    spec: String,
    function: String,
}

/// The PTX of `idioms/NAME.cu`, and its cases.
fn compile(name: &str) -> (String, Vec<Case>) {
    let path = format!(
        "{}/tests/prove/idioms/{name}.cu",
        env!("CARGO_MANIFEST_DIR")
    );
    let folder = tempfile::tempdir().unwrap();
    let mut nvcc = Command::new(tools::path("cuda/bin/nvcc"));
    let arguments = ["-ptx", "-rdc=true", "-o", "out.ptx", &path];
    tools::run(nvcc.args(arguments).current_dir(&folder));
    let ptx = std::fs::read_to_string(folder.path().join("out.ptx")).unwrap();

    let source = std::fs::read_to_string(path).unwrap();
    let lines = Vec::from_iter(source.lines());
    let case = |(index, line): (usize, &&str)| {
        let (verdict, spec) = line.strip_prefix("// ")?.split_once(": ")?;
        let head = lines[index..].iter().find(|line| !line.starts_with("//"))?;
        let spell = |spec: String, (name, value)| spec.replace(name, value);
        Some(Case {
            verdict: verdict.to_owned(),
            spec: MODULI.into_iter().fold(spec.to_owned(), spell),
            function: head.split([' ', '(', ',']).nth(1)?.to_owned(),
        })
    };
    let cases = Vec::from_iter(lines.iter().enumerate().filter_map(case));
    assert!(cases.len() >= 5, "{name} has lost its cases");
    (ptx, cases)
}

fn assert_verdicts(name: &str) {
    let (ptx, cases) = compile(name);
    for case in cases {
        let options = Options {
            function: Some(&case.function),
            attempts: 1,
            ..Options::default()
        };
        let verdict = prove(&parse(&case.spec), &ptx, options).unwrap().verdict;
        let word = match &verdict {
            Verdict::Proved(_) => "proved",
            Verdict::Wrong(_) => "wrong",
            Verdict::Undecided(left) if left.reason.contains("never ends") => "endless",
            Verdict::Undecided(_) => "undecided",
        };
        assert_eq!(word, case.verdict, "{}: {verdict:?}", case.function);
    }
}

macro_rules! verdicts {
    ($($test:ident: $name:literal,)*) => {$(
        #[test]
        #[ignore = "needs NVIDIA's tools"]
        fn $test() {
            assert_verdicts($name);
        }
    )*};
}

verdicts! {
    tools_choices_by_a_mask: "masks",
    tools_top_words_with_a_sign: "signs",
    tools_montgomery_rows_that_subtract: "montgomery",
    tools_comparisons_limb_by_limb: "comparisons",
    tools_loops_that_end_soon: "loops",
    tools_faults_at_the_ends_of_the_range: "extremes",
    tools_operands_with_few_bits: "narrow",
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_no_wrong_mutant_of_an_idiom_is_proved() {
    let (mut tried, mut proved) = (0, 0);
    for (name, function) in [
        ("masks", "xor_of_the_difference"),
        ("signs", "count_of_wraps"),
        ("comparisons", "order_starts_as_the_carry"),
        ("loops", "while_negative"),
    ] {
        let (ptx, cases) = compile(name);
        let case = cases.iter().find(|case| case.function == function).unwrap();
        let time_limit = Duration::from_millis(500);
        let (count, survivors) = survivors(
            &case.spec,
            &alone(&ptx, function),
            Some(function),
            25,
            time_limit,
        );
        tried += count;
        proved += survivors.len();
    }
    assert!(tried == 100 && proved < 30, "{proved} of {tried}");
}

/// A module with only one of the functions of `ptx`, and each instruction on a line of its own.
fn alone(ptx: &str, function: &str) -> String {
    let mut parts = ptx.split(".visible .func ");
    let head = parts.next().unwrap();
    let own = parts
        .find(|part| part.starts_with(&format!("{function}(")))
        .unwrap();
    let own = own.replace('\t', "").replace("; ", ";\n");
    format!("{head}.visible .func {own}")
}
