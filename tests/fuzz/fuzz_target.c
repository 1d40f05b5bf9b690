/* Core files and captures with their notes, and /proc/PID/maps. */
#include "core_builder.h"
#include "fuzz.h"
#include "target/capture/file.h"
#include "target/maps.h"

#include <libdeflate.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/procfs.h>
#include <unistd.h>

static void require_ordered(const struct target *target)
{
    addr_t covered = 0;
    LIST_EACH (mapping, &target_facts(target)->mappings) {
        REQUIRE(mapping->range.start >= covered && mapping->range.start < mapping->range.end);
        REQUIRE(target_mapping_at(target, mapping->range.start) == mapping);
        touch_text(mapping->path);
        covered = mapping->range.end;
    }
}

static void read_tables(const struct target *target, addr_t module_start)
{
    for (enum capture_note type = NOTE_EXPORTS; type <= NOTE_LINES; type++) {
        struct captured_table table = target_captured_table(target, module_start, type);
        touch(table.rows,
              table.count * (type == NOTE_LINES ? sizeof(struct line_row) : sizeof(Elf64_Sym)));
        touch(table.strings, table.strings_size);
        REQUIRE(!table.strings || !table.strings[table.strings_size - 1]);
    }
}

static void read_everywhere(struct arena *arena, struct target *target)
{
    LIST_EACH (thread, &target_facts(target)->threads) {
        touch_text(thread->name);
        touch_text(thread->no_registers_because);
    }
    LIST_EACH (mapping, &target_facts(target)->mappings) {
        read_tables(target, mapping->range.start);
        const addr_t places[] = {mapping->range.start, mapping->range.end - WORD_SIZE};
        for (size_t i = 0; i < COUNT_OF(places); i++) {
            uint8_t copy[2 * WORD_SIZE];
            const uint8_t *view = target_view(target, arena, places[i], sizeof copy);
            size_t copied = target_copy(target, places[i], copy, sizeof copy);
            REQUIRE(copied < sizeof copy || (view && memcmp(view, copy, copied) == 0));
        }
    }
}

static void fuzz_core(struct arena *arena, struct cursor *input)
{
    int file = memfd_create("core", MFD_CLOEXEC);
    REQUIRE(write(file, input->bytes, input->size) == (ssize_t)input->size);
    struct search_paths paths = {0};
    struct warnings warnings = {0};
    struct error error = {0};
    struct target *target =
        target_open_core(arena_format(arena, "/proc/self/fd/%d", file), &paths, &warnings, &error);
    REQUIRE(target || (error.code && *error.message));
    if (target) {
        require_ordered(target);
        read_everywhere(arena, target);
    }
    target_close(target);
    arena_clear(&warnings.arena);
    close(file);
}

static struct core_builder *small_core(void)
{
    void *state;
    REQUIRE(core_builder_setup(&state) == 0);
    struct core_builder *builder = state;
    core_add_thread(builder, 7, SIGSEGV, 0x1010, 0x8000);
    core_add_note(builder, NT_PRPSINFO, &(prpsinfo_t){.pr_pid = 7, .pr_fname = "java", "java Main"},
                  sizeof(prpsinfo_t));
    core_add_note(builder, NT_SIGINFO, &(siginfo_t){.si_signo = SIGSEGV, .si_code = SEGV_MAPERR},
                  sizeof(siginfo_t));
    core_add_note(builder, NT_AUXV, (uint64_t[]){AT_SYSINFO_EHDR, 0x8000}, sizeof(uint64_t[2]));
    core_add_note(builder, NT_FPREGSET, &(elf_fpregset_t){0}, sizeof(elf_fpregset_t));
    struct {
        Elf64_Ehdr header;
        Elf64_Phdr segments[2];
    } library = {
        builder->header,
        {{PT_LOAD, PF_R | PF_X, .p_filesz = 0x2000, .p_memsz = 0x2000}, {PT_NOTE, .p_filesz = 64}}};
    library.header.e_type = ET_DYN;
    library.header.e_phnum = COUNT_OF(library.segments);
    const void *page = arena_copy(&builder->arena, &library, sizeof library);
    core_add_segment(builder, (struct built_segment){0x1000, 0x1000, PF_R, page, sizeof library,
                                                     .path = "/lib/libjvm.so"});
    core_add_segment(builder, (struct built_segment){0x2000, 0x1000, .path = "/lib/libjvm.so",
                                                     .file_offset = 0x1000, .note_only = true});
    core_add_segment(builder, (struct built_segment){0x8000, 24, PF_R | PF_W,
                                                     .bytes = "some bytes of the stack", 24});
    return builder;
}

static void seed_core(struct arena *arena)
{
    void *builder = small_core();
    struct text core = core_bytes(builder);
    add_seed(core.bytes, core.length);
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(0);
    size_t room = libdeflate_gzip_compress_bound(compressor, core.length);
    void *packed = arena_alloc(arena, room);
    add_seed(packed, libdeflate_gzip_compress(compressor, core.bytes, core.length, packed, room));
    libdeflate_free_compressor(compressor);
    core_builder_teardown(&builder);
}

FUZZ_TARGET(core)

static void fuzz_capture(struct arena *arena, struct cursor *input)
{
    fuzz_core(arena, input);
}

static void seed_capture(struct arena *arena)
{
    struct core_builder *builder = small_core();
    struct target *target = core_open_without_last(builder, 0);
    struct error *error = &builder->error;
    struct new_file file;
    REQUIRE(target && new_file_open(&file, arena_format(arena, "%s/capture", builder->directory),
                                    false, error));
    range_list ranges = {0};
    LIST_ADD(arena, &ranges, (struct range){0x1000, 0x1040});
    LIST_ADD(arena, &ranges, (struct range){0x8000, 0x8018});
    struct capture_writer *writer = capture_begin(
        target, arena, &file, (struct capture_record){.version = CAPTURE_VERSION}, &ranges);
    const Elf64_Sym rows[2] = {{0}, {1, STT_FUNC, 0, 1, 0x10, 8}};
    for (enum capture_note type = NOTE_EXPORTS; type <= NOTE_LINES; type++)
        capture_add_table(writer, 0x1000, type, (struct captured_table){true, rows, 2, "\0f", 3});
    uint64_t size = 0;
    REQUIRE(capture_copy_memory(writer, false, (struct progress_sink){0}, error) &&
            capture_finish(writer, &size, error));
    void *bytes = arena_alloc(arena, size);
    REQUIRE(pread(file.descriptor, bytes, size, 0) == (ssize_t)size);
    add_seed(bytes, size);
    new_file_discard(&file);
    core_builder_teardown(&(void *){builder});
}

FUZZ_TARGET(capture)

static void fuzz_maps(struct arena *arena, struct cursor *input)
{
    char *text = rest_as_text(arena, input);
    struct target *target = rest_as_memory(input);
    maps_parse(target, arena, text);
    require_ordered(target);
}

static void seed_maps(UNUSED struct arena *arena)
{
    SEED_TEXT("00400000-00401000 r-xp 00001000 08:01 123      /usr/bin/java\n"
              "7f000000-7f100000 rw-p 00000000 00:00 0 \n"
              "7f100000-7f200000 rw-s 00000000 00:01 9   /tmp/a b.so (deleted)\n"
              "7fff0000-7fff2000 r-xp 00000000 00:00 0   [vdso]\n");
}

FUZZ_TARGET(maps)
