// Laying out a summary: a short label at the left, and words wrapped beside it.
#pragma once

#include <stdio.h>

#include "os/error.h"
#include "weyl/core.h"

enum {
    WEYL_TEXT_WIDTH = 80,
    WEYL_TEXT_INDENT = 10, ///< Where the words begin. Tables line up with them.
};

/// Turns control characters into spaces, so that a name from a file cannot steer the terminal.
char *weyl_blank_controls(char *text);

/// Writes one labelled paragraph, cut at 2000 bytes. `label` may be "".
void weyl_say(FILE *out, const char *label, const char *format, ...) WEYL_FORMAT(3, 4);

/// Writes the first and last few of `count` numbers, each times `factor`, as one paragraph.
void weyl_say_numbers(FILE *out, const char *label, const double *numbers, int64_t count,
                      double factor, const char *ending);

void weyl_say_notes(FILE *out, const weyl_notes *notes);

/// "" for a count of 1, else "s".
const char *weyl_plural(int64_t count);
