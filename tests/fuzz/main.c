/* usage: fuzzer --list, or fuzzer --target=NAME [--seeds=DIR] [LIBFUZZER'S ARGUMENTS] */
#include "fuzz.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static struct arena lasting;
static LIST(struct fuzz_target) targets;
static const struct fuzz_target *chosen;
static const char *seed_directory;

static struct memory {
    struct target target;
    struct window window;
} * memory;
static struct warnings warnings;

void register_target(struct fuzz_target target)
{
    LIST_ADD(&lasting, &targets, target);
}

void add_seed(const void *bytes, size_t size)
{
    static int count;
    const char *path = arena_format(&lasting, "%s/seed-%d", seed_directory, ++count);
    FILE *file = fopen(path, "we");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0) {
        perror(path);
        exit(EXIT_FAILURE);
    }
}

void broken_promise(const char *condition)
{
    fprintf(stderr, "does not hold: %s\n", condition);
    abort();
}

void touch(const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        (void)((const volatile uint8_t *)bytes)[i];
}

void touch_text(const char *text)
{
    if (text)
        touch(text, strlen(text));
}

struct cursor rest_as_bytes(struct cursor *input)
{
    size_t size = cursor_left(input);
    return cursor_over(cursor_take(input, size), size);
}

char *rest_as_text(struct arena *arena, struct cursor *input)
{
    struct cursor rest = rest_as_bytes(input);
    const char *text = (const char *)rest.bytes;
    return arena_substring(arena, text, rest.size ? strnlen(text, rest.size) : 0);
}

static bool memory_window_at(UNUSED struct target *target, addr_t address, struct window *window)
{
    *window = memory->window;
    return window_holds(window, address, 1);
}

static size_t memory_copy(UNUSED const struct target *target, addr_t address, void *buffer,
                          size_t size)
{
    const struct window *window = &memory->window;
    if (!window_holds(window, address, 1))
        return 0;
    size = min_u64(size, window->start + window->size - address);
    memcpy(buffer, window->bytes + (address - window->start), size);
    return size;
}

static void memory_close(UNUSED struct target *target)
{
    memory = NULL;
}

struct target *rest_as_memory(struct cursor *input)
{
    static const struct search_paths paths;
    static const struct target_backend backend = {
        .copy = memory_copy, .window_at = memory_window_at, .close = memory_close};
    struct cursor rest = rest_as_bytes(input);
    memory = target_new(sizeof *memory, &backend, &paths, &warnings);
    memory->window = (struct window){MEMORY_START, rest.size, rest.bytes};
    memory->target.facts.cpu = cpu_for_machine(EM_X86_64);
    memory->target.facts.name = "the input";
    return &memory->target;
}

/* libFuzzer leaves alone the arguments that begin with two dashes. */
int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    bool list = false;
    for (char **word = *argv + 1; word < *argv + *argc; word++) {
        list |= equals(*word, "--list");
        if (starts_with(*word, "--seeds="))
            seed_directory = *word + strlen("--seeds=");
        LIST_EACH (target, &targets)
            if (starts_with(*word, "--target=") &&
                equals(*word + strlen("--target="), target->name))
                chosen = target;
    }
    if (!chosen) {
        fputs(list ? "" : "give --target=NAME, with one of:\n", stderr);
        LIST_EACH (target, &targets)
            fprintf(list ? stdout : stderr, "%s\n", target->name);
        exit(list ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    if (seed_directory)
        chosen->seed(&lasting);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    SCRATCH_ARENA(arena);
    struct cursor input = cursor_over(bytes, size);
    chosen->run(&arena, &input);
    target_close(memory ? &memory->target : NULL);
    arena_clear(&warnings.arena);
    warnings = (struct warnings){0};
    return 0;
}
