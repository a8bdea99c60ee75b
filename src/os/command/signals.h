// Ctrl-C, and the other signals that end a run.
#pragma once

#include <stdbool.h>

/** The name of the file that HDF5, netCDF or matio is parsing just now, or NULL. They crash on some
 * damaged files, and a signal handler can then say which. */
extern const char *_Atomic weyl_file_at_risk;

/// From now on an interrupt ends the process at once, even inside a long LAPACK call.
void cli_handle_signals(void);

/// From now on a first interrupt is only recorded, so that an unfinished file can be removed.
void cli_defer_interrupts(void);

bool cli_interrupted(void);

/// Ends the process by the signal that was recorded, if any.
void cli_obey_interrupt(void);
