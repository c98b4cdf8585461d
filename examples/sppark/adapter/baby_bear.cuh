// BabyBear for sppark's NTT. Expand this with `carry-chain expand`, and include it in place of <ff/baby_bear.hpp>.
#pragma once

#include "field.cuh"

carry_chain!< struct BabyBear mod babybear::Fq over 1 limb, montgomery >;

struct fr_t : sppark_field<type_key<BabyBear>, 31> {
    fr_t() = default;
    ADAPTER_INLINE fr_t(const sppark_field& value) : sppark_field(value) {}
    // In sppark's tables an `int` is a plain value, and an `unsigned` is in Montgomery form.
    ADAPTER_INLINE explicit fr_t(int plain) : sppark_field(of(BabyBear(uint32_t(plain)))) {}
    ADAPTER_INLINE explicit fr_t(uint32_t stored) : sppark_field(stored) {}
};
