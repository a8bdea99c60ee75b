#include "results/diagnosis.h"

#include "base/matrix.h"
#include "base/notes.h"
#include "summary/text.h"

enum { MOST_NAMED = 8 }; // So that the summary fits one screen.

static const double LEVEL = 0.05;

const char *const cli_diagnosis_names[] = {[WEYL_T2] = "t2",
                                           [WEYL_Q] = "q",
                                           [WEYL_T2_P_VALUE] = "t2_p_values",
                                           [WEYL_Q_P_VALUE] = "q_p_values"};

cli_diagnosis cli_diagnosis_of(weyl_matrix table, const char *const *row_names) {
    return (cli_diagnosis){table.rows,
                           weyl_address(&table, 0, WEYL_T2),
                           weyl_address(&table, 0, WEYL_Q),
                           weyl_address(&table, 0, WEYL_T2_P_VALUE),
                           weyl_address(&table, 0, WEYL_Q_P_VALUE),
                           .row_names = row_names};
}

/// Names the rows that chance would not explain among so many (Bonferroni), the farthest first.
static void tell_statistic(FILE *out, const cli_diagnosis *d, const char *label, const char *where,
                           const double *values, const double *p_values) {
    int64_t far[MOST_NAMED + 1];
    int64_t far_count = 0;
    int64_t outside = 0;
    for (int64_t i = 0; i < d->rows; i++) {
        outside += p_values[i] < LEVEL;
        if (!(p_values[i] * (double)d->rows < LEVEL))
            continue;
        int64_t at = weyl_min(far_count++, MOST_NAMED);
        for (; at > 0 && values[far[at - 1]] < values[i]; at--)
            far[at] = far[at - 1];
        far[at] = i;
    }
    char names[(MOST_NAMED + 1) * sizeof(weyl_line_name)] = "";
    size_t used = 0;
    for (int64_t i = 0; i < weyl_min(far_count, MOST_NAMED); i++)
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", i > 0 ? ", " : "",
                                 weyl_name_line("row", far[i], d->row_names).text);
    if (far_count > MOST_NAMED)
        snprintf(names + used, sizeof names - used, " and %" PRId64 " more",
                 far_count - MOST_NAMED);
    weyl_say(out, label, "%" PRId64 " of %" PRId64 " row%s %s outside the %g%% limit %s.", outside,
             d->rows, weyl_plural(d->rows), outside == 1 ? "is" : "are", 100 * LEVEL, where);
    if (far_count > 0)
        weyl_say(out, "", "Too far for chance: %s.", names);
}

static void summarise(FILE *out, const void *record) {
    const cli_diagnosis *d = record;
    tell_statistic(out, d, "T2", "for the scores", d->t2, d->t2_p_values);
    tell_statistic(out, d, "Q", "for what the components leave", d->q, d->q_p_values);
}

static const weyl_field fields[] = {
    {WEYL_FIELD(cli_diagnosis, rows, INTEGER)},
    {WEYL_VECTOR(cli_diagnosis, t2, REALS, rows)},
    {WEYL_VECTOR(cli_diagnosis, q, REALS, rows)},
    {WEYL_VECTOR(cli_diagnosis, t2_p_values, REALS, rows)},
    {WEYL_VECTOR(cli_diagnosis, q_p_values, REALS, rows)},
    {WEYL_FIELD(cli_diagnosis, notes, NOTES)},
    {0},
};

const weyl_schema cli_diagnosis_schema = {
    .name = "apply", .fields = fields, .summarise = summarise};
