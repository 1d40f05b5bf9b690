#include "run/launch.h"
#include "run/leaks.h"
#include "run/processes.h"
#include "run/relay.h"
#include "run/watch.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/wait.h>
#include <unistd.h>

/* As a shell has them. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

struct screens {
    struct invocation *call;
    pid_t command;
    char *held;     /* a screen that the command's exit status will decide on */
    bool explained; /* a crash has been shown */
};

static void show_screen(struct screens *screens, const char *text)
{
    struct output *err = &screens->call->err;
    screens->explained = true;
    out_newline(err);
    out_styled(err, STYLE_HEADING, "jvmscope: the JVM crashed");
    out_newline(err);
    out_plain(err, text);
    out_flush(err);
}

static void show_crash(void *context, const struct incident *incident)
{
    struct screens *screens = context;
    if (incident->doubtful && incident->pid == screens->command)
        screens->held = formatted("%s", incident->text);
    else if (incident->is_crash)
        show_screen(screens, incident->text);
}

/* A build tool keeps its test JVMs' output, and may say no more than that one of them died. */
static void show_captured(void *context, pid_t pid, const char *report)
{
    struct output *err = &((struct screens *)context)->call->err;
    OWNED_TEXT heading = formatted("jvmscope: JVM %d ended with this report", pid);
    out_newline(err);
    out_styled(err, STYLE_HEADING, heading);
    out_newline(err);
    out_plain(err, report + strspn(report, "\n"));
    out_flush(err);
}

/* Whoever holds the other end of a pipe must see it close when the command closes it. */
static void let_go_of_inheritance(void)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    close(nothing);
    SCRATCH_ARENA(scratch);
    int_list numbers = proc_numbers(&scratch, getpid(), "fd");
    LIST_EACH (number, &numbers)
        if (*number > STDERR_FILENO && fcntl(*number, F_GETFD) == 0) /* ours close on exec */
            close(*number);
}

static int follow(struct invocation *call, struct launch *launch, int signals,
                  const char *suppressions)
{
    struct screens screens = {.call = call, .command = launch->pid};
    struct watch watch = {.listener = &launch->listener,
                          .observer = {call, show_crash, &screens},
                          .tell_captured = show_captured};
    struct relay relay = relay_begin(launch->pid, signals);
    while (!relay.child_ended) {
        struct pollfd arrived = {.fd = signals, .events = POLLIN};
        watch_serve(&watch, &arrived, 1, -1);
        if (arrived.revents)
            relay_serve(&relay);
    }
    watch_end(&watch);
    if (screens.held && relay.status)
        show_screen(&screens, screens.held);
    free(screens.held);
    relay_end(&relay);
    /* A JVM reads that file as it exits, which a survivor has yet to do. */
    if (suppressions && listener_is_unused(&launch->listener))
        unlink(suppressions);
    launch_end(launch);
    if (WIFEXITED(relay.status))
        return WEXITSTATUS(relay.status);
    if (WTERMSIG(relay.status) == SIGSEGV && !screens.explained)
        warn_at_once(call, "the command died of a SIGSEGV that no JVM handled",
                     "a stack overflow in native code does that; `jvmscope gdb --args COMMAND` "
                     "stops at it, and `jvmscope crash` reads its core");
    die_of(WTERMSIG(relay.status));
}

static int run(struct invocation *call)
{
    struct launch_plan plan = {.command = call->operands, .preload = option_text(call, "preload")};
    if (option_given(call, "leaks") && !plan.preload)
        plan.preload = leak_runtime();
    bool leaks = option_given(call, "leaks") || leaks_are_wanted(plan.preload);
    OWNED_TEXT suppressions = leaks ? check_for_leaks() : NULL;
    if (leaks && !suppressions) {
        out_format(&call->err,
                   "jvmscope: cannot write LeakSanitizer's suppressions: %s; check TMPDIR, and any "
                   "file that LSAN_OPTIONS names\n",
                   strerror(errno));
        return EXIT_CANNOT_RUN;
    }
    int signals = take_all_signals(&plan.signals);
    jvmscope_error error;
    struct launch launch;
    enum launch_result result = launch_command(&plan, &launch, &error);
    if (result == LAUNCHED) {
        let_go_of_inheritance();
        return follow(call, &launch, signals, suppressions);
    }
    if (result == LAUNCH_NO_FILTER) {
        warn_at_once(call, "the command runs without Java frames", error.message);
        result = become_command(&plan, &error);
    }
    if (suppressions)
        unlink(suppressions);
    report_error(call, &error);
    return result == LAUNCH_NOT_FOUND ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static const char *check(const struct invocation *call)
{
    return option_given(call, "json") ? "run has no JSON: the output is the command's own" : NULL;
}

const struct command run_jvm_command = {
    .name = "run",
    .operands = "-- COMMAND...",
    .fewest_operands = 1,
    .most_operands = INT_MAX,
    .summary = "Run a JVM; sanitizer reports and crashes get their Java frames",
    .details = "COMMAND is `java`, or anything that starts JVMs. Input, output, signals and the\n"
               "exit status are its own. ASan needs its runtime loaded first, as in\n"
               "`jvmscope run --preload $(gcc -print-file-name=libasan.so) -- java Main`.",
    .options =
        (const struct option_spec[]){
            {"locals", NULL, "show each Java frame's parameters and local variables", 0},
            {"preload", "FILE", "load this sanitizer runtime first, in COMMAND's JVMs only", 0},
            {"leaks", NULL, "report what JNI libraries leak, with LeakSanitizer", 0},
            {0},
        },
    .check = check,
    .run = run,
};
