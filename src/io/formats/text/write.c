// Writing CSV, TSV and Matrix Market. All threads format a block of rows while the previous block
// is written.
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/matrix.h"
#include "base/paging.h"
#include "io/access/writer.h"
#include "io/cells/cell.h"
#include "io/cells/number.h"
#include "io/table/frame.h"

enum {
    ENTRIES_PER_SLICE = 1 << 14,
    SLICES_PER_THREAD = 8,
    BYTES_PER_ENTRY = 80, // As a number, and as text in two buffers with room to grow.
    STRIP_ENTRIES = 1 << 25,
    BLOCK_ENTRIES = 1 << 17
};

typedef struct {
    char *data;
    size_t size, capacity;
} buffer;

typedef struct {
    weyl_writer *writer;
    weyl_frame frame;
    weyl_matrix block;
    int64_t first_row;
    int slices;
    buffer *formatted, *waiting; // One per slice.
    atomic_int next;
    atomic_bool out_of_memory;
    weyl_status written;
} writing;

// Makes room for `more` bytes and returns where they go, or NULL.
static char *reserve(buffer *text, size_t more) {
    if (text->capacity - text->size < more) {
        const size_t capacity = 2 * text->size + more;
        char *larger = realloc(text->data, capacity);
        if (!larger)
            return NULL;
        *text = (buffer){larger, text->size, capacity};
    }
    return text->data + text->size;
}

static char *put_text(char *out, const char *cell, size_t size, char delimiter) {
    // Spreadsheets in much of Europe split a CSV at semicolons, so those are quoted too.
    const bool quoted = cell[strcspn(cell, "\"\r\n\t;")] || strchr(cell, delimiter) ||
                        cell[0] == ' ' || (size > 0 && cell[size - 1] == ' ') ||
                        (cell[0] == '#' && cell[strspn(cell, "#")] == ' ');
    if (quoted)
        *out++ = '"';
    if (weyl_looks_like_formula(cell))
        *out++ = '\'';
    for (; *cell; cell++) {
        if (*cell == '"')
            *out++ = '"';
        *out++ = *cell;
    }
    if (quoted)
        *out++ = '"';
    return out;
}

static bool append_text(buffer *text, const char *cell, char delimiter) {
    const size_t size = strlen(cell);
    char *out = reserve(text, 2 * size + 4);
    if (!out)
        return false;
    out = put_text(out, cell, size, delimiter);
    *out++ = delimiter;
    text->size = (size_t)(out - text->data);
    return true;
}

static bool append_number(buffer *text, const weyl_matrix *a, int64_t row, int64_t col,
                          char delimiter) {
    char *out = reserve(text, WEYL_LONGEST_NUMBER + 1);
    if (!out)
        return false;
    const double value = weyl_get(a, row, col);
    out = isnan(value)              ? stpcpy(out, "NaN")
          : a->type == WEYL_FLOAT32 ? weyl_float_to_chars(out, (float)value)
                                    : weyl_double_to_chars(out, value);
    *out++ = delimiter;
    text->size = (size_t)(out - text->data);
    return true;
}

// Turns the row's last delimiter into a line end.
static void end_row(buffer *text) {
    if (text->size > 0)
        text->data[text->size - 1] = '\n';
}

/// The digits that an entry was read from, if it still has their value; or NULL.
static const char *digits_of(const writing *w, int64_t row, int64_t col, int64_t number) {
    const char *const *column = w->frame.digits ? w->frame.digits[col] : NULL;
    const char *digits = column ? column[w->first_row + row] : NULL;
    double value = 0;
    return digits && weyl_parse_real(digits, &value) && value == weyl_get(&w->block, row, number)
               ? digits
               : NULL;
}

static bool append_row(const writing *w, int64_t row, buffer *text) {
    const char delimiter = w->writer->delimiter;
    for (int64_t col = 0, number = 0; col < w->frame.width; col++) {
        const char **cells = w->frame.text[col];
        const char *cell = cells ? cells[w->first_row + row] : digits_of(w, row, col, number);
        if (!(cell ? append_text(text, cell, delimiter)
                   : append_number(text, &w->block, row, number, delimiter)))
            return false;
        number += !cells;
    }
    end_row(text);
    return true;
}

static bool append_header(const writing *w, buffer *text) {
    const char *preamble = w->frame.header_is_comment ? "# " : w->writer->preamble;
    if (preamble) {
        char *out = reserve(text, strlen(preamble) + 1);
        if (!out)
            return false;
        text->size += (size_t)(stpcpy(out, preamble) - out);
    }
    for (int64_t row = 0; row < w->frame.header_rows; row++) {
        for (int64_t col = 0; col < w->frame.width; col++)
            if (!append_text(text, w->frame.header[row * w->frame.width + col],
                             w->writer->delimiter))
                return false;
        end_row(text);
    }
    return true;
}

// Makes the text one gzip member: a gzip file is any number of them.
static bool pack(buffer *text) {
    z_stream stream = {0};
    if (text->size > UINT_MAX / 2 || deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16,
                                                  8, Z_DEFAULT_STRATEGY) != Z_OK)
        return false;
    stream.avail_in = (uInt)text->size;
    stream.avail_out = (uInt)deflateBound(&stream, text->size);
    stream.next_out = (Bytef *)reserve(text, stream.avail_out);
    stream.next_in = (const Bytef *)text->data;
    const bool packed = stream.next_out && deflate(&stream, Z_FINISH) == Z_STREAM_END;
    if (packed) {
        memmove(text->data, text->data + text->size, stream.total_out);
        text->size = stream.total_out;
    }
    (void)deflateEnd(&stream);
    return packed;
}

static bool format_slice(const writing *w, int slice, buffer *text) {
    if (w->first_row == 0 && slice == 0 && !append_header(w, text))
        return false;
    const int64_t end = weyl_split(w->block.rows, 1, slice + 1, w->slices);
    for (int64_t row = weyl_split(w->block.rows, 1, slice, w->slices); row < end; row++)
        if (!append_row(w, row, text))
            return false;
    return !w->writer->gzip || text->size == 0 || pack(text);
}

static weyl_status flush(const writing *w) {
    for (buffer *text = w->waiting; text < w->waiting + w->slices; text++) {
        WEYL_TRY(
            weyl_output_write(w->writer->output, text->data, text->size, w->writer->job.error));
        text->size = 0;
    }
    return WEYL_OK;
}

static void format_part(void *context, int part, int parts) {
    (void)parts;
    writing *w = context;
    if (part == 0)
        w->written = flush(w);
    for (int slice = w->next++; slice < w->slices; slice = w->next++) {
        buffer text = w->formatted[slice]; // A copy, as neighbours share a cache line.
        if (!format_slice(w, slice, &text))
            w->out_of_memory = true;
        w->formatted[slice] = text;
    }
}

static weyl_status write_blocks(writing *w) {
    weyl_job *job = &w->writer->job;
    if (w->writer->rows->rows == 0 &&
        !(append_header(w, w->waiting) &&
          (!w->writer->gzip || w->waiting->size == 0 || pack(w->waiting))))
        return weyl_no_memory(job->error);
    for (; w->first_row < w->writer->rows->rows; w->first_row += w->block.rows) {
        WEYL_TRY(weyl_fill_block(w->writer, w->first_row, &w->block));
        w->next = 0;
        weyl_parallel(job, (int)weyl_min(w->slices, job->run.threads), format_part, w);
        WEYL_TRY(w->written);
        if (w->out_of_memory)
            return weyl_no_memory(job->error);
        buffer *const emptied = w->waiting;
        w->waiting = w->formatted;
        w->formatted = emptied;
    }
    return flush(w);
}

// For new columns, or a table that was not text: its text columns or row names, then the numbers.
static weyl_status make_frame(const weyl_rows *rows, weyl_scratch *scratch, weyl_frame *frame,
                              weyl_error *error) {
    const weyl_table *like = rows->like;
    const weyl_frame *old = like && !like->transposed ? like->frame : NULL;
    const char *const *labels = like ? like->row_names : NULL;
    const char *const *names = rows->col_names;
    if (like && !names) {
        labels = like->transposed ? like->col_names : like->row_names;
        names = like->transposed ? like->row_names : like->col_names;
    }
    const int64_t most = (old ? old->width : 1) + rows->cols;
    WEYL_ALLOC_ZEROS(frame->text, scratch, most, 1, error);
    WEYL_ALLOC(frame->header, scratch, most, 1, error);
    for (int64_t col = 0; old && col < old->width; col++) {
        if (old->text[col]) {
            frame->header[frame->width] = old->names ? old->names[col] : "";
            frame->text[frame->width++] = old->text[col];
        }
    }
    if (!old && labels) {
        frame->header[frame->width] = "";
        frame->text[frame->width++] = (const char **)labels;
    }
    for (int64_t col = 0; col < rows->cols; col++)
        frame->header[frame->width++] = names ? names[col] : "";
    frame->header_rows = names != NULL;
    return WEYL_OK;
}

static weyl_status write_rows(weyl_writer *writer) {
    const weyl_rows *rows = writer->rows;
    weyl_error *error = writer->job.error;
    WEYL_SCRATCH(scratch);
    writing w = {.writer = writer};
    if (rows->like && rows->like->frame && !rows->col_names)
        w.frame = *rows->like->frame;
    else
        WEYL_TRY(make_frame(rows, &scratch, &w.frame, error));
    w.slices = (int)weyl_min(rows->rows * w.frame.width / ENTRIES_PER_SLICE + 1,
                             (int64_t)SLICES_PER_THREAD * writer->job.run.threads);
    const int64_t per_slice = weyl_max(ENTRIES_PER_SLICE, rows->cols);
    const int64_t affordable = weyl_memory_limit() / 4 / BYTES_PER_ENTRY / per_slice;
    w.slices = (int)weyl_min(w.slices, weyl_max(affordable, 1));
    WEYL_TRY(weyl_alloc_block(writer, w.slices * per_slice, &scratch, &w.block));
    WEYL_ALLOC_ZEROS(w.formatted, &scratch, w.slices, 1, error);
    WEYL_ALLOC_ZEROS(w.waiting, &scratch, w.slices, 1, error);
    const weyl_status status = write_blocks(&w);
    for (int slice = 0; slice < w.slices; slice++) {
        free(w.formatted[slice].data);
        free(w.waiting[slice].data);
    }
    return status;
}

// The columns of `given`, served as rows. Each strip of them takes one round through all its rows.
typedef struct {
    const weyl_rows *given;
    weyl_job *job;
    weyl_matrix block;
    weyl_matrix strip; // One column in each row.
    int64_t first, end;
} turning;

static weyl_status fill_strip(turning *t) {
    const weyl_rows *given = t->given;
    t->first = t->end;
    t->end = weyl_min(t->first + t->strip.rows, given->cols);
    weyl_matrix block = t->block;
    for (int64_t row = 0; row < given->rows; row += block.rows) {
        block.rows = weyl_min(block.rows, given->rows - row);
        WEYL_TRY(weyl_poll(t->job, (double)t->first / (double)given->cols));
        WEYL_TRY(given->fill(given->context, row, &block, t->job->error));
        for (int64_t col = t->first; col < t->end; col++)
            for (int64_t i = 0; i < block.rows; i++)
                weyl_set(&t->strip, col - t->first, row + i, weyl_get(&block, i, col));
    }
    return WEYL_OK;
}

static weyl_status fill_columns(void *context, int64_t first, const weyl_matrix *block,
                                weyl_error *error) {
    (void)error;
    turning *t = context;
    for (int64_t i = 0; i < block->rows; i++) {
        if (first + i == t->end)
            WEYL_TRY(fill_strip(t));
        memcpy(weyl_address(block, i, 0), weyl_address(&t->strip, first + i - t->first, 0),
               (size_t)block->cols * weyl_type_size(block->type));
    }
    return WEYL_OK;
}

weyl_status weyl_write_text(weyl_writer *writer) {
    if (!writer->transposed)
        return write_rows(writer);
    WEYL_SCRATCH(scratch);
    const weyl_rows *given = writer->rows;
    const int64_t entries =
        weyl_max(weyl_min(STRIP_ENTRIES, weyl_memory_limit() / 32), BLOCK_ENTRIES);
    const int64_t width = weyl_min(given->cols, entries / given->rows + 1);
    turning t = {.given = given, .job = &writer->job};
    WEYL_TRY(weyl_alloc_block(writer, BLOCK_ENTRIES, &scratch, &t.block));
    WEYL_TRY(
        weyl_alloc_matrix(&scratch, given->type, width, given->rows, &t.strip, writer->job.error));
    const weyl_rows columns = {given->type, given->cols, given->rows, fill_columns,
                               &t,          given->like, NULL};
    writer->rows = &columns;
    const weyl_status status = write_rows(writer);
    writer->rows = given;
    return status;
}

// Its dense layout is the file's columns, one after the other, with a line end after each number.
weyl_status weyl_write_market(weyl_writer *writer) {
    const weyl_rows *given = writer->rows;
    const weyl_rows numbers = {given->type,    given->rows, given->cols, given->fill,
                               given->context, NULL,        NULL};
    char preamble[96];
    (void)snprintf(preamble, sizeof preamble,
                   "%%%%MatrixMarket matrix array real general\n%" PRId64 " %" PRId64 "\n",
                   writer->transposed ? given->cols : given->rows,
                   writer->transposed ? given->rows : given->cols);
    if (given->cols == 0)
        return weyl_fail(writer->job.error, WEYL_ERR_DATA,
                         "the result has no columns, which .mtx cannot hold; write it as .npy");
    writer->rows = &numbers;
    writer->preamble = preamble;
    writer->transposed = !writer->transposed;
    const weyl_status status = weyl_write_text(writer);
    writer->rows = given;
    writer->preamble = NULL;
    return status;
}
