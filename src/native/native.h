/* The target's executable and shared libraries: their symbols, source lines and unwind data. */
#pragma once

#include "target/files/loaded_elf.h"

struct native;

struct module {
    const char *path; /* as the target saw it */
    const char *name; /* the last part of the path */
    struct range range;
    enum linkage linkage;
    struct module_contents *contents; /* loaded on first use */
};

typedef LIST(struct module *) module_list;

struct native_symbol {
    const char *name; /* demangled */
    struct range range;
};

struct source_line {
    const char *file;
    int line;
};

struct inlined_function {
    const char *name;
    struct source_line source; /* in that function */
};

typedef LIST(struct inlined_function) inlined_function_list;

struct native *native_open(struct target *target);
void native_close(struct native *native);
/* Follows a live target's mappings after a pause. Modules that are still there stay loaded. */
void native_refresh(struct native *native);

const module_list *native_modules(struct native *native);
struct module *native_module_at(struct native *native, addr_t address);
/* The first whose name matches a glob and that has the export, unless that is NULL; or NULL. */
struct module *native_find_module(struct native *native, const char *glob, const char *export);

/* The file on this machine that holds the module's contents, or NULL when none was found. */
const char *module_file(struct native *native, struct module *module);
/* Its file is not to be had, or has been written over since it was loaded. */
struct missing_file module_missing_file(struct native *native, const struct module *module);
/* The address of a dynamic symbol, or 0. This reads no symbol index. */
addr_t module_export(struct native *native, struct module *module, const char *name);
/* The address of any symbol, by its mangled name, or 0. A stripped module has only exports. */
addr_t module_symbol(struct native *native, struct module *module, const char *name);
/* Loads the module's unwind data now, so that it costs nothing while a live target is paused. */
void module_prepare_unwinding(struct native *native, struct module *module);
/* Starts to inflate its compressed debug data on another thread, for lines that will be wanted. */
void module_prepare_lines(struct native *native, struct module *module);
/* Finds, checks and if need be downloads every debug file now, rather than during a pause. */
void native_find_debug_files(struct native *native);
/* The file on this machine for a source file's name in the module's DWARF, or NULL. */
const char *module_source_file(struct native *native, struct module *module, struct arena *arena,
                               const char *name);

/* How much can be said of a module's code. Each text may be NULL. */
struct debug_data {
    bool local_symbols, lines;
    const char *link; /* the name of the debug file that it asks for */
    const char *debug_file, *refused_debug_file;
    size_t sampled_sources, found_sources;
    const char *found_source, *missing_source; /* one of each */
};

struct debug_data module_debug_data(struct native *native, struct module *module,
                                    struct arena *arena);

/* These two read files, never the target's memory, so they can wait until it runs again. */
bool native_symbol_at(struct native *native, addr_t address, struct native_symbol *symbol);
/* The line in the function that native_symbol_at names: in inlined code, that of the call. */
bool native_line_at(struct native *native, addr_t address, struct source_line *line);
/* What was inlined into that function at the address, innermost first. */
inlined_function_list native_inlined_at(struct native *native, addr_t address);

/* The function around an address, from unwind data, so that it works without symbols. */
bool native_function_at(struct native *native, addr_t address, struct range *function);
/*
 * The same from a symbol that has a size, as a label in assembly has not. Only the module's own
 * table is searched: finding and checking a debug file would keep a live target paused.
 */
bool native_symbol_extent(struct native *native, addr_t address, struct range *extent);

enum native_step {
    NATIVE_STEP_CALLER,    /* the registers are now the caller's */
    NATIVE_STEP_SIGNAL,    /* this was a signal frame: they are those of the interrupted code */
    NATIVE_STEP_OUTERMOST, /* the frame says that it has no caller */
    NATIVE_STEP_NO_RULE,   /* no unwind data covers the pc */
    NATIVE_STEP_FAILED,    /* the rule needs memory or a register that is not known */
};

/*
 * Steps one frame by its call frame information. `interrupted` says that the pc is the next
 * instruction to run, not a return address. The registers change only on the first two results.
 * A caller's scratch registers come back unknown.
 */
enum native_step native_step(struct native *native, struct registers *registers, bool interrupted);
