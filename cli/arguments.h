// From the command line to a command's settings.
#pragma once

#include "base/memory.h"
#include "command.h"

typedef struct {
    const char *operands[CLI_MOST_OPERANDS];
    bool help, version;  ///< Asked for instead of a run.
    weyl_scratch memory; ///< Holds every string that was stored.
} cli_arguments;

/// Stores each option's value in its target, and prints the help if asked. `argv[0]` is skipped.
weyl_status cli_parse(const cli_command *command, int argc, const char **argv,
                      cli_arguments *arguments, weyl_error *error);
