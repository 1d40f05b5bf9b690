#include "run/settings.h"

#include "command/output.h"
#include "run/processes.h"

#include <stdlib.h>
#include <string.h>

#define ASAN "ASAN_OPTIONS"
#define UBSAN "UBSAN_OPTIONS"
#define SEPARATORS " ,:\t\n\r"

const char *option_value(const char *options, const char *name)
{
    const char *value = NULL;
    for (const char *at = options; at && (at = strstr(at, name)); at++)
        if ((at == options || strchr(SEPARATORS, at[-1])) && at[strlen(name)] == '=')
            value = at + strlen(name) + 1;
    return value;
}

char *option_copy(const char *value)
{
    bool quoted = *value == '\'' || *value == '"';
    size_t length = strcspn(value + quoted, quoted ? (char[]){*value, 0} : SEPARATORS);
    return formatted("%.*s", (int)length, value + quoted);
}

void join_variable(const char *name, const char *first, const char *second)
{
    bool both = first && *first && second && *second;
    OWNED_TEXT value = formatted("%s%s%s", first ?: "", both ? ":" : "", second ?: "");
    setenv(name, value, true);
}

void set_sanitizer_options(void)
{
    static const struct {
        const char *name, *value;
        bool asan, ubsan;
    } needs[] = {
        /* A JVM takes these signals in its normal work, and reports real faults itself. */
        {"handle_segv", "0", true, true},
        {"handle_sigbus", "0", true, true},
        {"handle_sigfpe", "0", true, true},
        /* A JVM frees little before it exits, so a check needs the options of leaks.c. */
        {"detect_leaks", "0", true, false},
        /* The summary marks where our stack goes. print_stacktrace would too, but is slower. */
        {"print_summary", "1", false, true},
    };
    for (size_t i = COUNT_OF(needs); i-- > 0;) {
        /* clang's ASan reads both variables: ours in one could override the user's in the other. */
        if (option_value(getenv(ASAN), needs[i].name) || option_value(getenv(UBSAN), needs[i].name))
            continue;
        OWNED_TEXT setting = formatted("%s=%s", needs[i].name, needs[i].value);
        if (needs[i].asan)
            join_variable(ASAN, setting, getenv(ASAN));
        if (needs[i].ubsan)
            join_variable(UBSAN, setting, getenv(UBSAN));
    }
}

void claim_sanitizer_output(void)
{
    static const char ours[] = "log_path=stderr:print_summary=1:stack_trace_format=DEFAULT";
    join_variable(ASAN, getenv(ASAN), ours);
    join_variable(UBSAN, getenv(UBSAN), ours);
}

static bool logs_elsewhere(const char *variable)
{
    const char *path = option_value(getenv(variable), "log_path");
    return path && !(starts_with(path, "stderr") && strchr(SEPARATORS, path[strlen("stderr")]));
}

bool sanitizers_log_elsewhere(void)
{
    return logs_elsewhere(ASAN) || logs_elsewhere(UBSAN);
}

bool option_is_on(const char *options, const char *name)
{
    const char *value = option_value(options, name);
    return value && (*value == '1' || starts_with(value, "true") || starts_with(value, "yes"));
}

bool ubsan_ends_its_reports(pid_t pid)
{
    SCRATCH_ARENA(scratch);
    const char *options = proc_variable(&scratch, pid, UBSAN);
    return option_is_on(options, "print_summary") || option_is_on(options, "print_stacktrace");
}

bool ubsan_halts(pid_t pid)
{
    SCRATCH_ARENA(scratch);
    return option_is_on(proc_variable(&scratch, pid, UBSAN), "halt_on_error");
}
