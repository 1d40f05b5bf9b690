#include "core_builder.h"
#include "target/capture/file.h"

#include <setjmp.h>
#include <signal.h>

#include <cmocka.h>

static const addr_t base = 0x7f0000000000;

/* Each word holds its own address. */
static struct target *open_counting_core(struct core_builder *builder, size_t size)
{
    uint64_t *words = arena_alloc(&builder->arena, size);
    for (size_t i = 0; i < size / WORD_SIZE; i++)
        words[i] = base + i * WORD_SIZE;
    core_add_thread(builder, 11, SIGSEGV, 0x1000, 0x2000);
    core_add_segment(builder,
                     (struct built_segment){base, 2 * size, PF_R | PF_W, words, .stored = size});
    return core_open_without_last(builder, 0);
}

static struct target *capture_and_open(struct core_builder *builder, range_list *ranges, bool hold)
{
    const char *path = arena_format(&builder->arena, "%s/capture", builder->directory);
    struct new_file file;
    struct error *error = &builder->error;
    uint64_t size;
    ranges_join(ranges, 0);
    assert_true(new_file_open(&file, path, true, error));
    struct capture_writer *writer =
        capture_begin(builder->target, &builder->arena, &file,
                      (struct capture_record){.version = CAPTURE_VERSION}, ranges);
    uint8_t *held = hold ? arena_alloc(&builder->arena, capture_memory_size(writer)) : NULL;
    assert_true(capture_copy_memory(writer, held, (struct progress_sink){0}, error));
    assert_true(capture_write_held(writer, error) && capture_finish(writer, &size, error) &&
                new_file_keep(&file, error));
    struct target *target = core_open_path(builder, path);
    assert_non_null(target);
    return target;
}

static bool has_word(struct target *target, addr_t address)
{
    uint64_t word;
    bool read = target_read(target, address, &word, sizeof word);
    assert_true(!read || word == address);
    return read;
}

static void keeps_what_was_read_and_no_more(void **state)
{
    struct core_builder *builder = *state;
    struct target *target = open_counting_core(builder, 4 * (size_t)TARGET_PAGE_SIZE);
    struct footprint footprint = {.arena = &builder->arena};
    assert_true(has_word(target, base + 8)); /* which must not hide later reads of that page */
    target_record(target, &footprint);
    assert_true(has_word(target, base + 128));
    assert_non_null(target_view(target, &builder->arena, base + TARGET_PAGE_SIZE - 8, 16));
    target_record(target, NULL);
    range_list ranges = {0};
    footprint_ranges(&footprint, &builder->arena, &ranges);
    addr_t absent = base + 4 * (addr_t)TARGET_PAGE_SIZE;
    LIST_ADD(&builder->arena, &ranges, (struct range){absent - 8, absent + 64});

    target = capture_and_open(builder, &ranges, true);
    for (addr_t at = 0; at < 5 * (addr_t)TARGET_PAGE_SIZE; at += WORD_SIZE) {
        bool kept = range_holds((struct range){128, 192}, at) || base + at == absent - 8 ||
                    range_holds((struct range){TARGET_PAGE_SIZE - 64, TARGET_PAGE_SIZE + 64}, at);
        assert_int_equal(has_word(target, base + at), kept);
    }
    const struct target_facts *facts = target_facts(target);
    assert_int_equal(facts->threads.items[0].signal.number, SIGSEGV);
    assert_int_equal(register_get(&facts->threads.items[0].registers, facts->cpu->pc), 0x1000);
    assert_true(target_mapping_at(target, absent)->writable);
}

static void has_more_segments_than_a_header_can_count(void **state)
{
    enum { RUNS = 70000, STRIDE = 16 };
    struct core_builder *builder = *state;
    open_counting_core(builder, (size_t)RUNS * STRIDE);
    range_list ranges = {0};
    for (addr_t at = base; ranges.count < RUNS; at += STRIDE)
        LIST_ADD(&builder->arena, &ranges, (struct range){at, at + WORD_SIZE});
    struct target *target = capture_and_open(builder, &ranges, true);
    LIST_EACH (range, &ranges)
        assert_true(has_word(target, range->start) && !has_word(target, range->end));
}

static void zeros_at_the_end_are_kept(void **state)
{
    enum { SIZE = 32 * TARGET_PAGE_SIZE };
    struct core_builder *builder = *state;
    core_add_thread(builder, 11, 0, 0, 0);
    core_add_segment(builder,
                     (struct built_segment){base, SIZE, PF_R | PF_W,
                                            arena_alloc(&builder->arena, SIZE), .stored = SIZE});
    core_open_without_last(builder, 0);
    range_list ranges = {0};
    LIST_ADD(&builder->arena, &ranges, (struct range){base, base + SIZE});
    struct target *target = capture_and_open(builder, &ranges, false);
    uint64_t word = 1;
    assert_true(target_read(target, base + SIZE - sizeof word, &word, sizeof word));
    assert_int_equal(word, 0);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, core_builder_setup, core_builder_teardown)
    const struct CMUnitTest tests[] = {
        TEST(keeps_what_was_read_and_no_more),
        TEST(has_more_segments_than_a_header_can_count),
        TEST(zeros_at_the_end_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
