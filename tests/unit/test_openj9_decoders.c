/* OpenJ9's encodings, on bytes that are put together here. */
#include "base/text.h"
#include "java/opcodes.h"
#include "openj9/code/jit_maps.h"
#include "openj9/cpu/linkage.h"
#include "openj9/layout/ras.h"
#include "openj9/metadata/bytecode.h"
#include "openj9/metadata/debug_tables.h"
#include "openj9/metadata/placement.h"
#include "openj9/options.h"

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

#define U16(value) (uint8_t)(value), (uint8_t)((uint32_t)(value) >> 8)
#define U32(value) U16(value), U16((uint32_t)(value) >> 16)
#define BIG32(value) 0, 0, 0, (value)
#define POSITION(site, bci, flags) U32((bci) << 15 | ((site)&0x1fff) << 2 | (flags))

static void lines_in_every_form(void **state UNUSED)
{
    const uint8_t bytes[] = {
        0xe0,
        U16(0),
        U16(40000),  /* any differences */
        31 << 2 | 3, /* the largest in one byte */
        0x80 | 2 << 1 | 1,
        0xfe, /* +2, -2 */
        0xc0 | 100 >> 2,
        U16(0x3fff & -8000), /* +100, -8000 */
        0xe1,
        U16(300),
        U16(-32000),
    };
    const struct java_line expected[] = {
        {0, 40000}, {31, 40003}, {33, 40001}, {133, 32001}, {433, 1}};
    struct cursor table = cursor_over(bytes, sizeof bytes);
    struct java_line entry = {0};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_true(next_line_entry(&table, &entry));
        assert_memory_equal(&entry, &expected[i], sizeof entry);
    }
    assert_false(next_line_entry(&table, &entry));
    table = cursor_over("\xf0\0\0\0\0\0", 6);
    assert_false(next_line_entry(&table, &entry));
}

static void variables_in_every_form(void **state UNUSED)
{
#define NAMES U32(0), U32(0)
    const uint8_t bytes[] = {
        0x00 | 20,
        NAMES,
        0x80 | 1 << 5 | 3,
        (uint8_t)-5,
        NAMES,
        0xc0 | 1 << 4 | 200 >> 5,
        U16((200 & 31) << 11 | 1000),
        NAMES,
        0xe0 | 2 << 2 | 1,
        U16(5),
        U16(-3),
        NAMES,
        U32(0), /* with a generic signature */
        0xf0,
        U32(-4),
        U32(30000),
        U32(-1000),
        NAMES,
        0x40 | (0x3f & -20),
        NAMES,
    };
    const struct variable_entry expected[] = {{0, 0, 20, 1},      {1, 3, 15, 11},
                                              {2, 203, 1015, 22}, {4, 200, 1020, 35},
                                              {0, 30200, 20, 60}, {1, 30200, 0, 69}};
    struct cursor table = cursor_over(bytes, sizeof bytes);
    struct variable_entry entry = {0};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_true(next_variable_entry(&table, &entry));
        assert_int_equal(entry.slot, expected[i].slot);
        assert_int_equal(entry.start_bci, expected[i].start_bci);
        assert_int_equal(entry.length, expected[i].length);
        assert_int_equal(entry.names, expected[i].names);
    }
    assert_false(next_variable_entry(&table, &entry));
}

static void bytecode_is_restored(void **state UNUSED)
{
    // clang-format off
    uint8_t code[] = {
        J9_ALOAD_0_GETFIELD, OP_GETFIELD, U16(0x0102),
        J9_ILOAD_WIDE + 4, U16(0x0304), OP_NOP,
        J9_ISTORE_WIDE + 1, U16(0x0506), OP_NOP,
        J9_IINC_WIDE, U16(0x0708), U16(0x090a), OP_NOP,
        J9_INVOKEINTERFACE_2, OP_NOP, OP_INVOKEINTERFACE, U16(0x0b0c),
        OP_IINC, 1, 2,
        OP_TABLESWITCH, 0, U32(9), U32(1), U32(2), U32(7), U32(8),
        OP_LOOKUPSWITCH, 0, 0, 0, U32(9), U32(1), U32(5), U32(6),
        OP_GOTO_W, U32(4),
        OP_MULTIANEWARRAY, U16(0x0d0e), 3,
        OP_INVOKEDYNAMIC, U16(1), 0, 0,
        J9_LDC2_DOUBLE, U16(2), J9_NEW_DUP, U16(3), J9_INVOKESTATIC_SPLIT, U16(4),
        OP_FRETURN, J9_GENERIC_RETURN,
    };
    const uint8_t standard[] = {
        OP_ALOAD_0, OP_GETFIELD, 1, 2,
        OP_WIDE, OP_ALOAD, 3, 4,
        OP_WIDE, OP_LSTORE, 5, 6,
        OP_WIDE, OP_IINC, 7, 8, 9, 10,
        OP_INVOKEINTERFACE, 11, 12, 0, 0,
        OP_IINC, 1, 2,
        OP_TABLESWITCH, 0, BIG32(9), BIG32(1), BIG32(2), BIG32(7), BIG32(8),
        OP_LOOKUPSWITCH, 0, 0, 0, BIG32(9), BIG32(1), BIG32(5), BIG32(6),
        OP_GOTO_W, BIG32(4),
        OP_MULTIANEWARRAY, 13, 14, 3,
        OP_INVOKEDYNAMIC, 0, 1, 0, 0,
        OP_LDC2_W, 0, 2, OP_NEW, 0, 3, OP_INVOKESTATIC, 0, 4,
        OP_DRETURN, OP_DRETURN,
    };
    // clang-format on
    assert_int_equal(sizeof code, sizeof standard);
    assert_true(j9_restore_bytecode(code, sizeof code, JAVA_DOUBLE));
    assert_memory_equal(code, standard, sizeof standard);
}

static void bytecode_that_runs_off_the_end_is_refused(void **state UNUSED)
{
    const uint8_t opcodes[] = {J9_IINC_WIDE,   J9_ILOAD_WIDE,   J9_INVOKEINTERFACE_2,
                               OP_TABLESWITCH, OP_LOOKUPSWITCH, OP_GOTO_W};
    for (size_t i = 0; i < COUNT_OF(opcodes); i++)
        assert_false(j9_restore_bytecode((uint8_t[]){opcodes[i], 0, 0}, 3, JAVA_VOID));
    uint8_t huge_switch[] = {OP_LOOKUPSWITCH, 0, 0, 0, U32(0), U32(INT32_MAX)};
    assert_false(j9_restore_bytecode(huge_switch, sizeof huge_switch, JAVA_VOID));
}

static void maps_of_every_shape(void **state UNUSED)
{
    // clang-format off
    const uint8_t bytes[] = {
        U16(4), POSITION(-1, 7, 1),
        U16(20), POSITION(2, 9, 0), U32(0), U32(0), 0x05, 0x80, 0x04, 0x00,
        U16(30), POSITION(4095, 0xffff, 1),
        U16(40), POSITION(-1, 1, 0), U32(0), U32(0x80000000), 2, 0xff, 0xff, 0x00, 0x01,
    };
    // clang-format on
    const struct map_format format = {.internal_pointers = true, .slot_bytes = 2};
    struct cursor maps = cursor_over(bytes, sizeof bytes);
    struct jit_map map = {0};
    assert_true(next_jit_map(&maps, &format, &map));
    assert_true(map.offset == 4 && map.position.site == NO_SITE && map.position.bci == 7);
    assert_null(map.references);

    assert_true(next_jit_map(&maps, &format, &map));
    assert_true(map.offset == 20 && map.position.site == 2 && map.position.bci == 9);
    assert_true(next_jit_map(&maps, &format, &map));
    assert_true(map.offset == 30 && map.position.site == 4095 && map.position.bci == 0xffff);
    assert_true(slot_set_has(map.references, 0) && !slot_set_has(map.references, 1));
    assert_true(slot_set_has(map.monitors, 2) && !slot_set_has(map.monitors, 0));

    assert_true(next_jit_map(&maps, &format, &map));
    assert_true(slot_set_has(map.references, 8) && !slot_set_has(map.references, 0));
    assert_null(map.monitors);
    assert_int_equal(cursor_left(&maps), 0);

    const uint8_t wide[] = {U32(70000), POSITION(-1, 3, 1)};
    maps = cursor_over(wide, sizeof wide);
    assert_true(next_jit_map(&maps, &(struct map_format){.wide_offsets = true}, &map));
    assert_int_equal(map.offset, 70000);
}

/* Under the sanitizers, in a block of just the right size. */
static void random_bytes_are_decoded_within_bounds(void **state UNUSED)
{
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        size_t size = 1 + (size_t)rand_r(&seed) % 48;
        uint8_t *bytes = malloc(size);
        for (size_t i = 0; i < size; i++)
            bytes[i] = (uint8_t)rand_r(&seed);
        struct map_format format = {round & 1, round & 2, (uint16_t)(round % 5)};
        struct cursor lines = cursor_over(bytes, size), variables = lines, maps = lines;
        size_t steps = 0;
        for (struct java_line line = {0}; next_line_entry(&lines, &line);)
            steps++;
        for (struct variable_entry entry = {0}; next_variable_entry(&variables, &entry);)
            steps++;
        for (struct jit_map map = {0}; next_jit_map(&maps, &format, &map);)
            steps++;
        assert_true(steps <= 3 * size);
        j9_restore_bytecode(bytes, (uint32_t)size, JAVA_INT);
        free(bytes);
    }
}

/* One field for each letter, static if it is in lower case. The size comes last. */
static void assert_placed(struct placement_rules rules, const char *types, const char *expected)
{
    SCRATCH_ARENA(arena);
    field_list fields = {0};
    for (const char *type = types; *type; type++)
        LIST_ADD(&arena, &fields,
                 (struct java_field){.descriptor = arena_format(&arena, "%c", *type & ~0x20),
                                     .access = *type & 0x20 ? ACCESS_STATIC : 0});
    uint32_t size = place_fields(&rules, &fields);
    struct text text = {.arena = &arena};
    LIST_EACH (field, &fields)
        text_format(&text, "%u ", field->offset);
    text_format(&text, "%u", size);
    assert_string_equal(text_string(&text), expected);
}

static void fields_go_by_size_and_fill_gaps(void **state UNUSED)
{
    struct placement_rules narrow = {.reference_size = 4, .super_end = 8, .super_gap = NO_GAP};
    assert_placed(narrow, "BLjJLD", "32 24 0 8 28 16 40");
    narrow.super_end = 4;
    assert_placed(narrow, "LZ", "4 8 16");
    assert_placed(narrow, "LJI", "16 8 4 24");
    assert_placed(narrow, "LJ", "4 8 16");
    assert_placed(narrow, "J", "8 16");
    narrow.hidden[GROUP_NARROW] = 1;
    assert_placed(narrow, "J", "8 16");
    assert_placed(narrow, "LJ", "4 8 24");

    struct placement_rules full = {.reference_size = 8, .super_end = 24, .super_gap = 20};
    assert_placed(full, "LII", "24 20 32 40");
    assert_placed(full, "L", "24 32");
    full.cache_line = 64;
    assert_placed(full, "IJ", "96 88 128");
}

static void parameters_overflow_to_their_homes(void **state UNUSED)
{
    const enum java_type types[] = {JAVA_REFERENCE, JAVA_DOUBLE, JAVA_LONG,  JAVA_INT,
                                    JAVA_BYTE,      JAVA_LONG,   JAVA_FLOAT, JAVA_REFERENCE};
    struct value_location at[COUNT_OF(types)];
    j9_parameter_locations(NULL, types, COUNT_OF(types), at);
    const unsigned registers[] = {X86_RAX, X86_XMM0, X86_RSI, X86_RDX, X86_RCX};
    for (size_t i = 0; i < COUNT_OF(registers); i++)
        assert_true(at[i].kind == LOCATION_REGISTER && at[i].register_number == registers[i]);
    assert_true(at[5].kind == LOCATION_MEMORY && at[5].address == 24);
    assert_int_equal(at[6].register_number, X86_XMM0 + 1);
    assert_true(at[7].kind == LOCATION_MEMORY && at[7].address == 8);
}

static void options_become_flags(void **state UNUSED)
{
    SCRATCH_ARENA(arena);
    const char *const cases[][3] = {
        {"-XX:+A1", "A1", "true"},
        {"-XX:-B", "B", "false"},
        {"-XX:C2=x=y", "C2", "x=y"},
        {"-Xmx64m", "Xmx", "64m"},
        {"-Xint", "Xint", "true"},
        {"-Xjit:count=0", "Xjit", "count=0"},
        {"--add-opens=a/b=c", "add-opens", "a/b=c"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct vm_flag flag = option_as_flag(&arena, cases[i][0]);
        assert_string_equal(flag.name, cases[i][1]);
        assert_string_equal(flag.value, cases[i][2]);
    }
}

static void crash_report_is_read_by_whole_names(void **state UNUSED)
{
    const char *report = "J9Generic_Signal_Number=00000018 Signal_Number=0000000b\n"
                         "Handler1=<UNDEFINED> InaccessibleAddress=0000000000000BAD\nRIP=";
    uint64_t value;
    assert_true(crash_report_value(report, "Signal_Number", &value) && value == 11);
    assert_true(crash_report_value(report, "InaccessibleAddress", &value) && value == 0xbad);
    assert_false(crash_report_value(report, "Handler1", &value));
    assert_false(crash_report_value(report, "Signal", &value));
    assert_false(crash_report_value(report, "RIP", &value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_in_every_form),
        cmocka_unit_test(variables_in_every_form),
        cmocka_unit_test(bytecode_is_restored),
        cmocka_unit_test(bytecode_that_runs_off_the_end_is_refused),
        cmocka_unit_test(maps_of_every_shape),
        cmocka_unit_test(random_bytes_are_decoded_within_bounds),
        cmocka_unit_test(fields_go_by_size_and_fill_gaps),
        cmocka_unit_test(parameters_overflow_to_their_homes),
        cmocka_unit_test(options_become_flags),
        cmocka_unit_test(crash_report_is_read_by_whole_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
