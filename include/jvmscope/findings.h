/** @file Diagnoses, with their evidence. */
#pragma once

#include <jvmscope/session.h>

JVMSCOPE_BEGIN_DECLARATIONS

/** A report. */
struct jvmscope_texts {
    size_t count;
    const char *const *items;
};

/** A report. */
struct jvmscope_finding {
    const char *id; /**< Such as "deadlock"; docs/why.md lists them. */
    bool problem;   /**< Otherwise a note, which a healthy JVM may have too. */
    bool certain;
    const char *summary;
    const struct jvmscope_texts *threads, *evidence;
    const struct jvmscope_texts *next; /**< Command lines, safe to give to a shell. */
};

/** A report. */
struct jvmscope_area {
    const char *name;              /**< Such as "crash" or "waits"; docs/why.md lists them. */
    const char *unchecked_because; /**< NULL if all of it was checked. */
};

/** A report. */
struct jvmscope_findings {
    size_t count;
    /** Problems first, and causes before their consequences. */
    const struct jvmscope_finding *const *items;
    size_t area_count;
    const struct jvmscope_area *const *areas;
};

struct jvmscope_finding_options {
    size_t size;         /**< `sizeof(struct jvmscope_finding_options)` */
    const char *area;    /**< Only this one; or NULL. */
    const char *program; /**< Begins each command line; NULL means "jvmscope". */
    const char *target;  /**< Follows the command, and is quoted; NULL leaves it out. */
};

/** What one moment shows. A stall cannot be told from a passing state, and is never certain. */
const struct jvmscope_findings *
jvmscope_read_findings(jvmscope_session *session, const struct jvmscope_finding_options *options,
                       jvmscope_error *error);
/**
 * Pauses a live target, reads the findings, and resumes it. If anything looks like a stall, it does
 * that again a second later. It begins a new moment.
 */
const struct jvmscope_findings *jvmscope_investigate(jvmscope_session *session,
                                                     const struct jvmscope_finding_options *options,
                                                     jvmscope_error *error);

JVMSCOPE_END_DECLARATIONS
