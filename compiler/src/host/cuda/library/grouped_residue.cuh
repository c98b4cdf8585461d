// What the residues of a grouped type have, whether their modulus is a constant or not.
template <class self, class all> struct grouped_residue_type : grouped_type<self, all, operations<self, all>> {
    CARRY_CHAIN_INLINE friend self operator/(const self& a, const self& b) { return a * b.inv(); }
    CARRY_CHAIN_INLINE self& operator/=(const self& b) { return this->me() = this->me() / b; }

  protected:
    typedef grouped_type<self, all, operations<self, all>> grouped;

    // The residue of a built-in integer. A multiple of `one` by a word is cheaper than a product by R^2.
    template <class integer> CARRY_CHAIN_INLINE static self embed(const self& one, integer value) {
        static_assert(sizeof(value) <= 8, "'from_limbs' takes a value of more than 64 bits");
        const auto number = split_sign(value);
        const unsigned high = sizeof(value) == 8 ? number.magnitude[sizeof(value) / 8] : 0;
        self result = !all::is_constant_time && number.magnitude[0] == 1 ? one : one * number.magnitude[0];
        if (sizeof(value) == 8 && (all::is_constant_time || high != 0)) result += one * high * 0x10000u * 0x10000u;
        return number.is_negative ? -result : result;
    }

    // Makes `value`, which holds plain limbs, their residue. If they are not below those that `bound` holds, it becomes 0.
    CARRY_CHAIN_INLINE static bool encode_below(self& value, const self& bound) {
        bool is_in_range;
        all::less(is_in_range, value, bound);
        if (!is_in_range) value.hold({});
        all::encode(value, value);
        return is_in_range;
    }

    // The same for the number in `text`.
    CARRY_CHAIN_INLINE static bool read_below(self& value, const self& bound, const char* text) {
        sign_and_magnitude<grouped::length> number = {};
        const bool is_read = read_number(number, text) && *text == 0;
        value = bound;
        if (is_read) value.hold(grouped::share_of_words(number.magnitude));
        const bool is_in_range = encode_below(value, bound);
        if (number.is_negative) value = -value;
        return is_in_range;
    }
};

// A type with a constant modulus and `lanes`.
template <class self, class all> struct lanes_field_type : grouped_residue_type<self, all> {
  private:
    typedef grouped_residue_type<self, all> residue;

  public:
    lanes_field_type() = default;
    template <class integer, promoted<integer> = 0> CARRY_CHAIN_INLINE lanes_field_type(integer value) : residue(residue::embed(one(), +value)) {}

    CARRY_CHAIN_INLINE static self zero() { return self(); }
    CARRY_CHAIN_INLINE static self one() { self result; all::one(result); return result; }

    // Limb `i` of the modulus, least significant first.
    CARRY_CHAIN_INLINE static typename all::limb_type modulus(unsigned i) {
        const char32_t* const whole = all::modulus();
        const typename group<all>::template joined<const char32_t*> as_limbs = {whole};
        return as_limbs[i];
    }

    // The limbs as they are stored. Nothing is converted or checked.
    template <class limbs_type> CARRY_CHAIN_USED_RESULT CARRY_CHAIN_INLINE static self load(const limbs_type& stored) { return holding(group<all>::take(stored)); }

    // These set `value` from its plain value. If that is out of range, they set 0 and give false.
    template <class limbs_type> CARRY_CHAIN_INLINE static bool from_limbs(self& value, const limbs_type& plain) {
        return residue::encode_below(value = load(plain), bound());
    }
    template <class bytes_type> CARRY_CHAIN_INLINE static bool from_le_bytes(self& value, const bytes_type& bytes) {
        return residue::encode_below(value = holding(residue::share_of_bytes(bytes, false)), bound());
    }
    template <class bytes_type> CARRY_CHAIN_INLINE static bool from_be_bytes(self& value, const bytes_type& bytes) {
        return residue::encode_below(value = holding(residue::share_of_bytes(bytes, true)), bound());
    }
    CARRY_CHAIN_INLINE static bool parse(self& value, const char* text) { return residue::read_below(value, bound(), text); }

    // For the type's `const`s.
    template <class source> CARRY_CHAIN_INLINE static self from_stored_words(const source& whole) { return holding(residue::share_of_words(whole)); }

  private:
    CARRY_CHAIN_INLINE static self bound() { return from_stored_words(all::modulus()); }

    CARRY_CHAIN_INLINE static self holding(const typename residue::share& given) {
        self value;
        value.hold(given);
        return value;
    }
};

// A type with a run-time modulus. A value points to its modulus, which must outlive it.
template <class self, class all> struct run_time_type : grouped_residue_type<self, all> {
  private:
    typedef grouped_residue_type<self, all> residue_type;
    typedef typename residue_type::share share;

  public:
    // A modulus, with all that is worked out from it once. It makes the type's values.
    class Modulus {
      public:
        // If it is 0, or even where it must be odd, 1 takes its place. So then every residue is 0.
        CARRY_CHAIN_INLINE bool is_valid() const { return was_valid; }
        template <class limbs_type> CARRY_CHAIN_INLINE void to_limbs(limbs_type&& plain) const { holding(own).store(plain); }

        CARRY_CHAIN_INLINE self zero() const { return holding({}); }
        CARRY_CHAIN_INLINE self one() const { self result; all::one(result, *this); return result; }

        // The residue of a built-in integer, or of any N limbs.
        template <class source> CARRY_CHAIN_INLINE self residue(const source& value) const { return residue(value, 0); }

        // The limbs as they are stored. Nothing is converted or checked.
        template <class limbs_type> CARRY_CHAIN_INLINE self load(const limbs_type& stored) const { return holding(group<all>::take(stored)); }

        // These set `value` from its plain value. If that is out of range, they set 0 and give false.
        template <class limbs_type> CARRY_CHAIN_INLINE bool from_limbs(self& value, const limbs_type& plain) const {
            return residue_type::encode_below(value = load(plain), holding(own));
        }
        template <class bytes_type> CARRY_CHAIN_INLINE bool from_le_bytes(self& value, const bytes_type& bytes) const {
            return residue_type::encode_below(value = holding(residue_type::share_of_bytes(bytes, false)), holding(own));
        }
        template <class bytes_type> CARRY_CHAIN_INLINE bool from_be_bytes(self& value, const bytes_type& bytes) const {
            return residue_type::encode_below(value = holding(residue_type::share_of_bytes(bytes, true)), holding(own));
        }
        CARRY_CHAIN_INLINE bool parse(self& value, const char* text) const { return residue_type::read_below(value, holding(own), text); }

        // The rest is for the type's formulas: this lane's words of the prepared modulus, the assertion that an
        // operand has this modulus or an equal one, and what gives it to a result.
        CARRY_CHAIN_INLINE unsigned operator[](unsigned i) const { return prepared[i]; }
        CARRY_CHAIN_INLINE void check(const self& value) const {
#ifndef NDEBUG
            if (value.home == this) return;
            if (value.home == nullptr) refuse_this_value();
            CARRY_CHAIN_UNROLL
            for (unsigned i = 0; i < all::part; i++)
                if (value.home->own[i] != own[i]) refuse_this_value();
#endif
            (void)value;
        }
        CARRY_CHAIN_INLINE void adopt(self& value) const { value.home = this; }
        template <class element, unsigned count> CARRY_CHAIN_INLINE void check(const element (&values)[count]) const {
            CARRY_CHAIN_UNROLL
            for (unsigned i = 0; i < count; i++) check(values[i]);
        }
        template <class element, unsigned count> CARRY_CHAIN_INLINE void adopt(element (&values)[count]) const {
            CARRY_CHAIN_UNROLL
            for (unsigned i = 0; i < count; i++) adopt(values[i]);
        }

      private:
        friend run_time_type;

        // The overload that takes an `int` is preferred.
        template <class integer, promoted<integer> = 0> CARRY_CHAIN_INLINE self residue(integer value, int) const { return residue_type::embed(one(), +value); }
        template <class limbs_type> CARRY_CHAIN_INLINE self residue(const limbs_type& plain, long) const {
            self value = load(plain);
            all::encode(value, value);
            return value;
        }

        CARRY_CHAIN_INLINE self holding(const share& given) const {
            self value;
            value.hold(given);
            adopt(value);
            return value;
        }

        share own;
        unsigned prepared[all::prepared_part];
        bool was_valid;
    };

    template <class limbs_type> CARRY_CHAIN_INLINE static Modulus modulus(const limbs_type& plain) {
        Modulus result;
        result.own = group<all>::take(plain);
        all::code::is_valid(result.was_valid, result.own);
        if (!result.was_valid) result.own = residue_type::share_of_integer(1);
        all::code::prepare(result.prepared, result.own);
        return result;
    }

    // The modulus that it was made by.
    CARRY_CHAIN_INLINE const Modulus& ring() const { return *home; }

    // A built-in integer stands for its residue.
    template <class integer> CARRY_CHAIN_INLINE friend if_integer<integer, self> operator+(const self& a, integer k) { return a + a.ring().residue(k); }
    template <class integer> CARRY_CHAIN_INLINE friend if_integer<integer, self> operator+(integer k, const self& a) { return a + k; }
    template <class integer> CARRY_CHAIN_INLINE friend if_integer<integer, self> operator-(const self& a, integer k) { return a - a.ring().residue(k); }
    template <class integer> CARRY_CHAIN_INLINE friend if_integer<integer, self> operator-(integer k, const self& a) { return a.ring().residue(k) - a; }
    template <class integer> CARRY_CHAIN_INLINE friend if_long<integer, self> operator*(const self& a, integer k) { return a * a.ring().residue(k); }
    template <class integer> CARRY_CHAIN_INLINE friend if_long<integer, self> operator*(integer k, const self& a) { return a * k; }
    template <class integer> CARRY_CHAIN_INLINE friend if_integer<integer, self> operator/(const self& a, integer k) { return a / a.ring().residue(k); }
    template <class integer> CARRY_CHAIN_INLINE friend if_integer<integer, self> operator/(integer k, const self& a) { return a.inv() * k; }
    template <class integer> CARRY_CHAIN_INLINE friend if_integer<integer, bool> operator==(const self& a, integer k) { return a == a.ring().residue(k); }
    template <class integer> CARRY_CHAIN_INLINE friend if_integer<integer, bool> operator!=(const self& a, integer k) { return !(a == k); }
    template <class right> CARRY_CHAIN_INLINE self& operator+=(const right& b) { return this->me() = this->me() + b; }
    template <class right> CARRY_CHAIN_INLINE self& operator-=(const right& b) { return this->me() = this->me() - b; }
    template <class right> CARRY_CHAIN_INLINE self& operator*=(const right& b) { return this->me() = this->me() * b; }
    template <class right> CARRY_CHAIN_INLINE self& operator/=(const right& b) { return this->me() = this->me() / b; }

  private:
    const Modulus* home;
};
