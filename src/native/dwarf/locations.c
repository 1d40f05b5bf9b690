/* Rewrites DWARF's expressions so that they need nothing else from the file. */
#include "native/dwarf/scopes.h"

#include <dwarf.h>

enum { MAX_OPERATIONS = 1024, MAX_CONSTANT_SIZE = 1024, JUMP_SIZE = 3 };

typedef LIST(Dwarf_Op) operation_list;

uint64_t removed_parameter_key(Dwarf_Die *parameter)
{
    return UINT64_C(1) << 63 | dwarf_dieoffset(parameter);
}

static struct expression from_bytes(struct arena *arena, Dwarf_Block block)
{
    operation_list list = {0};
    for (size_t at = 0; at < block.length && block.length <= MAX_CONSTANT_SIZE; at += WORD_SIZE) {
        uint64_t size = min_u64(WORD_SIZE, block.length - at), word = 0;
        memcpy(&word, block.data + at, size);
        LIST_ADD(arena, &list, (Dwarf_Op){.atom = DW_OP_constu, .number = word});
        LIST_ADD(arena, &list, (Dwarf_Op){.atom = DW_OP_stack_value});
        LIST_ADD(arena, &list, (Dwarf_Op){.atom = DW_OP_piece, .number = size});
    }
    return (struct expression){list.items, list.count};
}

struct expression constant_location(struct arena *arena, Dwarf_Attribute *attribute)
{
    Dwarf_Block block;
    Dwarf_Op operations[] = {{.atom = DW_OP_constu}, {.atom = DW_OP_stack_value}};
    if (dwarf_formblock(attribute, &block) == 0)
        return from_bytes(arena, block);
    const char *text = dwarf_formstring(attribute);
    if (text)
        return from_bytes(arena, (Dwarf_Block){strlen(text) + 1, (unsigned char *)text});
    if (dwarf_formudata(attribute, &operations[0].number) != 0)
        return (struct expression){0};
    return (struct expression){arena_copy(arena, operations, sizeof operations),
                               COUNT_OF(operations)};
}

static uint64_t operand_type(Dwarf_Attribute *attribute, const Dwarf_Op *operation)
{
    Dwarf_Die type;
    if (dwarf_getlocation_die(attribute, operation, &type) != 0)
        return UINT64_MAX;
    return stack_type(die_number(&type, DW_AT_encoding, 0), die_number(&type, DW_AT_byte_size, 0));
}

static bool is_typed_register(unsigned atom)
{
    return atom == DW_OP_regval_type || atom == DW_OP_GNU_regval_type;
}

static const Dwarf_Op not_understood = {.atom = DW_OP_hi_user};

/* A caller knows only what a register held. In a list, `inner` has no unit to look a type up in. */
static Dwarf_Op entry_value(Dwarf_Attribute *attribute, const Dwarf_Op *operation)
{
    Dwarf_Attribute inner;
    Dwarf_Op *first;
    size_t count;
    if (dwarf_getlocation_attr(attribute, operation, &inner) != 0 ||
        dwarf_getlocation(&inner, &first, &count) != 0 || count != 1)
        return not_understood;
    if (is_typed_register(first->atom))
        return (Dwarf_Op){OP_ARGUMENT, first->number, operand_type(attribute, first), 0};
    uint64_t number;
    return names_register(first, &number) ? (Dwarf_Op){.atom = OP_ARGUMENT, .number = number}
                                          : not_understood;
}

static Dwarf_Op typed_constant(Dwarf_Attribute *attribute, const Dwarf_Op *operation)
{
    Dwarf_Attribute inner;
    Dwarf_Block block;
    Dwarf_Op constant = {DW_OP_const_type, 0, operand_type(attribute, operation), 0};
    if (dwarf_getlocation_attr(attribute, operation, &inner) != 0 ||
        dwarf_formblock(&inner, &block) != 0 || block.length > WORD_SIZE)
        return not_understood;
    memcpy(&constant.number, block.data, block.length);
    return constant;
}

static Dwarf_Op jump(struct expression all, size_t index)
{
    const Dwarf_Op *from = &all.operations[index];
    uint64_t offset = from->offset + JUMP_SIZE + (uint64_t)(int16_t)from->number;
    size_t to = 0;
    while (to < all.count && all.operations[to].offset < offset)
        to++;
    return (Dwarf_Op){.atom = from->atom == DW_OP_bra ? OP_JUMP_IF : OP_JUMP, .number = to - index};
}

static Dwarf_Op rewrite(Dwarf_Attribute *attribute, struct expression all, size_t index)
{
    const Dwarf_Op *operation = &all.operations[index];
    Dwarf_Op result = {operation->atom, operation->number, operation->number2, 0};
    Dwarf_Attribute inner;
    Dwarf_Block block;
    Dwarf_Die die;
    switch (operation->atom) {
    case DW_OP_addrx:
    case DW_OP_GNU_addr_index:
        result.atom = DW_OP_addr;
        return dwarf_getlocation_attr(attribute, operation, &inner) == 0 &&
                       dwarf_formaddr(&inner, &result.number) == 0
                   ? result
                   : not_understood;
    case DW_OP_implicit_value:
        result = (Dwarf_Op){.atom = DW_OP_implicit_value};
        if (dwarf_getlocation_implicit_value(attribute, operation, &block) != 0 ||
            block.length > WORD_SIZE)
            return not_understood;
        memcpy(&result.number, block.data, block.length);
        return result;
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value:
        return entry_value(attribute, operation);
    case DW_OP_GNU_parameter_ref:
        return dwarf_getlocation_die(attribute, operation, &die) == 0
                   ? (Dwarf_Op){.atom = OP_ARGUMENT, .number = removed_parameter_key(&die)}
                   : not_understood;
    case DW_OP_const_type:
    case DW_OP_GNU_const_type:
        return typed_constant(attribute, operation);
    case DW_OP_regval_type:
    case DW_OP_GNU_regval_type:
        return (Dwarf_Op){DW_OP_regval_type, result.number, operand_type(attribute, operation), 0};
    case DW_OP_deref_type:
    case DW_OP_GNU_deref_type:
        return (Dwarf_Op){DW_OP_deref_type, result.number, operand_type(attribute, operation), 0};
    case DW_OP_convert:
    case DW_OP_GNU_convert:
        return (Dwarf_Op){DW_OP_convert, 0, result.number ? operand_type(attribute, operation) : 0,
                          0};
    case DW_OP_reinterpret:
    case DW_OP_GNU_reinterpret:
        return (Dwarf_Op){DW_OP_reinterpret, 0,
                          result.number ? operand_type(attribute, operation) : 0, 0};
    case DW_OP_bra:
    case DW_OP_skip:
        return jump(all, index);
    case OP_JUMP ... OP_ARGUMENT:
        return not_understood;
    default:
        return result;
    }
}

struct expression location_at(struct arena *arena, Dwarf_Attribute *attribute, addr_t address)
{
    Dwarf_Op *operations;
    size_t count = 0;
    Dwarf_Block block;
    if (!NEEDING_MEMORY(dwarf_getlocation_addr(attribute, address, &operations, &count, 1) == 1) ||
        !count || count > MAX_OPERATIONS)
        return (struct expression){0};
    if (count == 1 && operations->atom == DW_OP_implicit_value &&
        dwarf_getlocation_implicit_value(attribute, operations, &block) == 0)
        return from_bytes(arena, block);
    Dwarf_Op *kept = ARENA_ARRAY(arena, Dwarf_Op, count);
    for (size_t i = 0; i < count; i++)
        kept[i] = rewrite(attribute, (struct expression){operations, count}, i);
    return (struct expression){kept, count};
}
