#include "io/cells/number.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool weyl_parse_real(const char *text, double *value) {
    const char *end = text + strlen(text);
    return weyl_from_chars(text, end, value) == end && isfinite(*value);
}

bool weyl_parse_integer(const char *text, int64_t *value) {
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && !*end && !errno;
}

bool weyl_parse_size(const char *text, int64_t *bytes) {
    static const char units[] = "kmgt";
    double size = 0;
    const char *rest = weyl_from_chars(text, text + strlen(text), &size);
    if (!rest)
        return false;
    rest += *rest == ' ';
    const char *unit = *rest ? strchr(units, tolower((unsigned char)*rest)) : NULL;
    if (unit) {
        size = ldexp(size, 10 * (int)(unit - units + 1));
        rest += strcasecmp(rest + 1, "ib") == 0 ? 2 : 1;
    }
    if ((*rest && strcasecmp(rest, "b") != 0) || !(size >= 1 && size < 0x1p63))
        return false;
    *bytes = (int64_t)size;
    return true;
}
