use carry_chain::{Device, Row, carry_chain, kernel};

carry_chain! { struct Fr mod 97 over 1 limb, montgomery }
carry_chain! { struct Fq mod 89 over 1 limb, montgomery }
carry_chain! { struct U64 over 2 limbs }

kernel! {
    fn square(a) = a * a over Fr;
    fn inverse<F: Field>(a) = a.inv() over F;
    fn misspelt<F: Field>(a) = a.invert() over F;
    fn ordered<F: Field>(a, b) = a < b over F;
    fn unused<F: Field>(a) = -a over Fr;
}

#[derive(Clone, Copy, Row)]
struct Unordered(Fr, Fr);

#[derive(Clone, Copy, Row)]
#[repr(C)]
struct Padded(Fr, U64);

#[derive(Clone, Copy, Row)]
#[repr(C)]
struct Mixed<F>(F, u32);

#[derive(Clone, Copy)]
struct Unknown(u32);

fn main() {
    let device = Device::emulator();
    let _ = square(&device, &[Fq::ONE]);
    let _ = inverse(&device, &[U64::ONE]);
    let _ = inverse(&device, &[Unknown(0)]);
}
