/* What is loaded for one module. Private to this layer. */
#pragma once

#include "base/map.h"
#include "native/elf/symbol_table.h"
#include "native/native.h"
#include "target/capture/format.h"

#include <elfutils/libdw.h>

struct native {
    struct target *target;
    struct arena arena;
    module_list modules; /* sorted by address */
    module_list loaded;  /* those with contents, even if they have been unmapped since */
    bool loader_links;   /* it leaves its mark on dynamic sections, as musl's does not */
    /* Answers so far, by address. */
    struct map rules, symbols, lines, sites;
};

struct debug_file {
    struct local_file file;
    Elf *elf;            /* NULL when none was found */
    const char *refused; /* the path of one that belongs to another build */
};

/* Each part is loaded on first use. Addresses in it are the file's, without the bias. */
struct module_contents {
    struct image image;
    struct symbol_table exports;

    bool cfi_loaded, debug_file_loaded, symbols_loaded, dwarf_loaded;
    Elf *cfi_elf;
    Dwarf_CFI *cfi;
    struct debug_file debug, shared_debug;
    Elf *embedded_elf;
    struct symbol_table embedded_symbols; /* those that a stripped file keeps besides its exports */
    struct symbol_table symbols;          /* the fullest table that there is */
    struct unpacking *unpacking;          /* of compressed DWARF, or NULL */
    Dwarf *dwarf, *shared_dwarf;
    Dwarf_Die last_function; /* that an address was found in */
    struct map types;        /* by where their DIEs are in our memory */
    bool captured_sites_read;
    struct map captured_sites;
};

struct module_contents *module_load(struct native *native, struct module *module);
/* The module's separate debug file, or NULL. */
Elf *module_debug_elf(struct native *native, struct module *module);
/* The file of DWARF that dwz took out of a loaded module's and others', or NULL. */
Elf *module_shared_debug_elf(struct native *native, struct module *module);
/* The compressed symbol file in a .gnu_debugdata section, or NULL. Its bytes go in the arena. */
Elf *embedded_symbols_elf(struct arena *arena, Elf *elf);
void debug_file_close(struct debug_file *debug);
struct build_id module_build_id(struct native *native, struct module *module);
/* It has names for more than its exports. */
bool module_has_local_symbols(struct native *native, struct module *module);
Dwarf *module_dwarf(struct native *native, struct module *module);

/* The fullest table that there is. */
struct symbol_table *module_symbols(struct native *native, struct module *module);

/* What a capture has of a module. In any other target, the table is empty and there is no line. */
struct symbol_table captured_symbols(struct native *native, const struct module *module,
                                     enum capture_note type);
bool captured_line(struct native *native, struct module *module, addr_t address,
                   struct source_line *line);
/* By the address that the module's file has. NULL if there is none. */
const struct code_site *captured_site(struct native *native, struct module *module, addr_t address);
bool has_captured_lines(struct native *native, const struct module *module);

/* What to add to the addresses of a module that is loaded. */
static inline addr_t module_bias(const struct module *module)
{
    return module->contents->image.headers.bias;
}

static inline bool module_is_overwritten(const struct native *native, const struct module *module)
{
    return native->loader_links && module->linkage == LINKAGE_ABSENT;
}

/* A symbol's name, demangled and without its version. */
const char *readable_name(struct arena *arena, const char *name);
