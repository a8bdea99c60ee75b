#include "options/arguments.h"

#include <math.h>
#include <popt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/cells/number.h"

enum { MOST_GROUPS = 3, HELP = CLI_MOST_OPTIONS + 1, VERSION };

static cli_options options;

/// The options in popt's form. popt answers with an option's index plus 1.
typedef struct {
    struct poptOption entries[CLI_MOST_OPTIONS + MOST_GROUPS + 1];
    struct poptOption groups[MOST_GROUPS + 2];
} popt_tables;

static struct poptOption information[] = {
    {"help", 'h', POPT_ARG_NONE, NULL, HELP, "show this help", NULL},
    {"version", 0, POPT_ARG_NONE, NULL, VERSION, "show the version", NULL},
    POPT_TABLEEND};

static struct poptOption included(struct poptOption *table, const char *title) {
    return (struct poptOption){.argInfo = POPT_ARG_INCLUDE_TABLE, .arg = table, .descrip = title};
}

static void translate(popt_tables *tables) {
    struct poptOption *entry = tables->entries;
    struct poptOption *group = tables->groups;
    for (int i = 0; i < options.count; i++) {
        const cli_option *o = &options.all[i];
        if (o->heading) // The entry that is skipped ends the group before.
            *group++ = included(++entry, o->heading);
        // Numbers arrive as text, because popt reads 010 as 8 and accepts nan.
        *entry++ = (struct poptOption){
            .longName = o->name,
            .shortName = o->field.letter,
            .argInfo = o->field.kind == WEYL_FIELD_BOOL ? POPT_ARG_NONE : POPT_ARG_STRING,
            .val = i + 1,
            .descrip = o->help.text,
            .argDescrip = o->field.placeholder};
    }
    *group = included(information, "Help:");
}

const char *cli_given(const char *name) {
    for (int i = 0; i < options.count; i++)
        if (strcmp(options.all[i].name, name) == 0)
            return options.all[i].given;
    return NULL;
}

const cli_options *cli_parsed_options(void) {
    return &options;
}

const cli_option *cli_side_output(int index) {
    for (const cli_option *o = options.all; o < options.all + options.count; o++)
        if (o->field.domain == WEYL_DOMAIN_TABLE_OUTPUT && o->given && index-- == 0)
            return o;
    return NULL;
}

weyl_status cli_choose(const char *what, const char *const *choices, const char *text, void *code,
                       weyl_error *error) {
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0) {
            *(int *)code = i;
            return WEYL_OK;
        }
    }
    return weyl_fail(error, WEYL_ERR_ARGUMENT, "%s is '%.100s'; it must be one of: %s", what, text,
                     cli_join(choices, ", ").text);
}

/// NaN if `text` is no number of the option's kind.
static double store_number(const cli_option *option, const char *text) {
    int64_t *count = option->target;
    double *real = option->target;
    if (option->field.domain == WEYL_DOMAIN_BYTES)
        return weyl_parse_size(text, count) ? (double)*count : NAN;
    if (option->field.kind == WEYL_FIELD_INTEGER)
        return weyl_parse_integer(text, count) ? (double)*count : NAN;
    return weyl_parse_real(text, real) ? *real : NAN;
}

static weyl_status store(const cli_option *option, const char *text, weyl_error *error) {
    const weyl_field *field = &option->field;
    char flag[sizeof option->name + 2];
    char wanted[WEYL_PHRASE_BYTES] = "given a value";
    bool accepted = true;
    snprintf(flag, sizeof flag, "--%s", option->name);
    if (field->names == weyl_device_names)
        return weyl_find_device(text, option->target, error);
    if (field->kind == WEYL_FIELD_NAME)
        return cli_choose(flag, field->names(), text, option->target, error);
    if (field->kind == WEYL_FIELD_BOOL)
        *(bool *)option->target = !option->negated;
    else if (field->domain == WEYL_DOMAIN_OR_AUTO && strcasecmp(text, "auto") == 0)
        *(double *)option->target = WEYL_RIDGE_AUTO;
    else if (field->kind <= WEYL_FIELD_REAL)
        accepted = weyl_option_accepts(field, store_number(option, text), wanted);
    else
        accepted = *text != '\0';
    if (field->kind == WEYL_FIELD_TEXT)
        *(const char **)option->target = text;
    return accepted ? WEYL_OK
                    : weyl_fail(error, WEYL_ERR_ARGUMENT, "%s is '%s'; it must be %s", flag, text,
                                wanted);
}

// popt expands "!#:+" in a value. So it is given a "_" after each "!#:", which is taken out again.
static const char EXPANDED[] = "!#:";

static const char *guard_text(const char *text, weyl_scratch *memory) {
    if (!strstr(text, EXPANDED))
        return text;
    char *copy = weyl_alloc_zeros(memory, 2, (int64_t)strlen(text), 1);
    for (char *out = copy; out && *text;) {
        if (strncmp(text, EXPANDED, strlen(EXPANDED)) == 0) {
            out = stpcpy(stpcpy(out, EXPANDED), "_");
            text += strlen(EXPANDED);
        } else {
            *out++ = *text++;
        }
    }
    return copy;
}

static const char *keep_text(const char *text, weyl_scratch *memory) {
    const size_t size = strlen(text) + 1;
    char *copy = weyl_alloc(memory, 1, (int64_t)size, 1);
    for (char *at = copy ? memcpy(copy, text, size) : NULL; at && (at = strstr(at, EXPANDED));) {
        at += strlen(EXPANDED);
        memmove(at, at + 1, strlen(at));
    }
    return copy;
}

static weyl_status read_option(poptContext context, cli_option *option, weyl_scratch *memory,
                               weyl_error *error) {
    char *value = poptGetOptArg(context); // NULL for a flag, or if popt could not copy it.
    const char *text = value || option->field.kind == WEYL_FIELD_BOOL
                           ? keep_text(value ? value : "", memory)
                           : NULL;
    free(value);
    if (!text)
        return weyl_no_memory(error);
    if (option->given && strcmp(option->given, text) != 0)
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "--%s is given as both '%s' and '%s'; keep one",
                         option->name, option->given, text);
    option->given = text;
    return store(option, text, error);
}

static weyl_status read_operands(poptContext context, const cli_command *command,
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
             cli_join(command->operands, " ").text, command->description);
    poptSetOtherOptionHelp(context, usage);
    poptPrintHelp(context, stdout, 0);
    printf("\nExample:\n  %s\n", command->example);
}

static weyl_status read_all(poptContext context, const cli_command *command,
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
        WEYL_TRY(read_option(context, &options.all[code - 1], &arguments->memory, error));
    }
    for (int i = 0; i < options.count; i++)
        if (options.all[i].field.required && !options.all[i].given)
            return weyl_fail(error, WEYL_ERR_ARGUMENT, "--%s is missing; for example: %s",
                             options.all[i].name, command->example);
    return read_operands(context, command, arguments, error);
}

weyl_status cli_parse(const cli_command *command, int argc, const char **argv,
                      cli_arguments *arguments, weyl_error *error) {
    WEYL_TRY(cli_list_options(command, &arguments->memory, &options, error));
    arguments->options = options.values;
    popt_tables tables = {0};
    translate(&tables);
    argv[0] = "weyl"; // As the help shows it.
    for (int i = 1; i < argc; i++)
        if (!(argv[i] = guard_text(argv[i], &arguments->memory)))
            return weyl_no_memory(error);
    unsetenv("POSIXLY_CORRECT"); // With either, popt takes no option after an operand.
    unsetenv("POSIX_ME_HARDER");
    poptContext context = poptGetContext("weyl", argc, argv, tables.groups, POPT_CONTEXT_NO_EXEC);
    if (!context)
        return weyl_no_memory(error);
    const weyl_status status = read_all(context, command, arguments, error);
    poptFreeContext(context);
    return status;
}
