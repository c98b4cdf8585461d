//! The laws of types that have a modulus.

use carry_chain::{Field, carry_chain};
use carry_chain_testkit::Random;
use num_bigint::{BigInt, BigUint};

use super::{bytes_of, check, plain};

carry_chain! { struct Bear mod babybear::Fq over 1 limb, montgomery }
carry_chain! { struct Mersenne mod mersenne31::Fq over 1 limb }
carry_chain! { struct Gold mod goldilocks::Fq over 1 u64 limb, lazy }
carry_chain! { struct Fr mod bn254::Scalar over 8 limbs, montgomery }
carry_chain! { struct Full mod (1 << 128) - 159 over 2 u64 limbs, montgomery }
carry_chain! { struct Dense mod 0xc2b2_ae3d_27d4_eb4f_1656_6753 over 3 limbs }
carry_chain! { struct Roomy mod 0x1_0000_000f over 3 limbs, montgomery, lazy }
carry_chain! { struct LazyBear mod babybear::Fq over 1 limb, montgomery, lazy }
carry_chain! { struct LazyFull mod (1 << 128) - 159 over 4 limbs, montgomery, lazy }
carry_chain! { struct Secret mod (1 << 89) - 1 over 3 limbs, montgomery, constant_time }
carry_chain! { struct Two mod 2 over 1 limb }
carry_chain! { struct Even mod 1 << 40 over 2 limbs }
carry_chain! { struct Bear4 mod babybear::Fq over 1 limb, montgomery, adjoin u.pow(4) = 11 }
carry_chain! { struct Gold2 mod goldilocks::Fq over 1 u64 limb, lazy, adjoin u.pow(2) = 7 }
carry_chain! { struct Split mod 97 over 1 limb, adjoin u.pow(2) = 4 }

fn modulus<F: Field>() -> BigUint {
    BigUint::from_bytes_le(&bytes_of(F::MODULUS, size_of::<F::Limb>()))
}

fn draw<F: Field>(random: &mut Random) -> F {
    let coefficients = (0..F::DEGREE).map(|_| random.residue(&modulus::<F>()).to_string());
    let list = Vec::from_iter(coefficients).join(", ");
    let text = if F::DEGREE == 1 {
        list
    } else {
        format!("[{list}]")
    };
    text.parse().unwrap()
}

fn ring_laws<F: Field>(a: F, b: F) {
    let modulus = BigInt::from(modulus::<F>());
    assert_eq!(u64::from(F::BITS), modulus.bits());
    let (x, y) = (plain(a), plain(b));
    let sums = x.iter().zip(&y).map(|(x, y)| (x + y) % &modulus);
    assert_eq!(plain(a + b), Vec::from_iter(sums));
    if let ([x], [y]) = (&x[..], &y[..]) {
        assert_eq!(plain(a * b), [x * y % &modulus]);
    }
    assert_eq!(a.cmp(&b), x.iter().rev().cmp(y.iter().rev()));

    assert_eq!(F::from_limbs(a.to_limbs()), Some(a));
    assert_eq!(F::from_le_bytes(a.to_le_bytes()), Some(a));
    assert_eq!(F::from_be_bytes(a.to_be_bytes()), Some(a));
    assert!(modulus.to_string().parse::<F>().is_err());
    assert_eq!(a * b.factor(), a * b);
    // In a lazy type these need not be reduced.
    assert_eq!((a + a - b) * (b + b).factor(), (a + a - b) * (b + b));
    assert_eq!(format!("{:?}", b.factor()), format!("Factor({b})"));
}

fn field_laws<F: Field>(a: F, b: F) {
    ring_laws(a, b);
    assert_eq!(a.half().double(), a);
    assert_eq!(b * b.inv(), F::from(u32::from(!b.is_zero())));
    assert_eq!(a / b, a * b.inv());
    assert_eq!((a.pow(-3), a.pow_vartime(-1i64)), (a.inv().pow(3), a.inv()));
}

fn prime_laws<F: Field>(a: F, b: F) {
    field_laws(a, b);
    assert_eq!(a.square().sqrt(), a.min(-a));
}

fn roots_of_unity<F: Field>() {
    let order = modulus::<F>() - 1u32;
    assert_eq!(order.trailing_zeros(), Some(F::TWO_ADICITY.into()));
    assert_eq!(
        (F::root_of_unity(0), F::root_of_unity(1)),
        (F::ONE, -F::ONE)
    );
    let top = F::root_of_unity(F::TWO_ADICITY);
    assert_eq!(top.square(), F::root_of_unity(F::TWO_ADICITY - 1));
    assert_eq!(F::root_of_unity(F::TWO_ADICITY + 1), F::ZERO);
}

fn prime_field<F: Field<Limb: From<u32>>>() {
    check(draw::<F>, |a, b, _| prime_laws(a, b));
    roots_of_unity::<F>();
}

#[test]
fn fields_of_one_limb() {
    prime_field::<Bear>();
    prime_field::<Mersenne>();
    prime_field::<Gold>();
    prime_field::<LazyBear>();
}

#[test]
fn fields_of_several_limbs() {
    prime_field::<Fr>();
    prime_field::<Full>();
    prime_field::<Dense>();
    prime_field::<Roomy>();
    prime_field::<LazyFull>();
    prime_field::<Secret>();
}

#[test]
fn extensions() {
    check(draw::<Bear4>, |a, b, _| field_laws(a, b));
    check(draw::<Gold2>, |a, b, _| field_laws(a, b));
    roots_of_unity::<Bear4>();
}

#[test]
fn rings_that_lack_something() {
    check(draw::<Two>, |a, b, _| ring_laws(a, b));
    check(draw::<Even>, |a, b, _| ring_laws(a, b));
    check(draw::<Split>, |a, b, _| ring_laws(a, b));
}

#[test]
#[should_panic = "a negative exponent needs inverses"]
fn a_negative_exponent_is_never_wrapped() {
    let _ = Split::new(3).pow(-1);
}

#[test]
fn an_extension_works_with_its_base_type() {
    let random = &mut Random::new(2);
    for _ in 0..20 {
        let (x, k): (Bear4, Bear) = (draw(random), draw(random));
        assert_eq!(
            plain(Bear4::from(k)),
            [plain(k), vec![BigInt::ZERO; 3]].concat()
        );
        assert_eq!(x * k, x * Bear4::from(k));
        let coefficients: [Bear; 4] = x.coefficients();
        assert_eq!(coefficients.map(plain).concat(), plain(x));
        assert_eq!(Bear4::from_coefficients(coefficients), x);

        let (mut y, k): (Gold2, Gold) = (draw(random), draw(random));
        let scaled = y.coefficients::<Gold>().map(|coefficient| coefficient * k);
        y *= k;
        assert_eq!(y.coefficients::<Gold>(), scaled);
    }
}
