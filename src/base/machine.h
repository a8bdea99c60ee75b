// How much memory there is, and how much of it the process holds.
#pragma once

#include <stdint.h>

/// The machine's bytes of memory, or its control group's limit if that is lower.
int64_t weyl_machine_memory(void);

/** The lowest limit of the groups that the file `membership` lists, and of their ancestors, in the
 * tree at `root`. INT64_MAX if there is none. */
int64_t weyl_group_memory(const char *membership, const char *root);

typedef struct {
    int64_t all, of_files;
} weyl_resident;

/// In bytes. Zeros if the system does not say.
weyl_resident weyl_resident_memory(void);
