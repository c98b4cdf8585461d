use carry_chain::carry_chain;

fn main() {
    carry_chain!(a.inv() mod babybear::Fq over 1 limb, adjoin i.pow(2) = -1);
    carry_chain!(a.sqrt() mod babybear::Fq over 1 limb, adjoin u.pow(4) = 11);
    carry_chain!(a * b mod babybear::Fq over 1 limb, adjoin u.pow(16) = 11);
    carry_chain!(a * b mod babybear::Fq over 1 limb, adjoin u.pow(4) = w);
    carry_chain!(a * b mod babybear::Fq over 1 limb, signed);
    carry_chain!(a * b over 4 limbs, lazy);
    carry_chain!(a.pow(e) over i128);
}
