#include "results/json.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/matrix.h"

// Every function here returns NULL when memory runs out, as Jansson's do.

static json_t *real_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

/// A note may quote a file's name, which need not be UTF-8.
static json_t *any_text(const char *text) {
    json_t *string = json_string(text);
    char *plain = string ? NULL : strdup(text);
    if (plain) {
        for (char *c = plain; *c; c++)
            if ((unsigned char)*c > '\x7f')
                *c = '?';
        string = json_string(plain);
        free(plain);
    }
    return string;
}

static json_t *appended(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *item_of(const weyl_field *field, const weyl_value *value, int64_t i) {
    switch (field->kind) {
    case WEYL_FIELD_INTEGERS:
        return json_integer(value->integers[i]);
    case WEYL_FIELD_REALS:
        return real_or_null(value->reals[i]);
    case WEYL_FIELD_ENTRIES:
        return json_pack("[II]", (json_int_t)value->integers[2 * i] + 1,
                         (json_int_t)value->integers[2 * i + 1] + 1);
    case WEYL_FIELD_NAMES:
        return json_string(field->names()[value->codes[i]]);
    default:
        return any_text(value->notes[i]);
    }
}

static json_t *object_of(const weyl_schema *type, const void *record);

static json_t *value_of(const weyl_field *field, const void *record) {
    const weyl_value value = weyl_read_field(field, record);
    if (value.null)
        return json_null();
    switch (field->kind) {
    case WEYL_FIELD_INTEGER:
        return json_integer(value.integer);
    case WEYL_FIELD_REAL:
        return real_or_null(value.real);
    case WEYL_FIELD_BOOL:
        return json_boolean(value.boolean);
    case WEYL_FIELD_NAME:
    case WEYL_FIELD_TEXT:
        return any_text(value.text);
    case WEYL_FIELD_MATRIX: // It holds the place: print_matrix writes the entries.
        return json_null();
    case WEYL_FIELD_RECORD:
        return object_of(field->record, value.record);
    default: {
        json_t *array = json_array();
        for (int64_t i = 0; i < value.length; i++)
            array = appended(array, item_of(field, &value, i));
        return array;
    }
    }
}

static json_t *object_of(const weyl_schema *type, const void *record) {
    json_t *object = json_object();
    for (const weyl_field *field = type->fields; field->name; field++) {
        if (!field->bulky && json_object_set_new(object, field->name, value_of(field, record))) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

/// As a tree, a matrix would take five times its memory. `entry` is a real to print through.
static bool print_matrix(FILE *out, const weyl_matrix *matrix, json_t *entry) {
    fputc('[', out);
    for (int64_t i = 0; i < matrix->rows && !ferror(out); i++) {
        fputs(i > 0 ? ",\n    [" : "\n    [", out);
        for (int64_t j = 0; j < matrix->cols; j++) {
            fputs(j > 0 ? ",\n      " : "\n      ", out);
            const bool finite = json_real_set(entry, weyl_get(matrix, i, j)) == 0;
            if (json_dumpf(finite ? entry : json_null(), out, JSON_ENCODE_ANY) && !ferror(out))
                return false;
        }
        fputs(matrix->cols > 0 ? "\n    ]" : "]", out);
    }
    fputs(matrix->rows > 0 ? "\n  ]" : "]", out);
    return true;
}

/// Jansson's text, one level deeper. Its strings hold no line ends.
static int print_indented(const char *text, size_t size, void *out) {
    for (const char *end; (end = memchr(text, '\n', size)); text = end + 1) {
        fprintf(out, "%.*s\n  ", (int)(end - text), text);
        size -= (size_t)(end + 1 - text);
    }
    fwrite(text, 1, size, out);
    return 0;
}

weyl_status cli_print_json(FILE *out, const weyl_table *inputs, int input_count,
                           const weyl_schema *type, const void *record, weyl_error *error) {
    json_auto_t *object = object_of(type, record);
    json_auto_t *entry = json_real(0);
    if (!object || !entry)
        return weyl_no_memory(error);
    json_t *notes = json_object_get(object, "notes");
    size_t place = 0;
    for (int i = 0; notes && i < input_count; i++)
        for (int64_t j = 0; j < inputs[i].notes.count; j++)
            if (json_array_insert_new(notes, place++, any_text(inputs[i].notes.text[j])))
                return weyl_no_memory(error);

    const char *separator = "{";
    for (const weyl_field *field = type->fields; field->name; field++) {
        if (field->bulky)
            continue;
        fprintf(out, "%s\n  \"%s\": ", separator, field->name);
        separator = ",";
        const weyl_value value = weyl_read_field(field, record);
        if (field->kind == WEYL_FIELD_MATRIX && !value.null
                ? !print_matrix(out, value.matrix, entry)
                : json_dump_callback(json_object_get(object, field->name), print_indented, out,
                                     JSON_INDENT(2) | JSON_ENCODE_ANY) != 0)
            return weyl_no_memory(error);
    }
    fputs("\n}\n", out);
    return WEYL_OK;
}
