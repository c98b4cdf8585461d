//! What `carry_chain!` expands to, and what is refused when a length is symbolic.

use carry_chain::__private::library::SOURCES;
use carry_chain_compiler::rust::{self, Target};

use crate::oracle::parse;

#[test]
fn expansions() {
    for (name, text) in [
        ("subtract", "a - b over 4 limbs"),
        (
            "subtract_split",
            "a - b over 4 limbs, b: 3, carry_out, split 2",
        ),
        ("add_split", "a + b over 2 u64 limbs, split 1"),
        ("add_flag_free", "a + b over 2 limbs, flag_free"),
        (
            "montgomery",
            "a * b mod 0x7234_5678_9abc_def1 over 2 limbs, montgomery",
        ),
        ("generic", "a - b over N limbs, carry_out"),
    ] {
        insta::assert_snapshot!(
            name,
            rust::function(&parse(text), name, SOURCES).unwrap(),
            text
        );
    }
}

fn statements(text: &str) -> Vec<String> {
    let code = rust::macro_function(&parse(text), Target::Gpu, &[0, 1]).unwrap();
    code.split("asm!(")
        .skip(1)
        .map(|rest| rest.split_once("options(").unwrap().0.to_owned())
        .collect()
}

#[test]
fn an_unsplit_chain_is_one_statement_with_nothing_extra() {
    let [statement] = &statements("a - b over 1024 limbs")[..] else {
        panic!("several statements")
    };
    assert_eq!(statement.matches(';').count(), 1024);
}

#[test]
fn each_row_of_a_product_is_a_short_statement_under_a_comment() {
    let text = "a * b mod bn254::Fq over 8 limbs, montgomery";
    let longest = statements(text)
        .iter()
        .map(|statement| statement.matches(';').count())
        .max();
    assert!(longest.unwrap() < 40);
    let code = rust::macro_function(&parse(text), Target::Gpu, &[0, 1]).unwrap();
    for part in ["/// a row of 4 products by quotient_", "even_3", "odd_3"] {
        assert!(code.contains(part), "{part}");
    }
}

#[test]
fn chunks_keep_to_the_split() {
    for (text, most) in [
        ("a - b over N limbs, split 3", 3),
        ("a - b over N u64 limbs, split 1", 2),
        ("a * b over N limbs, split 1", 1),
        ("a * b over N limbs, split 5", 5),
    ] {
        let is_link = |line: &&str| line.contains("c.cc.") || line.contains("madc");
        let links = statements(text)
            .into_iter()
            .map(|statement| statement.lines().filter(is_link).count());
        assert_eq!(links.max(), Some(most), "{text}");
    }
}
