// The list that --columns takes.
#include <string.h>
#include <strings.h>

#include "io/access/reader.h"
#include "io/cells/cell.h"

typedef struct {
    const char *const *names;
    int64_t count;
} columns;

// These two return the column that the text from `text` to `end` stands for, or -1.
typedef int64_t finder(const columns *among, const char *text, const char *end);

static int64_t by_name(const columns *among, const char *text, const char *end) {
    const size_t size = (size_t)(end - text);
    int64_t in_other_case = -1;
    for (int64_t col = 0; among->names && size > 0 && col < among->count; col++) {
        const char *name = among->names[col];
        if (strncasecmp(name, text, size) != 0 || name[size])
            continue;
        if (strncmp(name, text, size) == 0)
            return col;
        in_other_case = col;
    }
    return in_other_case;
}

static int64_t by_number(const columns *among, const char *text, const char *end) {
    int64_t number = 0;
    for (; text < end && *text >= '0' && *text <= '9' && number <= among->count; text++)
        number = 10 * number + (*text - '0');
    return text == end && number <= among->count ? number - 1 : -1;
}

int64_t weyl_find_column(const char *text, const char *const *names, int64_t count) {
    for (int64_t col = 0; names && col < count; col++)
        if (weyl_compare_names(names[col], text) == 0)
            return col;
    return by_number(&(columns){names, count}, text, text + strlen(text));
}

static bool select_item(const columns *among, finder *find, const char *text, const char *end,
                        bool *selected) {
    int64_t first = find(among, text, end);
    int64_t last = first;
    for (const char *dash = text; dash < end && (first < 0 || last < first); dash++) {
        if (*dash == '-' || *dash == ':') {
            first = find(among, text, dash);
            last = dash + 1 == end ? among->count - 1 : find(among, dash + 1, end);
        }
    }
    if (first < 0 || last < first)
        return false;
    memset(selected + first, true, (size_t)(last - first + 1));
    return true;
}

weyl_status weyl_select_columns(const char *list, const char *const *names, int64_t count,
                                bool *selected, weyl_error *error) {
    const columns among = {names, count};
    for (const char *next = list; next;) {
        const char *text = next + strspn(next, " ");
        const char *end = text + strcspn(text, ",");
        next = *end ? end + 1 : NULL;
        while (end > text && end[-1] == ' ')
            end--;
        const int64_t first = by_name(&among, text, end);
        for (int64_t col = first + 1; first >= 0 && col < count; col++)
            if (strcmp(names[col], names[first]) == 0)
                return weyl_fail(error, WEYL_ERR_ARGUMENT,
                                 "--columns: \"%.*s\" names both column %" PRId64 " and %" PRId64
                                 "; give the number",
                                 (int)(end - text), text, first + 1, col + 1);
        if (!select_item(&among, by_name, text, end, selected) &&
            !select_item(&among, by_number, text, end, selected))
            return weyl_fail(error, WEYL_ERR_ARGUMENT,
                             "--columns: there is no column \"%.*s\"; use %snumbers from 1 to "
                             "%" PRId64 " or ranges such as 1-2, with commas between them",
                             (int)(end - text), text, names ? "names from the header, " : "",
                             count);
    }
    return WEYL_OK;
}

weyl_status weyl_choose_columns(weyl_reader *reader, int64_t cols, int64_t *kept) {
    WEYL_SCRATCH(scratch);
    weyl_table *table = reader->table;
    weyl_error *error = reader->job.error;
    const char **names = (const char **)table->col_names;
    bool *selected = NULL;
    int64_t *places = NULL;
    WEYL_ALLOC_ZEROS(selected, &scratch, cols, 1, error);
    WEYL_ALLOC(places, &table->memory, cols, 1, error);
    if (reader->options.columns)
        WEYL_TRY(weyl_select_columns(reader->options.columns, names, cols, selected, error));
    else
        memcpy(selected, reader->usual_columns, (size_t)cols);
    *kept = 0;
    for (int64_t col = 0; col < cols; col++) {
        if (selected[col] && names)
            names[*kept] = names[col];
        if (selected[col])
            places[(*kept)++] = col;
    }
    table->places = places;
    return WEYL_OK;
}
