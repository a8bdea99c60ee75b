// Each route on several threads. `scripts/test races` runs these under ThreadSanitizer.
#include <pthread.h>

#include "hooks.h"
#include "routes.h"
#include "support/allocations.h"

enum { THREADS = 3, CALLERS = 2, SMALL_STACK = 256 << 10 };

typedef struct {
    const route *route;
    attempt attempt;
    weyl_status status;
} call;

static void *make_call(void *context) {
    call *c = context;
    c->status = c->route->function(c->route->inputs, &c->attempt);
    return NULL;
}

static bool count_down(void *polls_left, const char *stage, double fraction) {
    (void)stage;
    (void)fraction;
    return --*(int64_t *)polls_left != 0;
}

static int threads(void) {
    return is_exhaustive() ? 5 : THREADS;
}

/// Every route in the exhaustive form, and otherwise a share of them.
static bool is_drawn(void) {
    return is_exhaustive() || !one_of(6);
}

TEST(parts_share_nothing_even_when_a_job_ends_early) {
    give_each_part_a_thread(true);
    for (const route *r = first_route(); r; r = next_route(r)) {
        if (!is_drawn())
            continue;
        describe_case("%s", r->name);
        const int64_t held = live_allocations();
        int64_t polls_left = 0;
        const call fresh = {
            r, {.run = {threads(), .progress = count_down, .context = &polls_left}}, WEYL_OK};
        call c = fresh;
        const int64_t before = allocations_made();
        make_call(&c);
        assert_same(c.status, WEYL_OK);
        const int64_t allocations = allocations_made() - before;
        const uint64_t digest = c.attempt.digest;
        polls_left = whole_number(1, 1 - polls_left);
        c = fresh;
        make_call(&c);
        assert_same(c.status, polls_left == 0 ? WEYL_ERR_CANCELLED : WEYL_OK);
        polls_left = 0;
        c = fresh;
        fail_allocation_after(whole_number(0, allocations));
        make_call(&c);
        const bool failed = stop_failing_allocations();
        if (c.status != WEYL_OK || c.attempt.digest != digest)
            assert_same(failed && c.status == WEYL_ERR_MEMORY, true);
        assert_same(live_allocations(), held);
    }
}

TEST(calls_at_the_same_time_give_the_same_bits_on_small_stacks) {
    give_each_part_a_thread(false);
    pthread_attr_t small;
    assert_same(pthread_attr_init(&small) | pthread_attr_setstacksize(&small, SMALL_STACK), 0);
    for (const route *r = first_route(); r; r = next_route(r)) {
        if (!is_drawn())
            continue;
        describe_case("%s", r->name);
        call calls[CALLERS];
        pthread_t callers[CALLERS];
        for (int i = 0; i < CALLERS; i++) {
            calls[i] = (call){r, {.run = {.threads = threads() - 1}}, WEYL_OK};
            assert_same(pthread_create(&callers[i], &small, make_call, &calls[i]), 0);
        }
        for (int i = 0; i < CALLERS; i++)
            assert_same(pthread_join(callers[i], NULL), 0);
        for (int i = 0; i < CALLERS; i++) {
            assert_same(calls[i].status, WEYL_OK);
            assert_same(calls[i].attempt.digest == calls[0].attempt.digest, true);
        }
    }
    assert_same(pthread_attr_destroy(&small), 0);
}

RUN_TESTS(CASE(parts_share_nothing_even_when_a_job_ends_early),
          CASE(calls_at_the_same_time_give_the_same_bits_on_small_stacks))
