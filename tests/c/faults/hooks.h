// Making small jobs behave like large ones. The tests are linked so that the library's calls come
// here: all work is split among the threads, and every poll reports progress.
#pragma once

#include <stdbool.h>

/** While this is on, a round of parts that is reached in a new way waits until each part has a
 * thread. Otherwise the caller often does them all before another thread wakes. */
void give_each_part_a_thread(bool on);
