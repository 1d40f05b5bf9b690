#include "command/command.h"

#include <stdarg.h>

void write_warning(struct invocation *call, const char *warning)
{
    out_styled(&call->err, STYLE_CAUTION, "jvmscope: warning: ");
    out_text(&call->err, warning);
    out_newline(&call->err);
}

int usage_error(struct invocation *call, const char *format, ...)
{
    char message[sizeof(jvmscope_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    out_plain(&call->err, "jvmscope: ");
    out_text(&call->err, message);
    out_format(&call->err, "\nTry `jvmscope %s%s--help`.\n",
               call->command ? call->command->name : "", call->command ? " " : "");
    return EXIT_USAGE;
}

int report_error(struct invocation *call, const jvmscope_error *error)
{
    if (error->code == JVMSCOPE_ERROR_USAGE)
        return usage_error(call, "%s", error->message);
    out_styled(&call->err, STYLE_PROBLEM, "jvmscope: ");
    out_text(&call->err, error->message);
    out_newline(&call->err);
    return EXIT_NO_ANSWER;
}
