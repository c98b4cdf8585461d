//! Values of declared types that are worked out when compiling.

use carry_chain::carry_chain;

carry_chain! {
    struct Fr mod bn254::Scalar over 8 limbs, montgomery {
        /// A generator.
        const G = 5;
        const RC = [[3, -5], [7, G * G]];
        const THIRD = 3.inv();
        const LONG = [11; 1000];
        const ONLY_FOR_FORMULAS = G == 5;
        fn round(x) = if ONLY_FOR_FORMULAS { x * x + RC[1][0] } else { x };
    }
}
carry_chain! { struct Complex mod 103 over 1 limb, montgomery, adjoin i.pow(2) = -1 { const W = 9 + i; } }
carry_chain! { struct I96 over 3 limbs, signed { const STEPS = [-1, 1 << 70]; } }

fn read<T: std::str::FromStr<Err: std::fmt::Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

#[test]
fn new_and_parse_are_constant() {
    const SEVEN: Fr = Fr::new(7);
    const TABLE: [Fr; 3] = [
        Fr::parse("0x2a3c09f0"),
        Fr::parse("-1"),
        Fr::parse("21888242871839275222246405745257275088548364400416034343698204186575808495616"),
    ];
    const I: Complex = Complex::parse("[0, 1]");
    const LEAST: I96 = I96::parse("-0x800000000000000000000000");
    assert_eq!(SEVEN.to_limbs(), [7, 0, 0, 0, 0, 0, 0, 0]);
    assert_eq!(TABLE, [Fr::ONE * 0x2a3c_09f0, -Fr::ONE, -Fr::ONE]);
    assert_eq!(I * I, Complex::parse("-1"));
    assert_eq!((LEAST, I96::new(u64::MAX).raw()), (I96::MIN, [!0, !0, 0]));
}

#[test]
fn the_consts_of_the_body_are_values() {
    assert_eq!(Fr::G.to_string(), "5");
    assert_eq!(Fr::RC, [[3, -5], [7, 25]].map(|row| row.map(Fr::from)));
    assert_eq!((Fr::THIRD * 3, Fr::round(Fr::G)), (Fr::ONE, Fr::new(32)));
    assert_eq!(Fr::LONG.iter().sum::<Fr>(), Fr::new(11_000));
    assert_eq!(Complex::W, read("[9, 1]"));
    assert_eq!(I96::STEPS, [-I96::ONE, I96::ONE << 70]);
}
