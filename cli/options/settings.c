#include "options/settings.h"

#include "os/command/progress.h"
#include "os/command/signals.h"

enum { MOST_THREADS = 1024 }; // Chosen to catch a slip of the finger, above any machine.

cli_shared_settings cli_settings;

static const char *const *choice_names(void) {
    static const char *const names[] = {
        [WEYL_DETECT] = "auto", [WEYL_YES] = "yes", [WEYL_NO] = "no", NULL};
    return names;
}

const weyl_field cli_reading_options[] = {
    {WEYL_OPTION(weyl_read_options, name, TEXT, "DATASET"),
     .help = "the array to read from a .npz, .mat, NetCDF or HDF5 file that holds several"},
    {WEYL_OPTION(weyl_read_options, columns, TEXT, "LIST"),
     .help = "use only these columns: names, numbers from 1 and ranges, as in 2-9,height"},
    {WEYL_FIELD(weyl_read_options, transpose, BOOL),
     .help = "the file's columns are the observations"},
    {WEYL_OPTION(weyl_read_options, sample_axes, TEXT, "LIST"),
     .help = "the axes of an array that index observations, by name or number from 1, as in time "
             "or 1,2; the others are variables"},
    {WEYL_OPTION(weyl_read_options, missing, TEXT, "LIST"),
     .help = "the numbers that stand for gaps, as in -99.99,9, or none (default: plain codes such "
             "as -9999)"},
    {WEYL_OPTION(weyl_read_options, header, NAME, "H"), .help = "whether the first row holds names",
     .names = choice_names},
    {WEYL_OPTION(weyl_read_options, labels, NAME, "L"),
     .help = "whether the first column holds labels", .names = choice_names},
    {WEYL_OPTION(weyl_read_options, delimiter, TEXT, "C"),
     .help = "comma, semicolon, tab, space or one character"},
    {WEYL_OPTION(weyl_read_options, decimal, TEXT, "C"),
     .help = "the decimal mark: point or comma"},
    {WEYL_OPTION(weyl_read_options, encoding, TEXT, "E"),
     .help = "the text's encoding, such as windows-1252"},
    {0},
};

const weyl_field cli_memory_option[] = {
    {WEYL_OPTION(cli_shared_settings, memory, INTEGER, "SIZE"), .domain = WEYL_DOMAIN_BYTES,
     .least = 1,
     .help = "the memory to stay within, such as 8G; larger data is read in blocks (default: 80% "
             "of what there is)"},
    {0},
};

const weyl_field cli_save_option[] = {
    {WEYL_OPTION(cli_shared_settings, save, TEXT, "MODEL"), .domain = WEYL_DOMAIN_PATH,
     .help = "save the model as .npz, for weyl apply or Python"},
    {0},
};

const weyl_field cli_general_options[] = {
    {WEYL_FIELD(cli_shared_settings, json, BOOL),
     .help = "print one JSON object instead of the summary"},
    {WEYL_OPTION(cli_shared_settings, report, TEXT, "FILE"), .domain = WEYL_DOMAIN_PATH,
     .help = "write the result and its figures as one HTML page"},
    {WEYL_OPTION(cli_shared_settings, plot, TEXT, "FILE"), .domain = WEYL_DOMAIN_PATH,
     .help = "write the main figure as SVG"},
    {WEYL_FIELD(cli_shared_settings, quiet, BOOL), .help = "show no summary and no progress",
     .letter = 'q'},
    {WEYL_OPTION(cli_shared_settings, threads, INTEGER, "N"),
     .help = "threads to use (default: every core)", .least = 1, .most = MOST_THREADS},
    {0},
};

static bool report(void *context, const char *stage, double fraction) {
    (void)context;
    cli_progress(stage, fraction);
    return !cli_interrupted();
}

weyl_run cli_run(void) {
    weyl_run run = cli_settings.run;
    run.threads = (int)cli_settings.threads;
    run.progress = report;
    return run;
}
