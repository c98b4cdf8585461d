// A type whose values are their limbs and nothing else. `sort` has what fields and integers differ in here.
template <class self, class all, class sort> struct number_type : sort::template operations_of<self> {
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
        return detail::write_decimal(detail::split_declared(decoded()), text + digits - 1);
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
    using operations<self, all>::decoded;
    using operations<self, all>::me;

    // The words of one coefficient.
    static constexpr unsigned length = all::limbs * sizeof(limb_type) / 4;
    typedef coefficients_of<all::degree != 1> coefficients;

    CARRY_CHAIN_CONSTEXPR explicit number_type(const words<length>& first) : limbs() {
        CARRY_CHAIN_UNROLL
        for (unsigned i = 0; i < length; i++) set_word(coefficients::at(limbs, 0), i, first[i]);
    }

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
