use carry_chain::carry_chain;

fn main() {
    carry_chain!(a ** b over 4 limbs);
    carry_chain!(a[0] - b over 4 limbs);
    carry_chain!(self.limbs - b over 4 limbs);
    carry_chain!(a as u64 over 4 limbs);
    carry_chain!(a.wrapping_sub(b) over 4 limbs);
    carry_chain!(a && b over 4 limbs);
    carry_chain!(a / b mod 7 over 4 limbs);
    carry_chain!(a >> (b - 1) over 4 limbs);
}
