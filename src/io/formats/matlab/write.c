// Writing MATLAB's version 5 ("MAT-File Format", chapter 1). Not through matio, which does not
// report a write that failed.
#include <stdio.h>
#include <string.h>

#include "base/matrix.h"
#include "base/utf8.h"
#include "io/access/writer.h"

enum { HEADER_SIZE = 128, TAG_SIZE = 8, LONGEST_START = 512 };
enum { INT8 = 1, INT32 = 5, UINT32 = 6, SINGLE = 7, DOUBLE = 9, MATRIX = 14, UTF16 = 17 };
enum { CELL_CLASS = 1, CHAR_CLASS = 4, DOUBLE_CLASS = 6, SINGLE_CLASS = 7 };

static char *put_tag(char *at, uint32_t type, int64_t size) {
    memcpy(at, (uint32_t[]){type, (uint32_t)size}, TAG_SIZE);
    return at + TAG_SIZE;
}

/// The padding is left as it is, so the room must start as zeros.
static char *put_element(char *at, uint32_t type, const void *data, int64_t size) {
    memcpy(put_tag(at, type, size), data, (size_t)size);
    return at + TAG_SIZE + weyl_round_up(size, TAG_SIZE);
}

/// All of an array but its contents, and but the size in its tag.
static char *start_array(char *at, uint32_t class, int axes, const int64_t *shape,
                         const char *name) {
    int32_t lengths[WEYL_MOST_AXES];
    for (int axis = 0; axis < axes; axis++)
        lengths[axis] = (int32_t)shape[axis];
    at = put_element(at + TAG_SIZE, UINT32, (uint32_t[]){class, 0}, 2 * sizeof(uint32_t));
    at = put_element(at, INT32, lengths, axes * (int64_t)sizeof *lengths);
    return put_element(at, INT8, name, (int64_t)strlen(name));
}

/// Gives the number of UTF-16 units, and writes them unless `out` is NULL.
static int64_t to_utf16(const char *text, char *out) {
    int64_t count = 0;
    for (int size = 0; (size = weyl_character_size(text, (int64_t)strnlen(text, 4) + 1));
         text += size) {
        const uint32_t code = weyl_character_code(text, size);
        const int units = code > 0xFFFF ? 2 : 1;
        const uint16_t pair[] = {(uint16_t)(units == 1 ? code : 0xD7C0 + (code >> 10)),
                                 (uint16_t)(0xDC00 + (code & 0x3FF))};
        if (out)
            memcpy(out + 2 * count, pair, 2 * (size_t)units);
        count += units;
    }
    return count;
}

/// A column of cells, each with a label.
static weyl_status write_labels(weyl_writer *writer, int axis, const char *name) {
    enum { CELL_OVERHEAD = 64 };
    WEYL_SCRATCH(scratch);
    const char *const *labels = writer->labels[axis];
    const int64_t count = writer->array.shape[axis];
    int64_t room = LONGEST_START;
    char *bytes = NULL;
    if (!labels)
        return WEYL_OK;
    for (int64_t i = 0; i < count; i++)
        room += CELL_OVERHEAD + 2 * (int64_t)strlen(labels[i]);
    if (room > INT32_MAX)
        return weyl_fail(writer->job.error, WEYL_ERR_DATA,
                         "the labels pass the 2 GiB that .mat can hold; write .nc or .csv");
    WEYL_ALLOC_ZEROS(bytes, &scratch, room, 1, writer->job.error);
    char *at = start_array(bytes, CELL_CLASS, 2, (int64_t[]){count, 1}, name);
    for (int64_t i = 0; i < count; i++) {
        char *const cell = at;
        const int64_t units = to_utf16(labels[i], NULL);
        at = start_array(at, CHAR_CLASS, 2, (int64_t[]){units > 0, units}, "");
        at = put_tag(at, UTF16, 2 * units);
        at += weyl_round_up(2 * to_utf16(labels[i], at), TAG_SIZE);
        (void)put_tag(cell, MATRIX, at - cell - TAG_SIZE);
    }
    (void)put_tag(bytes, MATRIX, at - bytes - TAG_SIZE);
    return weyl_output_write(writer->output, bytes, (size_t)(at - bytes), writer->job.error);
}

weyl_status weyl_write_matlab(weyl_writer *writer) {
    const weyl_rows *rows = writer->rows;
    const bool single = rows->type == WEYL_FLOAT32;
    const int64_t size = rows->rows * rows->cols * (int64_t)weyl_type_size(rows->type);
    const int64_t padding = weyl_round_up(size, TAG_SIZE) - size;
    if (size > INT32_MAX - LONGEST_START)
        return weyl_fail(
            writer->job.error, WEYL_ERR_DATA,
            "%.300s: the result passes the 2 GiB that .mat can hold; end the name with "
            ".nc, which MATLAB's ncread reads",
            writer->output->name);
    char start[HEADER_SIZE + LONGEST_START] = "";
    (void)snprintf(start, sizeof start, "%-116s", "MATLAB 5.0 MAT-file, written by weyl");
    memcpy(start + HEADER_SIZE - 4, (uint16_t[]){0x0100, 'M' << 8 | 'I'}, 4);
    char *const array = start + HEADER_SIZE;
    char *at = start_array(array, single ? SINGLE_CLASS : DOUBLE_CLASS, writer->array.axes,
                           writer->array.shape, writer->name);
    at = put_tag(at, single ? SINGLE : DOUBLE, size);
    (void)put_tag(array, MATRIX, at - array - TAG_SIZE + size + padding);
    WEYL_TRY(weyl_output_write(writer->output, start, (size_t)(at - start), writer->job.error));
    WEYL_TRY(weyl_write_runs(writer, true, weyl_put_bytes, writer));
    WEYL_TRY(
        weyl_output_write(writer->output, (char[TAG_SIZE]){0}, (size_t)padding, writer->job.error));
    if (writer->array.axes > 2)
        return WEYL_OK;
    WEYL_TRY(write_labels(writer, 0, "row_names"));
    return write_labels(writer, 1, "col_names");
}
