#include "io/formats/text/digits.h"

#include <math.h>
#include <string.h>

#include "base/matrix.h"

static bool is_large(double value) {
    return fabs(value) >= WEYL_EXACT_INTEGERS;
}

static bool has_large_entry(const weyl_matrix *numbers) {
    const double *x = numbers->data;
    bool found = false;
    for (int64_t at = 0; at < numbers->rows * numbers->cols; at++)
        found |= is_large(x[at]);
    return found;
}

static weyl_status keep(const weyl_text_field *field, weyl_table *table, const char ***column,
                        int64_t row, weyl_error *error) {
    char *digits = NULL;
    WEYL_ALLOC(digits, &table->contents, field->size + 1, 1, error);
    (void)weyl_copy_field(field, digits);
    const char *unsigned_digits = digits + (*digits == '-' || *digits == '+');
    if (unsigned_digits[strspn(unsigned_digits, "0123456789")])
        return WEYL_OK;
    if (!*column)
        WEYL_ALLOC_ZEROS(*column, &table->contents, table->matrix.rows, 1, error);
    (*column)[row] = digits;
    table->rounded = true;
    return WEYL_OK;
}

weyl_status weyl_keep_digits(weyl_cursor body, weyl_frame *frame, weyl_table *table,
                             weyl_job *job) {
    const weyl_matrix *numbers = &table->matrix;
    weyl_skipped skipped = {0};
    if (!has_large_entry(numbers))
        return WEYL_OK;
    WEYL_ALLOC_ZEROS(frame->digits, &table->contents, frame->width, 1, job->error);
    for (int64_t row = 0; row < numbers->rows && weyl_seek_row(&body, body.end, &skipped); row++) {
        WEYL_TRY(weyl_poll(job, (double)row / (double)numbers->rows));
        weyl_text_field field = {0};
        for (int64_t col = 0, number = 0; !field.last; col++) {
            field = weyl_next_field(&body);
            if (col < frame->width && !frame->text[col] &&
                is_large(weyl_get(numbers, row, number++)))
                WEYL_TRY(keep(&field, table, frame->digits + col, row, job->error));
        }
    }
    return WEYL_OK;
}
