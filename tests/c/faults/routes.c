#include "routes.h"

#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "report/page.h"

static route **last;

const route *all_routes(void) {
    route **first = last = take(1, sizeof(route *));
    add_denoise_routes();
    add_other_routes();
    add_file_routes();
    return *first;
}

void add_route(route_function *function, const void *inputs, size_t size, const char *format, ...) {
    route *r = *last = take(1, sizeof *r);
    last = &r->next;
    r->function = function;
    r->inputs = memcpy(take(1, size), inputs, size);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(r->name, sizeof r->name, format, arguments);
    va_end(arguments);
}

static void digest_number(attempt *a, double number) {
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    a->digest = weyl_random_bits(a->digest, bits);
}

void digest_matrix(attempt *a, weyl_matrix matrix) {
    for (int64_t i = 0; i < matrix.rows; i++)
        for (int64_t j = 0; j < matrix.cols; j++)
            digest_number(a, weyl_get(&matrix, i, j));
}

weyl_status present(attempt *a, const weyl_record_type *type, const void *result,
                    const weyl_report_options *inputs) {
    for (const weyl_field *field = type->fields; field->name; field++) {
        const weyl_value value = weyl_read_field(field, result);
        if (!value.null && field->kind == WEYL_FIELD_REAL)
            digest_number(a, value.real);
        if (!value.null && field->kind == WEYL_FIELD_REALS)
            digest_matrix(a, weyl_doubles(value.reals, 1, value.length));
        if (!value.null && field->kind == WEYL_FIELD_MATRIX)
            digest_matrix(a, *value.matrix);
    }
    for (int plot = 0; inputs && plot < 2; plot++) {
        weyl_report_options options = *inputs;
        options.plot = plot;
        options.run = a->run;
        char *text = NULL;
        WEYL_TRY(weyl_render(type, result, &options, &text, &a->error));
        digest_number(a, (double)strlen(text));
        free(text);
    }
    return WEYL_OK;
}
