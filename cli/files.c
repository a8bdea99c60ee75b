#include "files.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/notes.h"
#include "io/output.h"
#include "progress.h"
#include "settings.h"
#include "signals.h"

static bool is_dash(const char *path) {
    return strcmp(path, "-") == 0;
}

/// `descriptor` is what "-" stands for.
static bool look_up(const char *path, int descriptor, struct stat *file) {
    return (is_dash(path) ? fstat(descriptor, file) : stat(path, file)) == 0;
}

bool cli_writes_to(const char *output, const char *path, int descriptor) {
    struct stat target;
    struct stat file;
    return output && strcmp(output, "/dev/null") != 0 && look_up(output, STDOUT_FILENO, &target) &&
           look_up(path, descriptor, &file) && target.st_dev == file.st_dev &&
           target.st_ino == file.st_ino && (descriptor == STDOUT_FILENO || S_ISREG(file.st_mode));
}

bool cli_output_is_standard(void) {
    return cli_writes_to(cli_settings.output, "-", STDOUT_FILENO);
}

static weyl_status check_output(const weyl_table *input, weyl_error *error) {
    return cli_settings.output ? weyl_check_table_output(cli_settings.output, input, error)
                               : WEYL_OK;
}

weyl_status cli_read(const char *path, weyl_table *table, weyl_error *error) {
    if (cli_writes_to(cli_settings.output, path, STDIN_FILENO))
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "%s: the output would replace the input; give -o another name",
                         cli_settings.output);
    WEYL_TRY(check_output(NULL, error));

    if (is_dash(path) && isatty(STDIN_FILENO))
        cli_progress_stop(); // It would overwrite what is being typed.
    const weyl_run run = cli_run();
    cli_progress("reading", NAN);
    WEYL_TRY(weyl_read_table(path, &cli_settings.reading, &run, table, error));
    cli_progress("computing", NAN);
    return check_output(table, error);
}

/// The library counts rows and columns of numbers, which need not be those of the file.
static void drop_place(const weyl_table *table, weyl_error *cause) {
    char place[2 * sizeof(weyl_line_name) + 8];
    snprintf(place, sizeof place, " at %s, %s",
             weyl_name_line("row", cause->row, table->row_names).text,
             weyl_name_line("column", cause->col, table->col_names).text);
    char *start = strstr(cause->message, place);
    if (start)
        memmove(start, start + strlen(place), strlen(start) - strlen(place) + 1);
}

weyl_status cli_blame(const weyl_table *table, weyl_status status, weyl_error *error) {
    if (status == WEYL_OK)
        return status;
    weyl_error cause = *error;
    const bool same_place = !table->frame && !table->places && !table->transposed;
    if (same_place || (cause.row < 0 && cause.col < 0))
        return weyl_fail(error, status, "%s: %s", table->name, cause.message);
    if (cause.row >= 0 && cause.col >= 0)
        drop_place(table, &cause);
    return weyl_fail(error, status, "%s, %s: %s", table->name,
                     weyl_table_place(table, cause.row, cause.col).text, cause.message);
}

weyl_run cli_begin_writing(const char *path) {
    if (weyl_is_stream(path))
        cli_progress_stop(); // The output may be on its way to the same terminal.
    else
        cli_defer_interrupts();
    cli_progress("writing", NAN);
    return cli_run();
}

weyl_status cli_write(const weyl_rows *rows, weyl_error *error) {
    if (!cli_settings.output)
        return WEYL_OK;
    const weyl_run run = cli_begin_writing(cli_settings.output);
    return weyl_write_table(cli_settings.output, rows, &run, error);
}
