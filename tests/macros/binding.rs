//! Which value each operand gets, and when.

use carry_chain::carry_chain;
use carry_chain_testkit::Random;

use crate::number;

#[test]
fn subtraction_agrees_with_u128_in_every_style() {
    let mut random = Random::new(1);
    for _ in 0..500 {
        let (a, b) = (random.limbs::<4>(), random.limbs::<4>());
        let wide = |limbs: [u32; 4]| u128::try_from(number(&limbs)).unwrap();
        for (d, borrow) in [
            carry_chain!(a - b over 4 limbs, carry_out),
            carry_chain!(a - b over 4 limbs, carry_out, split 2),
            carry_chain![a - b over 4 limbs, carry_out, flag_free,],
        ] {
            assert_eq!((wide(d), borrow), wide(a).overflowing_sub(wide(b)));
        }
    }
}

#[test]
fn bindings_run_once_in_the_order_written() {
    let mut log = vec![];
    let mut next = |name, value| {
        log.push(name);
        [value]
    };
    let d = carry_chain!(a * a - b + 0 * c over 1 limb, c = next('c', 1), b = next('b', 2), a = next('a', 5));
    assert_eq!((d, log), ([23], vec!['c', 'b', 'a']));
}

#[test]
fn a_binding_sees_the_callers_variables_and_not_other_bindings() {
    let (a, b) = ([9], [2]);
    assert_eq!(carry_chain!(b - a over 1 limb, a = b, b = a), [7]);
    assert_eq!(
        carry_chain!(x + 1 over 1 limb, x = carry_chain!(a - b over 1 limb)),
        [8]
    );
}

#[test]
fn a_result_may_overwrite_an_operand_that_appears_twice() {
    let mut x = [u32::MAX, 1];
    x = carry_chain!(x + x over 2 limbs);
    let place = &mut x;
    *place = carry_chain!(place + y over 2 limbs, y = *place);
    *place = carry_chain!(place + 4 over 2 limbs);
    assert_eq!(x, [0, 8]);
}

#[test]
fn operands_are_values_references_or_expressions() {
    fn first<A, B>(a: A, _: B) -> A {
        a
    }
    struct Wide {
        limbs: [u64; 2],
    }
    impl Wide {
        const ONE: [u64; 1] = [1];
        fn next(&self, steps: u32) -> Option<[u64; 2]> {
            let steps = &steps;
            let sum = carry_chain!(a + one * steps + c + d over 2 u64 limbs, a = self.limbs, one: 1 = Self::ONE,
                steps: u32, c: bool = steps.checked_sub(1)? < 5, d: bool = first::<bool, u8>(*steps > 9, 0), carry_out);
            (!sum.1).then_some(sum.0)
        }
    }
    let wide = Wide {
        limbs: [u64::MAX, 0],
    };
    assert_eq!((wide.next(2), wide.next(0)), (Some([2, 1]), None));
    let (x, y, z) = (1, 2, 3);
    let nested = &&[1, 1, 1];
    assert_eq!(
        carry_chain!(b - nested over 3 limbs, b: 3 = [z, y, x]),
        [2, 1, 0]
    );
}

#[test]
fn items_and_keywords_can_name_operands() {
    let (split, over, limbs, carry_out, r#type) = ([1], [2], [3], [4], [5]);
    let sum = carry_chain!(over + split + limbs + carry_out + r#type over 2 limbs,
        split: 1, over: 1, limbs: 1, carry_out: 1, r#type: 1, split 1, carry_out);
    assert_eq!(sum, ([15, 0], false));
}

#[test]
fn the_widest_chain() {
    let mut random = Random::new(2);
    let (a, b) = (random.limbs::<1024>(), random.limbs::<1024>());
    let (sum, carry) = carry_chain!(a + b over 1024 limbs, carry_out);
    assert_eq!(
        number(&[&sum[..], &[carry.into()]].concat()),
        number(&a) + number(&b)
    );
}

#[test]
#[cfg(debug_assertions)]
#[should_panic = "`b` is not below the modulus"]
fn a_residue_out_of_range_fails_a_debug_assertion() {
    let (a, b) = ([0, u32::MAX], [1, u32::MAX]);
    let _ = carry_chain!(a + b mod goldilocks::Fq over 2 limbs);
}

#[test]
#[cfg(debug_assertions)]
#[should_panic = "the modulus `m` is even"]
fn halving_under_an_even_modulus_fails_a_debug_assertion() {
    let _ = carry_chain!(a.half() mod m over 1 limb, a = [3], m = [10]);
}

#[test]
#[cfg(debug_assertions)]
#[should_panic = "`b` is not below 2^33"]
fn an_operand_with_too_many_bits_fails_a_debug_assertion() {
    let (a, b) = ([u32::MAX, 1], [0, 2]);
    let _ = carry_chain!(a + b over 2 limbs, a: 33 bits, b: 33 bits);
}
