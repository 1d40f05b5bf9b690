/* A path in a programmer's words: collections folded, lists counted, and roots named. */
#include "analysis/heap/graph/folding.h"
#include "analysis/heap/graph/paths.h"
#include "analysis/values/values.h"
#include "base/text.h"

enum { STEPS_AT_EACH_END = 24, KEY_CHARACTERS = 40, NAMED_STEPS = 6 };

struct hop {
    node_t from, to;
    uint64_t slot, repeats;
    struct slot_role role;
    const struct graph_class *owner; /* of the insides that were folded just before it; or NULL */
    uint64_t folded;                 /* how many */
};

struct route {
    struct hop first[STEPS_AT_EACH_END], last[STEPS_AT_EACH_END]; /* the last are a ring */
    uint64_t count;
};

static struct hop *hop_at(struct route *route, uint64_t index)
{
    return index < STEPS_AT_EACH_END ? &route->first[index]
                                     : &route->last[index % STEPS_AT_EACH_END];
}

static bool find_hop(const struct heap_graph *graph, node_t from, node_t to, struct hop *hop)
{
    struct slots slots = strong_slots(graph, from);
    while (slots.next < slots.end && *slots.next != to)
        slots.next++;
    uint64_t slot = (uint64_t)(slots.next - all_slots(graph, from).next);
    *hop =
        (struct hop){from, to, slot, .role = slot_role(graph, from, node_links(graph, from), slot)};
    return slots.next < slots.end;
}

static void add_hop(const struct heap_graph *graph, struct route *route, struct hop hop)
{
    struct hop *last = route->count ? hop_at(route, route->count - 1) : NULL;
    if (last && hop.role.field && hop.role.field == last->role.field && !hop.folded &&
        !last->folded && node_class(graph, hop.to) == node_class(graph, last->to)) {
        last->to = hop.to;
        last->repeats++;
    } else {
        *hop_at(route, route->count++) = hop;
    }
}

static void fold(const struct heap_graph *graph, const node_t *nodes, uint64_t count,
                 struct route *route)
{
    const struct graph_class *owner = NULL;
    uint64_t folded = 0;
    for (uint64_t i = 0; i < count; i++) {
        struct hop hop;
        find_hop(graph, i ? nodes[i - 1] : ROOT_NODE, nodes[i], &hop);
        const struct graph_class *class = node_class(graph, hop.to);
        if (i + 1 < count && is_inside(owner, node_class(graph, hop.from), hop.role.field, class)) {
            folded++;
            continue;
        }
        hop.owner = folded ? owner : NULL;
        hop.folded = folded;
        add_hop(graph, route, hop);
        owner = class->is_collection ? class : NULL;
        folded = 0;
    }
}

struct step step_at(const struct heap_graph *graph, node_t node)
{
    const struct graph_class *class = node_class(graph, node);
    const struct links *links = node_links(graph, node);
    return (struct step){
        .address = node_address(graph, node),
        .class_name = class->java ? class->java->name : "(not loaded)",
        .loader = class->loader_name,
        .detail = links && links->mirrored
                      ? arena_format(&graph->vm->arena, "class %s", links->mirrored->name)
                      : NULL};
}

/* The static field that has it, or NULL. */
static const struct java_field *static_holder(const struct heap_graph *graph, node_t node)
{
    addr_t address = node_address(graph, node);
    for (uint32_t i = 1; i < graph->class_count; i++) {
        const struct links *links = map_get(&graph->links, graph->classes[i].mirror);
        for (size_t j = 0; links && j < links->list.count; j++)
            if (links->list.items[j].kind == LINK_STATIC && links->list.items[j].object == address)
                return links->list.items[j].field;
    }
    return NULL;
}

/* Clojure keeps its namespaces and their variables in maps, by symbols. */
static const char *value_text(struct vm *vm, struct step step)
{
    if (equals(step.class_name, "clojure.lang.Symbol"))
        return object_text(vm, object_reference(vm, step.address, "name"), KEY_CHARACTERS);
    return show_value_within(vm, NULL, live_reference(step.address),
                             (struct show_limits){.characters = KEY_CHARACTERS})
        .text;
}

static const char *key_text(const struct heap_graph *graph, node_t key)
{
    struct vm *vm = graph->vm;
    const struct java_field *field =
        class_extends(node_class(graph, key)->java, "java.lang.ThreadLocal")
            ? static_holder(graph, key)
            : NULL;
    if (field)
        return arena_format(&vm->arena, "%s.%s", field->holder->name, field->name);
    struct step step = step_at(graph, key);
    const char *text = graph->target_runs || vm->withholds_data ? NULL : value_text(vm, step);
    return text ?: arena_format(&vm->arena, "%s@" ADDR_FORMAT, step.class_name, step.address);
}

/* Only in these is an element's place in the array its place in the list. */
static bool keeps_indexes(const struct java_class *class)
{
    return class_extends(class, "java.util.ArrayList") ||
           class_extends(class, "java.util.Vector") ||
           class_extends(class, "java.util.concurrent.CopyOnWriteArrayList");
}

/* In these, each value follows its key in an array. */
static bool has_pairs(const struct java_class *class)
{
    return equals(class->name, "clojure.lang.PersistentHashMap") ||
           equals(class->name, "clojure.lang.PersistentArrayMap");
}

static const char *folded_via(const struct heap_graph *graph, const struct hop *hop)
{
    struct arena *arena = &graph->vm->arena;
    if (hop->role.is_element && hop->folded == 1 && keeps_indexes(hop->owner->java))
        return arena_format(arena, "[%" PRIu64 "]", hop->slot);
    if (hop->role.is_element && has_pairs(hop->owner->java)) {
        node_t key = hop->slot % 2 ? all_slots(graph, hop->from).next[hop->slot - 1] : ROOT_NODE;
        if (key >= FIRST_OBJECT_NODE && node_class(graph, key)->java)
            return arena_format(arena, "[%s]", key_text(graph, key));
    }
    const char *field = hop->role.field ? hop->role.field->name : "";
    node_t key = node_field(graph, hop->from, "key") ?: node_field(graph, hop->from, "referent");
    if (key >= FIRST_OBJECT_NODE && (equals(field, "value") || equals(field, "val")))
        return arena_format(arena, "[%s]", key_text(graph, key));
    return equals(field, "key") && !class_extends(hop->owner->java, "java.util.AbstractSet")
               ? "<key>"
               : "[*]";
}

static const char *via_of(const struct heap_graph *graph, const struct hop *hop)
{
    struct arena *arena = &graph->vm->arena;
    const struct link *link = hop->role.link;
    if (hop->folded && (hop->role.field || hop->role.is_element))
        return folded_via(graph, hop);
    if (hop->role.field)
        return hop->role.field->name;
    if (hop->role.is_element)
        return arena_format(arena, "[%" PRIu64 "]", hop->slot);
    if (link && link->kind == LINK_STATIC)
        return arena_format(arena, "static %s.%s", link->field->holder->name, link->field->name);
    return !link                           ? "<class>"
           : link->kind == LINK_CONSTANT   ? "<constant>"
           : link->kind == LINK_SUPERCLASS ? "<superclass>"
                                           : "<loaded>";
}

const char *via_between(const struct heap_graph *graph, node_t from, node_t to)
{
    struct hop hop;
    return find_hop(graph, from, to, &hop) ? via_of(graph, &hop) : NULL;
}

static void name_root(const struct heap_graph *graph, const struct link *link, struct path *path)
{
    static const struct {
        const char *kind, *words;
    } names[] = {[ROOT_THREAD] = {"thread", "thread"},
                 [ROOT_FRAME] = {"frame", "a reference"},
                 [ROOT_JNI_LOCAL] = {"jni-local", "a JNI local reference"},
                 [ROOT_JNI_GLOBAL] = {"jni-global", "a JNI global reference"},
                 [ROOT_MONITOR] = {"monitor", "a monitor"},
                 [ROOT_VM] = {"vm", "a reference of the JVM's own"}};
    struct text text = {.arena = &graph->vm->arena};
    if (link->kind == LINK_CLASS) {
        path->root_kind = "class";
        path->root = arena_format(text.arena, "class %s", link->class->name);
        return;
    }
    const struct heap_root *root = link->root;
    text_format(&text, "%s%s", root->local ? "local " : "", root->local ?: names[root->kind].words);
    if (root->method)
        text_format(&text, " in %s.%s", root->method->holder->name, root->method->name);
    if (root->thread != NO_INDEX)
        text_format(&text, "%s \"%s\"", root->kind == ROOT_THREAD ? "" : " of thread",
                    graph->survey.roots->threads.items[root->thread].name);
    path->root_kind = names[root->kind].kind;
    path->root = text_string(&text);
}

static const char *expression_of(struct arena *arena, const struct path *path)
{
    size_t first = 0;
    for (size_t i = 1; i < path->steps.count; i++)
        first = starts_with(path->steps.items[i].via, "static ") ? i : first;
    bool is_static = first || equals(path->root_kind, "static");
    struct text text = {.arena = arena};
    text_add(&text, first ? path->steps.items[first].via : path->root);
    for (size_t i = first + 1; i < path->steps.count; i++) {
        const struct step *step = &path->steps.items[i];
        if (i > first + NAMED_STEPS || step->repeats) {
            text_add(&text, "...");
            break;
        }
        bool is_bare = *step->via == '[';
        text_add(&text, !is_static && i == 1 ? " -> " : is_bare ? "" : ".");
        text_add(&text, step->via);
    }
    return text_string(&text);
}

static struct path word_route(const struct heap_graph *graph, struct route *route)
{
    struct arena *arena = &graph->vm->arena;
    struct path path = {.count = 1};
    name_root(graph, &graph->roots.list.items[route->first[0].slot], &path);
    const struct link *second = route->count > 1 ? route->first[1].role.link : NULL;
    uint64_t first = second && second->kind == LINK_STATIC && equals(path.root_kind, "class");
    if (first) {
        path.root_kind = "static";
        path.root = via_of(graph, &route->first[1]);
    }
    for (uint64_t i = first; i < route->count; i++) {
        uint64_t omitted =
            i == STEPS_AT_EACH_END && route->count > 2 * i ? route->count - 2 * i : 0;
        i += omitted;
        const struct hop *hop = hop_at(route, i);
        struct step step = step_at(graph, hop->to);
        step.via = i == first ? NULL : via_of(graph, hop);
        step.repeats = hop->repeats;
        step.omitted = omitted;
        LIST_ADD(arena, &path.steps, step);
    }
    path.name = expression_of(arena, &path);
    return path;
}

struct path describe_path(const struct path_search *search, node_t last, node_t beyond)
{
    struct heap_graph *graph = search->graph;
    uint64_t length = 0;
    for (node_t node = last; node != ROOT_NODE; node = node_before(search, node))
        length++;
    node_t *nodes = STORED_ARRAY(&graph->storage, node_t, length + 1);
    nodes[length] = beyond;
    uint64_t index = length;
    for (node_t node = last; node != ROOT_NODE; node = node_before(search, node))
        nodes[--index] = node;
    struct route route = {0};
    fold(graph, nodes, length + (beyond != ROOT_NODE), &route);
    storage_release(&graph->storage, nodes);
    return word_route(graph, &route);
}
