// The fast path for plain decimal numbers, which nearly all cells are.
#pragma once

#include <float.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool weyl_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline const char *weyl_append_digits(const char *at, const char *end, uint64_t *digits) {
    for (; at < end && weyl_is_digit(*at); at++)
        *digits = 10 * *digits + (uint64_t)(*at - '0');
    return at;
}

/// The same, eight bytes at a time and with no branch on the length of a short run.
static inline const char *weyl_append_many_digits(const char *at, const char *end,
                                                  uint64_t *digits) {
    static const uint64_t scales[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    while (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && end - at >= 8) {
        uint64_t word = 0;
        memcpy(&word, at, sizeof word);
        word ^= 0x3030303030303030U;
        const uint64_t others = ((word + 0x7676767676767676U) | word) & 0x8080808080808080U;
        const int count = others ? __builtin_ctzll(others) / 8 : 8;
        word = word << (32 - 4 * count) << (32 - 4 * count); // Zeros lead the digits.
        word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FFU;
        word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFFU;
        *digits = *digits * scales[count] + (uint32_t)(word * 10000 + (word >> 32));
        if (others)
            return at + count;
        at += 8;
    }
    return weyl_append_digits(at, end, digits);
}

/// Rounds digits x 10^exponent correctly, or returns false.
static inline bool weyl_scale_digits(uint64_t digits, int64_t exponent, double *value) {
    static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                  1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (exponent < -22 || exponent > 22 || FLT_EVAL_METHOD != 0)
        return false;
    const double scale = tens[exponent < 0 ? -exponent : exponent];
    if (digits <= 1ULL << 53) { // Both operands are exact, so the result is rounded once.
        *value = exponent < 0 ? (double)(int64_t)digits / scale : (double)(int64_t)digits * scale;
        return true;
    }
#if LDBL_MANT_DIG == 64
    // Exact in 64 bits too. Rounding twice is harmless unless the first lands on a tie.
    const long double wide =
        exponent < 0 ? (long double)digits / scale : (long double)digits * scale;
    uint64_t significand = 0;
    memcpy(&significand, &wide, sizeof significand);
    *value = (double)wide;
    return (significand & 0x7FF) != 0x400;
#else
    return false;
#endif
}

/** Reads the number at `at`, whose decimal mark is `mark`, and returns its end. NULL means only
 * that the general reader must decide. */
__attribute__((always_inline)) static inline const char *
weyl_scan_decimal(const char *at, const char *end, char mark, double *value) {
    enum { MOST_DIGITS = 19, MOST_EXPONENT_DIGITS = 3 };
    static const double signs[] = {1, -1};
    const bool negative = at < end && *at == '-';
    const char *const first = at + negative;
    uint64_t digits = 0;
    at = weyl_append_digits(first, end, &digits);
    int64_t count = at - first;
    int64_t exponent = 0;
    if (at < end && *at == mark) {
        const char *const fraction = at + 1;
        at = weyl_append_many_digits(fraction, end, &digits);
        exponent = fraction - at;
        count -= exponent;
    }
    for (const char *zero = first; count > MOST_DIGITS && (*zero == '0' || *zero == mark); zero++)
        count -= *zero == '0';
    if (count == 0 || count > MOST_DIGITS)
        return NULL;
    if (end - at >= 2 && (*at == 'e' || *at == 'E')) {
        const char *const start = at + 1 + (at[1] == '-' || at[1] == '+');
        const int64_t sign = at[1] == '-' ? -1 : 1;
        uint64_t power = 0;
        at = weyl_append_digits(start, end, &power);
        if (at == start || at - start > MOST_EXPONENT_DIGITS)
            return NULL;
        exponent += sign * (int64_t)power;
    }
    double size = 0;
    if (!weyl_scale_digits(digits, exponent, &size))
        return NULL;
    *value = size * signs[negative];
    return at;
}
