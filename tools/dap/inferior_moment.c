/* Shows the library a JVM that gdb has stopped: its memory from /proc, its registers from gdb. */
#include "dap/inferior.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

enum { MAX_NAMED_REGISTERS = 64 };

static const char agent_module[] = "gdb_agent.so";

static size_t read_memory(void *context, jvmscope_address address, void *buffer, size_t size)
{
    const struct inferior *inferior = context;
    ssize_t count = pread(inferior->memory, buffer, size, (off_t)address);
    return count > 0 ? (size_t)count : 0;
}

static const char *read_mappings(void *context)
{
    struct inferior *inferior = context;
    OWNED_TEXT path = formatted("/proc/%d/maps", inferior->pid);
    FILE *file = fopen(path, "re");
    size_t capacity = 0;
    free(inferior->mappings);
    inferior->mappings = NULL;
    bool whole = file && getdelim(&inferior->mappings, &capacity, '\0', file) > 0;
    if (file)
        fclose(file);
    return whole ? inferior->mappings : NULL;
}

static const struct jvmscope_os_thread *thread_at(void *context, size_t index)
{
    const struct inferior *inferior = context;
    return index < inferior->os_thread_count ? &inferior->os_threads[index] : NULL;
}

static bool open_session(struct server *server, jvmscope_error *error)
{
    struct inferior *inferior = server->inferior;
    /* The launcher may have run itself again, which leaves an earlier descriptor empty. */
    OWNED_TEXT path = formatted("/proc/%d/mem", inferior->pid);
    if (inferior->memory >= 0)
        close(inferior->memory);
    if ((inferior->memory = open(path, O_RDONLY | O_CLOEXEC)) < 0) {
        snprintf(error->message, sizeof error->message, "cannot read %s: %m", path);
        return false;
    }
    inferior->callbacks = (struct jvmscope_callbacks){
        sizeof inferior->callbacks, inferior, inferior->pid, read_memory, read_mappings, thread_at};
    size_t count = json_array_size(inferior->source_paths);
    const char **sources = checked(calloc(count + 1, sizeof *sources));
    for (size_t i = 0; i < count; i++)
        sources[i] = json_string_value(json_array_get(inferior->source_paths, i));
    struct jvmscope_open_options options = {.size = sizeof options, .source_paths = sources};
    server->session = jvmscope_open_callbacks(&inferior->callbacks, &options, error);
    free(sources);
    if (server->session)
        open_jdk_sources(server);
    return server->session;
}

static const json_t *gdb_thread(const struct inferior *inferior, size_t index)
{
    return json_array_get(json_object_get(inferior->threads, "threads"), index);
}

/* gdb calls it "Thread 0x7f00 (LWP 12)", "LWP 12" or "process 12". */
static int tid_of(const json_t *thread)
{
    const char *last = strrchr(mi_text(thread, "target-id"), ' ');
    return last ? (int)strtol(last, NULL, 10) : 0;
}

/* gdb's numbers of the library's registers and, if gdb has it, of the thread pointer after them. */
static char *register_numbers(const struct server *server, size_t *count)
{
    struct inferior *inferior = server->inferior;
    if (!inferior->register_names)
        inferior->register_names = mi_ask(&inferior->mi, NULL, "-data-list-register-names");
    const json_t *names = json_object_get(inferior->register_names, "register-names");
    char *numbers = formatted("%s", "");
    for (*count = 0; *count < MAX_NAMED_REGISTERS - 1; ++*count) {
        const char *own = jvmscope_register_name(server->session, *count);
        const char *name =
            own ?: jvmscope_register_for(server->session, JVMSCOPE_REGISTER_THREAD_POINTER);
        size_t i = 0;
        while (i < json_array_size(names) &&
               !equals(json_string_value(json_array_get(names, i)) ?: "", name ?: "-"))
            i++;
        if (i == json_array_size(names))
            break;
        OWNED_TEXT before = numbers;
        numbers = formatted("%s %zu", before, i);
        if (!own)
            break;
    }
    return numbers;
}

static int64_t signal_member(struct inferior *inferior, int64_t thread, const char *member)
{
    json_auto_t *answer =
        mi_ask(&inferior->mi, NULL,
               "-data-evaluate-expression --thread %" PRId64 " --language c (long)$_siginfo.%s",
               thread, member);
    return mi_number(answer, "value");
}

static void gather_threads(struct server *server)
{
    struct inferior *inferior = server->inferior;
    size_t wanted, count = json_array_size(json_object_get(inferior->threads, "threads"));
    OWNED_TEXT numbers = register_numbers(server, &wanted);
    inferior->os_threads = checked(calloc(count + 1, sizeof *inferior->os_threads));
    inferior->registers = checked(calloc(count + 1, MAX_NAMED_REGISTERS * sizeof(uint64_t)));
    inferior->os_thread_count = count;
    for (size_t i = 0; i < count; i++) {
        const json_t *thread = gdb_thread(inferior, i);
        int64_t number = mi_number(thread, "id");
        json_auto_t *answer = mi_ask(
            &inferior->mi, NULL, "-data-list-register-values --thread %" PRId64 " --frame 0 x%s",
            number, numbers);
        const json_t *values = json_object_get(answer, "register-values");
        uint64_t *registers = inferior->registers + i * MAX_NAMED_REGISTERS;
        for (size_t j = 0; j <= wanted; j++)
            registers[j] = (uint64_t)mi_number(json_array_get(values, j), "value");
        struct jvmscope_os_thread *os = &inferior->os_threads[i];
        *os = (struct jvmscope_os_thread){.size = sizeof *os,
                                          .tid = tid_of(thread),
                                          .name = mi_text(thread, "name"),
                                          .thread_pointer = registers[wanted],
                                          .register_count = answer ? wanted : 0,
                                          .registers = registers};
        if (!inferior->at_signal || number != mi_number(inferior->stop, "thread-id"))
            continue;
        int signal = (int)signal_member(inferior, number, "si_signo");
        if (signal == SIGTRAP) /* gdb's own, at the end of a step */
            continue;
        os->signal = signal;
        os->signal_code = (int)signal_member(inferior, number, "si_code");
        os->signal_address =
            (uint64_t)signal_member(inferior, number, "_sifields._sigfault.si_addr");
    }
}

void read_inferior(struct server *server)
{
    struct inferior *inferior = server->inferior;
    forget_inferior(server);
    inferior->threads = mi_ask(&inferior->mi, NULL, "-thread-info");
    jvmscope_error error;
    if (server->session || open_session(server, &error)) {
        gather_threads(server);
        if (jvmscope_pause(server->session, &error) && read_moment(server, &error))
            return;
    }
    send_output(server, "Only gdb's frames are shown; type `-exec info locals` for values: ",
                error.message);
}

void forget_inferior(struct server *server)
{
    struct inferior *inferior = server->inferior;
    forget_moment(server);
    json_decref(inferior->threads);
    free(inferior->os_threads);
    free(inferior->registers);
    inferior->threads = NULL;
    inferior->os_threads = NULL;
    inferior->registers = NULL;
    inferior->os_thread_count = 0;
}

int stopped_thread_id(const struct server *server, int64_t number)
{
    int tid = 0;
    const json_t *thread;
    for (size_t i = 0; (thread = gdb_thread(server->inferior, i)); i++)
        if (mi_number(thread, "id") == number)
            tid = tid_of(thread);
    for (size_t i = 0; tid && server->threads && i < server->threads->count; i++)
        if (jvmscope_thread_carrier(server->threads->items[i]) == tid)
            return thread_id(server, i);
    return tid;
}

static int64_t number_of(const struct inferior *inferior, int64_t tid)
{
    const json_t *thread;
    for (size_t i = 0; (thread = gdb_thread(inferior, i)); i++)
        if (tid_of(thread) == tid)
            return mi_number(thread, "id");
    return 0;
}

static int running_on(const jvmscope_thread *thread)
{
    return thread ? jvmscope_thread_tid(thread) ?: jvmscope_thread_carrier(thread) : 0;
}

int64_t gdb_thread_argument(struct request *request)
{
    const struct server *server = request->server;
    int64_t number = number_of(
        server->inferior, server->threads ? running_on(thread_argument(request))
                                          : number_argument(request, "threadId", 0, INT32_MAX, 0));
    if (!number)
        refuse(request, formatted("that thread is on no thread of the system"));
    return number;
}

size_t first_program_frame(const jvmscope_thread *thread)
{
    bool in_agent = false;
    const jvmscope_frame *frame;
    for (size_t i = 0; (frame = jvmscope_thread_frame(thread, i)); i++) {
        if (jvmscope_frame_flags(frame) & JVMSCOPE_FRAME_JAVA)
            return in_agent ? i : 0;
        in_agent |= equals(jvmscope_frame_module(frame) ?: "", agent_module);
    }
    return 0;
}

/* While it runs, an editor still needs a thread to pause. */
void on_gdb_threads(struct request *request)
{
    const struct inferior *inferior = request->server->inferior;
    json_t *rows = json_array();
    const json_t *thread;
    for (size_t i = 0; (thread = gdb_thread(inferior, i)); i++)
        json_array_append_new(
            rows, json_pack("{siss}", "id", tid_of(thread), "name", mi_text(thread, "name")));
    if (!json_array_size(rows) && inferior->pid)
        json_array_append_new(rows, json_pack("{siss}", "id", inferior->pid, "name", "JVM"));
    put(request->body, "threads", rows);
}

void on_gdb_stack_trace(struct request *request)
{
    struct server *server = request->server;
    size_t start = number_argument(request, "startFrame", 0, INT32_MAX, 0);
    size_t levels = number_argument(request, "levels", 0, INT32_MAX, 0) ?: INT32_MAX;
    int64_t thread = gdb_thread_argument(request);
    if (request->failure)
        return;
    json_auto_t *answer = mi_ask(&server->inferior->mi, &request->failure,
                                 "-stack-list-frames --thread %" PRId64, thread);
    const json_t *frames = json_object_get(answer, "stack"), *frame;
    json_t *rows = json_array();
    for (size_t i = start; i - start < levels && (frame = json_array_get(frames, i)); i++) {
        const char *path = mi_text(frame, "fullname");
        json_t *row =
            json_pack("{sIsssisi}", "id", add_handle(server, (struct handle){.kind = HANDLE_FRAME}),
                      "name", mi_text(frame, "func"), "line", 0, "column", 0);
        if (access(path, R_OK) == 0) {
            put(row, "source", json_pack("{ssss}", "name", basename(path), "path", path));
            put_number(row, "line", mi_number(frame, "line") - 1 + server->first_line);
            put_number(row, "column", server->first_column);
        }
        json_array_append_new(rows, row);
    }
    put(request->body, "stackFrames", rows);
    put_number(request->body, "totalFrames", (int64_t)json_array_size(frames));
}

/* Deeper frames are numbered otherwise in gdb. A call would let the JVM run, and is not made. */
bool evaluate_in_gdb(struct request *request, const jvmscope_frame *frame, const char *expression)
{
    struct inferior *inferior = request->server->inferior;
    if (!inferior || !frame || jvmscope_frame_index(frame) ||
        jvmscope_frame_kind(frame) != JVMSCOPE_FRAME_NATIVE)
        return false;
    OWNED_TEXT quoted = mi_quoted(expression);
    json_decref(mi_ask(&inferior->mi, NULL, "-gdb-set may-call-functions off"));
    json_auto_t *answer =
        mi_ask(&inferior->mi, &request->failure,
               "-data-evaluate-expression --thread %" PRId64 " --frame 0 %s",
               number_of(inferior, running_on(jvmscope_frame_thread(frame))), quoted);
    json_decref(mi_ask(&inferior->mi, NULL, "-gdb-set may-call-functions on"));
    put_text(request->body, "result", mi_text(answer, "value"));
    put_number(request->body, "variablesReference", 0);
    return true;
}
