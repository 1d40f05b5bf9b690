#include "openj9/gc/heap_format.h"

#include "openj9/gc/objects.h"

enum { MAX_SHIFT = 4, MAX_ALIGNMENT = 256, MAX_ARRAY_HEADER = 64 };

/* Only a build for both widths sets the flag, and only its threads have a copy of that. */
static bool has_compressed_references(struct j9 *j9)
{
    const struct j9_layout *l = &j9->layout;
    if (l->thread_compresses == ABSENT)
        return l->vm_reference_shift != ABSENT;
    return has_flag(j9_word(j9, j9->java_vm, l->vm_flags2), l->compress_references);
}

/* Since 0.39 the VM chooses its arrays' headers as it starts. Before, they were fixed types. */
static void read_array_format(struct j9 *j9, struct j9_heap *heap)
{
    const struct j9_layout *l = &j9->layout;
    bool compressed = heap->reference_size < WORD_SIZE;
    if (l->vm_array_header != ABSENT) {
        heap->array_header = j9_word(j9, j9->java_vm, l->vm_array_header);
        heap->split_array_header = j9_word(j9, j9->java_vm, l->vm_split_array_header);
    } else {
        heap->array_header = compressed ? l->compressed_array_size : l->full_array_size;
        heap->split_array_header = compressed ? l->compressed_split_size : l->full_split_size;
    }
    heap->leaf_size = j9_word(j9, j9->java_vm, l->vm_leaf_size);
    heap->array_data = ABSENT;
    if ((uint32_t)j9_word(j9, j9->java_vm, l->vm_array_layout) == l->array_layout_off_heap)
        heap->array_data = compressed ? l->compressed_array_data : l->full_array_data;
}

static bool is_header_size(uint64_t size, uint64_t least)
{
    return size >= least && size <= MAX_ARRAY_HEADER && size % WORD_SIZE == 0;
}

/* The part of the format that no VM has, or NULL. */
static const char *impossible_part(const struct j9_heap *heap, uint64_t shift)
{
    if (shift > MAX_SHIFT)
        return "the shift of references";
    if (heap->alignment > MAX_ALIGNMENT || __builtin_popcountll(heap->alignment) != 1)
        return "the alignment of objects";
    if (!is_header_size(heap->array_header, heap->reference_size + sizeof(uint32_t)) ||
        !is_header_size(heap->split_array_header, max_u64(heap->array_header, SMALLEST_OBJECT)))
        return "the size of an array's header";
    if (heap->array_data != ABSENT && heap->array_data + WORD_SIZE > heap->array_header)
        return "the place of an array's elements";
    return NULL;
}

bool j9_heap_read(struct j9 *j9, struct j9_heap *heap)
{
    const struct j9_layout *l = &j9->layout;
    bool compressed = has_compressed_references(j9);
    uint64_t shift = compressed ? j9_word(j9, j9->java_vm, l->vm_reference_shift) : 0;
    heap->reference_size = compressed ? sizeof(uint32_t) : WORD_SIZE;
    heap->shift = min_u64(shift, MAX_SHIFT);
    read_array_format(j9, heap);

    addr_t omr = j9_word(j9, j9->java_vm, l->vm_omr), collector = j9_word(j9, omr, l->omr_gc);
    heap->alignment = max_u64(j9_word(j9, omr, l->omr_alignment), OBJECT_ALIGNMENT);
    heap->largest_spine = j9_word(j9, collector + l->gc_array_model, l->array_model_largest_spine);
    heap->hole_size = min_u64(l->hole_size, OBJECT_HEADER_BYTES - WORD_SIZE);
    addr_t memory = j9_word(j9, collector, l->gc_heap) + l->heap_memory;
    heap->range =
        (struct range){j9_word(j9, memory, l->memory_start), j9_word(j9, memory, l->memory_end)};
    if (heap->range.start >= heap->range.end)
        return false;

    const char *impossible = impossible_part(heap, shift);
    /* The VM fills the format in after it has reserved the heap, and before it has a thread. */
    bool started = !impossible || j9_word(j9, j9->java_vm, l->vm_main_thread);
    if (impossible && started)
        warn_partial(j9->vm.warnings,
                     "the VM's record of %s is damaged, so no object is read; take the dump again",
                     impossible);
    if (impossible)
        heap->range = (struct range){0};
    return started;
}
