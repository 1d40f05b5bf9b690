/* Two walks: the first finds the objects and counts their slots, and the second fills those in. */
#include "analysis/heap/graph/graph.h"

#include "base/worker.h"

#include <stdlib.h>

enum {
    COUNTING_PERCENT = 30,
    ELEMENTS_AT_ONCE = 16 << 10,
    /* With what the dominators need at the worst. */
    BYTES_PER_NODE = 33,
    BYTES_PER_SLOT = 10,
};

/* The objects of one piece of the heap, which one worker takes in order. */
struct run {
    struct range starts; /* the first object's, and just past the last one's */
    uint64_t objects, slots;
    uint64_t next_node, end_node, next_slot, end_slot;
};

typedef LIST(struct run) run_list;

struct __attribute__((aligned(CACHE_LINE_SIZE))) copier {
    struct heap_graph *graph;
    struct arena arena;
    run_list runs; /* its own in the first walk, and everyone's in the second */
    struct run *run;
    addr_t piece;
    uint64_t missing_bytes;
};

/* What an object has in the graph. */
struct outline {
    const struct graph_class *class;
    const struct links *links;
    uint64_t words, slots;
};

static inline struct outline outline_of(const struct heap_graph *graph,
                                        const struct heap_object *object)
{
    if (!object->shape->class)
        return (struct outline){.class = graph->classes};
    const struct graph_class *class = &graph->classes[object->shape->index + 1];
    const struct links *links =
        class->may_have_links ? map_get(&graph->links, object->address) : NULL;
    uint64_t words = align_up(object->size + object->outside_bytes, WORD_SIZE) / WORD_SIZE;
    uint64_t slots = (words >= SIZE_IN_SLOT) + class->fields.count + class->can_unload +
                     (class->has_elements ? object->length : 0) + (links ? links->list.count : 0);
    return (struct outline){class, links, words, slots};
}

static void count_object(void *state, struct heap_cursor *cursor, const struct heap_object *object)
{
    struct copier *copier = state;
    if (!address_set_add(&copier->graph->numbering.objects, object->address))
        return;
    if (!copier->run || copier->piece != cursor->piece) {
        copier->piece = cursor->piece;
        LIST_ADD(&copier->arena, &copier->runs, (struct run){.starts.start = object->address});
        copier->run = &copier->runs.items[copier->runs.count - 1];
    }
    copier->run->starts.end = object->address + 1;
    copier->run->objects++;
    copier->run->slots += outline_of(copier->graph, object).slots;
}

static inline node_t referred_node(const struct heap_graph *graph, const uint8_t *slot)
{
    const struct heap_map *map = &graph->survey.plan.map;
    uint64_t bits = map->reference_size == WORD_SIZE ? header_uint(slot, 0, WORD_SIZE)
                                                     : header_uint(slot, 0, sizeof(uint32_t));
    return bits ? number_at(&graph->numbering, heap_referent(&graph->survey.plan, bits))
                : ROOT_NODE;
}

static void copy_fields(struct copier *copier, struct heap_cursor *cursor,
                        const struct heap_object *object, const struct graph_class *class,
                        node_t *slots)
{
    const uint8_t *bytes = class->read_bytes <= object->size
                               ? heap_bytes(&cursor->objects, object->address, class->read_bytes)
                               : NULL;
    if (!bytes)
        copier->missing_bytes += object->size;
    for (size_t i = 0; bytes && i < class->fields.count; i++)
        slots[i] = referred_node(copier->graph, bytes + class->offsets[i]);
}

static void copy_elements(struct copier *copier, struct heap_cursor *cursor,
                          const struct heap_object *array, node_t *slots)
{
    const struct heap_graph *graph = copier->graph;
    uint64_t size = graph->survey.plan.map.reference_size;
    for (uint64_t done = 0; done < array->length; done += ELEMENTS_AT_ONCE) {
        uint64_t count = min_u64(array->length - done, ELEMENTS_AT_ONCE);
        const uint8_t *bytes = 1U << array->shape->element_shift == size
                                   ? heap_element_bytes(cursor, array, done * size, count * size)
                                   : NULL;
        if (!bytes)
            copier->missing_bytes += count * size;
        for (uint64_t i = 0; bytes && i < count; i++)
            slots[done + i] = referred_node(graph, bytes + i * size);
    }
}

/* A guess at a running frame's references may be no object, which is no loss. */
static void copy_links(const struct heap_graph *graph, const struct links *links, node_t *slots)
{
    LIST_EACH (link, &links->list) {
        node_t node = number_at(&graph->numbering, link->object);
        *slots++ = node == LOST_NODE && link->kind == LINK_ROOT ? ROOT_NODE : node;
    }
}

/* Damage can make the second walk miss what the first found. That stays an empty node. */
static void skip_to(struct heap_graph *graph, struct run *run, uint64_t node)
{
    for (; run->next_node < node; run->next_node++)
        graph->nodes[run->next_node].first_slot = run->next_slot;
}

static int compare_with_run(const void *address, const void *run)
{
    struct range starts = ((const struct run *)run)->starts;
    return (*(const addr_t *)address >= starts.end) - (*(const addr_t *)address < starts.start);
}

static void copy_object(void *state, struct heap_cursor *cursor, const struct heap_object *object)
{
    struct copier *copier = state;
    struct heap_graph *graph = copier->graph;
    if (!copier->run || !range_holds(copier->run->starts, object->address))
        copier->run = bsearch(&object->address, copier->runs.items, copier->runs.count,
                              sizeof *copier->run, compare_with_run);
    struct run *run = copier->run;
    node_t node = number_at(&graph->numbering, object->address);
    struct outline outline = outline_of(graph, object);
    if (!run || node < run->next_node || node >= run->end_node ||
        outline.slots > run->end_slot - run->next_slot) {
        copier->missing_bytes += object->size;
        return;
    }
    skip_to(graph, run, node);
    const struct graph_class *class = outline.class;
    struct node record = {.first_slot = run->next_slot,
                          .class = (uint64_t)(class - graph->classes),
                          .words = min_u64(outline.words, SIZE_IN_SLOT)};
    node_t *slots = graph->slots + run->next_slot;
    if (outline.words >= SIZE_IN_SLOT)
        *slots++ = (node_t)min_u64(outline.words, UINT32_MAX);
    if (class->fields.count) {
        copy_fields(copier, cursor, object, class, slots);
        /* The finalizer's queue does hold what waits in it. */
        record.first_is_weak =
            class->strength != STRONG && (class->strength != FINAL || !slots[class->next_slot]);
        slots += class->fields.count;
    } else if (class->has_elements) {
        copy_elements(copier, cursor, object, slots);
        slots += object->length;
    }
    if (class->can_unload)
        *slots++ = class->mirror_node;
    if (outline.links)
        copy_links(graph, outline.links, slots);
    graph->nodes[run->next_node++] = record;
    run->next_slot += outline.slots;
}

static run_list lay_out(struct heap_graph *graph, const struct copier *team)
{
    run_list runs = {0};
    for (unsigned i = 0; i < graph->survey.plan.worker_count; i++)
        LIST_EACH (run, &team[i].runs)
            LIST_ADD(&graph->arena, &runs, *run);
    if (runs.count)
        qsort(runs.items, runs.count, sizeof *runs.items, compare_range_starts);
    graph->node_count = FIRST_OBJECT_NODE;
    graph->slot_count = graph->roots.list.count;
    LIST_EACH (run, &runs) {
        run->next_node = graph->node_count;
        run->end_node = graph->node_count += run->objects;
        run->next_slot = graph->slot_count;
        run->end_slot = graph->slot_count += run->slots;
    }
    return runs;
}

static bool make_room(struct heap_graph *graph, struct error *error)
{
    if (graph->node_count >= UINT32_MAX || graph->slot_count >> SLOT_BITS)
        return fail(error, ERROR_UNSUPPORTED,
                    "%" PRIu64 " objects with %" PRIu64
                    " references are too many for a graph; use `jvmscope histo`",
                    graph->node_count, graph->slot_count);
    if (!storage_plan(&graph->storage,
                      graph->node_count * BYTES_PER_NODE + graph->slot_count * BYTES_PER_SLOT,
                      error))
        return false;
    graph->nodes = STORED_ARRAY(&graph->storage, struct node, graph->node_count + 1);
    graph->slots = STORED_ARRAY(&graph->storage, node_t, graph->slot_count);
    graph->nodes[LOST_NODE].first_slot = graph->roots.list.count;
    graph->nodes[graph->node_count].first_slot = graph->slot_count;
    return true;
}

static void close_team(struct copier team[MAX_HEAP_WORKERS])
{
    for (size_t i = 0; i < MAX_HEAP_WORKERS; i++)
        arena_clear(&team[i].arena);
}

static bool copy_heap(struct heap_graph *graph, struct copier *team, struct error *error)
{
    struct survey *survey = &graph->survey;
    struct progress_stage stage = {survey->progress, 0, COUNTING_PERCENT};
    struct progress_sink progress = {report_stage, &stage};
    graph->numbering.objects = address_set_over(survey->plan.map.reserved);
    struct heap_losses losses =
        heap_walk(&survey->plan, (struct heap_visitor){count_object, team, sizeof *team}, progress);
    run_list runs = lay_out(graph, team);
    if (!runs.count)
        return fail(error, ERROR_UNREADABLE, "no object of the heap can be read%s",
                    survey->plan.map.condition == HEAP_COMPACTING ? "; try another moment" : "");
    if (!make_room(graph, error))
        return false;
    number_objects(&graph->numbering, &graph->arena);
    for (uint32_t i = 0; i < graph->class_count; i++)
        graph->classes[i].mirror_node = number_at(&graph->numbering, graph->classes[i].mirror);
    copy_links(graph, &graph->roots, graph->slots);

    for (unsigned i = 0; i < survey->plan.worker_count; i++) {
        team[i].runs = runs;
        team[i].run = NULL;
    }
    stage = (struct progress_stage){stage.whole, COUNTING_PERCENT, 100 - COUNTING_PERCENT};
    heap_walk(&survey->plan, (struct heap_visitor){copy_object, team, sizeof *team}, progress);
    LIST_EACH (run, &runs)
        skip_to(graph, run, run->end_node);
    for (unsigned i = 0; i < survey->plan.worker_count; i++)
        losses.missing_bytes += team[i].missing_bytes;
    survey_count_losses(survey, losses);
    return true;
}

bool graph_read(struct heap_graph *graph, struct vm *vm, struct graph_request request,
                struct error *error)
{
    *graph = (struct heap_graph){.vm = vm};
    if (!survey_open(&graph->survey, vm, request.progress, error))
        return false;
    graph_read_classes(graph);
    struct copier team[MAX_HEAP_WORKERS];
    for (size_t i = 0; i < MAX_HEAP_WORKERS; i++)
        team[i] = (struct copier){.graph = graph};
    ON_OUT_OF_MEMORY(close_team, team);
    bool copied = copy_heap(graph, team, error);
    close_team(team);
    survey_close(&graph->survey);
    graph->target_runs = copied && request.release && request.release(request.context);
    return copied;
}

void graph_close(struct heap_graph *graph)
{
    survey_close(&graph->survey);
    address_set_free(&graph->numbering.objects);
    storage_close(&graph->storage);
    arena_clear(&graph->arena);
}

void graph_report_lost(const struct heap_graph *graph)
{
    const struct survey *survey = &graph->survey;
    if (!survey->roots->in_flux && !survey->plan.traced && !survey->skipped_bytes)
        warn_partial(graph->vm->warnings,
                     "some references lead to no object, so what they held may seem to be garbage");
}
