#include "api/api.h"

_Static_assert((int)JVMSCOPE_VALUE_UNREADABLE == (int)VALUE_UNREADABLE, "the order is the same");

static const jvmscope_value *const *wrap_each(jvmscope_session *session,
                                              const struct shown_value *values, uint32_t count)
{
    const jvmscope_value **items = API_ITEMS(session, jvmscope_value, count + 1);
    for (uint32_t i = 0; i < count; i++)
        items[i] = api_value(session, values[i]);
    return items;
}

static const struct jvmscope_contents *wrap_contents(jvmscope_session *session,
                                                     const struct shown_contents *shown)
{
    const jvmscope_value *const *values = wrap_each(session, shown->values, shown->count);
    const struct jvmscope_trace_line **trace =
        API_ITEMS(session, struct jvmscope_trace_line, shown->trace.count);
    for (size_t i = 0; i < shown->trace.count; i++) {
        const struct trace_line *from = &shown->trace.items[i];
        struct jvmscope_trace_line line = {from->class, from->method, from->file, from->line};
        trace[i] = API_KEEP(session, line);
    }
    struct jvmscope_contents contents = {.count = shown->kind ? shown->count : 0,
                                         .keys = shown->kind == COLLECTION_OF_ENTRIES
                                                     ? wrap_each(session, shown->keys, shown->count)
                                                     : NULL,
                                         .values = shown->kind ? values : NULL,
                                         .size = shown->size,
                                         .truncated = shown->truncated,
                                         .changing = shown->changing,
                                         .trace_count = shown->trace.count,
                                         .trace = trace,
                                         .cause = shown->kind ? NULL : values[0]};
    return API_KEEP(session, contents);
}

static jvmscope_value wrap(jvmscope_session *session, const struct shown_value *shown)
{
    jvmscope_value *members = NULL;
    if (shown->member_count)
        members = ARENA_ARRAY(api_arena(session), jvmscope_value, shown->member_count);
    for (uint32_t i = 0; i < shown->member_count; i++)
        members[i] = wrap(session, &shown->members[i]);
    return (jvmscope_value){.session = session,
                            .shown = shown,
                            .members = members,
                            .contents =
                                shown->contents ? wrap_contents(session, shown->contents) : NULL};
}

const jvmscope_value *api_value(jvmscope_session *session, struct shown_value shown)
{
    jvmscope_value value = wrap(session, API_KEEP(session, shown));
    return API_KEEP(session, value);
}

enum jvmscope_value_status jvmscope_value_status(const jvmscope_value *value)
{
    return (enum jvmscope_value_status)value->shown->status;
}

const char *jvmscope_value_status_name(enum jvmscope_value_status status)
{
    static const char *const names[] = {
        [JVMSCOPE_VALUE_LIVE] = "live",
        [JVMSCOPE_VALUE_ENTRY] = "entry",
        [JVMSCOPE_VALUE_STALE] = "stale",
        [JVMSCOPE_VALUE_OPTIMIZED_OUT] = "optimized-out",
        [JVMSCOPE_VALUE_UNREADABLE] = "unreadable",
    };
    return (size_t)status < COUNT_OF(names) ? names[status] : NULL;
}

unsigned jvmscope_value_flags(const jvmscope_value *value)
{
    const struct shown_value *shown = value->shown;
    return (shown->parameter ? JVMSCOPE_VALUE_PARAMETER : 0) |
           (shown->is_native ? JVMSCOPE_VALUE_NATIVE : 0) |
           (shown->native ? JVMSCOPE_VALUE_EXPANDABLE : 0) |
           (shown->array ? JVMSCOPE_VALUE_ARRAY : 0) |
           (shown->expanded ? JVMSCOPE_VALUE_EXPANDED : 0) |
           (shown->truncated ? JVMSCOPE_VALUE_TRUNCATED : 0) |
           (shown->repeated ? JVMSCOPE_VALUE_REPEATED : 0) |
           (shown->cycle ? JVMSCOPE_VALUE_CYCLE : 0) |
           (shown->scalar_replaced ? JVMSCOPE_VALUE_SCALAR_REPLACED : 0) |
           (shown->class_name && is_simple_class(shown->class_name) ? JVMSCOPE_VALUE_SIMPLE : 0);
}

const char *jvmscope_value_name(const jvmscope_value *value)
{
    return value->shown->name;
}

const char *jvmscope_value_type(const jvmscope_value *value)
{
    return value->shown->type;
}

const char *jvmscope_value_class(const jvmscope_value *value)
{
    return value->shown->class_name;
}

const char *jvmscope_value_text(const jvmscope_value *value)
{
    return value->shown->text;
}

const char *jvmscope_value_detail(const jvmscope_value *value)
{
    return value->shown->detail;
}

jvmscope_address jvmscope_value_object(const jvmscope_value *value)
{
    return value->shown->object;
}

int64_t jvmscope_value_length(const jvmscope_value *value)
{
    return value->shown->length;
}

int jvmscope_value_slot(const jvmscope_value *value)
{
    return value->shown->slot;
}

const char *jvmscope_value_location(const jvmscope_value *value)
{
    API_GUARD(value->session, NULL, NULL);
    const struct value_location *location = &value->shown->location;
    const struct cpu *cpu = value->session->vm->cpu;
    switch (location->kind) {
    case LOCATION_MEMORY:
        return arena_format(api_arena(value->session), ADDR_FORMAT, location->address);
    case LOCATION_REGISTER:
        return location->register_number < cpu->register_count
                   ? cpu->register_names[location->register_number]
                   : NULL;
    case LOCATION_CONSTANT:
        return "constant";
    default:
        return NULL;
    }
}

size_t jvmscope_value_member_count(const jvmscope_value *value)
{
    return value->shown->member_count;
}

const jvmscope_value *jvmscope_value_member(const jvmscope_value *value, size_t index)
{
    return index < value->shown->member_count ? &value->members[index] : NULL;
}

const char *jvmscope_value_summary(const jvmscope_value *value)
{
    return value->shown->summary;
}

const struct jvmscope_contents *jvmscope_value_contents(const jvmscope_value *value)
{
    return value->contents;
}
