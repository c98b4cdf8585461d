//! What ptxas makes of the compiler's PTX, so that a slowdown shows without a GPU.

use crate::oracle::ptx;
use carry_chain_testkit::tools::{TARGETS, assemble};
use carry_chain_testkit::{Random, formula};

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_random_modules_assemble_for_every_target() {
    let random = &mut Random::new(10);
    for generate in [formula::chains, formula::products, formula::modular] {
        for _ in 0..8 {
            let ptx = ptx(&generate(random));
            for target in TARGETS {
                assemble(&ptx, target);
            }
        }
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_a_subtraction_is_one_add_a_limb_and_a_split_two_more() {
    let arithmetic = |text: &str| {
        let sass = assemble(&ptx(text), "sm_90").sass();
        let opcodes = [
            "IADD",
            "IMAD.X",
            "IMAD.IADD",
            "VIADD",
            "SEL",
            "ISETP",
            "LOP3",
        ];
        sass.iter()
            .filter(|line| opcodes.iter().any(|opcode| line.starts_with(opcode)))
            .count()
    };
    for limbs in [4, 8, 24] {
        // The same loads, stores and addresses, with one instruction a limb between them.
        let one_a_limb = arithmetic(&format!("a ^ b over {limbs} limbs"));
        assert_eq!(arithmetic(&format!("a - b over {limbs} limbs")), one_a_limb);
        let split = arithmetic(&format!("a - b over {limbs} limbs, split 2"));
        assert!(
            split <= one_a_limb + 2 * (limbs / 2 - 1),
            "{limbs} limbs: {split}"
        );
    }
}
