// The options that several commands share, and their values.
#pragma once

#include "command.h"
#include "io/table.h"

typedef enum { CLI_CPU, CLI_CUDA } cli_device;

typedef struct {
    const char *output; ///< The target of a command's CLI_OUTPUT_OPTION, or NULL.
    const char *report, *plot;
    const char *save; ///< The target of CLI_SAVE_OPTION, or NULL.
    bool json, quiet;
    cli_device device;
    int64_t threads, seed, memory;
    weyl_read_options reading;
} cli_shared_settings;

extern cli_shared_settings cli_settings;

extern const cli_option_group cli_input_options;   ///< How to read a file.
extern const cli_option_group cli_general_options; ///< Those of every command.

/// Entries for a command's own table.
#define CLI_OUTPUT_OPTION(help)                                                                    \
    { "output", CLI_PATH, &cli_settings.output, "OUT", help, .letter = 'o' }
#define CLI_SAVE_OPTION                                                                            \
    {                                                                                              \
        "save", CLI_PATH, &cli_settings.save, "MODEL",                                             \
            .help = "save the model as .npz, for weyl apply or Python"                             \
    }
#define CLI_SEED_OPTION                                                                            \
    {                                                                                              \
        "seed", CLI_COUNT, &cli_settings.seed, "N", "seed of the random draws (default 0)",        \
            .least = 0                                                                             \
    }
#define CLI_DEVICE_OPTION                                                                          \
    {                                                                                              \
        "device", CLI_CHOICE, &cli_settings.device, "D",                                           \
            "where to compute (this weyl has only cpu)", .choices = cli_device_names               \
    }

const char *const *cli_device_names(void);

/// Refuses a device that this build cannot compute on.
weyl_status cli_check_device(weyl_error *error);

/// Stores the text of --ridge, a number or auto, unless it is NULL.
weyl_status cli_parse_ridge(const char *text, double *ridge, weyl_error *error);

/// The threads, seed and progress display, for any call into the library.
weyl_run cli_run(void);
