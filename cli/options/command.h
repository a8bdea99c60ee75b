// What a command is. To add one, write commands/NAME.c and define `cli_NAME` in it: the build finds
// it, and its options, help, man page and completion follow from its job's schema.
#pragma once

#include "base/memory.h"
#include "schema/jobs.h"

enum { CLI_MOST_OPERANDS = 2, CLI_MOST_OPTIONS = 64 };

typedef struct {
    const char *name;
    const char *operands[CLI_MOST_OPERANDS + 1]; ///< Their names, such as "FILE".
    const char *purpose;                         ///< One line, for the list of commands.
    const char *description;                     ///< Lines of at most 80 columns.
    const char *example;
    const char *heading;           ///< Above its own options in the help.
    const char *output;            ///< The help of -o, or NULL if it has none.
    const weyl_schema *schema;     ///< Of its job, or NULL.
    const weyl_field *own_options; ///< Those that only the command has, or NULL.
    void *own_values;              ///< The struct that they describe.
    /** `options` is the job's struct, filled from the command line. WEYL_ERR_ARGUMENT becomes exit
     * status 2, and any other failure 1. */
    weyl_status (*run)(const char *const *operands, void *options, weyl_error *error);
} cli_command;

/// Every command, then NULL.
extern const cli_command *const cli_commands[];

typedef struct {
    char text[400];
} cli_phrase;

/// A row of a table as the command line has it.
typedef struct {
    weyl_field field;
    void *target;
    const char *heading; ///< Of the group that it begins, or NULL.
    char name[40];       ///< With hyphens, and with "no-" for a flag that is on by default.
    bool negated;
    cli_phrase help;   ///< With its choices and default.
    const char *given; ///< Its text on the command line, or NULL.
} cli_option;

typedef struct {
    int count;
    cli_option all[CLI_MOST_OPTIONS];
    void *values; ///< The job's options.
} cli_options;

/// Lists every option of `command`, with the job's set to their defaults.
weyl_status cli_list_options(const cli_command *command, weyl_scratch *memory, cli_options *options,
                             weyl_error *error);

/// `words`, which end in NULL, with `separator` between them.
cli_phrase cli_join(const char *const *words, const char *separator);
