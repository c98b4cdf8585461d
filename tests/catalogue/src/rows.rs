//! Other crates' numbers as the rows of a kernel.

use ark_bn254::{Fq, Fq2, Fq6, Fr};
use ark_ff::Field;
use carry_chain::{Device, Error, InPlace, Kernel, Shared, kernel};
use carry_chain_testkit::Random;
use num_bigint::{BigInt, BigUint};
use ruint::aliases::{U160, U256, U512};

kernel! {
    fn multiply_add(a, b) = a * b + a mod bn254::Base over 8 limbs, montgomery;
    fn power(a, e) = a.pow(e) mod bn254::Base over 4 u64 limbs, montgomery, e: 1;
    fn subtract(a, b) = a - b over 8 limbs, carry_out;
    fn widen(a, b) = a * b over 16 limbs, a: 8, b: 8;
    fn divide(s) = [s[0] / s[1], s[0] % s[1]] over 3 limbs, signed, s: [_; 2];
    fn twist(a, k) = a * v * k mod bn254::Base over 8 limbs, montgomery, adjoin i.pow(2) = -1, adjoin v.pow(3) = 9 + i, k: base;
    fn other_tower(a) = -a mod bn254::Base over 8 limbs, montgomery, adjoin i.pow(2) = 3;
    fn square(a, m) = a * a mod m over 8 limbs;
}

fn numbers(seed: u64) -> Vec<BigUint> {
    let mut random = Random::new(seed);
    Vec::from_iter((0..40).map(|_| random.number(8)))
}

fn zip<A: Clone, R>(a: &[A], b: &[A], function: fn(A, A) -> R) -> Vec<R> {
    Vec::from_iter(a.iter().zip(b).map(|(a, b)| function(a.clone(), b.clone())))
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Error>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn arkworks_fields() -> Result<(), Error> {
    let device = Device::emulator();
    let [a, b] = [1, 2].map(|seed| Vec::from_iter(numbers(seed).into_iter().map(Fq::from)));
    let found = multiply_add::on_device(&device, &a, &device.upload(&b)?)?;
    assert_eq!(found.to_vec()?, zip(&a, &b, |a, b| a * b + a));
    assert_eq!(
        power(&device, &a, Shared([77]))?,
        zip(&a, &a, |a, _| a.pow([77]))
    );

    let scalars = [Fr::ONE];
    assert_refused(
        multiply_add(&device, &scalars, &scalars),
        "which holds 256-bit residues mod 0x30644e72e131a029b85045b68181585d2833",
    );
    let plain = Kernel::new("-a mod bn254::Base over 8 limbs")?;
    assert_refused(
        plain.on(&device).operand("a", &a).run::<Vec<Fq>>(),
        "in Montgomery form",
    );
    Ok(())
}

#[test]
fn ruint_integers() -> Result<(), Error> {
    let device = Device::emulator();
    let uint = |number: BigUint| U256::from_le_slice(&number.to_bytes_le());
    let [a, b] = [3, 4].map(|seed| Vec::from_iter(numbers(seed).into_iter().map(uint)));
    let wanted: (Vec<_>, Vec<_>) = zip(&a, &b, U256::overflowing_sub).into_iter().unzip();
    assert_eq!(subtract(&device, &a, &b)?, wanted);
    assert_eq!(
        widen(&device, &a, &b)?,
        zip(&a, &b, |a, b| U512::from(a) * U512::from(b))
    );
    assert_eq!(
        square(&device, &[U256::from(9)], Shared(U256::from(10)))?,
        [U256::from(1)]
    );

    let kernel = Kernel::new("-a over 5 limbs")?;
    assert_refused(
        kernel.on(&device).operand("a", &[U160::ZERO]).launch(),
        "do not fill its limbs",
    );
    Ok(())
}

#[test]
fn big_integers() -> Result<(), Error> {
    let (device, a, b) = (Device::emulator(), numbers(5), numbers(6));
    assert_eq!(widen(&device, &a, &b)?, zip(&a, &b, |a, b| a * b));

    let (m, mut rows) = (
        BigUint::from(1u32) << 200u32,
        vec![BigUint::from(3u32) << 99u32, BigUint::ZERO],
    );
    square::launch(&device, &mut rows, InPlace(0), Shared(m.clone()))?;
    assert_eq!(rows, [&m >> 2, BigUint::ZERO]);

    rows[1] = &m << 56;
    assert_refused(
        square(&device, &rows, Shared(m.clone())),
        "`a` does not fit in 256 bits in row 1",
    );
    let before = rows.clone();
    assert_refused(
        square::launch(&device, &mut rows, Shared(m.clone()), Shared(m)),
        "not below the modulus",
    );
    assert_eq!(rows, before);
    let scaled = multiply_add::kernel().on(&device).operand("a", &a);
    assert_refused(
        scaled.launch(),
        "in Montgomery form with R = 2^256, not `num_bigint",
    );
    Ok(())
}

#[test]
fn arkworks_towers() -> Result<(), Error> {
    let (device, k) = (Device::emulator(), Fq::from(5));
    let a = Fq6::from_base_prime_field_elems(numbers(7).into_iter().take(6).map(Fq::from)).unwrap();
    let v_k = Fq6::new(0.into(), Fq2::from_base_prime_field(k), 0.into());
    assert_eq!(twist(&device, &[a], Shared(k))?, [a * v_k]);
    assert_refused(
        other_tower(&device, &[a.c0]),
        "with a root of degree 2 of [3], not",
    );
    Ok(())
}

#[test]
fn signed_big_integers_in_arrays() -> Result<(), Error> {
    let (device, least) = (Device::emulator(), BigInt::from(-1) << 95u32);
    let rows = [[least.clone(), 7.into()], [128.into(), (-129).into()]];
    assert_eq!(divide(&device, &rows)?, rows.map(|[a, b]| [&a / &b, a % b]));
    assert_refused(
        divide(&device, &[[1.into(), -least]]),
        "does not fit in 96 bits in row 0",
    );
    Ok(())
}

#[test]
fn arkworks_0_6() -> Result<(), Error> {
    use ark_bn254_06::{Fq, Fq2, Fq6, Fr};
    use ark_ff_06::{Field, PrimeField};

    let device = Device::emulator();
    let element = |number: &BigUint| Fq::from_le_bytes_mod_order(&number.to_bytes_le());
    let [a, b] = [8, 9].map(|seed| Vec::from_iter(numbers(seed).iter().map(element)));
    assert_eq!(
        multiply_add(&device, &a, &b)?,
        zip(&a, &b, |a, b| a * b + a)
    );
    assert_refused(
        multiply_add(&device, &[Fr::ONE], &[Fr::ONE]),
        "which holds 256-bit residues mod 0x30644e72e131a029b85045b68181585d2833",
    );

    let x = Fq6::from_base_prime_field_elems(a.into_iter().take(6)).unwrap();
    let v_k = Fq6::new(0.into(), Fq2::from_base_prime_field(b[0]), 0.into());
    assert_eq!(twist(&device, &[x], Shared(b[0]))?, [x * v_k]);
    Ok(())
}

#[test]
fn num_bigint_0_5() -> Result<(), Error> {
    use num_bigint_05::{BigInt, BigUint};

    let device = Device::emulator();
    let newer = |number: &num_bigint::BigUint| BigUint::from_bytes_le(&number.to_bytes_le());
    let [a, b] = [10, 11].map(|seed| Vec::from_iter(numbers(seed).iter().map(newer)));
    assert_eq!(widen(&device, &a, &b)?, zip(&a, &b, |a, b| a * b));
    let rows = [[BigInt::from(-1) << 95u32, 7.into()]];
    assert_eq!(divide(&device, &rows)?, rows.map(|[a, b]| [&a / &b, a % b]));
    Ok(())
}
