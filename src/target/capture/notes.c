#include "target/capture/notes.h"

#include "base/procfs.h"
#include "target/core/records.h"
#include "target/signals.h"

#define KERNEL_OWNER "CORE"

enum { NOTE_ALIGNMENT = 4, SIGNAL_INFO_SIZE = 128 };

struct note_writer {
    struct text *notes;
    struct text contents; /* of the next note */
};

static void pad(struct text *text)
{
    while (text->length % NOTE_ALIGNMENT)
        text_add_char(text, '\0');
}

void write_note_header(struct text *notes, const char *owner, uint32_t type, size_t size)
{
    Elf64_Nhdr header = {strlen(owner) + 1, size, type};
    text_add_bytes(notes, (const char *)&header, sizeof header);
    text_add_bytes(notes, owner, header.n_namesz);
    pad(notes);
}

static void add(struct note_writer *out, const void *bytes, size_t size)
{
    text_add_bytes(&out->contents, bytes, size);
}

static void add_string(struct note_writer *out, const char *text)
{
    add(out, text ?: "", strlen(text ?: "") + 1);
}

static void end_note(struct note_writer *out, const char *owner, uint32_t type)
{
    write_note_header(out->notes, owner, type, out->contents.length);
    text_add_bytes(out->notes, text_string(&out->contents), out->contents.length);
    pad(out->notes);
    out->contents.length = 0;
}

static void write_process(struct note_writer *out, const struct target_facts *facts)
{
    struct process_status status = {.pid = facts->pid};
    LIST_EACH (thread, &facts->threads)
        if (thread->tid == facts->pid && thread->name)
            strncpy(status.program, thread->name, sizeof status.program - 1);
    strncpy(status.arguments, facts->command_line ?: "", sizeof status.arguments - 1);
    add(out, &status, sizeof status);
    end_note(out, KERNEL_OWNER, NT_PRPSINFO);
}

static void write_auxiliary_vector(struct note_writer *out, const struct target *target)
{
    struct cursor vector = target->auxiliary_vector;
    if (target->facts.live && target->facts.threads.count) {
        int tid = target->facts.threads.items[0].tid;
        vector.bytes = (uint8_t *)proc_read(out->contents.arena, tid, "auxv", &vector.size);
    }
    if (!vector.bytes)
        return;
    add(out, vector.bytes, vector.size);
    end_note(out, KERNEL_OWNER, NT_AUXV);
}

static bool is_file(const struct mapping *mapping)
{
    return mapping->path && mapping->path[0] == '/';
}

static void write_files(struct note_writer *out, const mapping_list *mappings)
{
    uint64_t header[] = {0, TARGET_PAGE_SIZE};
    LIST_EACH (mapping, mappings)
        header[0] += is_file(mapping);
    add(out, header, sizeof header);
    LIST_EACH (mapping, mappings) {
        uint64_t entry[] = {mapping->range.start, mapping->range.end,
                            mapping->file_offset / TARGET_PAGE_SIZE};
        if (is_file(mapping))
            add(out, entry, sizeof entry);
    }
    LIST_EACH (mapping, mappings) {
        if (!is_file(mapping))
            continue;
        text_add(&out->contents, mapping->path);
        add_string(out, mapping->deleted ? " (deleted)" : "");
    }
    end_note(out, KERNEL_OWNER, NT_FILE);
}

static void write_signal(struct note_writer *out, struct os_signal signal)
{
    union {
        uint8_t whole[SIGNAL_INFO_SIZE];
        struct signal_info start;
    } info = {0};
    info.start.number = signal.number;
    info.start.code = signal.code;
    info.start.address = signal.has_address ? signal.address : (uint32_t)signal.sender;
    add(out, &info, sizeof info);
    end_note(out, KERNEL_OWNER, NT_SIGINFO);
}

static void write_registers(struct note_writer *out, const struct cpu *cpu,
                            const struct os_thread *thread, struct os_signal signal)
{
    struct thread_status status = {.current_signal = (int16_t)signal.number, .tid = thread->tid};
    uint64_t has_float_set = thread->float_set != NULL;
    add(out, &status, sizeof status);
    uint64_t some[MAX_REGISTERS];
    cpu->store_general_set(some, &thread->registers, thread->thread_pointer);
    add(out, thread->general_set ?: some, cpu->general_set_size);
    add(out, &has_float_set, sizeof has_float_set);
    end_note(out, KERNEL_OWNER, NT_PRSTATUS);
    if (has_float_set) {
        add(out, thread->float_set, cpu->float_set_size);
        end_note(out, KERNEL_OWNER, NT_FPREGSET);
    }
    if (signal.number)
        write_signal(out, signal);
}

static uint32_t register_flags(const struct cpu *cpu, const struct os_thread *thread)
{
    if (!thread->left_asleep || thread->no_registers_because)
        return thread->general_set ? THREAD_HAS_REGISTERS : 0;
    return THREAD_LEFT_ASLEEP |
           (register_known(&thread->registers, cpu->fp) ? THREAD_HAS_FRAME_POINTER : 0) |
           (register_known(&thread->registers, cpu->link) ? THREAD_HAS_LINK : 0);
}

/* The note has room for the first 64, which are all that a walk can need. */
static void write_some_registers(struct note_writer *out, const struct registers *registers)
{
    uint64_t known = (uint64_t)registers->known;
    add(out, &known, sizeof known);
    for (; known; known &= known - 1)
        add(out, &registers->value[first_register(known)], sizeof *registers->value);
    end_note(out, CAPTURE_NOTE_OWNER, NOTE_REGISTERS);
}

static void write_activity(struct note_writer *out, const struct os_thread *thread)
{
    struct activity_record record = {.flags = (thread->call.known ? ACTIVITY_HAS_CALL : 0) |
                                              (thread->call.lost_first ? ACTIVITY_LOST_FIRST : 0) |
                                              (thread->has_cpu_time ? ACTIVITY_HAS_TIME : 0),
                                     .cpu_microseconds = thread->cpu_microseconds,
                                     .call = thread->call.number};
    memcpy(record.arguments, thread->call.arguments, sizeof record.arguments);
    add(out, &record, sizeof record);
    add_string(out, thread->descriptor);
    end_note(out, CAPTURE_NOTE_OWNER, NOTE_ACTIVITY);
}

static void write_thread(struct note_writer *out, const struct target *target,
                         const struct os_thread *thread)
{
    const struct target_facts *facts = target_facts(target);
    /* A running JVM takes faults all the time. In a core, one would pass for its death. */
    struct os_signal signal = facts->live ? (struct os_signal){0} : thread->signal;
    uint32_t flags = register_flags(facts->cpu, thread);
    if (flags && !facts->redaction)
        write_registers(out, facts->cpu, thread, signal);
    struct thread_record record = {.tid = thread->tid,
                                   .inner_tid = thread->inner_tid,
                                   .signal = signal.number,
                                   .signal_code = signal.code,
                                   .signal_sender = signal.sender,
                                   .flags = flags |
                                            (target_thread_woke(target, thread) ? THREAD_WOKE : 0) |
                                            (signal.has_address ? THREAD_HAS_FAULT_ADDRESS : 0),
                                   .fault_address = signal.address,
                                   .thread_pointer = thread->thread_pointer};
    add(out, &record, sizeof record);
    add_string(out, thread->name);
    /* For a reader that does not know the flag. */
    add_string(out, flags & THREAD_LEFT_ASLEEP
                        ? "it was not stopped, and a newer jvmscope is needed"
                        : thread->no_registers_because);
    end_note(out, CAPTURE_NOTE_OWNER, NOTE_THREAD);
    write_activity(out, thread);
    if (facts->redaction && thread->registers.known)
        write_some_registers(out, &thread->registers);
}

static void write_mapping(struct note_writer *out, const struct mapping *mapping)
{
    struct mapping_record record = {mapping->range.start, mapping->range.end, mapping->file_offset,
                                    segment_flags(mapping) |
                                        (mapping->deleted ? MAPPING_DELETED : 0) |
                                        (mapping->untouched ? MAPPING_UNTOUCHED : 0)};
    add(out, &record, sizeof record);
    add_string(out, mapping->path);
    end_note(out, CAPTURE_NOTE_OWNER, NOTE_MAPPING);
}

static void write_capture(struct note_writer *out, struct capture_record record,
                          const struct target_facts *facts)
{
    add(out, &record, sizeof record);
    add_string(out, JVMSCOPE_VERSION_TEXT);
    add_string(out, facts->command_line);
    end_note(out, CAPTURE_NOTE_OWNER, NOTE_CAPTURE);
}

void write_process_notes(struct text *notes, const struct target *target,
                         struct capture_record record)
{
    SCRATCH_ARENA(scratch);
    struct note_writer out = {notes, {.arena = &scratch}};
    const struct target_facts *facts = &target->facts;
    write_capture(&out, record, facts);
    write_process(&out, facts);
    LIST_EACH (thread, &facts->threads)
        write_thread(&out, target, thread);
    write_auxiliary_vector(&out, target);
    write_files(&out, &facts->mappings);
    LIST_EACH (mapping, &facts->mappings)
        write_mapping(&out, mapping);
}

void write_redacted_notes(struct text *notes, const struct target *target,
                          struct capture_record record, const struct target_facts *facts)
{
    SCRATCH_ARENA(scratch);
    struct note_writer out = {notes, {.arena = &scratch}};
    write_capture(&out, record, facts);
    add(&out, &facts->redaction->fatal, sizeof facts->redaction->fatal);
    add_string(&out, facts->redaction->fatal_source);
    end_note(&out, CAPTURE_NOTE_OWNER, NOTE_FATAL);
    LIST_EACH (thread, &facts->threads)
        write_thread(&out, target, thread);
    LIST_EACH (mapping, &facts->mappings)
        write_mapping(&out, mapping);
}
