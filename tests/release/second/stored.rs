//! Machine code that commit 7629183 built, with ptxas 13.0. It cannot be built again.
//!
//! | File | From |
//! |---|---|
//! | `ratio.cubin` | `emit cubin RATIO --arch sm_90` |
//! | `tower.fatbin` | `emit fatbin TOWER --name tower --arch sm_80,sm_90,sm_120`; it has a table |
//! | `staged.fatbin` | `binary::fatbin` of `ptx_for_binary(&["b"])` for `STAGED` and the same targets; its rows go through shared memory |
//! | `power.fatbin` | the same of `ptx_for_binary(&["e", "m"])` for `POWER`; lanes share its rows |

use carry_chain::{Device, Error, Kernel};
use carry_chain_testkit::Random;
use num_bigint::BigUint;

use crate::stored::load;

const RATIO: (&str, &[u8]) = (
    "a*b/c over i128, b:i64",
    include_bytes!("../stored/ratio.cubin"),
);
const TOWER: (&str, &[u8]) = (
    "{ const T = [3, -5, 7]; fn step(x, t) = x*i + t; let mut x = a; \
    for r in 0..=2 { x = step(x, T[r]); } [x, k*s[1]] } \
    mod mersenne31::Fq over 1 limb, adjoin i.pow(2) = -1, k: lazy base, s: [_; 2]",
    include_bytes!("../stored/tower.fatbin"),
);
const STAGED: (&str, &[u8]) = (
    "a - b over 20 limbs, signed",
    include_bytes!("../stored/staged.fatbin"),
);
const POWER: (&str, &[u8]) = (
    "a.pow(e) mod m over 40 limbs, montgomery, constant_time, e: public 1, m: public",
    include_bytes!("../stored/power.fatbin"),
);

#[test]
fn each_file_is_known_to_be_for_its_own_spec() {
    crate::stored::assert_labels(&[RATIO, TOWER, STAGED, POWER]);
}

/// A file is matched to its spec by this spelling, so it holds for the specs of other files too.
#[test]
fn a_spec_keeps_its_spelling() {
    for spelling in include_str!("../stored/spellings.txt").lines() {
        let spaced = spelling.replace(", ", " ,  ").replace('(', " ( ");
        assert_eq!(Kernel::new(&spaced).unwrap().spec(), spelling);
    }
}

const ROWS: usize = 300;

#[test]
#[ignore = "needs a GPU"]
fn gpu_runs_the_files_of_emit() -> Result<(), Error> {
    let (device, mut random) = (Device::cuda(0)?, Random::new(1));

    match load(&device, RATIO) {
        Ok(kernel) => {
            let a = Vec::from_iter((0..ROWS).map(|_| i128::from(random.word() as i32)));
            let call = kernel.on(&device).operand("a", &a).shared("b", &[-5i64]);
            let found: Vec<i128> = call.shared("c", &[3i128]).run()?;
            assert_eq!(found, Vec::from_iter(a.iter().map(|a| a * -5 / 3)));
        }
        Err(refusal) => {
            let target = carry_chain_runtime::health::target(&device)?;
            assert_ne!(target, "sm_90", "{refusal}");
        }
    }

    // x becomes a i^3 + 3 i^2 - 5 i + 7, and `k` is 2.
    let p = (1 << 31) - 1;
    let kernel = load(&device, TOWER)?;
    let call = kernel.on(&device).operand("a", &[[10u32, 20]; ROWS]);
    let call = call.shared("k", &[p + 2u32]).shared("s", &[1u32, 2, 3, 4]);
    assert_eq!(call.run::<Vec<[u32; 4]>>()?, [[24, p - 15, 6, 8]; ROWS]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_runs_the_files_of_ptx_for_binary() -> Result<(), Error> {
    let (device, mut random) = (Device::cuda(0)?, Random::new(1));
    let numbers =
        |words: &[u32], width| Vec::from_iter(words.chunks(width).map(BigUint::from_slice));

    let a = Vec::from_iter((0..20 * ROWS).map(|_| random.word()));
    let kernel = load(&device, STAGED)?;
    let call = kernel.on(&device).operand("a", &a);
    let found: Vec<u32> = call.shared("b", &[u32::MAX; 20]).run()?;
    let radix = BigUint::from(1u32) << 640;
    let wanted = numbers(&a, 20).into_iter().map(|a| (a + 1u32) % &radix);
    assert_eq!(numbers(&found, 20), Vec::from_iter(wanted));

    // Modulo R - 1, a residue's Montgomery form is its plain value.
    let m = BigUint::from_slice(&[u32::MAX; 40]);
    let mut a = Vec::from_iter((0..40 * ROWS).map(|_| random.word()));
    a.iter_mut().step_by(40).for_each(|low| *low &= !1);
    let kernel = load(&device, POWER)?;
    let call = kernel.on(&device).operand("a", &a).shared("e", &[77u32]);
    let found: Vec<u32> = call.shared("m", &[u32::MAX; 40]).run()?;
    let wanted = numbers(&a, 40).into_iter().map(|a| a.pow(77) % &m);
    assert_eq!(numbers(&found, 40), Vec::from_iter(wanted));
    Ok(())
}
