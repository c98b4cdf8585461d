use carry_chain::carry_chain;

carry_chain! { struct Bear mod babybear::Fq over 1 limb, montgomery }
carry_chain! { struct Other mod 97 over 1 limb { fn square_of(a: Bear) = a * a; } }
carry_chain! { struct Late mod 97 over 1 limb { fn times(a, self) = a * self; } }
carry_chain! { struct Clash over 1 limb { const MAX = 7; } }
carry_chain! { #[repr(align(32))] struct Padded over 12 limbs }
carry_chain! { #[cfg_attr(true, repr(align(16)))] struct Hidden over 1 limb }

const TOO_LARGE: Bear = Bear::parse("2013265921");
const NO_NUMBER: Bear = Bear::parse("0x12g");

fn main() {
    let _ = [TOO_LARGE, NO_NUMBER];
}
