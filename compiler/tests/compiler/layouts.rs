//! The kernels of `kernel::batch`, in each layout, against the spec's meaning.

use crate::oracle::{batch, check_rows, parse, row};
use carry_chain_compiler::kernel::{self, Kernel, Layout, Options, Staging};
use carry_chain_syntax::Spec;
use carry_chain_testkit::{Random, formula, tools};
use num_bigint::BigUint;

/// Small tiles, so that short numbers have several.
const STAGED: Layout = Layout::Staged(Staging {
    tile_words: 8,
    ahead: 8,
});

fn compile(spec: &Spec, options: &Options, layout: Option<Layout>) -> Kernel {
    let kernel = match layout {
        Some(layout) => kernel::batch_in(spec, "k", options, layout),
        None => kernel::batch(spec, "k", options),
    };
    kernel.unwrap_or_else(|error| panic!("{}: {error}", spec.text))
}

pub fn check_kernel(spec: &Spec, kernel: &Kernel, options: &Options, rows: &[Vec<BigUint>]) {
    let mut batch = batch(spec);
    (batch.block, batch.rows_per_block) = (kernel.block, kernel.rows_per_block);
    batch.shared[..options.shared.len()].copy_from_slice(&options.shared);
    batch.misalignment = if options.aligned { 16 } else { 4 };
    check_rows(spec, &kernel.ptx, &batch, rows);
}

/// Checks `text` on a ragged batch of up to `most` rows, with random options. Gives the PTX.
fn check(text: &str, layout: Option<Layout>, most: usize, random: &mut Random) -> String {
    let spec = parse(text);
    let mut rows: Vec<_> = (0..most - random.below(most / 2))
        .map(|_| row(&spec, random))
        .collect();
    let mut options = Options {
        aligned: random.below(3) > 0,
        ..Options::default()
    };
    for index in 0..spec.operands.len() {
        options
            .shared
            .push(spec.modulus.is_none() && random.below(5) == 0);
        let first = rows[0][index].clone();
        if options.shared[index] {
            rows.iter_mut().for_each(|row| row[index] = first.clone());
        }
    }
    let kernel = compile(&spec, &options, layout);
    check_kernel(&spec, &kernel, &options, &rows);
    kernel.ptx
}

#[test]
fn staged_sums_are_right_at_each_width() {
    let mut random = Random::new(1);
    for limbs in (1..=20).chain([31, 32, 33, 64, 66, 127, 128, 1024]) {
        let text = format!("a - b + c over {limbs} limbs, c: bool, carry_out");
        check(&text, Some(STAGED), 100, &mut random);
        check(&text, None, 40, &mut random);
    }
}

#[test]
fn staged_random_formulas_are_right() {
    let mut random = Random::new(2);
    for _ in 0..60 {
        let draw = random.pick(&[formula::chains, formula::products]);
        check(&draw(&mut random), Some(STAGED), 80, &mut random);
    }
}

fn spread(lanes: u32) -> Option<Layout> {
    Some(Layout::Spread(lanes))
}

const MODULAR: [&str; 8] = [
    "(a + b, a - b, -a, a == b, 3 * a - 20)",
    "a * b",
    "a * a",
    "(a * a - b * a * b + 1) * a * b * a",
    "(a.pow(k), a.pow(65537), a.pow(0))",
    "{ let mut x = a; for _ in 0..k & 7 { x = if x == b { a } else { x * x - 1 }; } (x, x == 0) }",
    "residue(e * e - (1 << 70)) * a + residue(k)",
    "a.pow(e >> 3).to_montgomery()",
];

#[test]
fn spread_residues_are_right_for_each_kind_of_modulus() {
    let mut random = Random::new(3);
    for formula in MODULAR {
        for (limbs, lanes) in [
            (3, 2),
            (4, 2),
            (7, 1),
            (8, 2),
            (9, 4),
            (16, 4),
            (19, 32),
            (31, 2),
        ] {
            let constant = formula::modulus(&mut random, limbs).to_string();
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
                let text = format!("{formula} mod {modulus} over {limbs} limbs{form}{word}");
                let ptx = check(&text, spread(lanes), 32, &mut random);
                assert!(ptx.contains("lanes, each with"), "{text}");
            }
        }
    }
}

#[test]
fn spread_random_formulas_are_right() {
    let mut random = Random::new(4);
    for _ in 0..60 {
        let layout = spread(random.pick(&[2, 4, 8]));
        check(&formula::modular(&mut random), layout, 24, &mut random);
    }
}

#[test]
fn wide_residues_are_spread_unasked() {
    let mut random = Random::new(5);
    for (formula, limbs, form, lanes) in [
        ("a * b", 33, ", montgomery", 2),
        ("a * b - a", 64, ", montgomery", 4),
        ("a * b", 64, "", 4),
        ("a.pow(k)", 64, ", k: u32", 2),
        ("a * b", 100, ", montgomery, flag_free", 8),
        ("a * a * b", 256, ", montgomery, split 5", 16),
        ("a * b", 1024, ", montgomery", 32),
    ] {
        let text = format!("{formula} mod m over {limbs} limbs{form}");
        let ptx = check(&text, None, 2048 / limbs, &mut random);
        assert!(ptx.contains(&format!("has {lanes} lanes")), "{text}");
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_each_layout_assembles_for_every_target() {
    let options = Options {
        aligned: true,
        ..Options::default()
    };
    for text in [
        "a - b over 128 limbs, carry_out",
        "a + b over 7 limbs",
        "a * b mod m over 64 limbs, montgomery",
        "a * b mod m over 40 limbs",
    ] {
        let kernel = compile(&parse(text), &options, None);
        assert!(kernel.ptx.contains("bar.warp.sync"), "{text}");
        for target in tools::TARGETS {
            let assembled = tools::assemble(&kernel.ptx, target);
            let is_lean =
                target != "sm_90" || !text.contains("montgomery") || !assembled.uses_local_memory();
            assert!(is_lean, "{text}: {}", assembled.report);
        }
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_ballast_keeps_moves_off_the_multiplier() {
    let spec = parse("a.pow(k) mod m over 48 limbs, montgomery, k: u32");
    let ptx = compile(&spec, &Options::default(), spread(4)).ptx;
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
