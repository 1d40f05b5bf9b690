/*
 * Sites in a capture: a run of words, with the number of types, the types, and then the sites. One
 * function both writes and reads each record, member by member, so its order is the format. A text
 * is 0 for NULL or 1 plus its offset, a type is 0 or 1 plus its index, and a list has its count.
 */
#include "base/text.h"
#include "native/captured.h"
#include "native/module.h"
#include "native/sites.h"

/* Structs that are further from a variable than this, or that come too late, lose their members. */
enum { KEPT_POINTER_DEPTH = 3, KEPT_TYPES = 4096 };

struct numbered_type {
    const struct native_type *type;
    unsigned depth;
};

struct stream {
    struct arena *arena;
    bool reading;
    struct cursor input;
    struct captured_table table;
    struct native_type *read_types;
    uint64_t type_count;

    LIST(uint64_t) output;
    struct text strings;
    struct map numbers; /* of the types and the texts that have been met, by their pointers */
    LIST(struct numbered_type) types;
    unsigned depth; /* of the types that are met now */
};

static uint64_t pass_word(struct stream *stream, uint64_t word)
{
    if (stream->reading)
        return cursor_u64(&stream->input);
    LIST_ADD(stream->arena, &stream->output, word);
    return word;
}

#define PASS(stream, member) ((member) = (__typeof__(member))pass_word((stream), (member)))

/* `absent` stands in for a text that a damaged file lacks. */
static void pass_text(struct stream *stream, const char **text, const char *absent)
{
    uint64_t *known =
        stream->reading || !*text ? NULL : map_get(&stream->numbers, (uintptr_t)*text);
    if (!stream->reading && *text && !known) {
        known = ARENA_NEW(stream->arena, uint64_t);
        *known = 1 + stream->strings.length;
        text_add_bytes(&stream->strings, *text, strlen(*text) + 1);
        map_put(stream->arena, &stream->numbers, (uintptr_t)*text, known);
    }
    uint64_t offset = pass_word(stream, known ? *known : 0) - 1;
    if (stream->reading)
        *text = offset < stream->table.strings_size ? stream->table.strings + offset : absent;
}

static void pass_type(struct stream *stream, const struct native_type **type, bool required)
{
    uint64_t *known =
        stream->reading || !*type ? NULL : map_get(&stream->numbers, (uintptr_t)*type);
    if (!stream->reading && *type && !known) {
        LIST_ADD(stream->arena, &stream->types, (struct numbered_type){*type, stream->depth});
        known = ARENA_NEW(stream->arena, uint64_t);
        *known = stream->types.count;
        map_put(stream->arena, &stream->numbers, (uintptr_t)*type, known);
    }
    uint64_t index = pass_word(stream, known ? *known : 0) - 1;
    if (stream->reading)
        *type = index < stream->type_count ? &stream->read_types[index] : NULL;
    stream->input.failed |= required && !*type;
}

/* Gives room for the items, which are a copy when writing. Each takes at least `words`. */
static void *pass_items(struct stream *stream, const void *items, size_t *count, size_t size,
                        size_t words)
{
    *count = pass_word(stream, *count);
    if (stream->reading && *count > cursor_left(&stream->input) / sizeof(uint64_t) / words) {
        stream->input.failed = true;
        cursor_seek(&stream->input, stream->input.size);
        *count = 0;
    }
    if (!*count)
        return NULL;
    return stream->reading ? arena_alloc(stream->arena, *count * size)
                           : arena_copy(stream->arena, items, *count * size);
}

#define PASS_LIST(stream, list, words)                                                             \
    ((list).items =                                                                                \
         pass_items((stream), (list).items, &(list).count, sizeof *(list).items, (words)))

static void pass_expression(struct stream *stream, struct expression *expression)
{
    Dwarf_Op *operations =
        pass_items(stream, expression->operations, &expression->count, sizeof *operations, 3);
    for (size_t i = 0; i < expression->count; i++) {
        PASS(stream, operations[i].atom);
        PASS(stream, operations[i].number);
        PASS(stream, operations[i].number2);
    }
    expression->operations = operations;
}

static void pass_type_record(struct stream *stream, struct native_type *type)
{
    PASS(stream, type->kind);
    stream->input.failed |= (unsigned)type->kind >= TYPE_KIND_COUNT;
    pass_text(stream, &type->name, "");
    pass_text(stream, &type->tag, "");
    PASS(stream, type->size);
    PASS(stream, type->count);
    stream->depth += type->kind == TYPE_POINTER;
    pass_type(stream, &type->target, type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY);
    if (!pass_word(stream, type->members != NULL))
        return;
    native_member_list members = type->members ? *type->members : (native_member_list){0};
    PASS_LIST(stream, members, 4);
    LIST_EACH (member, &members) {
        pass_text(stream, &member->name, type->kind == TYPE_STRUCT ? NULL : "");
        pass_type(stream, &member->type, type->kind == TYPE_STRUCT);
        PASS(stream, member->value);
        PASS(stream, member->bits);
    }
    type->members = arena_copy(stream->arena, &members, sizeof members);
}

static void pass_function(struct stream *stream, struct native_function *function)
{
    pass_text(stream, &function->place.name, "");
    pass_text(stream, &function->place.source.file, NULL);
    PASS(stream, function->place.source.line);
    PASS_LIST(stream, function->variables, 5);
    LIST_EACH (variable, &function->variables) {
        pass_text(stream, &variable->name, "");
        pass_type(stream, &variable->type, true);
        pass_expression(stream, &variable->location);
        PASS(stream, variable->parameter);
        PASS(stream, variable->doubt);
        stream->input.failed |= (unsigned)variable->doubt >= DOUBT_COUNT;
    }
}

static void pass_site(struct stream *stream, addr_t *address, struct code_site *site)
{
    PASS(stream, *address);
    site->lack = pass_word(stream, site->lack != NULL) ? VARIABLES_LEFT_OUT : NULL;
    PASS_LIST(stream, site->functions, 4);
    stream->input.failed |= !site->functions.count;
    LIST_EACH (function, &site->functions)
        pass_function(stream, function);
    pass_expression(stream, &site->frame_base);
    PASS(stream, site->entry);
    PASS(stream, site->in_prologue);
    PASS(stream, site->may_jump_again);
    PASS(stream, site->callee);
    pass_text(stream, &site->callee_name, NULL);
    pass_expression(stream, &site->callee_pointer);
    PASS_LIST(stream, site->arguments, 2);
    LIST_EACH (argument, &site->arguments) {
        PASS(stream, argument->key);
        pass_expression(stream, &argument->value);
    }
}

static void read_sites(struct native *native, struct module *module)
{
    struct stream stream = {.arena = &native->arena, .reading = true};
    stream.table = target_captured_table(native->target, module->range.start, NOTE_SITES);
    stream.input = cursor_over(stream.table.rows, stream.table.count * sizeof(uint64_t));
    stream.read_types = pass_items(&stream, NULL, &stream.type_count, sizeof *stream.read_types, 7);
    for (size_t i = 0; i < stream.type_count; i++)
        pass_type_record(&stream, &stream.read_types[i]);
    while (cursor_left(&stream.input) && !stream.input.failed) {
        struct code_site *site = ARENA_NEW(stream.arena, struct code_site);
        addr_t address = 0;
        pass_site(&stream, &address, site);
        if (!stream.input.failed)
            map_put(stream.arena, &module->contents->captured_sites, address, site);
    }
}

const struct code_site *captured_site(struct native *native, struct module *module, addr_t address)
{
    struct module_contents *contents = module_load(native, module);
    if (!contents->captured_sites_read)
        read_sites(native, module);
    contents->captured_sites_read = true;
    return map_get(&contents->captured_sites, address);
}

/* It has no functions if it is not worth keeping. */
static struct code_site site_to_keep(struct native *native, struct arena *arena,
                                     const struct wanted_site *wanted)
{
    if (wanted->with_variables)
        return *native_site_at(native, wanted->address);
    struct code_site site = {.lack = VARIABLES_LEFT_OUT};
    inlined_function_list inlined = native_inlined_at(native, wanted->address);
    for (size_t i = 0; inlined.count && i <= inlined.count; i++)
        LIST_ADD(arena, &site.functions, (struct native_function){.place = inlined.items[i]});
    return site;
}

struct captured_table module_site_table(struct native *native, struct module *module,
                                        struct arena *arena, const wanted_site_list *wanted)
{
    struct stream stream = {.arena = arena, .strings = {.arena = arena}};
    text_add_bytes(&stream.strings, "", 1);
    LIST_EACH (each, wanted) {
        if (!range_holds(module->range, each->address))
            continue;
        struct code_site site = site_to_keep(native, arena, each);
        addr_t address = each->address - module_bias(module);
        if (site.functions.count)
            pass_site(&stream, &address, &site);
    }
    __auto_type sites = stream.output;
    if (!sites.count)
        return (struct captured_table){0};
    stream.output = (__typeof__(sites)){0};
    pass_word(&stream, 0);
    for (size_t i = 0; i < stream.types.count; i++) {
        struct numbered_type next = stream.types.items[i];
        struct native_type type = *next.type;
        bool is_near = next.depth <= KEPT_POINTER_DEPTH && stream.types.count < KEPT_TYPES;
        type.members = is_near ? type_members(native, next.type) : NULL;
        stream.depth = next.depth;
        pass_type_record(&stream, &type);
    }
    stream.output.items[0] = stream.types.count;
    LIST_EACH (word, &sites)
        pass_word(&stream, *word);
    return (struct captured_table){false, stream.output.items, stream.output.count,
                                   stream.strings.bytes, stream.strings.length};
}
