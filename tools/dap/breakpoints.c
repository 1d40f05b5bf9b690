/*
 * The client's breakpoints. `server->breakpoints` has a list for each file, and one for functions.
 * Each has its "id", its "place" and "condition" for gdb, gdb's "number", and how it is "shown".
 */
#include "dap/inferior.h"

#include <inttypes.h>

static const char functions_key[] = "";

static json_t *find_breakpoint(const struct server *server, int64_t number)
{
    const char *key;
    json_t *list;
    json_object_foreach (server->breakpoints, key, list)
        for (size_t i = 0; number > 0 && i < json_array_size(list); i++)
            if (mi_number(json_array_get(list, i), "number") == number)
                return json_array_get(list, i);
    return NULL;
}

json_int_t breakpoint_id(const struct server *server, int64_t number)
{
    return json_integer_value(json_object_get(find_breakpoint(server, number), "id"));
}

/* Returns whether that is news. */
static bool show(const struct server *server, json_t *breakpoint, const json_t *record,
                 const char *problem)
{
    const json_t *place = json_array_get(json_object_get(record, "locations"), 0) ?: record;
    bool verified = record && !equals(mi_text(record, "addr"), "<PENDING>");
    json_t *shown =
        json_pack("{sOsb}", "id", json_object_get(breakpoint, "id"), "verified", verified);
    if (!verified)
        put_text(shown, "message", problem ?: "Its class or library has not been loaded");
    else if (mi_number(place, "line"))
        put_number(shown, "line", mi_number(place, "line") - 1 + server->first_line);
    bool changed = !json_equal(shown, json_object_get(breakpoint, "shown"));
    put(breakpoint, "shown", shown);
    return changed;
}

static void send_change(struct server *server, const json_t *breakpoint)
{
    send_event(server, "breakpoint",
               json_pack("{sssO}", "reason", "changed", "breakpoint",
                         json_object_get(breakpoint, "shown")));
}

void notice_breakpoint(struct server *server, const json_t *record)
{
    json_t *breakpoint = find_breakpoint(server, mi_number(record, "number"));
    if (breakpoint && show(server, breakpoint, record, NULL))
        send_change(server, breakpoint);
}

static void insert(struct server *server, json_t *breakpoint)
{
    if (!server->inferior || server->inferior->state == RUN_OVER) {
        show(server, breakpoint, NULL,
             "Breakpoints need a JVM that jvmscope launches, as \"program\"");
        return;
    }
    const char *condition = mi_text(breakpoint, "condition");
    OWNED_TEXT quoted = mi_quoted(condition);
    OWNED_TEXT problem = NULL;
    json_t *notices = server->inferior->mi.notices;
    size_t earlier = json_array_size(notices);
    json_auto_t *answer =
        mi_ask(&server->inferior->mi, &problem, "-break-insert -f %s%s %s", *condition ? "-c " : "",
               *condition ? quoted : "", mi_text(breakpoint, "place"));
    /* gdb complains of a place that is only pending. */
    for (size_t i = json_array_size(notices); i-- > earlier;)
        if (equals(mi_text(json_array_get(notices, i), "kind"), "&") &&
            !strstr(mi_text(json_array_get(notices, i), "text"), "cannot be set"))
            json_array_remove(notices, i);
    const json_t *record = json_object_get(answer, "bkpt");
    put_text(breakpoint, "number", mi_text(record, "number"));
    show(server, breakpoint, record, problem);
}

void insert_early_breakpoints(struct server *server)
{
    const char *key;
    json_t *list;
    json_object_foreach (server->breakpoints, key, list) {
        for (size_t i = 0; i < json_array_size(list); i++) {
            insert(server, json_array_get(list, i));
            send_change(server, json_array_get(list, i));
        }
    }
}

static json_t *new_breakpoint(struct server *server, const char *path, const json_t *asked)
{
    json_int_t line = json_integer_value(json_object_get(asked, "line"));
    OWNED_TEXT place = path ? formatted("'%s':%" PRId64, path,
                                        (int64_t)(line & INT32_MAX) + 1 - server->first_line)
                            : formatted("%s", mi_text(asked, "name"));
    OWNED_TEXT quoted = mi_quoted(place);
    return json_pack("{sIssss}", "id", ++server->breakpoint_count, "place", quoted, "condition",
                     mi_text(asked, "condition"));
}

/* Editors send their breakpoints unasked, and an error would end the session. */
static void replace(struct request *request, const char *path)
{
    struct server *server = request->server;
    const json_t *asked = argument(request, "breakpoints");
    const json_t *old = json_object_get(server->breakpoints, path ?: functions_key);
    bool held = server->inferior && (json_array_size(old) || json_array_size(asked)) &&
                hold_inferior(server);
    for (size_t i = 0; server->inferior && i < json_array_size(old); i++)
        if (mi_number(json_array_get(old, i), "number"))
            json_decref(mi_ask(&server->inferior->mi, NULL, "-break-delete %s",
                               mi_text(json_array_get(old, i), "number")));
    json_t *list = json_array(), *answers = json_array();
    for (size_t i = 0; i < json_array_size(asked); i++) {
        json_t *breakpoint = new_breakpoint(server, path, json_array_get(asked, i));
        insert(server, breakpoint);
        json_array_append(answers, json_object_get(breakpoint, "shown"));
        json_array_append_new(list, breakpoint);
    }
    put(server->breakpoints, path ?: functions_key, list);
    put(request->body, "breakpoints", answers);
    if (held)
        release_inferior(server);
}

void on_set_breakpoints(struct request *request)
{
    const json_t *source = argument(request, "source");
    replace(request, *mi_text(source, "path")   ? mi_text(source, "path")
                     : *mi_text(source, "name") ? mi_text(source, "name")
                                                : "?");
}

void on_set_function_breakpoints(struct request *request)
{
    replace(request, NULL);
}

void on_set_exception_breakpoints(struct request *request)
{
    put(request->body, "breakpoints", json_array());
}
