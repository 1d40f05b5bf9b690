/*
 * The client's breakpoints. `server->breakpoints` has a list for each file, one for functions and
 * one for exceptions. Each has its "id", gdb's "number" and how it is "shown"; and its "place" and
 * "condition" for gdb, or the command that makes it a "catch".
 */
#include "dap/inferior.h"

#include <inttypes.h>

static const char functions_key[] = "", exceptions_key[] = "\n";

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

bool is_exception_breakpoint(const struct server *server, int64_t number)
{
    return json_object_get(find_breakpoint(server, number), "catch");
}

bool has_exception_breakpoints(const struct server *server)
{
    return json_array_size(json_object_get(server->breakpoints, exceptions_key));
}

/* NULL if it would stop nowhere. */
static const json_t *first_place(const json_t *record)
{
    const json_t *places = json_object_get(record, "locations"), *place;
    for (size_t i = 0; (place = json_array_get(places, i)); i++)
        if (equals(mi_text(place, "enabled"), "y"))
            return place;
    return places || equals(mi_text(record, "addr"), "<PENDING>") ? NULL : record;
}

/* Returns whether that is news. */
static bool show(const struct server *server, json_t *breakpoint, const json_t *record,
                 const char *problem)
{
    const json_t *place = first_place(record);
    bool verified = place;
    json_t *shown =
        json_pack("{sOsb}", "id", json_object_get(breakpoint, "id"), "verified", verified);
    if (!verified)
        put_text(shown, "message", problem ?: "No class or library that is loaded has code there");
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

/* The answer to a console command has no results, so the breakpoint comes as a notice. */
static json_t *insert_catch(struct inferior *inferior, const char *command, char **problem)
{
    if (inferior->state != RUN_NOT_BEGUN && !inferior->reports_throws) {
        *problem = formatted("Restart to stop at exceptions: a JVM must be asked at its start");
        return NULL;
    }
    size_t earlier = json_array_size(inferior->mi.notices);
    OWNED_TEXT quoted = mi_quoted(command);
    json_decref(mi_ask(&inferior->mi, problem, "-interpreter-exec console %s", quoted));
    json_t *notice;
    for (size_t i = earlier; (notice = json_array_get(inferior->mi.notices, i)); i++)
        if (equals(mi_text(notice, "kind"), "=breakpoint-created"))
            return json_incref(notice);
    return NULL;
}

/* gdb would disable a pending one whose condition is wrong. The plug-in says why, and stops. */
static json_t *insert_at(struct inferior *inferior, const char *place, const char *condition,
                         char **problem)
{
    OWNED_TEXT text = mi_quoted(condition);
    OWNED_TEXT call = formatted("$jvm_if(%s)", text);
    OWNED_TEXT quoted = mi_quoted(inferior->has_agent ? call : condition);
    return mi_ask(&inferior->mi, problem, "-break-insert -f %s%s %s", *condition ? "-c " : "",
                  *condition ? quoted : "", place);
}

static void insert(struct server *server, json_t *breakpoint)
{
    struct inferior *inferior = server->inferior;
    if (!inferior || inferior->state == RUN_OVER) {
        show(server, breakpoint, NULL,
             "Breakpoints need a JVM that jvmscope launches, as \"program\"");
        return;
    }
    OWNED_TEXT problem = NULL;
    json_t *notices = inferior->mi.notices;
    size_t earlier = json_array_size(notices);
    json_auto_t *answer = json_object_get(breakpoint, "catch")
                              ? insert_catch(inferior, mi_text(breakpoint, "catch"), &problem)
                              : insert_at(inferior, mi_text(breakpoint, "place"),
                                          mi_text(breakpoint, "condition"), &problem);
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

static json_t *new_breakpoint(struct server *server, const char *key, const json_t *asked)
{
    json_t *breakpoint = json_pack("{sI}", "id", ++server->breakpoint_count);
    if (equals(key, exceptions_key)) {
        OWNED_TEXT command = formatted("jvm catch %s", mi_text(asked, "condition"));
        put_text(breakpoint, "catch", command);
        return breakpoint;
    }
    bool is_function = equals(key, functions_key);
    int64_t line = (json_integer_value(json_object_get(asked, "line")) & INT32_MAX) + 1;
    OWNED_TEXT quoted = mi_quoted(is_function ? mi_text(asked, "name") : key);
    OWNED_TEXT place =
        is_function ? formatted("-- %s", quoted)
                    : formatted("--source %s --line %" PRId64, quoted, line - server->first_line);
    put_text(breakpoint, "place", place);
    put_text(breakpoint, "condition", mi_text(asked, "condition"));
    return breakpoint;
}

/* Editors send their breakpoints unasked, and an error would end the session. */
static void replace(struct request *request, const char *key, const json_t *asked)
{
    struct server *server = request->server;
    const json_t *old = json_object_get(server->breakpoints, key);
    bool held = server->inferior && (json_array_size(old) || json_array_size(asked)) &&
                hold_inferior(server);
    for (size_t i = 0; server->inferior && i < json_array_size(old); i++)
        if (mi_number(json_array_get(old, i), "number"))
            json_decref(mi_ask(&server->inferior->mi, NULL, "-break-delete %s",
                               mi_text(json_array_get(old, i), "number")));
    json_t *list = json_array(), *answers = json_array();
    for (size_t i = 0; i < json_array_size(asked); i++) {
        json_t *breakpoint = new_breakpoint(server, key, json_array_get(asked, i));
        insert(server, breakpoint);
        json_array_append(answers, json_object_get(breakpoint, "shown"));
        json_array_append_new(list, breakpoint);
    }
    put(server->breakpoints, key, list);
    put(request->body, "breakpoints", answers);
    if (held)
        release_inferior(server);
}

void on_set_breakpoints(struct request *request)
{
    const json_t *source = argument(request, "source");
    const char *path = *mi_text(source, "path") ? mi_text(source, "path") : mi_text(source, "name");
    replace(request, *path ? path : "?", argument(request, "breakpoints"));
}

void on_set_function_breakpoints(struct request *request)
{
    replace(request, functions_key, argument(request, "breakpoints"));
}

/* There is one filter, so its name says nothing. */
void on_set_exception_breakpoints(struct request *request)
{
    json_auto_t *asked = json_array();
    json_array_extend(asked, (json_t *)argument(request, "filters"));
    json_array_extend(asked, (json_t *)argument(request, "filterOptions"));
    replace(request, exceptions_key, asked);
}
