/* The library's own threads. They leave all signals to the program's, but those of a mapped file.
 */
#pragma once

#include <pthread.h>
#include <sched.h>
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

/*
 * For work that goes on beside the caller's. The kernel may put a new thread on its creator's CPU,
 * and take milliseconds to move either, so it starts on another and is then free.
 */
static inline int start_worker_beside(pthread_t *thread, void *(*work)(void *), void *argument)
{
    int failure = start_worker(thread, work, argument), own = sched_getcpu();
    cpu_set_t allowed;
    if (failure || own < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return failure;
    cpu_set_t others = allowed;
    CPU_CLR(own, &others);
    if (pthread_setaffinity_np(*thread, sizeof others, &others) == 0)
        pthread_setaffinity_np(*thread, sizeof allowed, &allowed);
    return 0;
}
