/* The frames of virtual threads that are frozen in the heap, in a list of stack chunks. */
#include "hotspot/stack/walk.h"

#include "base/limits.h"
#include "base/text.h"
#include "hotspot/gc/objects.h"
#include "hotspot/metadata/classes.h"
#include "vm/objects.h"

/* Bits of a chunk's flags, set once the collector has put its references in the heap's form. */
enum { CHUNK_GC_MODE = 0x08, CHUNK_HAS_BITMAP = 0x10 };

/* A callee's stack arguments, at most, lie between the last thawed frame and the entry. */
enum { MAX_ARGUMENT_WORDS = 258 };

static const char continuation_class[] = "jdk.internal.vm.Continuation";

bool is_continuation_entry(const struct java_method *method)
{
    return equals(method->name, "enterSpecial") && equals(method->holder->name, continuation_class);
}

struct chunk {
    addr_t sp, bottom, parent;
    enum reference_form form;
};

static bool read_int(struct vm *vm, addr_t object, const char *name, int32_t *number)
{
    struct java_value value = object_field(vm, object, name);
    *number = (int32_t)value.bits;
    return value.status == VALUE_LIVE;
}

static bool read_chunk(struct hotspot *hs, addr_t object, struct chunk *chunk)
{
    struct vm *vm = &hs->vm;
    struct java_value parent = object_field(vm, object, "parent");
    int32_t sp, size, bottom, flags;
    if (parent.status != VALUE_LIVE || !read_int(vm, object, "sp", &sp) ||
        !read_int(vm, object, "size", &size) || !read_int(vm, object, "flags", &flags))
        return false;
    if (!read_int(vm, object, "bottom", &bottom)) {
        int32_t argument_words;
        if (!read_int(vm, object, "argsize", &argument_words))
            return false;
        bottom = (int32_t)((int64_t)size - argument_words);
    }
    uint32_t header = (uint32_t)klass_of(hotspot_class_of(vm, object))->layout_helper;
    addr_t stack = object + (header & ~(uint32_t)HELPER_SLOW_PATH_BIT);
    bool coloured = flags & CHUNK_GC_MODE && hs->now.heap.collector == COLLECTOR_GENERATIONAL_Z;
    *chunk = (struct chunk){word_at(stack, sp), word_at(stack, bottom), parent.bits,
                            coloured || flags & CHUNK_HAS_BITMAP ? heap_reference_form(hs)
                                                                 : REFERENCE_PLAIN};
    return sp >= 0 && bottom >= 0 && bottom <= size;
}

/* Moves to the top frame of this chunk or of the first parent that has any. */
static bool enter_chunk(struct walker *walker, struct java_value first)
{
    struct hotspot *hs = walker->hs;
    bool readable = first.status == VALUE_LIVE;
    struct chunk chunk = {.parent = first.bits};
    walker->chunk = 0;
    for (size_t count = 0; readable && chunk.parent && count < MAX_FRAMES; count++) {
        addr_t object = chunk.parent;
        readable = read_chunk(hs, object, &chunk);
        if (!readable || chunk.sp >= chunk.bottom)
            continue;
        struct reader reader = hotspot_reader(hs);
        addr_t link = word_at(chunk.sp, SAVED_FP_SLOT);
        walker->chunk = object;
        walker_move_by_link(walker, read_return_address(hs, &reader, word_at(link, 1)), chunk.sp,
                            link);
        walker->chunk_bottom = chunk.bottom;
        walker->form = chunk.form;
        return true;
    }
    if (!readable || chunk.parent)
        walk_incomplete(walker->walk, "the virtual thread's frozen frames cannot be read");
    return false;
}

bool enter_frozen_frames(struct walker *walker, addr_t virtual_thread)
{
    struct vm *vm = &walker->hs->vm;
    addr_t continuation = object_reference(vm, virtual_thread, "cont");
    return enter_chunk(walker, object_field(vm, continuation, "tail"));
}

/* Moves to the frames in these chunks, or else to the carrier's. */
static enum vm_step go_on_below(struct walker *walker, struct java_value chunk)
{
    if (enter_chunk(walker, chunk))
        return VM_STEP_MOVED;
    if (!walker->carrier_sp)
        return VM_STEP_END;
    walker_move(walker, walker->carrier_pc, walker->carrier_sp, 0);
    register_forget(&walker->walk->registers, walker->walk->cpu->fp);
    return VM_STEP_MOVED;
}

enum vm_step leave_chunk(struct walker *walker)
{
    return go_on_below(walker, object_field(&walker->hs->vm, walker->chunk, "parent"));
}

static const struct blob *find_entry_blob(struct hotspot *hs, const struct java_class *class)
{
    method_list methods = {0};
    hs->vm.ops->metadata.methods(&hs->vm, class, &methods);
    LIST_EACH (method, &methods) {
        struct reader reader = hotspot_reader(hs);
        if (is_continuation_entry(*method))
            return blob_at(hs, read_field(&reader, (*method)->address, hs->layout.method_code));
    }
    return NULL;
}

/*
 * The entry's frame begins with a record that is not exported, and whose second or third word is
 * the continuation. Gives that object when a frame at `sp` has it and a good return address.
 */
static addr_t continuation_entered_at(struct walker *walker, addr_t sp)
{
    struct hotspot *hs = walker->hs;
    for (int word = 1; word <= 2; word++) {
        addr_t object = live_object(read_reference(hs, word_at(sp, word), REFERENCE_PLAIN,
                                                   zgc_frame_colour(&walker->colours, sp)));
        const struct java_class *class = object_class(&hs->vm, object);
        while (class && !equals(class->name, continuation_class))
            class = class->super;
        const struct blob *entry = class ? find_entry_blob(hs, class) : NULL;
        struct reader reader = hotspot_reader(hs);
        if (entry && is_java_return(hs, read_return_address(hs, &reader,
                                                            word_at(sp + entry->frame_size,
                                                                    RETURN_ADDRESS_SLOT)))) {
            walker->carrier_sp = sp;
            walker->carrier_pc = first_safepoint(hs, entry);
            return object;
        }
    }
    return 0;
}

/* A mounted thread's older frames may still be frozen. A return into them goes to a barrier. */
enum vm_step step_return_barrier(struct walker *walker)
{
    addr_t sp = register_get(&walker->walk->registers, walker->walk->cpu->sp);
    for (int word = 0; word <= MAX_ARGUMENT_WORDS && !walker->chunk; word++) {
        addr_t continuation = continuation_entered_at(walker, word_at(sp, word));
        if (continuation)
            return go_on_below(walker, object_field(&walker->hs->vm, continuation, "tail"));
    }
    walk_incomplete(walker->walk, "the entry of the virtual thread above " ADDR_FORMAT " is lost",
                    sp);
    return VM_STEP_STUCK;
}
