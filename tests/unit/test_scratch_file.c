#include "core_builder.h"
#include "target/core/scratch_file.h"

#include <setjmp.h>
#include <stdlib.h>
#include <sys/stat.h>

#include <cmocka.h>

/* Pieces that end anywhere in a page, with runs of zeros before, between and after. */
static void it_is_private_sparse_and_exact(void **state)
{
    enum { SIZE = 8 << 20, PIECE = 10007, MARKS = 5 };
    struct core_builder *builder = *state;
    uint8_t *bytes = arena_alloc(&builder->arena, SIZE);
    for (size_t i = 1; i <= MARKS; i++)
        memset(bytes + i * 100 * PIECE - 1, (int)i, TARGET_PAGE_SIZE + i);
    setenv("TMPDIR", builder->directory, true);
    mode_t before = umask(0);
    struct scratch_file file;
    assert_true(scratch_file_open(&file));
    umask(before);
    for (size_t done = 0; done < SIZE; done += PIECE)
        assert_true(scratch_file_append(&file, bytes + done, min_u64(PIECE, SIZE - done)));

    struct local_file mapped = {0};
    struct stat status;
    assert_true(scratch_file_map(&file, &mapped));
    assert_int_equal(fstat(file.descriptor, &status), 0);
    scratch_file_close(&file);
    assert_int_equal(status.st_mode & ACCESSPERMS, S_IRUSR | S_IWUSR);
    assert_int_equal(status.st_nlink, 0);
    assert_true(status.st_blocks * S_BLKSIZE < SIZE / 4);
    assert_int_equal(mapped.size, SIZE);
    assert_memory_equal(mapped.bytes, bytes, SIZE);
    local_file_close(&mapped);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(it_is_private_sparse_and_exact, core_builder_setup,
                                        core_builder_teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
