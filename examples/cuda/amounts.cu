// Sums signed amounts with 18 decimal places exactly, as I256, with Thrust: on the host and, if there
// is one, on the GPU. Each sum is checked against addition by columns of decimal digits.

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

#include <cstdio>
#include <random>
#include <string>
#include <vector>

carry_chain!< struct I256 over 8 limbs, signed >;

// An amount is a whole number of 10^-18. A million of these, of up to 50 digits, cannot overflow.
const int PLACES = 18, DIGITS = 50, COUNT = 1 << 18;

// Text such as "-12.5", with at most PLACES decimals.
static I256 parse(const std::string& text) {
    const size_t point = text.find('.');
    std::string decimals = point == text.npos ? "" : text.substr(point + 1);
    decimals.resize(PLACES, '0');
    return I256::parse((text.substr(0, point) + decimals).c_str());
}

static std::string with_point(bool is_negative, std::string digits) {
    digits.erase(0, digits.find_first_not_of('0'));
    if (digits.size() <= PLACES)
        digits.insert(0, PLACES + 1 - digits.size(), '0');
    return (is_negative ? "-" : "") + digits.insert(digits.size() - PLACES, ".");
}

static std::string show(const I256& amount) {
    char digits[I256::digits];
    return with_point(amount < 0, amount.abs().to_decimal(digits));
}

// Random amounts, and their sum by columns.
struct Ledger {
    std::vector<std::string> amounts;
    long long columns[DIGITS + 8] = {};

    Ledger() {
        std::mt19937 random(1);
        for (int row = 0; row < COUNT; row++) {
            const int sign = random() % 3 ? -1 : 1;
            std::string digits;
            for (int column = random() % DIGITS; column >= 0; column--) {
                const int digit = random() % 10;
                columns[column] += sign * digit;
                digits += char('0' + digit);
            }
            amounts.push_back(with_point(sign < 0, digits));
        }
    }

    // A borrow out of the top column means that the sum is negative, so it is done again negated.
    std::string sum(int sign = 1) const {
        std::string digits;
        long long carry = 0;
        for (const long long column : columns) {
            const long long total = carry + sign * column, digit = (total % 10 + 10) % 10;
            digits.insert(0, 1, char('0' + digit));
            carry = (total - digit) / 10;
        }
        return carry < 0 ? sum(-1) : with_point(sign < 0, digits);
    }
};

static bool check(const char* where, const I256& sum, const Ledger& ledger) {
    const bool is_right = show(sum) == ledger.sum();
    printf("%s: the sum of %d amounts is %s: %s\n", where, COUNT, is_right ? "right" : "WRONG", show(sum).c_str());
    return is_right;
}

int main() {
    const Ledger ledger;
    std::vector<I256> amounts;
    for (const std::string& text : ledger.amounts)
        amounts.push_back(parse(text));
    if (!check("host", thrust::reduce(thrust::host, amounts.begin(), amounts.end()), ledger))
        return 1;

    if (const cudaError_t error = cudaFree(nullptr)) {
        printf("GPU: skipped: %s\n", cudaGetErrorString(error));
        return 0;
    }
    const thrust::device_vector<I256> on_gpu = amounts;
    return !check("GPU", thrust::reduce(on_gpu.begin(), on_gpu.end()), ledger);
}
