/* The name of an array class, from the way that Java's source spells it. */
#pragma once

#include "base/arena.h"

/* "[B" for "byte[]", and "[[Lpkg.Name;" for "pkg.Name[][]". Any other name stays as it is. */
const char *class_name_of(struct arena *arena, const char *name);
