#include "analysis/heap/histogram.h"

#include "base/worker.h"

#include <stdlib.h>

struct tally {
    uint64_t count, bytes;
};

static void count_object(void *state, UNUSED struct heap_cursor *cursor,
                         const struct heap_object *object)
{
    if (!object->shape->class)
        return;
    struct tally *tally = (struct tally *)state + object->shape->index;
    tally->count++;
    tally->bytes += object->size + object->outside_bytes;
}

static int largest_first(const void *left, const void *right)
{
    const struct histogram_row *a = left, *b = right;
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return strcmp(a->class->name, b->class->name)
               ?: (a->class->address > b->class->address) - (a->class->address < b->class->address);
}

histogram count_objects(struct survey *survey)
{
    SCRATCH_ARENA(scratch);
    const class_list *classes = vm_classes(survey->vm);
    size_t stride = classes->count + CACHE_LINE_SIZE / sizeof(struct tally);
    struct tally *tallies = ARENA_ARRAY(&scratch, struct tally, stride * survey->plan.worker_count);
    struct heap_visitor visitor = {count_object, tallies, stride * sizeof *tallies};
    survey_count_losses(survey, heap_walk(&survey->plan, visitor, survey->progress));

    histogram rows = {0};
    for (size_t i = 0; i < classes->count; i++) {
        struct histogram_row row = {.class = classes->items[i]};
        for (unsigned worker = 0; worker < survey->plan.worker_count; worker++) {
            row.count += tallies[worker * stride + i].count;
            row.bytes += tallies[worker * stride + i].bytes;
        }
        if (row.count)
            LIST_ADD(&survey->vm->arena, &rows, row);
    }
    if (rows.count)
        qsort(rows.items, rows.count, sizeof *rows.items, largest_first);
    return rows;
}
