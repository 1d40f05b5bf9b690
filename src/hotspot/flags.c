#include "hotspot/flags.h"

#include "base/text.h"

#include <stdlib.h>

enum { MAX_FLAGS = 1 << 14, MAX_ARGUMENTS = 1 << 14, ORIGIN_MASK = 15 };

/* In the order of the enumeration that newer releases use in place of the names. */
static const struct flag_type {
    const char *name;
    uint8_t size;
    enum { FLAG_BOOL, FLAG_SIGNED, FLAG_UNSIGNED, FLAG_DOUBLE, FLAG_STRING } form;
} types[] = {
    {"bool", 1, FLAG_BOOL},        {"int", 4, FLAG_SIGNED},     {"uint", 4, FLAG_UNSIGNED},
    {"intx", 8, FLAG_SIGNED},      {"uintx", 8, FLAG_UNSIGNED}, {"uint64_t", 8, FLAG_UNSIGNED},
    {"size_t", 8, FLAG_UNSIGNED},  {"double", 8, FLAG_DOUBLE},  {"ccstr", 8, FLAG_STRING},
    {"ccstrlist", 8, FLAG_STRING},
};

static const char *const origins[] = {"default",     "command line", "environment",
                                      "config file", "management",   "ergonomic",
                                      "attach",      "internal",     "jimage"};

/*
 * The flags that say how objects and locks are encoded, and the releases that have each. No value
 * can stand in for one that is gone, unless it is known what the VM did before or after.
 */
static const struct setting_flag {
    const char *name;
    int first, last;
    uint64_t before, after;
} settings[] = {
    [COMPRESSED_OOPS] = {"UseCompressedOops", 0, LATEST},
    [COMPRESSED_CLASSES] = {"UseCompressedClassPointers", 0, 26, .after = true},
    [COMPACT_HEADERS] = {"UseCompactObjectHeaders", 24, LATEST, .before = false},
    [OBJECT_ALIGNMENT] = {"ObjectAlignmentInBytes", 0, LATEST},
    [LOCKING_MODE] = {"LockingMode", 21, 25, LOCKS_IN_FRAMES, LOCKS_IN_LOCK_STACK},
    [MONITOR_TABLE] = {"UseObjectMonitorTable", 24, LATEST, .before = false},
    [GENERATIONAL_ZGC] = {"ZGenerational", 21, 23, .before = false, .after = true},
};

struct flag {
    const char *name;
    addr_t record;
};

void flags_index(struct hotspot *hs)
{
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    addr_t record = read_static(&reader, layout->flags);
    uint64_t count = min_u64(read_static(&reader, layout->flag_count), MAX_FLAGS);
    for (uint64_t i = 0; i < count && !reader.failed; i++, record += layout->flag_size.value) {
        addr_t name = read_field(&reader, record, layout->flag_name);
        if (!name)
            continue;
        struct flag *flag = ARENA_NEW(&hs->lasting, struct flag);
        *flag = (struct flag){read_c_string(&reader, &hs->lasting, name), record};
        map_put(&hs->lasting, &hs->flags, hash_text(0, flag->name), flag);
    }
    if (reader.failed)
        hs->layout_problem = "its table of flags cannot be read";
    for (size_t i = 0; i < COUNT_OF(settings) && !hs->layout_problem; i++)
        if (layout->release >= settings[i].first && layout->release <= settings[i].last &&
            !flag_exists(hs, settings[i].name))
            hs->layout_problem =
                arena_format(&hs->lasting, "it lacks the flag %s", settings[i].name);
}

static const struct flag_type *type_of(struct hotspot *hs, const struct flag *flag)
{
    struct reader reader = hotspot_reader(hs);
    uint64_t type = read_field(&reader, flag->record, hs->layout.flag_type);
    if (hs->layout.flag_type.size == WORD_SIZE) {
        const char *name = read_c_string(&reader, &hs->vm.arena, type);
        for (type = 0; type < COUNT_OF(types) && !equals(name, types[type].name);)
            type++;
    }
    return !reader.failed && type < COUNT_OF(types) ? &types[type] : NULL;
}

static bool read_bits(struct hotspot *hs, const struct flag *flag, const struct flag_type *type,
                      uint64_t *bits)
{
    struct reader reader = hotspot_reader(hs);
    addr_t address = read_field(&reader, flag->record, hs->layout.flag_address);
    *bits = type ? read_uint(&reader, address, type->size) : 0;
    return type && !reader.failed;
}

bool flag_exists(struct hotspot *hs, const char *name)
{
    return map_get(&hs->flags, hash_text(0, name));
}

bool read_flag(struct hotspot *hs, const char *name, uint64_t *number)
{
    const struct flag *flag = map_get(&hs->flags, hash_text(0, name));
    *number = 0;
    return flag && read_bits(hs, flag, type_of(hs, flag), number);
}

uint64_t flag_or(struct hotspot *hs, const char *name, uint64_t otherwise)
{
    uint64_t number;
    return read_flag(hs, name, &number) ? number : otherwise;
}

uint64_t read_setting(struct hotspot *hs, struct reader *reader, enum setting setting)
{
    const struct setting_flag *flag = &settings[setting];
    uint64_t number;
    if (!flag_exists(hs, flag->name))
        return hs->layout.release < flag->first ? flag->before : flag->after;
    if (!read_flag(hs, flag->name, &number))
        reader_fail(reader, 0);
    return number;
}

static const char *value_text(struct hotspot *hs, const struct flag *flag)
{
    struct arena *arena = &hs->vm.arena;
    const struct flag_type *type = type_of(hs, flag);
    uint64_t bits;
    if (!read_bits(hs, flag, type, &bits))
        return NULL;
    switch (type->form) {
    case FLAG_BOOL:
        return bits ? "true" : "false";
    case FLAG_SIGNED:
        return arena_format(arena, "%" PRId64, type->size == 4 ? (int32_t)bits : (int64_t)bits);
    case FLAG_UNSIGNED:
        return arena_format(arena, "%" PRIu64, bits);
    case FLAG_DOUBLE: {
        double number;
        memcpy(&number, &bits, sizeof number);
        return arena_format(arena, "%f", number);
    }
    default: {
        struct reader reader = hotspot_reader(hs);
        const char *text = bits ? read_c_string(&reader, arena, bits) : "";
        return reader.failed ? NULL : text;
    }
    }
}

const char *flag_text(struct hotspot *hs, const char *name)
{
    const struct flag *flag = map_get(&hs->flags, hash_text(0, name));
    return (flag ? value_text(hs, flag) : NULL) ?: "";
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct vm_flag *)a)->name, ((const struct vm_flag *)b)->name);
}

void hotspot_flags(struct vm *vm, flag_list *flags)
{
    struct hotspot *hs = hotspot_of(vm);
    for (size_t i = 0; i < hs->flags.capacity; i++) {
        const struct flag *flag = hs->flags.entries[i].value;
        struct reader reader = hotspot_reader(hs);
        /* A release build of JDK 8 or 11 lists its debugging flags too, some with no storage. */
        if (!flag || !read_field(&reader, flag->record, hs->layout.flag_address))
            continue;
        const char *value = value_text(hs, flag);
        uint64_t origin = read_field(&reader, flag->record, hs->layout.flag_bits) & ORIGIN_MASK;
        if (value && !reader.failed)
            LIST_ADD(&vm->arena, flags,
                     (struct vm_flag){flag->name, value,
                                      origin < COUNT_OF(origins) ? origins[origin] : "unknown"});
        else
            warn_partial(vm->warnings, "the flag %s cannot be read", flag->name);
    }
    if (flags->count)
        qsort(flags->items, flags->count, sizeof *flags->items, by_name);
}

const char *hotspot_command_line(struct vm *vm)
{
    struct hotspot *hs = hotspot_of(vm);
    struct reader reader = hotspot_reader(hs);
    struct text line = {.arena = &vm->arena};
    addr_t arguments = read_static(&reader, hs->layout.vm_arguments);
    uint64_t count = min_u64(read_static(&reader, hs->layout.vm_argument_count), MAX_ARGUMENTS);
    for (uint64_t i = 0; i <= count && !reader.failed; i++) {
        addr_t word = i < count ? read_pointer(&reader, word_at(arguments, (int64_t)i))
                                : read_static(&reader, hs->layout.java_command);
        if (word)
            text_format(&line, "%s%s", line.length ? " " : "",
                        read_c_string(&reader, &vm->arena, word));
    }
    return reader.failed || !line.length ? NULL : text_string(&line);
}
