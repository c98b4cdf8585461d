// Subtracts 128-bit numbers that are held in uint4s, on the host and, if there is one, on the GPU.

#include <cstdio>

typedef unsigned __int128 u128;

__host__ __device__ bool subtract(uint4& d, uint4 a, uint4 b) {
    bool borrow;
    carry_chain!< d, borrow = a - b over 4 limbs, carry_out,
        d = [d.x, d.y, d.z, d.w], a = [a.x, a.y, a.z, a.w], b = [b.x, b.y, b.z, b.w] >;
    return borrow;
}

struct Row {
    uint4 a, b, d;
    bool borrow;
};

// Every pair of numbers whose limbs are 0 or all ones.
const int ROWS = 256;

__global__ void subtract_rows(Row* rows) {
    Row& row = rows[threadIdx.x];
    row.borrow = subtract(row.d, row.a, row.b);
}

static uint4 limbs(int bits) {
    return {0u - (bits & 1), 0u - (bits >> 1 & 1), 0u - (bits >> 2 & 1), 0u - (bits >> 3 & 1)};
}

static u128 number(uint4 x) { return u128(x.w) << 96 | u128(x.z) << 64 | u128(x.y) << 32 | x.x; }

static void fill(Row* rows) {
    for (int i = 0; i < ROWS; i++)
        rows[i] = {limbs(i), limbs(i >> 4), {}, false};
}

static bool check(const char* where, const Row* rows) {
    int right = 0;
    for (int i = 0; i < ROWS; i++) {
        const u128 a = number(rows[i].a), b = number(rows[i].b);
        right += number(rows[i].d) == a - b && rows[i].borrow == (a < b);
    }
    printf("%s: %d of %d right\n", where, right, ROWS);
    return right == ROWS;
}

int main() {
    static Row rows[ROWS];
    fill(rows);
    for (Row& row : rows)
        row.borrow = subtract(row.d, row.a, row.b);
    if (!check("host", rows))
        return 1;

    Row* managed;
    if (const cudaError_t error = cudaMallocManaged(&managed, sizeof(rows))) {
        printf("GPU: skipped: %s\n", cudaGetErrorString(error));
        return 0;
    }
    fill(managed);
    subtract_rows<<<1, ROWS>>>(managed);
    return cudaDeviceSynchronize() != cudaSuccess || !check("GPU", managed);
}
