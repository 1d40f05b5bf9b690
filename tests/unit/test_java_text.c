/* Numbers, strings and descriptors as text. */
#include "java/descriptor.h"
#include "java/numbers.h"
#include "java/strings.h"

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static struct arena arena;

static const char *double_text(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof number);
    return java_primitive_text(&arena, JAVA_DOUBLE, bits);
}

static const char *float_text(float number)
{
    uint64_t bits = UINT64_MAX; /* a slot's upper half is garbage */
    memcpy(&bits, &number, sizeof number);
    return java_primitive_text(&arena, JAVA_FLOAT, bits);
}

static void floating_point_notation(UNUSED void **state)
{
    assert_string_equal(double_text(-0.0), "-0.0");
    assert_string_equal(double_text(-NAN), "NaN");
    assert_string_equal(double_text(-INFINITY), "-Infinity");
    assert_string_equal(double_text(0.001), "0.001");
    assert_string_equal(double_text(0.00099), "9.9E-4");
    assert_string_equal(double_text(1000000), "1000000.0");
    assert_string_equal(double_text(1e7), "1.0E7");
    assert_string_equal(double_text(-123.456), "-123.456");
    assert_string_equal(double_text(2e23), "2.0E23");
    assert_string_equal(double_text(DBL_TRUE_MIN), "4.9E-324");
    assert_string_equal(double_text(DBL_MAX), "1.7976931348623157E308");
    assert_string_equal(double_text(0x1p-44), "5.684341886080802E-14");
    assert_string_equal(float_text(0.1F), "0.1");
    assert_string_equal(float_text(FLT_TRUE_MIN), "1.4E-45");
    assert_string_equal(float_text(FLT_MAX), "3.4028235E38");
}

static void only_a_types_own_width_counts(UNUSED void **state)
{
    assert_string_equal(java_primitive_text(&arena, JAVA_BOOLEAN, 0x100), "false");
    assert_string_equal(java_primitive_text(&arena, JAVA_BYTE, 0x180), "-128");
    assert_string_equal(java_primitive_text(&arena, JAVA_SHORT, 0x1ffff), "-1");
    assert_string_equal(java_primitive_text(&arena, JAVA_INT, 0x700000005), "5");
    assert_string_equal(java_primitive_text(&arena, JAVA_CHAR, 0x10022), "'\"'");
    assert_string_equal(java_primitive_text(&arena, JAVA_CHAR, 0xdc00), "'\\udc00'");
    assert_null(java_primitive_text(&arena, JAVA_REFERENCE, 0));
}

static const char *name(const char *bytes)
{
    return java_name_to_utf8(&arena, (const uint8_t *)bytes, strlen(bytes));
}

static void modified_utf8(UNUSED void **state)
{
    assert_string_equal(name("\xc3\xa9\xe6\x97\xa5"), "é日");
    assert_string_equal(name("\xc0\x80"), "\\u0000");
    assert_string_equal(name("\xed\xa0\xbd\xed\xb8\x80"), "😀");
    assert_string_equal(name("\xed\xa0\xbd!"), "\\ud83d!");
    assert_string_equal(name("cut \xe6\x97"), "cut \ufffd\ufffd");
}

static void escapes(UNUSED void **state)
{
    const char *plain = "a \\ \"b\"";
    assert_ptr_equal(escape_text(&arena, plain, ESCAPE_CONTROLS), plain);
    assert_string_equal(escape_text(&arena, "é\n\x1b\x7f\xc2\x9b\xe2\x80\xa8", ESCAPE_CONTROLS),
                        "é\\n\\u001b\\u007f\\u009b\\u2028");
    assert_string_equal(escape_text(&arena, "\n😀\xff", ESCAPE_INVALID), "\n😀\\xff");
    /* Overlong, a surrogate, past U+10FFFF, and cut short. */
    assert_string_equal(
        escape_text(&arena, "\xc0\x9b \xed\xa0\x80 \xf4\x90\x80\x80 \xf0\x9f", ESCAPE_INVALID),
        "\\xc0\\x9b \\xed\\xa0\\x80 \\xf4\\x90\\x80\\x80 \\xf0\\x9f");
}

static void descriptors(UNUSED void **state)
{
    const char *method = "(J[[Ljava/util/Map$Entry;LL;D)[I";
    struct java_signature signature;
    assert_true(descriptor_parse_method(&arena, method, &signature));
    assert_int_equal(signature.parameters.count, 4);
    assert_int_equal(signature.slots, 6);
    assert_string_equal(signature.result, "[I");
    assert_string_equal(descriptor_parameter_text(&arena, method),
                        "(long, Map$Entry[][], L, double)");
    assert_string_equal(descriptor_class_name(&arena, "La/B;"), "a.B");
    assert_string_equal(descriptor_class_name(&arena, "[La/B;"), "[La.B;");
    assert_string_equal(descriptor_of_class(&arena, "a.B"), "La/B;");

    const char *malformed[] = {"", "(", "()", "(V)V", "(L;)V", "(La)V", "([)V", "()II", "I)V"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        assert_false(descriptor_parse_method(&arena, malformed[i], &signature));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floating_point_notation),
        cmocka_unit_test(only_a_types_own_width_counts),
        cmocka_unit_test(modified_utf8),
        cmocka_unit_test(escapes),
        cmocka_unit_test(descriptors),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_clear(&arena);
    return failures;
}
