#if defined(__SIZEOF_INT128__) && !defined(__CUDA_ARCH__)
// Calls `pass` with each of `first..end`. GCC unrolls no loop at -O2, and nvcc warns of its pragma.
template <unsigned first, unsigned end> struct each_of {
    template <class function> CARRY_CHAIN_FORCE_INLINE static void run(const function& pass) {
        pass(first);
        each_of<first + 1, end>::run(pass);
    }
};
template <unsigned end> struct each_of<end, end> {
    template <class function> CARRY_CHAIN_FORCE_INLINE static void run(const function&) {}
};

// Two 64-bit limbs. On x86-64 GCC moves a 128-bit value through memory and finds carries by comparing, so there
// these are instructions, in both dialects of the assembler.
struct limb_pair {
    typedef unsigned long long limb;
    limb low, high;

    CARRY_CHAIN_FORCE_INLINE static limb_pair product(limb x, limb y) {
        limb_pair result;
#ifdef __x86_64__
        __asm__("mul %3" : "=a"(result.low), "=d"(result.high) : "0"(x), "r"(y) : "cc");
#else
        result.low = x * y;
        result.high = limb(__uint128_t(x) * y >> 64);
#endif
        return result;
    }

    CARRY_CHAIN_FORCE_INLINE void add(limb x) {
#ifdef __x86_64__
        if (__builtin_constant_p(x) && x == 0) return;
        __asm__("add {%2, %0|%0, %2}\n\tadc {$0, %1|%1, 0}" : "+r"(low), "+r"(high) : "r"(x) : "cc");
#else
        low += x;
        high += low < x;
#endif
    }

    // Subtracts x from `low`. `high` is the borrow, in and out, as 0 or all ones.
    CARRY_CHAIN_FORCE_INLINE void subtract(limb x) {
#ifdef __x86_64__
        __asm__("neg %1\n\tsbb {%2, %0|%0, %2}\n\tsbb %1, %1" : "+r"(low), "+&r"(high) : "r"(x) : "cc");
#else
        const __uint128_t difference = __uint128_t(low) - x - (high & 1);
        low = limb(difference);
        high = limb(difference >> 64);
#endif
    }
};

// A residue in Montgomery's form, in the 64-bit limbs that the host multiplies.
template <class all, unsigned count> struct wide_residue {
    typedef unsigned long long limb;
    limb at[count];

    // Keeps a limb out of the vector registers. A load of two limbs stalls if they were just stored one by one.
    CARRY_CHAIN_FORCE_INLINE static limb scalar(limb x) {
        if (!__builtin_constant_p(x)) __asm__("" : "+r"(x));
        return x;
    }

    template <class words_type> CARRY_CHAIN_FORCE_INLINE __attribute__((flatten)) static wide_residue pack(const words_type& x) {
        wide_residue result;
        each_of<0, count>::run([&](unsigned i) { result.at[i] = scalar(x[2 * i] | limb(x[2 * i + 1]) << 32); });
        return result;
    }

    CARRY_CHAIN_FORCE_INLINE __attribute__((flatten)) words<2 * count> unpack() const {
        words<2 * count> result;
        each_of<0, 2 * count>::run([&](unsigned i) { result.at[i] = unsigned(at[i / 2] >> i % 2 * 32); });
        return result;
    }

    // The low limb of `x * y + addend + carry`, whose high limb becomes the carry.
    CARRY_CHAIN_FORCE_INLINE static limb multiply_add(limb x, limb y, limb addend, limb& carry) {
        limb_pair total = limb_pair::product(x, y);
        total.add(addend);
        total.add(carry);
        carry = total.high;
        return total.low;
    }

    // As `residues::montgomery_product`.
    CARRY_CHAIN_INLINE __attribute__((flatten)) static wide_residue product(const wide_residue& x, const wide_residue& y) {
        const wide_residue modulus = pack(all::modulus());
        wide_residue sum = {};
        limb top = 0;
        each_of<0, count>::run([&](unsigned row) __attribute__((always_inline)) {
            limb product_carry = 0;
            limb multiple_carry = 0;
            const limb lowest = multiply_add(x.at[0], y.at[row], sum.at[0], product_carry);
            const limb quotient = lowest * all::negated_inverse;
            multiply_add(quotient, modulus.at[0], lowest, multiple_carry);
            each_of<1, count>::run([&](unsigned i) __attribute__((always_inline)) {
                const limb partial = multiply_add(x.at[i], y.at[row], sum.at[i], product_carry);
                sum.at[i - 1] = multiply_add(quotient, modulus.at[i], partial, multiple_carry);
            });
            // The sum is below twice the modulus, so it has a further bit only if the modulus fills its limbs.
            if (all::bits == 64 * count) {
                limb_pair last = {product_carry, 0};
                last.add(multiple_carry);
                last.add(top);
                sum.at[count - 1] = last.low;
                top = last.high;
            } else {
                sum.at[count - 1] = product_carry + multiple_carry;
            }
        });

        wide_residue reduced;
        limb_pair difference = {0, 0};
        each_of<0, count>::run([&](unsigned i) {
            difference.low = sum.at[i];
            difference.subtract(modulus.at[i]);
            reduced.at[i] = difference.low;
        });
        const limb keeps_sum = difference.high & (top - 1);
        each_of<0, count>::run([&](unsigned i) {
            reduced.at[i] = scalar(reduced.at[i] ^ ((reduced.at[i] ^ sum.at[i]) & keeps_sum));
        });
        return reduced;
    }
};
#endif
