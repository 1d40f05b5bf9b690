/* Stacks merged from their outermost frames on, as a flame graph that hangs from the top. */
#pragma once

#include "base/map.h"
#include "page/page.h"

struct flame_frame {
    const char *class_name; /* NULL unless it is a Java method */
    const char *name;
};

struct flame_node {
    struct flame_frame frame;
    size_t weight;
    LIST(struct flame_node *) callees;
};

/* Start with `struct flame flame = {.arena = arena}`. */
struct flame {
    struct arena *arena;
    struct flame_node root;
    struct map nodes;
    bool has_cut_stacks;
};

/* `frames` has the outermost first. Their names outlive the flame. */
void flame_add(struct flame *flame, struct flame_frame *frames, size_t count, size_t weight);
/* Fills the section. `unit` is what a weight counts, in the plural. */
void flame_draw(struct page *page, struct flame *flame, const char *unit);
