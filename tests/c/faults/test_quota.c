// Reading a container's share of the processors, from made-up /proc and /sys.
#include <string.h>
#include <sys/stat.h>

#include "../io/files.h"
#include "os/machine.h"

static void save_in_folders(const char *path, const char *text) {
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        (void)mkdir(strndupa(path, (size_t)(slash - path)), S_IRWXU);
    save(path, text);
}

TEST(the_lowest_quota_above_the_process_counts) {
    enter_new_folder();
    assert_true(isinf(weyl_processor_quota(".")));
    save_in_folders("proc/self/cgroup", "0::/pods/one\n");
    save_in_folders("sys/fs/cgroup/pods/one/cpu.max", "max 100000\n");
    save_in_folders("sys/fs/cgroup/pods/two/cpu.max", "1000 100000\n");
    assert_true(isinf(weyl_processor_quota(".")));
    save_in_folders("sys/fs/cgroup/pods/cpu.max", "250000 100000\n");
    assert_close(weyl_processor_quota("."), 2.5, 0);
    save_in_folders("sys/fs/cgroup/cpu.max", "25000 50000\n");
    assert_close(weyl_processor_quota("."), 0.5, 0);
}

TEST(a_container_of_version_1_sees_its_group_at_the_top) {
    enter_new_folder();
    save_in_folders("proc/self/cgroup", "5:cpuset:/other\nnonsense\n3:cpuacct,cpu:/docker/f00\n");
    save_in_folders("sys/fs/cgroup/cpu/other/cpu.max", "1000 100000\n");
    save_in_folders("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    save_in_folders("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    assert_true(isinf(weyl_processor_quota(".")));
    save_in_folders("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
    assert_close(weyl_processor_quota("."), 4, 0);
}

RUN_TESTS(CASE(the_lowest_quota_above_the_process_counts),
          CASE(a_container_of_version_1_sees_its_group_at_the_top))
