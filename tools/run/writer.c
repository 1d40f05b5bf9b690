#include "run/writer.h"

#include "run/processes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

struct writer *writer_new(const held_call *call)
{
    struct writer *writer = checked(malloc(sizeof *writer));
    *writer = (struct writer){
        .tid = (pid_t)call->pid, .write_pc = call->data.instruction_pointer, .descriptor = -1};
    writer->captured = call->data.args[0] == STDERR_FILENO && !proc_shares_our_errors(writer->tid);
    return writer;
}

/* A container's policy may refuse pidfd_getfd; then fall back on our own standard error. */
static int borrow_descriptor(const struct jvm *jvm, int theirs)
{
    int descriptor = (int)syscall(SYS_pidfd_getfd, jvm->handle, theirs, 0);
    return descriptor >= 0 ? descriptor : fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
}

static void keep_captured(struct jvm *jvm, const char *text, bool begins)
{
    enum { MOST_KEPT = 256 << 10 };
    OWNED_TEXT before = jvm->captured_report;
    const char *kept = before && !begins ? before : "";
    bool fits = strlen(kept) < MOST_KEPT || starts_with(text, "SUMMARY: ");
    jvm->captured_report = formatted("%s%s", kept, fits ? text : "");
}

void writer_take(struct writer *writer, struct jvm *jvm, struct listener *listener, held_call *call,
                 const char *text)
{
    if (!writer->replacing) {
        writer->text = report_edit(&writer->report, jvm, writer->tid, text);
        if (writer->captured)
            keep_captured(jvm, writer->text ?: text, has_headline(text));
        if (!writer->text) {
            listener_pass(listener, call);
            return;
        }
        writer->replacing = true;
        writer->written = 0;
        writer->descriptor = borrow_descriptor(jvm, (int)call->data.args[0]);
    }
    if (writer->held)
        listener_forget(writer->held);
    writer->held = call;
    writer_deliver(writer, listener);
}

/* Whole lines, and at most PIPE_BUF bytes, which a writable pipe takes without blocking. */
static size_t next_piece(const char *text)
{
    size_t size = strnlen(text, PIPE_BUF);
    const char *newline = text[size] ? memrchr(text, '\n', size) : NULL;
    return newline ? (size_t)(newline + 1 - text) : size;
}

/* False if the rest has to wait. On a write error the text is lost, as it would be without us. */
static bool write_text(struct writer *writer)
{
    struct pollfd state = {.fd = writer->descriptor, .events = POLLOUT};
    for (const char *rest; *(rest = writer->text + writer->written);) {
        if (poll(&state, 1, 0) == 0)
            return false;
        ssize_t count = write(writer->descriptor, rest, next_piece(rest));
        if (count <= 0)
            return errno != EAGAIN;
        writer->written += count;
    }
    return true;
}

static void drop_text(struct writer *writer)
{
    if (writer->descriptor >= 0)
        close(writer->descriptor);
    writer->descriptor = -1;
    free(writer->text);
    writer->text = NULL;
}

void writer_deliver(struct writer *writer, struct listener *listener)
{
    if (writer->descriptor >= 0 && !write_text(writer))
        return;
    drop_text(writer);
    if (writer->held &&
        listener_finish(listener, writer->held, (int64_t)writer->held->data.args[2]))
        writer->replacing = false;
    writer->held = NULL;
}

bool writer_is_done(const struct writer *writer)
{
    return !writer->replacing && !writer->report.headline;
}

void writer_free(struct writer *writer, struct listener *listener)
{
    if (writer->held)
        listener_pass(listener, writer->held);
    drop_text(writer);
    report_clear(&writer->report);
    free(writer);
}
