/* Threads in the text of the JDK's jstack, for the tools that read it. */
#pragma once

#include "command/command.h"

/* One wait for each concurrent lock that has a holder. */
struct awaited_locks {
    size_t count;
    const jvmscope_wait *waits[];
};

/* To free(). Here and below, the threads' details and their frames' locks have been read. */
struct awaited_locks *find_awaited_locks(const struct jvmscope_threads *threads);
void write_jstack_start(struct invocation *call);
void write_jstack_thread(struct invocation *call, const jvmscope_thread *thread,
                         const struct awaited_locks *locks);
