/* The two ways between the agent and the plug-in. */
#include "gdb/agent/agent.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { WAIT_MICROSECONDS = 1000 };

volatile struct mailbox mailbox;

__attribute__((noinline)) void jvmscope_agent_notify(const char *message)
{
    __asm__ volatile("" : : "r"(message) : "memory");
}

void notify(const char *format, ...)
{
    char *message;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&message, format, arguments) >= 0) {
        jvmscope_agent_notify(message);
        free(message);
    }
    va_end(arguments);
}

uint64_t mailbox_read(char *requests)
{
    for (;; usleep(WAIT_MICROSECONDS)) {
        uint64_t serial = mailbox.serial;
        atomic_thread_fence(memory_order_acquire);
        size_t length = 0;
        while (length < REQUESTS_SIZE - 1 && (requests[length] = mailbox.requests[length]))
            length++;
        requests[length] = '\0';
        atomic_thread_fence(memory_order_acquire);
        if (serial % 2 == 0 && serial == mailbox.serial)
            return serial;
    }
}

void stop_at(JNIEnv *jni, jthread thread, const void *stub, const void *argument)
{
    while (mailbox.hold)
        usleep(WAIT_MICROSECONDS);
    stub_call(stub, argument);
    requests_follow(jni);
    step_begin(jni, thread);
}
