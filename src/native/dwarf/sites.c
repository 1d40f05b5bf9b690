/* The variables that are in scope at an address, and the arguments of the call there. */
#include "base/text.h"
#include "native/dwarf/scopes.h"
#include "native/dwarf/unpack.h"

#include <dwarf.h>

enum { MAX_VARIABLES = 4096, TAIL_CALL_BUDGET = 64 };

struct search {
    struct native *native;
    struct module *module;
    addr_t address;
    struct code_site *site;
    bool is_optimized_by_clang;
};

/* It has one register or slot for all of its scope. */
static bool has_one_place(Dwarf_Attribute *location, struct expression expression)
{
    Dwarf_Block block;
    return expression.count == 1 && expression.operations->atom != DW_OP_addr &&
           dwarf_formblock(location, &block) == 0;
}

/*
 * GCC gives a register for the whole scope where it knows of it for just a part. Clang drops the
 * stores to a function's copy of a struct, and keeps the slot.
 */
static bool is_untracked(const struct search *search, const struct native_function *function,
                         const struct native_variable *variable)
{
    uint64_t number;
    if (names_register(variable->location.operations, &number))
        return !variable->parameter || function->place.name;
    return search->is_optimized_by_clang && variable->parameter &&
           variable->type->kind == TYPE_STRUCT;
}

static void add_variable(const struct search *search, struct native_function *function,
                         Dwarf_Die *die)
{
    struct arena *arena = &search->native->arena;
    struct native_variable variable = {.name = dwarf_diename(die),
                                       .parameter = dwarf_tag(die) == DW_TAG_formal_parameter};
    bool is_artificial = dwarf_hasattr_integrate(die, DW_AT_artificial) && !variable.parameter;
    if (!variable.name || is_artificial || dwarf_hasattr_integrate(die, DW_AT_declaration) ||
        function->variables.count == MAX_VARIABLES)
        return;
    Dwarf_Attribute attribute;
    bool is_fixed = false;
    if (dwarf_attr_integrate(die, DW_AT_location, &attribute)) {
        variable.location = location_at(arena, &attribute, search->address);
        is_fixed = has_one_place(&attribute, variable.location);
    } else if (dwarf_attr_integrate(die, DW_AT_const_value, &attribute)) {
        variable.location = constant_location(arena, &attribute);
    }
    /* A block's entries are for all of it, though a name counts only from its declaration on. */
    uint64_t declared = variable.parameter ? 0 : die_number(die, DW_AT_decl_line, 0);
    uint64_t line = (uint64_t)function->place.source.line;
    if (line && declared > line && (is_fixed || !variable.location.count))
        return;
    variable.type = type_of_die(search->native, search->module, die);
    if (is_fixed && declared && (!line || declared == line))
        variable.doubt = DOUBT_UNSET;
    else if (is_fixed && is_untracked(search, function, &variable))
        variable.doubt = DOUBT_UNTRACKED;
    LIST_ADD(arena, &function->variables, variable);
}

static void add_variables(const struct search *search, struct native_function *function,
                          Dwarf_Die *scope)
{
    static const int tags[] = {DW_TAG_formal_parameter, DW_TAG_variable};
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        EACH_CHILD (child, scope)
            if (dwarf_tag(&child) == tags[i])
                add_variable(search, function, &child);
}

static bool is_call(Dwarf_Die *die)
{
    return dwarf_tag(die) == DW_TAG_call_site || dwarf_tag(die) == DW_TAG_GNU_call_site;
}

/* By the standard's name, or by the one that GCC had before. */
static Dwarf_Attribute *either(Dwarf_Die *die, unsigned name, unsigned older,
                               Dwarf_Attribute *attribute)
{
    return dwarf_attr(die, name, attribute) ?: dwarf_attr(die, older, attribute);
}

static bool find_origin(Dwarf_Die *die, unsigned name, Dwarf_Die *origin)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(either(die, name, DW_AT_abstract_origin, &attribute), origin);
}

static addr_t entry_of(Dwarf_Die *function)
{
    Dwarf_Addr base, start, end;
    return dwarf_entrypc(function, &start) == 0 ||
                   dwarf_ranges(function, 0, &base, &start, &end) > 0
               ? start
               : 0;
}

/* Whether a tail call in it leads to code that we cannot see to its end. */
static bool has_open_tail_call(Dwarf_Die *scope, int depth, int *budget)
{
    Dwarf_Attribute attribute;
    Dwarf_Die callee;
    if (depth == MAX_SCOPE_DEPTH)
        return true;
    EACH_CHILD (child, scope) {
        int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
            has_open_tail_call(&child, depth + 1, budget))
            return true;
        if (is_call(&child) &&
            either(&child, DW_AT_call_tail_call, DW_AT_GNU_tail_call, &attribute) &&
            (--*budget < 0 || !find_origin(&child, DW_AT_call_origin, &callee) ||
             !entry_of(&callee) || has_open_tail_call(&callee, depth + 1, budget)))
            return true;
    }
    return false;
}

static void add_argument(const struct search *search, Dwarf_Die *die)
{
    struct arena *arena = &search->native->arena;
    Dwarf_Attribute attribute;
    Dwarf_Die parameter;
    struct call_argument argument;
    struct expression place =
        location_at(arena, dwarf_attr(die, DW_AT_location, &attribute), search->address);
    if (!place.count && find_origin(die, DW_AT_call_parameter, &parameter))
        argument.key = removed_parameter_key(&parameter);
    else if (place.count != 1 || !names_register(place.operations, &argument.key))
        return;
    argument.value =
        location_at(arena, either(die, DW_AT_call_value, DW_AT_GNU_call_site_value, &attribute),
                    search->address);
    LIST_ADD(arena, &search->site->arguments, argument);
}

static void add_call(const struct search *search, Dwarf_Die *scope)
{
    struct code_site *site = search->site;
    Dwarf_Attribute attribute;
    Dwarf_Addr end;
    Dwarf_Die callee;
    EACH_CHILD (call, scope) {
        if (!is_call(&call) ||
            dwarf_formaddr(either(&call, DW_AT_call_return_pc, DW_AT_low_pc, &attribute), &end) !=
                0 ||
            end != search->address + 1)
            continue;
        if (find_origin(&call, DW_AT_call_origin, &callee)) {
            site->callee = entry_of(&callee);
            site->callee_name = site->callee ? NULL : die_symbol(&callee);
        }
        site->callee_pointer =
            location_at(&search->native->arena,
                        either(&call, DW_AT_call_target, DW_AT_GNU_call_site_target, &attribute),
                        search->address);
        EACH_CHILD (argument, &call)
            add_argument(search, &argument);
    }
}

static void fill_site(const struct search *search, struct scopes *scopes)
{
    struct arena *arena = &search->native->arena;
    struct code_site *site = search->site;
    inlined_function_list places = scope_functions(arena, scopes, search->address);
    LIST_EACH (place, &places)
        LIST_ADD(arena, &site->functions, (struct native_function){.place = *place});
    Dwarf_Die *own = &scopes->dies[1];
    struct native_function *function = &site->functions.items[places.count - 1];
    for (Dwarf_Die *scope = own; scope < scopes->dies + scopes->count; scope++) {
        function -= scope != own && dwarf_tag(scope) == DW_TAG_inlined_subroutine;
        add_variables(search, function, scope);
        add_call(search, scope);
    }
    Dwarf_Attribute attribute;
    int budget = TAIL_CALL_BUDGET;
    site->frame_base =
        location_at(arena, dwarf_attr(own, DW_AT_frame_base, &attribute), search->address);
    site->entry = entry_of(own);
    site->may_jump_again = has_open_tail_call(own, 0, &budget);
    site->in_prologue = places.count == 1 &&
                        innermost_line(scopes->dies, site->entry).line == places.items->source.line;
}

/* It describes calls only in optimized code. */
static bool is_optimized_by_clang(struct scopes *scopes)
{
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr(scopes->dies, DW_AT_producer, &attribute));
    return strstr(producer ?: "", "clang") &&
           either(&scopes->dies[1], DW_AT_call_all_calls, DW_AT_GNU_all_call_sites, &attribute);
}

static const struct code_site *look_up(struct native *native, struct module *module, addr_t address)
{
    address -= module_load(native, module)->image.headers.bias;
    const struct code_site *captured = captured_site(native, module, address);
    if (captured)
        return captured;
    struct code_site *site = ARENA_NEW(&native->arena, struct code_site);
    struct scopes scopes;
    if (!find_scopes(native, module, address, true, &scopes))
        site->lack = has_captured_lines(native, module) ? VARIABLES_LEFT_OUT : NO_DEBUG_INFORMATION;
    else if (scopes.count == 1)
        site->lack = NO_DEBUG_INFORMATION;
    if (site->lack)
        return site;
    if (module->contents->unpacking)
        unpack_locations(module->contents->unpacking);
    fill_site(&(struct search){native, module, address, site, is_optimized_by_clang(&scopes)},
              &scopes);
    return site;
}

const struct code_site *native_site_at(struct native *native, addr_t address)
{
    static const struct code_site nowhere = {.lack = NO_DEBUG_INFORMATION};
    const struct code_site *site = map_get(&native->sites, address);
    struct module *module = site ? NULL : native_module_at(native, address);
    if (module) {
        site = look_up(native, module, address);
        map_put(&native->arena, &native->sites, address, site);
    }
    return site ?: &nowhere;
}
