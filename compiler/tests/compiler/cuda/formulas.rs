//! Every kind of formula, as a function and as a statement.

use super::case::{Case, Form, check};
use super::compilers::Compiler;
use crate::oracle::parse;
use carry_chain_compiler::cuda;
use carry_chain_compiler::{Array, Builder, Storage};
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
        "(integer(a) >> 3, integer(a).bit(k)) mod goldilocks::Fq over 2 limbs, montgomery, k: u32",
        "(a & 0, 7, a + b) over 1 limb, b: 4",
    ])
}

fn number_theory() -> Vec<Case> {
    alternating([
        "(a / b, a % b) over 4 limbs, b: 2",
        "a.pow(e) over 3 limbs, e: 2",
        "a.pow(e) mod koalabear::Fq over 1 limb, e: 1, adjoin x.pow(5) = 1 - x.pow(2)",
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

/// A loop that is too long to write out, with a table.
const ROUNDS: &str = "{ const T = [TABLE]; let mut x = a; for r in 0..64 { x = (x + T[r]).pow(5); } x } \
                      mod bn254::Fr over 8 limbs, montgomery";

fn rounds() -> String {
    let table = Vec::from_iter((1..=64).map(|r| format!("{r} << 200")));
    ROUNDS.replace("TABLE", &table.join(", "))
}

fn arrays_and_signs() -> Vec<Case> {
    alternating([
        "([s[1][0], s[0][1] * k], s[1][1] < k) over 2 u64 limbs, s: [[_; 2]; 2]",
        "a * b + k mod babybear::Fq over 1 limb, montgomery, adjoin u.pow(4) = 11, k: base",
        "[s[0] * s[1], s[1]] mod goldilocks::Fq over 2 limbs, adjoin u.pow(2) = 7, s: [_; 2]",
        "(a / b, a % b, a.abs(), a < b) over 3 limbs, signed",
        "(a * b / c, a >> 70) over i128",
        "a * b - c over i64, carry_out",
        "(a * b) >> 64 over u64",
        "a * b + c over u128, a: u64, b: i64",
        "(a - b).min(c * 3) over 1 limb",
        "(a * b - a, a == b) mod mersenne31::Fq over 1 limb, a: lazy",
        "a.pow(e) mod babybear::Fq over 1 limb, e: 1, constant_time",
        &rounds(),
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
fn tools_arrays_tables_and_signs_are_right_with_every_compiler() {
    check(&arrays_and_signs(), &Compiler::ALL, 8);
}

#[test]
fn only_a_table_that_a_warp_reads_together_is_in_constant_memory() {
    assert!(
        cuda::function(&parse(&rounds()), "f")
            .unwrap()
            .contains("__constant__")
    );
    let b = Builder::default();
    let (index, table) = (
        b.operand_words("a", 1)[0],
        b.array(Array::Constant(vec![3, 5])),
    );
    let entry = b.load(table, index);
    let program = b.finish(vec![Storage::Words(vec![entry])]);
    let code = cuda::function_from(&parse("a over 1 limb"), &program, "f").unwrap();
    assert!(code.contains("{3, 5}") && !code.contains("__constant__"));
}

#[test]
fn a_one_word_field_leaves_plain_operations_to_the_compiler() {
    let has_asm = |text: &str| cuda::function(&parse(text), "f").unwrap().contains("asm(");
    assert!(!has_asm("a ^ b & !c over 4 limbs"));
    assert!(!has_asm("a + b mod babybear::Fq over 1 limb"));
    assert!(has_asm("a + b mod babybear::Fq over 1 limb, constant_time"));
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
    let chosen = [
        operations(),
        number_theory(),
        arrays_and_signs(),
        symbolic_lengths(),
    ];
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
