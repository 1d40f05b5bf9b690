#include "base/error.h"

#include <stdio.h>
#include <string.h>

enum { MAX_WARNINGS = 200 };

bool fail(struct error *error, enum error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error->code = code;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

__attribute__((format(printf, 2, 0))) static void add(struct warnings *warnings, const char *format,
                                                      va_list arguments)
{
    if (warnings->messages.count > MAX_WARNINGS)
        return;
    SCRATCH_ARENA(scratch);
    const char *message = arena_vformat(&scratch, format, arguments);
    LIST_EACH (known, &warnings->messages)
        if (strcmp(*known, message) == 0)
            return;
    if (warnings->messages.count == MAX_WARNINGS)
        message = "further warnings are left out";
    LIST_ADD(&warnings->arena, &warnings->messages, arena_string(&warnings->arena, message));
}

void warn(struct warnings *warnings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(warnings, format, arguments);
    va_end(arguments);
}

void warn_partial(struct warnings *warnings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(warnings, format, arguments);
    va_end(arguments);
    warnings->partial = true;
}

void warnings_keep_first(struct warnings *warnings, size_t count, bool partial)
{
    warnings->partial = partial;
    if (warnings->messages.count == count)
        return;
    SCRATCH_ARENA(other);
    string_list kept = {0};
    for (size_t i = 0; i < count; i++)
        LIST_ADD(&other, &kept, arena_string(&other, warnings->messages.items[i]));
    struct arena old = warnings->arena;
    *warnings = (struct warnings){other, kept, partial};
    other = old;
}
