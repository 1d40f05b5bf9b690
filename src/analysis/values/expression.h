/*
 * The expressions of `print`:
 *
 *     expression = { "*" } root { "." field | "->" field | "[" index "]" | "[" "key" "]" }
 *     root       = 0xADDRESS | pkg.Class@0xADDRESS | local | pkg.Class.staticField
 *
 * "*" is for C's pointers. A JNI reference stands for its object.
 */
#pragma once

#include "analysis/values/locals.h"
#include "analysis/values/native_locals.h"

struct typed_value {
    const char *descriptor; /* as declared; NULL for an address */
    struct java_value value;
    struct native_value native; /* instead, if it has a type */
};

/* Each may be NULL. */
struct expression_scope {
    const local_list *locals;
    const struct native_frame *native;
    const thread_list *(*threads)(void *context); /* for an address that is a local reference */
    void *context;
};

/*
 * A path that meets a value which is optimized out, stale or
 * unreadable is no error: the result has no value, and its reason says where that happened.
 */
bool evaluate(struct vm *vm, const char *expression, struct expression_scope scope,
              struct typed_value *result, struct error *error);
