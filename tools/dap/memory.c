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

/*
 * Editors place instructions by address, which bytecode lacks. So each interpreted frame gets a
 * range that no process can map: this tag, the frame's id, and the bytecode index.
 */
enum { BYTECODE_TAG = 0xbc, TAG_SHIFT = 56, BCI_BITS = 16 };

jvmscope_address code_reference(const jvmscope_frame *frame, json_int_t id)
{
    int bci = jvmscope_frame_bci(frame);
    if (jvmscope_frame_kind(frame) != JVMSCOPE_FRAME_INTERPRETED || bci < 0 || bci >> BCI_BITS)
        return jvmscope_frame_pc(frame);
    return (uint64_t)BYTECODE_TAG << TAG_SHIFT | (uint64_t)id << BCI_BITS | (uint64_t)bci;
}

static const jvmscope_code *read_code(struct request *request, jvmscope_address address)
{
    jvmscope_error error;
    const jvmscope_code *code;
    if (address >> TAG_SHIFT == BYTECODE_TAG) {
        uint64_t id = (address ^ (uint64_t)BYTECODE_TAG << TAG_SHIFT) >> BCI_BITS;
        const struct handle *handle = find_handle(request->server, (json_int_t)id);
        if (!handle || !handle->frame) {
            refuse(request, formatted("that bytecode is unknown, or from an earlier snapshot"));
            return NULL;
        }
        struct jvmscope_code_options options = {.size = sizeof options, .bytecode = true};
        code = jvmscope_read_frame_code(handle->frame, 1 << BCI_BITS, &options, &error);
    } else {
        code = jvmscope_read_code_at(request->server->session, address, NULL, &error);
    }
    if (!code)
        refuse_for(request, &error);
    return code;
}

static json_t *instruction_row(const struct jvmscope_listing *listing, size_t index,
                               jvmscope_address base)
{
    const struct jvmscope_instruction *line = listing->items[index];
    OWNED_TEXT bci = listing->bytecode
                         ? formatted("%s%d: ", line->current ? "=> " : "", (int)line->address)
                         : NULL;
    OWNED_TEXT text = formatted("%s%s%s%s%s", bci ?: "", line->text, line->comment ? "  ; " : "",
                                line->comment ?: "", line->unproven ? "  (may be data)" : "");
    json_t *row =
        json_pack("{sososo}", "address", json_address(base + line->address), "instruction",
                  json_text(text), "instructionBytes", hexadecimal(line->bytes, line->length));
    put_text(row, "symbol", index ? line->label : listing->name);
    return row;
}

/*
 * The client must get as many rows as it asked for. VS Code drops those at -1; at any other address
 * they would replace the rows that it has of a neighbouring function.
 */
static json_t *filler_row(void)
{
    return json_pack("{ssssss}", "address", "-1", "instruction", "??", "presentationHint",
                     "invalid");
}

static bool holds(const struct jvmscope_instruction *line, jvmscope_address address)
{
    return address - line->address < line->length;
}

void on_disassemble(struct request *request)
{
    jvmscope_address address = address_argument(request);
    int64_t first = number_argument(request, "instructionOffset", INT32_MIN, INT32_MAX, 0);
    int64_t count = number_argument(request, "instructionCount", 0, MAX_INSTRUCTIONS, 0);
    const jvmscope_code *code =
        require(request, "instructionCount") ? read_code(request, address) : NULL;
    if (!code)
        return;
    const struct jvmscope_listing *listing = jvmscope_code_listing(code, 0);
    int64_t size = listing ? (int64_t)listing->count : 0, asked = 0;
    jvmscope_address base = listing && listing->bytecode ? address >> BCI_BITS << BCI_BITS : 0;
    while (asked < size &&
           !(base ? holds(listing->items[asked], address - base) : listing->items[asked]->current))
        asked++;
    if (asked == size) {
        refuse(request, formatted("no instruction can be read at that address"));
        return;
    }
    json_t *rows = json_array();
    for (int64_t i = asked + first; i < asked + first + count; i++)
        json_array_append_new(rows, i >= 0 && i < size ? instruction_row(listing, (size_t)i, base)
                                                       : filler_row());
    put(request->body, "instructions", rows);
}
