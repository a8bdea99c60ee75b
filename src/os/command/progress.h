// One line of progress on a terminal, once the work has lasted a second.
#pragma once

/// Does nothing unless standard error is a terminal.
void cli_progress_start(void);

/// Sets what the line says. `fraction` may be NaN.
void cli_progress(const char *stage, double fraction);

/// Erases the line for good. It may be called at any time, and more than once.
void cli_progress_stop(void);

/// Erases the line from within a signal handler.
void cli_progress_erase(void);
