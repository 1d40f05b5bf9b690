#include "dap/wire.h"

#include <ctype.h>
#include <inttypes.h>

enum { MAX_MESSAGE = 1 << 20, MAX_HEADER = 4096 };

static const char length_field[] = "content-length:";

static bool skip_past_length_field(FILE *in)
{
    size_t matched = 0;
    for (int byte; length_field[matched] && (byte = getc(in)) != EOF;)
        matched = tolower(byte) == length_field[matched] ? matched + 1 : tolower(byte) == 'c';
    return !length_field[matched];
}

/* Reads up to an empty line, the limit or the end. Leaves out carriage returns. */
static size_t read_header(struct wire *wire, char header[static MAX_HEADER + 1], bool *whole)
{
    size_t used = 0;
    if (wire->lost && skip_past_length_field(wire->in))
        used = (size_t)(stpcpy(header, length_field) - header);
    *whole = false;
    for (int byte; !*whole && used < MAX_HEADER && (byte = getc(wire->in)) != EOF;) {
        if (byte == '\r' || (byte == '\n' && !used))
            continue;
        *whole = byte == '\n' && header[used - 1] == '\n';
        header[used++] = (char)byte;
    }
    header[used] = '\0';
    return used;
}

static bool parse_length(const char *header, uint64_t *length)
{
    const char *field = strcasestr(header, length_field);
    if (!field || (field != header && field[-1] != '\n'))
        return false;
    const char *digits = field + strlen(length_field);
    digits += strspn(digits, " \t");
    char *end;
    *length = strtoull(digits, &end, 10);
    return isdigit((unsigned char)*digits) && end[strspn(end, " \t")] == '\n';
}

static char *read_body(struct wire *wire, size_t length, json_t **message)
{
    OWNED_TEXT body = checked(malloc(length + 1));
    wire->cut_short = fread(body, 1, length, wire->in) != length;
    if (wire->cut_short)
        return formatted("the input ends inside a message of %zu bytes", length);
    json_error_t error;
    *message = json_loadb(body, length, 0, &error);
    return *message ? NULL : formatted("the message is not a JSON object: %s", error.text);
}

bool wire_read(struct wire *wire, json_t **message, char **problem)
{
    *message = NULL;
    char skipped[BUFSIZ];
    for (size_t count = 1; wire->to_skip && count; wire->to_skip -= count)
        count = fread(skipped, 1, wire->to_skip < BUFSIZ ? wire->to_skip : BUFSIZ, wire->in);
    wire->cut_short |= wire->to_skip != 0;

    char header[MAX_HEADER + 1];
    bool whole;
    if (!read_header(wire, header, &whole))
        return false;
    uint64_t length = 0;
    wire->lost = !whole || !parse_length(header, &length);
    wire->cut_short = feof(wire->in);
    if (wire->lost) {
        *problem = formatted("the header is malformed; send \"Content-Length: N\", an empty line "
                             "and N bytes of JSON");
    } else if (length > MAX_MESSAGE) {
        wire->to_skip = length;
        *problem = formatted("a message of %" PRIu64 " bytes is too large; send at most %d", length,
                             MAX_MESSAGE);
    } else {
        *problem = read_body(wire, length, message);
    }
    return true;
}

void wire_write(struct wire *wire, json_t *message)
{
    put_number(message, "seq", ++wire->sent);
    OWNED_TEXT text = checked(json_dumps(message, JSON_COMPACT));
    json_decref(message);
    out_format(wire->out, "Content-Length: %zu\r\n\r\n", strlen(text));
    out_plain(wire->out, text);
    out_flush(wire->out);
}
