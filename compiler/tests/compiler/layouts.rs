//! The kernels of launchers, in each layout, against the spec's meaning.

use crate::oracle::parse;
use carry_chain_compiler::kernel::{self, Kernel};
use carry_chain_compiler::machine::Machine;
use carry_chain_compiler::schedule::{Batch, Choices, Holder, Schedule, Staging, candidates};
use carry_chain_testkit::sweep::Case;
use carry_chain_testkit::{Random, formula, tools};

/// A GPU whose tensor cores are not used.
fn integer_machine() -> Batch {
    Batch::on(Machine {
        tensor_cores: false,
        ..Machine::new(90)
    })
}

fn launcher(text: &str, rows: u64) -> Kernel {
    kernel::launcher(&parse(text), "k", &integer_machine(), rows).unwrap()
}

fn best(text: &str, rows: u64) -> Schedule {
    let choices = kernel::choices(&parse(text), &integer_machine());
    choices.unwrap().best(rows)
}

/// Checks `text` across `lanes` lanes that just hold `limbs` words.
fn check_across(text: &str, limbs: usize, lanes: u32, random: &mut Random) {
    let words = limbs.div_ceil(lanes as usize).next_multiple_of(2);
    let count = 1 + random.below(80 / lanes as usize);
    let case = Case::of(text, count, random, |candidates, _| {
        candidates.across_lanes(lanes, words).unwrap()
    });
    case.check_on_the_emulator();
}

#[test]
fn sums_in_tiles_are_right_at_each_width() {
    let random = &mut Random::new(1);
    for limbs in (1..=20).chain([31, 32, 33, 64, 66, 127, 128, 1024]) {
        let text = format!("a - b + c over {limbs} limbs, c: bool, carry_out");
        for words in [8, 64] {
            let count = 40 + random.below(60);
            Case::of(&text, count, random, |candidates, _| {
                candidates.in_tiles(words)
            })
            .check_on_the_emulator();
        }
    }
}

const MODULAR: [&str; 10] = [
    "(a + b, a - b, -a, a == b, 3 * a - 20)",
    "a * b",
    "a * a",
    "(a * a - b * a * b + 1) * a * b * a",
    "(a.pow(k), a.pow(65537), a.pow(0))",
    "{ let mut x = a; for _ in 0..k & 7 { x = if x == b { a } else { x * x - 1 }; } (x, x == 0) }",
    "residue(e * e - (1 << 70)) * a + residue(k)",
    "a.pow(e >> 3).to_montgomery()",
    "a.inv() * b",
    "(a * residue(k), integer(b))",
];

/// Limbs, and lanes. Some parts are empty, and some are not full.
const SHAPES: [(usize, u32); 7] = [(3, 2), (4, 2), (8, 2), (9, 4), (16, 4), (19, 32), (31, 2)];

#[test]
fn residues_across_lanes_are_right_for_each_kind_of_modulus() {
    let random = &mut Random::new(3);
    for formula in MODULAR {
        for (limbs, lanes) in SHAPES {
            let constant = formula::modulus(random, limbs).to_string();
            let odd = format!("({constant} | 1)");
            let word = if formula.contains('k') {
                ", k: u32"
            } else {
                ""
            };
            for (modulus, form) in [
                ("m", ""),
                ("m", ", montgomery"),
                (&constant, ""),
                (&odd, ", montgomery"),
            ] {
                let needs_odd = formula.contains("montgomery") || formula.contains("inv");
                let modulus = if needs_odd && modulus == constant {
                    &odd
                } else {
                    modulus
                };
                let text = format!("{formula} mod {modulus} over {limbs} limbs{form}{word}");
                check_across(&text, limbs, lanes, random);
            }
        }
    }
}

#[test]
fn integers_across_lanes_are_right() {
    let random = &mut Random::new(4);
    for formula in [
        "(a + b, a - b, a < b, a ^ !b)",
        "(a * b, (a * b) >> 100, a * a)",
        "(a / b, a % b, (a * b) % (b + 7))",
        "a.gcd(b)",
        "a.isqrt()",
        "(a << (b & 1023), a >> (b & 255), a >> 77)",
        "(a.bit_len(), a.trailing_zeros(), a.count_ones())",
    ] {
        for (limbs, lanes) in SHAPES.into_iter().chain([(40, 4), (64, 8), (70, 32)]) {
            check_across(
                &format!("{formula} over {limbs} limbs"),
                limbs,
                lanes,
                random,
            );
        }
    }
}

#[test]
fn the_widest_numbers_are_right() {
    let random = &mut Random::new(5);
    for (text, limbs, lanes) in [
        ("a * b mod m over 100 limbs, montgomery, flag_free", 100, 8),
        (
            "a * a * b mod m over 256 limbs, montgomery, split 5",
            256,
            16,
        ),
        ("a * b mod m over 1024 limbs, montgomery", 1024, 32),
        ("a * b mod m over 256 limbs", 256, 32),
        ("a.inv() mod m over 128 limbs", 128, 8),
    ] {
        check_across(text, limbs, lanes, random);
    }
}

#[test]
fn no_operation_takes_a_wide_formula_off_the_lanes() {
    for text in [
        "a * b mod m over 64 limbs, montgomery",
        "a.inv() * b mod m over 64 limbs, montgomery",
        "[a[0] * a[1], a[1] * a[1]] mod m over 64 limbs, montgomery, a: [_; 2]",
        "a * b mod (1 << 2046) - 1557 over 64 limbs, montgomery, a: lazy",
        "a % b over 256 limbs",
        "a.gcd(b) over 128 limbs",
        "a.isqrt() over 256 limbs",
    ] {
        let schedule = best(text, Choices::LARGE_BATCH);
        assert_ne!(schedule.holder, Holder::Thread, "{text}");
    }
}

#[test]
fn a_small_batch_has_more_lanes_for_each_row() {
    for text in [
        "a.pow(e) mod m over 32 limbs",
        "a.gcd(b) over 64 limbs",
        "a * b mod m over 128 limbs",
    ] {
        let [few, many] = [256, 1 << 24].map(|rows| best(text, rows).lanes());
        assert!(few > many, "{text}: {few} and {many}");
    }
}

#[test]
fn a_thread_takes_several_short_rows() {
    let schedule = best("a + b mod babybear::Fq over 1 limb", Choices::LARGE_BATCH);
    assert!(matches!(schedule.staging, Staging::Direct { rows: 2.. }));
}

#[test]
fn a_heading_says_why_other_schedules_were_passed_over() {
    let ptx = launcher("a.pow(e) mod m over 64 limbs", 256).ptx;
    for line in [
        "// schedule: a row has ",
        "// grid: blocks of 128 threads",
        "// passed over: a row a thread: its numbers would not fit in its registers",
        "// passed over: the tensor cores: ",
        "times as long",
    ] {
        assert!(ptx.contains(line), "{line}");
    }
}

#[test]
fn wide_products_are_called_and_not_written_out() {
    let many =
        "{ let mut x = a; for i in 0..200 { x = x * x + i; } x } mod m over 64 limbs, montgomery";
    let lines = launcher(many, Choices::LARGE_BATCH).ptx.lines().count();
    assert!(lines < 30_000, "{lines}");
}

#[test]
fn the_ir_can_be_read() {
    let spec = parse("(a - b, a < b) over 2 limbs");
    let batch = Batch::default();
    let schedule = Schedule::plain(&spec, Default::default()).unwrap();
    insta::assert_snapshot!(kernel::map_ir(&spec, &batch, schedule).unwrap());
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_each_layout_assembles_for_every_target() {
    for text in [
        "a - b over 128 limbs, carry_out",
        "a + b over 7 limbs",
        "a * b mod m over 64 limbs, montgomery",
        "a * b mod m over 40 limbs",
        "a.pow(e) mod m over 64 limbs, montgomery",
    ] {
        let kernel = launcher(text, Choices::LARGE_BATCH);
        for target in tools::TARGETS {
            let assembled = tools::assemble(&kernel.ptx, target);
            let is_lean = target != "sm_90" || assembled.report.contains(" 0 bytes spill stores");
            assert!(is_lean, "{text}: {}", assembled.report);
        }
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_ballast_keeps_moves_off_the_multiplier() {
    let spec = parse("a.pow(k) mod m over 48 limbs, montgomery, k: public u32");
    let batch = integer_machine();
    let schedule = candidates(&spec, &batch)
        .unwrap()
        .across_lanes(4, 12)
        .unwrap();
    let ptx = kernel::map(&spec, "k", &batch, schedule).unwrap().ptx;
    let (before, rest) = ptx.split_once("// never runs").expect("the ballast");
    let without = format!("{before}{}", &rest[rest.find("$skip").expect("its end")..]);
    let [with, without] = [&ptx, &without].map(|ptx| {
        let sass = tools::assemble(ptx, "sm_90").sass();
        let is_move = |line: &&String| line.contains("IMAD.MOV") || line.contains("IMAD.X");
        sass.iter().filter(is_move).count()
    });
    assert!(
        2 * with < without,
        "{with} moves with it, {without} without"
    );
}
