/* The width of references and the headers of arrays, as each range of releases records them. */
#include "core_builder.h"
#include "openj9/gc/heap_format.h"

#include <setjmp.h>

#include <cmocka.h>

/* One record stands for the VM and for all that leads from it to the heap. */
struct record {
    uint64_t self, heap_start, heap_end, flags, shift, header, split_header;
};

enum { RECORD = 0x10000, COMPRESS = 2 };

#define AT(member) offsetof(struct record, member)

static const struct record started = {RECORD, 0x100000, 0x200000, .shift = 3};

/* A build of 0.24 for full references. */
static struct j9_layout oldest_layout(void)
{
    struct j9_layout l;
    memset(&l, 0xff, sizeof l); /* every entry is ABSENT */
    l.vm_omr = l.omr_gc = l.gc_heap = l.vm_main_thread = AT(self);
    l.heap_memory = 0;
    l.memory_start = AT(heap_start);
    l.memory_end = AT(heap_end);
    l.vm_flags2 = AT(flags);
    l.compress_references = COMPRESS;
    l.array_layout_off_heap = 2;
    l.compressed_array_size = 8;
    l.compressed_split_size = l.full_array_size = l.full_split_size = 16;
    return l;
}

/* "width<<shift header/split header", or "none" when no object is to be read. */
static const char *format_of(struct core_builder *builder, struct j9_layout layout,
                             struct record record)
{
    builder->segments.count = 0;
    core_add_segment(builder, (struct built_segment){RECORD, sizeof record, PF_R, &record,
                                                     sizeof record, NULL, 0, false});
    struct j9 j9 = {.layout = layout, .java_vm = RECORD};
    vm_init(&j9.vm, NULL, core_open_without_last(builder, 0), NULL);
    struct j9_heap heap;
    assert_true(j9_heap_read(&j9, &heap));
    return !heap.range.end
               ? "none"
               : arena_format(&builder->arena, "%u<<%u %" PRIu64 "/%" PRIu64, heap.reference_size,
                              heap.shift, heap.array_header, heap.split_array_header);
}

static void each_range_of_releases_is_read(void **state)
{
    struct core_builder *builder = *state;
    core_add_thread(builder, 1, 0, 0, 0);
    struct j9_layout l = oldest_layout();
    struct record vm = started;
    assert_string_equal(format_of(builder, l, vm), "8<<0 16/16");
    l.vm_reference_shift = AT(shift); /* a build for compressed references, which sets no flag */
    assert_string_equal(format_of(builder, l, vm), "4<<3 8/16");

    l.thread_compresses = 0; /* 0.25 to 0.38, for both widths */
    l.compressed_array_size = 16;
    l.compressed_split_size = l.full_array_size = l.full_split_size = 24;
    assert_string_equal(format_of(builder, l, vm), "8<<0 24/24");
    vm.flags = COMPRESS;
    assert_string_equal(format_of(builder, l, vm), "4<<3 16/24");

    l.vm_array_header = AT(header); /* since 0.39 */
    l.vm_split_array_header = AT(split_header);
    vm.header = 8;
    vm.split_header = 16;
    assert_string_equal(format_of(builder, l, vm), "4<<3 8/16");
}

static void a_format_that_no_vm_has_is_not_used(void **state)
{
    struct core_builder *builder = *state;
    core_add_thread(builder, 1, 0, 0, 0);
    struct j9_layout l = oldest_layout();
    struct record vm = started;
    l.full_array_size = ABSENT;
    assert_string_equal(format_of(builder, l, vm), "none");
    assert_true(core_warned(builder, "array's header"));

    l.vm_reference_shift = AT(shift);
    vm.shift = 5;
    assert_string_equal(format_of(builder, l, vm), "none");
    assert_true(core_warned(builder, "shift of references"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(each_range_of_releases_is_read, core_builder_setup,
                                        core_builder_teardown),
        cmocka_unit_test_setup_teardown(a_format_that_no_vm_has_is_not_used, core_builder_setup,
                                        core_builder_teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
