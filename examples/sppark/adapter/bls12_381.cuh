// BLS12-381 for sppark. Expand this with `carry-chain expand`, and include it in place of <ff/bls12-381.hpp>.
#pragma once

#include "field.cuh"

#include <ff/bls12-381.hpp>

carry_chain!< struct Scalar mod bls12_381::Fr over 8 limbs, montgomery >;
carry_chain!< struct Base mod bls12_381::Fq over 12 limbs, montgomery {
    fn add_points(x, y, zz, zzz, dx, dy) = {
        let pp = dx * dx; let zz = zz * pp; let q = x * pp; let ppp = dx * pp;
        let zzz = zzz * ppp; let x = dy * dy - ppp - 2 * q;
        (x, dy * (q - x) - y * ppp, zz, zzz)
    };
} >;

SPPARK_USES(Scalar, BLS12_381_r);
SPPARK_USES(Base, BLS12_381_P);
