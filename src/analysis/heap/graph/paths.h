/* The shortest strong paths from the roots, and how they are shown. Results are in the VM's arena.
 */
#pragma once

#include "analysis/heap/graph/graph.h"

/* A search by breadth, which goes only as far as it is asked to. */
struct path_search {
    struct heap_graph *graph;
    node_t *reached_from; /* one more than the node before; 0 until it is seen */
    node_t *queue;
    uint64_t next, end;
    node_t shunned; /* no path goes on from it */
    bool has_all_roots;
};

/*
 * A frame's roots count only for what nothing lasting holds. The thread that runs out of memory is
 * often inside the very collection that leaks, and its locals would hide who has that.
 */
struct path_search path_search_open(struct heap_graph *graph);
void path_search_close(const struct path_search *search);
bool path_search_reaches(struct path_search *search, node_t node);
/* Afterwards the queue has all that is reachable, the nearest first. */
void path_search_finish(struct path_search *search);

static inline node_t node_before(const struct path_search *search, node_t node)
{
    return search->reached_from[node] - 1;
}

struct step {
    addr_t address;
    const char *class_name, *loader;
    const char *detail; /* "class pkg.Name" for a Class; or NULL */
    const char *via;    /* NULL in the first step */
    uint64_t repeats;   /* how many more times it follows the same field to the same class */
    uint64_t omitted;   /* steps before it, in a very long path */
};

struct path {
    const char *root_kind, *root;
    const char *name; /* as an expression, from the last static field or else the root */
    LIST(struct step) steps;
    uint64_t count; /* of the objects that have a path like it */
};

typedef LIST(struct path) path_list;

/* The node alone. */
struct step step_at(const struct heap_graph *graph, node_t node);
/* How one node refers to another; NULL if it does not. */
const char *via_between(const struct heap_graph *graph, node_t from, node_t to);
/* The path to `last`, which the search has reached, and on to `beyond` unless that is the root. */
struct path describe_path(const struct path_search *search, node_t last, node_t beyond);

/* One through each object that refers to it, the shortest first. */
path_list paths_to(struct heap_graph *graph, node_t node, size_t limit);

struct merged_paths {
    path_list paths;       /* the commonest first, each by its shortest */
    uint64_t count, kinds; /* of reachable objects, and of paths, whatever the limit */
};

/* Groups the objects that have their bit set by the fields and classes along their paths. */
struct merged_paths merge_paths(struct path_search *search, const uint64_t *wanted, size_t limit);

/* What a slot is. Without a field or a link, it is an element or the object's class. */
struct slot_role {
    const struct java_field *field;
    const struct link *link;
    bool is_element;
};

/* `links` are the node's. */
struct slot_role slot_role(const struct heap_graph *graph, node_t node, const struct links *links,
                           uint64_t index);
