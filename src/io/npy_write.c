// Writing NumPy's .npy format, version 1.
#include <stdio.h>
#include <string.h>

#include "base/matrix.h"
#include "io/writer.h"

enum { PREFIX_SIZE = 10, HEADER_SIZE = 128, BLOCK_ENTRIES = 1 << 19 };

static weyl_status write_header(weyl_writer *writer) {
    const weyl_rows *rows = writer->rows;
    char shape[64];
    if (writer->count > 0)
        (void)snprintf(shape, sizeof shape, "%" PRId64 ", %" PRId64 ", %" PRId64, writer->count,
                       rows->rows / writer->count, rows->cols);
    else // Rows in C order are their transpose in Fortran order.
        (void)snprintf(shape, sizeof shape, "%" PRId64 ", %" PRId64,
                       writer->transposed ? rows->cols : rows->rows,
                       writer->transposed ? rows->rows : rows->cols);
    char header[HEADER_SIZE + 1] = {
        '\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_SIZE - PREFIX_SIZE};
    const int size = snprintf(header + PREFIX_SIZE, sizeof header - PREFIX_SIZE,
                              "{'descr': '%cf%c', 'fortran_order': %s, 'shape': (%s)}",
                              __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>',
                              rows->type == WEYL_FLOAT32 ? '4' : '8',
                              writer->transposed ? "True" : "False", shape);
    memset(header + PREFIX_SIZE + size, ' ', (size_t)(HEADER_SIZE - PREFIX_SIZE - size));
    header[HEADER_SIZE - 1] = '\n';
    return weyl_output_write(writer->output, header, HEADER_SIZE, writer->job.error);
}

weyl_status weyl_write_npy(weyl_writer *writer) {
    WEYL_SCRATCH(scratch);
    weyl_matrix block;
    WEYL_TRY(weyl_take_block(writer, BLOCK_ENTRIES, &scratch, &block));
    WEYL_TRY(write_header(writer));
    for (int64_t first = 0; first < writer->rows->rows; first += block.rows) {
        WEYL_TRY(weyl_fill_block(writer, first, &block));
        WEYL_TRY(weyl_output_write(writer->output, block.data,
                                   (size_t)(block.rows * block.cols) * weyl_type_size(block.type),
                                   writer->job.error));
    }
    return WEYL_OK;
}
