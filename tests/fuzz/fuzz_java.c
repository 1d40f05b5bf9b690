/* Descriptors, strings, numbers, and bytecode with its data flow. */
#include "analysis/values/locals.h"
#include "fake_java.h"
#include "fuzz.h"
#include "java/descriptor.h"
#include "java/flow/flow.h"
#include "java/numbers.h"
#include "java/source_map.h"
#include "java/strings.h"
#include "java/variable_table.h"

#include <ctype.h>

static void fuzz_descriptors(struct arena *arena, struct cursor *input)
{
    const char *text = rest_as_text(arena, input);
    touch_text(descriptor_skip(text));
    touch_text(descriptor_class_name(arena, text));
    touch_text(descriptor_of_class(arena, text));
    touch_text(descriptor_parameter_text(arena, text));
    struct java_signature signature;
    if (descriptor_parse_method(arena, text, &signature))
        LIST_EACH (parameter, &signature.parameters)
            REQUIRE(descriptor_skip(*parameter));
}

static void seed_descriptors(UNUSED struct arena *arena)
{
    SEED_TEXT("(IJ[[DLjava/lang/String;)[Ljava/util/Map$Entry;");
    SEED_TEXT("[Ljava.lang.Object;");
}

FUZZ_TARGET(descriptors)

static void require_harmless(struct arena *arena, const char *text)
{
    REQUIRE(equals(escape_text(arena, text, ESCAPE_INVALID), text));
    for (; *text; text++)
        REQUIRE(!iscntrl((unsigned char)*text));
}

static void fuzz_strings(struct arena *arena, struct cursor *input)
{
    const char *name = java_name_to_utf8(arena, input->bytes, input->size);
    REQUIRE(equals(escape_text(arena, name, ESCAPE_INVALID), name));
    struct java_string units = {arena_copy(arena, input->bytes, input->size), input->size / 2,
                                input->size / 2};
    require_harmless(arena, java_string_quote(arena, units, '"'));
    uint64_t bits = cursor_u64(&(struct cursor){input->bytes, input->size, 0, false});
    for (const char *type = "ZBCSIJFD"; *type; type++)
        require_harmless(arena, java_primitive_text(arena, (enum java_type)type[0], bits));
    require_harmless(arena, escape_text(arena, rest_as_text(arena, input), ESCAPE_CONTROLS));
}

static void seed_strings(UNUSED struct arena *arena)
{
    SEED_TEXT(
        "caf\xc3\xa9 \xc0\x80 \xed\xa0\xbd\xed\xb8\x80 \xf0\x9f\x98\x80 \x1b[2J \xe2\x80\xae");
}

FUZZ_TARGET(strings)

static void fill_pool(struct fake_java *java)
{
    fake_method_ref(java, "Test", "run", "(ILjava/lang/Object;J)I");
    fake_method_ref(java, "java.lang.Integer", "valueOf", "(I)Ljava/lang/Integer;");
    fake_constant(java, (struct java_constant){CONSTANT_NUMBER, JAVA_LONG, .bits = 7});
    fake_constant(java, (struct java_constant){CONSTANT_STRING, JAVA_REFERENCE,
                                               .literal = (const uint8_t *)"a", 1});
    fake_constant(java, (struct java_constant){CONSTANT_FIELD, .class_name = "Test", "f", "D"});
    fake_constant(java,
                  (struct java_constant){CONSTANT_CLASS, JAVA_REFERENCE, .class_name = "Test"});
    fake_constant(java, (struct java_constant){CONSTANT_CALL_SITE, .name = "site", "(I)V"});
}

/* A handler and the code of a method, which is then on the stack at each of its bytes. */
static void fuzz_bytecode(UNUSED struct arena *arena, struct cursor *input)
{
    enum { FRAMES = 48 };
    struct java_handler handler = {0};
    handler.start_bci = cursor_u8(input);
    handler.end_bci = cursor_u8(input);
    handler.handler_bci = cursor_u8(input);
    struct cursor code = rest_as_bytes(input);
    void *state;
    REQUIRE(fake_java_setup(&state) == 0);
    struct fake_java *java = state;
    fill_pool(java);
    struct fake_method *method =
        fake_method(java, "run", "(ILjava/lang/Object;J)I", code.bytes, code.size);
    if (handler.end_bci)
        fake_handler(java, method, handler);
    for (uint32_t bci = 0; bci < code.size; bci++) {
        struct bytecode decoded;
        if (!bytecode_decode(code.bytes, (uint32_t)code.size, bci, &decoded))
            continue;
        REQUIRE(decoded.length && decoded.length <= code.size - bci);
        if (decoded.case_count)
            bytecode_case(code.bytes, &decoded, decoded.case_count - 1);
        if (java->thread.frames.count < FRAMES)
            fake_frame(java, method, (int32_t)bci);
    }
    for (size_t i = 0; i < java->thread.frames.count; i++)
        frame_locals(&java->vm, &java->thread, i);
    fake_java_teardown(&state);
}

static void seed_bytecode(UNUSED struct arena *arena)
{
    SEED_BYTES(0, 0, 0, OP_BIPUSH, 5, OP_ILOAD_0, OP_INVOKESTATIC, U16(1), OP_LDC2_W, U16(2),
               OP_INVOKESTATIC, U16(0), OP_IRETURN);
    SEED_BYTES(0, 8, 9, OP_ILOAD_0, OP_IFEQ, U16(6), OP_IINC, 0, 1, OP_ILOAD_0, OP_IRETURN,
               OP_ASTORE_1, OP_JSR, U16(5), OP_ALOAD_1, OP_ATHROW, OP_ASTORE, 4, OP_RET, 4);
    SEED_BYTES(0, 0, 0, OP_ILOAD_0, OP_TABLESWITCH, 0, 0, U32(19), U32(1), U32(1), U32(19),
               OP_LLOAD_2, OP_DUP2, OP_LSTORE, 5, OP_L2I, OP_IRETURN);
}

FUZZ_TARGET(bytecode)

/* Rows of four bytes each, and then the code of a method. */
static void fuzz_variable_table(struct arena *arena, struct cursor *input)
{
    static const char *const names[] = {"this", "a", "b", ""};
    static const char *const types[] = {"LTest;", "J", "Ljava/lang/Object;", "Z"};
    struct java_variable declared[] = {{.name = "this", .descriptor = types[0], .slot = 0},
                                       {.name = "arg0", .descriptor = types[1], .slot = 1},
                                       {.name = "arg1", .descriptor = types[2], .slot = 3}};
    variable_table parameters = {declared, cursor_u8(input) % (COUNT_OF(declared) + 1), 0};
    struct java_code code = {0};
    for (unsigned count = cursor_u8(input) % 16; count; count--) {
        uint8_t choice = cursor_u8(input);
        struct java_variable row = {.name = names[choice % 4], .descriptor = types[choice / 4 % 4]};
        row.slot = cursor_u8(input);
        row.start_bci = cursor_u8(input);
        row.length = cursor_u8(input);
        LIST_ADD(arena, &code.variables, row);
    }
    struct cursor bytes = rest_as_bytes(input);
    code.bytes = bytes.bytes;
    code.size = (uint32_t)bytes.size;
    variable_table table = check_variable_table(arena, &parameters, &code);
    LIST_EACH (row, &table) {
        REQUIRE(row->start_bci + row->length <= code.size);
        REQUIRE(
            row == table.items || row[-1].slot < row->slot ||
            (row[-1].slot == row->slot && row[-1].start_bci + row[-1].length <= row->start_bci));
    }
}

static void seed_variable_table(UNUSED struct arena *arena)
{
    SEED_BYTES(3, 5, 0, 0, 0, 9, 5, 1, 0, 9, 10, 2, 0, 9, 13, 4, 3, 2, 14, 4, 4, 5, OP_ICONST_0,
               OP_ISTORE, 4, OP_NOP, OP_ICONST_1, OP_ISTORE, 4, OP_NOP, OP_RETURN);
}

FUZZ_TARGET(variable_table)

static void fuzz_source_map(struct arena *arena, struct cursor *input)
{
    uint32_t first = cursor_u16(input);
    const struct source_map *map = source_map_parse(arena, rest_as_text(arena, input));
    for (uint32_t line = first; map && line < first + 64; line++) {
        struct mapped_line mapped;
        if (!source_map_find(map, line, &mapped))
            continue;
        touch_text(mapped.stratum);
        touch_text(mapped_line_text(arena, &mapped));
        REQUIRE(mapped.line > 0 && !strchr(mapped.file, '/'));
        REQUIRE(!mapped.call_file == !mapped.call_line && mapped.call_line >= 0);
        const char *path = arena_format(arena, "/%s/", mapped.source_name ?: "none");
        REQUIRE(!strstr(path, "/../") && !starts_with(path, "//"));
    }
}

static void seed_source_map(UNUSED struct arena *arena)
{
    SEED_TEXT("\1\0SMAP\nA.kt\nKotlin\n*S Kotlin\n*F\n+ 1 A.kt\nAKt\n+ 2 B.kt\nb/BKt\n*L\n"
              "1#1,22:1\n6#2,8:23\n*E\n*S KotlinDebug\n*F\n1 A.kt\n*L\n4#1:23,8\n*E\n");
    SEED_TEXT("\1\0SMAP\r\na.java\r\nJava\r\n*S JSP\r\n*F\r\n+ 0 a.jsp\r\n../a.jsp\r\n*L\r\n"
              "1,3:10,2\r\n7:30,0\r\n*V\r\nvendor\r\n*E\r\n");
}

FUZZ_TARGET(source_map)
