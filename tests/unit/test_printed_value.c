#include "cpu/x86_64/x86_64.h"

#include <setjmp.h>

#include <cmocka.h>

#define MOV_RDX_R12 "\x4c\x89\xe2"
#define LEA_RSI "\x48\x8d\x35\x00\x01\x00\x00"
#define LEA_RDX "\x48\x8d\x15\x00\x02\x00\x00"
#define CALL "\xe8\x00\x10\x00\x00"
#define XOR_R12D "\x45\x31\xe4"
#define MOV_RBX_R12 "\x4c\x89\xe3"
#define JUMP_BACK(bytes) "\xeb" bytes

enum { START = 0x1000, FORMAT = START + 7 + 0x100 };

/* The code begins with LEA_RSI, and the pc is `tail` bytes before its end. */
#define FIND(code, tail, value)                                                                    \
    x86_find_printed_value((const uint8_t *)(code),                                                \
                           (struct range){START, START + sizeof(code) - 1},                        \
                           START + sizeof(code) - 1 - (tail), FORMAT, (value))

static void a_value_is_found_where_it_survives(UNUSED void **state)
{
    struct kept_value value;
    assert_true(FIND(LEA_RSI MOV_RDX_R12 CALL CALL, 0, &value));
    assert_false(value.is_constant);
    assert_int_equal(value.register_number, X86_R12);

    assert_true(FIND(LEA_RSI MOV_RDX_R12 CALL MOV_RBX_R12 XOR_R12D CALL, 0, &value));
    assert_int_equal(value.register_number, X86_RBX);

    assert_true(FIND(LEA_RSI LEA_RDX CALL CALL, 0, &value));
    assert_true(value.is_constant);
    assert_int_equal(value.constant, START + 14 + 0x200);
}

static void nothing_is_claimed_that_is_not_certain(UNUSED void **state)
{
    struct kept_value value;
    assert_false(FIND(LEA_RSI MOV_RDX_R12 CALL XOR_R12D CALL, 0, &value));
    assert_false(FIND(LEA_RSI CALL CALL, 0, &value));
    assert_false(FIND(LEA_RSI CALL MOV_RDX_R12 CALL, 0, &value));
    /* Another path reaches the first call, with arguments of its own. */
    assert_false(FIND(LEA_RSI LEA_RDX CALL CALL JUMP_BACK("\xf4"), 2, &value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_is_found_where_it_survives),
        cmocka_unit_test(nothing_is_claimed_that_is_not_certain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
