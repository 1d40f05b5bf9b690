/** @file Objects, fields and elements, by expression. */
#pragma once

#include <jvmscope/stack.h>

JVMSCOPE_BEGIN_DECLARATIONS

/** What an expanded collection or Throwable has; see jvmscope_value_contents(). */
enum jvmscope_view {
    JVMSCOPE_VIEW_FIELDS,
    JVMSCOPE_VIEW_CONTENTS, /**< And of its fields, only those that a subclass of the program's
                               adds. */
    JVMSCOPE_VIEW_BOTH,
};

struct jvmscope_print_options {
    size_t size;                 /**< `sizeof(struct jvmscope_print_options)` */
    const jvmscope_frame *frame; /**< Whose locals are in scope; or NULL. */
    unsigned depth;              /**< Levels of objects to expand. 0 gives the value alone. */
    uint32_t
        first_element; /**< Where the members start, if the result is an array or a collection. */
    uint32_t max_elements;   /**< Of each array. 0 means 100. */
    uint32_t max_characters; /**< If the result is a String. 0 means 1,048,576. */
    enum jvmscope_view view;
};

/**
 * Reads `0xADDRESS`, `pkg.Class.staticField` or a local, followed by any `.field`, `[index]` and
 * `.length`. In a native frame it reads C's variables, with `->` and `*` too; to load their debug
 * information outside a pause, first use jvmscope_frame_functions() in an earlier one. `options`
 * may be NULL. A path through a value that is optimized out, stale or unreadable is no error: the
 * result has no text, and its detail says why.
 */
const jvmscope_value *jvmscope_read_expression(jvmscope_session *session, const char *expression,
                                               const struct jvmscope_print_options *options,
                                               jvmscope_error *error);

/** The same value with its members, as `options` says; its `frame` is not used. */
const jvmscope_value *jvmscope_read_members(const jvmscope_value *value,
                                            const struct jvmscope_print_options *options,
                                            jvmscope_error *error);

JVMSCOPE_END_DECLARATIONS
