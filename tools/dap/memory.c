/* Raw memory, and the instructions in it. */
#include "dap/server.h"

enum { MAX_BYTES = 1 << 20, MAX_INSTRUCTIONS = 10000, PAGE_BYTES = 4096 };

static jvmscope_address address_argument(struct request *request)
{
    const char *text = text_argument(request, "memoryReference");
    int64_t offset = number_argument(request, "offset", INT64_MIN, INT64_MAX, 0);
    jvmscope_address address = 0;
    if (require(request, "memoryReference") && !parse_address(text, &address))
        refuse(request, formatted("\"memoryReference\" must be an address, such as 0x7f00"));
    if (__builtin_add_overflow(address, offset, &address))
        refuse(request, formatted("\"offset\" leads out of the address space"));
    return address;
}

static json_t *base64(const uint8_t *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    OWNED_TEXT text = checked(calloc(size / 3 + 2, 4));
    char *next = text;
    for (size_t i = 0; i < size; i += 3) {
        uint32_t group = 0;
        for (size_t j = i; j < i + 3; j++)
            group = group << 8 | (j < size ? bytes[j] : 0);
        for (size_t j = 0; j < 4; j++)
            *next++ = i + j <= size ? digits[group >> (18 - 6 * j) & 63] : '=';
    }
    return json_text(text);
}

/* How many of the bytes come before the next readable one. */
static size_t unreadable_bytes(jvmscope_session *session, jvmscope_address address, size_t count)
{
    size_t skipped = 0;
    while (skipped < count) {
        uint8_t byte;
        size_t size = 1;
        if (jvmscope_read_memory(session, address + skipped, &byte, &size, NULL) && size)
            return skipped;
        skipped += PAGE_BYTES - (address + skipped) % PAGE_BYTES;
    }
    return count;
}

void on_read_memory(struct request *request)
{
    jvmscope_session *session = request->server->session;
    jvmscope_address address = address_argument(request);
    size_t count = number_argument(request, "count", 0, MAX_BYTES, 0), size = count;
    if (!require(request, "count"))
        return;
    uint8_t *bytes = checked(malloc(count + 1));
    jvmscope_error error;
    if (jvmscope_read_memory(session, address, bytes, &size, &error)) {
        put(request->body, "address", json_address(address));
        put(request->body, "data", base64(bytes, size));
        if (size < count)
            put_number(request->body, "unreadableBytes",
                       (int64_t)unreadable_bytes(session, address + size, count - size));
    } else {
        refuse_for(request, &error);
    }
    free(bytes);
}

static json_t *hexadecimal(const uint8_t *bytes, size_t length)
{
    OWNED_TEXT text = checked(calloc(length + 1, sizeof " ff"));
    char *next = text;
    for (size_t i = 0; i < length; i++)
        next += sprintf(next, i ? " %02x" : "%02x", bytes[i]);
    return json_text(text);
}

static json_t *instruction_row(const struct jvmscope_listing *listing, size_t index)
{
    const struct jvmscope_instruction *line = listing->items[index];
    OWNED_TEXT text = formatted("%s%s%s%s", line->text, line->comment ? "  ; " : "",
                                line->comment ?: "", line->unproven ? "  (may be data)" : "");
    json_t *row =
        json_pack("{sososo}", "address", json_address(line->address), "instruction",
                  json_text(text), "instructionBytes", hexadecimal(line->bytes, line->length));
    put_text(row, "symbol", index ? line->label : listing->name);
    return row;
}

/* The client must get as many rows as it asked for. A row outside the function covers one byte. */
static json_t *filler_row(jvmscope_address address)
{
    return json_pack("{sossss}", "address", json_address(address), "instruction", "??",
                     "presentationHint", "invalid");
}

static json_t *row_at(const struct jvmscope_listing *listing, int64_t index)
{
    const struct jvmscope_instruction *last = listing->items[listing->count - 1];
    if (index < 0)
        return filler_row(listing->items[0]->address + index);
    if ((size_t)index >= listing->count)
        return filler_row(last->address + last->length + (index - listing->count));
    return instruction_row(listing, index);
}

void on_disassemble(struct request *request)
{
    jvmscope_address address = address_argument(request);
    int64_t first = number_argument(request, "instructionOffset", INT32_MIN, INT32_MAX, 0);
    int64_t count = number_argument(request, "instructionCount", 0, MAX_INSTRUCTIONS, 0);
    if (!require(request, "instructionCount"))
        return;
    jvmscope_error error;
    const jvmscope_code *code =
        jvmscope_read_code_at(request->server->session, address, NULL, &error);
    if (!code) {
        refuse_for(request, &error);
        return;
    }
    const struct jvmscope_listing *listing = jvmscope_code_listing(code, 0);
    size_t current = 0;
    while (current < listing->count && !listing->items[current]->current)
        current++;
    if (current == listing->count) {
        refuse(request, formatted("no instruction can be read at that address"));
        return;
    }
    json_t *rows = json_array();
    for (int64_t i = 0; i < count; i++)
        json_array_append_new(rows, row_at(listing, (int64_t)current + first + i));
    put(request->body, "instructions", rows);
}
