/* The references that OpenJ9 holds outside the heap and the frames. */
#include "openj9/gc/heap.h"

#include "openj9/gc/objects.h"
#include "openj9/layout/pool.h"
#include "openj9/stack/threads.h"
#include "vm/objects.h"

enum { MAX_POOL_ELEMENTS = 1 << 26 };

struct root_search {
    struct j9 *j9;
    struct pool_walk pools;
    vm_root_list *roots;
};

static addr_t object_in(struct j9 *j9, addr_t slot)
{
    return value_reference(j9_word_value(j9, slot, JAVA_REFERENCE));
}

static void add_pool(struct root_search *in, addr_t pool, struct vm_root root)
{
    pool_walk_enter(&in->pools, pool);
    for (addr_t slot; (slot = pool_walk_next(&in->pools));)
        if ((root.object = object_in(in->j9, slot)))
            LIST_ADD(&in->j9->vm.arena, in->roots, root);
}

/* Every stack starts with the frame of no method, for the native code that runs its thread. */
static void add_first_frame(struct root_search *in, addr_t thread)
{
    struct j9 *j9 = in->j9;
    const struct j9_layout *l = &j9->layout;
    addr_t end = j9_word(j9, j9_word(j9, thread, l->thread_stack), l->stack_end);
    if (!end || l->pushed_references == ABSENT)
        return;
    uint64_t flags = j9_word(j9, end - l->special_frame_size, l->special_frame_flags);
    addr_t slot = end - l->method_frame_size;
    for (uint8_t left = flags & l->pushed_references; left; left--) {
        slot -= WORD_SIZE;
        struct vm_root root = {ROOT_JNI_LOCAL, object_in(j9, slot), thread};
        if (root.object)
            LIST_ADD(&j9->vm.arena, in->roots, root);
    }
}

/* Objects that wait for the finalizer's thread. With no `link`, each one's class places its own. */
static void add_waiting(struct root_search *in, addr_t manager, uint64_t head, uint64_t link)
{
    if (!manager || head == ABSENT)
        return;
    SCRATCH_ARENA(scratch);
    struct j9 *j9 = in->j9;
    struct map seen = {0};
    struct java_value next = j9_word_value(j9, manager + head, JAVA_REFERENCE);
    for (addr_t object; (object = value_reference(next)) && !map_get(&seen, object);) {
        map_put(&scratch, &seen, object, in);
        LIST_ADD(&j9->vm.arena, in->roots, (struct vm_root){.kind = ROOT_VM, .object = object});
        const struct java_class *class = object_class(&j9->vm, object);
        uint64_t offset =
            link ?: j9_word(j9, class ? class->address : 0, j9->layout.class_finalize_link);
        next = j9_resolve(
            &j9->vm, read_uint(&in->pools.reader, object + offset, j9->now.heap.reference_size));
    }
    if (next.status != VALUE_LIVE || next.bits)
        reader_fail(&in->pools.reader, manager);
}

static void add_finalizer_backlog(struct root_search *in)
{
    struct j9 *j9 = in->j9;
    const struct j9_layout *l = &j9->layout;
    addr_t extensions = j9_word(j9, j9_word(j9, j9->java_vm, l->vm_omr), l->omr_gc);
    addr_t manager = j9_word(j9, extensions, l->gc_finalizer);
    add_waiting(in, manager, l->finalizer_system, 0);
    add_waiting(in, manager, l->finalizer_others, 0);
    uint64_t link = j9_word(j9, j9_word(j9, extensions, l->gc_barrier), l->barrier_reference_link);
    if (link)
        add_waiting(in, manager, l->finalizer_references, link);
}

bool j9_roots(struct vm *vm, vm_root_list *roots)
{
    struct j9 *j9 = j9_of(vm);
    const struct j9_layout *l = &j9->layout;
    struct root_search in = {
        j9, {.j9 = j9, .reader = j9_reader(j9), .budget = MAX_POOL_ELEMENTS}, roots};
    add_pool(&in, j9_word(j9, j9->java_vm, l->vm_global_references),
             (struct vm_root){.kind = ROOT_JNI_GLOBAL});
    /* A native method's first few local references are in its frame, and the rest in these. */
    LIST_EACH (thread, j9_thread_addresses(j9)) {
        add_first_frame(&in, *thread);
        for (addr_t frame = j9_word(j9, *thread, l->thread_local_references);
             frame && pool_walk_spend(&in.pools, frame);
             frame = j9_word(j9, frame, l->references_previous))
            add_pool(&in, j9_word(j9, frame, l->references_pool),
                     (struct vm_root){ROOT_JNI_LOCAL, .thread = *thread});
    }
    add_finalizer_backlog(&in);
    return !in.pools.reader.failed;
}

static void add_constant(struct j9 *j9, addr_t slot, struct class_objects *objects)
{
    addr_t object = object_in(j9, slot);
    if (object)
        LIST_ADD(&j9->vm.arena, &objects->constants, object);
}

static void add_table(struct j9 *j9, const struct j9_class *class, uint64_t table_offset,
                      uint64_t count_offset, struct class_objects *objects)
{
    addr_t table = j9_word(j9, class->java.address, table_offset);
    uint32_t count = table ? (uint32_t)j9_word(j9, class->rom, count_offset) : 0;
    for (uint32_t i = 0; i < count && i <= UINT16_MAX; i++)
        add_constant(j9, table + (addr_t)i * WORD_SIZE, objects);
}

static void add_pool_constants(struct j9 *j9, const struct j9_class *class,
                               struct class_objects *objects)
{
    const struct j9_layout *l = &j9->layout;
    struct reader reader = j9_reader(j9);
    addr_t pool = j9_word(j9, class->java.address, l->class_pool);
    addr_t kinds = read_srp(&reader, class->rom + l->rom_constant_kinds);
    uint32_t count = pool ? (uint32_t)j9_word(j9, class->rom, l->rom_resolved_count) : 0;
    for (uint32_t i = 0; i < count && i <= UINT16_MAX && !reader.failed; i++) {
        uint8_t kind = read_u8(&reader, kinds + i);
        if (kind == l->constant_string || kind == l->constant_method_type ||
            kind == l->constant_method_handle || kind == l->constant_dynamic)
            add_constant(j9, pool + i * l->resolved_constant_size, objects);
    }
}

bool j9_class_objects(struct vm *vm, const struct java_class *java_class,
                      struct class_objects *objects)
{
    struct j9 *j9 = j9_of(vm);
    const struct j9_layout *l = &j9->layout;
    const struct j9_class *class = j9_class_of_java(java_class);
    objects->mirror = object_in(j9, java_class->address + l->class_object);
    /* The boot loader has an object here, and a hidden class has a loader of the VM's own. */
    addr_t boot_loader = j9_word(j9, j9->java_vm, l->vm_boot_loader);
    objects->loader = object_reference(vm, objects->mirror, "classLoader");
    if (objects->loader == object_in(j9, boot_loader + l->loader_object))
        objects->loader = 0;
    if (!java_class->element_type) {
        add_pool_constants(j9, class, objects);
        add_table(j9, class, l->class_call_sites, l->rom_call_site_count, objects);
        add_table(j9, class, l->class_invoke_cache, l->rom_invoke_cache_count, objects);
    }
    return objects->mirror;
}
