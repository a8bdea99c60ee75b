// cmocka, with memory that lasts for one test and assertions on real numbers.
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/matrix.h"
#include "weyl/weyl.h"

/// Defines a test. It starts with the same random state whichever tests ran before it.
#define TEST(name) static void name(void **state __attribute__((unused)))
#define CASE(name) cmocka_unit_test_setup_teardown(name, start_test, end_test)
#define RUN_TESTS(...)                                                                             \
    int main(void) {                                                                               \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }
int start_test(void **state);
int end_test(void **state);

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/// Zeroed memory. Like every matrix and result from the support code, it lasts until `release_all`.
void *take(int64_t count, size_t size);
/// Calls `release(object)` at the next `release_all`.
void defer(void (*release)(void *), void *object);
/// Runs when a test ends. Call it in a loop over many draws, too.
void release_all(void);

/// The next output of the test's random number generator.
uint64_t next_seed(void);

/// Names the input at hand, for the message of a failing assertion.
void describe_case(const char *format, ...) __attribute__((format(printf, 1, 2)));

/// NaN fails each of these.
#define assert_within(value, low, high) check_range(value, low, high, #value, __FILE__, __LINE__)
#define assert_at_most(value, limit) assert_within(value, -INFINITY, limit)
#define assert_close(value, expected, tolerance)                                                   \
    check_close(value, expected, tolerance, 0, #value, __FILE__, __LINE__)
#define assert_relative(value, expected, tolerance)                                                \
    check_close(value, expected, 0, tolerance, #value, __FILE__, __LINE__)
/// For integers, enumerations and truth values.
#define assert_same(value, expected)                                                               \
    check_close((double)(value), (double)(expected), 0, 0, #value, __FILE__, __LINE__)
#define assert_mentions(text, part) check_mentions(text, part, __FILE__, __LINE__)

void check_range(double value, double low, double high, const char *what, const char *file,
                 int line);
void check_close(double value, double expected, double absolute, double relative, const char *what,
                 const char *file, int line);
void check_mentions(const char *text, const char *part, const char *file, int line);
