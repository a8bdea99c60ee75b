// The tables from which the front ends work.
#include <stdlib.h>

#include "schema/jobs.h"
#include "support/results.h"

#define NAME_OF(job) #job,

TEST(every_default_is_null_or_in_its_range) {
    const char *const jobs[] = {WEYL_EACH_JOB(NAME_OF) NULL};
    for (int i = 0; jobs[i]; i++) {
        const weyl_schema *schema = weyl_schema_of(jobs[i]);
        void *options = calloc(1, schema->options_size);
        if (schema->set_defaults)
            schema->set_defaults(options);
        for (const weyl_field *option = schema->options; option->name; option++) {
            const weyl_value value = weyl_read_field(option, options);
            char wanted[WEYL_PHRASE_BYTES];
            if (option->kind == WEYL_FIELD_REAL && value.real >= 0)
                assert_true(weyl_option_accepts(option, value.real, wanted));
            if (option->kind == WEYL_FIELD_INTEGER && value.integer > 0)
                assert_true(weyl_option_accepts(option, (double)value.integer, wanted));
        }
        free(options);
    }
    assert_null(weyl_schema_of("ica"));
}

typedef struct {
    int64_t rows, cols, later;
    weyl_entry_list entries;
} sample;

TEST(only_required_fields_must_be_loaded_and_entries_lie_inside) {
    static const weyl_field fields[] = {{WEYL_FIELD(sample, rows, INTEGER), .required = true},
                                        {WEYL_FIELD(sample, later, INTEGER)},
                                        {WEYL_ARRAY(sample, entries, ENTRIES, rows, cols)},
                                        {0}};
    const weyl_schema schema = {.name = "sample", .fields = fields};
    sample s = {.cols = 2};
    weyl_nullify(&schema, &s);
    assert_int_equal(weyl_check_result(&schema, &s, NULL), WEYL_ERR_DATA);
    s.rows = 5;
    assert_int_equal(weyl_check_result(&schema, &s, NULL), WEYL_OK);
    assert_true(weyl_read_field(fields + 1, &s).null && weyl_read_field(fields + 2, &s).null);
    s.entries = (weyl_entry_list){1, (int64_t[]){4, 1}};
    assert_int_equal(weyl_check_result(&schema, &s, NULL), WEYL_OK);
    s.entries.places[1] = 2;
    assert_int_equal(weyl_check_result(&schema, &s, NULL), WEYL_ERR_DATA);
}

RUN_TESTS(CASE(every_default_is_null_or_in_its_range),
          CASE(only_required_fields_must_be_loaded_and_entries_lie_inside))
