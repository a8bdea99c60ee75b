#include "arguments.h"

#include <popt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/text/cells/number.h"

enum { MOST_OPTIONS = 64, HELP = MOST_OPTIONS + 1, VERSION };

/// A command's tables in popt's form. popt answers with an option's index plus 1.
typedef struct {
    int count;
    const cli_option *options[MOST_OPTIONS];
    const char *given[MOST_OPTIONS];
    cli_phrase help[MOST_OPTIONS];
    struct poptOption entries[MOST_OPTIONS + CLI_MOST_GROUPS];
    struct poptOption groups[CLI_MOST_GROUPS + 2];
} parser;

static struct poptOption information[] = {
    {"help", 'h', POPT_ARG_NONE, NULL, HELP, "show this help", NULL},
    {"version", 0, POPT_ARG_NONE, NULL, VERSION, "show the version", NULL},
    POPT_TABLEEND};

static struct poptOption included(struct poptOption *table, const char *title) {
    return (struct poptOption){.argInfo = POPT_ARG_INCLUDE_TABLE, .arg = table, .descrip = title};
}

static void translate(const cli_command *command, parser *p) {
    struct poptOption *entry = p->entries;
    struct poptOption *heading = p->groups;
    for (const cli_option_group *const *group = command->groups; *group; group++, entry++) {
        *heading++ = included(entry, (*group)->title);
        for (const cli_option *o = (*group)->options; o->name && p->count < MOST_OPTIONS; o++) {
            const int index = p->count++;
            p->options[index] = o;
            p->help[index] = cli_option_help(o);
            // Numbers arrive as text, because popt reads 010 as 8 and accepts nan.
            *entry++ = (struct poptOption){.longName = o->name,
                                           .shortName = o->letter,
                                           .argInfo = o->kind == CLI_FLAG ? POPT_ARG_NONE
                                                                          : POPT_ARG_STRING,
                                           .val = index + 1,
                                           .descrip = p->help[index].text,
                                           .argDescrip = o->value};
        }
    }
    *heading = included(information, "Help:");
}

static weyl_status refuse(const cli_option *option, const char *text, const char *wanted,
                          weyl_error *error) {
    return weyl_fail(error, WEYL_ERR_ARGUMENT, "--%s is '%s'; it must be %s", option->name, text,
                     wanted);
}

static weyl_status store_choice(const cli_option *option, const char *text, weyl_error *error) {
    const char *const *choices = option->choices();
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0) {
            *(int *)option->target = i;
            return WEYL_OK;
        }
    }
    return weyl_fail(error, WEYL_ERR_ARGUMENT, "--%s is '%s'; it must be one of: %s", option->name,
                     text, cli_choice_names(option, ", ").text);
}

static weyl_status store_count(const cli_option *option, const char *text, weyl_error *error) {
    int64_t *count = option->target;
    if (weyl_parse_integer(text, count) && *count >= option->least &&
        (option->most == 0 || *count <= option->most))
        return WEYL_OK;
    char wanted[96];
    if (option->most == 0)
        snprintf(wanted, sizeof wanted, "a whole number, %" PRId64 " or more", option->least);
    else
        snprintf(wanted, sizeof wanted, "a whole number from %" PRId64 " to %" PRId64,
                 option->least, option->most);
    return refuse(option, text, wanted, error);
}

static weyl_status store_real(const cli_option *option, const char *text, weyl_error *error) {
    double *real = option->target;
    const bool parsed = weyl_parse_real(text, real);
    if (option->kind == CLI_CHANCE)
        return parsed && *real > 0 && *real < 1
                   ? WEYL_OK
                   : refuse(option, text, "a number above 0 and below 1", error);
    if (parsed && *real >= (double)option->least)
        return WEYL_OK;
    char wanted[96];
    snprintf(wanted, sizeof wanted, "a finite number, %" PRId64 " or more", option->least);
    return refuse(option, text, wanted, error);
}

static weyl_status store(const cli_option *option, const char *text, weyl_error *error) {
    switch (option->kind) {
    case CLI_FLAG:
        *(bool *)option->target = true;
        return WEYL_OK;
    case CLI_TEXT:
    case CLI_PATH:
        *(const char **)option->target = text;
        return *text ? WEYL_OK : refuse(option, text, "given a value", error);
    case CLI_CHOICE:
        return store_choice(option, text, error);
    case CLI_COUNT:
        return store_count(option, text, error);
    case CLI_SIZE:
        return weyl_parse_size(text, option->target) && *(int64_t *)option->target > 0
                   ? WEYL_OK
                   : refuse(option, text, "a size such as 512M or 8G", error);
    default:
        return store_real(option, text, error);
    }
}

static const char *keep_text(const char *text, weyl_scratch *memory) {
    const size_t size = strlen(text) + 1;
    char *copy = weyl_alloc(memory, 1, (int64_t)size, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

static weyl_status take_option(poptContext context, parser *p, int index, weyl_scratch *memory,
                               weyl_error *error) {
    const cli_option *option = p->options[index];
    char *value = poptGetOptArg(context); // NULL for a flag, or if popt could not copy it.
    const char *text =
        value || option->kind == CLI_FLAG ? keep_text(value ? value : "", memory) : NULL;
    free(value);
    if (!text)
        return weyl_no_memory(error);
    if (p->given[index] && strcmp(p->given[index], text) != 0)
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "--%s is given as both '%s' and '%s'; keep one",
                         option->name, p->given[index], text);
    p->given[index] = text;
    return store(option, text, error);
}

static weyl_status take_operands(poptContext context, const cli_command *command,
                                 cli_arguments *arguments, weyl_error *error) {
    for (int i = 0; command->operands[i]; i++) {
        const char *operand = poptGetArg(context);
        if (!operand)
            return weyl_fail(error, WEYL_ERR_ARGUMENT, "%s is missing; for example: %s",
                             command->operands[i], command->example);
        arguments->operands[i] = keep_text(operand, &arguments->memory);
        if (!arguments->operands[i])
            return weyl_no_memory(error);
    }
    if (poptPeekArg(context))
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "'%s' is one argument too many; for example: %s",
                         poptPeekArg(context), command->example);
    return WEYL_OK;
}

static void print_help(poptContext context, const cli_command *command) {
    char usage[1024];
    snprintf(usage, sizeof usage, "%s %s [OPTION...]\n\n%s", command->name,
             cli_operand_names(command).text, command->description);
    poptSetOtherOptionHelp(context, usage);
    poptPrintHelp(context, stdout, 0);
    printf("\nExample:\n  %s\n", command->example);
}

static weyl_status take_all(poptContext context, const cli_command *command, parser *p,
                            cli_arguments *arguments, weyl_error *error) {
    for (int code = poptGetNextOpt(context); code != -1; code = poptGetNextOpt(context)) {
        if (code < 0)
            return weyl_fail(error, WEYL_ERR_ARGUMENT, "%s: %s; see 'weyl %s --help'",
                             poptBadOption(context, POPT_BADOPTION_NOALIAS), poptStrerror(code),
                             command->name);
        arguments->help = code == HELP;
        arguments->version = code == VERSION;
        if (arguments->help)
            print_help(context, command);
        if (arguments->help || arguments->version)
            return WEYL_OK;
        WEYL_TRY(take_option(context, p, code - 1, &arguments->memory, error));
    }
    for (int i = 0; i < p->count; i++)
        if (p->options[i]->required && !p->given[i])
            return weyl_fail(error, WEYL_ERR_ARGUMENT, "--%s is missing; for example: %s",
                             p->options[i]->name, command->example);
    return take_operands(context, command, arguments, error);
}

weyl_status cli_parse(const cli_command *command, int argc, const char **argv,
                      cli_arguments *arguments, weyl_error *error) {
    parser p = {0};
    translate(command, &p);
    argv[0] = "weyl"; // As the help shows it.
    poptContext context = poptGetContext("weyl", argc, argv, p.groups, POPT_CONTEXT_NO_EXEC);
    if (!context)
        return weyl_no_memory(error);
    const weyl_status status = take_all(context, command, &p, arguments, error);
    poptFreeContext(context);
    return status;
}
