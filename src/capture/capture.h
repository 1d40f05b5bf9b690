/*
 * Takes a capture. What it keeps is found by running the real analyses, on a VM of its own whose
 * caches are empty, and recording what they read; and then much is added that they did not.
 */
#pragma once

#include "native/native.h"
#include "target/capture/file.h"

struct capture_request {
    unsigned depth;     /* levels of objects whose fields are to be readable */
    size_t max_objects; /* past which deeper ones are left out */
    bool heap;
    bool answers_only; /* of stack, crash and locks: the draft of a redacted capture */
    struct progress_sink progress;
};

struct plan;

/* The work that needs no pause. NULL is failure. */
struct plan *capture_prepare(struct target *target, struct native *native,
                             struct capture_request request, struct error *error);
/* The target is not running. It may run on afterwards. */
bool capture_take(struct plan *plan, const struct new_file *file, struct error *error);
/* What the answers of a capture lack, once it has been taken. */
struct capture_losses {
    size_t threads, incomplete_stacks, java_frames;
};

struct capture_losses capture_losses(const struct plan *plan);
/* Looks up names and lines, and finishes the file. */
bool capture_write(struct plan *plan, struct capture_summary *summary, struct error *error);
void capture_close(struct plan *plan);
