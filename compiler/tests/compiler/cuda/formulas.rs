//! Every kind of formula, as a function and as a statement.

use super::case::{Case, Form, check};
use super::compilers::Compiler;
use crate::oracle::parse;
use carry_chain_compiler::cuda;
use carry_chain_testkit::{Random, formula};

/// One warp.
const ROWS: usize = 32;

fn alternating(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Case> {
    let forms = [Form::Function, Form::Statement].into_iter().cycle();
    let cases = texts.into_iter().zip(forms);
    Vec::from_iter(cases.map(|(text, form)| Case::new(text.as_ref(), 0, form)))
}

fn random_formulas(seed: u64, count: usize) -> Vec<Case> {
    let mut random = Random::new(seed);
    let kinds = [
        formula::chains,
        formula::products,
        formula::modular,
        formula::number_theory,
        formula::chains,
    ];
    alternating((0..count).map(|index| kinds[index % kinds.len()](&mut random)))
}

fn operations() -> Vec<Case> {
    alternating([
        "a + b + c over 3 u64 limbs, c: bool, carry_out",
        "a - b over 10 limbs, b: 8, carry_out, split 3",
        "a * b mod bn254::Fq over 8 limbs, montgomery",
        "a * a - b mod secp256k1::Fq over 4 u64 limbs",
        "a * b over 3 limbs, flag_free",
        "(a << k, (a - b) >> k, a.min(b), a == b) over 3 limbs, k: u32",
        "a over 2 limbs",
        "(a & 0, 7, a + b) over 1 limb, b: 4",
    ])
}

fn number_theory() -> Vec<Case> {
    alternating([
        "(a / b, a % b) over 4 limbs, b: 2",
        "(a.gcd(b), a.isqrt(), a.bit_len(), a.count_ones(), b.trailing_zeros()) over 2 limbs",
        "(a.pow(e), a.inv(), a.sqrt(), a.is_square()) mod 0xffff_ffff_0000_0001 over 2 limbs, e: 1",
        "{ let mut x = a; for _ in 0..k & 7 { x = x * x + b; } x } over 3 limbs, k: u32",
        "a * b + 5 mod m over 3 limbs",
        "(a.pow(e), a.inv(), residue(e)) mod m over 2 limbs, e: 3, montgomery",
        "(a * b, a.pow(3)) mod m over 1 u64 limbs, montgomery, m: prepared",
        "{ let mut x = a; for _ in 0..3 { x = x * x - b; } x } mod m over 3 limbs, m: prepared",
        "a / b over 40 limbs, b: 33",
        "a * b mod m over 40 limbs, montgomery",
    ])
}

fn symbolic_lengths() -> Vec<Case> {
    let (function, statement) = (Form::Function, Form::Statement);
    vec![
        Case::new("a - b over N limbs, carry_out", 1, statement),
        Case::new("a - b over N limbs, carry_out", 21, function),
        Case::new("(a + b, a < b) over N u64 limbs, b: 2", 5, statement),
        Case::new("a * b over 2 * N limbs, a: N, b: N", 3, statement),
        Case::new("a * b - a mod m over N limbs, montgomery", 5, statement),
        Case::new(
            "a * b mod m over N limbs, montgomery, m: prepared",
            3,
            function,
        ),
        Case::new(
            "a * a + 1 mod m over N u64 limbs, montgomery, m: prepared",
            2,
            statement,
        ),
        Case::new("a + b over N limbs", 300, statement),
    ]
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_random_formulas_are_right_with_every_compiler() {
    check(&random_formulas(12, 15), &Compiler::ALL, ROWS);
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_each_operation_is_right_with_every_compiler() {
    check(&operations(), &Compiler::ALL, ROWS);
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_number_theory_is_right_with_every_compiler() {
    check(&number_theory(), &Compiler::ALL, ROWS);
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_the_longest_chains_compile() {
    let texts = ["a - b over 1024 limbs, carry_out", "a + b over 1024 limbs"];
    check(&alternating(texts), &Compiler::ALL, ROWS);
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_a_template_parameter_can_be_the_length() {
    check(&symbolic_lengths(), &Compiler::ALL, ROWS);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_functions_and_statements_are_right() {
    let chosen = [operations(), number_theory(), symbolic_lengths()];
    let random = (0..12).map(|seed| random_formulas(seed, 10));
    std::thread::scope(|scope| {
        for cases in chosen.into_iter().chain(random) {
            scope.spawn(move || check(&cases, &Compiler::ON_GPU, 1024));
        }
    });
}

#[test]
fn a_function_refuses_names_that_cpp_cannot_take() {
    for name in ["", "2x", "a b", "template", "f(){}"] {
        let error = cuda::function(&parse("a + b over 2 limbs"), name).unwrap_err();
        assert!(
            error.message.contains("cannot name a C++ function"),
            "{name}"
        );
    }
}

#[test]
fn a_function_is_readable() {
    let spec = parse("a - b over 3 limbs, b: 2, carry_out");
    insta::assert_snapshot!(cuda::function(&spec, "subtract").unwrap());
}
