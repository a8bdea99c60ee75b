#include "base/machine.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/matrix.h"

/// Leaves "" if the file cannot be read.
static void read_text(const char *path, char *text, size_t room) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t size = file < 0 ? 0 : read(file, text, room - 1);
    text[size > 0 ? size : 0] = '\0';
    if (file >= 0)
        (void)close(file);
}

/// Shortens `group` step by step. A container sees only the top, whatever its group is called.
static int64_t lowest_limit(const char *root, const char *tree, char *group, const char *name) {
    int64_t lowest = INT64_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        char path[PATH_MAX];
        char text[32] = "";
        *end = '\0';
        if (snprintf(path, sizeof path, "%s%s%s/%s", root, tree, group, name) < PATH_MAX)
            read_text(path, text, sizeof text);
        const int64_t limit = strtoll(text, NULL, 10); // "max" gives 0.
        lowest = limit > 0 ? weyl_min(lowest, limit) : lowest;
    }
    return lowest;
}

int64_t weyl_group_memory(const char *membership, const char *root) {
    char lines[2 * PATH_MAX];
    int64_t lowest = INT64_MAX;
    read_text(membership, lines, sizeof lines);
    for (char *rest = lines; rest;) {
        char *group = strsep(&rest, "\n"); // Each is number:controllers:group.
        (void)strsep(&group, ":");
        const char *controllers = strsep(&group, ":");
        if (group && !*controllers) {
            lowest = weyl_min(lowest, lowest_limit(root, "", strdupa(group), "memory.high"));
            lowest = weyl_min(lowest, lowest_limit(root, "", group, "memory.max"));
        } else if (group && strstr(controllers, "memory")) {
            lowest =
                weyl_min(lowest, lowest_limit(root, "/memory", group, "memory.limit_in_bytes"));
        }
    }
    return lowest;
}

int64_t weyl_machine_memory(void) {
    return weyl_min((int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                    weyl_group_memory("/proc/self/cgroup", "/sys/fs/cgroup"));
}

weyl_resident weyl_resident_memory(void) {
    char text[128];
    char *at = text;
    int64_t bytes[3]; // Mapped, resident, and resident from files.
    read_text("/proc/self/statm", text, sizeof text);
    for (int i = 0; i < 3; i++)
        bytes[i] = strtoll(at, &at, 10) * sysconf(_SC_PAGESIZE);
    return (weyl_resident){bytes[1], bytes[2]};
}
