#include "os/machine.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/system.h"

#ifdef __linux__
char *weyl_read_setting(const char *folder, const char *name, char *text, size_t size) {
    char path[PATH_MAX];
    const bool fits = snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path;
    const int file = fits ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    const ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    if (file >= 0)
        (void)close(file);
    text[length < 0 ? 0 : length] = '\0';
    return text;
}

/// Version 2 has both numbers in one file. "max" and -1 mean no limit.
static double processors_of(const char *group) {
    char text[64];
    char *rest = NULL;
    long long allowed = strtoll(weyl_read_setting(group, "cpu.max", text, sizeof text), &rest, 10);
    long long period = strtoll(rest, NULL, 10);
    if (!*text) {
        allowed =
            strtoll(weyl_read_setting(group, "cpu.cfs_quota_us", text, sizeof text), NULL, 10);
        period =
            strtoll(weyl_read_setting(group, "cpu.cfs_period_us", text, sizeof text), NULL, 10);
    }
    return allowed > 0 && period > 0 ? (double)allowed / (double)period : INFINITY;
}

static bool lists(char *names, const char *name) {
    while (names)
        if (strcmp(strsep(&names, ","), name) == 0)
            return true;
    return false;
}

/// The least limit over the process's control group and its ancestors, or infinity.
static double group_limit(const char *root, const char *controller,
                          double (*limit_of)(const char *group)) {
    char groups[4096];
    double least = INFINITY;
    for (char *lines = weyl_read_setting(root, "proc/self/cgroup", groups, sizeof groups); lines;) {
        char *path = strsep(&lines, "\n"); // NUMBER:CONTROLLERS:PATH, with none in version 2.
        (void)strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        const bool unified = path && !*controllers;
        if (!path || !(unified || lists(controllers, controller)))
            continue;
        for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
            *end = '\0';
            char group[PATH_MAX];
            if (snprintf(group, sizeof group, "%s/sys/fs/cgroup/%s%s", root,
                         unified ? "" : controller, path) < (int)sizeof group)
                least = fmin(least, limit_of(group));
        }
    }
    return least;
}

double weyl_processor_quota(const char *root) {
    return group_limit(root, "cpu", processors_of);
}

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
    return (int64_t)fmin(weyl_physical_memory(), group_limit(root, "memory", memory_of));
}
#else
double weyl_processor_quota(const char *root) {
    (void)root;
    return INFINITY;
}

int64_t weyl_machine_memory(const char *root) {
    (void)root;
    return (int64_t)weyl_physical_memory();
}
#endif
