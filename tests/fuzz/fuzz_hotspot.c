/* HotSpot's compressed streams and tables. The first byte of an input picks the release's form. */
#include "fuzz.h"
#include "hotspot/code/oop_maps.h"
#include "hotspot/code/scope_values.h"
#include "hotspot/metadata/classes.h"
#include "hotspot/metadata/methods.h"
#include "java/opcodes.h"

static void fuzz_hotspot_scopes(struct arena *arena, struct cursor *input)
{
    uint8_t form = cursor_u8(input);
    uint32_t values_at = cursor_u8(input), monitors_at = cursor_u8(input);
    struct scope_decoder decoder = {
        .arena = arena, .stream = {rest_as_bytes(input), form & 1}, .narrow_oop_type = 9};
    scope_value_list values = {0};
    scope_monitor_list monitors = {0};
    if (decode_scope_values(&decoder, values_at, &values))
        LIST_EACH (value, &values)
            LIST_EACH (part, &(*value)->parts)
                touch(*part, sizeof **part);
    if (decode_scope_monitors(&decoder, monitors_at, &monitors))
        LIST_EACH (monitor, &monitors)
            touch(monitor->owner, sizeof *monitor->owner);
}

static void seed_hotspot_scopes(UNUSED struct arena *arena)
{
    /* Dead, a register, an int, a long and a double; then one monitor. */
    SEED_BYTES(0, 1, 14, 0, 5, 0, 0, 0, 57, 1, 5, 3, 2, 4, 4, 3, 0, 1, 33, 2, 1, 0);
    /* An object that refers to itself, and a merge of it. */
    SEED_BYTES(0, 1, 0, 0, 2, 5, 77, 2, 1, 1, 6, 77, 9, 78, 1, 0, 2, 0, 1, 6, 77);
}

FUZZ_TARGET(hotspot_scopes)

/*
 * The memory begins with this record, which stands in for a class, its pool and its one name. The
 * stream or the method follows.
 */
struct records {
    addr_t fields;
    uint32_t pool_length, first_stack_register;
    addr_t pool_slot, pool_cache;
    uint16_t name_length, java_field_count;
    uint32_t length; /* of the array of fields, or of the oop map */
};

static struct hotspot hotspot_over(struct target *target, uint8_t form)
{
#define FIELD(member)                                                                              \
    {                                                                                              \
        true, sizeof((struct records){0}.member), .value = offsetof(struct records, member)        \
    }
#define VALUE(number)                                                                              \
    {                                                                                              \
        true, sizeof(uint32_t), .value = (number)                                                  \
    }
    struct hotspot hs = {
        .vm = {.target = target, .cpu = target_facts(target)->cpu},
        .layout = {.stream_bias = form & 1,
                   .klass_field_shorts = FIELD(fields),
                   .klass_java_field_count = FIELD(java_field_count),
                   .array_length = FIELD(length),
                   .array_bytes = VALUE(sizeof(struct records)),
                   .pool_length = FIELD(pool_length),
                   .pool_size = FIELD(pool_slot),
                   .pool_cache = FIELD(pool_cache),
                   .cache_entry_size = VALUE(1),
                   .cache_entry_indices = VALUE(0),
                   .symbol_length = FIELD(name_length),
                   .vm_symbols = VALUE(MEMORY_START + offsetof(struct records, pool_slot)),
                   .oop_map_value_count = FIELD(length),
                   .oop_map_size = VALUE(sizeof(struct records)),
                   .oop_map_type_bits = VALUE(2),
                   .oop_map_callee_saved = VALUE(2),
                   .oop_map_derived = VALUE(3),
                   .first_stack_register =
                       VALUE(MEMORY_START + offsetof(struct records, first_stack_register))}};
    if (form & 1)
        hs.layout.klass_field_stream = hs.layout.klass_field_shorts;
    return hs;
}

static void fuzz_hotspot_tables(UNUSED struct arena *arena, struct cursor *input)
{
    uint8_t form = cursor_u8(input), code_size = cursor_u8(input);
    uint16_t flags = cursor_u16(input);
    struct range body = {MEMORY_START + sizeof(struct records), MEMORY_START + cursor_left(input)};
    if (body.start + code_size > body.end)
        return;
    struct hotspot hs = hotspot_over(rest_as_memory(input), form);
    struct klass klass = {.class = {.address = MEMORY_START}, .pool = MEMORY_START};
    struct method method = {.method = {.holder = &klass.class, .code_size = code_size},
                            .pool = MEMORY_START,
                            .body = body,
                            .code = body.start,
                            .flags = flags};
    hotspot_fields(&hs.vm, &klass.class, &(field_list){0});
    oop_map_slots(&hs, MEMORY_START, &(oop_map_slot_list){0});
    hotspot_lines(&hs.vm, &method.method, &(line_list){0});
    hotspot_code(&hs.vm, &method.method, &(struct java_code){0});
    arena_clear(&hs.vm.arena);
}

static void seed_hotspot_tables(UNUSED struct arena *arena)
{
#define RECORDS(length)                                                                            \
    LE32(MEMORY_START), LE32(0), LE32(1), LE32(4), LE32(MEMORY_START), LE32(0),                    \
        LE32(MEMORY_START), LE32(0), LE16(2), LE16(1), LE32(length)
    /* A field as shorts, and as a stream. */
    SEED_BYTES(0, 0, LE16(0), RECORDS(6), LE16(1), LE16(0), LE16(0), LE16(0), LE32(48));
    SEED_BYTES(1, 0, LE16(0), RECORDS(8), 2, 1, 1, 1, 13, 2, 2, 7);
    /* Bytecode, lines, a variable and a handler. */
    SEED_BYTES(0, 5, LE16(HAS_LINES | HAS_VARIABLES | HAS_HANDLERS), RECORDS(2), OP_ALOAD_0,
               OP_GETFIELD, 1, 0, OP_IRETURN, 9, 0xff, 4, 3, 0, LE16(0), LE16(5), LE32(0), LE32(0),
               LE16(1), LE16(0), LE16(4), LE16(4), LE16(0), LE16(1));
}

FUZZ_TARGET(hotspot_tables)
