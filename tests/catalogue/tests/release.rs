//! Other crates' numbers as rows, as the release of commit 7629183 took them. See `tests/release`.
#![cfg(feature = "rows")]

use ark_bn254::{Fq, Fq2};
use carry_chain::{Device, Error, Shared, kernel};
use num_bigint::{BigInt, BigUint};
use ruint::aliases::{U256, U512};

kernel! {
    fn power(a, e) = a.pow(e) mod bn254::Base over 8 limbs, montgomery, e: 1;
    fn scale(a, k) = a * k mod bn254::Base over 4 u64 limbs, montgomery, adjoin i.pow(2) = -1, k: base;
    fn widen(a, b) = a * b over 16 limbs, a: 8, b: 8;
    fn negate(a) = -a over 3 limbs, signed;
}

#[test]
fn results_need_no_annotation() -> Result<(), Error> {
    let device = Device::emulator();
    let cubes = power(&device, &[Fq::from(2)], Shared([3]))?;
    assert_eq!(cubes[0].to_string(), "8");
    let scaled = scale::on_device(&device, &[Fq2::new(1.into(), 2.into())], &cubes)?;
    assert_eq!(scaled.to_vec()?[0].c1, Fq::from(16));

    let wide = widen(&device, &[U256::MAX], Shared(U256::from(2)))?;
    assert_eq!(wide[0].bit_len(), 257);
    assert_eq!(wide, [U512::from(U256::MAX) << 1]);

    let wide = widen(&device, &[BigUint::from(6u32)], Shared(BigUint::from(7u32)))?;
    assert_eq!(wide[0].to_u32_digits(), [42]);
    assert_eq!(negate(&device, &[BigInt::from(5)])?, [BigInt::from(-5)]);
    Ok(())
}
