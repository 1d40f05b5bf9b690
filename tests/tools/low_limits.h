/* Lets the environment lower the limits that no test could reach. It precedes each source file. */
#pragma once

#include "base/limits.h"

#include <stdlib.h>

static inline unsigned lowered_limit(const char *variable, unsigned usual)
{
    const char *text = getenv(variable);
    return text ? (unsigned)strtoul(text, NULL, 10) : usual;
}

#define MAX_THREADS lowered_limit("MAX_THREADS", MAX_THREADS)
#define MAX_VIRTUAL_THREADS lowered_limit("MAX_VIRTUAL_THREADS", MAX_VIRTUAL_THREADS)
#define MAX_CLASSES lowered_limit("MAX_CLASSES", MAX_CLASSES)
#define MAX_QUEUED lowered_limit("MAX_QUEUED", MAX_QUEUED)
