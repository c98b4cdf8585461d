// Times CUB on our own 256-bit integers, already on the GPU: `cub LOG_ROWS` for a running sum, and
// `cub LOG_ROWS LOG_GROUPS [skewed]` for a sum by key. It checks the answer on the host.

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/sequence.h>

#include <algorithm>
#include <cstdio>
#include <random>
#include <vector>

carry_chain!< struct U256 over 8 limbs >;

template <class T> static T* raw(thrust::device_vector<T>& vector) { return thrust::raw_pointer_cast(vector.data()); }

// The median milliseconds of `work`, by device events.
template <class Work> static float milliseconds(Work work) {
    std::vector<cudaEvent_t> events(12);
    for (cudaEvent_t& event : events) {
        cudaEventCreate(&event);
        work();
        cudaEventRecord(event);
    }
    cudaDeviceSynchronize();
    std::vector<float> times(events.size() - 1);
    for (size_t i = 0; i < times.size(); i++)
        cudaEventElapsedTime(&times[i], events[i], events[i + 1]);
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

static int report(float time, bool is_right) {
    printf("%.4f ms, answer %s\n", time, is_right ? "right" : "wrong");
    return !is_right;
}

static int scan(const thrust::host_vector<U256>& values, thrust::device_vector<char>& room) {
    thrust::device_vector<U256> input = values, output(values.size());
    size_t bytes = room.size();
    const float time = milliseconds([&] {
        cub::DeviceScan::InclusiveSum(raw(room), bytes, raw(input), raw(output), int(values.size()));
    });
    const thrust::host_vector<U256> sums = output;
    bool is_right = sums[0] == values[0];
    for (size_t row = 1; row < values.size(); row++)
        is_right &= sums[row] == sums[row - 1] + values[row];
    return report(time, is_right);
}

// Sorts the rows' numbers by only the bits that keys have, and gathers the values as it adds them.
static int sum_by_key(const thrust::host_vector<U256>& values, int log_groups, bool is_skewed, thrust::device_vector<char>& room) {
    const int count = values.size();
    std::mt19937 random(2);
    thrust::host_vector<unsigned> keys(count);
    std::vector<U256> wanted(size_t(1) << log_groups);
    for (int row = 0; row < count; row++) {
        keys[row] = is_skewed && random() % 10 ? 0 : random() % wanted.size();
        wanted[keys[row]] += values[row];
    }
    thrust::device_vector<U256> input = values, sums(wanted.size());
    thrust::device_vector<unsigned> unsorted = keys, sorted(count), rows(count), order(count), seen(wanted.size()), runs(1);
    thrust::sequence(rows.begin(), rows.end());
    size_t bytes = room.size();
    const float time = milliseconds([&] {
        cub::DeviceRadixSort::SortPairs(raw(room), bytes, raw(unsorted), raw(sorted), raw(rows), raw(order), count, 0, log_groups);
        const auto gathered = thrust::make_permutation_iterator(raw(input), raw(order));
        cub::DeviceReduce::ReduceByKey(raw(room), bytes, raw(sorted), raw(seen), gathered, raw(sums), raw(runs), thrust::plus<U256>(), count);
    });
    const thrust::host_vector<U256> run_sums = sums;
    const thrust::host_vector<unsigned> run_keys = seen;
    std::vector<U256> found(wanted.size());
    for (unsigned run = runs[0]; run--;)
        found[run_keys[run]] = run_sums[run];
    return report(time, found == wanted);
}

int main(int argc, char** argv) {
    thrust::host_vector<U256> values(size_t(1) << atoi(argv[1]));
    std::mt19937 random(1);
    for (size_t row = 0; row < values.size(); row++)
        for (int limb = 0; limb < 8; limb++)
            values[row][limb] = random();
    thrust::device_vector<char> room(32 * values.size() + (1 << 20));
    return argc == 2 ? scan(values, room) : sum_by_key(values, atoi(argv[2]), argc > 3, room);
}
