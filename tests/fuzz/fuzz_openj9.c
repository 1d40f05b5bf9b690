/* OpenJ9's DDR blob and its encoded tables. */
#include "ddr_builder.h"
#include "fuzz.h"
#include "java/bytecode.h"
#include "openj9/code/jit_maps.h"
#include "openj9/layout/ras.h"
#include "openj9/metadata/bytecode.h"
#include "openj9/metadata/debug_tables.h"
#include "openj9/options.h"

static void fuzz_ddr(struct arena *arena, struct cursor *input)
{
    struct ddr ddr;
    struct error error = {0};
    if (ddr_parse(arena, input->bytes, input->size, &ddr, &error))
        REQUIRE(j9_layout_resolve(&ddr, &(struct j9_layout){0}, &error) || error.code);
    else
        REQUIRE(error.code);
}

static void seed_ddr(struct arena *arena)
{
    struct ddr_builder builder = ddr_builder_in(arena);
    ddr_add_type(&builder, "Base", NULL, 8, (struct ddr_member[]){{"vm", 8}, {0}},
                 (struct ddr_member[]){{"J9SF_A0_INVISIBLE_TAG", 2}, {0}});
    ddr_add_type(&builder, "J9RAS", "Base", 64, (struct ddr_member[]){{"pid", 16}, {0}},
                 (struct ddr_member[]){{0}});
    const struct text blobs[] = {ddr_bytes(&builder), ddr_of_layout(arena, "")};
    for (size_t i = 0; i < COUNT_OF(blobs); i++)
        add_seed(blobs[i].bytes, blobs[i].length);
}

FUZZ_TARGET(ddr)

static void fuzz_openj9_tables(struct arena *arena, struct cursor *input)
{
    uint8_t form = cursor_u8(input);
    struct map_format format = {form & 1, form & 2, form >> 2};
    struct cursor lines = rest_as_bytes(input), variables = lines, maps = lines;
    for (struct java_line line = {0}; next_line_entry(&lines, &line);)
        REQUIRE(!lines.failed);
    for (struct variable_entry entry = {0}; next_variable_entry(&variables, &entry);)
        touch(variables.bytes + entry.names, 2 * (size_t)SRP_SIZE);
    for (struct jit_map map = {0}; next_jit_map(&maps, &format, &map);) {
        touch(map.references, map.references ? format.slot_bytes : 0);
        touch(map.monitors, map.monitors ? format.slot_bytes : 0);
    }
    j9_restore_bytecode(arena_copy(arena, maps.bytes, maps.size), (uint32_t)maps.size, JAVA_INT);
}

static void seed_openj9_tables(UNUSED struct arena *arena)
{
    SEED_BYTES(0, 0xe0, LE16(0), LE16(40000), 0x7f, 0x85, 0xfe, 0xd9, LE16(8384));
    SEED_BYTES(0, 20, LE32(0), LE32(0), 0xa3, 0xfb, LE32(0), LE32(0));
    SEED_BYTES(2 << 2 | 2, LE16(4), LE32(7 << 15 | 1), LE16(20), LE32(9 << 15 | 8), LE32(0),
               LE32(0), 5, 0x80, 4, 0);
    SEED_BYTES(0, J9_ALOAD_0_GETFIELD, OP_GETFIELD, LE16(2), OP_TABLESWITCH, 0, 0, 0, LE32(9),
               LE32(1), LE32(1), LE32(7), J9_IINC_WIDE, LE16(7), LE16(9), OP_NOP,
               J9_INVOKEINTERFACE_2, OP_NOP, OP_INVOKEINTERFACE, LE16(3), J9_GENERIC_RETURN);
}

FUZZ_TARGET(openj9_tables)

static void fuzz_openj9_text(struct arena *arena, struct cursor *input)
{
    const char *text = rest_as_text(arena, input);
    struct vm_flag flag = option_as_flag(arena, text);
    touch_text(flag.name);
    touch_text(flag.value);
    crash_report_value(text, "Signal_Number", &(uint64_t){0});
}

static void seed_openj9_text(UNUSED struct arena *arena)
{
    SEED_TEXT("-XX:+A");
    SEED_TEXT("-Xjit:count=0");
    SEED_TEXT("J9Generic_Signal_Number=00000018 Signal_Number=0000000b\n");
}

FUZZ_TARGET(openj9_text)
