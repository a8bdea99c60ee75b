// Each allocation of each route fails in turn, and each poll cancels in turn: a status, a message
// and no leak. One whose failure would pass through no new call is left out, unless the variable
// WEYL_EXHAUSTIVE is set.

#include "routes.h"
#include "support/allocations.h"
#include "support/call_paths.h"

static bool exhaustive, interrupted;
static int64_t chances, tried; // In this call of a route, and in its earlier ones.

static bool is_next(void) {
    if (++chances <= tried)
        return false;
    tried = chances;
    interrupted = exhaustive || is_new_call_path();
    return interrupted;
}

static bool report(void *context, const char *stage, double fraction) {
    (void)context;
    assert_same(interrupted, false);
    assert_same(stage[0] != '\0', true);
    assert_within(isnan(fraction) ? 0 : fraction, 0, 1);
    return !is_next();
}

static void interrupt_each(weyl_status expected, const char *word) {
    exhaustive = is_exhaustive();
    forget_call_paths();
    int64_t total = 0;
    for (const route *r = first_route(); r; r = next_route(r)) {
        const int64_t held = live_allocations();
        tried = 0;
        uint64_t recovered = 0;
        do {
            describe_case("%s", r->name);
            attempt a = {.run = {1, .progress = expected == WEYL_ERR_CANCELLED ? report : NULL}};
            chances = 0;
            interrupted = false;
            fail_allocation_when(expected == WEYL_ERR_MEMORY ? is_next : NULL);
            const weyl_status status = r->function(r->inputs, &a);
            stop_failing_allocations();
            describe_case("%s, chance %" PRId64 ": %s", r->name, tried, a.error.message);
            if (status == WEYL_OK) { // Doing without memory is fine, if the result is the same.
                assert_same(interrupted && expected != WEYL_ERR_MEMORY, false);
                assert_same(recovered && a.digest != recovered, false);
                recovered = a.digest;
            } else {
                assert_same(status, interrupted ? expected : WEYL_OK);
                assert_mentions(a.error.message, word);
            }
            assert_same(live_allocations(), held);
            total += interrupted;
        } while (interrupted);
    }
    print_message("%" PRId64 " interruptions\n", total);
    assert_true(total > 100);
}

TEST(any_allocation_may_fail) {
    interrupt_each(WEYL_ERR_MEMORY, "memory");
}

TEST(any_poll_may_cancel) {
    interrupt_each(WEYL_ERR_CANCELLED, "cancelled");
}

RUN_TESTS(CASE(any_allocation_may_fail), CASE(any_poll_may_cancel))
