//! Montgomery products that are built to be hard: their sums of columns are as great as can be, or end in
//! long runs of zeros and ones, so that carries cross from lane to lane.

use num_bigint::BigUint;

use crate::Random;

/// Rows `[x, y, m]` of `limbs` limbs, with an odd m above both of the others.
pub fn montgomery_rows(limbs: usize, random: &mut Random) -> Vec<[BigUint; 3]> {
    let one = BigUint::from(1u32);
    let radix = &one << (32 * limbs);
    let drawn = uniform(limbs, random) | &one | &radix >> 1u32;
    let short = uniform(limbs / 3, random) | &one;
    let moduli = [
        &radix - 1u32,
        &radix >> 1u32 | &one,
        drawn,
        short,
        3u32.into(),
        one.clone(),
    ];
    let mut rows = Vec::new();
    for m in moduli {
        rows.push([&m - 1u32, &m - 1u32, m.clone()]);
        rows.push([random.residue(&m), random.residue(&m), m.clone()]);
        // With an odd factor that looks random, the other can be solved for.
        let y = (uniform(limbs, random) % &m) | &one;
        let over_y = y.modinv(&radix).expect("it is odd");
        for wanted in [&radix - 1u32, one.clone(), random.number(limbs)] {
            let has_low_half = &wanted * &over_y % &radix;
            let has_quotient = (&radix - &wanted) * &m * &over_y % &radix;
            let has_result = y.modinv(&m).map(|over_y| wanted * &radix * over_y);
            for x in [has_low_half, has_quotient].into_iter().chain(has_result) {
                rows.push([x % &m, &y % &m, m.clone()]);
            }
        }
    }
    rows
}

fn uniform(limbs: usize, random: &mut Random) -> BigUint {
    BigUint::new((0..limbs).map(|_| random.uniform()).collect())
}
