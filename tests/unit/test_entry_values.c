#include "fake_java.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* A new stack, whose first frame is Test.callee with all of its parameters gone. */
static struct fake_method *begin(struct fake_java *java, const char *descriptor, unsigned *ref)
{
    struct fake_method *callee = fake_method(java, "callee", descriptor, BYTECODE(OP_RETURN));
    java->thread.frames = (frame_list){0};
    fake_frame(java, callee, 0);
    *ref = fake_method_ref(java, "Test", "callee", descriptor);
    return callee;
}

#define THEN_CALL(ref) OP_INVOKESTATIC, U16(ref), OP_RETURN
enum { CALL_AND_RETURN_SIZE = 4 };

/* The code ends in THEN_CALL, where the frame stands. */
static struct frame *add_caller(struct fake_java *java, const char *descriptor,
                                const uint8_t *bytes, size_t size)
{
    return fake_frame(java, fake_method(java, "caller", descriptor, bytes, size),
                      (int32_t)size - CALL_AND_RETURN_SIZE);
}

static struct java_value parameter(struct fake_java *java, size_t number)
{
    return frame_locals(&java->vm, &java->thread, 0).items[number].value;
}

#define assert_entry(java, number, wanted)                                                         \
    do {                                                                                           \
        assert_int_equal(parameter(java, number).status, VALUE_ENTRY);                             \
        assert_int_equal(parameter(java, number).bits, wanted);                                    \
    } while (0)
#define assert_refused(java, number)                                                               \
    assert_int_equal(parameter(java, number).status, VALUE_OPTIMIZED_OUT)

static void constants_boxes_and_literals(void **state)
{
    struct fake_java *java = *state;
    unsigned callee;
    begin(java, "(JLjava/lang/String;Ljava/lang/Object;FLjava/lang/Object;)V", &callee);
    unsigned text = fake_constant(java, (struct java_constant){.kind = CONSTANT_STRING,
                                                               .literal = (const uint8_t *)"123",
                                                               .literal_size = 3});
    unsigned box = fake_method_ref(java, "java.lang.Byte", "valueOf", "(B)Ljava/lang/Byte;");
    add_caller(java, "()V",
               BYTECODE(OP_ICONST_M1, OP_I2L, OP_LDC, text, OP_BIPUSH, 123, OP_INVOKESTATIC,
                        U16(box), OP_FCONST_2, OP_ACONST_NULL, THEN_CALL(callee)));
    assert_entry(java, 0, UINT64_MAX);
    assert_memory_equal(parameter(java, 1).virtual_object->literal, "123", 3);
    assert_int_equal(parameter(java, 2).virtual_object->boxed.type, JAVA_BYTE);
    assert_int_equal(parameter(java, 2).virtual_object->boxed.bits, 123);
    assert_entry(java, 3, 0x40000000);
    assert_entry(java, 4, 0);
}

static void stack_shuffles_are_followed(void **state)
{
    struct fake_java *java = *state;
    unsigned callee;
    begin(java, "(IIIII)V", &callee);
    add_caller(
        java, "()V",
        BYTECODE(OP_ICONST_1, OP_ICONST_3, OP_ICONST_2, OP_SWAP, OP_DUP2_X1, THEN_CALL(callee)));
    const uint64_t wanted[] = {2, 3, 1, 2, 3};
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        assert_entry(java, i, wanted[i]);
}

static void paths_must_agree(void **state)
{
    struct fake_java *java = *state;
    unsigned callee;
    for (uint8_t other = 1; other <= 2; other++) {
        begin(java, "(I)V", &callee);
        add_caller(java, "(Z)V",
                   BYTECODE(OP_ILOAD_0, OP_IFEQ, U16(7), OP_ICONST_1, OP_GOTO, U16(5), OP_BIPUSH,
                            other, THEN_CALL(callee)));
        if (other == 1)
            assert_entry(java, 0, 1);
        else
            assert_refused(java, 0);
    }
}

static void a_handler_sees_every_store_in_its_range(void **state)
{
    struct fake_java *java = *state;
    unsigned callee;
    for (uint32_t start = 2; start <= 4; start += 2) {
        begin(java, "(I)V", &callee);
        struct fake_method *caller =
            fake_method(java, "caller", "()V",
                        BYTECODE(OP_ICONST_1, OP_ISTORE_0, OP_ICONST_2, OP_ISTORE_0, OP_RETURN,
                                 OP_POP, OP_ILOAD_0, THEN_CALL(callee)));
        fake_handler(java, caller, (struct java_handler){start, 5, 5, false});
        fake_frame(java, caller, 7);
        if (start == 4)
            assert_entry(java, 0, 2);
        else
            assert_refused(java, 0);
    }
}

static void a_loop_or_subroutine_changes_a_constant(void **state)
{
    struct fake_java *java = *state;
    unsigned callee;
    begin(java, "(I)V", &callee);
    fake_frame(java,
               fake_method(java, "loop", "()V",
                           BYTECODE(OP_ICONST_0, OP_ISTORE_0, OP_ILOAD_0, OP_INVOKESTATIC,
                                    U16(callee), OP_IINC, 0, 1, OP_GOTO, U16(-7))),
               3);
    assert_refused(java, 0);

    begin(java, "(I)V", &callee);
    add_caller(java, "()V",
               BYTECODE(OP_GOTO, U16(8), OP_ASTORE_1, OP_ICONST_2, OP_ISTORE_0, OP_RET, 1,
                        OP_ICONST_1, OP_ISTORE_0, OP_JSR, U16(-7), OP_ILOAD_0, THEN_CALL(callee)));
    assert_entry(java, 0, 2);
}

static void a_local_counts_only_while_live_and_unchanged(void **state)
{
    struct fake_java *java = *state;
    unsigned callee;
    begin(java, "(IIII)V", &callee);
    struct frame *caller =
        add_caller(java, "(IIII)V",
                   BYTECODE(OP_ILOAD_0, OP_ILOAD_1, OP_ILOAD_2, OP_ILOAD_3, OP_IINC, 1, 1,
                            OP_ICONST_5, OP_ISTORE_2, THEN_CALL(callee)));
    for (uint32_t slot = 0; slot < 4; slot++)
        fake_slot(java, caller, slot, slot == 3 ? VALUE_STALE : VALUE_LIVE, 40 + slot);
    assert_entry(java, 0, 40);
    for (size_t i = 1; i < 4; i++)
        assert_refused(java, i);
}

static void a_store_to_half_of_a_long_changes_it(void **state)
{
    struct fake_java *java = *state;
    unsigned callee;
    begin(java, "(J)V", &callee);
    fake_slot(
        java,
        add_caller(java, "(J)V", BYTECODE(OP_LLOAD_0, OP_ICONST_0, OP_ISTORE_1, THEN_CALL(callee))),
        0, VALUE_LIVE, 7);
    assert_refused(java, 0);
}

static void a_dead_local_is_read_from_the_one_it_copies(void **state)
{
    struct fake_java *java = *state;
    unsigned callee;
    begin(java, "(J)V", &callee);
    fake_slot(java,
              add_caller(java, "(I)V",
                         BYTECODE(OP_ILOAD_0, OP_I2L, OP_LSTORE_1, OP_LLOAD_1, THEN_CALL(callee))),
              0, VALUE_LIVE, 0xdeadbeeffffffffe);
    assert_entry(java, 0, (uint64_t)-2);
}

static void a_copy_outlives_what_it_was_copied_from(void **state)
{
    struct fake_java *java = *state;
    unsigned callee;
    begin(java, "(II)V", &callee);
    struct frame *caller =
        add_caller(java, "(I)V",
                   BYTECODE(OP_ILOAD_0, OP_ISTORE_1, OP_ILOAD_0, OP_IINC, 0, 1, OP_ILOAD_0,
                            OP_ISTORE_2, OP_ILOAD_0, THEN_CALL(callee)));
    fake_slot(java, caller, 1, VALUE_LIVE, 7);
    fake_slot(java, caller, 2, VALUE_LIVE, 8);
    assert_entry(java, 0, 7);
    assert_entry(java, 1, 8);
}

static void fields_and_results_give_no_answer(void **state)
{
    struct fake_java *java = *state;
    unsigned callee;
    begin(java, "(IILjava/lang/Integer;)V", &callee);
    unsigned field =
        fake_constant(java, (struct java_constant){.kind = CONSTANT_FIELD, .descriptor = "I"});
    unsigned impostor = fake_method_ref(java, "Test", "valueOf", "(I)Ljava/lang/Integer;");
    add_caller(java, "()V",
               BYTECODE(OP_GETSTATIC, U16(field), OP_ICONST_1, OP_INEG, OP_ICONST_1,
                        OP_INVOKESTATIC, U16(impostor), THEN_CALL(callee)));
    for (size_t i = 0; i < 3; i++)
        assert_refused(java, i);
}

static void an_int_that_does_not_fit_is_not_narrowed(void **state)
{
    struct fake_java *java = *state;
    unsigned callee;
    begin(java, "(ZBCB)V", &callee);
    add_caller(
        java, "()V",
        BYTECODE(OP_ICONST_2, OP_SIPUSH, U16(256), OP_ICONST_M1, OP_ICONST_M1, THEN_CALL(callee)));
    for (size_t i = 0; i < 3; i++)
        assert_refused(java, i);
    assert_entry(java, 3, UINT32_MAX);
}

static void the_call_must_name_the_callee(void **state)
{
    static const struct {
        uint8_t opcode;
        const char *class_name, *name, *descriptor;
        unsigned access;
        bool answered;
    } calls[] = {
        {OP_INVOKESTATIC, "Test", "callee", "(I)V", ACCESS_STATIC, true},
        {OP_INVOKEVIRTUAL, "Base", "callee", "(I)V", 0, true},
        {OP_INVOKESTATIC, "Test", "other", "(I)V", ACCESS_STATIC, false},
        {OP_INVOKESTATIC, "Test", "callee", "(S)V", ACCESS_STATIC, false},
        {OP_INVOKESTATIC, "Namesake", "callee", "(I)V", ACCESS_STATIC, false},
        {OP_INVOKESTATIC, "Test", "callee", "(I)V", 0, false},
        {OP_INVOKEVIRTUAL, "Test", "callee", "(I)V", ACCESS_STATIC, false},
        {OP_INVOKEVIRTUAL, "java.lang.invoke.MethodHandle", "callee", "(I)V", 0, false},
    };
    struct fake_java *java = *state;
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        unsigned ref;
        begin(java, "(I)V", &ref)->method.access = calls[i].access;
        ref = fake_method_ref(java, calls[i].class_name, calls[i].name, calls[i].descriptor);
        add_caller(java, "()V",
                   BYTECODE(OP_ACONST_NULL, OP_ICONST_3, calls[i].opcode, U16(ref), OP_RETURN));
        struct java_value value = parameter(java, calls[i].access ? 0 : 1);
        assert_int_equal(value.status == VALUE_ENTRY && value.bits == 3, calls[i].answered);
        assert_int_equal(value.status == VALUE_OPTIMIZED_OUT, !calls[i].answered);
    }
}

static void the_caller_must_be_right_below(void **state)
{
    static const struct {
        struct frame callee, caller;
        bool answered;
    } pairs[] = {
        {{.kind = FRAME_INLINED}, {.kind = FRAME_COMPILED, .bci = 1, .osr = true}, true},
        {{.kind = FRAME_COMPILED, .approximate = true}, {.kind = FRAME_INLINED, .bci = 1}, true},
        {{.kind = FRAME_INLINED, .approximate = true}, {.kind = FRAME_COMPILED, .bci = 1}, false},
        {{.kind = FRAME_COMPILED}, {.kind = FRAME_COMPILED, .bci = 1, .approximate = true}, false},
        {{.kind = FRAME_COMPILED}, {.kind = FRAME_COMPILED, .bci = 1, .interrupted = true}, false},
        {{.kind = FRAME_COMPILED, .gap_follows = true}, {.kind = FRAME_COMPILED, .bci = 1}, false},
        {{.kind = FRAME_COMPILED, .in_virtual_thread = true},
         {.kind = FRAME_COMPILED, .bci = 1},
         false},
        {{.kind = FRAME_COMPILED}, {.kind = FRAME_COMPILED, .bci = NO_BCI}, false},
        {{.kind = FRAME_COMPILED}, {.kind = FRAME_COMPILED, .bci = 0}, false},
        {{.kind = FRAME_COMPILED}, {.kind = FRAME_COMPILED, .bci = 2}, false},
        {{.kind = FRAME_COMPILED}, {.kind = FRAME_NATIVE_METHOD, .bci = 1}, false},
        {{.kind = FRAME_COMPILED}, {.kind = FRAME_NATIVE, .bci = 1}, false},
        {{.kind = FRAME_COMPILED}, {.kind = FRAME_STUB, .bci = 1}, false},
        {{.kind = FRAME_COMPILED}, {.kind = FRAME_SIGNAL, .bci = 1}, false},
    };
    struct fake_java *java = *state;
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        unsigned ref;
        const struct java_method *callee = &begin(java, "(I)V", &ref)->method;
        const struct java_method *caller =
            add_caller(java, "()V", BYTECODE(OP_ICONST_3, THEN_CALL(ref)))->method;
        struct frame *frames = java->thread.frames.items;
        frames[0] = pairs[i].callee;
        frames[1] = pairs[i].caller;
        frames[0].method = callee;
        frames[1].method = caller;
        assert_int_equal(parameter(java, 0).status,
                         pairs[i].answered ? VALUE_ENTRY : VALUE_OPTIMIZED_OUT);
    }
}

static void deep_recursion_costs_linear_time(void **state)
{
    enum { DEPTH = 100000 };
    struct fake_java *java = *state;
    unsigned ref = fake_method_ref(java, "Test", "swap", "(II)V");
    struct fake_method *swap =
        fake_method(java, "swap", "(II)V", BYTECODE(OP_ILOAD_1, OP_ILOAD_0, THEN_CALL(ref)));
    for (size_t i = 0; i < DEPTH; i++)
        fake_frame(java, swap, 2);
    add_caller(java, "()V", BYTECODE(OP_ICONST_4, OP_ICONST_5, THEN_CALL(ref)));
    for (size_t i = 0; i < DEPTH; i++) {
        struct java_value first = frame_locals(&java->vm, &java->thread, i).items[0].value;
        assert_int_equal(first.status, VALUE_ENTRY);
        assert_int_equal(first.bits, (DEPTH - i) % 2 ? 4 : 5);
        assert_true(java->locals_read <= 4 * DEPTH);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FAKE_JAVA_TEST(constants_boxes_and_literals),
        FAKE_JAVA_TEST(stack_shuffles_are_followed),
        FAKE_JAVA_TEST(paths_must_agree),
        FAKE_JAVA_TEST(a_handler_sees_every_store_in_its_range),
        FAKE_JAVA_TEST(a_loop_or_subroutine_changes_a_constant),
        FAKE_JAVA_TEST(a_local_counts_only_while_live_and_unchanged),
        FAKE_JAVA_TEST(a_store_to_half_of_a_long_changes_it),
        FAKE_JAVA_TEST(a_dead_local_is_read_from_the_one_it_copies),
        FAKE_JAVA_TEST(a_copy_outlives_what_it_was_copied_from),
        FAKE_JAVA_TEST(fields_and_results_give_no_answer),
        FAKE_JAVA_TEST(an_int_that_does_not_fit_is_not_narrowed),
        FAKE_JAVA_TEST(the_call_must_name_the_callee),
        FAKE_JAVA_TEST(the_caller_must_be_right_below),
        FAKE_JAVA_TEST(deep_recursion_costs_linear_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
