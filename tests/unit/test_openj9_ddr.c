/* The DDR blob, and how it is found. */
#include "core_builder.h"
#include "ddr_builder.h"
#include "openj9/layout/layout.h"
#include "openj9/openj9.h"
#include "target/core/records.h"

#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

#include <cmocka.h>

#define MEMBERS(...) ((const struct ddr_member[]){__VA_ARGS__, {0}})
#define assert_mentions(message, text) assert_non_null(strstr((message), (text)))

static struct text small_blob(struct arena *arena)
{
    struct ddr_builder builder = ddr_builder_in(arena);
    ddr_add_type(&builder, "Base", NULL, 16, MEMBERS({"first", 0}, {"second", 8}), NULL);
    ddr_add_type(&builder, "Derived", "Base", 24, MEMBERS({"third", 16}), MEMBERS({"ONE", 1}));
    ddr_add_type(&builder, "Loop", "Loop", 8, NULL, MEMBERS({"A_LONG_NAME_OF_A_MASK", 1ULL << 63}));
    return ddr_bytes(&builder);
}

static bool parse(struct arena *arena, struct text blob, struct ddr *ddr, struct error *error)
{
    return ddr_parse(arena, (const uint8_t *)blob.bytes, blob.length, ddr, error);
}

static void types_fields_and_constants_are_found(void **state UNUSED)
{
    SCRATCH_ARENA(arena);
    struct ddr ddr;
    struct error error;
    uint64_t value;
    assert_true(parse(&arena, small_blob(&arena), &ddr, &error));
    assert_true(ddr_type_size(&ddr, "Derived", &value) && value == 24);
    assert_true(ddr_field(&ddr, "Derived", "third", &value) && value == 16);
    assert_true(ddr_field(&ddr, "Derived", "second", &value) && value == 8);
    assert_false(ddr_field(&ddr, "Base", "third", &value));
    assert_false(ddr_field(&ddr, "Base", "firs", &value));
    assert_false(ddr_field(&ddr, "Loop", "first", &value));
    assert_false(ddr_type_size(&ddr, "Other", &value));

    struct ddr_constant wanted[] = {
        {.name = "A_LONG_NAME_OF_A_MASK"}, {.name = "ON"}, {.name = "ONE"}};
    ddr_find_constants(&ddr, wanted, COUNT_OF(wanted));
    assert_true(wanted[0].found && wanted[0].value == 1ULL << 63);
    assert_false(wanted[1].found);
    assert_true(wanted[2].found && wanted[2].value == 1);
}

static void short_and_foreign_blobs_are_refused(void **state UNUSED)
{
    SCRATCH_ARENA(arena);
    struct ddr ddr;
    struct error error;
    struct text blob = small_blob(&arena), cut = blob;
    for (cut.length = 0; cut.length < blob.length; cut.length++) {
        assert_false(parse(&arena, cut, &ddr, &error));
        assert_mentions(error.message, "cut short");
    }
    blob.bytes[0] = 2;
    assert_false(parse(&arena, blob, &ddr, &error));
    assert_int_equal(error.code, ERROR_UNSUPPORTED);
    assert_mentions(error.message, "version 2");
}

/* Under the sanitizers, in a block of just the right size. */
static void damaged_blobs_are_read_within_bounds(void **state UNUSED)
{
    SCRATCH_ARENA(arena);
    struct text whole = small_blob(&arena), blob = whole;
    unsigned seed = 1, refused = 0;
    for (int round = 0; round < 5000; round++) {
        SCRATCH_ARENA(scratch);
        blob.bytes = memcpy(malloc(whole.length), whole.bytes, whole.length);
        blob.bytes[(size_t)rand_r(&seed) % blob.length] = (char)rand_r(&seed);
        struct ddr ddr;
        struct error error;
        uint64_t value;
        if (parse(&scratch, blob, &ddr, &error)) {
            ddr_field(&ddr, "Derived", "absent", &value);
            ddr_find_constants(&ddr, &(struct ddr_constant){.name = "ONE"}, 1);
        } else {
            refused++;
        }
        free(blob.bytes);
    }
    assert_in_range(refused, 1, 4999);
}

static bool resolve_without(const char *name, struct j9_layout *layout, struct error *error)
{
    SCRATCH_ARENA(arena);
    struct ddr ddr;
    assert_true(parse(&arena, ddr_of_layout(&arena, name), &ddr, error));
    return j9_layout_resolve(&ddr, layout, error);
}

static void only_required_entries_must_be_there(void **state UNUSED)
{
    struct j9_layout layout;
    struct error error;
    assert_true(resolve_without("currentContinuation", &layout, &error));
    assert_true(layout.thread_continuation == ABSENT);
    assert_int_equal(layout.thread_next, layout.thread_vm + WORD_SIZE);

    assert_false(resolve_without("linkNext", &layout, &error));
    assert_int_equal(error.code, ERROR_UNSUPPORTED);
    assert_mentions(error.message, "describe J9VMThread.linkNext;");
    assert_false(resolve_without("J9AccClassArray", &layout, &error));
    assert_mentions(error.message, "describe J9AccClassArray;");
}

static void values_out_of_bounds_are_refused_by_name(void **state UNUSED)
{
    static const struct {
        const char *type, *name; /* as in layout.def */
        uint64_t value;
    } cases[] = {
        {"J9VMThread", "linkNext", 1 << 30},
        {"J9VMThread", "currentContinuation", 4096},
        {"J9Method", "", 1 << 16},
        {"", "J9_REQUIRED_CLASS_ALIGNMENT", 0},
        {"", "J9_REQUIRED_CLASS_ALIGNMENT", 0x180},
        {"", "J9AccClassHidden", UINT64_MAX},
        {"", "J9AccClassDepthMask", 1ULL << 32},
        {"", "J9SW_JIT_RETURN_TABLE_SIZE", 256},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCRATCH_ARENA(arena);
        struct ddr ddr;
        struct error error;
        struct text blob = ddr_of_layout_with(&arena, cases[i].type, cases[i].name, cases[i].value);
        assert_true(parse(&arena, blob, &ddr, &error));
        assert_false(j9_layout_resolve(&ddr, &(struct j9_layout){0}, &error));
        assert_int_equal(error.code, ERROR_FORMAT);
        assert_mentions(error.message, *cases[i].name ? cases[i].name : cases[i].type);
    }
}

enum { LOW = 0x10000, RAS = LOW + 0x48, BLOB = 0x100000 };

static void assert_refused(struct core_builder *builder, enum error_code code, const char *text)
{
    struct target *target = core_open_without_last(builder, 0);
    struct native *native = native_open(target);
    assert_null(openj9_open(target, native, &builder->error));
    native_close(native);
    assert_int_equal(builder->error.code, code);
    assert_mentions(builder->error.message, text);
}

static void add_library(struct core_builder *builder, addr_t start, const char *path)
{
    Elf64_Ehdr *header = arena_alloc(&builder->arena, TARGET_PAGE_SIZE);
    *header = builder->header;
    header->e_type = ET_DYN;
    core_add_segment(builder, (struct built_segment){start, TARGET_PAGE_SIZE, PF_R | PF_X, header,
                                                     TARGET_PAGE_SIZE, path, 0, false});
}

static void each_missing_piece_is_named(void **state)
{
    struct core_builder *builder = *state;
    uint64_t *low = arena_alloc(&builder->arena, TARGET_PAGE_SIZE);
    uint64_t *ras = low + (RAS - LOW) / WORD_SIZE;
    struct text blob = ddr_of_layout(&builder->arena, "");
    core_add_thread(builder, 1, 0, 0, 0);
    core_add_segment(builder, (struct built_segment){LOW, TARGET_PAGE_SIZE, PF_R | PF_W, low,
                                                     TARGET_PAGE_SIZE, NULL, 0, false});
    core_add_segment(builder, (struct built_segment){BLOB, blob.length, PF_R, blob.bytes,
                                                     blob.length, NULL, 0, false});
    add_library(builder, 0x7f0000000000, "/absent/libjvm.so");
    assert_refused(builder, ERROR_NO_JVM, "OpenJ9");
    add_library(builder, 0x7f0000100000, "/absent/libj9vm29.so");
    assert_refused(builder, ERROR_UNREADABLE, "J9RAS");
    memcpy(ras, "J9VMRAS\0\x55\xaa\x55\xaa\x55\xaa\x55\xaa", 2 * sizeof *ras);
    assert_refused(builder, ERROR_UNSUPPORTED, "j9ddr.dat is beside /absent/libj9vm29.so");
    ras[3] = 2 * (addr_t)BLOB;
    assert_refused(builder, ERROR_UNREADABLE, "DDR blob");
    ras[3] = BLOB;
    assert_refused(builder, ERROR_UNREADABLE, "J9JavaVM");
}

static void a_dump_that_has_lost_its_records_shows_no_assertion(void **state)
{
    enum { STACK = 0x200000 };
    struct core_builder *builder = *state;
    core_add_note(builder, NT_PRPSINFO, &(struct process_status){.pid = 2},
                  sizeof(struct process_status));
    core_add_thread(builder, 2, SIGSEGV, 0, STACK);
    add_library(builder, 0x7f0000100000, "/absent/libj9vm29.so");
    core_add_segment(builder, (struct built_segment){STACK, TARGET_PAGE_SIZE, PF_R | PF_W,
                                                     arena_alloc(&builder->arena, TARGET_PAGE_SIZE),
                                                     TARGET_PAGE_SIZE, NULL, 0, false});
    struct target *target = core_open_without_last(builder, WORD_SIZE);
    struct native *native = native_open(target);
    struct vm *vm = openj9_open(target, native, &builder->error);
    assert_non_null(vm);
    vm_begin(vm);
    assert_true(vm->lost && vm->forked_dump);
    assert_false(vm->ops->fatal_error(vm, &(struct vm_fatal_error){0}));
    vm_close(vm);
    native_close(native);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_fields_and_constants_are_found),
        cmocka_unit_test(short_and_foreign_blobs_are_refused),
        cmocka_unit_test(damaged_blobs_are_read_within_bounds),
        cmocka_unit_test(only_required_entries_must_be_there),
        cmocka_unit_test(values_out_of_bounds_are_refused_by_name),
        cmocka_unit_test_setup_teardown(each_missing_piece_is_named, core_builder_setup,
                                        core_builder_teardown),
        cmocka_unit_test_setup_teardown(a_dump_that_has_lost_its_records_shows_no_assertion,
                                        core_builder_setup, core_builder_teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
