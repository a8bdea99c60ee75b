#include "base/notes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_NOTE = 1024, LONGEST_NAME = 64 };

weyl_status weyl_note(weyl_notes *notes, weyl_scratch *scratch, weyl_error *error,
                      const char *format, ...) {
    char **list = NULL;
    WEYL_ALLOC(list, scratch, notes->count + 1, 1, error);
    WEYL_ALLOC(list[notes->count], scratch, LONGEST_NOTE, 1, error);
    for (int64_t i = 0; i < notes->count; i++)
        list[i] = notes->text[i];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(list[notes->count], LONGEST_NOTE, format, arguments);
    va_end(arguments);
    *notes = (weyl_notes){notes->count + 1, list};
    return WEYL_OK;
}

weyl_line_name weyl_name_line(const char *kind, int64_t index, const char *const *names) {
    weyl_line_name name;
    // A long name is left out whole: cutting it could split a character.
    if (names && names[index] && *names[index] && strlen(names[index]) <= LONGEST_NAME)
        (void)snprintf(name.text, sizeof name.text, "%s %" PRId64 " (%s)", kind, index + 1,
                       names[index]);
    else
        (void)snprintf(name.text, sizeof name.text, "%s %" PRId64, kind, index + 1);
    return name;
}
