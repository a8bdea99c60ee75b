#include "report/fields.h"

#include <math.h>
#include <string.h>

#include "os/libc.h"

static weyl_value read_pointer(const void *member, int64_t length, bool may_be_empty) {
    weyl_value value = {.length = length};
    memcpy(&value.record, member, sizeof value.record);
    value.null = !value.record && !(may_be_empty && length == 0);
    return value;
}

weyl_value weyl_read_field(const weyl_field *field, const void *record) {
    const void *member = (const char *)record + field->offset;
    switch (field->kind) {
    case WEYL_FIELD_INTEGER:
        return (weyl_value){.null = *(const int64_t *)member < 0,
                            .integer = *(const int64_t *)member};
    case WEYL_FIELD_REAL:
        return (weyl_value){.null = isnan(*(const double *)member),
                            .real = *(const double *)member};
    case WEYL_FIELD_BOOL:
        return (weyl_value){.boolean = *(const bool *)member};
    case WEYL_FIELD_NAME:
        return (weyl_value){.text = field->names()[*(const int *)member]};
    case WEYL_FIELD_TEXT:
    case WEYL_FIELD_RECORD:
        return read_pointer(member, 0, false);
    case WEYL_FIELD_INTEGERS:
    case WEYL_FIELD_REALS:
    case WEYL_FIELD_NAMES: {
        const void *length = (const char *)record + field->length_offset;
        return read_pointer(member, *(const int64_t *)length, true);
    }
    case WEYL_FIELD_MATRIX: {
        const weyl_matrix *matrix = member;
        const bool empty = (matrix->rows == 0) != (matrix->cols == 0);
        return (weyl_value){.null = !matrix->data && !empty, .matrix = matrix};
    }
    case WEYL_FIELD_NOTES: {
        const weyl_notes *notes = member;
        return (weyl_value){.length = notes->count, .notes = notes->text};
    }
    }
    return (weyl_value){.null = true};
}

typedef struct {
    const weyl_record_type *type;
    const void *record;
} subject;

static weyl_status print_summary(FILE *out, void *context) {
    const subject *s = context;
    s->type->summarise(out, s->record);
    return WEYL_OK;
}

char *weyl_summary_text(const weyl_record_type *type, const void *record) {
    char *text = NULL;
    (void)weyl_collect(print_summary, &(subject){type, record}, &text);
    return text;
}
