//! The sum of `scalars[i] * points[i]`, by Pippenger's bucket method, on any curve y^2 = x^3 + b.
//!
//! 1. Each scalar is cut into windows, and each window becomes a signed digit.
//! 2. A window has a bucket for each size of digit. One sum by key adds every point, or its
//!    opposite, to the buckets of its digits. Nearly all the time goes here.
//! 3. Folding the buckets in pairs leaves, for each bit of a bucket's number, the sum of those that have it.
//! 4. The host weights those few hundred sums by powers of two.
//!
//! Scalars have up to 256 bits. They steer addresses, so this is not for secret ones where timing can be seen.

use std::ops::{Range, RangeInclusive};

use ark_ec::short_weierstrass::{Affine, Projective, SWCurveConfig};
use ark_ec::{AdditiveGroup, AffineRepr};
use ark_ff::{PrimeField, Zero};
use carry_chain::{Buffer, Device, Error, Keys, OverField, Shared, kernel};

kernel! {
    /// The integer nearest to zero that stands for a scalar, in two's complement. It is 0 if the
    /// point is the identity, which has no coordinates.
    fn centre<F: Field>(scalar, is_identity) = {
        let s = if is_identity { 0 } else { scalar };
        if integer(s) <= integer(-s) { integer(s) } else { -integer(-s) }
    } over F, is_identity: bool;

    /// The buckets of 16 windows, and a word with their signs. A scalar has `rows_each` of these rows.
    /// A zero digit, as are all above the top window, gets a key that no bucket has.
    fn digits(values, row, rows_each, width) = {
        let width = width & 31;
        let buckets = 0x80000000 >> (32 - width);
        let first = row % rows_each * 16;
        // Booth's recoding reads one bit below each window, and so needs no carry from it.
        let value = values[row / rows_each] << 1 >> first * width;
        let mut keys = [0; 16];
        let mut signs = 0;
        for k in 0..16 {
            let bits = (value >> k * width) & (4 * buckets - 1) & 0x7fffffff;
            let is_negative = bits >= 2 * buckets;
            let rounded = (bits + 1) >> 1;
            let size = if is_negative { 2 * buckets - rounded } else { rounded };
            keys[k] = if size == 0 { 0xffffffff } else { (first + k) * buckets + size - 1 };
            signs = signs | is_negative << k;
        }
        (keys, signs)
    } over 1 limb, values: [signed 8], row: u32, rows_each: u32, width: u32;
}

/// Declares a kernel whose formula can call `add(p, q)`.
///
/// A point is `[x, y, zz, zzz]`. It stands for (x / zz, y / zzz), or for the identity if zz is 0, which
/// is what opposite points give. The formulas are add-2008-s and dbl-2008-s-1 of the Explicit-Formulas
/// Database. What a rare branch reads stays in registers until then, so this one comes early.
macro_rules! kernel_on_points {
    ($(#[$doc:meta])* fn $name:ident $operands:tt = { $($formula:tt)* } $($items:tt)*) => {
        kernel! {
            $(#[$doc])*
            fn $name<F: Field> $operands = {
                fn add(p, q) = {
                    let x = p[0] * q[2];
                    let y = p[1] * q[3];
                    let zz = p[2] * q[2];
                    let zzz = p[3] * q[3];
                    let run = q[0] * p[2] - x;
                    let rise = q[1] * p[3] - y;
                    // A doubling differs only in its slope, dy / dx, and in one term of x3.
                    let is_same = run == 0 && rise == 0 && p[2] != 0;
                    let (dx, dy) = if rare(is_same) { (2 * y, 3 * (x * x)) } else { (run, rise) };
                    let dx2 = dx * dx;
                    let dx3 = dx * dx2;
                    let s = x * dx2;
                    let x3 = dy * dy - 2 * s - if is_same { 0 } else { dx3 };
                    let sum = [x3, dy * (s - x3) - y * dx3, zz * dx2, zzz * dx3];
                    if p[2] == 0 { q } else if q[2] == 0 { p } else { sum }
                };
                $($formula)*
            } $($items)*
        }
    };
}

kernel_on_points! {
    /// A row for each digit. The constant ones fold into `add`, which makes it a mixed addition.
    fn fill_buckets(points, signs, digit, log_digits_each, bucket) = {
        let [x, y] = points[digit >> log_digits_each];
        let is_negative = signs[digit >> 4].bit(digit & 15);
        reduce([x, if is_negative { -y } else { y }, 1, 1], add, [0; 4])
    } over F, points: [[_; 2]], signs: [u32], digit: u32, log_digits_each: u32, by bucket;
}

kernel_on_points! {
    /// Adds each pair of neighbours. The rows after those copy the second of each of the first pairs.
    fn fold(sums, row) = {
        let is_pair = 2 * row < sums.len();
        let first = if is_pair { 2 * row } else { 2 * row - sums.len() };
        add(if is_pair { sums[first] } else { [0; 4] }, sums[first + 1])
    } over F, sums: [[_; 4]], row: u32;
}

/// More points are taken in several parts, which bounds the memory for their digits.
const LONGEST_PART: usize = 1 << 24;

const WIDTHS: RangeInclusive<u32> = 2..=22;

/// Points on a device, with room to multiply them by one list of scalars after another.
pub struct Msm<C: SWCurveConfig<BaseField: OverField, ScalarField: OverField>> {
    device: Device,
    points: Buffer<[C::BaseField; 2]>,
    are_identity: Buffer<bool>,
    /// The bits in a window.
    width: u32,
    windows: u32,
    values: Buffer<[u32; 8]>,
    /// The rows of `digits` for each scalar, which is a power of two.
    rows_each: u32,
    keys: Buffer<[[u32; 1]; 16]>,
    signs: Buffer<[u32; 1]>,
    /// Each fold reads one of these, and writes the other.
    sums: [Buffer<[C::BaseField; 4]>; 2],
}

impl<C: SWCurveConfig<BaseField: OverField, ScalarField: OverField>> Msm<C> {
    /// The points are in the group of prime order, as arkworks checks when it reads one.
    pub fn new(device: &Device, points: &[Affine<C>]) -> Result<Self, Error> {
        // A digit costs a mixed addition, and a bucket about five times that.
        let part = points.len().min(LONGEST_PART);
        let cost = |&width: &u32| Self::windows(width) as usize * (part + (5 << (width - 1)));
        let width = WIDTHS.min_by_key(cost).expect("there are widths");
        Self::with_shape(device, points, width, part)
    }

    /// With windows of `width` bits, and `part` points at a time.
    pub fn with_shape(
        device: &Device,
        points: &[Affine<C>],
        width: u32,
        part: usize,
    ) -> Result<Self, Error> {
        assert!(WIDTHS.contains(&width), "the width is not in {WIDTHS:?}");
        assert!(C::COEFF_A.is_zero(), "the curve is not y^2 = x^3 + b");
        let coordinates = |point: &Affine<C>| point.xy().unwrap_or_default().into();
        let windows = Self::windows(width);
        let rows_each = windows.div_ceil(16).next_power_of_two();
        let buckets = (windows as usize) << (width - 1);
        Ok(Self {
            device: device.clone(),
            points: device.upload(&Vec::from_iter(points.iter().map(coordinates)))?,
            are_identity: device.upload(&Vec::from_iter(points.iter().map(Affine::is_zero)))?,
            width,
            windows,
            values: device.zeros(part.max(1))?,
            rows_each,
            keys: device.zeros(part * rows_each as usize)?,
            signs: device.zeros(part * rows_each as usize)?,
            sums: [device.zeros(buckets)?, device.zeros(buckets)?],
        })
    }

    fn windows(width: u32) -> u32 {
        C::ScalarField::MODULUS_BIT_SIZE.div_ceil(width)
    }

    /// Multiplies the first `scalars.len()` points by them, and adds the products.
    pub fn run(&mut self, scalars: &Buffer<C::ScalarField>) -> Result<Projective<C>, Error> {
        let mut total = Projective::ZERO;
        for start in (0..scalars.len()).step_by(self.values.len()) {
            let end = scalars.len().min(start + self.values.len());
            self.fill(scalars, start..end)?;
            let sums = self.fold()?;
            total += self.weigh(&sums);
        }
        Ok(total)
    }

    /// An unchecked launch leaves out the rows whose key is past the last bucket, and does not wait.
    /// arkworks' values are always reduced, so they need no check.
    fn fill(&mut self, scalars: &Buffer<C::ScalarField>, part: Range<usize>) -> Result<(), Error> {
        let device = &self.device;
        let points = self.points.slice(part.clone())?;
        let scalars = scalars.slice(part.clone())?;
        let are_identity = self.are_identity.slice(part.clone())?;
        let mut values = self.values.slice_mut(..part.len())?;
        centre::launch_unchecked(device, &mut values, &scalars, &are_identity)?;

        let rows = part.len() as u32 * self.rows_each;
        let mut keys = self.keys.slice_mut(..rows as usize)?;
        let mut signs = self.signs.slice_mut(..rows as usize)?;
        digits::launch_unchecked(
            device,
            &mut keys,
            &mut signs,
            &self.values,
            0..rows,
            Shared(self.rows_each),
            Shared(self.width),
        )?;

        let buckets = self.sums[0].len();
        fill_buckets::launch_unchecked(
            device,
            &mut self.sums[0],
            &points,
            &signs.as_flattened(),
            0..16 * rows,
            Shared((16 * self.rows_each).ilog2()),
            Keys(&keys.as_flattened().as_flattened(), buckets),
        )
    }

    /// Gives `width` lists, each with a sum for each window: that of all its buckets, then of those
    /// whose number has bit 0 set, then bit 1, and so on.
    ///
    /// Each fold halves the lists so far, and makes the next from the odd members of the first.
    fn fold(&mut self) -> Result<Vec<[C::BaseField; 4]>, Error> {
        let [mut from, mut to] = self.sums.each_mut();
        let mut length = from.len();
        for lists in 1..self.width as usize {
            let old = from.slice(..lists * length)?;
            length /= 2;
            let rows = (lists + 1) * length;
            fold::launch_unchecked(
                &self.device,
                &mut to.slice_mut(..rows)?,
                &old,
                0..rows as u32,
            )?;
            std::mem::swap(&mut from, &mut to);
        }
        from.slice(..(self.width * self.windows) as usize)?.to_vec()
    }

    /// Horner's rule. Bucket b is for the digit b + 1, so a window's whole sum counts once more.
    fn weigh(&self, sums: &[[C::BaseField; 4]]) -> Projective<C> {
        // In arkworks' Jacobian coordinates too, a z of 0 is the identity.
        let sum = |list: u32, window: u32| {
            let [x, y, zz, zzz] = sums[(list * self.windows + window) as usize];
            Projective::<C>::new_unchecked(x * zz, y * zzz, zz)
        };
        let mut total = Projective::ZERO;
        for window in (0..self.windows).rev() {
            total.double_in_place();
            for list in (1..self.width).rev() {
                total.double_in_place();
                total += sum(list, window);
            }
            total += sum(0, window);
        }
        total
    }
}
