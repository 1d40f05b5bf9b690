/* Opens the target, and takes snapshots of it. */
#include "dap/inferior.h"

#include <time.h>

enum { MEGABYTE = 1 << 20 };

static const struct {
    const char *name;
    enum target_kind kind;
} target_arguments[] = {
    {"core", TARGET_CORE},   {"coreFile", TARGET_CORE},     {"coreDumpPath", TARGET_CORE},
    {"pid", TARGET_PROCESS}, {"processId", TARGET_PROCESS}, {"target", TARGET_EITHER},
};

/* A string to free(). Editors give a pid as a number or, from a picker, as a string. */
static char *choose_target(struct request *request, enum target_kind *kind)
{
    char *target = NULL;
    for (size_t i = 0; i < COUNT_OF(target_arguments); i++) {
        const char *name = target_arguments[i].name;
        const json_t *value = argument(request, name);
        if (!value)
            continue;
        if (target) {
            refuse(request, formatted("\"%s\" names a second target; give only one", name));
            break;
        }
        *kind = target_arguments[i].kind;
        target = json_is_integer(value) && *kind != TARGET_CORE
                     ? formatted("%" JSON_INTEGER_FORMAT, json_integer_value(value))
                     : formatted("%s", text_argument(request, name) ?: "");
    }
    const struct invocation *call = request->server->call;
    if (!target && call->operand_count)
        return formatted("%s", call->operands[0]);
    if (!target)
        refuse(request,
               formatted("there is nothing to open; give \"core\", \"pid\" or \"program\""));
    return target;
}

static void add_path(struct request *request, const char *name, json_t *paths, const json_t *path)
{
    if (json_is_string(path))
        json_array_append_new(paths, json_copy((json_t *)path));
    else
        refuse(request, formatted("\"%s\" must be a string or a list of strings", name));
}

/*
 * Lists the paths from the argument `singular` and its plural ("libPath", "libPaths"), then from
 * the command-line `option`, ending in NULL. The caller frees the array; `paths` holds the strings.
 */
static const char **path_list(struct request *request, json_t *paths, const char *singular,
                              const char *option)
{
    OWNED_TEXT plural = formatted("%ss", singular);
    size_t first = json_array_size(paths);
    for (const char *const *name = (const char *[]){singular, plural, NULL}; *name; name++) {
        const json_t *value = argument(request, *name);
        if (value && !json_is_array(value))
            add_path(request, *name, paths, value);
        for (size_t i = 0; i < json_array_size(value); i++)
            add_path(request, *name, paths, json_array_get(value, i));
    }
    const struct invocation *call = request->server->call;
    size_t count = json_array_size(paths) - first;
    const char **list = checked(
        reallocarray(option_values(call, option), count + call->option_count + 1, sizeof *list));
    memmove(list + count, list, (call->option_count + 1) * sizeof *list);
    for (size_t i = 0; i < count; i++)
        list[i] = json_string_value(json_array_get(paths, first + i));
    return list;
}

static void open_session(struct request *request)
{
    struct server *server = request->server;
    enum target_kind kind = TARGET_EITHER;
    free(server->target);
    const char *target = server->target = choose_target(request, &kind);
    json_auto_t *paths = json_array();
    const char **libraries = path_list(request, paths, "libPath", "lib-path");
    const char **sources = path_list(request, paths, "sourcePath", "source-path");
    struct jvmscope_open_options options = {.size = sizeof options,
                                            .sysroot = text_argument(request, "sysroot")
                                                           ?: option_text(server->call, "sysroot"),
                                            .library_paths = libraries,
                                            .source_paths = sources};
    jvmscope_error error;
    if (target && !request->failure) {
        take_source_archives(server, sources);
        server->session = open_named_target(target, kind, &options, &error);
        if (server->session)
            open_jdk_sources(server);
        else
            refuse_for(request, &error);
    }
    free(libraries);
    free(sources);
}

static void announce_snapshot(struct server *server)
{
    char clock[sizeof "23:59:59"];
    time_t now = time(NULL);
    struct tm parts;
    strftime(clock, sizeof clock, "%T", localtime_r(&now, &parts));
    send_output(server, "The JVM runs on. This is a snapshot of it, taken at ", clock);
}

void forget_moment(struct server *server)
{
    retire_handles(server);
    server->stopped = false;
    server->threads = NULL;
    server->crash = NULL;
    server->findings = NULL;
}

bool read_moment(struct server *server, jvmscope_error *error)
{
    struct jvmscope_thread_options options = {.size = sizeof options,
                                              .unmounted = server->unmounted};
    server->warnings_sent = 0;
    server->stopped = (server->crash = jvmscope_read_crash(server->session, error)) &&
                      (server->threads = jvmscope_read_threads(server->session, &options, error));
    return server->stopped;
}

static void take_moment(struct request *request)
{
    struct server *server = request->server;
    forget_moment(server);
    jvmscope_error error;
    if (!jvmscope_snapshot(server->session, server->snapshot_limit, &error) ||
        !read_moment(server, &error)) {
        refuse_for(request, &error);
        return;
    }
    if (jvmscope_is_live(server->session))
        announce_snapshot(server);
    struct jvmscope_finding_options wanted = {.size = sizeof wanted, .target = server->target};
    server->findings = jvmscope_read_findings(server->session, &wanted, &error);
    if (!server->findings)
        send_output(server, "warning: no diagnosis was made: ", error.message);
    announce_stop(server);
}

static void launch_program(struct request *request)
{
    json_auto_t *paths = json_array();
    const char **sources = path_list(request, paths, "sourcePath", "source-path");
    take_source_archives(request->server, sources);
    size_t count = 0;
    while (sources[count])
        count++;
    launch_under_gdb(request, json_texts(sources, count));
    free(sources);
}

/* Other adapters' configurations have a "program" beside their core or pid. */
static bool names_only_a_program(const struct request *request)
{
    for (size_t i = 0; i < COUNT_OF(target_arguments); i++)
        if (argument(request, target_arguments[i].name))
            return false;
    return argument(request, "program") && !request->server->call->operand_count;
}

void on_launch(struct request *request)
{
    struct server *server = request->server;
    if (server->session || server->inferior) {
        refuse(request, formatted("a JVM is open already; start another session for another"));
        return;
    }
    server->unmounted = flag_argument(request, "unmountedThreads", false);
    server->handler_frames = flag_argument(request, "handlerFrames", false);
    server->thread_states = flag_argument(request, "threadStates", false);
    server->frame_numbers = flag_argument(request, "frameNumbers", false);
    server->snapshot_limit =
        (uint64_t)number_argument(request, "maxSnapshotMegabytes", 1, INT32_MAX, 0) * MEGABYTE;
    if (names_only_a_program(request))
        launch_program(request);
    else
        open_session(request);
    if (server->session)
        take_moment(request);
    if (request->failure) {
        close_source_archives(server);
        jvmscope_close(server->session);
        server->session = NULL;
    }
}

static bool require_live(struct request *request)
{
    if (!jvmscope_is_live(request->server->session))
        refuse(request, formatted("a core cannot run or be paused; it holds one moment"));
    return !request->failure;
}

/* A JVM has been running since its snapshot, so only the editor's view changes. */
void on_continue(struct request *request)
{
    if (request->server->inferior)
        resume_inferior(request, "continue");
    else if (require_live(request))
        request->server->stopped = false;
    put_flag(request->body, "allThreadsContinued", true);
}

void on_pause(struct request *request)
{
    if (request->server->inferior)
        pause_inferior(request);
    else if (require_live(request))
        take_moment(request);
}
