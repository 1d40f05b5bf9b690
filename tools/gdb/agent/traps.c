/* The JVM's breakpoints. The user and a step may both want one in the same place. */
#include "gdb/agent/agent.h"

#include <pthread.h>
#include <stdlib.h>

struct trap {
    struct trap *next;
    jvmtiFrameInfo place;
    uint64_t step; /* the serial of the one that wants it; 0 for the user */
};

static struct trap *traps;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_at(const struct trap *trap, jvmtiFrameInfo place)
{
    return trap->place.method == place.method && trap->place.location == place.location;
}

void trap_set(jvmtiFrameInfo place, uint64_t step)
{
    pthread_mutex_lock(&lock);
    struct trap *trap = traps;
    while (trap && !(is_at(trap, place) && trap->step == step))
        trap = trap->next;
    if (!trap && (trap = malloc(sizeof *trap))) {
        *trap = (struct trap){traps, place, step};
        traps = trap;
        (*jvmti)->SetBreakpoint(jvmti, place.method, place.location);
    }
    pthread_mutex_unlock(&lock);
}

static void remove_trap(struct trap **link)
{
    struct trap *removed = *link;
    *link = removed->next;
    const struct trap *other = traps;
    while (other && !is_at(other, removed->place))
        other = other->next;
    if (!other)
        (*jvmti)->ClearBreakpoint(jvmti, removed->place.method, removed->place.location);
    free(removed);
}

void trap_clear_users(jvmtiFrameInfo place)
{
    pthread_mutex_lock(&lock);
    struct trap **link = &traps;
    while (*link && ((*link)->step || !is_at(*link, place)))
        link = &(*link)->next;
    if (*link)
        remove_trap(link);
    pthread_mutex_unlock(&lock);
}

void traps_clear_steps_before(uint64_t step)
{
    pthread_mutex_lock(&lock);
    for (struct trap **link = &traps; *link;) {
        if ((*link)->step && (*link)->step < step)
            remove_trap(link);
        else
            link = &(*link)->next;
    }
    pthread_mutex_unlock(&lock);
}
