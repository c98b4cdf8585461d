namespace detail {

// A negative count shifts the other way, and one of any size is not narrowed.
template <bool is_left, class self, unsigned length>
CARRY_CHAIN_INLINE self shift(const self& a, const sign_and_magnitude<length>& count) {
    const unsigned distance = count.magnitude[0] | (0u - !is_zero_from(count.magnitude, 1));
    self result;
    is_left != count.is_negative ? self::formulas::shl(result, a, distance) : self::formulas::shr(result, a, distance);
    return result;
}

// Replaces the magnitude with what stores the integer, and gives whether that is in range.
template <bool is_signed, unsigned length> CARRY_CHAIN_CONSTEXPR bool store_integer(sign_and_magnitude<length>& number) {
    if (number.is_negative) number.magnitude = negated(number.magnitude);
    return number.is_negative == (is_signed && number.magnitude[length - 1] >> 31 != 0);
}

// The words of a declared integer, wrapped to `length` or with their sign extended.
template <unsigned length, class other> CARRY_CHAIN_CONSTEXPR words<length> cast(const other& value) {
    const unsigned count = words_in<other>::count;
    const words<count> given = detail::stored_words(value);
    const unsigned fill = 0u - (other::formulas::is_signed && given[count - 1] >> 31 != 0);
    words<length> result = {};
    CARRY_CHAIN_UNROLL
    for (unsigned i = 0; i < length; i++) result.at[i] = i < count ? given[i % count] : fill;
    return result;
}

}

// What a type with no modulus computes. Every operation wraps.
template <class self, class all> struct integer_operations : operations<self, all> {
    CARRY_CHAIN_INLINE friend bool operator<(const self& a, const self& b) { bool result; all::less(result, a, b); return result; }
    CARRY_CHAIN_INLINE friend bool operator>(const self& a, const self& b) { return b < a; }
    CARRY_CHAIN_INLINE friend bool operator<=(const self& a, const self& b) { return !(b < a); }
    CARRY_CHAIN_INLINE friend bool operator>=(const self& a, const self& b) { return !(a < b); }

    CARRY_CHAIN_INLINE bool operator!() const { return this->me() == self(); }
    CARRY_CHAIN_INLINE self operator~() const { self result; all::bitwise_not(result, this->me()); return result; }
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

    CARRY_CHAIN_INLINE self abs() const { self result; all::abs(result, this->me()); return result; }
    // Of the two magnitudes.
    CARRY_CHAIN_INLINE self gcd(const self& b) const {
        static_assert(all::has_gcd, "'gcd' needs a narrower type");
        self result;
        all::gcd(result, this->me(), b);
        return result;
    }

    // Past the end, a bit is the sign. Below the start it is 0.
    template <class integer, promoted<integer> = 0> CARRY_CHAIN_INLINE bool bit(integer index) const {
        const auto place = split_sign(+index);
        bool result;
        all::bit(result, this->me(), place.magnitude[0] | (0u - !is_zero_from(place.magnitude, 1)));
        return result && !place.is_negative;
    }
    // The bits that the magnitude needs, those that are set, and the place of the lowest of these, or 0.
    CARRY_CHAIN_INLINE unsigned bit_len() const { unsigned result; all::bit_len(result, this->me()); return result; }
    CARRY_CHAIN_INLINE unsigned count_ones() const { unsigned result; all::count_ones(result, this->me()); return result; }
    CARRY_CHAIN_INLINE unsigned trailing_zeros() const { unsigned result; all::trailing_zeros(result, this->me()); return result; }

    // The wrapped result, and whether the exact one is out of range.
    CARRY_CHAIN_INLINE static void overflowing_add(self& result, bool& overflowed, const self& a, const self& b) { all::overflowing_add(result, overflowed, a, b); }
    CARRY_CHAIN_INLINE static void overflowing_sub(self& result, bool& overflowed, const self& a, const self& b) { all::overflowing_sub(result, overflowed, a, b); }
    CARRY_CHAIN_INLINE static void overflowing_mul(self& result, bool& overflowed, const self& a, const self& b) { all::overflowing_mul(result, overflowed, a, b); }
};
