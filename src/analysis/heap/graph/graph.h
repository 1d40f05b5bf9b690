/*
 * The heap as a graph. Once it is read, nothing that uses it needs the target.
 *
 * A node has a slot for each reference, null or not, so that a slot's position names it: first the
 * fields or elements, then the class if that can be unloaded, then the node's links.
 */
#pragma once

#include "analysis/heap/graph/numbering.h"
#include "analysis/heap/graph/storage.h"
#include "analysis/heap/survey.h"
#include "vm/objects.h"

enum strength { STRONG, SOFT, WEAK, FINAL };

struct graph_class {
    const struct java_class *java; /* NULL for a node that is no object of the program */
    const char *loader_name;       /* only if another class has the same name */
    addr_t mirror, loader;
    node_t mirror_node;
    field_pointer_list fields; /* its references; a Reference's referent is the first */
    uint32_t *offsets;         /* of those */
    uint32_t read_bytes;       /* of an instance, to cover them */
    uint32_t next_slot;        /* of a FinalReference's `next` */
    enum strength strength;    /* of the first field */
    bool has_elements : 1;     /* that are references */
    bool can_unload : 1;
    bool may_have_links : 1;
    bool is_collection : 1;
    bool is_cell : 1; /* such as an entry of a map, or a node of a list */
};

/* A reference that is in no field and no element. */
struct link {
    enum { LINK_ROOT, LINK_CLASS, LINK_STATIC, LINK_CONSTANT, LINK_SUPERCLASS } kind;
    addr_t object;
    union {
        const struct heap_root *root;
        const struct java_class *class;
        const struct java_field *field;
    };
};

/* Those of the root, of a class's object, or of a loader. */
struct links {
    const struct java_class *mirrored; /* or NULL */
    LIST(struct link) list;
};

enum { SLOT_BITS = 35, SIZE_BITS = 5, SIZE_IN_SLOT = (1 << SIZE_BITS) - 1 };

struct node {
    uint64_t first_slot : SLOT_BITS; /* they end where the next node's begin */
    uint64_t class : 23;
    uint64_t words : SIZE_BITS; /* or SIZE_IN_SLOT: then the size comes before the slots */
    uint64_t first_is_weak : 1;
};

struct heap_graph {
    struct vm *vm;
    struct survey survey;
    struct arena arena;
    struct storage storage;
    struct numbering numbering;
    struct graph_class *classes; /* an empty one, and then those of vm_classes */
    uint32_t class_count;
    struct links roots;
    /* The roots begin with the classes, and then the others that outlast a method's call. */
    uint32_t class_roots, lasting_roots;
    struct map links;   /* by address */
    struct node *nodes; /* with one more, that ends the last one's slots */
    node_t *slots;
    uint64_t node_count, slot_count;
    bool target_runs; /* so its objects can be read no more */
};

struct graph_request {
    struct progress_sink progress;
    /* Is called once all is copied, and gives whether the target now runs. Optional. */
    bool (*release)(void *context);
    void *context;
};

/* The graph stays where it is until it is closed, which it needs after a failure too. */
bool graph_read(struct heap_graph *graph, struct vm *vm, struct graph_request request,
                struct error *error);
void graph_close(struct heap_graph *graph);
/* The part of graph_read that fills in the classes and the links. */
void graph_read_classes(struct heap_graph *graph);
/* Warns that a reachable reference leads to no object, unless something explains that. */
void graph_report_lost(const struct heap_graph *graph);

static inline const struct graph_class *node_class(const struct heap_graph *graph, node_t node)
{
    return &graph->classes[graph->nodes[node].class];
}

static inline addr_t node_address(const struct heap_graph *graph, node_t node)
{
    return numbered_address(&graph->numbering, node);
}

static inline uint64_t node_bytes(const struct heap_graph *graph, node_t node)
{
    struct node record = graph->nodes[node];
    uint64_t words = record.words == SIZE_IN_SLOT ? graph->slots[record.first_slot] : record.words;
    return words * WORD_SIZE;
}

struct slots {
    const node_t *next, *end;
};

static inline struct slots all_slots(const struct heap_graph *graph, node_t node)
{
    const struct node *record = &graph->nodes[node];
    return (struct slots){graph->slots + record->first_slot + (record->words == SIZE_IN_SLOT),
                          graph->slots + record[1].first_slot};
}

static inline struct slots strong_slots(const struct heap_graph *graph, node_t node)
{
    struct slots slots = all_slots(graph, node);
    slots.next += graph->nodes[node].first_is_weak;
    return slots;
}

/* NULL for a node that has none. */
const struct links *node_links(const struct heap_graph *graph, node_t node);
/* What the nearest field of that name refers to; ROOT_NODE for null, and without such a field. */
node_t node_field(const struct heap_graph *graph, node_t node, const char *name);
