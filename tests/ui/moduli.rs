use carry_chain::carry_chain;

fn main() {
    carry_chain!(a * b mod 1 over 4 limbs);
    carry_chain!(a * b mod bn254::Fq over 4 limbs);
    carry_chain!(a * b mod 1 << 64 over 4 limbs, montgomery);
    carry_chain!(a * b mod 2^255 - 19 over 8 limbs);
    carry_chain!(a * b mod bn254::Fz over 8 limbs);
    carry_chain!(a.pow(a) mod 7 over 1 limb);
}
