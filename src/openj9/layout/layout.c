#include "openj9/layout/layout.h"

#include "base/text.h"

enum {
    MAX_NAMED_MISSING = 12,
    MAX_TYPE_SIZE = 1 << 20,
    MAX_RECORD_SIZE = 1 << 14, /* of a type whose size we use */
};

static const struct entry {
    enum entry_kind kind;
    bool required;
    size_t position;
    const char *type, *name;
} entries[] = {
#define ENTRY(kind, required, member, type, name)                                                  \
    {kind, required, offsetof(struct j9_layout, member), type, name},
#include "openj9/layout/layout.def"
};

static bool look_up(const struct ddr *ddr, const struct entry *entry,
                    const struct ddr_constant **next_constant, uint64_t *value)
{
    switch (entry->kind) {
    case ENTRY_FIELD:
        return ddr_field(ddr, entry->type, entry->name, value);
    case ENTRY_SIZE:
        return ddr_type_size(ddr, entry->type, value) && *value;
    default:
        *value = (*next_constant)->value;
        return (*next_constant)++->found;
    }
}

static bool is_possible(const struct ddr *ddr, const struct entry *entry, uint64_t value)
{
    uint64_t size;
    switch (entry->kind) {
    case ENTRY_FIELD:
        return ddr_type_size(ddr, entry->type, &size) && value < size && size <= MAX_TYPE_SIZE;
    case ENTRY_SIZE:
        return value <= MAX_RECORD_SIZE;
    case ENTRY_BIT:
        return value <= UINT32_MAX && __builtin_popcountll(value) == 1;
    case ENTRY_BITS:
        return value && value <= UINT32_MAX;
    case ENTRY_NUMBER:
        return value <= UINT8_MAX || value >= (uint64_t)INT8_MIN;
    }
    return false;
}

static bool refuse(const struct entry *entry, uint64_t value, struct error *error)
{
    return fail(error, ERROR_FORMAT, DDR_DAMAGED "%s%s%s%s cannot be %#" PRIx64 DDR_REMEDY,
                entry->kind == ENTRY_SIZE    ? "the size of "
                : entry->kind == ENTRY_FIELD ? "in a type of the size that it gives, the offset of "
                                             : "",
                entry->type, entry->kind == ENTRY_FIELD ? "." : "", entry->name, value);
}

static void name_missing(struct text *text, const struct entry *entry)
{
    bool both = *entry->type && *entry->name;
    text_format(text, "%s%s%s%s", text->length ? ", " : "", entry->type, both ? "." : "",
                entry->name);
}

bool j9_layout_resolve(const struct ddr *ddr, struct j9_layout *layout, struct error *error)
{
    SCRATCH_ARENA(scratch);
    LIST(struct ddr_constant) constants = {0};
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        if (!*entries[i].type)
            LIST_ADD(&scratch, &constants, (struct ddr_constant){.name = entries[i].name});
    ddr_find_constants(ddr, constants.items, constants.count);

    const struct ddr_constant *next_constant = constants.items;
    struct text missing = {.arena = &scratch};
    unsigned missing_count = 0;
    for (const struct entry *entry = entries; entry < entries + COUNT_OF(entries); entry++) {
        uint64_t value;
        if (!look_up(ddr, entry, &next_constant, &value)) {
            value = ABSENT;
            if (entry->required && ++missing_count <= MAX_NAMED_MISSING)
                name_missing(&missing, entry);
        } else if (!is_possible(ddr, entry, value)) {
            return refuse(entry, value, error);
        }
        memcpy((char *)layout + entry->position, &value, sizeof value);
    }
    if (missing_count > MAX_NAMED_MISSING)
        text_format(&missing, " and %u more", missing_count - MAX_NAMED_MISSING);
    return !missing_count ||
           fail(error, ERROR_UNSUPPORTED,
                "this OpenJ9's DDR blob does not describe %s; jvmscope cannot read this release "
                "yet, so please report it with the output of `java -version`",
                text_string(&missing));
}
