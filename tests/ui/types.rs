use carry_chain::carry_chain;

carry_chain! { struct Bear mod babybear::Fq over 1 limb, montgomery }
carry_chain! { struct Koala mod koalabear::Fq over 1 limb, montgomery }
carry_chain! { struct Lazy mod babybear::Fq over 1 limb, montgomery, lazy }
carry_chain! { struct I32 over 1 limb, signed }

carry_chain! { struct Generic over N limbs }
carry_chain! { struct Clash over 1 limb { fn square(a) = a * a; } }

fn main() {
    let (bear, koala, lazy, signed) = (Bear::ONE, Koala::ONE, Lazy::ONE, I32::ONE);
    let _ = bear == koala;
    let _ = carry_chain!(bear * koala mod babybear::Fq over 1 limb, montgomery);
    let _ = carry_chain!(bear * bear mod babybear::Fq over 1 limb);
    let _ = carry_chain!(bear * bear mod babybear::Fq over 2 limbs, montgomery, bear: 1);
    let _ = carry_chain!(bear * lazy mod babybear::Fq over 1 limb, montgomery);
    let _ = carry_chain!(bear + 1 over 1 limb);
    let _ = carry_chain!(signed >> 1 over 1 limb);
    let _ = carry_chain!(signed >> 1 over 2 limbs, signed);
    let _ = carry_chain!(s[0] * s[1] mod 97 over 1 limb, montgomery, s: [_; 2] = [bear; 2]);
}
