#![forbid(unsafe_code, unused, nonstandard_style, warnings)]
#![forbid(dead_code, non_snake_case, non_upper_case_globals, unused_imports)]

use carry_chain::carry_chain;

carry_chain! { pub struct Fq mod 97 over 1 limb { const g = 5; fn Cube(X) = X * X * X; } }
carry_chain! { struct Unused over 1 limb }
carry_chain::kernel! { fn add(A, b) = A + b over 2 limbs; }

fn product<const N: usize>(a: [u32; N]) -> [u32; N] {
    carry_chain!(a * a over N limbs)
}

fn main() {
    let a = [3, 1];
    assert_eq!(carry_chain!(A + 0 * b over 1 limb, A: 2 = a, b = [1]), [3]);
    assert_eq!(product(a), [9, 6]);
    assert_eq!(Fq::Cube(Fq::g), Fq::new(28));
    assert!(add(&carry_chain::Device::emulator(), &[a], &[a]).is_ok());
}
