/** @file Places in the source behind one code address. Every struct here is a report. */
#pragma once

#include <jvmscope/mapped.h>
#include <jvmscope/stack.h>

JVMSCOPE_BEGIN_DECLARATIONS

struct jvmscope_place {
    const char *title; /**< As jvmscope_frame_title() gives it. */
    const char *file;  /**< As jvmscope_frame_source_name() gives it; or NULL. */
    int line;          /**< 0 when not known. */
    const struct jvmscope_mapped_line *mapped; /**< Or NULL. */
};

struct jvmscope_places {
    size_t count;
    const struct jvmscope_place *const *items; /**< Innermost first. */
};

/** The functions that a C compiler inlined into a native frame's own, at its pc. Never NULL. */
const struct jvmscope_places *jvmscope_frame_inlined_functions(const jvmscope_frame *frame);

enum jvmscope_call_site_kind {
    JVMSCOPE_CALL_SITE_UNKNOWN,     /**< No code of the VM's makes a call there now. */
    JVMSCOPE_CALL_SITE_INTERPRETER, /**< All interpreted methods share it, so none is known. */
    JVMSCOPE_CALL_SITE_STUB,        /**< Its one place has the stub's name. */
    JVMSCOPE_CALL_SITE_COMPILED,    /**< All places but the last are inlined. */
    JVMSCOPE_CALL_SITE_NATIVE_METHOD,
};

struct jvmscope_call_site {
    enum jvmscope_call_site_kind kind;
    const char *tier; /**< As jvmscope_frame_tier() gives it. */
    const struct jvmscope_places *places;
};

/**
 * Names a return address into generated code, with no frame to go by, as in a stack that was
 * recorded earlier. It describes the code that is there now, which the VM may since have replaced.
 */
const struct jvmscope_call_site *jvmscope_read_call_site(jvmscope_session *session,
                                                         jvmscope_address return_address,
                                                         jvmscope_error *error);

JVMSCOPE_END_DECLARATIONS
