/* A VM whose methods are bytecode that a test spells out, and whose frames hold what it says. */
#pragma once

#include "analysis/values/locals.h"
#include "java/opcodes.h"

#define U16(value) (uint8_t)((unsigned)(value) >> 8), (uint8_t)(value)
#define U32(value) U16((unsigned)(value) >> 16), U16(value)
#define BYTECODE(...) (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})

enum { FAKE_SLOTS = 8 };

struct fake_method {
    struct java_method method;
    struct java_code code;
};

struct fake_java {
    struct vm vm;
    struct java_class class;         /* Test */
    LIST(struct java_constant) pool; /* shared by all methods */
    struct thread thread;
    size_t locals_read;
    bool last_read_was_dead;
};

/* For cmocka_unit_test_setup_teardown: the state is a struct fake_java. */
int fake_java_setup(void **state);
int fake_java_teardown(void **state);
#define FAKE_JAVA_TEST(test)                                                                       \
    cmocka_unit_test_setup_teardown(test, fake_java_setup, fake_java_teardown)

/* These give an index into the pool. */
unsigned fake_constant(struct fake_java *java, struct java_constant constant);
unsigned fake_method_ref(struct fake_java *java, const char *class_name, const char *name,
                         const char *descriptor);

/* A static method of Test, with FAKE_SLOTS locals and as much stack. */
struct fake_method *fake_method(struct fake_java *java, const char *name, const char *descriptor,
                                const uint8_t *bytes, size_t size);
void fake_handler(struct fake_java *java, struct fake_method *method, struct java_handler handler);

/* Adds the next outer frame: compiled, with every slot optimized out. Good until the next one. */
struct frame *fake_frame(struct fake_java *java, const struct fake_method *method, int32_t bci);
void fake_slot(struct fake_java *java, struct frame *frame, uint32_t slot, enum value_status status,
               uint64_t bits);
