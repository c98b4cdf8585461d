// Prints the nanoseconds of a product of the type F on the host, and the last product. What comes before
// declares F, and defines ROUNDS and TRIALS.

#include <algorithm>
#include <chrono>
#include <cstdio>

int main(int count, char**) {
    // `count` is 1, which the compiler cannot know.
    F x = 2 + count, y = 4 + count;
    double least = 1e9;
    for (int trial = 0; trial < TRIALS; trial++) {
        const auto start = std::chrono::steady_clock::now();
        for (int round = 0; round < ROUNDS; round++) {
            x *= y;
            y *= x;
        }
        const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
        least = std::min(least, time.count() / (2 * ROUNDS));
    }
    char digits[F::digits];
    std::printf("%f %s\n", least, y.to_decimal(digits));
}
