#include "hotspot/memory/parts.h"

#include "base/text.h"

enum { METASPACE_CHUNK = 4 << 20 };

static void claim(struct hotspot *hs, struct vm_memory *memory, struct range range,
                  enum part_kind kind, const char *name)
{
    LIST_ADD(&hs->vm.arena, &memory->claims, (struct memory_claim){range, kind, name});
}

static void claim_heap(struct hotspot *hs, struct vm_memory *memory)
{
    const struct heap *heap = &hs->now.heap;
    claim(hs, memory, heap->reserved, PART_JAVA_HEAP, "Java heap");
    /* The older ZGC maps its file once for each colour, and the kernel counts each. */
    LIST_EACH (mapping, &target_facts(hs->vm.target)->mappings)
        if (heap->zgc && mapping->path && starts_with(mapping->path, "/memfd:java_heap"))
            claim(hs, memory, mapping->range, PART_JAVA_HEAP,
                  heap->collector == COLLECTOR_Z ? "further views of the same pages" : "Java heap");
}

static void claim_space(struct hotspot *hs, struct vm_memory *memory, addr_t space)
{
    struct reader reader = hotspot_reader(hs);
    struct range range = {read_field(&reader, space, hs->layout.space_reserved_low),
                          read_field(&reader, space, hs->layout.space_reserved_high)};
    if (!reader.failed)
        claim(hs, memory, range, PART_CODE, "code cache");
}

static void claim_code(struct hotspot *hs, struct vm_memory *memory)
{
    LIST_EACH (heap, &hs->now.code_heaps) {
        claim(hs, memory, heap->range, PART_CODE, "code cache");
        claim_space(hs, memory, heap->address + hs->layout.code_heap_memory.value);
        claim_space(hs, memory, heap->address + hs->layout.code_heap_segment_map.value);
    }
}

static void claim_archives(struct hotspot *hs, struct vm_memory *memory)
{
    static const char name[] = "class data archive";
    struct reader reader = hotspot_reader(hs);
    struct range shared = {read_static(&reader, hs->layout.shared_start),
                           read_static(&reader, hs->layout.shared_end)};
    if (!reader.failed)
        claim(hs, memory, shared, PART_METASPACE, name);
    LIST_EACH (mapping, &target_facts(hs->vm.target)->mappings)
        if (mapping->path && ends_with(mapping->path, ".jsa"))
            claim(hs, memory, mapping->range, PART_METASPACE, name);
}

/* The kernel merges a neighbour's mapping with metaspace's, so a hint reaches only so far. */
static void hint_at(struct hotspot *hs, struct vm_memory *memory, struct map *seen, addr_t address,
                    const char *name)
{
    const struct mapping *mapping = target_mapping_at(hs->vm.target, address);
    if (!mapping || mapping->path)
        return;
    addr_t start = max_u64(address - address % METASPACE_CHUNK, mapping->range.start);
    if (map_get(seen, start))
        return;
    map_put(&hs->vm.arena, seen, start, mapping);
    /* It is filled and committed from the bottom up. */
    struct range range = {start,
                          min_u64(start + 2 * (uint64_t)METASPACE_CHUNK, mapping->range.end)};
    const struct mapping *rest = target_mapping_at(hs->vm.target, range.end);
    LIST_ADD(&hs->vm.arena, &memory->hints, (struct memory_claim){range, PART_METASPACE, name});
    if (rest && !rest->path && !rest->writable)
        LIST_ADD(&hs->vm.arena, &memory->hints,
                 (struct memory_claim){rest->range, PART_METASPACE, name});
}

/* The tables do not lead to metaspace's own records, so it is wherever the classes are. */
static void hint_at_metaspace(struct hotspot *hs, struct vm_memory *memory)
{
    const struct layout *layout = &hs->layout;
    const class_list *classes = vm_classes(&hs->vm);
    struct map seen = {0};
    LIST_EACH (class, classes) {
        if ((*class)->element_type)
            continue;
        struct reader reader = hotspot_reader(hs);
        addr_t pool = read_field(&reader, (*class)->address, layout->klass_constants);
        addr_t methods = read_field(&reader, (*class)->address, layout->klass_methods);
        hint_at(hs, memory, &seen, pool, "metaspace");
        hint_at(hs, memory, &seen, methods, "metaspace");
        hint_at(hs, memory, &seen, read_field(&reader, pool, layout->pool_cache), "metaspace");
    }
    LIST_EACH (class, classes)
        hint_at(hs, memory, &seen, (*class)->address,
                hs->now.heap.compressed_klasses ? "class space" : "metaspace");
}

void hotspot_memory_parts(struct vm *vm, struct vm_memory *memory)
{
    struct hotspot *hs = hotspot_of(vm);
    if (hs->layout_problem)
        return;
    claim_heap(hs, memory);
    claim_code(hs, memory);
    claim_archives(hs, memory);
    hint_at_metaspace(hs, memory);
    claim_collector_tables(hs, memory);
    read_tracking(hs, memory);
}
