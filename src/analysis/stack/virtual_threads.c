#include "analysis/stack/virtual_threads.h"

#include "analysis/values/collections.h"
#include "base/limits.h"
#include "base/text.h"
#include "vm/objects.h"

#include <stdlib.h>

static const struct cache_key known_virtual_states, all_virtual_threads;

#define VIRTUAL_THREAD "java.lang.VirtualThread"
#define CONTAINERS "jdk.internal.vm.ThreadContainers"

/* VirtualThread's constants are numbered anew in most releases. The rest mean RUNNABLE. */
static const struct {
    const char *constant, *state;
} states[] = {
    {"PARKED", "WAITING"},   {"TIMED_PARKED", "TIMED_WAITING"},
    {"WAIT", "WAITING"},     {"TIMED_WAIT", "TIMED_WAITING"},
    {"PINNED", "WAITING"},   {"TIMED_PINNED", "TIMED_WAITING"},
    {"BLOCKING", "BLOCKED"}, {"BLOCKED", "BLOCKED"},
    {"NEW", "NEW"},          {"TERMINATED", "TERMINATED"},
};

static bool read_int(struct vm *vm, addr_t object, const char *name, uint32_t *number)
{
    struct java_value value = object_field(vm, object, name);
    *number = (uint32_t)value.bits;
    return value.type == JAVA_INT && value_is_known(&value);
}

static const char *name_of_state(struct vm *vm, addr_t object, uint32_t state)
{
    uint32_t constant;
    if (read_int(vm, object, "SUSPENDED", &constant))
        state &= ~constant;
    for (size_t i = 0; i < COUNT_OF(states); i++)
        if (read_int(vm, object, states[i].constant, &constant) && constant == state)
            return states[i].state;
    return "RUNNABLE";
}

const char *virtual_thread_state(struct vm *vm, addr_t object)
{
    uint32_t state;
    if (!read_int(vm, object, "state", &state))
        return NULL;
    if (!class_extends(object_class(vm, object), VIRTUAL_THREAD))
        return name_of_state(vm, object, state);
    const char *name = map_get(vm_cache(vm, &known_virtual_states), state);
    if (!name) {
        name = name_of_state(vm, object, state);
        map_put(&vm->arena, vm_cache(vm, &known_virtual_states), state, name);
    }
    return name;
}

struct found_thread {
    addr_t object;
    int64_t id;
    addr_t scope; /* the innermost that it has opened */
};

struct search {
    struct vm *vm;
    struct warnings *warnings;
    struct arena *scratch;
    struct map seen; /* threads, containers and scopes */
    LIST(struct found_thread) found;
    bool failed;
};

static addr_t follow(struct search *search, struct java_value value)
{
    search->failed |= !value_is_known(&value);
    return value_reference(value);
}

static bool is_new(struct search *search, addr_t object)
{
    if (!object || map_get(&search->seen, object))
        return false;
    if (search->seen.count >= MAX_VIRTUAL_THREADS) {
        warn_partial(search->warnings, "only the first %d virtual threads are read",
                     MAX_VIRTUAL_THREADS);
        return false;
    }
    map_put(search->scratch, &search->seen, object, search);
    return true;
}

static table_entry_list read_set(struct search *search, struct java_value set)
{
    table_entry_list entries = {0};
    if (follow(search, set) && !read_table(search->vm, set.bits, &entries))
        search->failed = true;
    return entries;
}

/* A structured task scope is known only to the thread that opened it. */
static addr_t innermost_scope(struct search *search, addr_t thread)
{
    return follow(search,
                  inherited_field(search->vm, thread, "java.lang.Thread", "headStackableScopes"));
}

static int compare_keys(const void *left, const void *right)
{
    const struct table_entry *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static void add_threads(struct search *search, struct java_value set)
{
    struct vm *vm = search->vm;
    table_entry_list entries = read_set(search, set);
    /* So that each page of a large heap is read once. */
    if (entries.count)
        qsort(entries.items, entries.count, sizeof *entries.items, compare_keys);
    LIST_EACH (entry, &entries) {
        if (!class_extends(object_class(vm, entry->key), VIRTUAL_THREAD) ||
            !is_new(search, entry->key))
            continue;
        const char *state = virtual_thread_state(vm, entry->key);
        if (state && (equals(state, "NEW") || equals(state, "TERMINATED")))
            continue;
        int64_t id = (int64_t)object_field(vm, entry->key, "tid").bits;
        LIST_ADD(search->scratch, &search->found,
                 (struct found_thread){entry->key, id, innermost_scope(search, entry->key)});
    }
}

/* An executor, a pool or a structured task scope. Other scopes hold no threads. */
static void add_container(struct search *search, addr_t container)
{
    struct vm *vm = search->vm;
    if (class_field(vm, object_class(vm, container), "flock"))
        container = follow(search, object_field(vm, container, "flock"));
    static const char *const sets[] = {"threads", "virtualThreads"};
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        if (class_field(vm, object_class(vm, container), sets[i]))
            add_threads(search, object_field(vm, container, sets[i]));
}

static void add_scopes(struct search *search, addr_t scope)
{
    struct vm *vm = search->vm;
    for (; is_new(search, scope); scope = follow(search, object_field(vm, scope, "previous")))
        add_container(search, scope);
}

/* In JDK 19 and 20 the class that holds it is loaded only when it is first needed. */
static addr_t root_container(struct search *search)
{
    struct vm *vm = search->vm;
    if (class_field(vm, vm_find_class(vm, CONTAINERS), "ROOT_CONTAINER"))
        return follow(search, static_field(vm, CONTAINERS, "ROOT_CONTAINER"));
    return vm_find_class(vm, CONTAINERS "$RootContainer")
               ? follow(search, static_field(vm, CONTAINERS "$RootContainer", "INSTANCE"))
               : 0;
}

/* A container that lists no threads counts them, in a LongAdder. */
static bool counts_none(struct vm *vm, addr_t container)
{
    addr_t adder = object_reference(vm, container, "VTHREAD_COUNT");
    struct java_value base = object_field(vm, adder, "base"),
                      cells = object_field(vm, adder, "cells");
    return value_is_known(&base) && !base.bits && value_is_known(&cells) && !cells.bits;
}

static void add_registered(struct search *search)
{
    struct vm *vm = search->vm;
    addr_t root = root_container(search);
    if (class_field(vm, object_class(vm, root), "VTHREADS"))
        add_threads(search, object_field(vm, root, "VTHREADS"));
    else if (root && !counts_none(vm, root))
        warn_partial(search->warnings,
                     "this JVM keeps no list of the virtual threads that were started outside an "
                     "executor, so unmounted ones are missing; run it with "
                     "-Djdk.trackAllThreads=true");

    table_entry_list registry =
        read_set(search, static_field(vm, CONTAINERS, "CONTAINER_REGISTRY"));
    LIST_EACH (entry, &registry)
        add_container(search, follow(search, object_field(vm, entry->key, "referent")));
}

static int compare_ids(const void *left, const void *right)
{
    const struct found_thread *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static void search_all(struct vm *vm, address_list *objects, struct warnings *warnings)
{
    if (!vm_find_class(vm, VIRTUAL_THREAD) || !vm_find_class(vm, CONTAINERS))
        return;
    SCRATCH_ARENA(scratch);
    struct search search = {.vm = vm, .warnings = warnings, .scratch = &scratch};
    add_registered(&search);

    vm_thread_list platform = {0};
    vm->ops->stacks.threads(vm, &platform);
    LIST_EACH (thread, &platform)
        if (thread->object)
            add_scopes(&search, innermost_scope(&search, thread->object));
    for (size_t i = 0; i < search.found.count; i++) /* the list grows meanwhile */
        add_scopes(&search, search.found.items[i].scope);

    if (search.failed)
        warn_partial(warnings, "the JVM's lists of virtual threads could not be read whole, "
                               "so unmounted ones may be missing");
    if (search.found.count)
        qsort(search.found.items, search.found.count, sizeof *search.found.items, compare_ids);
    LIST_EACH (thread, &search.found)
        LIST_ADD(&vm->arena, objects, thread->object);
}

void find_virtual_threads(struct vm *vm, address_list *objects)
{
    search_all(vm, objects, vm->warnings);
}

const address_list *quietly_find_virtual_threads(struct vm *vm, bool *whole)
{
    struct found {
        address_list objects;
        bool whole;
    } *found = map_get(vm_cache(vm, &all_virtual_threads), 0);
    if (!found) {
        found = ARENA_NEW(&vm->arena, struct found);
        struct warnings quiet = {0};
        ON_OUT_OF_MEMORY(arena_clear, &quiet.arena);
        if (vm->ops->progress.may_have_virtual_threads(vm))
            search_all(vm, &found->objects, &quiet);
        found->whole = !quiet.partial;
        arena_clear(&quiet.arena);
        map_put(&vm->arena, vm_cache(vm, &all_virtual_threads), 0, found);
    }
    if (whole)
        *whole = found->whole;
    return &found->objects;
}
