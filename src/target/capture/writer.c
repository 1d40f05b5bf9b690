/*
 * A capture is laid out as the ELF header, the segment headers, the notes on the process, its
 * memory, and the notes on its modules, so that a copy that is cut short loses names first.
 */
#include "target/capture/notes.h"

enum { NOTE_SEGMENTS = 2, CHUNK_SIZE = 1 << 20, LONG_RUN_SIZE = 16 * TARGET_PAGE_SIZE };

struct table_note {
    enum capture_note type;
    addr_t module_start;
    struct captured_table table;
};

struct capture_writer {
    struct target *target; /* NULL when there is no memory to copy */
    const struct cpu *cpu;
    struct arena *arena;
    const struct new_file *file;
    struct capture_record record;
    struct text notes;
    LIST(Elf64_Phdr) runs;
    LIST(struct table_note) tables;
    uint64_t notes_offset, memory_offset, size;
    uint64_t pieces_size; /* of the note that follows the others in a redacted capture */
    uint8_t *held;        /* the part of the file from memory_offset, until it is written */
};

/* How many bytes from the address on should be readable. Only reading them makes sure. */
static uint64_t readable_size(struct target *target, const struct mapping *mapping, addr_t address)
{
    uint64_t size = mapping->range.end - address;
    struct window window;
    if (!target->backend->window_at)
        return mapping->readable ? size : 0;
    return target->backend->window_at(target, address, &window)
               ? min_u64(size, window.size - (address - window.start))
               : 0;
}

/* No run spans two mappings, so that each has the right permissions. */
static void add_runs(struct capture_writer *writer, const struct mapping *mapping,
                     struct range range)
{
    addr_t address = max_u64(range.start, mapping->range.start);
    addr_t end = min_u64(range.end, mapping->range.end);
    for (bool continues = false; address < end;) {
        uint64_t size = min_u64(readable_size(writer->target, mapping, address), end - address);
        if (size && continues)
            writer->runs.items[writer->runs.count - 1].p_filesz += size;
        else if (size)
            LIST_ADD(writer->arena, &writer->runs,
                     (Elf64_Phdr){.p_type = PT_LOAD,
                                  .p_flags = segment_flags(mapping),
                                  .p_vaddr = address,
                                  .p_filesz = size,
                                  .p_align = 1});
        continues = size;
        address = size ? address + size : target_gap_end(writer->target, address);
    }
}

static void lay_out(struct capture_writer *writer)
{
    size_t segments = NOTE_SEGMENTS + writer->runs.count;
    writer->notes_offset = sizeof(Elf64_Ehdr) + segments * sizeof(Elf64_Phdr);
    writer->memory_offset = align_up(writer->notes_offset + writer->notes.length, WORD_SIZE);
    uint64_t offset = writer->memory_offset;
    LIST_EACH (run, &writer->runs) {
        /* Pages of zeros can become holes only where they lie on pages of the file. */
        uint64_t alignment = run->p_filesz >= LONG_RUN_SIZE ? TARGET_PAGE_SIZE : WORD_SIZE;
        run->p_offset = offset + (run->p_vaddr - offset) % alignment;
        offset = run->p_offset + run->p_filesz;
    }
    writer->size = align_up(offset, WORD_SIZE);
}

struct capture_writer *capture_begin_redacted(const struct target *target, struct arena *arena,
                                              const struct new_file *file,
                                              struct capture_record record,
                                              const struct target_facts *facts,
                                              const struct byte_set *bytes, struct error *error)
{
    struct capture_writer *writer = ARENA_NEW(arena, struct capture_writer);
    *writer = (struct capture_writer){
        .cpu = facts->cpu, .arena = arena, .file = file, .notes = {.arena = arena}};
    write_redacted_notes(&writer->notes, target, record, facts);
    lay_out(writer);
    uint64_t offset = writer->notes_offset + writer->notes.length;
    if (!write_pieces(file, offset, target, bytes, &writer->pieces_size, error))
        return NULL;
    writer->size = align_up(offset + writer->pieces_size, WORD_SIZE);
    return writer;
}

struct capture_writer *capture_begin(struct target *target, struct arena *arena,
                                     const struct new_file *file, struct capture_record record,
                                     const range_list *ranges)
{
    struct capture_writer *writer = ARENA_NEW(arena, struct capture_writer);
    *writer = (struct capture_writer){.target = target,
                                      .cpu = target->facts.cpu,
                                      .arena = arena,
                                      .file = file,
                                      .record = record,
                                      .notes = {.arena = arena}};
    write_process_notes(&writer->notes, target, record);
    size_t first = 0;
    LIST_EACH (mapping, &target->facts.mappings) {
        while (first < ranges->count && ranges->items[first].end <= mapping->range.start)
            first++;
        for (size_t i = first; i < ranges->count && ranges->items[i].start < mapping->range.end;
             i++)
            add_runs(writer, mapping, ranges->items[i]);
    }
    lay_out(writer);
    return writer;
}

/* As target_copy, but with the pages that a core leaves to its files. */
static size_t copy(struct target *target, addr_t address, uint8_t *bytes, size_t size)
{
    if (!target->backend->window_at)
        return target_copy(target, address, bytes, size);
    return target_read(target, address, bytes, size) ? size : 0;
}

static bool stream_run(struct capture_writer *writer, Elf64_Phdr *run, uint8_t *buffer,
                       struct progress_sink progress, struct error *error)
{
    while (run->p_memsz < run->p_filesz) {
        uint64_t offset = run->p_offset + run->p_memsz;
        size_t wanted = min_u64(run->p_filesz - run->p_memsz, CHUNK_SIZE);
        size_t size = copy(writer->target, run->p_vaddr + run->p_memsz, buffer, wanted);
        /* Most of a heap that is not full is zeros. */
        if (!new_file_write_sparse(writer->file, offset, buffer, size, error))
            return false;
        report_progress(progress, offset + size, writer->size);
        run->p_memsz += size;
        if (size < wanted)
            break;
    }
    return true;
}

uint64_t capture_memory_size(const struct capture_writer *writer)
{
    return writer->size - writer->memory_offset;
}

bool capture_copy_memory(struct capture_writer *writer, uint8_t *held,
                         struct progress_sink progress, struct error *error)
{
    uint8_t *buffer = held ?: arena_alloc(writer->arena, CHUNK_SIZE);
    writer->held = held;
    size_t kept = 0;
    LIST_EACH (run, &writer->runs) {
        if (held)
            run->p_memsz = copy(writer->target, run->p_vaddr,
                                buffer + (run->p_offset - writer->memory_offset), run->p_filesz);
        else if (!stream_run(writer, run, buffer, progress, error))
            return false;
        /* To other readers, memory beyond a segment's bytes in the file is zero. */
        run->p_filesz = run->p_memsz;
        if (run->p_filesz)
            writer->runs.items[kept++] = *run;
    }
    writer->runs.count = kept;
    /* More threads may have woken by now. That changes their flags, and not the notes' size. */
    if (target_is_held(writer->target) && writer->target->facts.left_sleepers) {
        writer->notes.length = 0;
        write_process_notes(&writer->notes, writer->target, writer->record);
    }
    return true;
}

bool capture_write_held(const struct capture_writer *writer, struct error *error)
{
    return !writer->held || new_file_write(writer->file, writer->memory_offset, writer->held,
                                           capture_memory_size(writer), error);
}

void capture_add_table(struct capture_writer *writer, addr_t module_start, enum capture_note type,
                       struct captured_table table)
{
    LIST_ADD(writer->arena, &writer->tables, (struct table_note){type, module_start, table});
}

static bool append(struct capture_writer *writer, const void *bytes, size_t size,
                   struct error *error)
{
    writer->size += size;
    return new_file_write(writer->file, writer->size - size, bytes, size, error);
}

/* Each is a multiple of eight bytes long, so that all rows can be used where they lie. */
static bool write_table(struct capture_writer *writer, const struct table_note *note,
                        struct error *error)
{
    static const char padding[WORD_SIZE];
    const struct captured_table *table = &note->table;
    struct table_record record = {note->module_start, table->whole ? TABLE_IS_WHOLE : 0,
                                  table->count};
    size_t rows_size = table->count * table_row_size(note->type);
    size_t strings_size = align_up(table->strings_size, WORD_SIZE);
    struct text start = {.arena = writer->arena};
    write_note_header(&start, CAPTURE_NOTE_OWNER, note->type,
                      sizeof record + rows_size + strings_size);
    text_add_bytes(&start, (const char *)&record, sizeof record);
    return append(writer, start.bytes, start.length, error) &&
           append(writer, table->rows, rows_size, error) &&
           append(writer, table->strings, table->strings_size, error) &&
           append(writer, padding, strings_size - table->strings_size, error);
}

static Elf64_Phdr note_segment(uint64_t offset, uint64_t size)
{
    return (Elf64_Phdr){
        .p_type = PT_NOTE, .p_offset = offset, .p_filesz = size, .p_align = sizeof(Elf64_Word)};
}

static bool write_headers(struct capture_writer *writer, Elf64_Phdr tables, struct error *error)
{
    size_t count = NOTE_SEGMENTS + writer->runs.count;
    struct {
        Elf64_Ehdr header;
        Elf64_Phdr notes[NOTE_SEGMENTS];
    } start = {
        {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
         .e_type = ET_CORE,
         .e_machine = writer->cpu->elf_machine,
         .e_version = EV_CURRENT,
         .e_phoff = sizeof(Elf64_Ehdr),
         .e_ehsize = sizeof(Elf64_Ehdr),
         .e_phentsize = sizeof(Elf64_Phdr),
         .e_phnum = min_u64(count, PN_XNUM)},
        {note_segment(writer->notes_offset, writer->notes.length + writer->pieces_size), tables}};
    if (count >= PN_XNUM) {
        start.header.e_shoff = writer->size;
        start.header.e_shentsize = sizeof(Elf64_Shdr);
        start.header.e_shnum = 1;
        if (!append(writer, &(Elf64_Shdr){.sh_size = 1, .sh_info = count}, sizeof(Elf64_Shdr),
                    error))
            return false;
    }
    return new_file_write(writer->file, 0, &start, sizeof start, error) &&
           new_file_write(writer->file, sizeof start, writer->runs.items,
                          writer->runs.count * sizeof(Elf64_Phdr), error);
}

bool capture_finish(struct capture_writer *writer, uint64_t *size, struct error *error)
{
    uint64_t tables_offset = writer->size;
    bool written = new_file_write(writer->file, writer->notes_offset, writer->notes.bytes,
                                  writer->notes.length, error);
    LIST_EACH (note, &writer->tables)
        written = written && write_table(writer, note, error);
    written =
        written &&
        write_headers(writer, note_segment(tables_offset, writer->size - tables_offset), error);
    *size = writer->size;
    return written;
}
