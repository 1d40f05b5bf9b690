/* Writes a redacted capture's memory. Its note's header comes last, when the size is known. */
#include "target/capture/notes.h"

enum { BUFFER_SIZE = 1 << 20 };

struct piece_writer {
    const struct new_file *file;
    const struct target *target;
    struct error *error;
    bool failed;
    struct text buffer;
    uint64_t offset; /* at which the buffer goes */
    addr_t end;      /* of the last piece */
    uint64_t count;
};

static void flush(struct piece_writer *out)
{
    out->failed = out->failed || !new_file_write(out->file, out->offset, text_string(&out->buffer),
                                                 out->buffer.length, out->error);
    out->offset += out->buffer.length;
    out->buffer.length = 0;
}

static void add_number(struct text *text, uint64_t number)
{
    for (; number >= LEB_MORE; number >>= LEB_DIGIT_BITS)
        text_add_char(text, (char)(number | LEB_MORE));
    text_add_char(text, (char)number);
}

static void add_pieces(void *context, struct range range)
{
    struct piece_writer *out = context;
    char bytes[TARGET_PAGE_SIZE];
    for (addr_t at = range.start; at < range.end;) {
        size_t size = target_copy(out->target, at, bytes, min_u64(range.end - at, sizeof bytes));
        if (!size) {
            at = target_gap_end(out->target, at);
            continue;
        }
        add_number(&out->buffer, at - out->end);
        add_number(&out->buffer, size);
        text_add_bytes(&out->buffer, bytes, size);
        out->end = at += size;
        out->count++;
        if (out->buffer.length >= BUFFER_SIZE)
            flush(out);
    }
}

static void add_start(struct piece_writer *out, uint64_t size)
{
    write_note_header(&out->buffer, CAPTURE_NOTE_OWNER, NOTE_PIECES, sizeof out->count + size);
    text_add_bytes(&out->buffer, (const char *)&out->count, sizeof out->count);
}

bool write_pieces(const struct new_file *file, uint64_t offset, const struct target *target,
                  const struct byte_set *bytes, uint64_t *size, struct error *error)
{
    SCRATCH_ARENA(scratch);
    struct piece_writer out = {file, target, error, .buffer.arena = &scratch, .offset = offset};
    add_start(&out, 0);
    uint64_t first = offset + out.buffer.length;
    byte_set_visit(bytes, add_pieces, &out);
    uint64_t pieces_size = out.offset + out.buffer.length - first;
    while ((out.offset + out.buffer.length) % WORD_SIZE)
        text_add_char(&out.buffer, '\0');
    flush(&out);
    *size = align_up(first + pieces_size - offset, sizeof(Elf64_Word));

    out.offset = offset;
    add_start(&out, pieces_size);
    flush(&out);
    return !out.failed;
}
