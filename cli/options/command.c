#include "options/command.h"

#include <stdarg.h>
#include <string.h>

#include "command_list.h"
#include "options/settings.h"

#define DECLARE(name) extern const cli_command cli_##name;
#define POINT_AT(name) &cli_##name,
CLI_EACH_COMMAND(DECLARE)
const cli_command *const cli_commands[] = {CLI_EACH_COMMAND(POINT_AT) NULL};

__attribute__((format(printf, 2, 3))) static void append(cli_phrase *phrase, const char *format,
                                                         ...) {
    const size_t used = strlen(phrase->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase->text + used, sizeof phrase->text - used, format, arguments);
    va_end(arguments);
}

cli_phrase cli_join(const char *const *words, const char *separator) {
    cli_phrase phrase = {0};
    for (int i = 0; words[i]; i++)
        append(&phrase, "%s%s", i > 0 ? separator : "", words[i]);
    return phrase;
}

/// A default outside the option's range stands for "not given", which its help explains.
static cli_phrase describe(const cli_option *option, const void *defaults) {
    const weyl_field *field = &option->field;
    const weyl_value value = weyl_read_field(field, defaults);
    const double number = field->kind == WEYL_FIELD_INTEGER ? (double)value.integer : value.real;
    char wanted[WEYL_PHRASE_BYTES];
    cli_phrase help = {0};
    append(&help, "%s%s", option->negated ? "do not " : "", field->help);
    if (field->required)
        append(&help, " (required)");
    else if (field->kind <= WEYL_FIELD_REAL && weyl_option_accepts(field, number, wanted))
        append(&help, " (default %g)", number);
    for (int i = 0; field->names && field->names()[i]; i++)
        append(&help, "%s%s%s", i ? ", " : ": ", field->names()[i],
               field->names()[i] == value.text ? " (default)" : "");
    return help;
}

static void add_table(cli_options *options, const weyl_field *field, void *values) {
    for (; field && field->name && options->count < CLI_MOST_OPTIONS - 1; field++) {
        if (!field->help)
            continue;
        cli_option *option = &options->all[options->count++];
        option->field = *field;
        option->target = (char *)values + field->offset;
        option->negated = field->kind == WEYL_FIELD_BOOL && *(bool *)option->target;
        option->help = describe(option, values);
        snprintf(option->name, sizeof option->name, "%s%s", option->negated ? "no-" : "",
                 field->name);
        for (char *c = option->name; (c = strchr(c, '_'));)
            *c = '-';
    }
}

weyl_status cli_list_options(const cli_command *command, weyl_scratch *memory, cli_options *options,
                             weyl_error *error) {
    const weyl_schema *schema = command->schema;
    const weyl_field output[] = {{WEYL_OPTION(cli_shared_settings, output, TEXT, "OUT"),
                                  .help = command->output, .domain = WEYL_DOMAIN_PATH,
                                  .letter = 'o'},
                                 {0}};
    *options = (cli_options){.all[0].heading = command->heading};
    add_table(options, output, &cli_settings);
    if (schema) {
        options->values = weyl_alloc_zeros(memory, 1, 1, schema->options_size);
        if (!options->values)
            return weyl_no_memory(error);
        if (schema->set_defaults)
            schema->set_defaults(options->values);
        add_table(options, schema->labels ? cli_save_option : NULL, &cli_settings);
        add_table(options, schema->options, options->values);
    }
    add_table(options, command->own_options, command->own_values);
    options->all[options->count].heading = "Input:";
    if (!schema || schema->inputs > 0) {
        add_table(options, cli_reading_options, &cli_settings.reading);
        add_table(options, cli_memory_option, &cli_settings);
    }
    options->all[options->count].heading = "General:";
    add_table(options, cli_general_options, &cli_settings);
    return WEYL_OK;
}
