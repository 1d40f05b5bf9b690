/** @file Small cores that open on any machine. jvmscope_open_core() reads them. */
#pragma once

#include <jvmscope/session.h>

JVMSCOPE_BEGIN_DECLARATIONS

struct jvmscope_capture_options {
    size_t size;    /**< `sizeof(struct jvmscope_capture_options)` */
    bool overwrite; /**< Replace a file that has the name. */
    bool heap;      /**< Keep every object. A live target stays paused while they are written. */
    /** Without it, objects are kept three levels deep, or less where that would be very many. */
    bool has_depth;
    unsigned depth;              /**< Levels of objects, from frames, whose members are kept. */
    jvmscope_progress *progress; /**< Or NULL. */
    void *progress_context;
    /**
     * Keep only what the stacks, the crash and the locks need, and none of the program's data. It
     * goes with neither `heap` nor `has_depth`. A capture of a redacted one is always redacted.
     */
    bool redact;
};

/** A report. */
struct jvmscope_capture {
    unsigned format_version;
    bool heap;
    unsigned depth; /**< That was reached from every value. */
    int64_t time;   /**< When it was taken, in seconds since 1970. */
    uint64_t bytes; /**< The file's size. */
    bool redacted;
    /** Of a redacted one, in words. Each list ends with NULL, and is otherwise empty. */
    const char *const *kept, *const *removed;
};

/**
 * Writes a capture, with mode 0600; the file appears whole or not at all. A live target that is
 * running is paused for no longer than the copying takes, which begins a moment. One that is paused
 * is captured as it is, and stays paused. `options` may be NULL. A process that dies before it is
 * copied gives an error and no file; a truncated core gives a partial answer at best.
 */
const struct jvmscope_capture *
jvmscope_write_capture(jvmscope_session *session, const char *path,
                       const struct jvmscope_capture_options *options, jvmscope_error *error);

/** What the target says of itself if it is a capture; otherwise NULL. */
const struct jvmscope_capture *jvmscope_target_capture(jvmscope_session *session);

JVMSCOPE_END_DECLARATIONS
