/* JNI's references and ids. */
#include "hotspot/jni.h"

#include "hotspot/gc/handles.h"
#include "hotspot/gc/references.h"
#include "hotspot/gc/zgc.h"
#include "hotspot/metadata/classes.h"
#include "hotspot/metadata/methods.h"
#include "vm/objects.h"

enum { MAX_STORAGE_BLOCKS = 1 << 22, MAX_INSTANCE_SIZE = 1 << 20 };

static addr_t globals_of(struct hotspot *hs, struct reader *reader, enum jni_kind kind)
{
    return read_static(reader,
                       kind == JNI_WEAK ? hs->layout.weak_handles : hs->layout.global_handles);
}

/* A free slot is null, or JDK 8's marker, or a link to the next free one. Null may be a weak one's.
 */
static bool is_free(struct hotspot *hs, addr_t slot, enum jni_kind kind)
{
    struct reader reader = hotspot_reader(hs);
    addr_t word = read_pointer(&reader, slot);
    if (!word)
        return kind != JNI_WEAK && !reader.failed;
    return word == read_static(&reader, hs->layout.deleted_handle) ||
           !hs->vm.ops->objects.in_heap(&hs->vm, word);
}

static struct jni_reference find_in_blocks(struct hotspot *hs, addr_t chain, addr_t slot,
                                           enum jni_kind kind, uint32_t colour)
{
    struct reader reader = hotspot_reader(hs);
    struct handle_blocks blocks = handle_blocks_from(hs, &reader, chain);
    while (next_handle_block(&blocks)) {
        if (!range_holds(blocks.slots, slot))
            continue;
        struct java_value object = read_reference(hs, slot, REFERENCE_PLAIN, colour);
        bool may_be_free = !hs->now.heap.zgc || !live_object(object);
        return (struct jni_reference){
            kind, !range_holds(blocks.used, slot) || (may_be_free && is_free(hs, slot, kind)),
            object};
    }
    return (struct jni_reference){0};
}

/* Only one of the places where the slot's block may start is followed by the storage's address. */
static struct jni_reference find_in_storage(struct hotspot *hs, addr_t storage, addr_t slot,
                                            enum jni_kind kind)
{
    for (addr_t block = slot - slot % BLOCK_ALIGNMENT; slot - block < BLOCK_SLOTS * WORD_SIZE;
         block -= BLOCK_ALIGNMENT) {
        struct reader reader = hotspot_reader(hs);
        if (read_pointer(&reader, word_at(block, BLOCK_OWNER)) != storage)
            continue;
        addr_t array = read_pointer(&reader, word_at(storage, STORAGE_ARRAY));
        uint64_t count = read_u64(&reader, word_at(array, ARRAY_COUNT)), i = 0;
        while (i < min_u64(count, MAX_STORAGE_BLOCKS) && !reader.failed &&
               read_pointer(&reader, word_at(array, ARRAY_BLOCKS + (int64_t)i)) != block)
            i++;
        uint64_t used = read_u64(&reader, word_at(block, BLOCK_IN_USE));
        if (i < count && !reader.failed)
            return (struct jni_reference){kind, !(used >> (slot - block) / WORD_SIZE & 1),
                                          read_reference(hs, slot, REFERENCE_WIDE, 0)};
    }
    return (struct jni_reference){0};
}

struct jni_reference hotspot_jni_global(struct vm *vm, uint64_t handle)
{
    struct hotspot *hs = hotspot_of(vm);
    struct jni_reference found = {0};
    addr_t slot = handle & ~(addr_t)HANDLE_TAG_MASK;
    for (enum jni_kind kind = JNI_GLOBAL; kind <= JNI_WEAK && !found.kind; kind++) {
        struct reader reader = hotspot_reader(hs);
        addr_t globals = globals_of(hs, &reader, kind);
        if (globals && slot % WORD_SIZE == 0)
            found = hs->layout.globals_in_storage ? find_in_storage(hs, globals, slot, kind)
                                                  : find_in_blocks(hs, globals, slot, kind, 0);
    }
    return found;
}

/* A native method's arguments are passed as the addresses of slots in its frame, or just above. */
static bool may_be_argument(const frame_list *frames, addr_t slot)
{
    LIST_EACH (frame, frames) {
        bool is_last = frame + 1 == frames->items + frames->count;
        if (frame->kind == FRAME_NATIVE_METHOD && slot >= frame->sp &&
            slot < max_u64(frame->end, is_last ? 0 : frame[1].end ?: frame[1].sp))
            return true;
    }
    return false;
}

struct jni_reference hotspot_jni_local(struct vm *vm, uint64_t handle,
                                       const struct vm_thread *thread, const frame_list *frames)
{
    struct hotspot *hs = hotspot_of(vm);
    struct reader reader = hotspot_reader(hs);
    if (handle % WORD_SIZE)
        return (struct jni_reference){0};
    uint32_t colour = zgc_stack_colours(hs, thread->address).bands[0].colour;
    if (frames && range_holds(thread->stack, handle) && may_be_argument(frames, handle)) {
        struct java_value object = read_reference(hs, handle, REFERENCE_PLAIN, colour);
        return (struct jni_reference){live_object(object) ? JNI_LOCAL : JNI_NOTHING, false, object};
    }
    addr_t chain = read_field(&reader, thread->address, hs->layout.thread_handles);
    struct jni_reference found = find_in_blocks(hs, chain, handle, JNI_LOCAL, colour);
    for (size_t i = 0; frames && i < frames->count && !found.kind; i++)
        if (frames->items[i].pc == hs->now.call_stub_return)
            found = find_in_blocks(hs, call_stub_handles(hs, &frames->items[i]), handle, JNI_LOCAL,
                                   colour);
    return found;
}

/* Many words point to a method. Its class lists the one that is its id. */
const struct java_method *hotspot_jni_method(struct vm *vm, uint64_t id)
{
    struct hotspot *hs = hotspot_of(vm);
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    const struct java_method *method = hotspot_method_at(vm, read_pointer(&reader, id));
    if (!method)
        return NULL;
    addr_t ids = read_field(&reader, method->holder->address, layout->klass_method_ids);
    uint64_t number = read_field(&reader, method_of(method)->body.start, layout->const_number);
    return read_pointer(&reader, word_at(ids, (int64_t)number + 1)) == id ? method : NULL;
}

const struct java_field *hotspot_jni_field(struct vm *vm, uint64_t id, uint32_t *offset)
{
    struct hotspot *hs = hotspot_of(vm);
    uint64_t bits =
        id >> FIELD_ID_SHIFT & (id & FIELD_ID_CHECKED ? CHECKED_OFFSET_MASK : UINT64_MAX);
    *offset = id & FIELD_ID_INSTANCE && bits < MAX_INSTANCE_SIZE ? (uint32_t)bits : 0;
    struct reader reader = hotspot_reader(hs);
    addr_t holder = id % WORD_SIZE ? 0 : read_field(&reader, id, hs->layout.field_id_holder);
    const struct java_class *class = holder ? hotspot_class_at(vm, holder) : NULL;
    const field_list *fields = class ? vm_fields(vm, class) : NULL;
    for (size_t i = 0; fields && i < fields->count; i++)
        if (fields->items[i].access & ACCESS_STATIC &&
            fields->items[i].offset == read_field(&reader, id, hs->layout.field_id_offset))
            return &fields->items[i];
    return NULL;
}

addr_t hotspot_jni_environment(struct vm *vm, addr_t record)
{
    return record + hotspot_of(vm)->layout.thread_anchor.value + ANCHOR_TO_ENVIRONMENT;
}

/* A JNI function keeps it in its frame meanwhile: the thread, then a handle of the exception. */
static uint64_t exception_set_aside(struct hotspot *hs, addr_t record, const struct frame *call)
{
    enum { LARGEST_FRAME = 4096 };
    for (addr_t at = call->sp; at + WORD_SIZE < min_u64(call->end, call->sp + LARGEST_FRAME);
         at += WORD_SIZE) {
        struct reader reader = hotspot_reader(hs);
        if (read_pointer(&reader, at) != record)
            continue;
        uint64_t bits = read_u64(&reader, read_pointer(&reader, at + WORD_SIZE));
        if (class_extends(object_class(&hs->vm, bits), "java.lang.Throwable"))
            return bits;
    }
    return 0;
}

addr_t hotspot_jni_pending_exception(struct vm *vm, addr_t record, const struct frame *call)
{
    struct hotspot *hs = hotspot_of(vm);
    struct reader reader = hotspot_reader(hs);
    uint64_t bits = read_field(&reader, record, hs->layout.thread_pending_exception);
    bits = bits || !call ? bits : exception_set_aside(hs, record, call);
    return bits ? live_object(resolve_reference(hs, bits, REFERENCE_PLAIN,
                                                zgc_stack_colours(hs, record).bands[0].colour))
                : 0;
}

bool hotspot_jni_count_references(struct vm *vm, enum jni_kind kind, uint64_t *count)
{
    struct hotspot *hs = hotspot_of(vm);
    struct reader reader = hotspot_reader(hs);
    addr_t globals = globals_of(hs, &reader, kind);
    *count = 0;
    if (!hs->layout.globals_in_storage) {
        struct handle_blocks blocks = handle_blocks_from(hs, &reader, globals);
        while (next_handle_block(&blocks))
            for (addr_t slot = blocks.used.start; slot < blocks.used.end; slot += WORD_SIZE)
                *count += !is_free(hs, slot, kind);
        return !reader.failed;
    }
    addr_t array = read_pointer(&reader, word_at(globals, STORAGE_ARRAY));
    uint64_t blocks = read_u64(&reader, word_at(array, ARRAY_COUNT));
    for (uint64_t i = 0; i < blocks && !reader.failed; i++) {
        addr_t block = read_pointer(&reader, word_at(array, ARRAY_BLOCKS + (int64_t)i));
        if (i == MAX_STORAGE_BLOCKS ||
            read_pointer(&reader, word_at(block, BLOCK_OWNER)) != globals)
            return false;
        *count += (uint64_t)__builtin_popcountll(read_u64(&reader, word_at(block, BLOCK_IN_USE)));
    }
    return !reader.failed;
}
