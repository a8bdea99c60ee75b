// How the bounds of a denoised matrix are named and told.
#pragma once

#include "report/fields.h"
#include "weyl/certificate.h"

extern const weyl_record_type weyl_certificate_record;

/// `entries` is the size of the matrix.
void weyl_tell_certificate(FILE *out, const weyl_certificate *c, double entries);
