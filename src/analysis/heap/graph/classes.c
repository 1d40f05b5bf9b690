/* What the graph knows of each class, and the references that the VM keeps outside objects. */
#include "analysis/heap/graph/graph.h"

#include "analysis/heap/class_names.h"
#include "analysis/heap/graph/folding.h"
#include "base/text.h"
#include "vm/members.h"

static bool is_reference_field(const struct java_field *field, const char *name)
{
    return equals(field->name, name) && equals(field->holder->name, "java.lang.ref.Reference");
}

static enum strength strength_of(const struct java_class *class)
{
    return class_extends(class, "java.lang.ref.SoftReference")    ? SOFT
           : class_extends(class, "java.lang.ref.FinalReference") ? FINAL
                                                                  : WEAK;
}

static void describe_fields(struct heap_graph *graph, struct graph_class *class)
{
    const struct member_fields *members = member_fields(graph->vm, class->java, REFERENCE_MEMBERS);
    if (!members->whole)
        warn_partial(graph->vm->warnings, "the fields of %s cannot be read, and are not followed",
                     class->java->name);
    LIST_EACH (field, &members->list) {
        if (!class->fields.count && is_reference_field(*field, "referent")) {
            class->strength = strength_of(class->java);
            LIST_ADD(&graph->arena, &class->fields, *field);
        }
    }
    /* The collector chains the references that it meets through `discovered`. */
    LIST_EACH (field, &members->list) {
        if (is_reference_field(*field, "referent") || is_reference_field(*field, "discovered"))
            continue;
        if (is_reference_field(*field, "next"))
            class->next_slot = (uint32_t) class->fields.count;
        LIST_ADD(&graph->arena, &class->fields, *field);
    }
    class->offsets = ARENA_ARRAY(&graph->arena, uint32_t, class->fields.count);
    for (size_t i = 0; i < class->fields.count; i++) {
        class->offsets[i] = class->fields.items[i]->offset;
        uint64_t end = (uint64_t) class->offsets[i] + graph->survey.plan.map.reference_size;
        class->read_bytes = (uint32_t)min_u64(max_u64(class->read_bytes, end), UINT32_MAX);
    }
}

static bool lives_for_ever(struct vm *vm, addr_t loader)
{
    const struct java_class *class = object_class(vm, loader);
    return !class || starts_with(class->name, "jdk.internal.loader.ClassLoaders$") ||
           starts_with(class->name, "sun.misc.Launcher$");
}

static void describe(struct heap_graph *graph, struct graph_class *class,
                     const struct java_class *java, const struct class_objects *objects)
{
    *class = (struct graph_class){.java = java,
                                  .loader_name = telling_loader(graph->vm, java),
                                  .mirror = objects->mirror,
                                  .loader = objects->loader,
                                  .has_elements = java->element_type == JAVA_REFERENCE,
                                  .can_unload = objects->mirror &&
                                                !lives_for_ever(graph->vm, objects->loader),
                                  .may_have_links = equals(java->name, "java.lang.Class") ||
                                                    class_extends(java, "java.lang.ClassLoader"),
                                  .is_collection = is_collection_class(java),
                                  .is_cell = is_cell_class(java)};
    if (!java->element_type)
        describe_fields(graph, class);
}

static struct links *links_at(struct heap_graph *graph, addr_t object)
{
    struct links *links = map_get(&graph->links, object);
    if (!links) {
        links = ARENA_NEW(&graph->arena, struct links);
        map_put(&graph->arena, &graph->links, object, links);
    }
    return links;
}

static void add_link(struct heap_graph *graph, struct links *links, struct link link)
{
    if (link.object)
        LIST_ADD(&graph->arena, &links->list, link);
}

static const struct graph_class *listed_class(const struct heap_graph *graph,
                                              const struct java_class *java)
{
    const struct object_shape *shape =
        java ? map_get(&graph->survey.plan.shapes.loaded, java->address) : NULL;
    return &graph->classes[shape ? shape->index + 1 : 0];
}

static void link_class(struct heap_graph *graph, const struct graph_class *class,
                       const struct class_objects *objects)
{
    struct vm *vm = graph->vm;
    if (!class->mirror)
        return;
    add_link(graph, class->can_unload ? links_at(graph, class->loader) : &graph->roots,
             (struct link){LINK_CLASS, class->mirror, .class = class->java});
    struct links *links = links_at(graph, class->mirror);
    links->mirrored = class->java;
    struct members statics = static_members(vm, &graph->arena, class->java, REFERENCE_MEMBERS);
    for (struct java_value value; next_member(vm, &statics, &value);) {
        if (value.status != VALUE_LIVE)
            warn_partial(vm->warnings, "some static fields cannot be read, and are not followed");
        add_link(graph, links,
                 (struct link){LINK_STATIC, value_reference(value),
                               .field = statics.fields->items[statics.next - 1]});
    }
    LIST_EACH (constant, &objects->constants)
        add_link(graph, links, (struct link){.kind = LINK_CONSTANT, .object = *constant});
    const struct graph_class *super = listed_class(graph, class->java->super);
    if (super->can_unload)
        add_link(graph, links, (struct link){.kind = LINK_SUPERCLASS, .object = super->mirror});
}

/* A class stays while one of its methods runs. */
static void link_running_classes(struct heap_graph *graph, const struct heap_roots *roots)
{
    bool *is_linked = ARENA_ARRAY(&graph->arena, bool, graph->class_count);
    LIST_EACH (thread, &roots->threads) {
        LIST_EACH (frame, &thread->frames) {
            const struct graph_class *class =
                listed_class(graph, frame->method ? frame->method->holder : NULL);
            if (!class->can_unload || is_linked[class - graph->classes])
                continue;
            is_linked[class - graph->classes] = true;
            struct heap_root *root = ARENA_NEW(&graph->arena, struct heap_root);
            *root = (struct heap_root){.kind = ROOT_FRAME,
                                       .thread = (uint32_t)(thread - roots->threads.items),
                                       .method = frame->method};
            add_link(graph, &graph->roots, (struct link){LINK_ROOT, class->mirror, .root = root});
        }
    }
}

/* Of several roots of one object, a path names the first. */
static void link_roots(struct heap_graph *graph, const struct heap_roots *roots)
{
    static const enum root_kind order[] = {ROOT_THREAD,    ROOT_JNI_GLOBAL, ROOT_FRAME,
                                           ROOT_JNI_LOCAL, ROOT_MONITOR,    ROOT_VM};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        if (order[i] == ROOT_FRAME)
            graph->lasting_roots = (uint32_t)graph->roots.list.count;
        LIST_EACH (root, &roots->roots)
            if (root->kind == order[i])
                add_link(graph, &graph->roots,
                         (struct link){LINK_ROOT, root->object, .root = root});
    }
    link_running_classes(graph, roots);
}

void graph_read_classes(struct heap_graph *graph)
{
    const struct heap_roots *roots = survey_roots(&graph->survey);
    const class_list *classes = vm_classes(graph->vm);
    graph->class_count = (uint32_t)classes->count + 1;
    graph->classes = ARENA_ARRAY(&graph->arena, struct graph_class, graph->class_count);
    for (size_t i = 0; i < classes->count; i++)
        describe(graph, &graph->classes[i + 1], classes->items[i], &roots->classes[i]);
    for (size_t i = 0; i < classes->count; i++)
        link_class(graph, &graph->classes[i + 1], &roots->classes[i]);
    graph->class_roots = (uint32_t)graph->roots.list.count;
    link_roots(graph, roots);
}

const struct links *node_links(const struct heap_graph *graph, node_t node)
{
    if (node == ROOT_NODE)
        return &graph->roots;
    return node_class(graph, node)->may_have_links
               ? map_get(&graph->links, node_address(graph, node))
               : NULL;
}

node_t node_field(const struct heap_graph *graph, node_t node, const char *name)
{
    const field_pointer_list *fields = &node_class(graph, node)->fields;
    for (size_t i = 0; i < fields->count; i++)
        if (equals(fields->items[i]->name, name))
            return all_slots(graph, node).next[i];
    return ROOT_NODE;
}
