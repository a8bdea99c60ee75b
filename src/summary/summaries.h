// Each result in plain words. `result` is the job's weyl_JOB_result.
#pragma once

#include <stdio.h>

#include "weyl/certificate.h"

void weyl_summarise_angles(FILE *out, const void *result);
void weyl_summarise_bounds(FILE *out, const void *result);
void weyl_summarise_cca(FILE *out, const void *result);
void weyl_summarise_compare(FILE *out, const void *result);
void weyl_summarise_covariance(FILE *out, const void *result);
void weyl_summarise_denoise(FILE *out, const void *result);
void weyl_summarise_fill(FILE *out, const void *result);
void weyl_summarise_simulate(FILE *out, const void *result);
void weyl_summarise_spectrum(FILE *out, const void *result);
void weyl_summarise_stack(FILE *out, const void *result);
void weyl_summarise_whiten(FILE *out, const void *result);

/// Tells the bounds that say something, for a matrix with so many `entries` and noise of `sigma`.
void weyl_tell_certificate(FILE *out, const weyl_certificate *c, double entries, double sigma);
