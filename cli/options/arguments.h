// From the command line to a command's settings.
#pragma once

#include "options/command.h"

typedef struct {
    const char *operands[CLI_MOST_OPERANDS];
    void *options;       ///< The job's struct.
    bool help, version;  ///< Asked for instead of a run.
    weyl_scratch memory; ///< Holds every string that was stored.
} cli_arguments;

/// Stores each option's value in its target, and prints the help if asked. `argv[0]` is skipped.
weyl_status cli_parse(const cli_command *command, int argc, const char **argv,
                      cli_arguments *arguments, weyl_error *error);

/// The text given for an option such as "row-cov", or NULL. For a matrix, that is all there is.
const char *cli_given(const char *name);

/// The running command's options.
const cli_options *cli_parsed_options(void);

/// The options that name a table to write beside -o and were given, by `index` from 0; then NULL.
const cli_option *cli_side_output(int index);

/// Stores the index of `text` among `choices` in an enum. `what` begins the refusal.
weyl_status cli_choose(const char *what, const char *const *choices, const char *text, void *code,
                       weyl_error *error);
