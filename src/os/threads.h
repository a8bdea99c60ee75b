// Threads and the clock. OpenMP's rules and its failures end here.
#pragma once

#include "weyl/core.h"

enum { WEYL_MOST_THREADS = 256 };

/// Seconds since some fixed moment.
double weyl_seconds(void);

/// How many of `wanted` threads OpenMP's limits allow a region that is opened here.
int weyl_permitted_threads(int wanted);

/// As many as a region opened here would get, within the container's quota unless the user chose.
int weyl_default_threads(void);

/// Runs `function` on a new thread, whose handle it gives; NULL if none can be started.
void *weyl_start_thread(void *(*function)(void *), void *context);
void weyl_join_thread(void *thread);

/// Runs `function` once on each of up to `threads` threads. The calling thread has `index` 0.
void weyl_on_threads(int threads, void (*function)(void *context, int index), void *context);

typedef void weyl_part_function(void *context, int part, int parts);
struct weyl_team;

/// Runs `body` on this thread, with `*place` set, while up to `threads` - 1 others wait for parts.
weyl_status weyl_lead_team(struct weyl_team **place, int threads, weyl_status (*body)(void *),
                           void *context);
void weyl_run_parts(struct weyl_team *t, int parts, weyl_part_function *function, void *context);

/// Keeps the BLAS within `threads`. False if it lacks address space. Leave in either case.
bool weyl_enter_blas(int threads, int *threads_before);
void weyl_leave_blas(const int *threads_before);
