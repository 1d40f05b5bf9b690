#include "target/capture/notes.h"
#include "base/cursor.h"
#include "base/limits.h"
#include "base/text.h"
#include "target/core/records.h"
#include "target/signals.h"

static void read_thread(struct target *target, struct cursor *note)
{
    const struct cpu *cpu = target->facts.cpu;
    struct thread_status status;
    if (!cursor_read(note, &status, sizeof status))
        return;
    struct os_thread thread = {.tid = status.tid, .inner_tid = status.tid};
    thread.cpu_microseconds = (status.user.seconds + status.system.seconds) * 1000000 +
                              status.user.microseconds + status.system.microseconds;
    /* The kernel repeats the fatal signal in every thread; the one that took it comes first. */
    if (!target->facts.threads.count)
        thread.signal.number = status.current_signal;
    const uint8_t *registers = cursor_take(note, cpu->general_set_size);
    thread.general_set = registers;
    if (registers)
        cpu->load_general_set(registers, &thread.registers, &thread.thread_pointer);
    else
        thread.no_registers_because = "its registers are damaged in the core";
    LIST_ADD(&target->arena, &target->facts.threads, thread);
}

static void read_process(struct core *core, struct cursor *note)
{
    struct target *target = &core->target;
    struct process_status status;
    if (!cursor_read(note, &status, sizeof status))
        return;
    size_t length = strnlen(status.arguments, sizeof status.arguments);
    while (length && status.arguments[length - 1] == ' ')
        length--;
    target->facts.pid = status.pid;
    core->leader_name = arena_substring(&target->arena, status.program,
                                        strnlen(status.program, sizeof status.program));
    target->facts.command_line = arena_substring(&target->arena, status.arguments, length);
}

static void read_signal(struct os_thread *thread, struct cursor *note)
{
    struct signal_info info;
    if (cursor_read(note, &info, sizeof info))
        thread->signal = decode_signal(&info);
}

static bool is_page_size(uint64_t size)
{
    enum { LARGEST = 64 << 10 };
    return size >= TARGET_PAGE_SIZE && size <= LARGEST && !(size & (size - 1));
}

static void read_auxiliary_vector(struct core *core, struct cursor *note)
{
    core->target.auxiliary_vector = *note;
    for (Elf64_auxv_t entry; cursor_read(note, &entry, sizeof entry);)
        if (entry.a_type == AT_SYSINFO_EHDR)
            core->vdso = entry.a_un.a_val;
        else if (entry.a_type == AT_EXECFN)
            core->program_path = entry.a_un.a_val;
        else if (entry.a_type == AT_PAGESZ && is_page_size(entry.a_un.a_val))
            core->target.facts.page_size = entry.a_un.a_val;
}

static void read_files(struct core *core, struct cursor *note)
{
    struct {
        uint64_t start, end, page;
    } entry;
    uint64_t count = cursor_u64(note), page_size = cursor_u64(note);
    if (count > cursor_left(note) / sizeof entry)
        return;
    struct cursor paths = *note;
    cursor_take(&paths, count * sizeof entry);
    for (uint64_t i = 0; i < count && cursor_read(note, &entry, sizeof entry); i++) {
        const char *path = (const char *)paths.bytes + paths.position;
        if (!cursor_take(&paths, strnlen(path, cursor_left(&paths)) + 1))
            return;
        struct mapping mapping = {.range = {entry.start, entry.end},
                                  .file_offset = entry.page * page_size};
        mapping_set_path(&core->target, &mapping, path);
        LIST_ADD(&core->target.arena, &core->file_mappings, mapping);
    }
}

static void read_note(struct core *core, unsigned type, struct cursor *note)
{
    struct target *target = &core->target;
    const os_thread_list *threads = &target->facts.threads;
    struct os_thread *thread = threads->count ? &threads->items[threads->count - 1] : NULL;
    if (type == NT_PRSTATUS)
        read_thread(target, note);
    else if (type == NT_PRPSINFO)
        read_process(core, note);
    else if (type == NT_AUXV)
        read_auxiliary_vector(core, note);
    else if (type == NT_FILE)
        read_files(core, note);
    else if (type == NT_SIGINFO && thread)
        read_signal(thread, note);
    else if (type == NT_FPREGSET && thread && note->size >= target->facts.cpu->float_set_size)
        target->facts.cpu->load_float_set(thread->float_set = note->bytes, &thread->registers);
}

static void read_thread_pointer(struct target_facts *facts, struct cursor *note)
{
    if (facts->threads.count)
        facts->threads.items[facts->threads.count - 1].thread_pointer = cursor_u64(note);
}

static bool is_owner(const GElf_Nhdr *header, const uint8_t *name, const char *owner)
{
    return header->n_namesz == strlen(owner) + 1 && memcmp(name, owner, header->n_namesz) == 0;
}

static size_t count_threads(Elf_Data *data)
{
    GElf_Nhdr header;
    size_t count = 0, name, contents;
    for (size_t at = 0; (at = gelf_getnote(data, at, &header, &name, &contents));)
        count += header.n_type == NT_PRSTATUS;
    return count;
}

void core_read_notes(struct core *core, Elf *elf, const GElf_Phdr *segment)
{
    if (segment->p_offset >= core->file.size)
        return;
    size_t size = min_u64(segment->p_filesz, core->file.size - segment->p_offset);
    /* Segments that overlap could make a small file list things without end. */
    if ((core->notes_size += size) > core->file.size)
        return;
    Elf_Data *data =
        NEEDING_MEMORY(elf_getdata_rawchunk(elf, (int64_t)segment->p_offset, size, ELF_T_NHDR));
    if (!data || (core->listed_threads += count_threads(data)) > MAX_THREADS)
        return;
    GElf_Nhdr header;
    size_t name, contents;
    for (size_t at = 0; (at = gelf_getnote(data, at, &header, &name, &contents));) {
        const uint8_t *bytes = core->file.bytes + segment->p_offset; /* outlives libelf's copy */
        struct cursor note = cursor_over(bytes + contents, header.n_descsz);
        if (is_owner(&header, bytes + name, "CORE"))
            read_note(core, header.n_type, &note);
        else if (is_owner(&header, bytes + name, "LINUX") && header.n_type &&
                 header.n_type == core->target.facts.cpu->thread_pointer_note)
            read_thread_pointer(&core->target.facts, &note);
        else if (is_owner(&header, bytes + name, CAPTURE_NOTE_OWNER))
            capture_read_note(core, header.n_type, &note);
    }
    /* gdb writes no times. The kernel gives the first thread those of the whole process. */
    bool has_times = false;
    LIST_EACH (thread, &core->target.facts.threads)
        has_times |= thread->cpu_microseconds != 0;
    LIST_EACH (thread, &core->target.facts.threads) {
        thread->has_cpu_time = has_times && thread->tid != core->target.facts.pid;
        if (thread->tid == core->target.facts.pid)
            thread->name = core->leader_name;
    }
}
