// An integer is stored as it is.
template <class all> struct integers {
    template <class self> using operations_of = integer_operations<self, all>;
    static constexpr unsigned length = all::bits / 32;

    // Replaces the magnitude with what stores the number, unless that is out of range.
    CARRY_CHAIN_CONSTEXPR static bool store(sign_and_magnitude<length>& number) { return store_integer<all::is_signed>(number); }

    template <class self> CARRY_CHAIN_INLINE static bool encode(self&) { return true; }

    // Toward zero. What is out of range gives the least or the greatest value, and NaN gives 0.
    CARRY_CHAIN_INLINE static words<length> truncate(double value) {
        words<length> result = {};
        const bool has_sign = value < 0;
        double rest = has_sign ? -value : value;
        if (!(rest >= 1) || (has_sign && !all::is_signed)) return result;
        // The place and the weight of the top word.
        const bool is_infinite = rest / 2 == rest;
        unsigned top = 0;
        double weight = 1;
        while (!is_infinite && top < length && rest / weight >= 4294967296.0) top++, weight *= 4294967296.0;
        const bool overflows = is_infinite || top == length || (all::is_signed && top == length - 1 && rest / weight >= 2147483648.0);
        CARRY_CHAIN_UNROLL
        for (unsigned i = length; i-- != 0;) {
            if (overflows) {
                result.at[i] = (has_sign ? 0u : ~0u) ^ (all::is_signed && i == length - 1 ? 1u << 31 : 0u);
            } else if (i <= top) {
                result.at[i] = unsigned(rest / weight);
                rest -= result[i] * weight;
                weight /= 4294967296.0;
            }
        }
        return has_sign && !overflows ? negated(result) : result;
    }
};

namespace detail {

// Adds to a limb in one step that no other thread can come between, and gives what was there.
CARRY_CHAIN_INLINE unsigned fetch_add(unsigned* limb, unsigned x) {
#if defined(__CUDA_ARCH__)
    asm volatile("atom.add.u32 %0, [%1], %0;" : "+r"(x) : "l"(limb) : "memory");
    return x;
#elif defined(_MSC_VER) && !defined(__clang__)
    return refuse_this_value(), *limb + x;
#else
    return __atomic_fetch_add(limb, x, __ATOMIC_RELAXED);
#endif
}
CARRY_CHAIN_INLINE unsigned long long fetch_add(unsigned long long* limb, unsigned long long x) {
#if defined(__CUDA_ARCH__)
    asm volatile("atom.add.u64 %0, [%1], %0;" : "+l"(x) : "l"(limb) : "memory");
    return x;
#elif defined(_MSC_VER) && !defined(__clang__)
    return refuse_this_value(), *limb + x;
#else
    return __atomic_fetch_add(limb, x, __ATOMIC_RELAXED);
#endif
}

}

// The types that a double holds exactly.
template <class real> struct floating {};
template <> struct floating<float> { typedef int result; };
template <> struct floating<double> { typedef int result; };

// A type with no modulus.
template <class self, class all> struct integer_type : number_type<self, all, integers<all>> {
  private:
    typedef number_type<self, all, integers<all>> number;
    typedef integers<all> sort;

  public:
    integer_type() = default;
    template <class integer, promoted<integer> = 0> CARRY_CHAIN_CONSTEXPR integer_type(integer value) : number(words_of<sort::length>(+value)) {}
    template <class other, typename only_if<other::formulas::is_integer>::result = 0>
    CARRY_CHAIN_CONSTEXPR explicit integer_type(const other& value) : number(detail::cast<sort::length>(value)) {}
    template <class real, typename floating<real>::result = 0> CARRY_CHAIN_INLINE explicit integer_type(real value) : number(sort::truncate(value)) {}

    // The nearest double, and of two such the even one.
    CARRY_CHAIN_INLINE explicit operator double() const {
        const sign_and_magnitude<sort::length> value = detail::split_declared(this->me());
        // The top three words that count, with a 1 at their end if anything below them is not 0.
        unsigned long long high = 0, low = 0;
        double scale = value.is_negative ? -1 : 1;
        CARRY_CHAIN_UNROLL
        for (unsigned i = sort::length; i-- != 0;) {
            if (high == 0) {
                high = low >> 32;
                low = low << 32 | value.magnitude[i];
            } else {
                low |= value.magnitude[i] != 0;
                scale *= 4294967296.0;
            }
        }
        // Each half is exact, so that only their sum is rounded.
        return (double(high << 16 | low >> 48) * 281474976710656.0 + double(low << 16 >> 16)) * scale;
    }

    using number::from_be_bytes;
    using number::from_le_bytes;
    using number::from_limbs;
    template <class limbs_type = typename all::raw_type> CARRY_CHAIN_CONSTEXPR static self from_limbs(const limbs_type& plain) {
        return number::from_raw(plain);
    }
    template <class bytes_type> CARRY_CHAIN_CONSTEXPR static self from_le_bytes(const bytes_type& bytes) { return number::template read_bytes<false>(bytes); }
    template <class bytes_type> CARRY_CHAIN_CONSTEXPR static self from_be_bytes(const bytes_type& bytes) { return number::template read_bytes<true>(bytes); }

    // Adds `x` limb by limb, each atomically, and takes each carry along. So `total` is exact once every thread
    // has finished, in whatever order they ran, but is not to be read before.
    CARRY_CHAIN_INLINE static void atomic_add(self* total, const self& x) {
        bool carry = false;
        CARRY_CHAIN_UNROLL
        for (int i = 0; i < int(all::limbs); i++) {
            const typename all::limb_type addend = x[i] + carry;
            carry = carry && addend == 0;
            if (addend != 0) carry = fetch_add(&(*total)[i], addend) + addend < addend;
        }
    }
};
