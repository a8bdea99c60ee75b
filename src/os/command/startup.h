// Under a tight `ulimit -v`, OpenBLAS spins for ever before `main`. A timer then ends the process.
#pragma once

/// Stops that timer. Call it first in `main`.
void cli_started(void);
