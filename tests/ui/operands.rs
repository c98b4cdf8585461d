use carry_chain::carry_chain;

fn main() {
    let (a, short, wide, word) = ([0u32; 4], [0u32; 3], [0u64; 4], 0u32);
    carry_chain!(a - short over 4 limbs);
    carry_chain!(a - wide over 4 limbs);
    carry_chain!(a - word over 4 limbs);
    carry_chain!(a - b over 4 limbs, b = &a[..]);
    carry_chain!(a + word over 4 limbs, word: bool);
    carry_chain!(a * a mod p over N limbs, p: prepared = a, montgomery);
    carry_chain!(a - missing over 4 limbs);
}

const N: usize = 4;
