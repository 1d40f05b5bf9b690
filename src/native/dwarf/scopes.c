#include "native/dwarf/scopes.h"

#include "native/dwarf/unpack.h"

#include <dwarf.h>

uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t absent)
{
    Dwarf_Attribute found;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) == 0 ? number
                                                                                       : absent;
}

bool die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *result)
{
    Dwarf_Attribute found;
    return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &found), result);
}

static const char *mangled_name(Dwarf_Die *die)
{
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &found));
}

const char *die_symbol(Dwarf_Die *die)
{
    return mangled_name(die) ?: dwarf_diename(die);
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

static bool find_lone_unit(struct module *module, addr_t address, Dwarf_Die *unit)
{
    struct unpacking *unpacking = module->contents->unpacking;
    Dwarf *dwarf = unpacking ? unpacked_from_unit(unpacking, address) : NULL;
    Dwarf_CU *first;
    return dwarf && dwarf_get_units(dwarf, NULL, &first, NULL, NULL, unit, NULL) == 0;
}

static bool is_code(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
           tag == DW_TAG_inlined_subroutine;
}

/* With `deep`, also within types and other functions, where lambdas and Rust's methods are. */
static bool find_inner(Dwarf_Die *scope, addr_t address, bool deep, int depth, Dwarf_Die *found)
{
    if (depth == MAX_SCOPE_DEPTH)
        return false;
    EACH_CHILD (child, scope) {
        int tag = dwarf_tag(&child);
        if (is_code(tag) && dwarf_haspc(&child, address) > 0) {
            *found = child;
            return true;
        }
        bool may_hold = tag == DW_TAG_namespace ||
                        (deep && (is_code(tag) || tag == DW_TAG_structure_type ||
                                  tag == DW_TAG_class_type || tag == DW_TAG_union_type));
        if (may_hold && find_inner(&child, address, deep, depth + 1, found))
            return true;
    }
    return false;
}

/* A unit of C++ can have a million entries, and the next address is mostly in the same function. */
static bool find_function(struct module_contents *contents, Dwarf_Die *unit, addr_t address)
{
    Dwarf_Die *last = &contents->last_function;
    return (last->cu == unit->cu && dwarf_haspc(last, address) > 0) ||
           find_inner(unit, address, false, 0, last) || find_inner(unit, address, true, 0, last);
}

static bool refers_to_other_unit(Dwarf_Die *die)
{
    Dwarf_Attribute origin;
    return dwarf_attr(die, DW_AT_abstract_origin, &origin) &&
           dwarf_whatform(&origin) == DW_FORM_ref_addr;
}

bool find_scopes(struct native *native, struct module *module, addr_t address, bool whole,
                 struct scopes *scopes)
{
    module_prepare_lines(native, module);
    Dwarf_Die *dies = scopes->dies;
    bool lone = !whole && find_lone_unit(module, address, dies);
    Dwarf *dwarf = lone ? NULL : module_dwarf(native, module);
    if (!lone && !(dwarf && find_unit(dwarf, address, dies)))
        return false;
    scopes->count = 1;
    if (!find_function(module->contents, dies, address))
        return true;
    dies[scopes->count++] = module->contents->last_function;
    while (scopes->count < MAX_SCOPE_DEPTH &&
           find_inner(&dies[scopes->count - 1], address, false, 0, &dies[scopes->count]))
        if (refers_to_other_unit(&dies[scopes->count++]) && lone)
            return find_scopes(native, module, address, true, scopes);
    return true;
}

static struct source_line line_of_call(Dwarf_Die *unit, Dwarf_Die *call)
{
    uint64_t file = die_number(call, DW_AT_call_file, UINT64_MAX);
    Dwarf_Files *files;
    if (!NEEDING_MEMORY(dwarf_getsrcfiles(unit, &files, NULL) == 0))
        return (struct source_line){0};
    return (struct source_line){dwarf_filesrc(files, file, NULL, NULL),
                                (int)die_number(call, DW_AT_call_line, 0)};
}

struct source_line innermost_line(Dwarf_Die *unit, addr_t address)
{
    struct source_line result = {0};
    Dwarf_Line *row = NEEDING_MEMORY(dwarf_getsrc_die(unit, address));
    if (row && dwarf_lineno(row, &result.line) == 0)
        result.file = dwarf_linesrc(row, NULL, NULL);
    return result;
}

/* The C library gives its functions other names for the linker, which mean less. */
static const char *function_name(struct arena *arena, Dwarf_Die *call)
{
    const char *mangled = mangled_name(call), *plain = dwarf_diename(call);
    bool is_mangled = mangled && mangled[0] == '_' && (mangled[1] == 'Z' || mangled[1] == 'R');
    return is_mangled ? readable_name(arena, mangled) : plain ?: mangled ?: "(unnamed)";
}

inlined_function_list scope_functions(struct arena *arena, struct scopes *scopes, addr_t address)
{
    inlined_function_list functions = {0};
    struct source_line source = innermost_line(scopes->dies, address);
    for (size_t i = scopes->count; i-- > 2;) {
        Dwarf_Die *call = &scopes->dies[i];
        if (dwarf_tag(call) != DW_TAG_inlined_subroutine)
            continue;
        LIST_ADD(arena, &functions, (struct inlined_function){function_name(arena, call), source});
        source = line_of_call(scopes->dies, call);
    }
    LIST_ADD(arena, &functions, (struct inlined_function){NULL, source});
    return functions;
}
