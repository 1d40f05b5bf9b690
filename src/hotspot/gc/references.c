#include "hotspot/gc/references.h"

#include "hotspot/counters.h"
#include "hotspot/flags.h"
#include "hotspot/gc/objects.h"
#include "hotspot/gc/phase.h"
#include "hotspot/gc/zgc.h"
#include "vm/absence.h"

static const struct {
    const char *flag, *name;
    enum collector collector;
} collectors[] = {
    {"UseG1GC", "G1", COLLECTOR_G1},
    {"UseZGC", "ZGC", COLLECTOR_Z},
    {"UseShenandoahGC", "Shenandoah", COLLECTOR_SHENANDOAH},
    {"UseParallelGC", "Parallel", COLLECTOR_PARALLEL},
    {"UseConcMarkSweepGC", "CMS", COLLECTOR_OTHER},
    {"UseEpsilonGC", "Epsilon", COLLECTOR_EPSILON},
    {"UseSerialGC", "Serial", COLLECTOR_SERIAL},
};

/*
 * A young collection copies objects and leaves a pointer to each copy, so references stay good. A
 * full one updates references first and moves objects afterwards. Only the counters tell which.
 */
static bool may_be_in_full_collection(struct hotspot *hs)
{
    uint64_t entered, left;
    return !read_counter(hs, "sun.gc.collector.1.lastEntryTime", &entered) ||
           !read_counter(hs, "sun.gc.collector.1.lastExitTime", &left) || entered > left;
}

static void find_collector(struct hotspot *hs, struct heap *heap, addr_t collected_heap)
{
    for (size_t i = 0; i < COUNT_OF(collectors) && !heap->collector_name; i++) {
        if (flag_or(hs, collectors[i].flag, false)) {
            heap->collector_name = collectors[i].name;
            heap->collector = collectors[i].collector;
        }
    }
    /* JDK 8 sets no flag for the serial collector when it picks it for a small machine. */
    if (collected_heap && !heap->collector_name && hs->layout.release == 8) {
        heap->collector_name = "Serial";
        heap->collector = COLLECTOR_SERIAL;
    }
}

/* False, with a harmless encoding, if the VM's cannot be read or is none that a JVM could have. */
static bool read_encoding(struct hotspot *hs, struct heap *heap)
{
    enum { MAX_ALIGNMENT = 256, MAX_SHIFT = 16 };
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    uint64_t alignment = read_setting(hs, &reader, OBJECT_ALIGNMENT);
    uint64_t oop_shift = read_static(&reader, layout->oop_shift);
    uint64_t klass_shift = read_static(&reader, layout->klass_shift);
    heap->compressed_oops = read_setting(hs, &reader, COMPRESSED_OOPS);
    heap->compressed_klasses = read_setting(hs, &reader, COMPRESSED_CLASSES);
    heap->compact_headers = read_setting(hs, &reader, COMPACT_HEADERS);
    heap->oop_base = read_static(&reader, layout->oop_base);
    heap->klass_base = read_static(&reader, layout->klass_base);
    /* From JDK 24 a shift that is not in use is -1. */
    heap->oop_shift = heap->compressed_oops ? oop_shift : 0;
    heap->klass_shift = heap->compressed_klasses ? klass_shift : 0;
    heap->alignment = alignment;
    uint32_t klass_size = heap->compact_headers ? 0 : heap->compressed_klasses ? 4 : WORD_SIZE;
    heap->array_length_offset = WORD_SIZE + klass_size;
    if (!reader.failed && alignment >= WORD_SIZE && alignment <= MAX_ALIGNMENT &&
        __builtin_popcountll(alignment) == 1 && heap->oop_shift <= MAX_SHIFT &&
        heap->klass_shift <= MAX_SHIFT &&
        (!heap->compact_headers || (heap->compressed_klasses && layout->mark_klass_shift.present)))
        return true;
    *heap = (struct heap){.alignment = WORD_SIZE};
    return false;
}

void heap_begin(struct hotspot *hs)
{
    const struct layout *layout = &hs->layout;
    struct heap *heap = &hs->now.heap;
    struct reader reader = hotspot_reader(hs);
    addr_t collected_heap = read_static(&reader, layout->collected_heap);
    bool is_encoded = read_encoding(hs, heap);
    find_collector(hs, heap, collected_heap);
    if (!collected_heap)
        return;
    if (!is_encoded || !heap->collector_name) {
        heap->collector = COLLECTOR_OTHER;
        if (!hs->vm.starting)
            warn_partial(hs->vm.warnings, "no object can be read: %s",
                         is_encoded ? "the JVM's collector is unknown"
                                    : "the JVM's record of how it encodes references is damaged");
        return;
    }

    addr_t reserved = collected_heap + layout->heap_reserved.value;
    addr_t start = read_field(&reader, reserved, layout->region_start);
    uint64_t words = read_field(&reader, reserved, layout->region_words);
    heap->reserved = (struct range){start, start + words * WORD_SIZE};
    heap->in_pause = read_field(&reader, collected_heap, layout->heap_in_pause);
    if (reader.failed)
        heap->reserved = (struct range){0};
    if (heap->collector == COLLECTOR_Z)
        zgc_begin(hs, collected_heap);
    else
        heap->compacting = heap->in_pause && may_be_in_full_collection(hs);
    /* A live JVM will soon be out of it, and a search would lengthen each pause. */
    if (!target_facts(hs->vm.target)->live)
        settle_phase(hs);
}

const char *hotspot_collector(struct vm *vm)
{
    return hotspot_of(vm)->now.heap.collector_name;
}

static struct java_value unresolved(const char *reason)
{
    return (struct java_value){
        .type = JAVA_REFERENCE, .status = VALUE_UNREADABLE, .reason = reason};
}

/* A collector that has copied an object leaves the copy's address in the original's first word. */
static addr_t follow_forwarding(struct hotspot *hs, addr_t object)
{
    struct reader reader = hotspot_reader(hs);
    uint64_t mark = read_u64(&reader, object);
    addr_t copy = mark & ~(uint64_t)MARK_TAG_MASK;
    bool forwarded =
        (mark & MARK_TAG_MASK) == MARK_FORWARDED && range_holds(hs->now.heap.reserved, copy);
    /* A full collection writes there where the object will go. */
    return forwarded && settled_phase(hs) != PHASE_IN_PLACE ? copy : object;
}

struct java_value resolve_reference(struct hotspot *hs, uint64_t bits, enum reference_form form,
                                    uint32_t colour)
{
    const struct heap *heap = &hs->now.heap;
    addr_t object = form == REFERENCE_NARROW ? (uint32_t)bits : bits;
    if (object && form == REFERENCE_NARROW)
        object = heap->oop_base + (object << heap->oop_shift);
    if (object && heap->compacting)
        return unresolved("the collector was compacting the heap");
    if (object && heap->zgc && !zgc_resolve(hs, &object, form == REFERENCE_PLAIN, colour))
        return unresolved("the collector may have moved the object");
    if (object && (heap->collector == COLLECTOR_SHENANDOAH || (heap->in_pause && !heap->zgc)))
        object = follow_forwarding(hs, object);
    if (object && !hotspot_class_of(&hs->vm, object))
        return unresolved(why_no_object(&hs->vm, object));
    return (struct java_value){.type = JAVA_REFERENCE, .status = VALUE_LIVE, .bits = object};
}

struct java_value read_reference(struct hotspot *hs, addr_t slot, enum reference_form form,
                                 uint32_t colour)
{
    struct reader reader = hotspot_reader(hs);
    uint64_t bits = read_uint(&reader, slot, form == REFERENCE_NARROW ? 4 : WORD_SIZE);
    struct java_value value =
        reader.failed ? unresolved(NULL) : resolve_reference(hs, bits, form, colour);
    value.location = (struct value_location){.kind = LOCATION_MEMORY, .address = slot};
    return value;
}

struct java_value read_handle(struct hotspot *hs, addr_t handle)
{
    struct reader reader = hotspot_reader(hs);
    addr_t slot = read_pointer(&reader, handle) & ~(addr_t)HANDLE_TAG_MASK;
    if (reader.failed)
        return unresolved(NULL);
    return slot ? read_reference(hs, slot, REFERENCE_WIDE, 0)
                : resolve_reference(hs, 0, REFERENCE_WIDE, 0);
}

struct java_value read_root(struct hotspot *hs, addr_t base, struct vm_item field)
{
    if (!field.present)
        return unresolved(NULL);
    return field_is_handle(field) ? read_handle(hs, base + field.value)
                                  : read_reference(hs, base + field.value, REFERENCE_WIDE, 0);
}

struct java_value hotspot_resolve(struct vm *vm, uint64_t bits)
{
    return resolve_reference(hotspot_of(vm), bits, heap_reference_form(hotspot_of(vm)), 0);
}

addr_t hotspot_decode_reference(struct vm *vm, uint64_t word)
{
    struct hotspot *hs = hotspot_of(vm);
    if (hs->now.heap.compressed_oops ? word > UINT32_MAX : !hs->now.heap.zgc)
        return 0;
    return live_object(resolve_reference(hs, word, heap_reference_form(hs), 0));
}

addr_t hotspot_guess_object(struct vm *vm, uint64_t word, bool encoded)
{
    struct hotspot *hs = hotspot_of(vm);
    addr_t object = word;
    if (encoded)
        object = hotspot_decode_reference(vm, word);
    else if (hs->now.heap.collector != COLLECTOR_GENERATIONAL_Z) /* whose addresses are current */
        object = live_object(resolve_reference(hs, word, REFERENCE_PLAIN, 0));
    bool found = hotspot_class_of(vm, object) && follow_forwarding(hs, object) == object &&
                 hotspot_object_around(vm, object) == object;
    return found ? object : 0;
}
