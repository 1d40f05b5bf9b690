/* Logs arrive as people save and paste them. This undoes that. */
#include "log/lines.h"

#include "base/limits.h"
#include "target/core/compressed.h"
#include "target/files/local_file.h"

#include <ctype.h>
#include <iconv.h>
#include <unistd.h>

enum { SNIFFED_BYTES = 4096, LONGEST_PREFIX = 200 };

/* Any of these shows that a text is a log, or part of one, and where its own lines begin. */
static const char *const landmarks[] = {
    "# A fatal error has been detected by",
    "# There is insufficient memory for the Java",
    "# An unexpected error has been detected by",
    "# JRE version:",
    "# Java VM:",
    "# Problematic frame:",
    "---------------  T H R E A D",
    "---------------  P R O C E S S",
    "---------------  S Y S T E M",
    "Native frames: (J=",
    "vm_info: ",
    "Register to memory mapping:",
    "VM Arguments:",
    "VM Operations (",
    "#  SIGSEGV (0xb) at pc=",
};

static const char *find_landmark(const char *text)
{
    const char *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(landmarks); i++)
        found = strstr(text, landmarks[i]);
    return found;
}

static bool is_utf16(const uint8_t *bytes, size_t size)
{
    return size >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2));
}

/* A core has the landmarks too, among libjvm's strings. */
static bool may_be_text(const uint8_t *bytes, size_t size)
{
    return size && (is_utf16(bytes, size) || !memchr(bytes, 0, min_u64(size, SNIFFED_BYTES)));
}

/* A terminated copy in UTF-8, up to the first byte that is zero or cannot be converted. */
static char *as_text(struct arena *arena, const uint8_t *bytes, size_t size)
{
    static const char mark[] = "\xef\xbb\xbf";
    if (!is_utf16(bytes, size)) {
        char *text = arena_substring(arena, (const char *)bytes, size);
        return starts_with(text, mark) ? text + strlen(mark) : text;
    }
    size_t room = 2 * size;
    char *text = arena_alloc(arena, room + 1), *in = (char *)bytes, *out = text;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter != -1) {
        iconv(converter, &in, &size, &out, &room);
        iconv_close(converter);
    }
    return text;
}

static size_t run_length(const char *text)
{
    size_t length = 1;
    while (text[length] && ((isalnum((uint8_t)*text) && isalnum((uint8_t)text[length])) ||
                            (*text == ' ' && text[length] == ' ')))
        length++;
    return length;
}

/* A prefix changes from line to line as a time or a level does: in its words, but not its shape. */
static char *strip_prefix(char *line, const char *prefix)
{
    char *at = line;
    while (*prefix && *at) {
        if (isalnum((uint8_t)*prefix) ? !isalnum((uint8_t)*at) : *prefix != *at)
            return line;
        size_t theirs = run_length(prefix), ours = run_length(at);
        /* Blanks beyond those that end the prefix are the line's own. */
        at += *prefix == ' ' && !prefix[theirs] ? min_u64(ours, theirs) : ours;
        prefix += theirs;
    }
    return prefix[strspn(prefix, " ")] ? line : at;
}

line_pointer_list clean_lines(struct arena *arena, const uint8_t *bytes, size_t size)
{
    line_pointer_list lines = {0};
    char *text = may_be_text(bytes, size) ? as_text(arena, bytes, size) : NULL;
    const char *landmark = text ? find_landmark(text) : NULL, *start = landmark;
    if (!landmark)
        return lines;
    while (start > text && start[-1] != '\n' && start[-1] != '\r')
        start--;
    /* A longer one is output of the program's that lacked its newline. */
    size_t length = (size_t)(landmark - start);
    const char *prefix = arena_substring(arena, start, length > LONGEST_PREFIX ? 0 : length);
    for (char *next = text; *next;) {
        char *line = next, *end = line + strcspn(line, "\r\n");
        size_t returns = strspn(end, "\r");
        next = end[returns] == '\n' ? end + returns + 1 : end + (*end != 0);
        while (end > line && isblank((uint8_t)end[-1]))
            end--;
        *end = '\0';
        bool has_landmark = line <= landmark && landmark < end;
        LIST_ADD(arena, &lines,
                 has_landmark ? line + (landmark - line) : strip_prefix(line, prefix));
    }
    return lines;
}

/* Lines from a log's later parts, which are too common to say where its lines begin. */
static bool is_scrap(struct arena *arena, const uint8_t *bytes, size_t size)
{
    static const char *const starts[] = {"\nCPU:total ", "\nCPU: total ",  "\nuname:",
                                         "\nrlimit",     "\n Metaspace  ", "\nDynamic libraries:"};
    const char *text =
        may_be_text(bytes, size) ? arena_format(arena, "\n%s", as_text(arena, bytes, size)) : "";
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strstr(text, starts[i]))
            return true;
    return false;
}

static bool refuse_size(const char *path, struct error *error)
{
    return fail(error, ERROR_FORMAT,
                "%s is text of over %d MB, which is no core and too much for an error log; cut the "
                "log out of it",
                path, MAX_LOG_SIZE >> 20);
}

/* Leaves `unpacked` empty for what is no text. A file that was cut off gives what it has. */
static bool unpack(const struct local_file *file, struct text *unpacked, struct error *error)
{
    struct compressed stream __attribute__((cleanup(compressed_close)));
    compressed_open(&stream, file->bytes, file->size);
    ON_OUT_OF_MEMORY(compressed_close, &stream);
    const uint8_t *piece;
    for (size_t size; compressed_next(&stream, &piece, &size);) {
        if (!unpacked->length && size && !may_be_text(piece, size))
            return true;
        if (unpacked->length + size > MAX_LOG_SIZE)
            return refuse_size(file->path, error);
        text_add_bytes(unpacked, (const char *)piece, size);
    }
    return !unpacked->length || !stream.problem || stream.ended_early ||
           fail(error, ERROR_FORMAT, "%s is damaged: %s; get a whole copy", file->path,
                stream.problem);
}

/* It is copied, not mapped, since a JVM may still be writing it. Of anything else, nothing is. */
static bool load(struct arena *arena, struct local_file *file, struct error *error)
{
    int descriptor __attribute__((cleanup(close_descriptor))) = open_regular_file(file->path);
    ON_OUT_OF_MEMORY(close_descriptor, &descriptor);
    uint8_t first[SNIFFED_BYTES];
    ssize_t count = descriptor < 0 ? 0 : read(descriptor, first, sizeof first);
    off_t size = count > 0 ? lseek(descriptor, 0, SEEK_END) : 0;
    bool is_packed = size > 0 && compression_of(first, (size_t)count);
    if (size <= 0 || (!is_packed && !may_be_text(first, (size_t)count)))
        return true;
    if (size > MAX_LOG_SIZE)
        return is_packed || refuse_size(file->path, error);
    file->bytes = arena_alloc(arena, (size_t)size);
    count = pread(descriptor, file->bytes, (size_t)size, 0);
    file->size = count > 0 ? (size_t)count : 0;
    return true;
}

bool read_error_log(struct arena *arena, const char *path, struct error_log **log,
                    struct warnings *warnings, struct error *error)
{
    *log = NULL;
    SCRATCH_ARENA(scratch);
    struct local_file file = {.path = path};
    if (!load(&scratch, &file, error))
        return false;
    struct text unpacked = {.arena = &scratch};
    const char *compression = compression_of(file.bytes, file.size);
    if (compression && !unpack(&file, &unpacked, error))
        return false;
    const uint8_t *bytes = compression ? (const uint8_t *)unpacked.bytes : file.bytes;
    size_t size = compression ? unpacked.length : file.size;
    *log = parse_error_log(arena, bytes, size, warnings);
    if (!*log && is_scrap(&scratch, bytes, size))
        return fail(error, ERROR_FORMAT,
                    "%s looks like a scrap of an error log, with nothing of the crash; get the "
                    "whole hs_err file",
                    path);
    if (*log) {
        (*log)->path = arena_string(arena, path);
        (*log)->compression = compression;
    }
    return true;
}
