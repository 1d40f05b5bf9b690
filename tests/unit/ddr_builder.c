#include "ddr_builder.h"

#include "base/list.h"
#include "openj9/layout/layout.h"

static void add_number(struct text *text, uint64_t number, size_t size)
{
    text_add_bytes(text, (const char *)&number, size);
}

static void add_name(struct ddr_builder *builder, const char *name)
{
    add_number(&builder->types, name ? builder->strings.length : UINT32_MAX, sizeof(uint32_t));
    if (name) {
        add_number(&builder->strings, strlen(name), sizeof(uint16_t));
        text_add(&builder->strings, name);
    }
}

static size_t count_members(const struct ddr_member *members)
{
    size_t count = 0;
    while (members && members[count].name)
        count++;
    return count;
}

struct ddr_builder ddr_builder_in(struct arena *arena)
{
    return (struct ddr_builder){.arena = arena, .types.arena = arena, .strings.arena = arena};
}

void ddr_add_type(struct ddr_builder *builder, const char *name, const char *base, uint32_t size,
                  const struct ddr_member *fields, const struct ddr_member *constants)
{
    builder->type_count++;
    add_name(builder, name);
    add_name(builder, base);
    add_number(&builder->types, size, sizeof(uint32_t));
    add_number(&builder->types, count_members(fields), sizeof(uint32_t));
    add_number(&builder->types, count_members(constants), sizeof(uint32_t));
    for (; fields && fields->name; fields++) {
        add_name(builder, fields->name);
        add_name(builder, "UDATA");
        add_number(&builder->types, fields->value, sizeof(uint32_t));
    }
    for (; constants && constants->name; constants++) {
        add_name(builder, constants->name);
        add_number(&builder->types, constants->value, sizeof(uint64_t));
    }
}

struct text ddr_bytes(const struct ddr_builder *builder)
{
    struct text blob = {.arena = builder->arena};
    text_add_bytes(&blob, "\1\0\0\0\1\10\1\0", 8); /* version 1, with 8-byte pointers */
    add_number(&blob, builder->types.length, sizeof(uint32_t));
    add_number(&blob, builder->strings.length, sizeof(uint32_t));
    add_number(&blob, builder->type_count, sizeof(uint32_t));
    text_add_bytes(&blob, text_string(&builder->types), builder->types.length);
    text_add_bytes(&blob, text_string(&builder->strings), builder->strings.length);
    return blob;
}

static const struct {
    enum entry_kind kind;
    const char *type, *name;
} entries[] = {
#define ENTRY(kind, required, member, type, name) {kind, type, name},
#include "openj9/layout/layout.def"
};

static bool is_first_of_type(size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (equals(entries[i].type, entries[index].type))
            return false;
    return true;
}

struct change {
    const char *without;
    const char *type, *name; /* the entry that gets the value, or NULL */
    uint64_t value;
};

static uint64_t changed(const struct change *change, const char *type, const char *name,
                        uint64_t value)
{
    bool chosen = change->type && equals(type, change->type) && equals(name, change->name);
    return chosen ? change->value : value;
}

static struct text build_layout(struct arena *arena, const struct change *change)
{
    struct ddr_builder builder = ddr_builder_in(arena);
    for (size_t first = 0; first < COUNT_OF(entries); first++) {
        const char *type = entries[first].type;
        if (!is_first_of_type(first))
            continue;
        struct ddr_member *members = ARENA_ARRAY(arena, struct ddr_member, COUNT_OF(entries) + 1);
        uint32_t count = 0;
        for (size_t i = first; i < COUNT_OF(entries); i++) {
            const char *name = entries[i].name;
            if (!equals(entries[i].type, type) || !*name || equals(name, change->without))
                continue;
            uint64_t constant = entries[i].kind == ENTRY_BIT ? 1U << count % 32 : count + 1;
            members[count] = (struct ddr_member){
                name, changed(change, type, name, *type ? count * 8 : constant)};
            count++;
        }
        if (*type)
            ddr_add_type(&builder, type, NULL, changed(change, type, "", (count + 1) * 8), members,
                         NULL);
        else
            ddr_add_type(&builder, "Constants", NULL, 0, NULL, members);
    }
    return ddr_bytes(&builder);
}

struct text ddr_of_layout(struct arena *arena, const char *without)
{
    return build_layout(arena, &(struct change){.without = without});
}

struct text ddr_of_layout_with(struct arena *arena, const char *type, const char *name,
                               uint64_t value)
{
    return build_layout(arena, &(struct change){"", type, name, value});
}
