/* The library's own threads. They leave all signals to the program's, but those of a mapped file.
 */
#pragma once

#include <pthread.h>
#include <signal.h>

/* What threads write to is kept this far apart. */
enum { CACHE_LINE_SIZE = 64 };

/* As pthread_create. */
static inline int start_worker(pthread_t *thread, void *(*work)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    sigdelset(&all, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, work, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}
