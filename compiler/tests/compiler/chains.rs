//! Formulas on exact integers.

use crate::oracle::{assert_no_value_steers, check, ptx, wide_products};
use carry_chain_testkit::{Random, formula};

/// The instructions that touch the flag, without their operands.
fn flag_opcodes(ptx: &str) -> Vec<&str> {
    let opcodes = ptx
        .lines()
        .filter_map(|line| line.split_whitespace().next());
    let uses_flag = |opcode: &&str| {
        opcode.contains(".cc")
            || ["addc", "subc", "madc"]
                .iter()
                .any(|c| opcode.starts_with(c))
    };
    opcodes.filter(uses_flag).collect()
}

#[test]
fn random_chains_and_products_are_exact() {
    let random = &mut Random::new(1);
    for generate in [formula::chains, formula::products] {
        for _ in 0..600 {
            let text = generate(random);
            check(&text, 48, random);
            assert_no_value_steers(&ptx(&text));
        }
    }
}

#[test]
fn every_option_keeps_the_meaning() {
    let random = &mut Random::new(2);
    let formulas = [
        "a - b over 10 limbs, b: 8, carry_out",
        "a + b + c over 8 limbs, c: bool, carry_out",
        "a - b - c over 3 u64 limbs, c: bool, carry_out",
        "a * b + c over 16 limbs, a: 8, b: 8, c: 8",
        "(a * b) >> 256 over 8 limbs",
        "(a - b) * (c - a) over 7 limbs, a: 2, b: 3, c: 3, carry_out",
        "a * a - 977 * b over 5 limbs, carry_out",
        "((a << k) & b) >> k over 5 limbs, k: u32",
        "((a * a * a * a) & b) == (c & (a - b)) over 3 limbs, b: 2",
        "(a / 1000000007, a % 1000000007, a % ((1 << 61) - 1)) over 23 limbs",
        "{ let d = a - b; if d < 0 { -d } else { d } } over 8 limbs",
    ];
    for formula in formulas {
        for options in [
            "",
            ", split 1",
            ", split 3",
            ", flag_free",
            ", split 2, flag_free",
        ] {
            check(&format!("{formula}{options}"), 200, random);
        }
    }
}

#[test]
fn whole_products_are_right_at_each_level_of_karatsuba() {
    let random = &mut Random::new(3);
    for (x, y) in [
        (11, 11),
        (12, 12),
        (13, 12),
        (17, 17),
        (24, 24),
        (31, 30),
        (32, 32),
        (30, 7),
    ] {
        check(
            &format!("a * b over {} limbs, a: {x}, b: {y}", x + y),
            100,
            random,
        );
        check(&format!("a * a over {} limbs, a: {x}", 2 * x), 100, random);
    }
}

#[test]
fn the_widest_chain_is_right() {
    check(
        "(a - b, a < b, a >> k) over 1024 limbs, k: u32",
        8,
        &mut Random::new(4),
    );
}

#[test]
fn an_unsplit_chain_has_nothing_extra() {
    let ptx = ptx("a - b over 4 limbs");
    assert_eq!(
        flag_opcodes(&ptx),
        ["sub.cc.s32", "subc.cc.u32", "subc.cc.u32", "subc.u32"]
    );
}

#[test]
fn a_split_captures_and_recreates_in_the_chains_own_family() {
    let difference = ptx("a - b over 2 limbs, split 1");
    assert!(difference.contains("subc.u32 %t4, 0, 0;\n\n    sub.cc.s32 %t5, 0, %t4;"));
    let sum = ptx("a + b over 2 limbs, split 1");
    assert!(sum.contains("addc.u32 %t4, 0, 0;\n\n    add.cc.u32 %t5, %t4, 0xffffffff;"));
}

#[test]
fn flag_free_code_never_touches_the_flag() {
    let ptx = ptx("a * b - c mod bn254::Fq over 8 limbs, montgomery, flag_free");
    assert_eq!(flag_opcodes(&ptx), [""; 0]);
}

#[test]
fn products_that_the_result_does_not_need_are_not_computed() {
    assert_eq!(wide_products("a * b over 8 limbs"), 28);
    assert_eq!(wide_products("a * b over 16 limbs, a: 8, b: 8"), 64);
    assert_eq!(wide_products("a * a over 16 limbs, a: 8"), 36);
    assert_eq!(
        wide_products("(a * b) & 0xffffffffffffffff over 8 limbs"),
        1
    );
    assert_eq!(wide_products("a * 0xffffffff00000001 over 8 limbs"), 0);
}
