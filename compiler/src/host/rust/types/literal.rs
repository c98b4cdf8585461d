//! A type's numbers as Rust.

use crate::host::types::Type;
use crate::print::code::Code;
use num_bigint::BigUint;

/// `count` limbs of `bits` bits, from limb `first` of `number`.
fn limbs(number: &BigUint, bits: u32, first: usize, count: usize) -> String {
    let digits = match bits {
        32 => number.iter_u32_digits().map(u64::from).collect(),
        _ => number.to_u64_digits(),
    };
    let limb = |index: usize| format!("{:#x}", digits.get(index).unwrap_or(&0));
    let limbs = Vec::from_iter((first..first + count).map(limb));
    format!("[{}]", limbs.join(", "))
}

/// The limbs of one coefficient.
pub fn coefficient(this: &Type, stored: &BigUint) -> String {
    limbs(stored, this.form.bits, 0, this.limbs)
}

/// The value of the type, here called `name`, that has all of `stored` in its limbs.
pub fn value(this: &Type, name: &str, stored: &BigUint) -> String {
    let coefficient = |index| limbs(stored, this.form.bits, index * this.limbs, this.limbs);
    whole(this, name, coefficient)
}

fn whole(this: &Type, name: &str, coefficient: impl Fn(usize) -> String) -> String {
    let coefficients = Vec::from_iter((0..this.degree()).map(coefficient)).join(", ");
    match this.degree() {
        1 => format!("{name}({coefficients})"),
        _ => format!("{name}([{coefficients}])"),
    }
}

/// `__VALUES` and `__pack`, with which the library makes values in `const fn`s.
pub fn values(this: &Type) -> Code {
    let count = this.width().div_ceil(64);
    let wide = |number: &BigUint| limbs(number, 64, 0, count);
    let variant = match (this.modulus(), this.negated_inverse()) {
        (Some(modulus), Some(negated_inverse)) => format!(
            "Montgomery {{ modulus: {}, negated_inverse: {negated_inverse:#x}, limb_radix: {}, \
             whole_radix: {} }}",
            wide(modulus),
            wide(&this.stored_power_of_two(64)),
            wide(&this.stored_power_of_two(64 * count)),
        ),
        (Some(modulus), None) => format!("Plain {{ modulus: {} }}", wide(modulus)),
        (None, _) => format!(
            "Integers {{ bits: {}, is_signed: {} }}",
            this.width(),
            this.declaration.value.signed
        ),
    };
    let name = &this.declaration.name;
    let packed = whole(this, name, |index| match this.form.bits {
        32 => format!("library::limbs::split(stored[{index}])"),
        _ => format!("stored[{index}]"),
    });

    let kind = "library::constant::Values";
    let stored = format!("[[u64; {count}]; {}]", this.degree());
    let mut code = Code::default();
    code.line(format!(
        "const __VALUES: {kind}<{count}> = {kind}::{variant};"
    ));
    code.line("#[inline(always)]");
    code.line(format!(
        "const fn __pack(stored: {stored}) -> {name} {{ {packed} }}"
    ));
    code
}
