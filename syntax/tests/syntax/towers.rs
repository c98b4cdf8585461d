//! Extensions, against polynomials that are multiplied out by their definition.

use carry_chain_syntax::{Binary, Generator, Modulus, Op, Spec, parse};
use carry_chain_testkit::Random;
use num_bigint::BigUint;

use crate::arrays::check;
use crate::meaning::spec;

type Member = Vec<BigUint>;

/// Each step's polynomial product, less multiples of `x^degree - value`.
fn multiply(tower: &[Generator], prime: &BigUint, x: &[BigUint], y: &[BigUint]) -> Member {
    let [below @ .., Generator { degree, value, .. }] = tower else {
        return vec![&x[0] * &y[0] % prime];
    };
    let value: Member = value
        .iter()
        .map(|each| each.to_biguint().unwrap())
        .collect();
    let mut product = vec![BigUint::ZERO; x.len()];
    for (i, x) in x.chunks(value.len()).enumerate() {
        for (j, y) in y.chunks(value.len()).enumerate() {
            let mut term = multiply(below, prime, x, y);
            if i + j >= *degree {
                term = multiply(below, prime, &term, &value);
            }
            for (sum, term) in product[(i + j) % degree * value.len()..]
                .iter_mut()
                .zip(term)
            {
                *sum = (&*sum + term) % prime;
            }
        }
    }
    product
}

fn run(spec: &Spec, operands: &[&[BigUint]]) -> Vec<Member> {
    let bits = 32 * spec.words(&spec.limbs).unwrap();
    let join = |x: &&[BigUint]| {
        x.iter()
            .rev()
            .fold(BigUint::ZERO, |row, each| row << bits | each)
    };
    let rows = spec.evaluate(&Vec::from_iter(operands.iter().map(join)));
    let mask = (BigUint::from(1u32) << bits) - 1u32;
    let split = |row: &BigUint| {
        (0..spec.degree())
            .map(|at| row >> (bits * at) & &mask)
            .collect()
    };
    rows.iter().map(split).collect()
}

#[test]
fn every_shape_of_tower_multiplies_and_inverts() {
    let fields = [
        "babybear::Fq over 1 limb, adjoin u.pow(4) = 11",
        "babybear::Fq over 1 limb, adjoin u.pow(5) = 2",
        "babybear::Fq over 1 limb, adjoin u.pow(12) = 31",
        "mersenne31::Fq over 1 limb, adjoin i.pow(2) = -1, adjoin u.pow(2) = 2 + i",
        "mersenne31::Fq over 1 limb, adjoin u.pow(11) = 7",
        "goldilocks::Fq over 2 limbs, adjoin u.pow(2) = 7",
        "19 over 1 limb, adjoin i.pow(2) = -1, adjoin u.pow(5) = 3 + i",
        "bn254::Fr over 8 limbs, adjoin u.pow(4) = 5",
        "bn254::Fq over 8 limbs, adjoin i.pow(2) = -1, adjoin w.pow(6) = 9 + i",
        "bls12_381::Fq over 12 limbs, adjoin i.pow(2) = -1, adjoin v.pow(3) = 1 + i, adjoin w.pow(2) = v",
    ];
    let mut random = Random::new(12);
    for field in fields {
        let all = spec(&format!(
            "(a * b, a * a, a.inv(), k * b, a.pow(5), a.pow(e)) mod {field}, k: base, e: u32"
        ));
        let Some(Modulus::Constant(prime)) = &all.modulus else {
            panic!("{field} has a constant modulus");
        };
        let times = |x: &[BigUint], y: &[BigUint]| multiply(&all.tower, prime, x, y);
        let scalar =
            |k: u32| Member::from_iter((0..all.degree()).map(|at| (k * u32::from(at == 0)).into()));
        for _ in 0..3 {
            let [a, b] = [(); 2]
                .map(|()| Member::from_iter((0..all.degree()).map(|_| random.residue(prime))));
            let got = run(&all, &[&a, &b, &[7u32.into()], &[5u32.into()]]);
            let square = times(&a, &a);
            let fifth = times(&times(&square, &square), &a);
            assert_eq!(
                times(&got[2], &a),
                scalar((a != scalar(0)).into()),
                "{field}"
            );
            let want = [
                times(&a, &b),
                square,
                got[2].clone(),
                times(&scalar(7), &b),
                fifth.clone(),
                fifth,
            ];
            assert_eq!(got, want, "{field}");
        }
    }
}

#[test]
fn an_inverse_is_refused_exactly_where_a_zero_divisor_exists() {
    for (prime, degree) in [
        (2u32, 2),
        (3, 2),
        (3, 3),
        (3, 4),
        (5, 2),
        (5, 3),
        (5, 4),
        (7, 3),
        (7, 4),
        (11, 5),
        (7, 6),
    ] {
        for value in 0..prime {
            // It is reducible if some monic polynomial of at most half its degree divides it.
            let divides = |length: usize, number: u32| {
                let mut rest = [vec![prime - value], vec![0; degree - 1], vec![1]].concat();
                while rest.len() > length {
                    let (top, low) = (rest.pop().unwrap(), rest.len() - length);
                    for (at, each) in rest[low..].iter_mut().enumerate() {
                        *each =
                            (*each + top * (prime - number / prime.pow(at as u32) % prime)) % prime;
                    }
                }
                rest.iter().all(|each| each % prime == 0)
            };
            let is_reducible = (1..=degree / 2)
                .any(|length| (0..prime.pow(length as u32)).any(|number| divides(length, number)));
            let text = format!("a.inv() mod {prime} over 1 limb, adjoin u.pow({degree}) = {value}");
            assert_eq!(parse(&text).is_err(), is_reducible, "{text}");
        }
    }
}

#[test]
fn the_method_follows_the_cost() {
    let products = |text: &str| {
        let spec = spec(text);
        let is_variable = |id| !matches!(spec.node(id).op, Op::Literal(_));
        let is_product = |op: &Op| matches!(*op, Op::Binary(Binary::Multiply, x, y) if is_variable(x) && is_variable(y));
        spec.nodes
            .iter()
            .filter(|node| is_product(&node.op))
            .count()
    };
    let quartic = "mod babybear::Fq over 1 limb, adjoin u.pow(4) = 11";
    let complex = "mod bn254::Fq over 8 limbs, adjoin i.pow(2) = -1";
    assert_eq!(products(&format!("a * b {quartic}")), 16);
    assert_eq!(products(&format!("a * a {quartic}")), 10);
    assert_eq!(products(&format!("a * k {quartic}, k: base")), 4);
    assert_eq!(products(&format!("a * u {quartic}")), 0);
    assert_eq!(products(&format!("a * b {complex}")), 3);
    assert_eq!(products(&format!("a * a {complex}")), 2);
    assert_eq!(
        products(&format!("a * a {complex}, adjoin w.pow(6) = 9 + i")),
        36
    );
    assert_eq!(
        products(&format!("a * b {complex}, adjoin w.pow(6) = 9 + i")),
        54
    );
}

#[test]
fn members_go_through_arrays_loops_and_choices() {
    let field = "mod 7 over 1 limb, adjoin i.pow(2) = -1";
    check(
        &format!("(a[0] - a[1] * i, a == a + 7 * i, a.half()) {field}"),
        &[&[2, 3]],
        &[&[2, 4], &[1], &[1, 5]],
    );
    check(
        &format!("[s[1] * i, 3] {field}, s: [_; 2]"),
        &[&[0, 0, 1, 2]],
        &[&[5, 1, 3, 0]],
    );
    check(
        &format!("a.pow((1 << 400) * 48 + 7) {field}"),
        &[&[2, 3]],
        &[&[2, 4]],
    );
    let text = format!(
        "{{ let (mut x, mut y) = (1, k); for _ in 0..3 {{ y *= k; x = if c {{ x * i }} else {{ x }}; }} x + y }} {field}, k: base, c: bool"
    );
    assert_eq!(
        check(&text, &[&[2], &[1]], &[&[2, 6]]).loops[0]
            .variables
            .len(),
        3
    );
    check(
        "a * a mod m over 1 limb, adjoin i.pow(2) = 2 - 5",
        &[&[2, 3], &[101]],
        &[&[78, 12]],
    );
    let secret = spec(&format!("a.pow(e) {field}, e: 2, constant_time"));
    assert_eq!(
        secret.node(secret.loops[0].count).op,
        Op::Literal(64.into())
    );
}
