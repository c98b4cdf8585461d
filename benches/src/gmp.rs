//! The few functions of GMP that the host's side of a job needs, loaded at run time.

use std::ffi::{c_int, c_long};
use std::mem::MaybeUninit;

use libloading::Library;

use crate::Result;

/// GMP's `__mpz_struct`, where a limb has 64 bits.
#[repr(C)]
struct Integer {
    capacity: c_int,
    size: c_int,
    limbs: *mut u64,
}

type Out = *mut Integer;
type In = *const Integer;

/// What to compute from a row's operands.
#[derive(Clone, Copy)]
pub enum Function {
    /// `a * b % m`
    Multiply,
    /// `1 / a % m`, or 0.
    Invert,
    /// `a^b % m`
    Power,
}

pub struct Gmp {
    init: unsafe extern "C" fn(Out),
    clear: unsafe extern "C" fn(Out),
    view: unsafe extern "C" fn(Out, *const u64, c_long) -> In,
    multiply: unsafe extern "C" fn(Out, In, In),
    remainder: unsafe extern "C" fn(Out, In, In),
    invert: unsafe extern "C" fn(Out, In, In) -> c_int,
    power: unsafe extern "C" fn(Out, In, In, In),
    _library: Library,
}

impl Gmp {
    pub fn load() -> Result<Self> {
        // SAFETY: GMP's start-up only picks code for this processor. The types are those of gmp.h
        // on 64-bit Linux, and the pointers do not outlive the library, which is kept beside them.
        unsafe {
            let library = Library::new("libgmp.so.10")?;
            Ok(Self {
                init: *library.get("__gmpz_init")?,
                clear: *library.get("__gmpz_clear")?,
                view: *library.get("__gmpz_roinit_n")?,
                multiply: *library.get("__gmpz_mul")?,
                remainder: *library.get("__gmpz_mod")?,
                invert: *library.get("__gmpz_invert")?,
                power: *library.get("__gmpz_powm")?,
                _library: library,
            })
        }
    }

    /// Fills each result from its `[a, b, m]`. The modulus is not 0, and no wider than the result.
    pub fn map<'a>(
        &self,
        function: Function,
        rows: impl Iterator<Item = (&'a mut [u64], [&'a [u64]; 3])>,
    ) {
        let mut value = MaybeUninit::<Integer>::uninit();
        let mut views = [const { MaybeUninit::<Integer>::uninit() }; 3];
        let value = value.as_mut_ptr();
        // SAFETY: `value` is initialised first and cleared last. Each view is of a live slice and is
        // only read. A result is not negative, so it has `size` limbs.
        unsafe {
            (self.init)(value);
            for (result, operands) in rows {
                let [a, b, m] = [0, 1, 2].map(|index| {
                    let (view, limbs) = (views[index].as_mut_ptr(), operands[index]);
                    (self.view)(view, limbs.as_ptr(), limbs.len() as c_long)
                });
                result.fill(0);
                match function {
                    Function::Multiply => {
                        (self.multiply)(value, a, b);
                        (self.remainder)(value, value, m);
                    }
                    Function::Invert if (self.invert)(value, a, m) == 0 => continue,
                    Function::Invert => {}
                    Function::Power => (self.power)(value, a, b, m),
                }
                let limbs = std::slice::from_raw_parts((*value).limbs, (*value).size as usize);
                result[..limbs.len()].copy_from_slice(limbs);
            }
            (self.clear)(value);
        }
    }
}
