#include "analysis/heap/class_names.h"

#include "base/array_names.h"
#include "base/text.h"
#include "vm/objects.h"

static const struct cache_key first_of_name, shared_names;

struct nearest nearest_class(struct vm *vm, const char *name)
{
    struct nearest nearest = {.wanted = name};
    LIST_EACH (class, vm_classes(vm))
        nearest_consider(&nearest, (*class)->name);
    return nearest;
}

const bool *classes_named(struct vm *vm, const char *name, struct error *error)
{
    const class_list *classes = vm_classes(vm);
    const char *spelling = class_name_of(&vm->arena, name);
    bool *is_named = ARENA_ARRAY(&vm->arena, bool, classes->count), found = false;
    for (size_t i = 0; i < classes->count; i++)
        found |= is_named[i] = equals(classes->items[i]->name, spelling);
    if (found)
        return is_named;
    struct nearest nearest = nearest_class(vm, spelling);
    fail(error, ERROR_NOT_FOUND, "no class named %s is loaded; %s%s", name,
         *nearest.name ? "try " : "`jvmscope histo` lists those with objects", nearest.name);
    return NULL;
}

static bool has_namesake(struct vm *vm, const struct java_class *class)
{
    struct map *firsts = vm_cache(vm, &first_of_name), *shared = vm_cache(vm, &shared_names);
    if (!firsts->count) {
        LIST_EACH (listed, vm_classes(vm)) {
            uint64_t key = hash_text(0, (*listed)->name);
            const struct java_class *first = map_get(firsts, key);
            map_put(&vm->arena, first && first != *listed ? shared : firsts, key, *listed);
        }
    }
    return shared->count && map_get(shared, hash_text(0, class->name));
}

const char *telling_loader(struct vm *vm, const struct java_class *class)
{
    struct class_objects objects = {0};
    if (!has_namesake(vm, class) || !vm->ops->heap.class_objects(vm, class, &objects))
        return NULL;
    const struct java_class *loader = object_class(vm, objects.loader);
    return loader ? arena_format(&vm->arena, "%s@" ADDR_FORMAT, loader->name, objects.loader)
                  : "boot";
}
