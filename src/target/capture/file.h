/* Reads and writes captures: cores that hold chosen parts of memory, and notes of our own. */
#pragma once

#include "base/byte_set.h"
#include "base/cursor.h"
#include "base/new_file.h"
#include "base/progress.h"
#include "target/capture/format.h"
#include "target/footprint.h"
#include "target/redaction.h"

struct capture_summary {
    struct capture_record record;
    uint64_t size; /* of the file */
};

/* One of a module's tables, as it lies in the file. All zero when there is none. */
struct captured_table {
    bool whole;
    const void *rows;
    size_t count;
    const char *strings; /* the last is terminated */
    size_t strings_size;
};

struct captured_table target_captured_table(const struct target *target, addr_t module_start,
                                            enum capture_note type);

struct capture_writer;

/*
 * Begins a capture of the target's threads and mappings, and of what can be read of the ranges,
 * which have been joined. The writer lives in the arena.
 */
struct capture_writer *capture_begin(struct target *target, struct arena *arena,
                                     const struct new_file *file, struct capture_record record,
                                     const range_list *ranges);
/*
 * The same for a redacted one, which has those bytes of the target, and tells of the process only
 * what the facts do. There is no memory left to copy. NULL is failure.
 */
struct capture_writer *capture_begin_redacted(const struct target *target, struct arena *arena,
                                              const struct new_file *file,
                                              struct capture_record record,
                                              const struct target_facts *facts,
                                              const struct byte_set *bytes, struct error *error);
uint64_t capture_memory_size(const struct capture_writer *writer);
/*
 * Copies that memory. A live target may run on afterwards. Given a zeroed buffer of that size to
 * hold it in, the file is not touched yet, so a slow disk cannot make the pause longer.
 */
bool capture_copy_memory(struct capture_writer *writer, uint8_t *held,
                         struct progress_sink progress, struct error *error);
/* Writes what was held. Another thread may add tables meanwhile. */
bool capture_write_held(const struct capture_writer *writer, struct error *error);
/* The table is not copied. */
void capture_add_table(struct capture_writer *writer, addr_t module_start, enum capture_note type,
                       struct captured_table table);
/* Writes the rest, and sets the file's size. */
bool capture_finish(struct capture_writer *writer, uint64_t *size, struct error *error);
