#include "run/watch.h"

#include "run/processes.h"
#include "run/writer.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* How much of a write is searched for a first line, and how long a sanitizer's write can be. */
enum { SEARCHED_BYTES = 4096, MAX_REPORT_WRITE = 16 << 20 };

#define OPENJ9_CRASH_BANNER "Unhandled exception\nType="
#define OPENJ9_FATAL_ERROR "\nFatal error: "
#define ASAN_DIES "==ABORTING\n"
#define LATE_ASAN "==ASan runtime does not come first"

static void tell_once(struct watch *watch, const char *why)
{
    if (!watch->told_denial)
        warn_at_once(watch->observer.call, "reports will have no Java frames", why);
    watch->told_denial = true;
}

/* NULL unless the thread is a JVM's. Bare forks do not count: OpenJ9 kills a fork to dump core. */
static struct jvm *jvm_of(struct watch *watch, pid_t tid)
{
    pid_t pid = (pid_t)proc_status_number(tid, "Tgid");
    for (struct jvm *jvm = watch->jvms; jvm; jvm = jvm->next)
        if (jvm->pid == pid)
            return jvm;
    if (!proc_has_jvm(tid) || proc_is_bare_fork(pid))
        return NULL;
    int handle = (int)syscall(SYS_pidfd_open, pid, 0);
    if (handle < 0) {
        if (errno != ESRCH)
            tell_once(watch, "pidfd_open failed; allow that system call, or raise `ulimit -n`");
        return NULL;
    }
    struct jvm *jvm = checked(malloc(sizeof *jvm));
    *jvm = (struct jvm){
        .next = watch->jvms, .observer = &watch->observer, .pid = pid, .handle = handle};
    return watch->jvms = jvm;
}

static void end_jvm(struct watch *watch, struct jvm **link)
{
    struct jvm *jvm = *link;
    *link = jvm->next;
    for (struct writer *writer; (writer = jvm->writers);) {
        jvm->writers = writer->next;
        writer_free(writer, watch->listener);
    }
    if (jvm->captured_report && jvm->report_is_fatal && watch->tell_captured)
        watch->tell_captured(watch->observer.context, jvm->pid, jvm->captured_report);
    free(jvm->captured_report);
    if (jvm->crash.is_crash)
        watch->observer.tell(watch->observer.context, &jvm->crash);
    incident_clear(&jvm->crash);
    jvmscope_close(jvm->session);
    close(jvm->handle);
    free(jvm);
}

/* Warns that a JVM's memory cannot be read. Opening it fails too, with an error that says why. */
static void tell_denial(struct watch *watch, pid_t tid)
{
    if (watch->told_denial || !proc_has_jvm(tid))
        return;
    jvmscope_error error;
    jvmscope_session *session =
        jvmscope_open_process((int)proc_status_number(tid, "Tgid"), NULL, &error);
    if (!session)
        tell_once(watch, error.message);
    jvmscope_close(session);
}

/* Up to `most` bytes of what is being written, to free(). */
static char *text_of(struct watch *watch, const held_call *call, size_t most)
{
    size_t size = call->data.args[2] < most ? call->data.args[2] : most;
    char *text = checked(malloc(size + 1));
    struct iovec ours = {text, size}, theirs = {(void *)(uintptr_t)call->data.args[1], size};
    ssize_t count = process_vm_readv((pid_t)call->pid, &ours, 1, &theirs, 1, 0);
    if (count < 0 && errno != EFAULT && errno != ESRCH)
        tell_denial(watch, (pid_t)call->pid);
    text[count > 0 ? count : 0] = '\0';
    return text;
}

static void take_write(struct watch *watch, struct jvm *jvm, struct writer **link, held_call *call)
{
    struct writer *writer = *link;
    OWNED_TEXT text = text_of(watch, call, MAX_REPORT_WRITE);
    writer_take(writer, jvm, watch->listener, call, text);
    if (writer_is_done(writer)) {
        *link = writer->next;
        writer_free(writer, watch->listener);
    }
}

static bool continue_report(struct watch *watch, held_call *call)
{
    for (struct jvm *jvm = watch->jvms; jvm; jvm = jvm->next) {
        for (struct writer **link = &jvm->writers; *link; link = &(*link)->next) {
            if ((*link)->tid == (pid_t)call->pid &&
                (*link)->write_pc == call->data.instruction_pointer) {
                take_write(watch, jvm, link, call);
                return true;
            }
        }
    }
    return false;
}

/* Sanitizers make raw system calls. A write from libc is a program that only echoes a report. */
static bool begin_report(struct watch *watch, held_call *call)
{
    pid_t tid = (pid_t)call->pid;
    struct jvm *jvm =
        proc_is_c_library(tid, call->data.instruction_pointer) ? NULL : jvm_of(watch, tid);
    if (!jvm)
        return false;
    struct writer *writer = writer_new(call);
    writer->next = jvm->writers;
    jvm->writers = writer;
    take_write(watch, jvm, &jvm->writers, call);
    return true;
}

/*
 * Examining the JVM pauses it, which interrupts the held call, so the thread makes that call again.
 * The repeat must not be examined, or the thread would never get past it.
 */
static void suspect_crash(struct watch *watch, const held_call *call, int signal)
{
    struct jvm *jvm = jvm_of(watch, (pid_t)call->pid);
    if (!jvm)
        return;
    bool repeat = jvm->suspect == (pid_t)call->pid && jvm->suspect_signal == signal;
    jvm->suspect = repeat ? 0 : (pid_t)call->pid;
    jvm->suspect_signal = signal;
    if (!repeat)
        jvm_examine_crash(jvm, (pid_t)call->pid, signal);
}

static bool is_asan_runtime(const char *path)
{
    const char *name = file_name_of(path);
    return starts_with(name, "libasan.") || starts_with(name, "libclang_rt.asan");
}

static void advise_preloading(struct watch *watch, pid_t tid)
{
    SCRATCH_ARENA(scratch);
    const char *runtime = proc_mapped_file(&scratch, tid, is_asan_runtime);
    if (!runtime)
        return;
    const char *given = option_text(watch->observer.call, "preload");
    OWNED_TEXT remedy =
        given && is_asan_runtime(given)
            ? formatted("--preload reaches only Java launchers; start this program with "
                        "`env LD_PRELOAD=%s`",
                        runtime)
            : formatted("add `--preload %s` before the `--`", runtime);
    warn_at_once(watch->observer.call, "ASan has to be loaded before the JVM", remedy);
}

static void note_fatal_report(struct watch *watch, pid_t tid)
{
    struct jvm *jvm = jvm_of(watch, tid);
    if (jvm)
        jvm->report_is_fatal = true;
}

static void serve_write(struct watch *watch, held_call *call)
{
    if (continue_report(watch, call))
        return;
    OWNED_TEXT text = text_of(watch, call, SEARCHED_BYTES);
    if (has_headline(text) && begin_report(watch, call))
        return;
    if (starts_with(text, HOTSPOT_CRASH_BANNER) || starts_with(text, OPENJ9_CRASH_BANNER) ||
        starts_with(text, OPENJ9_FATAL_ERROR))
        suspect_crash(watch, call, 0);
    else if (ends_with(text, ASAN_DIES))
        note_fatal_report(watch, (pid_t)call->pid);
    else if (strstr(text, LATE_ASAN))
        advise_preloading(watch, (pid_t)call->pid);
    listener_pass(watch->listener, call);
}

static void serve_call(struct watch *watch, held_call *call)
{
    if (call->data.nr == SYS_write) {
        serve_write(watch, call);
        return;
    }
    /*
     * A signal that has a handler is not yet a crash: a library's handler may return, and the JVM's
     * goes on to a banner or an abort, which we see then. SIGABRT is always examined, because
     * OpenJ9's handler for it just exits.
     */
    int signal = (int)call->data.args[2];
    if (signal == SIGABRT || !proc_catches_signal((pid_t)call->pid, signal))
        suspect_crash(watch, call, signal);
    listener_pass(watch->listener, call);
}

struct poll_list {
    struct arena *arena;
    struct pollfd *items;
    size_t count, capacity;
};

static void add_poll(struct poll_list *list, int descriptor, short events)
{
    LIST_ADD(list->arena, list, (struct pollfd){.fd = descriptor, .events = events});
}

static void add_jvms(struct poll_list *list, const struct watch *watch)
{
    for (const struct jvm *jvm = watch->jvms; jvm; jvm = jvm->next)
        add_poll(list, jvm->handle, POLLIN);
    for (const struct jvm *jvm = watch->jvms; jvm; jvm = jvm->next)
        for (const struct writer *writer = jvm->writers; writer; writer = writer->next)
            if (writer->descriptor >= 0)
                add_poll(list, writer->descriptor, POLLOUT);
}

static void serve_jvms(struct watch *watch, const struct pollfd *handles)
{
    for (struct jvm **link = &watch->jvms; *link; handles++) {
        for (struct writer *writer = (*link)->writers; writer; writer = writer->next)
            writer_deliver(writer, watch->listener);
        if (handles->revents)
            end_jvm(watch, link);
        else
            link = &(*link)->next;
    }
}

void watch_serve(struct watch *watch, struct pollfd *others, size_t count, int timeout_ms)
{
    struct listener *listener = watch->listener;
    SCRATCH_ARENA(scratch);
    struct poll_list list = {.arena = &scratch};
    add_poll(&list, listener_has_room(listener) ? listener->descriptor : -1, POLLIN);
    for (size_t i = 0; i < count; i++)
        add_poll(&list, others[i].fd, others[i].events);
    add_jvms(&list, watch);
    poll(list.items, list.count, timeout_ms);
    memcpy(others, list.items + 1, count * sizeof *others);

    serve_jvms(watch, list.items + 1 + count);
    held_call *call = list.items[0].revents & POLLIN ? listener_receive(listener) : NULL;
    if (call)
        serve_call(watch, call);
}

void watch_end(struct watch *watch)
{
    while (watch->jvms)
        end_jvm(watch, &watch->jvms);
}
