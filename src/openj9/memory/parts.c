#include "openj9/memory/parts.h"

#include "base/limits.h"
#include "openj9/stack/threads.h"

enum { MAX_SEGMENTS = MAX_CLASSES / 4, MAX_CATEGORIES = 1024 };
enum { UNSAFE_LINKS = 2 * WORD_SIZE }; /* the VM keeps the blocks of Unsafe in a list */

struct claimer {
    struct j9 *j9;
    const struct j9_layout *l;
    struct vm_memory *memory;
};

static void claim(struct claimer *in, struct range range, enum part_kind kind, const char *name)
{
    if (range.start)
        LIST_ADD(&in->j9->vm.arena, &in->memory->claims, (struct memory_claim){range, kind, name});
}

/* The address of a record that is a part of another, or 0. */
static addr_t inner(addr_t record, uint64_t offset)
{
    return record && offset != ABSENT ? record + offset : 0;
}

static void claim_table(struct claimer *in, addr_t owner, uint64_t offset, const char *name)
{
    addr_t handle = inner(owner, offset);
    claim(in,
          (struct range){j9_word(in->j9, handle, in->l->memory_start),
                         j9_word(in->j9, handle, in->l->memory_end)},
          PART_GC, name);
}

static void claim_collector(struct claimer *in)
{
    struct j9 *j9 = in->j9;
    const struct j9_layout *l = in->l;
    addr_t omr = j9_word(j9, j9->java_vm, l->vm_omr), extensions = j9_word(j9, omr, l->omr_gc);
    addr_t collector = j9_word(j9, extensions, l->gc_collector);
    uint32_t policy = (uint32_t)j9_word(j9, omr, l->omr_policy);
    claim_table(in, j9_word(j9, extensions, l->gc_card_table), l->card_table_memory, "card table");
    if (policy == l->policy_balanced) {
        addr_t maps = j9_word(j9, collector, l->collector_mark_maps);
        claim_table(in, j9_word(j9, maps, l->mark_maps_previous), l->marks_memory, "mark bitmaps");
        claim_table(in, j9_word(j9, maps, l->mark_maps_next), l->marks_memory, "mark bitmaps");
        return;
    }
    addr_t marking = j9_word(
        j9, collector, policy == l->policy_metronome ? l->realtime_marking : l->collector_marking);
    claim_table(in, j9_word(j9, marking, l->marking_marks), l->marks_memory, "mark bitmaps");
}

/* Those with a bit of `types`, or all if that is 0. */
static void claim_segments(struct claimer *in, addr_t list, uint64_t types, enum part_kind kind,
                           const char *name)
{
    struct j9 *j9 = in->j9;
    const struct j9_layout *l = in->l;
    addr_t segment = j9_word(j9, list, l->segments_first);
    for (size_t count = 0; segment && count < MAX_SEGMENTS; count++) {
        if (!types || has_flag(j9_word(j9, segment, l->segment_type), types))
            claim(in,
                  (struct range){j9_word(j9, segment, l->segment_base),
                                 j9_word(j9, segment, l->segment_top)},
                  kind, name);
        segment = j9_word(j9, segment, l->segment_next);
    }
}

/* With compressed references, small records come from slabs at low addresses. */
static void claim_slabs(struct claimer *in, addr_t globals)
{
    struct j9 *j9 = in->j9;
    const struct j9_layout *l = in->l;
    addr_t slab =
        j9_word(j9, inner(inner(globals, l->globals_platform), l->platform_slabs), l->slabs_first);
    for (size_t count = 0; slab && count < MAX_SEGMENTS; count++) {
        addr_t mapping = j9_word(j9, slab, l->slab_mapping);
        addr_t start = j9_word(j9, mapping, l->mapping_start);
        claim(in, (struct range){start, start + j9_word(j9, mapping, l->mapping_size)}, PART_MALLOC,
              "the VM's own slabs below 4 GB");
        slab = j9_word(j9, slab, l->slab_next);
    }
}

static void track(struct claimer *in, addr_t category)
{
    struct j9 *j9 = in->j9;
    addr_t name = j9_word(j9, category, in->l->category_name);
    if (!name)
        return;
    struct reader reader = j9_reader(j9);
    struct tracked_memory line = {.name = read_c_string(&reader, &j9->vm.arena, name),
                                  .bytes = j9_word(j9, category, in->l->category_bytes)};
    if (!reader.failed)
        LIST_ADD(&j9->vm.arena, &in->memory->tracked, line);
}

static void track_set(struct claimer *in, addr_t set)
{
    uint32_t count = (uint32_t)j9_word(in->j9, set, in->l->categories_count);
    addr_t items = j9_word(in->j9, set, in->l->categories_items);
    for (uint64_t i = 0; i < min_u64(count, MAX_CATEGORIES); i++)
        track(in, j9_word(in->j9, items, i * WORD_SIZE));
}

void j9_memory_parts(struct vm *vm, struct vm_memory *memory)
{
    struct j9 *j9 = j9_of(vm);
    const struct j9_layout *l = &j9->layout;
    if (!j9->java_vm)
        return;
    struct claimer in = {j9, l, memory};
    claim(&in, j9->now.heap.range, PART_JAVA_HEAP, "Java heap");
    claim_collector(&in);
    claim_segments(&in, j9_word(j9, j9->java_vm, l->vm_class_segments), 0, PART_METASPACE,
                   "classes");
    addr_t jit = j9_word(j9, j9->java_vm, l->vm_jit);
    addr_t others = j9_word(j9, j9->java_vm, l->vm_other_segments);
    claim_segments(&in, j9_word(j9, jit, l->jit_code_segments), 0, PART_CODE, "code cache");
    claim_segments(&in, j9_word(j9, jit, l->jit_data_segments), 0, PART_CODE, "data cache");
    claim_segments(&in, others, l->segment_of_compiler, PART_CODE, "the compiler's lasting data");
    claim_segments(&in, others, l->segment_of_compilation, PART_CODE, "compilations");
    LIST_EACH (thread, j9_thread_addresses(j9))
        claim(&in, j9_stack_range(j9, j9_word(j9, *thread, l->thread_stack)), PART_STACKS,
              "Java stacks");

    addr_t port = inner(j9_word(j9, j9->java_vm, l->vm_port), l->port_omr);
    addr_t globals = j9_word(j9, port, l->port_globals);
    addr_t control = inner(globals, l->globals_control);
    claim_slabs(&in, globals);
    track_set(&in, inner(control, l->control_language_categories));
    track_set(&in, inner(control, l->control_omr_categories));
    memory->block_header = (l->tag_size == ABSENT ? 0 : (unsigned)l->tag_size) + UNSAFE_LINKS;
}
