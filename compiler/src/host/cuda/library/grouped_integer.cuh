// An integer with `lanes`.
template <class self, class all> struct lanes_integer_type : grouped_type<self, all, integer_operations<self, all>> {
  private:
    typedef grouped_type<self, all, integer_operations<self, all>> grouped;

  public:
    lanes_integer_type() = default;
    template <class integer, promoted<integer> = 0> CARRY_CHAIN_INLINE lanes_integer_type(integer value) { this->hold(grouped::share_of_integer(+value)); }
    template <class other, typename only_if<other::formulas::is_integer>::result = 0> CARRY_CHAIN_INLINE explicit lanes_integer_type(const other& value) {
        this->hold(grouped::share_of_words(detail::cast<grouped::length>(value)));
    }

    CARRY_CHAIN_INLINE static self zero() { return self(); }
    CARRY_CHAIN_INLINE static self one() { return self(1); }

    template <class limbs_type> CARRY_CHAIN_USED_RESULT CARRY_CHAIN_INLINE static self load(const limbs_type& stored) { return holding(group<all>::take(stored)); }
    template <class limbs_type> CARRY_CHAIN_INLINE static self from_limbs(const limbs_type& plain) { return load(plain); }
    template <class bytes_type> CARRY_CHAIN_INLINE static self from_le_bytes(const bytes_type& bytes) { return holding(grouped::share_of_bytes(bytes, false)); }
    template <class bytes_type> CARRY_CHAIN_INLINE static self from_be_bytes(const bytes_type& bytes) { return holding(grouped::share_of_bytes(bytes, true)); }

    // `text` is in decimal, or in hexadecimal after "0x". If it is not, or is out of range, this sets 0 and gives false.
    CARRY_CHAIN_INLINE static bool parse(self& value, const char* text) {
        sign_and_magnitude<grouped::length> number = {};
        const bool is_read = read_number(number, text) && *text == 0 && store_integer<all::is_signed>(number);
        value = is_read ? from_stored_words(number.magnitude) : self();
        return is_read;
    }

    // For the type's `const`s.
    template <class source> CARRY_CHAIN_INLINE static self from_stored_words(const source& whole) { return holding(grouped::share_of_words(whole)); }

  private:
    CARRY_CHAIN_INLINE static self holding(const typename grouped::share& given) {
        self value;
        value.hold(given);
        return value;
    }
};
