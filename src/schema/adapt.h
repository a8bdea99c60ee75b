// Macros that give a job's typed functions the signatures of weyl_schema.
#pragma once

#include "schema/jobs.h"
#include "summary/summaries.h"
#include "weyl/weyl.h"

/// Defines `set_defaults` and `run_of` for weyl_JOB_options.
#define WEYL_ADAPT_OPTIONS(job)                                                                    \
    static void set_defaults(void *values) {                                                       \
        *(weyl_##job##_options *)values = weyl_##job##_defaults();                                 \
    }                                                                                              \
    static weyl_run *run_of(void *values) {                                                        \
        return &((weyl_##job##_options *)values)->run;                                             \
    }

/// Defines `release` from weyl_JOB_free.
#define WEYL_ADAPT_FREE(job)                                                                       \
    static void release(void *result) {                                                            \
        weyl_##job##_free(result);                                                                 \
    }

/// Defines `name` as the action of a function of (result, rows, out, run, error).
#define WEYL_ADAPT_ACTION(name, function)                                                          \
    static weyl_status name(const void *result, const weyl_matrix *inputs, const weyl_matrix *out, \
                            const weyl_run *run, weyl_error *error) {                              \
        return function(result, inputs, out, run, error);                                          \
    }

/// The designators of a schema whose file defines `fields` and `compute`.
#define WEYL_JOB(job, matrices)                                                                    \
    .name = #job, .fields = fields, .summarise = weyl_summarise_##job,                             \
    .result_size = sizeof(weyl_##job##_result), .inputs = (matrices), .compute = compute
/// Those that go with WEYL_ADAPT_OPTIONS.
#define WEYL_OPTIONS(job, table)                                                                   \
    .options = (table), .options_size = sizeof(weyl_##job##_options),                              \
    .set_defaults = set_defaults, .run_of = run_of
/// Those of a job whose only options are a weyl_run.
#define WEYL_RUN_OPTIONS(table)                                                                    \
    .options = (table), .options_size = sizeof(weyl_run), .run_of = weyl_run_itself

/// Rows for the members of a weyl_run that lies `at` bytes into the options.
#define WEYL_SEED_OPTION(at)                                                                       \
    .name = "seed", .kind = WEYL_FIELD_INTEGER, .offset = (at) + offsetof(weyl_run, seed),         \
    .placeholder = "N", .help = "seed of the random draws"
#define WEYL_DEVICE_OPTION(at)                                                                     \
    .name = "device", .kind = WEYL_FIELD_NAME, .offset = (at) + offsetof(weyl_run, device),        \
    .placeholder = "D", .help = "where to compute", .names = weyl_device_names

/// A row of `labels`.
#define WEYL_LABELS(type, key, length)                                                             \
    .name = #key, .kind = WEYL_FIELD_LABELS, .length_offset = offsetof(type, length)

static inline weyl_run *weyl_run_itself(void *options) {
    return options;
}

extern const weyl_field weyl_denoise_option_table[]; ///< A stack has the same options.
