// Choosing the command, and turning its outcome into a message and an exit status.
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "files/targets.h"
#include "options/arguments.h"
#include "options/settings.h"
#include "os/command/progress.h"
#include "os/command/signals.h"
#include "os/command/startup.h"
#include "summary/text.h"
#include "weyl/paging.h"

enum { EXIT_DONE, EXIT_FAULT, EXIT_USAGE };

static void list_commands(FILE *out) {
    fputs("weyl finds the rank of a noisy matrix, removes the noise, and says how far to\n"
          "trust the result.\n\nUsage: weyl COMMAND [ARGUMENT...] [OPTION...]\n\nCommands:\n",
          out);
    for (const cli_command *const *command = cli_commands; *command; command++)
        fprintf(out, "  %-12s%s\n", (*command)->name, (*command)->purpose);
    fputs("\n'weyl COMMAND --help' lists a command's options.\n", out);
}

static weyl_status print_version(void) {
    printf("weyl %s\n", weyl_version());
    return WEYL_OK;
}

static weyl_status run_command(const cli_command *command, int argc, const char **argv,
                               cli_arguments *arguments, weyl_error *error) {
    WEYL_TRY(cli_parse(command, argc, argv, arguments, error));
    if (arguments->version)
        return print_version();
    if (arguments->help)
        return WEYL_OK;
    if (command->schema && command->schema->run_of) {
        weyl_run *run = command->schema->run_of(arguments->options);
        cli_settings.run = *run;
        *run = cli_run();
    }
    WEYL_TRY(cli_check_targets(arguments->operands, error));
    const int64_t memory = cli_settings.memory > 0 ? cli_settings.memory : WEYL_MEMORY_AUTO;
    WEYL_TRY(weyl_limit_memory(memory, NULL, error));
    if (!cli_settings.quiet)
        cli_progress_start();
    return command->run(arguments->operands, arguments->options, error);
}

static weyl_status dispatch(int argc, const char **argv, cli_arguments *arguments,
                            weyl_error *error) {
    const char *word = argv[0];
    const bool help = !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help");
    if (help && argc > 1 && argv[1][0] != '-')
        return dispatch(2, (const char *[]){argv[1], "--help", NULL}, arguments, error);
    if (help) {
        list_commands(stdout);
        return WEYL_OK;
    }
    if (strcmp(word, "--version") == 0)
        return print_version();
    for (const cli_command *const *command = cli_commands; *command; command++)
        if (strcmp(word, (*command)->name) == 0)
            return run_command(*command, argc, argv, arguments, error);
    return weyl_fail(error, WEYL_ERR_ARGUMENT,
                     "'%s' is not a command; the command comes first, as in 'weyl denoise FILE', "
                     "and 'weyl --help' lists them all",
                     word);
}

int main(int argc, char **argv) {
    cli_started();
    if (argc < 2) {
        list_commands(stderr);
        return EXIT_USAGE;
    }
    cli_handle_signals();
    weyl_error error = {0};
    cli_arguments arguments = {0};
    weyl_status status = dispatch(argc - 1, (const char **)argv + 1, &arguments, &error);
    cli_progress_stop();
    cli_obey_interrupt();
    weyl_release(&arguments.memory);
    if (status == WEYL_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status =
            weyl_fail(&error, WEYL_ERR_FILE, "standard output: cannot write: %s", strerror(errno));
    if (status == WEYL_OK)
        return EXIT_DONE;
    fprintf(stderr, "weyl: %s\n", weyl_blank_controls(error.message));
    return status == WEYL_ERR_ARGUMENT ? EXIT_USAGE : EXIT_FAULT;
}
