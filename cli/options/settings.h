// The options that several commands share, and their values.
#pragma once

#include "io/table/table.h"
#include "weyl/schema.h"

typedef struct {
    const char *output, *save, *report, *plot; ///< Files to write, or NULL.
    bool json, quiet;
    int64_t threads, memory;
    weyl_run run; ///< Its seed and device are the job's options.
    weyl_read_options reading;
} cli_shared_settings;

extern cli_shared_settings cli_settings;

extern const weyl_field cli_reading_options[]; ///< Of a weyl_read_options.
extern const weyl_field cli_save_option[], cli_memory_option[], cli_general_options[];

/// The threads, seed and progress display, for any call into the library.
weyl_run cli_run(void);
