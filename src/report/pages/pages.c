#include "report/pages/pages.h"

#define POINT_AT(name) &weyl_##name##_page,

const weyl_page_kind *weyl_page_kind_of(const weyl_schema *type) {
    static const weyl_page_kind *const kinds[] = {WEYL_EACH_PAGE(POINT_AT) NULL};
    const weyl_page_kind *const *kind = kinds;
    while (*kind && (*kind)->type != type)
        kind++;
    return *kind;
}

#define DEFINE_REPORT(name)                                                                        \
    weyl_status weyl_##name##_report(const weyl_##name##_result *result,                           \
                                     const weyl_report_options *options, char **text,              \
                                     weyl_error *error) {                                          \
        return weyl_render(weyl_##name##_page.type, result, options, text, error);                 \
    }
WEYL_EACH_PAGE(DEFINE_REPORT)
