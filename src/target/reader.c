#include "target/reader.h"

#include "base/limits.h"
#include "base/text.h"
#include "target/redaction.h"

/* Divides the page size, so that a read never runs from a string into an absent page. */
enum { CHUNK_SIZE = 128 };

const char *read_c_string(struct reader *reader, struct arena *arena, addr_t address)
{
    struct text text = {.arena = arena};
    while (text.length < MAX_C_STRING) {
        char chunk[CHUNK_SIZE];
        addr_t next = address + text.length;
        size_t size = target_is_redacted(reader->target) ? 1 : CHUNK_SIZE - next % CHUNK_SIZE;
        if (!target_read(reader->target, next, chunk, size))
            break;
        size_t length = strnlen(chunk, size);
        text_add_bytes(&text, chunk, length);
        if (length < size)
            return text_string(&text);
    }
    reader_fail(reader, address);
    return "";
}
