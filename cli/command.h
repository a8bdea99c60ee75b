// What a command is. To add one, write commands/NAME.c and define `cli_NAME` in it: the build finds
// it, and its help, man page and completion follow from its tables.
#pragma once

#include "base/status.h"

typedef enum {
    CLI_FLAG,   ///< bool.
    CLI_TEXT,   ///< const char *.
    CLI_PATH,   ///< const char *, which the shell completes as a file.
    CLI_CHOICE, ///< An enum: the index of the value in `choices`, whose first is the default.
    CLI_COUNT,  ///< int64_t, from `least` to `most` (0: no limit).
    CLI_SIZE,   ///< int64_t bytes, from text such as 512M.
    CLI_REAL,   ///< double, `least` or more.
    CLI_CHANCE, ///< double, strictly between 0 and 1.
} cli_option_kind;

typedef struct {
    const char *name;
    cli_option_kind kind;
    void *target;
    const char *value; ///< The value's name in the help. NULL for a flag.
    const char *help;
    const char *const *(*choices)(void);
    int64_t least, most;
    char letter;
    bool required;
} cli_option;

typedef struct {
    const char *title;
    const cli_option *options; ///< Ends with an option whose name is NULL.
} cli_option_group;

enum { CLI_MOST_GROUPS = 6, CLI_MOST_OPERANDS = 2 };

typedef struct {
    const char *name;
    const char *operands[CLI_MOST_OPERANDS + 1]; ///< Their names, such as "FILE".
    const char *purpose;                         ///< One line, for the list of commands.
    const char *description;                     ///< Lines of at most 80 columns.
    const char *example;
    const cli_option_group *groups[CLI_MOST_GROUPS + 1];
    void (*set_defaults)(void); ///< Runs before the options are parsed. May be NULL.
    /// WEYL_ERR_ARGUMENT becomes exit status 2, and any other failure 1.
    weyl_status (*run)(const char *const *operands, weyl_error *error);
} cli_command;

/// Every command, then NULL.
extern const cli_command *const cli_commands[];

typedef struct {
    char text[400];
} cli_phrase;

/// "FILE", or "A B".
cli_phrase cli_operand_names(const cli_command *command);
/// The values of a CLI_CHOICE, with `separator` between them.
cli_phrase cli_choice_names(const cli_option *option, const char *separator);
/// An option's help, with its choices and default.
cli_phrase cli_option_help(const cli_option *option);
