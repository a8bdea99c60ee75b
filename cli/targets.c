#include "targets.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/output.h"
#include "settings.h"

/// `descriptor` is what "-" stands for.
static bool look_up(const char *path, int descriptor, struct stat *file) {
    return (strcmp(path, "-") == 0 ? fstat(descriptor, file) : stat(path, file)) == 0;
}

/** Whether `output`, which may be NULL, is the existing file `path` under any name. With standard
 * input's descriptor, only a regular file counts. */
static bool writes_to(const char *output, const char *path, int descriptor) {
    struct stat target;
    struct stat file;
    return output && strcmp(output, "/dev/null") != 0 && look_up(output, STDOUT_FILENO, &target) &&
           look_up(path, descriptor, &file) && target.st_dev == file.st_dev &&
           target.st_ino == file.st_ino && (descriptor == STDOUT_FILENO || S_ISREG(file.st_mode));
}

weyl_status cli_protect(const char *input, weyl_error *error) {
    const char *const targets[] = {cli_settings.output, cli_settings.save};
    for (int i = 0; i < 2; i++)
        if (writes_to(targets[i], input, STDIN_FILENO))
            return weyl_fail(error, WEYL_ERR_ARGUMENT,
                             "%s: the output would replace the input; give %s another name",
                             targets[i], i == 0 ? "-o" : "--save");
    return WEYL_OK;
}

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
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
        if (writes_to(path, operands[i], STDIN_FILENO))
            return weyl_fail(error, WEYL_ERR_ARGUMENT,
                             "%s: %s would replace the input; give it another name", path, option);
    const char *others[] = {cli_settings.output, cli_settings.save,
                            plot ? cli_settings.report : NULL};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (writes_to(others[i], path, STDOUT_FILENO) ||
            (others[i] && strcmp(others[i], path) == 0 && !weyl_is_stream(path)))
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
    if (writes_to(path, "-", STDOUT_FILENO) ||
        (!weyl_is_stream(path) && !has_extension(path, ".npz")))
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "--save is '%s'; end the name with .npz", path);
    if (cli_settings.output && strcmp(path, cli_settings.output) == 0)
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "-o and --save are both '%s'; change one", path);
    return weyl_check_output(path, error);
}

weyl_status cli_check_targets(const char *const *operands, weyl_error *error) {
    WEYL_TRY(check_page(cli_settings.report, false, operands, error));
    WEYL_TRY(check_page(cli_settings.plot, true, operands, error));
    for (int i = 0; i < CLI_MOST_OPERANDS && operands[i]; i++)
        WEYL_TRY(cli_protect(operands[i], error));
    return check_save(error);
}

bool cli_standard_output_is_taken(void) {
    return writes_to(cli_settings.output, "-", STDOUT_FILENO) ||
           writes_to(cli_settings.report, "-", STDOUT_FILENO) ||
           writes_to(cli_settings.plot, "-", STDOUT_FILENO);
}
