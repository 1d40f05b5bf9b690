#include "sweep/trial.h"

#include "base/clock.h"
#include "render/render.h"
#include "run/draft.h"
#include "run/settings.h"
#include "run/watch.h"
#include "sweep/family.h"
#include "sweep/scratch.h"
#include "sweep/verdict.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHECK_MILLISECONDS = 25, KEPT_OUTPUT = 1 << 20, KEPT_INCIDENTS = 200 };

/* The worker's side of a trial. */
struct run {
    struct invocation *call;
    const struct trial_limits *limits;
    json_t *record, *incidents;
    struct launch launch;
    int signals, pipe;
    bool over;
    enum trial_ending ending;
    int status;
    struct trial_limits used;
    size_t output_size;
    char output[KEPT_OUTPUT + 1];
};

static json_t *incident_json(const struct incident *incident)
{
    json_t *object = json_object();
    put_flag(object, "crash", incident->is_crash);
    put_text(object, "outcome",
             outcome_name(incident->is_crash ? OUTCOME_CRASH : OUTCOME_SANITIZER));
    put_text(object, "headline", incident->headline);
    put_text(object, "fingerprint", incident->fingerprint);
    put_text(object, "text", incident->text);
    put(object, "thread", incident->thread ? json_loads(incident->thread, 0, NULL) : NULL);
    return object;
}

static void note_incident(void *context, const struct incident *incident)
{
    struct run *run = context;
    if (incident->is_crash || json_array_size(run->incidents) < KEPT_INCIDENTS)
        json_array_append_new(run->incidents, incident_json(incident));
}

/* The launcher's first thread only waits for its second, which starts the VM and runs `main`. */
static const jvmscope_thread *main_thread(jvmscope_session *session)
{
    const struct jvmscope_threads *threads =
        jvmscope_pause(session, NULL) ? jvmscope_read_threads(session, NULL, NULL) : NULL;
    if (!threads || !threads->count)
        return NULL;
    return threads->items[threads->count > 1 && !jvmscope_thread_is_java(threads->items[0])];
}

static void note_stuck_thread(struct run *run)
{
    OWNED_TEXT pid = formatted("%d", family_jvm());
    jvmscope_error error;
    jvmscope_session *session = open_with_options(run->call, pid, &error);
    const jvmscope_thread *thread = session ? main_thread(session) : NULL;
    if (thread && read_thread_contents(thread, option_given(run->call, "locals"), NULL)) {
        struct draft *draft = draft_begin(run->call, session);
        struct incident incident = {.thread = encode_thread(&draft->call, thread, 0)};
        write_thread(&draft->call, thread, false);
        incident.text = draft_end(draft);
        put(run->record, "stuck", incident_json(&incident));
        incident_clear(&incident);
    }
    jvmscope_close(session);
}

/* False when nothing is there. What does not fit is dropped. */
static bool take_output(struct run *run)
{
    char block[BUFSIZ];
    ssize_t count = read(run->pipe, block, sizeof block);
    for (ssize_t i = 0; i < count && run->output_size < KEPT_OUTPUT; i++)
        run->output[run->output_size++] = block[i] ?: ' ';
    return count > 0;
}

static void end_as(struct run *run, enum trial_ending ending)
{
    run->ending = ending;
    run->over = true;
}

static void take_signals(struct run *run)
{
    struct signalfd_siginfo info;
    while (read(run->signals, &info, sizeof info) == sizeof info)
        if (info.ssi_signo == SIGTERM)
            end_as(run, TRIAL_NOT_RUN);
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (WIFSIGNALED(status))
            remove_leftovers_of(pid);
        if (pid == run->launch.pid) {
            run->status = status;
            run->over = true;
        }
    }
}

/* No rlimit will do: a JVM reserves far more than it uses, and ASan's shadow counts as data. */
static void check_limits(struct run *run, uint64_t elapsed)
{
    struct family_usage usage = family_usage();
    struct trial_limits *used = &run->used;
    used->megabytes = usage.megabytes > used->megabytes ? usage.megabytes : used->megabytes;
    used->threads = usage.threads > used->threads ? usage.threads : used->threads;
    if (used->megabytes > run->limits->megabytes)
        end_as(run, TRIAL_OUT_OF_MEMORY);
    else if (used->threads > run->limits->threads)
        end_as(run, TRIAL_OUT_OF_THREADS);
    else if (elapsed / 1000 >= run->limits->seconds)
        end_as(run, TRIAL_OUT_OF_TIME);
}

static void follow(struct run *run)
{
    struct watch watch = {.listener = &run->launch.listener,
                          .observer = {run->call, note_incident, run}};
    uint64_t start = now_ms(), checked_at = start;
    while (!run->over) {
        struct pollfd ready[] = {{run->signals, POLLIN, 0}, {run->pipe, POLLIN, 0}};
        watch_serve(&watch, ready, COUNT_OF(ready), CHECK_MILLISECONDS);
        if (ready[1].revents)
            take_output(run);
        if (ready[0].revents)
            take_signals(run);
        if (!run->over && now_ms() - checked_at >= CHECK_MILLISECONDS)
            check_limits(run, (checked_at = now_ms()) - start);
    }
    run->used.seconds = (now_ms() - start + 999) / 1000;
    if (run->ending == TRIAL_OUT_OF_TIME)
        note_stuck_thread(run);
    watch_end(&watch);
    family_end();
    while (take_output(run))
        continue;
}

/* Sets the standard streams, core limit and environment that the command will inherit. */
static bool set_surroundings(struct run *run, const struct variant *variant)
{
    int ends[2], nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing < 0 || pipe2(ends, O_CLOEXEC) != 0)
        return false;
    run->pipe = ends[0];
    fcntl(run->pipe, F_SETFL, O_NONBLOCK);
    dup2(nothing, STDIN_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    claim_sanitizer_output();
    if (variant->java_options)
        setenv("_JAVA_OPTIONS", variant->java_options, true);
    return true;
}

static void run_in_scratch(struct run *run, const struct variant *variant,
                           const struct inherited_signals *signals)
{
    const char *preload = option_text(run->call, "preload");
    struct launch_plan plan = {variant->arguments, preload, *signals};
    jvmscope_error error;
    OWNED_TEXT scratch = scratch_make();
    bool ready =
        scratch && scratch_enter(scratch, variant->arguments) && set_surroundings(run, variant);
    if (!ready)
        snprintf(error.message, sizeof error.message,
                 "cannot prepare a scratch directory: %s; set TMPDIR to a directory with room",
                 strerror(errno));
    if (ready && launch_command(&plan, &run->launch, &error) == LAUNCHED) {
        follow(run);
    } else {
        run->ending = TRIAL_NOT_RUN;
        snprintf(run->output, sizeof run->output, "%s", error.message);
    }
    if (scratch)
        scratch_remove(scratch);
}

static _Noreturn void be_worker(struct invocation *call, const struct variant *variant,
                                const struct trial_limits *limits,
                                const struct inherited_signals *signals, int record)
{
    struct run *run = checked(calloc(1, sizeof *run));
    struct inherited_signals ours;
    run->call = call;
    run->limits = limits;
    run->record = json_object();
    run->incidents = json_array();
    run->signals = take_all_signals(&ours);
    /* Drop warnings: our standard error will be a pipe that only we read, so a write could hang. */
    call->err.failure = EPIPE;
    call->err.colour = false;
    setsid();
    run_in_scratch(run, variant, signals);

    put_number(run->record, "ending", run->ending);
    put_number(run->record, "status", run->status);
    put_number(run->record, "seconds", run->used.seconds);
    put_number(run->record, "megabytes", (int64_t)run->used.megabytes);
    put_number(run->record, "threads", (int64_t)run->used.threads);
    put_text(run->record, "output", run->output);
    put(run->record, "incidents", run->incidents);
    OWNED_TEXT text = checked(json_dumps(run->record, JSON_COMPACT));
    _exit(dprintf(record, "%s", text) > 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

struct worker worker_start(struct invocation *call, const struct variant *variant,
                           const struct trial_limits *limits,
                           const struct inherited_signals *signals)
{
    pid_t parent = getpid();
    int record = memfd_create("trial", MFD_CLOEXEC);
    pid_t pid = record < 0 ? -1 : fork();
    if (pid != 0)
        return (struct worker){pid, record};
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    be_worker(call, variant, limits, signals, record);
}

static int64_t number_in(const json_t *record, const char *key)
{
    return json_integer_value(json_object_get(record, key));
}

struct trial worker_result(struct worker worker)
{
    FILE *file = worker.record < 0 ? NULL : fdopen(worker.record, "r");
    json_t *record = file && fseek(file, 0, SEEK_SET) == 0 ? json_loadf(file, 0, NULL) : NULL;
    if (file)
        fclose(file);
    if (!record)
        return (struct trial){.ending = TRIAL_NOT_RUN,
                              .output =
                                  "a worker process died or could not start; try fewer --jobs"};
    return (struct trial){.ending = (enum trial_ending)number_in(record, "ending"),
                          .status = (int)number_in(record, "status"),
                          .used = {number_in(record, "seconds"), number_in(record, "megabytes"),
                                   number_in(record, "threads")},
                          .output = json_string_value(json_object_get(record, "output")),
                          .incidents = json_object_get(record, "incidents"),
                          .stuck = json_object_get(record, "stuck"),
                          .record = record};
}
