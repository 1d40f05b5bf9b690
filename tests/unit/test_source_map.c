/* Source maps, as JSR 45 defines them and as compilers write them. */
#include "java/source_map.h"

#include <setjmp.h>

#include <cmocka.h>

static struct arena arena;

static const char *mapped(const char *text, uint32_t line)
{
    const struct source_map *map = source_map_parse(&arena, text);
    struct mapped_line found;
    if (!map)
        return "refused";
    return source_map_find(map, line, &found) ? mapped_line_text(&arena, &found) : "none";
}

#define JSP(lines)                                                                                 \
    "SMAP\r\na.java\r\nJSP\r\n*S JSP\r\n*F\r\n0 a.jsp\r\n+ 1 b.jsp\r\nsub/b.jsp\r\n*L\r\n" lines   \
    "\r\n*E\r\n"

static void each_form_of_range(UNUSED void **state)
{
    const char *text = JSP("123:207\n130,3:210\n140#1:250,7\n160,3:300,2\n170,2:400,0");
    assert_string_equal(mapped(text, 207), "a.jsp:123");
    assert_string_equal(mapped(text, 208), "none");
    assert_string_equal(mapped(text, 212), "a.jsp:132");
    assert_string_equal(mapped(text, 256), "b.jsp:140");
    assert_string_equal(mapped(text, 303), "b.jsp:161");
    assert_string_equal(mapped(text, 306), "none");
    assert_string_equal(mapped(text, 400), "none");
}

static void an_older_kotlin_counts_the_lines_of_a_call(UNUSED void **state)
{
    const char *text =
        "SMAP\nA.kt\nKotlin\n*S Kotlin\n*F\n+ 1 A.kt\nAKt\n+ 2 B.kt\nBKt\n*L\n"
        "1#1,9:1\n6#2,3:10\n*E\n*S KotlinDebug\n*F\n+ 1 A.kt\nAKt\n*L\n4#1,3:10\n*E\n";
    assert_string_equal(mapped(text, 12), "B.kt:8, inlined at A.kt:4");
}

static void only_the_default_stratum_counts(UNUSED void **state)
{
#define STRATA "*S One\n*F\n0 one\n*L\n1:5\n*S Two\n*F\n0 two\n*L\n2:5\n*V\n3:5\n*E\n"
    assert_string_equal(mapped("SMAP\na\nTwo\n" STRATA, 5), "two:2");
    assert_string_equal(mapped("SMAP\na\nJava\n" STRATA, 5), "one:1");
    assert_string_equal(mapped("SMAP\na\nThree\n" STRATA, 5), "none");
}

static void a_damaged_map_is_refused_whole(UNUSED void **state)
{
    static const char *const texts[] = {
        "",
        "anything else\n\n\n*E\n",
        "SMAP\na\nJSP\n*S JSP\n*F\n0 a.jsp\n*L\n1:1",
        "SMAP\na\nJSP\n*S JSP\n*F\n+ 0 a.jsp",
        JSP("1:1\n2"),
        JSP("1:1\n2:3x"),
        JSP("1:1\n4294967297:2"),
        JSP("1:1\n2147483647,9:2"),
        JSP("1:1\n*O Inner"),
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_string_equal(mapped(texts[i], 1), "refused");
    assert_string_equal(mapped(JSP("1#7:1"), 1), "none");
}

static const char *source_name(const char *file)
{
    const char *text = arena_format(&arena, "SMAP\na\nX\n*S X\n*F\n%s\n*L\n1:1\n*E\n", file);
    struct mapped_line found;
    assert_true(source_map_find(source_map_parse(&arena, text), 1, &found));
    return found.source_name;
}

static void no_path_leads_out_of_the_sources(UNUSED void **state)
{
    assert_string_equal(source_name("+ 0 B.kt\nshop/util/BKt"), "shop/util/B.kt");
    assert_null(source_name("+ 0 b\n/etc/b"));
    assert_null(source_name("+ 0 b\nsub/../../b"));
    assert_null(source_name("0 ../b"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_of_range),
        cmocka_unit_test(an_older_kotlin_counts_the_lines_of_a_call),
        cmocka_unit_test(only_the_default_stratum_counts),
        cmocka_unit_test(a_damaged_map_is_refused_whole),
        cmocka_unit_test(no_path_leads_out_of_the_sources),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_clear(&arena);
    return failures;
}
