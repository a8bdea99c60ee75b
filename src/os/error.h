// Failing with a message.
#pragma once

#include <inttypes.h>
#include <stddef.h>

#include "weyl/core.h"

#define WEYL_TRY(call)                                                                             \
    do {                                                                                           \
        const weyl_status tried_ = (call);                                                         \
        if (tried_ != WEYL_OK)                                                                     \
            return tried_;                                                                         \
    } while (0)

// To MinGW's GCC, `printf` is Microsoft's, though _GNU_SOURCE gives the standard one.
#if defined(_WIN32) && !defined(__clang__)
#define WEYL_FORMAT(text, first) __attribute__((format(gnu_printf, text, first)))
#else
#define WEYL_FORMAT(text, first) __attribute__((format(printf, text, first)))
#endif

/// Fills `error`, which may be NULL. `row` and `col` count from 0 and are -1 where there is none.
void weyl_set_error(weyl_error *error, int64_t row, int64_t col, const char *format, ...)
    WEYL_FORMAT(4, 5);

// A macro, so that static analysis sees which status comes back.
#define weyl_fail(error, status, ...) (weyl_set_error(error, -1, -1, __VA_ARGS__), (status))

/// Describes a value of errno, in `buffer` or in constant text.
const char *weyl_error_text(int cause, char *buffer, size_t size);
