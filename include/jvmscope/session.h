/**
 * @file
 * A session is one open target, with its files and layouts. It is read one *moment* at a time:
 *
 *     jvmscope_pause()    begins a moment, and frees the results of the last one
 *     jvmscope_read_*()   copy what you need out of the target
 *     jvmscope_resume()   lets the target run on
 *     accessors           symbols, source lines and text, at leisure
 *
 * Functions named `jvmscope_read_*` touch the target's memory. On a live target that is not
 * paused they fail with JVMSCOPE_ERROR_USAGE, unless jvmscope_snapshot() began the moment; no other
 * function needs a pause. A core never needs one, but takes it, so that the same code serves both.
 *
 * The session owns every result and string, until the next moment begins or it is closed. Use a
 * session from one thread at a time, and resume on the thread that paused.
 */
#pragma once

#include <jvmscope/base.h>

JVMSCOPE_BEGIN_DECLARATIONS

typedef struct jvmscope_session jvmscope_session;

/** Where to look for files that have moved. The session copies what it needs. */
struct jvmscope_open_options {
    size_t size;                      /**< `sizeof(struct jvmscope_open_options)` */
    const char *sysroot;              /**< Stands for the target's root directory; or NULL. */
    const char *const *library_paths; /**< Directories, ending in NULL; or NULL. */
    const char *const *source_paths;  /**< Likewise. */
    jvmscope_progress *progress;      /**< Called while a compressed core is unpacked; or NULL. */
    void *progress_context;
    /** A hint that native frames' lines will be wanted, so that work on them starts at once. */
    bool native_lines;
};

/** Opens a core dump, which may be compressed with gzip, zstd, xz or lz4. `options` may be NULL. */
jvmscope_session *jvmscope_open_core(const char *path, const struct jvmscope_open_options *options,
                                     jvmscope_error *error);
/** Opens a live process, and does all the work that needs no pause. It is not stopped. */
jvmscope_session *jvmscope_open_process(int pid, const struct jvmscope_open_options *options,
                                        jvmscope_error *error);
/** Resumes the target if it is paused, and frees everything. NULL is allowed. */
void jvmscope_close(jvmscope_session *session);

/**
 * Stops a live target, and begins a new moment. A thread that sleeps in a system call which a stop
 * could cut short is not stopped, but read where it sleeps; see jvmscope_thread_woke().
 */
bool jvmscope_pause(jvmscope_session *session, jvmscope_error *error);

struct jvmscope_pause_options {
    size_t size; /**< `sizeof(struct jvmscope_pause_options)` */
    /** A live JVM that is in a collection runs on until that is over, or for about this long. */
    unsigned collection_wait_ms;
    /** A thread to stop in whatever call it is, so that all of its registers are known; or 0. */
    int must_stop_tid;
};

/** As jvmscope_pause(). `options` may be NULL. */
bool jvmscope_pause_with(jvmscope_session *session, const struct jvmscope_pause_options *options,
                         jvmscope_error *error);
/**
 * Lets the target run on. The moment's results stay. It adds a warning if the process died during
 * the pause, or a thread woke. Does nothing if it is not paused.
 */
void jvmscope_resume(jvmscope_session *session);
/**
 * Begins a moment that can be read at leisure: it pauses a live target, copies the memory that it
 * has in use, and resumes it. It fails rather than copy more than `max_bytes`; 0 means half of the
 * machine's available memory. For a core, or a debugger's target, it is jvmscope_pause().
 */
bool jvmscope_snapshot(jvmscope_session *session, uint64_t max_bytes, jvmscope_error *error);

/** Copies `*size` bytes, or up to the first page that cannot be read, and sets it to the count. */
bool jvmscope_read_memory(jvmscope_session *session, jvmscope_address address, void *buffer,
                          size_t *size, jvmscope_error *error);

/**
 * From now on, findings, waits, paths and a crash leave out the program's data: the messages of
 * exceptions and fatal errors, the keys of maps, files and peers. So does the command line. Names
 * stay, and so does whatever is asked for as a value, a register, an event or a property.
 */
void jvmscope_withhold_data(jvmscope_session *session, bool withhold);

bool jvmscope_is_live(const jvmscope_session *session);
/**
 * jvmscope_open_core() also takes HotSpot's error log. That gives one thread, the crash, the
 * findings and the VM's info; every other read fails. A pc or sp that the log lacks is 0.
 */
bool jvmscope_is_log(const jvmscope_session *session);
/** "hotspot" or "openj9". */
const char *jvmscope_vm_kind(const jvmscope_session *session);
/** NULL when not known. A live target may have none before its first pause. */
const char *jvmscope_vm_version(const jvmscope_session *session);
/** This moment's warning that the JVM's release was never tested; NULL for a tested one. */
const char *jvmscope_untested_warning(const jvmscope_session *session);

/** Warnings from opening the session and from this moment. Accessors can add to them. */
size_t jvmscope_warning_count(const jvmscope_session *session);
/** NULL past the last. */
const char *jvmscope_warning(const jvmscope_session *session, size_t index);
/**
 * Whether a warning says that something is missing from the results altogether. An incomplete
 * stack or an unreadable value says so itself, and does not count here.
 */
bool jvmscope_is_partial(const jvmscope_session *session);

/**
 * Whether any call has run out of memory, even an accessor, which has no error to fill in. The
 * target has then been resumed, every later read fails, and accessors may give nothing or
 * "(out of memory)". Close the session, and open another.
 */
bool jvmscope_ran_out_of_memory(const jvmscope_session *session);

/**
 * Fails if a core, or a file that supplies its memory, has shrunk or changed since it was opened.
 * What was read meanwhile may then be wrong, and every later read fails. A warning says the same,
 * and is all that comes of a change to a live target's files.
 */
bool jvmscope_check_files(const jvmscope_session *session, jvmscope_error *error);

JVMSCOPE_END_DECLARATIONS
