/* A C++ exception that nobody caught. Its record's layout is that of the Itanium C++ ABI. */
#include "base/text.h"
#include "findings/causes/cause.h"
#include "native/module.h"
#include "target/reader.h"

/* From the unwinder's header, which begins with one of these two marks. */
#define THROWN_MARK UINT64_C(0x474e5543432b2b00) /* "GNUCC++" */
#define RETHROWN_MARK (THROWN_MARK + 1)
enum { HEADER_TO_TYPE = -80, HEADER_TO_OBJECT = 32 };
enum { TYPE_NAME = 8, TYPE_BASE = 16, ERROR_TEXT = 8 };
enum { RUNTIME_FRAMES = 12, MOST_BASES = 16, SEARCHED_BYTES = 8 << 10, LONGEST_TEXT = 1000 };

/* The index of the outermost of the runtime's frames, or 0. */
static size_t find_terminate(struct vm *vm, const struct crash *crash)
{
    const frame_list *frames = &crash->thread->frames;
    size_t found = 0;
    for (size_t i = crash->first_frame;
         i < min_u64(frames->count, crash->first_frame + RUNTIME_FRAMES); i++) {
        struct native_symbol symbol;
        if (frames->items[i].kind == FRAME_NATIVE &&
            native_symbol_at(vm->native, frame_lookup_pc(&frames->items[i]), &symbol) &&
            (equals(symbol.name, "std::terminate()") || equals(symbol.name, "__cxa_throw") ||
             equals(symbol.name, "__gxx_personality_v0") ||
             starts_with(symbol.name, "std::rethrow_exception(")))
            found = i;
    }
    return found;
}

/* The thrown object, if the word points to a header. */
static addr_t object_behind(struct vm *vm, addr_t word)
{
    struct reader reader = reader_of(vm->target);
    uint64_t mark = word % WORD_SIZE ? 0 : read_u64(&reader, word);
    return mark == THROWN_MARK     ? word + HEADER_TO_OBJECT
           : mark == RETHROWN_MARK ? read_pointer(&reader, word + HEADER_TO_TYPE)
                                   : 0;
}

/* The runtime keeps the header in a register, which its callees have saved. The outermost wins. */
static addr_t find_thrown(struct vm *vm, const frame_list *frames, size_t outermost)
{
    addr_t top = frames->items[outermost].sp, object = 0;
    uint64_t word;
    for (unsigned i = 0; !object && i < vm->cpu->register_count; i++)
        if (vm->cpu->callee_saved >> i & 1 &&
            packed_register(&frames->items[outermost].registers, i, &word))
            object = object_behind(vm, word);
    for (addr_t at = top; !object && at > frames->items[0].sp && top - at < SEARCHED_BYTES;
         at -= WORD_SIZE)
        if (target_read(vm->target, at, &word, sizeof word))
            object = object_behind(vm, word);
    return object;
}

static const char *mangled_name(struct vm *vm, addr_t type)
{
    struct reader reader = reader_of(vm->target);
    const char *name = read_c_string(&reader, &vm->arena, read_pointer(&reader, type + TYPE_NAME));
    return name + (*name == '*');
}

/* Only the library's two kinds of error are known to keep a text, and only as a single base. */
static const char *message_of(struct vm *vm, addr_t object, addr_t type)
{
    struct reader reader = reader_of(vm->target);
    for (int i = 0; i < MOST_BASES && !reader.failed; i++) {
        const char *name = mangled_name(vm, type);
        if (equals(name, "St13runtime_error") || equals(name, "St11logic_error"))
            return read_c_string(&reader, &vm->arena, read_pointer(&reader, object + ERROR_TEXT));
        type = read_pointer(&reader, type + TYPE_BASE);
    }
    return "";
}

static const char *describe(struct vm *vm, addr_t object)
{
    static const char words[] = "typeinfo name for ";
    struct reader reader = reader_of(vm->target);
    addr_t type = read_pointer(&reader, object - HEADER_TO_OBJECT + HEADER_TO_TYPE);
    const char *name =
        readable_name(&vm->arena, arena_format(&vm->arena, "_ZTS%s", mangled_name(vm, type)));
    if (!starts_with(name, words))
        return NULL;
    const char *message = message_of(vm, object, type);
    return arena_format(&vm->arena, "%s%s%.*s", name + strlen(words), *message ? ": " : "",
                        LONGEST_TEXT, *message ? unless_withheld(vm, message) : "");
}

struct finding *explain_uncaught_exception(struct inquiry *inquiry, const struct crash *crash)
{
    struct vm *vm = inquiry->vm;
    bool may_be = !inquiry->log && crash->kind == CRASH_ABORT && crash->thread;
    size_t outermost = may_be ? find_terminate(vm, crash) : 0;
    addr_t object = outermost ? find_thrown(vm, &crash->thread->frames, outermost) : 0;
    const char *description = object ? describe(vm, object) : NULL;
    if (!description)
        return NULL;
    struct finding *finding = add_finding(inquiry, "uncaught-exception", PROBLEM, true,
                                          "A C++ exception was not caught: %s", description);
    add_evidence(inquiry, finding,
                 "it cannot pass through Java frames, so a JNI function has to catch it");
    return finding;
}
