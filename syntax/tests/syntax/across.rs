//! Sums, scans, keys and tables over a batch, and `rare`.

use carry_chain_syntax::{Batch, Binary, Fault, Op, Reach, Spec, Unary, parse};
use carry_chain_testkit::{Random, operands};
use num_bigint::BigUint;

use crate::meaning::spec;
use crate::refusals::refused;

const MAX: u128 = u32::MAX as u128;

/// The results of `text` on `rows` rows and 3 groups.
fn run(text: &str, rows: usize, operands: &[&[u128]]) -> Result<Vec<Vec<u128>>, Fault> {
    let big = |column: &&[u128]| column.iter().map(|&value| value.into()).collect();
    let batch = Batch {
        rows,
        groups: 3,
        operands: &Vec::from_iter(operands.iter().map(big)),
    };
    let small = |row: Vec<BigUint>| row.iter().map(|value| value.try_into().unwrap()).collect();
    Ok(spec(text)
        .evaluate_batch(batch)?
        .into_iter()
        .map(small)
        .collect())
}

/// The one result of `text`, in each row that it gives.
#[track_caller]
fn column(text: &str, rows: usize, operands: &[&[u128]]) -> Vec<u128> {
    run(text, rows, operands).unwrap().concat()
}

#[test]
fn sums_and_products_give_one_row() {
    let (a, b): (&[u128], &[u128]) = (&[2, 3, 4], &[10, 20, 30]);
    let both = "(sum(a * b), product(a), sum(a < 4)) over 1 limb";
    assert_eq!(run(both, 3, &[a, b]).unwrap(), [[200, 24, 2]]);
    assert_eq!(run(both, 3, &[a, &[5]]).unwrap(), [[45, 24, 2]]);
    assert_eq!(run(both, 0, &[&[], &[]]).unwrap(), [[0, 1, 0]]);
    assert_eq!(
        column("sum([a, b]) over 1 limb", 3, &[a, b]),
        [60 << 32 | 9]
    );
    assert_eq!(column("product(a) mod m over 1 limb", 3, &[a, &[7]]), [3]);
    // R is 9 modulo 13, so 6 stores 5 and 11 stores 7.
    let stored = "(product(a), sum(integer(a))) mod 13 over 1 limb, montgomery";
    assert_eq!(run(stored, 2, &[&[6, 11]]).unwrap(), [[35 * 9 % 13, 12]]);
    assert_eq!(run(stored, 0, &[&[]]).unwrap(), [[9, 0]]);
    let complex = "product(k + i) mod 11 over 1 limb, adjoin i.pow(2) = -1, k: base";
    assert_eq!(column(complex, 2, &[&[2, 3]]), [5 << 32 | 5]);
}

#[test]
fn the_carry_of_a_sum_is_that_of_its_exact_value() {
    let carry = |formula: &str, values: &[u128]| {
        column(&format!("{formula}, carry_out"), values.len(), &[values])
    };
    assert_eq!(carry("sum(a) over 1 limb", &[MAX, 1, 5]), [5, 1]);
    assert_eq!(carry("sum(a - 10) over 1 limb", &[0, 30]), [10, 0]);
    assert_eq!(carry("sum(a - 10) over 1 limb", &[0, 19]), [MAX, 1]);
    assert_eq!(carry("sum(a << 200) over 1 limb", &[1]), [0, 1]);
    assert_eq!(
        carry("sum(a) over 1 limb, signed", &[MAX >> 1, 1, MAX]),
        [MAX >> 1, 0]
    );
    assert_eq!(carry("sum(a) over i64", &[1 << 63, 1 << 63]), [0, 1]);
    assert_eq!(
        carry("running_sum(a) over 1 limb", &[MAX, 2]),
        [MAX, 0, 1, 1]
    );
}

#[test]
fn a_function_takes_the_rows_in_order() {
    let compose = "fn compose(f, g) = [f[0] * g[0], f[1] * g[0] + g[1]];";
    let text = format!("{{ {compose} scan([a, b], compose, [1, 0])[1] }} mod 1009 over 1 limb");
    assert_eq!(column(&text, 3, &[&[10], &[1, 2, 3]]), [1, 12, 123]);

    let best = "{ fn best(x, y) = if y.0 > x.0 { y } else { x }; reduce((a, i, true), best, (0, 0, false)) } over 1 limb";
    assert_eq!(
        run(best, 3, &[&[4, 9, 9], &[0, 1, 2]]).unwrap(),
        [[9, 1, 1]]
    );
    assert_eq!(run(best, 0, &[&[], &[]]).unwrap(), [[0, 0, 0]]);
    let least = "{ fn least(x, y) = x.min(y); reduce(a, least, -1) } over 1 limb";
    assert_eq!(column(least, 2, &[&[7, 5]]), [5]);

    let beside = "(running_product(a), a + 1) over 1 limb";
    assert_eq!(run(beside, 2, &[&[3, 4]]).unwrap(), [[3, 4], [12, 5]]);
    assert!(!spec(&text).across.unwrap().commutes);
}

#[test]
fn each_key_has_a_row() {
    let text = "(sum(a), product(a + residue(k))) mod 101 over 1 limb, by k";
    let found = run(text, 3, &[&[5, 6, 7], &[2, 0, 2]]).unwrap();
    assert_eq!(found, [[6, 6], [0, 1], [12, 63]]);
    assert_eq!(
        run(text, 3, &[&[5], &[2, 3, 9]]),
        Err(Fault::Key { row: 1 })
    );

    let tally = spec("product(c) mod n2 over 128 limbs, by bin");
    assert_eq!(tally.across.as_ref().unwrap().reach, Reach::EachKey(2));
    assert_eq!(
        [0, 1, 2].map(|operand| tally.must_be_shared(operand)),
        [false, true, false]
    );
    assert_eq!(tally.text, "product(c) mod n2 over 128 limbs, by bin");
}

#[test]
fn a_table_is_read_at_any_index() {
    let t: &[u128] = &[10, 20, 30, 50];
    let fold = "t[2 * i] + r * (t[2 * i + 1] - t[2 * i]) mod 101 over 1 limb, t: [_], i: u32";
    assert_eq!(column(fold, 2, &[t, &[0, 1], &[2]]), [30, 70]);
    let outside = Err(Fault::Index { table: 0, row: 1 });
    assert_eq!(run(fold, 3, &[t, &[0, 2, 3], &[2]]), outside);
    assert_eq!(
        run("t[i - 1] over 1 limb, t: [_]", 2, &[t, &[1, 0]]),
        outside
    );
    assert_eq!(
        column("t[t.len() - 1 - i] over 1 limb, t: [_]", 2, &[t, &[0, 3]]),
        [50, 10]
    );

    let pairs = "{ fn at(t: [[_; 2]], i) = t[i]; sum(at(t, u[i])[1] * j) } \
        mod 7 over 1 limb, adjoin j.pow(2) = -1, t: [[base; 2]], u: [u32], i: u32";
    assert_eq!(
        column(pairs, 2, &[&[2 << 32, 3 << 32], &[1, 1, 0], &[0, 2]]),
        [5 << 32]
    );
}

#[test]
fn a_read_that_is_not_taken_is_no_fault() {
    for (formula, wanted) in [
        ("if i < t.len() { t[i] } else { 0 }", [20, 0]),
        ("if i >= n { 1 } else { a.pow(e[i]) }", [4, 1]),
        ("if i < n && t[i] == 20 { 1 } else { 0 }", [1, 0]),
        ("if i == 5 || t[i] != 20 { 1 } else { 0 }", [0, 1]),
        ("{ let mut x = 0; for _ in i..n { x += t[i]; } x }", [20, 0]),
    ] {
        let text = format!(
            "{{ let _ = (t[i], e[0], residue(n), a); {formula} }} mod 101 over 1 limb, t: [_], e: [_], i: u32, n: u32"
        );
        let operands: [&[u128]; 5] = [&[10, 20], &[1, 5], &[1, 2], &[2], &[2]];
        assert_eq!(column(&text, 2, &operands), wanted, "{formula}");
    }
}

#[test]
fn operands_that_can_only_be_integers_are_compared_as_integers() {
    let holds = |condition: &str, k: u128| {
        column(
            &format!("{condition} mod 7 over 1 limb, k: u32"),
            1,
            &[&[k]],
        )[0]
    };
    assert_eq!(holds("k < 10", 9), 1);
    assert_eq!(holds("(k == 10, 2.pow(k))", 3), 0);
    assert_eq!(holds("k == 10", 3), 1);
    refused(
        "a «<» k mod 7 over 1 limb, k: u32",
        "no meaning for residues",
    );
}

#[test]
fn an_exponent_or_a_condition_does_not_make_a_comparison_one_of_integers() {
    for condition in [
        "k.pow(e) == -1",
        "3.pow(k * e - 6) == -1",
        "{ let mut x = k.pow(e); x == -1 }",
        "{ let mut x = k; for _ in 0..e { x = x.pow(e); } x == -1 }",
        "(if e < 5 { k } else { 2 * k } == 10, 2.pow(e))",
    ] {
        let text = format!("{condition} mod 7 over 1 limb, k: u32, e: u32");
        assert_eq!(column(&text, 1, &[&[3], &[3]])[0], 1, "{text}");
    }
    refused("k.pow(e) == «e» mod 7 over 1 limb, k: u32, e: u32", "both");
}

#[test]
fn rare_marks_the_selects_of_its_if() {
    let text = "{ let mut x = a; if rare(a == b) { x = a * a; } x } over 1 limb";
    assert_eq!(column(text, 2, &[&[3], &[3, 4]]), [9, 3]);
    let spec = spec(text);
    let Op::Select(condition, ..) = spec.node(spec.results[0]).op else {
        panic!("{spec:?}");
    };
    assert!(matches!(spec.node(condition).op, Op::Unary(Unary::Rare, _)));
}

#[test]
fn the_formulas_of_a_state_agree() {
    let random = &mut Random::new(4);
    for text in [
        "sum(a * b - c) over 2 limbs, carry_out",
        "(sum([a, b * b]), product(a + 1), sum(integer(b))) mod m over 2 limbs, montgomery",
        "running_product(a * k) mod babybear::Fq over 1 limb, adjoin u.pow(4) = 11, k: base, lazy",
        "{ fn join(x, y) = (x.0.max(y.0), x.1 && y.1); scan((a / 3, a < b), join, (-1 << 63, true)) } over i64",
    ] {
        let spec = spec(text);
        let across = spec.across.as_ref().unwrap();
        let mut rows = [(); 2].map(|()| operands::row(&spec, random));
        if text.contains("mod m") {
            rows[1] = rows[0].clone();
        }
        let [first, second] = rows.each_ref().map(|row| across.start.evaluate(row));
        let with = |formula: &Spec, states: &[&[BigUint]]| {
            formula.evaluate(&[&rows[1][..], &states.concat()].concat())
        };
        assert_eq!(
            with(&across.absorb, &[&first]),
            with(&across.combine, &[&first, &second]),
            "{text}"
        );
        assert_eq!(
            with(&across.absorb, &[&with(&across.identity, &[])]),
            second,
            "{text}"
        );
        assert_eq!(
            with(&across.finish, &[&second]),
            spec.evaluate(&rows[1]),
            "{text}"
        );
    }
}

#[test]
fn what_is_constant_in_a_row_is_folded() {
    let text = "{ fn add(p, q) = if q[1] == 0 { p } else { [p[0] * q[1] * q[1] + q[0], p[1].half()] }; \
        reduce([x, 1], add, [0, 0]) } mod m over 1 limb";
    let general = spec(text);
    assert!(general.needs_odd_modulus());
    let across = general
        .with_modulus(&101u32.into())
        .unwrap()
        .across
        .unwrap();
    let count = |formula: &Spec, is_it: fn(&Spec, &Op) -> bool| {
        formula
            .nodes
            .iter()
            .filter(|node| is_it(formula, &node.op))
            .count()
    };
    let is_select = |_: &Spec, op: &Op| matches!(op, Op::Select(..));
    let is_product = |spec: &Spec, op: &Op| matches!(*op, Op::Binary(Binary::Multiply, _, y) if !matches!(spec.node(y).op, Op::Literal(_)));
    assert_eq!(
        (
            count(&across.combine, is_select),
            count(&across.combine, is_product)
        ),
        (2, 2)
    );
    assert_eq!(
        (
            count(&across.absorb, is_select),
            count(&across.absorb, is_product)
        ),
        (0, 0)
    );
}

#[rustfmt::skip]
#[test]
fn each_misuse_is_named() {
    let cases = [
        ("«sum»(a) + 1 over 1 limb", "only as a whole result"),
        ("«sum»(a) + 1 over 1 limb, by k", "only as a whole result"),
        ("sum(«running_sum»(a)) over 1 limb", "only as a whole result"),
        ("if c { «sum»(a) } else { 0 } over 1 limb, c: bool", "only as a whole result"),
        ("{ let mut x = 0; for _ in 0..2 { x = «sum»(a); } x } over 1 limb", "only as a whole result"),
        ("(sum(a), «b») over 1 limb", "a value for each row"),
        ("(sum(a), «running_sum»(a)) over 1 limb", "a value for each row"),
        ("«sum»(a, b) over 1 limb", "one argument"),
        ("sum(«()») over 1 limb", "no value"),
        ("sum(a) over «N» limbs", "literal count"),
        ("(«sum»([a; 3]), sum([a; 3])) over 1000 limbs", "at most 4096 limbs"),
        ("product(a) over 1 limb, «carry_out»", "only a sum"),
        ("sum(a << k) over 1 limb, k: u32, «carry_out»", "needs the exact sum"),
        ("«reduce»(a, f) over 1 limb", "three arguments"),
        ("reduce(a, «max», 0) over 1 limb", "an earlier `fn`"),
        ("{ fn f(x) = x; reduce(a, «f», 0) } over 1 limb", "takes 1 argument, not 2"),
        ("{ fn f(x, y) = x + y; reduce(a, f, «b») } over 1 limb", "is a constant"),
        ("{ fn f(x, y) = x; reduce(«[a, a]», f, 0) } over 1 limb", "the identity is one value"),
        ("{ fn f(x, y) = [x, y]; reduce(a, «f», 0) } over 1 limb", "gives an array of 2"),
        ("{ fn f(x, y) = x + y; reduce(a < 1, «f», true) } over 1 limb", "a `bool` wherever"),
        ("{ fn f(x, y) = y.pow(x); «reduce»(a, f, 1) } mod 7 over 1 limb", "`integer(..)`"),
        ("a over 1 limb, by «k»", "`by` needs results"),
        ("running_sum(a) over 1 limb, by «k»", "`by` needs results"),
        ("sum(a) over 1 limb, by k, k: «2»", "is a `u32`"),
        ("sum(a) over 1 limb, by «3»", "the name of a `u32`"),
        ("sum(a) over 1 limb, by j, «by» k", "twice"),
        ("sum(a * k) mod 7 over 1 limb, by «k»", "both an integer and a residue"),
        ("«t» + 1 over 1 limb, t: [_]", "is a table"),
        ("t[0] over 1 limb, t: [«[_]»; 2]", "only the outermost"),
        ("a mod m over 1 limb, m: «[_]»", "one unsigned number"),
        ("s[«i»] over 1 limb, s: [_; 2]", "declare a table"),
        ("if «rare(»c) && c { a } else { b } over 1 limb, c: bool", "a whole condition"),
        ("if rare(«a») { a } else { b } over 1 limb", "needs a `bool`"),
    ];
    for (marked, cause) in cases {
        refused(marked, cause);
    }
}

#[rustfmt::skip]
#[test]
fn nothing_is_steered_by_a_secret() {
    for (marked, items, public) in [
        ("if «rare»(k == 0) { a } else { 0 }", ", constant_time", "k: public"),
        ("if «rare»(a.pow(k) == 1) { a } else { 0 }", "", "k: public"),
        ("t«[»k]", ", t: [_], constant_time", "k: public"),
        ("t«[»k] * a.pow(k)", ", t: [_]", "k: public"),
        ("sum(a.pow(«k»))", ", by k", "k: public"),
        ("{ fn f(x, y) = if «rare»(x == 0) { y } else { x }; reduce(k, f, 0) }", ", constant_time", "k: public"),
    ] {
        let marked = format!("{marked} mod 7 over 1 limb{items}");
        refused(&marked, "a secret");
        let text = format!("{}, {public}", marked.replace(['«', '»'], ""));
        assert!(parse(&text).is_ok(), "{text}");
    }
    assert!(parse("a.pow(t[i]) mod 7 over 1 limb, t: [_]").is_ok());
}
