/*
 * The collector is the first to trip over what native code or Unsafe has written into the heap.
 * A collection leaves gaps, and stale objects in them, so a place counts as damaged only if
 * something refers to it, and the crashed thread was working on it.
 */
#include "analysis/crash/machinery.h"
#include "analysis/values/locals.h"
#include "base/runtime_code.h"
#include "base/text.h"
#include "findings/causes/cause.h"
#include "findings/causes/heap_search.h"
#include "target/reader.h"
#include "vm/members.h"

enum { MOST_SUSPECTS = 1 << 16, MOST_REFERRERS = 3, HEADER_SIZE = 2 * WORD_SIZE };
enum { SEARCHED_FRAMES = 4, SEARCHED_SLOTS = 64, NEIGHBOUR_REACH = 64 << 10 };

/* An address at which there should be an object, and is none. */
struct suspect {
    addr_t address;
    bool ends_a_run;           /* of objects; otherwise only the crashed thread's word for it */
    struct heap_object before; /* its address is 0 if there is none */
    string_list referrers;
};

struct search {
    struct vm *vm;
    const struct heap_plan *plan;
    struct os_signal signal;
    struct heap_object last;
    struct map held; /* words that the crashed thread was working with */
    struct map suspects;
    struct suspect *reached; /* the likeliest of them */
    struct suspect *first;   /* where its damage begins */
};

static bool is_collectors_name(const char *name)
{
    static const char *const words[] = {"GC", "G1 ", "Gang", "ZWorker", "XWorker", "Shenandoah"};
    for (size_t i = 0; name && i < COUNT_OF(words); i++)
        if (strstr(name, words[i]))
            return true;
    return false;
}

static bool is_in_vm(struct vm *vm, const struct crash *crash)
{
    for (size_t i = 0; i < count_native_frames(crash); i++) {
        const char *module = native_frame_names(vm, crash_frame(crash) + i).module;
        /* The collector may jump through what it takes for a class. */
        if ((module || i) && !is_runtime_code(module, NULL))
            return is_jdk_library(module);
    }
    return false;
}

static bool is_under_worker(struct vm *vm, const struct crash *crash)
{
    return is_under_function(vm, crash, "GangWorker::") ||
           is_under_function(vm, crash, "GCTaskThread::run");
}

static bool is_in_collector(const struct inquiry *inquiry, const struct crash *crash)
{
    const struct error_log *log = inquiry->log;
    struct vm *vm = inquiry->vm;
    if (crash->kind != CRASH_FAULT && crash->kind != CRASH_VM_ERROR)
        return false;
    /* After such a jump, the VM's own walk finds no caller. */
    if (log && crash_frame(crash) && crash->thread->frames.count == 1 && !crash->thread->java &&
        !native_frame_names(vm, crash_frame(crash)).module)
        return is_collectors_name(log->thread_kind) || is_collectors_name(log->thread_name);
    if (!is_in_vm(vm, crash))
        return false;
    if (!crash->thread->java && is_collectors_name(crash->thread->name))
        return true;
    if (log && !log->thread_kind && is_under_worker(vm, crash))
        return true;
    if (log)
        return !crash->thread->java && (is_collectors_name(log->thread_kind) || log->collecting);
    /* Where the VM's own thread does not collect, the program's that ran out of room does. */
    return !vm->lost && !target_facts(vm->target)->redaction &&
           (!crash->thread->java || !crash->thread->state ||
            is_collectors_name(crash->thread->name) ||
            starts_with(native_frame_names(vm, crash_frame(crash)).module ?: "", "libj9gc")) &&
           heap_is_collecting(vm);
}

static addr_t decode(const struct heap_map *map, uint64_t bits)
{
    return bits ? map->reference_base + (bits << map->reference_shift) : 0;
}

/* Where the collector has copied the object to, or 0. The original may have lost its class. */
static addr_t copy_of(const struct search *in, addr_t object)
{
    const struct heap_map *map = &in->plan->map;
    uint64_t bits = (object - map->reference_base) >> map->reference_shift;
    addr_t current = value_reference(in->vm->ops->heap.resolve(in->vm, bits));
    return current != object ? current : 0;
}

static void hold(struct search *in, uint64_t word)
{
    if (word)
        map_put(&in->vm->arena, &in->held, word, in);
}

static void note_held_words(struct search *in, const struct crash *crash)
{
    struct reader reader = reader_of(in->vm->target);
    for (size_t i = 0; i < min_u64(count_native_frames(crash), SEARCHED_FRAMES); i++) {
        const struct frame *frame = crash_frame(crash) + i;
        uint64_t word;
        for (unsigned number = 0; number < in->vm->cpu->first_vector; number++)
            if (packed_register(&frame->registers, number, &word))
                hold(in, word);
        for (addr_t slot = 0; slot < SEARCHED_SLOTS && frame->sp + slot * WORD_SIZE < frame->end;
             slot++)
            hold(in, read_u64(&reader, frame->sp + slot * WORD_SIZE));
    }
}

static struct suspect *add_suspect(struct search *in, addr_t address)
{
    struct suspect *suspect = ARENA_NEW(&in->vm->arena, struct suspect);
    suspect->address = address;
    map_put(&in->vm->arena, &in->suspects, address, suspect);
    return suspect;
}

static bool lacks_object(const struct search *in, struct heap_cursor *cursor, addr_t address)
{
    struct heap_object object;
    struct vm *vm = in->vm;
    if (!heap_bytes(&cursor->objects, address, HEADER_SIZE) ||
        heap_measure(cursor, address, &object) || copy_of(in, address))
        return false;
    /* A sound object cannot be measured if the target holds only a part of it. */
    return heap_bytes(&cursor->objects, address, OBJECT_HEADER_BYTES) ||
           !vm->ops->objects.class_of(vm, address);
}

static void end_run(struct search *in, struct heap_cursor *cursor)
{
    addr_t end = in->last.address + in->last.size;
    if (end && in->suspects.count < MOST_SUSPECTS && lacks_object(in, cursor, end)) {
        struct suspect *suspect = add_suspect(in, end);
        suspect->ends_a_run = true;
        suspect->before = in->last;
    }
}

static void note_object(void *state, struct heap_cursor *cursor, const struct heap_object *object)
{
    struct search *in = state;
    if (object->address != in->last.address + in->last.size)
        end_run(in, cursor);
    in->last = *object;
}

/* An object's header was overwritten, or else the reference was, and the thread has followed it. */
static struct suspect *suspect_behind(struct search *in, addr_t address)
{
    struct vm *vm = in->vm;
    struct suspect *suspect = address ? map_get(&in->suspects, address) : NULL;
    if (suspect || !address || !map_get(&in->held, address))
        return suspect;
    uint64_t header[HEADER_SIZE / WORD_SIZE];
    bool left_out = vm->ops->objects.in_heap(vm, address) && target_facts(vm->target)->sparse &&
                    !target_read(vm->target, address, header, sizeof header);
    bool is_sound = left_out || vm->ops->objects.class_of(vm, address) || copy_of(in, address);
    return is_sound ? NULL : add_suspect(in, address);
}

/* A VM may keep flags in a class pointer's low bits. */
static bool was_followed(const struct search *in, uint64_t word)
{
    enum { FLAG_BITS = 0xff };
    addr_t class = word & ~(uint64_t)FLAG_BITS;
    if (in->signal.has_address)
        return in->signal.address - class < TARGET_PAGE_SIZE;
    return class && (map_get(&in->held, word) || map_get(&in->held, class));
}

/* The fault came of reading a header there, or of following the class that it seems to have. */
static bool explains_fault(const struct search *in, addr_t address)
{
    const struct object_ops *ops = &in->vm->ops->objects;
    struct reader reader = reader_of(in->vm->target);
    bool explains = in->signal.has_address && in->signal.address - address < HEADER_SIZE;
    for (addr_t offset = 0; offset < HEADER_SIZE; offset += sizeof(uint32_t)) {
        uint32_t half = read_u32(&reader, address + offset);
        addr_t decoded = ops->decode_class ? ops->decode_class(in->vm, half) : 0;
        explains |= !reader.failed && was_followed(in, decoded ?: half);
        if (offset % WORD_SIZE == 0)
            explains |= was_followed(in, read_u64(&reader, address + offset)) && !reader.failed;
    }
    return explains;
}

static bool is_at_rest(const struct search *in)
{
    const struct heap_map *map = &in->plan->map;
    return map->condition == HEAP_IN_ORDER && !map->garbage_dangles &&
           !target_facts(in->vm->target)->sparse;
}

/* 0 for one that is not to be believed. A fault elsewhere in the heap leaves a copy half made. */
static int rank(const struct search *in, const struct suspect *suspect)
{
    if (!suspect || !map_get(&in->held, suspect->address))
        return suspect && is_at_rest(in);
    if (explains_fault(in, suspect->address))
        return 4 + suspect->ends_a_run;
    bool in_heap =
        in->signal.has_address && in->vm->ops->objects.in_heap(in->vm, in->signal.address);
    return in_heap ? is_at_rest(in) : 2 + suspect->ends_a_run;
}

static void add_referrer(struct search *in, struct suspect *suspect, const char *words)
{
    if (suspect->referrers.count < MOST_REFERRERS)
        LIST_ADD(&in->vm->arena, &suspect->referrers, words);
    int lead = rank(in, suspect) - rank(in, in->reached);
    if (lead > 0 || (!lead && in->reached && suspect->address < in->reached->address))
        in->reached = suspect;
}

static void check_slot(struct search *in, struct heap_cursor *cursor,
                       const struct heap_object *object, addr_t slot, const char *field)
{
    struct vm *vm = in->vm;
    const struct heap_map *map = &in->plan->map;
    const uint8_t *bytes = heap_bytes(&cursor->objects, slot, map->reference_size);
    uint64_t bits = bytes ? header_uint(bytes, 0, map->reference_size) : 0;
    struct suspect *suspect = suspect_behind(in, decode(map, bits));
    if (!suspect || suspect->referrers.count == MOST_REFERRERS)
        return;
    keep_findable(vm, object->address);
    target_read(vm->target, slot, &bits, map->reference_size);
    const char *holder = object_words(vm, object);
    const char *note = copy_of(in, object->address) ? " (since copied)" : "";
    add_referrer(in, suspect,
                 field
                     ? arena_format(&vm->arena, "the field %s of %s%s", field, holder, note)
                     : arena_format(&vm->arena, "element %" PRIu64 " of %s%s",
                                    (slot - object->elements) / map->reference_size, holder, note));
}

static const char *static_words(struct vm *vm, const struct java_field *field)
{
    return arena_format(&vm->arena, "the static field %s.%s", field->holder->name, field->name);
}

/* A VM may keep a class's static fields at the end of its java.lang.Class. */
static void check_statics(struct search *in, struct heap_cursor *cursor,
                          const struct heap_object *mirror)
{
    struct vm *vm = in->vm;
    unsigned size = in->plan->map.reference_size;
    uint64_t end = min_u64(mirror->size, HEAP_WINDOW_SIZE);
    for (uint64_t offset = mirror->shape->size; offset < end; offset += size) {
        const uint8_t *bytes = heap_bytes(&cursor->objects, mirror->address + offset, size);
        uint64_t bits = bytes ? header_uint(bytes, 0, size) : 0;
        struct suspect *suspect = suspect_behind(in, decode(&in->plan->map, bits));
        const struct java_class *class =
            suspect ? vm->ops->objects.mirrored_class(vm, mirror->address) : NULL;
        if (!class)
            continue;
        keep_findable(vm, mirror->address);
        target_read(vm->target, mirror->address + offset, &bits, size);
        struct members statics = static_members(vm, &vm->arena, class, REFERENCE_MEMBERS);
        LIST_EACH (field, statics.fields)
            if ((*field)->offset == offset)
                add_referrer(in, suspect, static_words(vm, *field));
    }
}

static void check_references(void *state, struct heap_cursor *cursor,
                             const struct heap_object *object)
{
    struct search *in = state;
    const struct java_class *class = object->shape->class;
    unsigned size = in->plan->map.reference_size;
    if (class && !class->element_type) {
        LIST_EACH (field, &member_fields(in->vm, class, REFERENCE_MEMBERS)->list)
            check_slot(in, cursor, object, object->address + (*field)->offset, (*field)->name);
        if (object->size > object->shape->size && equals(class->name, "java.lang.Class"))
            check_statics(in, cursor, object);
    } else if (class && class->element_type == JAVA_REFERENCE && object->elements) {
        addr_t end = object->elements + (uint64_t)object->length * size;
        for (addr_t slot = object->elements; slot < end; slot += size) {
            if (!heap_bytes(&cursor->objects, slot, size))
                slot = max_u64(slot, min_u64(target_gap_end(in->vm->target, slot), end) - size);
            else
                check_slot(in, cursor, object, slot, NULL);
        }
    }
}

/* The VM gives no value for a reference to what is no object, but says where that is kept. */
static struct suspect *suspect_of_root(struct search *in, struct java_value value)
{
    if (value.type != JAVA_REFERENCE || value.status != VALUE_UNREADABLE ||
        value.location.kind != LOCATION_MEMORY)
        return NULL;
    struct reader reader = reader_of(in->vm->target);
    const struct heap_map *map = &in->plan->map;
    addr_t wide = read_pointer(&reader, value.location.address);
    addr_t narrow = decode(map, read_uint(&reader, value.location.address, map->reference_size));
    return (wide ? map_get(&in->suspects, wide) : NULL) ?: suspect_behind(in, narrow);
}

static void check_roots(struct search *in, const thread_list *threads)
{
    struct vm *vm = in->vm;
    struct suspect *suspect;
    LIST_EACH (class, vm_classes(vm)) {
        struct members statics = static_members(vm, &vm->arena, *class, REFERENCE_MEMBERS);
        for (struct java_value value; next_member(vm, &statics, &value);)
            if ((suspect = suspect_of_root(in, value)))
                add_referrer(in, suspect,
                             static_words(vm, statics.fields->items[statics.next - 1]));
    }
    LIST_EACH (thread, threads) {
        for (size_t i = 0; i < thread->frames.count; i++) {
            const struct frame *frame = &thread->frames.items[i];
            local_list locals = frame->method ? frame_locals(vm, thread, i) : (local_list){0};
            LIST_EACH (local, &locals)
                if ((suspect = suspect_of_root(in, local->value)) && suspect->ends_a_run)
                    add_referrer(in, suspect,
                                 arena_format(&vm->arena, "the variable %s in %s", local->name,
                                              frame_place(vm, frame)));
        }
    }
}

/*
 * The damage begins after the last sound object. A walk cannot pass an original that has lost its
 * class, but the copy has its size.
 */
static struct suspect *start_of_damage(struct search *in, struct heap_cursor *cursor,
                                       struct suspect *reached)
{
    if (reached->before.address || !in->vm->ops->objects.in_heap(in->vm, reached->address))
        return reached;
    for (uint64_t back = WORD_SIZE; back <= NEIGHBOUR_REACH; back += WORD_SIZE) {
        struct heap_object object;
        addr_t start = reached->address - back, copy = copy_of(in, start);
        if (!heap_measure(cursor, copy ?: start, &object))
            continue;
        addr_t end = start + object.size;
        if (object.size > back || !lacks_object(in, cursor, end))
            break;
        keep_findable(in->vm, object.address);
        struct suspect *first = map_get(&in->suspects, end) ?: add_suspect(in, end);
        first->ends_a_run = true;
        first->before = object;
        first->before.address = start;
        return first;
    }
    return reached;
}

static void verify(struct search *in, struct survey *survey, const thread_list *threads)
{
    addr_t first_damage = heap_search(survey, note_object, in).first_damage;
    struct heap_cursor cursor = heap_cursor_open(&survey->plan.shapes);
    ON_OUT_OF_MEMORY(heap_cursor_close, &cursor);
    end_run(in, &cursor);
    if (first_damage && !map_get(&in->suspects, first_damage) &&
        lacks_object(in, &cursor, first_damage))
        add_suspect(in, first_damage)->ends_a_run = true;
    heap_search(survey, check_references, in);
    if (!in->reached)
        check_roots(in, threads);
    if (in->reached)
        in->first = start_of_damage(in, &cursor, in->reached);
    heap_cursor_close(&cursor);
}

static struct finding *report(struct inquiry *inquiry, const struct search *in)
{
    struct vm *vm = in->vm;
    const struct suspect *damaged = in->first;
    struct finding *finding = add_finding(
        inquiry, "heap-corruption", PROBLEM,
        is_at_rest(in) || explains_fault(in, in->reached->address),
        damaged->ends_a_run ? "The Java heap is corrupt: the object at " ADDR_FORMAT " is damaged"
                            : "The Java heap is corrupt: a reference leads to " ADDR_FORMAT
                              ", where there is no object",
        damaged->address);
    uint64_t header[HEADER_SIZE / WORD_SIZE];
    if (target_read(vm->target, damaged->address, header, sizeof header) && damaged->ends_a_run &&
        !vm->withholds_data)
        add_evidence(inquiry, finding, "its first words are 0x%016" PRIx64 " 0x%016" PRIx64,
                     header[0], header[1]);
    if (damaged->before.address) {
        keep_findable(vm, damaged->before.address);
        add_evidence(
            inquiry, finding, "it follows %s%s", object_words(vm, &damaged->before),
            damaged->before.shape->is_array && damaged->before.shape->class ? ", so look for a "
                                                                              "write past that "
                                                                              "array's end"
                                                                            : "");
    }
    LIST_EACH (referrer, &damaged->referrers)
        add_evidence(inquiry, finding, "%s refers to it", *referrer);
    if (in->reached != damaged)
        add_evidence(inquiry, finding, "the damage goes on to " ADDR_FORMAT ", to which %s refers",
                     in->reached->address, in->reached->referrers.items[0]);
    return finding;
}

struct finding *explain_heap_corruption(struct inquiry *inquiry, const struct crash *crash)
{
    if (!is_in_collector(inquiry, crash))
        return NULL;
    struct survey survey = {0};
    ON_OUT_OF_MEMORY(survey_close, &survey);
    struct search search = {.vm = inquiry->vm, .plan = &survey.plan, .signal = crash->signal};
    if (!inquiry->log && heap_search_open(&survey, inquiry->vm) && !survey.plan.traced) {
        note_held_words(&search, crash);
        verify(&search, &survey, inquiry->graph->threads);
    }
    struct finding *finding = search.first ? report(inquiry, &search) : NULL;
    survey_close(&survey);
    /* An error of the VM's own says more than this guess does. */
    if (!finding && crash->kind != CRASH_FAULT)
        return NULL;
    finding = finding
                  ?: add_finding(inquiry, "heap-corruption", PROBLEM, false,
                                 "The collector crashed, as it does when the Java heap is corrupt");
    add_evidence(
        inquiry, finding,
        "the usual cause is an earlier write by JNI code or Unsafe; -Xcheck:jni finds some");
    return finding;
}
