// Output appears whole or not at all.
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "files.h"

static weyl_rows one_row(void) {
    static const double values[] = {1, 2};
    return rows_of(weyl_doubles(values, 1, 2), NULL);
}

static void start_with_old_file(void) {
    enter_new_folder();
    save("a.csv", "old");
}

static void assert_untouched(void) {
    assert_string_equal(contents_of("a.csv"), "old");
    assert_same(files_in_folder(), 1);
}

TEST(a_replaced_file_keeps_its_mode_and_its_links) {
    start_with_old_file();
    assert_same(chmod("a.csv", 0640), 0);
    assert_same(mkdir("sub", 0700), 0);
    assert_same(symlink("../a.csv", "sub/link.csv"), 0);
    assert_same(symlink("new.csv", "dangling.csv"), 0);
    write_as("sub/link.csv", one_row());
    write_as("dangling.csv", one_row());
    assert_string_equal(contents_of("a.csv"), "1,2\n");
    assert_string_equal(contents_of("new.csv"), "1,2\n");
    struct stat about;
    assert_same(stat("a.csv", &about), 0);
    assert_same(about.st_mode & 0777, 0640);
    assert_same(files_in_folder(), 4);
}

TEST(a_write_that_runs_out_of_space_changes_nothing) {
    start_with_old_file();
    const weyl_rows rows = rows_of(noise(UNIFORM, 100, 100), NULL);
    struct rlimit usual;
    assert_same(getrlimit(RLIMIT_FSIZE, &usual), 0);
    (void)signal(SIGXFSZ, SIG_IGN);
    assert_same(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max}), 0);
    weyl_error error;
    const weyl_status status = weyl_write_table("a.csv", &rows, NULL, &error);
    assert_same(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_same(status, WEYL_ERR_FILE);
    assert_mentions(error.message, "free some space");
    assert_untouched();
}

TEST(a_killed_writer_changes_nothing) {
    start_with_old_file();
    const pid_t child = fork();
    if (child == 0) {
        weyl_output output;
        if (weyl_output_open(&output, "a.csv", NULL) == WEYL_OK &&
            weyl_output_write(&output, "new", 3, NULL) == WEYL_OK)
            (void)raise(SIGKILL);
        _exit(1);
    }
    int ending = 0;
    assert_same(waitpid(child, &ending, 0), child);
    assert_true(WIFSIGNALED(ending));
    assert_string_equal(contents_of("a.csv"), "old");
    const int nameless = open(".", O_TMPFILE | O_WRONLY, 0600);
    if (nameless < 0)
        skip(); // On this file system the part file stays.
    assert_same(close(nameless), 0);
    assert_untouched();
}

TEST(a_pipe_is_written_directly) {
    enter_new_folder();
    assert_same(mkfifo("pipe", 0600), 0);
    assert_same(weyl_check_table_output("pipe", NULL, NULL), WEYL_OK);
    const int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    write_as("pipe", one_row());
    char text[8] = "";
    assert_same(read(reader, text, sizeof text - 1), 4);
    assert_string_equal(text, "1,2\n");
    assert_same(close(reader), 0);
}

TEST(unusable_paths_are_found_before_the_work) {
    start_with_old_file();
    const char *const cases[][2] = {{"none/a.csv", "create its folder"},
                                    {".", "name a file"},
                                    {"a.xlsx", ".csv, .tsv, .npy, .nc, .mat or .mtx"},
                                    {"a.csv/b.csv", "cannot be written"}};
    for (int i = 0; i < COUNT(cases); i++) {
        weyl_error error;
        assert_true(weyl_check_table_output(cases[i][0], NULL, &error) != WEYL_OK);
        assert_mentions(error.message, cases[i][1]);
    }
    assert_same(weyl_check_table_output("a.csv", NULL, NULL), WEYL_OK);
    assert_same(weyl_check_table_output("b.npy", NULL, NULL), WEYL_OK);
    assert_untouched();
}

RUN_TESTS(CASE(a_replaced_file_keeps_its_mode_and_its_links),
          CASE(a_write_that_runs_out_of_space_changes_nothing),
          CASE(a_killed_writer_changes_nothing), CASE(a_pipe_is_written_directly),
          CASE(unusable_paths_are_found_before_the_work))
