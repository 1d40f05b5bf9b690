#include "vm/heap_walk.h"

#include "base/worker.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>

enum {
    PIECE_SIZE = 4 << 20,
    CONVINCING_RUN = 8, /* objects in a row, to go on from after damage */
    ADDRESS_BITS = 48,  /* the most that a JVM uses on any CPU */
};

static void sort_regions(heap_region_list *regions)
{
    if (regions->count)
        qsort(regions->items, regions->count, sizeof *regions->items, compare_range_starts);
}

static bool is_sound(struct range range, struct range within)
{
    return range.start >= within.start && range.start <= range.end && range.end <= within.end &&
           (range.start | range.end) % WORD_SIZE == 0;
}

/* A region that overlaps another, or lies outside the heap, has a damaged record. */
static void drop_unsound(struct arena *arena, struct heap_map *map)
{
    heap_region_list regions = {0};
    struct range rest = map->reserved;
    sort_regions(&map->regions);
    LIST_EACH (region, &map->regions) {
        if (region->range.start == region->range.end)
            continue;
        if (is_sound(region->range, rest)) {
            LIST_ADD(arena, &regions, *region);
            rest.start = region->range.end;
        } else {
            map->lost_bytes += min_u64(region->range.end - region->range.start, PIECE_SIZE);
        }
    }
    map->regions = regions;
}

static range_list find_unused(struct arena *arena, const struct heap_map *map)
{
    range_list unused = {0};
    LIST_EACH (buffer, &map->buffers) {
        if (!is_sound(buffer->unused, map->reserved))
            continue;
        LIST_ADD(arena, &unused, buffer->unused);
        if (buffer->start < buffer->unused.start)
            LIST_ADD(arena, &unused, (struct range){buffer->start, buffer->start});
    }
    LIST_ADD(arena, &unused, (struct range){UINT64_MAX, UINT64_MAX});
    qsort(unused.items, unused.count, sizeof *unused.items, compare_range_starts);
    return unused;
}

void heap_plan_read(struct heap_plan *plan, struct vm *vm)
{
    *plan = (struct heap_plan){.worker_count = 1, .map.is_thorough = true};
    vm->ops->heap.map_heap(vm, &plan->map);
    if (!is_sound(plan->map.reserved, (struct range){0, UINT64_C(1) << ADDRESS_BITS}))
        plan->map.reserved = (struct range){0};
    drop_unsound(&vm->arena, &plan->map);
    plan->unused = find_unused(&vm->arena, &plan->map);
    heap_shapes_read(&plan->shapes, vm);
    /* A debugger gives its memory to one thread only. */
    cpu_set_t cores;
    if (!target_facts(vm->target)->in_debugger && sched_getaffinity(0, sizeof cores, &cores) == 0)
        plan->worker_count = (unsigned)min_u64((uint64_t)CPU_COUNT(&cores), MAX_HEAP_WORKERS);
}

void heap_plan_use_traced(struct heap_plan *plan, struct address_set *objects)
{
    struct heap_map *map = &plan->map;
    plan->traced = objects;
    /* Such a heap's references mean something only to the VM. */
    plan->worker_count = 1;
    map->regions.count = 0;
    plan->unused = (range_list){&plan->unused.items[plan->unused.count - 1], 1, 1};
    struct range rest = map->reserved;
    while ((rest.start = address_set_first(objects, rest)) < rest.end) {
        addr_t end = min_u64(rest.start + PIECE_SIZE, rest.end);
        LIST_ADD(&plan->shapes.vm->arena, &map->regions,
                 (struct heap_region){{rest.start, end}, .marked_below = end});
        rest.start = end;
    }
}

bool heap_is_collecting(struct vm *vm)
{
    struct heap_map map = {0};
    vm->ops->heap.map_heap(vm, &map);
    return map.is_being_marked ||
           (map.condition != HEAP_IN_ORDER && map.condition != HEAP_TO_BE_TRACED);
}

uint64_t heap_plan_bytes(const struct heap_plan *plan)
{
    uint64_t bytes = 0;
    LIST_EACH (region, &plan->map.regions)
        bytes += region->range.end - region->range.start;
    return bytes;
}

struct shared_walk {
    struct heap_plan *plan;
    struct heap_visitor visitor;
    size_t next_region;
    uint64_t done, total;
    bool out_of_memory;
};

struct __attribute__((aligned(CACHE_LINE_SIZE))) worker {
    struct shared_walk *walk;
    pthread_t thread;
    bool started;
    void *state;
    struct progress_sink progress; /* only on the caller's thread */
    struct heap_cursor cursor;
    struct heap_losses losses;
    struct arena arena;
    heap_region_list pieces;
};

static addr_t next_mark(struct worker *worker, struct range range)
{
    const struct heap_plan *plan = worker->walk->plan;
    if (plan->traced)
        return address_set_first(plan->traced, range);
    const struct mark_bitmap *marks = &plan->map.marks;
    for (addr_t at = range.start; at < range.end;) {
        uint64_t bit = (at - marks->base) >> marks->shift;
        const uint8_t *word =
            heap_bytes(&worker->cursor.marks, marks->bits + bit / 64 * WORD_SIZE, WORD_SIZE);
        if (!word) {
            worker->losses.missing_bytes += range.end - at;
            break;
        }
        uint64_t later = header_uint(word, 0, WORD_SIZE) >> bit % 64;
        if (later)
            return min_u64(at + ((uint64_t)__builtin_ctzll(later) << marks->shift), range.end);
        at += (64 - bit % 64) << marks->shift;
    }
    return range.end;
}

/* Most objects follow a live one, and knowing so by a branch lets the CPU run ahead. */
static inline bool is_surely_marked(const struct worker *worker, const struct mark_bitmap *marks,
                                    addr_t address)
{
    const struct heap_window *window = &worker->cursor.marks;
    uint64_t bit = (address - marks->base) >> marks->shift;
    uint64_t offset = marks->bits + bit / CHAR_BIT - window->start;
    return offset < window->size && window->bytes[offset] >> bit % CHAR_BIT & 1;
}

static bool starts_run(struct heap_cursor *cursor, struct range range)
{
    struct heap_object object;
    for (int count = 0; count < CONVINCING_RUN && range.start < range.end; count++) {
        if (!heap_measure(cursor, range.start, &object) || object.size > range.end - range.start)
            return false;
        range.start += object.size;
    }
    return true;
}

/* Passes over memory that the target lacks, or else one word of damage. */
static addr_t lose_some(struct worker *worker, struct range range)
{
    struct heap_window *window = &worker->cursor.objects;
    if (heap_bytes(window, range.start, WORD_SIZE)) {
        if (!worker->losses.damaged_bytes)
            worker->losses.first_damage = range.start;
        worker->losses.damaged_bytes += WORD_SIZE;
        return range.start + WORD_SIZE;
    }
    addr_t next = min_u64(target_next_mapping(window->target, range.start), range.end);
    worker->losses.missing_bytes += next - range.start;
    return align_up(next, WORD_SIZE);
}

static bool a_register_points_into(const struct vm *vm, struct range range)
{
    LIST_EACH (thread, &target_facts(vm->target)->threads)
        for (unsigned number = 0; number < vm->cpu->register_count; number++)
            if (range_holds(range, register_get(&thread->registers, number)))
                return true;
    return false;
}

static bool ends_a_buffers_objects(const struct heap_map *map, struct range range)
{
    LIST_EACH (buffer, &map->buffers)
        if (buffer->unused.start == range.end)
            return buffer->start && buffer->start <= range.start;
    return false;
}

/* No object starts where one should. Gives the first place where objects go on, or the end. */
static addr_t recover(struct worker *worker, struct range range)
{
    const struct heap_plan *plan = worker->walk->plan;
    struct heap_losses before = worker->losses;
    addr_t next = range.start;
    worker->cursor.wary = true;
    do
        next = lose_some(worker, (struct range){next, range.end});
    while (next < range.end && !starts_run(&worker->cursor, (struct range){next, range.end}));
    worker->cursor.wary = false;

    /* What a thread has just taken from its buffer, and is still filling, is no object yet. */
    struct range held = {range.start, next == range.end ? next : range.start + 1};
    if (worker->losses.missing_bytes > before.missing_bytes ||
        !ends_a_buffers_objects(&plan->map, range) ||
        !a_register_points_into(plan->shapes.vm, held))
        return next;
    worker->losses = before;
    return range.end;
}

static void lose_all(struct worker *worker, struct range range)
{
    struct heap_losses *losses = &worker->losses;
    uint64_t damaged_before = losses->damaged_bytes;
    uint64_t rest = range.end - min_u64(lose_some(worker, range), range.end);
    *(losses->damaged_bytes > damaged_before ? &losses->damaged_bytes : &losses->missing_bytes) +=
        rest;
}

static const struct range *first_unused_after(const range_list *unused, addr_t address)
{
    size_t low = 0, high = unused->count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (unused->items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return &unused->items[low];
}

bool heap_plan_is_unused(const struct heap_plan *plan, addr_t address)
{
    return range_holds(*first_unused_after(&plan->unused, address), address);
}

/* Walks up to the first object past a piece's size, and returns its address. */
static addr_t walk_piece(struct worker *worker, const struct heap_region *region)
{
    const struct heap_plan *plan = worker->walk->plan;
    const struct heap_visitor visitor = worker->walk->visitor;
    const struct mark_bitmap marks = plan->map.marks;
    addr_t at = region->range.start, end = region->range.end;
    addr_t marked_below = min_u64(region->marked_below, end), stop = min_u64(at + PIECE_SIZE, end);
    const struct range *unused = first_unused_after(&plan->unused, at);
    while (at < stop) {
        if (at < marked_below && !is_surely_marked(worker, &marks, at) &&
            (at = next_mark(worker, (struct range){at, marked_below})) >= stop)
            break;
        if (at >= unused->start) {
            at = max_u64(at, unused++->end);
            continue;
        }
        addr_t limit = plan->traced ? plan->map.reserved.end : min_u64(end, unused->start);
        struct heap_object object;
        if (heap_measure(&worker->cursor, at, &object) && object.size <= limit - at) {
            if (object.shape->is_lost)
                worker->losses.unlisted_bytes += object.size;
            if (object.shape != &hole_shape)
                visitor.visit(worker->state, &worker->cursor, &object);
            at = region->one_object ? end : at + object.size;
        } else if (at < marked_below || region->one_object) {
            addr_t next = region->one_object
                              ? end
                              : next_mark(worker, (struct range){at + WORD_SIZE, marked_below});
            lose_all(worker, (struct range){at, next});
            at = next;
        } else {
            at = recover(worker, (struct range){at, limit});
        }
    }
    return min_u64(at, end);
}

static void walk_regions(void *argument)
{
    struct worker *worker = argument;
    struct shared_walk *walk = worker->walk;
    const heap_region_list *regions = &walk->plan->map.regions;
    size_t index;
    while ((index = __atomic_fetch_add(&walk->next_region, 1, __ATOMIC_RELAXED)) < regions->count) {
        struct heap_region rest = regions->items[index];
        while (rest.range.start < rest.range.end &&
               !__atomic_load_n(&walk->plan->abandoned, __ATOMIC_RELAXED)) {
            struct heap_region piece = rest;
            worker->cursor.piece = piece.range.start;
            rest.range.start = piece.range.end = walk_piece(worker, &rest);
            LIST_ADD(&worker->arena, &worker->pieces, piece);
            uint64_t size = piece.range.end - piece.range.start;
            report_progress(worker->progress,
                            __atomic_add_fetch(&walk->done, size, __ATOMIC_RELAXED), walk->total);
        }
    }
}

static void *work(void *argument)
{
    struct shared_walk *walk = ((struct worker *)argument)->walk;
    if (!within_memory(walk_regions, argument)) {
        __atomic_store_n(&walk->out_of_memory, true, __ATOMIC_RELAXED);
        __atomic_store_n(&walk->plan->abandoned, true, __ATOMIC_RELAXED);
    }
    return NULL;
}

static void close_team(struct worker team[MAX_HEAP_WORKERS])
{
    for (struct worker *worker = team; worker < team + MAX_HEAP_WORKERS; worker++) {
        arena_clear(&worker->arena);
        heap_cursor_close(&worker->cursor);
    }
}

static void add_losses(struct heap_losses *all, const struct heap_losses *some)
{
    if (some->damaged_bytes && (!all->damaged_bytes || some->first_damage < all->first_damage))
        all->first_damage = some->first_damage;
    all->damaged_bytes += some->damaged_bytes;
    all->missing_bytes += some->missing_bytes;
    all->unlisted_bytes += some->unlisted_bytes;
}

struct heap_losses heap_walk(struct heap_plan *plan, struct heap_visitor visitor,
                             struct progress_sink progress)
{
    struct shared_walk walk = {.plan = plan, .visitor = visitor, .total = heap_plan_bytes(plan)};
    struct worker team[MAX_HEAP_WORKERS] = {0};
    ON_OUT_OF_MEMORY(close_team, team);
    for (unsigned i = 0; i == 0 || i < plan->worker_count; i++)
        team[i] = (struct worker){.walk = &walk,
                                  .state = (char *)visitor.states + i * visitor.state_size,
                                  .progress = i ? (struct progress_sink){0} : progress,
                                  .cursor = heap_cursor_open(&plan->shapes)};
    for (unsigned i = 1; i < plan->worker_count; i++)
        team[i].started = start_worker(&team[i].thread, work, &team[i]) == 0;
    work(&team[0]);
    for (unsigned i = 1; i < plan->worker_count; i++)
        if (team[i].started)
            pthread_join(team[i].thread, NULL);
    if (walk.out_of_memory)
        out_of_memory();

    struct heap_losses losses = {0};
    plan->map.regions.count = 0;
    for (unsigned i = 0; i < plan->worker_count; i++) {
        add_losses(&losses, &team[i].losses);
        LIST_EACH (piece, &team[i].pieces)
            LIST_ADD(&plan->shapes.vm->arena, &plan->map.regions, *piece);
    }
    close_team(team);
    sort_regions(&plan->map.regions);
    return losses;
}
