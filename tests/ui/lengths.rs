use carry_chain::carry_chain;

fn main() {
    carry_chain!(a - b over 0 limbs);
    carry_chain!(a - b over 1025 limbs);
    carry_chain!(a - b over 4 limbs, b: 0);
    carry_chain!(a - b over 4 limbs, split 0);
    carry_chain!(a - b);
    carry_chain!(a - b 4 limbs);
    carry_chain!(a - b over 4);
    carry_chain!();
}
