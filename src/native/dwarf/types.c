/* DWARF's types, as struct native_type has them. */
#include "base/text.h"
#include "native/dwarf/scopes.h"

#include <dwarf.h>
#include <limits.h>

enum { MAX_TYPE_DEPTH = 64, MAX_MEMBERS = 1 << 16 };

struct typing {
    struct native *native;
    struct module *module;
    int depth;
};

static const struct native_type void_type = {.name = "void", .tag = ""};

static const struct native_type *convert(struct typing *typing, Dwarf_Die *die);

static const struct native_type *inner_type(struct typing *typing, Dwarf_Die *die)
{
    Dwarf_Die inner;
    if (!die_reference(die, DW_AT_type, &inner) || typing->depth == MAX_TYPE_DEPTH)
        return &void_type;
    typing->depth++;
    const struct native_type *type = convert(typing, &inner);
    typing->depth--;
    return type;
}

static enum type_kind base_kind(const struct typing *typing, Dwarf_Die *die, const char *name)
{
    switch (die_number(die, DW_AT_encoding, 0)) {
    case DW_ATE_signed:
    case DW_ATE_signed_char:
        return TYPE_SIGNED;
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF:
        return TYPE_UNSIGNED;
    case DW_ATE_boolean:
        return TYPE_BOOLEAN;
    case DW_ATE_float:
        return target_facts(typing->native->target)->cpu->elf_machine == EM_X86_64 &&
                       dwarf_bytesize(die) > (int)sizeof(double) && !strstr(name, "128")
                   ? TYPE_EXTENDED
                   : TYPE_FLOAT;
    default:
        return TYPE_OPAQUE;
    }
}

/* A length that is an expression or a variable is not known. */
static uint64_t dimension(Dwarf_Die *range)
{
    uint64_t last = die_number(range, DW_AT_upper_bound, UNKNOWN_COUNT);
    return die_number(range, DW_AT_count, last == UNKNOWN_COUNT ? last : last + 1);
}

static struct native_type array_type(struct typing *typing, Dwarf_Die *die)
{
    struct arena *arena = &typing->native->arena;
    uint64_t counts[MAX_TYPE_DEPTH];
    size_t rank = 0;
    EACH_CHILD (child, die)
        if (dwarf_tag(&child) == DW_TAG_subrange_type && rank < COUNT_OF(counts))
            counts[rank++] = dimension(&child);
    struct native_type type = *inner_type(typing, die);
    if (!rank)
        return void_type;
    while (rank--) {
        const struct native_type *element = arena_copy(arena, &type, sizeof type);
        type = (struct native_type){.kind = TYPE_ARRAY, .tag = "", .target = element};
        type.count = counts[rank];
        if (!element->size || __builtin_mul_overflow(type.count, element->size, &type.size) ||
            type.size > INT64_MAX / CHAR_BIT)
            type.count = UNKNOWN_COUNT;
        type.size = type.count == UNKNOWN_COUNT ? 0 : type.size;
        int stem = (int)strcspn(element->name, "[");
        const char *count = type.size ? arena_format(arena, "%" PRIu64, type.count) : "";
        type.name =
            arena_format(arena, "%.*s[%s]%s", stem, element->name, count, element->name + stem);
    }
    return type;
}

static struct native_type pointer_type(struct typing *typing, Dwarf_Die *die, const char *mark)
{
    const struct native_type *target = inner_type(typing, die);
    const char *name = arena_format(&typing->native->arena, "%s%s%s", target->name,
                                    ends_with(target->name, "*") ? "" : " ", mark);
    return (struct native_type){
        .kind = TYPE_POINTER, .name = name, .tag = "", .size = WORD_SIZE, .target = target};
}

/* What it refers to is shown in its place, and so gets its name. */
static struct native_type reference_type(struct typing *typing, Dwarf_Die *die, const char *mark)
{
    struct native_type type = pointer_type(typing, die, mark), referent = *type.target;
    if (referent.kind == TYPE_FUNCTION || referent.kind == TYPE_OPAQUE)
        return type;
    referent.name = type.name;
    type.target = arena_copy(&typing->native->arena, &referent, sizeof referent);
    type.tag = REFERENCE_TAG;
    return type;
}

static struct native_type qualified_type(struct typing *typing, Dwarf_Die *die, const char *word)
{
    struct native_type type = *inner_type(typing, die);
    bool follows = ends_with(type.name, "*");
    if (!starts_with(type.name, word))
        type.name = arena_format(&typing->native->arena, "%s %s", follows ? type.name : word,
                                 follows ? word : type.name);
    return type;
}

static struct native_type enum_type(struct typing *typing, Dwarf_Die *die, struct native_type type)
{
    struct arena *arena = &typing->native->arena;
    native_member_list *values = ARENA_NEW(arena, native_member_list);
    type.kind = inner_type(typing, die)->kind == TYPE_UNSIGNED ? TYPE_UNSIGNED : TYPE_SIGNED;
    EACH_CHILD (child, die)
        if (dwarf_tag(&child) == DW_TAG_enumerator && dwarf_diename(&child) &&
            values->count < MAX_MEMBERS)
            LIST_ADD(arena, values,
                     (struct native_member){.name = dwarf_diename(&child),
                                            .value = die_number(&child, DW_AT_const_value, 0)});
    type.members = values;
    return type;
}

static struct native_type describe(struct typing *typing, Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);
    struct native_type type = {.name = name ?: "(anonymous)",
                               .tag = name ?: "",
                               .size = die_number(die, DW_AT_byte_size, 0)};
    switch (dwarf_tag(die)) {
    case DW_TAG_base_type:
        type.kind = base_kind(typing, die, type.tag);
        return type;
    case DW_TAG_enumeration_type:
        return enum_type(typing, die, type);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        type.kind = TYPE_STRUCT;
        type.module = dwarf_hasattr(die, DW_AT_declaration) ? NULL : typing->module;
        type.die = *die;
        return type;
    case DW_TAG_array_type:
        return array_type(typing, die);
    case DW_TAG_pointer_type:
        return pointer_type(typing, die, "*");
    case DW_TAG_reference_type:
        return reference_type(typing, die, "&");
    case DW_TAG_rvalue_reference_type:
        return reference_type(typing, die, "&&");
    case DW_TAG_subroutine_type:
        return (struct native_type){.kind = TYPE_FUNCTION, .name = "function", .tag = ""};
    case DW_TAG_const_type:
        return qualified_type(typing, die, "const");
    case DW_TAG_volatile_type:
        return qualified_type(typing, die, "volatile");
    case DW_TAG_typedef:
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type:
        type = *inner_type(typing, die);
        type.name = name ?: type.name;
        return type;
    default:
        return type;
    }
}

static const struct native_type *convert(struct typing *typing, Dwarf_Die *die)
{
    struct arena *arena = &typing->native->arena;
    struct map *types = &typing->module->contents->types;
    const struct native_type *known = map_get(types, (uintptr_t)die->addr);
    if (known)
        return known;
    Dwarf_Die defined;
    bool is_elsewhere = die_reference(die, DW_AT_signature, &defined) ||
                        find_definition(typing->native, typing->module, die, &defined);
    struct native_type type = describe(typing, is_elsewhere ? &defined : die);
    known = arena_copy(arena, &type, sizeof type);
    map_put(arena, types, (uintptr_t)die->addr, known);
    return known;
}

const struct native_type *type_of_die(struct native *native, struct module *module, Dwarf_Die *die)
{
    return inner_type(&(struct typing){native, module, 0}, die);
}

/* False for a virtual base, which only a table of the object's places. */
static bool place_member(Dwarf_Die *die, struct native_member *member)
{
    uint64_t offset = die_number(die, DW_AT_data_member_location, UINT64_MAX);
    if (offset == UINT64_MAX && dwarf_hasattr(die, DW_AT_data_member_location))
        return false;
    member->bits = die_number(die, DW_AT_bit_size, 0);
    member->value =
        die_number(die, DW_AT_data_bit_offset, offset == UINT64_MAX ? 0 : offset * CHAR_BIT);
    /* The older form counts from the highest bit of the field's storage. */
    if (dwarf_hasattr(die, DW_AT_bit_offset))
        member->value += die_number(die, DW_AT_byte_size, member->type->size) * CHAR_BIT -
                         die_number(die, DW_AT_bit_offset, 0) - member->bits;
    return true;
}

const native_member_list *type_members(struct native *native, const struct native_type *type)
{
    if (type->members || !type->module || !module_dwarf(native, type->module))
        return type->members;
    native_member_list *members = ARENA_NEW(&native->arena, native_member_list);
    Dwarf_Die die = type->die;
    EACH_CHILD (child, &die) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variant_part) /* a Rust enum, whose fields go by its discriminant */
            return NULL;
        if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
            dwarf_hasattr(&child, DW_AT_declaration) || members->count == MAX_MEMBERS)
            continue;
        struct native_member member = {.name = dwarf_diename(&child),
                                       .type = type_of_die(native, type->module, &child)};
        if (place_member(&child, &member))
            LIST_ADD(&native->arena, members, member);
    }
    return ((struct native_type *)type)->members = members;
}
