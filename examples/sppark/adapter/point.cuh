// Puts the `fn add_points` of a base field's type into both of sppark's point additions.
// Include this after <ec/xyzz_t.hpp>, once `fp_t` and `Base` are declared.
#pragma once

#ifdef __CUDA_ARCH__

// Adds the point whose y is `other_y` and whose x, scaled by zz, lies `dx` from `x` (madd-2008-s).
static __device__ __forceinline__ void add_points(fp_t& x, fp_t& y, fp_t& zz, fp_t& zzz, const fp_t& dx, const fp_t& other_y) {
    const fp_t dy = other_y * zzz - y;
    Base x3, y3, zz3, zzz3;
    Base::add_points(x3, y3, zz3, zzz3, x.ours(), y.ours(), zz.ours(), zzz.ours(), dx.ours(), dy.ours());
    x = fp_t::of(x3), y = fp_t::of(y3), zz = fp_t::of(zz3), zzz = fp_t::of(zzz3);
}

// Points with the same x are rare, and are left to `uadd`, which is sppark's compact addition.
template <> template <> __device__ __forceinline__ void xyzz_t<fp_t>::add(const affine_t& other, bool subtract) {
    if (other.is_inf())
        return;
    fp_t y = other.Y;
    y.cneg(subtract);
    const fp_t dx = other.X * ZZ - X;
    if (is_inf() || dx.is_zero())
        uadd(affine_t(other.X, y));
    else
        add_points(X, Y, ZZ, ZZZ, dx, y);
}

// The same, with this point first scaled by the other's zz and zzz.
template <> __device__ __forceinline__ void xyzz_t<fp_t>::add(const xyzz_t& other) {
    const fp_t x = X * other.ZZ, dx = other.X * ZZ - x;
    if (is_inf() || other.is_inf() || dx.is_zero())
        return uadd(other);
    X = x, Y *= other.ZZZ;
    add_points(X, Y, ZZ, ZZZ, dx, other.Y);
    ZZ *= other.ZZ, ZZZ *= other.ZZZ;
}

#endif
