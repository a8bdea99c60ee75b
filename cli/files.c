#include "files.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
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

weyl_status cli_protect(const char *input, weyl_error *error) {
    const char *const targets[] = {cli_settings.output, cli_settings.save};
    for (int i = 0; i < 2; i++)
        if (cli_writes_to(targets[i], input, STDIN_FILENO))
            return weyl_fail(error, WEYL_ERR_ARGUMENT,
                             "%s: the output would replace the input; give %s another name",
                             targets[i], i == 0 ? "-o" : "--save");
    return WEYL_OK;
}

static weyl_status check_save(weyl_error *error) {
    const char *path = cli_settings.save;
    if (!path)
        return WEYL_OK;
    // The extension is required so that `--save data.csv` cannot replace a table.
    const char *dot = strrchr(path, '.');
    if (cli_writes_to(path, "-", STDOUT_FILENO) ||
        (!weyl_is_stream(path) && !(dot && strcasecmp(dot, ".npz") == 0)))
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "--save is '%s'; end the name with .npz", path);
    if (cli_settings.output && strcmp(path, cli_settings.output) == 0)
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "-o and --save are both '%s'; change one", path);
    return weyl_check_output(path, error);
}

weyl_status cli_read(const char *path, weyl_table *table, weyl_error *error) {
    WEYL_TRY(cli_protect(path, error));
    WEYL_TRY(check_save(error));
    WEYL_TRY(check_output(NULL, error));

    if (is_dash(path) && isatty(STDIN_FILENO))
        cli_progress_stop(); // It would overwrite what is being typed.
    const weyl_run run = cli_run();
    cli_progress("reading", NAN);
    WEYL_TRY(weyl_read_table(path, &cli_settings.reading, &run, table, error));
    cli_progress("computing", NAN);
    return check_output(table, error);
}

weyl_status cli_read_matrix(const char *path, weyl_table *table, weyl_error *error) {
    WEYL_TRY(cli_read(path, table, error));
    if (table->stack.count == 0)
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_DATA,
                     "%.300s: it holds a stack of matrices; this command needs one 2-D matrix",
                     table->name);
}

/// The library counts rows and columns of numbers, which need not be those of the file.
static void drop_place(const char *const *rows, const char *const *cols, weyl_error *cause) {
    char place[2 * sizeof(weyl_line_name) + 8];
    snprintf(place, sizeof place, " at %s, %s", weyl_name_line("row", cause->row, rows).text,
             weyl_name_line("column", cause->col, cols).text);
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
    if (cause.row >= 0 && cause.col >= 0) {
        drop_place(table->row_names, table->col_names, &cause);
        drop_place(NULL, NULL, &cause);
    }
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

weyl_status cli_save(const weyl_record_type *type, const void *record,
                     const weyl_model_names *names, weyl_error *error) {
    if (!cli_settings.save)
        return WEYL_OK;
    WEYL_NPZ(file);
    WEYL_TRY(weyl_store_model(&file, type, record, names, error));
    return cli_save_arrays(&file, error);
}

weyl_status cli_save_arrays(const weyl_npz *file, weyl_error *error) {
    const weyl_run run = cli_begin_writing(cli_settings.save);
    return weyl_npz_write(file, cli_settings.save, &run, error);
}

weyl_status cli_number_names(weyl_scratch *keep, const char *prefix, int64_t count,
                             const char **names, weyl_error *error) {
    const size_t size = strlen(prefix) + 21;
    char *text = NULL;
    WEYL_TAKE(text, keep, count, (int64_t)size, error);
    for (int64_t i = 0; i < count; i++, text += size) {
        snprintf(text, size, "%s%" PRId64, prefix, i + 1);
        names[i] = text;
    }
    return WEYL_OK;
}
