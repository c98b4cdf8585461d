#include <cassert>
#include <cstring>
#include <type_traits>

#include "u96.cuh"

carry_chain!< struct Gold mod goldilocks::Fq over 2 limbs, montgomery {
    fn cross(a, b, c, d) = a * b - c * d;
    fn butterfly(a, b) = (a + b, a - b);
    fn swapped(s: [_; 2]) = [s[1], s[0]];
    fn is_zero(a) = a == 1;
} >;
carry_chain!< struct Complex mod 103 over 1 limb, adjoin i.pow(2) = -1 { fn scale(a, k: base) = a * k; } >;
carry_chain!< struct I128 over 2 u64 limbs, signed >;

static_assert(std::is_trivially_copyable<Gold>::value && sizeof(Gold) == 8 && alignof(Gold) == 8, "");
static_assert(sizeof(U96) == 12 && alignof(U96) == 4 && alignof(I128) == 16, "");
static_assert(Gold::bits == 64 && U96::bits == 96, "");

void field() {
    Gold x = 6, y;
    x += 4u;
    x -= -2ll;
    x *= Gold(3ull);
    assert(x == 36 && x.half() != 36 && Gold() == Gold::zero() && Gold::is_zero(Gold::one()));
    assert(x.sqrt().square() * x.inv() == 1 && Gold::cross(x, x, x, -x) == 2 * x * x);

    unsigned limbs[2], three[3] = {3, 0, 0}, modulus[2] = {1, ~0u};
    x.to_limbs(limbs);
    assert(limbs[0] == 36 && Gold::from_limbs(y, limbs) && y == x);
    assert(!Gold::from_limbs(y, modulus) && y == 0);
    assert(Gold::from_raw(x.raw()) == x && Gold::one()[0] == ~0u);
    assert(x.pow(3) == 46656 && x.pow(three) == 46656 && x.pow(U96(3).raw()) == 46656);

    char text[Gold::digits];
    assert(!std::strcmp(x.to_decimal(text), "36"));

    Gold pair[2], swapped[2];
    Gold::butterfly(pair[0], pair[1], x, 1);
    Gold::swapped(swapped, pair);
    assert(swapped[0] == 35 && swapped[1] == 37);
    carry_chain!< y = x * s[0] + 1 mod goldilocks::Fq over 2 limbs, montgomery, s: [_; 2] = swapped >;
    assert(y == 1261);
}

void extension() {
    const unsigned limbs[2][1] = {{0}, {1}}, five[1] = {5};
    const Complex i = Complex::from_raw(limbs);
    assert(i * i == -1 && i.inv() == -i && Complex::scale(i, five)[1][0] == 5);
}

void integers() {
    const unsigned limbs[3] = {100, 0, 0};
    U96 x = U96::from_limbs(limbs), y;
    assert(x / 7 == 14 && x % 7 == 2 && x / 0 == 0 && (x << 64)[2] == 100 && x >> 96u == 0);
    assert(((x & 7) | (x ^ ~x)) == -1 && x.sqrt() == 10 && U96(7).inv() * 7 == 1 && x.pow(2) > x);
    bool overflowed;
    U96::overflowing_add(y, overflowed, x, -x);
    assert(y == 0 && overflowed);
    U96::overflowing_sub(y, overflowed, x, 1);
    assert(y == 99 && !overflowed);
    U96::overflowing_mul(y, overflowed, x, x);
    assert(y == 10000 && !overflowed);

    const I128 z = __int128(-7);
    char text[I128::digits];
    assert(z / 2 == -3 && z.half() == -4 && z.abs() >= 7 && !std::strcmp(z.to_decimal(text), "-7"));

    __int128 ratio, a = -9;
    carry_chain!< ratio = a * b / 2 over i128, b: u64 = 3ull >;
    assert(ratio == -13);
}

int main() {
    field();
    extension();
    integers();
}
