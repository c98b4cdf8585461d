carry_chain::kernel! {
    fn sub256(a, b) = a - b over 8 limbs;
    fn less(a, b) = a < b over 8 limbs;
}

fn main() {
    let device = carry_chain::Device::emulator();
    let (wide, narrow) = (vec![[0u32; 8]], vec![[0u32; 4]]);
    let _ = sub256(&device, &wide, &narrow);
    let _ = sub256(&device, &wide, wide[0]);
    let _ = less::launch(&device, &mut narrow.clone(), &wide, &wide);
}
