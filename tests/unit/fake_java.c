#include "fake_java.h"

#include "java/bytecode.h"

#include <stdlib.h>

static bool read_code(struct vm *vm UNUSED, const struct java_method *method,
                      struct java_code *code)
{
    *code = ((const struct fake_method *)method)->code;
    return true;
}

static bool read_constant(struct vm *vm, const struct java_method *method, uint32_t bci,
                          struct java_constant *constant)
{
    const struct fake_java *java = (const struct fake_java *)vm;
    const struct java_code *code = &((const struct fake_method *)method)->code;
    struct bytecode decoded;
    if (!bytecode_decode(code->bytes, code->size, bci, &decoded) ||
        (size_t)decoded.value >= java->pool.count)
        return false;
    *constant = java->pool.items[decoded.value];
    return true;
}

static struct java_value read_local(struct vm *vm, const struct frame *frame, uint32_t slot,
                                    enum java_type type, bool dead)
{
    struct fake_java *java = (struct fake_java *)vm;
    const struct java_value *slots = (const struct java_value *)frame->vm_words[0];
    java->locals_read++;
    java->last_read_was_dead = dead;
    struct java_value value = slots && slots[slot].type
                                  ? slots[slot]
                                  : (struct java_value){.status = VALUE_OPTIMIZED_OUT};
    value.type = type;
    return value;
}

int fake_java_setup(void **state)
{
    static const struct vm_ops ops = {
        .metadata.code = read_code, .metadata.constant = read_constant, .stacks.local = read_local};
    struct fake_java *java = *state = calloc(1, sizeof *java);
    if (!java)
        return -1;
    java->vm.ops = &ops;
    java->class.name = "Test";
    return 0;
}

int fake_java_teardown(void **state)
{
    struct fake_java *java = *state;
    arena_clear(&java->vm.arena);
    free(java);
    return 0;
}

unsigned fake_constant(struct fake_java *java, struct java_constant constant)
{
    LIST_ADD(&java->vm.arena, &java->pool, constant);
    return (unsigned)java->pool.count - 1;
}

unsigned fake_method_ref(struct fake_java *java, const char *class_name, const char *name,
                         const char *descriptor)
{
    return fake_constant(java, (struct java_constant){.kind = CONSTANT_METHOD,
                                                      .class_name = class_name,
                                                      .name = name,
                                                      .descriptor = descriptor});
}

struct fake_method *fake_method(struct fake_java *java, const char *name, const char *descriptor,
                                const uint8_t *bytes, size_t size)
{
    struct fake_method *fake = ARENA_NEW(&java->vm.arena, struct fake_method);
    fake->method = (struct java_method){.address = (uintptr_t)fake,
                                        .holder = &java->class,
                                        .name = name,
                                        .descriptor = descriptor,
                                        .access = ACCESS_STATIC,
                                        .code_size = (uint32_t)size,
                                        .max_locals = FAKE_SLOTS,
                                        .max_stack = FAKE_SLOTS};
    fake->code = (struct java_code){.bytes = arena_copy(&java->vm.arena, bytes, size),
                                    .size = (uint32_t)size};
    return fake;
}

void fake_handler(struct fake_java *java, struct fake_method *method, struct java_handler handler)
{
    LIST_ADD(&java->vm.arena, &method->code.handlers, handler);
}

struct frame *fake_frame(struct fake_java *java, const struct fake_method *method, int32_t bci)
{
    frame_list *frames = &java->thread.frames;
    LIST_ADD(&java->vm.arena, frames,
             (struct frame){.kind = FRAME_COMPILED, .method = &method->method, .bci = bci});
    return &frames->items[frames->count - 1];
}

void fake_slot(struct fake_java *java, struct frame *frame, uint32_t slot, enum value_status status,
               uint64_t bits)
{
    if (!frame->vm_words[0])
        frame->vm_words[0] = (uintptr_t)ARENA_ARRAY(&java->vm.arena, struct java_value, FAKE_SLOTS);
    ((struct java_value *)frame->vm_words[0])[slot] =
        (struct java_value){.type = JAVA_INT, .status = status, .bits = bits};
}
