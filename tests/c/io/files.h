// Tables and files that last for one test.
#pragma once

#include "io/access/reader.h"
#include "io/write.h"
#include "support/signals.h"

#define NO_OPTIONS ((weyl_read_options){0})
#define WITH(...) ((weyl_read_options){__VA_ARGS__})

/// These assert that the bytes are read, or that they are refused.
const weyl_table *table_of_bytes(const void *bytes, size_t size, weyl_read_options options);
const char *refusal_of_bytes(const void *bytes, size_t size, weyl_read_options options);
const weyl_table *table_of(const char *text, weyl_read_options options);
const char *refusal_of(const char *text, weyl_read_options options);
const weyl_table *table_in(const char *path, weyl_read_options options);

/// The same shape and entries, with NaN equal to NaN.
void assert_identical(weyl_matrix a, weyl_matrix expected);

/// Makes a new folder the working one until the test ends.
void enter_new_folder(void);
int files_in_folder(void);
void save(const char *path, const char *text);
const char *contents_of(const char *path);

/// Rows that copy `a`.
weyl_rows rows_of(weyl_matrix a, const weyl_table *like);
void write_as(const char *path, weyl_rows rows);
