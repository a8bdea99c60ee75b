#include "pages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "files.h"
#include "io/output.h"
#include "progress.h"
#include "report/page.h"
#include "settings.h"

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
        if (cli_writes_to(path, operands[i], STDIN_FILENO))
            return weyl_fail(error, WEYL_ERR_ARGUMENT,
                             "%s: %s would replace the input; give it another name", path, option);
    const char *others[] = {cli_settings.output, cli_settings.save,
                            plot ? cli_settings.report : NULL};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (cli_writes_to(others[i], path, STDOUT_FILENO) ||
            (others[i] && strcmp(others[i], path) == 0 && !weyl_is_stream(path)))
            return weyl_fail(error, WEYL_ERR_ARGUMENT,
                             "%s: another output goes there too; give %s another name", path,
                             option);
    return weyl_check_output(path, error);
}

weyl_status cli_check_pages(const char *const *operands, weyl_error *error) {
    WEYL_TRY(check_page(cli_settings.report, false, operands, error));
    return check_page(cli_settings.plot, true, operands, error);
}

bool cli_page_is_standard(void) {
    return cli_writes_to(cli_settings.report, "-", STDOUT_FILENO) ||
           cli_writes_to(cli_settings.plot, "-", STDOUT_FILENO);
}

static weyl_status write_text(const char *path, const char *text, weyl_error *error) {
    WEYL_OUTPUT(output);
    cli_begin_writing(path);
    WEYL_TRY(weyl_output_open(&output, path, error));
    WEYL_TRY(weyl_output_write(&output, text, strlen(text), error));
    return weyl_output_commit(&output, error);
}

weyl_status cli_write_pages(const weyl_table *inputs, int input_count, const weyl_record_type *type,
                            const void *record, weyl_error *error) {
    weyl_report_options options = {.run = cli_run()};
    for (int i = 0; i < weyl_min(input_count, WEYL_REPORT_INPUTS); i++)
        options.inputs[i] = (weyl_report_input){.name = inputs[i].name,
                                                .matrix = inputs[i].matrix,
                                                .sparse = inputs[i].sparse,
                                                .count = inputs[i].stack.count,
                                                .row_names = inputs[i].row_names,
                                                .col_names = inputs[i].col_names,
                                                .notes = inputs[i].notes};
    for (int plot = 0; plot < 2; plot++) {
        const char *path = plot ? cli_settings.plot : cli_settings.report;
        if (!path)
            continue;
        char *text = NULL;
        options.plot = plot;
        cli_progress("drawing", NAN);
        WEYL_TRY(weyl_render(type, record, &options, &text, error));
        const weyl_status status = write_text(path, text, error);
        free(text);
        WEYL_TRY(status);
    }
    return WEYL_OK;
}
