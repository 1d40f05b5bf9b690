#include "hotspot/code/scope_values.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

enum { NARROW_OOP_TYPE = 9 };

static size_t encode(uint8_t *bytes, uint32_t value, uint8_t bias)
{
    size_t size = 0;
    for (uint32_t last_bytes = 192 - bias; value >= last_bytes && size < 4; size++) {
        value -= last_bytes;
        bytes[size] = (uint8_t)(192 + value % 64);
        value /= 64;
    }
    bytes[size] = (uint8_t)(value + bias);
    return size + 1;
}

static void integers_come_back_with_either_bias(void **state UNUSED)
{
    unsigned short seed[3] = {1, 2, 3};
    for (unsigned i = 0; i < 4000; i++) {
        uint32_t value = i < 2 ? UINT32_MAX : (uint32_t)jrand48(seed) >> i / 2 % 32;
        uint8_t bytes[5], bias = i % 2;
        size_t size = encode(bytes, value, bias);
        struct stream whole = {cursor_over(bytes, size), bias};
        assert_int_equal(stream_uint(&whole), value);
        assert_int_equal(cursor_left(&whole.cursor), 0);
        struct stream cut = {cursor_over(bytes, size - 1), bias};
        stream_uint(&cut);
        assert_true(cut.cursor.failed);
    }
}

/* Decodes a list that is written as the given integers. */
static bool decode(struct arena *arena, const uint32_t *numbers, size_t count,
                   scope_value_list *values)
{
    uint8_t *bytes = arena_alloc(arena, 1 + 5 * count);
    size_t size = 1;
    for (size_t i = 0; i < count; i++)
        size += encode(bytes + size, numbers[i], 1);
    struct scope_decoder decoder = {.arena = arena,
                                    .stream = {cursor_over(bytes, size), 1},
                                    .narrow_oop_type = NARROW_OOP_TYPE};
    return decode_scope_values(&decoder, 1, values);
}

static void locations_and_constants(void **state UNUSED)
{
    SCRATCH_ARENA(arena);
    /* Dead; a narrow oop in register 10; the int -3; the long 0x200000001; the double -2.0. */
    const uint32_t numbers[] = {5, 0, 0, 0, 10 << 5 | 16 | NARROW_OOP_TYPE, 1, 5, 3, 2, 4, 4, 3, 0};
    scope_value_list values = {0};
    assert_true(decode(&arena, numbers, COUNT_OF(numbers), &values));
    assert_int_equal(values.count, 5);
    assert_int_equal(values.items[0]->kind, SCOPE_DEAD);
    assert_true(values.items[1]->kind == SCOPE_REGISTER && values.items[1]->number == 10 &&
                values.items[1]->holds == HOLDS_NARROW_OOP);
    assert_int_equal((int32_t)values.items[2]->number, -3);
    assert_int_equal(values.items[3]->number, 0x200000001);
    assert_int_equal(values.items[4]->number, 0xc000000000000000);
}

static void an_object_may_refer_to_itself(void **state UNUSED)
{
    SCRATCH_ARENA(arena);
    const uint32_t numbers[] = {1, 5, 77, 2, 1, 1, 6, 77};
    scope_value_list values = {0};
    assert_true(decode(&arena, numbers, COUNT_OF(numbers), &values));
    assert_int_equal(values.items[0]->kind, SCOPE_OBJECT);
    assert_ptr_equal(values.items[0]->parts.items[1], values.items[0]);
}

static void malformed_lists_are_refused(void **state UNUSED)
{
    SCRATCH_ARENA(arena);
    const uint32_t lists[][3] = {{UINT32_MAX, 1, 1}, {1, 6, 77}, {1, 10, 0}, {1, 5, 1}};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        scope_value_list values = {0};
        assert_false(decode(&arena, lists[i], COUNT_OF(lists[i]), &values));
    }
    enum { DEEP = 100000 };
    uint32_t *nested = ARENA_ARRAY(&arena, uint32_t, DEEP);
    for (size_t i = 0; i < DEEP; i++)
        nested[i] = 5; /* objects, each the mirror of the one before */
    scope_value_list values = {0};
    assert_false(decode(&arena, nested, DEEP, &values));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_come_back_with_either_bias),
        cmocka_unit_test(locations_and_constants),
        cmocka_unit_test(an_object_may_refer_to_itself),
        cmocka_unit_test(malformed_lists_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
