#include "command.h"

#include <stdio.h>
#include <string.h>

#include "command_list.h"

#define DECLARE(name) extern const cli_command cli_##name;
#define POINT_AT(name) &cli_##name,
CLI_EACH_COMMAND(DECLARE)
const cli_command *const cli_commands[] = {CLI_EACH_COMMAND(POINT_AT) NULL};

static void append(cli_phrase *phrase, const char *first, const char *second) {
    const size_t used = strlen(phrase->text);
    snprintf(phrase->text + used, sizeof phrase->text - used, "%s%s", first, second);
}

static void append_all(cli_phrase *phrase, const char *const *words, const char *separator) {
    for (int i = 0; words[i]; i++)
        append(phrase, i > 0 ? separator : "", words[i]);
}

cli_phrase cli_operand_names(const cli_command *command) {
    cli_phrase phrase = {0};
    append_all(&phrase, command->operands, " ");
    return phrase;
}

cli_phrase cli_choice_names(const cli_option *option, const char *separator) {
    cli_phrase phrase = {0};
    append_all(&phrase, option->choices(), separator);
    return phrase;
}

cli_phrase cli_option_help(const cli_option *option) {
    cli_phrase phrase = {0};
    append(&phrase, option->help, option->required ? " (required)" : "");
    if (option->kind == CLI_CHOICE) {
        const char *const *choices = option->choices();
        append(&phrase, ": ", choices[0]);
        append(&phrase, " (default)", choices[1] ? ", " : "");
        append_all(&phrase, choices + 1, ", ");
    }
    return phrase;
}
