// Numbers as 32-bit words, in plain code that can run when compiling. A type's formulas cannot, since
// they are asm on the device.
//
// Free functions are in a namespace of their own, and are called by their whole names where they take a
// declared type, so that lookup by argument never mixes them with the user's or with another type's.

namespace detail {

template <bool condition, class type = int> struct only_if {};
template <class type> struct only_if<true, type> { typedef type result; };

// An integer, an enumerator or the like, as a built-in integer. Nothing else has this type.
template <class integer> using promoted = decltype(+integer() % 1);

// `type`, if that is such an integer, or is one of 32 bits, or of more.
template <class integer, class type> using if_integer = typename only_if<sizeof(promoted<integer>) != 0, type>::result;
template <class integer, class type> using if_word = typename only_if<sizeof(promoted<integer>) == 4, type>::result;
template <class integer, class type> using if_long = typename only_if<(sizeof(promoted<integer>) > 4), type>::result;

// A value of `type`, for `decltype` and `sizeof`.
template <class type> CARRY_CHAIN_INLINE type& some();

template <unsigned count> struct words {
    unsigned at[count];
    CARRY_CHAIN_CONSTEXPR unsigned operator[](unsigned i) const { return at[i]; }
};

// Ends the program, or the kernel. In a constant expression it is an error of the build.
CARRY_CHAIN_INLINE void refuse_this_value() {
#if defined(__CUDA_ARCH__)
    asm volatile("trap;");
#elif defined(_MSC_VER) && !defined(__clang__)
    __debugbreak();
#else
    __builtin_trap();
#endif
}

// This thread's place in its warp. The host has only one.
CARRY_CHAIN_INLINE unsigned lane_in_warp() {
    unsigned lane = 0;
#ifdef __CUDA_ARCH__
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
#endif
    return lane;
}

// Word `i` of the number that `count` integers make, least significant first. It is 0 past their end.
template <class part> CARRY_CHAIN_CONSTEXPR unsigned word_of(const part* parts, unsigned count, unsigned i) {
    const unsigned width = 8 * sizeof(part), mask = width < 32 ? (1u << width % 32) - 1 : ~0u;
    unsigned word = 0;
    for (unsigned bit = 32 * i; bit < 32 * i + 32; bit += width)
        if (bit / width < count) word |= (unsigned(parts[bit / width] >> bit % width) & mask) << bit % 32;
    return word;
}

// Puts `word` in its place in `limbs`, whose words are set in order.
template <class limb> CARRY_CHAIN_CONSTEXPR void set_word(limb* limbs, unsigned i, unsigned word) {
    const unsigned per_limb = sizeof(limb) / 4;
    limbs[i / per_limb] = (i % per_limb == 0 ? 0 : limbs[i / per_limb]) | limb(word) << i % per_limb * 32;
}

template <class integer> CARRY_CHAIN_CONSTEXPR bool is_negative(integer x) { return !(x > 0) && x != 0; }

// The low words of a built-in integer, with its sign extended.
template <unsigned count, class integer> CARRY_CHAIN_CONSTEXPR words<count> words_of(integer x) {
    words<count> result = {};
    CARRY_CHAIN_UNROLL
    for (unsigned i = 0; i < count; i++)
        result.at[i] = 4 * i < sizeof(x) ? unsigned(x >> 32 * i % (8 * sizeof(x))) : 0u - is_negative(x);
    return result;
}

template <unsigned count> CARRY_CHAIN_CONSTEXPR words<count> load(const char32_t* literal) {
    words<count> result = {};
    CARRY_CHAIN_UNROLL
    for (unsigned i = 0; i < count; i++) result.at[i] = literal[i];
    return result;
}

// Takes `y` from `x`, and gives whether that borrowed.
template <unsigned count> CARRY_CHAIN_CONSTEXPR bool subtract(words<count>& x, const words<count>& y) {
    unsigned long long wide = 0;
    CARRY_CHAIN_UNROLL
    for (unsigned i = 0; i < count; i++) {
        wide = 0ull + x[i] - y[i] - (wide >> 63);
        x.at[i] = unsigned(wide);
    }
    return wide >> 63 != 0;
}

template <unsigned count> CARRY_CHAIN_CONSTEXPR words<count> negated(const words<count>& x) {
    words<count> result = {};
    subtract(result, x);
    return result;
}

template <unsigned count> CARRY_CHAIN_CONSTEXPR bool is_zero_from(const words<count>& x, unsigned first) {
    unsigned any = 0;
    CARRY_CHAIN_UNROLL
    for (unsigned i = first; i < count; i++) any |= x[i];
    return any == 0;
}

// An exponent, a shift's count or a number that is read.
template <unsigned count> struct sign_and_magnitude {
    bool is_negative;
    words<count> magnitude;
};

template <class integer> CARRY_CHAIN_CONSTEXPR sign_and_magnitude<sizeof(integer) / 4> split_sign(integer x) {
    const words<sizeof(integer) / 4> bits = words_of<sizeof(integer) / 4>(x);
    return {is_negative(x), is_negative(x) ? negated(bits) : bits};
}

// Reads a sign and digits, in decimal or after "0x", and moves `text` past them. It gives false if there
// are none, or too many.
template <unsigned count> CARRY_CHAIN_CONSTEXPR bool read_number(sign_and_magnitude<count>& number, const char*& text) {
    const bool has_minus = *text == '-';
    if (has_minus || *text == '+') text++;
    const unsigned radix = text[0] == '0' && text[1] == 'x' ? 16 : 10;
    if (radix == 16) text += 2;
    number.magnitude = words<count>{};
    const char* const start = text;
    for (;; text++) {
        const unsigned decimal = unsigned(*text - '0'), letter = unsigned((*text | 32) - 'a');
        const unsigned digit = decimal < 10 ? decimal : letter < 6 ? 10 + letter : radix;
        if (digit >= radix) break;
        unsigned long long wide = 1ull * digit << 32;
        for (unsigned i = 0; i < count; i++) {
            wide = 1ull * number.magnitude[i] * radix + (wide >> 32);
            number.magnitude.at[i] = unsigned(wide);
        }
        if (wide >> 32 != 0) return false;
    }
    number.is_negative = has_minus && !is_zero_from(number.magnitude, 0);
    return text != start;
}

// Writes `rest` in decimal so that its final zero is at `start`, and gives where it begins.
template <unsigned length> CARRY_CHAIN_INLINE const char* write_decimal(sign_and_magnitude<length> rest, char* start) {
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

// The same subscripts for a value of any type: the limbs, or the bytes, of one of its coefficients.
template <bool is_extension> struct coefficients_of {
    template <class array> CARRY_CHAIN_CONSTEXPR static array& at(array& value, unsigned) { return value; }
};
template <> struct coefficients_of<true> {
    template <class array> CARRY_CHAIN_CONSTEXPR static auto at(array& value, unsigned i) -> decltype(value[i]) { return value[i]; }
};

// Whether `array` is a pointer, or has `size` bytes. Of the two, only a pointer can take `nullptr`.
template <class array> CARRY_CHAIN_INLINE constexpr bool has_size(unsigned long long size) {
    return sizeof(array) == size || __is_assignable(array, decltype(nullptr)) || __is_constructible(array, decltype(nullptr));
}

// The value whose first words are the `count` of `stored`, and whose others are 0.
template <class self, class source> CARRY_CHAIN_CONSTEXPR self from_words(const source& stored, unsigned count) {
    typedef typename self::formulas formulas;
    const unsigned length = sizeof(self) / 4 / formulas::degree;
    typename formulas::raw_type limbs = {};
    CARRY_CHAIN_UNROLL
    for (unsigned i = 0; i < count; i++)
        set_word(coefficients_of<formulas::degree != 1>::at(limbs, i / length), i % length, stored[i]);
    return self::from_raw(limbs);
}

// The words in a whole value.
template <class self, class all = typename self::formulas> struct words_in {
    static constexpr unsigned count = all::degree * all::limbs * sizeof(typename all::limb_type) / 4;
};

// All that a value stores.
template <class self, typename only_if<self::formulas::is_grouped>::result = 0>
CARRY_CHAIN_INLINE words<words_in<self>::count> stored_words(const self& value) {
    // These are the `words` of that type's own copy of the library.
    const auto given = value.gathered();
    words<words_in<self>::count> result;
    for (unsigned i = 0; i < words_in<self>::count; i++) result.at[i] = given[i];
    return result;
}
template <class self, typename only_if<!self::formulas::is_grouped>::result = 0>
CARRY_CHAIN_CONSTEXPR words<sizeof(self) / 4> stored_words(const self& value) {
    typedef typename self::formulas formulas;
    const unsigned length = sizeof(self) / 4 / formulas::degree;
    words<sizeof(self) / 4> result = {};
    CARRY_CHAIN_UNROLL
    for (unsigned i = 0; i < sizeof(self) / 4; i++)
        result.at[i] = word_of(coefficients_of<formulas::degree != 1>::at(value.raw(), i / length), formulas::limbs, i % length);
    return result;
}

// The same as `split_sign`, for a declared integer.
template <class self> CARRY_CHAIN_CONSTEXPR sign_and_magnitude<words_in<self>::count> split_declared(const self& x) {
    const words<words_in<self>::count> bits = detail::stored_words(x);
    const bool has_sign = self::formulas::is_signed && bits[words_in<self>::count - 1] >> 31 != 0;
    return {has_sign, has_sign ? negated(bits) : bits};
}

}
using namespace detail;
