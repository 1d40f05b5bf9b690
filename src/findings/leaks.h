/* The findings that need the heap's graph. They come after `inquire`, and only when worth it. */
#pragma once

#include "analysis/heap/graph/holders.h"
#include "findings/inquiry.h"

enum shortage { ENOUGH, NEARLY_FULL, EXHAUSTED };

struct pressure {
    enum shortage heap, metadata;
    uint64_t heap_limit, metadata_used, metadata_limit; /* 0 when not known */
};

/* Reads little, but needs the target. */
struct pressure measure_pressure(struct inquiry *inquiry);
/* Adds the findings, before those that they explain. It does not read the target. */
void judge_leaks(struct inquiry *inquiry, const struct pressure *pressure, struct heap_graph *graph,
                 const struct retention *retention);
/* A sign of leaked loaders that takes only the list of classes. */
void note_repeated_classes(struct inquiry *inquiry);
/* Measures, and judges if memory is short. A live target may be running afterwards. */
void inquire_into_leaks(struct inquiry *inquiry, struct graph_request request);
