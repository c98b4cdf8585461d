//! Arrays, tables, functions and loop indices.

use carry_chain_syntax::{Op, Spec};
use num_bigint::BigUint;

use crate::meaning::spec;

/// Checks a spec over one limb, in which each operand and result is its words, with its loops
/// kept and with them written out.
#[track_caller]
pub fn check(text: &str, operands: &[&[u32]], results: &[&[u32]]) -> Spec {
    let rows = |rows: &[&[u32]]| Vec::from_iter(rows.iter().map(|row| BigUint::from_slice(row)));
    let written = spec(text);
    let unrolled = [0, 1].map(|parity| written.unrolled(|id| id.0 % 2 == parity).unwrap());
    let flat = written.unrolled(|_| true).unwrap();
    for each in [&written, &spec(&written.text), &flat]
        .into_iter()
        .chain(&unrolled)
    {
        assert_eq!(each.evaluate(&rows(operands)), rows(results), "{text}");
    }
    written
}

#[test]
fn arrays_are_built_indexed_assigned_and_returned() {
    let s: &[u32] = &[1, 2, 3];
    check(
        "[s[2], s[0] + s[1]] over 1 limb, s: [_; 3]",
        &[s],
        &[&[3, 3]],
    );
    check(
        "{ let mut t = s; (t[0], t[2]) = (t[2], t[0]); t[1] -= 3; (t, t == s, t.len()) } over 1 limb, s: [_; 3]",
        &[s],
        &[&[3, u32::MAX, 1], &[0], &[3]],
    );
    check(
        "{ let [[a, b], row] = m; let mut t = [[0; 2]; 2]; t[0] = row; t[1][1] = a * b; t } over 1 limb, m: [[_; 2]; 2]",
        &[&[5, 6, 7, 8]],
        &[&[7, 8, 0, 30]],
    );
    check(
        "if c { s } else { [s[1], s[0]] } over 2 limbs, s: [1; 2], c: bool",
        &[&[0], &[4, 9]],
        &[&[9, 0, 4, 0]],
    );
    check(
        "[a.bit_len(), a < 9] over 2 limbs",
        &[&[5]],
        &[&[3, 0, 1, 0]],
    );
}

#[test]
fn a_loop_that_only_reads_tables_is_kept() {
    let text = "{ const T = [[1, 2], [3, -4], [5, 6]]; let mut x = a;
        for r in 1..3 { for i in 0..=1 { x = x * 10 + T[r][1 - i] + r; } } x } mod 100003 over 1 limb";
    let kept = check(text, &[&[7]], &[&[70_000 - 3000 + 400 + 80 + 7]]);
    assert_eq!(kept.loops.len(), 2);
    assert_eq!(kept.tables, [[-4, 3, 6, 5].map(Into::into)]);
    let flat = kept.unrolled(|_| true).unwrap();
    assert!(flat.loops.is_empty() && flat.tables.is_empty());

    let text = "{ const T = [[1, 2], [3, 4]]; let mut s = s;
        for r in 0..5 { for i in 0..2 { s[i] += T[r % 2][i]; } } s } over 1 limb, s: [_; 2]";
    assert_eq!(check(text, &[&[0, 100]], &[&[9, 114]]).loops.len(), 1);
}

#[test]
fn a_loop_is_cut_where_a_condition_on_its_index_changes() {
    let text = "{ const T = [10, 20, 30, 40]; let mut x = a;
        for r in 0..9 { if r < 2 || r >= 6 { x *= x; } else { x += T[r - 2]; } } x } mod 101 over 1 limb";
    let cut = check(text, &[&[2]], &[&[(15u64.pow(8) % 101) as u32]]);
    assert_eq!(cut.loops.len(), 3);
    assert!(
        !cut.nodes
            .iter()
            .any(|node| matches!(node.op, Op::Select(..)))
    );

    let text = "{ let mut x = a; for r in 0..9 { if r % 2 == 0 { x += r; } } for r in 0..0 { x = b; } x } over 1 limb";
    assert_eq!(check(text, &[&[1], &[5]], &[&[21]]).loops.len(), 1);
}

#[test]
fn a_loop_whose_index_is_needed_is_written_out() {
    let s: &[u32] = &[1, 2, 3, 4];
    let cases: [(&str, &[u32]); 4] = [
        (
            "for i in 0..4 { for j in 0..i { t[i] += s[j]; } }",
            &[0, 1, 3, 6],
        ),
        (
            "for i in 0..4 { t[i] = if i == 0 { 9 } else { s[i - 1] }; }",
            &[9, 1, 2, 3],
        ),
        (
            "for i in 0..s.len() { t[0] += s[0] << 4 * i; }",
            &[0x1111, 0, 0, 0],
        ),
        (
            "const T = [5, 6]; for i in 0..4 { if i % 2 == 1 { t[0] += T[(i - 1) / 2] * s[1]; } }",
            &[22, 0, 0, 0],
        ),
    ];
    for (body, want) in cases {
        let text = format!("{{ let mut t = [0; 4]; {body} t }} over 1 limb, s: [_; 4]");
        assert!(check(&text, &[s], &[want]).loops.is_empty(), "{text}");
    }
}

#[test]
fn an_index_is_an_integer_even_under_a_modulus() {
    // 7 is not 0, and 8 is not below 3.
    let body = "if i == 0 { x += 1; } if i < 3 { x += 2; } x += i / 8 + 2.pow(i)";
    for forced in ["", "+ [0, a][i & 0]"] {
        let text = format!(
            "{{ let mut x = a; for i in 0..9 {{ {body} {forced}; }} x }} mod 7 over 1 limb"
        );
        let written = check(&text, &[&[1]], &[&[(1 + 1 + 6 + 1 + 511) % 7]]);
        assert_eq!(written.loops.is_empty(), !forced.is_empty());
    }
    let text = "{ let mut x = 0; for i in a..b { x += i; } x } over 1 limb";
    check(text, &[&[3], &[6]], &[&[12]]);
    check(text, &[&[6], &[3]], &[&[0]]);
}

#[test]
fn functions_see_what_was_defined_before_them() {
    let text = "{ const K = 2; fn scale(x) = K * x; const K = 100;
        fn total(v: [_; 2], mut t) { for i in 0..v.len() { t += scale(v[i]); } t }
        fn swap((x, y)) = (y, x);
        swap((total([a, 1], K), a)) } over 1 limb";
    check(text, &[&[5]], &[&[5], &[112]]);
}

#[test]
fn the_new_words_are_still_names() {
    for name in [
        "signed",
        "lazy",
        "base",
        "public",
        "adjoin",
        "struct",
        "fn",
        "const",
        "constant_time",
        "u128",
    ] {
        let text = format!("{name} + {{ let x = {name}; {name} * x }} over 2 limbs, {name}: 1");
        assert_eq!(check(&text, &[&[3]], &[&[12]]).text, text);
        let alone = format!("{name} over 1 limb");
        assert!(matches!(
            carry_chain_syntax::parse_any(&alone),
            Ok(carry_chain_syntax::Parsed::Formula(_))
        ));
    }
    for name in ["signed", "lazy", "base", "public"] {
        let width = spec(&format!("a + b over {name} limbs, b: ({name})"));
        assert_eq!(width.operands[0].shape, width.operands[1].shape);
    }
}

#[test]
fn constants_of_the_field_are_folded() {
    let folded = check(
        "a * 3.inv() + 2.pow(5).half() mod 13 over 1 limb",
        &[&[6]],
        &[&[5]],
    );
    assert!(
        !folded
            .nodes
            .iter()
            .any(|node| matches!(node.op, Op::Unary(..)))
    );
}
