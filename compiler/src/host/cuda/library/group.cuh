// How whole numbers come to the lanes that share a value, and go back. Lane j holds the `all::part` limbs from
// j * part on, with zeros above the number. The host, and a type without `lanes`, have groups of one.
template <class all> struct group {
    typedef typename all::limb_type limb;
    typedef limb own_type[all::part];
    static constexpr unsigned lanes = all::lanes, part = all::part;

    template <unsigned count> struct limbs {
        limb at[count];
        CARRY_CHAIN_INLINE limb operator[](unsigned i) const { return at[i]; }
    };

    // Reads an array of words as one of limbs.
    template <class source> struct joined {
        const source& from;
        CARRY_CHAIN_INLINE limb operator[](unsigned i) const {
            return sizeof(limb) == 4 ? limb(from[i]) : limb(from[2 * i] | 1ull * from[2 * i + 1] << 32);
        }
    };

    // Reads a built-in integer as limbs, with its sign extended.
    template <class integer> struct extended {
        integer value;
        CARRY_CHAIN_INLINE limb operator[](unsigned i) const {
            return i * sizeof(limb) < sizeof(integer) ? limb(value >> 8 * sizeof(limb) * i % (8 * sizeof(integer))) : limb(0) - is_negative(value);
        }
    };

    // What one lane holds of `count` limbs: its part of each of `blocks` blocks, and then all that is above those.
    template <unsigned count, unsigned blocks>
    using share = limbs<blocks * part + (count > blocks * lanes * part ? count - blocks * lanes * part : 0)>;

    // This lane's share of anything that has subscripts.
    template <unsigned count = all::limbs, unsigned blocks = 1, class source>
    CARRY_CHAIN_INLINE static share<count, blocks> deal(const source& from) {
        share<count, blocks> own;
        CARRY_CHAIN_UNROLL
        for (unsigned i = 0; i < sizeof(own) / sizeof(limb); i++) {
            const unsigned place = i / part < blocks ? (i / part * lanes + lane()) * part + i % part : i + blocks * part * (lanes - 1);
            own.at[i] = place < count ? limb(from[place]) : 0;
        }
        return own;
    }

    // The same for what a user gives: an array of limbs, a pointer to the first, or a declared integer.
    template <unsigned count = all::limbs, unsigned blocks = 1, class source>
    CARRY_CHAIN_INLINE static share<count, blocks> take(const source& from) { return take<count, blocks>(from, 0); }

    // Writes a number of N limbs to any of those. Once it returns, every lane of the group can read all of it.
    template <class destination> CARRY_CHAIN_INLINE static void put(destination& to, const own_type& own) { put(to, own, 0); }

    // Gives each lane all of a number, in memory of its own.
    template <class destination> CARRY_CHAIN_INLINE static void gather(destination& to, const own_type& own) {
        CARRY_CHAIN_PRAGMA("unroll 1")
        for (unsigned source = 0; source < lanes; source++) {
            CARRY_CHAIN_UNROLL
            for (unsigned i = 0; i < part; i++) {
                const limb received = of_lane(own[i], source);
                if (source * part + i < all::limbs) to[source * part + i] = received;
            }
        }
    }

    // The `x` that a lane of this group has.
    CARRY_CHAIN_INLINE static limb of_lane(limb x, unsigned source) {
        const unsigned long long wide = x;
        return sizeof(limb) == 4 ? shuffle(unsigned(x), source) : limb(shuffle(unsigned(x), source) | 1ull * shuffle(unsigned(wide >> 32), source) << 32);
    }

  private:
    CARRY_CHAIN_INLINE static unsigned lane() { return lane_in_warp() % lanes; }
    // The lanes that make each call together. If a value is short, each of them holds all of it.
    CARRY_CHAIN_INLINE static unsigned members() { return ~0u >> (32 - all::declared_lanes) << (lane_in_warp() & (32 - all::declared_lanes)); }

    CARRY_CHAIN_INLINE static unsigned shuffle(unsigned word, unsigned source) {
#ifdef __CUDA_ARCH__
        if (lanes > 1) asm volatile("shfl.sync.idx.b32 %0, %0, %1, %2, %3;" : "+r"(word) : "r"(source), "n"((32 - lanes) << 8 | 31), "r"(members()));
#endif
        (void)source;
        return word;
    }

    // Waits for the rest of the group, and then sees what it has written.
    CARRY_CHAIN_INLINE static void wait() {
#ifdef __CUDA_ARCH__
        if (all::declared_lanes > 1) asm volatile("bar.warp.sync %0;" : : "r"(members()) : "memory");
#endif
    }

    // Whether it is in a variable of this thread's, which the other lanes cannot write their parts to.
    CARRY_CHAIN_INLINE static bool is_private(const void* pointer) {
        unsigned is_local = 1;
#ifdef __CUDA_ARCH__
        asm("{ .reg .pred local; isspacep.local local, %1; selp.u32 %0, 1, 0, local; }" : "=r"(is_local) : "l"(pointer));
#endif
        (void)pointer;
        return is_local != 0;
    }

    template <class array, unsigned count> CARRY_CHAIN_INLINE static void check_array() {
        typedef decltype(some<array>()[0]) element;
        static_assert(sizeof(element) == sizeof(limb) && sizeof(~some<element>()) != 0 && has_size<array&>(count * sizeof(limb)),
                      "this is not an array of the right count and size of limbs, or a pointer to the first");
    }

    template <class other, unsigned count> CARRY_CHAIN_INLINE static void check_declared() {
        static_assert(other::formulas::is_integer && other::formulas::limbs == count && sizeof(typename other::limb_type) == sizeof(limb),
                      "this is not an integer of the right count and size of limbs");
    }

    // The overloads that take an `int` are preferred.
    template <unsigned count, unsigned blocks, class source>
    CARRY_CHAIN_INLINE static share<count, blocks> take(const source& from, long) {
        check_array<const source, count>();
        return deal<count, blocks>(from);
    }
    template <unsigned count, unsigned blocks, class source, typename only_if<source::formulas::is_grouped>::result = 0>
    CARRY_CHAIN_INLINE static share<count, blocks> take(const source& from, int) {
        check_declared<source, count>();
        static_assert(lanes == 1 || source::formulas::lanes == 1 || source::formulas::lanes == lanes, "these types have different 'lanes'");
        share<count, blocks> own;
        if (source::formulas::lanes == lanes && count == all::limbs) {
            CARRY_CHAIN_UNROLL
            for (unsigned i = 0; i < sizeof(own) / sizeof(limb); i++) own.at[i] = from[i];
        } else {
            const auto whole = from.gathered();
            own = deal<count, blocks>(joined<decltype(whole)>{whole});
        }
        return own;
    }

    template <class destination> CARRY_CHAIN_INLINE static void put(destination& to, const own_type& own, long) {
        check_array<destination, all::limbs>();
        wait();
        if (lanes == 1 || is_private(&to[0])) {
            gather(to, own);
        } else {
            CARRY_CHAIN_UNROLL
            for (unsigned i = 0; i < part; i++)
                if (lane() * part + i < all::limbs) to[lane() * part + i] = own[i];
        }
        wait();
    }
    template <class destination, typename only_if<destination::formulas::is_grouped>::result = 0>
    CARRY_CHAIN_INLINE static void put(destination& to, const own_type& own, int) {
        check_declared<destination, all::limbs>();
        static_assert(destination::formulas::lanes == lanes, "these types have different 'lanes'");
        CARRY_CHAIN_UNROLL
        for (unsigned i = 0; i < part; i++) to[i] = own[i];
    }
};

// A type with a run-time modulus or with `lanes`. `base` has its operations.
template <class self, class all, class base> struct grouped_type : base {
    typedef all formulas;
    typedef typename all::limb_type limb_type;
    typedef limb_type raw_type[all::limbs];
    // The bits of a constant modulus or else of the limbs, the characters that to_decimal may write, and K.
    enum : unsigned { bits = all::bits, digits = all::digits, lanes = all::declared_lanes };

    // The limbs that this lane holds, as they are stored.
    CARRY_CHAIN_INLINE limb_type& operator[](unsigned i) { return own[i]; }
    CARRY_CHAIN_INLINE const limb_type& operator[](unsigned i) const { return own[i]; }
    CARRY_CHAIN_INLINE const limb_type (&raw() const)[all::part] {
        static_assert(all::declared_lanes == 1, "a lane does not have all the limbs: use 'store'");
        return own;
    }

    // Writes the limbs as they are stored.
    template <class limbs_type> CARRY_CHAIN_INLINE void store(limbs_type&& stored) const { group<all>::put(stored, own); }

    // These give the plain value, fully reduced.
    template <class limbs_type> CARRY_CHAIN_INLINE void to_limbs(limbs_type&& plain) const { this->decoded().store(plain); }
    template <class bytes_type> CARRY_CHAIN_INLINE void to_le_bytes(bytes_type&& bytes) const { write_bytes(bytes, false); }
    template <class bytes_type> CARRY_CHAIN_INLINE void to_be_bytes(bytes_type&& bytes) const { write_bytes(bytes, true); }
    CARRY_CHAIN_INLINE unsigned low_word() const { return unsigned(group<all>::of_lane(this->decoded()[0], 0)); }
    CARRY_CHAIN_INLINE const char* to_decimal(char (&text)[digits]) const {
        return detail::write_decimal(detail::split_declared(this->decoded()), text + digits - 1);
    }

    // All the words that are stored, in every lane.
    CARRY_CHAIN_INLINE words<all::limbs * sizeof(limb_type) / 4> gathered() const {
        raw_type whole;
        group<all>::gather(whole, own);
        words<length> result;
        for (unsigned i = 0; i < length; i++) result.at[i] = word_of(whole, all::limbs, i);
        return result;
    }

  protected:
    static constexpr unsigned length = all::limbs * sizeof(limb_type) / 4;
    typedef typename group<all>::template share<all::limbs, 1> share;

    CARRY_CHAIN_INLINE void hold(const share& given) {
        CARRY_CHAIN_UNROLL
        for (unsigned i = 0; i < all::part; i++) own[i] = given[i];
    }

    template <class source> CARRY_CHAIN_INLINE static share share_of_words(const source& whole) {
        return group<all>::deal(typename group<all>::template joined<source>{whole});
    }

    template <class integer> CARRY_CHAIN_INLINE static share share_of_integer(integer value) {
        return group<all>::deal(typename group<all>::template extended<integer>{value});
    }

    template <class bytes_type> CARRY_CHAIN_INLINE static share share_of_bytes(const bytes_type& bytes, bool is_reversed) {
        check_bytes<const bytes_type>();
        words<length> whole = {};
        for (unsigned i = 0; i < 4 * length; i++)
            whole.at[i / 4] |= unsigned(static_cast<unsigned char>(bytes[is_reversed ? 4 * length - 1 - i : i])) << i % 4 * 8;
        return share_of_words(whole);
    }

  private:
    template <class bytes_type> CARRY_CHAIN_INLINE static void check_bytes() {
        static_assert(sizeof(some<bytes_type>()[0]) == 1 && has_size<bytes_type&>(4 * length),
                      "this is not an array of the type's bytes, or a pointer to the first");
    }

    template <class bytes_type> CARRY_CHAIN_INLINE void write_bytes(bytes_type& bytes, bool is_reversed) const {
        check_bytes<bytes_type>();
        const words<length> whole = this->decoded().gathered();
        for (unsigned i = 0; i < 4 * length; i++)
            bytes[is_reversed ? 4 * length - 1 - i : i] = static_cast<unsigned char>(whole[i / 4] >> i % 4 * 8);
    }

    limb_type own[all::part];
};
