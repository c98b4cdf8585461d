#if defined(__SIZEOF_INT128__) && !defined(__CUDA_ARCH__)
// Calls `pass` with each of `first..end`. GCC unrolls no loop at -O2, and nvcc warns of its pragma.
template <unsigned first, unsigned end> struct each_of {
    template <class function> CARRY_CHAIN_INLINE static void run(const function& pass) {
        pass(first);
        each_of<first + 1, end>::run(pass);
    }
};
template <unsigned end> struct each_of<end, end> {
    template <class function> CARRY_CHAIN_INLINE static void run(const function&) {}
};

// A residue in Montgomery's form, in the 64-bit limbs that the host multiplies.
template <class all, unsigned count> struct wide_residue {
    typedef unsigned long long limb;
    limb at[count];

    template <class words_type> CARRY_CHAIN_FORCE_INLINE __attribute__((flatten)) static wide_residue pack(const words_type& x) {
        wide_residue result;
        each_of<0, count>::run([&](unsigned i) { result.at[i] = x[2 * i] | limb(x[2 * i + 1]) << 32; });
        return result;
    }

    CARRY_CHAIN_FORCE_INLINE __attribute__((flatten)) words<2 * count> unpack() const {
        words<2 * count> result;
        each_of<0, 2 * count>::run([&](unsigned i) { result.at[i] = unsigned(at[i / 2] >> i % 2 * 32); });
        return result;
    }

    // The low limb of `x * y + addend + carry`, whose high limb becomes the carry. GCC makes better code of
    // these comparisons than of sums in 128 bits.
    CARRY_CHAIN_INLINE static limb multiply_add(limb x, limb y, limb addend, limb& carry) {
        const __uint128_t product = __uint128_t(x) * y;
        limb low = limb(product) + addend;
        limb high = limb(product >> 64) + (low < addend);
        low += carry;
        carry = high + (low < carry);
        return low;
    }

    // As `residues::montgomery_product`.
    CARRY_CHAIN_INLINE __attribute__((flatten)) static wide_residue product(const wide_residue& x, const wide_residue& y) {
        const wide_residue modulus = pack(all::modulus());
        wide_residue sum = {};
        limb top = 0;
        each_of<0, count>::run([&](unsigned row) {
            limb product_carry = 0;
            limb multiple_carry = 0;
            const limb lowest = multiply_add(x.at[0], y.at[row], sum.at[0], product_carry);
            const limb quotient = lowest * all::negated_inverse;
            multiply_add(quotient, modulus.at[0], lowest, multiple_carry);
            each_of<1, count>::run([&](unsigned i) {
                const limb partial = multiply_add(x.at[i], y.at[row], sum.at[i], product_carry);
                sum.at[i - 1] = multiply_add(quotient, modulus.at[i], partial, multiple_carry);
            });
            sum.at[count - 1] = multiply_add(top, 1, product_carry, multiple_carry);
            // The sum is below twice the modulus.
            top = all::bits == 64 * count ? multiple_carry : 0;
        });

        wide_residue reduced;
        limb borrow = 0;
        each_of<0, count>::run([&](unsigned i) {
            const limb partial = sum.at[i] - modulus.at[i];
            reduced.at[i] = partial - borrow;
            borrow = (sum.at[i] < modulus.at[i]) | (partial < borrow);
        });
        const limb keeps_sum = 0 - (borrow & ~top);
        each_of<0, count>::run([&](unsigned i) { reduced.at[i] ^= (reduced.at[i] ^ sum.at[i]) & keeps_sum; });
        return reduced;
    }
};
#endif
