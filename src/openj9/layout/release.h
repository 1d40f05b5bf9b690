/* Which release of OpenJ9 this is. No decoder depends on that. */
#pragma once

#include "openj9/j9.h"

bool j9_is_tested(struct vm *vm);
