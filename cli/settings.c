#include "settings.h"

#include <strings.h>

#include "io/text/cells/number.h"
#include "os/command/progress.h"
#include "os/command/signals.h"
#include "weyl/whiten.h"

enum { MOST_THREADS = 1024 };

cli_shared_settings cli_settings;

static const char *const *choice_names(void) {
    static const char *const names[] = {
        [WEYL_DETECT] = "auto", [WEYL_YES] = "yes", [WEYL_NO] = "no", NULL};
    return names;
}

static const cli_option input_options[] = {
    {"name", CLI_TEXT, &cli_settings.reading.name, "DATASET",
     .help = "the array to read from a .npz, .mat or HDF5 file that holds several"},
    {"columns", CLI_TEXT, &cli_settings.reading.columns, "LIST",
     .help = "use only these columns: names, numbers from 1 and ranges, as in 2-9,height"},
    {"transpose", CLI_FLAG, &cli_settings.reading.transpose,
     .help = "the file's columns are the observations"},
    {"header", CLI_CHOICE, &cli_settings.reading.header, "H", "whether the first row holds names",
     .choices = choice_names},
    {"labels", CLI_CHOICE, &cli_settings.reading.labels, "L",
     "whether the first column holds labels", .choices = choice_names},
    {"delimiter", CLI_TEXT, &cli_settings.reading.delimiter, "C",
     .help = "comma, semicolon, tab, space or one character"},
    {"decimal", CLI_TEXT, &cli_settings.reading.decimal, "C",
     .help = "the decimal mark: point or comma"},
    {"encoding", CLI_TEXT, &cli_settings.reading.encoding, "E",
     .help = "the text's encoding, such as windows-1252"},
    {"memory", CLI_SIZE, &cli_settings.memory, "SIZE",
     .help = "the memory to stay within, such as 8G; larger data is read in blocks (default: 80% "
             "of what there is)"},
    {0},
};

const cli_option_group cli_input_options = {"Input:", input_options};

static const cli_option general_options[] = {
    {"json", CLI_FLAG, &cli_settings.json, .help = "print one JSON object instead of the summary"},
    {"report", CLI_PATH, &cli_settings.report, "FILE",
     .help = "write the result and its figures as one HTML page"},
    {"plot", CLI_PATH, &cli_settings.plot, "FILE", .help = "write the main figure as SVG"},
    {"quiet", CLI_FLAG, &cli_settings.quiet, .help = "show no summary and no progress",
     .letter = 'q'},
    {"threads", CLI_COUNT, &cli_settings.threads, "N", "threads to use (default: every core)",
     .least = 1, .most = MOST_THREADS},
    {0},
};

const cli_option_group cli_general_options = {"General:", general_options};

const char *const *cli_device_names(void) {
    static const char *const names[] = {[CLI_CPU] = "cpu", [CLI_CUDA] = "cuda", NULL};
    return names;
}

weyl_status cli_check_device(weyl_error *error) {
    if (cli_settings.device == CLI_CPU)
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_DATA,
                     "--device cuda: this weyl has no CUDA back end; use --device cpu");
}

weyl_status cli_parse_ridge(const char *text, double *ridge, weyl_error *error) {
    if (text && strcasecmp(text, "auto") == 0)
        *ridge = WEYL_RIDGE_AUTO;
    else if (text && !(weyl_parse_real(text, ridge) && *ridge >= 0))
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "--ridge is '%s'; it must be auto or a finite number, 0 or more", text);
    return WEYL_OK;
}

static bool report(void *context, const char *stage, double fraction) {
    (void)context;
    cli_progress(stage, fraction);
    return !cli_interrupted();
}

weyl_run cli_run(void) {
    return (weyl_run){.threads = (int)cli_settings.threads,
                      .seed = (uint64_t)cli_settings.seed,
                      .progress = report};
}
