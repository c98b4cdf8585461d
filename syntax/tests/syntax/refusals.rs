//! Each misuse is one error, on the tokens that cause it.

use carry_chain_syntax::{MAX_DEPTH, Span, parse, parse_any, parse_statement, render};

/// `marked` has `«` and `»` around what must be blamed.
#[track_caller]
pub fn refused(marked: &str, cause: &str) {
    let text = marked.replace(['«', '»'], "");
    let Err(errors) = parse_any(&text) else {
        panic!("`{text}` was accepted");
    };
    let (start, end) = (
        marked.find('«').unwrap(),
        marked.find('»').unwrap() - '«'.len_utf8(),
    );
    let is_right = matches!(&errors[..], [one] if one.span == Span { start, end } && one.message.contains(cause));
    assert!(
        is_right,
        "wanted `{cause}`:\n{}",
        render(&errors, &text, "spec")
    );
}

#[rustfmt::skip]
#[test]
fn arrays_and_functions() {
    let cases = [
        ("s[«2»]", "index 2 is out of range"),
        ("s[«-1»]", "index -1 is out of range"),
        ("s[«k»]", "made of loop indices"),
        ("s[0]«[»0]", "no array"),
        ("{ let mut t = s; for i in 0..2 { t[«i + 1»] = 0; } t }", "index 2 is out of range"),
        ("{ const T = [1, 2]; let mut t = s[0]; for i in 0..3 { t += T[«i»]; } t }", "index 2 is out of range"),
        ("{ let mut t = 0; for i in «0..n» { t += s[i]; } t }", "bounds must be constants"),
        ("{ let mut t = s; «t» = [1, 2, 3]; t }", "an array of 2 here, and cannot take an array of 3"),
        ("«if» s[0] == 0 { s } else { [1] }", "not an array of 2 and an array of 1"),
        ("s «==» [1]", "compares an array of 2 with an array of 1"),
        ("[s, «[1]»]", "make them alike"),
        ("{ let [«x»] = s; x }", "needs an array of 1"),
        ("s «+» s", "has an array"),
        ("[s[0] «<» 1]", "holds numbers"),
        ("«[(s, s)]»", "in place of a tuple"),
        ("{ const T = [«0; 65537»]; s }", "at most 65536 values"),
        ("«[s[0]; 5000]»", "at most 4096 limbs"),
        ("{ fn f(x) = «f»(x); s }", "cannot call itself"),
        ("{ fn f(x) = «g(»x); fn g(x) = f(x); g(s) }", "no earlier `fn g`"),
        ("{ fn f(x) = x + «s»[0]; f(s[1]) }", "sees only its parameters"),
        ("{ const T = «s»; T }", "use `let`"),
        ("{ fn f(x) = x; «f»(s, s) }", "takes 1 argument, not 2"),
        ("{ fn f(x: [_; 3]) = x; f(«s») }", "takes an array of 3 here"),
        ("{ fn f(x) = x; «f» + s[0] }", "is a function"),
        ("{ const T = [1]; «T»[0] = 2; s }", "cannot be assigned"),
        ("{ let mut t = s; «for» i in 0..1 << 40 { t[i & 1] += 1; } t }", "more than 500000 steps"),
    ];
    for (expression, cause) in cases {
        refused(&format!("{expression} over 1 limb, s: [_; 2]"), cause);
    }
    refused("s over N limbs, s: [_; «0»]", "1 to 65536");
    refused("s[0] over N limbs, s: «[_; 2]»", "literal count of limbs");
    refused("s over 4 limbs, s: «[u32; 4]»", "not a width");
}

#[rustfmt::skip]
#[test]
fn items_and_towers() {
    let cases = [
        ("a.«inv»() mod 13 over 1 limb, adjoin i.pow(2) = -1", "`adjoin i` is reducible"),
        ("a.«inv»() mod 7 over 1 limb, adjoin i.pow(2) = -1, adjoin u.pow(2) = 3", "`adjoin u` is reducible"),
        ("a.«inv»() mod 15 over 1 limb, adjoin i.pow(2) = -1", "composite"),
        ("a.«inv»() mod m over 1 limb, adjoin i.pow(2) = -1", "constant prime"),
        ("a.«sqrt»() mod 7 over 1 limb, adjoin i.pow(2) = -1", "only in the prime field"),
        ("a.pow(«i») mod 7 over 1 limb, adjoin i.pow(2) = -1", "is an integer"),
        ("a[«2»] mod 7 over 1 limb, adjoin i.pow(2) = -1", "out of range"),
        ("a mod 7 over 1 limb, adjoin i.pow(2) = «a»", "takes a constant"),
        ("a mod 7 over 1 limb, adjoin i.pow(2) = «i * i + 1»", "degree below 2"),
        ("a mod 7 over 1 limb, adjoin i.pow(3) = «(i + 1).pow(3)»", "degree below 3"),
        ("a mod 7 over 1 limb, adjoin i.pow(3) = «i.inv()»", "a polynomial in `i`"),
        ("a mod m over 1 limb, adjoin i.pow(3) = «i.half()»", "takes a constant"),
        ("a.«inv»() mod 7 over 1 limb, adjoin x.pow(2) = 2 * x - 1", "`adjoin x` is reducible"),
        ("a mod 7 over 1 limb, adjoin «i * i = 3»", "NAME.pow(DEGREE)"),
        ("a mod 7 over 1 limb, adjoin i.pow(4) = 3, adjoin u.pow(«4») = i", "at most 12"),
        ("a mod 7 over 1 limb, adjoin i.pow(2) = 3, adjoin «i».pow(2) = 5", "twice"),
        ("a over 1 limb, adjoin «i».pow(2) = 3", "needs a modulus"),
        ("a mod 7 over 1 limb, a: «base» 1", "needs an `adjoin`"),
        ("a over 1 limb, «lazy»", "needs a modulus"),
        ("a.pow(«e») mod 7 over 1 limb, e: lazy", "only a residue"),
        ("a mod 7 over 1 limb, «signed»", "no sign"),
        ("«a» mod 7 over 1 limb, a: signed 1", "residue(a)"),
        ("a mod m over 1 limb, m: «[_; 2]»", "one unsigned number"),
        ("a over u64, «signed»", "its own sign"),
        ("a over u128, a: «3»", "declare `u64`"),
        ("a over 1 limb, a: «signed» u32", "a count of limbs"),
        ("«integer»(a) over 2 limbs", "needs a modulus"),
        ("«integer(»a, b) mod 7 over 1 limb", "one argument"),
        ("(integer(a) >> 1).«inv»() mod 7 over 1 limb", "inside `residue(..)`"),
        ("integer(a) + «a» mod 7 over 1 limb", "`integer(a)` for the integer"),
        ("«integer»(a) mod 7 over 1 limb, adjoin i.pow(2) = -1", "only in the prime field"),
        ("(a * b).«bit»(0) mod 7 over 1 limb", "write `integer(..).bit(i)`"),
        ("a.bit«()» over 1 limb", "one argument"),
        ("a over 2 limbs, a: «65» bits", "from 1 to 64"),
        ("a over N limbs, a: «0» bits", "from 1 to 32768"),
        ("a over 2 limbs, a: «K» bits", "a literal"),
        ("a over 2 limbs, a: «signed» 63 bits", "not of bits"),
        ("a.«sqrt»() mod (1 << 21701) - 1 over 680 limbs", "up to 8192 bits"),
        ("struct F mod m over 1 limb, «adjoin» i.pow(2) = -1", "is a constant"),
        ("struct F over 1 limb, «a»: 2", "no operands"),
        ("struct F over 1 limb, «carry_out»", "overflowing"),
        ("struct F over 1 limb { fn f(a, «b») = a; }", "not used"),
        ("struct F over 1 limb { fn f(a) = a + «b»; }", "sees only"),
        ("struct F over 1 limb { fn f(a) = a; fn «f»(a) = a; }", "twice"),
        ("struct F over 1 limb { const K = 1; fn f(«K») = K; }", "rename it"),
        ("struct F over 1 limb { «let» x = 1; }", "expected `fn"),
    ];
    for (marked, cause) in cases {
        refused(marked, cause);
    }
}

#[test]
fn montgomery_takes_no_narrow_residue() {
    for (clauses, declared) in [
        ("mod 101 over 1 limb", "k: u32"),
        ("mod bn254::Fr over 8 limbs", "k: 7"),
        ("mod bn254::Fr over 4 u64 limbs", "k: lazy 3"),
        ("mod bn254::Fr over N limbs", "k: M"),
        ("mod (1 << 89) - 1 over u128", "k: u64"),
        ("mod m over 4 limbs", "k: 3"),
        ("mod m over 2 limbs", "k: 62 bits, m: 63 bits"),
        ("mod m over N limbs", "k: 8"),
        ("mod m over 4 limbs", "k: 2, m: prepared"),
        ("mod 103 over 1 limb", "k: u32, adjoin i.pow(2) = -1"),
    ] {
        let advice = "write `residue(k)`";
        refused(
            &format!("a * «k» {clauses}, montgomery, {declared}"),
            advice,
        );
        assert!(parse(&format!("a * k {clauses}, {declared}")).is_ok());
    }
    refused(
        "struct F mod 101 over 1 limb, montgomery { fn times(a, «m»: u32) = a * m; }",
        "write `residue(m)`",
    );
    for wide_enough in [
        "mod 101 over 2 limbs, k: 1",
        "mod m over 4 limbs, k: 2, m: 2",
        "mod m over N limbs, k: M, m: M",
        "mod bn254::Fr over N limbs, k: 8",
        "mod m over 4 limbs, k: bool",
        "mod m over 4 limbs, k: 2, m: 63 bits",
    ] {
        assert!(parse(&format!("a * k {wide_enough}, montgomery")).is_ok());
    }
}

#[test]
fn a_quotient_is_not_taken_for_a_comment() {
    for marked in [
        "(a * b «//» 1000\n + c) over 8 limbs",
        "a «//» b over 8 limbs",
        "a«//»(b + 1)\r\nover 8 limbs",
        "{ let scale = 10; let x = a «//» scale;\n x } over 8 limbs",
        "{ let mut x = a; x «//»= 10;\n x } over 8 limbs",
        "struct U over 2 limbs { fn f(s: [_; 2]) = s[0] «//» 10\n; }",
    ] {
        refused(marked, "write `/` to divide");
    }
    for text in [
        "a + b // sum\nover 8 limbs // 256",
        "a + b // a sum of two\nover 8 limbs",
        "(a + b, // a + b\n a - b // 2 results\n) over 8 limbs",
        "a * b\n// 1000\nmod 0x7fffffff // 2^31 - 1\nover 1 limb",
        "{ let mut x = a; for i in 0..2 { x += i; } // i\n x } over 1 limb",
    ] {
        assert!(parse(text).is_ok(), "{text}");
    }
}

#[test]
fn a_power_is_not_taken_for_an_exclusive_or() {
    for marked in [
        "a * b / 10«^»18",
        "a % (2 «^» 61 - 1)",
        "a + 2«^»b",
        "(a + b)«^»2",
    ] {
        refused(&format!("{marked} over 2 limbs"), "not a power");
    }
    refused("a over 2«^»3 limbs", "not a power");
    refused("a «^» 5 mod 7 over 1 limb", "write `.pow(k)`");
    for text in ["a^1", "a ^ 2", "a>>10^b", "0xa ^ 18", "a & 1 ^ 1", "a^b"] {
        assert!(parse(&format!("{text} over 2 limbs")).is_ok(), "{text}");
    }
}

#[test]
fn only_the_first_errors_are_drawn() {
    let text = format!("a over 1 limb{}", ", unknown".repeat(5000));
    let drawn = render(&parse(&text).unwrap_err(), &text, "spec");
    assert_eq!(drawn.matches("error: unknown item").count(), 20);
    assert!(drawn.ends_with("the first 20 of 5000 errors."));
}

#[test]
fn constants_have_a_limit_in_all() {
    for body in [
        "const T = [1 << 262000; 65536]; let mut x = a; for i in 0..65536 { x += T[i]; } x",
        "let mut x = a; for i in 0..9000 { x += (1 << 262000) << (i & 1); } x",
        &format!("a + ((1 << 262000){})", ".abs()".repeat(9000)),
        &format!("a + ((1 << 262000){})", " + 1".repeat(9000)),
    ] {
        let errors = parse(&format!("{{ {body} }} over 1 limb")).unwrap_err();
        assert!(errors[0].message.contains("more than 64 MiB"), "{errors:?}");
    }
}

#[test]
fn size_and_depth_have_limits() {
    let message = |text: &str| {
        parse(text)
            .map(drop)
            .map_err(|errors| render(&errors, text, "spec"))
    };
    let calls = |count: usize, body: &str| {
        let define = |at| {
            format!(
                "fn f{}(x) = {};",
                at + 1,
                body.replace('f', &format!("f{at}"))
            )
        };
        format!(
            "{{ fn f0(x) = x * x; {} f{count}(a) }} over 1 limb",
            String::from_iter((0..count).map(define))
        )
    };
    assert_eq!(message(&calls(200, "f(x)")), Ok(()));
    assert!(
        message(&calls(20_000, "f(x)"))
            .unwrap_err()
            .contains("nested more than")
    );
    assert!(
        message(&calls(60, "f(f(x))"))
            .unwrap_err()
            .contains("500000 steps")
    );
    for (open, close) in [
        ("(", ")"),
        ("[", "]"),
        ("{", "}"),
        ("if c {", "} else { 0 }"),
        ("a.min(", ")"),
    ] {
        let nested = |depth| {
            format!(
                "({}a{}, c) over 1 limb, c: bool",
                open.repeat(depth),
                close.repeat(depth)
            )
        };
        assert_eq!(message(&nested(MAX_DEPTH - 2)), Ok(()));
        assert!(
            message(&nested(MAX_DEPTH))
                .unwrap_err()
                .contains("nested more than")
        );
    }
    let huge = format!("0x{}", "f".repeat(65_537));
    refused(&format!("a + «{huge}» over 2 limbs"), "at most 262144 bits");
    assert!(
        message(&format!("a mod {huge} over 2 limbs"))
            .unwrap_err()
            .contains("262148 bits")
    );
    assert!(
        message(&format!("a + {huge} + over 2 limbs"))
            .unwrap_err()
            .len()
            < 1000
    );
}

#[test]
fn a_statement_may_have_very_many_operands() {
    let names = Vec::from_iter((0..20_000).map(|at| format!("x{at}")));
    let items = String::from_iter(
        names
            .iter()
            .map(|name| format!(", {name}: N{name} = p < q")),
    );
    let text = format!("d = {} over 2 limbs{items}", names.join(" + "));
    let statement = parse_statement(
        &text,
        Span {
            start: 0,
            end: text.len(),
        },
    );
    assert_eq!(statement.unwrap().spec.operands.len(), names.len());
}
