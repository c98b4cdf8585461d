//! Types with a run-time modulus or with `lanes`, as the macro declares them. Their arithmetic is
//! tested with the compiler.

use carry_chain::carry_chain;

carry_chain! {
    /// Residues of any odd modulus.
    pub struct Zn mod n over 2 limbs, montgomery {
        /// The residue of a word, times 3.
        fn tripled(k: u32) = 3 * residue(k);
    }
}
carry_chain! { struct U192 over 6 limbs, lanes 2 }
carry_chain! { struct Wide mod n over 6 limbs, lanes 2 }

fn modulus(value: u32) -> ZnModulus {
    Zn::modulus([value, 0]).unwrap()
}

#[test]
fn a_modulus_is_not_zero_and_is_odd_where_it_must_be() {
    assert!(Zn::modulus([10, 1]).is_none());
    assert!(Wide::modulus([0; 6]).is_none());
    assert!(Wide::modulus([10, 0, 0, 0, 0, 0]).is_some());
    assert!(modulus(1).one().is_zero());
}

#[test]
fn residues_are_read_printed_and_ordered_by_plain_value() {
    let n = modulus(101);
    assert_eq!(n.parse("-1").unwrap().to_string(), "100");
    assert_eq!(format!("{:#x}", Zn::tripled(40, &n)), "0x13");
    assert!(n.parse("101").is_err() && n.parse("0x10000000000000001").is_err());
    assert!((0..100).all(|k| n.new(k) < n.new(k + 1)));
}

#[test]
fn an_integer_with_lanes_stands_for_limbs() {
    let prime: U192 = "170141183460469231731687303715884105727".parse().unwrap();
    assert_eq!(prime, U192::mask(127));
    let n = Wide::modulus(prime).unwrap();
    let power = n.residue(prime + 5).pow(prime);
    assert_eq!(U192::from_limbs(power), U192::new(5));
}

#[test]
fn equal_moduli_mix() {
    assert_eq!((modulus(7).new(3) * modulus(7).new(4)).low_word(), 5);
}

#[test]
#[cfg(debug_assertions)]
#[should_panic = "different moduli"]
fn different_moduli_do_not() {
    let _ = modulus(7).one() + modulus(11).one();
}
