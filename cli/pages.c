#include "pages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/matrix.h"
#include "files.h"
#include "os/command/output.h"
#include "os/command/progress.h"
#include "settings.h"

static weyl_status write_text(const char *path, const char *text, weyl_error *error) {
    WEYL_OUTPUT(output);
    cli_begin_writing(path);
    WEYL_TRY(weyl_output_open(&output, path, error));
    WEYL_TRY(weyl_output_write(&output, text, strlen(text), error));
    return weyl_output_commit(&output, error);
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
                                                .notes = inputs[i].notes};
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
