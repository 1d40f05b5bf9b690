#include "core_builder.h"
#include "cpu/x86_64/x86_64.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/user.h>

#include <cmocka.h>

static const size_t page = TARGET_PAGE_SIZE;
static const addr_t base = 0x7f0000000000;

static uint8_t *pages(struct core_builder *builder, size_t count, uint8_t seed)
{
    uint8_t *bytes = arena_alloc(&builder->arena, count * page);
    for (size_t i = 0; i < count * page; i++)
        bytes[i] = (uint8_t)(seed + i * 7 + i / page);
    return bytes;
}

static bool reads_as(struct target *target, addr_t address, const uint8_t *expected, size_t size)
{
    SCRATCH_ARENA(scratch);
    uint8_t *bytes = arena_alloc(&scratch, size);
    const uint8_t *view = target_view(target, &scratch, address, size);
    bool read = target_read(target, address, bytes, size);
    assert_int_equal(read, view != NULL);
    if (read) {
        assert_memory_equal(bytes, expected, size);
        assert_memory_equal(view, expected, size);
    }
    return read;
}

static void threads_have_registers_and_only_one_the_signal(void **state)
{
    struct core_builder *builder = *state;
    siginfo_t info = {.si_signo = SIGSEGV, .si_code = SEGV_MAPERR};
    info.si_addr = (void *)0x18;
    struct user_fpregs_struct floats = {.xmm_space = {[4 * 3] = 0x1234}};
    core_add_thread(builder, 11, SIGSEGV, 0x1000, 0x2000);
    core_add_note(builder, NT_SIGINFO, &info, sizeof info);
    core_add_note(builder, NT_FPREGSET, &floats, sizeof floats);
    core_add_thread(builder, 10, SIGSEGV, 0x3000, 0x4000);

    const os_thread_list *threads = &target_facts(core_open_without_last(builder, 0))->threads;
    assert_int_equal(threads->count, 2);
    const struct os_thread *first = &threads->items[0], *second = &threads->items[1];
    assert_int_equal(first->tid, 11);
    assert_int_equal(first->signal.number, SIGSEGV);
    assert_int_equal(first->signal.address, 0x18);
    assert_int_equal(first->thread_pointer, 0x2000 + page);
    assert_int_equal(register_get(&first->registers, X86_XMM0 + 3), 0x1234);
    assert_int_equal(second->signal.number, 0);
    assert_int_equal(register_get(&second->registers, X86_RIP), 0x3000);
    assert_false(register_known(&second->registers, X86_XMM0));
}

static void reads_cross_segments_but_not_gaps(void **state)
{
    struct core_builder *builder = *state;
    const uint8_t *bytes = pages(builder, 2, 1);
    core_add_thread(builder, 1, 0, 0, 0);
    core_add_segment(
        builder, (struct built_segment){base + page, 2 * page, PF_R, bytes + page, .stored = page});
    core_add_segment(builder, (struct built_segment){base, page, PF_R, bytes, .stored = page});
    struct target *target = core_open_without_last(builder, 0);

    assert_true(reads_as(target, base, bytes, 2 * page));
    assert_true(reads_as(target, base + page - 3, bytes + page - 3, 8));
    assert_false(reads_as(target, base - 1, NULL, 2));
    assert_false(reads_as(target, base + 2 * page - 3, NULL, 4));
    assert_false(reads_as(target, 0, NULL, 1));
    assert_false(reads_as(target, UINT64_MAX - 2, NULL, 8));
    uint8_t copy[16];
    assert_int_equal(target_copy(target, base + 2 * page - 5, copy, sizeof copy), 5);
}

static void a_truncated_core_gives_what_it_holds(void **state)
{
    struct core_builder *builder = *state;
    const uint8_t *bytes = pages(builder, 2, 1);
    const char *file = core_write_file(builder, "data", bytes, 2 * page);
    core_add_thread(builder, 1, 0, 0, 0);
    core_add_segment(builder,
                     (struct built_segment){base, 2 * page, PF_R, bytes, 2 * page, .path = file});
    struct target *target = core_open_without_last(builder, 100);

    assert_true(core_warned(builder, "truncated: the last 100 of"));
    assert_int_equal(target_facts(target)->missing_bytes, 100);
    assert_true(reads_as(target, base, bytes, 2 * page - 100));
    /* The core was to hold this byte, so the process may have changed it. */
    assert_false(reads_as(target, base + 2 * page - 100, NULL, 1));
}

static void every_truncation_is_reported(void **state)
{
    struct core_builder *builder = *state;
    core_add_thread(builder, 1, 0, 0, 0);
    core_add_segment(builder, (struct built_segment){base, page, PF_R, "bytes", .stored = 5});
    struct text core = core_bytes(builder);
    for (size_t size = SELFMAG; size < core.length; size++) {
        if (core_open_path(builder, core_write_file(builder, "core", core.bytes, size)))
            assert_true(core_warned(builder, "truncated"));
        else
            assert_non_null(strstr(builder->error.message, "truncated"));
    }
}

static void more_segments_than_the_header_can_count(void **state)
{
    struct core_builder *builder = *state;
    const size_t count = PN_XNUM + 10;
    core_add_thread(builder, 1, 0, 0, 0);
    for (size_t i = 0; i < count; i++)
        core_add_segment(builder, (struct built_segment){base + i * page, page, PF_R, "abc",
                                                         .stored = i == count - 1 ? 3 : 0});
    for (size_t cut = 0; cut <= sizeof(Elf64_Shdr) + 1; cut += sizeof(Elf64_Shdr) + 1) {
        struct target *target = core_open_without_last(builder, cut);
        assert_int_equal(target_facts(target)->mappings.count, count);
        assert_true(reads_as(target, base + (count - 1) * page, (const uint8_t *)"ab", 2));
    }
}

/* A library of a page of headers and a page of code. The core holds only the first. */
static uint8_t *add_library(struct core_builder *builder, const char *path, bool with_build_id)
{
    struct {
        Elf64_Ehdr header;
        Elf64_Phdr segments[3];
        Elf64_Nhdr note;
        char owner_and_id[8];
    } start = {
        builder->header,
        {{PT_LOAD, PF_R, .p_filesz = page, .p_memsz = page},
         {PT_LOAD, PF_R | PF_X, page, page, .p_filesz = page, .p_memsz = page},
         {with_build_id ? PT_NOTE : PT_NULL, PF_R, .p_offset = offsetof(__typeof__(start), note),
          .p_vaddr = offsetof(__typeof__(start), note), .p_filesz = sizeof(Elf64_Nhdr) + 8}},
        {4, 4, NT_GNU_BUILD_ID},
        "GNU\0ID!",
    };
    start.header.e_type = ET_DYN;
    start.header.e_phnum = COUNT_OF(start.segments);
    uint8_t *bytes = memcpy(pages(builder, 2, 5), &start, sizeof start);
    core_add_thread(builder, 1, 0, 0, 0);
    core_add_segment(builder, (struct built_segment){base, page, PF_R,
                                                     arena_copy(&builder->arena, bytes, page), page,
                                                     .path = path});
    core_add_segment(builder, (struct built_segment){base + page, page, .path = path,
                                                     .file_offset = page, .note_only = true});
    return bytes;
}

static bool reads_code(struct core_builder *builder, const uint8_t *library)
{
    return reads_as(core_open_without_last(builder, 0), base + page, library + page, page);
}

static void absent_pages_come_from_a_moved_file(void **state)
{
    struct core_builder *builder = *state;
    const uint8_t *library = add_library(builder, "/gone/lib/libx.so (deleted)", false);
    assert_false(reads_code(builder, library));
    assert_true(target_mapping_at(builder->target, base + page)->executable);

    core_write_file(builder, "libx.so", library, 2 * page);
    LIST_ADD(&builder->arena, &builder->paths.library_paths, builder->directory);
    assert_true(reads_code(builder, library));

    builder->paths = (struct search_paths){.sysroot = builder->directory};
    assert_false(reads_code(builder, library));
    mkdir(arena_format(&builder->arena, "%s/gone", builder->directory), S_IRWXU);
    mkdir(arena_format(&builder->arena, "%s/gone/lib", builder->directory), S_IRWXU);
    core_write_file(builder, "gone/lib/libx.so", library, 2 * page);
    assert_true(reads_code(builder, library));
}

static void check_replacement(struct core_builder *builder, bool with_build_id)
{
    const char *path = arena_format(&builder->arena, "%s/libx.so", builder->directory);
    uint8_t *library = add_library(builder, path, with_build_id);
    core_write_file(builder, "libx.so", library, 2 * page);
    assert_true(reads_code(builder, library));

    uint8_t *changed = with_build_id ? memmem(library, page, "ID!", 3) : library + page - 1;
    *changed ^= 1;
    core_write_file(builder, "libx.so", library, 2 * page);
    assert_false(reads_code(builder, library));
    assert_true(core_warned(builder, "libx.so is not the file"));
}

static void a_file_with_another_build_id_is_refused(void **state)
{
    check_replacement(*state, true);
}

static void a_file_with_other_contents_is_refused(void **state)
{
    check_replacement(*state, false);
}

static void a_data_file_needs_evidence(void **state)
{
    struct core_builder *builder = *state;
    const uint8_t *archive = pages(builder, 2, 9);
    const char *path = core_write_file(builder, "classes.jsa", archive, 2 * page);
    core_add_thread(builder, 1, 0, 0, 0);
    core_add_segment(builder, (struct built_segment){base + page, page, PF_R, .path = path,
                                                     .file_offset = page});
    assert_false(reads_code(builder, archive));
    assert_true(core_warned(builder, "holds none of its pages"));

    uint8_t *written = arena_copy(&builder->arena, archive, page);
    memset(written, 0, 100);
    core_add_segment(builder,
                     (struct built_segment){base, page, PF_R | PF_W, written, page, .path = path});
    assert_true(reads_code(builder, archive));
    assert_true(reads_as(builder->target, base, written, page));

    core_write_file(builder, "classes.jsa", pages(builder, 2, 10), 2 * page);
    assert_false(reads_code(builder, archive));
}

static void assert_refused(struct core_builder *builder, enum error_code code, const char *cause)
{
    assert_null(builder->target);
    assert_int_equal(builder->error.code, code);
    assert_non_null(strstr(builder->error.message, cause));
    assert_non_null(strstr(builder->error.message, "; "));
}

static void other_files_each_get_their_own_message(void **state)
{
    struct core_builder *builder = *state;
    static const struct {
        const char *contents, *cause;
    } files[] = {{"", "empty"},
                 {"hello", "not ELF"},
                 {"JAVA PROFILE 1.0.2", "heap dump"},
                 {"\x1f\x8b\x08", "gzip"},
                 {"\x28\xb5\x2f\xfd", "zstd"}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *contents = files[i].contents;
        core_open_path(builder, core_write_file(builder, "file", contents, strlen(contents)));
        assert_refused(builder, ERROR_FORMAT, files[i].cause);
    }
    core_open_path(builder, "/no/such/core");
    assert_refused(builder, ERROR_NOT_FOUND, "no such file");
    core_open_path(builder, builder->directory);
    assert_refused(builder, ERROR_FORMAT, "directory");
    core_open_path(builder, "/proc/self/exe");
    assert_refused(builder, ERROR_FORMAT, "executable");
    core_open_without_last(builder, 0);
    assert_refused(builder, ERROR_FORMAT, "no threads");
    builder->header.e_machine = EM_RISCV;
    core_open_without_last(builder, 0);
    assert_refused(builder, ERROR_UNSUPPORTED, "RISC-V");
    builder->header.e_ident[EI_CLASS] = ELFCLASS32;
    core_open_without_last(builder, 0);
    assert_refused(builder, ERROR_UNSUPPORTED, "32-bit");
}

#define CORE_TEST(test)                                                                            \
    cmocka_unit_test_setup_teardown(test, core_builder_setup, core_builder_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CORE_TEST(threads_have_registers_and_only_one_the_signal),
        CORE_TEST(reads_cross_segments_but_not_gaps),
        CORE_TEST(a_truncated_core_gives_what_it_holds),
        CORE_TEST(every_truncation_is_reported),
        CORE_TEST(more_segments_than_the_header_can_count),
        CORE_TEST(absent_pages_come_from_a_moved_file),
        CORE_TEST(a_file_with_another_build_id_is_refused),
        CORE_TEST(a_file_with_other_contents_is_refused),
        CORE_TEST(a_data_file_needs_evidence),
        CORE_TEST(other_files_each_get_their_own_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
