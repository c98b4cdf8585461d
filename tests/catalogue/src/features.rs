//! What the features add to declared types: conversions, rand, serde and bytemuck.

use ark_ff::{FftField, Field as _};
use carry_chain::{Device, Field, Shared, carry_chain, kernel};
use serde_test::{Configure, Token, assert_de_tokens, assert_de_tokens_error, assert_tokens};

carry_chain! { struct Fr mod bn254::Scalar over 8 limbs, montgomery }
carry_chain! { struct Plain mod bls12_381::Scalar over 5 u64 limbs }
carry_chain! { struct Fq6 mod bn254::Base over 8 limbs, montgomery, adjoin i.pow(2) = -1, adjoin v.pow(3) = 9 + i }
carry_chain! { struct Small mod 11 over 2 limbs, montgomery, adjoin i.pow(2) = -1 }
carry_chain! { struct U96 over 3 limbs }
carry_chain! { struct I32 over 1 limb, signed }

kernel! {
    fn mix<F: Field>(a, b) = a * b - a * a + 5 over F;
    fn scaled(a) = 7 * a over ark_bn254::Fr;
    fn high<T: Integer>(a, b) = (a - b, a < b) over T;
}

#[test]
fn arkworks_converts_by_plain_value() {
    let x = ark_bn254::Fr::from(3).pow([200]);
    assert_eq!(Fr::from(x), Fr::new(3).pow(200));
    assert_eq!(ark_bn254::Fr::from(Fr::new(3).pow(200)), x);
    let newer = ark_bn254_06::Fr::from(Fr::from(x));
    assert_eq!(newer.to_string(), x.to_string());

    let minus_two = ark_bls12_381::Fr::from(-2);
    assert_eq!(Plain::from(minus_two), Plain::from(-2));
    assert_eq!(ark_bls12_381::Fr::from(Plain::from(-2)), minus_two);

    let y = ark_bn254::Fq6::from_base_prime_field_elems((1..=6).map(Into::into)).unwrap();
    assert_eq!(Fq6::from(y), Fq6::parse("[1, 2, 3, 4, 5, 6]"));
    assert_eq!(ark_bn254::Fq6::from(Fq6::from(y).square()), y * y);
}

#[test]
fn roots_of_unity_are_those_of_arkworks() {
    for log_n in [0, 1, 7, 28] {
        let theirs = ark_bn254::Fr::get_root_of_unity(1 << log_n).unwrap();
        assert_eq!(Fr::root_of_unity(log_n), theirs.into());
        let theirs = ark_bls12_381::Fr::get_root_of_unity(1 << log_n).unwrap();
        assert_eq!(Plain::root_of_unity(log_n), theirs.into());
    }
}

#[test]
fn a_kernel_is_over_a_type_of_arkworks_or_ruint() {
    let device = Device::emulator();
    let x = ark_bn254::Fr::from(3).pow([200]);
    assert_eq!(scaled(&device, &[x]), Ok(vec![x * ark_bn254::Fr::from(7)]));

    let a = ark_bn254::Fq6::from_base_prime_field_elems((1..=6).map(Into::into)).unwrap();
    let b = a.inverse().unwrap();
    let wanted = a * b - a * a + ark_bn254::Fq6::from(5);
    assert_eq!(mix(&device, &[a], Shared(b)), Ok(vec![wanted]));

    let [one, most] = [ruint::aliases::U256::from(1), ruint::aliases::U256::MAX];
    assert_eq!(
        high(&device, &[one], &[most]),
        Ok((vec![one + one], vec![true]))
    );
}

#[test]
fn ruint_converts() {
    let theirs = ruint::Uint::<96, 2>::from(0x1234_5678_9abc_def0_0fed_cba9_u128);
    let ours = U96::from(theirs);
    assert_eq!(ours.raw(), [0x0fed_cba9, 0x9abc_def0, 0x1234_5678]);
    assert_eq!(<ruint::Uint<96, 2> as From<_>>::from(ours), theirs);
}

#[test]
fn random_values_are_uniform() {
    use rand_09::{Rng, SeedableRng};

    let mut source = rand_09::rngs::SmallRng::seed_from_u64(1);
    let mut counts = std::collections::HashMap::<[[u32; 2]; 2], u32>::new();
    for _ in 0..121 * 100 {
        *counts.entry(source.random::<Small>().raw()).or_default() += 1;
    }
    assert_eq!(counts.len(), 121);
    assert!(counts.values().all(|count| (60..140).contains(count)));

    let is_high = |x: &Fr| x.to_limbs()[7] > Fr::MODULUS[7] / 2;
    let high = (0..400).map(|_| source.random()).filter(is_high).count();
    assert!((160..240).contains(&high));
    let ones: u32 = (0..100).map(|_| source.random::<U96>().count_ones()).sum();
    assert!((4600..5000).contains(&ones));
}

#[test]
fn every_version_of_rand_draws_from_the_same_words() {
    use rand_010::{RngExt, SeedableRng};

    let mut source = rand_010::rngs::SmallRng::seed_from_u64(2);
    let word: u64 = source.clone().random();
    assert_eq!(source.random::<I32>(), I32::from(word));
    let mut source = rand_08::rngs::mock::StepRng::new(word, 0);
    assert_eq!(rand_08::Rng::r#gen::<I32>(&mut source), I32::from(word));
}

#[test]
fn serde_has_the_plain_value_and_refuses_one_out_of_range() {
    let x = Small::parse("[3, 10]");
    const BYTES: &[u8] = &[3, 0, 0, 0, 0, 0, 0, 0, 10, 0, 0, 0, 0, 0, 0, 0];
    assert_tokens(&x.readable(), &[Token::Str("[3, 10]")]);
    assert_tokens(&x.compact(), &[Token::Bytes(BYTES)]);
    assert_tokens(&I32::from(-2).readable(), &[Token::Str("-2")]);

    let mut list = vec![Token::Seq { len: Some(4) }];
    list.extend([254, 255, 255, 255].map(Token::U8));
    list.push(Token::SeqEnd);
    assert_de_tokens(&I32::from(-2).compact(), &list);

    let expected = "expected a number in the type's range, as text or as 16 bytes";
    assert_de_tokens_error::<serde_test::Readable<Small>>(
        &[Token::Str("[3, 11]")],
        &format!("invalid value: string \"[3, 11]\", {expected}"),
    );
    assert_de_tokens_error::<serde_test::Compact<Small>>(
        &[Token::Bytes(&[11; 16])],
        &format!("invalid value: byte array, {expected}"),
    );
    assert_de_tokens_error::<serde_test::Compact<Small>>(
        &[Token::Bytes(&[0; 15])],
        &format!("invalid length 15, {expected}"),
    );
}

#[test]
fn generic_code_has_bytemuck() {
    fn words<F: Field>(values: &[F]) -> &[u32] {
        bytemuck::cast_slice(values)
    }
    assert_eq!(words(&[Fr::ZERO, Fr::ONE])[8..], Fr::ONE.raw());
}
