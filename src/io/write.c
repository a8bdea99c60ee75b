#include "io/write.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/matrix.h"
#include "io/cells/cell.h"
#include "io/gaps/mask.h"
#include "io/table/frame.h"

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
    {".nc", weyl_write_netcdf, 0, false},     {".mat", weyl_write_matlab, 0, false},
};
enum { CSV, TSV, NPY };
enum { LONGEST_NAME = 63 }; // MATLAB's namelengthmax.

static const format *format_of(const char *path, const weyl_table *like, bool stack) {
    const size_t size = strlen(path);
    for (const format *f = FORMATS; f < FORMATS + sizeof FORMATS / sizeof *FORMATS; f++)
        if (size >= strlen(f->extension) &&
            strcasecmp(path + size - strlen(f->extension), f->extension) == 0)
            return f;
    if (!weyl_is_stream(path))
        return NULL;
    return &FORMATS[stack || (like && like->unfolded)                       ? NPY
                    : like && like->frame && like->frame->delimiter == '\t' ? TSV
                                                                            : CSV];
}

static weyl_status choose_format(const char *path, const weyl_table *like, bool stack,
                                 const format **chosen, weyl_error *error) {
    *chosen = format_of(path, like, stack);
    if (stack && (!*chosen || (*chosen)->delimiter))
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "%.300s: only .npy, .nc and .mat can hold a stack of matrices; end the "
                         "name with one of those",
                         path);
    if (!*chosen)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "%.300s: the extension names no format that weyl writes; end the name "
                         "with .csv, .tsv, .npy, .nc, .mat or .mtx",
                         path);
    if ((*chosen)->write == weyl_write_netcdf && weyl_is_stream(path))
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "%.300s: NetCDF cannot be written to a pipe or device; name a file", path);
    return WEYL_OK;
}

weyl_status weyl_check_table_output(const char *path, const weyl_table *input, weyl_error *error) {
    const format *chosen = NULL;
    WEYL_TRY(weyl_check_output(path, error));
    return choose_format(path, input, input && input->stack.count > 0, &chosen, error);
}

weyl_status weyl_check_exact_output(const char *path, const weyl_table *input, weyl_error *error) {
    const format *chosen = path ? format_of(path, input, false) : NULL;
    if (!chosen || !input->rounded || (input->frame && chosen->write == weyl_write_text))
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_DATA,
                     "%.200s has whole numbers of 2^53 or more, which %.200s would round; %s",
                     input->name, path,
                     input->frame ? "write .csv or .tsv, or leave them out with --columns"
                                  : "save it as CSV, or as floats if rounding does no harm");
}

bool weyl_output_has_names(const char *path) {
    const format *chosen = format_of(path, NULL, false);
    return chosen && chosen->write != weyl_write_npy && chosen->write != weyl_write_market;
}

/// The input's name for its array if that is valid in MATLAB, and so in NetCDF.
static const char *name_of(const weyl_rows *rows) {
    if (rows->col_names)
        return "data";
    const char *name = rows->like && rows->like->dataset ? rows->like->dataset : "";
    for (const char *at = name; *at; at++)
        name = *at == '/' || *at == '.' ? at + 1 : name;
    size_t size = 0;
    while (isalnum((unsigned char)name[size]) || name[size] == '_')
        size++;
    const bool taken = weyl_is_among(name, (int64_t)size, "row|column|row_names|col_names|");
    return isalpha((unsigned char)*name) && !name[size] && size <= LONGEST_NAME && !taken ? name
                                                                                          : "data";
}

/// The axes of the input, or of a plain matrix like `rows` if it had none.
static weyl_axes input_axes(const weyl_rows *rows) {
    const weyl_table *like = rows->like;
    if (like && like->array.axes >= 2)
        return like->array;
    const weyl_matrix a =
        like ? like->matrix : (weyl_matrix){.rows = rows->rows, .cols = rows->cols};
    return like && like->transposed ? (weyl_axes){2, {a.cols, a.rows}, {false, true}, .names = {0}}
                                    : (weyl_axes){2, {a.rows, a.cols}, {true, false}, .names = {0}};
}

/// The output has the input's axes, or else those of one side and a last one for the new columns.
static void plan_array(weyl_writer *writer) {
    const weyl_rows *rows = writer->rows;
    const weyl_table *like = rows->like;
    const weyl_axes input = input_axes(rows);
    weyl_axes *array = &writer->array;
    for (int axis = 0; axis < input.axes; axis++) {
        const bool sample = input.is_sample[axis];
        if (rows->col_names && !sample)
            continue;
        const int at = array->axes++;
        array->shape[at] = input.shape[axis];
        array->is_sample[at] = sample;
        array->names[at] = input.names[axis];
        writer->input_axes[at] = axis;
        if (like && input.axes == 2)
            writer->labels[at] = sample ? like->row_names : like->col_names;
    }
    if (rows->col_names) {
        const int at = array->axes++;
        array->shape[at] = rows->cols;
        array->names[at] = "component";
        writer->input_axes[at] = -1;
        writer->labels[at] = rows->col_names;
    }
}

static weyl_status write_file(const char *path, weyl_writer writer, bool stack, const weyl_run *run,
                              weyl_error *error) {
    WEYL_SCRATCH(scratch);
    WEYL_OUTPUT(output);
    const weyl_table *like = writer.rows->like;
    const format *chosen = NULL;
    weyl_rows masked;
    WEYL_TRY(choose_format(path, like, stack, &chosen, error));
    WEYL_TRY(weyl_start(&writer.job, run, error));
    WEYL_TRY(weyl_output_open(&output, path, error));
    if (like && (like->unfolded || (like->netcdf.data && chosen->write == weyl_write_netcdf))) {
        WEYL_TRY(weyl_keep_mask(writer.rows, &scratch, &masked, error));
        writer.rows = &masked;
    }
    writer.job.stage = "writing";
    writer.output = &output;
    writer.name = name_of(writer.rows);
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
    weyl_writer writer = {.rows = rows, .transposed = like && like->transposed && !rows->col_names};
    plan_array(&writer);
    return write_file(path, writer, false, run, error);
}

weyl_status weyl_write_stack(const char *path, const weyl_rows *rows, int64_t count,
                             const weyl_run *run, weyl_error *error) {
    weyl_writer writer = {
        .rows = rows,
        .array = {3, {count, rows->rows / count, rows->cols}, {true, true}, .names = {0}},
        .input_axes = {0, 1, 2}};
    return write_file(path, writer, true, run, error);
}
