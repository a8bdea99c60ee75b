#include "os/machine.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/quota.h"

static double memory_of(const char *group) {
    static const char *const names[] = {"memory.max", "memory.high", "memory.limit_in_bytes"};
    double least = INFINITY;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        char text[32];
        const long long bytes =
            strtoll(weyl_read_setting(group, names[i], text, sizeof text), NULL, 10);
        least = bytes > 0 ? fmin(least, (double)bytes) : least; // "max" gives 0.
    }
    return least;
}

int64_t weyl_machine_memory(const char *root) {
    return (int64_t)fmin((double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE),
                         weyl_group_limit(root, "memory", memory_of));
}

weyl_resident weyl_resident_memory(void) {
    char text[128];
    char *at = weyl_read_setting("/proc/self", "statm", text, sizeof text);
    int64_t bytes[3]; // Mapped, resident, and resident from files.
    for (int i = 0; i < 3; i++)
        bytes[i] = strtoll(at, &at, 10) * sysconf(_SC_PAGESIZE);
    return (weyl_resident){bytes[1], bytes[2]};
}
