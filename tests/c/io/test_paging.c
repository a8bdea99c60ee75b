// What lives in a file under a memory limit, and what the limit is by default.
#include <sys/stat.h>
#include <unistd.h>

#include "base/paging.h"
#include "files.h"
#include "os/machine.h"

enum { MIB = 1 << 20 };

static void only_what_passes_the_limit_is_paged(void **state) {
    (void)state;
    WEYL_SCRATCH(scratch);
    enter_new_folder();
    assert_true(weyl_paging_cost(weyl_alloc(&scratch, 40, MIB, 1)) == 0);
    assert_same(weyl_limit_memory(16L * MIB, ".", NULL), WEYL_OK);
    for (int round = 0; round < 2; round++) { // What is released no longer counts.
        weyl_release(&scratch);
        assert_null(weyl_paged(weyl_alloc(&scratch, 5, MIB, 1)));
        char *large = weyl_alloc_zeros(&scratch, 5, MIB, 1);
        assert_true(weyl_paging_cost(large + 5L * MIB - 1) > 0);
        assert_null(weyl_paged(weyl_alloc(&scratch, 1, MIB, 1)));
        assert_same(large[MIB], 0);
        assert_same(files_in_folder(), 0);
    }
    weyl_release(&scratch);
    assert_same(weyl_region_bytes(), 0);
    assert_same(weyl_limit_memory(0, NULL, NULL), WEYL_OK);
}

static void pages_that_were_given_back_keep_their_contents(void **state) {
    (void)state;
    enum { LENGTH = 3 * MIB };
    WEYL_SCRATCH(scratch);
    enter_new_folder();
    assert_same(weyl_limit_memory(1, ".", NULL), WEYL_OK);
    int32_t *numbers = weyl_alloc(&scratch, LENGTH, 1, sizeof *numbers);
    weyl_walk walk = {.region = weyl_paged(numbers), .from_disk = true};
    for (int32_t i = 0; i < LENGTH; i += 1000) {
        weyl_walk_to(&walk, numbers + i);
        numbers[i] = i;
    }
    int32_t copied[3];
    weyl_copy_runs(walk.region, (weyl_runs){(char *)(numbers + 1000), 3, 4, 4000000}, copied, 4);
    for (int i = 0; i < 3; i++)
        assert_same(copied[i], 1000 + 1000000 * i);
    for (int32_t i = 0; i < LENGTH; i += 1000)
        assert_same(numbers[i], i);
    assert_same(weyl_limit_memory(0, NULL, NULL), WEYL_OK);
}

static void a_shortage_names_the_directory(void **state) {
    (void)state;
    WEYL_SCRATCH(scratch);
    weyl_error error;
    enter_new_folder();
    const char *const cases[][2] = {{"absent", "absent: No such file"}, {".", "No space left"}};
    for (int i = 0; i < COUNT(cases); i++) {
        assert_same(weyl_limit_memory(MIB, cases[i][0], NULL), WEYL_OK);
        assert_null(weyl_alloc(&scratch, 1 << 30, 1 << 30, 1));
        weyl_set_memory_error(&error);
        assert_mentions(error.message, cases[i][1]);
    }
    assert_same(weyl_limit_memory(-2, NULL, &error), WEYL_ERR_ARGUMENT);
    assert_same(weyl_limit_memory(0, NULL, NULL), WEYL_OK);
}

static void the_lowest_limit_of_a_group_or_its_ancestors_counts(void **state) {
    (void)state;
    enter_new_folder();
    const char *const folders[] = {"proc",
                                   "proc/self",
                                   "sys",
                                   "sys/fs",
                                   "sys/fs/cgroup",
                                   "sys/fs/cgroup/job",
                                   "sys/fs/cgroup/memory"};
    const char *const files[][2] = {{"proc/self/cgroup", ""},
                                    {"sys/fs/cgroup/memory.max", "max\n"},
                                    {"sys/fs/cgroup/job/memory.max", "5000\n"},
                                    {"sys/fs/cgroup/memory/memory.limit_in_bytes", "3000\n"}};
    for (int i = 0; i < COUNT(folders); i++)
        assert_same(mkdir(folders[i], 0700), 0);
    for (int i = 0; i < COUNT(files); i++)
        save(files[i][0], files[i][1]);
    assert_same(weyl_machine_memory("."), sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    save(files[0][0], "0::/job/step\n");
    assert_same(weyl_machine_memory("."), 5000);
    save(files[0][0], "5:cpu:/job\n4:memory:/seen/from/the/host\n0::/\n");
    assert_same(weyl_machine_memory("."), 3000);
    for (int i = COUNT(files) - 1; i >= 0; i--)
        assert_same(unlink(files[i][0]), 0);
    for (int i = COUNT(folders) - 1; i >= 0; i--)
        assert_same(rmdir(folders[i]), 0);
}

RUN_TESTS(CASE(only_what_passes_the_limit_is_paged),
          CASE(pages_that_were_given_back_keep_their_contents),
          CASE(a_shortage_names_the_directory),
          CASE(the_lowest_limit_of_a_group_or_its_ancestors_counts))
