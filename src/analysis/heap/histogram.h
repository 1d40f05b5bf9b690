/* The objects of the heap, counted by class. */
#pragma once

#include "analysis/heap/survey.h"

struct histogram_row {
    const struct java_class *class;
    uint64_t count, bytes;
};

typedef LIST(struct histogram_row) histogram;

/* Largest first, in the VM's arena. */
histogram count_objects(struct survey *survey);
