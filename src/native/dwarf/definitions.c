/*
 * Compilers describe a C++ class with virtual functions in only one unit. Its full name means the
 * same in all of them, which a C struct's need not.
 */
#include "native/dwarf/scopes.h"

#include <dwarf.h>
#include <string.h>

/* The units that begin in this much are read, so that a huge library's locals stay quick. */
enum { SEARCHED_BYTES = 16 << 20 };

struct class_index {
    struct map declared; /* the key of each declaration's name, by where it is in our memory */
    struct map defined;  /* DIEs, by that key */
};

static bool is_class(Dwarf_Die *die)
{
    int tag = dwarf_tag(die);
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static bool is_in_cplusplus(Dwarf_Die *die)
{
    Dwarf_Die unit;
    int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

/* An anonymous namespace is its unit's own, and is left out. */
static void index_scope(struct arena *arena, struct class_index *index, Dwarf_Die *scope,
                        uint64_t scopes_key, int depth)
{
    EACH_CHILD (child, scope) {
        bool is_namespace = dwarf_tag(&child) == DW_TAG_namespace;
        const char *name = is_namespace || is_class(&child) ? dwarf_diename(&child) : NULL;
        /* One with a specification is defined outside the scope that it belongs to. */
        if (!name || dwarf_hasattr(&child, DW_AT_specification))
            continue;
        uint64_t key = hash_bytes(scopes_key, name, strlen(name) + 1);
        if (dwarf_hasattr(&child, DW_AT_declaration))
            map_put(arena, &index->declared, (uintptr_t)child.addr,
                    arena_copy(arena, &key, sizeof key));
        else if (!is_namespace && !map_get(&index->defined, key))
            map_put(arena, &index->defined, key, arena_copy(arena, &child, sizeof child));
        if (depth < MAX_SCOPE_DEPTH)
            index_scope(arena, index, &child, key, depth + 1);
    }
}

/* It is kept among the module's types, under an address that is no DIE's. */
static const struct class_index *class_index(struct native *native, struct module *module)
{
    struct class_index *index = map_get(&module->contents->types, (uintptr_t)module);
    if (index)
        return index;
    index = ARENA_NEW(&native->arena, struct class_index);
    Dwarf *dwarf = module_dwarf(native, module);
    Dwarf_Die unit;
    for (Dwarf_CU *next = NULL; dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit, NULL) == 0 &&
                                dwarf_dieoffset(&unit) < SEARCHED_BYTES;)
        if (is_in_cplusplus(&unit))
            index_scope(&native->arena, index, &unit, 0, 0);
    map_put(&native->arena, &module->contents->types, (uintptr_t)module, index);
    return index;
}

bool find_definition(struct native *native, struct module *module, Dwarf_Die *declaration,
                     Dwarf_Die *definition)
{
    if (!is_in_cplusplus(declaration))
        return false;
    /* Any variable's type builds it, so that a member's, which may be read in a pause, does not. */
    const struct class_index *index = class_index(native, module);
    const uint64_t *key = map_get(&index->declared, (uintptr_t)declaration->addr);
    const Dwarf_Die *found = key ? map_get(&index->defined, *key) : NULL;
    if (found)
        *definition = *found;
    return found;
}
