// How much memory there is, and how much of it the process holds.
#pragma once

#include <stdint.h>

/// The machine's bytes of memory, or its container's if fewer. `root` is as for weyl_group_limit.
int64_t weyl_machine_memory(const char *root);

typedef struct {
    int64_t all, of_files;
} weyl_resident;

/// In bytes. Zeros if the system does not say.
weyl_resident weyl_resident_memory(void);
