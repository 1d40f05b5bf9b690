/* Source lines, from a module's DWARF. */
#include "base/text.h"
#include "native/dwarf/unpack.h"
#include "native/module.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <stdlib.h>

enum { MAX_SCOPE_DEPTH = 64, LIBDW_HEADROOM = 1 << 20 };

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

static bool find_unit(Dwarf *dwarf, addr_t address, Dwarf_Die *unit)
{
    if (NEEDING_MEMORY(dwarf_addrdie(dwarf, address, unit)))
        return true;
    /* clang writes no .debug_aranges. */
    for (Dwarf_CU *next = NULL; dwarf_get_units(dwarf, next, &next, NULL, NULL, unit, NULL) == 0;)
        if (dwarf_haspc(unit, address) > 0)
            return true;
    return false;
}

/* The outermost inlined call around the address, among the descendants of a scope. */
static bool find_inlined_call(Dwarf_Die *scope, addr_t address, int depth, Dwarf_Die *call)
{
    Dwarf_Die child;
    if (depth == MAX_SCOPE_DEPTH || dwarf_child(scope, &child) != 0)
        return false;
    do {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_namespace && find_inlined_call(&child, address, depth + 1, call))
            return true;
        bool has_code = tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
                        tag == DW_TAG_inlined_subroutine;
        if (has_code && dwarf_haspc(&child, address) > 0) {
            *call = child;
            return tag == DW_TAG_inlined_subroutine ||
                   find_inlined_call(&child, address, depth + 1, call);
        }
    } while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

static struct source_line line_of_call(Dwarf_Die *unit, Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) != 0 ||
        !NEEDING_MEMORY(dwarf_getsrcfiles(unit, &files, NULL) == 0))
        return (struct source_line){0};
    return (struct source_line){dwarf_filesrc(files, file, NULL, NULL), (int)line};
}

static struct source_line innermost_line(Dwarf_Die *unit, addr_t address)
{
    struct source_line result = {0};
    Dwarf_Line *row = NEEDING_MEMORY(dwarf_getsrc_die(unit, address));
    if (row && dwarf_lineno(row, &result.line) == 0)
        result.file = dwarf_linesrc(row, NULL, NULL);
    return result;
}

/* A unit that is good for lines, which need nothing from any other. */
static bool find_lone_unit(struct native *native, struct module *module, addr_t address,
                           Dwarf_Die *unit)
{
    struct unpacking *unpacking = module->contents->unpacking;
    Dwarf *dwarf = unpacking ? unpacked_from_unit(unpacking, address) : NULL;
    Dwarf_CU *first;
    if (dwarf && dwarf_get_units(dwarf, NULL, &first, NULL, NULL, unit, NULL) == 0)
        return true;
    dwarf = module_dwarf(native, module);
    return dwarf && find_unit(dwarf, address, unit);
}

static struct source_line look_up(struct native *native, struct module *module, addr_t address)
{
    module_prepare_lines(native, module);
    address -= module_bias(module);
    Dwarf_Die unit, call;
    if (!find_lone_unit(native, module, address, &unit))
        return (struct source_line){0};
    return find_inlined_call(&unit, address, 0, &call) ? line_of_call(&unit, &call)
                                                       : innermost_line(&unit, address);
}

bool native_line_at(struct native *native, addr_t address, struct source_line *line)
{
    struct source_line *known = map_get(&native->lines, address);
    if (!known) {
        struct module *module = native_module_at(native, address);
        if (!module)
            return false;
        known = ARENA_NEW(&native->arena, struct source_line);
        if (!captured_line(native, module, address, known))
            *known = look_up(native, module, address);
        map_put(&native->arena, &native->lines, address, known);
    }
    if (!known->file || known->line <= 0)
        return false;
    *line = *known;
    return true;
}

static const char *function_name(struct arena *arena, Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    const char *mangled =
        dwarf_formstring(dwarf_attr_integrate(call, DW_AT_linkage_name, &attribute));
    return mangled ? readable_name(arena, mangled) : dwarf_diename(call) ?: "(unnamed)";
}

inlined_function_list native_inlined_at(struct native *native, struct arena *arena, addr_t address)
{
    inlined_function_list functions = {0};
    struct module *module = native_module_at(native, address);
    Dwarf *dwarf = module ? module_dwarf(native, module) : NULL;
    addr_t offset = module ? address - module_bias(module) : 0;
    Dwarf_Die scopes[MAX_SCOPE_DEPTH]; /* the unit, then each inlined call within the last */
    if (!dwarf || !find_unit(dwarf, offset, scopes))
        return functions;
    size_t depth = 0;
    while (depth + 1 < MAX_SCOPE_DEPTH &&
           find_inlined_call(&scopes[depth], offset, 0, &scopes[depth + 1]))
        depth++;
    for (struct source_line source = innermost_line(scopes, offset); depth; depth--) {
        LIST_ADD(arena, &functions,
                 (struct inlined_function){function_name(arena, &scopes[depth]), source});
        source = line_of_call(scopes, &scopes[depth]);
    }
    return functions;
}
