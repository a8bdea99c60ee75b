// Watching and failing malloc and realloc. The tests are linked so that the library's calls come
// here.
#pragma once

#include <stdbool.h>
#include <stdint.h>

/// Makes one malloc fail: the one that follows `successes` others.
void fail_allocation_after(int64_t successes);
/// Makes one fail: the first for which `chosen` is true. For jobs on one thread.
void fail_allocation_when(bool (*chosen)(void));
/// Returns whether the failure took place.
bool stop_failing_allocations(void);

/// Calls of malloc and realloc so far.
int64_t allocations_made(void);
/// Blocks allocated and not yet freed.
int64_t live_allocations(void);

/// Starts `peak_bytes` afresh.
void reset_peak_bytes(void);
/// The most memory held at one time, beyond what was held at the last reset.
int64_t peak_bytes(void);
