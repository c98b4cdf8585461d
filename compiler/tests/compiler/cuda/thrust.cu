// Reduces, scans and sorts declared types on the side that the argument names.

#include <cub/block/block_reduce.cuh>
#include <stdio.h>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

carry_chain!< struct I192 over 6 limbs, signed >;
carry_chain!< struct Gold mod goldilocks::Fq over 2 limbs, montgomery >;

template <class T> void print(const T& value) {
    char text[T::digits];
    printf("%s\n", value.to_decimal(text));
}

__global__ void block_sum(Gold* values) {
    __shared__ cub::BlockReduce<Gold, 128>::TempStorage storage;
    const Gold sum = cub::BlockReduce<Gold, 128>(storage).Sum(values[threadIdx.x]);
    if (threadIdx.x == 0) values[0] = sum;
}

template <class Integers, class Residues> void run(Integers integers, Residues residues) {
    print<I192>(thrust::reduce(integers.begin(), integers.end()));
    thrust::sort(integers.begin(), integers.end());
    print<I192>(integers[1]);
    thrust::inclusive_scan(residues.begin(), residues.end(), residues.begin(), thrust::multiplies<Gold>());
    print<Gold>(residues[999]);
}

int main(int, char** arguments) {
    thrust::host_vector<I192> integers;
    thrust::host_vector<Gold> residues;
    for (int i = 0; i < 1000; i++) integers.push_back(I192(i * 7919 % 1000 - 600) << 100), residues.push_back(i + 1);
    if (arguments[1][0] == 'h') {
        run(integers, residues);
        print(thrust::reduce(residues.begin(), residues.begin() + 128));
        return 0;
    }
    thrust::device_vector<Gold> on_device = residues;
    run(thrust::device_vector<I192>(integers), on_device);
    block_sum<<<1, 128>>>(on_device.data().get());
    print<Gold>(on_device[0]);
}
