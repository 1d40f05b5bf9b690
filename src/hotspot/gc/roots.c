/* The references that HotSpot holds outside the heap and the frames. */
#include "hotspot/gc/heap.h"

#include "hotspot/gc/handles.h"
#include "hotspot/gc/zgc.h"
#include "hotspot/metadata/classes.h"
#include "hotspot/stack/frames.h"
#include "hotspot/stack/threads.h"
#include "vm/objects.h"

#include <ctype.h>

enum { MAX_BLOCKS = 1 << 22, MAX_STORAGES = 64 };

struct handle_search {
    struct hotspot *hs;
    struct reader reader;
    enum reference_form form;
    uint32_t colour;
    struct arena *scratch;
    struct map seen; /* storages, and their blocks */
    address_list objects;
};

static bool first_visit(struct handle_search *in, addr_t record)
{
    if (!record || map_get(&in->seen, record))
        return false;
    if (in->seen.count >= MAX_BLOCKS)
        reader_fail(&in->reader, record);
    map_put(in->scratch, &in->seen, record, in);
    return !in->reader.failed;
}

/* A free handle holds a link to the next, which is no object. */
static void add_handle(struct handle_search *in, addr_t slot)
{
    addr_t object = live_object(read_reference(in->hs, slot, in->form, in->colour));
    if (object)
        LIST_ADD(in->scratch, &in->objects, object);
}

static void add_handle_blocks(struct handle_search *in, addr_t chain)
{
    struct handle_blocks blocks = handle_blocks_from(in->hs, &in->reader, chain);
    while (next_handle_block(&blocks))
        for (addr_t slot = blocks.used.start; slot < blocks.used.end; slot += WORD_SIZE)
            add_handle(in, slot);
}

static void add_storage(struct handle_search *in, addr_t storage)
{
    struct reader *reader = &in->reader;
    addr_t array = read_pointer(reader, word_at(storage, STORAGE_ARRAY));
    uint64_t count = read_u64(reader, word_at(array, ARRAY_COUNT));
    for (uint64_t i = 0; i < count && !reader->failed; i++) {
        addr_t block = read_pointer(reader, word_at(array, ARRAY_BLOCKS + (int64_t)i));
        if (!first_visit(in, block) || read_pointer(reader, word_at(block, BLOCK_OWNER)) != storage)
            reader_fail(reader, block);
        uint64_t used = read_u64(reader, word_at(block, BLOCK_IN_USE));
        for (; used && !reader->failed; used &= used - 1)
            add_handle(in, word_at(block, __builtin_ctzll(used)));
    }
}

/* NULL unless a storage is at the address. */
static const char *storage_name(struct handle_search *in, addr_t storage)
{
    struct reader reader = hotspot_reader(in->hs);
    addr_t array = read_pointer(&reader, word_at(storage, STORAGE_ARRAY));
    uint64_t count = read_u64(&reader, word_at(array, ARRAY_COUNT));
    if (count > read_u64(&reader, word_at(array, ARRAY_CAPACITY)) ||
        (count && read_pointer(&reader, word_at(read_pointer(&reader, word_at(array, ARRAY_BLOCKS)),
                                                BLOCK_OWNER)) != storage))
        return NULL;
    const char *name =
        read_c_string(&reader, in->scratch, read_pointer(&reader, word_at(storage, STORAGE_NAME)));
    return !reader.failed && isupper((unsigned char)*name) ? name : NULL;
}

static void add_strong_neighbours(struct handle_search *in, addr_t entry, int64_t direction)
{
    struct reader reader = hotspot_reader(in->hs);
    for (int64_t i = 1; i < MAX_STORAGES; i++) {
        addr_t storage = read_pointer(&reader, word_at(entry, i * direction));
        const char *name = storage_name(in, storage);
        if (!name)
            break;
        if (!strcasestr(name, "weak") && first_visit(in, storage))
            add_storage(in, storage);
    }
}

/* From JDK 17 the VM has an array of its storages, among its own variables like JNI's pointer. */
static void add_other_storages(struct handle_search *in, addr_t jni_storage)
{
    enum { SEARCH_BYTES = 2 << 20 };
    addr_t variable = in->hs->layout.global_handles.value;
    for (addr_t at = variable - SEARCH_BYTES; at < variable + SEARCH_BYTES; at += WORD_SIZE) {
        addr_t value;
        if (!target_read(in->hs->vm.target, at, &value, sizeof value)) {
            at = align_up(at + 1, TARGET_PAGE_SIZE) - WORD_SIZE;
        } else if (value == jni_storage) {
            add_strong_neighbours(in, at, -1);
            add_strong_neighbours(in, at, 1);
        }
    }
}

static void take_roots(struct handle_search *in, struct vm_root root, vm_root_list *roots)
{
    LIST_EACH (object, &in->objects) {
        root.object = *object;
        LIST_ADD(&in->hs->vm.arena, roots, root);
    }
    in->objects.count = 0;
}

bool hotspot_roots(struct vm *vm, vm_root_list *roots)
{
    SCRATCH_ARENA(scratch);
    struct hotspot *hs = hotspot_of(vm);
    const struct layout *layout = &hs->layout;
    struct handle_search in = {hs, hotspot_reader(hs), REFERENCE_WIDE, .scratch = &scratch};
    addr_t globals = read_static(&in.reader, layout->global_handles);
    if (!layout->globals_in_storage)
        add_handle_blocks(&in, globals);
    else if (first_visit(&in, globals))
        add_storage(&in, globals);
    take_roots(&in, (struct vm_root){.kind = ROOT_JNI_GLOBAL}, roots);
    if (layout->globals_in_storage && globals)
        add_other_storages(&in, globals);
    take_roots(&in, (struct vm_root){.kind = ROOT_VM}, roots);

    in.form = REFERENCE_PLAIN;
    LIST_EACH (thread, java_threads(hs)) {
        in.colour = zgc_stack_colours(hs, thread->address).bands[0].colour;
        add_handle_blocks(&in, read_field(&in.reader, thread->address, layout->thread_handles));
        take_roots(&in, (struct vm_root){ROOT_JNI_LOCAL, .thread = thread->address}, roots);
    }
    return !in.reader.failed;
}

void call_stub_references(struct hotspot *hs, const struct frame *frame, value_list *values)
{
    SCRATCH_ARENA(scratch);
    struct handle_search in = {hs, hotspot_reader(hs), REFERENCE_PLAIN, .scratch = &scratch};
    add_handle_blocks(&in, call_stub_handles(hs, frame));
    LIST_EACH (object, &in.objects)
        LIST_ADD(
            &hs->vm.arena, values,
            (struct java_value){.type = JAVA_REFERENCE, .status = VALUE_LIVE, .bits = *object});
}

bool hotspot_class_objects(struct vm *vm, const struct java_class *class,
                           struct class_objects *objects)
{
    struct hotspot *hs = hotspot_of(vm);
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    objects->mirror = live_object(class_mirror(hs, class));
    objects->loader = object_reference(vm, objects->mirror, "classLoader");
    addr_t owner = klass_of(class)->pool;
    if (owner && !layout->pool_references.present)
        owner = read_field(&reader, owner, layout->pool_cache);
    struct vm_item handle =
        layout->pool_references.present ? layout->pool_references : layout->cache_references;
    addr_t constants = owner ? live_object(read_handle(hs, owner + handle.value)) : 0;
    if (constants)
        LIST_ADD(&vm->arena, &objects->constants, constants);
    return objects->mirror;
}
