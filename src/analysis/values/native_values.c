#include "analysis/values/native_values.h"

#include "base/text.h"
#include "java/numbers.h"
#include "java/strings.h"

#include <limits.h>
#include <math.h>

enum {
    LINE_LENGTH = 200, /* past which a summary takes no more members */
    LINE_DEPTH = 3,
    STRING_IN_LINE = 200,
    QUAD_SIZE = 16,
};

#define STRING_TAG "basic_string<char, std::char_traits<char>, std::allocator<char> >"

struct showing {
    struct vm *vm;
    uint32_t elements, budget;
};

static bool is_text(const struct native_type *element)
{
    return element->size == 1 && equals(element->tag, "char");
}

static bool is_aggregate(const struct native_type *type)
{
    return type->kind == TYPE_STRUCT || type->kind == TYPE_ARRAY;
}

/* NULL if not even its first byte can be read. Reading may make the value stale. */
static const char *string_text(struct native_value *value, uint64_t length, uint32_t limit)
{
    struct arena *arena = &value->frame->vm->arena;
    struct text text = {.arena = arena};
    char byte = 1;
    while (text.length < min_u64(length, limit)) {
        struct native_value element = native_element(*value, (int64_t)text.length);
        if (!native_bytes(&element, &byte, 1))
            break;
        value->status = element.status;
        value->reason = element.reason;
        if (!byte)
            break;
        text_add_char(&text, byte);
    }
    if (!text.length && byte)
        return NULL;
    return arena_format(arena, "%s%s", quote_text(arena, text_string(&text), '"'),
                        byte && text.length < length ? "..." : "");
}

static const char *integer_text(struct native_value *value)
{
    struct vm *vm = value->frame->vm;
    const struct native_type *type = value->type;
    uint64_t halves[2], number;
    if (type->size == sizeof halves && !value->bits)
        return native_bytes(value, halves, sizeof halves)
                   ? arena_format(&vm->arena, "0x%016" PRIx64 "%016" PRIx64, halves[1], halves[0])
                   : NULL;
    if (!native_integer(value, &number))
        return NULL;
    if (type->kind == TYPE_BOOLEAN && number <= 1)
        return number ? "true" : "false";
    uint64_t mask = type->size < sizeof mask ? ~(UINT64_MAX << type->size * CHAR_BIT) : UINT64_MAX;
    for (size_t i = 0; type->members && i < type->members->count; i++)
        if (!((type->members->items[i].value ^ number) & mask))
            return type->members->items[i].name;
    if (is_text(type) && number >= ' ' && number <= '~')
        return arena_format(&vm->arena, "%" PRIu64 " %s", number,
                            quote_text(&vm->arena, (char[]){(char)number, 0}, '\''));
    return type->kind == TYPE_SIGNED ? arena_format(&vm->arena, "%" PRId64, (int64_t)number)
                                     : arena_format(&vm->arena, "%" PRIu64, number);
}

/* Both wide formats have a sign and 15 bits of exponent. Only the 80-bit one stores its leading 1.
 */
static const char *wide_float_text(struct native_value *value)
{
    enum { EXTENDED_SIZE = 10, EXPONENT_BITS = 15, EXPONENT_MAX = 0x7fff, EXPONENT_BIAS = 0x3fff };
    bool is_quad = value->type->kind == TYPE_FLOAT;
    size_t size = is_quad ? QUAD_SIZE : EXTENDED_SIZE;
    unsigned __int128 raw = 0, one = 1;
    if (!native_bytes(value, &raw, size))
        return NULL;
    int stored = (int)size * CHAR_BIT - EXPONENT_BITS - 1, point = is_quad ? stored : stored - 1;
    int exponent = (int)(raw >> stored) & EXPONENT_MAX;
    unsigned __int128 fraction = raw & ((one << point) - 1);
    long double real = exponent == EXPONENT_MAX
                           ? (fraction ? NAN : INFINITY)
                           : ldexpl((long double)(fraction | (exponent ? one << point : 0)),
                                    (exponent ?: 1) - EXPONENT_BIAS - point);
    return arena_format(&value->frame->vm->arena, "%.18Lg",
                        raw >> (stored + EXPONENT_BITS) ? -real : real);
}

static const char *float_text(struct native_value *value)
{
    uint64_t size = value->type->size, bits = 0;
    if (size == QUAD_SIZE && !value->bits)
        return wide_float_text(value);
    if ((size != sizeof(float) && size != sizeof(double)) || value->bits)
        return "?";
    return native_bytes(value, &bits, size)
               ? java_primitive_text(&value->frame->vm->arena,
                                     size == sizeof(float) ? JAVA_FLOAT : JAVA_DOUBLE, bits)
               : NULL;
}

static struct shown_value show_alone(struct native_value *value, struct show_limits limits,
                                     unsigned line_depth);

static void add_to_line(struct text *line, struct native_value *whole, struct native_value part,
                        unsigned line_depth)
{
    struct show_limits limits = {.characters = STRING_IN_LINE};
    struct shown_value shown = show_alone(&part, limits, line_depth);
    const char *absent = shown.status == VALUE_UNREADABLE ? "<unreadable>" : "<optimized out>";
    text_format(line, "%s%s%s%s", line->length ? ", " : "", part.name ?: "", part.name ? " = " : "",
                shown.text ?: absent);
    if (shown.status == VALUE_STALE)
        mark_as_late(&whole->status, &whole->reason);
}

static bool find_member(struct native_value whole, const char *name, struct native_value *found)
{
    native_value_list members = {0};
    if (whole.type->kind == TYPE_STRUCT)
        native_members(&whole, &members);
    LIST_EACH (member, &members) {
        if (equals(member->name, name)) {
            *found = *member;
            return true;
        }
    }
    return false;
}

/* Of libstdc++'s std::string. NULL for anything else, and for one that is not whole. */
static const char *library_string_text(struct native_value *value, uint32_t limit)
{
    struct arena *arena = &value->frame->vm->arena;
    struct native_value size, buffer, data = *value;
    uint64_t length;
    char byte;
    if (!equals(value->type->tag, STRING_TAG) || !find_member(*value, "_M_string_length", &size) ||
        !native_integer(&size, &length) || !find_member(*value, "_M_local_buf", &buffer) ||
        buffer.type->kind != TYPE_ARRAY || !is_text(buffer.type->target) ||
        value->type->size < WORD_SIZE || value->bits)
        return NULL;
    /* It begins with a pointer, in a struct that Clang need not describe. */
    struct native_type pointer = {
        .kind = TYPE_POINTER, .size = WORD_SIZE, .target = buffer.type->target};
    data.type = &pointer;
    struct text text = {.arena = arena};
    bool is_late = size.status == VALUE_STALE;
    for (; text.length < min_u64(length, limit); text_add_char(&text, byte)) {
        struct native_value element = native_element(data, (int64_t)text.length);
        if (!native_bytes(&element, &byte, 1))
            return NULL;
        is_late |= element.status == VALUE_STALE;
        if (!byte)
            break;
    }
    if (is_late)
        mark_as_late(&value->status, &value->reason);
    const char *quoted = quote_text(arena, text_string(&text), '"');
    return text.length < length ? arena_format(arena, "%s... (%" PRIu64 " bytes)", quoted, length)
                                : quoted;
}

static const char *aggregate_text(struct native_value *value, uint32_t characters,
                                  unsigned line_depth)
{
    const struct native_type *type = value->type;
    struct arena *arena = &value->frame->vm->arena;
    struct text line = {.arena = arena};
    native_value_list members = {0};
    uint8_t first;
    if (!value->bytes && !native_bytes(value, &first, type->size != 0))
        return NULL;
    bool is_array = type->kind == TYPE_ARRAY;
    const char *string = is_array && is_text(type->target) && type->count != UNKNOWN_COUNT
                             ? string_text(value, type->count, characters)
                             : library_string_text(value, characters);
    if (string)
        return string;
    if (!line_depth || (is_array ? type->count == UNKNOWN_COUNT : !native_members(value, &members)))
        return "{...}";
    uint64_t count = is_array ? type->count : members.count, i = 0;
    for (; i < count && line.length < LINE_LENGTH; i++)
        add_to_line(&line, value, is_array ? native_element(*value, (int64_t)i) : members.items[i],
                    line_depth - 1);
    return arena_format(arena, "{%s%s}", text_string(&line), i < count ? ", ..." : "");
}

static void show_pointer(struct shown_value *shown, struct native_value *value,
                         struct show_limits limits)
{
    struct vm *vm = value->frame->vm;
    const struct native_type *target = value->type->target;
    struct native_symbol symbol;
    uint64_t word;
    if (!native_integer(value, &word))
        return;
    shown->text = word ? arena_format(&vm->arena, ADDR_FORMAT, word) : "NULL";
    shown->status = value->status;
    if (!word)
        return;
    if (jni_type_of(value->type)) {
        uint64_t late_reads = target_facts(vm->target)->late_reads;
        show_jni_value(shown, value, word, limits);
        shown->object = value->status == VALUE_STALE ? 0 : shown->object;
        /* An id or a JNIEnv means the same for as long as it means anything. */
        if (target_facts(vm->target)->late_reads != late_reads &&
            jni_type_of(value->type) == JNI_OBJECT) {
            mark_as_late(&value->status, &value->reason);
            shown->object = 0;
        }
    } else if (!target_mapping_at(vm->target, word)) {
        shown->detail = "not mapped";
    } else if (is_text(target)) {
        const char *string = string_text(value, UINT64_MAX, limits.characters);
        shown->text = string ? arena_format(&vm->arena, "%s %s", shown->text, string) : shown->text;
    } else if (target->kind == TYPE_FUNCTION) {
        if (native_symbol_at(vm->native, word, &symbol) && symbol.range.start == word)
            shown->detail = symbol.name;
    } else {
        shown->expandable = target->kind != TYPE_OPAQUE;
    }
}

static const char *why_not_shown(const struct native_value *value)
{
    const struct native_type *type = value->type;
    struct vm *vm = value->frame->vm;
    if (type->kind == TYPE_ARRAY && type->count == UNKNOWN_COUNT)
        return "its length is not known";
    return type->kind == TYPE_STRUCT && !type_members(vm->native, type)
               ? "its members are not known"
               : NULL;
}

static struct shown_value show_alone(struct native_value *value, struct show_limits limits,
                                     unsigned line_depth)
{
    const struct native_type *type = value->type;
    struct shown_value shown = {.name = value->name,
                                .type = type->name,
                                .length = NO_LENGTH,
                                .location = value->location,
                                .slot = NO_SLOT,
                                .parameter = value->parameter};
    if (value->status == VALUE_OPTIMIZED_OUT || value->status == VALUE_UNREADABLE) {
        shown.text = NULL;
    } else if (type->kind == TYPE_POINTER) {
        show_pointer(&shown, value, limits);
    } else if (is_aggregate(type)) {
        shown.text = aggregate_text(value, limits.characters, line_depth);
        shown.detail = why_not_shown(value);
        shown.expandable = shown.text && !shown.detail;
        shown.array = shown.expandable && type->kind == TYPE_ARRAY;
        shown.length = shown.array ? (int64_t)type->count : NO_LENGTH;
    } else if (type->kind == TYPE_FLOAT || type->kind == TYPE_EXTENDED) {
        shown.text = float_text(value);
    } else {
        shown.text =
            type->kind == TYPE_OPAQUE || type->kind == TYPE_FUNCTION ? "?" : integer_text(value);
    }
    if (shown.text && equals(shown.text, "?"))
        shown.detail = "its type is not understood";
    shown.status = value->status;
    shown.detail = shown.detail ?: value->reason;
    shown.is_native = true;
    return shown;
}

static struct shown_value show(struct showing *showing, struct native_value value,
                               struct show_limits limits);

static void expand(struct showing *showing, struct shown_value *shown, struct native_value value,
                   struct show_limits limits)
{
    struct arena *arena = &showing->vm->arena;
    native_value_list parts = {0};
    uint64_t count = 0;
    if (value.type->kind == TYPE_POINTER) {
        value = native_element(value, 0);
        if (value.type->kind != TYPE_STRUCT || !native_members(&value, &parts)) {
            value.name = "*";
            LIST_ADD(arena, &parts, value);
        }
    } else if (value.type->kind == TYPE_STRUCT) {
        native_members(&value, &parts);
    } else {
        count = value.type->count - min_u64(limits.first_element, value.type->count);
        while (parts.count < min_u64(count, min_u64(showing->elements, showing->budget)))
            LIST_ADD(arena, &parts,
                     native_element(value, (int64_t)(limits.first_element + parts.count)));
    }
    shown->member_count = (uint32_t)min_u64(parts.count, showing->budget);
    showing->budget -= shown->member_count;
    shown->expanded = true;
    shown->truncated = shown->member_count < max_u64(count, parts.count);
    shown->members = ARENA_ARRAY(arena, struct shown_value, shown->member_count);
    limits = (struct show_limits){limits.depth - 1, 0, limits.elements, USUAL_CHARACTERS,
                                  .view = limits.view};
    for (uint32_t i = 0; parts.items && i < shown->member_count; i++)
        shown->members[i] = show(showing, parts.items[i], limits);
}

static struct shown_value show(struct showing *showing, struct native_value value,
                               struct show_limits limits)
{
    const struct native_value *kept = arena_copy(&showing->vm->arena, &value, sizeof value);
    struct shown_value shown = show_alone(&value, limits, LINE_DEPTH);
    shown.native = shown.expandable ? kept : NULL;
    if (shown.expandable && limits.depth)
        expand(showing, &shown, *kept, limits);
    return shown;
}

struct shown_value show_native_value(struct native_value value, struct show_limits limits)
{
    limits.depth = (unsigned)min_u64(limits.depth, MAX_SHOWN_DEPTH);
    return show(&(struct showing){value.frame->vm, limits.elements, MAX_SHOWN_VALUES}, value,
                limits);
}
