// Model files: a result's fields as the arrays of an .npz. docs/python.md has the format.
#pragma once

#include <stdio.h>

#include "io/formats/numpy/npz.h"
#include "io/table/axes.h"
#include "schema/jobs.h"
#include "weyl/weyl.h"

enum { WEYL_MOST_LABELS = 3 };

/// The lists of names in a model, in the order of its schema's `labels`. Each may be NULL.
typedef const char *const *weyl_model_names[WEYL_MOST_LABELS];

typedef struct {
    char text[32];
} weyl_array_name;

static inline weyl_array_name weyl_coordinates_name(int axis) {
    weyl_array_name name;
    (void)snprintf(name.text, sizeof name.text, "coordinates.%d", axis);
    return name;
}

weyl_status weyl_store_model(weyl_npz *file, const weyl_schema *type, const void *record,
                             const weyl_model_names names, weyl_error *error);
/// The axes of an unfolded input, by which results get its shape.
weyl_status weyl_store_axes(weyl_npz *file, const weyl_axes *array, weyl_error *error);
weyl_status weyl_store_stack(weyl_npz *file, const weyl_stack_result *result, weyl_error *error);

/// A model that can be applied to new rows. Its arrays belong to `file`.
typedef struct {
    const weyl_schema *type;
    union {
        void *result;
        const weyl_denoise_result *denoise;
        const weyl_whiten_result *whiten;
        const weyl_cca_result *cca;
    };
    weyl_model_names names;
    weyl_axes array; ///< Of the input that was fitted, or with no axes if it was a matrix.
    weyl_npz file;
} weyl_model;

/// Loads a result whose schema has actions, and checks it. Text and nested results stay null.
weyl_status weyl_load_model(const char *path, const weyl_run *run, weyl_model *model,
                            weyl_error *error);
void weyl_model_free(weyl_model *model);
