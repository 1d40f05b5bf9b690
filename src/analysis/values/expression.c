#include "analysis/values/expression.h"

#include "analysis/heap/class_names.h"
#include "analysis/values/native_values.h"
#include "base/nearest.h"
#include "base/text.h"
#include "java/descriptor.h"
#include "vm/absence.h"
#include "vm/objects.h"

#include <errno.h>
#include <stdlib.h>

enum { NAMES_IN_MESSAGE = 20 };

struct evaluation {
    struct vm *vm;
    struct error *error;
    const char *expression;
    const char *next; /* what is left of it */
    struct typed_value current;
    struct expression_scope scope;
};

static size_t name_length(const char *text)
{
    size_t length = strcspn(text, ".[] \t");
    const char *arrow = memmem(text, length, "->", 2);
    return arrow ? (size_t)(arrow - text) : length;
}

/* Of the "." or "->" that starts the text, or 0. */
static size_t selector_length(const char *text)
{
    return *text == '.' ? 1 : starts_with(text, "->") ? 2 : 0;
}

/* The part that has been evaluated, for messages. */
static const char *so_far(const struct evaluation *at)
{
    return arena_substring(&at->vm->arena, at->expression, (size_t)(at->next - at->expression));
}

/* The length of the ".field" or "[index]" that starts the text, or 0. */
static size_t step_length(const char *text)
{
    size_t selector = selector_length(text);
    if (selector)
        return name_length(text + selector) ? selector + name_length(text + selector) : 0;
    if (text[0] != '[')
        return 0;
    if (text[1] == '"') {
        size_t end = 2;
        while (text[end] && text[end] != '"')
            end += text[end] == '\\' && text[end + 1] ? 2 : 1;
        return text[end] && text[end + 1] == ']' ? end + 2 : 0;
    }
    size_t sign = text[1] == '-', digits = strspn(text + 1 + sign, "0123456789");
    return digits && text[1 + sign + digits] == ']' ? sign + digits + 2 : 0;
}

/* The "0x..." of an address root, or NULL. */
static const char *address_in(const char *expression)
{
    const char *at_sign = memchr(expression, '@', strcspn(expression, "\""));
    const char *start = at_sign ? at_sign + 1 : expression;
    return strncasecmp(start, "0x", 2) == 0 ? start : NULL;
}

static bool check_syntax(const char *expression, struct error *error)
{
    const char *address = address_in(expression);
    const char *next = address ? address + 2 : expression;
    size_t root = address ? strspn(next, "0123456789abcdefABCDEF") : name_length(next);
    for (next += root; root && step_length(next);)
        next += step_length(next);
    return (root && !*next) ||
           fail(error, ERROR_USAGE,
                "'%.200s' is malformed at character %zu; write 0xADDRESS, pkg.Class.staticField "
                "or a local's name, then any .field and [index]",
                expression, (size_t)(next - expression) + 1);
}

static void list_name(struct text *names, size_t *count, struct nearest *nearest, const char *name)
{
    nearest_consider(nearest, name);
    if (*count <= NAMES_IN_MESSAGE)
        text_format(names, "%s%.60s", *count ? ", " : "", *count < NAMES_IN_MESSAGE ? name : "...");
    ++*count;
}

static bool no_such_field(struct evaluation *at, const struct java_class *class, const char *name,
                          unsigned wanted)
{
    struct text names = {.arena = &at->vm->arena};
    size_t count = 0;
    field_pointer_list fields = {0};
    bool read = wanted ? vm_fields(at->vm, class) != NULL
                       : instance_fields(at->vm, &at->vm->arena, class, &fields);
    if (!read)
        return fail(at->error, ERROR_UNREADABLE, "the fields of %s are %s; %s", class->name,
                    target_absence(at->vm->target), target_remedy_for_absence(at->vm->target));
    struct nearest nearest = {.wanted = name};
    LIST_EACH (field, &fields)
        list_name(&names, &count, &nearest, (*field)->name);
    if (wanted)
        LIST_EACH (field, vm_fields(at->vm, class))
            if (field->access & wanted)
                list_name(&names, &count, &nearest, field->name);
    const char *kind = wanted ? "static field" : "field";
    const char *choice = count ? text_string(&names) : "none";
    if (!*name)
        return fail(at->error, ERROR_NOT_FOUND, "%s is a class; add one of its static fields: %s",
                    class->name, choice);
    return fail(at->error, ERROR_NOT_FOUND, "%s has no %s '%.200s'%s; its %ss are: %s", class->name,
                kind, name, nearest.remark, kind, choice);
}

static bool start_at_address(struct evaluation *at, const char *digits)
{
    struct vm *vm = at->vm;
    char *end;
    errno = 0;
    addr_t address = strtoull(digits, &end, 16);
    if (errno)
        return fail(at->error, ERROR_USAGE, "the address is too long; give at most 64 bits");
    at->next = end;
    at->current.value = live_reference(address);
    if (vm->ops->objects.in_heap(vm, address) && object_class(vm, address))
        return true;
    if (object_is_absent(vm, address))
        return true; /* and it will show as unreadable */
    struct jni_handle handle = find_jni_handle(
        vm, address, NULL, at->scope.threads ? at->scope.threads(at->scope.context) : NULL);
    at->current.value = handle.reference.object;
    if (handle.reference.kind && !handle.reference.deleted)
        return true;
    if (handle.reference.kind)
        return fail(at->error, ERROR_NOT_FOUND, ADDR_FORMAT " is a JNI %s, which has no object",
                    address, jni_handle_name(vm, &handle));
    return fail(at->error, ERROR_NOT_FOUND,
                "no Java object starts at " ADDR_FORMAT "; `jvmscope whatis` says what is there",
                address);
}

static bool start_at_local(struct evaluation *at, const local_list *locals)
{
    size_t length = name_length(at->next);
    LIST_EACH (local, locals) {
        if (strlen(local->name) == length && strncmp(local->name, at->next, length) == 0) {
            at->current =
                (struct typed_value){.descriptor = local->descriptor, .value = local->value};
            at->next += length;
            return true;
        }
    }
    return false;
}

/* What follows the class's name in the text, where a nested class may be after a dot; or NULL. */
static const char *after_class(const char *name, const char *text)
{
    for (; *name; name++, text++)
        if (*text != *name && !(*name == '$' && *text == '.'))
            return NULL;
    return *text == '.' || !*text ? text : NULL;
}

static const char *name_after(struct vm *vm, const char *rest)
{
    rest += selector_length(rest);
    return arena_substring(&vm->arena, rest, name_length(rest));
}

/* Any dot may be the one that ends the class's name, and the longest reading says most. */
static struct nearest nearest_class_at_start(struct vm *vm, const char *expression)
{
    char *start = arena_format(&vm->arena, "%.*s", LONGEST_NEAR_NAME, expression);
    struct nearest nearest = {0};
    for (char *dot; !*nearest.name && (dot = strrchr(start, '.'));) {
        *dot = '\0';
        nearest = nearest_class(vm, start);
    }
    return nearest;
}

static bool no_such_root(struct evaluation *at, const local_list *locals)
{
    struct nearest class = nearest_class_at_start(at->vm, at->expression);
    if (!locals)
        return fail(at->error, ERROR_NOT_FOUND,
                    "'%.200s' starts with no loaded class%s; give the class with its package, or "
                    "add --thread and --frame for a local",
                    at->expression, class.remark);
    struct nearest nearest = {.wanted =
                                  arena_substring(&at->vm->arena, at->next, name_length(at->next))};
    struct text names = {.arena = &at->vm->arena};
    size_t count = 0;
    LIST_EACH (local, locals)
        list_name(&names, &count, &nearest, local->name);
    const struct native_frame *native = at->scope.native;
    for (size_t i = 0; native && i < native->site->functions.count; i++)
        LIST_EACH (variable, &native->variables[i])
            list_name(&names, &count, &nearest, variable->name);
    const char *none = native && native->site->lack
                           ? arena_format(&at->vm->arena, "not known (%s)", native->site->lack)
                           : "none";
    return fail(at->error, ERROR_NOT_FOUND,
                "'%.200s' starts with no local and no loaded class%s; the frame's locals are: %s",
                at->expression, *nearest.name ? nearest.remark : class.remark,
                count ? text_string(&names) : none);
}

static bool start_at_static(struct evaluation *at, const local_list *locals)
{
    struct vm *vm = at->vm;
    const struct java_class *chosen = NULL, *longest = NULL;
    const struct java_field *field = NULL;
    LIST_EACH (class, vm_classes(vm)) {
        const char *rest = after_class((*class)->name, at->next);
        if (!rest)
            continue;
        if (!longest || strlen((*class)->name) > strlen(longest->name))
            longest = *class;
        const struct java_field *found = class_field(vm, *class, name_after(vm, rest));
        if (!found || !(found->access & ACCESS_STATIC))
            continue;
        if (chosen && equals(chosen->name, (*class)->name))
            warn(vm->warnings, "several class loaders have a class %s; this is the first one's",
                 chosen->name);
        /* As in Java, a field hides a nested class of the same name. */
        if (!chosen || strlen((*class)->name) < strlen(chosen->name)) {
            chosen = *class;
            field = found;
        }
    }
    if (!field && longest)
        return no_such_field(at, longest, name_after(vm, at->next + strlen(longest->name)),
                             ACCESS_STATIC);
    if (!field)
        return no_such_root(at, locals);
    at->next += strlen(chosen->name) + 1 + strlen(field->name);
    at->current = (struct typed_value){.descriptor = field->descriptor,
                                       .value = vm->ops->objects.field_value(vm, 0, field)};
    return true;
}

static const struct virtual_object *scalar_replaced(const struct java_value *value)
{
    const struct virtual_object *object = value->virtual_object;
    return object && object->kind == VIRTUAL_SCALAR_REPLACED && object->class ? object : NULL;
}

static bool step_in_array(struct evaluation *at, const struct java_class *class)
{
    struct vm *vm = at->vm;
    addr_t array = at->current.value.bits;
    const struct virtual_object *replaced = scalar_replaced(&at->current.value);
    uint32_t length = replaced ? replaced->members.count : 0;
    if (!replaced && !vm->ops->objects.array_length(vm, array, &length)) {
        at->current = (struct typed_value){.value = {JAVA_REFERENCE, .status = VALUE_UNREADABLE}};
        return true;
    }
    if (selector_length(at->next)) {
        if (!equals(name_after(vm, at->next), "length"))
            return fail(at->error, ERROR_NOT_FOUND, "%s is an array; use [index] or .length",
                        so_far(at));
        at->current = (struct typed_value){"I", .value = {JAVA_INT, VALUE_LIVE, .bits = length}};
        return true;
    }
    if (at->next[1] == '"')
        return fail(at->error, ERROR_NOT_FOUND, "%s is no map; give an index from 0", so_far(at));
    long long index = strtoll(at->next + 1, NULL, 10);
    if (index < 0 || index >= length)
        return fail(at->error, ERROR_NOT_FOUND,
                    "index %lld is out of bounds; %s has length %" PRIu32, index, so_far(at),
                    length);
    at->current.descriptor = descriptor_of_class(&vm->arena, class->name) + 1;
    at->current.value = replaced ? replaced->members.items[index].value
                                 : vm->ops->objects.array_element(vm, array, (uint32_t)index);
    return true;
}

struct lookup {
    struct vm *vm;
    const char *key; /* as it was written; NULL for an index */
    uint64_t index;
    addr_t found;
    bool lacks_a_key;
};

/* A key is known by its text. That of an enum or a char may be in a string's quotes. */
static bool is_not_wanted(void *context, struct table_entry entry)
{
    struct lookup *lookup = context;
    lookup->found = lookup->key ? entry.value : entry.key;
    if (!lookup->key)
        return lookup->index--;
    size_t length = strlen(lookup->key);
    struct show_limits limits = {.characters = (uint32_t)length, .without_summary = true};
    struct shown_value key = show_value_within(lookup->vm, NULL, live_reference(entry.key), limits);
    lookup->lacks_a_key |= !key.text;
    if (!key.text || equals(key.text, lookup->key))
        return !key.text;
    bool is_char = *key.text == '\'',
         is_enum = class_extends(object_class(lookup->vm, entry.key), "java.lang.Enum");
    return !(*lookup->key == '"' && (is_char || is_enum) &&
             strlen(key.text) == length - 2 * is_enum &&
             strncmp(key.text + is_char, lookup->key + 1, length - 2) == 0);
}

static bool step_in_collection(struct evaluation *at, enum collection_kind kind)
{
    struct vm *vm = at->vm;
    const char *key = arena_substring(&vm->arena, at->next + 1, step_length(at->next) - 2);
    bool is_map = kind == COLLECTION_OF_ENTRIES;
    if (!is_map && (*key == '"' || *key == '-'))
        return fail(at->error, ERROR_NOT_FOUND, "%s is no map; give an index from 0", so_far(at));
    struct lookup lookup = {vm, is_map ? key : NULL, .index = strtoull(key, NULL, 10)};
    struct collection_walk walk = {.visit = is_not_wanted, .context = &lookup};
    walk_collection(vm, at->current.value.bits, &walk);
    if (walk.unknown)
        return fail(at->error, ERROR_NOT_FOUND,
                    "%s wraps a collection whose layout is not known; use .field", so_far(at));
    walk.unreadable |= lookup.lacks_a_key && !walk.ended;
    at->current = (struct typed_value){.value = live_reference(lookup.found)};
    if (walk.unreadable && !(is_map && walk.ended && lookup.found))
        at->current.value = (struct java_value){JAVA_REFERENCE, VALUE_UNREADABLE,
                                                .reason = "the collection cannot be read whole"};
    else if (!walk.ended)
        return fail(at->error, ERROR_NOT_FOUND, "%s has no %s %.200s among its %" PRIu64 "%s",
                    so_far(at), is_map ? "key" : "index", key, walk.count,
                    walk.changing ? ", but it was being changed" : "");
    return true;
}

static bool step_in_object(struct evaluation *at, const struct java_class *class)
{
    struct vm *vm = at->vm;
    if (*at->next == '[' && collection_kind(vm, class) && !scalar_replaced(&at->current.value))
        return step_in_collection(at, collection_kind(vm, class));
    if (*at->next == '[')
        return fail(at->error, ERROR_NOT_FOUND, "%s is a %s, not an array; use .field", so_far(at),
                    class->name);
    const char *name = name_after(vm, at->next);
    const struct java_field *field = class_field(vm, class, name);
    if (!field)
        return no_such_field(at, class, name, 0);

    const struct virtual_object *replaced = scalar_replaced(&at->current.value);
    struct java_value value = {java_type_of(field->descriptor), VALUE_OPTIMIZED_OUT, .bits = 0};
    if (!replaced || (field->access & ACCESS_STATIC))
        value = vm->ops->objects.field_value(vm, at->current.value.bits, field);
    else
        LIST_EACH (member, &replaced->members)
            if (member->field && member->field->holder == field->holder &&
                equals(member->field->name, name))
                value = member->value;
    at->current = (struct typed_value){field->descriptor, .value = value};
    return true;
}

/* Ends the path at a value that cannot be followed. */
static void give_up(struct evaluation *at)
{
    const struct java_value *value = &at->current.value;
    const char *why = "unreadable";
    enum value_status status = VALUE_OPTIMIZED_OUT;
    if (value->status == VALUE_STALE)
        why = "a stale reference, which is not safe to follow";
    else if (value->status == VALUE_OPTIMIZED_OUT)
        why = "optimized out";
    else if (value->virtual_object)
        why = "known by its value alone, and has no address";
    else
        status = VALUE_UNREADABLE;
    const char *reason = arena_format(&at->vm->arena, "%s is %s", so_far(at), why);
    at->current = (struct typed_value){.value = {JAVA_REFERENCE, status, .reason = reason}};
    at->next += strlen(at->next);
}

/* The innermost of that name. */
static bool start_at_native(struct evaluation *at)
{
    const struct native_frame *frame = at->scope.native;
    const char *name = name_after(at->vm, at->next);
    for (size_t i = 0; frame && i < frame->site->functions.count && !at->current.native.type; i++)
        LIST_EACH (variable, &frame->variables[i])
            if (equals(variable->name, name))
                at->current.native = *variable;
    at->next += at->current.native.type ? strlen(name) : 0;
    return at->current.native.type;
}

static bool index_native(struct evaluation *at, int64_t index)
{
    struct native_value *value = &at->current.native;
    const struct native_type *type = value->type;
    if (!type || !type->target || type->target->kind == TYPE_OPAQUE ||
        type->target->kind == TYPE_FUNCTION)
        return fail(at->error, ERROR_NOT_FOUND, "%s is no C array, and no pointer to a value",
                    so_far(at));
    if (type->kind == TYPE_ARRAY && type->count && (index < 0 || (uint64_t)index >= type->count))
        return fail(at->error, ERROR_NOT_FOUND, "index %" PRId64 " is out of bounds; %s is a %s",
                    index, so_far(at), type->name);
    *value = native_element(*value, index);
    return true;
}

static bool select_native(struct evaluation *at)
{
    struct native_value whole = at->current.native;
    native_value_list members = {0};
    if (whole.type->kind == TYPE_POINTER)
        whole = native_element(whole, 0);
    if (whole.type->kind != TYPE_STRUCT || !native_members(&whole, &members))
        return fail(at->error, ERROR_NOT_FOUND, "%s is a %s, of which no members are known",
                    so_far(at), at->current.native.type->name);
    const char *name = name_after(at->vm, at->next);
    struct text names = {.arena = &at->vm->arena};
    size_t count = 0;
    bool found = false;
    struct nearest nearest = {.wanted = name};
    LIST_EACH (member, &members) {
        list_name(&names, &count, &nearest, member->name);
        if (equals(member->name, name)) {
            at->current.native = *member;
            found = true;
        }
    }
    return found ||
           fail(at->error, ERROR_NOT_FOUND, "%s has no member '%.200s'%s; it has: %s",
                whole.type->name, name, nearest.remark, count ? text_string(&names) : "none");
}

/* The path goes on in Java. */
static bool leave_native(struct evaluation *at)
{
    struct native_value value = at->current.native;
    struct jni_handle handle = handle_in(value);
    uint64_t word;
    at->current = (struct typed_value){.value = {JAVA_REFERENCE, .status = VALUE_LIVE}};
    if (!native_integer(&value, &word) || value.status == VALUE_STALE) {
        at->current.value.status = value.status;
        return true;
    }
    if (word && (!handle.reference.kind || handle.reference.deleted))
        return fail(at->error, ERROR_NOT_FOUND, "%s has no object (%s); end the path there",
                    so_far(at), jni_handle_name(at->vm, &handle));
    if (word)
        at->current.value = handle.reference.object;
    return true;
}

static bool step(struct evaluation *at)
{
    if (at->current.native.type && jni_type_of(at->current.native.type) == JNI_OBJECT)
        return leave_native(at);
    if (at->current.native.type) {
        bool good = *at->next == '[' && at->next[1] != '"'
                        ? index_native(at, strtoll(at->next + 1, NULL, 10))
                        : select_native(at);
        at->next += step_length(at->next);
        return good;
    }
    struct java_value from = at->current.value;
    if (from.type != JAVA_REFERENCE)
        return fail(at->error, ERROR_NOT_FOUND,
                    "%s is a primitive, which has no fields or elements; end the path there",
                    so_far(at));
    if (value_is_known(&from) && !from.bits && !from.virtual_object)
        return fail(at->error, ERROR_NOT_FOUND, "%s is null; end the path there", so_far(at));
    const struct java_class *class = scalar_replaced(&from)
                                         ? from.virtual_object->class
                                         : object_class(at->vm, value_reference(from));
    if (!class) {
        give_up(at);
        return true;
    }
    if (!(class->element_type ? step_in_array(at, class) : step_in_object(at, class)))
        return false;
    /* It is read now, but from the object that the parameter referred to on entry. */
    if (from.status == VALUE_ENTRY && at->current.value.status == VALUE_LIVE)
        at->current.value.status = VALUE_ENTRY;
    at->next += step_length(at->next);
    return true;
}

bool evaluate(struct vm *vm, const char *expression, struct expression_scope scope,
              struct typed_value *result, struct error *error)
{
    size_t stars = scope.native ? strspn(expression, "*") : 0;
    expression += stars;
    if (!check_syntax(expression, error))
        return false;
    struct evaluation at = {vm, error, expression, expression, .scope = scope};
    const char *address = address_in(expression);
    bool good = address ? start_at_address(&at, address)
                        : (scope.locals && start_at_local(&at, scope.locals)) ||
                              start_at_native(&at) || start_at_static(&at, scope.locals);
    while (good && *at.next)
        good = step(&at);
    while (good && stars--)
        good = index_native(&at, 0);
    *result = at.current;
    return good;
}
