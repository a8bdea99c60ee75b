#include "convert.h"

#include <limits.h>
#include <math.h>
#include <string.h>

void *r_alloc(size_t count, size_t size) {
    return memset(R_alloc(count + 1, (int)size), 0, (count + 1) * size);
}

SEXP r_element(SEXP list, const char *name) {
    SEXP names = Rf_getAttrib(list, R_NamesSymbol);
    for (R_xlen_t i = 0; TYPEOF(list) == VECSXP && i < Rf_xlength(names); i++)
        if (strcmp(CHAR(STRING_ELT(names, i)), name) == 0)
            return VECTOR_ELT(list, i);
    return R_NilValue;
}

weyl_matrix r_matrix(SEXP value, const char *name) {
    if (TYPEOF(value) != REALSXP || (Rf_isArray(value) && !Rf_isMatrix(value)))
        Rf_error("%s must be a matrix of numbers", name);
    // Unlike REAL, this does not copy data that a wrapper shares.
    return weyl_col_major(REAL_RO(value), WEYL_FLOAT64, Rf_nrows(value), Rf_ncols(value));
}

static double number_at(SEXP value, R_xlen_t at, const char *name) {
    if (TYPEOF(value) == REALSXP)
        return REAL_RO(value)[at];
    if (TYPEOF(value) != INTSXP || Rf_isFactor(value))
        Rf_error("%s must be numeric", name);
    return INTEGER_RO(value)[at] == NA_INTEGER ? (double)NAN : INTEGER_RO(value)[at];
}

static int64_t whole_at(SEXP value, R_xlen_t at, const char *name) {
    const double number = number_at(value, at, name);
    if (!(fabs(number) <= 0x1p53) || number != floor(number))
        Rf_error("%s must be a whole number", name);
    return (int64_t)number;
}

static const char *text_at(SEXP value, R_xlen_t at, const char *name) {
    if (TYPEOF(value) != STRSXP)
        Rf_error("%s must be text", name);
    return Rf_translateCharUTF8(STRING_ELT(value, at));
}

static int code_at(SEXP value, R_xlen_t at, const weyl_field *field) {
    char choices[256] = "";
    const char *text = text_at(value, at, field->name);
    for (int code = 0; field->names()[code]; code++) {
        if (strcmp(field->names()[code], text) == 0)
            return code;
        const size_t used = strlen(choices);
        (void)snprintf(choices + used, sizeof choices - used, "%s%s", code ? ", " : "",
                       field->names()[code]);
    }
    Rf_error("%s is '%.100s'; it must be one of %s", field->name, text, choices);
}

static void set_scalar(const weyl_field *field, SEXP value, void *member) {
    char wanted[WEYL_PHRASE_BYTES];
    const bool is_number = field->kind == WEYL_FIELD_INTEGER || field->kind == WEYL_FIELD_REAL;
    if (Rf_xlength(value) != 1)
        Rf_error("%s must be a single value", field->name);
    if (field->domain == WEYL_DOMAIN_OR_AUTO && Rf_isString(value) &&
        strcmp(text_at(value, 0, field->name), "auto") == 0) {
        *(double *)member = WEYL_RIDGE_AUTO;
        return;
    }
    if (is_number && field->help &&
        !weyl_option_accepts(field, number_at(value, 0, field->name), wanted))
        Rf_error("%s must be %s", field->name, wanted);
    if (field->kind == WEYL_FIELD_INTEGER)
        *(int64_t *)member = whole_at(value, 0, field->name);
    else if (field->kind == WEYL_FIELD_REAL)
        *(double *)member = number_at(value, 0, field->name);
    else if (field->kind == WEYL_FIELD_NAME)
        *(int *)member = code_at(value, 0, field);
    else if (field->kind == WEYL_FIELD_TEXT)
        *(const char **)member = text_at(value, 0, field->name);
    else if (TYPEOF(value) == LGLSXP && LOGICAL_RO(value)[0] != NA_LOGICAL)
        *(bool *)member = LOGICAL_RO(value)[0];
    else
        Rf_error("%s must be TRUE or FALSE", field->name);
}

/// A new array for a vector of any kind. Entries are a matrix of two columns, counted from 1.
static void *array_of(const weyl_field *field, SEXP value) {
    const R_xlen_t length = Rf_xlength(value);
    void *array = r_alloc((size_t)length, sizeof(double));
    for (R_xlen_t i = 0; i < length; i++) {
        if (field->kind == WEYL_FIELD_REALS)
            ((double *)array)[i] = number_at(value, i, field->name);
        else if (field->kind == WEYL_FIELD_INTEGERS)
            ((int64_t *)array)[i] = whole_at(value, i, field->name);
        else if (field->kind == WEYL_FIELD_ENTRIES)
            ((int64_t *)array)[i] = whole_at(value, i / 2 + i % 2 * (length / 2), field->name) - 1;
        else if (field->kind == WEYL_FIELD_NAMES)
            ((int *)array)[i] = code_at(value, i, field);
        else
            ((const char **)array)[i] = text_at(value, i, field->name);
    }
    return array;
}

static bool has_stated_length(const weyl_field *field) {
    return field->kind == WEYL_FIELD_INTEGERS || field->kind == WEYL_FIELD_REALS ||
           field->kind == WEYL_FIELD_NAMES;
}

static void set_field(const weyl_field *field, SEXP value, char *record) {
    void *member = record + field->offset;
    const R_xlen_t length = Rf_xlength(value);
    if (has_stated_length(field) && length != *(const int64_t *)(record + field->length_offset))
        Rf_error("%s has the wrong length", field->name);
    if (has_stated_length(field) || field->kind == WEYL_FIELD_LABELS) {
        *(void **)member = array_of(field, value);
    } else if (field->kind == WEYL_FIELD_MATRIX) {
        *(weyl_matrix *)member = r_matrix(value, field->name);
    } else if (field->kind == WEYL_FIELD_NOTES) {
        *(weyl_notes *)member = (weyl_notes){length, array_of(field, value)};
    } else if (field->kind == WEYL_FIELD_ENTRIES) {
        *(weyl_entry_list *)member =
            (weyl_entry_list){.count = length / 2, .places = array_of(field, value)};
    } else if (field->kind == WEYL_FIELD_RECORD) {
        *(void **)member = r_alloc(1, field->record->result_size);
        weyl_nullify(field->record, *(void **)member);
        r_fill(field->record->fields, value, *(void **)member);
    } else {
        set_scalar(field, value, member);
    }
}

void r_fill(const weyl_field *fields, SEXP list, void *record) {
    for (int vectors = 0; vectors < 2; vectors++) // Their lengths come first.
        for (const weyl_field *field = fields; field->name; field++)
            if (has_stated_length(field) == vectors && !Rf_isNull(r_element(list, field->name)))
                set_field(field, r_element(list, field->name), record);
}

static SEXP matrix_of(const weyl_matrix *a) {
    SEXP out = Rf_allocMatrix(REALSXP, (int)a->rows, (int)a->cols);
    double *to = REAL(out);
    for (int64_t j = 0; j < a->cols; j++)
        for (int64_t i = 0; i < a->rows; i++)
            *to++ = ((const double *)a->data)[i * a->row_stride + j * a->col_stride];
    return out;
}

static SEXP vector_of(const weyl_field *field, weyl_value v) {
    const bool text = field->kind == WEYL_FIELD_NAMES || field->kind == WEYL_FIELD_NOTES;
    const bool entries = field->kind == WEYL_FIELD_ENTRIES;
    SEXP out = PROTECT(entries ? Rf_allocMatrix(INTSXP, (int)v.length, 2)
                               : Rf_allocVector(text ? STRSXP : REALSXP, v.length));
    for (int64_t i = 0; i < Rf_xlength(out); i++) {
        if (entries)
            INTEGER(out)[i] = (int)v.integers[i % v.length * 2 + i / v.length] + 1;
        else if (text)
            SET_STRING_ELT(out, i,
                           Rf_mkCharCE(field->kind == WEYL_FIELD_NOTES ? v.notes[i]
                                                                       : field->names()[v.codes[i]],
                                       CE_UTF8));
        else
            REAL(out)[i] = field->kind == WEYL_FIELD_REALS ? v.reals[i] : (double)v.integers[i];
    }
    UNPROTECT(1);
    return out;
}

static SEXP value_of(const weyl_field *field, const void *record) {
    const weyl_value v = weyl_read_field(field, record);
    if (v.null)
        return R_NilValue;
    switch (field->kind) {
    case WEYL_FIELD_INTEGER:
        return v.integer <= INT_MAX ? Rf_ScalarInteger((int)v.integer)
                                    : Rf_ScalarReal((double)v.integer);
    case WEYL_FIELD_REAL:
        return Rf_ScalarReal(v.real);
    case WEYL_FIELD_BOOL:
        return Rf_ScalarLogical(v.boolean);
    case WEYL_FIELD_NAME:
    case WEYL_FIELD_TEXT:
        return Rf_ScalarString(Rf_mkCharCE(v.text, CE_UTF8));
    case WEYL_FIELD_MATRIX:
        return matrix_of(v.matrix);
    case WEYL_FIELD_RECORD:
        return r_list_of(field->record->fields, v.record);
    default:
        return vector_of(field, v);
    }
}

SEXP r_list_of(const weyl_field *fields, const void *record) {
    int count = 0;
    while (fields[count].name)
        count++;
    SEXP list = PROTECT(Rf_allocVector(VECSXP, count));
    SEXP names = PROTECT(Rf_allocVector(STRSXP, count));
    for (int i = 0; i < count; i++) {
        SET_STRING_ELT(names, i, Rf_mkChar(fields[i].name));
        SET_VECTOR_ELT(list, i, value_of(fields + i, record));
    }
    Rf_setAttrib(list, R_NamesSymbol, names);
    UNPROTECT(2);
    return list;
}
