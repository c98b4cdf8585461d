// Goldilocks for sppark's NTT. Expand this with `carry-chain expand`, and include it in place of <ff/goldilocks.hpp>.
#pragma once

#include "field.cuh"

// Montgomery's form multiplies faster. An NTT is linear, so only its constants need be in that form: plain data
// goes in, and comes out, as it is.
carry_chain!< struct Goldilocks mod goldilocks::Fq over 2 limbs, montgomery >;

struct fr_t : sppark_field<type_key<Goldilocks>, 64> {
    fr_t() = default;
    ADAPTER_INLINE fr_t(const sppark_field& value) : sppark_field(value) {}
    ADAPTER_INLINE explicit fr_t(uint64_t plain) : sppark_field(of(Goldilocks(plain))) {}
};
