#include "core_builder.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/procfs.h>
#include <sys/user.h>

int core_builder_setup(void **state)
{
    unsetenv("DEBUGINFOD_URLS"); /* the tests ask no server */
    struct core_builder *builder = calloc(1, sizeof *builder);
    *state = builder;
    builder->directory =
        arena_format(&builder->arena, "%s/jvmscope-unit-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    builder->notes.arena = &builder->arena;
    builder->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_CORE,
        .e_machine = EM_X86_64,
        .e_version = EV_CURRENT,
        .e_phoff = sizeof(Elf64_Ehdr),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_phentsize = sizeof(Elf64_Phdr),
    };
    return mkdtemp(builder->directory) ? 0 : -1;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
                        UNUSED struct FTW *place)
{
    return remove(path);
}

int core_builder_teardown(void **state)
{
    struct core_builder *builder = *state;
    target_close(builder->target);
    int result = nftw(builder->directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    arena_clear(&builder->warnings.arena);
    arena_clear(&builder->arena);
    free(builder);
    return result;
}

static void add(struct text *text, const void *bytes, size_t size)
{
    if (size)
        text_add_bytes(text, bytes, size);
}

static void add_note(struct text *notes, unsigned type, const void *bytes, size_t size)
{
    static const char owner[8] = "CORE", padding[4] = {0};
    add(notes, &(Elf64_Nhdr){sizeof "CORE", size, type}, sizeof(Elf64_Nhdr));
    add(notes, owner, sizeof owner);
    add(notes, bytes, size);
    add(notes, padding, align_up(size, sizeof padding) - size);
}

void core_add_note(struct core_builder *builder, unsigned type, const void *bytes, size_t size)
{
    add_note(&builder->notes, type, bytes, size);
}

void core_add_thread(struct core_builder *builder, int tid, int signal, addr_t pc, addr_t sp)
{
    struct elf_prstatus status = {.pr_pid = tid, .pr_cursig = (short)signal};
    struct user_regs_struct registers = {.rip = pc, .rsp = sp, .fs_base = sp + TARGET_PAGE_SIZE};
    memcpy(status.pr_reg, &registers, sizeof registers);
    core_add_note(builder, NT_PRSTATUS, &status, sizeof status);
}

void core_add_segment(struct core_builder *builder, struct built_segment segment)
{
    LIST_ADD(&builder->arena, &builder->segments, segment);
}

static void add_file_note(struct core_builder *builder, struct text *notes)
{
    struct text entries = {.arena = &builder->arena}, paths = entries, note = entries;
    uint64_t header[] = {0, TARGET_PAGE_SIZE};
    LIST_EACH (segment, &builder->segments) {
        if (!segment->path)
            continue;
        uint64_t entry[] = {segment->start, segment->start + segment->size,
                            segment->file_offset / TARGET_PAGE_SIZE};
        add(&entries, entry, sizeof entry);
        add(&paths, segment->path, strlen(segment->path) + 1);
        header[0]++;
    }
    add(&note, header, sizeof header);
    add(&note, entries.bytes, entries.length);
    add(&note, paths.bytes, paths.length);
    add_note(notes, NT_FILE, note.bytes, note.length);
}

struct text core_bytes(struct core_builder *builder)
{
    struct text core = {.arena = &builder->arena}, body = core;
    add(&body, builder->notes.bytes, builder->notes.length);
    add_file_note(builder, &body);
    size_t count = 1;
    LIST_EACH (segment, &builder->segments)
        count += !segment->note_only;
    uint64_t start = sizeof(Elf64_Ehdr) + count * sizeof(Elf64_Phdr);
    Elf64_Ehdr header = builder->header;
    header.e_phnum = min_u64(count, PN_XNUM);
    add(&core, &header, sizeof header);
    add(&core, &(Elf64_Phdr){PT_NOTE, .p_offset = start, .p_filesz = body.length},
        sizeof(Elf64_Phdr));
    LIST_EACH (segment, &builder->segments) {
        Elf64_Phdr load = {PT_LOAD, segment->flags,  start + body.length, segment->start,
                           0,       segment->stored, segment->size,       TARGET_PAGE_SIZE};
        add(&core, &load, segment->note_only ? 0 : sizeof load);
        add(&body, segment->bytes, segment->stored);
    }
    add(&core, body.bytes, body.length);
    if (count >= PN_XNUM) {
        header.e_shoff = core.length;
        header.e_shnum = 1;
        header.e_shentsize = sizeof(Elf64_Shdr);
        memcpy(core.bytes, &header, sizeof header);
        add(&core, &(Elf64_Shdr){.sh_size = 1, .sh_info = count}, sizeof(Elf64_Shdr));
    }
    return core;
}

const char *core_write_file(struct core_builder *builder, const char *name, const void *bytes,
                            size_t size)
{
    const char *path = arena_format(&builder->arena, "%s/%s", builder->directory, name);
    /* A new file, since a target may still have the old one mapped. */
    remove(path);
    FILE *file = fopen(path, "we");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        abort();
    return path;
}

struct target *core_open_path(struct core_builder *builder, const char *path)
{
    target_close(builder->target);
    builder->warnings.messages.count = 0;
    builder->target = target_open_core(path, &builder->paths, &builder->warnings, &builder->error);
    return builder->target;
}

struct target *core_open_without_last(struct core_builder *builder, size_t bytes)
{
    struct text core = core_bytes(builder);
    return core_open_path(builder,
                          core_write_file(builder, "core", core.bytes, core.length - bytes));
}

bool core_warned(const struct core_builder *builder, const char *text)
{
    LIST_EACH (message, &builder->warnings.messages)
        if (strstr(*message, text))
            return true;
    return false;
}
