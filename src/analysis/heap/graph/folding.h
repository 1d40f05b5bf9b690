/* Tells a collection's insides from its contents. It goes by names, and changes only what is shown.
 */
#pragma once

#include "analysis/heap/graph/graph.h"

bool is_collection_class(const struct java_class *class);
bool is_cell_class(const struct java_class *class);

/*
 * Whether an object of class `to` is part of the collection `owner`, given that one of class `from`
 * is. `owner` and the field between the two may be NULL.
 */
bool is_inside(const struct graph_class *owner, const struct graph_class *from,
               const struct java_field *field, const struct graph_class *to);
