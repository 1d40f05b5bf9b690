/* A sparse file with no name, which goes when its last descriptor and mapping do. */
#pragma once

#include "target/files/local_file.h"

struct scratch_file {
    const char *directory;
    int descriptor;
    uint64_t size;
};

/* On failure of any of these, errno says why. */
bool scratch_file_open(struct scratch_file *file);
bool scratch_file_append(struct scratch_file *file, const uint8_t *bytes, size_t size);
/* Sets the bytes and the size of `mapped`, which outlasts the descriptor. */
bool scratch_file_map(const struct scratch_file *file, struct local_file *mapped);
void scratch_file_close(struct scratch_file *file);
