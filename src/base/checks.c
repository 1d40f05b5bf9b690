#include "base/checks.h"

void check_passed(struct checks *checks, const char *id, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *detail = arena_vformat(checks->arena, format, arguments);
    va_end(arguments);
    LIST_ADD(checks->arena, &checks->list, (struct check){id, detail, NULL});
}

void check_failed(struct checks *checks, const char *id, const char *remedy, const char *format,
                  ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *detail = arena_vformat(checks->arena, format, arguments);
    va_end(arguments);
    LIST_ADD(checks->arena, &checks->list, (struct check){id, detail, remedy});
}
