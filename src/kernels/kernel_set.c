// Compiled once per instruction set.
#include "base/matrix.h"
