// How the results of denoising are named and told.
#pragma once

#include "report/fields.h"

extern const weyl_record_type weyl_denoise_record; ///< Of a weyl_denoise_result.
extern const weyl_record_type weyl_stack_record;   ///< Of a weyl_stack_result.

void weyl_summarise_denoise(FILE *out, const void *record);
void weyl_summarise_stack(FILE *out, const void *record);
