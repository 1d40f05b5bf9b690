/*
 * A thread that is writing a report. Where the text changes, we write the new one to the thread's
 * own descriptor and hold its call until that is done. We never block on it, since the reader of a
 * pipe may be another process of the command, which needs us.
 */
#pragma once

#include "run/listener.h"
#include "run/report.h"

struct writer {
    struct writer *next;
    pid_t tid;
    uint64_t write_pc; /* the sanitizer makes its own system calls, all from one place */
    struct report report;

    /* While a write is being replaced: */
    bool replacing;
    held_call *held; /* NULL when it was withdrawn, until the thread makes it again */
    char *text;
    size_t written;
    int descriptor; /* -1 unless some of the text is left to write */
};

struct writer *writer_new(const held_call *call);
/* Takes one of the sanitizer's writes, whose text is given. */
void writer_take(struct writer *writer, struct jvm *jvm, struct listener *listener, held_call *call,
                 const char *text);
/* Writes what can be written without waiting. */
void writer_deliver(struct writer *writer, struct listener *listener);
bool writer_is_done(const struct writer *writer);
void writer_free(struct writer *writer, struct listener *listener);
