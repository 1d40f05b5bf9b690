/* What the public handles are, and what the files of the API share. */
#pragma once

#include "analysis/code/logged_files.h"
#include "analysis/memory/whatis.h"
#include "analysis/stack/threads.h"
#include "analysis/values/values.h"
#include "analysis/waits/locks.h"

#include <jvmscope/jvmscope.h>

struct jvmscope_session {
    struct arena arena; /* lasts as long as the session; results go in the VM's arena */
    struct search_paths paths;
    struct warnings warnings;
    size_t opening_warnings; /* how many of them outlast a moment */
    bool opened_partial;
    struct jvmscope_callbacks callbacks; /* of a debugger's target */
    struct target *target;
    struct native *native;
    struct vm *vm;
    /* If this is set, the target is empty and the one moment never ends. See log.c. */
    const struct error_log *log;
    LIST(struct logged_file) logged_files;
    bool paused;
    bool out_of_memory; /* from then on it can only be closed */
    /* The session that batches are read in, and in that one, the caller's. See batches.c. */
    jvmscope_session *batches, *parent;

    struct moment {
        bool begun;
        bool copied; /* it is read from a snapshot */
        /* Without unmounted virtual threads, and with them. */
        const thread_list *threads[2];
        const vm_thread_list *records;
        struct lock_graph *graph; /* of all threads, every one of them walked */
        struct map handles;       /* by thread */
        struct map functions[2];  /* by lookup pc; and with their variables, by frame */
        struct map titles;        /* by method */
        struct map native_sites;  /* by lookup pc */
    } moment;
};

struct jvmscope_thread {
    jvmscope_session *session;
    const struct thread *thread;
    jvmscope_frame *frames;
    const struct jvmscope_thread_details *details;
};

struct jvmscope_wait {
    jvmscope_session *session;
    struct wait wait;
};

/* What jvmscope_read_threads hands out. */
struct threads_report {
    struct jvmscope_threads threads;
    jvmscope_session *session;
    const struct thread *deferred;
    size_t batch_frames;
};

struct jvmscope_frame {
    const jvmscope_thread *thread;
    const struct jvmscope_values *locals;
    const struct jvmscope_frame_locks *locks;
    uint32_t index : 31;
    bool wants_variables : 1; /* of a native frame */
    int line;                 /* of a Java frame */
};

struct jvmscope_value {
    jvmscope_session *session;
    const struct shown_value *shown;
    const jvmscope_value *members;
    const struct jvmscope_contents *contents;
};

static inline struct arena *api_arena(const jvmscope_session *session)
{
    return &session->vm->arena;
}

static inline const struct frame *api_frame(const jvmscope_frame *frame)
{
    return &frame->thread->thread->frames.items[frame->index];
}

/* A report's lists are of pointers, so that its records can grow. */
#define API_ITEMS(session, type, count) ARENA_ARRAY(api_arena(session), const type *, count)
/* A copy of a record that lasts as long as the moment. */
#define API_KEEP(session, record) arena_copy(api_arena(session), &(record), sizeof(record))

/* Hands an internal error to the caller, who may have passed NULL. Returns NULL. */
void *api_error(jvmscope_error *error, const struct error *cause);
void *api_fail(jvmscope_error *error, enum error_code code, const char *format, ...) PRINTF_LIKE(3);

/* Marks the session as out of memory, lets its target run, and fills in the error. */
void api_give_up(jvmscope_session *session, jvmscope_error *error);
/*
 * Comes before the first allocation in every public function. It returns `failure` from that
 * function if memory has run out, or does so before the enclosing block ends.
 */
#define API_GUARD(session, error, failure)                                                         \
    if ((session)->out_of_memory)                                                                  \
        return api_give_up((session), (error)), (failure);                                         \
    IF_OUT_OF_MEMORY () {                                                                          \
        return api_give_up((session), (error)), (failure);                                         \
    }
/* The failure of an accessor that never returns NULL. */
#define API_NO_TEXT "(out of memory)"

/* Frees the last moment's results. The target is not running. */
void api_begin_moment(jvmscope_session *session);
/* It is live, and neither a signal nor a debugger has stopped it, so waiting can change things. */
bool api_is_running(const jvmscope_session *session);
/* Drops the warnings of the last moment. */
void api_forget_warnings(jvmscope_session *session);
/* Does the work on a live target's libraries that must not fall into a pause. */
void api_prepare_modules(jvmscope_session *session);

/* Every jvmscope_read_* function goes on with this: it refuses a live target that is running. */
bool api_may_read(jvmscope_session *session, jvmscope_error *error);
/* Always false. */
bool api_refuse_log(const jvmscope_session *session, jvmscope_error *error);
/* For what an error log can answer too, which api_may_read refuses. */
static inline bool api_may_answer(jvmscope_session *session, jvmscope_error *error)
{
    return session->log || api_may_read(session, error);
}
/* As api_may_read, and it refuses a truncated core that has lost the VM's records. */
bool api_may_read_vm(jvmscope_session *session, jvmscope_error *error);

/*
 * Copies the caller's options, which may be NULL, older or newer than ours, over a zeroed struct.
 * It refuses newer ones that set a member which we do not know.
 */
bool api_options(void *ours, size_t size, const void *theirs, jvmscope_error *error);

/* A copy in the arena. It warns of each directory that does not exist. */
struct search_paths api_search_paths(struct arena *arena,
                                     const struct jvmscope_open_options *options,
                                     struct warnings *warnings);

/* Nearly every thread waits in the C library, so this has its lines readied on another thread. */
void api_prepare_lines(jvmscope_session *session);
/* The threads of this moment, collected once. The target may be read. */
const thread_list *api_threads(jvmscope_session *session, bool unmounted);
/* The VM's own list of threads, read once. The target may be read. */
const vm_thread_list *api_thread_records(jvmscope_session *session);
/* The kernel's thread with this tid, or NULL with an error. The target may be read. */
const struct os_thread *api_os_thread(jvmscope_session *session, int tid, jvmscope_error *error);
/* As jvmscope_frame_source_name. Either text may be NULL. */
const char *api_source_name(struct arena *arena, const char *class, const char *file);
/* Where the source map puts a line that vm_line gave; or NULL. The method may be NULL. */
const struct jvmscope_mapped_line *api_mapped_line(struct vm *vm, const struct java_method *method,
                                                   int line);
/* The callbacks of the target, which lead to those of the session. */
struct target_callbacks api_target_callbacks(jvmscope_session *session);
/* A handle for a thread that lasts as long as the moment. The target may be read. */
const jvmscope_thread *api_thread(jvmscope_session *session, const struct thread *thread);
/* Gives the thread its details, with this wait. The target may be read. */
void api_set_details(const jvmscope_thread *thread, const struct wait *wait);
/* A handle for a copy of the wait; NULL for none. */
const jvmscope_wait *api_wait(jvmscope_session *session, const struct wait *wait);
/* A handle for a copy of the explanation. The target may be read. */
const jvmscope_explanation *api_explanation(jvmscope_session *session,
                                            struct explanation explanation);
/* A handle for a copy of the value. */
const jvmscope_value *api_value(jvmscope_session *session, struct shown_value shown);
