/* Primitives as Java prints them. */
#pragma once

#include "java/model.h"

/*
 * As String.valueOf gives it from Java 19 on, except that a char is a quoted literal. Only the
 * type's own width of `bits` counts. NULL for a type that is no primitive.
 */
const char *java_primitive_text(struct arena *arena, enum java_type type, uint64_t bits);
