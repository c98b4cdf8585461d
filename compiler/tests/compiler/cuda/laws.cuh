template <class T> __host__ __device__ T load(const unsigned* in) {
    T value;
    for (unsigned i = 0; i < sizeof(T); i++) reinterpret_cast<unsigned char*>(&value)[i] = (unsigned char)(in[i / 4] >> i % 4 * 8);
    return value;
}
template <class T> __host__ __device__ void put(unsigned*& out, const T& value) {
    const unsigned char* bytes = reinterpret_cast<const unsigned char*>(&value);
    for (unsigned i = 0; i < sizeof(T); i += 4) *out++ = bytes[i] | bytes[i + 1] << 8 | bytes[i + 2] << 16 | unsigned(bytes[i + 3]) << 24;
}
template <class T> __host__ __device__ T through_limbs(const T& value) {
    typename T::raw_type limbs;
    T back;
    value.to_limbs(limbs);
    return T::from_limbs(back, limbs) ? back : T::one();
}

// Bytes in the shape of the limbs.
template <class limbs> struct bytes_like { typedef unsigned char type[sizeof(limbs)]; };
template <class limb, unsigned D, unsigned N> struct bytes_like<limb[D][N]> { typedef unsigned char type[D][N * sizeof(limb)]; };

template <class T> __host__ __device__ T through_bytes(const T& value) {
    typename bytes_like<typename T::raw_type>::type bytes;
    T little, big;
    value.to_le_bytes(bytes);
    const bool is_read = T::from_le_bytes(little, bytes);
    little.to_be_bytes(bytes);
    return is_read && T::from_be_bytes(big, bytes) ? big : T::one();
}
template <class T> __host__ __device__ T through_decimal(const T& value) {
    char text[T::digits];
    T back;
    return T::parse(back, value.to_decimal(text)) ? back : T::one();
}
template <class T> __host__ __device__ T long_power(const T& value) {
    const unsigned exponent[5] = {3, 0x80000001, 0, 5, 0};
    return value.pow(exponent);
}
