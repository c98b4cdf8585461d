// A formula that a type cannot have, such as a square root modulo 15, stays as it is here.
struct absent_formulas {
    static constexpr bool has_div_rem = false, has_gcd = false, has_half = false, has_inv = false, has_sqrt = false;
    static constexpr bool has_pow_long = false, has_pow_short = false, has_factor = false;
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

// Hands an exponent of `count` parts, least significant first, to a type's formulas for powers.
template <bool is_public, class self, class part>
CARRY_CHAIN_INLINE self power(const self& base, const part* exponent, unsigned count) {
    typedef typename self::formulas formulas;
    typedef typename self::limb_type limb;
    unsigned length = unsigned((count * sizeof(part) + 3) / 4);
    self result = self::one();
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
    limb top[formulas::long_exponent] = {};
    CARRY_CHAIN_UNROLL
    for (unsigned i = 0; i != room; i++) set_word(top, i, word_of(exponent, count, rest + i));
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

// What every type has. `self` is the type, which adds only its `fn`s and `const`s, and `all` has its formulas.
// `sort` has the two things in which fields and integers differ here.
template <class self, class all, class sort> struct number_type {
    typedef all formulas;
    typedef typename all::limb_type limb_type;
    typedef typename all::raw_type raw_type;
    // The bits of the modulus, or of an integer, and the characters that to_decimal may write.
    enum : unsigned { bits = all::bits, digits = all::digits };

    // As for an int, `T x;` is not set, and `T()` is 0.
    number_type() = default;

    CARRY_CHAIN_CONSTEXPR static self zero() { return self(); }
    CARRY_CHAIN_CONSTEXPR static self one() { return from_words<self>(all::one(), length); }

    // The limbs as they are stored, least significant first. Nothing is converted or checked.
    template <class limbs_type = raw_type> CARRY_CHAIN_CONSTEXPR static self from_raw(const limbs_type& stored) {
        self value = self();
        copy_limbs(value.limbs, stored);
        return value;
    }
    CARRY_CHAIN_INLINE constexpr const raw_type& raw() const { return limbs; }
    CARRY_CHAIN_CONSTEXPR auto operator[](int i) -> decltype((*static_cast<raw_type*>(nullptr))[0]) { return limbs[i]; }
    CARRY_CHAIN_INLINE constexpr auto operator[](int i) const -> decltype((*static_cast<const raw_type*>(nullptr))[0]) { return limbs[i]; }

    // A statement asks with these whether its spec means what this type does. One char says no.
    template <class tag, unsigned wanted = tag::carry_chain_modulus>
    CARRY_CHAIN_INLINE char (&operator[](tag))[wanted == all::modulus_tag ? 2 : 1];
    template <class tag, unsigned wanted = tag::carry_chain_modulus>
    CARRY_CHAIN_INLINE char (&operator[](tag) const)[wanted == all::modulus_tag ? 2 : 1];
    template <class tag, int wanted = tag::carry_chain_form>
    CARRY_CHAIN_INLINE char (&operator[](tag))[wanted == all::form_tag || wanted == all::lazy_operand_tag ? 2 : 1];
    template <class tag, int wanted = tag::carry_chain_form>
    CARRY_CHAIN_INLINE char (&operator[](tag) const)[wanted == all::form_tag || wanted == all::lazy_operand_tag ? 2 : 1];

    // These set `value` from its plain value. If that is out of range, they set 0 and give false.
    template <class limbs_type = raw_type> CARRY_CHAIN_INLINE static bool from_limbs(self& value, const limbs_type& plain) {
        value = from_raw(plain);
        return sort::encode(value);
    }
    template <class bytes_type> CARRY_CHAIN_INLINE static bool from_le_bytes(self& value, const bytes_type& bytes) {
        value = read_bytes<false>(bytes);
        return sort::encode(value);
    }
    template <class bytes_type> CARRY_CHAIN_INLINE static bool from_be_bytes(self& value, const bytes_type& bytes) {
        value = read_bytes<true>(bytes);
        return sort::encode(value);
    }
    // `text` is in decimal, or in hexadecimal after "0x". An extension's may be a list, as in "[1, 2]".
    CARRY_CHAIN_CONSTEXPR static bool parse(self& value, const char* text) {
        const bool is_read = read_text(value, text);
        if (!is_read) value = self();
        return is_read;
    }
    // The same for a constant, which does not compile if its text is bad.
    CARRY_CHAIN_CONSTEXPR static self parse(const char* text) {
        self value = self();
        if (!read_text(value, text)) refuse_this_value();
        return value;
    }

    // These write the plain value, fully reduced.
    template <class limbs_type> CARRY_CHAIN_INLINE void to_limbs(limbs_type&& plain) const { copy_limbs(plain, decoded().raw()); }
    template <class bytes_type> CARRY_CHAIN_INLINE void to_le_bytes(bytes_type&& bytes) const { write_bytes<false>(bytes); }
    template <class bytes_type> CARRY_CHAIN_INLINE void to_be_bytes(bytes_type&& bytes) const { write_bytes<true>(bytes); }

    // Writes the plain value at the end of `text`, and gives its start.
    CARRY_CHAIN_INLINE const char* to_decimal(char (&text)[digits]) const {
        static_assert(all::degree == 1, "an extension has no 'to_decimal': print its coefficients");
        auto rest = detail::split_declared(decoded());
        char* start = text + digits - 1;
        *start = 0;
        do {
            unsigned long long remainder = 0;
            for (unsigned i = length; i-- != 0;) {
                remainder = remainder << 32 | rest.magnitude[i];
                rest.magnitude.at[i] = unsigned(remainder / 10);
                remainder %= 10;
            }
            *--start = char('0' + remainder);
        } while (!is_zero_from(rest.magnitude, 0));
        if (rest.is_negative) *--start = '-';
        return start;
    }

    CARRY_CHAIN_INLINE friend self operator+(const self& a, const self& b) { self result; all::add(result, a, b); return result; }
    CARRY_CHAIN_INLINE friend self operator-(const self& a, const self& b) { self result; all::sub(result, a, b); return result; }
    CARRY_CHAIN_INLINE friend self operator*(const self& a, const self& b) { self result; all::mul(result, a, b); return result; }
    CARRY_CHAIN_INLINE friend bool operator==(const self& a, const self& b) { bool result; all::equal(result, a, b); return result; }
    CARRY_CHAIN_INLINE friend bool operator!=(const self& a, const self& b) { return !(a == b); }
    CARRY_CHAIN_INLINE self operator-() const { self result; all::neg(result, limbs); return result; }
    CARRY_CHAIN_INLINE self& operator+=(const self& b) { return me() = me() + b; }
    CARRY_CHAIN_INLINE self& operator-=(const self& b) { return me() = me() - b; }
    CARRY_CHAIN_INLINE self& operator*=(const self& b) { return me() = me() * b; }

    // A factor of 32 bits takes one row of products.
    template <class integer> CARRY_CHAIN_INLINE friend if_word<integer, self> operator*(const self& a, integer k) { return detail::times_word(a, +k); }
    template <class integer> CARRY_CHAIN_INLINE friend if_word<integer, self> operator*(integer k, const self& a) { return detail::times_word(a, +k); }
    template <class integer> CARRY_CHAIN_INLINE if_word<integer, self&> operator*=(integer k) { return me() = detail::times_word(me(), +k); }

    CARRY_CHAIN_INLINE bool is_zero() const { return me() == self(); }
    CARRY_CHAIN_INLINE self doubled() const { return me() + me(); }
    CARRY_CHAIN_INLINE self square() const { self result; all::square(result, limbs); return result; }
    CARRY_CHAIN_INLINE self half() const {
        static_assert(all::has_half, "'half' needs an odd modulus");
        self result;
        all::half(result, limbs);
        return result;
    }
    // These give 0 where there is no answer.
    CARRY_CHAIN_INLINE self inv() const {
        static_assert(all::has_inv, "this type has no inverses");
        self result;
        all::inv(result, limbs);
        return result;
    }
    CARRY_CHAIN_INLINE self sqrt() const {
        static_assert(all::has_sqrt, "this type has no square roots");
        self result;
        all::sqrt(result, limbs);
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

    // The value that `lane` of this warp has. Every lane in `mask` must call it. The host has only one lane.
    CARRY_CHAIN_INLINE self shuffle(unsigned lane, unsigned mask = 0xffffffff) const {
        words<all::degree * length> stored = detail::stored_words(me());
#ifdef __CUDA_ARCH__
#pragma unroll
        for (unsigned& word : stored.at) asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, %2;" : "+r"(word) : "r"(lane), "r"(mask));
#endif
        (void)lane, (void)mask;
        return from_words<self>(stored, all::degree * length);
    }

  protected:
    // The words of one coefficient.
    static constexpr unsigned length = all::limbs * sizeof(limb_type) / 4;
    typedef coefficients_of<all::degree != 1> coefficients;

    CARRY_CHAIN_CONSTEXPR explicit number_type(const words<length>& first) : limbs() {
        CARRY_CHAIN_UNROLL
        for (unsigned i = 0; i < length; i++) set_word(coefficients::at(limbs, 0), i, first[i]);
    }

    CARRY_CHAIN_INLINE self& me() { return static_cast<self&>(*this); }
    CARRY_CHAIN_INLINE const self& me() const { return static_cast<const self&>(*this); }

    // What stores the plain value as it is.
    CARRY_CHAIN_INLINE self decoded() const { self result; all::decode(result, me()); return result; }

    template <class to_type, class from_type> CARRY_CHAIN_CONSTEXPR static void copy_limbs(to_type& to, const from_type& from) {
        static_assert(holds<to_type, sizeof(limb_type)>() && holds<const from_type, sizeof(limb_type)>(),
                      "this is not an array of the type's limbs, or a pointer to the first");
        CARRY_CHAIN_UNROLL
        for (unsigned i = 0; i < all::degree * all::limbs; i++)
            coefficients::at(to, i / all::limbs)[i % all::limbs] = coefficients::at(from, i / all::limbs)[i % all::limbs];
    }

    template <bool is_reversed, class bytes_type> CARRY_CHAIN_CONSTEXPR static self read_bytes(const bytes_type& bytes) {
        static_assert(holds<const bytes_type, 1>(), "this is not an array of the type's bytes, or a pointer to the first");
        words<all::degree * length> plain = {};
        CARRY_CHAIN_UNROLL
        for (unsigned i = 0; i < sizeof(raw_type); i++) {
            const unsigned char byte = static_cast<unsigned char>(coefficients::at(bytes, i / 4 / length)[byte_place(i, is_reversed)]);
            plain.at[i / 4] |= unsigned(byte) << i % 4 * 8;
        }
        return from_words<self>(plain, all::degree * length);
    }

    template <bool is_reversed, class bytes_type> CARRY_CHAIN_INLINE void write_bytes(bytes_type& bytes) const {
        static_assert(holds<bytes_type, 1>(), "this is not an array of the type's bytes, or a pointer to the first");
        const words<all::degree * length> plain = detail::stored_words(decoded());
        CARRY_CHAIN_UNROLL
        for (unsigned i = 0; i < sizeof(raw_type); i++)
            coefficients::at(bytes, i / 4 / length)[byte_place(i, is_reversed)] = static_cast<unsigned char>(plain[i / 4] >> i % 4 * 8);
    }

  private:
    // Where byte `i` of a value is among those of its coefficient.
    CARRY_CHAIN_INLINE static constexpr unsigned byte_place(unsigned i, bool is_reversed) {
        return is_reversed ? 4 * length - 1 - i % (4 * length) : i % (4 * length);
    }

    // Whether `array` holds a value, or points to one, in integers of `size` bytes.
    template <class array, unsigned size> CARRY_CHAIN_INLINE static constexpr bool holds() {
        typedef decltype(coefficients::at(some<array>(), 0)) row;
        typedef decltype(some<row>()[0]) element;
        return sizeof(element) == size && sizeof(~some<element>()) != 0 && has_size<row>(4 * length) &&
               has_size<array&>(all::degree * sizeof(row));
    }

    CARRY_CHAIN_CONSTEXPR static bool read_text(self& value, const char* text) {
        const bool is_list = all::degree > 1 && *text == '[';
        const unsigned count = is_list ? all::degree : 1;
        words<all::degree * length> stored = {};
        for (unsigned i = 0; i < count; i++) {
            if (is_list && *text++ != (i == 0 ? '[' : ',')) return false;
            while (is_list && *text == ' ') text++;
            sign_and_magnitude<length> number = {};
            if (!read_number(number, text) || !sort::store(number)) return false;
            for (unsigned j = 0; j < length; j++) stored.at[i * length + j] = number.magnitude[j];
            while (is_list && *text == ' ') text++;
        }
        value = from_words<self>(stored, all::degree * length);
        return (!is_list || *text++ == ']') && *text == 0;
    }

    raw_type limbs;
};
