//! Values of several types, or of several moduli, in one C++ program.

use crate::cuda::compilers::{Compiler, linked_program};
use carry_chain_compiler::cuda;
use carry_chain_testkit::Random;
use num_bigint::BigUint;

/// Every lane of a group has the same row, and writes its own copy of the results.
const TYPES: &str = "
carry_chain!< struct Zn mod n over 6 limbs, lanes 2 >;
carry_chain!< struct Shared over 6 limbs, signed, lanes 2 >;
carry_chain!< struct Short over 2 limbs, signed, lanes 2 >;
carry_chain!< struct Alone over 3 limbs >;

__host__ __device__ void row(unsigned* out, const unsigned* in) {
    const Shared a = Shared::load(in), m = Shared::load(in + 6) | 1;
    const auto n = Zn::modulus(m);
    Shared power;
    n.residue(a).pow(Shared(Alone(a))).to_limbs(power);
    unsigned own[6];
    power.store(own);
    for (int i = 0; i < 6; i++) out[i] = own[i];
    Short(a).abs().store(out + 6);
}
";

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_integers_are_limbs_exponents_and_casts_of_other_types() {
    let source = cuda::expand(TYPES, "mixing.cu").unwrap();
    let mut random = Random::new(24);
    let rows = (0..8).flat_map(|_| vec![[random.words(6), random.words(6)].concat(); 2]);
    let rows = Vec::from_iter(rows);
    for compiler in [Compiler::NvccDevice, Compiler::ClangHost] {
        for (row, output) in rows.iter().zip(compiler.run(&source, 8, &rows)) {
            let number = BigUint::from_slice;
            let modulus = number(&row[6..]) | BigUint::from(1u32);
            let power = number(&row[..6]).modpow(&number(&row[..3]), &modulus);
            assert_eq!(number(&output[..6]), power, "{compiler:?}");
            let short = (u64::from(row[1]) << 32 | u64::from(row[0])).cast_signed();
            assert_eq!(number(&output[6..]), short.unsigned_abs().into());
        }
    }
}

const MODULI: &str = r#"
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
carry_chain!< struct Zn mod n over 1 limb, montgomery >;

int main() {
    for (int signal : {SIGILL, SIGTRAP}) std::signal(signal, [](int) { puts("trapped"), exit(0); });
    const unsigned limbs[] = {7, 7, 11, 10};
    const auto seven = Zn::modulus(&limbs[0]), again = Zn::modulus(&limbs[1]);
    const auto eleven = Zn::modulus(&limbs[2]), even = Zn::modulus(&limbs[3]);
    printf("%d %d %u\n", seven.is_valid(), even.is_valid(), (even.residue(3) + 1).low_word());
    printf("%u\n", (seven.residue(3) * again.residue(4)).low_word());
    printf("%u\n", (seven.one() + eleven.one()).low_word());
}
"#;

#[test]
fn values_of_different_moduli_trap() {
    let output = linked_program(&[&cuda::expand(MODULI, "moduli.cpp").unwrap()]);
    assert_eq!(output, "1 0 0\n5\ntrapped\n");
}
