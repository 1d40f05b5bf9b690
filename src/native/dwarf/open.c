/* Opens a module's DWARF. */
#include "base/text.h"
#include "native/dwarf/unpack.h"
#include "native/module.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>

enum { LIBDW_HEADROOM = 1 << 20 };

static Elf *elf_with_dwarf(struct native *native, struct module *module)
{
    Elf *own = module_load(native, module)->image.elf;
    return section_named(own, ".debug_info") ? own : module_debug_elf(native, module);
}

static void start_unpacking(struct native *native, struct module *module, addr_t last_expected)
{
    struct module_contents *contents = module_load(native, module);
    if (!contents->unpacking && !contents->dwarf_loaded && !has_captured_lines(native, module))
        contents->unpacking =
            unpack_dwarf(&native->arena, elf_with_dwarf(native, module), last_expected);
}

/* In the C library, the calls that threads wait in come before the one that starts them, or near.
 */
void module_prepare_lines(struct native *native, struct module *module)
{
    const struct module_contents *contents = module_load(native, module);
    if (contents->unpacking || contents->dwarf_loaded)
        return;
    const Elf64_Sym *clone =
        starts_with(module->name, "libc.so") ? symbol_named(&contents->exports, "clone") : NULL;
    start_unpacking(native, module, clone ? clone->st_value : 0);
}

/*
 * Left with the link, libdw would open its path on this machine, wait there for a pipe, and use
 * any file unchecked. It has no switch for that, so we spoil the link in our private copy.
 */
static void erase_shared_link(Dwarf *dwarf)
{
    const char *path;
    const void *id;
    ssize_t id_size = dwarf ? dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &id) : 0;
    if (id_size > 0)
        memset((char *)path, '?', strlen(path) + 1 + id_size);
}

/* libdw crashes if some of its small allocations fail, so it is called only with room to spare. */
static void require_headroom(void)
{
    void *volatile room = malloc(LIBDW_HEADROOM);
    if (!room)
        out_of_memory();
    free(room);
}

/* libdw's own answer to a lack of memory is to exit. */
static Dwarf *open_dwarf(Elf *elf)
{
    require_headroom();
    Dwarf *dwarf = elf ? NEEDING_MEMORY(dwarf_begin_elf(elf, DWARF_C_READ, NULL)) : NULL;
    if (dwarf)
        dwarf_new_oom_handler(dwarf, out_of_memory);
    return dwarf;
}

static void add_shared_dwarf(struct native *native, struct module *module)
{
    struct module_contents *contents = module->contents;
    Elf *elf = module_shared_debug_elf(native, module);
    contents->shared_dwarf = open_dwarf(elf);
    if (contents->shared_dwarf)
        dwarf_setalt(contents->dwarf, contents->shared_dwarf);
    else
        erase_shared_link(contents->dwarf);
    erase_shared_link(contents->shared_dwarf);
}

Dwarf *module_dwarf(struct native *native, struct module *module)
{
    struct module_contents *contents = module_load(native, module);
    if (!contents->dwarf_loaded) {
        start_unpacking(native, module, 0);
        contents->dwarf_loaded = true;
        Elf *elf = contents->unpacking ? unpacked_elf(contents->unpacking)
                                       : elf_with_dwarf(native, module);
        contents->dwarf = open_dwarf(elf);
        if (contents->dwarf)
            add_shared_dwarf(native, module);
    }
    if (contents->dwarf)
        require_headroom();
    return contents->dwarf;
}
