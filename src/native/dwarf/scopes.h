/* What the files of this folder share. Addresses are as the module's file has them. */
#pragma once

#include "native/module.h"
#include "native/sites.h"

enum { MAX_SCOPE_DEPTH = 128 };

/* What is around an address: its unit, its function, and then blocks and inlined calls. */
struct scopes {
    size_t count;
    Dwarf_Die dies[MAX_SCOPE_DEPTH];
};

/* Unless it is `whole`, references to other units may be void. False if no unit has it. */
bool find_scopes(struct native *native, struct module *module, addr_t address, bool whole,
                 struct scopes *scopes);
/* The functions of those scopes, innermost first, each with its current line. */
inlined_function_list scope_functions(struct arena *arena, struct scopes *scopes, addr_t address);
struct source_line innermost_line(Dwarf_Die *unit, addr_t address);

/* These look at the DIE that it is an instance or a definition of, too. */
uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t absent);
bool die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *result);
/* As the linker knows it; or NULL. */
const char *die_symbol(Dwarf_Die *die);

/* Declares `child`, and has it be each of the DIE's children in turn. */
#define EACH_CHILD(child, die)                                                                     \
    for (Dwarf_Die child, *child##_more = dwarf_child((die), &(child)) == 0 ? &(child) : NULL;     \
         child##_more;                                                                             \
         child##_more = dwarf_siblingof(&(child), &(child)) == 0 ? child##_more : NULL)

/* The type of a variable or a member. Never NULL. */
const struct native_type *type_of_die(struct native *native, struct module *module, Dwarf_Die *die);
/* Of a C++ class that its unit only declares. False for any other DIE. */
bool find_definition(struct native *native, struct module *module, Dwarf_Die *declaration,
                     Dwarf_Die *definition);
/* What the attribute, which may be NULL, says at the address. */
struct expression location_at(struct arena *arena, Dwarf_Attribute *attribute, addr_t address);
/* DW_AT_const_value as a location. */
struct expression constant_location(struct arena *arena, Dwarf_Attribute *attribute);
/* The key of OP_ARGUMENT for a parameter that the compiler has removed. */
uint64_t removed_parameter_key(Dwarf_Die *parameter);
