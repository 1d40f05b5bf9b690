/* Threads share most of their places in the code, so what is written for each is kept. */
#pragma once

#include <jvmscope/jvmscope.h>

struct invocation;

/* Writes only what all frames at the same place have in common. */
typedef void place_writer(struct invocation *call, const jvmscope_frame *frame);

struct place_key {
    place_writer *write;
    const char *title, *tier; /* compared as pointers */
    jvmscope_address pc;
    size_t column;
    int bci;
    unsigned flags;
    enum jvmscope_frame_kind kind;
};

struct written_place {
    struct place_key key;
    char *bytes;
    size_t size, last_column;
};

enum { WRITTEN_PLACES = 1021 };

/* A zeroed cache is an empty one. */
struct place_cache {
    struct written_place places[WRITTEN_PLACES];
};

/* Has the same output as `write`. */
void write_cached(struct invocation *call, const jvmscope_frame *frame, place_writer *write);
/* Needed whenever frames that were written have been freed, and at the end. */
void place_cache_clear(struct place_cache *cache);
