// A matrix from a file, with the names and text that surround it.
#pragma once

#include "base/memory.h"
#include "io/table/axes.h"
#include "io/table/source.h"
#include "weyl/sparse.h"
#include "weyl/stack.h"

/// A double holds every whole number below this.
#define WEYL_EXACT_INTEGERS 0x1p53

typedef enum { WEYL_DETECT, WEYL_YES, WEYL_NO } weyl_choice;

/// All zeros is the default. Strings are as the user typed them: a wrong one is WEYL_ERR_ARGUMENT.
typedef struct {
    const char *delimiter;   ///< One character, or comma, semicolon, tab or space.
    const char *decimal;     ///< "." or ",", or point or comma.
    const char *encoding;    ///< A name that iconv knows.
    const char *columns;     ///< The file's columns to use: names, numbers from 1 and ranges (2-9).
    const char *name;        ///< The data set, in a format that holds several.
    const char *sample_axes; ///< The axes that index observations: names, or numbers from 1.
    const char *missing;     ///< The numbers that stand for gaps, or "none". NULL: find them.
    weyl_choice header;      ///< Whether the first row holds names.
    weyl_choice labels;      ///< Whether the first column holds labels. No: all numbers are data.
    bool transpose;          ///< The file's columns are the observations.
    bool exact;        ///< Whole numbers that a double may round are sought, and kept if text.
    const char *color; ///< A column of a text table, by name or number, that is not data.
    bool keep_sparse;  ///< Otherwise a sparse matrix is made dense.
    bool shared;  ///< With other files, so an option that this format has no use for is no error.
    int64_t room; ///< Most bytes that the contents may take. 0: as many as can be held.
    /// The columns that a model needs, or NULL: they are data, and a row of them is a header.
    const char *const *needed;
    int64_t needed_count;
} weyl_read_options;

/// Free it with weyl_table_free.
typedef struct {
    const char *name;    ///< The path, or "standard input".
    const char *dataset; ///< The array that was read, in a format that names them, or NULL.
    weyl_matrix matrix;  ///< Read-only. Missing cells are NaN. Of a stack, the first matrix.
    weyl_stack stack;    ///< `count` is 0 unless the file holds a 3-D array.
    weyl_sparse sparse; ///< If `offsets` is not NULL, this is the matrix, and `matrix` has no data.
    const char *const *col_names;           ///< One per column of `matrix`, in UTF-8, or NULL.
    const char *const *row_names;           ///< One per row of `matrix`, in UTF-8, or NULL.
    const char *const *colors, *color_name; ///< For a report, if the command chose them.
    weyl_notes notes;                       ///< What was not used as numbers, and why.
    bool transposed;                        ///< `matrix` is the transpose of what the file holds.
    weyl_axes array;       ///< As the file has it. `axes` is 0 for text and sparse files.
    bool has_sample_axes;  ///< --sample-axes applied to this file.
    bool has_codes;        ///< Some gaps are numbers in the file, such as -9999.
    bool rounded;          ///< With `exact`: it has whole numbers that `matrix` may have rounded.
    bool unfolded;         ///< `matrix` is an array of more than two axes.
    const int64_t *places; ///< Per column of numbers, its column in the file, or NULL.
    const struct weyl_frame *frame; ///< Private: what a text table holds besides numbers.
    weyl_source source;             ///< Private: what `matrix` points into, if it is read in place.
    weyl_source netcdf;             ///< Private: the file, if its coordinates can be written again.
    weyl_scratch memory, contents, indices; ///< Private.
} weyl_table;

void weyl_table_free(weyl_table *table);

/** A view whose rows are the columns of `table`: the `like` of an output with a row for each
 * variable, such as loadings. It borrows from `table`, and must not be freed. */
weyl_table weyl_variables_of(const weyl_table *table);

typedef struct {
    char text[176];
} weyl_place;

/** Where entry (row, col) of `table->matrix` stands in the file: "line 7, column 3 (Fp1)", or
 * "row 6, column 3" in a binary file. Either index may be -1, and is then left out. */
weyl_place weyl_table_place(const weyl_table *table, int64_t row, int64_t col);
