/* Serves the filter's calls: it finds reports and crashes among them, and passes the rest. */
#pragma once

#include "run/jvm.h"
#include "run/listener.h"

#include <poll.h>

struct watch {
    struct listener *listener;
    struct observer observer;
    struct jvm *jvms; /* those that have reported or crashed, and not yet ended */
    bool told_denial; /* the user knows why the command's JVMs cannot be read */
    /* Called when a JVM has ended with a report that did not go to our standard error. Optional. */
    void (*tell_captured)(void *context, pid_t pid, const char *report);
};

/* Waits as poll(2) does, and returns early once it has served something. */
void watch_serve(struct watch *watch, struct pollfd *others, size_t count, int timeout_ms);
/* Reports the remaining crashes to the observer, and frees every JVM's state. */
void watch_end(struct watch *watch);
