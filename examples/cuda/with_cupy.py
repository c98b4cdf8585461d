"""Multiplies in BN254's base field with CuPy, and checks against Python's integers.

Needs the package carry_chain, CuPy and a GPU: `python3 with_cupy.py`
"""

import random

import carry_chain as cc
import cupy

SOURCE = """
carry_chain!< struct Fq mod bn254::Base over 8 limbs >;

extern "C" __global__ void multiply(Fq* d, const Fq* a, const Fq* b) {
    const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
    d[row] = a[row] * b[row];
}
"""
MODULUS = 0x30644E72E131A029B85045B68181585D97816A916871CA8D3C208C16D87CFD47
BLOCKS, THREADS = 32, 128


def main() -> None:
    multiply = cupy.RawKernel(cc.expand(SOURCE), "multiply")
    rows = range(BLOCKS * THREADS)
    a, b = ([random.randrange(MODULUS) for _ in rows] for _ in range(2))
    operands = [cupy.asarray(cc.to_limbs(numbers, 8)) for numbers in (a, b)]
    products = cupy.empty_like(operands[0])
    multiply((BLOCKS,), (THREADS,), (products, *operands))
    if cc.to_ints(products) != [a[row] * b[row] % MODULUS for row in rows]:
        raise SystemExit("the GPU disagrees with Python")
    print(f"{len(rows)} products agree with Python")


if __name__ == "__main__":
    main()
