use carry_chain::carry_chain;

fn subtract<const N: usize>(a: [u32; N]) -> [u32; N] {
    carry_chain!(a - 1 over N limbs)
}

fn square<const N: usize>(a: [u32; N]) -> [u32; N] {
    carry_chain!(a * a + 1 mod bn254::Fq over N limbs, montgomery)
}

fn main() {
    subtract([]);
    subtract([0; 1025]);
    square([0; 7]);
}
