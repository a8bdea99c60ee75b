#include "routes.h"

#include <stdlib.h>
#include <string.h>

#include "../io/files.h"
#include "base/random.h"
#include "report/pages/page.h"

static route **last;
static int64_t memory_limit;

bool is_exhaustive(void) {
    return getenv("WEYL_EXHAUSTIVE");
}

void limit_routes(int64_t bytes) {
    memory_limit = bytes;
    assert_same(weyl_limit_memory(bytes, ".", NULL), WEYL_OK);
}

const route *first_route(void) {
    route **first = last = take(1, sizeof(route *));
    enter_new_folder();
    add_denoise_routes();
    add_other_routes();
    add_worker_routes();
    add_file_routes();
    limit_routes((*first)->memory_limit);
    return *first;
}

const route *next_route(const route *r) {
    limit_routes(r->next ? r->next->memory_limit : 0);
    return r->next;
}

void add_route(route_function *function, const void *inputs, size_t size, const char *format, ...) {
    route *r = *last = take(1, sizeof *r);
    last = &r->next;
    r->function = function;
    r->memory_limit = memory_limit;
    r->inputs = memcpy(take(1, size), inputs, size);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(r->name, sizeof r->name, format, arguments);
    va_end(arguments);
}

static weyl_status read_block(void *context, int64_t row, int64_t col, const weyl_matrix *block,
                              weyl_error *error) {
    (void)error;
    source *s = context;
    s->reads++;
    for (int64_t i = 0; i < block->rows; i++)
        for (int64_t j = 0; j < block->cols; j++)
            weyl_set(block, i, j, weyl_get(&s->y, row + i, col + j));
    return WEYL_OK;
}

weyl_blocks blocks_of(source *s) {
    const int64_t bytes = s->y.rows * s->y.cols * (int64_t)weyl_type_size(s->y.type);
    return (weyl_blocks){s->y.type, s->y.rows, s->y.cols, read_block, s, .block_bytes = bytes / 4};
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

weyl_status present(attempt *a, const weyl_schema *type, const void *result,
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
