//! Lengths that the macro cannot see.

use carry_chain::{Prepared, carry_chain};
use carry_chain_testkit::Random;

use crate::number;

fn multiply_add<const N: usize, const WIDE: usize>(random: &mut Random) {
    let [a, b, c] = [(); 3].map(|()| random.limbs::<N>());
    let whole = carry_chain!(a * b + c over WIDE limbs, a: N, b: (N), c: { N });
    assert_eq!(number(&whole), number(&a) * number(&b) + number(&c));
}

fn montgomery<const N: usize>(random: &mut Random) {
    let mut q = random.limbs::<N>();
    q[0] |= 1;
    let (modulus, p): (_, Prepared<N>) = (number(&q), carry_chain!(prepare q over N limbs));
    let [a, b] = [(); 2].map(|()| {
        let digits = random.residue(&modulus).to_u32_digits();
        std::array::from_fn::<u32, N, _>(|index| digits.get(index).copied().unwrap_or(0))
    });
    let product = carry_chain!(a * b + 1 mod p over N limbs, p: prepared, montgomery);
    assert_eq!(
        product,
        carry_chain!(a * b + 1 mod m over N limbs, m = q, montgomery)
    );
    let r_squared = number(&[1]) << (64 * N);
    assert_eq!(
        (number(&product) << (32 * N)) % &modulus,
        (number(&a) * number(&b) + r_squared) % &modulus
    );
}

#[test]
fn const_generics() {
    let mut random = Random::new(3);
    for _ in 0..40 {
        multiply_add::<1, 2>(&mut random);
        multiply_add::<13, 27>(&mut random);
        montgomery::<3>(&mut random);
        montgomery::<12>(&mut random);
    }
    multiply_add::<512, 1024>(&mut random);
}

#[test]
fn any_array_length() {
    struct Field;
    impl Field {
        const LIMBS: usize = 2;
    }
    let (a, b) = ([1, 2, 3], [2]);
    assert_eq!(
        carry_chain!(a - b over Field::LIMBS + 1 limbs, b: size_of::<u8>()),
        [u32::MAX, 1, 3]
    );
    assert!(carry_chain!(b < a over Field::LIMBS limbs, a: 3, b: 1));
}
