// How many threads to ask OpenMP for. Its rules and its failures end here.
#pragma once

enum { WEYL_MOST_THREADS = 256 };

/// How many of `wanted` threads OpenMP's limits allow a region that is opened here.
int weyl_permitted_threads(int wanted);

/** As many as a region opened here would get. Unless the user chose a number, no more than the
 * container's quota: threads that stand by would use it up. */
int weyl_default_threads(void);

/// How many of `wanted` threads, this one included, a region opened now can have.
int weyl_startable_threads(int wanted);

/// Call it on the first thread of each such region.
void weyl_count_started_threads(void);
