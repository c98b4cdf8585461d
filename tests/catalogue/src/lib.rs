//! Checks the catalogue and the Montgomery form against independent crates. It is a crate of its own
//! so that the examples build without them.
#![cfg(test)]

#[cfg(feature = "rows")]
mod features;
mod language;
#[cfg(feature = "rows")]
mod plonky3;
#[cfg(feature = "rows")]
mod rows;

use ark_ff::{Fp, MontBackend, MontConfig, PrimeField};
use carry_chain::{Device, Kernel};
use carry_chain_syntax::catalogue;
use carry_chain_testkit::Random;
use lambdaworks_math::field::fields::fft_friendly::{babybear, stark_252_prime_field};
use lambdaworks_math::field::fields::{mersenne31, u64_goldilocks_field};
use lambdaworks_math::field::traits::IsPrimeField;
use num_bigint::BigUint;
use p521::elliptic_curve::sec1::ToEncodedPoint;

type Field<Config, const N: usize> = Fp<MontBackend<Config, N>, N>;

/// The field's modulus, once the kernel for `path` has agreed with it limb for limb.
fn arkworks<Config: MontConfig<N>, const N: usize>(path: &str, _: Field<Config, N>) -> BigUint {
    let (modulus, mut random): (BigUint, _) = (Field::<Config, N>::MODULUS.into(), Random::new(1));
    let mut elements =
        || Vec::from_iter((0..64).map(|_| Field::<Config, N>::from(random.residue(&modulus))));
    let (a, b) = (elements(), elements());
    let stored = |elements: &[Field<Config, N>]| Vec::from_iter(elements.iter().map(|x| x.0.0));
    let wanted = Vec::from_iter(
        a.iter()
            .zip(&b)
            .map(|(&a, &b)| a * b - a * a + Field::from(100u32)),
    );

    let text = format!("a * b - a * a + 100 mod {path} over {N} u64 limbs, montgomery");
    let (kernel, device) = (Kernel::new(&text).unwrap(), Device::emulator());
    let (a, b, mut found) = (stored(&a), stored(&b), vec![[0u64; N]; wanted.len()]);
    let call = kernel.on(&device).operand("a", &a).operand("b", &b);
    call.output(&mut found).launch().unwrap();
    assert_eq!(found, stored(&wanted), "{path}");
    modulus
}

fn lambdaworks<F: IsPrimeField>() -> BigUint {
    let minus_one = F::representative(&F::neg(&F::one())).to_string();
    let (digits, radix) = minus_one
        .strip_prefix("0x")
        .map_or((&*minus_one, 10), |digits| (digits, 16));
    BigUint::parse_bytes(digits.as_bytes(), radix).unwrap() + 1u32
}

/// A point's y and its negation's add up to the field's modulus.
fn p521() -> [BigUint; 2] {
    let y = |point: p521::AffinePoint| {
        BigUint::from_bytes_be(point.to_encoded_point(false).y().unwrap())
    };
    let generator = p521::AffinePoint::GENERATOR;
    [
        y(generator) + y(-generator),
        BigUint::from_bytes_be(&(-p521::Scalar::ONE).to_bytes()) + 1u32,
    ]
}

#[test]
fn every_modulus_is_that_of_an_independent_crate() {
    macro_rules! curves {
        ($($name:ident = $crate_name:ident),*) => {vec![$(
            curves!(@ $name $crate_name Fq), curves!(@ $name $crate_name Fr)
        ),*]};
        (@ $name:ident $crate_name:ident $field:ident) => {{
            let path = concat!(stringify!($name), "::", stringify!($field));
            (path, arkworks(path, $crate_name::$field::default()))
        }};
    }
    let mut known = curves!(
        bn254 = ark_bn254,
        bls12_381 = ark_bls12_381,
        bls12_377 = ark_bls12_377,
        pallas = ark_pallas,
        vesta = ark_vesta,
        secp256k1 = ark_secp256k1,
        p256 = ark_secp256r1,
        p384 = ark_secp384r1,
        curve25519 = ark_curve25519,
        grumpkin = ark_grumpkin,
        jubjub = ark_ed_on_bls12_381,
        babyjubjub = ark_ed_on_bn254,
        bandersnatch = ark_ed_on_bls12_381_bandersnatch,
        bw6_761 = ark_bw6_761,
        bn256 = ark_bn254,
        secp256r1 = ark_secp256r1,
        ed25519 = ark_ed25519
    );
    known.extend(["p521::Fq", "p521::Fr"].into_iter().zip(p521()));
    known.extend([
        (
            "stark252::Fq",
            lambdaworks::<stark_252_prime_field::Stark252PrimeField>(),
        ),
        (
            "stark252::Fr",
            BigUint::from_bytes_be(&starknet_curve::curve_params::EC_ORDER.to_bytes_be()),
        ),
        (
            "goldilocks::Fq",
            lambdaworks::<u64_goldilocks_field::Goldilocks64Field>(),
        ),
        (
            "babybear::Fq",
            lambdaworks::<babybear::Babybear31PrimeField>(),
        ),
        (
            "koalabear::Fq",
            <p3_koala_bear::KoalaBear as p3_field::Field>::order(),
        ),
        (
            "mersenne31::Fq",
            lambdaworks::<mersenne31::field::Mersenne31Field>(),
        ),
    ]);
    assert_eq!(known.len(), catalogue::ALL.len() + catalogue::SAME.len());
    for (path, modulus) in known {
        let spelled_out = path.replace("Fq", "Base").replace("Fr", "Scalar");
        for path in [path, &spelled_out] {
            assert_eq!(catalogue::find(path).as_ref(), Some(&modulus), "{path}");
        }
    }
}
