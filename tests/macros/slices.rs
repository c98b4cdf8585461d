//! Lengths that are known only at run time.

use carry_chain::slice::{add_assign, sub_assign};
use carry_chain_testkit::Random;

use crate::number;

#[test]
fn every_pair_of_lengths() {
    let mut random = Random::new(4);
    for (long, short) in (0..27).flat_map(|long| (0..=long).map(move |short| (long, short))) {
        let (a, b) = (random.words(long), random.words(short));
        let (mut sum, mut difference) = (a.clone(), a.clone());
        let (carry, borrow) = (add_assign(&mut sum, &b), sub_assign(&mut difference, &b));
        let above = |bit: bool| number(&[bit.into()]) << (32 * long);
        assert_eq!(number(&sum) + above(carry), number(&a) + number(&b));
        assert_eq!(number(&difference) + number(&b), number(&a) + above(borrow));
    }
}

#[test]
#[should_panic = "`b` has more limbs than `a`"]
fn a_longer_second_operand_is_refused() {
    add_assign(&mut [0], &[0, 0]);
}
