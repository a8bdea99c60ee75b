// A report: the summary, the figures of its kind of result, and the table of fields.
#pragma once

#include "base/job.h"
#include "operator/operator.h"
#include "report/chart/chart.h"
#include "schema/jobs.h"
#include "weyl/report.h"

typedef struct {
    FILE *out;
    weyl_job *job;
    weyl_scratch *scratch;
    const weyl_report_input *inputs; ///< WEYL_REPORT_INPUTS of them.
    weyl_operator source; ///< Of the first input, dense or sparse. Without numbers, all zeros.
    bool plot;            ///< Only the first figure is written, so the rest need not be computed.
    int figures;
    bool in_section;
} weyl_page;

enum { WEYL_MOST_BY_COLUMN = 3 };

/// What is particular to one kind of result. A kind without one shows its inputs or fields.
typedef struct {
    const weyl_schema *type;
    const char *title;
    const char *verdict; ///< The label of the summary's paragraph that leads. NULL: the first.
    bool draws_tables;   ///< The figures take the place of the summary's tables.
    /// Draws the figures, the main one first.
    weyl_status (*draw)(weyl_page *page, const void *record);
    /// The fields that this result must not offer as findings, then NULL. Either may be NULL.
    const char *const *(*withheld)(const void *record);
    /// For each input, the fields whose rows stand for its columns, and so take their names.
    const char *by_column[WEYL_REPORT_INPUTS][WEYL_MOST_BY_COLUMN + 1];
} weyl_page_kind;

/// NULL if there is none.
const weyl_page_kind *weyl_page_kind_of(const weyl_schema *type);

/// Starts a group of figures.
void weyl_section(weyl_page *page, const char *title);
void weyl_end_section(weyl_page *page);
/// A paragraph across the section.
void weyl_remark_on_page(weyl_page *page, const char *format, ...) WEYL_FORMAT(2, 3);
/// A chart with its caption, which may be "".
void weyl_figure(weyl_page *page, const weyl_chart *chart, const char *format, ...)
    WEYL_FORMAT(3, 4);

/// With the shape of a sparse input, and then no data. All zeros if there are no numbers.
weyl_matrix weyl_shape_of_input(const weyl_report_input *input);
/// A page that is passed on should not reveal where its data was.
const char *weyl_without_folder(const char *path);

/// Refuses an empty result, and input `index` if it has numbers of another shape.
weyl_status weyl_check_input(const weyl_page *page, int index, int64_t rows, int64_t cols);

// The parts that every page has.

void weyl_begin_page(const weyl_page *page, const char *title);
/// The command's summary, led by its verdict.
weyl_status weyl_write_summary(weyl_page *page, const weyl_page_kind *kind, const void *record);
void weyl_write_fields(const weyl_page *page, const weyl_page_kind *kind, const void *record);
/// The first list of numbers among the fields, or else the single numbers.
void weyl_draw_fields(weyl_page *page, const weyl_schema *type, const void *record);
