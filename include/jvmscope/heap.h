/**
 * @file
 * The whole heap: a histogram, and a dump. Both use all of the machine's cores, and need a live
 * target paused throughout, like any jvmscope_read_*().
 */
#pragma once

#include <jvmscope/session.h>

JVMSCOPE_BEGIN_DECLARATIONS

/**
 * Is jvmscope_pause(), at a moment when the heap can be read whole: a live JVM that is in a
 * collection runs on until that is over, or for about ten seconds.
 */
bool jvmscope_pause_between_collections(jvmscope_session *session, jvmscope_error *error);

struct jvmscope_histogram_options {
    size_t size;                 /**< `sizeof(struct jvmscope_histogram_options)` */
    jvmscope_progress *progress; /**< Or NULL. */
    void *progress_context;
};

/** A report. Classes of one name from different loaders have a row each. */
struct jvmscope_histogram_row {
    const char *class_name;
    jvmscope_address class_address; /**< Of the VM's own record. */
    uint64_t count, bytes;
    const char
        *loader; /**< "pkg.Class@0xADDRESS" or "boot", if another class has the name; or NULL. */
};

/** A report. */
struct jvmscope_histogram {
    size_t count;
    const struct jvmscope_histogram_row *const *items; /**< By bytes, the largest first. */
    uint64_t skipped_bytes; /**< Of the heap, that could not be walked. A warning says why. */
    /** The objects were found from the roots. Otherwise they include garbage not yet collected. */
    bool reachable_only;
};

/** `options` may be NULL. */
const struct jvmscope_histogram *
jvmscope_read_histogram(jvmscope_session *session, const struct jvmscope_histogram_options *options,
                        jvmscope_error *error);

struct jvmscope_hprof_options {
    size_t size;                 /**< `sizeof(struct jvmscope_hprof_options)` */
    jvmscope_progress *progress; /**< Or NULL. */
    void *progress_context;
    bool overwrite; /**< Replace a file that is already at the path. */
    bool gzip;
};

/** A report. */
struct jvmscope_hprof {
    uint64_t objects, classes, roots, threads;
    uint64_t file_bytes;
    uint64_t skipped_bytes; /**< As in a histogram. */
    bool reachable_only;    /**< Likewise. */
};

/**
 * Writes the heap to an HPROF file of mode 0600, which appears only once it is whole. `options`
 * may be NULL.
 */
const struct jvmscope_hprof *jvmscope_write_hprof(jvmscope_session *session, const char *path,
                                                  const struct jvmscope_hprof_options *options,
                                                  jvmscope_error *error);

JVMSCOPE_END_DECLARATIONS
