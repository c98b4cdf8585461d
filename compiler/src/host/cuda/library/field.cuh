// How the plain value of a residue becomes what is stored.
template <class all> struct residues {
    template <class self> using operations_of = operations<self, all>;
    static constexpr unsigned length = all::limbs * sizeof(typename all::limb_type) / 4;

    // x * y / 2^(32 rows), fully reduced, for an x below the modulus. Each row of the product is followed by the
    // multiple of the modulus that clears its lowest word: Montgomery, "Modular multiplication without trial
    // division", 1985.
    template <unsigned rows> CARRY_CHAIN_CONSTEXPR static words<length> montgomery_product(const words<length>& x, const words<rows>& y) {
        const words<length> modulus = load<length>(all::modulus());
        words<length> sum = {};
        unsigned long long top = 0;
        for (unsigned row = 0; row < rows; row++) {
            unsigned long long product = 1ull * x[0] * y[row] + sum[0];
            const unsigned quotient = unsigned(product) * unsigned(all::negated_inverse);
            unsigned long long multiple = 1ull * modulus[0] * quotient + unsigned(product);
            CARRY_CHAIN_UNROLL
            for (unsigned i = 1; i != length; i++) {
                product = 1ull * x[i] * y[row] + sum[i] + (product >> 32);
                multiple = 1ull * modulus[i] * quotient + unsigned(product) + (multiple >> 32);
                sum.at[i - 1] = unsigned(multiple);
            }
            top += (product >> 32) + (multiple >> 32);
            sum.at[length - 1] = unsigned(top);
            top >>= 32;
        }
        words<length> reduced = sum;
        const unsigned keeps_sum = 0u - (subtract(reduced, modulus) & (top == 0));
        CARRY_CHAIN_UNROLL
        for (unsigned i = 0; i < length; i++) reduced.at[i] ^= (reduced[i] ^ sum[i]) & keeps_sum;
        return reduced;
    }

    // The product that the host's formulas call. Their length is even.
    CARRY_CHAIN_FORCE_INLINE static words<length> host_product(const words<length>& x, const words<length>& y) {
#if defined(__SIZEOF_INT128__) && !defined(__CUDA_ARCH__)
        typedef wide_residue<all, length / 2> wide;
        return wide::product(wide::pack(x), wide::pack(y)).unpack();
#else
        return montgomery_product(x, y);
#endif
    }

    CARRY_CHAIN_CONSTEXPR static words<length> negative(const words<length>& x) {
        words<length> result = load<length>(all::modulus());
        subtract(result, x);
        return is_zero_from(x, 0) ? x : result;
    }

    // What stores a built-in integer. For a literal, the compiler folds all of this.
    template <class integer> CARRY_CHAIN_CONSTEXPR static words<length> embed(integer value) {
        static_assert(sizeof(value) <= 8, "'from_limbs' takes a value of more than 64 bits");
        const unsigned long long magnitude = is_negative(value) ? 0ull - (0ull + value) : 0ull + value;
        words<length> stored = words_of<length>(magnitude);
        if (all::is_montgomery) {
            stored = montgomery_product(load<length>(all::stored_2_64()), words_of<2>(magnitude));
        } else if (all::bits <= 64) {
            // A string of one word has its final zero as a second.
            stored = words_of<length>(magnitude % (all::modulus()[0] | 1ull * all::modulus()[1] << 32));
        }
        return is_negative(value) ? negative(stored) : stored;
    }

    // Replaces the magnitude with what stores the number, unless that is out of range.
    CARRY_CHAIN_CONSTEXPR static bool store(sign_and_magnitude<length>& number) {
        words<length> excess = number.magnitude;
        if (!subtract(excess, load<length>(all::modulus()))) return false;
        if (number.is_negative) number.magnitude = negative(number.magnitude);
        if (all::is_montgomery) number.magnitude = montgomery_product(load<length>(all::stored_radix()), number.magnitude);
        return true;
    }

    // The same for a whole value that holds its plain limbs, by the formulas. Out of range, it becomes 0.
    template <class self> CARRY_CHAIN_INLINE static bool encode(self& value) {
        bool is_in_range;
        all::is_reduced(is_in_range, value);
        if (!is_in_range) value = self();
        if (all::is_montgomery) scale(value, value, coefficients_of<all::degree != 1>::at(from_words<self>(all::stored_radix(), length).raw(), 0));
        return is_in_range;
    }

    // The product with the limbs of one coefficient.
    template <class self, class limbs_type, class formulas = all, typename only_if<formulas::degree == 1>::result = 0>
    CARRY_CHAIN_INLINE static void scale(self& result, const self& a, const limbs_type& k) { all::mul(result, a, k); }
    template <class self, class limbs_type, class formulas = all, typename only_if<formulas::degree != 1>::result = 0>
    CARRY_CHAIN_INLINE static void scale(self& result, const self& a, const limbs_type& k) { all::scale(result, a, k); }
};

// `type`, if `base` is a declared type for the coefficients of the extension whose formulas are `all`.
template <class base, class all, class type>
using if_base = typename only_if<all::degree != 1 && base::formulas::modulus_tag == all::base_tag && base::formulas::form_tag == all::form_tag &&
                                     sizeof(base) * all::degree == sizeof(typename all::raw_type), type>::result;

// A type with a modulus.
template <class self, class all> struct field_type : number_type<self, all, residues<all>> {
  private:
    typedef number_type<self, all, residues<all>> number;
    typedef residues<all> sort;

  public:
    // The greatest `log_n` that root_of_unity has an answer for.
    enum : unsigned { degree = all::degree, two_adicity = all::two_adicity };

    field_type() = default;
    template <class integer, promoted<integer> = 0> CARRY_CHAIN_CONSTEXPR field_type(integer value) : number(sort::embed(+value)) {}
    template <class base, if_base<base, all, int> = 0> CARRY_CHAIN_CONSTEXPR field_type(const base& value) : number(detail::stored_words(value)) {}

    // Limb `i` of the modulus, least significant first.
    CARRY_CHAIN_INLINE static constexpr typename all::limb_type modulus(unsigned i) {
        return sizeof(typename all::limb_type) == 4 ? all::modulus()[i] : typename all::limb_type(all::modulus()[2 * i] | 1ull * all::modulus()[2 * i + 1] << 32);
    }

    CARRY_CHAIN_INLINE friend self operator/(const self& a, const self& b) { return a * b.inv(); }
    CARRY_CHAIN_INLINE self& operator/=(const self& b) { return this->me() = this->me() / b; }

    // A root of unity of order 2^log_n, or 0 if there is none. It is a power of the least generator.
    CARRY_CHAIN_INLINE static self root_of_unity(unsigned log_n) {
        static_assert(all::is_prime, "roots of unity need a prime modulus");
        self root = log_n > all::two_adicity ? self() : from_words<self>(all::root(), sort::length);
        CARRY_CHAIN_PRAGMA("unroll 1")
        for (unsigned order = all::two_adicity; order > log_n; order--) root = root.square();
        return root;
    }

    // An extension and the type of its coefficients.
    template <class base> CARRY_CHAIN_CONSTEXPR if_base<base, all, base> coefficient(unsigned i) const {
        const words<all::degree * sort::length> stored = detail::stored_words(static_cast<const self&>(*this));
        return from_words<base>(&stored.at[i * sort::length], sort::length);
    }
    template <class base> CARRY_CHAIN_CONSTEXPR static if_base<base, all, self> from_coefficients(const base (&each)[all::degree]) {
        words<all::degree * sort::length> stored = {};
        CARRY_CHAIN_UNROLL
        for (unsigned i = 0; i < all::degree * sort::length; i++) stored.at[i] = detail::stored_words(each[i / sort::length])[i % sort::length];
        return from_words<self>(stored, all::degree * sort::length);
    }
    template <class base> CARRY_CHAIN_INLINE friend if_base<base, all, self> operator*(const self& a, const base& k) {
        self result;
        sort::scale(result, a, from_words<self>(detail::stored_words(k), sort::length).raw()[0]);
        return result;
    }
    template <class base> CARRY_CHAIN_INLINE friend if_base<base, all, self> operator*(const base& k, const self& a) { return a * k; }
    template <class base> CARRY_CHAIN_INLINE if_base<base, all, self&> operator*=(const base& k) { return this->me() = this->me() * k; }
    using number::operator*=;

    // A larger form of a value, for which `x * factor` takes fewer multiplications.
    struct Factor {
        self parts[all::has_factor ? 2 : 1];
    };
    CARRY_CHAIN_INLINE Factor factor() const { Factor w; all::factor(w.parts, this->me()); return w; }
    CARRY_CHAIN_INLINE friend self operator*(const self& a, const Factor& w) { self result; all::mul_factor(result, a, w.parts); return result; }
    CARRY_CHAIN_INLINE friend self operator*(const Factor& w, const self& a) { return a * w; }
    CARRY_CHAIN_INLINE self& operator*=(const Factor& w) { return this->me() = this->me() * w; }
};
