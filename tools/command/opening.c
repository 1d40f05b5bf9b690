#include "command/command.h"

#include <limits.h>

bool is_all_digits(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

bool parse_pid(const char *text, int *pid, jvmscope_error *error)
{
    unsigned long long number = strtoull(text, NULL, 10);
    *pid = is_all_digits(text) && number <= INT_MAX ? (int)number : 0;
    if (*pid)
        return true;
    error->code = JVMSCOPE_ERROR_NOT_FOUND;
    snprintf(error->message, sizeof error->message,
             "there is no process %.40s; give a JVM's pid, or ./%.40s for a file", text, text);
    return false;
}

jvmscope_session *open_named_target(const char *target, enum target_kind kind,
                                    const struct jvmscope_open_options *options,
                                    jvmscope_error *error)
{
    if (kind == TARGET_CORE || (kind == TARGET_EITHER && !is_all_digits(target)))
        return jvmscope_open_core(target, options, error);
    int pid;
    return parse_pid(target, &pid, error) ? jvmscope_open_process(pid, options, error) : NULL;
}

void opening_begin(struct opening *opening, const struct invocation *call)
{
    opening->progress = progress_begin(&call->err, "Unpacking");
    opening->options =
        (struct jvmscope_open_options){.size = sizeof opening->options,
                                       .sysroot = option_text(call, "sysroot"),
                                       .library_paths = option_values(call, "lib-path"),
                                       .source_paths = option_values(call, "source-path"),
                                       .progress = progress_show,
                                       .progress_context = &opening->progress,
                                       .native_lines = call->command->shows_all_stacks};
}

void opening_end(struct opening *opening)
{
    progress_end(&opening->progress);
    free((void *)opening->options.library_paths);
    free((void *)opening->options.source_paths);
}

jvmscope_session *open_with_options(const struct invocation *call, const char *target,
                                    jvmscope_error *error)
{
    struct opening opening;
    opening_begin(&opening, call);
    jvmscope_session *session = open_named_target(target, TARGET_EITHER, &opening.options, error);
    opening_end(&opening);
    return session;
}
