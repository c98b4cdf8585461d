//! Declarations of types.

use carry_chain_syntax::{Parsed, Span, TypeSpec, parse_any, parse_cuda, render};

fn declared(text: &str) -> TypeSpec {
    match parse_any(text) {
        Ok(Parsed::Type(declared)) => declared,
        Ok(Parsed::Formula(_)) => panic!("`{text}` is a type"),
        Err(errors) => panic!("{}", render(&errors, text, "spec")),
    }
}

#[test]
fn a_function_takes_its_parameters_in_order() {
    let text = "#[doc = \"F\"] pub(crate) struct F mod 101 over 1 limb, {
        const K = 10; fn low(a, b) = b * K + a; #[inline] pub fn dot(s: [_; 2], e: u32) { low(s[0], s[1]).pow(e) } }";
    let field = declared(text);
    let shown = |span: Option<Span>| span.map(|span| &text[span.start..span.end]);
    assert_eq!((&*field.name, &*field.head), ("F", "mod 101 over 1 limb"));
    assert_eq!(shown(field.prefix), Some("#[doc = \"F\"] pub(crate)"));
    let [low, dot] = &field.functions[..] else {
        panic!("there are two functions");
    };
    assert_eq!(
        [low.prefix, dot.prefix].map(shown),
        [None, Some("#[inline] pub")]
    );
    assert_eq!(
        low.spec.evaluate(&[1u32.into(), 2u32.into()]),
        [21u32.into()]
    );
    assert_eq!(
        dot.spec.evaluate(&[(1u64 << 32 | 2).into(), 2u32.into()]),
        [43u32.into()]
    );
    assert_eq!(crate::meaning::spec(&dot.spec.text).text, dot.spec.text);
    assert_eq!(declared(&field.text).text, field.text);
}

#[test]
fn any_formula_can_be_had_over_a_type() {
    let complex = declared("struct C mod 7 over 1 limb, adjoin a.pow(2) = -1");
    assert_eq!(complex.value.operands[0].dimensions, [2]);
    let power = complex.formula("a.pow(e)", "e: u32").unwrap();
    assert_eq!(
        power.evaluate(&[(1u64 << 32).into(), 2u32.into()]),
        [6u32.into()]
    );
    assert_eq!(
        complex.formula("a.sqrt()", "").unwrap_err().span,
        complex.name_span
    );
    assert!(
        declared("struct I over {N + 1} u64 limbs, signed {}")
            .value
            .signed
    );
    assert!(
        declared("struct I over i128;")
            .formula("a + b", "carry_out")
            .unwrap()
            .carry_out
    );
}

#[test]
fn cpp_has_statements_and_types_but_no_octal() {
    let parse = |text: &str| {
        parse_cuda(
            text,
            Span {
                start: 0,
                end: text.len(),
            },
        )
    };
    assert!(matches!(
        parse("struct U over 8 limbs"),
        Ok(Parsed::Type(_))
    ));
    assert!(matches!(
        parse("d = a + 07 // one\r + 00 over 2 limbs, a = x[010]"),
        Ok(Parsed::Formula(_))
    ));
    for text in [
        "d = a + 010 over 2 limbs",
        "d = a over 010 limbs",
        "struct F mod 010 over 1 limb",
    ] {
        let error = &parse(text).unwrap_err()[0];
        assert_eq!(&text[error.span.start..error.span.end], "010");
        assert!(error.message.contains("octal"), "{error}");
    }
    assert_eq!(
        crate::meaning::spec("010 over 1 limb").evaluate(&[]),
        [10u32.into()]
    );
}
