// sppark's templates behind the parameters of `emit cuda`. What comes before declares the constants.

#include <ff/mont_t.cuh>

#include <ec/xyzz_t.hpp>

typedef mont_t<BITS, MODULUS, FACTOR, R_SQUARED, ONE, LEFT_ALIGNED> field;
typedef const unsigned* operand;

static __device__ __forceinline__ void multiply(unsigned* product, operand a, operand b) {
    (field(a) * field(b)).store(product);
}

static __device__ __forceinline__ void square(unsigned* product, operand a) {
    field(a).sqr().store(product);
}

// As shipped, with its tests for the point at infinity and for doubling.
static __device__ __forceinline__ void add_point(unsigned* x3, unsigned* y3, unsigned* zz3, unsigned* zzz3, operand x2,
                                                 operand zz, operand x, operand y2, operand zzz, operand y) {
    xyzz_t<field> sum;
    field* coordinates = reinterpret_cast<field*>(&sum);
    coordinates[0] = field(x), coordinates[1] = field(y), coordinates[2] = field(zzz), coordinates[3] = field(zz);
    sum.add(xyzz_t<field>::affine_t(field(x2), field(y2)));
    coordinates[0].store(x3), coordinates[1].store(y3), coordinates[2].store(zzz3), coordinates[3].store(zz3);
}

// Our spec has no such tests, so sppark's arithmetic also gets a turn without them.
static __device__ __forceinline__ void add_point_unchecked(unsigned* x3, unsigned* y3, unsigned* zz3, unsigned* zzz3,
                                                           operand x2, operand zz, operand x, operand y2, operand zzz,
                                                           operand y) {
    const field r = field(y2) * field(zzz) - field(y), p = field(x2) * field(zz) - field(x);
    const field pp = sqr(p), ppp = p * pp;
    const field new_zz = field(zz) * pp, new_zzz = field(zzz) * ppp, q = pp * field(x);
    const field new_x = sqr(r) - ppp - q - q;
    const field new_y = (q - new_x) * r - field(y) * ppp;
    new_x.store(x3), new_y.store(y3), new_zz.store(zz3), new_zzz.store(zzz3);
}
