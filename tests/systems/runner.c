#include "cmocka.h"

#include <stdbool.h>

static jmp_buf ended;
static bool failed;

void end_early(const char *file, int line) {
    failed = file != NULL;
    if (failed)
        printf("%s:%d: failed\n", file, line);
    longjmp(ended, 1);
}

static bool passes(const struct CMUnitTest *test) {
    failed = false;
    test->setup(NULL);
    if (setjmp(ended) == 0)
        test->test(NULL);
    else
        printf("%s: %s\n", test->name, failed ? "FAILED" : "skipped");
    test->teardown(NULL);
    return !failed;
}

int run_tests(const struct CMUnitTest *tests, size_t count) {
    int failures = 0;
    for (size_t i = 0; i < count; i++)
        failures += !passes(tests + i);
    return failures > 0;
}
