// Writing NumPy's .npy format, version 1.
#include <stdio.h>
#include <string.h>

#include "base/matrix.h"
#include "io/access/writer.h"
#include "io/formats/numpy/npy.h"

enum { PREFIX_SIZE = 10 };

size_t weyl_npy_header(const weyl_npy *a, char *header) {
    char shape[24 * WEYL_MOST_AXES] = "";
    char text[WEYL_NPY_LONGEST_HEADER];
    for (int axis = 0; axis < a->axes; axis++)
        (void)snprintf(shape + strlen(shape), 24, "%s%" PRId64 "%s", axis > 0 ? ", " : "",
                       a->shape[axis], a->axes == 1 ? "," : "");
    const int length = snprintf(
        text, sizeof text, "{'descr': '%c%c%d', 'fortran_order': %s, 'shape': (%s)}",
        __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>', a->kind,
        (int)(a->kind == 'U' ? a->size / 4 : a->size), a->fortran ? "True" : "False", shape);
    const size_t size = (size_t)weyl_round_up(PREFIX_SIZE + length + 1, WEYL_NPY_HEADER_SIZE);
    const size_t room = size - PREFIX_SIZE;
    const char prefix[PREFIX_SIZE] = {'\x93', 'N', 'U', 'M',        'P',
                                      'Y',    1,   0,   (char)room, (char)(room >> 8)};
    memset(header, ' ', size);
    memcpy(header, prefix, PREFIX_SIZE);
    memcpy(header + PREFIX_SIZE, text, (size_t)length);
    header[size - 1] = '\n';
    return size;
}

weyl_status weyl_write_npy(weyl_writer *writer) {
    // Rows in C order are their transpose in Fortran order.
    weyl_npy a = {.kind = 'f',
                  .size = (int64_t)weyl_type_size(writer->rows->type),
                  .fortran = writer->transposed,
                  .axes = writer->array.axes};
    char header[WEYL_NPY_LONGEST_HEADER];
    memcpy(a.shape, writer->array.shape, sizeof a.shape);
    WEYL_TRY(
        weyl_output_write(writer->output, header, weyl_npy_header(&a, header), writer->job.error));
    return weyl_write_runs(writer, a.fortran, weyl_put_bytes, writer);
}
