//! What extensions mean. `tests/catalogue` compares them with arkworks, and the compiler's tests
//! compare its methods with this meaning.

use carry_chain_syntax::{Kind, parse};
use carry_chain_testkit::{Random, formula, operands};

use crate::arrays::check;
use crate::meaning::spec;

#[test]
fn a_generator_is_a_root_of_its_polynomial() {
    let cubic = "mod 7 over 1 limb, adjoin x.pow(3) = x + 2";
    // (1 + 2x + 3x^2)(4 + 5x + 6x^2) = 4 + 13x + 28x^2 + 27(x + 2) + 18(x^2 + 2x)
    check(
        &format!("a * b {cubic}"),
        &[&[1, 2, 3], &[4, 5, 6]],
        &[&[2, 6, 4]],
    );
    check(
        &format!("(x.pow(4), x.inv()) {cubic}"),
        &[],
        &[&[0, 2, 1], &[3, 0, 4]],
    );
    check(
        "(w * w, w.pow(3)) mod m over 1 limb, adjoin i.pow(2) = -1, adjoin w.pow(2) = (1 + w) * i",
        &[&[11]],
        &[&[0, 1, 0, 1], &[10, 0, 10, 1]],
    );
    let value = |text: &str| spec(&format!("a mod 7 over 1 limb, adjoin x.pow(3) = {text}")).tower;
    assert_eq!(value("(x + 1) * (x - 1) - x.pow(2) + 7 * x"), value("6"));
}

#[test]
fn an_inverse_is_refused_exactly_where_a_zero_divisor_exists() {
    for (prime, degree) in [
        (2u32, 2),
        (2, 4),
        (2, 6),
        (3, 2),
        (3, 3),
        (3, 4),
        (5, 2),
        (5, 3),
    ] {
        let digits = |number: u32, count: u32| {
            Vec::from_iter((0..count).map(|at| number / prime.pow(at) % prime))
        };
        for value in (0..prime.pow(degree)).map(|number| digits(number, degree)) {
            // It is reducible if some monic polynomial of at most half its degree divides it.
            let divides = |divisor: Vec<u32>| {
                let mut rest = Vec::from_iter(value.iter().map(|each| prime - each).chain([1]));
                while rest.len() > divisor.len() {
                    let top = rest.pop().unwrap();
                    for (each, own) in rest.iter_mut().rev().zip(divisor.iter().rev()) {
                        *each = (*each + top * (prime - own)) % prime;
                    }
                }
                rest.iter().all(|each| each % prime == 0)
            };
            let is_reducible = (1..=degree / 2)
                .any(|length| (0..prime.pow(length)).any(|number| divides(digits(number, length))));
            let terms = value
                .iter()
                .enumerate()
                .map(|(power, each)| format!("{each} * u.pow({power})"));
            let terms = Vec::from_iter(terms).join(" + ");
            let text = format!("a.inv() mod {prime} over 1 limb, adjoin u.pow({degree}) = {terms}");
            assert_eq!(parse(&text).is_err(), is_reducible, "{text}");
        }
    }
}

#[test]
fn multiplied_out_a_spec_means_the_same() {
    let random = &mut Random::new(3);
    let power = "(a.pow(0), a.pow(21)) mod m over 1 limb, adjoin x.pow(3) = x * x - 5";
    let mut texts = Vec::from_iter((0..60).map(|_| formula::towers(random)));
    texts.retain(|text| !text.contains(".pow(n)"));
    texts.push(power.to_owned());
    for text in texts {
        let whole = spec(&text);
        let scalars = whole.multiplied_out().unwrap();
        assert!(scalars.nodes.iter().all(|node| node.kind != Kind::Member));
        let row = operands::row(&whole, random);
        assert_eq!(scalars.evaluate(&row), whole.evaluate(&row), "{text}");
    }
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
    let looped = check(&text, &[&[2], &[1]], &[&[2, 6]]);
    let kinds = looped.loops[0]
        .variables
        .iter()
        .map(|each| looped.node(each.next).kind);
    assert_eq!(Vec::from_iter(kinds), [Kind::Member, Kind::Residue]);
    check(
        "a * a mod m over 1 limb, adjoin i.pow(2) = 2 - 5",
        &[&[2, 3], &[101]],
        &[&[78, 12]],
    );
}
