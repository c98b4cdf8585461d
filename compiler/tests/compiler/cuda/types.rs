//! Declared types through the real compilers, against `Spec::evaluate`.

use std::fmt::Write;

use super::compilers::{Compiler, foreign_hosts, linked_program, nvcc_program};
use crate::oracle::{self, declaration, parse};
use carry_chain_compiler::cuda;
use carry_chain_testkit::{Random, tools};
use num_bigint::BigUint;

/// C++ on the values `a` and `b` of the type `T`, and the formula that gives the same.
type Law = (&'static str, &'static str);

const COMMON: &[Law] = &[
    ("a + b", "a + b"),
    ("(T(a) -= b) * 3", "(a - b) * 3"),
    ("a * b", "a * b"),
    ("-a.square() + b.doubled()", "b + b - a * a"),
    ("(T(a) *= 0xfffffffbu) + -7 * b", "a * 0xfffffffb - 7 * b"),
    ("a.pow(11) + b.pow(0)", "a.pow(11) + 1"),
    (
        "T(a == b) + T(a != a + 1) + 4 * T(a.is_zero())",
        "a * 0 + (if a == b { 2 } else { 1 }) + (if a == 0 { 4 } else { 0 })",
    ),
    (
        "T(-5) + T(0x123456789abcull) + T::one() + T::zero() + a",
        "0x123456789abc - 4 + a",
    ),
    ("through_limbs(a) + through_bytes(b)", "a + b"),
];
const FIELD: &[Law] = &[
    ("a.half() + b.sqrt()", "a.half() + b.sqrt()"),
    ("a / b + b.pow_vartime(-2)", "a * b.inv() + b.inv().pow(2)"),
    ("long_power(a)", "a.pow(0x5_0000_0000_8000_0001_0000_0003)"),
    ("a * b.factor() + T::root_of_unity(1)", "a * b - 1"),
    ("through_decimal(a)", "a"),
];
const TOWER: &[Law] = &[("a.half() * 2", "a"), ("a / b", "a * b.inv()")];
const INTEGER: &[Law] = &[
    ("a / b + 3 * (a % b)", "a / b + 3 * (a % b)"),
    ("(a << 37) ^ (b >> 3)", "(a << 37) ^ (b >> 3)"),
    ("(a >> -37) ^ (b << T(3))", "(a << 37) ^ (b << 3)"),
    ("(a << (1ull << 32)) ^ (b >> (T(1) << 64))", "-(b < 0)"),
    ("(a & b) | ~a.half()", "(a & b) | !(a >> 1)"),
    ("a.abs() + b.sqrt()", "a.abs() + b.max(0).isqrt()"),
    ("a.inv() * a + a.gcd(b)", "(a & 1) + a.abs().gcd(b.abs())"),
    (
        "T((a < b) + 2 * (a >= b) + 4 * (a > b))",
        "(a < b) + 2 * (a >= b) + 4 * (a > b)",
    ),
    (
        "T(a.bit_len() + 1000 * a.bit(70) + 2000 * a.abs().trailing_zeros())",
        "a.abs().bit_len() + 1000 * ((a >> 70) & 1) + 2000 * a.abs().trailing_zeros()",
    ),
    ("through_decimal(a)", "a"),
];

const HELPERS: &str = include_str!("laws.cuh");

fn expand(source: &str) -> String {
    cuda::expand(source, "source.cu").unwrap()
}

/// The first type comes from `emit`, and the others from statements.
fn check(types: &[(&str, &[Law])], compilers: &[Compiler], count: usize) {
    let (mut random, mut source, mut body) = (Random::new(14), String::new(), String::new());
    let (mut rows, mut wanted) = (vec![vec![]; count], vec![vec![]; count]);
    for (index, (text, more)) in types.iter().enumerate() {
        let declaration = declaration(text);
        source += &match index {
            0 => cuda::declaration(&declaration).unwrap(),
            _ => expand(&format!("carry_chain!< {text} >;\n")),
        };
        let pair = parse(&format!("(a, b) {}", declaration.head));
        let words = oracle::size(&pair, &pair.operands[0].shape) / 4;
        let pack =
            |value: &BigUint| Vec::from_iter(value.iter_u32_digits().chain([0; 99]).take(words));
        let name = &declaration.name;
        writeln!(body, "{{ typedef {name} T; const T a = load<T>(in), b = load<T>(in + {words}); in += 2 * {words};").unwrap();
        writeln!(body, "static_assert(sizeof(T) == 4 * {words} && __is_trivially_copyable(T) && alignof(T) == {}, \"\");", 4 << words.trailing_zeros().min(2)).unwrap();
        let operands = Vec::from_iter((0..count).map(|_| oracle::row(&pair, &mut random)));
        (rows.iter_mut().zip(&operands)).for_each(|(row, x)| row.extend(x.iter().flat_map(pack)));
        for (code, formula) in COMMON.iter().chain(*more) {
            writeln!(body, "put(out, {code});").unwrap();
            let spec = parse(&format!("(a, b, {formula}) {}", declaration.head));
            for (wanted, operands) in wanted.iter_mut().zip(&operands) {
                wanted.push((format!("{name}: {code}"), pack(&spec.evaluate(operands)[2])));
            }
        }
        body += "}\n";
    }
    source += &format!(
        "{HELPERS}__host__ __device__ void row(unsigned* out, const unsigned* in) {{\n{body}}}\n"
    );
    for compiler in compilers {
        let words = wanted[0].iter().map(|result| result.1.len()).sum();
        for (output, wanted) in compiler.run(&source, words, &rows).iter().zip(&wanted) {
            let mut rest = &output[..];
            for (what, wanted) in wanted {
                assert_eq!(
                    rest.split_off(..wanted.len()).unwrap(),
                    wanted,
                    "{compiler:?}, {what}"
                );
            }
        }
    }
}

const SMALL: [(&str, &[Law]); 4] = [
    (
        "struct Gold mod goldilocks::Fq over 1 u64 limb, montgomery",
        FIELD,
    ),
    (
        "struct Bear mod babybear::Fq over 1 limb, montgomery { fn cross(a, b, c) = a * b - c; }",
        &[
            ("T::cross(a, b, a)", "a * b - a"),
            ("a * b.factor()", "a * b"),
        ],
    ),
    ("struct I96 over 3 limbs, signed", INTEGER),
    (
        "struct Quartic mod mersenne31::Fq over 1 limb, adjoin i.pow(2) = -1, adjoin u.pow(2) = 2 + i",
        TOWER,
    ),
];

const LARGE: [(&str, &[Law]); 3] = [
    ("struct Fq mod bn254::Fq over 8 limbs, montgomery", FIELD),
    ("struct U256 over 4 u64 limbs", INTEGER),
    (
        "struct Fq2 mod bn254::Fq over 8 limbs, montgomery, adjoin i.pow(2) = -1",
        TOWER,
    ),
];

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_types_are_right_with_every_compiler() {
    check(&SMALL, &Compiler::ALL, 32);
    check(&LARGE[..1], &[Compiler::Nvrtc, Compiler::ClangHost], 8);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_types_are_right() {
    check(&SMALL, &Compiler::ON_GPU, 1024);
    check(&LARGE, &Compiler::ON_GPU, 256);
}

#[test]
fn a_header_is_small() {
    for field in ["bn254::Fq", "bn254::Fr"] {
        let text = format!("struct F mod {field} over 8 limbs, montgomery");
        let size = cuda::declaration(&declaration(&text)).unwrap().len();
        assert!(size < 450_000, "{field}: {size}");
    }
}

/// The wide multiplies, and all the instructions, of a kernel that runs `step` on x.
fn machine_code(declaration: &str, step: &str) -> (usize, usize) {
    let kernel = format!(
        "{declaration}
         __global__ void k(F* values, const F::Factor* factors, unsigned k) {{
             F x = values[0], y = values[1];
             {step};
             values[0] = x, values[1] = y;
         }}"
    );
    let sass = tools::assemble(&Compiler::NvccDevice.ptx(&kernel), "sm_90").sass();
    let is_wide = |line: &&String| line.contains("IMAD.WIDE") || line.contains("IMAD.HI");
    let is_work = |line: &&String| !line.starts_with("NOP");
    (
        sass.iter().filter(is_wide).count(),
        sass.iter().filter(is_work).count(),
    )
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_the_operators_keep_their_instruction_counts() {
    let bn254 = expand("carry_chain!< struct F mod bn254::Scalar over 8 limbs, montgomery >;");
    for (step, wide, all) in [
        ("x = 2 * x + 5", 0, 64),
        ("x *= k", 19, 110),
        ("x *= factors[0]", 97, 190),
    ] {
        let found = machine_code(&bn254, step);
        assert!(found.0 <= wide && found.1 <= all, "{step}: {found:?}");
    }
    let lazy = expand("carry_chain!< struct F mod goldilocks::Fq over 1 u64 limb, lazy >;");
    let (_, all) = machine_code(&lazy, &"x += y; y -= x;".repeat(16));
    assert!(all <= 8 * 32 + 12, "{all}");
}

const OPERANDS: &str = "\
carry_chain!< struct Bear mod babybear::Fq over 1 limb, montgomery >;
carry_chain!< struct Koala mod koalabear::Fq over 1 limb, montgomery >;
carry_chain!< struct Bear2 mod babybear::Fq over 1 limb, montgomery, adjoin u.pow(2) = 11 { fn scale(a, k: base) = a * k; } >;
__host__ __device__ void f(Bear& x, const Bear (&s)[2], Koala& k, Bear2& y) {
    carry_chain!< x = x * s[0] + s[1] mod babybear::Fq over 1 limb, montgomery, s: [_; 2] >;
    carry_chain!< y = y * x mod babybear::Fq over 1 limb, montgomery, adjoin u.pow(2) = 11, x: base >;
    y = Bear2::scale(y, x), k += 1;
";

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_a_value_of_another_field_or_form_is_refused() {
    let faults = "    carry_chain!< x = x * k mod babybear::Fq over 1 limb, montgomery >;
    carry_chain!< x = x * x mod babybear::Fq over 1 limb >;
    carry_chain!< y = y * y mod babybear::Fq over 1 limb, montgomery, adjoin u.pow(2) = 31 >;
    carry_chain!< x = x + 1 over 1 limb >;
    x = x * k;
    x = x.pow(2.5);
    y = y * k;
    x = Bear(1.5);
}";
    for compiler in [Compiler::Nvrtc, Compiler::ClangHost] {
        let messages = compiler.refusal(&expand(&format!("{OPERANDS}{faults}")));
        for line in 1..=15 {
            let places = [
                format!("source.cu({line}): error"),
                format!("source.cu:{line}:"),
            ];
            let is_there =
                |text: &str| text.contains("error") && places.iter().any(|x| text.starts_with(x));
            assert_eq!(
                messages.lines().any(is_there),
                line >= 8,
                "{compiler:?}, line {line}:\n{messages:.3000}"
            );
        }
        assert!(messages.contains("the type of 'k' has another modulus"));
        assert!(messages.contains("the type of 'x' has another form"));
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_it_is_standard_cpp_for_windows_and_for_arm() {
    let function = cuda::function(&parse("a.inv() * b mod m over 2 limbs"), "divide").unwrap();
    let more = "    unsigned a[2] = {}, m[2] = {7, 0};\n    divide(a, a, a, m);\n}
carry_chain!< struct I64 over 2 limbs, signed >;
#define SUBTRACT(d, a) carry_chain!< d = d - a over N limbs >;
template <int N> __host__ __device__ void g(unsigned* d) { SUBTRACT(d, d + N) }
void h(unsigned* d) { g<3>(d); }\n";
    foreign_hosts(&(function + &expand(&format!("{OPERANDS}{more}"))));
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_types_are_elements_of_thrust_and_cub() {
    assert_eq!(
        nvcc_program(&expand(include_str!("thrust.cu")), "host"),
        THRUST
    );
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_types_are_elements_of_thrust_and_cub() {
    assert_eq!(
        nvcc_program(&expand(include_str!("thrust.cu")), "device"),
        THRUST
    );
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_constants_and_conversions_are_right() {
    let source = expand(include_str!("members.cu"));
    assert_eq!(nvcc_program(&source, "host"), "done\n");
    let plain = "#define __host__\n#define __device__\n".to_owned() + &source;
    assert_eq!(linked_program(&[&plain]), "done\n");
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_constants_atomics_and_shuffles_are_right() {
    let source = expand(include_str!("members.cu"));
    assert_eq!(nvcc_program(&source, "device"), "done\n");
}

#[test]
#[ignore = "needs g++"]
fn tools_two_files_may_use_one_name() {
    let file = |modulus: u32, rest: &str| {
        let function = parse(&format!("a * a mod {modulus} over 1 limb"));
        let function = cuda::function(&function, "square").unwrap();
        function
            + &expand(&format!(
                "carry_chain!< struct F mod {modulus} over 1 limb >;
                 carry_chain!< struct Shared mod 0x{modulus:x} - {modulus} + 7 over 1 limb >;
                 template <class T> T cube(T x) {{ return x * x * x; }}
                 unsigned mod{modulus}(Shared x) {{
                     unsigned y[1] = {{x[0] + 5}};
                     square(y, y);
                     return 100 * cube(F(10))[0] + y[0];
                 }}
                 {rest}"
            ))
    };
    let main = "#include <stdio.h>
        unsigned mod97(Shared);
        int main() { printf(\"%u %u\", mod97(12), mod23(12)); }";
    let printed = linked_program(&[&file(97, ""), &file(23, main)]);
    assert_eq!(printed, "3003 1108");
}

/// With x(i) = (i * 7919 % 1000 - 600) << 100 for i below 1000, from Python's integers.
const THRUST: &str = "\
-127398885322937054850418672140288000
-759322709536709411496525220020224
16059081831535053225
8256
";
