//! `emit rust` compiled for the host, with warnings denied, against the reference.

use std::fmt::Write;
use std::fs;
use std::process::Command;

use carry_chain::__private::library::SOURCES;
use carry_chain_compiler::rust;
use carry_chain_syntax::Shape;
use carry_chain_testkit::{Random, formula, tools};
use num_bigint::BigUint;

use super::cases::{Case, GENERIC, random_generic};
use crate::oracle::{declaration, parse, row, size};

const ROWS: usize = 60;

/// Reads values of any type from the file `in`, and writes them to the file `out`.
const TAPE: &str = "
struct Tape { input: Vec<u8>, position: usize, output: Vec<u8> }
impl Tape {
    fn read<T>(&mut self) -> T {
        let bytes = &self.input[self.position..][..size_of::<T>()];
        self.position += bytes.len();
        unsafe { bytes.as_ptr().cast::<T>().read_unaligned() }
    }
    fn write<T>(&mut self, value: T) {
        self.output.extend(unsafe { std::slice::from_raw_parts((&raw const value).cast::<u8>(), size_of::<T>()) });
    }
}
fn main() {
    let mut tape = Tape { input: std::fs::read(\"in\").unwrap(), position: 0, output: vec![] };
    run(&mut tape);
    std::fs::write(\"out\", tape.output).unwrap();
}
";

/// What a program writes, given its functions, the body of `run(tape)` and its input.
pub fn execute(functions: &str, run: &str, input: &[u8]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::write(
        path("main.rs"),
        format!("{functions}{TAPE}fn run(tape: &mut Tape) {{\n{run}}}"),
    )
    .unwrap();
    fs::write(path("in"), input).unwrap();
    tools::run(
        Command::new("rustc")
            .args(["--edition=2024", "-Dwarnings", "main.rs"])
            .current_dir(&folder),
    );
    tools::run(Command::new(path("main")).current_dir(&folder));
    fs::read(path("out")).unwrap()
}

fn function(text: &str, name: &str) -> String {
    rust::function(&parse(text), name, SOURCES).unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn bytes(value: &BigUint, size: usize) -> Vec<u8> {
    let mut bytes = value.to_bytes_le();
    bytes.resize(size, 0);
    bytes
}

pub fn check(cases: &[Case], random: &mut Random) {
    let (mut functions, mut run, mut input, mut rows) =
        (String::new(), String::new(), vec![], vec![]);
    for (index, case) in cases.iter().enumerate() {
        let (spec, reference) = (parse(&case.text), case.reference());
        let first = cases
            .iter()
            .position(|other| other.text == case.text)
            .unwrap();
        if first == index {
            functions += &function(&case.text, &format!("case{index}"));
            if case.text.contains("prepared") {
                functions += &function(
                    &format!("prepare q over N u{} limbs", spec.limb_bits),
                    &format!("prepare{index}"),
                );
            }
        }
        let read = |shape: &Shape| {
            if *shape == Shape::Prepared {
                format!("prepare{first}(tape.read())")
            } else {
                "tape.read()".into()
            }
        };
        let arguments: Vec<String> = spec
            .operands
            .iter()
            .map(|operand| read(&operand.shape))
            .collect();
        let results: Vec<String> = (0..spec.result_shapes().len())
            .map(|index| format!("r{index}"))
            .collect();
        let pattern = if results.len() == 1 {
            "r0".into()
        } else {
            format!("({})", results.join(", "))
        };
        let call = format!(
            "case{first}::<{}>({})",
            case.lengths().join(", "),
            arguments.join(", ")
        );
        let writes = results.join("); tape.write(");
        writeln!(
            run,
            "for _ in 0..{ROWS} {{ let {pattern} = {call}; tape.write({writes}); }}"
        )
        .unwrap();
        for _ in 0..ROWS {
            let row = row(&reference, random);
            for (value, operand) in row.iter().zip(&reference.operands) {
                input.extend(bytes(value, size(&reference, &operand.shape)));
            }
            rows.push((reference.clone(), row));
        }
    }
    let output = execute(&functions, &run, &input);
    let mut rest = &output[..];
    for (spec, row) in rows {
        let read =
            |shape: &Shape| BigUint::from_bytes_le(rest.split_off(..size(&spec, shape)).unwrap());
        let results: Vec<BigUint> = spec.result_shapes().iter().map(read).collect();
        assert_eq!(results, spec.evaluate(&row), "{} on {row:x?}", spec.text);
    }
}

#[test]
fn random_formulas() {
    let mut random = Random::new(20);
    let writers = [formula::chains, formula::products, formula::modular];
    let cases: Vec<Case> = (0..90)
        .map(|index| Case::new(&writers[index % 3](&mut random), 0, 0))
        .collect();
    check(&cases, &mut random);
}

#[test]
fn arrays_towers_and_signs() {
    let mut random = Random::new(25);
    let writers = [formula::arrays, formula::towers, formula::signed];
    let native = [
        "(a * b / c, a >> 70) over i128",
        "a * b + c over u128, a: u64, b: i64",
        "a - b over i64, carry_out",
    ];
    let texts = (0..12)
        .map(|index| writers[index % 3](&mut random))
        .chain(native.map(String::from));
    check(
        &Vec::from_iter(texts.map(|text| Case::new(&text, 0, 0))),
        &mut random,
    );
}

#[test]
fn an_emitted_type_needs_no_crate() {
    let text = "struct F mod 97 over 1 limb, montgomery { fn power(a, e: 1) = a.pow(e); }";
    let run = "let x = F::from(tape.read::<u32>()); tape.write((F::power(x, [3]) - x).to_limbs());";
    let code = rust::declaration(&declaration(text), SOURCES).unwrap();
    assert_eq!(execute(&code, run, &[5, 0, 0, 0]), [23, 0, 0, 0]);
}

#[test]
fn names_that_the_generated_code_also_uses() {
    let texts = [
        "t0 + t1 + carry + borrow - a_0 + a + select.max(r#fn) + Some + é + è + result0 over 2 limbs",
        "v0 * array0 + result0 - words_of - unrolled + LENGTH0 over K limbs",
    ];
    check(&[Case::new(texts[0], 0, 0)], &mut Random::new(21));
    let run = "let last = tape.read(); tape.write(f([2], [3], [4], [5], [1], last));";
    assert_eq!(
        execute(&function(texts[1], "f"), run, &[7, 0, 0, 0]),
        [11, 0, 0, 0]
    );
    assert!(rust::function(&parse(texts[0]), "fn", SOURCES).is_err());
}

#[test]
fn symbolic_lengths() {
    let mut random = Random::new(22);
    let texts: Vec<String> = GENERIC
        .map(String::from)
        .into_iter()
        .chain((0..10).map(|_| random_generic(&mut random)))
        .collect();
    let lengths = [(1, 1), (2, 5), (4, 2), (7, 6), (23, 9)];
    let cases: Vec<Case> = texts
        .iter()
        .flat_map(|text| lengths.map(|(n, m)| Case::new(text, n, m)))
        .collect();
    check(&cases, &mut random);
}

#[test]
fn a_top_that_outgrows_a_word_moves_into_the_limbs() {
    let doublings = "let a = a + a; ".repeat(34);
    let text = format!(
        "{{ let a = a - b; {doublings} (a < b * 0x4_0000_0000, a > -b * 0x4_0000_0000) }} over N limbs"
    );
    check(&[Case::new(&text, 2, 0)], &mut Random::new(23));
}

#[test]
fn prepare_gives_the_documented_layout() {
    let mut random = Random::new(24);
    let moduli: Vec<BigUint> = (0..ROWS)
        .map(|index| formula::modulus(&mut random, 1 + index % 3))
        .chain([1u32.into()])
        .collect();
    let input: Vec<u8> = moduli
        .iter()
        .flat_map(|modulus| bytes(modulus, 12))
        .collect();
    let run = format!(
        "for _ in 0..={ROWS} {{ let p = f::<3>(tape.read()); tape.write(p.0); tape.write(p.1); }}"
    );
    let output = execute(&function("prepare q over N limbs", "f"), &run, &input);
    let radix = BigUint::from(1u32) << 96;
    for (m, prepared) in moduli.iter().zip(output.chunks(56)) {
        let shift = 96 - m.bits();
        let numbers = [
            m.clone(),
            &radix % m,
            &radix * &radix % m,
            (&radix * &radix - 1u32) / (m << shift) - &radix,
        ];
        assert_eq!(
            prepared[..48],
            numbers.map(|number| bytes(&number, 12)).concat(),
            "{m:#x}"
        );
        let [factor, stored_shift] =
            [48, 52].map(|at| u32::from_le_bytes(prepared[at..][..4].try_into().unwrap()));
        assert_eq!(u64::from(stored_shift), shift);
        assert!(
            !m.bit(0) || factor.wrapping_mul(m.to_u32_digits()[0]) == u32::MAX,
            "{m:#x}"
        );
    }
}
