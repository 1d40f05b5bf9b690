/* Source lines and inlined functions, from a module's DWARF or from a capture. */
#include "native/dwarf/scopes.h"

/* The inlined ones, and last the function that they are in. None without a line. */
static inlined_function_list look_up(struct native *native, struct module *module, addr_t address)
{
    inlined_function_list functions = {0};
    struct source_line line;
    struct scopes scopes;
    addr_t offset = address - module_load(native, module)->image.headers.bias;
    if (!captured_line(native, module, address, &line))
        return find_scopes(native, module, offset, false, &scopes)
                   ? scope_functions(&native->arena, &scopes, offset)
                   : functions;
    const struct code_site *site = captured_site(native, module, offset);
    for (size_t i = 0; site && i + 1 < site->functions.count; i++)
        LIST_ADD(&native->arena, &functions, site->functions.items[i].place);
    LIST_ADD(&native->arena, &functions, (struct inlined_function){NULL, line});
    return functions;
}

static inlined_function_list functions_at(struct native *native, addr_t address)
{
    inlined_function_list *known = map_get(&native->lines, address);
    if (!known) {
        struct module *module = native_module_at(native, address);
        if (!module)
            return (inlined_function_list){0};
        known = ARENA_NEW(&native->arena, inlined_function_list);
        *known = look_up(native, module, address);
        map_put(&native->arena, &native->lines, address, known);
    }
    return *known;
}

bool native_line_at(struct native *native, addr_t address, struct source_line *line)
{
    inlined_function_list functions = functions_at(native, address);
    const struct source_line *own =
        functions.count ? &functions.items[functions.count - 1].source : NULL;
    if (!own || !own->file || own->line <= 0)
        return false;
    *line = *own;
    return true;
}

inlined_function_list native_inlined_at(struct native *native, addr_t address)
{
    inlined_function_list functions = functions_at(native, address);
    functions.count -= functions.count > 0;
    return functions;
}
