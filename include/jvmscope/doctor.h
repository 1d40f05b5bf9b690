/** @file What keeps a JVM from being debugged here, and what fixes it. */
#pragma once

#include <jvmscope/session.h>

JVMSCOPE_BEGIN_DECLARATIONS

/** What to examine: at most one of these. With none, it is this machine. */
struct jvmscope_diagnose_options {
    size_t size; /**< `sizeof(struct jvmscope_diagnose_options)` */
    int pid;
    const char *core;
    const char *jdk; /**< A JDK's top directory. */
};

/** A report. */
struct jvmscope_check {
    const char *id; /**< Such as "attach.yama" or "lines:lib/server/libjvm.so". */
    bool ok;
    const char *detail; /**< What was found; of a failed check, the cause. */
    const char *remedy; /**< NULL when it is ok. */
};

/** A report. */
struct jvmscope_diagnosis {
    size_t count;
    const struct jvmscope_check *const *items;
    size_t warning_count;
    const char *const *warnings;
};

/**
 * Runs the checks. It needs no session, never stops a process, and changes no setting. Either of
 * the options may be NULL.
 * @return a result for jvmscope_free_diagnosis(), or NULL when there is no such process, core or
 * JDK.
 */
const struct jvmscope_diagnosis *jvmscope_diagnose(const struct jvmscope_diagnose_options *subject,
                                                   const struct jvmscope_open_options *options,
                                                   jvmscope_error *error);
/** NULL is allowed. */
void jvmscope_free_diagnosis(const struct jvmscope_diagnosis *diagnosis);

JVMSCOPE_END_DECLARATIONS
