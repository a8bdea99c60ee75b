// Scratch memory, the division of work, and random numbers.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/job.h"
#include "base/random.h"
#include "os/libc.h"
#include "support/allocations.h"
#include "support/signals.h"

TEST(scratch_is_aligned_checked_and_released_with_its_scope) {
    const int64_t held = live_allocations();
    {
        WEYL_SCRATCH(scratch);
        for (int64_t length = 0; length < 70; length++) {
            const void *start = weyl_alloc_zeros(&scratch, length, 3, 1);
            assert_non_null(start);
            assert_same((uintptr_t)start % 64, 0);
        }
        assert_null(weyl_alloc(&scratch, INT64_MAX / 2, 3, 1));
        assert_null(weyl_alloc(&scratch, INT64_MAX / 4, 1, 8));
        assert_null(weyl_alloc(&scratch, INT64_MAX, 1, 1));
        assert_null(weyl_alloc(&scratch, -1, -1, 8));
    }
    assert_same(live_allocations(), held);
}

TEST(parts_cover_the_work_evenly) {
    for (unsigned draw = 0; draw < 500; draw++) {
        const int64_t count = whole_number(0, 1000);
        const int64_t step = whole_number(1, 40);
        const int parts = (int)whole_number(1, 20);
        assert_same(weyl_split(count, step, 0, parts), 0);
        assert_same(weyl_split(count, step, parts, parts), count);
        for (int part = 0; part < parts; part++) {
            const int64_t start = weyl_split(count, step, part, parts);
            assert_true(start % step == 0 || start == count);
            assert_in_range(weyl_split(count, step, part + 1, parts) - start, 0,
                            count / parts + 2 * step);
        }
    }
}

enum { THREADS = 5, ROUNDS = 200 };

typedef struct {
    weyl_job job;
    int visits[THREADS];
} tally;

static void visit(void *context, int part, int parts) {
    (void)parts;
    ((tally *)context)->visits[part]++;
}

static weyl_status run_rounds(void *context) {
    for (int round = 0; round < ROUNDS * THREADS; round++)
        weyl_parallel(&((tally *)context)->job, 1 + round % THREADS, visit, context);
    return WEYL_ERR_DATA;
}

TEST(every_part_runs_once_with_or_without_a_team) {
    tally counts = {0};
    assert_same(weyl_start(&counts.job, &(weyl_run){.threads = THREADS}, NULL), WEYL_OK);
    run_rounds(&counts);
    assert_same(weyl_with_team(&counts.job, 1e12, run_rounds, &counts), WEYL_ERR_DATA);
    for (int part = 0; part < THREADS; part++)
        assert_same(counts.visits[part], 2 * ROUNDS * (THREADS - part));
}

static void visit_late(void *context, int part, int parts) {
    usleep(part == 0 ? 1000 : 5000);
    visit(context, part, parts);
}

static weyl_status run_slow_rounds(void *context) {
    for (int round = 0; round < 4; round++) {
        weyl_parallel(&((tally *)context)->job, THREADS, visit_late, context);
        usleep(5000);
    }
    return WEYL_OK;
}

TEST(threads_that_have_gone_to_sleep_are_woken) {
    tally counts = {0};
    assert_same(weyl_start(&counts.job, &(weyl_run){.threads = THREADS}, NULL), WEYL_OK);
    assert_same(weyl_with_team(&counts.job, 1e12, run_slow_rounds, &counts), WEYL_OK);
    for (int part = 0; part < THREADS; part++)
        assert_same(counts.visits[part], 4);
}

static bool fails_at_multiples_of_777(void *visits, int64_t index) {
    ((char *)visits)[index]++;
    return index == 0 || index % 777 != 0;
}

TEST(a_queue_runs_everything_up_to_its_first_failure) {
    weyl_job job;
    char visits[5000] = {0};
    assert_same(weyl_start(&job, &(weyl_run){.threads = THREADS}, NULL), WEYL_OK);
    assert_same(weyl_parallel_each(&job, 0, true, fails_at_multiples_of_777, visits), 0);
    assert_same(weyl_parallel_each(&job, 5000, true, fails_at_multiples_of_777, visits), 777);
    for (int i = 0; i <= 777; i++)
        assert_same(visits[i], 1);
}

static weyl_status print_padded(FILE *out, void *width) {
    (void)fprintf(out, "%*s", *(int *)width, "x");
    return WEYL_OK;
}

TEST(collected_text_is_whole_on_both_sides_of_the_first_buffers_size) {
    for (int width = (2 << 20) - 2; width <= (2 << 20) + 2; width++) {
        char *text = NULL;
        assert_same(weyl_collect(print_padded, &width, &text), WEYL_OK);
        assert_same(strlen(text), width);
        assert_same(text[width - 1], 'x');
        free(text);
    }
}

#ifdef _OPENMP
#include <omp.h>

TEST(a_job_inside_the_callers_region_has_one_thread_unless_regions_nest) {
    for (int levels = 1; levels <= 2; levels++) {
        omp_set_max_active_levels(levels);
        tally counts[2] = {0};
        int by_default[2] = {0};
#pragma omp parallel for num_threads(2)
        for (int i = 0; i < 2; i++) {
            omp_set_num_threads(300);
            (void)weyl_start(&counts[i].job, NULL, NULL);
            by_default[i] = counts[i].job.run.threads;
            (void)weyl_start(&counts[i].job, &(weyl_run){.threads = THREADS}, NULL);
            (void)weyl_with_team(&counts[i].job, 1e12, run_rounds, &counts[i]);
        }
        for (int i = 0; i < 2; i++) {
            assert_same(by_default[i], levels == 1 ? 1 : 256);
            for (int part = 0; part < THREADS; part++)
                assert_same(counts[i].visits[part], ROUNDS * (THREADS - part));
        }
    }
}
#else
TEST(a_job_inside_the_callers_region_has_one_thread_unless_regions_nest) {
    skip();
}
#endif

TEST(random_numbers_are_splitmix64_and_normal) {
    assert_true(weyl_random_bits(0, 0) == 0xE220A8397B1DCDAFU);
    enum { DRAWS = 200001 };
    const double *draws = noise(GAUSSIAN, 1, DRAWS).data;
    for (int level = -3; level <= 3; level++) {
        const double expected = erfc(-level / M_SQRT2) / 2;
        double below = 0;
        for (int i = 0; i < DRAWS; i++)
            below += draws[i] < level;
        assert_close(below / DRAWS, expected, 4 * sqrt(expected * (1 - expected) / DRAWS));
    }
}

RUN_TESTS(CASE(scratch_is_aligned_checked_and_released_with_its_scope),
          CASE(parts_cover_the_work_evenly), CASE(every_part_runs_once_with_or_without_a_team),
          CASE(threads_that_have_gone_to_sleep_are_woken),
          CASE(a_queue_runs_everything_up_to_its_first_failure),
          CASE(collected_text_is_whole_on_both_sides_of_the_first_buffers_size),
          CASE(a_job_inside_the_callers_region_has_one_thread_unless_regions_nest),
          CASE(random_numbers_are_splitmix64_and_normal))
