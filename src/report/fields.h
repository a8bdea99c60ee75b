// Descriptions of result structs. JSON, Python attributes and model files all derive from these
// tables, so one thing has one name. Each result declares its table in a header of its own.
#pragma once

#include <stddef.h>
#include <stdio.h>

#include "weyl/core.h"

typedef enum {
    WEYL_FIELD_INTEGER,  ///< int64_t. A negative one is null.
    WEYL_FIELD_REAL,     ///< double. NaN is null.
    WEYL_FIELD_BOOL,     ///< bool.
    WEYL_FIELD_NAME,     ///< An enum, shown by its name.
    WEYL_FIELD_TEXT,     ///< const char *. NULL is null, as for every pointer below.
    WEYL_FIELD_INTEGERS, ///< int64_t *.
    WEYL_FIELD_REALS,    ///< double *.
    WEYL_FIELD_NAMES,    ///< A pointer to enums.
    WEYL_FIELD_MATRIX,   ///< weyl_matrix.
    WEYL_FIELD_NOTES,    ///< weyl_notes.
    WEYL_FIELD_RECORD,   ///< A pointer to another described struct.
} weyl_field_kind;

typedef struct {
    const char *name;
    weyl_field_kind kind;
    size_t offset;
    size_t length_offset;                  ///< Vectors: of the int64_t that holds their length.
    const char *const *(*names)(void);     ///< NAME and NAMES.
    const struct weyl_record_type *record; ///< RECORD.
    bool bulky;                            ///< As large as a side of the input: not in JSON.
} weyl_field;

typedef struct weyl_record_type {
    const char *name;         ///< Also the `kind` of a model file.
    const weyl_field *fields; ///< Ends with a field whose name is NULL.
    /// Writes the result in plain words. NULL in a nested record.
    void (*summarise)(FILE *out, const void *record);
} weyl_record_type;

/// The first designators of a table's entry: `{WEYL_FIELD(result, sigma, REAL)}`.
#define WEYL_FIELD(type, member, of_kind)                                                          \
    .name = #member, .kind = WEYL_FIELD_##of_kind, .offset = offsetof(type, member)
#define WEYL_VECTOR(type, member, of_kind, length)                                                 \
    WEYL_FIELD(type, member, of_kind), .length_offset = offsetof(type, length)

/// A field's contents. Unless `null` is set, the member for the field's kind holds them.
typedef struct {
    bool null;      ///< An empty vector, and a matrix with a side of 0 and one not, are not null.
    int64_t length; ///< Of a vector or of notes.
    union {
        int64_t integer;
        double real;
        bool boolean;
        const char *text; ///< NAME and TEXT.
        const int64_t *integers;
        const double *reals;
        const int *codes; ///< NAMES: indices into `field->names()`.
        const weyl_matrix *matrix;
        char *const *notes;
        const void *record;
    };
} weyl_value;

weyl_value weyl_read_field(const weyl_field *field, const void *record);

/// The summary as a string for the caller to `free`, or NULL if memory runs out.
char *weyl_summary_text(const weyl_record_type *type, const void *record);
