// What src/os does differently on each system.
#include <errno.h>
#include <string.h>

#include "os/error.h"
#include "os/machine.h"
#include "os/system.h"
#include "os/temporary.h"
#include "os/threads.h"
#include "support/harness.h"

TEST(the_machine_is_described) {
    assert_within(weyl_processor_count(), 1, 1 << 16);
    assert_within(weyl_default_threads(), 1, 1 << 16);
    assert_within((double)weyl_machine_memory(""), 0x1p26, 0x1p50);
    assert_within((double)weyl_resident_memory().all, 0x1p16, 0x1p40);
    char text[96];
    assert_mentions(weyl_error_text(ENOENT, text, sizeof text), "no such file");
}

TEST(a_temporary_file_starts_as_zeros_and_outlasts_its_pages) {
    enum { BYTES = 3 << 20 };
    const weyl_region *region = weyl_map_temporary(BYTES);
    assert_non_null(region);
    assert_same(region->start[BYTES - 1], 0);
    region->start[7] = 'a';
    weyl_copy_into(region, region->start + BYTES - 4, "end", 4);
    weyl_drop_pages(region->start, BYTES);
    char copy[4] = {0};
    weyl_copy_runs(region, (weyl_runs){region->start + BYTES - 4, 1, 4, 0}, copy, 0);
    assert_string_equal(copy, "end");
    assert_same(region->start[7], 'a');
    weyl_remove_region(region);
}

TEST(a_temporary_directory_that_is_absent_is_an_error) {
    assert_true(weyl_set_temporary_directory("no/such/folder"));
    assert_null(weyl_map_temporary(1 << 20));
    assert_same(errno, ENOENT);
    assert_true(weyl_set_temporary_directory(NULL));
}

RUN_TESTS(CASE(the_machine_is_described),
          CASE(a_temporary_file_starts_as_zeros_and_outlasts_its_pages),
          CASE(a_temporary_directory_that_is_absent_is_an_error))
