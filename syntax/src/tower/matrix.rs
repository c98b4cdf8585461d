//! Linear equations modulo a prime, by Gauss and Jordan's elimination.

use num_bigint::BigInt;
use num_integer::Integer;

type Row = Vec<BigInt>;

/// How many of `rows` are independent.
pub(super) fn rank(rows: &[Row], prime: &BigInt) -> usize {
    eliminate(&mut rows.to_vec(), rows[0].len(), prime)
}

/// The factors that make `wanted` from `columns`, if those are independent and as many as it has entries.
pub(super) fn solve(columns: &[Row], wanted: &[BigInt], prime: &BigInt) -> Option<Row> {
    let count = columns.len();
    let equation = |at: usize| {
        let left = columns.iter().map(|column| column[at].clone());
        Row::from_iter(left.chain([wanted[at].clone()]))
    };
    let mut equations = Vec::from_iter((0..count).map(equation));
    let is_unique = eliminate(&mut equations, count, prime) == count;
    is_unique.then(|| equations.iter().map(|row| row[count].clone()).collect())
}

/// Clears all it can of the first `columns` but for a 1 in each row, and gives the count of those 1s.
fn eliminate(rows: &mut [Row], columns: usize, prime: &BigInt) -> usize {
    let mut done = 0;
    for column in 0..columns {
        let inverse_in = |at: usize| Some((at, rows[at][column].modinv(prime)?));
        let Some((at, inverse)) = (done..rows.len()).find_map(inverse_in) else {
            continue;
        };
        let pivot = Row::from_iter(rows[at].iter().map(|x| (x * &inverse).mod_floor(prime)));
        for row in rows.iter_mut() {
            let factor = row[column].clone();
            for (entry, own) in row.iter_mut().zip(&pivot) {
                *entry = (&*entry - &factor * own).mod_floor(prime);
            }
        }
        rows.swap(done, at);
        rows[done] = pivot;
        done += 1;
    }
    done
}
