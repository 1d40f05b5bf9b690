/* Constructs small core files in a temporary directory. */
#pragma once

#include "base/text.h"
#include "target/target.h"

#include <elf.h>

struct built_segment {
    addr_t start;
    uint64_t size;
    unsigned flags;    /* PF_R and the like */
    const void *bytes; /* the first `stored` of them */
    uint64_t stored;
    const char *path; /* of the mapped file, or NULL */
    uint64_t file_offset;
    bool note_only; /* as gcore records a mapping that it leaves out */
};

struct core_builder {
    struct arena arena;
    char *directory;
    Elf64_Ehdr header;
    struct text notes;
    LIST(struct built_segment) segments;
    struct search_paths paths;
    struct warnings warnings;
    struct error error;
    struct target *target;
};

/* For cmocka: the state is a builder whose core has no threads and no memory yet. */
int core_builder_setup(void **state);
int core_builder_teardown(void **state);

void core_add_note(struct core_builder *builder, unsigned type, const void *bytes, size_t size);
void core_add_thread(struct core_builder *builder, int tid, int signal, addr_t pc, addr_t sp);
void core_add_segment(struct core_builder *builder, struct built_segment segment);
struct text core_bytes(struct core_builder *builder);

/* Returns the path of the new file, which is in the builder's directory. */
const char *core_write_file(struct core_builder *builder, const char *name, const void *bytes,
                            size_t size);
/* Each closes the last target and forgets its warnings. NULL leaves the reason in `error`. */
struct target *core_open_path(struct core_builder *builder, const char *path);
struct target *core_open_without_last(struct core_builder *builder, size_t bytes);
bool core_warned(const struct core_builder *builder, const char *text);
