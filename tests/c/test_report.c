// Pages under the sanitizers. tests/python/test_reports.py reads the figures back.
#include <stdlib.h>
#include <string.h>

#include "os/libc.h"
#include "report/chart/markup.h"
#include "report/pages/page.h"
#include "summary/text.h"
#include "support/allocations.h"
#include "support/results.h"

static const char *page_of(const weyl_denoise_result *result, weyl_matrix y, bool plot) {
    char *text = NULL;
    const weyl_report_options options = {.plot = plot, .inputs = {{.matrix = y}}};
    assert_same(weyl_denoise_report(result, &options, &text, NULL), WEYL_OK);
    defer(free, text);
    return text;
}

typedef struct {
    const char *text;
    int most;
} excerpt;

static weyl_status print_escaped(FILE *out, void *context) {
    const excerpt *e = context;
    weyl_escape(out, e->text, e->most);
    return WEYL_OK;
}

static const char *escaped(const char *text, int most) {
    char *printed = NULL;
    assert_same(weyl_collect(print_escaped, &(excerpt){text, most}, &printed), WEYL_OK);
    defer(free, printed);
    return printed;
}

TEST(text_is_escaped_repaired_and_cut_between_characters) {
    assert_string_equal(escaped("<b>&\"\n", 9), "&lt;b&gt;&amp;&quot; ");
    assert_string_equal(escaped("µ€😀", 3), "µ€😀");
    assert_string_equal(escaped("µ€😀x", 3), "µ€…");
    assert_string_equal(escaped("a\xe2\x82", 9), "a\uFFFD\uFFFD");         // Cut short.
    assert_string_equal(escaped("\xc0\xbc", 9), "\uFFFD\uFFFD");           // An overlong "<".
    assert_string_equal(escaped("\xed\xa0\x80", 9), "\uFFFD\uFFFD\uFFFD"); // A surrogate.
    assert_string_equal(escaped("\xef\xbf\xbf", 9), "\uFFFD\uFFFD\uFFFD"); // Not in XML.
    assert_string_equal(escaped("\xff", 9), "\uFFFD");
}

TEST(any_shape_scale_and_option_gives_finite_coordinates) {
    static const double scales[] = {0, 1e-310, 1e-300, 1e-20, 1, 1e20, 1e300};
    for (int draw = 0; draw < 60; draw++) {
        const shape size = {whole_number(4, 40), whole_number(3, 30), whole_number(1, 2)};
        const double scale = scales[one_of(COUNT(scales))];
        const weyl_matrix signal = clear_signal(size);
        const weyl_matrix y =
            stored_as(affine(noisy(signal, one_of(4) > 0), scale, one_of(2) * scale), WEYL_FLOAT64,
                      one_of(LAYOUTS));
        weyl_denoise_options options = weyl_denoise_defaults();
        options.rule = one_of(RULES);
        options.center = one_of(2);
        options.rank = one_of(3) ? WEYL_UNKNOWN : whole_number(0, 3);
        options.sigma = one_of(3) ? WEYL_UNKNOWN : scale * one_of(3);
        describe_case("draw %d at scale %g", draw, scale);
        weyl_denoise_result result;
        assert_same(weyl_denoise(&y, &options, &result, NULL), WEYL_OK);
        const char *text = page_of(&result, one_of(4) ? y : (weyl_matrix){0}, draw % 5 == 0);
        weyl_denoise_free(&result);
        assert_mentions(text, "Singular values");
        for (const char *path = text; (path = strstr(path + 1, " d=\""));)
            assert_same(path[4 + strspn(path + 4, "0123456789.- MLHVhaz")], '"');
        release_all();
    }
}

TEST(any_allocation_may_fail) {
    const weyl_matrix y = noisy(clear_signal((shape){30, 12, 2}), 1);
    const weyl_denoise_result *result = denoise(y, weyl_denoise_defaults());
    const weyl_report_options options = {.inputs = {{.matrix = y}}};
    bool failed = true;
    for (int64_t successes = 0; failed; successes++) {
        char *text = NULL;
        fail_allocation_after(successes);
        const weyl_status status = weyl_denoise_report(result, &options, &text, NULL);
        failed = stop_failing_allocations();
        assert_same(status, failed ? WEYL_ERR_MEMORY : WEYL_OK);
        assert_same(text == NULL, failed);
        free(text);
    }
}

TEST(a_spectrum_that_is_too_dear_is_left_out_and_said_to_be) {
    enum { SIDE = 100000 };
    double one = 1;
    double value = SIDE;
    double entry = 1 / sqrt(SIDE);
    const weyl_denoise_result result = {.rows = SIDE,
                                        .cols = SIDE,
                                        .rank = 1,
                                        .sigma = 1,
                                        .threshold = 640,
                                        .observed = &value,
                                        .s = &value,
                                        .left_cosines = &one,
                                        .right_cosines = &one,
                                        .u = {&entry, WEYL_FLOAT64, SIDE, 1, 0, 0},
                                        .vt = {&entry, WEYL_FLOAT64, 1, SIDE, 0, 0}};
    const char *text = page_of(&result, (weyl_matrix){&one, WEYL_FLOAT64, SIDE, SIDE, 0, 0}, false);
    assert_mentions(text, "too long");
    assert_mentions(text, "256 of 100000 rows");
    assert_at_most((double)strlen(text), 2e6);
}

typedef struct {
    int64_t count;
    double level;
    double *values;
    const char *word;
} plain_result;

static void summarise(FILE *out, const void *record) {
    weyl_say(out, "Found", "%s", ((const plain_result *)record)->word);
}

TEST(a_result_without_a_page_of_its_own_is_drawn_from_its_fields) {
    static const weyl_field fields[] = {{WEYL_FIELD(plain_result, level, REAL)},
                                        {WEYL_FIELD(plain_result, word, TEXT)},
                                        {WEYL_VECTOR(plain_result, values, REALS, count)},
                                        {0}};
    const weyl_schema type = {.name = "plain", .fields = fields, .summarise = summarise};
    for (int64_t count = 0; count <= 2; count += 2) {
        const plain_result result = {count, 0.25, (double[]){7.5, NAN}, "<b>"};
        char *text = NULL;
        assert_same(weyl_render(&type, &result, NULL, &text, NULL), WEYL_OK);
        defer(free, text);
        assert_mentions(text, count ? "<title>values</title>" : ">level</text>");
        assert_mentions(text, "<dt>level</dt><dd>0.25</dd>");
        assert_same(strstr(text, "<td>7.5</td>") != NULL, count > 0);
        assert_null(strstr(text, "<b>"));
    }
}

TEST(wrong_arguments_are_refused) {
    const weyl_matrix y = noise(GAUSSIAN, 30, 12);
    const weyl_denoise_result *result = denoise(y, weyl_denoise_defaults());
    const weyl_report_options turned = {.inputs = {{.matrix = weyl_transposed(y)}}};
    char *text = NULL;
    weyl_error error;
    assert_same(weyl_denoise_report(NULL, NULL, &text, NULL), WEYL_ERR_ARGUMENT);
    assert_same(weyl_denoise_report(result, NULL, NULL, NULL), WEYL_ERR_ARGUMENT);
    assert_same(weyl_denoise_report(&(weyl_denoise_result){0}, NULL, &text, NULL),
                WEYL_ERR_ARGUMENT);
    assert_same(weyl_denoise_report(result, &turned, &text, &error), WEYL_ERR_ARGUMENT);
    assert_mentions(error.message, "12 x 30");
    assert_null(text);
}

RUN_TESTS(CASE(text_is_escaped_repaired_and_cut_between_characters),
          CASE(any_shape_scale_and_option_gives_finite_coordinates), CASE(any_allocation_may_fail),
          CASE(a_spectrum_that_is_too_dear_is_left_out_and_said_to_be),
          CASE(a_result_without_a_page_of_its_own_is_drawn_from_its_fields),
          CASE(wrong_arguments_are_refused))
