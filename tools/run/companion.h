/* A small helper process that runs alongside the command. */
#pragma once

#include <sys/types.h>

struct companion {
    pid_t pid;  /* -1 if it could not be started */
    int socket; /* the companion reads end-of-file from it once we are gone */
};

/*
 * Forks a process that runs `body`, with no descriptors but its socket and `kept` (or -1). It goes
 * by `name`, so that a `pkill` which is meant for jvmscope or for the JVM spares it. The caller has
 * blocked all signals.
 */
struct companion companion_start(const char *name, int kept,
                                 void (*body)(int socket, void *context), void *context);
void companion_end(struct companion *companion);
