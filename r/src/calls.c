// What R calls. A result is a plain list, so it needs no finaliser and saveRDS keeps it whole.
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "convert.h"

#include <R_ext/Rdynload.h>
#include <R_ext/Utils.h>
#include <R_ext/Visibility.h>

static const weyl_schema *schema_of(SEXP job) {
    const weyl_schema *schema = weyl_schema_of(CHAR(Rf_asChar(job)));
    if (!schema)
        Rf_error("there is no job '%.100s'", CHAR(Rf_asChar(job)));
    return schema;
}

static void check_interrupt(void *unused) {
    (void)unused;
    R_CheckUserInterrupt();
}

/// An interrupt must not jump out of the library, which has threads and memory to release.
static bool may_proceed(void *context, const char *stage, double fraction) {
    (void)context, (void)stage, (void)fraction;
    return R_ToplevelExec(check_interrupt, NULL);
}

static void set_run(SEXP threads, weyl_run *run) {
    const double count = Rf_isNumeric(threads) && Rf_length(threads) == 1 ? Rf_asReal(threads) : 0;
    if (!Rf_isNull(threads) && !(count >= 1 && count <= INT_MAX && count == (int)count))
        Rf_error("threads must be a whole number, 1 or more");
    run->threads = (int)count;
    run->progress = may_proceed;
}

/// False if the user interrupted the work.
static bool succeeded(weyl_status status, const weyl_error *error) {
    if (status != WEYL_OK && status != WEYL_ERR_CANCELLED)
        Rf_error("%s", error->message);
    return status == WEYL_OK;
}

/// A dgCMatrix. Only its offsets are copied.
static const weyl_sparse *sparse_of(SEXP y) {
    SEXP shape = R_do_slot(y, Rf_install("Dim"));
    SEXP starts = R_do_slot(y, Rf_install("p"));
    SEXP rows = R_do_slot(y, Rf_install("i"));
    SEXP values = R_do_slot(y, Rf_install("x"));
    const R_xlen_t lines = Rf_xlength(starts) - 1;
    if (Rf_xlength(shape) != 2 || lines < 0 || lines != INTEGER_RO(shape)[1] ||
        INTEGER_RO(starts)[lines] > Rf_xlength(rows) || Rf_xlength(rows) != Rf_xlength(values))
        Rf_error("the sparse matrix is damaged: its slots do not fit each other");
    int64_t *offsets = r_alloc((size_t)lines + 1, sizeof *offsets);
    for (R_xlen_t j = 0; j <= lines; j++)
        offsets[j] = INTEGER_RO(starts)[j];
    weyl_sparse *sparse = r_alloc(1, sizeof *sparse);
    *sparse = (weyl_sparse){REAL_RO(values), WEYL_FLOAT64,     INTEGER_RO(shape)[0], lines,
                            offsets,         INTEGER_RO(rows), WEYL_INDEX32,         true};
    return sparse;
}

static weyl_data data_of(SEXP inputs) {
    weyl_data data = {0};
    for (int i = 0; i < Rf_length(inputs) && i < WEYL_MOST_MATRICES; i++) {
        SEXP input = VECTOR_ELT(inputs, i);
        if (Rf_isS4(input))
            data.sparse = sparse_of(input);
        else if (!Rf_isNull(input))
            data.matrices[i] = r_matrix(input, "the input");
    }
    return data;
}

typedef struct {
    const weyl_schema *schema;
    void *result;
    bool owned;
    char *summary;
} outcome;

static SEXP convert_outcome(void *context) {
    outcome *o = context;
    SEXP list = PROTECT(r_list_of(o->schema->fields, o->result));
    o->summary = weyl_summary_text(o->schema, o->result);
    if (!o->summary)
        Rf_error("there is not enough memory for the summary");
    SEXP summary = PROTECT(Rf_ScalarString(Rf_mkCharCE(o->summary, CE_UTF8)));
    Rf_setAttrib(list, Rf_install("summary"), summary);
    UNPROTECT(2);
    return list;
}

static void release_outcome(void *context) {
    const outcome *o = context;
    free(o->summary);
    if (o->owned && o->schema->release)
        o->schema->release(o->result);
}

static void *options_from(const weyl_schema *schema, SEXP values) {
    void *options = r_alloc(1, schema->options_size);
    if (schema->set_defaults)
        schema->set_defaults(options);
    r_fill(schema->options, values, options);
    return options;
}

/// The result as a list, or NULL after an interrupt.
static SEXP compute(SEXP job, SEXP inputs, SEXP values, SEXP threads) {
    outcome o = {.schema = schema_of(job), .owned = true};
    const weyl_data data = data_of(inputs);
    void *options = options_from(o.schema, values);
    weyl_error error;
    if (o.schema->run_of)
        set_run(threads, o.schema->run_of(options));
    o.result = r_alloc(1, o.schema->result_size);
    if (!succeeded(o.schema->compute(&data, options, o.result, &error), &error))
        return R_NilValue;
    return R_ExecWithCleanup(convert_outcome, &o, release_outcome, &o);
}

static void *result_from(const weyl_schema *schema, SEXP list) {
    weyl_error error;
    void *result = r_alloc(1, schema->result_size);
    weyl_nullify(schema, result);
    r_fill(schema->fields, list, result);
    succeeded(weyl_check_result(schema, result, &error), &error);
    return result;
}

/// Checks the fields of a model file, and gives them as compute would.
static SEXP restore(SEXP job, SEXP list) {
    outcome o = {.schema = schema_of(job)};
    o.result = result_from(o.schema, list);
    return R_ExecWithCleanup(convert_outcome, &o, release_outcome, &o);
}

/// The output of an action, with the given shape, or NULL after an interrupt.
static SEXP apply(SEXP job, SEXP list, SEXP name, SEXP inputs, SEXP shape, SEXP threads) {
    const weyl_schema *schema = schema_of(job);
    const weyl_action *action = weyl_action_of(schema, CHAR(Rf_asChar(name)));
    const void *result = result_from(schema, list);
    const weyl_data data = data_of(inputs);
    weyl_run run = {0};
    weyl_error error;
    if (!action || Rf_length(shape) != 2)
        Rf_error("this result has no %s", CHAR(Rf_asChar(name)));
    set_run(threads, &run);
    SEXP out = PROTECT(Rf_allocMatrix(REALSXP, INTEGER_RO(shape)[0], INTEGER_RO(shape)[1]));
    const weyl_matrix view = r_matrix(out, "the output");
    const bool done = succeeded(action->apply(result, data.matrices, &view, &run, &error), &error);
    UNPROTECT(1);
    return done ? out : R_NilValue;
}

/// For each field, its kind's name and its help, or a nested record's own table.
static SEXP table_of(const weyl_field *fields) {
    static const char *const kinds[] = {
        [WEYL_FIELD_INTEGER] = "integer", [WEYL_FIELD_REAL] = "real",
        [WEYL_FIELD_BOOL] = "bool",       [WEYL_FIELD_NAME] = "text",
        [WEYL_FIELD_TEXT] = "text",       [WEYL_FIELD_INTEGERS] = "integers",
        [WEYL_FIELD_REALS] = "reals",     [WEYL_FIELD_NAMES] = "texts",
        [WEYL_FIELD_MATRIX] = "matrix",   [WEYL_FIELD_ENTRIES] = "entries",
        [WEYL_FIELD_NOTES] = "texts",     [WEYL_FIELD_RECORD] = "record",
        [WEYL_FIELD_LABELS] = "labels"};
    int count = 0;
    while (fields && fields[count].name)
        count++;
    SEXP table = PROTECT(Rf_allocVector(VECSXP, count));
    for (int i = 0; i < count; i++) {
        const weyl_field *field = fields + i;
        SEXP row = SET_VECTOR_ELT(
            table, i, Rf_mkNamed(VECSXP, (const char *[]){"name", "kind", "help", "fields", ""}));
        SET_VECTOR_ELT(row, 0, Rf_mkString(field->name));
        SET_VECTOR_ELT(row, 1, Rf_mkString(kinds[field->kind]));
        SET_VECTOR_ELT(row, 2, Rf_mkString(field->help ? field->help : ""));
        SET_VECTOR_ELT(row, 3, table_of(field->record ? field->record->fields : NULL));
    }
    UNPROTECT(1);
    return table;
}

static SEXP describe(SEXP job) {
    const weyl_schema *schema = schema_of(job);
    SEXP out = PROTECT(Rf_mkNamed(
        VECSXP, (const char *[]){"fields", "options", "labels", "defaults", "format", ""}));
    SET_VECTOR_ELT(out, 0, table_of(schema->fields));
    SET_VECTOR_ELT(out, 1, table_of(schema->options));
    SET_VECTOR_ELT(out, 2, table_of(schema->labels));
    SET_VECTOR_ELT(out, 3, r_list_of(schema->options, options_from(schema, R_NilValue)));
    SET_VECTOR_ELT(out, 4, Rf_ScalarInteger(WEYL_MODEL_FORMAT));
    UNPROTECT(1);
    return out;
}

#define CALL(name, count)                                                                          \
    { #name, (DL_FUNC)(void (*)(void))(name), count }

attribute_visible void R_init_weyl(DllInfo *library) {
    static const R_CallMethodDef calls[] = {
        CALL(compute, 4), CALL(restore, 2), CALL(apply, 6), CALL(describe, 1), {0}};
    R_registerRoutines(library, NULL, calls, NULL, NULL);
    R_useDynamicSymbols(library, FALSE);
}
