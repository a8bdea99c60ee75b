#include "results/present.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/matrix.h"
#include "files/blame.h"
#include "files/files.h"
#include "files/targets.h"
#include "options/arguments.h"
#include "options/settings.h"
#include "os/command/output.h"
#include "os/command/progress.h"
#include "results/json.h"
#include "summary/text.h"

static weyl_status write_text(const char *path, const char *text, weyl_error *error) {
    WEYL_OUTPUT(output);
    cli_begin_writing(path);
    WEYL_TRY(weyl_output_open(&output, path, error));
    WEYL_TRY(weyl_output_write(&output, text, strlen(text), error));
    return weyl_output_commit(&output, error);
}

/// The length of the last axis of the rows, or of the columns, if they run over several.
static int64_t map_width(const weyl_table *table, bool of_rows) {
    int64_t width = 0;
    int axes = 0;
    for (int axis = 0; table->unfolded && axis < table->array.axes; axis++) {
        if (table->array.is_sample[axis] == of_rows && table->array.shape[axis] > 1) {
            width = table->array.shape[axis];
            axes++;
        }
    }
    const int64_t lines = of_rows ? table->matrix.rows : table->matrix.cols;
    return axes > 1 && lines == weyl_unfolded_size(&table->array, of_rows) ? width : 0;
}

weyl_status cli_write_pages(const weyl_table *inputs, int input_count, const weyl_schema *type,
                            const void *record, weyl_error *error) {
    weyl_report_options options = {.run = cli_run()};
    for (int i = 0; i < weyl_min(input_count, WEYL_REPORT_INPUTS); i++)
        options.inputs[i] = (weyl_report_input){.name = inputs[i].name,
                                                .matrix = inputs[i].matrix,
                                                .sparse = inputs[i].sparse,
                                                .count = inputs[i].stack.count,
                                                .row_names = inputs[i].row_names,
                                                .col_names = inputs[i].col_names,
                                                .notes = inputs[i].notes,
                                                .colors = inputs[i].colors,
                                                .color_name = inputs[i].color_name,
                                                .row_map_width = map_width(inputs + i, true),
                                                .col_map_width = map_width(inputs + i, false)};
    for (int plot = 0; plot < 2; plot++) {
        const char *path = plot ? cli_settings.plot : cli_settings.report;
        if (!path)
            continue;
        char *text = NULL;
        options.plot = plot;
        cli_progress("drawing", NAN);
        WEYL_TRY(weyl_render(type, record, &options, &text, error));
        const weyl_status status = write_text(path, text, error);
        free(text);
        WEYL_TRY(status);
    }
    return WEYL_OK;
}

static void say_what_was_read(FILE *out, const weyl_table *table) {
    const weyl_matrix *a = &table->matrix;
    char stack[48] = "";
    if (table->stack.count > 0)
        snprintf(stack, sizeof stack, "%" PRId64 " %s of ", table->stack.count,
                 table->stack.count == 1 ? "matrix" : "matrices");
    weyl_say(out, "Read", "%s: %s%" PRId64 " row%s by %" PRId64 " column%s%s%s%s.", table->name,
             stack, a->rows, weyl_plural(a->rows), a->cols, weyl_plural(a->cols),
             table->sparse.offsets ? ", sparse" : "", a->type == WEYL_FLOAT32 ? ", float32" : "",
             table->transposed ? ", once transposed" : "");
    for (int64_t i = 0; i < table->notes.count; i++)
        weyl_say(out, "", "%s", table->notes.text[i]);
}

weyl_status cli_present(const weyl_table *inputs, int input_count, const weyl_schema *type,
                        const void *record, weyl_error *error) {
    WEYL_TRY(cli_write_pages(inputs, input_count, type, record, error));
    return cli_tell(inputs, input_count, type, record, error);
}

weyl_status cli_tell(const weyl_table *inputs, int input_count, const weyl_schema *type,
                     const void *record, weyl_error *error) {
    WEYL_TRY(weyl_check_inputs(error));
    cli_progress_stop();
    FILE *out = cli_standard_output_is_taken() ? stderr : stdout;
    if (cli_settings.json)
        return cli_print_json(out, inputs, input_count, type, record, error);
    if (cli_settings.quiet)
        return WEYL_OK;
    for (int i = 0; i < input_count; i++)
        say_what_was_read(out, &inputs[i]);
    type->summarise(out, record);
    const char *written[] = {cli_settings.output, cli_settings.save, cli_settings.report,
                             cli_settings.plot};
    for (size_t i = 0; out == stdout && i < sizeof written / sizeof *written; i++)
        if (written[i])
            weyl_say(out, "Wrote", "%s", written[i]);
    for (int i = 0; out == stdout && cli_side_output(i); i++)
        weyl_say(out, "Wrote", "%s", cli_side_output(i)->given);
    return WEYL_OK;
}

weyl_status cli_compute(const weyl_schema *schema, const weyl_table *inputs,
                        const weyl_data *matrices, const void *options, weyl_error *error) {
    WEYL_SCRATCH(scratch);
    char *result = NULL;
    WEYL_ALLOC_ZEROS(result, &scratch, (int64_t)schema->result_size, 1, error);
    weyl_status status = schema->compute(matrices, options, result, error);
    if (schema->inputs > 0)
        status = schema->inputs == 1
                     ? cli_blame(inputs, status, error)
                     : cli_blame_among(inputs, schema->inputs, false, status, error);
    if (status == WEYL_OK)
        status = cli_present(inputs, schema->inputs, schema, result, error);
    if (schema->release)
        schema->release(result);
    return status;
}
