// The kinds of result that have a page of their own. Each also gets weyl_NAME_report.
#pragma once

#include "report/pages/page.h"

#define WEYL_EACH_PAGE(X)                                                                          \
    X(denoise)                                                                                     \
    X(fill)                                                                                        \
    X(stack) X(whiten) X(cca) X(covariance) X(spectrum) X(compare) X(angles) X(bounds) X(simulate)

#define WEYL_DECLARE_PAGE(name) extern const weyl_page_kind weyl_##name##_page;
WEYL_EACH_PAGE(WEYL_DECLARE_PAGE)
