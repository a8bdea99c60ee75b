// The processors and memory that the process may use, within its container's limits.
// `root` is what stands before /proc and /sys: "" outside a test.
#pragma once

#include <stddef.h>
#include <stdint.h>

/// Linux only. Fills and returns `text`, which is empty if the file cannot be read.
char *weyl_read_setting(const char *folder, const char *name, char *text, size_t size);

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
