// The limits that Linux's control groups, and so containers, set on this process.
#pragma once

#include <stddef.h>

/// Fills and returns `text`, which is empty if the file cannot be read.
char *weyl_read_setting(const char *folder, const char *name, char *text, size_t size);

/** The least `limit_of` the folders of the process's groups, or infinity. `root` is what stands
 * before /proc and /sys: "" outside a test. */
double weyl_group_limit(const char *root, const char *controller,
                        double (*limit_of)(const char *group));

/// How many processors' worth of time the process may use, or infinity.
double weyl_processor_quota(const char *root);
