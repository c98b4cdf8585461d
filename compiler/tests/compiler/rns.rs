//! Products in a residue number system, on the emulator, against the spec's meaning.

use crate::oracle::parse;
use carry_chain_compiler::kernel;
use carry_chain_compiler::machine::Machine;
use carry_chain_compiler::schedule::{Batch, Routines, Schedule, System, candidates};
use carry_chain_syntax::{Modulus, Spec};
use carry_chain_testkit::sweep::Case;
use carry_chain_testkit::{Random, operands, tools};
use num_bigint::BigUint;

fn hopper() -> Batch {
    Batch::on(Machine::new(90))
}

fn schedule(spec: &Spec, system: System) -> Schedule {
    let outcome = candidates(spec, &hopper()).unwrap().in_residues(system);
    outcome.unwrap_or_else(|refusal| panic!("{}: {refusal}", spec.text))
}

/// The narrowest system with one warpgroup, which the emulator runs quickly.
fn small() -> System {
    System {
        warpgroups: 1,
        ..System::ALL[0]
    }
}

/// A row for each of `moduli`, with random operands. Every other row has the greatest residues.
fn rows(spec: &Spec, moduli: &[BigUint], random: &mut Random) -> Vec<Vec<BigUint>> {
    let row = |(number, modulus): (usize, &BigUint)| {
        let mut row = operands::row(spec, random);
        for (index, operand) in spec.operands.iter().enumerate() {
            if spec.modulus == Some(Modulus::Operand(index)) {
                row[index] = modulus.clone();
            } else if operand.is_residue {
                let bits = 32 * spec.shape_words(&operand.element_shape()).unwrap();
                let element = |place: usize| match number % 2 {
                    0 => random.residue(modulus) << (bits * place),
                    _ => (modulus - 1u32) << (bits * place),
                };
                row[index] = (0..operand.count()).map(element).sum();
            }
        }
        row
    };
    moduli.iter().enumerate().map(row).collect()
}

/// Moduli of up to `limbs` limbs that `system` serves: extreme ones, short ones and random ones.
fn moduli(system: System, limbs: usize, count: usize, is_odd: bool) -> Vec<BigUint> {
    let random = &mut Random::new(limbs as u64);
    let radix = BigUint::from(1u32) << (32 * limbs);
    let mut moduli = vec![&radix - 1u32, &radix - 1u32, &radix >> 1, &radix - 2u32];
    moduli.extend([1u32, 1, 2, 3, u32::MAX].map(BigUint::from));
    while moduli.len() < count {
        let uniform = BigUint::new((0..limbs).map(|_| random.uniform()).collect());
        let shift = random.pick(&[0, 0, 0, 1, 33, 16 * limbs]);
        moduli.push(uniform >> shift | BigUint::from(2u32));
    }
    for modulus in &mut moduli {
        modulus.set_bit(0, is_odd || modulus.bit(0));
        while !system.serves(modulus) {
            *modulus -= 2u32;
        }
    }
    moduli
}

fn check_on(text: &str, system: System, moduli: &[BigUint]) {
    let spec = parse(text);
    let rows = rows(&spec, moduli, &mut Random::new(moduli.len() as u64));
    let schedule = schedule(&spec, system);
    Case::new(spec, &hopper(), schedule, rows).check_on_the_emulator();
}

fn check(formula: &str, limbs: usize, items: &str, system: System, count: usize) {
    let text = format!("{formula} mod m over {limbs} limbs{items}");
    let is_odd = parse(&text).needs_odd_modulus();
    check_on(&text, system, &moduli(system, limbs, count, is_odd));
}

#[test]
fn products_are_right_in_every_shape() {
    for system in System::ALL {
        check("(a * b, a * a - b)", system.words, "", system, 21);
    }
}

#[test]
fn a_width_between_two_shapes_is_served_by_the_wider() {
    for (limbs, items) in [(1, ""), (5, ", montgomery"), (23, ""), (25, ", montgomery")] {
        let system = System::holding(limbs).unwrap();
        check("(a * b * b, a + 1)", limbs, items, system, 12);
    }
}

#[test]
fn powers_are_right() {
    for (formula, items) in [
        ("a.pow(e)", ", e: public 2"),
        ("a.pow(e)", ", e: 2"),
        ("a.pow(e)", ", e: public u32, montgomery"),
        ("a.pow(e) * b", ", e: 1, m: public, constant_time"),
        ("a.pow(65537)", ""),
        ("a.pow(0xdeadbeefcafef00d)", ", montgomery"),
    ] {
        check(formula, 24, items, small(), 19);
    }
}

#[test]
fn any_formula_is_right() {
    let ladder = "{ let mut x = a; let mut z = b; for i in 0..k & 3 { \
        let s = (x + z) * (x + z); let d = (x - z) * (x - z); \
        x = if k.bit(i + 2) { s * d } else { x - 3 * z }; z = (s - d) * (d + c * (s - d)); } (x, z, x == a) }";
    let heavy = "{ let mut x = a; let mut y = b; for _ in 0..3 { \
        let t = 15 * (15 * (15 * x - y) + x); y = x - 14 * t; x = t * t + t; } (x, y) }";
    for (formula, items) in [
        (ladder, ", k: u32"),
        (ladder, ", k: u32, montgomery"),
        (heavy, ""),
        ("(a.inv(), a.half(), -a)", ""),
        (
            "(a.to_montgomery(), b.from_montgomery(), integer(a * b))",
            "",
        ),
        (
            "(integer(a), a.from_montgomery(), a * residue(k))",
            ", k: u32, montgomery",
        ),
        (
            "a * residue(t) + residue(s) + 1000003",
            ", t: 60, s: signed 3",
        ),
        ("[v[1] * v[2], v[0] * v[2]]", ", v: [_; 3]"),
        ("a * b + b", ", flag_free"),
        (
            "(if rare(k.bit(1)) { 9 * a * a - 7 * b } else { a }) * b",
            ", k: u32",
        ),
        (
            "(if rare(k.bit(1)) { a * b == b } else { false }, a * b)",
            ", k: u32",
        ),
    ] {
        check(formula, 24, items, small(), 13);
    }
}

#[test]
fn a_modulus_that_shares_a_factor_with_a_base_is_right() {
    let system = small();
    let primes = system.primes();
    let whole: BigUint = primes[..24].iter().copied().map(BigUint::from).product();
    // Three blocks, of which the last is ragged and the first two are one block's turns.
    for (place, bad) in [
        (0, BigUint::from(primes[0])),
        (75, whole),
        (130, BigUint::from(primes[primes.len() - 1]).pow(3) * 5u32),
    ] {
        let mut moduli = moduli(system, 24, 131, true);
        moduli[place] = bad;
        let formula = "(a.pow(e & 7) + b, a == b) mod m over 24 limbs, e: public u32";
        let form = if place == 75 { ", montgomery" } else { "" };
        check_on(&format!("{formula}{form}"), system, &moduli);
    }
}

#[test]
fn a_factor_from_a_loop_that_never_ran_is_not_trusted() {
    let formula = "{ let mut y = b; for i in 0..k { y = y + a.pow(e + i); } y * a }";
    let spec = parse(&format!(
        "{formula} mod m over 24 limbs, e: public 2, k: u32"
    ));
    let mut rows = rows(&spec, &moduli(small(), 24, 12, false), &mut Random::new(1));
    let count = spec.operands.iter().position(|operand| operand.name == "k");
    rows.iter_mut()
        .for_each(|row| row[count.unwrap()] = BigUint::ZERO);
    let schedule = schedule(&spec, small());
    Case::new(spec, &hopper(), schedule, rows).check_on_the_emulator();
}

/// Otherwise all of these tests could pass on the integer multiplier.
#[test]
fn rows_that_the_system_serves_depend_on_its_products() {
    for system in System::ALL {
        let spec = parse("a * b mod m over 24 limbs");
        let rows = rows(&spec, &moduli(system, 24, 12, false), &mut Random::new(1));
        let schedule = schedule(&spec, system);
        let mut case = Case::new(spec, &hopper(), schedule, rows);
        let spoiled = case.kernel.ptx.replace("wgmma.commit_group", "trap; //");
        case.kernel.ptx = spoiled;
        assert!(case.fault_on_the_emulator().unwrap().contains("trap"));
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_no_shape_has_its_products_run_one_at_a_time() {
    for system in System::ALL {
        let limbs = system.words;
        let spec = parse(&format!(
            "a.pow(e).pow(d) mod m over {limbs} limbs, e: public"
        ));
        let kernel = kernel::map(&spec, "k", &hopper(), schedule(&spec, system)).unwrap();
        let assembled = tools::assemble(&kernel.ptx, "sm_90a");
        assert!(
            !assembled.report.contains("serialized"),
            "{}",
            assembled.report
        );
        // Only the last product of a group may tell the warp that it has ended. ptxas may copy a whole
        // routine, so it is the mean length of a group that must hold.
        let sass = assembled.sass();
        let products = Vec::from_iter(sass.iter().filter(|line| line.contains("GMMA")));
        let ends = products.iter().filter(|line| line.contains("gsb0")).count();
        let [written, groups] =
            ["wgmma.mma_async", "wgmma.commit_group"].map(|name| kernel.ptx.matches(name).count());
        assert!(
            ends > 0 && products.len() * groups >= written * ends,
            "{limbs} limbs: {} products in {ends} groups",
            products.len()
        );
    }
}

#[test]
fn matrices_that_stream_give_the_same() {
    for routines in [Routines::One, Routines::Separate] {
        let system = System {
            warpgroups: 2,
            stages: 3,
            routines,
            ..System::ALL[0]
        };
        check("a.pow(e & 15) * b", 24, ", e: public u32", system, 130);
    }
}
