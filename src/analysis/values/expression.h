/*
 * The expressions of `print`:
 *
 *     expression = root { "." field | "[" index "]" }
 *     root       = 0xADDRESS | pkg.Class@0xADDRESS | local | pkg.Class.staticField
 */
#pragma once

#include "analysis/values/locals.h"

struct typed_value {
    const char *descriptor; /* as declared; NULL for an address */
    struct java_value value;
};

/*
 * `locals` is NULL without a frame. A path that meets a value which is optimized out, stale or
 * unreadable is no error: the result has no value, and its reason says where that happened.
 */
bool evaluate(struct vm *vm, const char *expression, const local_list *locals,
              struct typed_value *result, struct error *error);
