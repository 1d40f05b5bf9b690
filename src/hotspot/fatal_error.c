/*
 * The class VMError holds the first error, but the VM's tables describe almost none of it. Its
 * places come from symbols or are derived, and what is read from them must make sense as a whole.
 */
#include "hotspot/fatal_error.h"

#include "base/text.h"
#include "hotspot/state.h"
#include "target/signals.h"

/* VMError::_id is a signal's number, or one of these. */
static const uint32_t internal_error = 0xe0000000, last_native_memory_error = 0xe0000003,
                      last_error = 0xe000000f;

enum { DETAIL_SIZE = 1024, DETAIL_ALIGNMENT = 32, MAX_DATA_SIZE = 16 << 20 };

/* The addresses of VMError's fields. `detail` is that of the text itself. */
struct error_places {
    addr_t id, message, detail, thread, siginfo, file, line;
};

/* The start of JDK 8's VMError, which is an object on the failing thread's stack. */
struct error_object {
    uint32_t id;
    addr_t message, detail, thread, pc, siginfo, context, file;
    int32_t line;
};

static bool read_signal(struct hotspot *hs, uint32_t id, addr_t siginfo,
                        struct vm_fatal_error *fatal)
{
    struct signal_info info;
    if (!target_read(hs->vm.target, siginfo, &info, sizeof info) || (uint32_t)info.number != id)
        return false;
    struct os_signal signal = decode_signal(&info);
    fatal->signal = signal.number;
    fatal->signal_was_sent = signal.code == SI_USER;
    fatal->fault_address = signal.address;
    return true;
}

static const char *compose_message(struct arena *arena, uint32_t id, const char *message,
                                   const char *detail)
{
    bool out_of_memory = id > internal_error && id <= last_native_memory_error;
    const char *parts[] = {out_of_memory ? "out of native memory" : "", message, detail};
    struct text text = {.arena = arena};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (*parts[i])
            text_format(&text, "%s%s", text.length ? ": " : "", parts[i]);
    return text.length ? text_string(&text) : "internal error";
}

static bool read_internal_error(struct hotspot *hs, uint32_t id, const struct error_places *places,
                                struct vm_fatal_error *fatal)
{
    struct arena *arena = &hs->vm.arena;
    struct reader reader = hotspot_reader(hs);
    addr_t file = read_pointer(&reader, places->file);
    addr_t message = read_pointer(&reader, places->message);
    int32_t line = read_i32(&reader, places->line);
    if (!range_holds(hs->libjvm->range, file) || line <= 0)
        return false;
    const char *path = read_c_string(&reader, arena, file);
    const char *message_text = message ? read_c_string(&reader, arena, message) : "";
    const char *detail = places->detail ? read_c_string(&reader, arena, places->detail) : "";
    if (reader.failed || !strchr(path, '.'))
        return false;
    fatal->source = arena_format(arena, "%s:%d", basename(path), line);
    fatal->message = compose_message(arena, id, message_text, detail);
    return true;
}

static int tid_of(struct hotspot *hs, addr_t thread_address)
{
    vm_thread_list threads = {0};
    hs->vm.ops->stacks.threads(&hs->vm, &threads);
    LIST_EACH (thread, &threads)
        if (thread->address == thread_address)
            return thread->tid;
    return 0;
}

static bool read_error(struct hotspot *hs, const struct error_places *places,
                       struct vm_fatal_error *fatal)
{
    struct reader reader = hotspot_reader(hs);
    uint32_t id = read_u32(&reader, places->id);
    bool valid =
        id >= internal_error
            ? id <= last_error && read_internal_error(hs, id, places, fatal)
            : id && id < NSIG && read_signal(hs, id, read_pointer(&reader, places->siginfo), fatal);
    if (valid)
        fatal->tid = tid_of(hs, read_pointer(&reader, places->thread));
    return valid;
}

static addr_t field_symbol(struct hotspot *hs, const char *name)
{
    const char *mangled = arena_format(&hs->vm.arena, "_ZN7VMError%zu%sE", strlen(name), name);
    return module_symbol(hs->vm.native, hs->libjvm, mangled);
}

static bool read_by_symbols(struct hotspot *hs, addr_t thread, struct vm_fatal_error *fatal)
{
    addr_t id = field_symbol(hs, "_id");
    return id && read_error(hs,
                            &(struct error_places){.id = id,
                                                   .message = field_symbol(hs, "_message"),
                                                   .detail = field_symbol(hs, "_detail_msg"),
                                                   .thread = thread,
                                                   .siginfo = field_symbol(hs, "_siginfo"),
                                                   .file = field_symbol(hs, "_filename"),
                                                   .line = field_symbol(hs, "_lineno")},
                            fatal);
}

/*
 * GCC lays the static fields out in reverse: _lineno, _filename, in later releases a flag, then
 * _context, _siginfo, _pc, _thread, _detail_msg, _message and _id.
 */
static bool read_beside_thread(struct hotspot *hs, addr_t thread, struct vm_fatal_error *fatal)
{
    enum { SIGINFO_WORD = -2, NEAREST_FILE_WORD = -4, FARTHEST_FILE_WORD = -5 };
    struct error_places places = {.thread = thread, .siginfo = word_at(thread, SIGINFO_WORD)};
    places.detail = align_up(word_at(thread, 1), DETAIL_ALIGNMENT);
    places.message = places.detail + DETAIL_SIZE;
    places.id = word_at(places.message, 1);
    for (int word = NEAREST_FILE_WORD; word >= FARTHEST_FILE_WORD; word--) {
        places.file = word_at(thread, word);
        places.line = word_at(thread, word - 1);
        if (read_error(hs, &places, fatal))
            return true;
    }
    return false;
}

/*
 * Where GCC reaches all of a file's variables from one address, as on AArch64, it lays them out in
 * the order of their first use: _id, _pc, _filename, _lineno, _message and _detail_msg. What
 * follows includes a buffer, which JDK 25 has after _thread, and earlier releases before it.
 */
static bool read_in_order_of_use(struct hotspot *hs, addr_t thread, struct vm_fatal_error *fatal)
{
    enum { FILE_WORD = 2, LINE_WORD, MESSAGE_WORD, DETAIL_WORD = 6 };
    static const struct {
        int64_t id, siginfo;
    } words_from_thread[] = {{-390, -2}, {-135, 253}};
    for (size_t i = 0; i < COUNT_OF(words_from_thread); i++) {
        addr_t id = word_at(thread, words_from_thread[i].id);
        struct error_places places = {.id = id,
                                      .file = word_at(id, FILE_WORD),
                                      .line = word_at(id, LINE_WORD),
                                      .message = word_at(id, MESSAGE_WORD),
                                      .detail = word_at(id, DETAIL_WORD),
                                      .thread = thread,
                                      .siginfo = word_at(thread, words_from_thread[i].siginfo)};
        if (read_error(hs, &places, fatal))
            return true;
    }
    return false;
}

static bool read_static_error(struct hotspot *hs, addr_t thread, struct vm_fatal_error *fatal)
{
    if (read_by_symbols(hs, thread, fatal) || read_beside_thread(hs, thread, fatal) ||
        read_in_order_of_use(hs, thread, fatal))
        return true;
    struct reader reader = hotspot_reader(hs);
    addr_t failing = read_pointer(&reader, thread);
    fatal->tid = failing ? tid_of(hs, failing) : 0;
    return failing;
}

/* Only a live object counts, so it must be on a stack and above the sp. */
static const struct os_thread *thread_holding(const struct hotspot *hs, addr_t address)
{
    const struct mapping *stack = target_mapping_at(hs->vm.target, address);
    const struct os_thread *holder = NULL;
    addr_t nearest = stack ? stack->range.start : UINT64_MAX;
    LIST_EACH (thread, &target_facts(hs->vm.target)->threads) {
        addr_t sp = register_get(&thread->registers, hs->vm.cpu->sp);
        if (sp >= nearest && sp <= address) {
            nearest = sp;
            holder = thread;
        }
    }
    return holder;
}

static bool read_error_object(struct hotspot *hs, addr_t object, struct vm_fatal_error *fatal)
{
    const struct os_thread *holder = thread_holding(hs, object);
    if (!holder)
        return false;
    struct reader reader = hotspot_reader(hs);
    struct error_places places = {
        .id = object + offsetof(struct error_object, id),
        .message = object + offsetof(struct error_object, message),
        .detail = read_pointer(&reader, object + offsetof(struct error_object, detail)),
        .thread = object + offsetof(struct error_object, thread),
        .siginfo = object + offsetof(struct error_object, siginfo),
        .file = object + offsetof(struct error_object, file),
        .line = object + offsetof(struct error_object, line),
    };
    if (!read_error(hs, &places, fatal))
        return false;
    fatal->tid = holder->inner_tid;
    return true;
}

/* VMError::first_error points to the object. Without its symbol, any variable may be that one. */
static bool find_error_object(struct hotspot *hs, struct vm_fatal_error *fatal)
{
    addr_t first_error = field_symbol(hs, "first_error");
    struct reader reader = hotspot_reader(hs);
    if (first_error)
        return read_error_object(hs, read_pointer(&reader, first_error), fatal);
    LIST_EACH (mapping, &target_facts(hs->vm.target)->mappings) {
        if (!mapping->writable || !range_holds(hs->libjvm->range, mapping->range.start))
            continue;
        addr_t end = min_u64(min_u64(mapping->range.end, hs->libjvm->range.end),
                             mapping->range.start + MAX_DATA_SIZE);
        for (addr_t variable = mapping->range.start; variable < end; variable += WORD_SIZE) {
            addr_t value = read_pointer(&reader, variable);
            if (value && read_error_object(hs, value, fatal))
                return true;
        }
    }
    return false;
}

bool hotspot_fatal_error(struct vm *vm, struct vm_fatal_error *fatal)
{
    struct hotspot *hs = hotspot_of(vm);
    struct vm_item thread = structs_find(&hs->structs, "VMError::_thread");
    if (thread.present ? read_static_error(hs, thread.value, fatal) : find_error_object(hs, fatal))
        return true;
    fatal->message = jni_fatal_message(vm, hs->libjvm);
    return fatal->message;
}
