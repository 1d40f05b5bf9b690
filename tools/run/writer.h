/*
 * A thread that is writing a report. When we edit its text, we write the new text to the thread's
 * own descriptor and hold its call until that is done. Our write never blocks, since the pipe's
 * reader may be another of the command's processes, waiting for us to answer its own call.
 */
#pragma once

#include "run/listener.h"
#include "run/report.h"

struct writer {
    struct writer *next;
    pid_t tid;
    uint64_t write_pc; /* the sanitizer makes its own system calls, all from one place */
    struct report report;
    bool captured; /* it goes to a standard error that is not ours */

    /* While a write is being replaced: */
    bool replacing;
    held_call *held; /* NULL if the call was interrupted, until the thread repeats it */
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
