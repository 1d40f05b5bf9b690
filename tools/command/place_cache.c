#include "command/command.h"

static bool is_same_place(const struct place_key *a, const struct place_key *b)
{
    return a->write == b->write && a->title == b->title && a->tier == b->tier && a->pc == b->pc &&
           a->column == b->column && a->bci == b->bci && a->flags == b->flags && a->kind == b->kind;
}

void write_cached(struct invocation *call, const jvmscope_frame *frame, place_writer *write)
{
    struct output *out = &call->out;
    struct place_key key = {.write = write,
                            .title = jvmscope_frame_title(frame),
                            .tier = jvmscope_frame_tier(frame),
                            .pc = jvmscope_frame_pc(frame),
                            .column = out->column,
                            .bci = jvmscope_frame_bci(frame),
                            .flags = jvmscope_frame_flags(frame),
                            .kind = jvmscope_frame_kind(frame)};
    uint64_t hash = key.pc + (uintptr_t)key.title + (uint64_t)key.bci * 8 + key.kind + key.column;
    struct written_place *place = &call->places.places[hash % WRITTEN_PLACES];
    if (is_same_place(&place->key, &key)) {
        out_bytes(out, place->bytes, place->size);
        out->column = place->last_column;
        return;
    }
    size_t start = out->used, flushes = out->flushes;
    write(call, frame);
    if (out->flushes != flushes)
        return;
    size_t size = out->used - start;
    char *bytes = checked(realloc(place->bytes, size));
    *place =
        (struct written_place){key, memcpy(bytes, out->buffer + start, size), size, out->column};
}

void place_cache_clear(struct place_cache *cache)
{
    for (struct written_place *place = cache->places; place < cache->places + WRITTEN_PLACES;
         place++) {
        if (place->bytes) {
            free(place->bytes);
            *place = (struct written_place){0};
        }
    }
}
