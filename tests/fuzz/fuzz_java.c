/* Descriptors, strings, numbers, and bytecode with its data flow. */
#include "analysis/locals.h"
#include "fake_java.h"
#include "fuzz.h"
#include "java/descriptor.h"
#include "java/flow.h"
#include "java/numbers.h"
#include "java/strings.h"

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
