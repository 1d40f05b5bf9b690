/* The records of threads' stacks, and of the roots. */
#include "analysis/heap/hprof/dump.h"

#include "vm/objects.h"

enum { LINE_UNKNOWN = -1, LINE_NATIVE = -3 };

static uint32_t thread_serial(uint32_t index)
{
    return index + 1;
}

static uint32_t trace_serial(uint32_t index)
{
    return HPROF_EMPTY_TRACE + thread_serial(index);
}

static bool is_dumped(const struct dump *dump, uint32_t index)
{
    return index != NO_INDEX && dumped_id(dump, dump->roots->threads.items[index].object);
}

static void declare_frame(struct dump *dump, struct hprof_out *out, const struct frame *frame,
                          uint64_t id)
{
    const struct java_method *method = frame->method;
    const uint64_t names[] = {
        dump_name(dump, out, method->name), dump_name(dump, out, method->descriptor),
        dump_name(dump, out, method->holder->source_file ?: "Unknown Source")};
    int line = frame->kind == FRAME_NATIVE_METHOD
                   ? LINE_NATIVE
                   : vm_line(dump->vm, method, frame->bci) ?: LINE_UNKNOWN;
    /* A method that has been redefined may belong to a class that is no longer listed. */
    uint32_t class =
        dumped_class_serial(dump, method->holder)
            ?: dumped_class_serial(dump, vm_find_class(dump->vm, method->holder->name));
    hprof_record(out, HPROF_FRAME, (1 + COUNT_OF(names)) * HPROF_ID_SIZE + 2 * sizeof(uint32_t));
    hprof_id(out, id);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        hprof_id(out, names[i]);
    hprof_u32(out, class);
    hprof_u32(out, (uint32_t)line);
}

/* Its frames have the identifiers from `first` up to `end`. */
static void declare_trace(struct hprof_out *out, uint32_t serial, uint32_t thread, uint64_t first,
                          uint64_t end)
{
    hprof_record(out, HPROF_TRACE,
                 (uint32_t)(3 * sizeof(uint32_t) + (end - first) * HPROF_ID_SIZE));
    hprof_u32(out, serial);
    hprof_u32(out, thread);
    hprof_u32(out, (uint32_t)(end - first));
    for (uint64_t id = first; id < end; id++) {
        hprof_reserve(out, HPROF_ID_SIZE);
        hprof_id(out, id);
    }
}

void declare_stacks(struct dump *dump, struct hprof_out *out)
{
    declare_trace(out, HPROF_EMPTY_TRACE, 0, 0, 0);
    uint64_t next_frame = 1;
    for (uint32_t i = 0; i < dump->roots->threads.count; i++) {
        if (!is_dumped(dump, i))
            continue;
        uint64_t first = next_frame;
        LIST_EACH (frame, &dump->roots->threads.items[i].frames)
            if (frame->method)
                declare_frame(dump, out, frame, next_frame++);
        declare_trace(out, trace_serial(i), thread_serial(i), first, next_frame);
    }
}

static enum hprof_heap_tag root_tag(const struct dump *dump, const struct heap_root *root)
{
    switch (root->kind) {
    case ROOT_THREAD:
        return HPROF_ROOT_THREAD;
    case ROOT_FRAME:
        return is_dumped(dump, root->thread) ? HPROF_ROOT_FRAME : HPROF_ROOT_UNKNOWN;
    case ROOT_JNI_LOCAL:
        return is_dumped(dump, root->thread) ? HPROF_ROOT_JNI_LOCAL : HPROF_ROOT_UNKNOWN;
    case ROOT_JNI_GLOBAL:
        return HPROF_ROOT_JNI_GLOBAL;
    case ROOT_MONITOR:
        return HPROF_ROOT_MONITOR;
    default:
        return HPROF_ROOT_UNKNOWN;
    }
}

void dump_roots(struct dump *dump, struct hprof_out *out)
{
    LIST_EACH (root, &dump->roots->roots) {
        if (!dumped_id(dump, root->object))
            continue;
        enum hprof_heap_tag tag = root_tag(dump, root);
        hprof_reserve(out, 1 + 2 * HPROF_ID_SIZE);
        hprof_u8(out, tag);
        hprof_id(out, root->object);
        if (tag == HPROF_ROOT_JNI_GLOBAL) {
            hprof_id(out, 0); /* the handle */
        } else if (tag != HPROF_ROOT_MONITOR && tag != HPROF_ROOT_UNKNOWN) {
            hprof_u32(out, thread_serial(root->thread));
            hprof_u32(out, tag == HPROF_ROOT_THREAD ? trace_serial(root->thread) : root->frame);
        }
    }
}
