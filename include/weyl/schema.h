/** Each job's options and results as tables. The command, the bindings and model files take their
 * names, defaults, help, shapes and checks from these. Include weyl/weyl.h. */
#ifndef WEYL_SCHEMA_H
#define WEYL_SCHEMA_H

#include <stddef.h>
#include <stdio.h>

#include "weyl/distributed.h"
#include "weyl/sparse.h"
#include "weyl/stack.h"

enum { WEYL_MODEL_FORMAT = 2 }; ///< The version of the model files that are written.

/// The C type of a member. A negative integer or enum, NaN and NULL are null: there is no value.
typedef enum {
    WEYL_FIELD_INTEGER,  ///< int64_t.
    WEYL_FIELD_REAL,     ///< double.
    WEYL_FIELD_BOOL,     ///< bool.
    WEYL_FIELD_NAME,     ///< An enum, shown by its name.
    WEYL_FIELD_TEXT,     ///< const char *.
    WEYL_FIELD_INTEGERS, ///< int64_t *.
    WEYL_FIELD_REALS,    ///< double *.
    WEYL_FIELD_NAMES,    ///< A pointer to enums.
    WEYL_FIELD_MATRIX,   ///< weyl_matrix.
    WEYL_FIELD_ENTRIES,  ///< weyl_entry_list. JSON counts them from 1.
    WEYL_FIELD_NOTES,    ///< weyl_notes.
    WEYL_FIELD_RECORD,   ///< A pointer to another described struct.
    WEYL_FIELD_LABELS,   ///< const char *const *, the names of rows or columns. Options only.
} weyl_field_kind;

/// What an option accepts.
typedef enum {
    WEYL_DOMAIN_PLAIN,        ///< Any value of its kind; a number from `least` to `most`.
    WEYL_DOMAIN_PROBABILITY,  ///< Strictly between 0 and 1.
    WEYL_DOMAIN_OR_AUTO,      ///< Also the word "auto", stored as WEYL_RIDGE_AUTO.
    WEYL_DOMAIN_BYTES,        ///< A size such as 512M.
    WEYL_DOMAIN_PATH,         ///< A file's name.
    WEYL_DOMAIN_TABLE_OUTPUT, ///< The name of a table that the command writes.
} weyl_domain;

/// A member of an options or result struct. A table of these ends with a NULL `name`.
typedef struct {
    const char *name;
    weyl_field_kind kind;
    size_t offset;
    const char *placeholder; ///< Stands for an option's value in the help.
    const char *help;        ///< NULL for an option that the command sets by itself.
    weyl_domain domain;
    char letter;         ///< An option's short form, or 0.
    int64_t least, most; ///< The range of a number. A `most` of 0 sets no limit.
    /// Of the int64_t members that hold a vector's length, or a matrix's rows and columns.
    size_t length_offset, width_offset;
    const char *const *(*names)(void); ///< NAME and NAMES: the choices.
    const struct weyl_schema *record;  ///< RECORD.
    /// An option without a default, or a result that every model file has. Any other may be null.
    bool required;
    bool finite; ///< An array that must hold no NaN or infinity.
    bool bulky;  ///< Left out of JSON: as large as a side of the input, or only for actions.
} weyl_field;

/// The first designators of a table's row, as in `{WEYL_FIELD(weyl_denoise_result, sigma, REAL)}`.
#define WEYL_FIELD(type, member, of_kind)                                                          \
    .name = #member, .kind = WEYL_FIELD_##of_kind, .offset = offsetof(type, member)
#define WEYL_OPTION(type, member, of_kind, value)                                                  \
    WEYL_FIELD(type, member, of_kind), .placeholder = (value)
#define WEYL_VECTOR(type, member, of_kind, length)                                                 \
    WEYL_FIELD(type, member, of_kind), .length_offset = offsetof(type, length)
#define WEYL_ARRAY(type, member, of_kind, length, width)                                           \
    WEYL_VECTOR(type, member, of_kind, length), .width_offset = offsetof(type, width)

enum { WEYL_MOST_MATRICES = 3, WEYL_PHRASE_BYTES = 96 };

/// A job's input: `matrices`, unless another member that the job accepts is set.
typedef struct {
    weyl_matrix matrices[WEYL_MOST_MATRICES]; ///< With `workers`, only their shapes and types.
    const weyl_sparse *sparse;
    const weyl_stack *stack;
    const weyl_blocks *blocks; ///< With `workers`.
    const weyl_workers *workers;
} weyl_data;

/// A use of a result, such as "transform". `inputs` has WEYL_MOST_MATRICES; unused ones are zero.
typedef struct {
    const char *name;
    weyl_status (*apply)(const void *result, const weyl_matrix *inputs, const weyl_matrix *out,
                         const weyl_run *run, weyl_error *error);
} weyl_action;

typedef struct weyl_schema {
    const char *name;         ///< Also the `kind` of a model file.
    const weyl_field *fields; ///< Of the result.
    /// Writes the result in plain words. NULL in a nested record.
    void (*summarise)(FILE *out, const void *result);
    size_t result_size;
    void (*release)(void *result); ///< NULL if the result holds no memory.

    const weyl_field *options;
    size_t options_size;
    void (*set_defaults)(void *options); ///< NULL if they are all zeros.
    weyl_run *(*run_of)(void *options);  ///< NULL if the options have no weyl_run.
    int inputs;                          ///< The number of matrices that the job takes.
    weyl_status (*compute)(const weyl_data *data, const void *options, void *result,
                           weyl_error *error);

    const weyl_action *actions; ///< Ends with a NULL name. NULL if there are none.
    /// The lists of names that a model file may keep. NULL if the result cannot be saved.
    const weyl_field *labels;
    /// The name of a field that contradicts another, or NULL. May itself be NULL.
    const char *(*find_fault)(const void *result);
} weyl_schema;

/// The schema of "denoise", "stack", "whiten" and so on, or NULL if there is no such job.
WEYL_API const weyl_schema *weyl_schema_of(const char *job);

/// NULL if the schema has no action of that name.
WEYL_API const weyl_action *weyl_action_of(const weyl_schema *schema, const char *name);

/// A field's contents. Unless `null` is set, the member for the field's kind holds them.
typedef struct {
    bool null;      ///< An empty vector, and a matrix with a side of 0 and one not, are not null.
    int64_t length; ///< Of a vector, of entries or of notes.
    union {
        int64_t integer;
        double real;
        bool boolean;
        const char *text;        ///< NAME and TEXT.
        const int64_t *integers; ///< INTEGERS, and ENTRIES with two for each.
        const double *reals;
        const int *codes; ///< NAMES: indices into `field->names()`.
        const weyl_matrix *matrix;
        char *const *notes; ///< NOTES and LABELS.
        const void *record;
    };
} weyl_value;

WEYL_API weyl_value weyl_read_field(const weyl_field *field, const void *record);

/// Makes every field of a zeroed result null, for a loader to fill those that its file has.
WEYL_API void weyl_nullify(const weyl_schema *schema, void *result);

/** Refuses a loaded result that lacks a required field, or has a matrix of the wrong shape. The
 * loader itself holds each vector to the length at `length_offset`. */
WEYL_API weyl_status weyl_check_result(const weyl_schema *schema, const void *result,
                                       weyl_error *error);

/// Whether an option accepts a number. If not, `wanted` says what it does: "a whole number, ...".
WEYL_API bool weyl_option_accepts(const weyl_field *option, double value,
                                  char wanted[WEYL_PHRASE_BYTES]);

/// The summary as a string for the caller to `free`, or NULL if memory runs out.
WEYL_API char *weyl_summary_text(const weyl_schema *schema, const void *result);

#endif
