#include "base/text.h"
#include "native/module.h"

#include <fnmatch.h>
#include <libiberty/demangle.h>
#include <stdlib.h>

struct symbol_table *module_symbols(struct native *native, struct module *module)
{
    struct module_contents *contents = module_load(native, module);
    if (!contents->symbols_loaded) {
        contents->symbols_loaded = true;
        Elf *elf = section_named(contents->image.elf, ".symtab") ? contents->image.elf
                                                                 : module_debug_elf(native, module);
        contents->symbols = section_symbols(elf, section_named(elf, ".symtab"));
        if (!contents->symbols.count)
            contents->symbols = captured_symbols(native, module, NOTE_SYMBOLS);
        if (!contents->symbols.count) {
            contents->symbols = contents->exports;
            elf = contents->embedded_elf =
                embedded_symbols_elf(&native->arena, contents->image.elf);
            contents->embedded_symbols = section_symbols(elf, section_named(elf, ".symtab"));
        }
    }
    return &contents->symbols;
}

bool module_has_local_symbols(struct native *native, struct module *module)
{
    return module_symbols(native, module)->symbols != module->contents->exports.symbols ||
           module->contents->embedded_symbols.count;
}

addr_t module_export(struct native *native, struct module *module, const char *name)
{
    const struct module_contents *contents = module_load(native, module);
    const Elf64_Sym *symbol = symbol_named(&contents->exports, name);
    return symbol ? module_bias(module) + symbol->st_value : 0;
}

struct module *native_find_module(struct native *native, const char *glob, const char *export)
{
    LIST_EACH (module, native_modules(native))
        if (fnmatch(glob, (*module)->name, 0) == 0 &&
            (!export || module_export(native, *module, export)))
            return *module;
    return NULL;
}

addr_t module_symbol(struct native *native, struct module *module, const char *name)
{
    const Elf64_Sym *symbol = symbol_named(module_symbols(native, module), name);
    /* A full table may spell an export with its version. */
    return symbol ? module_bias(module) + symbol->st_value : module_export(native, module, name);
}

static void add_piece(const char *piece, size_t length, void *text)
{
    text_add_bytes(text, piece, length);
}

/* cplus_demangle() would link in xmalloc(), which exits. Old Rust names are valid C++ too. */
const char *readable_name(struct arena *arena, const char *name)
{
    SCRATCH_ARENA(scratch);
    const char *unversioned = arena_substring(&scratch, name, strcspn(name, "@"));
    int options = DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI;
    struct text rust = {.arena = &scratch}, cplusplus = {.arena = &scratch};
    if (rust_demangle_callback(unversioned, options, add_piece, &rust))
        return arena_string(arena, text_string(&rust));
    if (cplus_demangle_v3_callback(unversioned, options, add_piece, &cplusplus))
        return arena_string(arena, text_string(&cplusplus));
    return arena_string(arena, unversioned);
}

static void look_up(struct native *native, struct module *module, addr_t address,
                    struct native_symbol *result)
{
    struct symbol_table *table = module_symbols(native, module);
    addr_t bias = module_bias(module);
    const Elf64_Sym *symbol = symbol_at(&native->arena, table, address - bias);
    if (!symbol) {
        table = &module->contents->embedded_symbols;
        symbol = symbol_at(&native->arena, table, address - bias);
    }
    if (!symbol)
        return;
    struct range range = symbol_range(symbol);
    result->name = readable_name(&native->arena, symbol_name(table, symbol));
    result->range = (struct range){bias + range.start, bias + range.end};
}

/* A debug file makes up for a missing library, as far as names go. */
static void miss_file(struct native *native, struct module *module)
{
    if (module_file(native, module) || module_has_local_symbols(native, module))
        return;
    const struct mapping *mapping = target_mapping_at(native->target, module->range.start);
    if (mapping)
        target_miss_file(native->target, mapping);
}

/* The target has lost the old contents too, so no file could be checked against them. */
static void doubt_names(struct native *native, const struct module *module)
{
    struct missing_file old = module_missing_file(native, module);
    warn(target_facts(native->target)->warnings,
         "%s. Its names, lines and callers go by the new contents, and may be wrong; %s",
         old.problem, old.remedy);
}

bool native_symbol_at(struct native *native, addr_t address, struct native_symbol *symbol)
{
    struct module *module = native_module_at(native, address);
    if (!module)
        return false;
    if (module_is_overwritten(native, module))
        doubt_names(native, module);
    else
        miss_file(native, module);
    struct native_symbol *known = map_get(&native->symbols, address);
    if (!known) {
        known = ARENA_NEW(&native->arena, struct native_symbol);
        look_up(native, module, address, known);
        map_put(&native->arena, &native->symbols, address, known);
    }
    if (known->name)
        *symbol = *known;
    return known->name;
}

bool native_symbol_extent(struct native *native, addr_t address, struct range *extent)
{
    struct module *module = native_module_at(native, address);
    if (!module)
        return false;
    struct module_contents *contents = module_load(native, module);
    struct symbol_table *table = section_named(contents->image.elf, ".symtab")
                                     ? module_symbols(native, module)
                                     : &contents->exports;
    addr_t bias = module_bias(module);
    const Elf64_Sym *symbol = symbol_at(&native->arena, table, address - bias);
    if (!symbol || !symbol->st_size)
        return false;
    *extent = (struct range){bias + symbol->st_value, bias + symbol->st_value + symbol->st_size};
    return true;
}
