// Pallas for sppark. Expand this with `carry-chain expand`, and include it in place of <ff/pasta.hpp>.
#pragma once

#include "field.cuh"

#include <ff/pasta.hpp>

carry_chain!< struct Scalar mod pallas::Fr over 8 limbs, montgomery >;
carry_chain!< struct Base mod pallas::Fq over 8 limbs, montgomery {
    fn add_points(x, y, zz, zzz, dx, dy) = {
        let pp = dx * dx; let zz = zz * pp; let q = x * pp; let ppp = dx * pp;
        let zzz = zzz * ppp; let x = dy * dy - ppp - 2 * q;
        (x, dy * (q - x) - y * ppp, zz, zzz)
    };
} >;

SPPARK_USES(Scalar, Vesta_P);
SPPARK_USES(Base, Pallas_P);
