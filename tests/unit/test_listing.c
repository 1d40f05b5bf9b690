#include "cpu/listing.h"
#include "cpu/x86_64/x86_64.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { BASE = 0x10000 };

static void operands_are_made_absolute(void **state UNUSED)
{
    struct instruction decoded;
    const uint8_t call[] = {0xe8, 0x10, 0, 0, 0};
    assert_true(x86_decode(call, sizeof call, BASE, &decoded));
    assert_null(x86_spell(call, &decoded));
    assert_string_equal(decoded.text, "call 0x10015");
    assert_true(decoded.target == BASE + 0x15 && decoded.falls_through);
    assert_true(x86_decode((const uint8_t[]){0x8b, 0x05, 0x10, 0, 0, 0}, 6, BASE, &decoded));
    assert_int_equal(decoded.memory, BASE + 0x16);
    /* A compressed reference with its top bit set. */
    assert_true(x86_decode((const uint8_t[]){0xb8, 0, 0, 0, 0xfc}, 5, BASE, &decoded));
    assert_int_equal(decoded.immediate, 0xfc000000);
    assert_false(x86_decode((const uint8_t[]){0xe8, 0x10}, 2, BASE, &decoded));
}

static void data_does_not_swallow_the_target_of_a_jump(void **state UNUSED)
{
    /* jmp over two bytes that would start a ten-byte mov; then nops and ret. */
    const uint8_t bytes[] = {0xeb, 2, 0x48, 0xb8, 0x90, 0x90, 0x90, 0x90, 0x90, 0x90, 0x90, 0xc3};
    SCRATCH_ARENA(arena);
    address_list boundaries = {0};
    LIST_ADD(&arena, &boundaries, BASE);
    code_piece_list pieces = split_code(&cpu_x86_64, &arena, bytes,
                                        (struct range){BASE, BASE + sizeof bytes}, &boundaries);
    assert_int_equal(pieces.count, 10);
    assert_true(pieces.items[1].data && pieces.items[1].length == 2);
    assert_true(pieces.items[2].offset == 4 && !pieces.items[2].unproven);
}

static void what_no_boundary_leads_to_is_unproven(void **state UNUSED)
{
    const uint8_t bytes[] = {0xc3, 0x90, 0xe8, 0x90, 0x90, 0x90, 0xc3};
    SCRATCH_ARENA(arena);
    addr_t known[] = {BASE + 3, BASE, BASE + sizeof bytes, 0};
    code_piece_list pieces =
        split_code(&cpu_x86_64, &arena, bytes, (struct range){BASE, BASE + sizeof bytes},
                   &(address_list){.items = known, .count = COUNT_OF(known)});
    assert_int_equal(pieces.count, sizeof bytes);
    for (size_t i = 0; i < pieces.count; i++) {
        assert_int_equal(pieces.items[i].unproven, i == 1);
        assert_int_equal(pieces.items[i].data, i == 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operands_are_made_absolute),
        cmocka_unit_test(data_does_not_swallow_the_target_of_a_jump),
        cmocka_unit_test(what_no_boundary_leads_to_is_unproven),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
