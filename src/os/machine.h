// The processors and memory that the process may use, within its container's limits.
// `root` is what stands before /proc and /sys: "" outside a test.
#pragma once

#include <stddef.h>
#include <stdint.h>

/// How many processors' worth of time, or infinity.
double weyl_processor_quota(const char *root);
int64_t weyl_machine_memory(const char *root);

typedef struct {
    int64_t all, of_files;
} weyl_resident;

/// In bytes. Zeros if the system does not say.
weyl_resident weyl_resident_memory(void);

/// For a new array of several megabytes: faulting in small pages costs more than filling them.
void weyl_prefer_huge_pages(char *start, size_t size);
