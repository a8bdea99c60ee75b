/// Working within a limit on memory. Include weyl/weyl.h.
#ifndef WEYL_PAGING_H
#define WEYL_PAGING_H

#include "weyl/core.h"

/// Four fifths of the memory that the machine or the process's control group has.
#define WEYL_MEMORY_AUTO (-1)

/** Keeps the whole process's resident memory near `bytes`; 0, the default, sets no limit. Working
 * arrays and results that would pass the limit live in nameless temporary files, and a thread
 * gives their pages back to the system. Results stay the same, and are used as always, but a child
 * of fork shares them with its parent. A job fails with WEYL_ERR_MEMORY if the files do not fit.
 * Call it while no job is running.
 * @param directory  For those files. NULL: the variable TMPDIR, or else /var/tmp. */
WEYL_API weyl_status weyl_limit_memory(int64_t bytes, const char *directory, weyl_error *error);

#endif
