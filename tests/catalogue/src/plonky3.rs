//! Plonky3's fields as rows, as what a kernel is over, and as values of declared types.

use carry_chain::{Device, Kernel, Shared, carry_chain, kernel};
use carry_chain_testkit::Random;

kernel! {
    fn product(a, b) = a * b mod babybear::Fq over 1 limb, montgomery;
    fn scale(a, k) = a * k mod babybear::Fq over 1 limb, montgomery, adjoin u.pow(4) = 11, k: base;
    fn lazy_sum(a, b) = a + b mod goldilocks::Fq over 2 limbs, lazy;
    fn reduced_sum(a, b) = a + b mod goldilocks::Fq over 1 u64 limb;
    fn mix<F: Field>(a, b) = a * b - a * a + 5 over F;
}

carry_chain! { struct Bear mod babybear::Fq over 1 limb }
carry_chain! { struct Bear4 mod babybear::Fq over 1 limb, montgomery, adjoin u.pow(4) = 11 }
carry_chain! { struct Other4 mod babybear::Fq over 1 limb, montgomery, adjoin u.pow(4) = 31 }
carry_chain! { struct Koala mod koalabear::Fq over 1 limb, montgomery }
carry_chain! { struct Koala5 mod koalabear::Fq over 1 limb, adjoin x.pow(5) = 1 - x.pow(2) }
carry_chain! { struct Mersenne mod mersenne31::Fq over 1 limb }
carry_chain! { struct Mersenne4 mod mersenne31::Fq over 1 limb, adjoin i.pow(2) = -1, adjoin u.pow(2) = 2 + i }
carry_chain! { struct Gold mod goldilocks::Fq over 2 limbs, lazy }
carry_chain! { struct Gold2 mod goldilocks::Fq over 1 u64 limb, montgomery, adjoin u.pow(2) = 7 }
carry_chain! { struct Gold3 mod goldilocks::Fq over 2 limbs, adjoin x.pow(3) = x + 1 }

/// Checks a kernel over `$theirs` against Plonky3, and that `$ours` is the same field.
macro_rules! assert_same_field {
    ($theirs:ty, $ours:ty) => {{
        let mut random = Random::new(1);
        let mut draw = || <$theirs>::GENERATOR.exp_u64(random.uniform().into());
        let mut a = Vec::from_iter((0..8).map(|_| draw()));
        a[0] = <$theirs>::NEG_ONE;
        let b = draw();
        let wanted = Vec::from_iter(a.iter().map(|&a| a * b - a * a + <$theirs>::from_u32(5)));
        assert_eq!(mix(&Device::emulator(), &a, Shared(b)), Ok(wanted.clone()));

        let b = <$ours>::from(b);
        let a = a.into_iter().map(<$ours>::from);
        let found = a.map(|a| <$theirs>::from(a * b - a * a + 5));
        assert_eq!(Vec::from_iter(found), wanted);
    }};
}

macro_rules! version {
    ($module:ident: $field:ident, $baby:ident, $koala:ident, $mersenne:ident, $goldilocks:ident) => {
        mod $module {
            use $baby::BabyBear;
            use $field::extension::{BinomialExtensionField, Complex, QuinticTrinomialExtensionField};
            use $field::{Field, PrimeCharacteristicRing, TwoAdicField};
            use $goldilocks::Goldilocks;
            use $koala::KoalaBear;
            use $mersenne::Mersenne31;

            use super::*;

            type Quartic = BinomialExtensionField<BabyBear, 4>;

            #[test]
            fn each_field_is_that_of_a_declared_type() {
                assert_same_field!(BabyBear, Bear);
                assert_same_field!(KoalaBear, Koala);
                assert_same_field!(Mersenne31, Mersenne);
                assert_same_field!(Goldilocks, Gold);
                assert_same_field!(Quartic, Bear4);
                assert_same_field!(QuinticTrinomialExtensionField<KoalaBear>, Koala5);
                assert_same_field!(BinomialExtensionField<Complex<Mersenne31>, 2>, Mersenne4);
                assert_same_field!(BinomialExtensionField<Goldilocks, 2>, Gold2);
            }

            #[test]
            #[should_panic = "are different extensions"]
            fn another_extension_does_not_convert() {
                let _ = Other4::from(Quartic::ONE);
            }

            #[test]
            fn a_spec_takes_only_its_own_field() {
                let device = Device::emulator();
                let k = BabyBear::GENERATOR;
                let x = Quartic::GENERATOR;
                assert_eq!(product(&device, &[k], &[-k]), Ok(vec![-k * k]));
                assert_eq!(scale(&device, &[x], &[k]), Ok(vec![x * k]));

                let other = [KoalaBear::ONE];
                let error = product(&device, &other, &other).unwrap_err();
                assert!(error.to_string().contains("mod 0x7f000001"), "{error}");
                let plain = Kernel::new("-a mod babybear::Fq over 1 limb").unwrap();
                let error = plain.on(&device).operand("a", &[k]).launch().unwrap_err();
                assert!(error.to_string().contains("Montgomery"), "{error}");
            }

            #[test]
            fn values_that_are_not_reduced_are_right_or_refused() {
                let device = Device::emulator();
                let large = [Goldilocks::new(u64::MAX)];
                let one = [Goldilocks::ONE];
                assert_eq!(lazy_sum(&device, &large, &large), Ok(vec![large[0].double()]));
                assert_eq!(reduced_sum(&device, &one, &one), Ok(vec![Goldilocks::TWO]));
                assert!(reduced_sum(&device, &large, &one).is_err());
                assert_eq!(Gold::from(large[0]), Gold::new(u64::MAX));

                // Plonky3 stores this as the modulus.
                let zero = -Mersenne31::ZERO;
                let found = mix(&device, &[zero, Mersenne31::ONE], Shared(zero));
                assert_eq!(found, Ok([5, 4].map(Mersenne31::from_u32).to_vec()));
                assert_eq!(Mersenne::from(zero), Mersenne::ZERO);
            }

            #[test]
            fn roots_of_unity_are_the_same() {
                for log_n in [0, 1, 5, 24] {
                    let bits = log_n as usize;
                    assert_eq!(Bear::root_of_unity(log_n), BabyBear::two_adic_generator(bits).into());
                    assert_eq!(Koala::root_of_unity(log_n), KoalaBear::two_adic_generator(bits).into());
                    assert_eq!(Gold::root_of_unity(log_n), Goldilocks::two_adic_generator(bits).into());
                }
            }
        }
    };
}

version!(v0_4: p3_field, p3_baby_bear, p3_koala_bear, p3_mersenne_31, p3_goldilocks_04);
version!(v0_8: p3_field_08, p3_baby_bear_08, p3_koala_bear_08, p3_mersenne_31_08, p3_goldilocks_08);

#[test]
fn the_cubic_of_goldilocks_is_that_of_a_declared_type() {
    use p3_field_08::extension::CubicTrinomialExtensionField;
    use p3_field_08::{Field, PrimeCharacteristicRing};

    assert_same_field!(
        CubicTrinomialExtensionField<p3_goldilocks_08::Goldilocks>,
        Gold3
    );
}
