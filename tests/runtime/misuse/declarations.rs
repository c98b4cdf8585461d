carry_chain::kernel! {
    fn missing(a) = a - b over 4 limbs;
    fn unused(a, b, c) = a - b over 4 limbs;
    fn twice(a, a) = a + a over 4 limbs;
    fn typed(a: [u32; 4]) = -a over 4 limbs;
    fn generic<const N: usize>(a) = -a over N limbs;
    fn symbolic(a) = -a over N limbs;
    fn bound(a) = a - b over 4 limbs, b = [1, 0, 0, 0];
    fn no_length(a) = -a;
    fn no_spec(a) =;
    no_keyword(a) = -a over 4 limbs;
}

fn main() {
    let _ = missing(&carry_chain::Device::emulator(), &[[0; 4]]);
}
