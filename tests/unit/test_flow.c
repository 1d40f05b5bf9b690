/* Bytecode decoding, data flow, and the variables that follow from it. */
#include "analysis/values/scope.h"
#include "fake_java.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include <stdlib.h>
#include <string.h>

enum { LARGEST = UINT16_MAX };

static const struct flow_point *point_at(struct fake_java *java, const struct fake_method *method,
                                         int32_t bci)
{
    return frame_scope(&java->vm, &(struct frame){.method = &method->method, .bci = bci})->point;
}

static local_list locals_of_last(struct fake_java *java)
{
    return frame_locals(&java->vm, &java->thread, java->thread.frames.count - 1);
}

static void switches_and_wide_decode(void **state UNUSED)
{
    const uint8_t table[] = {OP_NOP,  OP_TABLESWITCH, 0,       0,      U32(30),
                             U32(-1), U32(0),         U32(40), U32(-1)};
    const uint8_t lookup[] = {OP_LOOKUPSWITCH, 0,      0,      0,       U32(9),
                              U32(2),          U32(5), U32(6), U32(-7), U32(8)};
    const uint8_t wide[] = {OP_WIDE, OP_IINC, U16(300), U16(-2)};
    struct bytecode decoded;
    assert_true(bytecode_decode(table, sizeof table, 1, &decoded));
    assert_int_equal(decoded.length, sizeof table - 1);
    assert_int_equal(decoded.target, 31);
    assert_int_equal(bytecode_case(table, &decoded, 0).key, -1);
    assert_int_equal(bytecode_case(table, &decoded, 1).target, 0);
    assert_true(bytecode_decode(lookup, sizeof lookup, 0, &decoded));
    assert_int_equal(bytecode_case(lookup, &decoded, 1).key, -7);
    assert_int_equal(bytecode_case(lookup, &decoded, 1).target, 8);
    assert_true(bytecode_decode(wide, sizeof wide, 0, &decoded));
    assert_true(decoded.opcode == OP_IINC && decoded.local == 300 && decoded.value == -2);

    assert_int_equal(bytecode_length(OP_TABLESWITCH, table, sizeof table - 1, 1), 0);
    assert_int_equal(bytecode_length(OP_WIDE, BYTECODE(0, OP_NOP, 0, 0), 0), 0);
    assert_int_equal(bytecode_length(OPCODE_COUNT, wide, sizeof wide, 0), 0);
    assert_int_equal(bytecode_length(OP_TABLESWITCH,
                                     BYTECODE(U32(0), U32(0), U32(INT32_MIN), U32(INT32_MAX)), 0),
                     0);
}

static void a_slot_that_paths_disagree_on_is_never_read(void **state)
{
    struct fake_java *java = *state;
    struct fake_method *method =
        fake_method(java, "m", "(Ljava/lang/Object;)V",
                    BYTECODE(OP_ALOAD_0, OP_IFNULL, U16(5), OP_ICONST_1, OP_ISTORE_0, OP_RETURN));
    fake_slot(java, fake_frame(java, method, 6), 0, VALUE_LIVE, 1);
    local_list locals = locals_of_last(java);
    assert_int_equal(locals.count, 1);
    assert_int_equal(locals.items[0].value.status, VALUE_OPTIMIZED_OUT);
    assert_int_equal(java->locals_read, 0);
}

static void a_return_address_is_no_reference(void **state)
{
    struct fake_java *java = *state;
    struct fake_method *method =
        fake_method(java, "m", "()V", BYTECODE(OP_JSR, U16(4), OP_RETURN, OP_ASTORE_0, OP_RET, 0));
    assert_int_equal(point_at(java, method, 5)->locals[0].type, 0);
    assert_non_null(point_at(java, method, 3));
}

static void handlers_keep_locals_live_unless_shadowed(void **state)
{
    struct fake_java *java = *state;
    for (int catches_all = 0; catches_all <= 1; catches_all++) {
        struct fake_method *method =
            fake_method(java, "m", "(I)I",
                        BYTECODE(OP_ACONST_NULL, OP_ATHROW, OP_ATHROW, OP_ILOAD_0, OP_IRETURN));
        fake_handler(java, method, (struct java_handler){0, 2, 2, catches_all});
        fake_handler(java, method, (struct java_handler){0, 2, 3, false});
        fake_frame(java, method, 1);
        locals_of_last(java);
        assert_int_equal(java->last_read_was_dead, catches_all);
    }
}

static void variables_are_numbered_without_a_table(void **state)
{
    struct fake_java *java = *state;
    struct fake_method *method =
        fake_method(java, "m", "(JZ)V",
                    BYTECODE(OP_DCONST_1, OP_DSTORE, 4, OP_FCONST_0, OP_FSTORE_1, OP_RETURN));
    method->method.access = 0;
    fake_slot(java, fake_frame(java, method, 5), 3, VALUE_LIVE, 300);
    local_list locals = locals_of_last(java);
    const char *const wanted[][2] = {
        {"this", "LTest;"}, {"arg0", "J"}, {"local1", "F"}, {"arg1", "Z"}, {"local4", "D"}};
    assert_int_equal(locals.count, COUNT_OF(wanted));
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        assert_string_equal(locals.items[i].name, wanted[i][0]);
        assert_string_equal(locals.items[i].descriptor, wanted[i][1]);
    }
    /* 300 is no boolean, so something else has the slot. */
    assert_int_equal(locals.items[3].value.status, VALUE_OPTIMIZED_OUT);
}

static void a_table_names_what_is_in_scope(void **state)
{
    struct fake_java *java = *state;
    struct fake_method *method =
        fake_method(java, "m", "(I)V", BYTECODE(OP_ICONST_1, OP_ISTORE_0, OP_RETURN));
    struct java_variable table[] = {{"later", "I", 0, 2, 1}, {"first", "I", 0, 0, 2}};
    method->code.variables.items = table;
    method->code.variables.count = COUNT_OF(table);
    fake_frame(java, method, 0);
    assert_int_equal(locals_of_last(java).count, 1);

    fake_slot(java, fake_frame(java, method, 2), 0, VALUE_LIVE, 1);
    local_list locals = locals_of_last(java);
    assert_string_equal(locals.items[0].name, "first");
    assert_int_equal(locals.items[0].value.status, VALUE_OPTIMIZED_OUT);
    assert_string_equal(locals.items[1].name, "later");
    assert_int_equal(locals.items[1].value.status, VALUE_LIVE);
}

static void malformed_code_has_no_flow(void **state)
{
    struct fake_java *java = *state;
    const struct fake_method *methods[] = {
        fake_method(java, "runs off the end", "(I)V", BYTECODE(OP_NOP)),
        fake_method(java, "underflows", "(I)V", BYTECODE(OP_POP, OP_RETURN)),
        fake_method(java, "grows", "(I)V", BYTECODE(OP_ICONST_0, OP_GOTO, U16(-1))),
        fake_method(java, "jumps inside", "(I)V", BYTECODE(OP_GOTO, U16(1))),
        fake_method(java, "no such local", "(I)V", BYTECODE(OP_LLOAD, FAKE_SLOTS - 1, OP_RETURN)),
        fake_method(java, "no such constant", "(I)V", BYTECODE(OP_LDC, 9, OP_RETURN)),
    };
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        fake_frame(java, methods[i], 0);
        assert_int_equal(locals_of_last(java).items[0].value.status, VALUE_UNREADABLE);
    }
}

/* As many blocks as fit in a method, each with a store. */
static struct fake_method *largest_method(struct fake_java *java, uint32_t max_locals)
{
    const uint8_t block[] = {OP_ILOAD_0, OP_IFEQ, U16(5), OP_ICONST_0, OP_ISTORE_1};
    uint8_t *bytes = arena_alloc(&java->vm.arena, LARGEST);
    for (size_t at = 0; at + sizeof block < LARGEST; at += sizeof block)
        memcpy(bytes + at, block, sizeof block);
    bytes[LARGEST - 1] = OP_RETURN;
    struct fake_method *method = fake_method(java, "m", "(I)V", bytes, LARGEST);
    method->method.max_locals = max_locals;
    return method;
}

static void the_cost_of_a_method_is_bounded(void **state)
{
    assert_non_null(point_at(*state, largest_method(*state, 200), LARGEST - 1));
    assert_null(point_at(*state, largest_method(*state, LARGEST), LARGEST - 1));
}

static void random_code_is_survived(void **state)
{
    enum { METHODS = 30000, SIZE = 10 };
    struct fake_java *java = *state;
    fake_method_ref(java, "java.lang.Long", "valueOf", "(J)Ljava/lang/Long;");
    unsigned seed = 1;
    size_t analyzed = 0;
    for (size_t i = 0; i < METHODS; i++) {
        uint8_t bytes[SIZE];
        for (size_t at = 0; at < SIZE - 1; at++)
            bytes[at] = (uint8_t)(rand_r(&seed) % (rand_r(&seed) % 2 ? OPCODE_COUNT : OP_FCONST_0));
        bytes[SIZE - 1] = OP_RETURN;
        struct fake_method *method = fake_method(java, "m", "(JI)V", bytes, SIZE);
        if (i % 2)
            fake_handler(java, method, (struct java_handler){0, rand_r(&seed), i % SIZE, false});
        for (int32_t bci = 0; bci <= SIZE; bci++)
            analyzed += point_at(java, method, bci) != NULL;
    }
    assert_true(analyzed > METHODS / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(switches_and_wide_decode),
        FAKE_JAVA_TEST(a_slot_that_paths_disagree_on_is_never_read),
        FAKE_JAVA_TEST(a_return_address_is_no_reference),
        FAKE_JAVA_TEST(handlers_keep_locals_live_unless_shadowed),
        FAKE_JAVA_TEST(variables_are_numbered_without_a_table),
        FAKE_JAVA_TEST(a_table_names_what_is_in_scope),
        FAKE_JAVA_TEST(malformed_code_has_no_flow),
        FAKE_JAVA_TEST(the_cost_of_a_method_is_bounded),
        FAKE_JAVA_TEST(random_code_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
