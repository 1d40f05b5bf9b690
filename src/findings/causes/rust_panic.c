/*
 * A Rust panic that ended in abort. The standard library's records are private to each compiler
 * release, so each is recognised by its contents, among the words of the library's own frames.
 */
#include "analysis/crash/machinery.h"
#include "base/map.h"
#include "base/text.h"
#include "findings/causes/cause.h"
#include "target/reader.h"

#include <ctype.h>

/* Releases spell the unwinder's mark either way round. */
static const char *const marks[] = {"MOZ\0RUST", "TSUR\0ZOM"};

struct location {
    addr_t file;
    uint64_t length;
    uint32_t line, column;
};

struct vtable {
    addr_t drop;
    uint64_t size, alignment;
};

enum { STR_SIZE = 2 * WORD_SIZE, STRING_SIZE = 3 * WORD_SIZE, EXCEPTION_WORDS = 12 };
enum { LONGEST_PATH = 4096, LONGEST_TEXT = 1000, LARGEST_STRING = 1 << 30 };
enum { LIVE_BYTES = 16 << 10, DEAD_BYTES = 8 << 10, UNNAMED_FRAMES = 14 };
enum { SEARCHED_MEMORY = 1 << 30, CHUNK_SIZE = 64 << 10 };

static bool is_constant(struct vm *vm, addr_t address)
{
    const struct mapping *mapping = target_mapping_at(vm->target, address);
    return mapping && !mapping->writable && native_module_at(vm->native, address);
}

/* NULL unless it is text. A long one is cut. */
static const char *text_at(struct vm *vm, addr_t address, uint64_t length, size_t most)
{
    size_t size = min_u64(length, most);
    const uint8_t *bytes = size ? target_view(vm->target, &vm->arena, address, size) : NULL;
    for (size_t i = 0; bytes && i < size; i++)
        if (iscntrl(bytes[i]) && !isspace(bytes[i]))
            return NULL;
    return bytes ? arena_format(&vm->arena, "%.*s%s", (int)size, bytes, size < length ? "..." : "")
                 : NULL;
}

static const char *place_at(struct vm *vm, addr_t address)
{
    struct location at;
    if (address % WORD_SIZE || !is_constant(vm, address) ||
        !target_read(vm->target, address, &at, sizeof at) || at.length > LONGEST_PATH || !at.line ||
        !is_constant(vm, at.file))
        return NULL;
    const char *file = text_at(vm, at.file, at.length, LONGEST_PATH);
    return file && ends_with(file, ".rs")
               ? arena_format(&vm->arena, "%s:%u:%u", file, at.line, at.column)
               : NULL;
}

/* Each function hands the place to the next, so it outnumbers any that is left from earlier. */
static const char *find_place(struct vm *vm, struct range stack)
{
    struct reader reader = reader_of(vm->target);
    struct map counts = {0};
    const char *best = NULL;
    size_t most = 1;
    for (addr_t slot = stack.start; slot < stack.end; slot += WORD_SIZE) {
        addr_t word = read_pointer(&reader, slot);
        const char *place = place_at(vm, word);
        if (!place)
            continue;
        size_t *count = map_get(&counts, word);
        if (!count)
            map_put(&vm->arena, &counts, word, count = ARENA_NEW(&vm->arena, size_t));
        if (++*count >= most)
            best = *count > most ? place : NULL;
        most = max_u64(most, *count);
    }
    return best;
}

/* The text of the `dyn Any` at the slot, if that is a &str or a String. */
static const char *payload_at(struct vm *vm, addr_t slot)
{
    struct reader reader = reader_of(vm->target);
    addr_t data = read_pointer(&reader, slot), table = read_pointer(&reader, slot + WORD_SIZE);
    struct vtable type;
    uint64_t words[STRING_SIZE / WORD_SIZE];
    if (!is_constant(vm, table) || !target_read(vm->target, table, &type, sizeof type) ||
        type.alignment != WORD_SIZE || (type.size != STR_SIZE && type.size != STRING_SIZE) ||
        !target_read(vm->target, data, words, type.size))
        return NULL;
    if (type.size == STR_SIZE)
        return is_constant(vm, words[0]) && words[1] < LARGEST_STRING
                   ? text_at(vm, words[0], words[1], LONGEST_TEXT)
                   : NULL;
    /* The pointer and the capacity have changed places. */
    addr_t text = max_u64(words[0], words[1]);
    uint64_t capacity = min_u64(words[0], words[1]), length = words[2];
    return length <= capacity && capacity < LARGEST_STRING && !is_constant(vm, text)
               ? text_at(vm, text, length, LONGEST_TEXT)
               : NULL;
}

/* The panic hook was lent the payload, which lies in a frame further out. */
static const char *find_lent_payload(struct vm *vm, struct range stack)
{
    struct reader reader = reader_of(vm->target);
    const char *text = NULL;
    for (addr_t slot = stack.start; !text && slot < stack.end; slot += WORD_SIZE)
        if (range_holds((struct range){slot, stack.end}, read_pointer(&reader, slot)))
            text = payload_at(vm, slot);
    return text;
}

static bool is_mark(const void *word)
{
    return !memcmp(word, marks[0], WORD_SIZE) || !memcmp(word, marks[1], WORD_SIZE);
}

/* The mark, then a function that frees it; or a copy of the mark on some stack. */
static const char *exception_text(struct vm *vm, addr_t exception)
{
    uint64_t header[2];
    if (exception % WORD_SIZE || !target_read(vm->target, exception, header, sizeof header) ||
        !is_mark(header) || !is_constant(vm, header[1]))
        return NULL;
    const char *text = NULL;
    for (addr_t word = COUNT_OF(header); !text && word < EXCEPTION_WORDS; word++)
        text = payload_at(vm, exception + word * WORD_SIZE);
    return text;
}

/* Only the sole exception in all of memory is surely this thread's. */
static const char *search_for_exception(struct vm *vm)
{
    uint64_t *chunk = arena_alloc(&vm->arena, CHUNK_SIZE), searched = 0;
    const char *found = NULL;
    LIST_EACH (mapping, &target_facts(vm->target)->mappings) {
        if (mapping->path || !mapping->writable ||
            vm->ops->objects.in_heap(vm, mapping->range.start))
            continue;
        for (addr_t at = mapping->range.start; at < mapping->range.end;) {
            size_t size =
                target_copy(vm->target, at, chunk, min_u64(CHUNK_SIZE, mapping->range.end - at));
            for (size_t i = 0; i < size / WORD_SIZE; i++) {
                const char *text =
                    is_mark(&chunk[i]) ? exception_text(vm, at + i * WORD_SIZE) : NULL;
                if (text && found)
                    return NULL;
                found = found ?: text;
            }
            if ((searched += size + WORD_SIZE) > SEARCHED_MEMORY)
                return NULL;
            at = size ? at + size : max_u64(target_gap_end(vm->target, at), at + WORD_SIZE);
        }
    }
    return found;
}

/* To unwind, the payload is moved into an exception. The unwinder's dead frames point to that. */
static const char *find_thrown_payload(struct vm *vm, struct range stack)
{
    struct reader reader = reader_of(vm->target);
    const char *text = NULL;
    for (addr_t slot = stack.end; !text && slot + DEAD_BYTES > stack.start; slot -= WORD_SIZE)
        text = exception_text(vm, read_pointer(&reader, slot));
    return text ?: search_for_exception(vm);
}

/* In a stripped library: the frames without names that follow the C library's. */
static size_t count_unnamed(struct vm *vm, const struct crash *crash, size_t count)
{
    size_t most = min_u64(count_native_frames(crash), UNNAMED_FRAMES);
    while (count < most && crash_frame(crash)[count].kind == FRAME_NATIVE &&
           !native_frame_names(vm, crash_frame(crash) + count).function)
        count++;
    return count;
}

struct finding *explain_rust_panic(struct inquiry *inquiry, const struct crash *crash)
{
    struct vm *vm = inquiry->vm;
    size_t named = inquiry->log || vm->lost ? 0 : count_machinery(vm, crash);
    if (!named)
        return NULL;
    bool certain = is_under_function(vm, crash, "panic_with_hook");
    size_t count = certain ? named : count_unnamed(vm, crash, named);
    if (!certain && count == named)
        return NULL;
    const struct frame *frames = crash_frame(crash);
    struct range stack = {frames->sp, frames[count - 1].end ?: frames[count - 1].sp};
    stack.end = stack.start + min_u64(stack.end - stack.start, LIVE_BYTES);
    if (target_facts(vm->target)->redaction || stack.end < stack.start)
        stack = (struct range){0};
    /* These panic anew, in the library's own words, once the first panic's frames are gone. */
    bool unwound = is_under_function(vm, crash, "::panic_cannot_unwind") ||
                   is_under_function(vm, crash, "::panic_in_cleanup");
    const char *place = unwound ? NULL : find_place(vm, stack);
    if (!certain && !place)
        return NULL;
    const char *text = unwound ? NULL : find_lent_payload(vm, stack);
    text = text || !stack.start ? text : find_thrown_payload(vm, stack);
    struct finding *finding = add_finding(inquiry, "uncaught-exception", PROBLEM, certain,
                                          "A Rust panic was not caught%s%s", text ? ": " : "",
                                          unless_withheld(vm, text) ?: "");
    if (place)
        add_evidence(inquiry, finding, "it panicked at %s", place);
    if (!place || !text)
        add_evidence(inquiry, finding, "the JVM's standard error has its place and message");
    add_evidence(inquiry, finding,
                 "it cannot pass through Java frames, so a JNI function has to use catch_unwind, "
                 "in a library that is not built with panic=abort");
    return finding;
}
