// Any bytes give a table that can be written, or a message in UTF-8.
#pragma once

#include "io/access/reader.h"

void require(bool condition);

void check_table(const void *data, size_t size, weyl_read_options options);
