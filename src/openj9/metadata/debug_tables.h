/* A method's line and variable tables. Each entry holds its differences from the one before. */
#pragma once

#include "base/cursor.h"
#include "java/model.h"

enum { MAX_LINE_ENTRY_SIZE = 5, MAX_VARIABLE_ENTRY_SIZE = 25 };

struct variable_entry {
    uint32_t slot, start_bci, length;
    size_t names; /* the position of self-relative pointers to its name and its descriptor */
};

/* Each turns an entry into the next. Start with a zeroed one. */
bool next_line_entry(struct cursor *table, struct java_line *entry);
bool next_variable_entry(struct cursor *table, struct variable_entry *entry);
