#include "analysis/memory/memory_use.h"

#include "analysis/memory/claims.h"
#include "base/text.h"

#include <stdlib.h>

enum { MAX_BLOCKS = 1 << 26, LISTED_SIZES = 100, SUSPICIOUS_BYTES = 16 << 20 };
/* The C library's record of a thread ends its stack, and is smaller than this. */
enum { THREAD_RECORD_SIZE = 2048 };

static const char stacks_name[] = "thread stacks";
static const struct cache_key known_use;

struct account {
    struct vm *vm;
    struct arena *scratch;
    struct residency residency;
    claim_list claims;
    struct memory_use *use;
};

static void claim(struct account *in, struct range range, enum part_kind kind, const char *name)
{
    LIST_ADD(in->scratch, &in->claims, (struct memory_claim){range, kind, name});
}

static void claim_all(struct account *in, const claim_list *claims)
{
    LIST_EACH (each, claims)
        claim(in, each->range, each->kind, each->name);
}

static const struct mapping *stack_mapping(const struct target *target,
                                           const struct os_thread *thread)
{
    addr_t sp = register_get(&thread->registers, target_facts(target)->cpu->sp);
    const struct mapping *mapping = target_mapping_at(target, sp);
    return mapping && !mapping->path ? mapping : NULL;
}

/* The kernel may have merged a stack with what is above it, but a guard page lies below. */
static struct range stack_under(const struct target *target, addr_t thread_pointer)
{
    const struct mapping *mapping = target_mapping_at(target, thread_pointer);
    const struct mapping *guard =
        mapping ? target_mapping_at(target, mapping->range.start - 1) : NULL;
    if (!guard || guard->writable || guard->path || mapping->path)
        return (struct range){0};
    /* On some CPUs the record lies below the pointer, and only a few variables above. */
    const struct target_facts *facts = target_facts(target);
    addr_t end = align_up(thread_pointer + (facts->cpu->pthread_reach ? 1 : THREAD_RECORD_SIZE),
                          facts->page_size);
    return (struct range){guard->range.end, min_u64(end, mapping->range.end)};
}

struct range stack_of_thread(const struct target *target, const struct os_thread *thread)
{
    const struct mapping *mapping = stack_mapping(target, thread);
    if (!mapping)
        return (struct range){0};
    struct range stack = stack_under(target, thread->thread_pointer);
    return stack.start == mapping->range.start ? stack : mapping->range;
}

/* One whose end is not known is claimed only after malloc's. */
static void claim_stacks(struct account *in, claim_list *hints)
{
    struct vm *vm = in->vm;
    LIST_EACH (thread, &target_facts(vm->target)->threads) {
        struct range stack = stack_of_thread(vm->target, thread);
        LIST_ADD(in->scratch, range_holds(stack, thread->thread_pointer) ? &in->claims : hints,
                 (struct memory_claim){stack, PART_STACKS, stacks_name});
    }
    /* A dump from a forked copy has the registers of one thread only. */
    vm_thread_list threads = {0};
    if (vm->forked_dump)
        vm->ops->stacks.threads(vm, &threads);
    LIST_EACH (thread, &threads)
        LIST_ADD(in->scratch, hints,
                 (struct memory_claim){stack_under(vm->target, thread->thread_pointer), PART_STACKS,
                                       stacks_name});
}

/* Other mappings may lie between a library's segments. Its zeroed variables follow the last. */
static void claim_files(struct account *in)
{
    LIST_EACH (mapping, &target_facts(in->vm->target)->mappings) {
        const struct module *module = native_module_at(in->vm->native, mapping->range.start);
        struct range range = mapping->range;
        if (module && !mapping->path && range.end >= module->range.end)
            claim(in, (struct range){range.start, module->range.end}, PART_LIBRARIES, module->path);
        else if (mapping->path)
            claim(in, range,
                  module && equals(module->path, mapping->path) ? PART_LIBRARIES : PART_FILES,
                  mapping->path);
    }
}

static int most_resident_first(const void *left, const void *right)
{
    const struct memory_part *a = left, *b = right;
    return (a->resident_bytes < b->resident_bytes) - (a->resident_bytes > b->resident_bytes)
               ?: (a->uncounted_bytes < b->uncounted_bytes) - (a->uncounted_bytes > b->uncounted_bytes)
               ?: strcmp(a->name, b->name) ?: (int)a->kind - (int)b->kind;
}

static void add_up_parts(struct account *in)
{
    struct vm *vm = in->vm;
    struct memory_use *use = in->use;
    struct map parts = {0};
    claim_list pieces = settle_claims(vm->target, in->scratch, &in->claims);
    LIST_EACH (piece, &pieces) {
        const char *name = piece->name ?: "anonymous memory";
        uint64_t key = hash_text(0, name) + piece->kind;
        struct memory_part *part = map_get(&parts, key);
        if (!part) {
            part = ARENA_NEW(in->scratch, struct memory_part);
            *part = (struct memory_part){piece->kind, .name = arena_string(&vm->arena, name)};
            map_put(in->scratch, &parts, key, part);
        }
        const struct mapping *mapping = target_mapping_at(vm->target, piece->range.start);
        part->reserved_bytes += bytes_in(piece->range);
        part->resident_bytes += resident_bytes(&in->residency, piece->range);
        if (use->basis != RESIDENCY_EXACT && mapping->path && mapping->readable)
            part->uncounted_bytes += bytes_in(piece->range);
    }
    for (size_t i = 0; i < parts.capacity; i++) {
        const struct memory_part *part = parts.entries[i].value;
        if (!part)
            continue;
        LIST_ADD(&vm->arena, &use->parts, *part);
        use->resident_bytes += part->resident_bytes;
    }
    if (use->parts.count)
        qsort(use->parts.items, use->parts.count, sizeof *use->parts.items, most_resident_first);
}

static int most_bytes_first(const void *left, const void *right)
{
    const struct block_size *a = left, *b = right;
    uint64_t ours = a->size * a->count, theirs = b->size * b->count;
    return (ours < theirs) - (ours > theirs) ?: (a->size < b->size) - (a->size > b->size);
}

static void list_unowned(struct account *in, const block_list *blocks)
{
    struct memory_use *use = in->use;
    struct map sizes = {0};
    LIST_EACH (block, blocks) {
        if (block->is_owned)
            continue;
        struct block_size *size = map_get(&sizes, block->size);
        if (!size) {
            size = ARENA_NEW(in->scratch, struct block_size);
            size->size = block->size;
            map_put(in->scratch, &sizes, block->size, size);
        }
        size->count++;
        size->resident_bytes += resident_bytes(&in->residency, chunk_of(block));
        use->unowned_count++;
        use->unowned_bytes += block->size;
    }
    for (size_t i = 0; i < sizes.capacity; i++)
        if (sizes.entries[i].value)
            LIST_ADD(&in->vm->arena, &use->unowned, *(struct block_size *)sizes.entries[i].value);
    if (use->unowned.count)
        qsort(use->unowned.items, use->unowned.count, sizeof *use->unowned.items, most_bytes_first);
    use->unowned.count = min_u64(use->unowned.count, LISTED_SIZES);
}

static void read_owners(struct account *in, block_list *blocks, unsigned header,
                        struct progress_sink progress)
{
    struct survey survey = {0};
    ON_OUT_OF_MEMORY(survey_close, &survey);
    struct error error;
    if (survey_open(&survey, in->vm, progress, &error))
        in->use->owners = find_owners(&survey, blocks, &in->residency, header);
    else
        warn_partial(in->vm->warnings, "no block's owner is known: %s", error.message);
    survey_close(&survey);
}

static void check_walk(struct account *in, const struct glibc_malloc *records,
                       const struct malloc_walk *walk)
{
    struct warnings *warnings = in->vm->warnings;
    if (walk->too_many)
        warn_partial(warnings, "malloc has more than %d blocks, so %" PRIu64 " bytes were skipped",
                     MAX_BLOCKS, walk->totals.skipped_bytes);
    else if (walk->totals.skipped_bytes)
        warn_partial(warnings,
                     "%" PRIu64 " bytes of malloc's memory were skipped: they are damaged or "
                     "absent, or a thread was changing them",
                     walk->totals.skipped_bytes);
    if (!records->counts_mapped)
        warn_partial(warnings, "malloc's own sums were not found, so its figures are unchecked");
    else if (walk->totals.mapped_bytes > records->mapped_bytes)
        warn_partial(warnings, "%" PRIu64 " more bytes look like malloc's than it has counted",
                     walk->totals.mapped_bytes - records->mapped_bytes);
}

/* A chunk has a header, so it comes before the collector's tables, whose bounds are guessed. */
static void claim_chunks(struct account *in, const range_list *chunks)
{
    claim_list earlier = in->claims, tables = {0};
    in->claims = (claim_list){0};
    LIST_EACH (each, &earlier)
        LIST_ADD(in->scratch, each->kind == PART_GC ? &tables : &in->claims, *each);
    LIST_EACH (chunk, chunks)
        claim(in, *chunk, PART_MALLOC, "large blocks");
    claim_all(in, &tables);
}

/* False if there are more blocks than that. */
static bool walk_blocks(struct account *in, size_t most_blocks, block_list *blocks)
{
    struct vm *vm = in->vm;
    struct memory_use *use = in->use;
    struct glibc_malloc records;
    use->other_allocator = other_allocator(vm->native);
    use->walked = find_glibc_malloc(vm->target, vm->native, in->scratch, &records);
    if (!use->walked)
        return true;
    LIST_EACH (heap, &records.heaps)
        claim(in, heap->reserved, PART_MALLOC, "arenas");
    claim_list pieces = settle_claims(vm->target, in->scratch, &in->claims);
    struct malloc_walk walk =
        walk_malloc(vm->target, in->scratch, &records, &in->residency, &pieces, most_blocks);
    claim_chunks(in, &walk.mapped);
    check_walk(in, &records, &walk);
    use->arena_count = records.arena_count;
    use->totals = walk.totals;
    *blocks = walk.blocks;
    return !walk.too_many;
}

static int largest_tracked_first(const void *left, const void *right)
{
    const struct tracked_memory *a = left, *b = right;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes) ?: strcmp(a->name, b->name);
}

static void list_tracked(struct account *in, const tracked_list *tracked)
{
    tracked_list *kept = &in->use->tracked;
    LIST_EACH (line, tracked)
        if (line->bytes || line->reserved_bytes)
            LIST_ADD(&in->vm->arena, kept, *line);
    if (kept->count)
        qsort(kept->items, kept->count, sizeof *kept->items, largest_tracked_first);
}

static void add_notes(struct account *in, const struct vm_memory *memory)
{
    struct arena *arena = &in->vm->arena;
    struct memory_use *use = in->use;
    if (use->basis == RESIDENCY_NONZERO)
        LIST_ADD(arena, &use->notes,
                 "This core does not tell which pages were resident: only a kernel's does, until "
                 "it is compressed or copied. The figures count the pages that are not all zero, "
                 "which may be half as many.");
    if (use->basis != RESIDENCY_EXACT)
        LIST_ADD(arena, &use->notes,
                 "A core does not tell which pages of files were resident, so none is counted. "
                 "Pages in swap are counted, and memory that was kept out of the core is not.");
    if (target_facts(in->vm->target)->missing_bytes)
        warn_partial(in->vm->warnings, "what the core has lost is not counted");
    if (use->other_allocator)
        LIST_ADD(arena, &use->notes,
                 arena_format(arena,
                              "%s has a malloc of its own, whose memory is counted as unknown.",
                              use->other_allocator));
    else if (!use->walked)
        warn_partial(in->vm->warnings,
                     "the records of glibc's malloc were not found, so its memory is counted as "
                     "unknown: the program has another allocator, or they are damaged or absent");
    if (memory->untracked_because)
        LIST_ADD(arena, &use->notes, arena_format(arena, "%s.", memory->untracked_because));
}

static struct memory_use *read_use(struct vm *vm, size_t most_blocks, struct progress_sink progress,
                                   struct error *error)
{
    SCRATCH_ARENA(scratch);
    struct account in = {vm, &scratch, .use = ARENA_NEW(&vm->arena, struct memory_use)};
    if (!target_residency(vm->target, &scratch, &in.residency, error))
        return NULL;
    in.use->basis = in.residency.basis;
    in.use->swapped_bytes = in.residency.swapped_bytes;
    struct vm_memory memory = {0};
    vm->ops->memory.parts(vm, &memory);
    claim_all(&in, &memory.claims);
    claim_list hints = {0};
    claim_stacks(&in, &hints);
    claim_files(&in);
    block_list blocks = {0};
    if (!walk_blocks(&in, most_blocks, &blocks) && most_blocks < MAX_BLOCKS)
        return NULL;
    claim_all(&in, &hints);
    /* The collector's records point into another allocator's memory too. */
    LIST_EACH (hint, &memory.hints)
        if (hint->kind != PART_GC || (in.use->walked && !in.use->other_allocator))
            claim(&in, hint->range, hint->kind, hint->name);
    add_up_parts(&in);
    if (blocks.count)
        read_owners(&in, &blocks, memory.block_header, progress);
    list_unowned(&in, &blocks);
    if (in.use->unowned_bytes >= SUSPICIOUS_BYTES)
        in.use->suspects = find_suspects(vm, &blocks);
    list_tracked(&in, &memory.tracked);
    add_notes(&in, &memory);
    return in.use;
}

const struct memory_use *read_memory_use(struct vm *vm, struct progress_sink progress,
                                         struct error *error)
{
    const struct memory_use *use = map_get(vm_cache(vm, &known_use), 0);
    if (!use && (use = read_use(vm, MAX_BLOCKS, progress, error)))
        map_put(&vm->arena, vm_cache(vm, &known_use), 0, use);
    return use;
}

const struct memory_use *glance_at_memory_use(struct vm *vm, size_t most_blocks)
{
    vm_classes(vm); /* it is cached, so its warning must not be dropped */
    MUTE_WARNINGS(vm);
    struct error error;
    return read_use(vm, most_blocks, (struct progress_sink){0}, &error);
}

uint64_t resident_of_kind(const struct memory_use *use, enum part_kind kind)
{
    uint64_t bytes = 0;
    LIST_EACH (part, &use->parts)
        bytes += part->kind == kind ? part->resident_bytes : 0;
    return bytes;
}
