#include "report/pages/groups.h"

#include <math.h>
#include <string.h>

#include "base/select.h"

enum { RANGE_NAME_BYTES = 40 };

typedef struct {
    const char *text;
    double number; ///< NaN if the text is none.
    int64_t row, copies;
} label;

static int by_value(const void *first, const void *second) {
    const label *a = first;
    const label *b = second;
    if (isnan(a->number) != isnan(b->number))
        return isnan(a->number) ? 1 : -1;
    if (a->number < b->number || a->number > b->number)
        return a->number < b->number ? -1 : 1;
    return strcmp(a->text, b->text);
}

static int add_group(weyl_groups *g, const char *name, weyl_ink ink) {
    g->names[g->count] = name;
    g->inks[g->count] = ink;
    return g->count++;
}

/// Ranges of about equal counts, for the first `count` of the sorted labels.
static weyl_status group_by_range(weyl_page *page, const label *labels, int64_t count,
                                  weyl_groups *g) {
    char *names = NULL;
    WEYL_ALLOC(names, page->scratch, WEYL_SHADE_INKS, RANGE_NAME_BYTES, page->job->error);
    for (int64_t first = 0, end = 0; first < count; first = end, names += RANGE_NAME_BYTES) {
        end = first + (count - first - 1) / (WEYL_SHADE_INKS - g->count) + 1;
        while (end < count && labels[end].number == labels[end - 1].number)
            end++;
        snprintf(names, RANGE_NAME_BYTES, "%.4g to %.4g", labels[first].number,
                 labels[end - 1].number);
        const int group = add_group(g, names, (weyl_ink)(WEYL_FIRST_SHADE + g->count));
        for (int64_t i = first; i < end; i++)
            g->of[labels[i].row] = group;
    }
    return WEYL_OK;
}

/// The first of each run of equal labels has its `copies`, and the others 0.
static weyl_status group_by_name(weyl_page *page, const label *labels, int64_t count,
                                 weyl_groups *g) {
    double *sizes = NULL;
    WEYL_ALLOC(sizes, page->scratch, count, 1, page->job->error);
    for (int64_t i = 0; i < count; i++) // Of equal sizes, the earlier label ranks first.
        sizes[i] = (double)(i - labels[i].copies * count);
    const double least = weyl_select(sizes, count, weyl_min(count, WEYL_GROUP_INKS) - 1);
    for (int64_t i = 0; i < count; i += labels[i].copies) {
        if ((double)(i - labels[i].copies * count) > least)
            continue;
        const int ink = g->count + (g->count >= WEYL_GREY);
        const int group =
            add_group(g, labels[i].text[0] ? labels[i].text : "(none)", (weyl_ink)ink);
        for (int64_t j = i; j < i + labels[i].copies; j++)
            g->of[labels[j].row] = group;
    }
    return WEYL_OK;
}

/// Sorts the labels, sets their `copies`, and counts the distinct texts and numbers.
static void tally(label *labels, int64_t count, int64_t distinct[2]) {
    qsort(labels, (size_t)count, sizeof *labels, by_value);
    distinct[false] = distinct[true] = 0;
    for (int64_t i = 0, first = 0; i < count; i++) {
        first = by_value(labels + first, labels + i) == 0 ? first : i;
        labels[i].copies = 0;
        distinct[!isnan(labels[i].number)] += labels[first].copies++ == 0;
    }
}

/// Labels such as treated_1 and treated_2 name their group before the number.
static weyl_status cut_numbers_off(weyl_page *page, label *labels, int64_t count) {
    for (label *l = labels; l < labels + count; l++) {
        size_t length = strlen(l->text);
        while (length > 0 && strchr("0123456789_-. ", l->text[length - 1]))
            length--;
        char *stem = NULL;
        WEYL_ALLOC_ZEROS(stem, page->scratch, (int64_t)length + 1, 1, page->job->error);
        l->text = memcpy(stem, l->text, length);
    }
    return WEYL_OK;
}

weyl_status weyl_group_rows(weyl_page *page, int64_t rows, int64_t step, weyl_groups *g) {
    const char *const *colors = page->inputs->colors;
    const int64_t count = (rows - 1) / step + 1;
    *g = (weyl_groups){0};
    WEYL_ALLOC_ZEROS(g->of, page->scratch, count, 1, page->job->error);
    if (!colors) {
        add_group(g, NULL, WEYL_BLUE);
        return WEYL_OK;
    }
    label *labels = NULL;
    int64_t numbers = 0;
    int64_t distinct[2] = {0}; // Texts, and numbers.
    WEYL_ALLOC(labels, page->scratch, count, 1, page->job->error);
    for (int64_t i = 0; i < count; i++) {
        const char *text = colors[i * step];
        char *end = NULL;
        const double number = strtod(text, &end);
        labels[i] = (label){text, *text && !*end && isfinite(number) ? number : NAN, i, 0};
        numbers += !isnan(labels[i].number);
        g->of[i] = -1;
    }
    tally(labels, count, distinct);
    if (distinct[false] == count && count > WEYL_GROUP_INKS) {
        WEYL_TRY(cut_numbers_off(page, labels, count));
        tally(labels, count, distinct);
    }
    WEYL_TRY(distinct[true] > WEYL_GROUP_INKS && distinct[false] <= 1 // One text marks the gaps.
                 ? group_by_range(page, labels, numbers, g)
                 : group_by_name(page, labels, count, g));
    const int others = add_group(g, "others", WEYL_GREY);
    for (int64_t i = 0; i < count; i++)
        g->of[i] = g->of[i] < 0 ? others : g->of[i];
    return WEYL_OK;
}
