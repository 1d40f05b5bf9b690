/* Answers requests one at a time, until the client disconnects. */
#include "dap/inferior.h"

#include <signal.h>

void send_event(struct server *server, const char *name, json_t *body)
{
    json_array_append_new(server->events,
                          json_pack("{ssssso*}", "type", "event", "event", name, "body", body));
}

void send_output(struct server *server, const char *prefix, const char *text)
{
    OWNED_TEXT safe = escaped_if_needed(text, JVMSCOPE_ESCAPE_CONTROLS);
    OWNED_TEXT line = formatted("%s%s\n", prefix, safe ? safe : text);
    send_event(server, "output",
               json_pack("{ssso}", "category", "console", "output", json_text(line)));
}

static void on_initialize(struct request *request)
{
    static const char *const capabilities[] = {
        "supportsConfigurationDoneRequest", "supportsDelayedStackTraceLoading",
        "supportsEvaluateForHovers",        "supportsExceptionInfoRequest",
        "supportsDisassembleRequest",       "supportsReadMemoryRequest",
        "supportsFunctionBreakpoints",      "supportsConditionalBreakpoints",
        "supportsExceptionFilterOptions",
    };
    struct server *server = request->server;
    server->first_line = flag_argument(request, "linesStartAt1", true);
    server->first_column = flag_argument(request, "columnsStartAt1", true);
    const char *format = text_argument(request, "pathFormat");
    if (format && strcmp(format, "path") != 0)
        refuse(request, formatted("the only pathFormat is \"path\""));
    for (size_t i = 0; i < COUNT_OF(capabilities); i++)
        put_flag(request->body, capabilities[i], true);
    put(request->body, "exceptionBreakpointFilters",
        json_pack("[{sssssbss}]", "filter", "thrown", "label", "Thrown Java Exceptions",
                  "supportsCondition", true, "conditionDescription",
                  "A class, such as java.io.IOException"));
    if (!request->failure)
        send_event(server, "initialized", NULL);
}

static void on_configuration_done(struct request *request)
{
    if (request->server->configured)
        return;
    request->server->configured = true;
    if (request->server->inferior)
        start_inferior(request->server);
    else
        announce_stop(request->server);
}

static void on_disconnect(struct request *request)
{
    end_inferior(request->server);
    request->server->finished = true;
}

static void step(struct request *request, const char *command)
{
    if (request->server->inferior)
        resume_inferior(request, command);
    else
        refuse(request,
               formatted("a core or a snapshot cannot be stepped; to step, launch a \"program\""));
}

static void on_next(struct request *request)
{
    step(request, "next");
}

static void on_step_in(struct request *request)
{
    step(request, "step");
}

static void on_step_out(struct request *request)
{
    step(request, "finish");
}

/* A stop is a moment, or else gdb's stop in a JVM that the library cannot read. */
enum need { NEEDS_NOTHING, NEEDS_TARGET, NEEDS_STOP, NEEDS_MOMENT };

static const struct {
    const char *command;
    void (*answer)(struct request *request);
    enum need need;
} handlers[] = {
    {"initialize", on_initialize, NEEDS_NOTHING},
    {"launch", on_launch, NEEDS_NOTHING},
    {"attach", on_launch, NEEDS_NOTHING},
    {"configurationDone", on_configuration_done, NEEDS_NOTHING},
    {"disconnect", on_disconnect, NEEDS_NOTHING},
    {"setBreakpoints", on_set_breakpoints, NEEDS_NOTHING},
    {"setFunctionBreakpoints", on_set_function_breakpoints, NEEDS_NOTHING},
    {"setExceptionBreakpoints", on_set_exception_breakpoints, NEEDS_NOTHING},
    {"next", on_next, NEEDS_NOTHING},
    {"stepIn", on_step_in, NEEDS_NOTHING},
    {"stepOut", on_step_out, NEEDS_NOTHING},
    {"threads", on_threads, NEEDS_NOTHING},
    {"continue", on_continue, NEEDS_TARGET},
    {"pause", on_pause, NEEDS_TARGET},
    {"source", on_source, NEEDS_TARGET},
    {"exceptionInfo", on_exception_info, NEEDS_MOMENT},
    {"stackTrace", on_stack_trace, NEEDS_STOP},
    {"scopes", on_scopes, NEEDS_STOP},
    {"variables", on_variables, NEEDS_MOMENT},
    {"evaluate", on_evaluate, NEEDS_STOP},
    {"readMemory", on_read_memory, NEEDS_MOMENT},
    {"disassemble", on_disassemble, NEEDS_MOMENT},
};

static void dispatch(struct request *request, const char *command)
{
    const struct server *server = request->server;
    bool stopped_in_gdb = server->inferior && server->inferior->state == RUN_STOPPED;
    for (size_t i = 0; i < COUNT_OF(handlers); i++) {
        if (strcmp(handlers[i].command, command) != 0)
            continue;
        if (handlers[i].need >= NEEDS_TARGET && !server->session && !server->inferior)
            refuse(request, formatted("no JVM is open; send launch or attach first"));
        else if (handlers[i].need >= (stopped_in_gdb ? NEEDS_MOMENT : NEEDS_STOP) &&
                 !server->stopped)
            refuse(request, formatted("%s", stopped_in_gdb ? "the JVM cannot be read at this stop"
                                            : server->inferior
                                                ? "the JVM is not stopped"
                                                : "there is no snapshot now; pause to take one"));
        else
            handlers[i].answer(request);
        return;
    }
    refuse(request, formatted("jvmscope does not support the request \"%.100s\"", command));
}

static void respond(struct request *request, json_int_t number, const char *command)
{
    json_t *response = json_pack("{sssIsssb}", "type", "response", "request_seq", number, "command",
                                 command ? command : "", "success", !request->failure);
    if (request->failure) {
        put_text(response, "message", request->failure);
        json_object_clear(request->body);
    }
    put(response, "body", request->body);
    wire_write(&request->server->wire, response);
    free(request->failure);
}

void send_events(struct server *server)
{
    while (server->session && server->warnings_sent < jvmscope_warning_count(server->session))
        send_output(server,
                    "warning: ", jvmscope_warning(server->session, server->warnings_sent++));
    for (size_t i = 0; i < json_array_size(server->events); i++)
        wire_write(&server->wire, json_incref(json_array_get(server->events, i)));
    json_array_clear(server->events);
}

static bool answer_next(struct server *server)
{
    while (server->inferior && !server->wire.out->failure) {
        bool has_request = attend_inferior(server);
        send_events(server);
        if (has_request)
            break;
    }
    json_t *message;
    struct request request = {.server = server};
    if (!wire_read(&server->wire, &message, &request.failure))
        return false;
    const char *type = json_string_value(json_object_get(message, "type"));
    const char *command = json_string_value(json_object_get(message, "command"));
    const json_t *number = json_object_get(message, "seq");
    request.arguments = json_object_get(message, "arguments");
    request.body = checked(json_object());
    if (!type || strcmp(type, "request") != 0 || !command || !json_is_integer(number))
        refuse(&request, formatted("the message is no request; it needs \"type\": \"request\", a "
                                   "number \"seq\" and a string \"command\""));
    else if (request.arguments && !json_is_object(request.arguments) &&
             !json_is_null(request.arguments))
        refuse(&request, formatted("\"arguments\" must be an object"));
    else
        dispatch(&request, command);
    if (server->session && !server->finished && jvmscope_ran_out_of_memory(server->session)) {
        free(request.failure);
        request.failure = formatted(OUT_OF_MEMORY_TEXT ", and start debugging again");
    }
    jvmscope_error error;
    if (server->session && !server->finished && !jvmscope_check_files(server->session, &error)) {
        free(request.failure);
        request.failure = formatted("%s", error.message);
    }
    respond(&request, json_integer_value(number), command);
    send_events(server);
    json_decref(message);
    return !server->finished && !server->wire.out->failure;
}

int serve(struct invocation *call)
{
    struct server server = {.call = call,
                            .wire = {.in = stdin, .out = &call->out},
                            .events = checked(json_array()),
                            .sources = checked(json_array()),
                            .stand_ins = checked(json_object()),
                            .breakpoints = checked(json_object()),
                            .first_line = 1,
                            .first_column = 1};
    signal(SIGPIPE, SIG_IGN);
    setvbuf(stdin, NULL, _IONBF, 0); /* or poll() would miss a request in the buffer */
    while (answer_next(&server))
        continue;
    end_inferior(&server);
    json_decref(server.breakpoints);
    retire_handles(&server);
    free(server.handles);
    close_source_archives(&server);
    json_decref(server.sources);
    json_decref(server.stand_ins);
    json_decref(server.events);
    jvmscope_close(server.session);
    free(server.target);
    if (!server.wire.cut_short)
        return EXIT_WHOLE;
    out_format(&call->err, "jvmscope: the input ends inside a message; `jvmscope dap` is for an "
                           "editor to run\n");
    return EXIT_NO_ANSWER;
}
