/* malloc keeps no record of its callers, but a library's records often point to its code or tables.
 */
#include "analysis/memory/suspects.h"

#include "base/runtime_code.h"
#include "base/text.h"

#include <stdlib.h>

enum { SAMPLED_BLOCKS = 4096, READ_WORDS = 32 };

/* Most JVMs have these too. */
static bool comes_with_the_jvm(const struct module *module)
{
    static const char *const names[] = {"libm.",      "libm-",      "libdl.",        "libdl-",
                                        "librt.",     "librt-",     "libz.",         "libjsvml.",
                                        "libextnet.", "libverify.", "libmanagement", VDSO_PATH};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (starts_with(module->name, names[i]))
            return true;
    return is_platform_library(module->name);
}

static struct suspect *pointed_into(struct vm *vm, const struct map *by_module,
                                    const struct malloc_block *block)
{
    addr_t words[READ_WORDS];
    size_t count = min_u64(READ_WORDS, (block->size - CHUNK_HEADER) / WORD_SIZE);
    if (!target_read(vm->target, block->address, words, count * WORD_SIZE))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const struct module *module = native_module_at(vm->native, words[i]);
        struct suspect *suspect = module ? map_get(by_module, (uintptr_t)module) : NULL;
        if (suspect)
            return suspect;
    }
    return NULL;
}

static int most_blocks_first(const void *left, const void *right)
{
    const struct suspect *a = left, *b = right;
    return (a->blocks < b->blocks) - (a->blocks > b->blocks)
               ?: strcmp(a->module->name, b->module->name);
}

suspect_list find_suspects(struct vm *vm, const block_list *blocks)
{
    SCRATCH_ARENA(scratch);
    suspect_list suspects = {0};
    LIST_EACH (module, native_modules(vm->native))
        if (!comes_with_the_jvm(*module))
            LIST_ADD(&vm->arena, &suspects, (struct suspect){.module = *module});
    if (!suspects.count)
        return suspects;
    struct map by_module = {0};
    LIST_EACH (suspect, &suspects)
        map_put(&scratch, &by_module, (uintptr_t)suspect->module, suspect);
    size_t stride = blocks->count / SAMPLED_BLOCKS + 1;
    unsigned seed = 1; /* a leak repeats itself, so even steps could keep missing a part of it */
    for (size_t first = 0; first + stride <= blocks->count; first += stride) {
        const struct malloc_block *block = &blocks->items[first + (size_t)rand_r(&seed) % stride];
        struct suspect *suspect = block->is_owned ? NULL : pointed_into(vm, &by_module, block);
        if (suspect)
            suspect->blocks += stride;
    }
    qsort(suspects.items, suspects.count, sizeof *suspects.items, most_blocks_first);
    return suspects;
}
