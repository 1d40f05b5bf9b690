/* A capture's memory is its own bytes and no others, whatever files this machine has. */
#include "target/capture/notes.h"

#include "base/limits.h"
#include "target/live/sleepers.h"

struct capture {
    struct capture_summary summary;
    const char *command_line;
    os_thread_list threads;
    mapping_list mappings;
    LIST(struct window) runs; /* by address */
    addr_t covered;           /* where the last of them ends */
    struct map tables;
    struct redaction redaction;
    bool damaged;
};

/* NULL for an empty one. */
static const char *take_string(struct core *core, struct cursor *note)
{
    size_t length = strnlen((const char *)note->bytes + note->position, cursor_left(note));
    const char *text = (const char *)cursor_take(note, length + 1);
    return text && length ? arena_string(&core->target.arena, text) : NULL;
}

static void read_capture(struct core *core, struct cursor *note)
{
    struct capture *capture = core->capture = ARENA_NEW(&core->target.arena, struct capture);
    /* All that a later format has to keep is the version's place. */
    struct cursor version = *note;
    capture->summary.record.version = cursor_u32(&version);
    cursor_read(note, &capture->summary.record, sizeof capture->summary.record);
    take_string(core, note); /* who wrote it */
    capture->command_line = take_string(core, note);
}

static register_mask known_when_asleep(const struct cpu *cpu, uint32_t flags)
{
    register_mask known = register_bit(cpu->sp) | register_bit(cpu->pc);
    for (size_t i = 0; i < SYSTEM_CALL_ARGUMENTS; i++)
        known |= register_bit(cpu->system_call_arguments[i]);
    return known | (flags & THREAD_HAS_FRAME_POINTER ? register_bit(cpu->fp) : 0) |
           (flags & THREAD_HAS_LINK ? register_bit(cpu->link) : 0);
}

static void read_thread(struct core *core, struct cursor *note)
{
    struct capture *capture = core->capture;
    const os_thread_list *standard = &core->target.facts.threads;
    struct thread_record record;
    note->failed |= capture->threads.count == MAX_THREADS;
    if (!cursor_read(note, &record, sizeof record) || note->failed)
        return;
    const struct os_thread *last = standard->count ? &standard->items[standard->count - 1] : NULL;
    bool has_registers = record.flags & (THREAD_HAS_REGISTERS | THREAD_LEFT_ASLEEP) && last &&
                         last->tid == record.tid;
    struct os_thread thread = has_registers ? *last : (struct os_thread){.tid = record.tid};
    thread.left_asleep = record.flags & THREAD_LEFT_ASLEEP;
    thread.woke = record.flags & THREAD_WOKE;
    if (thread.left_asleep)
        thread.registers.known &= known_when_asleep(core->target.facts.cpu, record.flags);
    thread.inner_tid = record.inner_tid;
    thread.thread_pointer = record.thread_pointer;
    thread.signal = (struct os_signal){.number = record.signal,
                                       .code = record.signal_code,
                                       .sender = record.signal_sender,
                                       .has_address = record.flags & THREAD_HAS_FAULT_ADDRESS,
                                       .address = record.fault_address};
    thread.name = take_string(core, note);
    if (!has_registers)
        thread.no_registers_because =
            take_string(core, note) ?: "its registers are damaged in the capture";
    LIST_ADD(&core->target.arena, &capture->threads, thread);
}

static void read_registers(struct capture *capture, struct cursor *note)
{
    struct registers registers = {0};
    for (uint64_t left = cursor_u64(note); left; left &= left - 1)
        register_set(&registers, (unsigned)__builtin_ctzll(left), cursor_u64(note));
    note->failed |= !capture->threads.count;
    if (note->failed)
        return;
    struct os_thread *thread = &capture->threads.items[capture->threads.count - 1];
    thread->registers = registers;
    thread->no_registers_because = NULL;
}

static void read_activity(struct core *core, struct cursor *note)
{
    const os_thread_list *threads = &core->capture->threads;
    struct activity_record record;
    note->failed |= !threads->count;
    if (!cursor_read(note, &record, sizeof record) || note->failed)
        return;
    struct os_thread *thread = &threads->items[threads->count - 1];
    thread->call = (struct system_call){.known = record.flags & ACTIVITY_HAS_CALL,
                                        .lost_first = record.flags & ACTIVITY_LOST_FIRST,
                                        .number = record.call};
    memcpy(thread->call.arguments, record.arguments, sizeof record.arguments);
    thread->has_cpu_time = record.flags & ACTIVITY_HAS_TIME;
    thread->cpu_microseconds = record.cpu_microseconds;
    thread->descriptor = take_string(core, note);
}

static void read_fatal(struct core *core, struct cursor *note)
{
    struct redaction *redaction = &core->capture->redaction;
    cursor_read(note, &redaction->fatal, sizeof redaction->fatal);
    redaction->fatal_source = take_string(core, note);
}

static uint64_t take_number(struct cursor *note)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 8 * sizeof number; shift += LEB_DIGIT_BITS) {
        uint8_t digit = cursor_u8(note);
        number |= (uint64_t)(digit % LEB_MORE) << shift;
        if (digit < LEB_MORE)
            return number;
    }
    note->failed = true;
    return 0;
}

static void read_pieces(struct core *core, struct cursor *note)
{
    enum { SMALLEST_PIECE = 3 };
    struct capture *capture = core->capture;
    uint64_t count = cursor_u64(note);
    note->failed |= capture->runs.count || count > cursor_left(note) / SMALLEST_PIECE;
    if (note->failed)
        return;
    capture->runs.items = ARENA_ARRAY(&core->target.arena, struct window, count);
    capture->runs.capacity = count;
    while (capture->runs.count < count) {
        addr_t start = capture->covered + take_number(note);
        uint64_t size = take_number(note);
        const uint8_t *bytes = cursor_take(note, size);
        note->failed |= start < capture->covered || start + size <= start;
        if (note->failed)
            return;
        capture->runs.items[capture->runs.count++] = (struct window){start, size, bytes};
        capture->covered = start + size;
    }
}

static void read_mapping(struct core *core, struct cursor *note)
{
    mapping_list *mappings = &core->capture->mappings;
    addr_t covered = mappings->count ? mappings->items[mappings->count - 1].range.end : 0;
    struct mapping_record record;
    if (!cursor_read(note, &record, sizeof record) || record.start < covered ||
        record.end <= record.start) {
        note->failed = true;
        return;
    }
    LIST_ADD(&core->target.arena, mappings,
             (struct mapping){.range = {record.start, record.end},
                              .file_offset = record.file_offset,
                              .path = take_string(core, note),
                              .readable = record.flags & PF_R,
                              .writable = record.flags & PF_W,
                              .executable = record.flags & PF_X,
                              .deleted = record.flags & MAPPING_DELETED,
                              .untouched = record.flags & MAPPING_UNTOUCHED});
}

/* A module starts on a page, which leaves room for the type. */
static uint64_t table_key(addr_t module_start, enum capture_note type)
{
    return module_start + (type - NOTE_CAPTURE);
}

static void read_table(struct core *core, enum capture_note type, struct cursor *note)
{
    struct table_record record;
    if (!cursor_read(note, &record, sizeof record))
        return;
    struct captured_table table = {.whole = record.flags & TABLE_IS_WHOLE, .count = record.count};
    table.rows = cursor_take(note, min_u64(record.count, UINT32_MAX) * table_row_size(type));
    table.strings_size = cursor_left(note);
    table.strings = (const char *)cursor_take(note, table.strings_size);
    note->failed |= (uintptr_t)table.rows % WORD_SIZE || !table.strings_size ||
                    table.strings[table.strings_size - 1];
    struct arena *arena = &core->target.arena;
    if (!note->failed)
        map_put(arena, &core->capture->tables, table_key(record.module_start, type),
                arena_copy(arena, &table, sizeof table));
}

void capture_read_note(struct core *core, unsigned type, struct cursor *note)
{
    if (type == NOTE_CAPTURE && !core->capture)
        read_capture(core, note);
    if (!core->capture)
        return;
    if (type == NOTE_THREAD)
        read_thread(core, note);
    else if (type == NOTE_REGISTERS)
        read_registers(core->capture, note);
    else if (type == NOTE_ACTIVITY)
        read_activity(core, note);
    else if (type == NOTE_FATAL)
        read_fatal(core, note);
    else if (type == NOTE_PIECES)
        read_pieces(core, note);
    else if (type == NOTE_MAPPING)
        read_mapping(core, note);
    else if (type == NOTE_EXPORTS || type == NOTE_SYMBOLS || type == NOTE_LINES ||
             type == NOTE_SITES)
        read_table(core, type, note);
    core->capture->damaged |= note->failed;
}

void capture_add_segment(struct core *core, addr_t start, struct stored_bytes stored)
{
    struct capture *capture = core->capture;
    if (start < capture->covered || stored.held > UINT64_MAX - start) {
        capture->damaged = true;
    } else if (stored.held) {
        LIST_ADD(&core->target.arena, &capture->runs,
                 (struct window){start, stored.held, core->file.bytes + stored.offset});
        capture->covered = start + stored.held;
    }
}

static const struct capture *capture_of(const struct target *target)
{
    return ((const struct core *)target)->capture;
}

/* The first run that ends after the address, or NULL. */
static const struct window *run_from(const struct target *target, addr_t address)
{
    const struct capture *capture = capture_of(target);
    size_t low = 0, high = capture->runs.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct window *run = &capture->runs.items[middle];
        if (run->start + run->size <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < capture->runs.count ? &capture->runs.items[low] : NULL;
}

static bool held_window(const struct target *target, addr_t address, struct window *window)
{
    const struct window *run = run_from(target, address);
    if (run)
        *window = *run;
    return run && run->start <= address;
}

static bool capture_window_at(struct target *target, addr_t address, struct window *window)
{
    return held_window(target, address, window);
}

static size_t capture_copy(const struct target *target, addr_t address, void *buffer, size_t size)
{
    return copy_from_windows(target, held_window, address, buffer, size);
}

static addr_t capture_gap_end(const struct target *target, addr_t address)
{
    const struct window *run = run_from(target, address);
    return run ? max_u64(run->start, address + 1) : UINT64_MAX;
}

struct captured_table target_captured_table(const struct target *target, addr_t module_start,
                                            enum capture_note type)
{
    const struct captured_table *table =
        target->facts.capture ? map_get(&capture_of(target)->tables, table_key(module_start, type))
                              : NULL;
    return table ? *table : (struct captured_table){0};
}

static bool check_capture(struct core *core, struct error *error)
{
    const struct capture *capture = core->capture;
    struct target_facts *facts = &core->target.facts;
    uint64_t missing = facts->missing_bytes, inherited = capture->summary.record.missing_bytes;
    if (!capture->runs.count || !facts->mappings.count || (!facts->threads.count && !inherited))
        return fail(error, ERROR_FORMAT, "%s is %s, and nothing can be read from it; copy it again",
                    facts->name, missing ? "truncated" : "damaged");
    if (missing)
        warn(facts->warnings,
             "%s is truncated: the last %" PRIu64 " of its %" PRIu64
             " bytes are missing; copy it again",
             facts->name, missing, core->file.size + missing);
    if (capture->damaged)
        warn_partial(facts->warnings, "%s is damaged, so parts of it are not used; copy it again",
                     facts->name);
    if (inherited)
        (facts->threads.count ? warn : warn_partial)(
            facts->warnings, "%s was made from a core that was truncated by %" PRIu64 " bytes",
            facts->name, inherited);
    facts->missing_bytes += inherited;
    return true;
}

bool capture_adopt(struct core *core, struct error *error)
{
    static const struct target_backend backend = {.copy = capture_copy,
                                                  .window_at = capture_window_at,
                                                  .gap_end = capture_gap_end,
                                                  .close = core_close};
    struct capture *capture = core->capture;
    struct target_facts *facts = &core->target.facts;
    facts->name = arena_format(&core->target.arena, "capture %s", core->file.path);
    if (capture->summary.record.version > REDACTED_VERSION)
        return fail(error, ERROR_UNSUPPORTED,
                    "%s has format version %" PRIu32 ", and this jvmscope reads up to version %d; "
                    "get a newer jvmscope",
                    facts->name, capture->summary.record.version, REDACTED_VERSION);
    core->target.backend = &backend;
    capture->summary.size = core->file.size;
    facts->capture = &capture->summary;
    facts->sparse = !(capture->summary.record.flags & CAPTURE_HAS_HEAP);
    if (capture->summary.record.flags & CAPTURE_REDACTED)
        facts->redaction = &capture->redaction;
    facts->pid = capture->summary.record.pid;
    facts->inner_pid = capture->summary.record.inner_pid;
    facts->command_line = capture->command_line;
    facts->threads = capture->threads;
    facts->mappings = capture->mappings;
    LIST_EACH (thread, &facts->threads)
        facts->left_sleepers |= thread->left_asleep;
    warn_of_woken_threads(&core->target);
    return check_capture(core, error);
}
