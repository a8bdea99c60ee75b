#include "files/files.h"

#include <math.h>
#include <string.h>

#include "files/targets.h"
#include "io/read.h"
#include "options/settings.h"
#include "os/command/files.h"
#include "os/command/output.h"
#include "os/command/progress.h"
#include "os/command/signals.h"

static weyl_status check_output(const weyl_table *input, weyl_error *error) {
    return cli_settings.output ? weyl_check_table_output(cli_settings.output, input, error)
                               : WEYL_OK;
}

weyl_status cli_read(const char *path, weyl_table *table, weyl_error *error) {
    WEYL_TRY(cli_protect(path, error));
    WEYL_TRY(check_output(NULL, error));

    if (strcmp(path, "-") == 0 && weyl_input_is_terminal())
        cli_progress_stop(); // It would overwrite what is being typed.
    const weyl_run run = cli_run();
    cli_progress("reading", NAN);
    WEYL_TRY(weyl_read_table(path, &cli_settings.reading, &run, table, error));
    cli_progress("computing", NAN);
    WEYL_TRY(check_output(table, error));
    return weyl_check_exact_output(cli_settings.output, table, error);
}

weyl_status cli_read_matrix(const char *path, weyl_table *table, weyl_error *error) {
    WEYL_TRY(cli_read(path, table, error));
    if (table->stack.count == 0)
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_DATA,
                     "%.300s: it holds a stack of matrices; this command needs one 2-D matrix, "
                     "which --sample-axes can unfold it into",
                     table->name);
}

weyl_status cli_refuse_idle_reading(const weyl_table *tables, int count, weyl_error *error) {
    const weyl_read_options *asked = &cli_settings.reading;
    bool text = false;
    bool named = false;
    bool labelled = false;
    bool sampled = false;
    for (const weyl_table *table = tables; table < tables + count; table++) {
        text |= table->frame != NULL;
        named |= table->dataset != NULL;
        sampled |= table->has_sample_axes;
        labelled |= table->row_names != NULL;
    }
    if (asked->name && !named)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "each file holds only one matrix; leave out --name");
    if (asked->sample_axes && !sampled)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "--sample-axes is '%.100s', which fits no file: each is a plain matrix; "
                         "give 1 or 2, or leave it out",
                         asked->sample_axes);
    const bool by_position = labelled && asked->labels == WEYL_NO; // That is, pair the rows so.
    const char *option = asked->delimiter                ? "--delimiter"
                         : asked->decimal                ? "--decimal"
                         : asked->encoding               ? "--encoding"
                         : asked->header                 ? "--header"
                         : asked->labels && !by_position ? "--labels"
                                                         : NULL;
    if (option && !text)
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "no file is a text table; leave out %s", option);
    return WEYL_OK;
}

weyl_run cli_begin_writing(const char *path) {
    if (weyl_is_stream(path))
        cli_progress_stop(); // The output may be on its way to the same terminal.
    else
        cli_defer_interrupts();
    cli_progress("writing", NAN);
    return cli_run();
}

weyl_status cli_write(const weyl_rows *rows, weyl_error *error) {
    if (!cli_settings.output)
        return WEYL_OK;
    const weyl_run run = cli_begin_writing(cli_settings.output);
    return weyl_write_table(cli_settings.output, rows, &run, error);
}

weyl_status cli_save(const weyl_schema *type, const void *record, const weyl_model_names names,
                     const weyl_table *input, weyl_error *error) {
    if (!cli_settings.save)
        return WEYL_OK;
    WEYL_NPZ(file);
    WEYL_TRY(weyl_store_model(&file, type, record, names, error));
    if (input && (input->unfolded || weyl_variable_axes(&input->array).coordinates[0]))
        WEYL_TRY(weyl_store_axes(&file, &input->array, error));
    return cli_save_arrays(&file, error);
}

weyl_status cli_save_arrays(const weyl_npz *file, weyl_error *error) {
    const weyl_run run = cli_begin_writing(cli_settings.save);
    return weyl_npz_write(file, cli_settings.save, &run, error);
}
