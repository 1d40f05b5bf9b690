/* The objects that a collection would keep, and so those whose cleaners it would not run. */
#pragma once

#include "analysis/heap/survey.h"

/* False if some references could not be followed. The caller frees the set either way. */
bool find_strong_objects(struct survey *survey, struct address_set *objects);
