//! Every operation with a symbolic length, against the same formula with a literal one: in Rust and
//! in C++, on the host and as PTX.

use crate::cuda::case::{self as cuda, Form};
use crate::cuda::compilers::Compiler;
use crate::rust::cases::Case;
use crate::rust::{gpu, host};
use carry_chain_testkit::{Random, formula};

const INTEGERS: [&str; 7] = [
    "(a << k, (a - b) >> k, a << 37, (a * b) >> 45, a << b) over N limbs, k: u32, b: M",
    "((a - b) & c, !a | 5, (b - c) ^ a, ((a << 70) + b) >> 3 & 0xff) over N limbs, b: M",
    "(a.min(b - 7), (a - b).max(0).bit_len(), (a + b).count_ones(), a.trailing_zeros()) over N u64 limbs, b: M",
    "{ let mut x = a; let mut odd = false; for _ in 0..k & 7 { x = x * x + b; odd = odd ^ (x & 1 == 1); } (x, odd) } over N limbs, k: u32",
    "(a / b, a % b, a % 1000000007, 1000 / b) over N limbs, b: M",
    "(a.gcd(b), a.gcd(k)) over N limbs, b: M, k: u32",
    "(a + b).isqrt() over N limbs, carry_out",
];

const RESIDUES: [&str; 7] = [
    "(a * b + 5, 1000 * a - 77, a.half(), residue(c - 9)) mod m over N limbs, c: M, montgomery",
    "a * b - 3 * a + residue(c - 9) mod m over N limbs, c: M",
    "(a.pow(e), a.inv()) mod m over N limbs, e: M",
    "(a.pow(11), a.inv(), a * b - b * b, a.from_montgomery()) mod p over N limbs, p: prepared, montgomery",
    "(a.pow(e), a.inv(), a.sqrt(), a.is_square()) mod 2013265921 over N limbs, e: M, montgomery",
    "(a.to_montgomery(), a.from_montgomery() + residue(c - 9), a.half()) mod 0xffff_fffb over N u64 limbs, c: M",
    "{ let mut x = a; for _ in 0..3 { x = x * x - b; } x.to_montgomery() } mod 1000003 over N limbs, montgomery",
];

fn cases(texts: &[&str], lengths: &[(usize, usize)]) -> Vec<Case> {
    let each = |text: &&str| Vec::from_iter(lengths.iter().map(|&(n, m)| Case::new(text, n, m)));
    texts.iter().flat_map(each).collect()
}

#[test]
fn integers_in_rust_on_the_host() {
    let lengths = [(1, 1), (2, 5), (9, 4)];
    host::check(&cases(&INTEGERS, &lengths), &mut Random::new(40));
}

#[test]
fn residues_in_rust_on_the_host() {
    let lengths = [(1, 1), (3, 2)];
    host::check(&cases(&RESIDUES, &lengths), &mut Random::new(41));
}

#[test]
fn random_formulas_keep_their_meaning_when_their_length_is_hidden() {
    let random = &mut Random::new(42);
    let writers = [formula::chains, formula::products, formula::modular];
    let hide = |text: String| {
        let (formula, rest) = text.rsplit_once(" over ")?;
        let (length, items) = rest.split_once(' ')?;
        let hidden = format!("{formula} over N {items}");
        // A loop's count, or a sign, may be in range for this length only.
        carry_chain_compiler::lower(&carry_chain_syntax::parse(&hidden).ok()?).ok()?;
        Some(Case::new(&hidden, length.parse().ok()?, 0))
    };
    let cases = Vec::from_iter((0..24).filter_map(|index| hide(writers[index % 3](random))));
    assert!(cases.len() >= 18, "{}", cases.len());
    host::check(&cases, random);
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_every_operation_in_rust_as_ptx() {
    let cases = cases(&[INTEGERS, RESIDUES].concat(), &[(2, 3)]);
    let calls = Vec::from_iter(cases.into_iter().map(gpu::with_macro));
    gpu::check("whole_language", &calls, "", &mut Random::new(43));
}

fn in_cpp() -> Vec<cuda::Case> {
    let forms = [Form::Function, Form::Statement].into_iter().cycle();
    let case = |(text, form): (&str, Form)| {
        let text = text.replace(": M", ": 3").replace(", p: prepared", "");
        cuda::Case::new(&text, 2, form)
    };
    let texts = INTEGERS.into_iter().chain(RESIDUES);
    texts.zip(forms).map(case).collect()
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_every_operation_in_cpp() {
    cuda::check(&in_cpp(), &Compiler::ALL, 32);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_every_operation_in_cpp() {
    cuda::check(&in_cpp(), &Compiler::ON_GPU, 1024);
}
