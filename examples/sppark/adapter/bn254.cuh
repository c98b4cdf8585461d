// BN254 for sppark. Expand this with `carry-chain expand`, and include it in place of <ff/alt_bn128.hpp>.
#pragma once

#include "field.cuh"

#include <ff/alt_bn128.hpp>

carry_chain!< struct Scalar mod bn254::Fr over 8 limbs, montgomery >;
carry_chain!< struct Base mod bn254::Fq over 8 limbs, montgomery {
    fn add_points(x, y, zz, zzz, dx, dy) = {
        let pp = dx * dx; let zz = zz * pp; let q = x * pp; let ppp = dx * pp;
        let zzz = zzz * ppp; let x = dy * dy - ppp - 2 * q;
        (x, dy * (q - x) - y * ppp, zz, zzz)
    };
} >;

SPPARK_USES(Scalar, ALT_BN128_r);
SPPARK_USES(Base, ALT_BN128_P);
