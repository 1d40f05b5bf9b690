/* Users keep fingerprints, so a change to what goes into one changes them all. */
#include "analysis/crash/machinery.h"
#include "base/text.h"

#include <ctype.h>

#define BAD_POINTER "a call through a bad pointer"

enum {
    NATIVE_FRAMES = 12, /* enough to get past the VM's own reporting functions */
    JAVA_FRAMES = 3,
    OVERFLOW_FRAMES = 256,
    RECURSIONS = 3, /* a function that is there this often is part of the recursion */
};

/* A library that is unpacked at run time gets a new number in its name each time. */
static uint64_t hash_module_name(struct arena *arena, const char *name)
{
    struct text letters = {.arena = arena};
    for (; *name; name++)
        if (!isdigit((unsigned char)*name))
            text_add_char(&letters, *name);
    return hash_text(0, text_string(&letters));
}

static uint64_t hash_native_frame(struct vm *vm, const struct frame *frame)
{
    const struct logged_place *logged = frame->is_logged ? frame->logged : NULL;
    if (logged && logged->module && !logged->function)
        return hash_module_name(&vm->arena, logged->module) + logged->offset;
    if (logged)
        return hash_text(0, logged->function ?: BAD_POINTER);
    addr_t pc = frame_lookup_pc(frame);
    struct native_symbol symbol;
    if (native_symbol_at(vm->native, pc, &symbol))
        return hash_text(0, symbol.name);
    const struct module *module = native_module_at(vm->native, pc);
    if (!module)
        return hash_text(0, BAD_POINTER);
    struct range function = {pc, pc};
    native_function_at(vm->native, pc, &function);
    return hash_module_name(&vm->arena, module->name) + (function.start - module->range.start);
}

/* 0 for a frame that depends on how the code happened to be compiled or named in this run. */
static uint64_t hash_frame(struct vm *vm, const struct frame *frame)
{
    const struct java_method *method = frame->method;
    if (!method)
        return frame->kind == FRAME_NATIVE ? hash_native_frame(vm, frame) : 0;
    if (method->hidden)
        return 0;
    return hash_text(hash_text(hash_text(0, method->holder->name), method->name),
                     method->descriptor);
}

static uint64_t mix(uint64_t hash, uint64_t part)
{
    return (hash ^ part) * UINT64_C(0x100000001b3);
}

static uint64_t hash_top_frames(struct vm *vm, const struct frame *frames, size_t count,
                                size_t most_native)
{
    uint64_t hash = 0;
    size_t native = 0, java = 0;
    for (size_t i = 0; i < count && java < JAVA_FRAMES; i++) {
        if (!frames[i].method && (java || native == most_native))
            continue;
        uint64_t part = hash_frame(vm, &frames[i]);
        if (!part)
            continue;
        hash = mix(hash, part);
        java += frames[i].method != NULL;
        native += frames[i].method == NULL;
    }
    return hash;
}

/* The stack can end in any function of a recursion, so this is of their set. 0 if there is none. */
static uint64_t hash_recursion(struct vm *vm, const struct frame *frames, size_t count)
{
    uint64_t parts[OVERFLOW_FRAMES], hash = 0;
    for (size_t i = 0; i < min_u64(count, OVERFLOW_FRAMES); i++) {
        parts[i] = hash_frame(vm, &frames[i]);
        size_t seen = 0;
        for (size_t j = 0; j <= i; j++)
            seen += parts[j] == parts[i];
        if (seen == RECURSIONS)
            hash += parts[i];
    }
    return hash;
}

const char *crash_fingerprint(struct vm *vm, const struct crash *crash)
{
    const struct frame *frames = crash_frame(crash);
    size_t count = frames ? crash->thread->frames.count - crash->first_frame : 0;
    uint64_t hash = crash->kind == CRASH_STACK_OVERFLOW ? hash_recursion(vm, frames, count) : 0;
    /* A panic can take all of the usual number, and leave none for the function that panicked. */
    size_t machinery = count_machinery(vm, crash);
    size_t most_native = NATIVE_FRAMES + (machinery >= NATIVE_FRAMES ? machinery : 0);
    hash = mix(hash ?: hash_top_frames(vm, frames, count, most_native), crash->signal.number);
    return arena_format(&vm->arena, "%016" PRIx64, hash_text(hash, crash->source ?: ""));
}
