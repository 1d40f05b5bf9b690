/* Launches a JVM under gdb, and follows it from one stop to the next. */
#include "dap/inferior.h"

#include "command/gdb_plugin.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

static void send_text(struct server *server, const char *category, const char *text)
{
    send_event(server, "output",
               json_pack("{ssso}", "category", category, "output", json_text(text)));
}

/* How many of the last bytes begin a character that has not yet come whole. */
static size_t unfinished_bytes(const char *text, size_t length)
{
    for (size_t back = 1; back < 4 && back <= length; back++) {
        unsigned char byte = (unsigned char)text[length - back];
        if ((byte & 0xc0) != 0x80)
            return byte >= 0xc0 && back < 2u + (byte >= 0xe0) + (byte >= 0xf0) ? back : 0;
    }
    return 0;
}

static bool pass_on_output(struct server *server)
{
    struct inferior *inferior = server->inferior;
    char text[BUFSIZ];
    size_t length = (size_t)(stpcpy(text, inferior->unsent) - text);
    ssize_t count = read(inferior->terminal, text + length, sizeof text - length - 1);
    if (count <= 0)
        return false;
    length += (size_t)count;
    for (char *zero; (zero = memchr(text, 0, length));)
        *zero = ' ';
    text[length] = '\0';
    char *rest = text + length - unfinished_bytes(text, length);
    memcpy(inferior->unsent, rest, strlen(rest) + 1);
    *rest = '\0';
    send_text(server, "stdout", text);
    return true;
}

/* Bounded, since a child of the JVM may go on writing. */
static void pass_on_all_output(struct server *server)
{
    enum { MAX_READS = 256 };
    for (int i = 0; i < MAX_READS && pass_on_output(server); i++)
        continue;
}

static void finish(struct server *server, int64_t exit_code)
{
    pass_on_all_output(server);
    forget_inferior(server);
    server->inferior->state = RUN_OVER;
    send_event(server, "exited", json_pack("{sI}", "exitCode", (json_int_t)exit_code));
    send_event(server, "terminated", NULL);
}

static void notice_exit(struct server *server, const json_t *record)
{
    const char *signal_name = mi_text(record, "signal-name");
    if (*signal_name)
        send_output(server, "The JVM was ended by ", signal_name);
    finish(server, *signal_name ? EXIT_FAILURE : strtol(mi_text(record, "exit-code"), NULL, 8));
}

static void take_notice(struct server *server, json_t *record)
{
    struct inferior *inferior = server->inferior;
    static const char thrown[] = "Thrown: ";
    const char *kind = mi_text(record, "kind"), *text = mi_text(record, "text");
    if (equals(kind, "~") && strncmp(text, thrown, strlen(thrown)) == 0) {
        free(inferior->thrown);
        inferior->thrown =
            formatted("%.*s", (int)(strcspn(text, "\n") - strlen(thrown)), text + strlen(thrown));
    } else if (equals(kind, "&") || (equals(kind, "~") && !inferior->quiet)) {
        send_text(server, "console", text);
    } else if (equals(kind, "^error")) {
        send_output(server, "gdb: ", mi_text(record, "msg"));
    } else if (equals(kind, "=thread-group-started") && inferior->state == RUN_NOT_BEGUN) {
        inferior->pid = (pid_t)mi_number(record, "pid");
        send_event(server, "process",
                   json_pack("{sssiss}", "name", "java", "systemProcessId", inferior->pid,
                             "startMethod", "launch"));
    } else if (equals(kind, "=thread-group-exited")) {
        inferior->pid = 0;
    } else if (equals(kind, "=breakpoint-modified")) {
        notice_breakpoint(server, json_object_get(record, "bkpt"));
    } else if (inferior->state == RUN_OVER) {
        return;
    } else if (equals(kind, "*running")) {
        forget_inferior(server);
        inferior->state = RUN_GOING;
    } else if (equals(kind, "*stopped") && !strncmp(mi_text(record, "reason"), "exited", 6)) {
        notice_exit(server, record);
    } else if (equals(kind, "*stopped")) {
        json_decref(inferior->stop);
        inferior->stop = json_incref(record);
        inferior->state = RUN_SETTLING;
    }
}

static void take_notices(struct server *server)
{
    struct inferior *inferior = server->inferior;
    for (size_t i = 0; i < json_array_size(inferior->mi.notices); i++)
        take_notice(server, json_array_get(inferior->mi.notices, i));
    json_array_clear(inferior->mi.notices);
    if (inferior->mi.ended && inferior->state != RUN_OVER) {
        send_output(server, "gdb has ended, and the JVM with it", "");
        inferior->pid = 0;
        finish(server, EXIT_FAILURE);
    }
}

static bool go(struct server *server, const char *command, char **problem)
{
    json_auto_t *answer = mi_ask(&server->inferior->mi, problem, "%s", command);
    take_notices(server);
    /* The notice of it comes later, and gdb reads no command meanwhile. */
    if (equals(mi_text(answer, "kind"), "^running") && server->inferior->state != RUN_OVER) {
        forget_inferior(server);
        server->inferior->state = RUN_GOING;
    }
    return answer;
}

static bool is_our_interrupt(const struct inferior *inferior)
{
    return inferior->interrupted && equals(mi_text(inferior->stop, "signal-name"), "SIGINT");
}

/* NULL at any other stop. */
static const char *thrown_here(const struct server *server)
{
    const struct inferior *inferior = server->inferior;
    return is_exception_breakpoint(server, mi_number(inferior->stop, "bkptno")) ? inferior->thrown
                                                                                : NULL;
}

bool describe_throw(struct request *request)
{
    const struct server *server = request->server;
    const char *thrown = thrown_here(server);
    if (!thrown || gdb_thread_argument(request) != mi_number(server->inferior->stop, "thread-id"))
        return false;
    OWNED_TEXT class = formatted("%.*s", (int)strcspn(thrown, "@"), thrown);
    put_text(request->body, "exceptionId", class);
    put_text(request->body, "description", thrown);
    put_text(request->body, "breakMode", "always");
    return true;
}

static void announce(struct server *server)
{
    struct inferior *inferior = server->inferior;
    bool paused = is_our_interrupt(inferior);
    json_int_t hit = breakpoint_id(server, mi_number(inferior->stop, "bkptno"));
    const char *signal_name = paused ? "" : mi_text(inferior->stop, "signal-name");
    pass_on_all_output(server);
    inferior->at_signal = !paused && !hit;
    read_inferior(server);
    const char *thrown = thrown_here(server);
    bool crashed = server->crash && server->crash->crashed;
    const char *reason = crashed || *signal_name || thrown ? "exception"
                         : hit                             ? "breakpoint"
                         : paused                          ? "pause"
                                                           : "step";
    json_t *body = json_pack("{sssbsi}", "reason", reason, "allThreadsStopped", true, "threadId",
                             stopped_thread_id(server, mi_number(inferior->stop, "thread-id")));
    if (hit)
        put(body, "hitBreakpointIds", json_pack("[I]", hit));
    if (crashed)
        describe_crash(server, body);
    else if (*signal_name)
        put_text(body, "description", signal_name);
    else if (thrown)
        put_text(body, "text", thrown);
    inferior->interrupted &= !paused;
    inferior->pause_wanted = inferior->stepping = false;
    send_event(server, "stopped", body);
}

void release_inferior(struct server *server)
{
    struct inferior *inferior = server->inferior;
    /* An interrupted step cannot be taken up again, so that stop is shown. */
    if (is_our_interrupt(inferior) && !inferior->pause_wanted && !inferior->stepping) {
        inferior->interrupted = false;
        if (go(server, "-exec-continue", NULL))
            return;
    }
    if (inferior->state == RUN_STOPPED)
        announce(server);
}

/* Deals with what gdb or the program has to say. Returns whether `other` can be read. */
static bool attend(struct server *server, int other)
{
    struct inferior *inferior = server->inferior;
    struct pollfd inputs[] = {{inferior->mi.ended ? -1 : fileno(inferior->mi.from), POLLIN, 0},
                              {inferior->terminal, POLLIN, 0},
                              {other, POLLIN, 0}};
    take_notices(server);
    /* gdb reads a command only at its prompt, so the answer shows that the stop is the last. */
    if (inferior->state == RUN_SETTLING && !inferior->probing) {
        mi_send(&inferior->mi, "-gdb-show confirm");
        inferior->probing = true;
    }
    if (poll(inputs, COUNT_OF(inputs), json_array_size(server->events) ? 0 : -1) <= 0)
        return false;
    if (inputs[1].revents)
        pass_on_output(server);
    json_auto_t *answer = inputs[0].revents ? mi_read(&inferior->mi) : NULL;
    take_notices(server);
    inferior->probing &= !answer;
    if (answer && inferior->state == RUN_SETTLING)
        inferior->state = RUN_STOPPED;
    return inputs[2].revents;
}

static bool is_moving(const struct inferior *inferior)
{
    return inferior->state == RUN_GOING || inferior->state == RUN_SETTLING;
}

bool attend_inferior(struct server *server)
{
    bool was_moving = is_moving(server->inferior), has_request = attend(server, STDIN_FILENO);
    if (was_moving && server->inferior->state == RUN_STOPPED)
        release_inferior(server);
    return has_request;
}

static void interrupt(struct inferior *inferior)
{
    if (inferior->pid > 0 && kill(inferior->pid, SIGINT) == 0)
        inferior->interrupted = true;
}

bool hold_inferior(struct server *server)
{
    struct inferior *inferior = server->inferior;
    if (!is_moving(inferior))
        return false;
    while (is_moving(inferior)) {
        if (inferior->state == RUN_GOING && !inferior->interrupted)
            interrupt(inferior);
        attend(server, -1);
        send_events(server);
    }
    return inferior->state == RUN_STOPPED;
}

static bool require_stop(struct request *request)
{
    if (request->server->inferior->state != RUN_STOPPED)
        refuse(request, formatted("the JVM is not stopped"));
    return !request->failure;
}

void pause_inferior(struct request *request)
{
    struct inferior *inferior = request->server->inferior;
    if (is_moving(inferior) && !inferior->pause_wanted) {
        inferior->pause_wanted = true;
        interrupt(inferior);
    }
}

void resume_inferior(struct request *request, const char *command)
{
    struct server *server = request->server;
    if (!require_stop(request))
        return;
    bool stepping = !equals(command, "continue");
    int64_t thread = stepping ? gdb_thread_argument(request) : 0;
    OWNED_TEXT whole = stepping
                           ? formatted("-exec-%s --thread %" PRId64 " --frame 0", command, thread)
                           : formatted("-exec-continue");
    if (!request->failure && go(server, whole, &request->failure))
        server->inferior->stepping = stepping;
}

static bool console(struct server *server, const char *command, char **problem)
{
    OWNED_TEXT quoted = mi_quoted(command);
    OWNED_TEXT whole = formatted("-interpreter-exec console %s", quoted);
    return go(server, whole, problem);
}

void run_in_gdb(struct request *request, const char *command)
{
    struct server *server = request->server;
    if (!require_stop(request))
        return;
    server->inferior->quiet = false;
    console(server, command, &request->failure);
    server->inferior->quiet = true;
    if (is_moving(server->inferior))
        send_event(
            server, "continued",
            json_pack("{sisb}", "threadId", server->inferior->pid, "allThreadsContinued", true));
    if (server->inferior->state == RUN_STOPPED) { /* it may have written, or made a call */
        read_inferior(server);
        send_event(server, "invalidated", json_object());
    }
    put_text(request->body, "result", "");
    put_number(request->body, "variablesReference", 0);
}

/* The program writes to a terminal, so that C's output is not held back in a buffer. */
static bool open_terminal(struct inferior *inferior)
{
    struct termios modes;
    inferior->terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    if (inferior->terminal < 0 || unlockpt(inferior->terminal) < 0)
        return false;
    inferior->terminal_end = open(ptsname(inferior->terminal), O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (inferior->terminal_end < 0 || tcgetattr(inferior->terminal_end, &modes) < 0)
        return false;
    cfmakeraw(&modes);
    return tcsetattr(inferior->terminal_end, TCSANOW, &modes) == 0;
}

static const json_t *texts_argument(struct request *request, const char *name)
{
    const json_t *list = argument(request, name);
    bool good = !list || json_is_array(list);
    for (size_t i = 0; i < json_array_size(list); i++)
        good &= json_is_string(json_array_get(list, i));
    if (!good)
        refuse(request, formatted("\"%s\" must be a list of strings", name));
    return list;
}

static bool start_gdb(struct request *request, struct inferior *inferior)
{
    const char *program = text_argument(request, "program"), *cwd = text_argument(request, "cwd");
    const char *chosen = text_argument(request, "gdb") ?: getenv("JVMSCOPE_GDB");
    const json_t *given = texts_argument(request, "args");
    OWNED_TEXT plugin = gdb_plugin_path();
    if (!plugin)
        refuse(request, formatted("the gdb plug-in is missing; install jvmscope again"));
    if (cwd && access(cwd, X_OK) < 0)
        refuse(request, formatted("cannot enter \"cwd\" %s: %m", cwd));
    if (!request->failure && !open_terminal(inferior))
        refuse(request, formatted("cannot open a terminal for the JVM: %m"));
    if (request->failure)
        return false;
    OWNED_TEXT source = formatted("source %s", plugin);
    const char *own[] = {chosen && *chosen ? chosen : "gdb",
                         "-nx",
                         "-q",
                         "--interpreter=mi3",
                         "-iex",
                         source,
                         "--tty",
                         ptsname(inferior->terminal),
                         "--args",
                         program};
    const char **words = checked(calloc(COUNT_OF(own) + json_array_size(given) + 1, sizeof *words));
    memcpy(words, own, sizeof own);
    for (size_t i = 0; i < json_array_size(given); i++)
        words[COUNT_OF(own) + i] = json_string_value(json_array_get(given, i));
    if (!mi_start(&inferior->mi, (char *const *)words, cwd))
        refuse(request,
               formatted("cannot run %s: %m; install gdb, or give its path as \"gdb\"", own[0]));
    free(words);
    return !request->failure;
}

static void set_up(struct request *request)
{
    static const char *const settings[] = {"set confirm off", "set breakpoint pending on",
                                           "set print thread-events off"};
    struct server *server = request->server;
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        console(server, settings[i], &request->failure);
    server->inferior->has_agent = flag_argument(request, "agent", true);
    if (server->inferior->has_agent && !console(server, "set jvm-agent on", NULL))
        refuse(request, formatted("gdb has not loaded the plug-in; it needs Python"));
    json_t *environment = (json_t *)argument(request, "env"), *value;
    const char *name;
    if (environment && !json_is_object(environment))
        refuse(request, formatted("\"env\" must be an object"));
    json_object_foreach (environment, name, value) {
        OWNED_TEXT command =
            formatted("set environment %s=%s", name, json_string_value(value) ?: "");
        if (!json_is_string(value) || strchr(command, '\n'))
            refuse(request, formatted("each value of \"env\" must be a string of one line"));
        else
            console(server, command, &request->failure);
    }
    const json_t *commands = texts_argument(request, "gdbCommands");
    for (size_t i = 0; i < json_array_size(commands) && !request->failure; i++)
        console(server, json_string_value(json_array_get(commands, i)), &request->failure);
    json_auto_t *groups = mi_ask(&server->inferior->mi, &request->failure, "-list-thread-groups");
    if (!*mi_text(json_array_get(json_object_get(groups, "groups"), 0), "executable"))
        refuse(request, formatted("gdb cannot run \"program\" %s; give the path of a java",
                                  text_argument(request, "program")));
}

void launch_under_gdb(struct request *request, json_t *source_paths)
{
    struct server *server = request->server;
    server->inferior = checked(malloc(sizeof *server->inferior));
    *server->inferior = (struct inferior){.terminal = -1,
                                          .terminal_end = -1,
                                          .memory = -1,
                                          .quiet = true,
                                          .source_paths = source_paths};
    if (start_gdb(request, server->inferior))
        set_up(request);
    if (request->failure) {
        end_inferior(server);
        return;
    }
    insert_early_breakpoints(server);
    start_inferior(server);
}

void start_inferior(struct server *server)
{
    if (!server->configured || server->inferior->state != RUN_NOT_BEGUN)
        return;
    server->inferior->reports_throws = has_exception_breakpoints(server);
    OWNED_TEXT problem = NULL;
    if (!go(server, "-exec-run", &problem) && server->inferior->state != RUN_OVER) {
        send_output(server, "The JVM did not start: ", problem);
        finish(server, EXIT_FAILURE);
    }
}

void end_inferior(struct server *server)
{
    struct inferior *inferior = server->inferior;
    if (!inferior)
        return;
    forget_inferior(server);
    jvmscope_close(server->session);
    server->session = NULL;
    if (inferior->pid > 0)
        kill(inferior->pid, SIGKILL);
    if (inferior->mi.from)
        mi_end(&inferior->mi);
    const int descriptors[] = {inferior->terminal, inferior->terminal_end, inferior->memory};
    for (size_t i = 0; i < COUNT_OF(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    json_decref(inferior->stop);
    json_decref(inferior->source_paths);
    json_decref(inferior->register_names);
    free(inferior->mappings);
    free(inferior->thrown);
    free(inferior);
    server->inferior = NULL;
}
