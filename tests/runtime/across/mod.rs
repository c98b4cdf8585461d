//! Sums, scans, keys, tables and ranges, against big integers.

mod formulas;
mod rare;

use carry_chain::{Buffer, Device, Error, InPlace, Kernel, Keys, Shared, kernel};
use carry_chain_runtime::health::{Fault, faulty_emulator};
use carry_chain_testkit::Random;
use num_bigint::BigUint;

use crate::{assert_refused, batch, big, limbs};

on_each_device!(
    sums_are_right_at_every_length,
    scans_are_right_at_every_length,
    keys_are_right_however_they_fall,
    tables_and_ranges_are_read,
    faults_name_their_row,
    inverses_are_shared_and_zeros_stay,
);

kernel! {
    fn total(a) = sum(a) over 8 limbs, carry_out;
    fn running(a) = running_sum(a) over 2 limbs;
    fn horner(a, x) = {
        fn compose(f, g) = [f[0] * g[0], f[1] * g[0] + g[1]];
        scan([x, a], compose, [1, 0])[1]
    } over 1 limb, a: u32;
    fn tally(a, k) = sum(a) over 2 limbs, by k;
    fn fold(t, i, r) = t[2 * i] + r * (t[2 * i + 1] - t[2 * i]) mod 1_000_003 over 1 limb, t: [_], i: u32;
    fn seldom(t, i, a) = { let x = t[i]; if rare(a == 0) { x } else { a } } over u64, t: [_], i: u32;
    fn dot<F: Field>(a, b) = sum(a * b) over F;
    fn invert(a) = a.inv() mod 0xffff_ffff_0000_0001 over 2 limbs;
}

carry_chain::carry_chain! { struct Small mod 1_000_003 over 1 limb, montgomery }

/// Round the edges of a warp, a block, a pass, a tile of the sort, and the emulator's pieces. A GPU also
/// gets enough rows for several waves, and several pieces.
fn lengths(device: &Device) -> Vec<usize> {
    let edges = [1, 32, 128, 512, 2048, 8192];
    let mut lengths = Vec::from_iter(edges.iter().flat_map(|edge| [edge - 1, *edge, edge + 1]));
    lengths.push((1 << 16) + 1);
    if device.is_gpu() {
        lengths.extend([(1 << 20) - 1, 12_345_678]);
    }
    lengths
}

fn words(seed: u64, count: usize) -> Vec<[u32; 2]> {
    batch(seed, count)
}

fn wide([low, high]: [u32; 2]) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn sums_are_right_at_every_length(device: &Device) {
    for length in lengths(device) {
        let rows = batch::<8>(1, length);
        let exact: BigUint = rows.iter().map(|row| big(row)).sum();
        let wanted = (limbs::<8>(&exact), exact.bits() > 256);
        assert_eq!(total(device, &rows).unwrap(), wanted, "{length} rows");
        let (sum, _) = total::on_device(device, &device.upload(&rows).unwrap()).unwrap();
        assert_eq!(sum.to_vec().unwrap(), [wanted.0], "{length} rows");
    }
    let values = Vec::from_iter((1..=100).map(Small::new));
    assert_eq!(dot(device, &values, &values).unwrap(), Small::new(338_350));
    let sum: Buffer<Small> = dot::on_device(device, &values, Shared(Small::new(1))).unwrap();
    assert_eq!(
        dot(device, &values[..2], Shared(&sum)).unwrap(),
        Small::new(3 * 5050)
    );
}

fn scans_are_right_at_every_length(device: &Device) {
    for length in lengths(device) {
        let mut rows = words(2, length);
        let mut sum = 0u64;
        let wanted = Vec::from_iter(rows.iter().map(|&row| {
            sum = sum.wrapping_add(wide(row));
            sum
        }));
        let on_device = running::on_device(device, &device.upload(&rows).unwrap()).unwrap();
        running::launch(device, &mut rows, InPlace(0)).unwrap();
        assert!(rows.iter().copied().map(wide).eq(wanted), "{length} rows");
        assert!(on_device.to_vec().unwrap() == rows, "{length} rows");

        // This does not commute.
        let mut value = 0u32;
        let wanted = (5..5 + length as u32).map(|a| {
            value = value.wrapping_mul(0x9e37_79b9).wrapping_add(a);
            [value]
        });
        let found = horner(device, 5..5 + length as u32, Shared([0x9e37_79b9u32])).unwrap();
        assert!(found.into_iter().eq(wanted), "{length} rows");
    }
}

fn keys_are_right_however_they_fall(device: &Device) {
    let random = &mut Random::new(3);
    // One, two and three passes of the sort.
    let groups = [1, 128, 129, 3, 20_000].into_iter().cycle();
    for (length, groups) in lengths(device).into_iter().zip(groups) {
        let rows = words(4, length);
        let is_skewed = random.below(2) == 0;
        let mut key = |_| match is_skewed && random.below(10) > 0 {
            true => groups as u32 / 2,
            false => random.below(groups) as u32,
        };
        let mut keys = Vec::from_iter((0..length).map(&mut key));
        let wanted = |keys: &[u32]| {
            let mut sums = vec![0u64; groups];
            for (&row, &key) in rows.iter().zip(keys) {
                if let Some(sum) = sums.get_mut(key as usize) {
                    *sum = sum.wrapping_add(wide(row));
                }
            }
            sums
        };
        let found = tally(device, &rows, Keys(&keys, groups)).unwrap();
        assert!(
            found.into_iter().map(wide).eq(wanted(&keys)),
            "{length} rows, {groups} groups"
        );

        // Unchecked, a row without a group is left out.
        for (key, outside) in keys
            .iter_mut()
            .step_by(3)
            .zip([u32::MAX, groups as u32].iter().cycle())
        {
            *key = *outside;
        }
        let mut found = device.upload(&vec![[7u32; 2]; groups]).unwrap();
        let on_device = (device.upload(&rows).unwrap(), device.upload(&keys).unwrap());
        tally::launch_unchecked(device, &mut found, &on_device.0, Keys(&on_device.1, groups))
            .unwrap();
        let found = found.to_vec().unwrap().into_iter().map(wide);
        assert!(found.eq(wanted(&keys)), "{length} rows, {groups} groups");
    }
    let rows = [[5u32, 0], [6, 0]];
    assert_eq!(
        tally(device, &rows, Keys(Shared(1), 2)).unwrap(),
        [[0, 0], [11, 0]]
    );
    assert_eq!(
        tally(device, &rows, Keys(1..3, 3)).unwrap(),
        [[0, 0], [5, 0], [6, 0]]
    );
    assert!(tally(device, &rows[..0], Keys(0..0, 0)).unwrap().is_empty());
}

fn tables_and_ranges_are_read(device: &Device) {
    // The longer table is too long to travel with each piece.
    for half in [1, 129, 40_000] {
        let table = Vec::from_iter((0..2 * half).map(|entry| [entry * 7 % 1000]));
        let line = |pair: &[[u32; 1]]| [(1_000_003 + 3 * pair[1][0] - 2 * pair[0][0]) % 1_000_003];
        let wanted = Vec::from_iter(table.chunks(2).map(line));
        assert!(fold(device, &table, 0..half, Shared([3u32])).unwrap() == wanted);
        let on_device = device.upload(&table).unwrap();
        let found = fold::on_device(device, &on_device, 1..half, Shared([3u32])).unwrap();
        assert!(found.to_vec().unwrap() == wanted[1..]);
    }
}

fn faults_name_their_row(device: &Device) {
    let table = [[1u32], [2], [3], [4], [5]];
    let on_device = device.upload(&table).unwrap();
    let indices = device.upload(&[1u32, 0, 2, u32::MAX]).unwrap();
    let outside = fold(device, &on_device, &indices, Shared([1u32])).unwrap_err();
    assert!(
        matches!(&outside, Error::NoSuchEntry { operand, row: 2, .. } if operand == "t"),
        "{outside}"
    );
    let mut results = [[9u32]; 4];
    fold::launch_unchecked(device, &mut results, &on_device, &indices, Shared([1u32])).unwrap();
    assert_eq!(results, [[4], [2], [0], [0]]);
    assert_refused(
        fold(device, &table[..0], 0..1, Shared([1u32])),
        "outside the table `t` in row 0",
    );

    assert_eq!(seldom(device, &[7, 8], 0..2, &[5, 0]).unwrap(), [5, 8]);
    assert_refused(seldom(device, &[7], 0..2, &[5, 6]), "in row 1");

    let spoilt = device.upload(&[[1u32], [2], [1_000_003]]).unwrap();
    assert_refused(
        fold(device, &spoilt, 0..1, Shared([1u32])),
        "`t` is not below the modulus in row 2",
    );

    let rows = [[1u32, 0]; 3];
    let keys = device.upload(&[1u32, 2, 0]).unwrap();
    tally(device, &rows, Keys(&keys, 3)).unwrap();
    for outcome in [
        tally(device, &rows, Keys(&keys, 2)),
        tally(device, &rows, Keys(1..4, 2)),
    ] {
        assert!(
            matches!(outcome, Err(Error::NoSuchGroup { row: 1, .. })),
            "{outcome:?}"
        );
    }
}

#[test]
fn arguments_of_the_wrong_shape_are_refused() {
    let device = &Device::emulator();
    let rows = [[1u32, 0]; 3];
    let keys = [0u32; 3];
    assert_refused(
        tally(device, &rows, &keys),
        "`by k` needs a count of groups",
    );
    assert_refused(
        tally(device, &rows, Keys(&keys, usize::MAX)),
        "up to 1073741824 groups",
    );
    let mut two = [[0u32; 2]; 2];
    assert_refused(
        tally::launch(device, &mut two, &rows, Keys(&keys, 3)),
        "has 2 rows, and must have 3",
    );
    assert_refused(
        tally::launch(device, &mut two, InPlace(0), &keys[..2]),
        "in the place of a result",
    );
    assert_refused(horner(device, Keys(&keys, 1), Shared([1u32])), "no `by a`");
    assert_refused(
        fold::launch(device, &mut [[0u32]], InPlace(0), 0..1, Shared([1u32])),
        "is a table",
    );

    let product = Kernel::new("product(a) mod m over 1 limb").unwrap();
    let call = || product.on(device).operand("a", &keys[..0]);
    assert_refused(
        call().operand("m", &keys[..0]).run::<Vec<u32>>(),
        "must be shared too",
    );
    assert_refused(call().shared("m", &[0u32]).run::<Vec<u32>>(), "is zero");
    assert_refused(product.ptx_for_binary(&[]), "is compiled when it is called");
    assert_refused(
        running::kernel()
            .on(device)
            .operand("a", 0..2)
            .run::<Vec<u32>>(),
        "cannot be a range",
    );
}

fn inverses_are_shared_and_zeros_stay(device: &Device) {
    let prime = BigUint::from(0xffff_ffff_0000_0001u64);
    for length in [1, 127, 1025, 4097] {
        let mut rows = Vec::from_iter(
            words(6, length)
                .iter()
                .map(|row| limbs::<2>(&(big(row) % &prime))),
        );
        rows[length / 2] = [0, 0];
        let inverse = |row: &[u32; 2]| limbs::<2>(&big(row).modinv(&prime).unwrap_or_default());
        let wanted = Vec::from_iter(rows.iter().map(inverse));
        let call = invert::kernel().on(device).plan_for(Some(1 << 24));
        call.in_place("a", 0).output(&mut rows).launch().unwrap();
        assert!(rows == wanted, "{length} rows");
    }
    assert!(invert::kernel().schedules_in_use(device)[0].contains("share an inversion"));
}

#[test]
fn a_sum_that_is_miscompiled_gives_way_to_other_code() {
    let rows = batch::<8>(8, 300);
    let right = total(&Device::emulator(), &rows).unwrap();
    assert_eq!(
        total(&faulty_emulator(Fault::DroppedCarry), &rows).unwrap(),
        right
    );
    let refusal = total(&faulty_emulator(Fault::BrokenAdder), &rows);
    assert!(
        matches!(refusal, Err(Error::FaultyCompiler(_))),
        "{refusal:?}"
    );
}
