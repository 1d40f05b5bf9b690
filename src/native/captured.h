/* What a capture keeps of a module, so that its file is not needed. */
#pragma once

#include "native/native.h"
#include "target/capture/file.h"

/* Parts of the module's memory. */
struct module_parts {
    range_list headers; /* that say what it is and where it was loaded */
    range_list unwind;  /* call frame information */
    range_list variables;
    range_list constants;
};

struct module_parts module_parts(struct native *native, struct module *module, struct arena *arena);

/* All of its exports, or its fuller table of symbols. Empty when it has none. */
struct captured_table module_symbol_table(struct native *native, struct module *module,
                                          struct arena *arena, enum capture_note type);
/* Of such a table, the symbols that overlap the ranges, which have been joined. */
struct captured_table select_symbols(struct arena *arena, const struct module *module,
                                     struct captured_table table, const range_list *ranges);
/* The answers of native_line_at for those of the addresses, joined too, that are in the module. */
struct captured_table module_line_table(struct native *native, struct module *module,
                                        struct arena *arena, const range_list *addresses);

struct wanted_site {
    addr_t address;
    bool with_variables; /* or else just its inlined functions */
};

typedef LIST(struct wanted_site) wanted_site_list;

/* The answers of native_site_at for those of them that are in the module. */
struct captured_table module_site_table(struct native *native, struct module *module,
                                        struct arena *arena, const wanted_site_list *wanted);
