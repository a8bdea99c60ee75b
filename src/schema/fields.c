// Finding a schema, and reading a struct through its table.
#include <math.h>
#include <string.h>

#include "os/libc.h"
#include "schema/jobs.h"

#define POINT_AT(job) &weyl_##job##_schema,

const weyl_schema *weyl_schema_of(const char *job) {
    static const weyl_schema *const schemas[] = {WEYL_EACH_JOB(POINT_AT) NULL};
    for (const weyl_schema *const *schema = schemas; job && *schema; schema++)
        if (strcmp((*schema)->name, job) == 0)
            return *schema;
    return NULL;
}

const weyl_action *weyl_action_of(const weyl_schema *schema, const char *name) {
    for (const weyl_action *action = schema->actions; action && action->name; action++)
        if (strcmp(action->name, name) == 0)
            return action;
    return NULL;
}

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
    case WEYL_FIELD_NAME: {
        const int code = *(const int *)member;
        return (weyl_value){.null = code < 0, .text = code < 0 ? NULL : field->names()[code]};
    }
    case WEYL_FIELD_TEXT:
    case WEYL_FIELD_RECORD:
    case WEYL_FIELD_LABELS:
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
    case WEYL_FIELD_ENTRIES: {
        const weyl_entry_list *e = member;
        return (weyl_value){.null = e->count < 0, .length = e->count, .integers = e->places};
    }
    case WEYL_FIELD_NOTES: {
        const weyl_notes *notes = member;
        return (weyl_value){.length = notes->count, .notes = notes->text};
    }
    }
    return (weyl_value){.null = true};
}

void weyl_nullify(const weyl_schema *schema, void *result) {
    for (const weyl_field *field = schema->fields; field->name; field++) {
        void *member = (char *)result + field->offset;
        if (field->kind == WEYL_FIELD_INTEGER)
            *(int64_t *)member = -1;
        else if (field->kind == WEYL_FIELD_REAL)
            *(double *)member = NAN;
        else if (field->kind == WEYL_FIELD_NAME)
            *(int *)member = -1;
        else if (field->kind == WEYL_FIELD_ENTRIES)
            ((weyl_entry_list *)member)->count = -1;
    }
}

typedef struct {
    const weyl_schema *type;
    const void *record;
} subject;

static weyl_status print_summary(FILE *out, void *context) {
    const subject *s = context;
    s->type->summarise(out, s->record);
    return WEYL_OK;
}

char *weyl_summary_text(const weyl_schema *schema, const void *result) {
    char *text = NULL;
    (void)weyl_collect(print_summary, &(subject){schema, result}, &text);
    return text;
}
