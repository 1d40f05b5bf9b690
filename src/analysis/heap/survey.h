/* A heap made ready for walking, by whichever means it needs, and an account of what is lost. */
#pragma once

#include "analysis/heap/reachable.h"

struct survey {
    struct vm *vm;
    struct heap_plan plan;
    struct progress_sink progress;
    const struct heap_roots *roots; /* once something has needed them */
    struct reachable reachable;     /* when the plan is traced */
    uint64_t skipped_bytes;
};

/* The survey stays where it is until it is closed. */
bool survey_open(struct survey *survey, struct vm *vm, struct progress_sink progress,
                 struct error *error);
/* The same for a walk that follows no reference. */
bool survey_open_for_counting(struct survey *survey, struct vm *vm, struct progress_sink progress,
                              struct error *error);
void survey_close(struct survey *survey);

const struct heap_roots *survey_roots(struct survey *survey);
/* Adds what a walk lost to the skipped bytes, and says so in warnings. */
void survey_count_losses(struct survey *survey, struct heap_losses losses);

/* One of several walks. It is the context of a sink whose function is report_stage. */
struct progress_stage {
    struct progress_sink whole;
    uint64_t first_percent, percent;
};

void report_stage(void *context, uint64_t done, uint64_t total);
