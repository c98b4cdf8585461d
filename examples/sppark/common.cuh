// What msm.cu and ntt.cu share: the choice of types, random input and the clock.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <string>
#include <vector>

// The build names sppark's own header, or an expanded adapter. Nothing else differs.
#include FIELDS

// Random elements whose top three bits are clear, which puts them below the modulus of every field here.
template <class Field> std::vector<Field> random_elements(size_t count) {
    constexpr size_t n = sizeof(Field) / 4;
    std::mt19937 random(1);
    std::vector<uint32_t> words(count * n);
    for (size_t i = 0; i < words.size(); i++)
        words[i] = i % n == n - 1 ? random() >> 3 : random();
    std::vector<Field> elements(count);
    memcpy(static_cast<void*>(elements.data()), words.data(), 4 * words.size());
    return elements;
}

// Makes random scalars like a prover's witness: 40% zeros, 25% ones, 15% bytes, 10% words, and 10% as they were.
template <class Field> void skew(std::vector<Field>& scalars) {
    std::mt19937 random(2);
    for (Field& scalar : scalars) {
        const unsigned percent = random() % 100;
        if (percent >= 90)
            continue;
        const uint32_t value = percent < 40 ? 0 : percent < 65 ? 1 : percent < 80 ? random() % 256 : random();
        scalar = scalar - scalar;
        Field weight = Field::one();
        for (uint32_t bits = value; bits; bits >>= 1, weight = weight + weight)
            if (bits & 1)
                scalar = scalar + weight;
    }
}

// The median milliseconds of `work`, which waits for the GPU. Its first runs only warm up.
template <class Work> double milliseconds(int repeats, Work work) {
    std::vector<double> times;
    for (int run = -3; run < repeats; run++) {
        const auto start = std::chrono::steady_clock::now();
        work();
        if (run >= 0)
            times.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

// Prints the time and a hash (FNV-1a) of the answer, for comparing two builds, and gives the exit status.
inline int report(double time, const void* answer, size_t bytes, bool is_right) {
    unsigned long long hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ static_cast<const unsigned char*>(answer)[i]) * 0x100000001b3;
    printf("%.4f ms, answer %016llx\n", time, hash);
    if (!is_right)
        fprintf(stderr, "the answer is wrong\n");
    return !is_right;
}
