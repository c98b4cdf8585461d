//! Declared field types against arkworks: the same bytes, and the same answers.

use ark_ff::{AdditiveGroup, BigInt, Field, PrimeField};
use carry_chain::carry_chain;
use carry_chain_testkit::Random;
use num_bigint::BigUint;

carry_chain! { struct Fq mod bn254::Fq over 8 limbs, montgomery { fn cross(a, b, c, d) = a * b - c * d; } }
carry_chain! { struct Fr mod bls12_381::Fr over 4 u64 limbs, montgomery }
carry_chain! { struct Plain mod secp256k1::Base over 4 u64 limbs }
carry_chain! {
    struct Fq2 mod bn254::Fq over 8 limbs, montgomery, adjoin i.pow(2) = -1 {
        fn scale(a, k: base) = a * k;
    }
}
carry_chain! {
    struct Fq6 mod bn254::Fq over 4 u64 limbs, montgomery, adjoin i.pow(2) = -1, adjoin v.pow(3) = 9 + i
}

/// The plain limbs of `x`, coefficient by coefficient.
fn plain<F: Field>(x: F) -> Vec<u8> {
    let limbs = |x: F::BasePrimeField| x.into_bigint().as_ref().to_vec();
    let limbs = x.to_base_prime_field_elements().flat_map(limbs);
    limbs.flat_map(u64::to_le_bytes).collect()
}

fn sample<F: Field>(random: &mut Random) -> F {
    let modulus: BigUint = F::BasePrimeField::MODULUS.into();
    let coefficients = (0..F::extension_degree()).map(|_| random.residue(&modulus).into());
    F::from_base_prime_field_elems(coefficients).unwrap()
}

fn cast<Limbs: Copy>(bytes: &[u8]) -> Limbs {
    assert_eq!(bytes.len(), size_of::<Limbs>());
    // SAFETY: the size is right, and any bytes are valid limbs.
    unsafe { bytes.as_ptr().cast::<Limbs>().read_unaligned() }
}

macro_rules! agrees {
    ($test:ident, $ours:ident, $theirs:ty, $rows:literal $(, $sqrt:ident)?) => {
        #[test]
        fn $test() {
            let mut random = Random::new(1);
            let ours = |x: $theirs| $ours::from_limbs(cast(&plain(x))).unwrap();
            for _ in 0..$rows {
                let (x, y): ($theirs, $theirs) = (sample(&mut random), sample(&mut random));
                let (a, b, k) = (ours(x), ours(y), u64::from(random.word()) << 32 | 5);
                let two = <$theirs>::from(2);
                for (found, wanted) in [
                    (a + b, x + y),
                    (a - b, x - y),
                    (a * b, x * y),
                    (-a, -x),
                    (a.square(), x.square()),
                    (a.half(), x / two),
                    (a.pow(k), x.pow([k])),
                    (a.pow(0), Field::ONE),
                    (a.inv(), x.inverse().unwrap_or(AdditiveGroup::ZERO)),
                    (k.into(), k.into()),
                    ((-7).into(), (-7).into()),
                    ($ours::ONE, Field::ONE),
                    ([a, b].iter().sum(), x + y),
                    (a.to_string().parse().unwrap(), x),
                    $((a.$sqrt(), x.sqrt().map_or(AdditiveGroup::ZERO, |root| root.min(-root))),)?
                ] {
                    assert_eq!(found.raw(), ours(wanted).raw(), "{x} and {y}");
                    assert_eq!($ours::from_raw(found.to_limbs()).raw(), $ours::from_raw(cast(&plain(wanted))).raw());
                }
                assert_eq!((a == b, a.cmp(&b)), (x == y, x.cmp(&y)));
            }
        }
    };
}

agrees!(a_field_of_words, Fq, ark_bn254::Fq, 20, sqrt);
agrees!(a_field_of_u64_limbs, Fr, ark_bls12_381::Fr, 20, sqrt);
agrees!(a_field_of_plain_values, Plain, ark_secp256k1::Fq, 20, sqrt);
agrees!(a_quadratic_extension, Fq2, ark_bn254::Fq2, 10);
agrees!(a_tower, Fq6, ark_bn254::Fq6, 4);

#[test]
fn montgomery_form_has_the_bytes_of_arkworks() {
    let x: ark_bls12_381::Fr = sample(&mut Random::new(2));
    let ours: Fr = x.to_string().parse().unwrap();
    assert_eq!(BigInt(ours.raw()), x.0);
    assert_eq!(ours.to_string(), x.to_string());
    assert_eq!(BigInt(Fr::MODULUS), ark_bls12_381::Fr::MODULUS);
    assert_eq!((size_of::<Fr>(), align_of::<Fr>(), Fr::BITS), (32, 16, 255));
}

#[test]
fn a_function_is_one_formula_and_takes_the_base_field() {
    let [a, b, c, d] = [3, -5, 7, 11].map(Fq::from);
    assert_eq!(Fq::cross(a, b, c, d), Fq::from(-92));
    let x = Fq2::from_raw([a.raw(), b.raw()]);
    assert_eq!(Fq2::scale(x, c).raw(), [(a * c).raw(), (b * c).raw()]);
}
