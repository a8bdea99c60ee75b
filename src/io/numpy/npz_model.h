// Model files: a result's fields as the arrays of an .npz. docs/python.md has the format.
#pragma once

#include "io/numpy/npz.h"
#include "report/fields.h"
#include "weyl/weyl.h"

enum { WEYL_MODEL_FORMAT = 1 };

/// Names of rows or columns to store with a result. A list of these ends with a NULL `key`.
typedef struct {
    const char *key;
    const char *const *names; ///< May be NULL.
    int64_t count;
} weyl_model_names;

weyl_status weyl_store_model(weyl_npz *file, const weyl_record_type *type, const void *record,
                             const weyl_model_names *names, weyl_error *error);
weyl_status weyl_store_stack(weyl_npz *file, const weyl_stack_result *result, weyl_error *error);

/// A model that can be applied to new rows. Its arrays belong to `file`.
typedef struct {
    const weyl_record_type *type;
    union {
        weyl_denoise_result denoise;
        weyl_whiten_result whiten;
        weyl_cca_result cca;
    };
    /// Of the columns, or for CCA of X, Y and the confounds. Each may be NULL.
    const char *const *names[3];
    weyl_npz file;
} weyl_model;

/// Checks every shape that applying the model relies on. Nested results are not loaded.
weyl_status weyl_load_model(const char *path, const weyl_run *run, weyl_model *model,
                            weyl_error *error);
void weyl_model_free(weyl_model *model);
