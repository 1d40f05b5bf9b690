/* Groups a target's mappings into modules. */
#include "base/text.h"
#include "native/dwarf/unpack.h"
#include "native/module.h"

struct native *native_open(struct target *target)
{
    struct arena arena = {0};
    struct native *native = ARENA_NEW(&arena, struct native);
    native->arena = arena;
    native->target = target;
    ON_OUT_OF_MEMORY(native_close, native);
    native_refresh(native);
    return native;
}

struct module_contents *module_load(struct native *native, struct module *module)
{
    if (!module->contents) {
        module->contents = ARENA_NEW(&native->arena, struct module_contents);
        LIST_ADD(&native->arena, &native->loaded, module);
        image_open(&module->contents->image, native->target, module->range.start);
        module->contents->exports = target_facts(native->target)->capture
                                        ? captured_symbols(native, module, NOTE_EXPORTS)
                                        : dynamic_symbols(&module->contents->image);
    }
    return module->contents;
}

static void module_unload(struct module_contents *contents)
{
    dwarf_end(contents->dwarf);
    dwarf_cfi_end(contents->cfi);
    elf_end(contents->cfi_elf);
    unpacking_close(contents->unpacking);
    dwarf_end(contents->shared_dwarf);
    debug_file_close(&contents->shared_debug);
    debug_file_close(&contents->debug);
    elf_end(contents->embedded_elf);
    image_close(&contents->image);
}

void native_close(struct native *native)
{
    if (!native)
        return;
    LIST_EACH (module, &native->loaded)
        module_unload((*module)->contents);
    struct arena arena = native->arena;
    arena_clear(&arena);
}

static struct module *module_in(const module_list *modules, addr_t address)
{
    size_t low = 0, high = modules->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        struct module *module = modules->items[middle];
        if (address < module->range.start)
            high = middle;
        else if (address >= module->range.end)
            low = middle + 1;
        else
            return module;
    }
    return NULL;
}

/* Where the mappings of one file end, if none is code; or 0. A program may have thousands. */
static addr_t end_of_data(const struct target *target, const struct mapping *first)
{
    const mapping_list *mappings = &target_facts(target)->mappings;
    addr_t end = 0;
    for (const struct mapping *next = first; next < mappings->items + mappings->count; next++) {
        if (!next->path)
            continue;
        if (!mappings_share_file(next, first))
            break;
        if (next->executable)
            return 0;
        end = next->range.end;
    }
    return end;
}

/* The last mapping of the file that starts at `first`, or NULL when none of them is code. */
static const struct mapping *last_mapping(const struct target *target, const struct mapping *first)
{
    const mapping_list *mappings = &target_facts(target)->mappings;
    const struct mapping *last = first;
    bool executable = first->executable;
    for (const struct mapping *next = first + 1; next < mappings->items + mappings->count; next++) {
        if (!next->path)
            continue;
        if (!mappings_share_file(next, first) || first_mapping_of_file(target, next) != first)
            break;
        executable |= next->executable;
        last = next;
    }
    return executable ? last : NULL;
}

static struct module *new_module(struct native *native, const struct mapping *first,
                                 const struct mapping *last)
{
    struct module *module = ARENA_NEW(&native->arena, struct module);
    module->path = first->path;
    module->name = file_name_of(first->path);
    module->range = (struct range){first->range.start, last->range.end};
    /* Zeroed variables follow in anonymous memory. */
    const struct mapping *after = target_mapping_at(native->target, last->range.end);
    struct loaded_elf elf;
    if (after && !after->path && loaded_elf_read(native->target, first->range.start, &elf))
        module->range.end = max_u64(module->range.end, min_u64(elf.end, after->range.end));
    return module;
}

void native_refresh(struct native *native)
{
    SCRATCH_ARENA(scratch);
    module_list before = native->modules;
    before.items = arena_copy(&scratch, before.items, before.count * sizeof(struct module *));
    native->modules.count = 0;
    size_t kept = 0;
    addr_t covered = 0;
    LIST_EACH (first, &target_facts(native->target)->mappings) {
        if (!first->path || first->file_offset || first->range.start < covered)
            continue;
        covered = end_of_data(native->target, first);
        const struct mapping *last = covered ? NULL : last_mapping(native->target, first);
        if (!last)
            continue;
        struct module *module = module_in(&before, first->range.start);
        if (module && module->range.start == first->range.start &&
            module->range.end >= last->range.end && equals(module->path, first->path))
            kept++;
        else
            module = new_module(native, first, last);
        /* One that was not linked before may have been in the middle of loading. */
        if (module->linkage != LINKAGE_DONE && module->path[0] == '/')
            module->linkage = loaded_elf_linkage(native->target, first);
        native->loader_links |= module->linkage == LINKAGE_DONE;
        LIST_ADD(&native->arena, &native->modules, module);
        covered = module->range.end;
    }
    if (kept != before.count || kept != native->modules.count)
        native->rules = native->symbols = native->lines = native->sites = (struct map){0};
}

const module_list *native_modules(struct native *native)
{
    return &native->modules;
}

struct module *native_module_at(struct native *native, addr_t address)
{
    return module_in(&native->modules, address);
}

const char *module_file(struct native *native, struct module *module)
{
    return module_load(native, module)->image.file.path;
}

struct missing_file module_missing_file(struct native *native, const struct module *module)
{
    if (module_is_overwritten(native, module))
        return (struct missing_file){
            arena_format(&native->arena,
                         "%s was overwritten while it was loaded, which changes its code, resets "
                         "its variables and can crash the JVM",
                         module->path),
            "start the JVM again, and replace libraries with `mv` or `install`, not `cp`"};
    const struct mapping *mapping = target_mapping_at(native->target, module->range.start);
    return mapping ? target_missing_file(native->target, mapping) : (struct missing_file){0};
}
