//! Moduli that are operands, and powers, inverses and roots for every kind of modulus.

use crate::oracle::{batch, check, parse, ptx, row, size};
use crate::theory::{check_on, of_bits, power_of_two};
use carry_chain_syntax::{Modulus, Shape, catalogue};
use carry_chain_testkit::emulate::Batch;
use carry_chain_testkit::{Random, formula};
use num_bigint::BigUint;

const FORMS: [&str; 2] = ["", ", montgomery"];

/// Checks `text` with moduli of every length, 1 among them, odd if `odd`.
pub fn check_moduli(text: &str, count: usize, odd: bool, random: &mut Random) {
    let spec = parse(text);
    let Some(Modulus::Operand(place)) = spec.modulus else {
        panic!("{text} has no run-time modulus");
    };
    let bits = 8 * size(&spec, &spec.operands[place].shape);
    let draw = |index: usize| {
        let length = [1, 2, bits, bits, 1 + random.below(bits)][index.min(2 + index % 3)];
        let modulus = of_bits(random, length) | BigUint::from(odd || spec.montgomery);
        let mut values = row(&spec, random);
        for (value, operand) in values.iter_mut().zip(&spec.operands) {
            if operand.is_residue {
                *value = random.residue(&modulus) % power_of_two(8 * size(&spec, &operand.shape));
            }
        }
        values[place] = modulus;
        values
    };
    check_on(text, &(0..count).map(draw).collect::<Vec<_>>());
}

#[test]
fn random_formulas_with_a_run_time_modulus() {
    let random = &mut Random::new(50);
    for _ in 0..100 {
        let text = formula::modular(random);
        let (expression, rest) = text.split_once(" mod ").unwrap();
        let text = format!("{expression} mod m {}", rest.split_once(' ').unwrap().1);
        let odd = text.contains("half") || text.contains("from_montgomery");
        check_moduli(&text, 64, odd, random);
    }
}

#[test]
fn products_by_every_reduction() {
    let random = &mut Random::new(51);
    let iterated = "{ let mut x = a; for _ in 0..3 { x = x * x * b - a * b + 5 * x; } x }";
    for limbs in [1, 2, 3, 8, 11, 12, 17, 32] {
        for form in FORMS {
            for expression in ["a * b", iterated] {
                let text = format!("{expression} mod m over {limbs} limbs{form}");
                check_moduli(&text, 256, false, random);
            }
        }
    }
}

#[test]
fn literals_of_any_size_with_a_run_time_modulus() {
    let random = &mut Random::new(39);
    let literals = "(a * 9 + 8, b - 0xffffffff * a, a * 0x100000001 - 1000, b + 0xffffffff)";
    for limbs in [1, 2, 5] {
        for form in FORMS {
            let text = format!("{literals} mod m over {limbs} limbs{form}");
            check_moduli(&text, 60, !form.is_empty(), random);
        }
    }
}

#[test]
fn operands_and_moduli_of_other_widths() {
    let random = &mut Random::new(52);
    for form in FORMS {
        // Only a plain residue may be narrower than its modulus.
        let narrow = if form.is_empty() {
            "a: 1, b: 2, e: 1"
        } else {
            "a: 1, b: 2, m: 1"
        };
        for items in ["m: 2, e: 9", "m: u32, e: u32", narrow] {
            let expression = "(a * b + residue(e - m), a.pow(e), b.inv())";
            let text = format!("{expression} mod m over 3 limbs, {items}{form}");
            check_moduli(&text, 64, false, random);
        }
    }
}

#[test]
fn powers_with_run_time_exponents() {
    let random = &mut Random::new(53);
    for form in FORMS {
        for (limbs, exponent) in [(1, 1), (2, 2), (3, 4), (4, 12), (2, 32), (1, 80), (12, 1)] {
            let text = format!("a.pow(e) mod m over {limbs} limbs, e: {exponent}{form}");
            check_moduli(&text, 64, false, random);
        }
        for exponent in ["e", "e & 1", "e & 7"] {
            check(
                &format!("a.pow({exponent}) mod bn254::Fr over 8 limbs{form}"),
                32,
                random,
            );
        }
        check_moduli(
            &format!("a.is_square() mod m over 2 limbs{form}"),
            64,
            false,
            random,
        );
    }
}

#[test]
fn powers_with_constant_exponents() {
    let random = &mut Random::new(54);
    let wide = [3, 8].map(|words| format!("{:#x}", random.number(words)));
    let small = ["0", "1", "2", "3", "23", "64", "65537", "(1 << 255) - 21"];
    for exponent in wide.iter().map(String::as_str).chain(small) {
        for form in FORMS {
            let power = format!("(a + b).pow({exponent})");
            check_moduli(
                &format!("{power} mod m over 4 limbs{form}"),
                32,
                false,
                random,
            );
            check(
                &format!("{power} mod (1 << 127) - 1 over 4 limbs{form}"),
                32,
                random,
            );
        }
    }
}

#[test]
fn inverses_for_any_modulus() {
    let random = &mut Random::new(55);
    for limbs in [1, 2, 3, 8, 13] {
        for form in FORMS {
            check_moduli(
                &format!("a.inv() mod m over {limbs} limbs{form}"),
                256,
                false,
                random,
            );
        }
        for _ in 0..8 {
            let modulus = formula::modulus(random, limbs);
            let form = FORMS[usize::from(modulus.bit(0)) * random.below(2)];
            check(
                &format!("a.inv() mod {modulus} over {limbs} limbs{form}"),
                64,
                random,
            );
        }
    }
    let pairs = (1..64u32).flat_map(|m| (0..m).map(move |a| vec![a.into(), m.into()]));
    check_on("a.inv() mod m over 1 limbs", &pairs.collect::<Vec<_>>());
}

#[test]
fn roots_in_the_catalogue() {
    let random = &mut Random::new(56);
    for (index, (path, _)) in catalogue::ALL.iter().enumerate() {
        let limbs = catalogue::find(path).unwrap().bits().div_ceil(32);
        let form = FORMS[index % 2];
        check(
            &format!("(a.sqrt(), a.is_square()) mod {path} over {limbs} limbs{form}"),
            32,
            random,
        );
    }
}

#[test]
fn squares_are_told_from_the_rest_modulo_primes_of_each_kind() {
    let random = &mut Random::new(58);
    // They are 1, 3, 5 and 7 modulo 8.
    for (prime, limbs) in [
        ("bn254::Fr", 8),
        ("bls12_381::Fq", 12),
        ("(1 << 255) - 19", 8),
        ("(1 << 521) - 1", 18),
    ] {
        for form in FORMS {
            check(
                &format!("a.is_square() mod {prime} over {limbs} limbs{form}"),
                256,
                random,
            );
        }
    }
}

#[test]
fn roots_of_everything_modulo_small_primes() {
    for prime in [2u32, 3, 5, 7, 13, 17, 41, 97, 193, 257, 641, 7681] {
        let rows: Vec<_> = (0..prime).map(|x| vec![x.into()]).collect();
        for form in &FORMS[..1 + prime as usize % 2] {
            check_on(
                &format!("(a.sqrt(), a.is_square()) mod {prime} over 1 limbs{form}"),
                &rows,
            );
        }
    }
}

#[test]
fn a_prepared_modulus_serves_both_forms() {
    let random = &mut Random::new(57);
    for limbs in [1, 3, 12, 33] {
        let (bytes, prepared) = (4 * limbs, 4 * (4 * limbs + 2));
        for form in FORMS {
            let expression = "(a * a + 9, 1000 * a, a.pow(5), a.inv(), residue(e * e))";
            let raw = parse(&format!("{expression} mod m over {limbs} limbs{form}"));
            let mut rows: Vec<_> = (0..32).map(|_| row(&raw, random)).collect();
            let wanted: Vec<_> = rows.iter().map(|row| raw.evaluate(row)).collect();
            let moduli: Vec<_> = rows.iter().map(|row| vec![row[2].clone()]).collect();
            let prepare = ptx(&format!("prepare m over {limbs} limbs"));
            let values = Batch::new(&[prepared], &[bytes]).run(&prepare, &moduli);
            for (row, value) in rows.iter_mut().zip(values) {
                row[2] = value[0].clone();
            }
            let code = ptx(&format!("{}, m: prepared", raw.text));
            let found = Batch::new(&[bytes; 5], &[bytes, bytes, prepared]).run(&code, &rows);
            assert_eq!(found, wanted, "{}", raw.text);
        }
    }
}

/// The emulator refuses an access out of bounds or to unwritten memory, and a run without end.
#[test]
fn invalid_moduli_and_residues_give_some_answer() {
    let random = &mut Random::new(58);
    for (limbs, items) in [
        (2, ""),
        (2, ", montgomery"),
        (48, ""),
        (48, ", m: prepared"),
    ] {
        let text = format!("(a.pow(e), a.inv(), residue(e)) mod m over {limbs} limbs, e: 1{items}");
        let spec = parse(&text);
        let is_prepared = spec.operands[2].shape == Shape::Prepared;
        let words = if is_prepared { 4 * limbs + 2 } else { limbs };
        let mut rows: Vec<_> = (0..32)
            .map(|_| [limbs, 1, words].map(|words| random.number(words)).to_vec())
            .collect();
        rows[0][2] = BigUint::ZERO;
        let launch = match is_prepared {
            true => Batch::new(&[4 * limbs; 3], &[4 * limbs, 4, 4 * words]),
            false => batch(&spec),
        };
        assert_eq!(launch.run(&ptx(&text), &rows).len(), rows.len());
    }
}

#[test]
fn set_up_stays_outside_loops() {
    for form in FORMS {
        let body = "x = x.pow(e) * 0x10_0000_0001 + 1000 + residue(e);";
        let text = format!(
            "{{ let mut x = a; for _ in 0..k {{ {body} }} x }} mod m over 4 limbs, k: u32{form}"
        );
        let code = ptx(&text);
        let (before, after) = code.split_once("$loop").unwrap();
        assert!(before.contains("// divide, a "), "{code}");
        assert!(
            !after.contains("// divide, a ") && !after.contains("// invert"),
            "{code}"
        );
    }
}
