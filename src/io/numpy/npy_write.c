// Writing NumPy's .npy format, version 1.
#include <stdio.h>
#include <string.h>

#include "base/matrix.h"
#include "base/paging.h"
#include "io/numpy/npy.h"
#include "io/writer.h"

enum { PREFIX_SIZE = 10, BLOCK_ENTRIES = 1 << 19 };
// Each block pays for preparing the model, so long rows come several at a time.
enum { WANTED_ROWS = 32, MOST_BLOCK_ENTRIES = 1 << 24 };

void weyl_npy_header(const weyl_npy *a, char header[WEYL_NPY_HEADER_SIZE]) {
    char shape[24 * WEYL_NPY_AXES] = "";
    for (int axis = 0; axis < a->axes; axis++)
        (void)snprintf(shape + strlen(shape), 24, "%s%" PRId64 "%s", axis > 0 ? ", " : "",
                       a->shape[axis], a->axes == 1 ? "," : "");
    const char prefix[PREFIX_SIZE] = {
        '\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, WEYL_NPY_HEADER_SIZE - PREFIX_SIZE};
    const size_t room = WEYL_NPY_HEADER_SIZE - PREFIX_SIZE;
    char *text = (char *)memcpy(header, prefix, PREFIX_SIZE) + PREFIX_SIZE;
    (void)snprintf(text, room, "{'descr': '%c%c%d', 'fortran_order': %s, 'shape': (%.56s)}",
                   __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>', a->kind,
                   (int)(a->kind == 'U' ? a->size / 4 : a->size), a->fortran ? "True" : "False",
                   shape);
    memset(text + strlen(text), ' ', room - strlen(text));
    text[room - 1] = '\n';
}

static weyl_status write_header(weyl_writer *writer) {
    const weyl_rows *rows = writer->rows;
    const bool turned = writer->transposed; // Rows in C order are their transpose in Fortran order.
    weyl_npy a = {.kind = 'f',
                  .size = (int64_t)weyl_type_size(rows->type),
                  .fortran = turned,
                  .axes = 2,
                  .shape = {turned ? rows->cols : rows->rows, turned ? rows->rows : rows->cols}};
    if (writer->count > 0) {
        a.axes = 3;
        a.shape[0] = writer->count;
        a.shape[1] = rows->rows / writer->count;
        a.shape[2] = rows->cols;
    }
    char header[WEYL_NPY_HEADER_SIZE];
    weyl_npy_header(&a, header);
    return weyl_output_write(writer->output, header, sizeof header, writer->job.error);
}

weyl_status weyl_write_npy(weyl_writer *writer) {
    WEYL_SCRATCH(scratch);
    weyl_matrix block;
    const int64_t most =
        weyl_min(MOST_BLOCK_ENTRIES, weyl_memory_limit() / 8 / (int64_t)sizeof(double));
    const int64_t entries = weyl_min(WANTED_ROWS * writer->rows->cols, most);
    WEYL_TRY(weyl_alloc_block(writer, weyl_max(entries, BLOCK_ENTRIES), &scratch, &block));
    WEYL_TRY(write_header(writer));
    for (int64_t first = 0; first < writer->rows->rows; first += block.rows) {
        WEYL_TRY(weyl_fill_block(writer, first, &block));
        WEYL_TRY(weyl_output_write(writer->output, block.data,
                                   (size_t)(block.rows * block.cols) * weyl_type_size(block.type),
                                   writer->job.error));
    }
    return WEYL_OK;
}
