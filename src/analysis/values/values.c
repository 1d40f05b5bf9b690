#include "analysis/values/values.h"

#include "analysis/stack/threads.h"
#include "analysis/values/summaries.h"
#include "base/text.h"
#include "java/descriptor.h"
#include "java/numbers.h"
#include "vm/objects.h"

static const struct cache_key known_summaries;

static const struct {
    enum java_type type;
    const char *name;
} boxes[] = {
    {JAVA_BOOLEAN, "java.lang.Boolean"}, {JAVA_BYTE, "java.lang.Byte"},
    {JAVA_CHAR, "java.lang.Character"},  {JAVA_SHORT, "java.lang.Short"},
    {JAVA_INT, "java.lang.Integer"},     {JAVA_LONG, "java.lang.Long"},
    {JAVA_FLOAT, "java.lang.Float"},     {JAVA_DOUBLE, "java.lang.Double"},
};

static const char string_class[] = "java.lang.String";

static bool is_box(const char *class_name)
{
    for (size_t i = 0; i < COUNT_OF(boxes); i++)
        if (equals(boxes[i].name, class_name))
            return true;
    return false;
}

static const char *box_of(enum java_type type)
{
    for (size_t i = 0; i < COUNT_OF(boxes); i++)
        if (boxes[i].type == type)
            return boxes[i].name;
    return NULL;
}

/* What an object looks like on one line. Many frames refer to the same few, so these are cached. */
struct summary {
    const struct java_class *class;
    const char *text; /* NULL when its content is unreadable */
    const char *detail, *summary;
    int64_t length;
    bool truncated;
};

static struct summary summarize_string(struct vm *vm, struct java_string string)
{
    bool truncated = string.length < string.full_length;
    const char *text = java_string_quote(&vm->arena, string, '"');
    return (struct summary){.text = truncated ? arena_format(&vm->arena, "%s...", text) : text,
                            .length = (int64_t)string.full_length,
                            .truncated = truncated};
}

static struct summary summarize_identity(struct vm *vm, addr_t object,
                                         const struct java_class *class)
{
    struct summary summary = {.class = class, .length = NO_LENGTH};
    if (class->element_type) {
        uint32_t length;
        if (!vm->ops->objects.array_length(vm, object, &length))
            return summary;
        summary.length = length;
    } else if (equals(class->name, "java.lang.Class")) {
        const struct java_class *mirrored = vm->ops->objects.mirrored_class(vm, object);
        summary.detail = mirrored ? arena_format(&vm->arena, "class %s", mirrored->name) : NULL;
    }
    summary.text = arena_format(&vm->arena, "%s@" ADDR_FORMAT, class->name, object);
    return summary;
}

static struct summary summarize(struct vm *vm, addr_t object, struct show_limits limits)
{
    uint32_t characters = limits.characters;
    const struct java_class *class = object_class(vm, object);
    struct summary summary = {.class = class, .length = NO_LENGTH};
    if (!class)
        return summary;

    if (equals(class->name, string_class)) {
        struct java_string string;
        if (object_string(vm, object, min_u64(characters, MAX_SHOWN_CHARACTERS), &string))
            summary = summarize_string(vm, string);
        summary.class = class;
    } else if (is_box(class->name)) {
        struct java_value boxed = object_field(vm, object, "value");
        if (value_is_known(&boxed))
            summary.text = java_primitive_text(&vm->arena, boxed.type, boxed.bits);
    } else if (class_extends(class, "java.lang.Enum")) {
        struct java_value name = inherited_field(vm, object, "java.lang.Enum", "name");
        if (value_is_known(&name) && !name.bits) /* still under construction */
            return summarize_identity(vm, object, class);
        summary.text = object_text(vm, value_reference(name), USUAL_CHARACTERS);
    } else {
        summary = summarize_identity(vm, object, class);
        if (!limits.without_summary && !target_facts(vm->target)->redaction)
            summary.summary = object_summary(vm, object);
    }
    return summary;
}

static struct summary usual_summary(struct vm *vm, addr_t object)
{
    struct summary *summary = map_get(vm_cache(vm, &known_summaries), object);
    if (!summary) {
        summary = ARENA_NEW(&vm->arena, struct summary);
        *summary = summarize(vm, object, (struct show_limits){.characters = USUAL_CHARACTERS});
        map_put(&vm->arena, vm_cache(vm, &known_summaries), object, summary);
    }
    return *summary;
}

static void apply_summary(struct vm *vm, struct shown_value *shown, addr_t object,
                          struct summary summary)
{
    shown->text = summary.text;
    shown->detail = summary.detail;
    shown->summary = summary.summary;
    shown->length = summary.length;
    shown->truncated = summary.truncated;
    if (summary.class) {
        shown->object = object;
        shown->class_name = summary.class->name;
        shown->array = summary.class->element_type != 0;
    }
    if (!summary.text) {
        shown->status = VALUE_UNREADABLE;
        shown->detail = arena_format(&vm->arena, "the object at " ADDR_FORMAT " is %s", object,
                                     target_absence(vm->target));
    }
}

/* An object and the levels below it that have been shown. */
struct visit {
    unsigned depth;
    bool open;
};

struct showing {
    struct vm *vm;
    struct arena *scratch;
    struct map visits;
    uint32_t elements; /* of each array */
    unsigned nesting;  /* of the value being shown */
    uint32_t budget;   /* values that may still be shown */
    bool views;        /* contents take the place of the JDK's fields */
};

static struct shown_value show(struct showing *showing, const char *descriptor,
                               struct java_value value, struct show_limits limits);

/* NULL when the object is not to be expanded again. The caller closes the visit. */
static struct visit *open_visit(struct showing *showing, struct shown_value *shown, uint64_t key,
                                unsigned depth)
{
    struct visit *visit = map_get(&showing->visits, key);
    if (visit && (visit->open || visit->depth >= depth)) {
        shown->repeated = true;
        shown->cycle = visit->open;
        return NULL;
    }
    visit = ARENA_NEW(showing->scratch, struct visit);
    *visit = (struct visit){.depth = depth, .open = true};
    map_put(showing->scratch, &showing->visits, key, visit);
    return visit;
}

/* Makes room for as many of the members as the limits allow, and says how many that is. */
static uint32_t reserve_members(struct showing *showing, struct shown_value *shown, uint64_t wanted)
{
    uint32_t count = showing->nesting < MAX_SHOWN_DEPTH ? min_u64(wanted, showing->budget) : 0;
    if (shown->array)
        count = min_u64(count, showing->elements);
    showing->budget -= count;
    shown->members = ARENA_ARRAY(&showing->vm->arena, struct shown_value, count);
    shown->expanded = true;
    shown->truncated = count < wanted;
    return count;
}

static void add_member(struct showing *showing, struct shown_value *shown, const char *name,
                       const char *descriptor, struct java_value value, unsigned depth)
{
    struct show_limits limits = {.depth = depth, .characters = USUAL_CHARACTERS};
    showing->nesting++;
    struct shown_value member = show(showing, descriptor, value, limits);
    showing->nesting--;
    member.name = name;
    shown->members[shown->member_count++] = member;
}

static void add_elements(struct showing *showing, struct shown_value *shown, uint32_t first,
                         unsigned depth)
{
    struct vm *vm = showing->vm;
    const char *descriptor = descriptor_of_class(&vm->arena, shown->class_name) + 1;
    uint64_t left = shown->length > first ? (uint64_t)shown->length - first : 0;
    uint32_t count = reserve_members(showing, shown, left);
    for (uint32_t i = 0; i < count; i++)
        add_member(showing, shown, NULL, descriptor,
                   vm->ops->objects.array_element(vm, shown->object, first + i), depth);
}

/* An exception may have all that it says in its class's fields, as a NoSuchFileException does. */
static bool adds_to_contents(struct vm *vm, const struct shown_value *shown,
                             const struct java_field *field)
{
    const struct shown_contents *contents = shown->contents;
    if (!is_jdk_class(field->holder->name))
        return true;
    if (contents->kind && !equals(field->name, "defaults")) /* of Properties */
        return false;
    struct java_value value = vm->ops->objects.field_value(vm, shown->object, field);
    addr_t object = value_reference(value);
    if (equals(field->holder->name, "java.lang.Throwable"))
        return equals(field->name, "suppressedExceptions") && collection_size(vm, object) > 0;
    if (value.type != JAVA_REFERENCE)
        return !equals(field->name, "extendedMessageState");
    return object && (contents->kind || object != contents->values->object);
}

static void add_fields(struct showing *showing, struct shown_value *shown, unsigned depth)
{
    struct vm *vm = showing->vm;
    field_pointer_list fields = {0};
    if (!instance_fields(vm, showing->scratch, object_class(vm, shown->object), &fields)) {
        shown->detail = arena_format(&vm->arena, "the fields of %s are %s", shown->text,
                                     target_absence(vm->target));
        shown->status = VALUE_UNREADABLE;
        shown->text = NULL;
        return;
    }
    size_t kept = 0;
    LIST_EACH (field, &fields)
        if (!shown->contents || adds_to_contents(vm, shown, *field))
            fields.items[kept++] = *field;
    uint32_t count = reserve_members(showing, shown, kept);
    for (uint32_t i = 0; i < count && fields.items; i++) {
        const struct java_field *field = fields.items[i];
        add_member(showing, shown, field->name, field->descriptor,
                   vm->ops->objects.field_value(vm, shown->object, field), depth);
    }
}

struct page {
    struct arena *arena;
    table_entry_list entries;
    uint64_t skip, room;
};

static bool add_to_page(void *context, struct table_entry entry)
{
    struct page *page = context;
    if (page->skip)
        return page->skip--;
    if (page->entries.count == page->room)
        return false;
    LIST_ADD(page->arena, &page->entries, entry);
    return true;
}

/* False if a capture has left it out. */
static bool show_content(struct showing *showing, struct shown_value *shown, addr_t object,
                         unsigned depth)
{
    showing->nesting++;
    *shown = show(showing, NULL, live_reference(object),
                  (struct show_limits){.depth = depth, .characters = USUAL_CHARACTERS});
    showing->nesting--;
    return shown->text || !target_facts(showing->vm->target)->sparse;
}

static bool fill_collection(struct showing *showing, struct shown_contents *contents, addr_t object,
                            struct show_limits limits)
{
    struct vm *vm = showing->vm;
    struct page page = {
        showing->scratch, {0}, limits.first_element, min_u64(showing->elements, showing->budget)};
    struct collection_walk walk = {.visit = add_to_page, .context = &page};
    walk_collection(vm, object, &walk);
    int64_t stated = collection_size(vm, object);
    contents->truncated = walk.ended;
    contents->size = walk.ended ? stated : (int64_t)walk.count;
    contents->changing =
        walk.changing ||
        (stated >= 0 && (walk.ended ? (uint64_t)stated <= walk.count : stated != contents->size));
    contents->count = (uint32_t)page.entries.count;
    showing->budget -= contents->count;
    bool is_map = contents->kind == COLLECTION_OF_ENTRIES, whole = !walk.unreadable;
    contents->values = ARENA_ARRAY(&vm->arena, struct shown_value, contents->count);
    contents->keys = is_map ? ARENA_ARRAY(&vm->arena, struct shown_value, contents->count) : NULL;
    for (uint32_t i = 0; i < page.entries.count && whole; i++) {
        struct table_entry entry = page.entries.items[i];
        whole = (!is_map || show_content(showing, &contents->keys[i], entry.key, 0)) &&
                show_content(showing, &contents->values[i], is_map ? entry.value : entry.key,
                             limits.depth - 1);
    }
    return whole;
}

/* A chain of causes is one thing to its reader, so it counts as one level. */
static bool fill_throwable(struct showing *showing, struct shown_contents *contents, addr_t object,
                           unsigned depth)
{
    struct vm *vm = showing->vm;
    struct java_value cause = read_cause(vm, object);
    contents->size = NO_LENGTH;
    contents->count = value_reference(cause) && cause.bits != object && showing->budget;
    showing->budget -= contents->count;
    contents->values = ARENA_NEW(&vm->arena, struct shown_value);
    return value_is_known(&cause) && read_trace(vm, object, &contents->trace) &&
           (!contents->count || show_content(showing, contents->values, cause.bits, depth));
}

static bool has_contents(struct vm *vm, const struct shown_value *shown)
{
    const struct java_class *class = object_class(vm, shown->object);
    return collection_kind(vm, class) || class_extends(class, "java.lang.Throwable");
}

/* Where they cannot be read whole, the fields show what there is. */
static void add_contents(struct showing *showing, struct shown_value *shown,
                         struct show_limits limits)
{
    struct vm *vm = showing->vm;
    struct shown_contents contents = {.kind = collection_kind(vm, object_class(vm, shown->object))};
    if (showing->nesting < MAX_SHOWN_DEPTH &&
        (contents.kind ? fill_collection(showing, &contents, shown->object, limits)
                       : fill_throwable(showing, &contents, shown->object, limits.depth)))
        shown->contents = arena_copy(&vm->arena, &contents, sizeof contents);
}

bool is_simple_class(const char *name)
{
    return equals(name, string_class) || is_box(name);
}

static void expand(struct showing *showing, struct shown_value *shown, struct show_limits limits)
{
    if (!limits.depth || !shown->text || !shown->class_name || is_simple_class(shown->class_name))
        return;
    struct visit *visit = open_visit(showing, shown, shown->object, limits.depth);
    if (!visit)
        return;
    if (showing->views && has_contents(showing->vm, shown))
        add_contents(showing, shown, limits);
    if (shown->array)
        add_elements(showing, shown, limits.first_element, limits.depth - 1);
    else
        add_fields(showing, shown, limits.depth - 1);
    visit->open = false;
}

/* It has no address to ask about later, so its members are shown whatever the depth. */
static void show_scalar_replaced(struct showing *showing, struct shown_value *shown,
                                 const struct virtual_object *object, unsigned depth)
{
    shown->status = VALUE_OPTIMIZED_OUT;
    shown->scalar_replaced = true;
    shown->class_name = object->class ? object->class->name : NULL;
    shown->array = object->class && object->class->element_type;
    if (shown->array)
        shown->length = (int64_t)object->members.count;
    /* No object is at an odd address, so the key is not one of theirs. */
    struct visit *visit = open_visit(showing, shown, (uintptr_t)object | 1, depth);
    if (!visit)
        return;
    uint32_t count = reserve_members(showing, shown, object->members.count);
    for (uint32_t i = 0; i < count; i++) {
        const struct java_field *field = object->members.items[i].field;
        add_member(showing, shown, field ? field->name : NULL, field ? field->descriptor : NULL,
                   object->members.items[i].value, depth ? depth - 1 : 0);
    }
    visit->open = false;
}

static void show_virtual(struct showing *showing, struct shown_value *shown,
                         const struct virtual_object *object, struct show_limits limits)
{
    struct vm *vm = showing->vm;
    if (object->kind == VIRTUAL_SCALAR_REPLACED) {
        show_scalar_replaced(showing, shown, object, limits.depth);
    } else if (object->kind == VIRTUAL_BOX) {
        shown->class_name = box_of(object->boxed.type);
        if (value_is_known(&object->boxed))
            shown->text = java_primitive_text(&vm->arena, object->boxed.type, object->boxed.bits);
        else
            shown->status = object->boxed.status;
    } else {
        struct java_string string =
            java_string_from_modified_utf8(showing->scratch, object->literal, object->literal_size);
        string.length = min_u64(string.length, limits.characters);
        apply_summary(vm, shown, 0, summarize_string(vm, string));
        shown->class_name = string_class;
    }
}

static const char *why_no_value(struct vm *vm, struct java_value value)
{
    const struct target_facts *facts = target_facts(vm->target);
    bool left_out = facts->redaction || (facts->sparse && !value.reason);
    return value.status == VALUE_UNREADABLE && left_out ? target_absence(vm->target) : value.reason;
}

static struct shown_value without_text(struct vm *vm, const char *descriptor,
                                       struct java_value value)
{
    const char *type = descriptor ? descriptor_class_name(&vm->arena, descriptor)
                                  : java_primitive_name(value.type);
    return (struct shown_value){.type = type,
                                .detail = why_no_value(vm, value),
                                .status = value.status,
                                .length = NO_LENGTH,
                                .location = value.location,
                                .slot = NO_SLOT};
}

static struct shown_value show(struct showing *showing, const char *descriptor,
                               struct java_value value, struct show_limits limits)
{
    struct vm *vm = showing->vm;
    struct shown_value shown = without_text(vm, descriptor, value);
    if (value.virtual_object &&
        (value_is_known(&value) || value.virtual_object->kind == VIRTUAL_SCALAR_REPLACED)) {
        show_virtual(showing, &shown, value.virtual_object, limits);
    } else if (!value_is_known(&value) && (value.status != VALUE_STALE || value.virtual_object)) {
        return shown;
    } else if (value.type != JAVA_REFERENCE) {
        shown.text = java_primitive_text(&vm->arena, value.type, value.bits);
    } else if (!value.bits) {
        shown.text = "null";
    } else if (value.status == VALUE_STALE) {
        shown.text = arena_format(&vm->arena, ADDR_FORMAT, value.bits);
    } else {
        apply_summary(vm, &shown, value.bits,
                      limits.characters == USUAL_CHARACTERS ? usual_summary(vm, value.bits)
                                                            : summarize(vm, value.bits, limits));
        expand(showing, &shown, limits);
    }
    return shown;
}

/* A pass of its own, so that the fields are the same as without it. */
static void add_all_contents(struct showing *showing, struct shown_value *shown,
                             struct show_limits limits)
{
    if (!shown->expanded || !limits.depth)
        return;
    if (shown->object && has_contents(showing->vm, shown)) {
        shown->contents = show(showing, NULL, live_reference(shown->object), limits).contents;
        return;
    }
    limits = (struct show_limits){.depth = limits.depth - 1, .characters = USUAL_CHARACTERS};
    for (uint32_t i = 0; i < shown->member_count; i++)
        add_all_contents(showing, &shown->members[i], limits);
}

struct shown_value show_value_within(struct vm *vm, const char *descriptor, struct java_value value,
                                     struct show_limits limits)
{
    SCRATCH_ARENA(scratch);
    struct showing showing = {
        .vm = vm, .scratch = &scratch, .elements = limits.elements, .budget = MAX_SHOWN_VALUES};
    struct showing second = showing;
    showing.views = limits.view == VIEW_CONTENTS;
    second.views = true;
    struct shown_value shown = show(&showing, descriptor, value, limits);
    if (limits.view == VIEW_BOTH)
        add_all_contents(&second, &shown, limits);
    return shown;
}

struct shown_value show_value(struct vm *vm, const char *descriptor, struct java_value value)
{
    struct show_limits limits = {.elements = USUAL_ELEMENTS, .characters = USUAL_CHARACTERS};
    return show_value_within(vm, descriptor, value, limits);
}

struct shown_value show_identity(struct vm *vm, struct java_value value)
{
    const struct java_class *class = object_class(vm, value_reference(value));
    if (!class) {
        struct shown_value shown = show_value(vm, NULL, value);
        /* An object that the compiler removed has no identity, and is shown by what it holds. */
        if (value.virtual_object && vm->withholds_data) {
            shown.member_count = 0;
            shown.text = unless_withheld(vm, shown.text);
        }
        return shown;
    }
    struct shown_value shown = without_text(vm, NULL, value);
    apply_summary(vm, &shown, value.bits, summarize_identity(vm, value.bits, class));
    return shown;
}
