#include "gdb/bridge.h"

#include "base/common.h"
#include "cli/cli.h"
#include "render/value_words.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
enum { CRASH_SIGNAL_COUNT = COUNT_OF(crash_signals) };

static struct sigaction gdb_actions[NSIG];
static sigjmp_buf *volatile escape; /* during a call */
static pthread_t caller;

/* A stream in memory fails only for lack of it, and may show that by nothing but a null text. */
static bool close_text(FILE *file, char *const *text)
{
    if (!file)
        return false;
    bool written = !ferror(file);
    return fclose(file) == 0 && written && *text;
}

int bridge_run(jvmscope_session *session, int argc, char **argv, char **out, char **err)
{
    size_t out_size, err_size;
    FILE *out_file = open_memstream(out, &out_size), *err_file = open_memstream(err, &err_size);
    bool opened = out_file && err_file;
    int status = opened ? cli_run(argc, argv, session, out_file, err_file) : BRIDGE_OUT_OF_MEMORY;
    bool whole = close_text(out_file, out);
    return close_text(err_file, err) && whole ? status : BRIDGE_OUT_OF_MEMORY;
}

char *bridge_value_line(const jvmscope_value *value)
{
    return value_line(value);
}

static void on_crash(int number, siginfo_t *info, void *context)
{
    if (escape && pthread_equal(pthread_self(), caller))
        siglongjmp(*escape, number);
    const struct sigaction *action = &gdb_actions[number];
    if (action->sa_flags & SA_SIGINFO) {
        action->sa_sigaction(number, info, context);
    } else if (action->sa_handler == SIG_DFL) {
        sigaction(number, action, NULL);
        raise(number);
    } else if (action->sa_handler != SIG_IGN) {
        action->sa_handler(number);
    }
}

/* The signal stays unblocked, so that no call has to save the mask. */
static void catch_crashes(void)
{
    struct sigaction action = {.sa_sigaction = on_crash,
                               .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK};
    for (size_t i = 0; i < CRASH_SIGNAL_COUNT; i++)
        sigaction(crash_signals[i], &action, &gdb_actions[crash_signals[i]]);
}

int bridge_call(bridge_function *function, uintptr_t *result, uintptr_t a, uintptr_t b, uintptr_t c,
                uintptr_t d, uintptr_t e)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, catch_crashes);
    sigjmp_buf here;
    caller = pthread_self();
    int crash = sigsetjmp(here, false);
    if (!crash) {
        escape = &here;
        *result = function(a, b, c, d, e);
    }
    escape = NULL;
    return crash;
}
