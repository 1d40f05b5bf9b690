/** @file Threads, and their Java and native frames. */
#pragma once

#include <jvmscope/session.h>
#include <jvmscope/value.h>

JVMSCOPE_BEGIN_DECLARATIONS

typedef struct jvmscope_thread jvmscope_thread;
typedef struct jvmscope_frame jvmscope_frame;

struct jvmscope_thread_options {
    size_t size; /**< `sizeof(struct jvmscope_thread_options)` */
    /**
     * Only threads with this name, tid or object ("0x...") or, if there are none, that match it as
     * a glob. A carrier's tid gives its virtual thread too.
     * A tid from inside a container counts when nothing else has that name.
     */
    const char *pattern;
    bool unmounted; /**< Also virtual threads that have no carrier. */
    /**
     * Unless this is 0, unmounted threads are deferred when there are hundreds of them:
     * jvmscope_read_batch() then walks about this many frames at a time.
     */
    size_t batch_frames;
};

/** A report. */
struct jvmscope_threads {
    size_t count;
    const jvmscope_thread *const *items;
    /** They were chosen by name or tid, so no unreadable thread is among those meant. */
    bool exact;
    /** Threads that are left out of `items`, and the index in it before which they belong. */
    size_t deferred_count, deferred_index;
};

/**
 * Lists the threads, the VM's own and purely native ones too, and walks their stacks. `options`
 * may be NULL. A pattern that matches nothing is JVMSCOPE_ERROR_NOT_FOUND.
 */
const struct jvmscope_threads *jvmscope_read_threads(jvmscope_session *session,
                                                     const struct jvmscope_thread_options *options,
                                                     jvmscope_error *error);
/**
 * Walks one or more of a report's deferred threads, from number `first` on. The batch, and all that
 * is read from it, lasts only until the next batch of this session.
 */
const struct jvmscope_threads *jvmscope_read_batch(const struct jvmscope_threads *threads,
                                                   size_t first, jvmscope_error *error);
/**
 * Walks only the thread with this tid, so that a pause is short. The frames of a mounted virtual
 * thread come on top of its carrier's.
 */
const jvmscope_thread *jvmscope_read_thread(jvmscope_session *session, int tid,
                                            jvmscope_error *error);
/** One frame of the one thread that the pattern matches, which may be an unmounted one. */
const jvmscope_frame *jvmscope_read_frame(jvmscope_session *session, const char *pattern,
                                          size_t index, jvmscope_error *error);

const char *jvmscope_thread_name(const jvmscope_thread *thread);
/** 0 for a virtual thread. */
int jvmscope_thread_tid(const jvmscope_thread *thread);
/** The tid that the thread has inside its container, as in its logs; 0 if that is no other. */
int jvmscope_thread_inner_tid(const jvmscope_thread *thread);
/** The tid under a mounted virtual thread, or 0. */
int jvmscope_thread_carrier(const jvmscope_thread *thread);
/** A name of Thread.State, or NULL. */
const char *jvmscope_thread_state(const jvmscope_thread *thread);
bool jvmscope_thread_is_java(const jvmscope_thread *thread);
bool jvmscope_thread_is_virtual(const jvmscope_thread *thread);
/** The address of its java.lang.Thread, or 0. */
jvmscope_address jvmscope_thread_object(const jvmscope_thread *thread);
/** Why frames are missing; NULL when the stack is whole. */
const char *jvmscope_thread_stopped_because(const jvmscope_thread *thread);
/**
 * It was not stopped, and woke before the pause ended. Its frames and their values are those of its
 * sleep, but its state and the objects that it uses may be newer. Ask after jvmscope_resume().
 */
bool jvmscope_thread_woke(const jvmscope_thread *thread);
size_t jvmscope_thread_frame_count(const jvmscope_thread *thread);
/** Frame 0 is the innermost. NULL past the last. */
const jvmscope_frame *jvmscope_thread_frame(const jvmscope_thread *thread, size_t index);

enum jvmscope_frame_kind {
    JVMSCOPE_FRAME_NATIVE,
    JVMSCOPE_FRAME_STUB,   /**< Code that the VM generated, and that is no Java method. */
    JVMSCOPE_FRAME_SIGNAL, /**< A signal's delivery: the next frame is the interrupted one. */
    JVMSCOPE_FRAME_INTERPRETED,
    JVMSCOPE_FRAME_COMPILED,
    JVMSCOPE_FRAME_INLINED,       /**< Into the next frame, whose pc and sp it shares. */
    JVMSCOPE_FRAME_NATIVE_METHOD, /**< A Java method that is declared native. */
};

enum jvmscope_frame_flag {
    JVMSCOPE_FRAME_JAVA = 1 << 0,        /**< It has a class and a method. */
    JVMSCOPE_FRAME_HIDDEN = 1 << 1,      /**< Java's own stack traces leave it out. */
    JVMSCOPE_FRAME_APPROXIMATE = 1 << 2, /**< Line and inlining are the nearest known. */
    JVMSCOPE_FRAME_OSR = 1 << 3,         /**< Compiled code that was entered at a loop. */
    JVMSCOPE_FRAME_DEOPTIMIZED = 1 << 4, /**< It will go on in the interpreter. */
    JVMSCOPE_FRAME_GAP_FOLLOWS = 1 << 5, /**< Frames are missing between it and the next. */
    JVMSCOPE_FRAME_INTERRUPTED = 1 << 6, /**< pc is the next instruction, not a return address. */
};

const jvmscope_thread *jvmscope_frame_thread(const jvmscope_frame *frame);
size_t jvmscope_frame_index(const jvmscope_frame *frame);
enum jvmscope_frame_kind jvmscope_frame_kind(const jvmscope_frame *frame);
/** "native", "stub", "signal", "interpreted", "compiled", "inlined" or "native-method". */
const char *jvmscope_frame_kind_name(enum jvmscope_frame_kind kind);
/** A set of enum jvmscope_frame_flag. */
unsigned jvmscope_frame_flags(const jvmscope_frame *frame);
/** 0 when it has none. */
jvmscope_address jvmscope_frame_pc(const jvmscope_frame *frame);
/** 0 when not known. */
jvmscope_address jvmscope_frame_sp(const jvmscope_frame *frame);

/**
 * What to call the frame, already escaped for a terminal: `pkg.Class.method(int, String)`, the
 * name of a function or stub, or else the pc. Never NULL.
 */
const char *jvmscope_frame_title(const jvmscope_frame *frame);
/** The source file, or NULL. A Java frame's has no directory. */
const char *jvmscope_frame_file(const jvmscope_frame *frame);
/** The same, but a Java frame's is under its package's directory: "java/lang/Thread.java". */
const char *jvmscope_frame_source_name(const jvmscope_frame *frame);
/** That file on this machine, looked for in the session's source paths; or NULL. */
const char *jvmscope_frame_source_path(const jvmscope_frame *frame);
/** 0 when not known. */
int jvmscope_frame_line(const jvmscope_frame *frame);

/** The demangled name of a native function, or a stub's name; or NULL. */
const char *jvmscope_frame_function(const jvmscope_frame *frame);
/** The file name of a native frame's executable or library, or NULL. */
const char *jvmscope_frame_module(const jvmscope_frame *frame);
/** Its path, as the target sees it. */
const char *jvmscope_frame_module_path(const jvmscope_frame *frame);
/** The pc's distance from the start of that module. */
uint64_t jvmscope_frame_module_offset(const jvmscope_frame *frame);

/** The dotted class name. This and the next two are NULL outside Java frames. */
const char *jvmscope_frame_class(const jvmscope_frame *frame);
const char *jvmscope_frame_method(const jvmscope_frame *frame);
const char *jvmscope_frame_descriptor(const jvmscope_frame *frame);
/** The bytecode index, or -1. */
int jvmscope_frame_bci(const jvmscope_frame *frame);
/** The compiler or its level, such as "C2"; NULL outside compiled code. */
const char *jvmscope_frame_tier(const jvmscope_frame *frame);

/** Reads the variables that are in scope, by slot. Other than Java frames have none. */
const struct jvmscope_values *jvmscope_read_locals(const jvmscope_frame *frame,
                                                   jvmscope_error *error);
/** What jvmscope_read_locals() gave; NULL if it has not been called. */
const struct jvmscope_values *jvmscope_frame_locals(const jvmscope_frame *frame);

/** A report: a C function that is active in a native frame. */
struct jvmscope_function {
    const char *name; /**< NULL for the frame's own. */
    const char *file; /**< Or NULL. */
    int line;         /**< Or 0. */
    /** Its parameters and variables, if they were asked for and are known; otherwise NULL. */
    const struct jvmscope_values *locals;
};

/** A report. */
struct jvmscope_functions {
    size_t count;
    /** Those that were inlined, innermost first, and last the frame's own. */
    const struct jvmscope_function *const *items;
    const char *no_locals_because; /**< NULL unless they were asked for, and are not known. */
};

/** Asks for a native frame's variables. This only keeps its slots, so it adds nothing to a pause.
 */
bool jvmscope_read_native_frame(const jvmscope_frame *frame, jvmscope_error *error);
/**
 * Other than native frames have none. It may load debug information, so ask after
 * jvmscope_resume(). Whatever it then has to read from a JVM that runs again is stale.
 */
const struct jvmscope_functions *jvmscope_frame_functions(const jvmscope_frame *frame);

/** A report: a monitor that a frame has entered, or is entering. */
struct jvmscope_frame_lock {
    const jvmscope_value *object; /**< Its text is `pkg.Class@0xADDRESS`, whatever its class. */
    /**
     * "locked"; "blocked" while another thread owns it; "waiting" while wait() has released it;
     * "eliminated" when the compiler proved that no other thread can see it; "unknown" when
     * the monitor cannot be read.
     */
    const char *state;
};

/** A report. */
struct jvmscope_frame_locks {
    size_t count;
    const struct jvmscope_frame_lock *const *items; /**< Oldest first. */
    bool unknown; /**< The VM does not record which monitors the frame holds at this pc. */
};

/** Reads the frame's monitors. */
const struct jvmscope_frame_locks *jvmscope_read_frame_locks(const jvmscope_frame *frame,
                                                             jvmscope_error *error);
/** What jvmscope_read_frame_locks() gave; NULL if it has not been called. */
const struct jvmscope_frame_locks *jvmscope_frame_locks(const jvmscope_frame *frame);

JVMSCOPE_END_DECLARATIONS
