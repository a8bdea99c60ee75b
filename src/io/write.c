#include "io/write.h"

#include <string.h>
#include <strings.h>

#include "io/text/frame.h"

typedef struct {
    const char *extension;
    weyl_status (*write)(weyl_writer *writer);
    char delimiter;
    bool gzip;
} format;

static const format FORMATS[] = {
    {".csv", weyl_write_text, ',', false},    {".tsv", weyl_write_text, '\t', false},
    {".npy", weyl_write_npy, 0, false},       {".txt", weyl_write_text, '\t', false},
    {".dat", weyl_write_text, '\t', false},   {".csv.gz", weyl_write_text, ',', true},
    {".tsv.gz", weyl_write_text, '\t', true}, {".txt.gz", weyl_write_text, '\t', true},
    {".mtx", weyl_write_market, '\n', false}, {".mtx.gz", weyl_write_market, '\n', true},
};
enum { CSV, TSV, NPY };

static const format *format_of(const char *path, const weyl_table *like, bool stack) {
    const size_t size = strlen(path);
    for (const format *f = FORMATS; f < FORMATS + sizeof FORMATS / sizeof *FORMATS; f++)
        if (size >= strlen(f->extension) &&
            strcasecmp(path + size - strlen(f->extension), f->extension) == 0)
            return f;
    if (!weyl_is_stream(path))
        return NULL;
    return &FORMATS[stack                                                   ? NPY
                    : like && like->frame && like->frame->delimiter == '\t' ? TSV
                                                                            : CSV];
}

static weyl_status choose_format(const char *path, const weyl_table *like, bool stack,
                                 const format **chosen, weyl_error *error) {
    *chosen = format_of(path, like, stack);
    if (stack && *chosen != &FORMATS[NPY])
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "%.300s: only .npy can hold a stack of matrices; end the name with .npy",
                         path);
    if (!*chosen)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "%.300s: the extension names no format that weyl writes; end the name "
                         "with .csv, .tsv, .npy or .mtx",
                         path);
    return WEYL_OK;
}

weyl_status weyl_check_table_output(const char *path, const weyl_table *input, weyl_error *error) {
    const format *chosen = NULL;
    WEYL_TRY(weyl_check_output(path, error));
    return choose_format(path, input, input && input->stack.count > 0, &chosen, error);
}

bool weyl_output_has_names(const char *path) {
    const format *chosen = format_of(path, NULL, false);
    return chosen && chosen->write == weyl_write_text;
}

static weyl_status write_file(const char *path, weyl_writer writer, const weyl_run *run,
                              weyl_error *error) {
    const format *chosen = NULL;
    WEYL_TRY(choose_format(path, writer.rows->like, writer.count > 0, &chosen, error));
    WEYL_TRY(weyl_start(&writer.job, run, error));
    WEYL_OUTPUT(output);
    WEYL_TRY(weyl_output_open(&output, path, error));
    writer.job.stage = "writing";
    writer.output = &output;
    writer.delimiter = chosen->delimiter;
    writer.gzip = chosen->gzip;
    WEYL_TRY(chosen->write(&writer));
    WEYL_TRY(weyl_poll(&writer.job, 1));
    return weyl_output_commit(&output, error);
}

weyl_status weyl_write_table(const char *path, const weyl_rows *rows, const weyl_run *run,
                             weyl_error *error) {
    const weyl_table *like = rows->like;
    if (like &&
        (like->matrix.rows != rows->rows || (!rows->col_names && like->matrix.cols != rows->cols)))
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "the output does not have the shape of %.300s",
                         like->name);
    const bool transposed = like && like->transposed && !rows->col_names;
    return write_file(path, (weyl_writer){.rows = rows, .transposed = transposed}, run, error);
}

weyl_status weyl_write_stack(const char *path, const weyl_rows *rows, int64_t count,
                             const weyl_run *run, weyl_error *error) {
    return write_file(path, (weyl_writer){.rows = rows, .count = count}, run, error);
}
