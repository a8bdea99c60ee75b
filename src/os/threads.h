// Threads and the clock.
#pragma once

#include "weyl/core.h"

enum { WEYL_MOST_THREADS = 256 };

/// Seconds since some fixed moment.
double weyl_seconds(void);

/// How many of `wanted` threads OpenMP's settings allow, within the caller's own parallel region.
int weyl_permitted_threads(int wanted);

/// OMP_NUM_THREADS or the program's OpenMP setting; else the processors, within a container's
/// quota.
int weyl_default_threads(void);

/// Runs `function` on a new thread, whose handle it gives; NULL if none can be started.
void *weyl_start_thread(void *(*function)(void *), void *context);
void weyl_join_thread(void *thread);

/** Runs `function` on the calling thread, with `index` 0, and on up to `threads` - 1 others. One
 * that has not begun by the time that the caller is done is left out. */
void weyl_on_threads(int threads, void (*function)(void *context, int index), void *context);

typedef void weyl_part_function(void *context, int part, int parts);
struct weyl_team;

/// Runs `body` on this thread, with `*place` set, while up to `threads` - 1 others wait for parts.
weyl_status weyl_lead_team(struct weyl_team **place, int threads, weyl_status (*body)(void *),
                           void *context);
void weyl_run_parts(struct weyl_team *t, int parts, weyl_part_function *function, void *context);
