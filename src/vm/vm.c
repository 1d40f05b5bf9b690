#include "vm/vm.h"

#include "target/redaction.h"

#include "vm/mapped_lines.h"

void vm_init(struct vm *vm, const struct vm_ops *ops, struct target *target, struct native *native)
{
    const struct target_facts *facts = target_facts(target);
    *vm = (struct vm){.ops = ops,
                      .target = target,
                      .native = native,
                      .cpu = facts->cpu,
                      .warnings = facts->warnings};
}

void vm_unmute(struct muting *muting)
{
    muting->vm->warnings = muting->heard;
    arena_clear(&muting->unheard.arena);
}

const char *unless_withheld(const struct vm *vm, const char *text)
{
    return text && (vm->outer ?: vm)->withholds_data ? REMOVED_TEXT : text;
}

void vm_begin(struct vm *vm)
{
    arena_clear(&vm->arena);
    vm->caches = (struct vm_caches){0};
    vm->untested_warning = NULL;
    vm->ops->begin(vm);
    if (vm->lost)
        warn_partial(vm->warnings, "the JVM's own records were in the part that was cut off, so "
                                   "there are no Java frames, classes or objects to show");
}

void vm_close(struct vm *vm)
{
    if (!vm)
        return;
    arena_clear(&vm->arena);
    vm->ops->close(vm);
}

struct map *vm_cache(struct vm *vm, const struct cache_key *key)
{
    struct map *cache = map_get(&vm->caches.of_others, (uintptr_t)key);
    if (!cache) {
        cache = ARENA_NEW(&vm->arena, struct map);
        map_put(&vm->arena, &vm->caches.of_others, (uintptr_t)key, cache);
    }
    return cache;
}

const class_list *vm_classes(struct vm *vm)
{
    if (!vm->caches.classes.count)
        vm->caches.lacks_classes = !vm->ops->metadata.classes(vm, &vm->caches.classes);
    return &vm->caches.classes;
}

/* Stands in a cache for what could not be read, so that it is tried only once. */
static const char unreadable;

static const void *remember(struct vm *vm, struct map *cache, addr_t key, bool read,
                            const void *value)
{
    map_put(&vm->arena, cache, key, read ? value : &unreadable);
    return read ? value : &unreadable;
}

const field_list *vm_fields(struct vm *vm, const struct java_class *class)
{
    const void *cached = map_get(&vm->caches.fields, class->address);
    if (!cached) {
        field_list *fields = ARENA_NEW(&vm->arena, field_list);
        bool read = vm->ops->metadata.fields(vm, class, fields);
        cached = remember(vm, &vm->caches.fields, class->address, read, fields);
    }
    return cached == &unreadable ? NULL : cached;
}

const struct java_code *vm_code(struct vm *vm, const struct java_method *method)
{
    const void *cached = map_get(&vm->caches.code, method->address);
    if (!cached) {
        struct java_code *code = ARENA_NEW(&vm->arena, struct java_code);
        bool read = vm->ops->metadata.code(vm, method, code);
        cached = remember(vm, &vm->caches.code, method->address, read, code);
    }
    return cached == &unreadable ? NULL : cached;
}

int vm_line(struct vm *vm, const struct java_method *method, int32_t bci)
{
    const void *cached = map_get(&vm->caches.lines, method->address);
    if (!cached) {
        line_list *lines = ARENA_NEW(&vm->arena, line_list);
        bool read = vm->ops->metadata.lines(vm, method, lines);
        if (method->holder->debug_extension)
            debug_extension_copy(vm, method->holder->debug_extension);
        cached = remember(vm, &vm->caches.lines, method->address, read, lines);
    }
    if (cached == &unreadable || bci < 0)
        return 0;

    /* The table need not be sorted. Ties go the way that Java's own stack traces take them. */
    struct java_line best = {0};
    LIST_EACH (entry, (const line_list *)cached) {
        if (entry->bci == (uint32_t)bci)
            return (int)entry->line;
        if (entry->bci < (uint32_t)bci && entry->bci >= best.bci)
            best = *entry;
    }
    return (int)best.line;
}

code_blob_list vm_compiled_versions(struct vm *vm, const struct java_method *method)
{
    code_blob_list versions = {0};
    vm->ops->code.compiled_versions(vm, method, &versions);
    if (target_facts(vm->target)->sparse)
        warn_partial(vm->warnings, "compiled code that no frame is in may be missing from a "
                                   "capture; take one with --heap, which has all of it");
    return versions;
}
