//! `carry_chain!`, and the type of a prepared modulus.

/// Computes a formula on multi-limb integers: as `asm!` on nvptx64, and as plain Rust with the same
/// results on every other target.
///
/// ```text
/// carry_chain!(EXPRESSION [mod MODULUS] over N [u64] limbs [, ITEM]...)
/// ```
///
/// An operand is a `[u32; N]`, least significant limb first, or a reference to one. The expression
/// is evaluated exactly, and its value is then wrapped to N limbs.
///
/// ```
/// use carry_chain::carry_chain;
///
/// let (a, b) = ([0, 0, 1], [1]);
/// let (d, borrow) = carry_chain!(a - b over 3 limbs, b: 1, carry_out);
/// assert_eq!((d, borrow), ([u32::MAX, u32::MAX, 0], false));
///
/// let whole_square = carry_chain!(x * x over 4 limbs, x: 2 = [d[0], d[1]]);
/// assert_eq!(whole_square, [1, 0, u32::MAX - 1, u32::MAX]);
///
/// let x = [0, 1];
/// assert_eq!(carry_chain!(x * x + 1 mod goldilocks::Fq over 2 limbs), [0, 1]);
/// ```
///
/// | Item | Meaning |
/// |---|---|
/// | `b: 8`, `k: u32`, `c: bool` | this operand has 8 limbs, is one word, is one bit |
/// | `a = self.limbs`, `b: 3 = [z, y, x]` | binds a name to an expression, evaluated once |
/// | `s: [_; 3]`, `m: 63 bits` | this operand is an array, is below 2^63 |
/// | `carry_out` | the result is `(limbs, bool)`; the flag says that the exact value did not fit |
/// | `signed`, `a: signed 4` | all numbers are two's complement, or this operand is |
/// | `montgomery` | with `mod`: residues are stored multiplied by 2^(limb bits × N) |
/// | `lazy` | with `mod`: residues may be up to twice the modulus |
/// | `adjoin u.pow(4) = 11` | with `mod`: numbers are members of this extension |
/// | `p: prepared` | the modulus `p` is a [`Prepared`] |
/// | `e: public` | this operand is no secret; an exponent is one unless it is declared so |
/// | `constant_time` | no branch and no address depends on an operand that is not `public` |
/// | `split K` | at most K limbs of a chain in one `asm!` statement |
/// | `flag_free` | no instruction uses the carry flag |
///
/// | On | An expression has |
/// |---|---|
/// | integers | `+ - * / % << >> & \| ^ !`, comparisons, `.pow(e)`, `.min(y)`, `.max(y)`, `.abs()`, `.gcd(y)`, `.isqrt()`, `.bit(i)`, `.bit_len()`, `.count_ones()`, `.trailing_zeros()` |
/// | residues | `+ - *`, `==`, `!=`, `.pow(e)`, `.inv()`, `.sqrt()`, `.is_square()`, `.half()`, `.to_montgomery()`, `.from_montgomery()`, `residue(x)`, `integer(r)` |
/// | both | tuples, arrays, `if`, and blocks with `let`, `let mut`, `for`, `const` and `fn` |
///
/// N and declared widths are from 1 to 1024. They may be const generics, unless an operand or a result
/// is an array, a member of an extension or a declared type:
///
/// ```
/// # use carry_chain::carry_chain;
/// fn distance<const N: usize>(a: &[u32; N], b: &[u32; N]) -> [u32; N] {
///     carry_chain!(if a < b { b - a } else { a - b } over N limbs)
/// }
/// assert_eq!(distance(&[1, 0], &[0, 1]), [u32::MAX, 0]);
/// ```
///
/// # Types
///
/// With `struct`, the macro declares a field or an integer with operators, for the host and the GPU.
/// Each `fn` is compiled as one formula.
///
/// ```
/// # use carry_chain::carry_chain;
/// carry_chain! {
///     pub struct Fq mod bn254::Base over 8 limbs, montgomery {
///         fn cross(a, b, c, d) = a * b - c * d;
///     }
/// }
/// carry_chain! { pub struct I256 over 8 limbs, signed }
///
/// let x = Fq::from(5u32);
/// assert_eq!(Fq::cross(x, x.square(), x, x.inv()).to_string(), "124");
/// assert_eq!((I256::from(-3) << 200) / (I256::ONE << 199), I256::from(-6));
/// ```
///
/// [`Field`](crate::Field), [`Integer`](crate::Integer) and [`Number`](crate::Number) have the methods of
/// such types. The repository's `docs/types.md` says more, `docs/language.md` has the whole
/// language, and `docs/rust.md` says how to compile for a GPU and read the expansion.
///
/// # Panics
///
/// On the host, with debug assertions, if a residue is not below the modulus.
#[macro_export]
macro_rules! carry_chain {
    ($($spec:tt)*) => {
        $crate::__carry_chain_for_target! { $($spec)* }
    };
}

/// A modulus of N limbs with all that depends on it alone, so that a loop need not derive it again.
///
/// ```
/// use carry_chain::{Prepared, carry_chain};
///
/// fn cube<const N: usize>(x: [u32; N], p: &Prepared<N>) -> [u32; N] {
///     carry_chain!(x * x * x mod p over N limbs, p: prepared, montgomery)
/// }
///
/// let q = [u32::MAX];
/// let p = carry_chain!(prepare q over 1 limb);
/// // 2^32 is 1 modulo q, so here a residue's Montgomery form is its plain value.
/// assert_eq!(cube([5], &p), [125]);
/// ```
///
/// It has the same layout on the host and on a GPU.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Prepared<const N: usize, Limb = u32> {
    pub(crate) numbers: [[Limb; N]; 4],
    pub(crate) words: [u32; 2],
}

impl<const N: usize, Limb> core::fmt::Debug for Prepared<N, Limb> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        formatter.debug_struct("Prepared").finish_non_exhaustive()
    }
}
