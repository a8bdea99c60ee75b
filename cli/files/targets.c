#include "files/targets.h"

#include <string.h>
#include <strings.h>

#include "io/read.h"
#include "io/write.h"
#include "options/arguments.h"
#include "options/settings.h"
#include "os/command/files.h"
#include "os/command/output.h"

weyl_status cli_protect(const char *input, weyl_error *error) {
    const char *const targets[] = {cli_settings.output, cli_settings.save};
    for (int i = 0; i < 2; i++)
        if (weyl_overwrites_input(targets[i], input))
            return weyl_fail(error, WEYL_ERR_ARGUMENT,
                             "%s: the output would replace the input; give %s another name",
                             targets[i], i == 0 ? "-o" : "--save");
    for (int i = 0; cli_side_output(i); i++)
        if (weyl_overwrites_input(cli_side_output(i)->given, input))
            return weyl_fail(error, WEYL_ERR_ARGUMENT,
                             "%s: the output would replace the input; give --%s another name",
                             cli_side_output(i)->given, cli_side_output(i)->name);
    return WEYL_OK;
}

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

static bool collide(const char *other, const char *path) {
    return weyl_writes_to(other, path, false) ||
           (other && strcmp(other, path) == 0 && !weyl_is_stream(path));
}

/// The extension is required so that `--report data.csv` cannot replace a table.
static weyl_status check_page(const char *path, bool plot, const char *const *operands,
                              weyl_error *error) {
    if (!path)
        return WEYL_OK;
    const char *option = plot ? "--plot" : "--report";
    const char *extension = plot ? ".svg" : ".html";
    if (!weyl_is_stream(path) && !has_extension(path, extension) &&
        (plot || !has_extension(path, ".htm")))
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "%s is '%s'; its name must end in %s", option,
                         path, extension);
    for (int i = 0; i < CLI_MOST_OPERANDS && operands[i]; i++)
        if (weyl_overwrites_input(path, operands[i]))
            return weyl_fail(error, WEYL_ERR_ARGUMENT,
                             "%s: %s would replace the input; give it another name", path, option);
    const char *others[] = {cli_settings.output, cli_settings.save,
                            plot ? cli_settings.report : NULL};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (collide(others[i], path))
            return weyl_fail(error, WEYL_ERR_ARGUMENT,
                             "%s: another output goes there too; give %s another name", path,
                             option);
    return weyl_check_output(path, error);
}

static weyl_status check_save(weyl_error *error) {
    const char *path = cli_settings.save;
    if (!path)
        return WEYL_OK;
    // The extension is required so that `--save data.csv` cannot replace a table.
    if (weyl_writes_to(path, "-", false) || (!weyl_is_stream(path) && !has_extension(path, ".npz")))
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "--save is '%s'; end the name with .npz", path);
    if (cli_settings.output && strcmp(path, cli_settings.output) == 0)
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "-o and --save are both '%s'; change one", path);
    return weyl_check_output(path, error);
}

static weyl_status check_side_output(int index, weyl_error *error) {
    const cli_option *option = cli_side_output(index);
    bool taken =
        collide(cli_settings.output, option->given) || collide(cli_settings.save, option->given) ||
        collide(cli_settings.report, option->given) || collide(cli_settings.plot, option->given);
    for (int i = 0; i < index; i++)
        taken |= collide(cli_side_output(i)->given, option->given);
    if (taken)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "%s: another output goes there too; give --%s another name", option->given,
                         option->name);
    return weyl_check_table_output(option->given, NULL, error);
}

weyl_status cli_check_targets(const char *const *operands, weyl_error *error) {
    WEYL_TRY(check_page(cli_settings.report, false, operands, error));
    WEYL_TRY(check_page(cli_settings.plot, true, operands, error));
    for (int i = 0; i < CLI_MOST_OPERANDS && operands[i]; i++)
        WEYL_TRY(cli_protect(operands[i], error));
    for (int i = 0; cli_side_output(i); i++)
        WEYL_TRY(check_side_output(i, error));
    return check_save(error);
}

bool cli_standard_output_is_taken(void) {
    for (int i = 0; cli_side_output(i); i++)
        if (weyl_writes_to(cli_side_output(i)->given, "-", false))
            return true;
    return weyl_writes_to(cli_settings.output, "-", false) ||
           weyl_writes_to(cli_settings.report, "-", false) ||
           weyl_writes_to(cli_settings.plot, "-", false);
}
