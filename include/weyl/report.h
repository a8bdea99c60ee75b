/// A result as one self-contained HTML page, or its main figure as SVG. Include weyl/weyl.h.
#ifndef WEYL_REPORT_H
#define WEYL_REPORT_H

#include "weyl/cca.h"
#include "weyl/covariance.h"
#include "weyl/fill.h"
#include "weyl/perturbation.h"
#include "weyl/schema.h"
#include "weyl/simulate.h"
#include "weyl/sparse.h"
#include "weyl/spectrum.h"
#include "weyl/stack.h"

/// A matrix from which the result was computed. Any member may be zero. Text is UTF-8.
typedef struct {
    const char *name;
    weyl_matrix matrix; ///< Of a stack, the first matrix.
    weyl_sparse sparse; ///< For a result of weyl_denoise_sparse, in place of `matrix`.
    int64_t count;      ///< The number of matrices in a stack, else 0.
    const char *const *row_names, *const *col_names;
    weyl_notes notes;
    /// A label or a number for each row, as text, by which to colour the scores; and their name.
    const char *const *colors, *color_name;
    /// If the rows, or the columns, are the points of a map in C order: the length of its lines.
    int64_t row_map_width, col_map_width;
} weyl_report_input;

enum { WEYL_REPORT_INPUTS = 2 };

/// All zeros is the default: the page, without the figures that need the input.
typedef struct {
    bool plot;                                    ///< Give only the main figure, as SVG.
    weyl_report_input inputs[WEYL_REPORT_INPUTS]; ///< In the order in which the job took them.
    weyl_run run;
} weyl_report_options;

/** Each sets `*text` to a UTF-8 string of under 2 MB for the caller to `free`, or to NULL on
 * failure. `options` may be NULL. */
WEYL_API weyl_status weyl_denoise_report(const weyl_denoise_result *result,
                                         const weyl_report_options *options, char **text,
                                         weyl_error *error);
WEYL_API weyl_status weyl_fill_report(const weyl_fill_result *result,
                                      const weyl_report_options *options, char **text,
                                      weyl_error *error);
WEYL_API weyl_status weyl_stack_report(const weyl_stack_result *result,
                                       const weyl_report_options *options, char **text,
                                       weyl_error *error);
WEYL_API weyl_status weyl_whiten_report(const weyl_whiten_result *result,
                                        const weyl_report_options *options, char **text,
                                        weyl_error *error);
WEYL_API weyl_status weyl_cca_report(const weyl_cca_result *result,
                                     const weyl_report_options *options, char **text,
                                     weyl_error *error);
WEYL_API weyl_status weyl_covariance_report(const weyl_covariance_result *result,
                                            const weyl_report_options *options, char **text,
                                            weyl_error *error);
WEYL_API weyl_status weyl_spectrum_report(const weyl_spectrum_result *result,
                                          const weyl_report_options *options, char **text,
                                          weyl_error *error);
WEYL_API weyl_status weyl_compare_report(const weyl_compare_result *result,
                                         const weyl_report_options *options, char **text,
                                         weyl_error *error);
WEYL_API weyl_status weyl_angles_report(const weyl_angles_result *result,
                                        const weyl_report_options *options, char **text,
                                        weyl_error *error);
WEYL_API weyl_status weyl_bounds_report(const weyl_bounds_result *result,
                                        const weyl_report_options *options, char **text,
                                        weyl_error *error);
WEYL_API weyl_status weyl_simulate_report(const weyl_simulate_result *result,
                                          const weyl_report_options *options, char **text,
                                          weyl_error *error);
/// The same for the result of any schema.
WEYL_API weyl_status weyl_render(const weyl_schema *type, const void *record,
                                 const weyl_report_options *options, char **text,
                                 weyl_error *error);

#endif
