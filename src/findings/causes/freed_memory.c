/* A fault at an address that a direct buffer or a memory segment had, until it was released. */
#include "analysis/crash/machinery.h"
#include "base/text.h"
#include "findings/causes/cause.h"
#include "findings/causes/heap_search.h"
#include "vm/objects.h"

#include <signal.h>

/* The kernel maps nothing this low of its own accord. */
enum { LOWEST_MAPPING = 1 << 20 };

#define BUFFER "java.nio.DirectByteBuffer"
#define SEGMENT "jdk.internal.foreign.NativeMemorySegmentImpl"

enum holder_kind { NO_HOLDER = 1, BUFFER_HOLDER, SEGMENT_HOLDER };

struct search {
    struct vm *vm;
    addr_t address;
    uint8_t *kinds; /* by a shape's index; 0 until it is known */
    struct heap_object holder;
    struct range memory;
    const char *fate;
};

static uint64_t number_in(struct vm *vm, addr_t object, const char *field)
{
    struct java_value value = object_field(vm, object, field);
    return value.status != VALUE_LIVE ? 0
           : value.type == JAVA_INT   ? (uint32_t)value.bits
                                      : value.bits;
}

/* A cleaner that has run is taken out of its list, and then points to itself. */
static const char *fate_of_buffer(struct vm *vm, addr_t buffer)
{
    addr_t cleaner = object_reference(vm, buffer, "cleaner");
    if (!cleaner || object_reference(vm, cleaner, "next") != cleaner)
        return NULL;
    return object_reference(vm, buffer, "fd") ? "a mapped buffer that was unmapped"
                                              : "a direct buffer that was freed";
}

/* An open session's state counts its users. */
static const char *fate_of_segment(struct vm *vm, addr_t segment)
{
    addr_t session = object_reference(vm, segment, "scope");
    return (int32_t)number_in(vm, session, "state") < 0 ? "a segment whose arena was closed" : NULL;
}

static void seek(void *state, UNUSED struct heap_cursor *cursor, const struct heap_object *object)
{
    struct search *in = state;
    const struct java_class *class = object->shape->class;
    if (!class)
        return;
    uint8_t *kind = &in->kinds[object->shape->index];
    if (!*kind)
        *kind = class_extends(class, BUFFER)    ? BUFFER_HOLDER
                : class_extends(class, SEGMENT) ? SEGMENT_HOLDER
                                                : NO_HOLDER;
    if (*kind == NO_HOLDER)
        return;
    bool is_buffer = *kind == BUFFER_HOLDER;
    addr_t start = number_in(in->vm, object->address, is_buffer ? "address" : "min");
    uint64_t size = number_in(in->vm, object->address, is_buffer ? "capacity" : "length");
    /* Of a segment and its slices, the whole is the one to name. */
    if (start < LOWEST_MAPPING || in->address < start || in->address - start >= size ||
        size <= in->memory.end - in->memory.start)
        return;
    const char *fate = (is_buffer ? fate_of_buffer : fate_of_segment)(in->vm, object->address);
    if (fate) {
        in->fate = fate;
        in->holder = *object;
        in->memory = (struct range){start, start + size};
    }
}

/* The place may also never have held code, so this is not certain. */
static struct finding *explain_freed_code(struct inquiry *inquiry, const struct frame *frame)
{
    struct finding *finding = add_finding(inquiry, "freed-memory", PROBLEM, false,
                                          "A call went to generated code that the JVM had freed");
    add_evidence(inquiry, finding,
                 "nothing owns the code at " ADDR_FORMAT
                 "; an upcall stub is freed when its arena closes",
                 frame->pc);
    return finding;
}

struct finding *explain_freed_memory(struct inquiry *inquiry, const struct crash *crash)
{
    struct vm *vm = inquiry->vm;
    const struct os_signal *signal = &crash->signal;
    /* Freed code keeps its instructions, and may get as far as a call into the VM. */
    for (size_t i = 0; i < count_native_frames(crash); i++) {
        const struct frame *frame = crash_frame(crash) + i;
        if (frame->kind == FRAME_STUB && starts_with(frame->stub_name ?: "", "freed "))
            return explain_freed_code(inquiry, frame);
    }
    if (inquiry->log || crash->kind != CRASH_FAULT || signal->number != SIGSEGV ||
        !signal->has_address || signal->address < LOWEST_MAPPING)
        return NULL;
    struct survey survey;
    ON_OUT_OF_MEMORY(survey_close, &survey);
    struct search search = {.vm = vm, .address = signal->address};
    if (heap_search_open(&survey, vm)) {
        search.kinds = arena_alloc(&vm->arena, vm_classes(vm)->count + 1);
        heap_search(&survey, seek, &search);
    }
    survey_close(&survey);
    if (!search.fate)
        return NULL;
    keep_findable(vm, search.holder.address);
    /* Where something else is mapped now, the access may have been meant for that. */
    struct finding *finding =
        add_finding(inquiry, "freed-memory", PROBLEM, signal->code == SEGV_MAPERR,
                    "Memory was used after its release: the address belonged to %s", search.fate);
    add_evidence(inquiry, finding,
                 "%s had %" PRIu64 " bytes at " ADDR_FORMAT
                 ", and the access was at offset %" PRIu64,
                 object_words(vm, &search.holder), search.memory.end - search.memory.start,
                 search.memory.start, signal->address - search.memory.start);
    return finding;
}
