#include "io/read.h"

#include <errno.h>
#include <string.h>

#include "base/matrix.h"
#include "base/notes.h"
#include "base/paging.h"
#include "io/access/foreign.h"
#include "io/access/reader.h"
#include "io/arrays/compressed.h"
#include "io/gaps/codes.h"
#include "io/gaps/mask.h"
#include "os/command/files.h"
#include "os/command/output.h"
#include "os/command/signals.h"

enum { LONGEST_SHOWN_PATH = 160 };

typedef struct {
    const char *magic;                    // The bytes that the file starts with, or NULL.
    bool (*matches)(const weyl_source *); // In place of `magic`.
    weyl_status (*read)(weyl_reader *reader);
    bool named; // Whether it can hold several arrays.
    bool risky; // Whether its library can crash on a damaged file.
} format;

static weyl_status read_hdf5_or_netcdf(weyl_reader *reader) {
    bool netcdf = false;
    WEYL_TRY(weyl_is_netcdf4(reader, &netcdf));
    return netcdf ? weyl_read_netcdf(reader) : weyl_read_hdf5(reader);
}

static const format FORMATS[] = {
    {"\x93NUMPY", .read = weyl_read_npy},
    {"PK\x03\x04", .read = weyl_read_npz, .named = true},
    {.matches = weyl_is_netcdf, .read = weyl_read_netcdf, .named = true, .risky = true},
    {.matches = weyl_is_hdf5, .read = read_hdf5_or_netcdf, .named = true, .risky = true},
    {.matches = weyl_is_matlab, .read = weyl_read_matlab, .named = true, .risky = true},
    {.matches = weyl_is_market, .read = weyl_read_market},
    {"", .read = weyl_read_text},
};

static const format FOLDER = {.read = weyl_read_folder};

static bool starts_with(const weyl_source *source, const char *magic) {
    const size_t size = strlen(magic);
    return source->size >= size && memcmp(source->data, magic, size) == 0;
}

static void transpose(weyl_table *table) {
    const char *const *names = table->col_names;
    table->col_names = table->row_names;
    table->row_names = names;
    table->matrix = weyl_transposed(table->matrix);
    table->stack.first = weyl_transposed(table->stack.first);
    table->sparse = weyl_sparse_transposed(table->sparse);
    table->transposed = true;
    if (table->array.axes == 2) {
        table->array.is_sample[0] = false;
        table->array.is_sample[1] = true;
    }
}

/// Applies --transpose, or --sample-axes to a plain matrix, which can only mean the same.
static weyl_status orient(weyl_reader *reader) {
    const weyl_read_options *options = &reader->options;
    weyl_table *table = reader->table;
    weyl_axes array = table->array;
    if (array.axes == 0)
        array = (weyl_axes){.axes = 2, .shape = {table->matrix.rows, table->matrix.cols}};
    if (options->sample_axes && !table->unfolded) {
        const weyl_status status =
            weyl_choose_sample_axes(options->sample_axes, &array, reader->job.error);
        if (status != WEYL_OK) // It may be meant for another file, and is refused there if not.
            return options->shared ? WEYL_OK : status;
    }
    table->has_sample_axes = options->sample_axes != NULL;
    if (options->transpose || (table->has_sample_axes && !table->unfolded && array.is_sample[1]))
        transpose(table);
    return WEYL_OK;
}

// An option that was given and that only a text table can follow, or NULL.
static const char *text_option(const weyl_read_options *options) {
    return options->delimiter  ? "--delimiter"
           : options->decimal  ? "--decimal"
           : options->encoding ? "--encoding"
           : options->header   ? "--header"
           : options->labels   ? "--labels"
                               : NULL;
}

static weyl_status note_blocks(const weyl_reader *reader) {
    weyl_table *table = reader->table;
    const bool paged = reader->in_place
                           ? weyl_paged(table->matrix.data) &&
                                 (int64_t)reader->source.size > weyl_memory_limit() / 2
                           : weyl_paged(table->matrix.data) || weyl_paged(table->sparse.values);
    if (!paged)
        return WEYL_OK;
    return weyl_note(&table->notes, &table->memory, reader->job.error,
                     "The file was read in blocks, to stay within --memory.");
}

/// Opens `path`, unless that is NULL and the bytes are there, and finds their format.
static weyl_status identify(weyl_reader *reader, const char *path, const format **found) {
    weyl_source *source = &reader->source;
    weyl_error *error = reader->job.error;
    *found = &FOLDER;
    if (reader->path && weyl_list_folder(reader->path, NULL, NULL))
        return WEYL_OK;
    if (path)
        WEYL_TRY(weyl_source_open(source, path, reader->options.room, &reader->job));
    if (weyl_is_gzip(source)) {
        WEYL_TRY(weyl_source_gunzip(source, reader->options.room, &reader->job));
        reader->path = NULL;
    }
    if (source->size == 0)
        return weyl_fail(error, WEYL_ERR_DATA, "it is empty; save or export the table again");
    const format *f = FORMATS;
    while (!(f->magic ? starts_with(source, f->magic) : f->matches(source)))
        f++;
    *found = f;
    // A tar archive can hold an HDF5 file just where a user block would end.
    const bool unsure = f->read == weyl_read_text ||
                        (f->matches == weyl_is_hdf5 && !starts_with(source, "\x89HDF") &&
                         !starts_with(source, "MATLAB"));
    return unsure ? weyl_refuse_foreign(source, error) : WEYL_OK;
}

static weyl_status read_contents(weyl_reader *reader, const char *path) {
    weyl_source *source = &reader->source;
    weyl_error *error = reader->job.error;
    const format *found = NULL;
    weyl_attribute codes;
    if (reader->options.transpose && reader->options.sample_axes)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "--transpose and --sample-axes both choose the observations; keep one");
    WEYL_TRY(weyl_parse_codes(reader->options.missing, &codes, error));
    for (int i = 0; i < codes.count; i++) // The zeros of a sparse matrix are not stored.
        reader->options.keep_sparse &= codes.values[i] != 0;
    WEYL_TRY(identify(reader, path, &found));
    if (reader->options.name && !found->named && !reader->options.shared)
        return weyl_refuse_name(error);
    const char *option = text_option(&reader->options);
    if (option && found->read != weyl_read_text && !reader->options.shared)
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "it is not a text table; leave out %s", option);
    weyl_file_at_risk = found->risky ? reader->table->name : NULL;
    errno = 0;
    const weyl_status status = weyl_true_cause(found->read(reader), error);
    weyl_file_at_risk = NULL;
    if (reader->failure != WEYL_OK && error)
        *error = reader->cause;
    WEYL_TRY(reader->failure);
    WEYL_TRY(status);
    if (reader->table->sparse.offsets)
        WEYL_TRY(weyl_finish_sparse(reader));
    WEYL_TRY(weyl_apply_codes(reader, &codes));
    if (reader->table->unfolded)
        WEYL_TRY(weyl_note_mask(reader->table, error));
    WEYL_TRY(note_blocks(reader));
    if (reader->in_place) {
        reader->table->source = *source;
        *source = (weyl_source){0};
    }
    return orient(reader);
}

static void put_name_first(const char *name, weyl_error *error) {
    const size_t size = strlen(name);
    const char *shown = size > LONGEST_SHOWN_PATH ? name + size - LONGEST_SHOWN_PATH : name;
    while (shown != name && (*shown & 0xC0) == 0x80) // Within a character.
        shown++;
    const weyl_error cause = *error;
    weyl_set_error(error, -1, -1, "%s%s: %s", shown == name ? "" : "...", shown, cause.message);
}

// Reads `path`, or `bytes` if that is NULL.
static weyl_status read_input(const char *path, weyl_source bytes, const weyl_read_options *options,
                              const weyl_run *run, weyl_table *table, weyl_error *error) {
    *table = (weyl_table){.name = !path ? "input" : strcmp(path, "-") ? path : "standard input"};
    weyl_reader reader = {.source = bytes, .copy = -1, .table = table};
    if (path && !weyl_is_stream(path))
        reader.path = path;
    if (options)
        reader.options = *options;
    weyl_status status = weyl_start(&reader.job, run, error);
    reader.job.stage = "reading";
    if (status == WEYL_OK)
        status = read_contents(&reader, path);
    weyl_source_close(&reader.source);
    weyl_close_file(reader.copy);
    if (status != WEYL_OK) {
        if (error)
            put_name_first(table->name, error);
        weyl_table_free(table);
    }
    return status;
}

weyl_status weyl_read_table(const char *path, const weyl_read_options *options, const weyl_run *run,
                            weyl_table *table, weyl_error *error) {
    return read_input(path, (weyl_source){0}, options, run, table, error);
}

weyl_status weyl_read_bytes(const void *bytes, size_t size, const weyl_read_options *options,
                            const weyl_run *run, weyl_table *table, weyl_error *error) {
    return read_input(NULL, (weyl_source){.data = bytes, .size = size}, options, run, table, error);
}
