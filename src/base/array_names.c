#include "base/array_names.h"

#include "base/text.h"

const char *class_name_of(struct arena *arena, const char *name)
{
    static const char *const primitives[] = {"Zboolean", "Bbyte", "Cchar",  "Sshort",
                                             "Iint",     "Jlong", "Ffloat", "Ddouble"};
    struct text text = {.arena = arena};
    char *element = arena_string(arena, name);
    while (ends_with(element, "[]")) {
        element[strlen(element) - strlen("[]")] = 0;
        text_add_char(&text, '[');
    }
    if (!text.length)
        return name;
    for (size_t i = 0; i < COUNT_OF(primitives); i++)
        if (equals(element, primitives[i] + 1))
            return arena_format(arena, "%s%c", text.bytes, *primitives[i]);
    return arena_format(arena, "%sL%s;", text.bytes, element);
}
