// A count that threads can wait on.
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t advanced;
    atomic_uint count;
    atomic_int sleepers;
} weyl_counter;

void weyl_open_counter(weyl_counter *counter);
void weyl_close_counter(weyl_counter *counter);

/// Returns once the count is no longer `seen`. It sleeps, with `spin` only after a millisecond.
void weyl_await(weyl_counter *counter, unsigned seen, bool spin);
void weyl_advance(weyl_counter *counter);
