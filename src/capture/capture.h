/*
 * Takes a capture. To find the memory to keep, it runs the real analyses on a fresh struct vm,
 * whose caches are empty, and records what they read. It then adds related memory that they did not
 * read, such as whole stacks and the code around each pc.
 */
#pragma once

#include "native/native.h"
#include "target/capture/file.h"

struct capture_request {
    unsigned depth;     /* levels of objects whose fields are to be readable */
    size_t max_objects; /* once this many are kept, deeper objects are left out */
    bool heap;
    bool answers_only; /* keep only what stack, crash and locks read, to be redacted next */
    struct progress_sink progress;
};

struct plan;

/* Does the work that needs no pause. Returns NULL on failure. */
struct plan *capture_prepare(struct target *target, struct native *native,
                             struct capture_request request, struct error *error);
/* Call it while the target is paused. The target may resume as soon as this returns. */
bool capture_take(struct plan *plan, const struct new_file *file, struct error *error);
/* What the answers of a capture lack, once it has been taken. */
struct capture_losses {
    size_t threads, incomplete_stacks, java_frames;
};

struct capture_losses capture_losses(const struct plan *plan);
/* Looks up names and lines, and finishes the file. */
bool capture_write(struct plan *plan, struct capture_summary *summary, struct error *error);
void capture_close(struct plan *plan);
