// An integer is stored as it is.
template <class all> struct integers {
    static constexpr unsigned length = all::bits / 32;

    // Replaces the magnitude with what stores the number, unless that is out of range.
    CARRY_CHAIN_CONSTEXPR static bool store(sign_and_magnitude<length>& number) {
        if (number.is_negative) number.magnitude = negated(number.magnitude);
        return number.is_negative == (all::is_signed && number.magnitude[length - 1] >> 31 != 0);
    }

    template <class self> CARRY_CHAIN_INLINE static bool encode(self&) { return true; }

    // Another declared integer, wrapped or with its sign extended.
    template <class other> CARRY_CHAIN_CONSTEXPR static words<length> cast(const other& value) {
        const words<sizeof(other) / 4> given = detail::stored_words(value);
        const unsigned fill = 0u - (other::formulas::is_signed && given[sizeof(other) / 4 - 1] >> 31 != 0);
        words<length> result = {};
        CARRY_CHAIN_UNROLL
        for (unsigned i = 0; i < length; i++) result.at[i] = i < sizeof(other) / 4 ? given[i % (sizeof(other) / 4)] : fill;
        return result;
    }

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

// A negative count shifts the other way, and one of any size is not narrowed.
template <bool is_left, class self, unsigned length>
CARRY_CHAIN_INLINE self shift(const self& a, const sign_and_magnitude<length>& count) {
    const unsigned distance = count.magnitude[0] | (0u - !is_zero_from(count.magnitude, 1));
    self result;
    is_left != count.is_negative ? self::formulas::shl(result, a, distance) : self::formulas::shr(result, a, distance);
    return result;
}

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

// A type with no modulus. Every operation wraps.
template <class self, class all> struct integer_type : number_type<self, all, integers<all>> {
  private:
    typedef number_type<self, all, integers<all>> number;
    typedef integers<all> sort;

  public:
    integer_type() = default;
    template <class integer, promoted<integer> = 0> CARRY_CHAIN_CONSTEXPR integer_type(integer value) : number(words_of<sort::length>(+value)) {}
    template <class other, typename only_if<other::formulas::is_integer>::result = 0>
    CARRY_CHAIN_CONSTEXPR explicit integer_type(const other& value) : number(sort::cast(value)) {}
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

    CARRY_CHAIN_INLINE friend bool operator<(const self& a, const self& b) { bool result; all::less(result, a, b); return result; }
    CARRY_CHAIN_INLINE friend bool operator>(const self& a, const self& b) { return b < a; }
    CARRY_CHAIN_INLINE friend bool operator<=(const self& a, const self& b) { return !(b < a); }
    CARRY_CHAIN_INLINE friend bool operator>=(const self& a, const self& b) { return !(a < b); }

    CARRY_CHAIN_INLINE bool operator!() const { return this->me() == self(); }
    CARRY_CHAIN_INLINE self operator~() const { self result; all::bitwise_not(result, this->raw()); return result; }
    CARRY_CHAIN_INLINE friend self operator&(const self& a, const self& b) { self result; all::bitwise_and(result, a, b); return result; }
    CARRY_CHAIN_INLINE friend self operator|(const self& a, const self& b) { self result; all::bitwise_or(result, a, b); return result; }
    CARRY_CHAIN_INLINE friend self operator^(const self& a, const self& b) { self result; all::bitwise_xor(result, a, b); return result; }
    CARRY_CHAIN_INLINE self& operator&=(const self& b) { return this->me() = this->me() & b; }
    CARRY_CHAIN_INLINE self& operator|=(const self& b) { return this->me() = this->me() | b; }
    CARRY_CHAIN_INLINE self& operator^=(const self& b) { return this->me() = this->me() ^ b; }

    // The count is a built-in integer, or another value of this type.
    template <class integer> CARRY_CHAIN_INLINE friend if_integer<integer, self> operator<<(const self& a, integer count) {
        return detail::shift<true>(a, split_sign(+count));
    }
    template <class integer> CARRY_CHAIN_INLINE friend if_integer<integer, self> operator>>(const self& a, integer count) {
        return detail::shift<false>(a, split_sign(+count));
    }
    CARRY_CHAIN_INLINE friend self operator<<(const self& a, const self& count) { return detail::shift<true>(a, detail::split_declared(count)); }
    CARRY_CHAIN_INLINE friend self operator>>(const self& a, const self& count) { return detail::shift<false>(a, detail::split_declared(count)); }
    template <class count_type> CARRY_CHAIN_INLINE self& operator<<=(const count_type& count) { return this->me() = this->me() << count; }
    template <class count_type> CARRY_CHAIN_INLINE self& operator>>=(const count_type& count) { return this->me() = this->me() >> count; }

    CARRY_CHAIN_INLINE static void div_rem(self& quotient, self& remainder, const self& a, const self& b) {
        static_assert(all::has_div_rem, "division needs a narrower type");
        all::div_rem(quotient, remainder, a, b);
    }
    CARRY_CHAIN_INLINE friend self operator/(const self& a, const self& b) { self quotient, remainder; div_rem(quotient, remainder, a, b); return quotient; }
    CARRY_CHAIN_INLINE friend self operator%(const self& a, const self& b) { self quotient, remainder; div_rem(quotient, remainder, a, b); return remainder; }
    CARRY_CHAIN_INLINE self& operator/=(const self& b) { return this->me() = this->me() / b; }
    CARRY_CHAIN_INLINE self& operator%=(const self& b) { return this->me() = this->me() % b; }

    CARRY_CHAIN_INLINE self abs() const { self result; all::abs(result, this->raw()); return result; }
    // Of the two magnitudes.
    CARRY_CHAIN_INLINE self gcd(const self& b) const {
        static_assert(all::has_gcd, "'gcd' needs a narrower type");
        self result;
        all::gcd(result, this->raw(), b);
        return result;
    }

    // Past the end, a bit is the sign. Below the start it is 0.
    template <class integer, promoted<integer> = 0> CARRY_CHAIN_INLINE bool bit(integer index) const {
        const auto place = split_sign(+index);
        bool result;
        all::bit(result, this->raw(), place.magnitude[0] | (0u - !is_zero_from(place.magnitude, 1)));
        return result && !place.is_negative;
    }
    // The bits that the magnitude needs, those that are set, and the place of the lowest of these, or 0.
    CARRY_CHAIN_INLINE unsigned bit_len() const { unsigned result; all::bit_len(result, this->raw()); return result; }
    CARRY_CHAIN_INLINE unsigned count_ones() const { unsigned result; all::count_ones(result, this->raw()); return result; }
    CARRY_CHAIN_INLINE unsigned trailing_zeros() const { unsigned result; all::trailing_zeros(result, this->raw()); return result; }

    // The wrapped result, and whether the exact one is out of range.
    CARRY_CHAIN_INLINE static void overflowing_add(self& result, bool& overflowed, const self& a, const self& b) { all::overflowing_add(result, overflowed, a, b); }
    CARRY_CHAIN_INLINE static void overflowing_sub(self& result, bool& overflowed, const self& a, const self& b) { all::overflowing_sub(result, overflowed, a, b); }
    CARRY_CHAIN_INLINE static void overflowing_mul(self& result, bool& overflowed, const self& a, const self& b) { all::overflowing_mul(result, overflowed, a, b); }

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
