/* Scopes, the variables in them, and expressions. */
#include "dap/inferior.h"
#include "render/value_words.h"

#include <inttypes.h>

enum { MAX_PAGE = 10000, LISTED_CONTENTS = 1000 };

/* The rows of a response that the client asked for. */
struct page {
    struct server *server;
    json_t *rows;
    size_t start, count;
    size_t seen;
};

static json_t *value_text(const jvmscope_value *value)
{
    OWNED_TEXT line = checked(value_line(value));
    return json_text(line);
}

static bool has_members(const jvmscope_value *value)
{
    const char *text = jvmscope_value_text(value);
    if (!jvmscope_value_object(value) || !text)
        return jvmscope_value_member_count(value) ||
               (jvmscope_value_flags(value) & JVMSCOPE_VALUE_EXPANDABLE);
    if (jvmscope_value_flags(value) & JVMSCOPE_VALUE_ARRAY)
        return jvmscope_value_length(value) > 0;
    return !(jvmscope_value_flags(value) & JVMSCOPE_VALUE_SIMPLE);
}

/* The keys that a variable and an expression's result share. */
static void describe(struct server *server, json_t *object, const jvmscope_value *value,
                     const char *expression)
{
    put_text(object, "type", jvmscope_value_class(value) ?: jvmscope_value_type(value));
    put_address(object, "memoryReference", jvmscope_value_object(value));
    struct handle handle = {.kind = HANDLE_VALUE, .value = value, .expression = (char *)expression};
    put_number(object, "variablesReference", has_members(value) ? add_handle(server, handle) : 0);
    if (has_members(value) && (jvmscope_value_flags(value) & JVMSCOPE_VALUE_ARRAY))
        put_number(object, "indexedVariables", jvmscope_value_length(value));
}

/* NULL when the row is not on the page. Takes over the text. */
static json_t *add_row(struct page *page, const char *name, json_t *text)
{
    if (page->seen++ < page->start || json_array_size(page->rows) == page->count || !text) {
        json_decref(text);
        return NULL;
    }
    json_t *row =
        json_pack("{sososi}", "name", json_text(name), "value", text, "variablesReference", 0);
    json_array_append_new(page->rows, row);
    return row;
}

static void add_value(struct page *page, const char *name, const jvmscope_value *value,
                      const char *expression)
{
    json_t *row = add_row(page, name, value_text(value));
    if (!row)
        return;
    describe(page->server, row, value, expression);
    put_text(row, "evaluateName", expression);
}

/* A field that shares its name with a superclass's has no expression of its own. */
static bool is_ambiguous(const jvmscope_value *object, const char *name)
{
    size_t count = 0;
    const jvmscope_value *field;
    for (size_t i = 0; (field = jvmscope_value_member(object, i)); i++)
        count += strcmp(jvmscope_value_name(field) ?: "", name) == 0;
    return count > 1;
}

/* NULL for a key that no expression can name. */
static char *entry_expression(const char *map, const jvmscope_value *key)
{
    const char *text = jvmscope_value_text(key) ?: "";
    bool is_plain = (*text == '"' && !(jvmscope_value_flags(key) & JVMSCOPE_VALUE_TRUNCATED)) ||
                    is_all_digits(text + (*text == '-'));
    return map && is_plain ? formatted("%s[%s]", map, text) : NULL;
}

static void add_contents(struct page *page, const struct handle *handle,
                         const struct jvmscope_contents *contents)
{
    for (size_t i = 0; i < contents->count; i++) {
        OWNED_TEXT name =
            contents->keys ? checked(value_line(contents->keys[i])) : formatted("[%zu]", i);
        OWNED_TEXT expression = contents->keys
                                    ? entry_expression(handle->expression, contents->keys[i])
                                : handle->expression ? formatted("%s%s", handle->expression, name)
                                                     : NULL;
        add_value(page, name, contents->values[i], expression);
    }
    if (contents->truncated || contents->changing)
        add_row(page, "...",
                json_text(contents->changing ? "it was caught in mid-change"
                                             : "more follow; look one up in Watch"));
    for (size_t i = 0; i < contents->trace_count; i++) {
        OWNED_TEXT name = formatted("at #%zu", i);
        OWNED_TEXT line = trace_line_text(contents->trace[i]);
        add_row(page, name, json_text(line));
    }
    if (contents->cause)
        add_value(page, "cause", contents->cause, NULL);
    struct handle fields = *handle;
    fields.raw = true;
    json_t *row = add_row(page, "(fields)", json_text(""));
    if (row)
        put_number(row, "variablesReference", add_handle(page->server, fields));
}

static bool add_members(struct page *page, const struct handle *handle, jvmscope_error *error)
{
    const jvmscope_value *object = handle->value, *member;
    if (jvmscope_value_object(object) ||
        (jvmscope_value_flags(object) & JVMSCOPE_VALUE_EXPANDABLE)) {
        struct jvmscope_print_options options = {.size = sizeof options,
                                                 .depth = 1,
                                                 .first_element = page->start,
                                                 .max_elements = page->count,
                                                 .max_characters = 1};
        if (!handle->raw && !(jvmscope_value_flags(object) & JVMSCOPE_VALUE_ARRAY)) {
            options.view = JVMSCOPE_VIEW_CONTENTS;
            options.first_element = 0;
            options.max_elements = LISTED_CONTENTS;
        }
        object = jvmscope_read_members(object, &options, error);
        if (!object)
            return false;
        if (jvmscope_value_flags(object) & JVMSCOPE_VALUE_ARRAY)
            page->seen = page->start;
        if (!jvmscope_value_text(object))
            add_row(page, "contents", value_text(object));
    }
    for (size_t i = 0; (member = jvmscope_value_member(object, i)); i++) {
        const char *field = jvmscope_value_name(member);
        OWNED_TEXT name = field ? formatted("%s", field) : formatted("[%zu]", page->seen);
        bool is_pointee = equals(name, "*");
        OWNED_TEXT expression =
            handle->expression && !(field && is_ambiguous(object, field))
                ? formatted("%s%s%s", handle->expression, field && !is_pointee ? "." : "",
                            is_pointee ? "[0]" : name)
                : NULL;
        add_value(page, name, member, expression);
    }
    if (jvmscope_value_contents(object))
        add_contents(page, handle, jvmscope_value_contents(object));
    return true;
}

/* Those of inlined functions have the function in their names, since the editor has one frame. */
static bool add_native_locals(struct page *page, const jvmscope_frame *frame, jvmscope_error *error)
{
    if (!jvmscope_read_native_frame(frame, error))
        return false;
    const struct jvmscope_functions *functions = jvmscope_frame_functions(frame);
    if (functions->no_locals_because)
        add_row(page, "not known", json_text(functions->no_locals_because));
    for (size_t i = 0; i < functions->count; i++) {
        const struct jvmscope_function *function = functions->items[i];
        for (size_t j = 0; function->locals && j < function->locals->count; j++) {
            const jvmscope_value *value = function->locals->items[j];
            const char *plain = jvmscope_value_name(value);
            OWNED_TEXT name =
                function->name ? formatted("%s (in %s)", plain, function->name) : NULL;
            add_value(page, name ?: plain, value, i ? NULL : plain);
        }
    }
    return true;
}

static bool add_locals(struct page *page, const jvmscope_frame *frame, jvmscope_error *error)
{
    if (jvmscope_frame_kind(frame) == JVMSCOPE_FRAME_NATIVE)
        return add_native_locals(page, frame, error);
    const struct jvmscope_values *locals = jvmscope_read_locals(frame, error);
    for (size_t i = 0; locals && i < locals->count; i++) {
        const char *name = jvmscope_value_name(locals->items[i]);
        add_value(page, name, locals->items[i], name);
    }
    return locals;
}

static bool add_monitors(struct page *page, const jvmscope_frame *frame, jvmscope_error *error)
{
    const struct jvmscope_frame_locks *locks = jvmscope_read_frame_locks(frame, error);
    for (size_t i = 0; locks && i < locks->count; i++) {
        OWNED_TEXT name = formatted("%s #%zu", locks->items[i]->state, i + 1);
        add_value(page, name, locks->items[i]->object, NULL);
    }
    return locks;
}

static json_t *word_text(const struct jvmscope_word *word)
{
    OWNED_TEXT number = formatted("0x%016" PRIx64, word->value);
    OWNED_TEXT text = formatted("%s%s%s%s%s%s", word->readable ? number : "<unreadable>",
                                word->vector ? " (low 64 bits)" : "", word->meaning ? " " : "",
                                word->meaning ?: "", word->points_to ? " -> " : "",
                                word->points_to ? jvmscope_explanation_text(word->points_to) : "");
    return json_text(text);
}

static bool add_words(struct page *page, const struct handle *handle, jvmscope_error *error)
{
    const struct jvmscope_frame_layout *layout = jvmscope_read_frame_layout(handle->frame, error);
    if (!layout)
        return false;
    bool slots = handle->kind == HANDLE_SLOTS;
    for (size_t i = 0; i < (slots ? layout->slot_count : layout->register_count); i++) {
        const struct jvmscope_word *word = (slots ? layout->slots : layout->registers)[i];
        OWNED_TEXT address = formatted("0x%" PRIx64, word->address);
        json_t *row = add_row(page, slots ? address : word->name, word_text(word));
        if (row && word->readable && !word->vector)
            put_address(row, "memoryReference", word->value);
    }
    if (slots && layout->omitted_slots)
        add_row(page, "...",
                json_sprintf("%" PRIu64 " more of unknown use", layout->omitted_slots));
    return true;
}

static void add_fact(struct page *page, const char *name, const char *text)
{
    if (text)
        add_row(page, name, json_text(text));
}

static bool add_facts(struct page *page, const jvmscope_frame *frame)
{
    add_row(page, "number", json_sprintf("%zu", jvmscope_frame_index(frame)));
    add_fact(page, "kind", jvmscope_frame_kind_name(jvmscope_frame_kind(frame)));
    add_fact(page, "module", jvmscope_frame_module(frame));
    add_fact(page, "file", jvmscope_frame_source_name(frame));
    if (jvmscope_frame_line(frame) > 0)
        add_row(page, "line", json_sprintf("%d", jvmscope_frame_line(frame)));
    const struct jvmscope_mapped_line *mapped = jvmscope_frame_mapped_line(frame);
    add_fact(page, "mapped", mapped ? mapped->text : NULL);
    if (jvmscope_frame_bci(frame) >= 0)
        add_row(page, "bci", json_sprintf("%d", jvmscope_frame_bci(frame)));
    add_fact(page, "thread state", jvmscope_thread_state(jvmscope_frame_thread(frame)));
    return true;
}

static bool fill_page(struct page *page, struct handle handle, jvmscope_error *error)
{
    switch (handle.kind) {
    case HANDLE_VALUE:
        return add_members(page, &handle, error);
    case HANDLE_LOCALS:
        return add_locals(page, handle.frame, error);
    case HANDLE_MONITORS:
        return add_monitors(page, handle.frame, error);
    case HANDLE_FACTS:
        return add_facts(page, handle.frame);
    default:
        return add_words(page, &handle, error);
    }
}

void on_variables(struct request *request)
{
    struct page page = {.server = request->server,
                        .start = number_argument(request, "start", 0, INT32_MAX, 0),
                        .count = number_argument(request, "count", 0, INT32_MAX, 0)};
    const char *filter = text_argument(request, "filter");
    const struct handle *handle = handle_argument(request, "variablesReference");
    if (!handle || handle->kind == HANDLE_FRAME) {
        refuse(request, formatted("that is a frame's id; take a reference from scopes"));
        return;
    }
    bool indexed = handle->value && (jvmscope_value_flags(handle->value) & JVMSCOPE_VALUE_ARRAY);
    int64_t left = indexed ? jvmscope_value_length(handle->value) - (int64_t)page.start : 0;
    bool capped = !page.count || page.count > MAX_PAGE;
    if (capped)
        page.count = MAX_PAGE;
    page.rows = json_array();
    put(request->body, "variables", page.rows);
    if (filter && strcmp(filter, indexed ? "named" : "indexed") == 0)
        return;
    jvmscope_error error;
    if (!fill_page(&page, *handle, &error)) {
        refuse_for(request, &error);
    } else if (capped && left > MAX_PAGE) {
        page.count++;
        add_row(&page, "...", json_sprintf("%" PRId64 " more elements", left - MAX_PAGE));
    }
}

static void add_scope(struct request *request, const jvmscope_frame *frame, enum handle_kind kind,
                      const char *name, const char *hint)
{
    json_int_t reference =
        add_handle(request->server, (struct handle){.kind = kind, .frame = frame});
    json_array_append_new(json_object_get(request->body, "scopes"),
                          json_pack("{ssss*sIsb}", "name", name, "presentationHint", hint,
                                    "variablesReference", reference, "expensive", false));
}

void on_scopes(struct request *request)
{
    put(request->body, "scopes", json_array());
    const jvmscope_frame *frame = frame_argument(request);
    if (!frame)
        return;
    if ((jvmscope_frame_flags(frame) & JVMSCOPE_FRAME_JAVA) ||
        jvmscope_frame_kind(frame) == JVMSCOPE_FRAME_NATIVE)
        add_scope(request, frame, HANDLE_LOCALS, "Locals", "locals");
    const struct jvmscope_frame_locks *locks = jvmscope_read_frame_locks(frame, NULL);
    if (locks && locks->count)
        add_scope(request, frame, HANDLE_MONITORS, "Monitors", NULL);
    add_scope(request, frame, HANDLE_REGISTERS, "Registers", "registers");
    add_scope(request, frame, HANDLE_SLOTS, "Stack slots", NULL);
    add_scope(request, frame, HANDLE_FACTS, "Frame", NULL);
}

static void put_plain_result(struct request *request, json_t *text, jvmscope_address address)
{
    put(request->body, "result", text);
    put_number(request->body, "variablesReference", 0);
    put_address(request->body, "memoryReference", address);
}

static bool evaluate_register(struct request *request, const jvmscope_frame *frame,
                              const char *expression)
{
    const struct jvmscope_frame_layout *layout =
        frame && expression[0] == '$' ? jvmscope_read_frame_layout(frame, NULL) : NULL;
    for (size_t i = 0; layout && i < layout->register_count; i++) {
        const struct jvmscope_word *word = layout->registers[i];
        if (strcmp(word->name, expression + 1) == 0) {
            put_plain_result(request, word_text(word), word->vector ? 0 : word->value);
            return true;
        }
    }
    return false;
}

static bool evaluate_address(struct request *request, const char *expression)
{
    jvmscope_address address;
    const jvmscope_explanation *explanation =
        parse_address(expression, &address)
            ? jvmscope_read_explanation(request->server->session, address, NULL)
            : NULL;
    if (explanation)
        put_plain_result(request, json_text(jvmscope_explanation_text(explanation)), address);
    return explanation;
}

void on_evaluate(struct request *request)
{
    const char *given = text_argument(request, "expression");
    struct jvmscope_print_options options = {
        .size = sizeof options,
        .frame = argument(request, "frameId") ? frame_argument(request) : NULL};
    if (!require(request, "expression"))
        return;
    OWNED_TEXT expression = formatted("%s", given + strspn(given, " \t\r\n"));
    for (size_t end = strlen(expression); end && strchr(" \t\r\n", expression[end - 1]);)
        expression[--end] = '\0';

    static const char for_gdb[] = "-exec ";
    if (request->server->inferior && strncmp(expression, for_gdb, strlen(for_gdb)) == 0 &&
        equals(text_argument(request, "context") ?: "", "repl")) {
        run_in_gdb(request, expression + strlen(for_gdb));
        return;
    }
    if (!request->server->stopped) {
        refuse(request, formatted("the JVM cannot be read at this stop; use -exec in the console"));
        return;
    }
    jvmscope_error error;
    const jvmscope_value *value =
        jvmscope_read_expression(request->server->session, expression, &options, &error);
    if (value) {
        put(request->body, "result", value_text(value));
        describe(request->server, request->body, value, expression);
    } else if (!evaluate_register(request, options.frame, expression) &&
               !evaluate_address(request, expression) &&
               !evaluate_in_gdb(request, options.frame, expression)) {
        refuse_for(request, &error);
    }
}
