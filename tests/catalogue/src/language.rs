//! Extensions and hashes on the emulator, word for word against arkworks, Plonky3 and TACEO's Poseidon2.

use ark_ff::{BigInteger, PrimeField};
use carry_chain::{Device, Kernel};
use carry_chain_testkit::Random;
use num_bigint::BigUint;
use p3_baby_bear::{BabyBear, default_babybear_poseidon2_16};
use p3_field::extension::{BinomialExtensionField, Complex};
use p3_field::{BasedVectorSpace, PrimeCharacteristicRing, PrimeField32};
use p3_mersenne_31::Mersenne31;
use p3_symmetric::Permutation;

const ROWS: usize = 6;

/// Checks the words of the one result of `text`, given those of each operand.
#[track_caller]
fn check(text: &str, operands: &[(&str, Vec<u32>)], wanted: Vec<u32>) {
    let (kernel, device) = (Kernel::new(text).unwrap(), Device::emulator());
    let mut result = vec![0u32; wanted.len()];
    let call = operands
        .iter()
        .fold(kernel.on(&device), |call, (name, words)| {
            call.operand(name, words)
        });
    call.output(&mut result).launch().unwrap();
    assert_eq!(result, wanted, "{text}");
}

/// Checks the operations of the field `clauses` against those of another crate's.
fn field<F>(
    clauses: &str,
    mut draw: impl FnMut() -> F,
    words: impl Fn(&F) -> Vec<u32>,
    inverse: fn(F) -> F,
) where
    F: Copy + Default + std::ops::Mul<Output = F> + std::ops::Sub<Output = F>,
{
    let mut rows = Vec::from_iter((0..ROWS).map(|_| [draw(), draw()]));
    // Zero, which has no inverse.
    rows[0][1] = F::default();
    let column =
        |of: &dyn Fn(F, F) -> F| Vec::from_iter(rows.iter().flat_map(|&[a, b]| words(&of(a, b))));
    let operands = [("a", column(&|a, _| a)), ("b", column(&|_, b| b))];
    check(
        &format!("a * b - a.pow(2) mod {clauses}"),
        &operands,
        column(&|a, b| a * b - a * a),
    );
    check(
        &format!("b.inv() mod {clauses}"),
        &operands[1..],
        column(&|_, b| inverse(b)),
    );
}

/// The words in which arkworks stores `x`, which is in Montgomery's form.
fn stored<F: PrimeField>(x: F) -> Vec<u32> {
    let radix = F::from(2u64).pow([64 * F::BigInt::NUM_LIMBS as u64]);
    let limbs = (x * radix).into_bigint();
    Vec::from_iter(
        limbs
            .as_ref()
            .iter()
            .flat_map(|&limb| [limb as u32, (limb >> 32) as u32]),
    )
}

fn arkworks<F: ark_ff::Field>(clauses: &str) {
    let (mut random, modulus) = (Random::new(2), F::BasePrimeField::MODULUS.into());
    let draw = || {
        let coefficients = (0..F::extension_degree()).map(|_| random.residue(&modulus).into());
        F::from_base_prime_field_elems(Vec::from_iter(coefficients)).unwrap()
    };
    let words = |x: &F| x.to_base_prime_field_elements().flat_map(stored).collect();
    field(&format!("{clauses}, montgomery"), draw, words, |x| {
        x.inverse().unwrap_or(x)
    });
}

#[test]
fn pairing_towers_agree_with_arkworks() {
    let bn254 = "bn254::Base over 8 limbs, adjoin i.pow(2) = -1";
    arkworks::<ark_bn254::Fq2>(bn254);
    arkworks::<ark_bn254::Fq12>(&format!(
        "{bn254}, adjoin v.pow(3) = 9 + i, adjoin w.pow(2) = v"
    ));
    arkworks::<ark_bls12_381::Fq6>(
        "bls12_381::Base over 6 u64 limbs, adjoin i.pow(2) = -1, adjoin v.pow(3) = 1 + i",
    );
    arkworks::<ark_bls12_377::Fq2>("bls12_377::Base over 12 limbs, adjoin u.pow(2) = -5");
}

fn draw<F: PrimeField32>(random: &mut Random) -> F {
    F::from_u32(
        random
            .residue(&BigUint::from(F::ORDER_U32))
            .try_into()
            .unwrap(),
    )
}

fn plonky3<Base: PrimeField32, F: p3_field::Field + BasedVectorSpace<Base>>(
    clauses: &str,
    word: fn(&Base) -> u32,
) {
    let mut random = Random::new(3);
    let draw = || F::from_basis_coefficients_fn(|_| draw(&mut random));
    let words = |x: &F| x.as_basis_coefficients_slice().iter().map(word).collect();
    field(clauses, draw, words, |x| x.try_inverse().unwrap_or(x));
}

#[test]
fn small_extensions_agree_with_plonky3() {
    // For BabyBear, Plonky3's unique `u32` is the stored one, in Montgomery's form.
    let babybear = "babybear::Fq over 1 limb, montgomery, adjoin";
    plonky3::<_, BinomialExtensionField<BabyBear, 4>>(
        &format!("{babybear} u.pow(4) = 11"),
        BabyBear::to_unique_u32,
    );
    plonky3::<_, BinomialExtensionField<BabyBear, 5>>(
        &format!("{babybear} u.pow(5) = 2"),
        BabyBear::to_unique_u32,
    );
    let mersenne = "mersenne31::Fq over 1 limb, adjoin";
    plonky3::<_, BinomialExtensionField<Mersenne31, 3>>(
        &format!("{mersenne} u.pow(3) = 5"),
        Mersenne31::as_canonical_u32,
    );

    type Quartic = BinomialExtensionField<Complex<Mersenne31>, 2>;
    let mut random = Random::new(4);
    let draw = || {
        Quartic::from_basis_coefficients_fn(|_| {
            Complex::<Mersenne31>::new_complex(draw(&mut random), draw(&mut random))
        })
    };
    let words = |x: &Quartic| {
        let pairs: &[Complex<Mersenne31>] = x.as_basis_coefficients_slice();
        Vec::from_iter(
            pairs
                .iter()
                .flat_map(Complex::to_array)
                .map(|x| x.as_canonical_u32()),
        )
    };
    let inverse = |x| p3_field::Field::try_inverse(&x).unwrap_or(x);
    field(
        &format!("{mersenne} i.pow(2) = -1, adjoin u.pow(2) = 2 + i"),
        draw,
        words,
        inverse,
    );
}

#[test]
fn poseidon2_over_babybear_agrees_with_plonky3() {
    let (mut random, permutation) = (Random::new(5), default_babybear_poseidon2_16());
    let mut states = [[BabyBear::ZERO; 16]; ROWS];
    states[1..].fill_with(|| std::array::from_fn(|_| draw(&mut random)));
    let words = |states: [[BabyBear; 16]; ROWS]| {
        states
            .as_flattened()
            .iter()
            .map(BabyBear::to_unique_u32)
            .collect()
    };
    let text = include_str!("../../../examples/specs/poseidon2-babybear.spec");
    check(
        text,
        &[("s", words(states))],
        words(states.map(|state| permutation.permute(state))),
    );
}

#[test]
fn poseidon2_over_bn254_agrees_with_taceo() {
    let (mut random, modulus) = (Random::new(6), ark_bn254::Fr::MODULUS.into());
    let states = [(); ROWS].map(|()| [(); 3].map(|()| random.residue(&modulus).into()));
    let words = |states: [[ark_bn254::Fr; 3]; ROWS]| {
        states.into_iter().flatten().flat_map(stored).collect()
    };
    let text = include_str!("../../../examples/specs/poseidon2-bn254.spec");
    check(
        text,
        &[("s", words(states))],
        words(states.map(|state| taceo_poseidon2::bn254::t3::permutation(&state))),
    );
}
