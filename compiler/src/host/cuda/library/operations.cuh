// A formula that a type cannot have, such as a square root modulo 15, stays as it is here.
struct absent_formulas {
    static constexpr bool has_div_rem = false, has_gcd = false, has_half = false, has_inv = false, has_sqrt = false;
    static constexpr bool has_pow_long = false, has_pow_short = false, has_factor = false;
    // Unless the type is grouped, one thread holds all of a value.
    static constexpr bool is_grouped = false;
    static constexpr unsigned lanes = 1;
    template <class... any> CARRY_CHAIN_INLINE static void inv(any&&...) { refuse_this_value(); }
    template <class... any> CARRY_CHAIN_INLINE static void pow_long(any&&...) {}
    template <class... any> CARRY_CHAIN_INLINE static void pow_long_vartime(any&&...) {}
    template <class... any> CARRY_CHAIN_INLINE static void pow_short(any&&...) {}
    template <class... any> CARRY_CHAIN_INLINE static void pow_short_vartime(any&&...) {}
    template <class self> CARRY_CHAIN_INLINE static void factor(self (&parts)[1], const self& a) { parts[0] = a; }
    template <class self> CARRY_CHAIN_INLINE static void mul_factor(self& result, const self& a, const self (&w)[1]) { result = a * w[0]; }
    // Where values are stored as they are, and fully reduced.
    template <class self> CARRY_CHAIN_INLINE static void decode(self& result, const self& a) { result = a; }
};

namespace detail {

// The 1 that has the modulus of `x`.
template <class self> CARRY_CHAIN_INLINE auto one_beside(const self&) -> decltype(self::one()) { return self::one(); }
template <class self> CARRY_CHAIN_INLINE auto one_beside(const self& x) -> decltype(x.ring().one()) { return x.ring().one(); }

// Hands an exponent of `count` parts, least significant first, to a type's formulas for powers.
template <bool is_public, class self, class part>
CARRY_CHAIN_INLINE self power(const self& base, const part* exponent, unsigned count) {
    typedef typename self::formulas formulas;
    typedef typename self::limb_type limb;
    unsigned length = unsigned((count * sizeof(part) + 3) / 4);
    self result = detail::one_beside(base);
    // A short exponent does not repay a large table of powers.
    if (formulas::has_pow_short && length <= 2) {
        limb all[8 / sizeof(limb)] = {};
        for (unsigned i = 0; i < 2; i++) set_word(all, i, word_of(exponent, count, i));
        is_public ? formulas::pow_short_vartime(result, base, all) : formulas::pow_short(result, base, all);
        return result;
    }

    // The formula takes the top words, which are all of them unless the exponent is wider than a value.
    const unsigned room = formulas::has_pow_long ? unsigned(formulas::long_exponent * sizeof(limb) / 4) : 0;
    const bool hides_length = formulas::is_constant_time && !is_public;
    while (length > room && !hides_length && word_of(exponent, count, length - 1) == 0) length--;
    const unsigned rest = length > room ? length - room : 0;
    // Each lane of a group takes its own part of them.
    const unsigned own = formulas::has_pow_long ? unsigned(formulas::exponent_part * sizeof(limb) / 4) : 0;
    const unsigned first = rest + own * (lane_in_warp() % formulas::lanes);
    limb top[formulas::exponent_part] = {};
    CARRY_CHAIN_UNROLL
    for (unsigned i = 0; i != own; i++) set_word(top, i, word_of(exponent, count, first + i));
    is_public ? formulas::pow_long_vartime(result, base, top) : formulas::pow_long(result, base, top);
    CARRY_CHAIN_PRAGMA("unroll 1")
    for (unsigned place = 32 * rest; place-- != 0;) {
        const bool is_set = (word_of(exponent, count, place / 32) >> place % 32 & 1) != 0;
        result = result.square();
        formulas::choose(result, is_set, result * base, result);
    }
    return result;
}

// A negative exponent gives a power of the inverse.
template <bool is_public, class self, unsigned count>
CARRY_CHAIN_INLINE self power(self base, const sign_and_magnitude<count>& exponent) {
    if (exponent.is_negative) self::formulas::inv(base, base);
    return detail::power<is_public>(base, exponent.magnitude.at, count);
}

template <class self, class integer> CARRY_CHAIN_INLINE self times_word(const self& a, integer k) {
    // Nothing can see into the formula, so this is what makes `2 * x` a sum.
    if (!self::formulas::is_constant_time && k == 2) return a + a;
    self result;
    self::formulas::mul_word(result, is_negative(k) ? -a : a, split_sign(k).magnitude[0]);
    return result;
}

}

// What every type computes. `self` is the type, which adds only its `fn`s and `const`s, and `all` has its formulas.
template <class self, class all> struct operations {
    CARRY_CHAIN_INLINE friend self operator+(const self& a, const self& b) { self result; all::add(result, a, b); return result; }
    CARRY_CHAIN_INLINE friend self operator-(const self& a, const self& b) { self result; all::sub(result, a, b); return result; }
    CARRY_CHAIN_INLINE friend self operator*(const self& a, const self& b) { self result; all::mul(result, a, b); return result; }
    CARRY_CHAIN_INLINE friend bool operator==(const self& a, const self& b) { bool result; all::equal(result, a, b); return result; }
    CARRY_CHAIN_INLINE friend bool operator!=(const self& a, const self& b) { return !(a == b); }
    CARRY_CHAIN_INLINE self operator-() const { self result; all::neg(result, me()); return result; }
    CARRY_CHAIN_INLINE self& operator+=(const self& b) { return me() = me() + b; }
    CARRY_CHAIN_INLINE self& operator-=(const self& b) { return me() = me() - b; }
    CARRY_CHAIN_INLINE self& operator*=(const self& b) { return me() = me() * b; }

    // A factor of 32 bits takes one row of products.
    template <class integer> CARRY_CHAIN_INLINE friend if_word<integer, self> operator*(const self& a, integer k) { return detail::times_word(a, +k); }
    template <class integer> CARRY_CHAIN_INLINE friend if_word<integer, self> operator*(integer k, const self& a) { return detail::times_word(a, +k); }
    template <class integer> CARRY_CHAIN_INLINE if_word<integer, self&> operator*=(integer k) { return me() = detail::times_word(me(), +k); }

    CARRY_CHAIN_INLINE bool is_zero() const { return me() == self(); }
    CARRY_CHAIN_INLINE self doubled() const { return me() + me(); }
    CARRY_CHAIN_INLINE self square() const { self result; all::square(result, me()); return result; }
    CARRY_CHAIN_INLINE self half() const {
        static_assert(all::has_half, "'half' needs an odd modulus");
        self result;
        all::half(result, me());
        return result;
    }
    // These give 0 where there is no answer.
    CARRY_CHAIN_INLINE self inv() const {
        static_assert(all::has_inv, "this type has no inverses");
        self result;
        all::inv(result, me());
        return result;
    }
    CARRY_CHAIN_INLINE self sqrt() const {
        static_assert(all::has_sqrt, "this type has no square roots");
        self result;
        all::sqrt(result, me());
        return result;
    }

    // The exponent is an integer, built in or declared, or limbs with the least significant first. The time
    // taken shows only its length and its sign.
    template <class integer, promoted<integer> = 0> CARRY_CHAIN_INLINE self pow(integer exponent) const {
        return detail::power<false>(me(), split_sign(+exponent));
    }
    template <class integer, typename only_if<integer::formulas::is_integer>::result = 0>
    CARRY_CHAIN_INLINE self pow(const integer& exponent) const { return detail::power<false>(me(), detail::split_declared(exponent)); }
    template <class part, unsigned count> CARRY_CHAIN_INLINE self pow(const part (&exponent)[count]) const { return pow(exponent, count); }
    template <class part> CARRY_CHAIN_INLINE self pow(const part* exponent, unsigned count) const {
        return detail::power<false>(me(), exponent, count);
    }

    // The same and faster, but the time taken and the addresses read show the exponent.
    template <class integer, promoted<integer> = 0> CARRY_CHAIN_INLINE self pow_vartime(integer exponent) const {
        return detail::power<true>(me(), split_sign(+exponent));
    }
    template <class integer, typename only_if<integer::formulas::is_integer>::result = 0>
    CARRY_CHAIN_INLINE self pow_vartime(const integer& exponent) const { return detail::power<true>(me(), detail::split_declared(exponent)); }
    template <class part, unsigned count> CARRY_CHAIN_INLINE self pow_vartime(const part (&exponent)[count]) const {
        return pow_vartime(exponent, count);
    }
    template <class part> CARRY_CHAIN_INLINE self pow_vartime(const part* exponent, unsigned count) const {
        return detail::power<true>(me(), exponent, count);
    }

  protected:
    CARRY_CHAIN_INLINE self& me() { return static_cast<self&>(*this); }
    CARRY_CHAIN_INLINE const self& me() const { return static_cast<const self&>(*this); }

    // What stores the plain value as it is.
    CARRY_CHAIN_INLINE self decoded() const { self result; all::decode(result, me()); return result; }
};
