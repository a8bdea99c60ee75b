#include "support/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/random.h"
#include "support/allocations.h"

typedef struct deferred {
    void (*release)(void *);
    void *object;
    struct deferred *next;
} deferred;

static weyl_scratch memory;
static deferred *pending;
static uint64_t draws;
static char current_case[256];

int start_test(void **state) {
    (void)state;
    draws = 0;
    current_case[0] = '\0';
    return 0;
}

int end_test(void **state) {
    (void)state;
    stop_failing_allocations();
    release_all();
    return 0;
}

void *take(int64_t count, size_t size) {
    void *start = weyl_alloc_zeros(&memory, count, 1, size);
    if (!start)
        abort();
    return start;
}

void defer(void (*release)(void *), void *object) {
    deferred *entry = take(1, sizeof *entry);
    *entry = (deferred){release, object, pending};
    pending = entry;
}

void release_all(void) {
    for (; pending; pending = pending->next)
        pending->release(pending->object);
    weyl_release(&memory);
}

uint64_t next_seed(void) {
    return weyl_random_bits(1912, draws++);
}

void describe_case(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(current_case, sizeof current_case, format, arguments);
    va_end(arguments);
}

void check_range(double value, double low, double high, const char *what, const char *file,
                 int line) {
    if (value >= low && value <= high)
        return;
    print_error("%s is %.12g, outside [%.12g, %.12g] (%s)\n", what, value, low, high, current_case);
    _fail(file, line);
}

void check_close(double value, double expected, double absolute, double relative, const char *what,
                 const char *file, int line) {
    const double tolerance = absolute + relative * fabs(expected);
    check_range(value, expected - tolerance, expected + tolerance, what, file, line);
}

void check_mentions(const char *text, const char *part, const char *file, int line) {
    for (const char *at = text; *at; at++)
        if (strncasecmp(at, part, strlen(part)) == 0)
            return;
    print_error("\"%s\" does not mention \"%s\" (%s)\n", text, part, current_case);
    _fail(file, line);
}
