// Checking an option's value, and a result that was loaded.
#include <math.h>
#include <strings.h>

#include "base/matrix.h"
#include "weyl/schema.h"

const char *const *weyl_device_names(void) {
    static const char *const names[] = {[WEYL_DEVICE_CPU] = "cpu", NULL};
    return names;
}

weyl_status weyl_find_device(const char *name, weyl_device *device, weyl_error *error) {
    for (*device = 0; weyl_device_names()[*device]; ++*device)
        if (strcasecmp(name, weyl_device_names()[*device]) == 0)
            return WEYL_OK;
    const bool cuda = strncasecmp(name, "cuda", 4) == 0;
    return weyl_fail(error, cuda ? WEYL_ERR_DATA : WEYL_ERR_ARGUMENT,
                     "device is '%.100s': %s; use 'cpu'", name,
                     cuda ? "this weyl has no CUDA back end" : "unknown");
}

bool weyl_option_accepts(const weyl_field *option, double value, char wanted[WEYL_PHRASE_BYTES]) {
    const bool probability = option->domain == WEYL_DOMAIN_PROBABILITY;
    const bool in_range =
        value >= (double)option->least && (option->most == 0 || value <= (double)option->most);
    if (probability ? value > 0 && value < 1 : isfinite(value) && in_range)
        return true;
    const char *number = option->kind == WEYL_FIELD_INTEGER      ? "a whole number"
                         : option->domain == WEYL_DOMAIN_OR_AUTO ? "auto or a finite number"
                                                                 : "a finite number";
    if (option->domain == WEYL_DOMAIN_BYTES)
        snprintf(wanted, WEYL_PHRASE_BYTES, "a size such as 512M or 8G");
    else if (probability)
        snprintf(wanted, WEYL_PHRASE_BYTES, "a number above 0 and below 1");
    else if (option->most == 0)
        snprintf(wanted, WEYL_PHRASE_BYTES, "%s, %" PRId64 " or more", number, option->least);
    else
        snprintf(wanted, WEYL_PHRASE_BYTES, "%s from %" PRId64 " to %" PRId64, number,
                 option->least, option->most);
    return false;
}

static bool is_finite(weyl_matrix a) {
    for (int64_t i = 0; i < a.rows && a.cols > 0; i++)
        for (int64_t j = 0; j < a.cols; j++)
            if (!isfinite(weyl_get(&a, i, j)))
                return false;
    return true;
}

static weyl_status check_field(const weyl_field *field, const char *result, weyl_error *error) {
    const weyl_value value = weyl_read_field(field, result);
    if (value.null)
        return field->required ? weyl_fail(error, WEYL_ERR_DATA, "%s is missing", field->name)
                               : WEYL_OK;
    const int64_t *rows = (const void *)(result + field->length_offset);
    const int64_t *cols = (const void *)(result + field->width_offset);
    bool valid = true;
    switch (field->kind) {
    case WEYL_FIELD_INTEGER:
        valid = value.integer >= field->least;
        break;
    case WEYL_FIELD_REALS:
        valid = !field->finite || is_finite(weyl_doubles(value.reals, 1, value.length));
        break;
    case WEYL_FIELD_MATRIX:
        if (value.matrix->rows != *rows || value.matrix->cols != *cols)
            return weyl_fail(error, WEYL_ERR_DATA,
                             "%s has shape (%" PRId64 ", %" PRId64 "), not (%" PRId64 ", %" PRId64
                             ")",
                             field->name, value.matrix->rows, value.matrix->cols, *rows, *cols);
        valid = !field->finite || is_finite(*value.matrix);
        break;
    case WEYL_FIELD_ENTRIES:
        for (int64_t i = 0; i < 2 * value.length; i++)
            valid &= value.integers[i] >= 0 && value.integers[i] < (i % 2 ? *cols : *rows);
        break;
    case WEYL_FIELD_RECORD:
        return weyl_check_result(field->record, value.record, error);
    default:
        break;
    }
    return valid ? WEYL_OK
                 : weyl_fail(error, WEYL_ERR_DATA, "%s has an impossible value", field->name);
}

weyl_status weyl_check_result(const weyl_schema *schema, const void *result, weyl_error *error) {
    if (!schema || !result)
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "the schema or the result is NULL; pass both");
    for (const weyl_field *field = schema->fields; field->name; field++)
        WEYL_TRY(check_field(field, result, error));
    const char *fault = schema->find_fault ? schema->find_fault(result) : NULL;
    return fault ? weyl_fail(error, WEYL_ERR_DATA, "%s does not fit the other fields", fault)
                 : WEYL_OK;
}
