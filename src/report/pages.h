// The kinds of result that have a page of their own. Each is defined in NAME_page.c.
#pragma once

#include "report/page.h"

#define WEYL_EACH_PAGE(X) X(denoise) X(stack) X(whiten) X(cca)

#define WEYL_DECLARE_PAGE(name) extern const weyl_page_kind weyl_##name##_page;
WEYL_EACH_PAGE(WEYL_DECLARE_PAGE)
