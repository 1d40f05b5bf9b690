/* What a libFuzzer target is. One program holds them all; see docs/internals/hostile-input.md. */
#pragma once

#include "base/cursor.h"
#include "base/text.h"
#include "target/backend.h"

struct fuzz_target {
    const char *name;
    /* The input is a block of just its size. The arena is freed afterwards. */
    void (*run)(struct arena *arena, struct cursor *input);
    /* Calls add_seed for each well-formed input that the search is to start from. */
    void (*seed)(struct arena *arena);
};

void register_target(struct fuzz_target target);

/* Registers fuzz_NAME and seed_NAME. */
#define FUZZ_TARGET(name)                                                                          \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        register_target((struct fuzz_target){#name, fuzz_##name, seed_##name});                    \
    }

void add_seed(const void *bytes, size_t size);
#define SEED_TEXT(text) add_seed(text, sizeof(text) - 1)
#define SEED_BYTES(...)                                                                            \
    add_seed((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))
#define LE16(value) (uint8_t)(value), (uint8_t)((uint32_t)(value) >> 8)
#define LE32(value) LE16(value), LE16((uint32_t)(value) >> 16)

/* What must hold of a result, whatever the input. */
#define REQUIRE(condition) ((condition) ? (void)0 : broken_promise(#condition))
_Noreturn void broken_promise(const char *condition);

/* Reads each byte, so that ASan checks them. */
void touch(const void *bytes, size_t size);
void touch_text(const char *text);

/* These take all that is left of the input. */
char *rest_as_text(struct arena *arena, struct cursor *input);
struct cursor rest_as_bytes(struct cursor *input);
/* An x86-64 target that has those bytes at MEMORY_START. It lasts until the end of the run. */
struct target *rest_as_memory(struct cursor *input);

enum { MEMORY_START = 0x10000 };
