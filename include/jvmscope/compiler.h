/** @file What the JIT compiler is doing. Every struct here is a report. */
#pragma once

#include <jvmscope/session.h>

JVMSCOPE_BEGIN_DECLARATIONS

struct jvmscope_compilation {
    const char *thread_name; /**< Or NULL. */
    int tid;                 /**< As the target sees it. */
    const char *class_name, *method, *descriptor;
    const char *title; /**< As jvmscope_frame_title() gives it. */
    const char *tier;  /**< Or NULL. */
    int osr_bci;       /**< The loop at which the code is to be entered, or -1. */
    const char *file;  /**< Or NULL. */
    int line;          /**< Of that loop, or else of the method's first bytecode; or 0. */
};

struct jvmscope_compilations {
    size_t count;
    const struct jvmscope_compilation *const *items;
};

/** The methods that are being compiled at this moment. */
const struct jvmscope_compilations *jvmscope_read_compilations(jvmscope_session *session,
                                                               jvmscope_error *error);

JVMSCOPE_END_DECLARATIONS
