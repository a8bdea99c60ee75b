// Which columns of a text table are data.
#pragma once

#include "io/cells/cell.h"
#include "io/cells/fields.h"
#include "io/formats/text/layout/series.h"
#include "io/table/frame.h"
#include "io/table/table.h"

/// What has been seen of a column.
typedef struct {
    weyl_number_order numbers;
    int64_t words, missing;      ///< Empty cells count as neither.
    int64_t dates;               ///< Numbers such as 199001 or 19900131.
    int64_t chromosomes;         ///< Words such as chr1.
    int64_t first_year;          ///< Of the first of those dates.
    bool several_years;          ///< Among the dates.
    bool marks[WEYL_MARK_COUNT]; ///< Which occur.
    bool sure_fractions;         ///< A number has a fraction, whichever the decimal mark.
} weyl_cell_counts;

void weyl_count_cell(weyl_cell_counts *tally, const weyl_text_field *field);

typedef enum {
    WEYL_ROLE_DATA,
    WEYL_ROLE_TEXT,
    WEYL_ROLE_LABEL,    ///< Numbers that identify rows: an index, ID, date or axis.
    WEYL_ROLE_UNCHOSEN, ///< Left out by --columns.
    WEYL_ROLE_COLOR,    ///< Numbers that --color names.
    WEYL_ROLE_BLANK,    ///< No name and no cells, as a delimiter at the end of each row gives.
} weyl_role;

typedef struct {
    const weyl_frame *frame;
    const weyl_cell_counts *tallies;
    const bool *selected; ///< By --columns, or NULL.
    weyl_choice labels;
    int64_t rows;
    bool has_year; ///< A column is named so, which makes "month" and "day" parts of a date.
    const char *const *needed; ///< As in weyl_read_options.
    int64_t needed_count;
    bool has_locus;        ///< Names of columns show places in a genome.
    int64_t label_columns; ///< How many a line of sizes does not count.
    int64_t color;         ///< The column that --color names, or -1.
} weyl_column_roles;

weyl_role weyl_role_of(const weyl_column_roles *columns, int64_t col);

/// The decimal mark of most columns of data. Fails at a cell of `body` that reads both ways.
weyl_status weyl_choose_style(const weyl_column_roles *columns, const weyl_role *roles,
                              weyl_cursor body, weyl_number_style *style, weyl_error *error);

bool weyl_has_year(const weyl_frame *frame);
bool weyl_has_locus(const weyl_frame *frame);

/// Whether this is a usual name for a column of labels, and so not itself a label.
bool weyl_names_labels(const char *name, int64_t size);

/// Notes the columns that are not data.
weyl_status weyl_note_roles(const weyl_frame *frame, const weyl_role *roles, weyl_table *table,
                            weyl_error *error);
