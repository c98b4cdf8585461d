//! Random specs with signs, arrays and extensions, on the emulator.

use carry_chain_testkit::{Random, formula};

use crate::oracle::check;

fn check_many(write: fn(&mut Random) -> String, count: usize) {
    let random = &mut Random::new(21);
    for _ in 0..count {
        check(&write(random), 12, random);
    }
}

#[test]
fn signed_integers() {
    check_many(formula::signed, 120);
}

#[test]
fn arrays_tables_and_functions() {
    check_many(formula::arrays, 60);
}

#[test]
fn extensions() {
    check_many(formula::towers, 40);
}
