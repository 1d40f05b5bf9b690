/* An output file of mode 0600 that gets its name only once it is whole. */
#pragma once

#include "base/error.h"

struct new_file {
    int descriptor;
    const char *path;
    bool overwrite;
    char *temporary_path; /* only on a file system that has no unnamed files */
};

/* Fails at once if the path is taken and `overwrite` is not set. The path outlives the file. */
bool new_file_open(struct new_file *file, const char *path, bool overwrite, struct error *error);
/* One that stays in memory, and is never kept. Messages call it by that name. */
bool new_file_in_memory(struct new_file *file, const char *name, struct error *error);
/* A path by which it can be read while it is open. */
const char *new_file_own_path(const struct new_file *file, struct arena *arena);
/* Several threads may write at once. */
bool new_file_write(const struct new_file *file, uint64_t offset, const void *bytes, size_t size,
                    struct error *error);
/* The same, but pages of zeros become holes. */
bool new_file_write_sparse(const struct new_file *file, uint64_t offset, const void *bytes,
                           size_t size, struct error *error);
/* Each of these closes the file. One that is not kept leaves nothing behind. */
bool new_file_keep(struct new_file *file, struct error *error);
void new_file_discard(struct new_file *file);
