use carry_chain::{Device, carry_chain, kernel};

carry_chain! { struct Scaled mod 97 over 1 limb, montgomery }
carry_chain! { struct Unscaled mod 97 over 1 limb }
carry_chain! { struct Fq mod 89 over 1 limb, montgomery }

kernel! {
    fn square(a) = a * a mod 97 over 1 limb, montgomery;
    fn forgotten(a) = a * a mod goldilocks over 2 limbs;
}

fn main() {
    let device = Device::emulator();
    let _ = square(&device, &[Scaled::ONE]);
    let _ = square(&device, &[Unscaled::ONE]);
    let _ = square(&device, &[Fq::ONE]);
}
