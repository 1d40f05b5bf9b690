/* Variable tables of code that javac does not write. */
#include "fake_java.h"
#include "java/variable_table.h"

#include <setjmp.h>

#include <cmocka.h>

static struct arena arena;

enum { BODY = 6, STORED = 11 };

/* `old` has slot 0 before a loop whose test comes last, and `line` has it in the body. */
static const char *name_in_body(const uint8_t *bytes, size_t size)
{
    struct java_code code = {.bytes = bytes, .size = (uint32_t)size};
    LIST_ADD(&arena, &code.variables, (struct java_variable){"old", "I", 0, 2, 1});
    LIST_ADD(&arena, &code.variables, (struct java_variable){"line", "I", 0, BODY, 2});
    LIST_ADD(&arena, &code.variables, (struct java_variable){"line", "I", 0, STORED, 3});
    variable_table table = check_variable_table(&arena, &(variable_table){0}, &code);
    LIST_EACH (row, &table)
        if (variable_covers(row, BODY))
            return row->name;
    return "none";
}

#define LOOP(entry, jump)                                                                          \
    BYTECODE(OP_ICONST_0, OP_ISTORE_0, OP_ICONST_0, entry, U16(5), OP_NOP, OP_NOP, OP_ICONST_1,    \
             OP_DUP, OP_ISTORE_0, OP_IFNE, U16(jump), OP_RETURN)

static void a_loops_test_may_assign_the_variable_of_its_body(UNUSED void **state)
{
    assert_string_equal(name_in_body(LOOP(OP_GOTO, BODY - STORED)), "line");
}

static void a_row_before_its_store_is_otherwise_not_believed(UNUSED void **state)
{
    assert_string_equal(name_in_body(LOOP(OP_IFNE, BODY - STORED)), "none");
    assert_string_equal(name_in_body(LOOP(OP_GOTO, 3)), "none");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loops_test_may_assign_the_variable_of_its_body),
        cmocka_unit_test(a_row_before_its_store_is_otherwise_not_believed),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_clear(&arena);
    return failures;
}
