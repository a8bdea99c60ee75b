// How the results of whitening and CCA are named and told.
#pragma once

#include "report/fields.h"

extern const weyl_record_type weyl_whiten_record; ///< Of a weyl_whiten_result.
extern const weyl_record_type weyl_cca_record;    ///< Of a weyl_cca_result.
