use carry_chain::carry_chain;

fn main() {
    carry_chain!(a - b over 4 limbs, carry);
    carry_chain!(a - b over 4 limbs, split 2, split 3);
    carry_chain!(a - b over 4 limbs, b: 2, b: 3);
    carry_chain!(a - b over 4 limbs, c: bool);
    carry_chain!(a - b over 4 limbs, montgomery);
    carry_chain!(a - b mod 7 over 4 limbs, carry_out);
    carry_chain!((a, b) over 4 limbs, carry_out);
}
