/* The notes of a capture. Private to this layer. */
#pragma once

#include "base/text.h"
#include "target/capture/file.h"
#include "target/core/core.h"

/* What describes the process: our first note, the standard ones, the threads and the mappings. */
void write_process_notes(struct text *notes, const struct target *target,
                         struct capture_record record);
/* Ours alone, since other tools would take a register that is left out for zero. */
void write_redacted_notes(struct text *notes, const struct target *target,
                          struct capture_record record, const struct target_facts *facts);
/* Writes the note of those bytes at that offset, and sets the size that it has there. */
bool write_pieces(const struct new_file *file, uint64_t offset, const struct target *target,
                  const struct byte_set *bytes, uint64_t *size, struct error *error);
/* What precedes the `size` bytes of a note's contents. */
void write_note_header(struct text *notes, const char *owner, uint32_t type, size_t size);

static inline size_t table_row_size(enum capture_note type)
{
    return type == NOTE_LINES   ? sizeof(struct line_row)
           : type == NOTE_SITES ? sizeof(uint64_t)
                                : sizeof(Elf64_Sym);
}

static inline uint32_t segment_flags(const struct mapping *mapping)
{
    return (mapping->readable ? PF_R : 0) | (mapping->writable ? PF_W : 0) |
           (mapping->executable ? PF_X : 0);
}

/* Takes one of our notes from a core that is being opened. */
void capture_read_note(struct core *core, unsigned type, struct cursor *note);
/* Takes a loadable segment of a core whose first note was ours. */
void capture_add_segment(struct core *core, addr_t start, struct stored_bytes stored);
/* Makes a capture of the core, once all of its segments have been read. */
bool capture_adopt(struct core *core, struct error *error);
