/* Clocks. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t clock_microseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline int64_t clock_ms(clockid_t clock)
{
    return clock_microseconds(clock) / 1000;
}

/* For time limits: it never jumps. */
static inline int64_t now_ms(void)
{
    return clock_ms(CLOCK_MONOTONIC);
}
